use agenda::Agenda;
use model::{Error, Result, zone};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::arguments::{arguments, choices, common};
use crate::tools::reply::event::{self, Event};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, Shape, fit, text, times};
use crate::tools::tool::{Handler, Power, Tool};

enum Format {
    Ics,
}

choices!(Format {
    "ics" => Format::Ics,
});

arguments! {
    struct Arguments {
        event: common::Id,
        format: Option<Format>,
    }
}

#[derive(Serialize, JsonSchema)]
struct Found {
    time_zone: String,
    event: Event,
    ics: Option<String>,
}

impl Shape for Found {}

pub static TOOL: Tool = Tool {
    name: "get_event",
    title: "Get an event",
    description: "One event in full: notes, links, reminders, recurrence, skipped dates, attachments and replies. format ics adds it as a file.",
    power: Power::Reads,
    nested: Nested::Outlined,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, Arguments { event: common::Id { id }, format }: Arguments) -> Result<Reply<Found>> {
    let (zone, heading) = (agenda.zone(), times::orientation(agenda.now(), agenda.zone()));
    let reply = |(event, lines): (Event, Vec<String>), warnings: &[String]| {
        Reply::new(
            &Found { time_zone: zone::name(zone), event, ics: None },
            [heading.clone()].into_iter().chain(lines),
            warnings,
        )
    };
    let Some(Format::Ics) = format else {
        let (event, warnings) = agenda.ask().get(&id)?;
        return Ok(reply(event::in_full(&event, zone), &warnings));
    };
    let (event, file) = agenda.ask().get_with_file(&id)?;
    let file: String = String::from_utf8_lossy(&file).lines().map(|line| text::one_line(line) + "\r\n").collect();
    let full = reply(event::in_full(&event, zone), &[]);
    let brief = reply((Event::of(&event.entry, zone), vec![event::line(&event.entry, zone)]), &[]);
    // The file's line ends would not survive the cleaning that other text gets.
    let with_file = |mut reply: Reply<Found>| {
        reply.data["ics"] = file.as_str().into();
        reply.text = format!("{}\n{file}", reply.text);
        reply
    };
    [full, brief].into_iter().map(with_file).find(fit::fits).ok_or_else(|| {
        Error::unsupported(format!(
            "as a file this event has {} KB, which is more than a result can hold. The user can run `calendar-mcp-server export`",
            file.len() / 1_000
        ))
    })
}

use agenda::Agenda;
use model::{Result, zone};
use serde_json::json;

use super::arguments::Arguments;
use super::{Effect, Reply, Tool, fields, present, schema};

pub static TOOL: Tool = Tool {
    name: "get_event",
    title: "Get an event",
    description: "One event in full: notes, links, reminders, recurrence, its own time zone, organizer, and attendees with their replies.",
    effect: Effect::Reads,
    parameters: &[&[fields::ID]],
    output: || schema::report(&["time_zone"], [("event", schema::event())], &["event"]),
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let (event, zone) = (agenda.get(arguments.text("id").unwrap_or_default())?, agenda.zone());
    let lines = [vec![present::orientation(agenda.now(), zone)], present::event_lines(&event, zone)].concat();
    Ok(Reply::new(json!({"time_zone": zone::name(zone), "event": present::event(&event, zone)}), "", lines, &[]))
}

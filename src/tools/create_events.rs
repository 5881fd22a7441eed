use agenda::Agenda;
use model::{Error, Result};
use serde_json::json;

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, create_event, present};

const MAX_EVENTS: usize = 100;
/// Past this, events are reported as in a list, so that the result stays within what clients pass on.
const MAX_DETAILED_BYTES: usize = 16_000;

pub static TOOL: Tool = Tool {
    name: "create_events",
    title: "Create several events",
    description: "Create up to 100 events, such as all the dates in one notice. All are checked before any is written, and one undo removes them all.",
    effect: Effect::Adds,
    parameters: &[&[Parameter::new(
        "events",
        Kind::List(&Kind::Object(create_event::PARAMETERS)),
        "Each with the arguments of create_event",
    )
    .required()]],
    output: || {
        let event = schema::object(&["id", "title", "start", "end", "calendar"], create_event::outcome_schema(), &[]);
        schema::receipt(&[], [("events", schema::list(event))])
    },
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let items = arguments.objects("events");
    if !(1..=MAX_EVENTS).contains(&items.len()) {
        return Err(Error::invalid(format!("events has {} items; give from 1 to {MAX_EVENTS}", items.len())));
    }
    let read = |(index, item)| {
        create_event::new_event(item).map_err(|error| error.about(format!("nothing was written. events[{index}]")))
    };
    let (created, zone) =
        (agenda.create(&items.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?)?, agenda.zone());

    let detailed = created.events.iter().map(|new| present::event(&new.event, zone).to_string().len()).sum::<usize>()
        <= MAX_DETAILED_BYTES;
    let written = created.events.iter().filter(|new| new.duplicate.is_none()).count();
    let mut lines = vec![format!("Created {written} of {} events. Times in {}.", items.len(), model::zone::name(zone))];
    let mut events = Vec::new();
    for new in &created.events {
        let mut data = if detailed { present::event(&new.event, zone) } else { present::entry(&new.event.entry, zone) };
        present::extend(&mut data, create_event::outcome(new, zone));
        events.push(data);
        lines.extend(present::event_lines(&new.event, zone).into_iter().take(if detailed { usize::MAX } else { 1 }));
        lines.extend(create_event::outcome_lines(new, zone));
    }
    Ok(Reply::written(json!({"events": events}), "events", lines, &created.receipt))
}

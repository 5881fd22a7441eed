use agenda::{Agenda, Creation, NewEvent};
use jiff::tz::TimeZone;
use model::{Patch, Person, Result};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, fields, present};

pub const PARAMETERS: &[&[Parameter]] = &[
    &[
        Parameter::new("title", Kind::Text, "").required(),
        Parameter::new("start", Kind::Text, "Local time, 2026-10-15T10:00; or a date alone for all day").required(),
    ],
    fields::EVENT,
    &[
        Parameter::new("calendar", Kind::Text, "Default the user's default calendar"),
        Parameter::new("attendees", fields::TEXTS, "Each an address, or Name <address>"),
        Parameter::new("allow_duplicate", Kind::Flag, "Create it even if the same event exists"),
    ],
];

pub static TOOL: Tool = Tool {
    name: "create_event",
    title: "Create an event",
    description: "Create a timed, all-day, multi-day or repeating event; 60 minutes unless told. A series starts at its first occurrence. \
        Safe to retry: an identical event is returned as duplicate. Overlaps are reported as conflicts.",
    effect: Effect::Adds,
    parameters: PARAMETERS,
    output: || schema::receipt(&["id"], [("event", schema::brief_event())].into_iter().chain(outcome_schema())),
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let (created, zone) = (agenda.create(&[new_event(arguments)?])?, agenda.zone());
    let creation = &created.events[0];
    let mut data = json!({"id": creation.event.entry.id, "event": present::event(&creation.event, zone)});
    present::extend(&mut data, outcome(creation, zone));
    let heading = if creation.duplicate.is_some() { "Nothing was written" } else { "Created" };
    let heading = format!("{heading}. Times in {}.", model::zone::name(zone));
    let lines = [vec![heading], present::event_lines(&creation.event, zone), outcome_lines(creation, zone)].concat();
    Ok(Reply::written(data, "", lines, &created.receipt))
}

pub fn new_event(arguments: &Arguments) -> Result<NewEvent> {
    Ok(NewEvent {
        calendar: arguments.text("calendar").map(str::to_owned),
        schedule: fields::schedule(arguments)?,
        fields: Patch { add_attendees: arguments.parse_each("attendees", Person::parse)?, ..fields::patch(arguments)? },
        allow_duplicate: arguments.flag("allow_duplicate"),
        notify: arguments.flag("notify"),
    })
}

pub fn outcome_schema() -> [(&'static str, Value); 3] {
    [
        ("duplicate", schema::flag()),
        ("differs", schema::list(schema::text())),
        ("conflicts", schema::list(schema::brief_event())),
    ]
}

pub fn outcome(creation: &Creation, zone: &TimeZone) -> Value {
    json!({"duplicate": creation.duplicate.is_some(), "differs": creation.duplicate, "conflicts": present::entries(&creation.conflicts, zone)})
}

pub fn outcome_lines(creation: &Creation, zone: &TimeZone) -> Vec<String> {
    let duplicate = creation.duplicate.as_ref().map(|differs| match &differs[..] {
        [] => "  This event already existed (duplicate).".to_owned(),
        _ => format!("  This event already existed (duplicate), and differs from the request in: {}. update_event can change that.", differs.join(", ")),
    });
    duplicate.into_iter().chain(present::conflict_lines(&creation.conflicts, zone)).collect()
}

use agenda::Agenda;
use model::Result;
use serde_json::json;

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, fields, present};

pub static TOOL: Tool = Tool {
    name: "undo",
    title: "Undo a change",
    description: "Take back a change. It is refused if the event has changed since; undo later changes first. An undo can itself be undone.",
    effect: Effect::Alters,
    parameters: &[&[
        Parameter::new("change", Kind::Text, "From a write's result or list_changes").required(),
        fields::NOTIFY,
    ]],
    output: || {
        schema::receipt(&["undid", "action", "id"], [("count", schema::integer()), ("event", schema::brief_event())])
    },
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let (change, zone) = (arguments.text("change").unwrap_or_default().trim(), agenda.zone());
    let undone = agenda.undo(change, arguments.flag("notify"))?;
    let mut lines =
        vec![format!("Undid change {change} ({} of {}).", undone.action.name(), present::count(undone.count, "event"))];
    if let Some(event) = &undone.event {
        lines[0] += &format!(" The event now, with times in {}:", model::zone::name(zone));
        lines.extend(present::event_lines(event, zone));
    }
    let data = json!({
        "undid": change,
        "action": undone.action.name(),
        "count": undone.count,
        "id": undone.event.as_ref().map(|event| &event.entry.id),
        "event": undone.event.as_ref().map(|event| present::event(event, zone)),
    });
    Ok(Reply::written(data, "", lines, &undone.receipt))
}

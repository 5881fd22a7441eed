use agenda::Agenda;
use model::Result;
use serde_json::json;

use super::arguments::Arguments;
use super::{Effect, Reply, Tool, fields, present, schema};

pub static TOOL: Tool = Tool {
    name: "delete_event",
    title: "Delete an event",
    description: "Delete an event, or occurrences of a repeating one. It can be undone.",
    effect: Effect::Alters,
    parameters: &[&[fields::ID, fields::SCOPE, fields::NOTIFY, fields::ALLOW_LOSS]],
    output: || schema::receipt(&["id", "deleted"], [("event", schema::brief_event())]),
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let (scope, zone) = (fields::scope(arguments), agenda.zone());
    let deleted = agenda.delete(arguments.text("id").unwrap_or_default(), scope, fields::consent(arguments))?;
    let entry = &deleted.event.entry;
    let subject = fields::scope_text(scope, entry.repeats);
    let lines =
        vec![format!("Deleted {subject}. Times in {}.", model::zone::name(zone)), present::entry_line(entry, zone)];
    Ok(Reply::written(
        json!({"id": entry.id, "deleted": subject, "event": present::entry(entry, zone)}),
        "",
        lines,
        &deleted.receipt,
    ))
}

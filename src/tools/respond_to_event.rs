use agenda::Agenda;
use model::{Error, Result};
use serde_json::json;

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, fields, present};

pub static TOOL: Tool = Tool {
    name: "respond_to_event",
    title: "Answer an invitation",
    description: "Accept or decline an invitation. This mails the organizer, and cannot be taken back.",
    effect: Effect::Alters,
    parameters: &[&[
        fields::ID,
        Parameter::new("response", Kind::Choice(&["accepted", "tentative", "declined"]), "").required(),
        fields::SCOPE,
    ]],
    output: || schema::receipt(&["id", "response"], [("event", schema::brief_event()), ("unchanged", schema::flag())]),
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let (response, zone) = (arguments.text("response").unwrap_or_default(), agenda.zone());
    let reply = model::Reply::parse(response)
        .ok_or_else(|| Error::invalid("response must be accepted, tentative or declined"))?;
    let responded = agenda.respond(arguments.text("id").unwrap_or_default(), fields::scope(arguments), reply)?;
    let (entry, unchanged) = (&responded.event.entry, responded.receipt.change.is_none());
    let heading = if unchanged { "Nothing was sent, since the reply is already" } else { "Replied" };
    let lines =
        vec![format!("{heading} {response}. Times in {}.", model::zone::name(zone)), present::entry_line(entry, zone)];
    let data =
        json!({"id": entry.id, "response": response, "event": present::entry(entry, zone), "unchanged": unchanged});
    Ok(Reply::recorded(data, "", lines, &responded.receipt, "Recorded as change"))
}

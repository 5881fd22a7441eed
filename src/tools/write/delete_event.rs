use agenda::{Agenda, Consent, EventChange, Item, Operation, Request};
use model::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::entries::{self, Beside};
use super::transact;
use crate::tools::arguments::{arguments, common};
use crate::tools::reply::effect::{Reach, scope_text};
use crate::tools::reply::event::{self, Event};
use crate::tools::reply::receipt::{self, Written};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, Shape, times};
use crate::tools::tool::{Handler, Power, Tool};

arguments! {
    struct Arguments {
        event: common::Id,
        within: common::InScope,
        mail: common::Notify,
        loss: common::AllowLoss,
        preview: common::Preview,
    }
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    id: Option<String>,
    deleted: &'static str,
    event: Event,
    #[serde(flatten)]
    reach: Reach,
    #[serde(flatten)]
    beside: Beside,
}

impl Shape for Deleted {}

pub static TOOL: Tool = Tool {
    name: "delete_event",
    title: "Delete an event",
    description: "Delete an event, or occurrences of a repeating one. undo restores it, but cannot recall mail.",
    power: Power::Alters,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(
    agenda: &Agenda,
    Arguments { event, within, mail, loss, preview }: Arguments,
) -> Result<Reply<Written<Deleted>>> {
    let request = Request {
        operation: Operation::ChangeEvent { id: event.id, scope: within.scope, change: EventChange::Delete },
        consent: Consent { notify: mail.notify, allow_loss: loss.allow_loss },
    };
    let (receipt, zone) = (transact::one(agenda, request, preview.mode())?, agenda.zone());
    let outcome = entries::sole(&receipt)?;
    let entry = &outcome.before.as_ref().and_then(Item::event).ok_or_else(Error::no_such_event)?.entry;
    let deleted = scope_text(outcome.effect.scope);
    let heading = receipt::heading(&receipt, &format!("Deleted {deleted}"), &format!("delete {deleted}"));
    Ok(entries::about_one(&receipt, outcome, zone, |beside| {
        let reach = Reach::of(&outcome.effect).unless_obvious();
        let count = reach.occurrences_text().map(|count| format!("  This is for {count}."));
        let lines = [times::headed(&heading, zone), event::line(entry, zone)].into_iter().chain(count).collect();
        (Deleted { id: entry.id.clone(), deleted, event: Event::of(entry, zone), reach, beside }, lines)
    }))
}

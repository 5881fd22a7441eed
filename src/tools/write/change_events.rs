use agenda::{Agenda, EventChange, ItemKind};
use model::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::entries::{self, Batch, Tally};
use super::{transact, update_event};
use crate::tools::arguments::{Entries, arguments, common};
use crate::tools::reply::outcome::Made;
use crate::tools::reply::receipt::Written;
use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, Shape};
use crate::tools::tool::{Handler, Power, Tool};

arguments! {
    struct Entry {
        update: update_event::Entry,
        delete: bool,
        response: Option<model::Reply>,
        comment: Option<String>,
    }
}

arguments! {
    struct Arguments {
        /// Each an id with delete: true, with a response to an invitation, or with the arguments of update_event
        changes: Entries<Entry, 200>,
        preview: common::Preview,
        mail: common::Notify,
        loss: common::AllowLoss,
    }
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    events: Option<Vec<Made>>,
    deleted_events: Vec<Made>,
    #[serde(flatten)]
    tally: Tally,
}

impl Shape for Changed {
    const MAIN: &str = "events";
}

pub static TOOL: Tool = Tool {
    name: "change_events",
    title: "Change or delete several events",
    description: "Update, move, answer or delete up to 200 events or occurrences as one change: all or nothing, and one undo takes it back. \
        Use the ids as listed, even for several occurrences of one series.",
    power: Power::Alters,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, Arguments { changes, preview, mail, loss }: Arguments) -> Result<Reply<Written<Changed>>> {
    let requests = changes.try_map(|Entry { update, delete, response, comment }| {
        let mut request = update.into_request(|update| match (delete, response) {
            (_, None) if comment.is_some() => {
                Err(Error::invalid("comment goes with a response. Give one, or use notes"))
            }
            (false, None) => Ok(EventChange::Update(update.into())),
            (true, None) if update.is_empty() => Ok(EventChange::Delete),
            (true, None) => Err(Error::invalid("delete cannot go with fields to change. Give one or the other")),
            (false, Some(response)) if update.is_empty() => Ok(EventChange::Respond(response, comment)),
            (_, Some(_)) => Err(Error::invalid(
                "response cannot go with delete or with fields to change. Give it an entry of its own",
            )),
        })?;
        request.consent.notify |= mail.notify;
        request.consent.allow_loss |= loss.allow_loss;
        Ok(request)
    })?;
    let receipt = transact::several(agenda, "changes", requests, preview.mode())?;
    let fields = |Batch { kept, removed, tally }| Changed { events: kept, deleted_events: removed, tally };
    Ok(entries::changed(&receipt, ItemKind::Event, agenda.zone(), fields))
}

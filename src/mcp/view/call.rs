//! What the view adds to a tool call, and what it is told beside the result.

use std::sync::{Arc, Mutex};

use agenda::{Agenda, Item, Receipt, Witness};
use jiff::tz::TimeZone;
use model::{Error, Result, lock};
use rmcp::model::{JsonObject, MetaObject};
use serde::Deserialize;

use super::account::Account;
use super::as_shown::AsShown;
use super::attempts::Attempts;
use super::object;
use super::overview::Overview;
use crate::tools::Tool;
use crate::tools::read::list_calendars;
use crate::tools::reply::{Reply, as_sent};

/// It is an argument, since a host need not pass on a call's `_meta`. It can only make a call do less.
const ARGUMENT: &str = "view";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Additions {
    /// Names a write, so that asking again does not repeat it.
    attempt: Option<String>,
    as_shown: Option<AsShown>,
}

struct Watch {
    as_shown: Option<AsShown>,
    zone: TimeZone,
    account: Mutex<Option<Account>>,
}

impl Witness for Watch {
    fn check(&self, found: &Item) -> Result<()> {
        self.as_shown.as_ref().map_or(Ok(()), |shown| shown.check(found, &self.zone))
    }

    fn hear(&self, receipt: &Receipt) {
        *lock(&self.account) = Some(Account::of_receipt(receipt, &self.zone));
    }
}

pub fn is_from_the_view(arguments: &JsonObject) -> bool {
    arguments.get(ARGUMENT).is_some_and(serde_json::Value::is_object)
}

/// Runs a call that the view makes, or one of the model's whose result it may show.
pub fn run(tool: &Tool, agenda: &Agenda, mut arguments: JsonObject, attempts: &Attempts) -> Result<Reply> {
    let is_own = is_from_the_view(&arguments);
    if !is_own && !tool.writes() {
        return tool.call(agenda, arguments);
    }

    let additions = is_own.then(|| arguments.shift_remove(ARGUMENT)).flatten().map(serde_json::from_value).transpose();
    let Additions { attempt, as_shown } =
        additions.map_err(|error| Error::invalid(format!("{ARGUMENT}: {error}")))?.unwrap_or_default();
    let watch = Arc::new(Watch { as_shown, zone: agenda.zone().clone(), account: Mutex::default() });
    let call = || {
        let mut reply = tool.call(&agenda.witnessed_by(watch.clone()), arguments)?;
        if tool.writes() {
            reply.for_view = Some(as_sent(&lock(&watch.account).take().unwrap_or_default()));
        } else if tool.name == list_calendars::TOOL.name {
            reply.for_view = Some(as_sent(&Overview::of(agenda)?));
        }
        Ok(reply)
    };
    match attempt {
        Some(name) => attempts.once(&name, call),
        None => call(),
    }
}

pub fn meta(reply: &mut Reply) -> Option<MetaObject> {
    reply.for_view.take().map(|told| MetaObject(object("calendar/view", told)))
}

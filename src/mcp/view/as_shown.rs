//! A write from the view is about an item as the person saw it, and fails if the item is another by now.

use agenda::{Item, series_of};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::tools::reply::{as_sent, event, task};

const IN_A_LIST: [&str; 8] = ["title", "start", "end", "due", "done", "location", "repeats", "status"];
const IN_FULL: [&str; 7] = ["notes", "url", "recurrence", "reminders", "color", "priority", "private"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AsShown {
    /// As a tool has given it.
    item: Value,
    #[serde(default)]
    is_in_full: bool,
}

/// A list may be in another zone than the user's.
fn is_same(shown: &Value, found: &Value) -> bool {
    let instant = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
    shown == found || instant(shown).is_some_and(|at| Some(at) == instant(found))
}

impl AsShown {
    pub fn check(&self, found: &Item, zone: &TimeZone) -> Result<()> {
        if found.id().map(series_of) != self.item["id"].as_str().map(series_of) {
            return Ok(());
        }
        let found = match found {
            Item::Event(found) => as_sent(&event::in_full(found, zone).0),
            Item::Task(found) => as_sent(&task::listed(found, task::Extent::Whole, zone).0),
        };
        // A task's start is among its details.
        let is_task = found.get("end").is_none();
        let fields = IN_A_LIST.iter().filter(|field| self.is_in_full || !(is_task && **field == "start"));
        let mut fields = fields.chain(IN_FULL.iter().filter(|_| self.is_in_full));
        match fields.find(|field| !is_same(&self.item[**field], &found[**field])) {
            None => Ok(()),
            Some(field) => Err(Error::new(
                ErrorKind::Changed,
                format!("nothing was written, since its {field} has changed since it was shown"),
            )),
        }
    }
}

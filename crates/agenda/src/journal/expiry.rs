//! Removes old changes from the journal. The clock may be wrong, so a change is deleted only after it has been seen as
//! expired twice, a week apart.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::sync::atomic::Ordering;

use jiff::{SignedDuration, Timestamp};
use model::{Error, Hint, Result, zone};

use super::files::{Journal, Stage};
use super::header::ChangeId;
use crate::private_files::{self, remove};

const KEPT_DAYS: i64 = 90;
const DAYS_TO_BE_SURE: i64 = 7;
/// The start of 2025. A change that seems older than this program was made while the clock had lost its time.
const FIRST_POSSIBLE: Timestamp = Timestamp::constant(1_735_689_600, 0);

fn days_after(time: Timestamp, days: i64) -> Timestamp {
    zone::later(time, SignedDuration::from_hours(24 * days))
}

impl Journal {
    /// A change's age normally comes from its id. After the clock has been set ahead, though, later ids lie in the
    /// future too, and for those the time in the header is used.
    pub fn has_expired(&self, id: ChangeId, now: Timestamp) -> bool {
        let written = || {
            self.header(Stage::Done, id)
                .ok()
                .flatten()
                .map(|header| header.at)
                .filter(|at| *at > FIRST_POSSIBLE)
                .unwrap_or(now)
        };
        let made = if id.time() > days_after(now, 1) { written() } else { id.time() };
        made < days_after(now, -KEPT_DAYS)
    }

    /// Runs once a day. `expiry` holds the time at which changes were first seen to have expired.
    pub fn prune(&self, now: Timestamp) -> Result<()> {
        let today = now.as_second() / 86_400;
        if self.pruned_on.swap(today, Ordering::Relaxed) == today {
            return Ok(());
        }
        let (note, failed) = (self.root().join("expiry"), |error| self.failure(error));
        let noted = fs::read_to_string(&note).ok().and_then(|text| text.parse().ok()).filter(|noted| *noted <= now);
        let confirmed = noted.filter(|noted| days_after(*noted, DAYS_TO_BE_SURE) <= now);
        let mut is_any_left = false;
        for id in self.ids(Stage::Done)?.into_iter().filter(|id| self.has_expired(*id, now)) {
            match confirmed.is_some_and(|earlier| self.has_expired(id, earlier)) {
                true => remove(&self.path(Stage::Done, id)).map_err(failed)?,
                false => is_any_left = true,
            }
        }
        if !is_any_left {
            remove(&note).map_err(failed)?;
        } else if noted == confirmed {
            private_files::replace(&note, |out| write!(out, "{now}")).map_err(failed)?;
        }
        if self.chunks.folder.exists() { self.while_idle(|| self.remove_unused_chunks()) } else { Ok(()) }
    }

    /// Removes nothing while any record is pending or unreadable, since that record may use any chunk.
    fn remove_unused_chunks(&self) -> Result<()> {
        if !self.ids(Stage::Pending)?.is_empty() {
            return Ok(());
        }
        let mut used = HashSet::new();
        for id in self.ids(Stage::Done)? {
            let Ok(header) = self.header(Stage::Done, id) else { return Ok(()) };
            used.extend(header.into_iter().flat_map(|header| header.chunks));
        }
        self.chunks.keep_only(&used).map_err(|error| self.failure(error))
    }
}

/// The one answer for a change that is unknown, expired or withheld. `outages` may be why it is not found.
pub fn no_such_change(change: &str, hides_private: bool, outages: &[String]) -> Error {
    let outages: String = outages.iter().map(|outage| format!(". {outage}")).collect();
    let private = if hides_private {
        ", and not about private events, since the config has private_events = \"busy\""
    } else {
        ""
    };
    let known = format!("of the last {KEPT_DAYS} days whose calendars are still there{private}");
    Error::not_found(format!("there is no change {change:.64?} among those {known}{outages}")).hinting(Hint::SeeHistory)
}

use std::sync::Arc;

use jiff::Timestamp;

use crate::{Backend, Calendar, CalendarId, Context, Occurrence, Window};

/// What is kept of a remote source between runs. It knows no access rules, and stores only what it is told that it may.
///
/// Nothing here fails: a copy that cannot be read or written is absent.
pub trait OfflineCopy: Send + Sync {
    /// Reads the copy as its source would be read. It cannot be written to.
    fn backend(&self) -> Arc<dyn Backend>;

    /// The source has `all`, and may store the contents of `kept`. Those of any other calendar are erased.
    fn keep_only(&self, all: Vec<Calendar>, kept: Vec<CalendarId>, now: Timestamp);

    fn erase(&self, calendar: &CalendarId);

    /// Without its key, nothing is stored or read.
    fn has_key(&self) -> bool;

    /// When the server last confirmed the calendar's copy. `None` if there is none.
    fn checked_at(&self, calendar: &CalendarId) -> Option<Timestamp>;

    /// A write follows, so what an earlier run has learned about the account has to be asked again.
    fn before_a_write(&self);

    /// Whether the source has to be listed for the copy's sake, now that it has given `seen`, which is all of some days.
    fn is_behind(&self, calendar: &CalendarId, seen: Option<(&Window, &[Occurrence])>, context: &Context) -> bool;

    fn catch_up(&self, source: &dyn Backend, calendar: &CalendarId, context: &Context);
}

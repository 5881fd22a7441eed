//! Replacing one series, component by component.
//!
//! The server's own edits of "this" and "this and future" occurrences are never used. They write exclusions without a
//! zone, and make new series without saying so.

use ical::pieces::{self, Pieces};
use model::{Error, ErrorKind, Result};

use super::bus::OpenCalendar;

/// As [`Store::swap`](crate::Store::swap). The server has no versions, so the series is read just before and after.
pub fn swap(
    calendar: &OpenCalendar,
    uid: &str,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
    read: impl Fn() -> Result<Option<Vec<u8>>>,
) -> Result<Option<Vec<u8>>> {
    if read()?.as_deref() != before {
        return Err(Error::changed_meanwhile());
    }
    let written = write(calendar, uid, before, after).and_then(|()| match (read()?, after) {
        (None, None) => Ok(None),
        (Some(stored), Some(given)) if pieces::same_times(&stored, given) => Ok(Some(stored)),
        (None, Some(_)) => Err(Error::unknown_outcome("the desktop accepted the event but does not show it")),
        _ => Err(Error::unsupported(
            "the desktop stored other times or occurrences than it was given. Make this change in your calendar app",
        )),
    });
    written.map_err(|cause| {
        // Restore the earlier state, unless another program got in first or our write may still arrive.
        let is_ours_to_mend = !matches!(cause.kind, ErrorKind::OutcomeUnknown | ErrorKind::Changed);
        let restored = read().and_then(|now| match now.as_deref() {
            now if now == before => Ok(()),
            now if is_ours_to_mend => write(calendar, uid, now, before),
            _ => Err(cause.clone()),
        });
        if cause.kind == ErrorKind::Changed && calendar.refresh().is_err() {
            tracing::debug!("a calendar whose copy may be stale could not be refreshed");
        }
        if restored.is_ok() { cause } else { Error::unknown_outcome(cause.message) }
    })
}

/// One call for each component, since each write gives the series a new version.
fn write(calendar: &OpenCalendar, uid: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Result<()> {
    let Some(after) = after else { return calendar.remove_series(uid) };
    let (old, new) = (Pieces::of(before.unwrap_or_default())?, Pieces::of(after)?);
    if new.entries.iter().any(|piece| piece.has_comma_in_category && !old.holds(piece)) {
        return Err(Error::unsupported("the desktop cannot hold a category with a comma in its name. Rename it"));
    }
    let stored = || Pieces::of(calendar.series(uid)?.unwrap_or_default().as_bytes());
    new.own_zones.iter().try_for_each(|definition| calendar.add_zone(definition))?;
    let mut changed = new.entries.iter().filter(|piece| !old.holds(piece));
    if before.is_none()
        && let Some(first) = changed.next()
        && let Some(other) = calendar.create(&first.replacing(&old))?.filter(|stored_as| stored_as != uid)
    {
        return Err(Error::unknown_outcome(format!("the server gave the event the new UID {other:.80}")));
    }
    changed.try_for_each(|piece| calendar.modify(&piece.replacing(&stored()?)))?;
    let staying = |id: &&str| new.entries.iter().any(|piece| piece.recurrence_id == *id);
    let gone: Vec<_> = old.entries.iter().map(|piece| &*piece.recurrence_id).filter(|id| !staying(id)).collect();
    if gone.is_empty() {
        return Ok(());
    }
    calendar.remove_pieces(uid, &gone)?;
    // On a remote calendar, removing overrides also excludes their dates, so the master is written again.
    let now = stored()?;
    let mut master = new.entries.iter().filter(|piece| piece.recurrence_id.is_empty() && !now.holds(piece));
    master.try_for_each(|master| calendar.modify(&master.replacing(&now)))
}

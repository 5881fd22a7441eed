//! One step, as the writes that a store takes.

use ical::scheduling::Scheduler;
use model::{Error, ErrorKind, Origin, Result, Snapshot, Step};

use super::Store;

/// Returns the item as it is stored afterwards.
pub fn apply(store: &impl Store, step: &Step, scheduler: Option<&Scheduler>) -> Result<Option<Snapshot>> {
    let (Some(origin), Some(before)) = (&step.origin, &step.before) else { return replace(store, step, scheduler) };
    let arrived = Snapshot::from(store.relocate(origin, &step.calendar, &step.item, &before.0)?);
    if step.after == step.before {
        return Ok(Some(arrived));
    }
    // The move goes first, since it mails nobody and so can be taken back.
    replace(store, &Step { before: Some(arrived.clone()), ..step.clone() }, scheduler).map_err(|cause| {
        let here = Origin { calendar: step.calendar.clone(), item: step.item.clone() };
        let is_back = cause.kind != ErrorKind::OutcomeUnknown
            && store.relocate(&here, &origin.calendar, &origin.item, &arrived.0).is_ok();
        let text = format!("the event was moved, but its other changes failed: {cause}");
        if is_back { cause } else { Error::unknown_outcome(text) }
    })
}

fn replace(store: &impl Store, step: &Step, scheduler: Option<&Scheduler>) -> Result<Option<Snapshot>> {
    let swap = |before: &Option<Snapshot>, after: &Option<Snapshot>| {
        let [old, new] = [before, after].map(|state| state.as_ref().map(|snapshot| &*snapshot.0));
        let rewritten = store.swap(&step.calendar, &step.item, old, new)?;
        Ok(rewritten.map(Snapshot::from).or(after.clone()))
    };
    let states = scheduler.zip(step.before.as_ref().zip(step.after.as_ref()));
    let Some(first) = states.and_then(|(scheduler, (before, after))| scheduler.with_cancellations(&before.0, &after.0))
    else {
        return swap(&step.before, &step.after);
    };
    let stored = swap(&step.before, &Some(first.into()))?;
    // The change is already made. If this second write fails, only cancelled occurrences remain, which is harmless.
    swap(&stored, &step.after).or_else(|error: Error| {
        tracing::warn!(kind = ?error.kind, "cancelled occurrences were left in a series");
        Ok(stored)
    })
}

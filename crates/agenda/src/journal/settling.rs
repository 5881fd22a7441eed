//! Settling a change that did not run to its end: it turns out whole, or is taken back as far as that is safe.
//!
//! A request that got no answer may still land. So its step stays on record and is looked at again, and a copy is only
//! ever removed while its original is seen to be in place.

use std::collections::{HashMap, HashSet};

use jiff::SignedDuration;
use model::{Error, ErrorKind, RequestContext, Result, Step};

use super::files::Stage;
use super::header::{Action, ChangeId, Header, Interruption, Note, Shortfall};
use super::lock::Lock;
use super::observe::{Seen, Sighting};
use super::record::{Progress, Record, SourceStep};
use super::recovery::Recovery;

/// How long an interrupted change is watched and warned of.
pub const WATCH_MINUTES: i64 = 10;

pub enum Settled {
    Whole,
    /// Nothing of it stands, or can still land.
    Gone,
    Remains {
        header: Box<Header>,
        /// Why a step could not be taken back, unless that was for safety.
        obstacle: Option<Error>,
    },
}

/// The state of one pass backwards over a record's steps.
#[derive(Default)]
struct Retreat {
    /// The groups whose earlier steps have to stay, and whether for good.
    held: HashMap<usize, bool>,
    /// In reverse order.
    remaining: Vec<SourceStep>,
    has_diverged: bool,
    /// How many of the remaining steps a later change has reversed.
    superseded: usize,
    /// The groups whose original has been removed by someone else since.
    resolved: HashSet<usize>,
    obstacle: Option<Error>,
}

impl Retreat {
    fn keep(&mut self, step: SourceStep, progress: Progress) {
        *self.held.entry(step.group).or_default() |= matches!(progress, Progress::Kept | Progress::Doubtful);
        self.remaining.push(SourceStep { progress, ..step });
    }

    /// A step that was never made. Unless its item is still as it was, its copy may be all that is left.
    fn pass_unmade(&mut self, step: SourceStep, seen: Option<Seen>) {
        if seen != Some(Seen::Before) {
            self.held.insert(step.group, true);
        }
        self.resolved.extend((seen == Some(Seen::After)).then_some(step.group));
        self.remaining.push(step);
    }

    /// Handles a step whose item a later change has written. That state must not be taken back, nor be mistaken for the
    /// result of this step.
    fn yield_to_later_change(&mut self, step: SourceStep, seen: Seen, has_copy: bool) {
        match step.progress {
            Progress::Done | Progress::Kept => {
                self.superseded += usize::from(seen == Seen::Before);
                self.keep(step, Progress::Kept);
            }
            Progress::Reverting => self.keep(step, Progress::Reverting),
            Progress::Sent | Progress::Overtaken if seen != Seen::After || !has_copy => {
                self.keep(step, Progress::Overtaken)
            }
            Progress::Sent | Progress::Overtaken | Progress::Planned | Progress::Doubtful => {
                self.resolved.extend((has_copy && seen == Seen::After).then_some(step.group));
                self.held.insert(step.group, true);
            }
        }
    }
}

impl Recovery<'_> {
    /// For a record that a dead process left, or that is being watched. Its sources must be known to answer, since in
    /// one that is away every item would look as if it had been removed.
    pub(crate) fn recover(&self, lock: &Lock, id: ChangeId) -> Result<Settled> {
        let Some(mut record) = self.journal.read(Stage::Pending, id)? else { return Ok(Settled::Gone) };
        let is_new = record.header.interruption.is_none();
        for (source, calendar) in &record.header.calendars {
            let own = record.steps.iter().filter(|it| it.source == *source && it.step.calendar == *calendar);
            self.backend(source)?.tidy(calendar, &own.map(|it| it.step.clone()).collect::<Vec<_>>())?;
        }
        let later = self.steps_since(id, &record.header)?;
        self.finish_cut_off(lock, id, &mut record, &later)?;
        let mut sightings = (0..record.steps.len())
            .map(|index| self.look_at(&mut record, index, &later))
            .collect::<Result<Vec<_>>>()?;
        self.allow_for_later_changes(&later, &mut record, &mut sightings)?;
        if is_new {
            self.infer_progress(&mut record, &sightings)?;
        }
        let sightings = sightings.into_iter().map(Some).collect();
        RequestContext::current().shielded().run(|| self.settle(lock, id, record, sightings, false))
    }

    /// For a record whose `failed` steps have just failed with `cause`.
    pub(crate) fn abandon(
        &self,
        lock: &Lock,
        id: ChangeId,
        mut record: Record,
        failed: std::ops::Range<usize>,
        cause: &Error,
    ) -> Result<Settled> {
        // The steps that will not be made stay on record where they tell whether an original is still in place.
        let (planned, index) = (record.steps.len(), failed.start);
        let begun = if cause.kind == ErrorKind::OutcomeUnknown { failed.end } else { index };
        record.steps[..index].iter_mut().for_each(|step| step.progress = Progress::Done);
        record.steps[index..begun].iter_mut().for_each(|step| step.progress = Progress::Sent);
        record.drop_idle_groups();
        let is_reduced = record.steps.len() < planned;
        record.header.interruption =
            Some(Interruption { noticed: self.now(), is_reduced, shortfall: Shortfall::Partial });
        let (mut silent, mut sightings) = (HashSet::new(), Vec::new());
        for at in 0..record.steps.len() {
            let source = record.steps[at].source.clone();
            let sighting = match at {
                _ if at >= begun => Some(Sighting::untouched()),
                _ if at >= index || silent.contains(&source) => None,
                _ => self.look_at(&mut record, at, &[]).ok(),
            };
            silent.extend(sighting.is_none().then_some(source));
            sightings.push(sighting);
        }
        // A failure here is only logged, since a full disk must not stop the steps from being taken back. If the note
        // is missing, the next process works out the progress from the items.
        if index > 0 && self.journal.write_pending(lock, id, &record).is_err() {
            tracing::warn!(change = %id, "a failed change could not be noted as such");
        }
        self.settle(lock, id, record, sightings, true)
    }

    /// Decides from `sightings` whether the change is complete, and otherwise takes back what it safely can. A sighting
    /// is `None` where the item could not be looked at. `is_told` means that the caller reports the outcome, so no
    /// later call has to warn of it.
    fn settle(
        &self,
        lock: &Lock,
        id: ChangeId,
        mut record: Record,
        sightings: Vec<Option<Sighting>>,
        is_told: bool,
    ) -> Result<Settled> {
        let Some(earlier) = record.header.interruption else { return Ok(Settled::Whole) };
        let seen = |step: &SourceStep, sighting: &Option<Sighting>| {
            sighting.as_ref().map(|sighting| sighting.seen(step.progress.has_happened()))
        };
        let stands = |(step, sighting): (&SourceStep, &Option<Sighting>)| match seen(step, sighting) {
            None | Some(Seen::Before) => false,
            Some(Seen::After) if sighting.as_ref().is_some_and(|sighting| !sighting.is_later_work) => true,
            Some(Seen::After | Seen::Other) => step.progress.has_happened(),
        };
        if !earlier.is_reduced && !record.steps.is_empty() && record.steps.iter().zip(&sightings).all(stands) {
            tracing::info!(change = %id, "an interrupted change was complete");
            record.header.interruption = None;
            self.journal.write_pending(lock, id, &record)?;
            return self.journal.mark_done(lock, id).map(|()| Settled::Whole);
        }

        let groups_before: Vec<_> = record.steps.iter().map(|step| step.group).collect();
        let mut retreat = Retreat::default();
        for (index, (step, sighting)) in std::mem::take(&mut record.steps).into_iter().zip(sightings).enumerate().rev()
        {
            let (progress, held) = (step.progress, retreat.held.get(&step.group).copied());
            let is_later_work = sighting.as_ref().is_some_and(|sighting| sighting.is_later_work);
            match (seen(&step, &sighting), sighting) {
                (seen, _) if progress == Progress::Planned => retreat.pass_unmade(step, seen),
                (Some(seen), _) if is_later_work => {
                    let has_copy = groups_before[..index].contains(&step.group);
                    retreat.yield_to_later_change(step, seen, has_copy);
                }
                (Some(Seen::After), _)
                    if matches!(progress, Progress::Kept | Progress::Doubtful) || held == Some(true) =>
                {
                    retreat.keep(step, Progress::Kept)
                }
                (Some(Seen::After), _) if held.is_some() => retreat.keep(step, Progress::Done),
                (Some(Seen::After), Some(sighting)) => {
                    self.take_back(lock, &record.header, step, sighting, &mut retreat)?
                }
                (Some(Seen::Before), _) if !progress.may_land() => {}
                // Some servers delete an item without checking its state, so this removal may still land.
                (Some(Seen::Other), _) if progress == Progress::Sent && step.step.after.is_none() => {
                    retreat.keep(step, progress)
                }
                // Someone else changed the item, or the removal did not last. Either way the group's earlier copy has
                // to stay.
                (Some(Seen::Other), _)
                    if matches!(progress, Progress::Overtaken | Progress::Reverting) || step.step.after.is_none() =>
                {
                    retreat.held.insert(step.group, true);
                }
                (Some(Seen::Other), _) if progress.has_happened() => retreat.keep(step, Progress::Kept),
                (Some(Seen::Other), _) => {
                    retreat.has_diverged = true;
                    retreat.keep(step, Progress::Doubtful);
                }
                _ => retreat.keep(step, progress),
            }
        }
        let Retreat { remaining, has_diverged, superseded, resolved, obstacle, .. } = retreat;
        record.steps = remaining.into_iter().rev().collect();
        record.drop_idle_groups();
        let is_resolved = record.steps.iter().all(|step| resolved.contains(&step.group));

        let is_open = record.steps.iter().any(|step| step.progress.may_land() || step.progress == Progress::Done);
        let has_waited = earlier.noticed.duration_until(self.now()).abs() >= SignedDuration::from_mins(WATCH_MINUTES);
        let is_final = has_waited || ((is_told || is_resolved) && !is_open);
        if is_final {
            record
                .steps
                .retain(|step| !matches!(step.progress, Progress::Planned | Progress::Overtaken | Progress::Reverting));
            for step in &mut record.steps {
                step.progress = if matches!(step.progress, Progress::Sent | Progress::Doubtful) {
                    Progress::Doubtful
                } else {
                    Progress::Kept
                };
            }
        }
        if record.steps.is_empty() {
            return self.journal.discard(lock, id).map(|()| Settled::Gone);
        }
        let shortfall = match record.steps.iter().filter(|step| step.progress.has_happened()).count() {
            made if made > superseded && record.doubled().is_some() => Shortfall::Doubled,
            made if made > superseded => Shortfall::Partial,
            _ if has_diverged => Shortfall::Diverged,
            0 => Shortfall::Unconfirmed,
            _ => Shortfall::Superseded,
        };
        let is_reduced = earlier.is_reduced || record.steps.len() < groups_before.len();
        record.header.interruption = Some(Interruption { is_reduced, shortfall, ..earlier });
        let groups: HashSet<_> = record.steps.iter().map(|step| step.group).collect();
        record.header.events.retain(|note| groups.contains(&note.group));
        // The doubled event goes first, because warnings name only the first event.
        record.doubled().inspect(|doubled| record.header.events.swap(0, *doubled));
        record.header.count = groups.len().max(record.header.events.iter().filter(|note| !note.is_minor).count());
        self.journal.write_pending(lock, id, &record)?;
        if is_final {
            self.journal.mark_done(lock, id)?;
        }
        if is_final && is_resolved {
            return Ok(Settled::Whole);
        }
        Ok(Settled::Remains { header: Box::new(record.header), obstacle })
    }

    /// Reverses one step, unless that would send mail, which only the user may decide.
    fn take_back(
        &self,
        lock: &Lock,
        header: &Header,
        step: SourceStep,
        mut sighting: Sighting,
        retreat: &mut Retreat,
    ) -> Result<()> {
        let backend = self.backend(&step.source)?;
        let reverse = SourceStep {
            step: step.step.reversed(sighting.stored.pop()),
            progress: Progress::Reverting,
            ..step.clone()
        };
        if !backend.recipients(&reverse.step, self.now())?.is_empty() {
            retreat.obstacle = Some(Error::refused("taking it back would send mail"));
            retreat.keep(step, Progress::Kept);
            return Ok(());
        }
        let watcher =
            (!backend.capabilities().writes_directly).then(|| self.watch(lock, header, &reverse)).transpose()?;
        let outcome = backend.apply(&reverse.step);
        if let Some(watcher) =
            watcher.filter(|_| !outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::OutcomeUnknown))
        {
            self.journal.discard(lock, watcher)?;
        }
        match outcome {
            Ok(Some(actual)) if actual.item != reverse.step.item => self.note_rename(lock, &reverse, actual)?,
            Ok(_) => {}
            Err(error) => {
                retreat.obstacle = Some(error.about("taking it back failed too, and is tried again on the next call"));
                retreat.keep(step, Progress::Done);
            }
        }
        Ok(())
    }

    /// A step of taking back may land late too, so it gets a record of its own for as long as it is unanswered.
    fn watch(&self, lock: &Lock, header: &Header, step: &SourceStep) -> Result<ChangeId> {
        let notes = header.events.iter().filter(|note| note.group == step.group).take(1).map(Note::reversed).collect();
        let mut record = Record::new(Action::Undo, self.now(), vec![step.clone()]);
        (record.header.events, record.header.count, record.header.private) = (notes, 1, Some(step.is_private()));
        record.header.interruption =
            Some(Interruption { noticed: self.now(), is_reduced: false, shortfall: Shortfall::Unconfirmed });
        let id = self.journal.next_id(lock, self.now())?;
        self.journal.write_pending(lock, id, &record).map(|()| id)
    }

    /// Records that a restored item got a new name, so that earlier changes can still be undone. The record has no
    /// events, so it is never listed.
    fn note_rename(&self, lock: &Lock, planned: &SourceStep, actual: Step) -> Result<()> {
        let mut record = Record::new(Action::Undo, self.now(), vec![planned.clone()]);
        record.amend(0, actual);
        record.steps.clear();
        let id = self.journal.next_id(lock, self.now())?;
        self.journal.write_pending(lock, id, &record).and_then(|()| self.journal.mark_done(lock, id))
    }
}

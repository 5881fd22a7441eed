//! Makes a proposal's steps: its record goes into the journal first. If a step fails, the earlier ones are taken back as
//! far as that is safe.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use model::{Backend, Error, ErrorKind, Hint, RequestContext, Result, Step};

use super::calendar_steps;
use super::mail::MailLog;
use crate::access::catalog::Catalog;
use crate::journal::{Action, CalendarStep, ChangeId, Lock, Record, Settled, Shortfall, SourceStep, Update};
use crate::shared::Shared;

/// The most steps that are applied together. Progress is reported only between such runs.
const MAX_RUN: usize = 10_000;

pub struct Applier<'a> {
    pub shared: &'a Shared,
    pub catalog: &'a Catalog<'a>,
    pub lock: &'a Lock,
    /// Hears how many steps of how many are done.
    pub progress: &'a dyn Fn(usize, usize),
}

/// A change whose steps have all been seen to be made, and whose record is still pending.
pub struct Applied {
    id: ChangeId,
    pub record: Record,
    /// Whether anything happened differently than it was planned.
    pub is_amended: bool,
    pub refused: Vec<Refused>,
    pub mail: MailLog,
}

/// A step of an import whose item the server refused, and why.
pub type Refused = (Step, Error);

impl Applier<'_> {
    /// The preferences go first, since they can always be put back.
    pub fn apply(&self, record: Record, warnings: &mut Vec<String>) -> Result<Applied> {
        let (file, step) = (&self.shared.preferences, record.header.preferences.clone());
        step.iter().try_for_each(|step| file.apply(step))?;
        self.apply_to_calendars(record, warnings).map_err(|cause| match step.map(|step| file.apply(&step.reversed())) {
            Some(Err(second)) => Error::unknown_outcome(format!("{cause}; the preferences stay changed ({second})")),
            _ => cause,
        })
    }

    /// Calendars are made and renamed before their items are written, and are removed afterwards.
    fn apply_to_calendars(&self, mut record: Record, warnings: &mut Vec<String>) -> Result<Applied> {
        let (first, last): (Vec<_>, Vec<_>) =
            std::mem::take(&mut record.header.calendar_steps).into_iter().partition(|step| step.after.is_some());
        let (action, mut made) = (record.header.action, Vec::new());
        let prepared = first.iter().try_for_each(|step| calendar_steps::make(self.catalog, step, &mut made, warnings));
        let outcome = prepared.and_then(|()| {
            made.iter().cloned().for_each(|step| record.add_calendar_step(step));
            self.apply_to_items(record)
        });
        let mut applied = outcome.map_err(|cause| self.take_back_calendars(action, made, cause))?;

        for step in last {
            let mut removed = Vec::new();
            match calendar_steps::make(self.catalog, &step, &mut removed, warnings) {
                Err(error) if applied.record.steps.is_empty() && !applied.record.header.has_other_effects() => {
                    return self.shared.journal.discard(self.lock, applied.id).and(Err(error));
                }
                Err(error) => {
                    warnings.push(format!("a calendar was not removed: {error}"));
                    applied.record.header.undoes_in_part = true;
                }
                Ok(()) => removed.into_iter().for_each(|step| applied.record.add_calendar_step(step)),
            }
            applied.is_amended = true;
        }
        Ok(applied)
    }

    /// Moves the record into the history, and returns its id unless nothing came of it.
    pub fn finish(
        &self,
        Applied { id, record, is_amended, refused, .. }: &Applied,
        warnings: &mut Vec<String>,
    ) -> Option<String> {
        let journal = &self.shared.journal;
        if !refused.is_empty() && record.steps.is_empty() {
            warnings.extend(journal.discard(self.lock, *id).err().map(|error| error.message));
            return None;
        }
        let rewritten = if *is_amended { journal.write_pending(self.lock, *id, record) } else { Ok(()) };
        if let Err(error) = rewritten.and_then(|()| journal.mark_done(self.lock, *id)) {
            warnings.push(format!("the change was made, but cannot be undone yet: {error}"));
        }
        tracing::info!(change = %id, action = record.header.action.name(), steps = record.steps.len(), "wrote");
        Some(id.to_string())
    }

    fn write_pending(&self, record: &Record) -> Result<ChangeId> {
        let id = self.shared.journal.next_id(self.lock, record.header.at)?;
        self.shared.journal.write_pending(self.lock, id, record).map(|()| id)
    }

    /// What cannot be taken back goes on record as a change of its own.
    fn take_back_calendars(&self, action: Action, mut made: Vec<CalendarStep>, cause: Error) -> Error {
        let stays = |step: &CalendarStep| {
            let reverse = CalendarStep { before: step.after.clone(), after: step.before.clone(), ..step.clone() };
            calendar_steps::make(self.catalog, &reverse, &mut Vec::new(), &mut Vec::new()).is_err()
        };
        made.retain(|step| cause.kind == ErrorKind::OutcomeUnknown || stays(step));
        if made.is_empty() {
            return cause;
        }
        let mut record = Record::new(action, self.shared.now(), Vec::new());
        made.into_iter().for_each(|step| record.add_calendar_step(step));
        let error = Error::unknown_outcome(format!("only a part was written: {cause}"));
        match self.write_pending(&record).and_then(|id| self.shared.journal.mark_done(self.lock, id).map(|()| id)) {
            Ok(id) => error.hinting(Hint::Undo(id.to_string())),
            Err(second) => error.about(second),
        }
    }

    fn apply_to_items(&self, mut record: Record) -> Result<Applied> {
        let (journal, lock) = (&self.shared.journal, self.lock);
        let id = self.write_pending(&record).map_err(|error| error.about("nothing was changed"))?;
        let (mut is_amended, mut refused, mut mail) = (false, Vec::new(), MailLog::default());
        let (total, mut made_together) = (record.steps.len(), 0);
        let note_progress = |done| {
            RequestContext::current().note_written(done, total);
            (self.progress)(done, total);
        };
        for index in 0..total {
            if index >= made_together
                && let Some((backend, run)) = self.run_at(&record.steps[index..])
            {
                let doubtful = index..index + run.len();
                match backend.apply_together(&run) {
                    Ok(count) => made_together = index + count,
                    Err(error) => return Err(self.fail(id, record, doubtful, error)),
                }
                note_progress(made_together);
            }
            if index < made_together {
                continue;
            }
            let SourceStep { source, step, .. } = &record.steps[index];
            let outcome = self.shared.sources.backend(source).and_then(|backend| {
                if !backend.capabilities().writes_directly {
                    journal.update_pending(lock, id, index, &Update::Sent)?;
                }
                let recipients = backend.recipients(step, record.header.at)?;
                let actual = backend.apply(step).map_err(|error| self.with_offer(error, step))?;
                if !recipients.is_empty() {
                    let deliveries =
                        backend.deliveries(step, actual.as_ref().unwrap_or(step), &recipients, record.header.at);
                    mail.note(recipients, deliveries);
                }
                Ok(actual)
            });
            match outcome {
                Ok(None) => {}
                Ok(Some(actual)) => {
                    is_amended = true;
                    let is_reworded =
                        step.before.is_none() && step.item == actual.item && record.header.action == Action::Import;
                    let update = if is_reworded { Update::Reworded(&actual) } else { Update::Amended(&actual) };
                    let noted = journal.update_pending(lock, id, index, &update);
                    record.amend(index, actual);
                    if let Some(error) = noted.err().filter(|_| index + 1 < record.steps.len()) {
                        return Err(self.fail(id, record, index + 1..index + 2, error));
                    }
                }
                // One event that the server does not take must not fail a whole import.
                Err(error) if error.kind == ErrorKind::Unsupported && record.header.action == Action::Import => {
                    refused.push((index, error));
                }
                Err(error) => return Err(self.fail(id, record, index..index + 1, error)),
            }
            note_progress(index + 1);
        }
        let mut refused: Vec<_> =
            refused.into_iter().rev().map(|(at, why)| (record.steps.remove(at).step, why)).collect();
        refused.reverse();
        Ok(Applied { id, record, is_amended: is_amended || !refused.is_empty(), refused, mail })
    }

    /// The leading steps that a back end on disk may apply together, if there are at least two. Steps of one group
    /// share a run only if all add or all remove, since a copy has to be safely stored before its original is touched.
    fn run_at<'s>(&self, steps: &'s [SourceStep]) -> Option<(&dyn Backend, Vec<&'s Step>)> {
        let first = steps.first()?;
        let backend =
            self.shared.sources.backend(&first.source).ok().filter(|backend| backend.capabilities().writes_directly)?;
        let (mut groups, mut items) = (HashMap::new(), HashSet::new());
        let belongs = |next: &&'s SourceStep| {
            let (adds, removes) = (next.step.before.is_none(), next.step.after.is_none());
            (&next.source, &next.step.calendar) == (&first.source, &first.step.calendar)
                && groups
                    .insert(next.group, (adds, removes))
                    .is_none_or(|earlier| earlier == (adds, removes) && (adds || removes))
                && items.insert(next.step.item.to_lowercase())
        };
        let run: Vec<_> = steps.iter().take(MAX_RUN).take_while(belongs).map(|next| &next.step).collect();
        (run.len() > 1).then_some((backend, run))
    }

    /// If a server refuses a series with RSCALE, adds the likely cause and a workaround to the error. Servers neither
    /// announce support for RSCALE nor name it when they refuse.
    fn with_offer(&self, error: Error, step: &Step) -> Error {
        let refused = step.after.as_ref().filter(|_| error.kind == ErrorKind::Unsupported);
        let series = refused.and_then(|state| ical::read(&state.0, &[]).ok()).into_iter().flat_map(|read| read.series);
        match series.filter_map(|series| series.offer_single_events(self.shared.today())).next() {
            Some(offer) => {
                Error::unsupported(format!("{error}. The server may not support rules with RSCALE. {offer}"))
            }
            None => error,
        }
    }

    /// Takes back the steps before the `failed` ones, and words the failure.
    fn fail(&self, id: ChangeId, record: Record, failed: Range<usize>, cause: Error) -> Error {
        let abandon = || self.shared.recovery().abandon(self.lock, id, record, failed, &cause);
        match (RequestContext::current().renewed().run(abandon), cause.kind == ErrorKind::OutcomeUnknown) {
            (Ok(Settled::Gone | Settled::Whole), false) => cause.about("nothing was changed"),
            (Ok(Settled::Remains { header, .. }), true)
                if header.interruption.is_some_and(|how| how.shortfall == Shortfall::Doubled) =>
            {
                Error::unknown_outcome(format!(
                    "the outcome is unknown: {cause}. The removal of an original may still arrive, so its copy is kept, \
                     and the event may be there twice. List the events before trying again"
                ))
            }
            (_, true) if cause.hints.contains(&Hint::PartlyWritten) => {
                Error::unknown_outcome(format!("only a part was written: {cause}")).hinting(Hint::Undo(id.to_string()))
            }
            (_, true) => Error::unknown_outcome(format!(
                "the outcome is unknown: {cause}. The request may still arrive. If it completes the change, that is \
                 recorded; otherwise it is taken back. List the events before trying again"
            ))
            .hinting(Hint::SeeHistory),
            (Ok(Settled::Remains { obstacle, .. }), false) => {
                let why = obstacle.map_or("the rest could not be taken back safely".to_owned(), |it| it.message);
                Error::unknown_outcome(format!("only a part was written: {cause}; {why}"))
                    .hinting(Hint::Undo(id.to_string()))
            }
            (Err(second), false) => Error::unknown_outcome(format!(
                "only a part was written: {cause}; taking it back failed too ({second}), and is tried again on the next call"
            )),
        }
    }
}

//! Completes a write that was interrupted between two calls to a back end, where taking it back is not possible.

use model::{RequestContext, Result};

use super::format::Update;
use super::header::ChangeId;
use super::lock::Lock;
use super::observe::Seen;
use super::record::{Progress, Record, SourceStep};
use super::recovery::Recovery;

impl Recovery<'_> {
    /// A half-made step matches neither of its states, so it can be neither kept nor taken back, and has to be
    /// finished. That mails only people whom the user had already agreed to.
    pub(super) fn finish_cut_off(
        &self,
        lock: &Lock,
        id: ChangeId,
        record: &mut Record,
        later: &[SourceStep],
    ) -> Result<()> {
        let Some(index) = record.steps.iter().rposition(|step| step.progress == Progress::Sent) else { return Ok(()) };
        let group: Vec<_> =
            (0..record.steps.len()).filter(|at| record.steps[*at].group == record.steps[index].group).collect();
        for SourceStep { source, step, .. } in group.iter().map(|at| &record.steps[*at]) {
            let may_mail = self.settings.allow_mail || self.backend(source)?.recipients(step, self.now())?.is_empty();
            // What a later change has made could be taken for this step's work.
            if !may_mail || later.iter().any(|later| later.source == *source && later.step.calendar == step.calendar) {
                return Ok(());
            }
        }
        let backend = self.backend(&record.steps[index].source)?;
        let finish = || match (backend.finish(&record.steps[index].step)?, &group[..]) {
            (Some(actual), _) => {
                self.journal.update_pending(lock, id, index, &Update::Amended(&actual))?;
                record.amend(index, actual);
                record.steps[index].progress = Progress::Done;
                Ok(())
            }
            (None, [copy, original]) => self.give_up_original(lock, id, record, *copy, *original),
            (None, _) => Ok(()),
        };
        if let Err(error) = RequestContext::current().shielded().run(finish) {
            // Whatever state it is in now is reported like any other.
            tracing::warn!(change = %id, kind = ?error.kind, "a half-made step could not be finished");
        }
        Ok(())
    }

    /// Ends a split or a move whose copy is whole. Removing the copy instead would not be safe: the call that removes
    /// the original may still land, and a copy that is known only by its content may be someone else's.
    fn give_up_original(
        &self,
        lock: &Lock,
        id: ChangeId,
        record: &mut Record,
        copy: usize,
        original: usize,
    ) -> Result<()> {
        let [target, source] =
            [self.backend(&record.steps[copy].source)?, self.backend(&record.steps[original].source)?];
        let SourceStep { step: planned, progress, .. } = record.steps[copy].clone();
        let (None, Some(wanted)) = (&planned.before, &planned.after) else { return Ok(()) };
        let is_in_reach = [target, source].iter().all(|backend| backend.capabilities().can_repeat_steps);
        if !is_in_reach || self.look_at(record, original, &[])?.seen(false) != Seen::Before {
            return Ok(());
        }
        let mut found = target.find(&planned)?;
        if found.is_empty() && progress == Progress::Sent {
            found.extend(target.find_unacknowledged(&planned)?.map(|(made, _)| made));
        }
        if !matches!(&found[..], [made] if target.same_content(&planned.calendar, &made.state, wanted)) {
            return Ok(());
        }
        self.look_at(record, copy, &[])?;
        self.journal.update_pending(lock, id, copy, &Update::Amended(&record.steps[copy].step))?;
        self.journal.update_pending(lock, id, original, &Update::Sent)?;
        (record.steps[copy].progress, record.steps[original].progress) = (Progress::Done, Progress::Sent);
        if let Some(actual) = source.apply(&record.steps[original].step)? {
            self.journal.update_pending(lock, id, original, &Update::Amended(&actual))?;
            record.amend(original, actual);
        }
        record.steps[original].progress = Progress::Done;
        Ok(())
    }
}

//! How a step's item is now, and what that tells of the step.

use model::{Backend, Result, SeriesKey, Snapshot, Step, Stored};

use super::files::Stage;
use super::header::{ChangeId, Header, Interruption, Shortfall};
use super::record::{Progress, Record, SourceStep};
use super::recovery::Recovery;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Before,
    After,
    /// It is in neither state, or is stored more than once.
    Other,
}

pub struct Sighting {
    /// Every item that holds it.
    pub stored: Vec<Stored>,
    pub is_before: bool,
    pub is_after: bool,
    /// Whether a later change in the journal accounts for its state.
    pub is_later_work: bool,
}

impl Sighting {
    pub fn new(backend: &dyn Backend, step: &Step, stored: Vec<Stored>) -> Self {
        let is_in = |state: &Option<Snapshot>| match (&stored[..], state) {
            ([], None) => true,
            ([only], Some(state)) => only.state == *state || backend.same_content(&step.calendar, &only.state, state),
            _ => false,
        };
        Self { is_before: is_in(&step.before), is_after: is_in(&step.after), is_later_work: false, stored }
    }

    /// Looks in both calendars of a move.
    fn of_a_move(backend: &dyn Backend, step: &Step) -> Result<Self> {
        let mut whole = Self { is_after: true, ..Self::untouched() };
        for half in step.halves() {
            let Self { stored, is_before, is_after, .. } = Self::new(backend, &half, backend.find(&half)?);
            whole.stored.extend(stored);
            (whole.is_before, whole.is_after) = (whole.is_before && is_before, whole.is_after && is_after);
        }
        Ok(whole)
    }

    /// For an item that was seen a moment ago, and has not been written since.
    pub fn untouched() -> Self {
        Self { stored: Vec::new(), is_before: true, is_after: false, is_later_work: false }
    }

    /// Where the two states are alike, `has_happened` decides.
    pub fn seen(&self, has_happened: bool) -> Seen {
        match (self.is_before, self.is_after) {
            (false, false) => Seen::Other,
            (true, true) if has_happened => Seen::After,
            (true, _) => Seen::Before,
            (false, true) => Seen::After,
        }
    }
}

impl Recovery<'_> {
    /// Looks up the current state of a step's item. If the step happened differently than planned, it amends the
    /// record.
    pub(super) fn look_at(&self, record: &mut Record, index: usize, later: &[SourceStep]) -> Result<Sighting> {
        let SourceStep { source, progress, step, .. } = &record.steps[index];
        let backend = self.backend(source)?;
        if step.origin.is_some() {
            return Sighting::of_a_move(backend, step);
        }
        let (mut found, mut is_certain) = (backend.find(step)?, true);
        if *progress == Progress::Sent
            && step.after.is_some()
            && found.is_empty()
            && let Some((made, certain)) = backend.find_unacknowledged(step)?
        {
            (found, is_certain) = (vec![made], certain);
        }
        let is_a_retrys = |made: &Stored| {
            later.iter().any(|later| later.step.calendar == step.calendar && later.step.item == made.item)
        };
        if found.iter().any(is_a_retrys) {
            found.retain(|made| step.before.is_some() || made.item == step.item);
            return Ok(Sighting::new(backend, step, found));
        }
        // Nobody else writes under the name of a new item, and a server may rewrite what it is given.
        if let (Progress::Sent, None, Some(_), [made]) = (progress, &step.before, &step.after, &found[..]) {
            let series = if backend.capabilities().names_items {
                vec![SeriesKey(made.item.as_str().into())]
            } else {
                step.series.clone()
            };
            let is_as_sent = Sighting::new(backend, step, found.clone()).is_after;
            record.amend(
                index,
                Step { item: made.item.clone(), series, after: Some(made.state.clone()), ..step.clone() },
            );
            record.steps[index].progress = if is_certain && is_as_sent { Progress::Done } else { Progress::Kept };
        }
        Ok(Sighting::new(backend, &record.steps[index].step, found))
    }

    /// Steps run in order, so the last one that shows tells how far a dead process got.
    pub(super) fn infer_progress(&self, record: &mut Record, sightings: &[Sighting]) -> Result<()> {
        let planned = record.steps.len();
        let shows = |index: &usize| {
            record.steps[*index].progress != Progress::Planned
                || (sightings[*index].seen(false) == Seen::After && !sightings[*index].is_later_work)
        };
        let next = (0..planned).rfind(shows).map_or(0, |last| last + 1);
        let was_waiting = record.steps[..next].last().is_some_and(|last| last.progress.may_land());
        for (index, step) in record.steps.iter_mut().enumerate().filter(|(_, step)| step.progress == Progress::Planned)
        {
            // Version 1 did not note what it sent.
            let may_be_sent = record.header.version == 1 && !self.backend(&step.source)?.capabilities().writes_directly;
            step.progress = match sightings[index].seen(false) {
                _ if index < next => Progress::Done,
                Seen::Other if index == next && !was_waiting => Progress::Doubtful,
                _ if index == next && may_be_sent => Progress::Sent,
                _ => Progress::Planned,
            };
        }
        record.header.interruption =
            Some(Interruption { noticed: self.now(), is_reduced: false, shortfall: Shortfall::Partial });
        Ok(())
    }

    /// Marks the sightings that later changes account for. Without this, a retry by the user would look as if the lost
    /// request had landed.
    pub(super) fn allow_for_later_changes(
        &self,
        all_later: &[SourceStep],
        record: &mut Record,
        sightings: &mut [Sighting],
    ) -> Result<()> {
        for (own, sighting) in record.steps.iter_mut().zip(sightings) {
            let backend = self.backend(&own.source)?;
            let halves: Vec<_> = own.halves().collect();
            let half_under = |later: &SourceStep| halves.iter().find(|half| later.is_on_item_of(half));
            let later: Vec<_> = all_later.iter().filter(|later| half_under(later).is_some()).collect();
            let Some((first, half)) = later.first().and_then(|first| Some((first, half_under(first)?))) else {
                sighting.is_later_work = own.progress == Progress::Reverting;
                continue;
            };
            let met =
                first.step.before.iter().map(|state| Stored { item: first.step.item.clone(), state: state.clone() });
            if matches!(own.progress, Progress::Planned | Progress::Sent)
                && Sighting::new(backend, &half.step, met.collect()).seen(false) == Seen::After
            {
                own.progress = Progress::Done;
            }
            let last_certain =
                later.iter().rposition(|later| !later.progress.may_land() && later.progress != Progress::Doubtful);
            let accounts_for_it =
                |later: &&SourceStep| Sighting::new(backend, &later.step, sighting.stored.clone()).is_after;
            sighting.is_later_work = own.progress.has_happened()
                || later[last_certain.unwrap_or_default()..].iter().any(accounts_for_it)
                || (own.progress == Progress::Reverting && last_certain.is_none());
        }
        Ok(())
    }

    /// The steps of the later changes that share a calendar with this one, oldest first.
    pub(super) fn steps_since(&self, id: ChangeId, header: &Header) -> Result<Vec<SourceStep>> {
        let mut records = Vec::new();
        for stage in [Stage::Pending, Stage::Done] {
            for later in self.journal.ids(stage)?.into_iter().take_while(|later| *later > id) {
                // A record that cannot be read is reported where it is listed.
                let shares = |other: Header| other.calendars.iter().any(|calendar| header.calendars.contains(calendar));
                if self.journal.header(stage, later).ok().flatten().is_some_and(shares) {
                    records.extend(self.journal.read(stage, later).ok().flatten().map(|record| (later, record)));
                }
            }
        }
        records.sort_by_key(|(later, _)| *later);
        let made = |(_, Record { header, steps }): (_, Record)| {
            let unmade = if header.interruption.is_some() { Progress::Planned } else { Progress::Reverting };
            steps.into_iter().filter(move |step| ![unmade, Progress::Reverting].contains(&step.progress))
        };
        Ok(records.into_iter().flat_map(made).flat_map(|step| step.halves()).collect())
    }
}

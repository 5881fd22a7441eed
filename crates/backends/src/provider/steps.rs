//! Making an event's step on the platform, and finding out what has become of one.

use ical::series_data::SeriesData;
use jiff::tz::TimeZone;
use model::{Backend, CalendarId, Error, ErrorKind, RequestContext, Result, SeriesKey, Step, Stored, TaskLists};

use super::aside::Aside;
use super::plan::lookalikes;
use super::reconcile::{self, Reconciler};
use super::{Address, ProviderBackend, WRITE_LIMIT};

impl ProviderBackend {
    pub(super) fn apply_to_event(&self, step: &Step) -> Result<Option<Step>> {
        let (before, after) = (Self::read_state(step.before.as_ref())?, Self::read_state(step.after.as_ref())?);
        let (profile, step, marks) = (self.profile, step.clone(), self.marks.clone());
        let actual = self.worker.run(WRITE_LIMIT, ErrorKind::OutcomeUnknown, move |driver| {
            let calendar = step.origin.as_ref().map_or(&step.calendar, |origin| &origin.calendar);
            let mut load = || before.as_ref().map(|_| driver.load(Address { calendar, key: &step.item })).transpose();
            // No version protects a removal or a move, so what was read for the plan is not recent enough.
            let current = match after.is_none() || step.origin.is_some() {
                true => RequestContext::current().renewed().run(load),
                false => load(),
            };
            if marks.mark_series(&step.item, current?.flatten())?.map(|current| current.to_ical(&step.item).into())
                != step.before
            {
                return Err(Error::changed_meanwhile());
            }
            let mut reconciler = Reconciler { driver, profile, calendar: &step.calendar };
            let stored = match step.origin.as_ref().zip(after.as_ref()) {
                Some((origin, wanted)) => reconciler.relocate(&origin.calendar, &step.item, wanted)?,
                None => reconciler.reach(&step.item, before.as_ref(), after.as_ref())?,
            };
            as_it_happened(step, stored, after.as_ref(), &marks)
        })?;
        self.remember([actual.item.as_str().into()]);
        Ok(Some(actual))
    }

    pub(super) fn finish_event(&self, step: &Step) -> Result<Option<Step>> {
        let (before, after) = (Self::read_state(step.before.as_ref())?, Self::read_state(step.after.as_ref())?);
        let (profile, step, marks) = (self.profile, step.clone(), self.marks.clone());
        self.worker.run(WRITE_LIMIT, ErrorKind::OutcomeUnknown, move |driver| {
            let mut reconciler = Reconciler { driver, profile, calendar: &step.calendar };
            let stored = reconciler.finish(&step.item, before.as_ref(), after.as_ref())?;
            stored.map(|stored| as_it_happened(step, stored, after.as_ref(), &marks)).transpose()
        })
    }

    pub(super) fn find_unacknowledged_event(&self, step: &Step) -> Result<Option<(Stored, bool)>> {
        let Some(made) = Self::read_state(step.after.as_ref())? else { return Ok(None) };
        let (provisional, marks) = (step.item.clone(), self.marks.clone());
        self.read(&step.calendar, move |driver, calendar| {
            // Its exceptions are written after it, so they may be missing.
            let firsts = std::iter::once(made.main.clone()).chain(made.first());
            for first in firsts {
                for key in lookalikes(driver, calendar, &first, made.rule.is_some(), &TimeZone::UTC)? {
                    let address = Address { calendar, key: &key.0 };
                    let verdict = driver.was_made_for(address, &provisional)?;
                    if let Some(series) =
                        driver.load(address)?.filter(|_| verdict != Some(false) && *key.0 != provisional)
                    {
                        // Without its mark, a mirror's copy would stay for ever.
                        made.main.summary.mark.iter().try_for_each(|mark| marks.set(&key.0, Some(mark)))?;
                        let state = marks.mark_series(&key.0, Some(series))?.map(|it| it.to_ical(&key.0).into());
                        return Ok(state.map(|state| (Stored { item: key.0.to_string(), state }, verdict.is_some())));
                    }
                }
            }
            Ok(None)
        })
    }

    pub(super) fn find_event(&self, step: &Step) -> Result<Option<Stored>> {
        let stored = |series: SeriesData| Stored { item: step.item.clone(), state: series.to_ical(&step.item).into() };
        // Where a meeting has moved away from, its former organizer may keep a guest's copy under the same key.
        let only_state = Self::read_state(step.before.as_ref().xor(step.after.as_ref()))?;
        let has_moved = only_state.is_some_and(|state| (self.profile.can_move)(&state));
        let is_leftover = |series: &SeriesData| has_moved && series.main.extras.invitation.is_some();
        Ok(self.load(&step.calendar, &step.item)?.filter(|series| !is_leftover(series)).map(stored))
    }

    /// A server that has lost our sign-in may call everything missing, so absence counts only while it shows the calendar.
    pub(super) fn confirm_absence(&self, calendar: &CalendarId) -> Result<()> {
        if self.profile.capabilities.can_repeat_steps {
            return Ok(());
        }
        let list = || if calendar.is_task_list() { self.lists(false) } else { self.calendars() };
        RequestContext::current().renewed().run(list).map(drop)
    }
}

/// `step` with its event as the platform has it afterwards, and with the mark of `wanted`.
fn as_it_happened(
    mut step: Step,
    stored: Option<reconcile::Stored>,
    wanted: Option<&SeriesData>,
    marks: &Aside,
) -> Result<Step> {
    let with_mark = |step: &mut Step| {
        if stored.as_ref().is_none_or(|(key, _)| *key != step.item) {
            marks.set(&step.item, None::<&str>)?;
        }
        let Some((key, series)) = stored else { return Ok(None) };
        marks.set(&key, wanted.and_then(|it| it.main.summary.mark.as_ref()))?;
        (step.series, step.item) = (vec![SeriesKey(key.as_str().into())], key);
        Ok(marks.mark_series(&step.item, Some(series))?.map(|series| series.to_ical(&step.item).into()))
    };
    step.after = with_mark(&mut step).map_err(|error: Error| Error::unknown_outcome(error.message))?;
    Ok(step)
}

//! A cancellation mail's attachment, on a platform that keeps no iCalendar.

use ical::cancellation::describe_ignored;
use model::{Occurrence, Plan, Result, Snapshot, Step, Window};

use super::driver::Address;
use super::plan::{Edit, EditedSeries, Planner};

impl Planner<'_> {
    /// The event is looked for on the day that the notice names: by its UID, or by title and times, as an import left
    /// it.
    pub fn call_off(&mut self, notice: &Snapshot) -> Result<Plan> {
        let (notices, viewer) = (ical::read(&notice.0, &[])?, &self.context.zone);
        let Some(notice) = notices.series.first() else { return Ok(Plan::default()) };
        let (mut all, mut left) = (Plan::default(), None);
        for part in notice.called_off() {
            let times = part.times(viewer);
            let same_day =
                self.driver.occurrences(self.calendar, &Window::of_days(times.days(viewer).0, 1, viewer.clone()))?;
            let has_uid = |it: &&Occurrence| it.uid.as_ref().unwrap_or(&it.series) == &notice.key;
            let is_alike = |it: &&Occurrence| it.times == times && part.has_title(&it.summary.title);
            let Some(found) = same_day.iter().find(has_uid).or_else(|| same_day.iter().find(is_alike)) else {
                continue;
            };
            let key = found.series.clone();
            if all.steps.iter().any(|step| step.after.is_none() || step.item != *key.0) {
                continue;
            }
            let Some(stored) = self.driver.load(Address { calendar: self.calendar, key: &key.0 })? else {
                all.warnings
                    .push(describe_ignored(&found.summary.title, "its series cannot be read. Delete it instead"));
                continue;
            };
            if part.is_from_another_than(stored.main.details.organizer.as_ref()) {
                all.warnings.push(describe_ignored(&found.summary.title, ical::cancellation::NOT_THE_ORGANIZER));
                continue;
            }
            let subject = EditedSeries { key, current: left.take().unwrap_or(stored.clone()), stored: Some(stored) };
            let plan = self.edit(subject, found.slot, part.scope(), &Edit::Delete)?;
            all.losses.extend(plan.losses);
            for step in plan.steps {
                left = step.after.as_ref().map(|state| self.read(&state.0)).transpose()?;
                let before = all.steps.pop().map_or(step.before.clone(), |earlier| earlier.before);
                all.steps.push(Step { before, ..step });
            }
        }
        Ok(all)
    }
}

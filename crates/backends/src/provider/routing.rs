//! Hands each kind of write to its planner, on the driver's thread.

use jiff::tz::TimeZone;
use model::{CalendarId, Context, Error, Plan, Result, SeriesKey, WorkingCopy, Write};

use super::ProviderBackend;
use super::plan::{self, Edit, EditedSeries, Planner};
use crate::task_plan::TaskPlanner;

impl ProviderBackend {
    pub(super) fn plan_write(&self, write: Write<'_>, planned: &WorkingCopy, context: &Context) -> Result<Plan> {
        let (target, scope, edit) = match write {
            Write::Create { calendar, draft } => {
                let draft = draft.clone();
                return self.planning(calendar, context, move |planner| planner.create(&draft));
            }
            Write::Import { calendar, documents, replace_older } => {
                let mut all = Plan::default();
                for document in documents {
                    let document = document.clone();
                    let plan =
                        self.planning(calendar, context, move |planner| planner.import(&document.0, replace_older))?;
                    all.steps.extend(plan.steps);
                    all.losses.extend(plan.losses);
                    all.left_out.extend(plan.left_out);
                    all.warnings.extend(plan.warnings);
                    all.result = plan.result;
                }
                return Ok(all);
            }
            Write::CallOff { calendar, notice } => {
                let notice = notice.clone();
                return self.planning(calendar, context, move |planner| planner.call_off(&notice));
            }
            Write::Task { list, write } => {
                return TaskPlanner { source: self, list, planned, context, names_items: true }.plan(write);
            }
            Write::Update { target, scope, patch } => (target, scope, Edit::Update(patch.clone())),
            Write::TakeOut { target, scope, patch, to } => (target, scope, Edit::TakeOut(patch.clone(), to.cloned())),
            Write::Delete { target, scope } => (target, scope, Edit::Delete),
            Write::Respond { target, scope, reply, comment, proposed_start } => {
                let comment = comment.unwrap_or_default().to_owned();
                (target, scope, Edit::Respond(plan::Answer { reply, comment, proposed_start }))
            }
        };
        let earlier = planned.of_series(&target.calendar, &target.series).cloned();
        let key = match &earlier {
            Some(earlier) => earlier.item.as_str().into(),
            None => self.key_of(target, &context.zone)?.ok_or_else(Error::no_such_event)?,
        };
        let (slot, near) = (target.slot, target.near);
        self.planning(&target.calendar, context, move |planner| {
            let Some(earlier) = &earlier else { return planner.edit_stored(SeriesKey(key), slot, near, scope, &edit) };
            let current =
                planner.profile.read(&earlier.after.as_ref().ok_or_else(Error::no_such_event)?.0, &TimeZone::UTC)?;
            let subject =
                EditedSeries { key: SeriesKey(key), stored: Self::read_state(earlier.before.as_ref())?, current };
            planner.edit(subject, slot, scope, &edit)
        })
    }

    fn planning(
        &self,
        calendar: &CalendarId,
        context: &Context,
        job: impl FnOnce(&mut Planner<'_>) -> Result<Plan> + Send + 'static,
    ) -> Result<Plan> {
        let (profile, context, marks) = (self.profile, context.clone(), self.marks.clone());
        self.read(calendar, move |driver, calendar| {
            let mut plan = job(&mut Planner { driver, profile, context: &context, calendar, marks: &marks })?;
            if let Some(delay) = driver.mail_delay() {
                let mails = |step| Self::mailed_by(&profile, step).is_ok_and(|people| !people.is_empty());
                plan.warnings.extend(plan.steps.iter().any(mails).then_some(delay));
            }
            Ok(plan)
        })
    }
}

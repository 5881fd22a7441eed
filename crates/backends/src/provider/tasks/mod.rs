//! The tasks of the platforms that have no iCalendar text, over a [`TaskDriver`].
//!
//! An item is one task, and its snapshot is the iCalendar form of its [`Todo`].

mod compare;
mod driver;
mod support;
mod writing;

use ical::todo::Turn;
use model::{
    Breadth, Calendar, CalendarId, Error, ErrorKind, ItemKinds, Locator, Plan, Privacy, Restyle, Result, SeriesKey,
    Snapshot, Step, Stored, TaskLists, Todo, TodoListing, Warning, digest,
};

use self::compare::{differences, state_of};
pub use self::driver::TaskDriver;
pub use self::support::{Subtasks, TaskSupport};
use self::writing::Writer;
use super::compare::substance;
use super::{PROVISIONAL, ProviderBackend, READ_LIMIT, WRITE_LIMIT};
use crate::task_plan::{Admission, TaskItems};

pub fn left_out(title: &str, why: &Error) -> Warning {
    Warning { text: format!("the task {title:.80?} is left out: {why}"), private: false }
}

/// For a platform whose lists have only a name.
pub fn new_name<'c>(change: &'c Restyle, platform: &str) -> Result<Option<&'c str>> {
    let refusal = || Error::unsupported(format!("{platform} lets no program set a list's colour"));
    change.color.as_ref().map_or(Ok(change.name.as_deref()), |_| Err(refusal()))
}

fn stored(todo: &Todo) -> Stored {
    Stored { item: todo.key.0.to_string(), state: ical::todo::document(todo).into() }
}

pub(super) fn same_content(a: &Snapshot, b: &Snapshot) -> bool {
    let [a, b] = [a, b].map(|state| ical::todo::only(&state.0));
    matches!((a, b), (Ok(a), Ok(b)) if differences(&a, &b).is_empty() && substance(&a.uncopyable).all(|it| b.uncopyable.contains(it)))
}

pub(super) fn lost_formatting(step: &Step) -> Option<String> {
    TaskSupport::lost_formatting(&state_of(&step.before).ok()??, &state_of(&step.after).ok()??)
}

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Read,
    /// A read that may show a prompt.
    Ask,
    Write,
}

impl ProviderBackend {
    fn on_list<T: Send + 'static>(
        &self,
        kind: Job,
        list: &CalendarId,
        job: impl FnOnce(&mut Writer<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (list, support, estimates) = (CalendarId::from(&**list), self.profile.tasks, self.estimates.clone());
        let (limit, late) = if kind == Job::Write {
            (WRITE_LIMIT, ErrorKind::OutcomeUnknown)
        } else {
            (READ_LIMIT, ErrorKind::Unavailable)
        };
        self.worker.run_unprepared(limit, late, move |driver| {
            job(&mut Writer {
                driver: &mut *driver.tasks(kind == Job::Ask)?,
                support,
                list: &list,
                estimates: &estimates,
            })
        })
    }

    pub(super) fn apply_to_task(&self, step: &Step) -> Result<Option<Step>> {
        let planned = step.clone();
        self.on_list(Job::Write, &step.calendar, move |writer| writer.apply(&planned).map(Some))
    }

    pub(super) fn finish_task(&self, step: &Step) -> Result<Option<Step>> {
        let planned = step.clone();
        self.on_list(Job::Write, &step.calendar, move |writer| writer.finish(&planned))
    }

    /// The task is matched by its fields alone, so it is never certain that the step made it.
    pub(super) fn find_unacknowledged_task(&self, step: &Step) -> Result<Option<(Stored, bool)>> {
        let Some(made) = state_of(&step.after)? else { return Ok(None) };
        let listed = self.todos(&step.calendar, Breadth { finished: !made.is_open(), notes: true })?.todos;
        let found = listed.iter().find(|todo| differences(todo, &made).iter().all(|field| *field == "estimate"));
        found
            .iter()
            .filter(|it| it.estimate.is_none())
            .try_for_each(|it| self.estimates.set(&it.key.0, made.estimate))?;
        Ok(found.map(|todo| self.item(&step.calendar, &todo.key)).transpose()?.flatten().map(|item| (item, false)))
    }

    pub(super) fn privacy_of_task(&self, target: &Locator) -> Result<Privacy> {
        if !self.profile.tasks.private {
            return Ok(Privacy::Public);
        }
        let all = self.todos(&target.calendar, Breadth { finished: true, notes: false })?.todos;
        let own = all.iter().find(|todo| todo.key.digest() == target.series);
        Ok(own.map_or(Privacy::Gone, |todo| Privacy::of(todo.private)))
    }

    pub(super) fn export_tasks(&self, list: &CalendarId) -> Result<Vec<Vec<u8>>> {
        let TodoListing { todos, warnings } = self.todos(list, Breadth::ALL)?;
        if !warnings.is_empty() {
            return Err(Error::invalid("a task cannot be read. `calendar-mcp-server doctor` says which"));
        }
        Ok(todos
            .iter()
            .map(|todo| ical::todo::document(&Todo { uncopyable: Vec::new(), ..Todo::clone(todo) }))
            .collect())
    }

    pub(super) fn restyle_list(&self, list: &CalendarId, change: &Restyle) -> Result<()> {
        let change = change.clone();
        self.on_list(Job::Write, list, move |writer| writer.driver.restyle_list(writer.list, &change))
    }

    pub(super) fn remove_list(&self, list: &CalendarId) -> Result<()> {
        self.on_list(Job::Write, list, |writer| writer.driver.remove_list(writer.list))
    }
}

impl TaskLists for ProviderBackend {
    fn keeps_lists_apart(&self) -> bool {
        true
    }

    fn moves_between_lists(&self) -> bool {
        self.profile.tasks.moves_between_lists
    }

    fn lists_whole_families(&self) -> bool {
        self.profile.tasks.subtasks == Subtasks::Checklist
    }

    fn lists(&self, may_ask: bool) -> Result<Vec<Calendar>> {
        let lists = self.on_list(if may_ask { Job::Ask } else { Job::Read }, &CalendarId::default(), |writer| {
            writer.driver.lists()
        })?;
        let marked =
            |list: Calendar| Calendar { id: CalendarId::of_task_list(&list.id), holds: ItemKinds::Tasks, ..list };
        Ok(lists.into_iter().map(marked).collect())
    }

    fn todos(&self, list: &CalendarId, breadth: Breadth) -> Result<TodoListing> {
        let mut listing = self.on_list(Job::Read, list, move |writer| writer.driver.todos(writer.list, breadth))?;
        self.estimates.estimate_all(&mut listing.todos).map(|()| listing)
    }

    fn todo(&self, list: &CalendarId, key: &SeriesKey) -> Result<Option<Todo>> {
        self.item(list, key)?.map(|stored| ical::todo::find(&stored.state.0, key)).transpose()
    }

    fn add_list(&self, name: &str, beside: Option<&CalendarId>) -> Result<CalendarId> {
        let name = name.to_owned();
        let list = beside.filter(|id| id.is_task_list()).cloned();
        if self.profile.capabilities.has_accounts && beside.is_some() && list.is_none() {
            self.lists(true)?;
            return Err(Error::unsupported("this account has no task lists. Choose another account"));
        }
        self.on_list(Job::Ask, &CalendarId::default(), |_| Ok(()))?;
        self.on_list(Job::Write, &CalendarId::default(), move |writer| {
            Ok(CalendarId::of_task_list(&writer.driver.add_list(&name, list.as_deref())?))
        })
    }
}

impl TaskItems for ProviderBackend {
    fn item(&self, list: &CalendarId, key: &SeriesKey) -> Result<Option<Stored>> {
        let key = key.clone();
        self.on_list(Job::Read, list, move |writer| Ok(writer.load(&key.0)?.as_ref().map(stored)))
    }

    fn admit(&self, mut step: Step, admission: Admission<'_>) -> Result<Plan> {
        let (support, old, mut plan) = (self.profile.tasks, state_of(&step.before)?, Plan::default());
        let new = state_of(&step.after)?;
        old.iter().try_for_each(|old| support.check_change(old, new.as_ref()))?;
        let Some(mut new) = new else {
            plan.losses.extend(old.into_iter().flat_map(|old| old.uncopyable).map(|what| what.in_words().to_owned()));
            plan.warnings.extend(support.unseen.map(str::to_owned));
            return Ok(Plan { steps: vec![step], ..plan });
        };
        if old.is_none() {
            plan.losses.extend(step.after.iter().flat_map(|state| ical::todo::beyond_fields(&state.0)));
            step.item = format!("{PROVISIONAL}{:032x}", u128::from_be_bytes(digest(new.key.0.as_bytes())));
            (new.key, new.uncopyable) = (SeriesKey(step.item.as_str().into()), Vec::new());
            step.series = vec![new.key.clone()];
        }
        for support::Misfit { what, way_out } in support.fit(&mut new, old.as_ref(), admission) {
            if let Some(way_out) = way_out.filter(|_| !admission.is_a_copy) {
                return Err(Error::unsupported(format!("{} cannot hold {what}. {way_out}", support.name)));
            }
            plan.losses.push(format!("what {} cannot hold: {what}", support.name));
        }
        plan.losses.extend(old.as_ref().and_then(|old| support.unseen_loss(old, Some(&new))));
        plan.losses.extend(old.as_ref().and_then(|old| TaskSupport::lost_formatting(old, &new)));
        plan.warnings.extend(support.warning_about_its_date(old.as_ref(), &new, &admission.context.zone));
        let is_a_turn = admission.finishes && support.finishes_turns && old.is_some_and(|old| old.rule.is_some());
        let document = ical::todo::document(&new);
        step.after = Some(if is_a_turn { Turn::Finishes.mark(&document) } else { document }.into());
        Ok(Plan { steps: vec![step], ..plan })
    }

    fn unseen_in_a_copy(&self, todo: &Todo) -> Option<String> {
        self.profile.tasks.unseen_loss(todo, None)
    }
}

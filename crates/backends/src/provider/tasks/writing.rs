//! Bringing one task from one state to another, and making sure of the result.

use ical::todo::Turn;
use model::{Breadth, CalendarId, Error, ErrorKind, RequestContext, Result, SeriesKey, Step, Todo};

use super::compare::{differences, state_of};
use super::{Subtasks, TaskDriver, TaskSupport};
use crate::provider::PROVISIONAL;
use crate::provider::aside::Aside;

pub struct Writer<'a> {
    pub driver: &'a mut dyn TaskDriver,
    pub support: TaskSupport,
    /// The platform's own id.
    pub list: &'a CalendarId,
    pub estimates: &'a Aside,
}

/// `step` with its task as the platform has it afterwards.
fn as_it_happened(step: &Step, stored: Option<Todo>) -> Step {
    let Some(stored) = stored else { return step.clone() };
    let after = Some(ical::todo::document(&stored).into());
    Step { item: stored.key.0.to_string(), series: vec![stored.key], after, ..step.clone() }
}

impl Writer<'_> {
    pub fn load(&mut self, key: &str) -> Result<Option<Todo>> {
        let stored = if key.starts_with(PROVISIONAL) { None } else { self.driver.load(self.list, key)? };
        stored.map(|todo| self.estimates.with_estimate(todo)).transpose()
    }

    pub fn apply(&mut self, step: &Step) -> Result<Step> {
        let (before, after) = (state_of(&step.before)?, state_of(&step.after)?);
        if let (Some(origin), Some(before), Some(after)) = (&step.origin, &before, &after) {
            let moved = self.relocate(&CalendarId::from(&*origin.calendar), before, after)?;
            return Ok(as_it_happened(step, Some(moved)));
        }
        let load = |_| RequestContext::current().renewed().run(|| self.load(&step.item));
        let current = before.as_ref().map(load).transpose()?.flatten();
        if current.as_ref().map(ical::todo::document) != before.as_ref().map(ical::todo::document) {
            return Err(Error::changed_meanwhile());
        }
        let is_marked = |turn: Turn| step.after.as_ref().is_some_and(|state| turn.is_in(&state.0));
        let stored = match (current, after) {
            (Some(current), Some(wanted)) if is_marked(Turn::Finishes) => {
                let before = Some(Turn::Reopens.mark(&ical::todo::document(&current)).into());
                return Ok(Step { before, ..as_it_happened(step, Some(self.finish_turn(current, wanted)?)) });
            }
            (current, Some(wanted)) => {
                Some(self.store(current, Todo { key: SeriesKey(step.item.as_str().into()), ..wanted })?)
            }
            (Some(current), None) => self.remove(&current).map(|()| None)?,
            (None, None) => None,
        };
        if let Some(reopened) = stored.as_ref().filter(|_| is_marked(Turn::Reopens)) {
            self.remove_finished_copy(reopened).map_err(|error| Error::unknown_outcome(error.message))?;
        }
        Ok(as_it_happened(step, stored))
    }

    /// The other changes go first, since a finished turn is harder to take back. The platform chooses the next date.
    fn finish_turn(&mut self, current: Todo, wanted: Todo) -> Result<Todo> {
        let Todo { start, due, rule, state, completed, alarms, .. } = current.clone();
        let edited = Todo { start, due, rule, state, completed, alarms, ..wanted.clone() };
        let is_edited = !differences(&current, &edited).is_empty();
        let open = if is_edited { self.store(Some(current), edited)? } else { current };
        let unknown = |error: Error| Error::unknown_outcome(error.message);
        self.driver
            .finish_turn(self.list, &open.key.0)
            .map_err(|error| if is_edited { unknown(error) } else { error })?;
        let stored = self.load(&open.key.0).map_err(unknown)?.filter(|now| !now.is_open() || now.due != open.due);
        let stored = stored.ok_or_else(|| {
            Error::unknown_outcome(format!("{} does not show that the task is done", self.support.name))
        })?;
        // The platform moves one turn on, where an overdue task is to catch up.
        let day = |todo: &Todo| todo.due.as_ref().map(|due| due.wall().date());
        if stored.is_open() && wanted.is_open() && day(&stored) < day(&wanted) {
            let Todo { start, due, rule, alarms, .. } = wanted;
            return self.store(Some(stored.clone()), Todo { start, due, rule, alarms, ..stored }).map_err(unknown);
        }
        // A reminder that the platform moves by whole days in UTC is an hour off after the clocks change.
        let on_time = Todo { alarms: wanted.alarms, ..stored.clone() };
        if stored.due == wanted.due && !differences(&stored, &on_time).is_empty() {
            return self.store(Some(stored), on_time).map_err(unknown);
        }
        Ok(stored)
    }

    /// The platform keeps a finished turn as a task of its own.
    fn remove_finished_copy(&mut self, reopened: &Todo) -> Result<()> {
        let all = self.driver.todos(self.list, Breadth::ALL)?.todos;
        let look = |todo: &Todo| (todo.title.clone(), todo.notes.clone(), todo.due.clone(), todo.parent.clone());
        let copies = all.iter().filter(|todo| !todo.is_open() && look(todo) == look(reopened));
        copies.max_by_key(|todo| todo.completed).map_or(Ok(()), |copy| self.driver.remove(self.list, copy))
    }

    /// A subtask may have come along with its parent already, or may have to fetch that first.
    fn relocate(&mut self, from: &CalendarId, before: &Todo, wanted: &Todo) -> Result<Todo> {
        let (key, context) = (&*before.key.0, RequestContext::current().renewed());
        let is_unchanged =
            |now: &Todo| differences(now, before).iter().all(|field| matches!(*field, "parent" | "estimate"));
        let mut moved = context.run(|| self.load(key))?;
        if moved.is_none() {
            context.run(|| self.driver.load(from, key))?.filter(is_unchanged).ok_or_else(Error::changed_meanwhile)?;
            if let Some(parent) = &wanted.parent
                && self.load(&parent.0)?.is_none()
            {
                self.driver.relocate(from, self.list, &parent.0, None)?;
            }
            if self.load(key)?.is_none() {
                self.driver.relocate(from, self.list, key, wanted.parent.as_ref())?;
            }
            moved = self.load(key).map_err(|error| Error::unknown_outcome(error.message))?;
        }
        let moved = moved.ok_or_else(|| Error::unknown_outcome("the task is not in its new list"))?;
        if differences(&moved, wanted).is_empty() {
            return Ok(moved);
        }
        self.store(Some(moved), wanted.clone()).map_err(|cause| {
            let is_back = cause.kind != ErrorKind::OutcomeUnknown
                && self.driver.relocate(self.list, from, key, before.parent.as_ref()).is_ok();
            if is_back {
                cause
            } else {
                Error::unknown_outcome(format!("the task was moved, but not changed: {cause}"))
            }
        })
    }

    /// As [`Backend::finish`](model::Backend::finish). A change of date may begin by taking the rule off.
    pub fn finish(&mut self, step: &Step) -> Result<Option<Step>> {
        let Some((before, after)) = state_of(&step.before)?.zip(state_of(&step.after)?) else { return Ok(None) };
        let Some(current) = self.load(&step.item)? else { return Ok(None) };
        let (from_before, from_after) = (differences(&current, &before), differences(&current, &after));
        let is_foreign =
            |field: &&str| from_after.contains(field) && (*field != "recurrence" || current.rule.is_some());
        if from_before.is_empty() || from_after.is_empty() || from_before.iter().any(is_foreign) {
            return Ok(None);
        }
        self.store(Some(current), after).map(|stored| Some(as_it_happened(step, Some(stored))))
    }

    /// Refuses if subtasks have appeared since the change was planned, because the platform would remove them too.
    fn remove(&mut self, current: &Todo) -> Result<()> {
        let may_have_some = self.support.subtasks != Subtasks::None && current.parent.is_none();
        if may_have_some && self.driver.has_subtasks(self.list, &current.key)? {
            return Err(Error::refused("the task has gained subtasks, which would go with it. Delete those first"));
        }
        self.driver.remove(self.list, current)?;
        self.estimates.set(&current.key.0, None::<u32>).map_err(|error| Error::unknown_outcome(error.message))
    }

    /// Writes the task and reads it back. If the platform stored something else, the write is taken back.
    fn store(&mut self, current: Option<Todo>, wanted: Todo) -> Result<Todo> {
        let unknown = |error: Error| Error::unknown_outcome(error.message);
        let (key, written) = match &current {
            None => (self.driver.create(self.list, &wanted)?, Ok(())),
            Some(old) => (old.key.0.to_string(), self.driver.update(self.list, old, &wanted)),
        };
        if let Err(error @ Error { kind: ErrorKind::OutcomeUnknown | ErrorKind::Changed, .. }) = written {
            return Err(error);
        }
        let missing = || Error::unavailable(format!("{} accepted the task but does not show it", self.support.name));
        let stored =
            self.driver.load(self.list, &key).and_then(|stored| stored.ok_or_else(missing)).map_err(unknown)?;
        let stored = Todo { estimate: wanted.estimate, ..stored };
        let cause = match (written, &differences(&stored, &wanted)[..]) {
            (Ok(()), []) => return self.estimates.set(&key, stored.estimate).map(|()| stored).map_err(unknown),
            (Err(error), _) => error,
            (Ok(()), fields) => Error::unsupported(format!(
                "{0} did not keep the task's {1} as given. Make this change in {0} itself",
                self.support.name,
                fields.join(" and ")
            )),
        };
        let taken_back = match &current {
            None => self.driver.remove(self.list, &stored),
            Some(old) if differences(old, &stored).is_empty() => Ok(()),
            Some(old) => self.driver.update(self.list, &stored, old),
        };
        Err(if taken_back.is_ok() { cause } else { unknown(cause) })
    }
}

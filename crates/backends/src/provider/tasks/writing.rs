//! Bringing one task from one state to another, and making sure of the result.

use model::{Breadth, CalendarId, Error, ErrorKind, RequestContext, Result, SeriesKey, Step, Todo};

use super::compare::{differences, state_of};
use super::{Subtasks, TaskDriver, TaskSupport};
use crate::provider::PROVISIONAL;

pub struct Writer<'a> {
    pub driver: &'a mut dyn TaskDriver,
    pub support: TaskSupport,
    /// The platform's own id.
    pub list: &'a CalendarId,
}

/// `step` with its task as the platform has it afterwards.
fn as_it_happened(step: &Step, stored: Option<Todo>) -> Step {
    let Some(stored) = stored else { return step.clone() };
    let after = Some(ical::todo::document(&stored).into());
    Step { item: stored.key.0.to_string(), series: vec![stored.key], after, ..step.clone() }
}

impl Writer<'_> {
    pub fn load(&mut self, key: &str) -> Result<Option<Todo>> {
        if key.starts_with(PROVISIONAL) { Ok(None) } else { self.driver.load(self.list, key) }
    }

    pub fn apply(&mut self, step: &Step) -> Result<Step> {
        let (before, after) = (state_of(&step.before)?, state_of(&step.after)?);
        let load = |_| RequestContext::current().renewed().run(|| self.load(&step.item));
        let current = before.as_ref().map(load).transpose()?.flatten();
        if current.as_ref().map(|todo| ical::todo::document(todo).into()) != step.before {
            return Err(Error::changed_meanwhile());
        }
        let stored = match (current, after) {
            (current, Some(wanted)) => {
                Some(self.store(current, Todo { key: SeriesKey(step.item.as_str().into()), ..wanted })?)
            }
            (Some(current), None) => self.remove(&current).map(|()| None)?,
            (None, None) => None,
        };
        Ok(as_it_happened(step, stored))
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
        if self.support.subtasks != Subtasks::None && current.parent.is_none() {
            let all = self.driver.todos(self.list, Breadth { finished: true, notes: false })?.todos;
            if all.iter().any(|other| other.parent.as_ref() == Some(&current.key)) {
                return Err(Error::refused("the task has gained subtasks, which would go with it. Delete those first"));
            }
        }
        self.driver.remove(self.list, current)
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
        let cause = match (written, &differences(&stored, &wanted)[..]) {
            (Ok(()), []) => return Ok(stored),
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

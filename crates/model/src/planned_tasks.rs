//! A source's tasks as the writes planned so far would leave them.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::{Breadth, CalendarId, Result, SeriesDigest, SeriesKey, TaskLists, Todo};

/// Each list is read from its source when it is first needed. Tasks may lack their notes, and include private ones.
#[derive(Debug, Default)]
pub struct PlannedTasks {
    lists: RefCell<HashMap<CalendarId, List>>,
    /// `None` for a task that is to be deleted.
    written: HashMap<CalendarId, HashMap<SeriesDigest, Option<Arc<Todo>>>>,
}

#[derive(Debug, Default)]
struct List {
    todos: BTreeMap<SeriesDigest, Arc<Todo>>,
    subtasks: HashMap<SeriesKey, BTreeSet<SeriesDigest>>,
    has_finished: bool,
}

impl List {
    fn set(&mut self, key: SeriesDigest, todo: Option<Arc<Todo>>) {
        if let Some(parent) = self.todos.remove(&key).and_then(|old| old.parent.clone()) {
            self.subtasks.entry(parent).or_default().remove(&key);
        }
        if let Some(parent) = todo.as_ref().and_then(|todo| todo.parent.clone()) {
            self.subtasks.entry(parent).or_default().insert(key);
        }
        self.todos.extend(todo.map(|todo| (key, todo)));
    }
}

impl PlannedTasks {
    /// Notes what a planned step makes of a task.
    pub fn set(&mut self, list: &CalendarId, key: SeriesDigest, todo: Option<Arc<Todo>>) {
        if let Some(read) = self.lists.get_mut().get_mut(list) {
            read.set(key, todo.clone());
        }
        self.written.entry(list.clone()).or_default().insert(key, todo);
    }

    /// What the planned steps make of the task, if any touches it.
    pub fn written(&self, list: &CalendarId, key: &SeriesDigest) -> Option<&Option<Arc<Todo>>> {
        self.written.get(list)?.get(key)
    }

    fn list(&self, source: &dyn TaskLists, id: &CalendarId, finished: bool) -> Result<RefMut<'_, List>> {
        let mut lists = self.lists.borrow_mut();
        if lists.get(id).is_none_or(|known| finished && !known.has_finished) {
            let mut list = List { has_finished: finished, ..List::default() };
            for todo in source.todos(id, Breadth { finished, notes: false })?.todos {
                list.set(todo.key.digest(), Some(todo));
            }
            self.written.get(id).into_iter().flatten().for_each(|(key, todo)| list.set(*key, todo.clone()));
            lists.insert(id.clone(), list);
        }
        Ok(RefMut::map(lists, |lists| lists.entry(id.clone()).or_default()))
    }

    /// At least the open ones, and with `finished` all.
    pub fn all(&self, source: &dyn TaskLists, list: &CalendarId, finished: bool) -> Result<Vec<Arc<Todo>>> {
        Ok(self.list(source, list, finished)?.todos.values().cloned().collect())
    }

    /// The finished tasks, which may be thousands, are read only if it is not among the open ones.
    pub fn find(&self, source: &dyn TaskLists, list: &CalendarId, key: &SeriesDigest) -> Result<Option<Arc<Todo>>> {
        let open = self.list(source, list, false)?.todos.get(key).cloned();
        if open.is_some() { Ok(open) } else { Ok(self.list(source, list, true)?.todos.get(key).cloned()) }
    }

    /// At least the open tasks directly under `parent`, and with `finished` all.
    pub fn under(
        &self,
        source: &dyn TaskLists,
        list: &CalendarId,
        parent: &SeriesKey,
        finished: bool,
    ) -> Result<Vec<Arc<Todo>>> {
        let is_whole =
            source.lists_whole_families() && self.list(source, list, false)?.todos.contains_key(&parent.digest());
        let list = self.list(source, list, finished && !is_whole)?;
        Ok(list.subtasks.get(parent).into_iter().flatten().map(|key| list.todos[key].clone()).collect())
    }
}

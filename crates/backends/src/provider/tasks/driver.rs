use model::{Breadth, Calendar, CalendarId, Error, Restyle, Result, SeriesKey, Todo, TodoListing};

/// What a platform's task lists do. Ids and keys are the platform's own.
///
/// A write is given only what fits the platform's [`TaskSupport`](super::TaskSupport), and sets only the fields in which `old`
/// and `new` differ. None is trusted: its result is loaded and compared.
pub trait TaskDriver {
    fn lists(&mut self) -> Result<Vec<Calendar>>;

    fn todos(&mut self, list: &CalendarId, breadth: Breadth) -> Result<TodoListing>;

    /// A finished task has no rule, even if the platform keeps one.
    fn load(&mut self, list: &CalendarId, key: &str) -> Result<Option<Todo>>;

    /// Returns its key. That of `new` is provisional, or is the one that it had before it was deleted.
    fn create(&mut self, list: &CalendarId, new: &Todo) -> Result<String>;

    fn update(&mut self, list: &CalendarId, old: &Todo, new: &Todo) -> Result<()>;

    fn remove(&mut self, list: &CalendarId, old: &Todo) -> Result<()>;

    /// Finished ones count.
    fn has_subtasks(&mut self, list: &CalendarId, key: &SeriesKey) -> Result<bool> {
        let all = self.todos(list, Breadth { finished: true, notes: false })?.todos;
        Ok(all.iter().any(|other| other.parent.as_ref() == Some(key)))
    }

    /// Takes the task from `from` to `to` under the same key. Its subtasks may follow.
    fn relocate(
        &mut self,
        _from: &CalendarId,
        _to: &CalendarId,
        _key: &str,
        _parent: Option<&SeriesKey>,
    ) -> Result<()> {
        Err(Error::unsupported("a task cannot change lists in one piece"))
    }

    /// Ticks a repeating task, and leaves it to the platform to move it on.
    fn finish_turn(&mut self, _list: &CalendarId, _key: &str) -> Result<()> {
        Err(Error::unsupported("the platform does not move a task on by itself"))
    }

    /// In the account of the list `beside`, or else in any.
    fn add_list(&mut self, name: &str, beside: Option<&str>) -> Result<String>;

    fn restyle_list(&mut self, list: &CalendarId, change: &Restyle) -> Result<()>;

    fn remove_list(&mut self, list: &CalendarId) -> Result<()>;
}

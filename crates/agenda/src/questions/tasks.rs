//! Listing tasks across all sources. A private task and a list that is not readable
//! show nothing at all.

use std::collections::HashSet;

use jiff::Timestamp;
use model::{Breadth, Error, Result, SideThread, Todo, TodoListing, TodoState, fold};

use super::Questions;
use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::TaskEntry;
use crate::questions::page::{Ordered, Page, PageRequest, last_resort};
use crate::sources::need::Need;
use crate::times::schedule::Moment;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskStatus {
    #[default]
    Open,
    Done,
    All,
}

#[derive(Clone, Debug, Default)]
pub struct TaskQuery {
    pub status: TaskStatus,
    /// A date includes that day.
    pub due_by: Option<Moment>,
    /// Each has to be in the title, the notes or the categories.
    pub words: String,
    pub calendars: Vec<String>,
    pub with_notes: bool,
}

#[derive(Debug)]
pub struct FoundTasks {
    ordered: Ordered<TaskEntry>,
    pub warnings: Vec<String>,
    /// Present if there are lists, and none of them answered.
    outage: Option<Error>,
}

impl FoundTasks {
    pub fn total(&self) -> usize {
        self.ordered.total
    }

    /// For a brief that has room for only some, where old overdue tasks must not crowd out today's.
    pub fn latest_first(&self) -> Self {
        let entries = self.ordered.entries.iter().rev().map(|(_, entry)| entry.clone()).collect();
        Self { ordered: Ordered::by(entries, "", |_| [0; 6]), warnings: Vec::new(), outage: None }
    }

    pub fn page(&self, request: &PageRequest<'_, TaskEntry>) -> Result<Page<TaskEntry>> {
        self.ordered.page(request)
    }
}

impl Questions<'_> {
    /// Overdue ones come first, then by when they are due, then the undated and the finished ones.
    pub fn tasks(&self, query: &TaskQuery) -> Result<FoundTasks> {
        self.settings.check_tasks_are_on()?;
        let catalog = self.catalog(&Need::named(&query.calendars).of_tasks().or_copies())?;
        let mut found = catalog.gather_tasks(catalog.ask_for_tasks(query)?, query, self.now());
        let busy = catalog
            .select(&query.calendars)?
            .into_iter()
            .filter(|list| list.access == Access::Busy && !query.calendars.is_empty());
        let withheld = busy.map(|list| format!("{}: the user's access rules do not show its tasks", list.label));
        let no_lists = (catalog.calendars.is_empty())
            .then(|| "there is no task list yet. A new calendar for tasks would be one".to_owned());
        found.warnings.splice(..0, catalog.warnings().into_iter().chain(withheld).chain(no_lists));
        found.outage.take().map_or(Ok(found), Err)
    }
}

type Asked<'c, 'a> = Vec<(&'c VisibleCalendar<'a>, SideThread<TodoListing>)>;

impl<'a> Catalog<'a> {
    pub(crate) fn ask_for_tasks(&self, query: &TaskQuery) -> Result<Asked<'_, 'a>> {
        let breadth =
            Breadth { finished: query.status != TaskStatus::Open, notes: query.with_notes || !query.words.is_empty() };
        let mut lists = self.select(&query.calendars)?;
        lists.retain(|list| list.calendar.holds.tasks() && list.access >= Access::Read);
        let ask = |list: &VisibleCalendar<'_>| {
            let (backend, id) = (list.source.backend.clone(), list.calendar.id.clone());
            SideThread::start(move || backend.tasks().todos(&id, breadth))
        };
        Ok(lists.into_iter().map(|list| (list, ask(list))).collect())
    }

    pub(crate) fn gather_tasks(&self, asked: Asked<'_, 'a>, query: &TaskQuery, now: Timestamp) -> FoundTasks {
        let (viewer, count) = (&self.settings.zone, asked.len());
        let words: Vec<_> = fold(&query.words).split_whitespace().map(str::to_owned).collect();
        let is_due = |todo: &Todo, by: Moment| match (todo.due_times(viewer), by) {
            (None, _) => false,
            (Some(due), Moment::Date(day)) => due.days(viewer).0 <= day,
            (Some(due), by) => due.instants(viewer).0 <= by.instant(viewer),
        };
        let has_words = |todo: &Todo| {
            let text = fold(&format!("{}\n{}\n{}", todo.title, todo.notes, todo.categories.join("\n")));
            words.iter().all(|word| text.contains(word))
        };
        let is_wanted = |todo: &Todo| {
            (query.status == TaskStatus::All || todo.is_open() == (query.status == TaskStatus::Open))
                && query.due_by.is_none_or(|by| is_due(todo, by))
                && (words.is_empty() || has_words(todo))
        };
        let (mut entries, mut warnings, mut causes) = (Vec::new(), Vec::new(), Vec::new());
        for (list, answer) in asked {
            let from_copy = |copy: &dyn model::Backend| copy.tasks().todos(&list.calendar.id, Breadth::ALL);
            match self.or_from_copy(list, answer.wait(), &mut warnings, from_copy) {
                Err(error) => causes.push(list.explain(error).message),
                Ok(listing) => {
                    let shown = || listing.todos.iter().filter(|todo| self.shows_text(list, todo.private));
                    let keys: HashSet<_> = shown().map(|todo| &todo.key).collect();
                    let entry =
                        |todo: &std::sync::Arc<Todo>| self.task_entry(list, todo, |parent| keys.contains(parent), now);
                    entries.extend(shown().filter(|todo| is_wanted(todo)).filter_map(entry));
                    warnings.extend(self.data_warnings(list, listing.warnings));
                }
            }
        }
        let outage = (count > 0 && causes.len() == count)
            .then(|| Error::unavailable(format!("no task list could be read: {}", causes.join("; "))));
        warnings.splice(..0, causes.into_iter().map(|cause| format!("{cause}; its tasks are missing")));
        let key = |entry: &TaskEntry| {
            // A task of a day is due at that day's end.
            let due = entry.due.map_or(i64::MAX, |due| due.instants(viewer).1.as_second());
            let finished = entry.completed.map_or(0, |at| -at.as_second());
            let [title, tie] = last_resort(&entry.title, &entry.id);
            [
                i64::from(entry.state != TodoState::Open),
                finished,
                due,
                entry.priority.map_or(6, |it| it as i64),
                title,
                tie,
            ]
        };
        let TaskQuery { status, due_by, words, calendars, .. } = query;
        FoundTasks {
            ordered: Ordered::by(
                entries,
                &serde_json::json!([*status as u8, due_by, words, calendars]).to_string(),
                key,
            ),
            warnings,
            outage,
        }
    }
}

//! Tasks. In code they are called todos, as in iCalendar.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::{Calendar, CalendarId, Length, Result, Rule, SeriesKey, Times, Uncopyable, Warning, When};

/// One task. A repeating one is its earliest occurrence that is still open.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Todo {
    pub key: SeriesKey,
    pub title: String,
    pub notes: String,
    pub url: String,
    pub start: Option<When>,
    pub due: Option<When>,
    /// As in iCalendar: 0 is none, 1 the highest and 9 the lowest.
    pub priority: u8,
    /// How many minutes the work is expected to take.
    pub estimate: Option<u32>,
    pub state: TodoState,
    pub completed: Option<Timestamp>,
    pub alarms: Vec<Alarm>,
    pub rule: Option<Rule>,
    /// For a turn that was moved by itself: when the rule has it due.
    pub usual_due: Option<When>,
    pub parent: Option<SeriesKey>,
    /// The subtasks that it names itself. Most programs have the subtask name its parent instead.
    pub children: Vec<SeriesKey>,
    /// Whether it is only the record of one turn, whose task is stored elsewhere.
    pub is_a_lone_turn: bool,
    pub categories: Vec<String>,
    pub private: bool,
    pub uncopyable: Vec<Uncopyable>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TodoState {
    #[default]
    Open,
    Done,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    /// Minutes before it is due; negative for after.
    Before(i64),
    At(Timestamp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Priority {
    High = 1,
    Medium = 5,
    Low = 9,
}

impl Priority {
    pub fn of(number: u8) -> Option<Self> {
        match number {
            1..=4 => Some(Self::High),
            5 => Some(Self::Medium),
            6..=9 => Some(Self::Low),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

impl Alarm {
    /// `None` if it counts from a due time that the task lacks.
    pub fn instant(self, due: Option<&When>, viewer: &TimeZone) -> Option<Timestamp> {
        let minutes = match self {
            Self::At(instant) => return Some(instant),
            Self::Before(minutes) => minutes,
        };
        // For a due date without a time, count in wall time, so that 09:00 stays 09:00 on a day when DST begins.
        let due = due.map(|due| if due.is_date() { When::Floating(due.wall()) } else { due.clone() })?;
        Some(due.plus(Length::seconds(minutes.saturating_mul(-60))).instant(viewer))
    }

    pub fn minutes_before(self, due: Option<&When>, viewer: &TimeZone) -> Option<i64> {
        match (self, due?) {
            (Self::Before(minutes), _) => Some(minutes),
            (Self::At(at), due @ When::Date(_)) => Some(viewer.to_datetime(at).duration_until(due.wall()).as_mins()),
            (Self::At(at), due) => Some(at.duration_until(due.instant(viewer)).as_mins()),
        }
    }
}

impl Todo {
    pub fn is_open(&self) -> bool {
        self.state == TodoState::Open
    }

    /// Gives each of `all` that names no parent the task that names it as a subtask.
    pub fn link_children(all: &mut [Arc<Self>]) {
        let links =
            all.iter().flat_map(|parent| parent.children.iter().map(|child| (child.clone(), parent.key.clone())));
        let parents: std::collections::HashMap<_, _> = links.collect();
        for todo in all.iter_mut().filter(|todo| todo.parent.is_none() && !parents.is_empty()) {
            parents.get(&todo.key).into_iter().for_each(|parent| Arc::make_mut(todo).parent = Some(parent.clone()));
        }
    }

    /// A day, or a moment without length.
    pub fn due_times(&self, viewer: &TimeZone) -> Option<Times> {
        self.due.as_ref().map(|due| Times::new(due, Length::default(), viewer))
    }

    /// Minutes before it is due.
    pub fn reminders(&self, viewer: &TimeZone) -> Vec<i64> {
        let mut minutes: Vec<_> =
            self.alarms.iter().filter_map(|alarm| alarm.minutes_before(self.due.as_ref(), viewer)).collect();
        minutes.sort_unstable();
        minutes.dedup();
        minutes
    }
}

/// The fields to change. `None` leaves a field alone; an empty value clears it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TodoPatch {
    pub title: Option<String>,
    pub notes: Option<String>,
    pub url: Option<String>,
    #[serde(serialize_with = "crate::as_text::clearable")]
    pub due: Option<Option<When>>,
    #[serde(serialize_with = "crate::as_text::clearable")]
    pub priority: Option<Option<Priority>>,
    #[serde(serialize_with = "crate::as_text::clearable", skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Option<u32>>,
    /// Minutes before it is due.
    pub reminders: Option<Vec<i64>>,
    #[serde(serialize_with = "crate::as_text::clearable")]
    pub rule: Option<Option<Rule>>,
    #[serde(serialize_with = "crate::as_text::clearable")]
    pub parent: Option<Option<SeriesKey>>,
    pub done: Option<bool>,
    /// A subtask that it is to name no longer.
    #[serde(skip)]
    pub releases: Option<SeriesKey>,
}

#[derive(Debug, Default)]
pub struct TodoListing {
    pub todos: Vec<Arc<Todo>>,
    pub warnings: Vec<Warning>,
}

/// What a listing of tasks must include. The default is only the open tasks, without their notes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Breadth {
    pub finished: bool,
    pub notes: bool,
}

impl Breadth {
    pub const ALL: Self = Self { finished: true, notes: true };
}

/// Reads a source's tasks. They are written as events are, through [`Backend::plan`](crate::Backend::plan).
pub trait TaskLists: Send + Sync {
    /// Whether its task lists come from [`lists`](Self::lists), and not from
    /// [`Backend::calendars`](crate::Backend::calendars).
    fn keeps_lists_apart(&self) -> bool {
        false
    }

    /// Whether a task keeps its key, and all that the source does not show, when it goes to another of its lists.
    fn moves_between_lists(&self) -> bool {
        false
    }

    /// Whether a listing of the open tasks has their finished subtasks too.
    fn lists_whole_families(&self) -> bool {
        false
    }

    /// Fails with [`Refused`](crate::ErrorKind::Refused), and the fix, if task lists need a permission that the user
    /// has not given. It may show a permission prompt only if `may_ask` is set.
    fn lists(&self, _may_ask: bool) -> Result<Vec<Calendar>> {
        Ok(Vec::new())
    }

    /// It may give more than is asked for.
    fn todos(&self, list: &CalendarId, breadth: Breadth) -> Result<TodoListing>;

    /// One task in full. A listing may lack its notes.
    fn todo(&self, list: &CalendarId, key: &SeriesKey) -> Result<Option<Todo>>;

    /// As [`Backend::add_calendar`](crate::Backend::add_calendar).
    fn add_list(&self, name: &str, beside: Option<&CalendarId>) -> Result<CalendarId>;
}

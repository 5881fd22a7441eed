//! Effects together with the stored items that they are about.

use std::sync::Arc;

use jiff::civil::Date;
use model::{CalendarId, Event, Locator, Scope, SeriesDigest, Slot, Snapshot, Todo};
use serde::{Deserialize, Serialize};

use super::effect::Effect;
use crate::access::catalog::VisibleCalendar;

/// Where an occurrence or a task is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    pub source: String,
    pub calendar: CalendarId,
    pub series: SeriesDigest,
    pub slot: Option<Slot>,
    pub near: Option<Date>,
}

impl Address {
    pub fn new(source: &str, locator: &Locator) -> Self {
        let Locator { calendar, series, slot, near } = locator.clone();
        Self { source: source.to_owned(), calendar, series, slot, near }
    }

    pub fn locator(&self) -> Locator {
        Locator { calendar: self.calendar.clone(), series: self.series, slot: self.slot, near: self.near }
    }

    /// What it shares with the other occurrences of its series.
    pub fn series(&self) -> (&str, &CalendarId, SeriesDigest) {
        (&self.source, &self.calendar, self.series)
    }
}

/// An occurrence or a task that someone has named, and where the steps take it.
///
/// It decides which occurrence stands for an effect, and which are told one by one. It adds nothing to what is told.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Focus {
    pub before: Option<Address>,
    /// For a deleted occurrence, where it was last.
    pub after: Option<Address>,
    pub scope: Option<Scope>,
    /// As [`Traced::is_minor`].
    pub is_minor: bool,
}

#[derive(Clone)]
pub enum Stored {
    /// With the state that holds its series, if a step has it.
    Event(Box<Event>, Option<Snapshot>),
    Task(Arc<Todo>),
}

/// An item before or after.
#[derive(Clone)]
pub struct Side<'c> {
    pub calendar: &'c VisibleCalendar<'c>,
    pub item: Stored,
    /// Whether any occurrence that it stands for is private.
    pub is_private: bool,
}

impl<'c> Side<'c> {
    pub fn of_event(calendar: &'c VisibleCalendar<'c>, event: Event) -> Self {
        Self { calendar, is_private: event.occurrence.summary.private, item: Stored::Event(event.into(), None) }
    }

    pub fn of_task(calendar: &'c VisibleCalendar<'c>, todo: Arc<Todo>) -> Self {
        Self { calendar, is_private: todo.private, item: Stored::Task(todo) }
    }

    pub fn address(&self) -> Address {
        let viewer = &jiff::tz::TimeZone::UTC;
        let (series, slot, near) = match &self.item {
            Stored::Event(event, _) => {
                (event.occurrence.series.digest(), event.occurrence.slot, Some(event.occurrence.times.days(viewer).0))
            }
            Stored::Task(todo) => (todo.key.digest(), None, None),
        };
        let (source, calendar) = (self.calendar.source.identity.clone(), self.calendar.calendar.id.clone());
        Address { source, calendar, series, slot, near }
    }
}

/// An effect before it has passed the access gate.
#[derive(Clone)]
pub struct Traced<'c> {
    pub effect: Effect,
    pub before: Option<Side<'c>>,
    pub after: Option<Side<'c>>,
    /// The group of the steps that cause it.
    pub group: usize,
    /// The indexes of the foci that it is about.
    pub foci: Vec<usize>,
    /// Whether it only goes along with another effect on its series, and so does not count as an event of its own.
    pub is_minor: bool,
}

impl<'c> Traced<'c> {
    pub fn new(effect: Effect, before: Option<Side<'c>>, after: Option<Side<'c>>, foci: Vec<usize>) -> Self {
        Self { effect, before, after, group: 0, foci, is_minor: false }
    }

    /// Whether it is private before, and after.
    pub fn privacy(&self) -> [bool; 2] {
        [&self.before, &self.after].map(|side| side.as_ref().is_some_and(|side| side.is_private))
    }

    pub fn is_private(&self) -> bool {
        self.privacy().contains(&true)
    }
}

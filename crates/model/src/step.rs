//! What every write comes down to: stored items going from one state to another.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{CalendarId, PlannedTasks, SeriesDigest, SeriesKey};

/// All that it takes to restore an item, as iCalendar text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot(pub Arc<[u8]>);

impl From<Vec<u8>> for Snapshot {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

/// One stored item going from one state to another. `None` is "does not exist".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub calendar: CalendarId,
    /// The back end's name for the item, such as a file name.
    pub item: String,
    /// The series that change. There are several only where one file holds several.
    pub series: Vec<SeriesKey>,
    pub before: Option<Snapshot>,
    pub after: Option<Snapshot>,
    /// Where `before` is, if the item moves here from another calendar in one piece.
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub calendar: CalendarId,
    pub item: String,
}

impl Step {
    /// The move that has the same result as making `arrival` and `departure`.
    pub fn moving(arrival: &Self, departure: &Self) -> Self {
        let origin = Origin { calendar: departure.calendar.clone(), item: departure.item.clone() };
        Self { before: departure.before.clone(), origin: Some(origin), ..arrival.clone() }
    }

    /// What happens in each calendar: for a move its arrival and its departure, and otherwise the step itself.
    pub fn halves(&self) -> Vec<Self> {
        let staying = Self { origin: None, ..self.clone() };
        let Some(Origin { calendar, item }) = self.origin.clone() else { return vec![staying] };
        vec![Self { before: None, ..staying.clone() }, Self { calendar, item, after: None, ..staying }]
    }

    /// The step that takes this one back, given where and how its item is stored now.
    pub fn reversed(&self, now: Option<Stored>) -> Self {
        let (item, before) = now.map_or((self.item.clone(), None), |now| (now.item, Some(now.state)));
        let here = Origin { calendar: self.calendar.clone(), item };
        let (Origin { calendar, item }, origin) = match self.origin.clone() {
            Some(origin) => (origin, Some(here)),
            None => (here, None),
        };
        Self { calendar, item, series: self.series.clone(), before, after: self.before.clone(), origin }
    }
}

/// An item as it is now.
#[derive(Clone, Debug)]
pub struct Stored {
    pub item: String,
    pub state: Snapshot,
}

/// One source as the writes planned so far would leave it: one step for each item that they touch.
#[derive(Debug, Default)]
pub struct WorkingCopy {
    steps: Vec<Step>,
    by_item: HashMap<(CalendarId, String), usize>,
    by_series: HashMap<(CalendarId, SeriesDigest), usize>,
    pub tasks: PlannedTasks,
}

impl WorkingCopy {
    /// Adds `step`, or continues its item's earlier step with it. Returns the index of the result.
    pub fn take_in(&mut self, step: Step) -> usize {
        let index = *self.by_item.entry((step.calendar.clone(), step.item.clone())).or_insert(self.steps.len());
        self.by_series.extend(step.series.iter().map(|key| ((step.calendar.clone(), key.digest()), index)));
        match self.steps.get_mut(index) {
            None => self.steps.push(step),
            Some(earlier) => {
                earlier.after = step.after;
                earlier.series.extend(step.series);
                earlier.series.sort();
                earlier.series.dedup();
            }
        }
        index
    }

    pub fn of_item(&self, calendar: &CalendarId, item: &str) -> Option<&Step> {
        self.by_item.get(&(calendar.clone(), item.to_owned())).map(|index| &self.steps[*index])
    }

    pub fn of_series(&self, calendar: &CalendarId, series: &SeriesDigest) -> Option<&Step> {
        self.index_of(calendar, series).map(|index| &self.steps[index])
    }

    /// The index of the step that touches this series.
    pub fn index_of(&self, calendar: &CalendarId, series: &SeriesDigest) -> Option<usize> {
        self.by_series.get(&(calendar.clone(), *series)).copied()
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }
}

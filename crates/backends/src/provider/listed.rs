//! What is the same for servers that list occurrences in full.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use ical::series_data::{Item, SeriesData};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{CalendarId, Error, ErrorKind, Event, Occurrence, Query, Result, SeriesKey, Slot, Status, Warning, Window};

use super::{Address, MAX_REMEMBERED_KEYS};
use crate::lock;

/// One occurrence in a server's list.
pub struct Listed {
    /// The occurrence's own id. `key` is that of its series.
    pub id: String,
    pub key: String,
    pub uid: Option<SeriesKey>,
    pub slot: Option<Slot>,
    pub item: Item,
}

impl Listed {
    fn occurrence(&self, calendar: &CalendarId, viewer: &TimeZone) -> Occurrence {
        Occurrence { uid: self.uid.clone(), ..self.item.occurrence(calendar, &self.key, self.slot, viewer) }
    }

    /// Filters locally, because the servers' own searches match only whole words, each in its own way.
    pub fn matching(all: &[Self], calendar: &CalendarId, query: &Query) -> Vec<Occurrence> {
        let viewer = query.range.zone();
        let matching =
            all.iter().filter(|listed| listed.item.matches(query) && query.admits(&listed.item.times(viewer)));
        matching
            .map(|it| Occurrence { uid: it.uid.clone(), ..it.item.found(calendar, &it.key, it.slot, viewer) })
            .collect()
    }

    /// Those of `events` that can be read, with a warning for each other.
    pub fn read_all<'v, T: 'v>(
        events: impl IntoIterator<Item = &'v T>,
        warnings: &mut Vec<Warning>,
        read: impl Fn(&T) -> Result<Self>,
    ) -> Vec<Self> {
        events
            .into_iter()
            .filter_map(|event| read(event).map_err(|error| warnings.push(left_out(&error))).ok())
            .collect()
    }
}

pub fn left_out(why: &Error) -> Warning {
    Warning { text: format!("an event is left out: {why}"), private: false }
}

/// How much of each event a list has to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Times and summary.
    Brief,
    /// Also notes and people.
    Searchable,
    /// Enough to change one without fetching it again.
    Full,
}

/// The series that lists have shown, by key, each with its UID. That only saves a request when one is loaded.
#[derive(Default)]
pub struct KnownSeries(Mutex<HashMap<String, String>>);

impl KnownSeries {
    pub fn note(&self, key: &str, uid: &str) {
        let mut known = lock(&self.0);
        if known.len() > MAX_REMEMBERED_KEYS {
            known.clear();
        }
        known.insert(key.to_owned(), uid.to_owned());
    }

    pub fn uid(&self, key: &str) -> Option<String> {
        lock(&self.0).get(key).cloned()
    }

    pub fn forget(&self, key: &str) {
        lock(&self.0).remove(key);
    }
}

pub trait Lister {
    /// At least the occurrences in `window`.
    fn listed(&mut self, calendar: &CalendarId, window: &Window, depth: Depth) -> Result<Vec<Listed>>;

    /// Both series keys and occurrence ids, since an occurrence that was edited as an event of its own goes by its id.
    fn listed_keys(&mut self, calendar: &CalendarId, window: &Window) -> Result<Vec<Arc<str>>> {
        let all = self.listed(calendar, window, Depth::Full)?;
        Ok(all.into_iter().flat_map(|listed| [listed.key.into(), listed.id.into()]).collect())
    }

    fn listed_at(&mut self, address: Address<'_>, slot: Slot, day: &Window) -> Result<Option<Listed>> {
        let is_meant = |listed: &Listed| {
            listed.key == address.key && listed.slot == Some(slot) && listed.item.summary.status != Status::Cancelled
        };
        Ok(self.listed(address.calendar, &day.widened(1), Depth::Full)?.into_iter().find(is_meant))
    }

    fn listed_occurrences(&mut self, calendar: &CalendarId, window: &Window) -> Result<Vec<Occurrence>> {
        Ok(self
            .listed(calendar, window, Depth::Brief)?
            .iter()
            .map(|listed| listed.occurrence(calendar, window.zone()))
            .collect())
    }

    /// From the series if that could be loaded. Otherwise from a list, as for an invitation to one occurrence alone.
    fn event_of(
        &mut self,
        series: Result<Option<SeriesData>>,
        address: Address<'_>,
        slot: Option<Slot>,
        near: Option<Date>,
        viewer: &TimeZone,
    ) -> Result<Option<Event>> {
        match series {
            Ok(Some(series)) => {
                if let found @ Some(_) = series.event(address.calendar, address.key, slot, viewer) {
                    return Ok(found);
                }
            }
            Err(error) if error.kind != ErrorKind::Unsupported => return Err(error),
            _ => {}
        }
        let Some((slot, day)) = slot.zip(near) else { return Ok(None) };
        Ok(self.listed_at(address, slot, &Window::of_days(day, 1, viewer.clone()))?.map(|listed| Event {
            occurrence: listed.occurrence(address.calendar, viewer),
            any_private: listed.item.summary.private,
            details: listed.item.shown_details(),
            start: listed.item.start,
            skipped: Vec::new(),
            recurrence: None,
            is_first: false,
            began: None,
        }))
    }
}

/// An occurrence has no version until it is fetched, so what was fetched has to be what the change was planned on.
pub fn check_unchanged(fetched: &Item, planned_on: Option<&Item>) -> Result<()> {
    let look = |item: &Item| {
        (
            item.times(&TimeZone::UTC),
            item.summary.title.clone(),
            item.summary.location.clone(),
            item.details.notes.clone(),
        )
    };
    if planned_on.is_some_and(|known| look(known) == look(fetched)) { Ok(()) } else { Err(Error::changed_meanwhile()) }
}

//! The copy of a source that expands its series itself: the occurrences of the days around today.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{
    Backend, Breadth, Calendar, CalendarId, Capabilities, Context, Error, Event, ItemKinds, Listing, Locator,
    Occurrence, Plan, Privacy, Query, Recipient, Restyle, Result, SeriesKey, Snapshot, Step, Stored, TaskLists, Times,
    Todo, TodoListing, Warning, When, Window, WorkingCopy, Write, zone,
};
use serde::{Deserialize, Serialize};

use super::shelf::{Contents, Shelf};
use super::{absent, lacks_tasks};
use crate::lock;

const DAYS_BACK: i64 = 31;
const DAYS_AHEAD: i64 = 62;
/// After this it is fetched again even if no list has shown a change.
const FRESH: SignedDuration = SignedDuration::from_hours(1);

#[derive(Serialize, Deserialize)]
struct Listed {
    first: Date,
    last: Date,
    occurrences: Vec<Occurrence>,
    /// Whether the list came with warnings, so that it may lack something.
    had_flaws: bool,
}

pub struct Days {
    shelf: Arc<Shelf>,
    capabilities: Capabilities,
    /// Keeps an earlier list from being stored over a later one.
    turns: Mutex<HashMap<CalendarId, Arc<Mutex<()>>>>,
}

fn only_read<T>() -> Result<T> {
    Err(Error::unavailable("its server is not answering, and the copy on this computer cannot do this"))
}

impl Days {
    pub fn new(shelf: Arc<Shelf>, capabilities: Capabilities) -> Self {
        Self { shelf, capabilities, turns: Mutex::default() }
    }

    fn load(&self, calendar: &CalendarId) -> Option<Listed> {
        Some(self.shelf.load(calendar)?.notes)
    }

    pub fn is_behind(&self, calendar: &CalendarId, seen: Option<(&Window, &[Occurrence])>, context: &Context) -> bool {
        if !self.shelf.keeps(calendar) {
            return false;
        }
        let is_fresh = self.shelf.checked_at(calendar).is_some_and(|at| at.duration_until(context.now).abs() < FRESH);
        let Some(stored) = is_fresh.then(|| self.load(calendar)).flatten() else { return true };
        let Some((window, seen)) = seen else { return false };
        let own = Window::new(stored.first, stored.last, context.zone.clone());
        let looks = |all: &[Occurrence]| {
            let shared = all.iter().filter(|it| own.overlaps(&it.times) && window.overlaps(&it.times));
            let look = |it: &Occurrence| serde_json::json!([it.series, it.times, it.summary]).to_string();
            shared.map(look).collect::<HashSet<_>>()
        };
        looks(seen) != looks(&stored.occurrences)
    }

    pub fn catch_up(&self, source: &dyn Backend, calendar: &CalendarId, today: Date, context: &Context) -> Result<()> {
        let turn = lock(&self.turns).entry(calendar.clone()).or_default().clone();
        let _turn = lock(&turn);
        let (first, last) = (zone::add_days(today, -DAYS_BACK), zone::add_days(today, DAYS_AHEAD));
        let query = Query::everything(Window::new(first, last, context.zone.clone()), context.now);
        let Listing { occurrences, warnings, .. } = source.search(calendar, &query)?;
        let notes = Listed { first, last, occurrences, had_flaws: !warnings.is_empty() };
        self.shelf.store(calendar, &Contents { notes, holds: ItemKinds::Events, documents: Vec::new() });
        Ok(())
    }

    fn listing(&self, calendar: &CalendarId, window: &Window, search: Option<&Query>) -> Result<Listing> {
        let Listed { first, last, mut occurrences, had_flaws } = self.load(calendar).ok_or_else(absent)?;
        let reach = format!("its server does not answer, and its copy has only the days from {first} through {last}");
        let is_short = window.first() < first || last < window.last();
        if window.last() < first || last < window.first() {
            return Err(Error::unavailable(reach));
        }
        let matches = |query: &Query, it: &Occurrence| {
            query.admits(&it.times) && it.details.as_ref().is_some_and(|details| query.matches(&it.summary, details))
        };
        let keep = |it: &Occurrence| search.is_none_or(|query| matches(query, it));
        occurrences.retain(|it| window.overlaps(&it.times) && keep(it));
        let shortfall = is_short.then(|| format!("{reach}; the events of other days are missing"));
        let flawed = had_flaws.then(|| "some of its events could not be read when the copy was made".to_owned());
        let warnings = flawed.into_iter().map(|text| Warning { text, private: false }).collect();
        Ok(Listing { occurrences, warnings, shortfall, cut: Vec::new() })
    }
}

impl Backend for Days {
    fn capabilities(&self) -> Capabilities {
        Capabilities { can_write: false, can_reply: false, ..self.capabilities }
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        self.shelf.calendars().ok_or_else(absent)
    }

    fn occurrences(&self, calendar: &CalendarId, window: &Window) -> Result<Listing> {
        let mut listing = self.listing(calendar, window, None)?;
        listing.occurrences.iter_mut().for_each(|it| it.details = None);
        Ok(listing)
    }

    fn search(&self, calendar: &CalendarId, query: &Query) -> Result<Listing> {
        self.listing(calendar, &query.range, Some(query))
    }

    fn get(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        let get = |target: &Locator| {
            let all = self.load(&target.calendar).ok_or_else(absent)?.occurrences;
            let own = all.into_iter().find(|it| it.series.digest() == target.series && it.slot == target.slot);
            let occurrence = own.ok_or_else(|| Error::unavailable("its copy does not have this event"))?;
            let start = match occurrence.times {
                Times::AllDay { first, .. } => When::Date(first),
                // The event's own zone is not known.
                Times::Timed { start, .. } => When::Floating(viewer.to_datetime(start)),
            };
            Ok(Some(Event {
                start,
                details: occurrence.details.as_deref().cloned().unwrap_or_default(),
                any_private: occurrence.summary.private,
                occurrence,
                recurrence: None,
                is_first: false,
                began: None,
                skipped: Vec::new(),
            }))
        };
        targets.iter().map(get).collect()
    }

    fn tasks(&self) -> &dyn TaskLists {
        self
    }

    fn privacy(&self, _: &[Locator], _: &TimeZone) -> Result<Vec<Privacy>> {
        only_read()
    }

    fn export(&self, _: &CalendarId) -> Result<Vec<Vec<u8>>> {
        only_read()
    }

    fn document(&self, _: &Locator, _: &TimeZone) -> Result<Option<Vec<u8>>> {
        only_read()
    }

    fn plan(&self, _: Write<'_>, _: &WorkingCopy, _: &Context) -> Result<Plan> {
        only_read()
    }

    fn events_in(&self, _: &Snapshot, _: &[Locator], _: &TimeZone) -> Result<Vec<Option<Event>>> {
        only_read()
    }

    fn occurrences_in(&self, _: &Snapshot, _: &CalendarId, _: &Window) -> Result<Vec<Occurrence>> {
        only_read()
    }

    fn recipients(&self, _: &Step, _: Timestamp) -> Result<Vec<Recipient>> {
        only_read()
    }

    fn apply(&self, _: &Step) -> Result<Option<Step>> {
        only_read()
    }

    fn find(&self, _: &Step) -> Result<Vec<Stored>> {
        only_read()
    }

    fn add_calendar(&self, _: &str, _: Option<&CalendarId>) -> Result<CalendarId> {
        only_read()
    }

    fn restyle_calendar(&self, _: &CalendarId, _: &Restyle) -> Result<()> {
        only_read()
    }

    fn is_empty(&self, _: &CalendarId) -> Result<bool> {
        only_read()
    }

    fn remove_calendar(&self, _: &CalendarId) -> Result<()> {
        only_read()
    }

    fn same_content(&self, _: &CalendarId, a: &Snapshot, b: &Snapshot) -> bool {
        a == b
    }
}

impl TaskLists for Days {
    fn keeps_lists_apart(&self) -> bool {
        true
    }

    fn lists(&self, _: bool) -> Result<Vec<Calendar>> {
        Err(lacks_tasks())
    }

    fn todos(&self, _: &CalendarId, _: Breadth) -> Result<TodoListing> {
        Err(lacks_tasks())
    }

    fn todo(&self, _: &CalendarId, _: &SeriesKey) -> Result<Option<Todo>> {
        Err(lacks_tasks())
    }

    fn add_list(&self, _: &str, _: Option<&CalendarId>) -> Result<CalendarId> {
        only_read()
    }
}

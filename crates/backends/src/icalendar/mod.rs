//! The one back end for every source that keeps iCalendar text, over a small [`Store`] of documents.

mod plan;
mod shelf;
mod store;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::tz::TimeZone;
use model::{
    Backend, Calendar, CalendarId, Capabilities, Context, Errand, Event, Listing, Locator, MAX_OCCURRENCES_PER_SERIES,
    Plan, Query, Result, Snapshot, SourceKind, Step, Warning, Window, Write,
};
use rayon::prelude::*;

use self::shelf::{Shelf, Shelved};
pub use self::store::{Entry, Store, Version};

pub struct IcalBackend<S> {
    store: S,
    /// The user's addresses.
    me: Vec<String>,
    shelves: Mutex<HashMap<CalendarId, Arc<Shelf>>>,
}

impl<S: Store> IcalBackend<S> {
    pub fn new(store: S, me: Vec<String>) -> Self {
        Self { store, me, shelves: Mutex::default() }
    }

    /// The calendar as it is now.
    fn shelf(&self, calendar: &CalendarId) -> Result<Arc<Shelf>> {
        let shelves = || self.shelves.lock().unwrap_or_else(PoisonError::into_inner);
        let known = shelves().get(calendar).cloned().unwrap_or_default();
        let shelf = known.refreshed(&self.store, calendar, &self.me)?;
        shelves().insert(calendar.clone(), shelf.clone());
        Ok(shelf)
    }

    /// Gathers `find` over every series, with what there is to say about the ones that it finds.
    fn gather(&self, calendar: &CalendarId, find: impl Fn(Shelved<'_>) -> Listing + Sync) -> Result<Listing> {
        let (shelf, errand) = (self.shelf(calendar)?, Errand::current());
        let found =
            shelf.series().filter(|_| errand.check().is_ok()).map(&find).reduce(Listing::default, |mut all, more| {
                all.occurrences.extend(more.occurrences);
                all.cut.extend(more.cut);
                all.warnings.extend(more.warnings);
                all
            });
        errand.check()?;
        Ok(Listing { warnings: [shelf.warnings(), found.warnings].concat(), ..found })
    }
}

fn warning(Shelved { series, item, .. }: Shelved<'_>, doubt: String) -> Warning {
    Warning { text: format!("{}: {doubt}", item.name), private: series.any_private() }
}

impl<S: Store> Backend for IcalBackend<S> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            kind: self.store.kind(),
            needs_window: false,
            sends_invitations: false,
            can_reply: false,
            knows_private: true,
        }
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        let mut calendars = self.store.calendars()?;
        if self.store.kind() == SourceKind::Ics {
            // The document is the calendar: it names itself, and if it cannot be read the source has failed.
            for calendar in &mut calendars {
                for item in self.shelf(&calendar.id)?.items() {
                    let contents = item.contents.as_ref().map_err(|error| error.clone().about(&item.name))?;
                    calendar.name = contents.name.clone().unwrap_or(calendar.name.clone());
                    calendar.color = contents.color.as_deref().and_then(Calendar::parse_color);
                }
            }
        }
        Ok(calendars)
    }

    fn occurrences(&self, calendar: &CalendarId, window: &Window) -> Result<Listing> {
        let nearby = window.widened(1);
        self.gather(calendar, |shelved| {
            let series = shelved.series;
            let (instances, cut) = series.instances(window, MAX_OCCURRENCES_PER_SERIES);
            // In its true zone, an event just outside the window might be inside.
            let concerns_window = |_: &String| series.hides_rival() || !series.instances(&nearby, 1).0.is_empty();
            let doubts = series.doubt().filter(concerns_window).into_iter().chain(series.doubt_about_end(window));
            Listing {
                occurrences: instances.iter().map(|instance| instance.occurrence(calendar, window.zone())).collect(),
                cut: cut.then(|| series.key.clone()).into_iter().collect(),
                warnings: doubts.map(|doubt| warning(shelved, doubt)).collect(),
            }
        })
    }

    fn search(&self, calendar: &CalendarId, query: &Query) -> Result<Listing> {
        self.gather(calendar, |shelved| {
            let Some(nearest) = shelved.series.nearest_match(query) else { return Listing::default() };
            let occurrences = vec![nearest.occurrence(calendar, query.range.zone())];
            Listing {
                occurrences,
                cut: Vec::new(),
                warnings: shelved.series.doubt().map(|doubt| warning(shelved, doubt)).into_iter().collect(),
            }
        })
    }

    fn get(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        let mut events = Vec::new();
        for neighbours in targets.chunk_by(|a, b| a.calendar == b.calendar) {
            let shelf = self.shelf(&neighbours[0].calendar)?;
            events.extend(neighbours.iter().map(|target| {
                Some(shelf.find(&target.series)?.series.instance(target.slot)?.event(&target.calendar, viewer))
            }));
        }
        Ok(events)
    }

    fn any_private(&self, targets: &[Locator], _: &TimeZone) -> Result<Vec<bool>> {
        let mut answers = Vec::new();
        for neighbours in targets.chunk_by(|a, b| a.calendar == b.calendar) {
            let shelf = self.shelf(&neighbours[0].calendar)?;
            answers.extend(
                neighbours
                    .iter()
                    .map(|target| shelf.find(&target.series).is_some_and(|found| found.series.any_private())),
            );
        }
        Ok(answers)
    }

    fn export(&self, calendar: &CalendarId) -> Result<Vec<Vec<u8>>> {
        let bytes_of = |item: &shelf::Item| match &item.contents {
            Ok(_) => Ok(item.bytes.to_vec()),
            Err(error) => Err(error.clone().about(&item.name)),
        };
        self.shelf(calendar)?.items().map(bytes_of).collect()
    }

    fn plan(&self, write: Write<'_>, context: &Context) -> Result<Plan> {
        plan::plan(self, write, ical::edit::Editor { context, me: &self.me })
    }

    fn recipients(&self, _: &Step) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn apply(&self, step: &Step) -> Result<Option<Step>> {
        let [before, after] = [&step.before, &step.after].map(|state| state.as_ref().map(|snapshot| &*snapshot.0));
        self.store.swap(&step.calendar, &step.item, before, after).map(|()| None)
    }

    fn snapshot(&self, calendar: &CalendarId, item: &str) -> Result<Option<Snapshot>> {
        Ok(self.store.read(calendar, item).map_err(|error| error.about(item))?.map(Snapshot))
    }

    fn same_content(&self, a: &Snapshot, b: &Snapshot) -> bool {
        ical::transfer::same_content(&a.0, &b.0)
    }

    fn add_calendar(&self, name: &str) -> Result<CalendarId> {
        self.store.add_calendar(name)
    }

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        self.store.remove_calendar(calendar)
    }

    fn tidy(&self, calendar: &CalendarId) -> Result<()> {
        self.store.tidy(calendar)
    }
}

//! The one back end for platforms that expand series themselves and have no iCalendar text, over a [`Driver`].
//!
//! An item is a whole series, and its snapshot is the iCalendar form of its [`SeriesData`].

mod aside;
mod busy_times;
mod call_off;
mod compare;
mod declining;
mod driver;
pub mod faults;
mod finish;
mod fit;
mod listed;
mod mail;
pub mod pattern;
mod plan;
mod reconcile;
mod routing;
pub mod search;
mod steps;
pub mod tasks;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use ical::series_data::{Item, SeriesData};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::limits::Limit;
use model::{
    Backend, BusyTimes, Calendar, CalendarId, Capabilities, Context, Directory, ErrorKind, Event, Listing, Locator,
    Occurrence, Person, Plan, Privacy, Query, Question, Recipient, Reply, Restyle, Result, SeriesDigest, SeriesKey,
    Snapshot, Status, Step, Stored, TaskLists, Uncopyable, Window, WorkingCopy, Write, digest,
};

use self::aside::Aside;
pub use self::compare::{same_attendees, same_text, same_times};
pub use self::driver::{Address, Driver, Mailing, PROVISIONAL, Profile, Readable};
pub use self::listed::{Depth, KnownSeries, Listed, Lister, check_unchanged, left_out};
use self::worker::{Factory, Worker};
use crate::lock;
use crate::task_plan::TaskItems;

/// Just inside the agenda's limit, so that our more helpful message is the one that the user gets.
const READ_LIMIT: Limit = Limit::seconds(19);
/// A write takes several calls, and clients wait for a minute.
const WRITE_LIMIT: Limit = Limit::seconds(40);
/// How many days around an id's own are listed, in turn, to find its event.
const SEARCH_RADII: [i64; 3] = [1, 45, 400];
const MAX_REMEMBERED_KEYS: usize = 100_000;

pub struct ProviderBackend {
    profile: Profile,
    worker: Worker,
    /// Keys seen so far. They only save a search: the event is always fetched anew.
    keys: Mutex<HashMap<SeriesDigest, Arc<str>>>,
    marks: Aside,
    estimates: Aside,
}

impl ProviderBackend {
    pub fn new(profile: Profile, factory: Factory) -> Self {
        let (keys, marks, estimates) = Default::default();
        Self { profile, worker: Worker::new(factory, profile.needs_own_thread), keys, marks, estimates }
    }

    fn read<T: Send + 'static>(
        &self,
        calendar: &CalendarId,
        job: impl FnOnce(&mut dyn Driver, &CalendarId) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let calendar = calendar.clone();
        self.worker.run(READ_LIMIT, ErrorKind::Unavailable, move |driver| job(driver, &calendar))
    }

    fn load(&self, calendar: &CalendarId, key: &str) -> Result<Option<SeriesData>> {
        let own = key.to_owned();
        let stored = self.read(calendar, move |driver, calendar| driver.load(Address { calendar, key: &own }))?;
        self.marks.mark_series(key, stored)
    }

    fn load_readable(&self, calendar: &CalendarId, key: &str) -> Result<Option<Readable>> {
        let key = key.to_owned();
        self.read(calendar, move |driver, calendar| driver.load_readable(Address { calendar, key: &key }))
    }

    fn exported(&self, calendar: &CalendarId, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.load_readable(calendar, key)?.map(|Readable { mut data, lines }| {
            data.items_mut().for_each(|item| (item.extras.invitation, item.extras.uncopyable) = Default::default());
            data.to_ical_with(key, &lines)
        }))
    }

    fn remember(&self, new: impl IntoIterator<Item = Arc<str>>) {
        let mut keys = lock(&self.keys);
        if keys.len() > MAX_REMEMBERED_KEYS {
            keys.clear();
        }
        keys.extend(new.into_iter().map(|key| (digest(key.as_bytes()), key)));
    }

    fn listing(
        &self,
        calendar: &CalendarId,
        window: &Window,
        list: impl FnOnce(&mut dyn Driver, &CalendarId) -> Result<Vec<Occurrence>> + Send + 'static,
    ) -> Result<Listing> {
        let (mut occurrences, warnings, shortfall) = self.read(calendar, |driver, calendar| {
            Ok((list(driver, calendar)?, driver.take_warnings(), driver.take_shortfall()))
        })?;
        self.remember(occurrences.iter().map(|occurrence| occurrence.series.0.clone()));
        occurrences
            .retain(|occurrence| occurrence.summary.status != Status::Cancelled && window.overlaps(&occurrence.times));
        self.marks.mark_all(&mut occurrences)?;
        Ok(Listing { occurrences, warnings, shortfall, cut: Vec::new() })
    }

    /// Lists the id's day, then wider, until its key turns up.
    fn key_of(&self, target: &Locator, viewer: &TimeZone) -> Result<Option<Arc<str>>> {
        let known = || lock(&self.keys).get(&target.series).cloned();
        for window in target
            .near
            .iter()
            .flat_map(|day| SEARCH_RADII.map(|days| Window::of_days(*day, 1, viewer.clone()).widened(days)))
        {
            if known().is_some() {
                break;
            }
            self.remember(self.read(&target.calendar, move |driver, calendar| {
                let keys = driver.keys_in(calendar, &window);
                // These warnings concern other events, so they are dropped before a later list could show them.
                driver.take_warnings();
                keys
            })?);
        }
        Ok(known())
    }

    /// A snapshot holds the user's reply, which a list shows as the status.
    fn as_listed(&self, state: &Snapshot) -> Result<SeriesData> {
        let mut series = self.profile.read(&state.0, &TimeZone::UTC)?;
        let declined = series
            .items_mut()
            .filter(|item| item.extras.invitation.is_some_and(|own| own.reply == Some(Reply::Declined)));
        declined.for_each(|item| item.summary.status = Status::Declined);
        Ok(series)
    }

    fn mailed_by(profile: &Profile, step: &Step) -> Result<Vec<Recipient>> {
        let mut states = [Self::read_state(step.before.as_ref())?, Self::read_state(step.after.as_ref())?];
        // Google lists a calendar among the attendees by its id, and mails none about its own writes.
        let calendars: Vec<_> = step.halves().into_iter().map(|half| half.calendar).collect();
        for Item { details, .. } in states.iter_mut().flatten().flat_map(SeriesData::items_mut) {
            details.attendees.retain(|attendee| !calendars.iter().any(|id| attendee.person.has_address(id)));
        }
        Ok(mail::recipients(profile, states[0].as_ref(), states[1].as_ref()))
    }

    fn read_state(snapshot: Option<&Snapshot>) -> Result<Option<SeriesData>> {
        snapshot.map(|snapshot| SeriesData::from_ical(&snapshot.0, &TimeZone::UTC)).transpose()
    }
}

impl Directory for ProviderBackend {
    fn busy_times(&self, addresses: &[String], window: &Window) -> Result<Vec<BusyTimes>> {
        let (addresses, window) = (addresses.to_vec(), window.clone());
        self.worker
            .run(READ_LIMIT, ErrorKind::Unavailable, move |driver| busy_times::in_parts(driver, &addresses, &window))
    }

    fn people(&self, text: &str) -> Result<Vec<Person>> {
        let text = text.to_owned();
        self.worker.run(READ_LIMIT, ErrorKind::Unavailable, move |driver| driver.people(&text))
    }
}

impl Backend for ProviderBackend {
    fn capabilities(&self) -> Capabilities {
        self.profile.capabilities
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        self.worker.run(READ_LIMIT, ErrorKind::Unavailable, |driver| driver.calendars())
    }

    fn prepare(&self, calendars: &[CalendarId], question: &Question) {
        if !self.profile.needs_own_thread {
            self.worker.driver().prepare(calendars, question);
        }
    }

    fn occurrences(&self, calendar: &CalendarId, window: &Window) -> Result<Listing> {
        let asked = window.clone();
        self.listing(calendar, window, move |driver, calendar| driver.occurrences(calendar, &asked))
    }

    fn search(&self, calendar: &CalendarId, query: &Query) -> Result<Listing> {
        let asked = query.clone();
        self.listing(calendar, &query.range, move |driver, calendar| driver.search(calendar, &asked))
    }

    fn privacy(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Privacy>> {
        let privacy = |target: &Locator| {
            if target.calendar.is_task_list() {
                return self.privacy_of_task(target);
            }
            if !self.profile.capabilities.knows_private {
                return Ok(Privacy::Public);
            }
            let series = self.key_of(target, viewer)?.map(|key| self.load_readable(&target.calendar, &key));
            let of = |series: Readable| Privacy::of(series.data.fields_at(target.slot).summary.private);
            Ok(series.transpose()?.flatten().map_or(Privacy::Gone, of))
        };
        targets.iter().map(privacy).collect()
    }

    fn get(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        let get = |target: &Locator| {
            let Some(key) = self.key_of(target, viewer)? else { return Ok(None) };
            let (slot, near, viewer) = (target.slot, target.near, viewer.clone());
            self.read(&target.calendar, move |driver, calendar| {
                driver.event(Address { calendar, key: &key }, slot, near, &viewer)
            })
        };
        let mut events = targets.iter().map(get).collect::<Result<Vec<_>>>()?;
        self.marks.mark_all(events.iter_mut().flatten().map(|it| &mut it.occurrence)).map(|()| events)
    }

    fn export(&self, calendar: &CalendarId) -> Result<Vec<Vec<u8>>> {
        if calendar.is_task_list() {
            return self.export_tasks(calendar);
        }
        let mut documents = Vec::new();
        for key in self.read(calendar, |driver, calendar| driver.keys(calendar))? {
            documents.extend(self.exported(calendar, &key)?);
        }
        Ok(documents)
    }

    fn document(&self, target: &Locator, viewer: &TimeZone) -> Result<Option<Vec<u8>>> {
        self.key_of(target, viewer)?.map_or(Ok(None), |key| self.exported(&target.calendar, &key))
    }

    fn keep_aside_in(&self, folder: &std::path::Path) {
        if !self.profile.holds_mark {
            self.marks.keep_in(&folder.join("marks"));
        }
        self.estimates.keep_in(&folder.join("estimates"));
    }

    fn holds_kind(&self, kind: model::EventKind) -> model::KindSupport {
        (self.profile.holds_kind)(kind)
    }

    fn directory(&self) -> Option<&dyn Directory> {
        self.profile.has_directory.then_some(self)
    }

    fn tasks(&self) -> &dyn TaskLists {
        self
    }

    fn plan(&self, write: Write<'_>, planned: &WorkingCopy, context: &Context) -> Result<Plan> {
        self.plan_write(write, planned, context)
    }

    fn events_in(&self, state: &Snapshot, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        let (contents, series) = (ical::read(&state.0, &[])?, self.as_listed(state)?);
        let event = |it: &Locator| series.event(&it.calendar, &contents.series.first()?.key.0, it.slot, viewer);
        Ok(targets.iter().map(event).collect())
    }

    fn occurrences_in(&self, state: &Snapshot, calendar: &CalendarId, window: &Window) -> Result<Vec<Occurrence>> {
        let (series, mut occurrences) =
            (self.as_listed(state)?, ical::read(&state.0, &[])?.occurrences(calendar, window));
        for occurrence in &mut occurrences {
            occurrence.summary = series.fields_at(occurrence.slot).shown_summary().into();
        }
        Ok(occurrences)
    }

    fn unseen_loss(&self, step: &Step) -> Option<String> {
        if step.calendar.is_task_list() {
            return tasks::lost_formatting(step);
        }
        let [before, after] = [&step.before, &step.after].map(|state| Self::read_state(state.as_ref()).ok().flatten());
        compare::loses_formatting(&before?, &after?).then(|| Uncopyable::NOTES_REPLACED.to_owned())
    }

    fn can_move(&self, step: &Step) -> bool {
        let is_same_item = |origin: &model::Origin| origin.calendar != step.calendar && origin.item == step.item;
        step.origin.as_ref().is_some_and(is_same_item)
            && match step.calendar.is_task_list() {
                true => self.profile.tasks.moves_between_lists,
                false => {
                    matches!(Self::read_state(step.before.as_ref()), Ok(Some(moving)) if (self.profile.can_move)(&moving))
                }
            }
    }

    fn recipients(&self, step: &Step, now: Timestamp) -> Result<Vec<Recipient>> {
        if step.calendar.is_task_list() {
            return Ok(Vec::new());
        }
        Ok([Self::mailed_by(&self.profile, step)?, self.organizers_to_be_declined(step, now)?].concat())
    }

    fn apply(&self, step: &Step) -> Result<Option<Step>> {
        if step.calendar.is_task_list() { self.apply_to_task(step) } else { self.apply_to_event(step) }
    }

    fn finish(&self, step: &Step) -> Result<Option<Step>> {
        if step.calendar.is_task_list() { self.finish_task(step) } else { self.finish_event(step) }
    }

    fn find(&self, step: &Step) -> Result<Vec<Stored>> {
        let found = match step.calendar.is_task_list() {
            true => self.item(&step.calendar, &SeriesKey(step.item.as_str().into()))?,
            false => self.find_event(step)?,
        };
        if found.is_none() {
            self.confirm_absence(&step.calendar)?;
        }
        Ok(Vec::from_iter(found))
    }

    fn find_unacknowledged(&self, step: &Step) -> Result<Option<(Stored, bool)>> {
        if step.calendar.is_task_list() {
            self.find_unacknowledged_task(step)
        } else {
            self.find_unacknowledged_event(step)
        }
    }

    fn same_content(&self, calendar: &CalendarId, a: &Snapshot, b: &Snapshot) -> bool {
        if calendar.is_task_list() {
            return tasks::same_content(a, b);
        }
        matches!((Self::read_state(Some(a)), Self::read_state(Some(b))), (Ok(Some(a)), Ok(Some(b))) if compare::same_content(&a, &b))
    }

    fn add_calendar(&self, name: &str, beside: Option<&CalendarId>) -> Result<CalendarId> {
        let (name, beside) = (name.to_owned(), beside.cloned());
        self.worker
            .run(WRITE_LIMIT, ErrorKind::OutcomeUnknown, move |driver| driver.add_calendar(&name, beside.as_ref()))
    }

    fn restyle_calendar(&self, calendar: &CalendarId, change: &Restyle) -> Result<()> {
        if calendar.is_task_list() {
            return self.restyle_list(calendar, change);
        }
        let (calendar, change) = (calendar.clone(), change.clone());
        self.worker
            .run(WRITE_LIMIT, ErrorKind::OutcomeUnknown, move |driver| driver.restyle_calendar(&calendar, &change))
    }

    fn is_empty(&self, calendar: &CalendarId) -> Result<bool> {
        if calendar.is_task_list() {
            return Ok(self.export_tasks(calendar)?.is_empty());
        }
        self.read(calendar, |driver, calendar| Ok(driver.keys(calendar)?.is_empty()))
    }

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        if calendar.is_task_list() {
            return self.remove_list(calendar);
        }
        let calendar = calendar.clone();
        self.worker.run(WRITE_LIMIT, ErrorKind::OutcomeUnknown, move |driver| driver.remove_calendar(&calendar))
    }
}

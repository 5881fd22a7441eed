//! The desktop's calendars as a [`Store`]. A document holds the components that share a UID, which is its name.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ical::pieces::Assembler;
use ical::scheduling::Scheduler;
use model::{Calendar, CalendarId, Error, ItemKinds, RequestContext, Result, SideThread, SourceKind, limits};

use super::bus::{Bus, OpenCalendar};
use super::sources::{self, Described};
use super::swap;
use crate::icalendar::{Identity, Need, Traits, Version};
use crate::{Entry, Store, lock};

/// The registry shows a new calendar a moment after it has taken it.
const POLLS_FOR_A_NEW_CALENDAR: usize = 100;
/// By itself, the desktop asks a calendar's server only every half hour or so.
const FETCHED_EVERY: Duration = Duration::from_secs(60);
/// The desktop does not say when it has fetched everything, so a list waits this long.
const TIME_TO_FETCH: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Evolution {
    bus: Mutex<Option<Bus>>,
    calendars: Mutex<HashMap<CalendarId, Known>>,
    assembler: Mutex<Assembler>,
}

/// By UID.
type Documents = BTreeMap<String, Arc<[u8]>>;

/// A calendar as the last list of them showed it.
#[derive(Clone)]
struct Known {
    described: Arc<Described>,
    open: Result<OpenCalendar>,
    address: String,
    contents: Arc<Mutex<Contents>>,
}

#[derive(Default)]
struct Contents {
    revision: String,
    documents: Documents,
    /// When the desktop was last told to ask the calendar's server, and why it could not.
    fetched: Option<(Instant, Option<Error>)>,
}

impl Evolution {
    /// A connection that fails is made anew, since the desktop may have restarted its bus.
    fn on_bus<T>(&self, ask: impl Fn(&Bus) -> Result<T>) -> Result<(Bus, T)> {
        let known = lock(&self.bus).clone();
        if let Some((answer, bus)) = known.and_then(|bus| Some((ask(&bus).ok()?, bus))) {
            return Ok((bus, answer));
        }
        let bus = lock(&self.bus).insert(Bus::connect()?).clone();
        ask(&bus).map(|answer| (bus, answer))
    }

    fn known(&self, calendar: &CalendarId) -> Result<Known> {
        if !lock(&self.calendars).contains_key(calendar) {
            self.calendars()?;
        }
        let known = lock(&self.calendars).get(calendar).cloned();
        known.ok_or_else(|| Error::not_found("the desktop no longer has this calendar"))
    }

    /// Has the desktop fetch what has changed on the calendar's server. Returns why it cannot.
    fn fetch(&self, calendar: &CalendarId, open: &OpenCalendar) -> Result<Option<Error>> {
        let (open, began) = (open.clone(), Instant::now());
        if let Err(why) = SideThread::start(move || open.refresh()).waiting_at_most(TIME_TO_FETCH).wait() {
            return Ok(Some(why));
        }
        RequestContext::current().sleep(TIME_TO_FETCH.saturating_sub(began.elapsed()))?;
        // The call succeeds even where the server cannot be reached.
        let all = sources::calendars(&self.on_bus(Bus::sources)?.1);
        let is_cut_off = all.iter().any(|it| it.calendar.id == *calendar && it.is_cut_off);
        Ok(is_cut_off.then(|| Error::unavailable("the desktop is not connected to it")))
    }

    fn assemble(&self, open: &OpenCalendar, components: &[String]) -> Result<BTreeMap<String, Vec<u8>>> {
        lock(&self.assembler).documents(components, |tzid| open.zone(tzid))
    }
}

impl Store for Evolution {
    fn traits(&self) -> Traits {
        Traits { can_write: true, can_reply: true, keeps_pieces: true, ..Traits::of(SourceKind::Evolution) }
    }

    /// One that cannot be opened is listed as read-only, and says why when it is read.
    fn calendars(&self) -> Result<Vec<Calendar>> {
        let (bus, all) = self.on_bus(Bus::sources)?;
        let earlier = lock(&self.calendars).clone();
        let begin_opening = |described: Described| {
            let (bus, id, holds) = (bus.clone(), described.calendar.id.clone(), described.calendar.holds);
            let still_open = earlier.get(&id).and_then(|known| known.open.clone().ok());
            let with_properties = |open: OpenCalendar| Ok((open.properties()?, open));
            let open = move || {
                still_open
                    .and_then(|open| with_properties(open).ok())
                    .map_or_else(|| with_properties(bus.open(&id, holds)?), Ok)
            };
            (described, SideThread::start(open).waiting_at_most(model::limits::SOURCE.get() / 2))
        };
        let (mut calendars, mut current) = (Vec::new(), HashMap::new());
        for (described, opening) in sources::calendars(&all).into_iter().map(begin_opening).collect::<Vec<_>>() {
            let (id, opened) = (described.calendar.id.clone(), opening.wait());
            let properties = opened.as_ref().ok().map(|(properties, _)| properties);
            calendars
                .push(Calendar { writable: properties.is_some_and(|it| it.is_writable), ..described.calendar.clone() });
            let known = Known {
                described: described.into(),
                address: properties.map(|it| it.address.clone()).unwrap_or_default(),
                open: opened.map(|(_, open)| open),
                contents: earlier.get(&id).map(|known| known.contents.clone()).unwrap_or_default(),
            };
            current.insert(id, known);
        }
        *lock(&self.calendars) = current;
        Ok(calendars)
    }

    fn list(&self, calendar: &CalendarId, need: Need<'_>) -> Result<Vec<Entry>> {
        let Known { described, open, contents, .. } = self.known(calendar)?;
        let (open, mut contents) = (open?, lock(&contents));
        let mut properties = open.properties()?;
        let is_due = contents.fetched.as_ref().is_none_or(|(at, _)| at.elapsed() > FETCHED_EVERY);
        // A write to one series finds out by itself that the desktop is behind.
        if is_due && described.is_remote && properties.can_refresh && !matches!(need, Need::Series(_)) {
            contents.fetched = Some((Instant::now(), self.fetch(calendar, &open)?));
            properties = open.properties()?;
        }
        let revision = properties.revision;
        if revision.is_empty() || revision != contents.revision || described.is_shared_file {
            let documents = self.assemble(&open, &open.everything()?)?;
            contents.documents = documents.into_iter().map(|(uid, bytes)| (uid, bytes.into())).collect();
            contents.revision = revision;
        }
        let held = contents
            .documents
            .iter()
            .map(|(uid, bytes)| Entry { name: uid.clone(), version: Ok(Some(Version::Bytes(bytes.clone()))) });
        let news = |why| Entry {
            name: "whatever has changed on its server".to_owned(),
            version: Err(Error::unavailable(why)),
        };
        Ok(held.chain(described.standstill.map(news)).collect())
    }

    fn notices(&self, calendar: &CalendarId) -> Vec<String> {
        let known = lock(&self.calendars).get(calendar).cloned().filter(|it| it.described.standstill.is_none());
        let why = known.and_then(|it| lock(&it.contents).fetched.clone()?.1);
        Vec::from_iter(why.map(|why| format!("whatever has changed on its server may be missing: {why}")))
    }

    fn read(&self, calendar: &CalendarId, name: &str) -> Result<Option<Vec<u8>>> {
        let open = self.known(calendar)?.open?;
        Ok(self.assemble(&open, &Vec::from_iter(open.series(name)?))?.into_values().next())
    }

    fn swap(
        &self,
        calendar: &CalendarId,
        name: &str,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
    ) -> Result<Option<Vec<u8>>> {
        let Known { open, contents, .. } = self.known(calendar)?;
        let stored = swap::swap(&open?, name, before, after, || self.read(calendar, name));
        // The server announces the new revision only a moment later, so the cached one is cleared here.
        lock(&contents).revision.clear();
        stored
    }

    fn add_calendar(&self, name: &str, beside: Option<&CalendarId>, holds: ItemKinds) -> Result<CalendarId> {
        if beside.is_some() && self.schedules(beside) {
            return Err(Error::unsupported(
                "the desktop's calendars can be added only on this computer. Make it in that account's own app",
            ));
        }
        let id = CalendarId::from(uuid::Uuid::new_v4().simple().to_string());
        self.on_bus(Bus::sources)?.0.add_source(&id, &sources::new_calendar(name, holds))?;
        for _ in 0..POLLS_FOR_A_NEW_CALENDAR {
            if self.calendars()?.iter().any(|calendar| calendar.id == id && calendar.writable) {
                return Ok(id);
            }
            RequestContext::current().sleep(limits::POLL)?;
        }
        Err(Error::new(model::ErrorKind::OutcomeUnknown, "the desktop accepted the calendar but does not show it"))
    }

    fn restyle_calendar(&self, calendar: &CalendarId, change: &model::Restyle) -> Result<()> {
        let (bus, all) = self.on_bus(Bus::sources)?;
        let source = all.iter().find(|source| *source.uid == **calendar);
        let source = source.ok_or_else(|| Error::not_found("the desktop no longer has this calendar"))?;
        bus.write_source(source, &sources::restyled(&source.data, change))
    }

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        let (bus, all) = self.on_bus(Bus::sources)?;
        all.iter().filter(|source| *source.uid == **calendar).try_for_each(|source| bus.remove_source(source))
    }

    fn schedules(&self, calendar: Option<&CalendarId>) -> bool {
        calendar
            .is_none_or(|calendar| lock(&self.calendars).get(calendar).is_none_or(|known| known.described.is_remote))
    }

    fn identity(&self, calendar: &CalendarId) -> Identity {
        let address = lock(&self.calendars).get(calendar).map(|known| known.address.clone());
        let user = Vec::from_iter(address.filter(|address| !address.is_empty()));
        Identity { scheduler: Scheduler { user, is_unknown: true, ..Scheduler::default() }, ..Identity::default() }
    }
}

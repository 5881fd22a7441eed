//! Lists and searches.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use model::{CalendarId, Occurrence, Query, Question, Result, SeriesKey, Window, zone};

use super::client::Google;
use super::wire::Event;
use super::{event, series};
use crate::net::Request;
use crate::net::api::Resource;
use crate::provider::{Address, Depth, Listed, Lister, Readable, left_out, search};

const YEAR_ONE: jiff::Timestamp = jiff::Timestamp::constant(-62_135_596_800, 0);
const BRIEF: &str = "id,status,iCalUID,recurringEventId,originalStartTime,start,end,summary,location,transparency,visibility,eventType,\
    extendedProperties(private)";
/// Widens a search, so that an occurrence which was moved out of the range is still seen as an exception.
const MARGIN_DAYS: i64 = 30;

/// The query's range in the order in which it is searched: the nearest days, the later ones, the earlier ones.
fn slices(query: &Query) -> Vec<Window> {
    let (near, range) = (search::near(query), &query.range);
    let spans = [
        (near.first(), near.last()),
        (zone::add_days(near.last(), 1), range.last()),
        (range.first(), zone::add_days(near.first(), -1)),
    ];
    let with_days = spans.into_iter().filter(|(first, last)| first <= last);
    with_days.map(|(first, last)| Window::new(first, last, range.zone().clone())).collect()
}

impl Google {
    fn between(&self, calendar: &CalendarId, days: &Window, depth: Depth) -> Request {
        let request = self
            .events(calendar)
            .query("timeMin", &days.start().max(YEAR_ONE).to_string())
            .query("timeMax", &format!("{:.0}", days.end()));
        let only =
            |request: Request, more| request.query("fields", &format!("kind,nextPageToken,items({BRIEF},{more})"));
        match depth {
            // If an event has more than `maxAttendees`, Google sends only the user's own entry.
            Depth::Brief => {
                only(request, "organizer(email,self),attendees(self,responseStatus)").query("maxAttendees", "1")
            }
            Depth::Searchable => only(
                request,
                "recurrence,description,updated,colorId,hangoutLink,conferenceData(entryPoints),source(url),organizer(email,displayName,self),\
                 attendees(email,displayName,self,organizer,optional,resource,responseStatus)",
            ),
            Depth::Full => request,
        }
    }

    /// Widens the window by two days, because Google places all-day events in the calendar's zone.
    fn expanded(&self, calendar: &CalendarId, window: &Window, depth: Depth) -> Request {
        self.between(calendar, &window.widened(2), depth).query("singleEvents", "true")
    }

    fn unexpanded(&self, calendar: &CalendarId, slice: &Window) -> Request {
        self.between(calendar, &slice.widened(MARGIN_DAYS), Depth::Searchable)
    }

    pub(super) fn first_requests(&self, calendar: &CalendarId, question: &Question) -> Vec<Request> {
        match question {
            Question::Occurrences(window) => vec![self.expanded(calendar, window, Depth::Brief)],
            Question::Search(query) if search::is_all_near(query) => {
                vec![self.expanded(calendar, &query.range, Depth::Searchable)]
            }
            Question::Search(query) => slices(query).iter().map(|slice| self.unexpanded(calendar, slice)).collect(),
        }
    }

    fn read_listed<'v>(
        &mut self,
        calendar: &CalendarId,
        events: impl Iterator<Item = &'v Event>,
    ) -> Result<Vec<Listed>> {
        let (defaults, known) = (self.defaults(calendar)?, &self.known.series);
        Ok(Listed::read_all(events.filter(|listed| !listed.is_deleted()), &mut self.warnings, |listed| {
            let (id, series) = (&*listed.id, listed.recurring_event_id.as_deref());
            series.zip(listed.uid.as_deref()).inspect(|(series, uid)| known.note(series, uid));
            let original = series.map(|_| event::when(&listed.original_start_time, &defaults.zone)).transpose()?;
            Ok(Listed {
                id: id.to_owned(),
                key: series.unwrap_or(id).to_owned(),
                uid: listed.uid.as_deref().map(|uid| SeriesKey(uid.into())),
                slot: original.map(|original| original.slot()),
                item: event::read(listed, &defaults)?,
            })
        }))
    }

    pub(super) fn matches(&mut self, calendar: &CalendarId, query: &Query) -> Result<Vec<Occurrence>> {
        if search::is_all_near(query) {
            return Ok(Listed::matching(&self.listed(calendar, &query.range, Depth::Searchable)?, calendar, query));
        }
        let mut covered = search::near(query);
        let mut events: Vec<Event> = self.api.list(&self.unexpanded(calendar, &covered))?;
        for slice in slices(query).iter().skip(1) {
            if let Err(cause) =
                search::in_good_time(|| self.api.list_into(&mut events, &self.unexpanded(calendar, slice)))
            {
                self.shortfall = Some(search::shortfall(&covered, cause)?);
                break;
            }
            covered =
                Window::new(covered.first().min(slice.first()), covered.last().max(slice.last()), slice.zone().clone());
        }
        let mut seen = HashSet::new();
        events.retain(|stored| seen.insert(stored.id.clone()));

        let (masters, others): (Vec<_>, Vec<_>) = events.iter().partition(|stored| stored.recurrence.is_some());
        let mut exceptions: HashMap<_, Vec<_>> = HashMap::new();
        others
            .iter()
            .for_each(|stored| exceptions.entry(stored.recurring_event_id.as_deref()).or_default().push(*stored));
        let mut found = Listed::matching(&self.read_listed(calendar, others.iter().copied())?, calendar, query);
        // Beyond the days that are covered, an occurrence may have been changed or deleted.
        let (mut for_series, defaults) = (query.clone(), self.defaults(calendar)?);
        for_series.range = covered;
        for master in masters.into_iter().filter(|master| !master.is_deleted()) {
            let (key, uid) = (&*master.id, master.uid.as_deref().unwrap_or_default());
            self.known.series.note(key, uid);
            let nearest = event::read(master, &defaults).and_then(|main| {
                if !main.matches(query) {
                    return Ok(None);
                }
                let own = exceptions.get(&Some(key)).into_iter().flatten().copied();
                let Readable { data, lines } = series::readable(master, own, &defaults)?;
                search::nearest_match(&data, &lines, Address { calendar, key }, &for_series)
            });
            match nearest {
                Ok(nearest) => found.extend(nearest.map(|it| Occurrence { uid: Some(SeriesKey(uid.into())), ..it })),
                Err(error) => self.warnings.push(left_out(&error)),
            }
        }
        Ok(found)
    }
}

impl Lister for Google {
    fn listed(&mut self, calendar: &CalendarId, window: &Window, depth: Depth) -> Result<Vec<Listed>> {
        let asked = Instant::now();
        let events: Vec<Event> = self.api.list(&self.expanded(calendar, window, depth))?;
        for instance in events.iter().filter(|_| depth == Depth::Full) {
            if let Some(series) = &instance.recurring_event_id
                && let Ok(original) = event::when(&instance.original_start_time, &jiff::tz::TimeZone::UTC)
            {
                self.api.foresee(&self.instance(calendar, series, &original), instance, asked);
            }
        }
        self.read_listed(calendar, events.iter())
    }
}

//! Lists and searches.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{CalendarId, ErrorKind, Occurrence, Query, Question, Result, Status, When, Window, zone};

use super::client::{EARLIEST, Graph, LATEST, PAGE_SIZE, views};
use super::custom_zone;
use super::event::{self, BRIEF, DETAILS};
use super::series::Resources;
use super::wire::Event;
use crate::net::Request;

use crate::provider::{Address, Depth, Listed, Lister, Readable, left_out, search};

const TWO_DAYS: SignedDuration = SignedDuration::from_hours(48);

fn selecting(request: Request, depth: Depth) -> Request {
    match depth {
        Depth::Brief => request.query("$select", BRIEF),
        Depth::Searchable => request.query(
            "$select",
            &format!("{BRIEF},body,recurrence,organizer,attendees,categories,onlineMeeting,lastModifiedDateTime"),
        ),
        Depth::Full => request.query("$select", &format!("{BRIEF},{DETAILS}")),
    }
}

impl Graph {
    /// Widens the window by two days, because Graph places all-day events in the zone that they were made in.
    fn expanded(&self, calendar: &CalendarId, window: &Window, depth: Depth) -> Vec<Request> {
        let days = window.widened(2);
        views(&selecting(self.under("GET", calendar, &["calendarView"]), depth), days.start(), days.end())
    }

    /// The series, the single events from the latest on, and the edited occurrences.
    fn unexpanded(&self, calendar: &CalendarId, range: &Window) -> Vec<Request> {
        let events = selecting(self.under("GET", calendar, &["events"]), Depth::Searchable).query("$top", PAGE_SIZE);
        let days = range.widened(2);
        let [start, end] =
            [days.start(), days.end()].map(|at| at.clamp(EARLIEST, LATEST).strftime("%Y-%m-%dT%H:%M:%S"));
        // Graph requires the `$orderby` property to come first in the filter.
        let singles = format!("start/dateTime lt '{end}' and end/dateTime ge '{start}' and type eq 'singleInstance'");
        let stored = [
            events.clone().query("$filter", "type eq 'seriesMaster'"),
            events.query("$filter", &singles).query("$orderby", "start/dateTime desc"),
        ];
        let views = self.expanded(calendar, range, Depth::Searchable).into_iter();
        stored.into_iter().chain(views.map(|view| view.query("$filter", "type eq 'exception'"))).collect()
    }

    /// The request for the occurrences of a series around the one that begins at `start`.
    pub(super) fn instances_around(&self, address: Address<'_>, start: &When) -> Vec<Request> {
        let request =
            selecting(self.under("GET", address.calendar, &["events", address.key, "instances"]), Depth::Full);
        let at = start.instant(&TimeZone::UTC);
        views(&request, zone::later(at, -TWO_DAYS), zone::later(at, TWO_DAYS))
    }

    pub(super) fn first_requests(&self, calendar: &CalendarId, question: &Question) -> Vec<Request> {
        match question {
            Question::Occurrences(window) => self.expanded(calendar, window, Depth::Brief),
            Question::Search(query) => {
                let far = if search::is_all_near(query) { Vec::new() } else { self.unexpanded(calendar, &query.range) };
                [self.expanded(calendar, &search::near(query), Depth::Searchable), far].concat()
            }
        }
    }

    pub(super) fn list_all(&self, events: &mut Vec<Event>, requests: &[Request]) -> Result<()> {
        requests.iter().try_for_each(|request| self.api.list_into(events, request))
    }

    /// Reads each listed occurrence once, and leaves out series masters.
    fn read_listed(&mut self, events: &[Event]) -> Vec<Listed> {
        let mut all_day_series = HashMap::new();
        for regular in events.iter().filter(|listed| listed.r#type != "exception") {
            let key = regular.series_master_id.as_deref().unwrap_or(&*regular.id);
            all_day_series.insert(key, regular.is_all_day);
        }
        let mut seen = HashSet::new();
        let occurrences = events.iter().filter(|listed| listed.r#type != "seriesMaster" && seen.insert(&*listed.id));
        Listed::read_all(occurrences, &mut self.warnings, |listed| {
            let (id, series, item) = (&*listed.id, listed.series_master_id.as_deref(), event::read(listed)?);
            series.inspect(|series| self.known.note(series, &listed.uid));
            // An edited occurrence may be all-day in a timed series, or the reverse.
            let like =
                match series.and_then(|series| all_day_series.get(series)).copied().unwrap_or(item.start.is_date()) {
                    true => When::Date(Date::ZERO),
                    false => When::at(Timestamp::UNIX_EPOCH, &TimeZone::UTC),
                };
            Ok(Listed {
                id: id.to_owned(),
                key: series.unwrap_or(id).to_owned(),
                uid: event::uid(listed),
                slot: series.map(|_| event::original(listed, &like)).transpose()?.map(|original| original.slot()),
                item,
            })
        })
    }

    pub(super) fn matches(&mut self, calendar: &CalendarId, query: &Query) -> Result<Vec<Occurrence>> {
        let (near, mut events, mut outcome) = (search::near(query), Vec::new(), Ok(()));
        self.list_all(&mut events, &self.expanded(calendar, &near, Depth::Searchable))?;
        if !search::is_all_near(query) {
            // Not every mailbox takes these filters.
            outcome = search::in_good_time(|| {
                self.list_all(&mut events, &self.unexpanded(calendar, &query.range))
                    .or_else(|_| self.list_all(&mut events, &self.expanded(calendar, &query.range, Depth::Searchable)))
            });
        }
        let mut found = Listed::matching(&self.read_listed(&events), calendar, query);
        let is_near = |it: &&Occurrence| near.overlaps(&it.times) && it.summary.status != Status::Cancelled;
        let found_near: HashSet<_> = found.iter().filter(is_near).map(|it| it.series.0.clone()).collect();
        let distant: Vec<_> = events
            .iter()
            .filter(|stored| stored.r#type == "seriesMaster" && !found_near.contains(&*stored.id))
            .filter(|master| may_match(master, calendar, query))
            .map(|master| Address { calendar, key: &master.id })
            .collect();
        let loaded = search::in_good_time(|| self.add_nearest(&mut found, &distant, query));
        if let Err(cause) = outcome.and(loaded) {
            self.shortfall = Some(search::shortfall(&near, cause)?);
        }
        Ok(found)
    }

    /// Only a request for a series by its id tells which of its occurrences are deleted.
    fn add_nearest(&mut self, found: &mut Vec<Occurrence>, all: &[Address<'_>], query: &Query) -> Result<()> {
        self.api.prefetch(&all.iter().map(|address| self.series_request(*address)).collect::<Vec<_>>());
        for address in all {
            let Some(mut master) = self.fetch(&self.series_request(*address), address.key)? else { continue };
            let uid = event::uid(&master);
            let nearest = self.settle_zone(*address, &mut master).and_then(|()| {
                let Readable { data, lines } = self.readable(*address, &Resources::plain(master))?;
                search::nearest_match(&data, &lines, *address, query)
            });
            match nearest {
                Ok(nearest) => found.extend(nearest.map(|nearest| Occurrence { uid, ..nearest })),
                Err(error) if matches!(error.kind, ErrorKind::Invalid | ErrorKind::Unsupported) => {
                    self.warnings.push(left_out(&error));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Whether the series has a match, unless those occurrences are deleted. In doubt it has.
fn may_match(master: &Event, calendar: &CalendarId, query: &Query) -> bool {
    if event::read(master).is_ok_and(|main| !main.matches(query)) {
        return false;
    }
    let nearest = |data| search::nearest_match(&data, &[], Address { calendar, key: &master.id }, query);
    custom_zone::is_unnamed(master) || !matches!(Resources::plain(master.clone()).data().and_then(nearest), Ok(None))
}

impl Lister for Graph {
    fn listed(&mut self, calendar: &CalendarId, window: &Window, depth: Depth) -> Result<Vec<Listed>> {
        let (asked, mut events) = (Instant::now(), Vec::new());
        self.list_all(&mut events, &self.expanded(calendar, window, depth))?;
        for instance in events.iter().filter(|_| depth == Depth::Full) {
            if let (Some(key), Ok(item)) = (instance.series_master_id.as_deref(), event::read(instance)) {
                let requests = self.instances_around(Address { calendar, key }, &item.start);
                requests.iter().for_each(|request| self.api.foresee(request, instance, asked));
            }
        }
        Ok(self.read_listed(&events))
    }
}

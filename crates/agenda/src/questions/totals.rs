//! How much time went into what.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use model::{Details, Error, EventKind, Question, Result, Status, Times, Window, zone};

use super::Questions;
use super::people;
use crate::access::Access;
use crate::access::catalog::Catalog;
use crate::access::sighting::Sighting;
use crate::questions::search::{COUNTED_DAYS, Matches, SearchRequest};
use crate::sources::need::Need;
use crate::times::spans;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Calendar,
    Title,
    Person,
    Category,
    Day,
    Weekday,
    Week,
    Month,
    Event,
}

impl Grouping {
    /// Whether its groups are in time order, and not by size.
    pub fn is_by_time(self) -> bool {
        matches!(self, Self::Event | Self::Day | Self::Week | Self::Month)
    }

    /// Whether an event that runs from one group into the next counts in each with a part.
    fn splits_events(self) -> bool {
        matches!(self, Self::Day | Self::Weekday | Self::Week | Self::Month)
    }
}

#[derive(Debug, Default)]
pub struct Group {
    pub name: String,
    /// If it stands for one event.
    pub times: Option<Times>,
    pub seconds: i64,
    pub count: usize,
}

#[derive(Debug)]
pub struct Totals {
    /// Overlaps count in full in each group. Here they count once, unless the events are rounded.
    pub seconds: i64,
    pub count: usize,

    pub groups: Vec<Group>,
    /// How many events are in no group, as those without other people are.
    pub ungrouped: usize,
    pub warnings: Vec<String>,
}

type Span = Range<Timestamp>;

fn seconds(span: &Span) -> i64 {
    span.start.duration_until(span.end).as_secs()
}

/// What is added up of one event.
struct Counted<'e> {
    times: Times,
    status: Status,
    kind: Option<EventKind>,
    calendar: &'e str,
    title: &'e str,
    details: Option<&'e Details>,
}

impl<'e> Counted<'e> {
    fn of(sighting: &'e Sighting<'_>) -> Self {
        let summary = sighting.summary();
        Self {
            times: sighting.times(),
            status: summary.map_or(Status::Confirmed, |it| it.status),
            kind: summary.and_then(|it| it.kind),
            calendar: &sighting.calendar.label,
            title: sighting.title(),
            details: sighting.details(),
        }
    }

    fn counts(&self) -> bool {
        !self.times.is_all_day()
            && self.status != Status::Declined
            && !matches!(self.kind, Some(EventKind::WorkingLocation | EventKind::OutOfOffice))
    }
}

impl Questions<'_> {
    /// Of the timed events in `window` that are not declined. `request` has no dates of its own. Each
    /// event is rounded up to a multiple of `rounding`.
    pub fn totals(
        &self,
        window: &Window,
        grouping: Grouping,
        rounding: Option<SignedDuration>,
        request: SearchRequest,
    ) -> Result<Totals> {
        if !(0..=COUNTED_DAYS).contains(&zone::days_between(window.first(), window.last())) {
            return Err(Error::invalid("end_date must be on or after start_date, and at most three years later"));
        }
        let catalog = self.catalog(&Need::named(&request.calendars).or_copies())?.heeding(&request.calendars)?;
        catalog.preferences()?;
        let mut selected = catalog.select(&request.calendars)?;
        selected.retain(|calendar| !calendar.ignored);
        let is_filtered = request.text.is_some() || request.filter.with.is_some();
        if !is_filtered && !matches!(grouping, Grouping::Person | Grouping::Category) {
            let gathered = catalog.sightings(&selected, window.zone(), |_| Question::Occurrences(window.clone()))?;
            let mut warnings = [catalog.warnings(), gathered.warnings()].concat();
            let own = gathered.entries.iter().filter(|it| !it.is_echo);
            if own.clone().any(|it| it.summary().is_none() && !it.times().is_all_day()) {
                warnings.push(
                    "events that the config shows only as busy are all counted, even if they were declined".to_owned(),
                );
            }
            return Ok(add_up(&catalog, window, grouping, rounding, own.map(Counted::of), warnings));
        }

        let dated = SearchRequest { first: Some(window.first()), last: Some(window.last()), ..request };
        let Matches { sightings, mut warnings, .. } = self.matches(&catalog, &selected, &dated, true)?;
        if self.settings.hide_private || selected.iter().any(|calendar| calendar.access < Access::Read) {
            warnings.push("any events that the config shows only as busy are left out".to_owned());
        }
        let events = sightings.iter().map(Counted::of);
        let has_guests =
            |event: Counted<'_>| event.counts() && event.details.is_some_and(|it| !it.attendees.is_empty());
        if grouping == Grouping::Person && events.clone().any(has_guests) {
            warnings.extend(catalog.warning_of_unknown_user(&selected, "other people"));
        }
        Ok(add_up(&catalog, window, grouping, rounding, events, warnings))
    }
}

fn add_up<'e>(
    catalog: &Catalog<'_>,
    window: &Window,
    grouping: Grouping,
    rounding: Option<SignedDuration>,
    events: impl Iterator<Item = Counted<'e>>,
    warnings: Vec<String>,
) -> Totals {
    let (mut groups, mut all, mut ungrouped) = (BTreeMap::<String, Group>::new(), Vec::new(), 0);
    let (mut rounded, mut singles) = (0, Vec::new());
    for event in events.filter(Counted::counts) {
        let (start, end) = event.times.instants(window.zone());
        let span = start.max(window.start())..end.min(window.end());
        let mut shares = shares(catalog, &event, &span, grouping);
        if !grouping.splits_events() {
            shares.sort_by(|a, b| a.0.cmp(&b.0));
            shares.dedup_by(|a, b| a.0 == b.0);
        }
        let mut padding = rounding.map_or(0, |step| (-seconds(&span)).rem_euclid(step.as_secs()));
        rounded += seconds(&span) + padding;
        ungrouped += usize::from(shares.is_empty());
        for (key, name, part) in shares {
            if grouping == Grouping::Event {
                singles.push(Group { name, times: Some(event.times), seconds: seconds(&part) + padding, count: 1 });
                continue;
            }
            let group = groups.entry(key).or_default();
            // A person may be named in only some of their meetings.
            if name.len() > group.name.len() {
                group.name = name;
            }
            (group.seconds, group.count) = (group.seconds + seconds(&part) + padding, group.count + 1);
            // An event that is split between days is rounded on the first.
            if grouping.splits_events() {
                padding = 0;
            }
        }
        all.push(span);
    }
    let start = |group: &Group| group.times.map(|it| it.instants(window.zone()).0.max(window.start()));
    singles
        .sort_unstable_by(|a, b| start(a).cmp(&start(b)).then_with(|| (&a.name, a.seconds).cmp(&(&b.name, b.seconds))));
    let mut groups = if grouping == Grouping::Event { singles } else { groups.into_values().collect() };
    if !grouping.is_by_time() {
        groups.sort_by_key(|group| -group.seconds);
    }
    let count = all.len();
    let seconds = rounding.map_or_else(|| spans::merged(all).iter().map(seconds).sum(), |_| rounded);
    Totals { count, seconds, groups, ungrouped, warnings }
}

/// The key and the name of each group that the event counts in, with the part of it that does.
fn shares(catalog: &Catalog<'_>, event: &Counted<'_>, span: &Span, grouping: Grouping) -> Vec<(String, String, Span)> {
    let whole = |name: &str| (name.to_lowercase(), name.to_owned(), span.clone());
    let viewer = &catalog.settings.zone;
    let in_periods = |first_day: fn(Date) -> Date, longest: i64, form: &str| {
        let next = |day: &Date| Some(first_day(zone::add_days(*day, longest))).filter(|next| next > day);
        let days = std::iter::successors(Some(first_day(viewer.to_datetime(span.start).date())), next);
        let begin = |day: Date| zone::start_of_day(day, viewer);
        let part = |day: Date| {
            let name = day.strftime(form).to_string();
            (name.clone(), name, begin(day).max(span.start)..next(&day).map_or(span.end, begin).min(span.end))
        };
        days.take_while(|day| begin(*day) < span.end || begin(*day) <= span.start).map(part).collect()
    };
    match grouping {
        Grouping::Calendar => vec![whole(event.calendar)],
        Grouping::Title | Grouping::Event => vec![whole(event.title)],
        Grouping::Day => in_periods(|day| day, 1, "%F"),
        Grouping::Weekday => in_periods(|day| day, 1, "%a"),
        Grouping::Category => {
            event.details.iter().flat_map(|details| &details.categories).map(|name| whole(name)).collect()
        }
        Grouping::Person => (event.details.into_iter().flat_map(|details| catalog.others_in(details)))
            .filter(|(_, has_declined)| !has_declined)
            .map(|(person, _)| (people::key(person), person.to_string(), span.clone()))
            .collect(),
        Grouping::Week => {
            in_periods(|day| zone::add_days(day, -i64::from(day.weekday().to_monday_zero_offset())), 7, "%F")
        }
        Grouping::Month => in_periods(Date::first_of_month, 31, "%Y-%m"),
    }
}

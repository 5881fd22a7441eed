//! The gaps between busy events, within working hours.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{Error, Result, Status, Times, Window, zone};

use super::Questions;
use super::colleagues::{Diary, Unknown};
use super::gaps::Gaps;
use super::recurring_gaps::{self, Every};
use crate::access::catalog::Catalog;
use crate::access::gate::Entry;
use crate::sources::need::Need;
use crate::times::spans;
use crate::times::working_hours::{OtherZone, TimeOfDay, WorkingHours};

pub struct FreeTimeRequest {
    pub window: Window,
    pub duration: SignedDuration,
    /// In place of that of the preferences.
    pub buffer: Option<SignedDuration>,
    pub day_start: Option<TimeOfDay>,
    pub day_end: Option<TimeOfDay>,
    pub includes_weekends: bool,
    pub other_zones: Vec<OtherZone>,
    pub calendars: Vec<String>,
    /// Names or addresses.
    pub attendees: Vec<String>,
    /// Whether the user has to be free too.
    pub includes_user: bool,
    pub every: Option<Every>,
}

/// A whole gap, at least as long as was asked.
#[derive(Debug)]
pub struct FreeSlot {
    pub times: Times,
    /// For a time that is free again and again: how often, and the last day.
    pub repeats: Option<(usize, Date)>,
    /// The other zones that it concerns: those asked for, the user's on a trip, and the colleagues'.
    pub zones: Vec<TimeZone>,
    /// The titles of that day's all-day events, such as a birthday.
    pub all_day: Vec<String>,
}

#[derive(Debug, Default)]
pub struct FreeTime {
    pub slots: Vec<FreeSlot>,
    /// The user's hours, unless only the attendees' count.
    pub hours: Option<WorkingHours>,
    /// The days that have working hours ahead, and are not days off.
    pub searched: BTreeSet<Date>,
    /// Those that would have had working hours, each with a title.
    pub days_off: BTreeMap<Date, String>,
    /// If there are no slots, the condition that removed the last one.
    pub reason: Option<String>,
    /// The attendees whose times are allowed for.
    pub checked: Vec<String>,
    /// The attendees' hours, in words.
    pub their_hours: Vec<String>,
    pub unknown: Vec<Unknown>,
    pub warnings: Vec<String>,
}

/// One request, with all that has been looked up for it.
struct Search<'s> {
    request: &'s FreeTimeRequest,
    catalog: &'s Catalog<'s>,
    now: Timestamp,
    hours: WorkingHours,
    entries: Vec<Entry>,
    diaries: Vec<Diary>,
    free: FreeTime,
}

impl Questions<'_> {
    pub fn free_time(&self, request: &FreeTimeRequest) -> Result<FreeTime> {
        if !request.includes_user && request.attendees.is_empty() {
            return Err(Error::invalid(
                "include_me: false leaves nobody to find time for. Give attendees, or leave it out",
            ));
        }
        let days_off = Need::named_only(&self.shared.preferences.read()?.days_off);
        let need = if request.attendees.is_empty() { Need::named(&request.calendars).and(days_off) } else { Need::ALL };
        let catalog = self.catalog(&need.or_copies())?.heeding(&request.calendars)?;
        let (preferences, window) = (catalog.preferences()?, &request.window);
        let every_day = request.includes_weekends.then(|| Weekday::Monday.cycle_forward().take(7).collect());
        let hours = catalog.working_hours()?.with(every_day, request.day_start, request.day_end)?;
        let people = request.attendees.iter().map(|text| self.person_called(&catalog, text));
        let people = people.collect::<Result<Vec<_>>>().map_err(|error| error.about("attendees"))?;

        let mut selected = catalog.select(&request.calendars)?;
        // The user's own ignored calendars are still listed, because their all-day events become hints.
        selected.retain(|calendar| request.includes_user && !(calendar.ignored && calendar.calendar.is_someone_elses));
        // An event just outside the window can reach in with its buffer, and so can the hours of a day abroad.
        let reaches_out =
            !buffer(request, &catalog).is_zero() || window.dates().any(|day| preferences.zone_away(day).is_some());
        let listed = if reaches_out || !request.includes_user { &window.widened(2) } else { window };
        let gathered = catalog.occurrences(&selected, listed)?;
        // Days that a copy lacks must not look free beside those that it has.
        if let Some(gap) = gathered.shortfalls.first() {
            return Err(Error::unavailable(format!("{gap}. Ask only about those days")));
        }
        let mut free = FreeTime { warnings: [catalog.warnings(), gathered.warnings()].concat(), ..FreeTime::default() };
        if request.includes_user {
            let (days_off, gap) = catalog.known_days_off(window)?;
            free.days_off = days_off;
            free.warnings.extend(gap);
            free.days_off.retain(|day, _| hours.has(day.weekday()));
        }
        let diaries = catalog.diaries(&people, listed);
        Search {
            request,
            catalog: &catalog,
            now: next_minute(self.now()),
            hours,
            entries: gathered.entries,
            diaries,
            free,
        }
        .run()
    }
}

fn buffer(request: &FreeTimeRequest, catalog: &Catalog<'_>) -> SignedDuration {
    let usual = catalog.preferences().ok().and_then(|it| it.buffer_minutes).filter(|_| request.includes_user);
    request.buffer.unwrap_or(SignedDuration::from_mins(usual.unwrap_or(0).into()))
}

impl Search<'_> {
    fn run(mut self) -> Result<FreeTime> {
        let mut left = self.within_hours()?;
        let (zone, buffer) = (self.request.window.zone(), buffer(self.request, self.catalog));
        let padded = |(start, end)| zone::later(start, -buffer)..zone::later(end, buffer);
        // What has passed does not stand in the way of a time that is wanted from now on.
        let is_ahead = |busy: &Range<Timestamp>| busy.end > self.now;
        let own =
            self.entries.iter().filter(|entry| entry.inner.blocks_time).map(|entry| padded(entry.times.instants(zone)));
        left.remove(own.filter(is_ahead), "the user's own events leave");
        for Diary { person, busy, .. } in &self.diaries {
            match busy {
                Ok(busy) => {
                    let theirs = busy.iter().map(|it| padded((it.start, it.end))).filter(is_ahead);
                    left.remove(theirs, &format!("the busy times of {person} then leave"));
                    self.free.checked.push(person.to_string());
                }
                Err(why) => self.free.unknown.push(Unknown { person: person.clone(), why: why.clone() }),
            }
        }
        if let Some(Unknown { person, why }) =
            self.free.unknown.first().filter(|_| !self.request.includes_user && self.free.checked.is_empty())
        {
            return Err(Error::unavailable(format!("it is not known when {person} is free: {why}")));
        }

        let found = match self.request.every {
            Some(every) => self.recurring(every, &left.gaps),
            None => left.gaps.into_iter().map(|gap| vec![gap]).collect(),
        };
        let reason = left
            .emptied_by
            .or_else(|| found.is_empty().then(|| "no time of day is free on all of these days".to_owned()));
        Ok(FreeTime { slots: found.iter().map(|gaps| self.slot(gaps)).collect(), reason, ..self.free })
    }

    /// The time ahead in which everybody is at work.
    fn within_hours(&mut self) -> Result<Gaps> {
        let (request, preferences) = (self.request, self.catalog.preferences()?);
        let (window, zone) = (&request.window, request.window.zone());
        let on = |day| match request.includes_user {
            true => preferences.periods_on(day, &self.hours, zone),
            false => self.hours.periods_on(day, zone),
        };
        let theirs_alone = self.diaries.iter().find_map(|it| it.hours.as_ref());
        let theirs_alone =
            theirs_alone.filter(|_| !request.includes_user && request.day_start.or(request.day_end).is_none());
        let periods: Vec<Range<Timestamp>> = theirs_alone
            .map_or_else(|| window.dates().flat_map(on).collect(), |(hours, zone)| hours.periods(window, zone));
        let ahead =
            periods.iter().filter(|it| it.end > self.now).map(|it| zone.to_datetime(it.start.max(self.now)).date());
        self.free.searched = ahead.filter(|day| !self.free.days_off.contains_key(day)).collect();
        let mut left = Gaps::new(periods, request.duration);
        if request.every.is_none() {
            left.remove(Some(Timestamp::MIN..self.now), "what is left of these days from now on has");
        }
        left.remove(self.free.days_off.keys().copied().flat_map(on), "the user's days off leave");
        self.free.hours = theirs_alone.is_none().then(|| self.hours.clone());

        for OtherZone { zone: other, hours } in &request.other_zones {
            let hours = self.hours.with(None, hours.map(|hours| hours.0), hours.map(|hours| hours.1))?;
            let condition = format!("the working hours in {} ({hours}) leave", zone::name(other));
            left.remove(spans::outside(hours.periods(&window.widened(3), other)), &condition);
        }
        let mut unknown = Vec::new();
        for diary @ Diary { person, hours, busy } in &self.diaries {
            let Some(((hours, zone), off)) = hours.as_ref().zip(diary.off_hours(window)) else {
                unknown.extend(busy.is_ok().then(|| person.to_string()));
                continue;
            };
            let described = format!("{hours} in {}", zone::name(zone));
            left.remove(off, &format!("the working hours of {person} ({described}) leave"));
            self.free.their_hours.push(format!("{person}: {described}"));
        }
        if !unknown.is_empty() && request.other_zones.is_empty() {
            self.free.warnings.push(format!(
                "the working hours of {} are not known, so a slot may be in their night. The preferences can hold them, under people",
                unknown.join(", ")
            ));
        }
        Ok(left)
    }

    /// The times that are free every time, each with its occurrences from now on.
    fn recurring(&mut self, every: Every, gaps: &[Range<Timestamp>]) -> Vec<Vec<Range<Timestamp>>> {
        let (window, zone) = (&self.request.window, self.request.window.zone());
        let find = |skips_days_off: bool| {
            let counts = |day: &Date| {
                zone::end_of_day(*day, zone) > self.now
                    && (every == Every::Week || self.hours.has(day.weekday()))
                    && !(skips_days_off && self.free.days_off.contains_key(day))
            };
            let mut runs = BTreeMap::<_, Vec<_>>::new();
            for day in window.dates().filter(counts) {
                runs.entry((every == Every::Week).then(|| day.weekday().to_monday_zero_offset()))
                    .or_default()
                    .push(day);
            }
            let mut found: Vec<_> = runs
                .values()
                .flat_map(|days| recurring_gaps::on_all(gaps, days, zone, self.request.duration))
                .collect();
            found.iter_mut().for_each(|times| times.retain(|it| it.start >= self.now));
            found.retain(|times| !times.is_empty());
            found.sort_by_key(|times| times[0].start);
            found
        };
        let found = find(every == Every::Workday);
        if !found.is_empty() || every == Every::Workday {
            return found;
        }
        let found = find(true);
        let warning = "no time is free in every week, so these slots leave out the days off; skip_days_off does the same for a series";
        self.free.warnings.extend((!found.is_empty()).then(|| warning.to_owned()));
        found
    }

    /// `gaps` are its occurrences, of which there is at least one.
    fn slot(&self, gaps: &[Range<Timestamp>]) -> FreeSlot {
        let (request, zone) = (self.request, self.request.window.zone());
        let times = Times::Timed { start: gaps[0].start, end: gaps[0].end };
        let (first, last) = times.days(zone);
        let days = Window::new(first, last, zone.clone());
        let is_hint = |entry: &&Entry| {
            entry.times.is_all_day()
                && entry.id.is_some()
                && entry.status != Status::Declined
                && days.overlaps(&entry.times)
        };
        let hints = self.entries.iter().filter(|_| request.every.is_none()).filter(is_hint);
        let mut all_day: Vec<_> = hints.map(|it| it.title.clone()).collect();
        all_day.sort();
        all_day.dedup();

        let preferences = self.catalog.preferences().ok().filter(|_| request.includes_user);
        let abroad = days
            .widened(1)
            .dates()
            .find_map(|day| preferences?.zone_away(day).filter(|it| it.to_datetime(gaps[0].start).date() == day));
        let mut zones: Vec<_> = request.other_zones.iter().map(|it| it.zone.clone()).collect();
        for other in abroad.into_iter().chain(self.diaries.iter().filter_map(|it| Some(&it.hours.as_ref()?.1))) {
            let is_news = !zones.contains(other) && other.to_offset(gaps[0].start) != zone.to_offset(gaps[0].start);
            zones.extend(is_news.then(|| other.clone()));
        }
        let repeats = request.every.map(|_| (gaps.len(), zone.to_datetime(gaps[gaps.len() - 1].start).date()));
        FreeSlot { times, repeats, zones, all_day }
    }
}

pub(crate) fn next_minute(now: Timestamp) -> Timestamp {
    let rounding = jiff::TimestampRound::new().smallest(jiff::Unit::Minute).mode(jiff::RoundMode::Ceil);
    now.round(rounding).unwrap_or(now)
}

//! The user's days as they are.

mod beside;
mod problem;
mod reason;

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::{Date, DateTime, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{Error, Person, Result, Times, Window, zone};

use super::wish::Wish;
use crate::access::catalog::Catalog;
use crate::access::gate::Entry;
use crate::links::{Anchor, Block, Homes};
use crate::preferences::Preferences;
use crate::questions::colleagues::Diary;
use crate::questions::free_time::next_minute;
use crate::times::spans::{merged, within, without};
use crate::times::working_hours::WorkingHours;
use crate::write::plan_request::PlanRequest;
use crate::write::workspace::Workspace;

/// How far back blocks are looked for that have passed with their task unfinished.
const DAYS_BACK: i64 = 28;
/// How far from the plan a task's other blocks are looked for.
const DAYS_AHEAD: i64 = 366;
/// As many as Microsoft answers for at once.
const MAX_GUESTS: usize = 20;

type Stretches = Vec<Range<Timestamp>>;

pub struct Scene<'c> {
    catalog: &'c Catalog<'c>,
    preferences: &'c Preferences,
    pub window: Window,
    /// The next whole minute.
    pub now: Timestamp,
    hours: WorkingHours,
    /// With the usual hours on the days that have none.
    hours_of_any_day: WorkingHours,
    pub days_off: BTreeMap<Date, String>,
    /// In order. They reach a little beyond the window.
    pub entries: Vec<Entry>,
    /// The blocks of this plan that touch an event.
    fixed: Vec<(Range<Timestamp>, Anchor)>,
    diaries: Vec<Diary>,
}

impl<'c> Scene<'c> {
    /// Fails unless every calendar answers, since a block could otherwise land on a meeting.
    pub fn new(request: &PlanRequest, homes: &Homes, workspace: &mut Workspace<'c>) -> Result<Self> {
        let (catalog, viewer) = (workspace.catalog, &workspace.context.zone);
        let (window, now) =
            (Window::new(request.first, request.last, viewer.clone()), next_minute(workspace.context.now));
        if window.end() <= now {
            return Err(Error::invalid("those days have passed. Give a later end_date"));
        }
        let (mut first, mut last) = (request.first, request.last);
        if request.replans || request.items.iter().any(|item| item.task.is_some()) {
            // A task may have blocks in other weeks.
            let days = homes.0.iter().filter(|home| home.is_of_a_task).map(|home| home.day);
            last = days.filter(|day| zone::days_between(request.last, *day) <= DAYS_AHEAD).fold(last, Date::max);
            first = first.min(zone::add_days(workspace.today(), if request.replans { -DAYS_BACK } else { 0 }));
        }
        let listed =
            Window::new(first.max(zone::add_days(request.first, -DAYS_AHEAD)), last, viewer.clone()).widened(2);
        let calendars: Vec<_> =
            catalog.calendars.iter().filter(|it| !(it.ignored && it.calendar.is_someone_elses)).collect();
        let (ignored, own): (Vec<_>, Vec<_>) = calendars.into_iter().partition(|it| it.ignored);
        let mut gathered = catalog.occurrences(&own, &listed)?;
        let outages: Vec<_> = catalog.failure_texts().chain(gathered.outages).collect();
        if !outages.is_empty() {
            let causes = outages.join("; ");
            return Err(Error::unavailable(format!(
                "nothing was planned, because it is not known when the user is free: {causes}"
            )));
        }
        // Blocks may have been put in such a calendar by name.
        let writable: Vec<_> = ignored.into_iter().filter(|it| it.check_writable().is_ok()).collect();
        gathered.entries.extend(catalog.occurrences(&writable, &listed).into_iter().flat_map(|it| it.entries));
        gathered.entries.sort_by_cached_key(|it| (it.times.instants(viewer), it.series()));
        workspace.warnings.extend([gathered.floods, gathered.flaws].concat());

        let hours = catalog.working_hours()?;
        Ok(Self {
            catalog,
            preferences: catalog.preferences()?,
            days_off: catalog.days_off(&window)?,
            hours_of_any_day: hours.with(Some(Weekday::Monday.cycle_forward().take(7).collect()), None, None)?,
            hours,
            window,
            now,
            entries: gathered.entries,
            fixed: Vec::new(),
            diaries: Vec::new(),
        })
    }

    pub fn ask_about_guests(&mut self, wishes: &[Wish], workspace: &mut Workspace<'_>) -> Result<()> {
        let mut people: Vec<Person> = Vec::new();
        for guest in wishes.iter().flat_map(|wish| &wish.guests) {
            people.extend((!people.iter().any(|it| it.is(guest))).then(|| guest.clone()));
        }
        if people.len() > MAX_GUESTS {
            return Err(Error::invalid(format!(
                "a plan allows for at most {MAX_GUESTS} attendees. Plan fewer meetings at a time"
            )));
        }
        self.diaries = self.catalog.diaries(&people, &self.window.widened(1));
        for Diary { person, busy, hours } in &self.diaries {
            workspace.warnings.extend(match (busy, hours) {
                (Err(why), _) => {
                    Some(format!("it is not known when {person} is free, so the plan ignores them: {why}"))
                }
                (_, None) => {
                    Some(format!("the working hours of {person} are not known, so a block may be in their night"))
                }
                _ => None,
            });
        }
        Ok(())
    }

    pub fn blocks(&self) -> impl Iterator<Item = (&Entry, &Block)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.inner.link.as_ref()?.block()?)))
    }

    pub fn times_of(&self, entry: &Entry) -> Range<Timestamp> {
        let (start, end) = entry.times.instants(self.window.zone());
        start..end
    }

    fn zone_on(&self, day: Date) -> &TimeZone {
        self.preferences.zone_away(day).unwrap_or(self.window.zone())
    }

    /// Wherever the user is then.
    pub fn clock_at(&self, moment: Timestamp) -> DateTime {
        self.zone_on(self.window.zone().to_datetime(moment).date()).to_datetime(moment)
    }

    pub fn bounds_of(&self, day: Date) -> Range<Timestamp> {
        zone::start_of_day(day, self.zone_on(day))..zone::end_of_day(day, self.zone_on(day))
    }

    pub fn index_of(&self, day: Date) -> usize {
        zone::days_between(self.window.first(), day) as usize
    }

    pub fn workdays_in_a_week(&self) -> usize {
        Weekday::Monday.cycle_forward().take(7).filter(|day| self.hours.has(*day)).count()
    }

    /// An overdue task has none.
    pub fn deadline(&self, wish: &Wish) -> Option<Timestamp> {
        wish.block.terms.by.or(wish.due.filter(|due| *due > self.now))
    }

    pub fn is_within_limits(&self, entry: &Entry, wish: &Wish) -> bool {
        let times = self.times_of(entry);
        wish.block.terms.not_before.is_none_or(|it| it <= times.start)
            && self.deadline(wish).is_none_or(|it| times.end <= it)
    }

    fn hours_on(&self, day: Date, wish: &Wish) -> Stretches {
        let (terms, zone) = (&wish.block.terms, self.zone_on(day));
        let hours =
            terms.window.map_or_else(|| self.hours_of_any_day.periods_on(day, zone), |it| vec![it.on(day, zone)]);
        let limits = terms.not_before.unwrap_or(self.now).max(self.now)..self.deadline(wish).unwrap_or(Timestamp::MAX);
        within(merged(hours), merged(vec![limits]))
    }

    /// Those on which some of its hours are still ahead. Hours of its own also hold where no workday is among them.
    pub fn days_for(&self, wish: &Wish) -> Vec<Date> {
        let (terms, all): (_, Vec<_>) =
            (&wish.block.terms, self.window.dates().filter(|day| !self.hours_on(*day, wish).is_empty()).collect());
        let is_workday = |day: &Date| self.hours.has(day.weekday()) && !self.days_off.contains_key(day);
        let workdays: Vec<_> = all.iter().copied().filter(is_workday).collect();
        if terms.any_day || (terms.window.is_some() && !terms.is_habit && workdays.is_empty()) { all } else { workdays }
    }

    fn buffer(&self) -> SignedDuration {
        SignedDuration::from_mins(self.preferences.buffer_minutes.unwrap_or(0).into())
    }

    /// What has passed does not stand in the way.
    fn padded(&self, times: impl Iterator<Item = Range<Timestamp>>) -> Stretches {
        let padded = times.map(|it| zone::later(it.start, -self.buffer())..zone::later(it.end, self.buffer()));
        merged(padded.filter(|it| it.end > self.now).collect())
    }

    /// When its guests are busy with something else, or not at work.
    fn taken_by_guests(&self, wish: &Wish) -> Stretches {
        let own = Vec::from_iter(wish.moves.as_ref().map(|it| self.times_of(it)));
        let taken = |diary: &Diary| {
            let is_new = wish.invited.iter().any(|it| it.is(&diary.person));
            let busy =
                without(merged(diary.busy.clone().unwrap_or_default()), if is_new { Vec::new() } else { own.clone() });
            [self.padded(busy.into_iter()), diary.off_hours(&self.window).unwrap_or_default()].concat()
        };
        merged(
            self.diaries
                .iter()
                .filter(|it| wish.guests.iter().any(|guest| guest.is(&it.person)))
                .flat_map(taken)
                .collect(),
        )
    }

    /// Notes that this change moves or removes the entry at `index`.
    pub fn retime(&mut self, index: usize, times: Option<Times>) {
        let entry = &mut self.entries[index];
        match times {
            Some(times) => entry.times = times,
            None => (entry.inner.blocks_time, entry.inner.link) = (false, None),
        }
    }
}

//! The gaps between busy events, within working hours.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use model::{Result, Status, Times, Window, zone};

use super::Questions;
use crate::access::gate::Entry;
use crate::questions::colleagues::Unknown;
use crate::questions::gather::Gathered;
use crate::sources::survey::Need;
use crate::times::spans::{merged, without};
use crate::times::working_hours::{OtherZone, WorkingHours};

pub struct FreeTimeRequest {
    pub window: Window,
    pub duration: SignedDuration,
    pub buffer: SignedDuration,
    pub hours: WorkingHours,
    pub other_zones: Vec<OtherZone>,
    pub calendars: Vec<String>,
    /// Names or addresses.
    pub attendees: Vec<String>,
}

/// A whole gap, at least as long as was asked.
#[derive(Debug)]
pub struct FreeSlot {
    pub times: Times,
    /// The titles of that day's all-day events, such as a holiday.
    pub all_day: Vec<String>,
}

#[derive(Debug, Default)]
pub struct FreeTime {
    pub slots: Vec<FreeSlot>,
    /// If there are no slots, the condition that removed the last one.
    pub reason: Option<String>,
    /// The attendees whose times are allowed for.
    pub checked: Vec<String>,
    pub unknown: Vec<Unknown>,
    pub warnings: Vec<String>,
}

/// What is left after each condition.
struct Gaps {
    gaps: Vec<Range<Timestamp>>,
    duration: SignedDuration,
    emptied_by: Option<String>,
}

impl Gaps {
    fn remove(&mut self, taken: impl IntoIterator<Item = Range<Timestamp>>, condition: &str) {
        self.gaps = without(std::mem::take(&mut self.gaps), merged(taken.into_iter().collect()));
        let longest = self.gaps.iter().map(|gap| gap.start.duration_until(gap.end)).max();
        self.gaps.retain(|gap| gap.start.duration_until(gap.end) >= self.duration);
        if self.gaps.is_empty() && self.emptied_by.is_none() {
            let left = longest
                .map_or("no time".to_owned(), |longest| format!("at most {} minutes at a stretch", longest.as_mins()));
            self.emptied_by = Some(format!("{condition} {left}"));
        }
    }
}

impl Questions<'_> {
    pub fn free_time(&self, request: &FreeTimeRequest) -> Result<FreeTime> {
        let (window, zone) = (&request.window, request.window.zone());
        let need = if request.attendees.is_empty() { Need::named(&request.calendars) } else { Need::ALL };
        let catalog = self.catalog(&need)?.heeding(&request.calendars)?;
        let people = request.attendees.iter().map(|text| self.person_called(&catalog, text));
        let people = people.collect::<Result<Vec<_>>>().map_err(|error| error.about("attendees"))?;
        let mut selected = catalog.select(&request.calendars)?;
        // The user's own ignored calendars are still listed, because their all-day events, such as holidays, become
        // hints.
        selected.retain(|calendar| !(calendar.ignored && calendar.calendar.is_someone_elses));
        // An event just outside the window can reach in with its buffer.
        let wider = window.widened(2);
        let listed = if request.buffer.is_zero() { window } else { &wider };
        let Gathered { entries, outages, flaws } = catalog.occurrences(&selected, listed)?;
        let mut free = FreeTime { warnings: [catalog.warnings(), outages, flaws].concat(), ..FreeTime::default() };

        let hours = request.hours.periods(window.first(), window.last(), zone);
        let mut left = Gaps { gaps: hours, duration: request.duration, emptied_by: None };
        left.remove([], "the working hours on these days leave");
        left.remove(Some(Timestamp::MIN..next_minute(self.now())), "what is left of these days from now on has");
        for OtherZone { zone: other, hours } in &request.other_zones {
            let hours = request.hours.with(None, hours.map(|hours| hours.0), hours.map(|hours| hours.1))?;
            let at_work = hours.periods(wider.first(), wider.last(), other);
            let condition = format!("the working hours in {} ({hours}) leave", zone::name(other));
            left.remove(without(Vec::from_iter(Some(Timestamp::MIN..Timestamp::MAX)), at_work), &condition);
        }
        let padded = |(start, end)| zone::later(start, -request.buffer)..zone::later(end, request.buffer);
        let busy = entries.iter().filter(|entry| entry.inner.blocks_time);
        left.remove(busy.map(|entry| padded(entry.times.instants(zone))), "the user's own events leave");
        for (person, answer) in people.iter().zip(catalog.busy_times(&people, listed)) {
            match answer {
                Ok(busy) => {
                    left.remove(
                        busy.iter().map(|it| padded((it.start, it.end))),
                        &format!("the busy times of {person} then leave"),
                    );
                    free.checked.push(person.to_string());
                }
                Err(unknown) => free.unknown.push(unknown),
            }
        }

        let is_hint =
            |entry: &&Entry| entry.times.is_all_day() && entry.id.is_some() && entry.status != Status::Declined;
        let hints: Vec<_> = entries.iter().filter(is_hint).collect();
        let slot = |Range { start, end }| {
            let times = Times::Timed { start, end };
            let (first, last) = times.days(zone);
            let days = Window::new(first, last, zone.clone());
            let mut all_day: Vec<_> =
                hints.iter().filter(|it| days.overlaps(&it.times)).map(|it| it.title.clone()).collect();
            all_day.sort();
            all_day.dedup();
            FreeSlot { times, all_day }
        };
        Ok(FreeTime { slots: left.gaps.into_iter().map(slot).collect(), reason: left.emptied_by, ..free })
    }
}

fn next_minute(now: Timestamp) -> Timestamp {
    let rounding = jiff::TimestampRound::new().smallest(jiff::Unit::Minute).mode(jiff::RoundMode::Ceil);
    now.round(rounding).unwrap_or(now)
}

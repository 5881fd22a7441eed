//! From a series to its occurrences.

use std::sync::Arc;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use model::zone::days_between;
use model::{CalendarId, Event, Length, Occurrence, Rule, Slot, Times, When, Window};

use crate::series::{CLOCK_SLACK, Original, Override, Series};
use crate::vevent::Vevent;

/// Bounds the work on a series whose exclusions eat nearly all that its rule generates.
const MAX_CANDIDATES: usize = 1_000_000;

/// One occurrence of a [`Series`].
#[derive(Clone, Debug)]
pub struct Instance<'s> {
    series: &'s Series,
    /// Where its fields come from.
    pub(crate) vevent: &'s Vevent,
    /// Its start before any override, on the master's clock.
    pub(crate) original: When,
    pub(crate) start: When,
    pub(crate) length: Length,
}

impl Instance<'_> {
    pub fn slot(&self) -> Option<Slot> {
        self.series.repeats().then(|| self.original.slot())
    }

    /// The slot of the edited occurrence that its fields come from. `None` if they are the series' own.
    pub fn edited_at(&self) -> Option<Slot> {
        self.series.slot_of(self.vevent)
    }

    pub fn times(&self, viewer: &TimeZone) -> Times {
        Times::new(&self.start, self.length, viewer)
    }

    pub fn occurrence(&self, calendar: &CalendarId, viewer: &TimeZone) -> Occurrence {
        Occurrence {
            calendar: calendar.clone(),
            series: self.series.key.clone(),
            uid: None,
            slot: self.slot(),
            times: self.times(viewer),
            summary: Arc::clone(&self.vevent.summary),
            details: None,
        }
    }

    pub fn event(&self, calendar: &CalendarId, viewer: &TimeZone) -> Event {
        self.event_of_series(calendar, viewer, self.series.any_private(), self.series.skipped())
    }

    /// What holds for the whole series is passed in, since finding it out takes a pass over all of its edits.
    pub fn event_of_series(
        &self,
        calendar: &CalendarId,
        viewer: &TimeZone,
        any_private: bool,
        skipped: Vec<Slot>,
    ) -> Event {
        let rule = self.series.recurrence().and_then(|recurrence| recurrence.rules.first());
        Event {
            occurrence: self.occurrence(calendar, viewer),
            start: self.start.clone(),
            details: self.vevent.details(viewer),
            recurrence: rule.map(Rule::to_string),
            is_first: self.series.master.as_ref().is_none_or(|master| master.start.slot() == self.original.slot()),
            began: self.series.master.as_ref().map(|master| master.start.clone()),
            any_private,
            skipped,
        }
    }
}

impl Series {
    /// The RANGE=THISANDFUTURE override that governs `slot`, if any.
    pub(crate) fn range_over(&self, slot: Slot) -> Option<&Override> {
        let earlier = &self.overrides[..self.overrides.partition_point(|replacement| replacement.slot <= slot)];
        earlier.iter().rfind(|replacement| replacement.this_and_future)
    }

    fn replaced<'s>(&'s self, replacement: &'s Override) -> Option<Instance<'s>> {
        let Override { vevent, original, .. } = replacement;
        let instance = Instance {
            series: self,
            vevent,
            original: original.clone(),
            start: vevent.start.clone(),
            length: vevent.length,
        };
        (!vevent.is_cancelled() && !self.is_excluded(original)).then_some(instance)
    }

    fn unreplaced<'s>(
        &'s self,
        master: &'s Vevent,
        range: Option<&'s Override>,
        original: Original,
    ) -> Option<Instance<'s>> {
        let (vevent, start, length) = match range {
            Some(range) => {
                let moved = range.start_on_series_clock();
                let start = moved.shifted(range.original.wall().duration_until(original.when.wall()));
                (&range.vevent, start, range.vevent.length)
            }
            None => (master, original.when.clone(), original.period.unwrap_or(master.length)),
        };
        (!original.excluded && !vevent.is_cancelled()).then_some(Instance {
            series: self,
            vevent,
            original: original.when,
            start,
            length,
        })
    }

    /// The occurrence at `slot`, or the first one.
    pub fn instance(&self, slot: Option<Slot>) -> Option<Instance<'_>> {
        let slot = slot.or_else(|| Some(self.master.as_ref()?.start.slot()))?;
        if let Some(replacement) = self.override_at(slot) {
            return self.replaced(replacement);
        }
        self.unreplaced(self.master.as_ref()?, self.range_over(slot), self.original_at(slot)?)
    }

    /// The earliest occurrences in `window`, at most `limit`, and whether there were more.
    pub fn instances(&self, window: &Window, limit: usize) -> (Vec<Instance<'_>>, bool) {
        match &self.master {
            Some(only) if !self.repeats() && !is_near(&only.start, only.length, window) => (Vec::new(), false),
            _ => self.instances_where(window, limit, &|_| true, &|_| true),
        }
    }

    pub(crate) fn instances_where(
        &self,
        window: &Window,
        limit: usize,
        wanted: &dyn Fn(&Vevent) -> bool,
        admits: &dyn Fn(&Times) -> bool,
    ) -> (Vec<Instance<'_>>, bool) {
        let is_listed = |instance: &Instance<'_>| {
            is_near(&instance.start, instance.length, window) && {
                let times = instance.times(window.zone());
                window.overlaps(&times) && admits(&times)
            }
        };
        let replacements = self.overrides.iter().filter(|replacement| wanted(&replacement.vevent));
        let mut found: Vec<_> =
            replacements.filter_map(|replacement| self.replaced(replacement)).filter(is_listed).collect();
        let Some(master) = &self.master else { return cut_to(found, limit, false, window) };
        if !self.repeats() {
            let only = Original { when: master.start.clone(), period: None, excluded: self.is_excluded(&master.start) };
            found.extend(self.unreplaced(master, None, only).filter(|only| wanted(master) && is_listed(only)));
            return (found, false);
        }

        let ranges: Vec<_> = self.overrides.iter().filter(|replacement| replacement.this_and_future).collect();
        let longest_period =
            self.recurrence().into_iter().flat_map(|recurrence| &recurrence.dates).filter_map(|(_, period)| *period);
        let longest_period = longest_period.map(Length::nominal).max().unwrap_or_default();
        let mut seen = foldhash::HashSet::default();
        let (mut budget, mut cut) = (MAX_CANDIDATES, false);
        for (index, range) in std::iter::once(None).chain(ranges.iter().copied().map(Some)).enumerate() {
            let vevent = range.map_or(master, |range| &range.vevent);
            if vevent.is_cancelled() || !wanted(vevent) {
                continue;
            }
            let next = ranges.get(index);
            let shift = range.map_or(SignedDuration::ZERO, Override::shift);
            let reach = vevent.length.nominal().max(longest_period).saturating_add(shift).saturating_add(CLOCK_SLACK);
            let from = window.first().at(0, 0, 0, 0).saturating_sub(reach);
            let to = window.last().at(23, 59, 59, 0).saturating_add(CLOCK_SLACK.saturating_sub(shift));
            let from = range.map_or(from, |range| from.max(range.original.wall()));
            let to = next.map_or(to, |next| to.min(next.original.wall()));
            if from > to {
                continue;
            }
            let mut taken = 0;
            for original in self.originals(from, to) {
                if budget == 0 || taken > limit {
                    cut = true;
                    break;
                }
                budget -= 1;
                let Some(instance) = self.unreplaced(master, range, original).filter(is_listed) else { continue };
                let slot = instance.original.slot();
                if self.override_at(slot).is_none() && seen.insert(slot) {
                    found.push(instance);
                    taken += 1;
                }
            }
        }
        cut_to(found, limit, cut, window)
    }

    /// Whether any occurrence is left.
    pub(crate) fn is_alive(&self) -> bool {
        self.first_slot().is_some()
    }

    /// Of the first occurrence that is left. `Some(None)` for an event that does not repeat.
    pub(crate) fn first_slot(&self) -> Option<Option<Slot>> {
        self.instances(&Window::all_time(TimeZone::UTC), 1).0.first().map(Instance::slot)
    }

    pub(crate) fn slot_of(&self, vevent: &Vevent) -> Option<Slot> {
        let original = &vevent.replaces.as_ref()?.original;
        Some(self.master.as_ref().map_or(original.clone(), |it| crate::zones::onto_clock(original, &it.start)).slot())
    }

    /// The occurrences that are deleted or cancelled, in order.
    pub fn skipped(&self) -> Vec<Slot> {
        // Checking each against the rule is only worth it for a list that a person reads.
        const MAX_CHECKED: usize = 200;
        let Some(recurrence) = self.recurrence() else { return Vec::new() };
        let on_days = recurrence.excluded_days.iter().take(MAX_CHECKED).flat_map(|day| {
            self.originals(day.at(0, 0, 0, 0), day.at(23, 59, 59, 0)).take(1).map(|original| original.when.slot())
        });
        let cancelled =
            self.overrides.iter().filter(|it| it.vevent.is_cancelled() && !it.this_and_future).map(|it| it.slot);
        let mut slots: Vec<_> = recurrence.excluded.iter().copied().chain(on_days).chain(cancelled).collect();
        slots.sort();
        slots.dedup();
        if slots.len() <= MAX_CHECKED {
            let has_original = self.original_finder(slots.len());
            slots.retain(|slot| has_original(*slot));
        }
        slots
    }
}

/// Most events are far from the window, which dates show without any zone arithmetic.
pub(crate) fn is_near(start: &When, length: Length, window: &Window) -> bool {
    const SLACK_DAYS: i64 = 4;
    let day = start.wall().date();
    days_between(window.last(), day) <= SLACK_DAYS
        && days_between(day, window.first()) <= SLACK_DAYS + length.nominal().as_hours() / 24
}

fn cut_to<'s>(mut found: Vec<Instance<'s>>, limit: usize, cut: bool, window: &Window) -> (Vec<Instance<'s>>, bool) {
    let too_many = found.len() > limit;
    found.sort_by_cached_key(|instance| instance.times(window.zone()).instants(window.zone()));
    found.truncate(limit);
    (found, cut || too_many)
}

impl Override {
    /// Its start, on the master's clock if both have a time zone.
    pub(crate) fn start_on_series_clock(&self) -> When {
        match (&self.vevent.start, &self.original) {
            (When::Zoned(..), When::Zoned(..)) => crate::zones::onto_clock(&self.vevent.start, &self.original),
            _ => self.vevent.start.clone(),
        }
    }

    /// How far it was moved on the wall clock.
    pub(crate) fn shift(&self) -> SignedDuration {
        self.original.wall().duration_until(self.start_on_series_clock().wall())
    }

    pub(crate) fn was_moved(&self) -> bool {
        !self.shift().is_zero() || self.vevent.start.is_date() != self.original.is_date()
    }
}

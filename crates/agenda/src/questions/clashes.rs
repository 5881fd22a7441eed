//! Which matches of a search take up the same time as other events. As in a list, only what may be seen of those counts.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Question, Result, Window, zone};

use super::overlaps::Taken;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::sighting::Sighting;
use crate::times::windows::{covering, covering_in_parts};

/// How many of the events that one overlaps are named.
const MAX_NAMED: usize = 10;
/// How many days are in memory at once, where listing is cheap.
const DAYS_AT_ONCE: i64 = 92;
/// How many days are listed for marks that nobody has asked for, where listing is costly.
const COSTLY_DAYS: i64 = 45;

pub(super) fn is_costly(calendars: &[&VisibleCalendar<'_>]) -> bool {
    calendars.iter().any(|calendar| calendar.source.backend.capabilities().needs_window)
}

/// The first and the last day of each match that takes up time.
fn days_taken(matches: &[Sighting<'_>], viewer: &TimeZone) -> impl Iterator<Item = (Date, Date)> {
    matches.iter().filter(|it| it.taken(viewer).is_some()).map(|it| it.times().days(viewer))
}

impl<'a> Catalog<'a> {
    /// Marks the matches that overlap events of `calendars`, and `names` those. Returns why some may be missing.
    pub(super) fn find_clashes(
        &self,
        matches: &mut [Sighting<'_>],
        calendars: &[&VisibleCalendar<'a>],
        names: bool,
    ) -> Result<Vec<String>> {
        let viewer = &self.settings.zone;
        let days = days_taken(matches, viewer);
        let windows = match is_costly(calendars) {
            true => covering(days, viewer),
            false => covering_in_parts(days, DAYS_AT_ONCE, viewer),
        };
        let mut gaps = Vec::new();
        for window in windows {
            let more = self.find_clashes_in(&window, matches, calendars, names)?;
            more.into_iter().for_each(|gap| gaps.extend((!gaps.contains(&gap)).then_some(gap)));
        }
        Ok(gaps)
    }

    /// For a search that is not about overlaps. Returns warnings about the matches that were not checked.
    pub(super) fn mark_clashes(
        &self,
        matches: &mut [Sighting<'_>],
        calendars: &[&VisibleCalendar<'a>],
        today: Date,
    ) -> Vec<String> {
        let outcome = match is_costly(calendars) {
            true => self.mark_nearest_clashes(matches, calendars, today),
            false => self.find_clashes(matches, calendars, false),
        };
        outcome.unwrap_or_else(|error| vec![format!("overlaps were not checked: {error}")])
    }

    /// Lists once: the days from the next match on, or else those up to the latest.
    fn mark_nearest_clashes(
        &self,
        matches: &mut [Sighting<'_>],
        calendars: &[&VisibleCalendar<'a>],
        today: Date,
    ) -> Result<Vec<String>> {
        let viewer = &self.settings.zone;
        let mut days: Vec<_> = days_taken(matches, viewer).collect();
        days.sort_unstable();
        let (all, Some((latest, _))) = (days.len(), days.last().copied()) else { return Ok(Vec::new()) };
        let next = days.iter().find(|(_, last)| *last >= today).map_or(latest, |(first, _)| *first);
        let from = next.min(zone::add_days(latest, -COSTLY_DAYS));
        days.retain(|(first, _)| (0..=COSTLY_DAYS).contains(&zone::days_between(from, *first)));
        let (first, last) = days.iter().fold((next, next), |all, own| (all.0.min(own.0), all.1.max(own.1)));
        let gaps = self.find_clashes_in(&Window::new(first, last, viewer.clone()), matches, calendars, false)?;
        let rest = (days.len() < all)
            .then(|| format!("overlaps are marked only from {first} to {last}; the filter overlaps checks all dates"));
        Ok(gaps.into_iter().chain(rest).collect())
    }

    /// For the matches that lie wholly within `window`.
    fn find_clashes_in(
        &self,
        window: &Window,
        matches: &mut [Sighting<'_>],
        calendars: &[&VisibleCalendar<'a>],
        names: bool,
    ) -> Result<Vec<String>> {
        let viewer = window.zone();
        let gathered = self.sightings(calendars, viewer, |_| Question::Occurrences(window.clone()))?;
        let mut others: Vec<_> = gathered.entries.iter().filter_map(|it| Some((it.taken(viewer)?, it))).collect();
        others.sort_by_key(|(span, _)| *span);
        let taken = Taken::new(others.iter().map(|(span, _)| *span));
        let place = |it: &Sighting<'_>| (it.series(), it.slot());
        let listed: HashSet<_> = others.iter().map(|(_, it)| place(it)).collect();
        for sighting in matches {
            let is_within = |(start, end): &_| window.start() <= *start && *end <= window.end();
            let Some(span) = sighting.taken(viewer).filter(is_within) else { continue };
            let own = Some(place(sighting)).filter(|own| listed.contains(own));
            // Of an event that two sources hold, the list may have kept the other copy.
            let is_itself = |it: &&Sighting<'_>| match &own {
                Some(own) => place(it) == *own,
                None => (it.title(), it.times()) == (sighting.title(), sighting.times()),
            };
            let during = taken.during(span).map(|at| others[at].1).filter(|it| !is_itself(it));
            let during: Vec<_> = during.take(if names { MAX_NAMED } else { 1 }).collect();
            sighting.overlaps = !during.is_empty();
            if names
                && sighting.overlaps
                && let Some(findings) = sighting.findings_mut()
            {
                findings.overlaps_with = during.iter().map(|it| Arc::new(self.entry_of(it, viewer))).collect();
            }
        }
        Ok([gathered.outages, gathered.shortfalls].concat())
    }
}

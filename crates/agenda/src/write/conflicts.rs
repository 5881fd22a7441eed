//! The busy events that a written event overlaps.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Window, zone};

use crate::catalog::Catalog;
use crate::gate::Entry;

/// How far ahead of the written occurrence a series is checked.
const SERIES_DAYS: i64 = 90;
const MAX_CONFLICTS: usize = 10;
/// Days this close are listed in one go, rather than asking every source again.
const NEARBY_DAYS: i64 = 62;

/// The fewest windows that cover all of `spans`, each a first and a last day.
pub(crate) fn covering(spans: impl Iterator<Item = (Date, Date)>, viewer: &TimeZone) -> Vec<Window> {
    let mut spans: Vec<_> = spans.collect();
    spans.sort();
    spans.dedup_by(|next, kept| {
        let is_near = zone::days_between(kept.1, next.0) <= NEARBY_DAYS;
        if is_near {
            kept.1 = kept.1.max(next.1);
        }
        is_near
    });
    spans.into_iter().map(|(first, last)| Window::new(first, last, viewer.clone())).collect()
}

impl Catalog<'_> {
    /// The conflicts of each written entry; with `true` beside it, of its series' next occurrences too.
    pub(crate) fn conflicts(&self, written: &[(&Entry, bool)], warnings: &mut Vec<String>) -> Vec<Vec<Entry>> {
        let viewer = &self.settings.zone;
        let reach = |(entry, series): &(&Entry, bool)| {
            let (first, last) = entry.times.days(viewer);
            (first, zone::add_days(last, if *series { SERIES_DAYS } else { 0 }))
        };
        let calendars: Vec<_> = self.calendars.iter().filter(|calendar| !calendar.ignored).collect();
        let mut blocking = Vec::new();
        let mut outages = self.warnings();
        for window in covering(written.iter().filter(|(entry, _)| entry.inner.blocks_time).map(reach), viewer) {
            match self.occurrences(&calendars, &window) {
                Ok(gathered) => {
                    blocking.extend(gathered.entries.into_iter().filter(|entry| entry.inner.blocks_time));
                    outages.extend(gathered.outages);
                }
                Err(error) => outages.push(format!("conflicts were not checked: {error}")),
            }
        }
        outages.retain(|outage| !warnings.contains(outage));
        outages.dedup();
        warnings.extend(outages);
        blocking.sort_by_key(|entry| entry.times.instants(viewer));

        let conflicts_of = |pair: &(&Entry, bool)| {
            let ((entry, series), (first, last)) = (*pair, reach(pair));
            let (own_id, window) = (entry.inner.id, Window::new(first, last, viewer.clone()));
            let is_sibling =
                |other: &Entry| (other.inner.id.calendar, other.inner.id.series) == (own_id.calendar, own_id.series);
            let is_own = |other: &Entry| is_sibling(other) && (series || other.inner.id.slot == own_id.slot);
            let own: Vec<_> = blocking
                .iter()
                .filter(|other| is_own(other) && window.overlaps(&other.times))
                .map(|own| own.times.instants(viewer))
                .collect();
            let overlaps = |other: &&Entry| {
                let (start, end) = other.times.instants(viewer);
                !is_own(other) && own.iter().any(|(own_start, own_end)| start < *own_end && end > *own_start)
            };
            blocking.iter().filter(overlaps).take(MAX_CONFLICTS + 1).cloned().collect::<Vec<_>>()
        };
        let mut all: Vec<_> = written.iter().map(conflicts_of).collect();
        if all.iter().any(|conflicts| conflicts.len() > MAX_CONFLICTS) {
            warnings.push(format!("only the first {MAX_CONFLICTS} conflicts of an event are shown"));
            all.iter_mut().for_each(|conflicts| conflicts.truncate(MAX_CONFLICTS));
        }
        all
    }
}

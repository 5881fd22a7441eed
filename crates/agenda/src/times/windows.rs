use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Window, zone};

/// Days this close are listed in one go, rather than asking every source again.
const NEARBY_DAYS: i64 = 62;
/// A longer window may take a provider more time than it has.
const LONGEST_DAYS: i64 = 2 * 366;

/// Few windows that cover all of `spans`, each a first and a last day.
pub(crate) fn covering(spans: impl Iterator<Item = (Date, Date)>, viewer: &TimeZone) -> Vec<Window> {
    covering_in_parts(spans, LONGEST_DAYS, viewer)
}

/// As [`covering`]. The spans of a window all begin within `longest_days`.
pub(crate) fn covering_in_parts(
    spans: impl Iterator<Item = (Date, Date)>,
    longest_days: i64,
    viewer: &TimeZone,
) -> Vec<Window> {
    let mut spans: Vec<_> = spans.collect();
    spans.sort();
    spans.dedup_by(|next, kept| {
        let is_near =
            zone::days_between(kept.1, next.0) <= NEARBY_DAYS && zone::days_between(kept.0, next.0) <= longest_days;
        if is_near {
            kept.1 = kept.1.max(next.1);
        }
        is_near
    });
    spans.into_iter().map(|(first, last)| Window::new(first, last, viewer.clone())).collect()
}

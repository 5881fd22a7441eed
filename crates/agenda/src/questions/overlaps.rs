//! Which of some events take up the same time.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::Times;

use crate::access::gate::Entry;

/// Sets `overlaps` on the entries. It uses only what a list shows, so the mark reveals nothing about an event that is
/// shown only as busy.
pub(crate) fn mark(entries: &mut [Entry], viewer: &TimeZone) {
    let taken = entries.iter().map(|entry| entry.inner.seems_to_block.then_some(entry.times));
    find(taken, viewer).into_iter().for_each(|index| entries[index].overlaps = true);
}

/// The positions of the times that overlap another. `None` stands for an event that takes up no time.
pub(crate) fn find(taken: impl Iterator<Item = Option<Times>>, viewer: &TimeZone) -> Vec<usize> {
    let mut spans: Vec<_> =
        taken.enumerate().filter_map(|(index, times)| Some((times?.instants(viewer), index))).collect();
    spans.retain(|((start, end), _)| start < end);
    spans.sort_unstable();
    let (mut found, mut latest_end) = (Vec::new(), Timestamp::MIN);
    for (at, ((start, end), index)) in spans.iter().enumerate() {
        if *start < latest_end || spans.get(at + 1).is_some_and(|((next, _), _)| next < end) {
            found.push(*index);
        }
        latest_end = latest_end.max(*end);
    }
    found
}

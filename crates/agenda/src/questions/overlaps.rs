//! Which of some events take up the same time.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::access::gate::Entry;

/// Sets `overlaps` on the entries. It uses only what a list shows, so the mark reveals nothing about an event that is
/// shown only as busy.
pub(crate) fn mark(entries: &mut [Entry], viewer: &TimeZone) {
    let taken = entries.iter().enumerate().filter(|(_, entry)| entry.inner.seems_to_block);
    let mut spans: Vec<_> = taken.map(|(index, entry)| (entry.times.instants(viewer), index)).collect();
    spans.retain(|((start, end), _)| start < end);
    spans.sort_unstable();
    let mut latest_end = Timestamp::MIN;
    for (at, ((start, end), index)) in spans.iter().enumerate() {
        if *start < latest_end || spans.get(at + 1).is_some_and(|((next, _), _)| next < end) {
            entries[*index].overlaps = true;
        }
        latest_end = latest_end.max(*end);
    }
}

/// Starts and ends, in which those during some time are found quickly.
pub(crate) struct Taken {
    spans: Vec<(Timestamp, Timestamp)>,
    /// The latest end up to each of them.
    reach: Vec<Timestamp>,
}

impl Taken {
    /// They must be in the order of their starts.
    pub fn new(spans: impl Iterator<Item = (Timestamp, Timestamp)>) -> Self {
        let (spans, mut latest): (Vec<_>, _) = (spans.collect(), Timestamp::MIN);
        let reach = spans.iter().map(|(_, end)| {
            latest = latest.max(*end);
            latest
        });
        Self { reach: reach.collect(), spans }
    }

    /// The positions of those that overlap this time, in order.
    pub fn during(&self, (start, end): (Timestamp, Timestamp)) -> impl Iterator<Item = usize> {
        let candidates = self.reach.partition_point(|it| *it <= start)..self.spans.partition_point(|it| it.0 < end);
        candidates.filter(move |at| self.spans[*at].1 > start)
    }
}

//! Events with the same title, times and rule, and which of them stays.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use model::{Event, ItemKinds, Result, Rule, SeriesDigest};

use crate::access::Access;
use crate::access::catalog::Catalog;
use crate::access::gate::Entry;
use crate::access::id::CalendarDigest;

const MAX_NAMED: usize = 5;

/// The greatest stays: one with guests, else with more fields, else one that can be written, else the older.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Worth {
    has_guests: bool,
    fields: usize,
    is_writable: bool,
    age: Reverse<Option<Timestamp>>,
    series: (CalendarDigest, SeriesDigest),
}

fn repeat_alike(a: &Event, b: &Event) -> bool {
    let rule = |event: &Event| event.recurrence.as_deref().map(str::parse::<Rule>);
    match (rule(a), rule(b), a.began.as_ref().zip(b.began.as_ref())) {
        (Some(Ok(own)), Some(Ok(other)), Some((began, too))) => {
            began.slot() == too.slot() && ical::expand::equivalent(&own, &other, began)
        }
        _ => false,
    }
}

fn texts_only_in(copy: &Entry, original: &Entry) -> Vec<&'static str> {
    let (own, other) = (copy.details().cloned().unwrap_or_default(), original.details().cloned().unwrap_or_default());
    let texts = [
        ("location", &copy.location, &original.location),
        ("notes", &own.notes, &other.notes),
        ("url", &own.url, &other.url),
    ];
    texts.into_iter().filter(|(_, own, other)| !other.contains(own.trim())).map(|(name, ..)| name).collect()
}

impl Catalog<'_> {
    fn worth(&self, entry: &Entry) -> Worth {
        let details = entry.details().cloned().unwrap_or_default();
        let texts = [&entry.location, &details.notes, &details.url, &details.meeting_url, &details.color];
        let lists = [details.reminders.len(), details.categories.len(), details.attachments.len()];
        Worth {
            has_guests: !details.attendees.is_empty(),
            fields: texts.map(String::len).into_iter().chain(lists).filter(|length| *length > 0).count(),
            is_writable: self
                .by_digest(entry.inner.id.calendar, ItemKinds::Events)
                .is_ok_and(|it| it.access == Access::Write),
            age: Reverse(details.provenance.modified),
            series: entry.series(),
        }
    }

    /// Those of `entries` that are copies of another of them. What is in someone else's calendar is no copy.
    pub(super) fn extra_copies(&self, entries: Vec<Entry>, warnings: &mut Vec<String>) -> Result<Vec<Entry>> {
        let (mut alike, mut worths) = (HashMap::<_, Vec<&Entry>>::new(), HashMap::new());
        let is_own =
            |entry: &&Entry| self.by_digest(entry.inner.id.calendar, ItemKinds::Events).is_ok_and(|it| !it.ignored);
        for entry in entries.iter().filter(is_own).filter(|entry| !entry.is_copy) {
            let look =
                (&entry.title, entry.times.instants(&self.settings.zone), entry.times.is_all_day(), entry.repeats);
            alike.entry(look).or_default().push(entry);
        }
        alike.retain(|_, copies| copies.len() > 1);
        // A series is judged as a whole, so that the same one stays on every date.
        let mut series = HashMap::new();
        for entry in alike.values().flatten() {
            let worth = self.worth(entry);
            worths.entry(entry.series()).and_modify(|best: &mut Worth| *best = worth.max(*best)).or_insert(worth);
            if entry.repeats && !series.contains_key(&entry.series()) {
                series.insert(entry.series(), self.resolve(entry.id.as_deref().unwrap_or_default())?.2);
            }
        }

        let (mut extras, mut compared, mut richer) = (Vec::new(), HashMap::new(), BTreeMap::new());
        for mut copies in alike.into_values() {
            copies.sort_by_key(|entry| Reverse(worths[&entry.series()]));
            for (at, copy) in copies.iter().enumerate() {
                let original = copies[..at].iter().find(|better| {
                    let pair = (better.series(), copy.series());
                    !copy.repeats
                        || (pair.0 != pair.1
                            && *compared
                                .entry(pair)
                                .or_insert_with(|| repeat_alike(&series[&pair.0], &series[&pair.1])))
                });
                let Some(original) = original else { continue };
                let own = texts_only_in(copy, original);
                if !own.is_empty() {
                    let day = copy.times.days(&self.settings.zone).0;
                    let text = format!("{:.60?} on {day} ({})", copy.title, own.join(", "));
                    richer
                        .entry(copy.series())
                        .and_modify(|it: &mut String| *it = text.clone().min(it.clone()))
                        .or_insert(text);
                }
                let mut extra = (*copy).clone();
                extra.brief.iter_mut().for_each(|brief| brief.duplicate_of = Some(original.without_brief().into()));
                extras.push(extra);
            }
        }
        if !richer.is_empty() {
            let named: Vec<_> = richer.values().take(MAX_NAMED).map(String::as_str).collect();
            warnings.push(format!(
                "{} extra copies have a text that the copy which stays lacks, such as {}",
                richer.len(),
                named.join(", ")
            ));
        }
        Ok(extras)
    }
}

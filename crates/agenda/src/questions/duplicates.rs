//! Events with the same title, times and rule, and which of them stays.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use model::{Event, ItemKinds, Result, Rule, SeriesDigest};

use crate::access::Access;
use crate::access::catalog::Catalog;
use crate::access::gate::Entry;
use crate::access::id::CalendarDigest;
use crate::access::sighting::Sighting;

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

    /// Groups of several that look the same, each with its position. What is in someone else's calendar is no copy.
    fn lookalikes(&self, sightings: &[Sighting<'_>]) -> Vec<Vec<(usize, Entry)>> {
        let viewer = &self.settings.zone;
        let look = |at: &usize| {
            let it = &sightings[*at];
            (it.times().instants(viewer), it.title(), it.times().is_all_day(), it.slot().is_some())
        };
        let mut own: Vec<_> = (0..sightings.len()).filter(|at| !sightings[*at].calendar.ignored).collect();
        own.sort_by_key(look);
        let entries = |alike: &[usize]| {
            let entries = alike.iter().map(|at| (*at, self.entry_of(&sightings[*at], viewer)));
            entries.filter(|(_, entry)| !entry.is_copy).collect::<Vec<_>>()
        };
        let alike = own.chunk_by(|a, b| look(a) == look(b)).filter(|alike| alike.len() > 1);
        alike.map(entries).filter(|alike| alike.len() > 1).collect()
    }

    /// Keeps those of `sightings` that are copies of another of them.
    pub(super) fn keep_extra_copies(
        &self,
        sightings: &mut Vec<Sighting<'_>>,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let (alike, mut worths) = (self.lookalikes(sightings), HashMap::new());
        // A series is judged as a whole, so that the same one stays on every date.
        let mut series = HashMap::new();
        for (_, entry) in alike.iter().flatten() {
            let worth = self.worth(entry);
            worths.entry(entry.series()).and_modify(|best: &mut Worth| *best = worth.max(*best)).or_insert(worth);
            if entry.repeats && !series.contains_key(&entry.series()) {
                series.insert(entry.series(), self.resolve(entry.id.as_deref().unwrap_or_default())?.2);
            }
        }

        let (mut compared, mut richer) = (HashMap::new(), BTreeMap::new());
        for mut copies in alike {
            copies.sort_by_key(|(_, entry)| Reverse(worths[&entry.series()]));
            for (rank, (at, copy)) in copies.iter().enumerate() {
                let original = copies[..rank].iter().map(|(_, entry)| entry).find(|better| {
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
                if let Some(findings) = sightings[*at].findings_mut() {
                    findings.duplicate_of = Some(original.without_brief().into());
                }
            }
        }
        sightings.retain(|it| it.findings.as_ref().is_some_and(|it| it.duplicate_of.is_some()));
        if !richer.is_empty() {
            let named: Vec<_> = richer.values().take(MAX_NAMED).map(String::as_str).collect();
            warnings.push(format!(
                "{} extra copies have a text that the copy which stays lacks, such as {}",
                richer.len(),
                named.join(", ")
            ));
        }
        Ok(())
    }
}

//! The VEVENTs that share a UID, sorted into a master and its overrides.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::{SeriesDigest, SeriesKey, Slot, Times, When, Window};

use crate::part::{Part, Recurrence, Revision};
use crate::zones::onto_clock;

#[derive(Clone, Debug)]
pub struct Series {
    pub key: SeriesKey,
    pub digest: SeriesDigest,
    /// Absent when the user was invited to single occurrences only.
    pub(crate) master: Option<Part>,
    /// By slot.
    pub(crate) overrides: Vec<Override>,
    /// Whether an equally new but different event with this UID had to be left out.
    has_rival: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Override {
    /// On the master's clock.
    pub original: When,
    pub slot: Slot,
    pub this_and_future: bool,
    pub part: Part,
}

impl Series {
    pub(crate) fn of_one(key: SeriesKey, part: Part) -> Self {
        match part.replaces {
            None => Self { digest: key.digest(), key, master: Some(part), overrides: Vec::new(), has_rival: false },
            Some(_) => Self::new(key, vec![part]),
        }
    }

    fn new(key: SeriesKey, parts: Vec<Part>) -> Self {
        let (replacements, masters): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| part.replaces.is_some());
        let mut has_rival = false;
        let master = masters.into_iter().reduce(|best, other| {
            let differs = other.start != best.start || other.summary.title != best.summary.title;
            has_rival |= differs && other.revision == best.revision;
            if other.revision > best.revision { other } else { best }
        });
        let mut by_slot: BTreeMap<Slot, Override> = BTreeMap::new();
        for mut part in replacements {
            let Some(id) = part.replaces.clone() else { continue };
            let original =
                master.as_ref().map_or(id.original.clone(), |master| onto_clock(&id.original, &master.start));
            if master.as_ref().is_some_and(|master| master.summary.private)
                && part.with_component(|event| event.property("CLASS").is_none())
            {
                Arc::make_mut(&mut part.summary).private = true;
            }
            let slot = original.slot();
            if by_slot.get(&slot).is_none_or(|best| part.revision > best.part.revision) {
                by_slot.insert(slot, Override { original, slot, this_and_future: id.this_and_future, part });
            }
        }
        let mut series = Self { digest: key.digest(), key, master, overrides: Vec::new(), has_rival };
        series.overrides = by_slot.into_values().filter(|candidate| !series.is_leftover(candidate)).collect();
        series
    }

    /// Some servers keep an override, with its copy of the old rule, after the series was changed to skip its slot.
    fn is_leftover(&self, candidate: &Override) -> bool {
        candidate.part.recurrence.is_some()
            && self.master.as_ref().is_some_and(|master| candidate.part.revision.sequence < master.revision.sequence)
            && self.original_at(candidate.slot).is_none()
    }

    /// One series from copies that several documents hold.
    pub fn merged<'s>(first: &'s Series, others: impl Iterator<Item = &'s Series>) -> Self {
        Self::new(first.key.clone(), std::iter::once(first).chain(others).flat_map(Self::parts).cloned().collect())
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.master.iter().chain(self.overrides.iter().map(|replacement| &replacement.part))
    }

    pub(crate) fn recurrence(&self) -> Option<&Recurrence> {
        self.master.as_ref()?.recurrence.as_deref()
    }

    pub(crate) fn override_at(&self, slot: Slot) -> Option<&Override> {
        self.overrides.binary_search_by_key(&slot, |replacement| replacement.slot).ok().map(|at| &self.overrides[at])
    }

    pub fn repeats(&self) -> bool {
        !self.overrides.is_empty()
            || self.recurrence().is_some_and(|set| !(set.rules.is_empty() && set.dates.is_empty()))
    }

    pub fn hides_rival(&self) -> bool {
        self.has_rival
    }

    pub fn any_private(&self) -> bool {
        self.parts().any(|part| part.summary.private)
    }

    pub fn title(&self) -> &str {
        self.parts().next().map_or("", |part| &part.summary.title)
    }

    pub fn is_newer_than(&self, other: &Series) -> bool {
        let revision = |series: &Series| series.parts().map(|part| part.revision).max().unwrap_or(Revision::default());
        revision(self) > revision(other)
    }

    /// Why an occurrence that its author may have meant is missing from `window`.
    pub fn doubt_about_end(&self, window: &Window) -> Option<String> {
        let last = self.recurrence()?.doubtful_last.as_ref().filter(|last| !self.is_excluded(last))?;
        let is_missed = self.override_at(last.slot()).is_none()
            && window.overlaps(&Times::new(last, self.master.as_ref()?.length, window.zone()));
        is_missed.then(|| {
            let (title, day) = (self.title(), last.wall().date());
            format!("{title:?} may also take place on {day}: its rule ends on that date without a time, which programs read differently")
        })
    }

    /// Why its occurrences may not be as their author meant them.
    pub fn doubt(&self) -> Option<String> {
        if let Some(tzid) = self.parts().find_map(|part| part.unknown_zone.as_ref()) {
            return Some(format!(
                "event {:?} is in the unknown time zone {tzid:?}, so its times are shown as local. Give it an IANA zone or a VTIMEZONE",
                self.title()
            ));
        }
        self.has_rival.then(|| {
            format!(
                "different events share the UID {:?}; only {:?} is listed. Give each its own UID",
                self.key.0,
                self.title()
            )
        })
    }
}

//! What it takes to compare two states of a series without going through all of its occurrences.

use std::collections::BTreeSet;

use jiff::civil::DateTime;
use model::{Rule, Slot, When};

use crate::instances::Instance;
use crate::series::Series;
use crate::vevent::Vevent;

/// How a series runs, apart from single occurrences.
pub struct Pattern<'s> {
    /// Absent where there are only single occurrences.
    pub start: Option<&'s When>,
    pub rule: Option<&'s Rule>,
    pub is_endless: bool,
    /// On its own clock: the last time that its start, an end date, an edit or an exclusion names.
    pub last_mention: DateTime,
}

impl Series {
    pub fn pattern(&self) -> Pattern<'_> {
        let (start, set) = (self.master.as_ref().map(|master| &master.start), self.recurrence());
        let rules = set.map_or(&[][..], |set| &set.rules);
        let listed = set.into_iter().flat_map(|set| {
            let dates = set.dates.last().map(|(when, _)| when.wall());
            let days = set.excluded_days.last().map(|day| day.at(0, 0, 0, 0));
            dates.into_iter().chain(days).chain(set.excluded.last().map(|slot| self.wall_of(*slot)))
        });
        let ends = rules.iter().filter_map(|rule| rule.until.as_ref());
        let named =
            self.vevents().map(|vevent| &vevent.start).chain(ends).chain(self.overrides.last().map(|it| &it.original));
        Pattern {
            start,
            rule: rules.first(),
            is_endless: rules.iter().any(|rule| rule.count.is_none() && rule.until.is_none()),
            last_mention: named.map(When::wall).chain(listed).max().unwrap_or(DateTime::MIN),
        }
    }

    /// The time on the series' own clock at which the occurrence in `slot` is due.
    pub fn wall_of(&self, slot: Slot) -> DateTime {
        let original = || self.original_at(slot).map(|it| it.when.wall());
        let zone = self.vevents().find_map(|vevent| vevent.start.zone());
        match slot {
            Slot::Day(day) => day.at(0, 0, 0, 0),
            Slot::Wall(wall) => wall,
            Slot::At(at) => original().unwrap_or_else(|| zone.unwrap_or(&jiff::tz::TimeZone::UTC).to_datetime(at)),
        }
    }

    /// The only slots in which the two can differ. `None` if any can.
    pub fn slots_differing_from(&self, other: &Self) -> Option<BTreeSet<Slot>> {
        let ((own, theirs), (own_set, their_set)) =
            (self.master.as_ref().zip(other.master.as_ref())?, self.recurrence().zip(other.recurrence())?);
        let content = |vevent: &Vevent| {
            vevent.with_component(|event| {
                let mut event = event.clone();
                ["EXDATE", "SEQUENCE", "DTSTAMP", "LAST-MODIFIED"].into_iter().for_each(|name| event.remove(name));
                event.to_bytes()
            })
        };
        let is_alike = (&own.start, own.length, &own.summary) == (&theirs.start, theirs.length, &theirs.summary)
            && (&own_set.rules, &own_set.dates) == (&their_set.rules, &their_set.dates)
            && (&own_set.excluding_rules, &own_set.excluded_days)
                == (&their_set.excluding_rules, &their_set.excluded_days)
            && self.overrides.iter().chain(&other.overrides).all(|it| !it.this_and_future)
            && content(own) == content(theirs);
        let [excluded, others] = [own_set, their_set].map(|set| set.excluded.iter().copied().collect::<BTreeSet<_>>());
        let edited = |one: &Self, another: &Self| {
            let is_kept = |slot, text| another.override_at(slot).is_some_and(|twin| twin.vevent.text() == text);
            one.overrides.iter().filter(|it| !is_kept(it.slot, it.vevent.text())).map(|it| it.slot).collect::<Vec<_>>()
        };
        let skipped = excluded.symmetric_difference(&others).copied();
        is_alike.then(|| skipped.chain(edited(self, other)).chain(edited(other, self)).collect())
    }

    /// The series as if no occurrence were edited, deleted or repeated, for when none shows its own fields.
    pub fn own_event(&self, calendar: &model::CalendarId, viewer: &jiff::tz::TimeZone) -> Option<model::Event> {
        let master = Vevent { recurrence: None, ..self.master.clone()? };
        Some(Self::of_one(self.key.clone(), master).instance(None)?.event(calendar, viewer))
    }

    /// Whether the occurrence in `slot` is private, or would be if it took place.
    pub fn is_private_at(&self, slot: Option<Slot>) -> bool {
        let own = slot.and_then(|slot| self.override_at(slot).or(self.range_over(slot))).map(|it| &it.vevent);
        let is_deleted = self.instance(slot).is_none();
        match (own, &self.master) {
            (Some(own), _) if !is_deleted => own.summary.private,
            (own, Some(master)) => own.into_iter().chain([master]).any(|vevent| vevent.summary.private),
            (_, None) => self.any_private(),
        }
    }
}

impl Instance<'_> {
    /// When it was due before any edit, on the series' clock.
    pub fn due(&self) -> DateTime {
        self.original.wall()
    }

    /// Its start on its own clock.
    pub fn start(&self) -> &When {
        &self.start
    }

    pub fn length(&self) -> model::Length {
        self.length
    }
}

//! What the preferences mean for the calendars that exist right now.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Error, RequestContext, Result, Status, Window, zone};

use super::values::{Preference, Preferences};
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::Entry;
use crate::access::normalized;
use crate::questions::Questions;
use crate::sources::need::Need;
use crate::times::working_hours::WorkingHours;

/// How many days are listed at a time while workdays are counted.
const DAYS_AT_ONCE: i64 = 366;
/// So many such spans without the workday that is wanted mean that the user has hardly any.
const MAX_SPANS: usize = 25;

/// The preferences as the client may see them.
pub struct ShownPreferences {
    pub preferences: Preferences,
    /// Those that apply, which are the config's while `hours` is not set.
    pub hours: WorkingHours,
    pub warnings: Vec<String>,
}

impl VisibleCalendar<'_> {
    pub(crate) fn is_among(&self, names: &[String]) -> bool {
        names
            .iter()
            .map(|name| normalized(name))
            .any(|name| self.names.matches(&name) || normalized(&self.label) == name)
    }
}

impl Preferences {
    /// The zone of the trip that the user is on, if any. On a day of travel it is that of the later trip.
    pub(crate) fn zone_away(&self, date: Date) -> Option<&TimeZone> {
        let trips = self.away.iter().filter(|trip| (trip.from..=trip.to).contains(&date));
        trips.max_by_key(|trip| (trip.from, trip.to)).map(|trip| &trip.time_zone.0)
    }

    /// When `hours` hold on one day, wherever the user is then.
    pub(crate) fn periods_on(&self, date: Date, hours: &WorkingHours, home: &TimeZone) -> Vec<Range<Timestamp>> {
        hours.periods_on(date, self.zone_away(date).unwrap_or(home))
    }
}

impl<'a> Catalog<'a> {
    /// Fails if their file cannot be read, since an answer without them could be wrong.
    pub(crate) fn preferences(&self) -> Result<&Preferences> {
        self.preferences.as_ref().map_err(Error::clone)
    }

    pub(crate) fn working_hours(&self) -> Result<WorkingHours> {
        Ok(WorkingHours::of_entries(&self.preferences()?.hours).unwrap_or_else(|| self.settings.working_hours.clone()))
    }

    pub(crate) fn among(&self, names: &[String]) -> Vec<&VisibleCalendar<'a>> {
        self.calendars.iter().filter(|it| it.calendar.holds.events() && it.is_among(names)).collect()
    }

    /// With the labels of today's visible calendars in place of the stored names.
    pub(crate) fn with_visible_names(&self, stored: &Preferences) -> Preferences {
        let labels = |names: &[String]| {
            let in_order = names.chunks(1).flat_map(|name| self.among(name)).map(|it| it.label.clone());
            in_order.fold(Vec::new(), |all, label| if all.contains(&label) { all } else { [all, vec![label]].concat() })
        };
        Preferences { days_off: labels(&stored.days_off), not_mine: labels(&stored.not_mine), ..stored.clone() }
    }

    /// The user's days off in `window`, each with a title. Fails if one of their calendars does not answer.
    pub(crate) fn days_off(&self, window: &Window) -> Result<BTreeMap<Date, String>> {
        let (days, gap) = self.known_days_off(window)?;
        gap.map_or(Ok(days), |gap| Err(Error::unavailable(gap)))
    }

    /// Those of the calendars that answer, and a sentence about the others.
    pub(crate) fn known_days_off(&self, window: &Window) -> Result<(BTreeMap<Date, String>, Option<String>)> {
        let names = &self.preferences()?.days_off;
        let (entries, mut gaps) = match self.occurrences(&self.among(names), window) {
            Ok(gathered) => (gathered.entries, [gathered.outages, gathered.shortfalls].concat()),
            Err(error) => (Vec::new(), vec![error.message]),
        };
        if names.chunks(1).any(|name| self.among(name).is_empty()) {
            let missing = "days_off names a calendar that is not available. Set that preference again";
            gaps.extend(if self.has_failures() { self.warnings() } else { vec![missing.to_owned()] });
        }
        let gap = (!gaps.is_empty()).then(|| format!("the user's days off are not known: {}", gaps.join("; ")));
        Ok((days_covered(&entries, window), gap))
    }
}

fn days_covered(entries: &[Entry], window: &Window) -> BTreeMap<Date, String> {
    let mut days = BTreeMap::new();
    for entry in entries.iter().filter(|entry| entry.times.is_all_day() && entry.status != Status::Declined) {
        let (first, last) = entry.times.days(window.zone());
        let covered = Window::new(first.max(window.first()), last.min(window.last()), window.zone().clone());
        covered.dates().for_each(|day| _ = days.entry(day).or_insert_with(|| entry.title.clone()));
    }
    days
}

impl Questions<'_> {
    pub fn preferences(&self) -> Result<ShownPreferences> {
        let stored = self.shared.preferences.read()?;
        let catalog = self.shared.survey(&Need::named_only(&[&stored.days_off[..], &stored.not_mine].concat()));
        catalog.check_rules()?;
        let (stored, mut warnings) = (catalog.preferences()?, catalog.warnings());
        for (field, names) in [(Preference::DaysOff, &stored.days_off), (Preference::NotMine, &stored.not_mine)] {
            if names.chunks(1).any(|name| catalog.among(name).is_empty()) {
                warnings.push(format!("{field} also names a calendar that is not available, and so has no effect"));
            }
        }
        Ok(ShownPreferences {
            preferences: catalog.with_visible_names(stored),
            hours: catalog.working_hours()?,
            warnings,
        })
    }

    /// The day that is `count` workdays from `date`. A workday has working hours, and is no day off.
    pub(crate) fn add_workdays(&self, mut date: Date, count: i64) -> Result<Date> {
        let need = Need::named_only(&self.shared.preferences.read()?.days_off);
        let catalog = RequestContext::current().preliminary().run(|| self.catalog(&need))?;
        let (hours, step, mut left) = (catalog.working_hours()?, count.signum(), count.abs());
        for _ in 0..MAX_SPANS {
            let (from, to) = (date, zone::add_days(date, step * DAYS_AT_ONCE.min(7 * left + 14)));
            let days_off = catalog.days_off(&Window::new(from.min(to), from.max(to), self.zone().clone()))?;
            while left > 0 && date != to {
                date = zone::add_days(date, step);
                left -= i64::from(hours.has(date.weekday()) && !days_off.contains_key(&date));
            }
            if left == 0 {
                return Ok(date);
            }
        }
        Err(Error::invalid("the user's hours and days off leave too few workdays for this. Count in days instead"))
    }
}

//! Series whose time zone Graph does not name, as is usual for invitations from other systems. Their occurrences still
//! show which zone it has to be.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{Result, When, zone};

use super::client::{Graph, views};
use super::wire::Event;
use super::{event, recurrence};

use crate::provider::Address;

/// Long enough to hold both changes of the clocks.
const OVER_A_YEAR: SignedDuration = SignedDuration::from_hours(400 * 24);
/// How far ahead the occurrences of a series that fits no zone are written out.
const WRITTEN_OUT: SignedDuration = SignedDuration::from_hours(10 * 366 * 24);
/// Zones whose clocks change on the same days, or never, all fit alike. These are tried first.
const POPULOUS: [&str; 10] = [
    "America/New_York",
    "America/Chicago",
    "America/Los_Angeles",
    "Europe/Berlin",
    "Europe/London",
    "Asia/Kolkata",
    "Asia/Shanghai",
    "Asia/Tokyo",
    "America/Sao_Paulo",
    "Australia/Sydney",
];
const OFFICE_HOURS: std::ops::Range<i8> = 8..18;

pub fn is_unnamed(master: &Event) -> bool {
    master.recurrence.is_some() && !master.is_all_day && event::recurrence_zone(master).is_none()
}

/// Makes a series and its exceptions read as if Graph had named `own`.
pub fn name_zone(master: &mut Event, own: &TimeZone) {
    let name = zone::name(own);
    master.recurrence.iter_mut().for_each(|recurrence| recurrence.range.recurrence_time_zone.clone_from(&name));
    for unnamed in master.exception_occurrences.iter_mut().filter(|exception| event::own_zone(exception).is_none()) {
        unnamed.original_start_time_zone.clone_from(&name);
    }
}

/// Whether the series, repeating on the clock of `candidate`, begins on its first day and has all of `originals`.
fn fits(master: &Event, first: Timestamp, originals: &[Timestamp], candidate: &TimeZone) -> bool {
    let start = When::at(first, candidate);
    let Some(pattern) = &master.recurrence else { return false };
    let Ok(rule) = recurrence::read(pattern, &start) else { return false };
    let last = candidate.to_datetime(originals.last().copied().unwrap_or(first));
    let mut due = ical::expand::series(Some(&rule), &start, last).map(|wall| zone::instant(wall, candidate));
    start.wall().date().to_string() == pattern.range.start_date
        && originals.iter().all(|original| due.find(|due| due >= original) == Some(*original))
}

impl Graph {
    /// When the occurrences in `spans` were due, in order.
    fn originals(&self, address: Address<'_>, spans: &[(Timestamp, Timestamp)]) -> Result<Vec<Timestamp>> {
        let instances = self.under("GET", address.calendar, &["events", address.key, "instances"]);
        let instances = instances.query("$select", "type,start,originalStart");
        let requests: Vec<_> = spans.iter().flat_map(|(start, end)| views(&instances, *start, *end)).collect();
        self.api.prefetch(&requests);
        let (in_utc, mut originals) = (When::at(Timestamp::UNIX_EPOCH, &TimeZone::UTC), Vec::new());
        for request in &requests {
            for instance in self.api.list::<Event>(request)? {
                originals.push(event::original(&instance, &in_utc)?.instant(&TimeZone::UTC));
            }
        }
        originals.sort();
        originals.dedup();
        Ok(originals)
    }

    /// The likeliest zone that gives the series the times that it has in its first year and around today.
    pub(super) fn infer_zone(&self, address: Address<'_>, master: &Event) -> Result<Option<TimeZone>> {
        let first = event::read(master)?.start.instant(&TimeZone::UTC);
        // Rounding to the day keeps the request the same throughout a call, so that its answer is reused.
        let today = zone::start_of_day(TimeZone::UTC.to_datetime(Timestamp::now()).date(), &TimeZone::UTC);
        let spans = [first, zone::later(today, -OVER_A_YEAR / 2)].map(|start| (start, zone::later(start, OVER_A_YEAR)));
        let originals = self.originals(address, &spans)?;
        let local = TimeZone::system().iana_name().and_then(zone::iana);
        let mut others: Vec<_> = POPULOUS.into_iter().filter_map(zone::iana).chain(zone::all_of_windows()).collect();
        others.sort_by_key(|other| !OFFICE_HOURS.contains(&other.to_datetime(first).hour()));
        let mut candidates = event::own_zone(master).into_iter().chain(local).chain(others);
        Ok(candidates.find(|candidate| fits(master, first, &originals, candidate)))
    }

    /// The recurrence as a list of dates, for a series that fits no zone.
    pub(super) fn listed_dates(&self, address: Address<'_>, master: &Event, start: &When) -> Result<Vec<String>> {
        let first = start.instant(&TimeZone::UTC);
        let mut originals =
            self.originals(address, &[(first, zone::later(Timestamp::now().max(first), WRITTEN_OUT))])?;
        for exception in &master.exception_occurrences {
            originals.push(event::original(exception, start)?.instant(&TimeZone::UTC));
        }
        originals.sort();
        originals.dedup();
        let line = |name: &str, at: &Timestamp| format!("{name}:{}", at.strftime("%Y%m%dT%H%M%SZ"));
        let deleted_first = (!originals.contains(&first)).then(|| line("EXDATE", &first));
        Ok(originals.iter().map(|at| line("RDATE", at)).chain(deleted_first).collect())
    }
}

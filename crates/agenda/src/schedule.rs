//! From the times that a caller gives to the times that are stored.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, TimeZone};
use model::{Error, Event, Length, Result, Retime, When, zone};

const DEFAULT_MINUTES: i64 = 60;
const MINUTES_PER_DAY: i64 = 1440;
/// Instants end a little before dates do, and an end has to fit too.
const LAST_DAY: Date = Date::constant(9999, 12, 28);

/// A start or an end as a caller gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Date(Date),
    Wall(DateTime),
    Instant(Timestamp),
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |cause: &dyn std::fmt::Display| {
            let shown: String = text.chars().take(60).collect();
            Error::invalid(format!("{shown:?} is not a date or time ({cause}). Write 2026-10-15 or 2026-10-15T10:00"))
        };
        let pieces = Pieces::parse(text.trim())
            .map_err(|error| bad(&error.to_string().rsplit(": ").next().unwrap_or_default()))?;
        if !(Date::constant(1, 1, 1)..=LAST_DAY).contains(&pieces.date()) {
            return Err(bad(&format_args!("dates run from 0001-01-01 to {LAST_DAY}")));
        }
        if pieces.time_zone_annotation().is_some() && pieces.offset().is_none() {
            return Err(bad(&"give the zone as time_zone"));
        }
        let Some(time) = pieces.time() else { return Ok(Self::Date(pieces.date())) };
        let wall = pieces.date().at(time.hour(), time.minute(), time.second(), 0);
        match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(wall).map(Self::Instant).map_err(|error| bad(&error)),
            None => Ok(Self::Wall(wall)),
        }
    }
}

/// The time arguments of a create or an update.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub start: Option<Moment>,
    /// For an all-day event, its last day.
    pub end: Option<Moment>,
    pub duration_minutes: Option<i64>,
    pub zone: Option<TimeZone>,
}

impl Schedule {
    pub fn is_empty(&self) -> bool {
        self.start.is_none() && self.end.is_none() && self.duration_minutes.is_none() && self.zone.is_none()
    }

    pub(crate) fn for_new_event(
        &self,
        repeats: bool,
        user_zone: &TimeZone,
        warnings: &mut Vec<String>,
    ) -> Result<(When, Length)> {
        let zone = self.zone.as_ref().unwrap_or(user_zone);
        let start = self.start.ok_or_else(|| Error::invalid("start is required"))?;
        let start = place("start", start, zone, warnings);
        if repeats && start.zone().is_some_and(|own| own != zone) {
            return Err(Error::invalid(
                "a series cannot start in the second pass of an hour that DST repeats. Start it on another day",
            ));
        }
        let length = self.length_from(&start, zone, warnings)?.unwrap_or(default_length(&start));
        Ok((start, length))
    }

    pub(crate) fn for_update(
        &self,
        event: &Event,
        user_zone: &TimeZone,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Retime>> {
        if self.is_empty() {
            return Ok(None);
        }
        let zone = self.zone.as_ref().unwrap_or(user_zone);
        let start = match (self.start, &self.zone) {
            (Some(start), _) => place("start", start, zone, warnings),
            (None, Some(zone)) if !event.start.is_date() && event.start.zone() != Some(zone) => {
                When::at(event.start.instant(user_zone), zone)
            }
            (None, _) => event.start.clone(),
        };
        let mut length = self.length_from(&start, zone, warnings)?;
        if length.is_none() && start.is_date() != event.start.is_date() {
            let (from, to) = event.occurrence.times.instants(user_zone);
            let spanned = Length::seconds(from.duration_until(to).as_secs()).whole_days();
            length = Some(if start.is_date() { spanned } else { default_length(&start) });
        }
        Ok(Some(Retime { start, length, rezone: self.zone.is_some() }))
    }

    fn length_from(&self, start: &When, zone: &TimeZone, warnings: &mut Vec<String>) -> Result<Option<Length>> {
        let by_end = match (self.end, start) {
            (None, _) => None,
            (Some(Moment::Date(last)), When::Date(first)) if last < *first => {
                return Err(Error::invalid(format!(
                    "end {last} is before start {first}. An all-day event's end is its last day"
                )));
            }
            (Some(Moment::Date(last)), When::Date(first)) => Some(Length::days(zone::days_between(*first, last) + 1)),
            (Some(Moment::Date(_)), _) | (Some(_), When::Date(_)) => {
                return Err(Error::invalid(
                    "start and end must both be dates, for an all-day event, or both have a time of day",
                ));
            }
            (Some(end), _) => {
                let end = place("end", end, zone, warnings);
                let end =
                    if start.zone().is_none() { When::Floating(zone.to_datetime(end.instant(zone))) } else { end };
                let length = Length::between(start, &end);
                if length.seconds < 0 {
                    let show = |when: &When| zone.to_datetime(when.instant(zone)).strftime("%FT%R").to_string();
                    return Err(Error::invalid(format!(
                        "end {} is before start {}. Give a later end, with its own date",
                        show(&end),
                        show(start)
                    )));
                }
                Some(length)
            }
        };
        let by_duration = match self.duration_minutes {
            Some(minutes) if start.is_date() && (minutes == 0 || minutes % MINUTES_PER_DAY != 0) => {
                return Err(Error::invalid(format!(
                    "duration_minutes {minutes} does not fit an all-day event. Give start a time of day, or give the last day as end"
                )));
            }
            Some(minutes) if start.is_date() => Some(Length::days(minutes / MINUTES_PER_DAY)),
            minutes => minutes.map(|minutes| Length::seconds(minutes * 60)),
        };
        if by_end.zip(by_duration).is_some_and(|(a, b)| a != b) {
            return Err(Error::invalid("end and duration_minutes disagree. Give one of them"));
        }
        match by_end.or(by_duration) {
            Some(length) if start.plus(length).wall().date() > zone::add_days(LAST_DAY, 1) => {
                Err(Error::invalid(format!("the event would end after {LAST_DAY}. Make it shorter")))
            }
            length => Ok(length),
        }
    }
}

fn default_length(start: &When) -> Length {
    if start.is_date() { Length::days(1) } else { Length::seconds(DEFAULT_MINUTES * 60) }
}

fn place(field: &str, moment: Moment, zone: &TimeZone, warnings: &mut Vec<String>) -> When {
    let wall = match moment {
        Moment::Date(date) => return When::Date(date),
        Moment::Instant(instant) => return When::at(instant, zone),
        Moment::Wall(wall) => wall,
    };
    let trouble = match zone.to_ambiguous_timestamp(wall).offset() {
        AmbiguousOffset::Gap { .. } => Some("does not exist"),
        AmbiguousOffset::Fold { .. } => Some("happens twice"),
        AmbiguousOffset::Unambiguous { .. } => None,
    };
    if let Some(trouble) = trouble {
        let meant = zone::instant(wall, zone).to_zoned_datetime(zone.clone());
        warnings.push(format!(
            "{field} {} {trouble} in {} because of daylight saving time; it is taken as {}",
            wall.strftime("%FT%R"),
            zone::name(zone),
            meant.strftime("%FT%R%:z")
        ));
    }
    When::Zoned(wall, zone.clone())
}

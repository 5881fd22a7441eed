//! From the times that a caller gives to the times that are stored.

use std::str::FromStr;

use jiff::civil::{Date, DateTime, Weekday};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use model::{Error, Event, Length, Result, Retime, Times, When, zone};
use serde::Serialize;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DEFAULT_MINUTES: i64 = 60;
const MINUTES_PER_DAY: i64 = 1440;
/// The last day that is accepted. Timestamps run out shortly before year 9999 ends, and an event's end has to fit too.
const LAST_DAY: Date = Date::constant(9999, 12, 28);

/// A start or an end as a caller gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Moment {
    Date(Date),
    Wall(DateTime),
    Instant(Timestamp),
}

/// Removes a weekday that follows the date, after checking that the two agree. Results print dates that way, and models
/// copy them.
pub(super) fn without_weekday(text: &str) -> Result<String> {
    let words: Vec<_> = text.split_whitespace().collect();
    let [date, word, rest @ ..] = &words[..] else { return Ok(text.to_owned()) };
    let is_named = |day: &Weekday| {
        word.len() >= 3 && WEEKDAYS[day.to_monday_zero_offset() as usize].starts_with(&word.to_lowercase())
    };
    match (date.parse::<Date>(), Weekday::Monday.cycle_forward().take(7).find(is_named)) {
        (Ok(day), Some(named)) if day.weekday() != named => {
            Err(Error::invalid(format!("{day} is a {:?}, not a {named:?}. Check which day is meant", day.weekday())))
        }
        (Ok(_), Some(_)) => Ok([&[*date], rest].concat().join(" ")),
        _ => Ok(text.to_owned()),
    }
}

impl Moment {
    /// A date means the beginning of that day.
    pub fn instant(self, viewer: &TimeZone) -> Timestamp {
        match self {
            Self::Date(date) => zone::start_of_day(date, viewer),
            Self::Wall(wall) => zone::instant(wall, viewer),
            Self::Instant(instant) => instant,
        }
    }
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |cause: &dyn std::fmt::Display| {
            let shown: String = text.chars().take(60).collect();
            Error::invalid(format!("{shown:?} is not a date or time ({cause}). Write 2026-10-15 or 2026-10-15T10:00"))
        };
        let mut plain = without_weekday(text)?;
        // People write 9:00.
        if plain.trim().find(':') == Some("2026-10-15T9".len()) && plain.trim().is_char_boundary(11) {
            plain = plain.trim().to_owned();
            plain.insert(11, '0');
        }
        let pieces = Pieces::parse(plain.trim())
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
#[derive(Clone, Debug, Default, Serialize)]
pub struct Schedule {
    pub start: Option<Moment>,
    /// For an all-day event, its last day.
    pub end: Option<Moment>,
    pub duration_minutes: Option<i64>,
    #[serde(serialize_with = "model::as_text::zone")]
    pub zone: Option<TimeZone>,
    /// That of `end`, where it is not `zone`.
    #[serde(serialize_with = "model::as_text::zone")]
    pub end_zone: Option<TimeZone>,
    /// A new day for the same time of day.
    pub move_to: Option<Date>,
    /// For an update: how much later it starts.
    pub shift_minutes: Option<i64>,
    /// For an update. Unless it is given, an event stays timed if only `start` is a date.
    pub all_day: Option<bool>,
}

impl Schedule {
    pub fn is_empty(&self) -> bool {
        let Self { start, end, duration_minutes, zone, end_zone, move_to, shift_minutes, all_day } = self;
        start.or(*end).is_none()
            && duration_minutes.or(*shift_minutes).is_none()
            && zone.as_ref().or(end_zone.as_ref()).is_none()
            && move_to.is_none()
            && all_day.is_none()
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
        if self.start.is_some() && self.move_to.is_some() {
            return Err(Error::invalid("start and move_to_date both say when. Give one of them"));
        }
        if let Some(minutes) = self.shift_minutes {
            return self.shifted(minutes, event, user_zone)?.for_update(event, user_zone, warnings);
        }
        let mut meant = Self { all_day: None, ..self.clone() };
        let (was_all_day, ends_on_a_date) = (event.start.is_date(), matches!(self.end, Some(Moment::Date(_))));
        match (self.all_day, self.start) {
            (Some(true), Some(Moment::Wall(_) | Moment::Instant(_))) => {
                return Err(Error::invalid(
                    "all_day takes a date as start, without a time of day. Leave one of them out",
                ));
            }
            (Some(true), None) if !was_all_day => {
                let own_day = event.occurrence.times.days(self.zone.as_ref().unwrap_or(user_zone)).0;
                meant.start = Some(Moment::Date(meant.move_to.take().unwrap_or(own_day)));
            }
            (Some(false), None | Some(Moment::Date(_))) if was_all_day || ends_on_a_date => {
                return Err(Error::invalid(
                    "an event that is not all-day needs times of day. Give start as 2026-10-15T10:00",
                ));
            }
            (None | Some(false), Some(Moment::Date(day))) if !was_all_day && !ends_on_a_date => {
                (meant.start, meant.move_to) = (None, Some(day));
            }
            _ => {}
        }
        if meant.is_empty() { Ok(None) } else { meant.retime(event, user_zone, warnings).map(Some) }
    }

    /// With the start that the shift leads to. Whole days keep the time of day, also across a change of the clocks.
    fn shifted(&self, minutes: i64, event: &Event, user_zone: &TimeZone) -> Result<Self> {
        if self.start.is_some() || self.move_to.is_some() {
            return Err(Error::invalid("shift_minutes cannot go with start or move_to_date. Give one of them"));
        }
        let (mut meant, times) = (Self { shift_minutes: None, ..self.clone() }, event.occurrence.times);
        let zone = self.zone.as_ref().unwrap_or(user_zone);
        match (minutes % MINUTES_PER_DAY, times) {
            _ if minutes == 0 => {}
            (0, _) => meant.move_to = Some(zone::add_days(times.days(zone).0, minutes / MINUTES_PER_DAY)),
            (_, Times::Timed { start, .. }) => {
                meant.start = Some(Moment::Instant(zone::later(start, SignedDuration::from_mins(minutes))));
            }
            (_, Times::AllDay { .. }) => {
                return Err(Error::invalid("an all-day event can only be shifted by whole days, of 1440 minutes each"));
            }
        }
        Ok(meant)
    }

    fn retime(&self, event: &Event, user_zone: &TimeZone, warnings: &mut Vec<String>) -> Result<Retime> {
        let zone = self.zone.as_ref().unwrap_or(user_zone);
        let on_day = |day: Date| {
            let seen = zone.to_datetime(event.start.instant(user_zone));
            match event.start.zone() {
                _ if event.start.is_date() => Moment::Date(day),
                // An event with two zones, such as a flight, keeps its time of day in the zone where it starts.
                Some(own) if event.details.end_zone.is_some() => {
                    Moment::Instant(event.start.plus(Length::days(zone::days_between(seen.date(), day))).instant(own))
                }
                _ => Moment::Wall(day.to_datetime(seen.time())),
            }
        };

        let start = match (self.start.or(self.move_to.map(on_day)), &self.zone) {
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
        // A single event that moves to another day keeps its end's time of day too, even if DST changes on either day.
        if let (None, Some(_), None, Times::Timed { start: from, end: to }) =
            (length, self.move_to, event.occurrence.slot, event.occurrence.times)
        {
            let days = zone::days_between(zone.to_datetime(from).date(), zone.to_datetime(start.instant(zone)).date());
            let clock = event.details.end_zone.as_ref().unwrap_or(zone);
            let end = When::Zoned(clock.to_datetime(to), clock.clone()).plus(Length::days(days));
            length = Some(Length::between(&start, &end)).filter(|it| it.seconds > 0 && start.zone().is_some());
        }
        Ok(Retime { start, length, rezone: self.zone.is_some() })
    }

    fn length_from(&self, start: &When, zone: &TimeZone, warnings: &mut Vec<String>) -> Result<Option<Length>> {
        if self.end_zone.is_some() && start.zone().is_none() {
            return Err(Error::invalid(
                "end_time_zone needs a start with a time of day and a zone. Give start and time_zone",
            ));
        }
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
                let end = place("end", end, self.end_zone.as_ref().unwrap_or(zone), warnings);
                let end =
                    if start.zone().is_none() { When::Floating(zone.to_datetime(end.instant(zone))) } else { end };
                let mut length = Length::between(start, &end);
                // A start that the clocks skip has moved on, and takes along an end that it has caught up with.
                if length.seconds <= 0 && start.zone() == end.zone() && is_skipped(start) {
                    length = Length::seconds(start.wall().duration_until(end.wall()).as_secs());
                }
                if length.seconds < 0 {
                    let clock =
                        self.end_zone.as_ref().map(|_| format!(", both in {}", zone::name(zone))).unwrap_or_default();
                    let show = |when: &When| zone.to_datetime(when.instant(zone)).strftime("%FT%R").to_string();
                    return Err(Error::invalid(format!(
                        "end {} is before start {}{clock}. Give a later end, with its own date",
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

fn is_skipped(when: &When) -> bool {
    when.zone()
        .is_some_and(|zone| matches!(zone.to_ambiguous_timestamp(when.wall()).offset(), AmbiguousOffset::Gap { .. }))
}

fn default_length(start: &When) -> Length {
    if start.is_date() { Length::days(1) } else { Length::seconds(DEFAULT_MINUTES * 60) }
}

pub(crate) fn place(field: &str, moment: Moment, zone: &TimeZone, warnings: &mut Vec<String>) -> When {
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

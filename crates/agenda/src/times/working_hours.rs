//! The hours within which free time is looked for.

use std::ops::Range;
use std::str::FromStr;

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{Error, Result, zone};

use crate::times::spans::merged;

/// Minutes after midnight, up to and including 24:00.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimeOfDay(u16);

impl FromStr for TimeOfDay {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<u8>> = text.trim().split(':').map(|part| part.parse().ok()).collect();
        match numbers.as_deref() {
            Some(&([hour @ 0..24, minute @ 0..60] | [hour @ 0..24, minute @ 0..60, 0] | [hour @ 24, minute @ 0])) => {
                Ok(Self(u16::from(hour) * 60 + u16::from(minute)))
            }
            _ => Err(Error::invalid(format!(
                "{:?} is not a time of day. Write 09:00 or 17:30",
                text.chars().take(40).collect::<String>()
            ))),
        }
    }
}

impl std::fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:02}:{:02}", self.0 / 60, self.0 % 60)
    }
}

#[derive(Clone, Debug)]
pub struct WorkingHours {
    days: Vec<Weekday>,
    start: TimeOfDay,
    end: TimeOfDay,
}

impl Default for WorkingHours {
    fn default() -> Self {
        Self {
            days: Weekday::Monday.cycle_forward().take(5).collect(),
            start: TimeOfDay(9 * 60),
            end: TimeOfDay(18 * 60),
        }
    }
}

/// `Mon Tue Wed Thu Fri 09:00-18:00`.
impl std::fmt::Display for WorkingHours {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.days.iter().try_for_each(|day| write!(f, "{:.3} ", format!("{day:?}")))?;
        write!(f, "{}-{}", self.start, self.end)
    }
}

impl WorkingHours {
    /// These hours with some parts replaced.
    pub fn with(&self, days: Option<Vec<Weekday>>, start: Option<TimeOfDay>, end: Option<TimeOfDay>) -> Result<Self> {
        let hours = Self {
            days: days.unwrap_or(self.days.clone()),
            start: start.unwrap_or(self.start),
            end: end.unwrap_or(self.end),
        };
        if hours.start >= hours.end {
            return Err(Error::invalid(format!(
                "the day would start at {} and end at {}. Give an end after the start; midnight is 24:00",
                hours.start, hours.end
            )));
        }
        Ok(hours)
    }

    /// When these hours hold in `zone`, on the given days there.
    pub(crate) fn periods(&self, first: Date, last: Date, zone: &TimeZone) -> Vec<Range<Timestamp>> {
        let at = |date: Date, time: TimeOfDay| {
            zone::instant(date.at(0, 0, 0, 0).saturating_add(SignedDuration::from_mins(time.0.into())), zone)
        };
        let dates = (0..=zone::days_between(first, last)).map(|offset| zone::add_days(first, offset));
        merged(
            dates
                .filter(|date| self.days.contains(&date.weekday()))
                .map(|date| at(date, self.start)..at(date, self.end))
                .collect(),
        )
    }
}

/// A zone in which it has to be working hours too.
#[derive(Clone, Debug)]
pub struct OtherZone {
    pub zone: TimeZone,
    /// Its own start and end of the day.
    pub hours: Option<(TimeOfDay, TimeOfDay)>,
}

/// `America/New_York`, or `America/New_York 08:00-18:00`.
impl FromStr for OtherZone {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let with_hours =
            text.trim().rsplit_once(' ').and_then(|(name, hours)| Some((name, hours.split_once(['-', '–'])?)));
        Ok(match with_hours.filter(|(_, (start, _))| start.contains(':')) {
            Some((name, (start, end))) => {
                Self { zone: zone::parse(name.trim())?, hours: Some((start.parse()?, end.parse()?)) }
            }
            None => Self { zone: zone::parse(text)?, hours: None },
        })
    }
}

//! The hours within which free time is looked for.

use std::ops::Range;
use std::str::FromStr;

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{Error, OfficeHours, Result, Window, zone};

use crate::times::spans::merged;

/// Minutes after midnight, up to and including 24:00.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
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

impl TimeOfDay {
    const MIDNIGHT: Self = Self(0);
    const END_OF_DAY: Self = Self(24 * 60);

    pub fn of(time: Time) -> Self {
        Self(time.hour() as u16 * 60 + time.minute() as u16)
    }

    fn on(self, date: Date, zone: &TimeZone) -> Timestamp {
        zone::instant(date.at(0, 0, 0, 0).saturating_add(SignedDuration::from_mins(self.0.into())), zone)
    }
}

/// A part of a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Stretch {
    start: TimeOfDay,
    end: TimeOfDay,
}

impl Stretch {
    const USUAL: Self = Self { start: TimeOfDay(9 * 60), end: TimeOfDay(18 * 60) };

    pub(crate) fn new(start: TimeOfDay, end: TimeOfDay) -> Result<Self> {
        if start >= end {
            return Err(Error::invalid(format!(
                "the day would start at {start} and end at {end}. Give an end after the start; midnight is 24:00"
            )));
        }
        Ok(Self { start, end })
    }

    pub(crate) fn on(self, date: Date, zone: &TimeZone) -> Range<Timestamp> {
        self.start.on(date, zone)..self.end.on(date, zone)
    }
}

/// `12:00-14:00`.
impl FromStr for Stretch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || Error::invalid(format!("{text:.40?} is not a part of a day. Write 09:00-17:30"));
        let (start, end) = text.split_once(['-', '–']).ok_or_else(wrong)?;
        Self::new(start.parse()?, end.parse()?)
    }
}

impl std::fmt::Display for Stretch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}", self.start, self.end)
    }
}

/// The stretches of each weekday, from Monday on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkingHours([Vec<Stretch>; 7]);

pub(super) fn week() -> impl Iterator<Item = Weekday> {
    Weekday::Monday.cycle_forward().take(7)
}

impl Default for WorkingHours {
    fn default() -> Self {
        Self(std::array::from_fn(|day| Vec::from_iter((day < 5).then_some(Stretch::USUAL))))
    }
}

/// `Mon Tue Thu Fri 09:00-18:00; Wed 09:00-12:00`.
impl std::fmt::Display for WorkingHours {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut kinds = Vec::new();
        self.0.iter().filter(|it| !it.is_empty()).for_each(|it| kinds.extend((!kinds.contains(&it)).then_some(it)));
        let describe = |stretches: &&Vec<Stretch>| {
            let days = week().filter(|day| self.on(*day) == *stretches).map(|day| format!("{:.3}", format!("{day:?}")));
            days.chain(stretches.iter().map(Stretch::to_string)).collect::<Vec<_>>().join(" ")
        };
        f.write_str(
            &kinds.iter().map(describe).reduce(|all, next| format!("{all}; {next}")).unwrap_or("no hours".into()),
        )
    }
}

impl From<&OfficeHours> for WorkingHours {
    fn from(OfficeHours { days, start, end, .. }: &OfficeHours) -> Self {
        let (start, end, mut hours) = (TimeOfDay::of(*start), TimeOfDay::of(*end), Self::NONE);
        for day in days {
            let evening = Stretch { start, end: if start < end { end } else { TimeOfDay::END_OF_DAY } };
            hours.on_mut(*day).push(evening);
            hours.on_mut(day.next()).extend(Stretch::new(TimeOfDay::MIDNIGHT, end).ok().filter(|_| end <= start));
        }
        hours
    }
}

impl WorkingHours {
    pub(super) const NONE: Self = Self([const { Vec::new() }; 7]);

    fn on(&self, day: Weekday) -> &Vec<Stretch> {
        &self.0[day.to_monday_zero_offset() as usize]
    }

    pub(super) fn on_mut(&mut self, day: Weekday) -> &mut Vec<Stretch> {
        &mut self.0[day.to_monday_zero_offset() as usize]
    }

    /// From Monday on.
    pub fn by_weekday(&self) -> &[Vec<Stretch>; 7] {
        &self.0
    }

    pub(crate) fn has(&self, day: Weekday) -> bool {
        !self.on(day).is_empty()
    }

    /// These hours with some parts replaced. A start or an end alone moves that edge, and keeps short days and breaks.
    pub fn with(&self, days: Option<Vec<Weekday>>, start: Option<TimeOfDay>, end: Option<TimeOfDay>) -> Result<Self> {
        let widest = |a: Stretch, b: Stretch| Stretch { start: a.start.min(b.start), end: a.end.max(b.end) };
        let usual = self.0.iter().flatten().copied().reduce(widest).unwrap_or(Stretch::USUAL);
        let asked = Stretch::new(start.unwrap_or(usual.start), end.unwrap_or(usual.end))?;
        let moved = |own: &Stretch| {
            let start = if own.start == usual.start { asked.start } else { own.start.max(asked.start) };
            Stretch::new(start, if own.end == usual.end { asked.end } else { own.end.min(asked.end) }).ok()
        };
        let mut hours = Self::NONE;
        for day in days.unwrap_or_else(|| week().filter(|day| self.has(*day)).collect()) {
            *hours.on_mut(day) = match self.has(day) && start.and(end).is_none() {
                true => self.on(day).iter().filter_map(moved).collect(),
                false => vec![asked],
            };
        }
        Ok(hours)
    }

    /// When these hours hold in `zone` on one day there.
    pub(crate) fn periods_on(&self, date: Date, zone: &TimeZone) -> Vec<Range<Timestamp>> {
        self.on(date.weekday()).iter().map(|stretch| stretch.on(date, zone)).collect()
    }

    /// When these hours hold in `zone`, on the days of `window` there.
    pub(crate) fn periods(&self, window: &Window, zone: &TimeZone) -> Vec<Range<Timestamp>> {
        merged(window.dates().flat_map(|date| self.periods_on(date, zone)).collect())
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

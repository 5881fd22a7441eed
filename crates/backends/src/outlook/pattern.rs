//! Between RRULE and Outlook's `RecurrencePattern`.

use jiff::civil::{DateTime, Weekday};
use model::rule::{ByDay, Frequency};
use model::{Error, Length, Result, Rule, When};

use super::automation::Object;

const DAILY: i32 = 0;
const WEEKLY: i32 = 1;
const MONTHLY: i32 = 2;
const MONTH_NTH: i32 = 3;
const YEARLY: i32 = 5;
const YEAR_NTH: i32 = 6;
const LAST: i32 = 5;
const EVERY_DAY: i32 = 127;
/// Outlook counts no further; a longer series is given its last date.
const MAX_COUNT: u64 = 999;

/// A pattern without its range. A field that its kind does not use is 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pattern {
    kind: i32,
    interval: i32,
    weekdays: i32,
    instance: i32,
    day: i32,
    month: i32,
}

fn bit(day: Weekday) -> i32 {
    1 << day.to_sunday_zero_offset()
}

impl Pattern {
    /// The rule of a series that starts at `start`.
    pub fn read(pattern: &Object, start: &When) -> Result<Rule> {
        let kind = pattern.number("RecurrenceType")?;
        let used_by = |kinds: &[i32], name| if kinds.contains(&kind) { pattern.number(name) } else { Ok(0) };
        let mut read = Self {
            kind,
            interval: pattern.number("Interval")?,
            weekdays: used_by(&[WEEKLY, MONTH_NTH, YEAR_NTH], "DayOfWeekMask")?,
            instance: used_by(&[MONTH_NTH, YEAR_NTH], "Instance")?,
            day: used_by(&[MONTHLY, YEARLY], "DayOfMonth")?,
            month: used_by(&[YEARLY, YEAR_NTH], "MonthOfYear")?,
        };
        // A yearly interval is documented in years, and reads back in months.
        if kind >= YEARLY && read.interval % 12 == 0 {
            read.interval /= 12;
        }
        let mut rule = read.rule();
        if !pattern.flag("NoEndDate")? {
            rule.until = Some(When::Date(pattern.date("PatternEndDate")?.date()));
        }
        Ok(rule.anchored(start))
    }

    fn rule(self) -> Rule {
        let frequency = match self.kind {
            DAILY => Frequency::Daily,
            WEEKLY => Frequency::Weekly,
            MONTHLY | MONTH_NTH => Frequency::Monthly,
            _ => Frequency::Yearly,
        };
        // "Every weekday" has the interval 0.
        let mut rule = Rule { interval: self.interval.max(1) as u32, ..Rule::new(frequency) };
        let position = (self.instance > 0).then_some(if self.instance == LAST { -1 } else { self.instance as i16 });
        let is_one_weekday = self.weekdays.count_ones() == 1;
        let weekdays = Weekday::Monday.cycle_forward().take(7).filter(|day| self.weekdays & bit(*day) != 0);
        rule.set_days(weekdays.map(|weekday| ByDay { weekday, nth: position.filter(|_| is_one_weekday) }).collect());
        rule.set_positions.extend(position.filter(|_| !is_one_weekday));
        rule.months.extend((self.month > 0).then_some(self.month as i16));
        // In a month that lacks the day, Outlook takes the last one, where a plain BYMONTHDAY would skip the month.
        if self.day > 28 && (self.kind == MONTHLY || self.month == 2) {
            (rule.month_days, rule.set_positions) = ((28..=self.day as i16).collect(), vec![-1]);
        } else if self.day > 0 {
            rule.month_days.push(self.day as i16);
        }
        rule
    }

    /// The pattern that has exactly the occurrences of `rule`.
    pub fn matching(rule: &Rule, start: &When) -> Result<Self> {
        let first = start.wall();
        let weekdays = rule.days.iter().fold(0, |mask, day| mask | bit(day.weekday));
        let position = rule
            .days
            .iter()
            .find_map(|day| day.nth)
            .or(rule.set_positions.first().copied())
            .or(rule.month_days.first().copied());
        let instance = position.map_or(0, |position| if position == -1 { LAST } else { position.into() });
        let day = rule.month_days.last().map_or(first.day().into(), |day| i32::from(*day));
        let (interval, yearly) =
            (i32::try_from(rule.interval).unwrap_or(i32::MAX), rule.frequency == Frequency::Yearly);
        let base = Self { interval, month: if yearly { first.month().into() } else { 0 }, ..Self::default() };
        let candidates = [
            Self { kind: DAILY, ..base },
            Self { kind: WEEKLY, weekdays: if weekdays == 0 { bit(first.weekday()) } else { weekdays }, ..base },
            Self { kind: if yearly { YEARLY } else { MONTHLY }, day, ..base },
            Self {
                kind: if yearly { YEAR_NTH } else { MONTH_NTH },
                weekdays: if weekdays == 0 { EVERY_DAY } else { weekdays },
                instance,
                ..base
            },
        ];
        let is_valid = |pattern: &Self| match pattern.kind {
            DAILY => interval <= 999,
            MONTHLY | YEARLY if !(1..=31).contains(&pattern.day) => false,
            MONTH_NTH | YEAR_NTH if !(1..=LAST).contains(&pattern.instance) => false,
            _ => interval <= if yearly { 8 } else { 99 },
        };
        let endless = Rule { count: None, until: None, ..rule.clone() };
        // The week's first day is a setting of the user's Outlook that cannot be read, so it must not matter.
        let is_exact = |pattern: &Self| {
            [Weekday::Monday, Weekday::Sunday]
                .into_iter()
                .all(|week_start| ical::expand::equivalent(&endless, &Rule { week_start, ..pattern.rule() }, start))
        };
        let found = candidates.into_iter().filter(is_valid).find(is_exact).filter(|_| ical::expand::fits(rule, first));
        found.ok_or_else(|| {
            Error::unsupported(format!(
                "the recurrence {rule}. It repeats daily, on weekdays, on one day of the month up to the 28th or the last, or on the nth weekday; \
                 use such a rule, or several series"
            ))
        })
    }

    /// In the order that Outlook requires: the kind, what the kind uses, then the range.
    pub fn write(self, pattern: &Object, rule: &Rule, start: &When, length: Length) -> Result<()> {
        pattern.put("RecurrenceType", self.kind)?;
        let fields = [
            ("Interval", self.interval),
            ("DayOfWeekMask", self.weekdays),
            ("Instance", self.instance),
            ("MonthOfYear", self.month),
            ("DayOfMonth", self.day),
        ];
        fields.into_iter().filter(|(_, value)| *value != 0).try_for_each(|(name, value)| pattern.put(name, value))?;
        pattern.put("PatternStartDate", DateTime::from(start.wall().date()))?;
        if !start.is_date() {
            pattern.put("StartTime", start.wall())?;
        }
        pattern.put("Duration", i32::try_from(length.nominal().as_mins()).unwrap_or(i32::MAX))?;
        write_end(pattern, rule, start)
    }
}

pub fn write_end(pattern: &Object, rule: &Rule, start: &When) -> Result<()> {
    let limit = DateTime::from(*super::folders::DATES.end());
    match (rule.count, &rule.until) {
        (None, None) => pattern.put("NoEndDate", true),
        (Some(count @ ..=MAX_COUNT), None) => pattern.put("Occurrences", count as i32),
        _ => pattern.put(
            "PatternEndDate",
            DateTime::from(ical::expand::series(Some(rule), start, limit).last().unwrap_or(limit).date()),
        ),
    }
}

//! Between RRULE and Graph's `patternedRecurrence`.

use jiff::civil::{DateTime, Weekday};
use model::{Error, Result, Rule, When};

use super::wire::{self, Range, Recurrence};
use crate::provider::pattern::{DAILY, MAX_COUNT, MONTH_NTH, MONTHLY, Pattern, WEEKLY, YEAR_NTH, YEARLY, bit};

const KINDS: [(&str, i32); 6] = [
    ("daily", DAILY),
    ("weekly", WEEKLY),
    ("absoluteMonthly", MONTHLY),
    ("relativeMonthly", MONTH_NTH),
    ("absoluteYearly", YEARLY),
    ("relativeYearly", YEAR_NTH),
];
const INDEXES: [&str; 5] = ["first", "second", "third", "fourth", "last"];
const DAY_NAMES: [&str; 7] = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
/// Exchange knows no later day.
const LAST_DAY: DateTime = DateTime::constant(4500, 8, 31, 0, 0, 0, 0);

fn weekday(name: &str) -> Option<Weekday> {
    Weekday::Sunday.cycle_forward().zip(DAY_NAMES).find(|(_, known)| name == *known).map(|(day, _)| day)
}

fn day_name(day: Weekday) -> &'static str {
    DAY_NAMES[day.to_sunday_zero_offset() as usize]
}

/// Graph fills the members that a kind does not use with defaults.
pub fn read(Recurrence { pattern, range, .. }: &Recurrence, start: &When) -> Result<Rule> {
    let unknown =
        || Error::unsupported("this series repeats in a way that cannot be read. Change it in Outlook itself");
    let (_, kind) = KINDS.into_iter().find(|(name, _)| pattern.r#type == *name).ok_or_else(unknown)?;
    let number = |stored: i64| stored.clamp(0, 9999) as i32;
    let used_by = |kinds: &[i32], value| if kinds.contains(&kind) { value } else { 0 };
    let mut rule = Pattern {
        kind,
        interval: number(pattern.interval),
        weekdays: used_by(
            &[WEEKLY, MONTH_NTH, YEAR_NTH],
            pattern.days_of_week.iter().filter_map(|name| weekday(name)).fold(0, |mask, day| mask | bit(day)),
        ),
        instance: used_by(
            &[MONTH_NTH, YEAR_NTH],
            INDEXES.iter().position(|name| pattern.index == *name).unwrap_or_default() as i32 + 1,
        ),
        day: used_by(&[MONTHLY, YEARLY], number(pattern.day_of_month).min(31)),
        month: used_by(&[YEARLY, YEAR_NTH], number(pattern.month).min(12)),
    }
    .rule();
    if kind == WEEKLY && rule.interval > 1 {
        rule.week_start = weekday(&pattern.first_day_of_week).unwrap_or(Weekday::Sunday);
    }
    match &*range.r#type {
        "numbered" => rule.count = Some(range.number_of_occurrences.ok_or_else(unknown)?),
        "endDate" => rule.until = Some(When::Date(range.end_date.parse().map_err(|_| unknown())?)),
        _ => {}
    }
    Ok(rule.anchored(start))
}

/// Fails, naming the rule, unless a pattern has exactly its occurrences. `zone` is Graph's name for that of `start`.
pub fn write(rule: &Rule, start: &When, zone: &str) -> Result<Recurrence> {
    let fitting = Pattern::matching(rule, start, &[rule.week_start])?;
    let days: Vec<_> = Weekday::Sunday
        .cycle_forward()
        .take(7)
        .filter(|day| fitting.weekdays & bit(*day) != 0)
        .map(|day| day_name(day).to_owned())
        .collect();
    let pattern = wire::Pattern {
        r#type: KINDS.into_iter().filter(|(_, kind)| *kind == fitting.kind).map(|(name, _)| name).collect(),
        interval: fitting.interval.into(),
        days_of_week: days,
        first_day_of_week: day_name(rule.week_start).to_owned(),
        index: INDEXES[fitting.instance.max(1) as usize - 1].to_owned(),
        day_of_month: fitting.day.into(),
        month: fitting.month.into(),
        ..wire::Pattern::default()
    };
    let of_type = |kind: &str| Range {
        r#type: kind.to_owned(),
        start_date: start.wall().date().to_string(),
        recurrence_time_zone: zone.to_owned(),
        ..Range::default()
    };
    let last = || ical::expand::series(Some(rule), start, LAST_DAY).last().unwrap_or(LAST_DAY);
    let range = match (rule.count, &rule.until) {
        (None, None) => of_type("noEnd"),
        (Some(count @ ..=MAX_COUNT), None) => Range { number_of_occurrences: Some(count), ..of_type("numbered") },
        _ => Range { end_date: last().date().to_string(), ..of_type("endDate") },
    };
    Ok(Recurrence { pattern, range, ..Recurrence::default() })
}

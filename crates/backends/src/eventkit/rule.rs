//! Between RRULE and `EKRecurrenceRule`.

use jiff::Timestamp;
use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use model::rule::{ByDay, Frequency};
use model::{Error, Result, Rule, When};

use super::store::EkRule;

const FREQUENCIES: [Frequency; 4] = [Frequency::Daily, Frequency::Weekly, Frequency::Monthly, Frequency::Yearly];

fn weekday(sunday_is_one: isize) -> Option<Weekday> {
    Weekday::from_sunday_one_offset(sunday_is_one.try_into().ok()?).ok()
}

/// `None` for a rule that has no RRULE.
pub fn read(native: &EkRule, start: &When, default_zone: &TimeZone) -> Option<Rule> {
    let sorted = |list: &[i16]| list.iter().copied().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    let mut rule = Rule {
        interval: u32::try_from(native.interval).ok().filter(|interval| *interval > 0)?,
        count: native.count.map(|count| count as u64),
        week_start: weekday(native.first_day_of_week).unwrap_or(Weekday::Monday),
        months: sorted(&native.months),
        week_numbers: sorted(&native.weeks),
        year_days: sorted(&native.year_days),
        month_days: sorted(&native.month_days),
        set_positions: sorted(&native.positions),
        ..Rule::new(*FREQUENCIES.get(usize::try_from(native.frequency).ok()?)?)
    };
    let by_day = |(day, week): &(isize, isize)| {
        Some(ByDay { weekday: weekday(*day)?, nth: i16::try_from(*week).ok().filter(|week| *week != 0) })
    };
    rule.set_days(native.days.iter().map(by_day).collect::<Option<_>>()?);
    if let Some(until) = native.until {
        let until = Timestamp::from_second(until).ok()?;
        rule.end_at(&if start.zone().is_some() {
            When::at(until, &TimeZone::UTC)
        } else {
            start.with_wall(default_zone.to_datetime(until))
        });
    }
    native.other_calendar.is_none().then_some(rule)
}

/// EventKit ignores parts that it does not support, and raises an exception for some values, so both are refused here.
pub fn write(rule: &Rule, start: &When, default_zone: &TimeZone) -> Result<EkRule> {
    let mut plain = Rule {
        hours: Vec::new(),
        minutes: Vec::new(),
        seconds: Vec::new(),
        week_start: Weekday::Monday,
        ..rule.clone()
    };
    if plain.frequency == Frequency::Daily && plain.interval == 1 && !plain.days.is_empty() {
        plain.frequency = Frequency::Weekly;
    }
    let frequency = plain.frequency;
    let most_weeks = if frequency == Frequency::Yearly { 53 } else { 5 * i16::from(frequency == Frequency::Monthly) };
    if frequency != Frequency::Monthly && plain.month_days.len() == 1 {
        // The day of the month then comes from the start.
        plain.month_days.clear();
    }
    let names_days =
        [&plain.months, &plain.month_days, &plain.week_numbers, &plain.year_days].iter().any(|list| !list.is_empty());
    let faults = [
        ("FREQ", frequency < Frequency::Daily),
        (
            "BYDAY",
            (frequency == Frequency::Daily && !plain.days.is_empty())
                || plain.days.iter().any(|day| day.nth.is_some_and(|nth| nth.abs() > most_weeks)),
        ),
        ("BYMONTHDAY", frequency != Frequency::Monthly && !plain.month_days.is_empty()),
        ("BYMONTH", frequency != Frequency::Yearly && !plain.months.is_empty()),
        (
            "BYWEEKNO or BYYEARDAY",
            frequency != Frequency::Yearly && !(plain.week_numbers.is_empty() && plain.year_days.is_empty()),
        ),
        ("BYSETPOS", !plain.set_positions.is_empty() && !names_days && plain.days.is_empty()),
    ];
    let differs = || !ical::expand::fits(rule, start.wall()) || !ical::expand::equivalent(rule, &plain, start);
    if let Some(part) = faults
        .iter()
        .find(|(_, applies)| *applies)
        .map(|(part, _)| *part)
        .or_else(|| differs().then_some("start, WKST, BYMONTHDAY or time of day"))
    {
        return Err(Error::unsupported(format!(
            "the recurrence {rule}, because of its {part}. Use a simpler rule, or several series"
        )));
    }
    let last = plain.last_wall(start).map(|last| if start.is_date() { last.date().at(23, 59, 59, 0) } else { last });
    Ok(EkRule {
        frequency: FREQUENCIES.iter().position(|known| *known == frequency).unwrap_or_default() as isize,
        interval: plain.interval as isize,
        days: plain
            .days
            .iter()
            .map(|day| (day.weekday.to_sunday_one_offset().into(), day.nth.unwrap_or_default().into()))
            .collect(),
        count: plain.count.filter(|_| last.is_none()).map(|count| count as usize),
        until: last.map(|last| model::zone::instant(last, start.zone().unwrap_or(default_zone)).as_second()),
        month_days: plain.month_days,
        months: plain.months,
        weeks: plain.week_numbers,
        year_days: plain.year_days,
        positions: plain.set_positions,
        ..EkRule::default()
    })
}

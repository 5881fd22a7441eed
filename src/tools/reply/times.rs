//! Dates and times, as fields and in words.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Times, Window};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Default, Serialize, JsonSchema)]
pub struct When {
    pub day: &'static str,
    pub start: String,
    pub end: String,
    pub all_day: bool,
}

impl When {
    pub fn of(times: &Times, zone: &TimeZone) -> Self {
        let (day, start, end) = match *times {
            Times::AllDay { first, last } => (first, first.to_string(), last.to_string()),
            Times::Timed { start, end } => (zone.to_datetime(start).date(), instant(start, zone), instant(end, zone)),
        };
        Self { day: weekday(day), start, end, all_day: times.is_all_day() }
    }
}

/// The zone of a result's times, and the present moment.
#[derive(Serialize, JsonSchema)]
pub struct Orientation {
    time_zone: String,
    now: String,
}

impl Orientation {
    pub fn new(now: Timestamp, zone: &TimeZone) -> Self {
        Self { time_zone: model::zone::name(zone), now: instant(now, zone) }
    }
}

/// The first and the last day that a result covers.
#[derive(Serialize, JsonSchema)]
pub struct Days {
    start_date: String,
    end_date: String,
}

impl Days {
    pub fn of(window: &Window) -> Self {
        Self { start_date: window.first().to_string(), end_date: window.last().to_string() }
    }
}

pub fn instant(at: Timestamp, zone: &TimeZone) -> String {
    let offset = zone.to_offset(at);
    // Until about 1900, local time was off by odd seconds too.
    match offset.seconds() % 60 {
        0 => format!("{:.0}", at.display_with_offset(offset)),
        _ => at.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
    }
}

/// `10:00`, with seconds or the offset only where it would otherwise be wrong or ambiguous.
pub fn clock(at: Timestamp, zone: &TimeZone) -> String {
    let wall = zone.to_datetime(at);
    let offset = zone
        .to_ambiguous_timestamp(wall)
        .is_ambiguous()
        .then(|| at.to_zoned_datetime(zone.clone()).strftime("(%:z)").to_string());
    format!("{}{}", wall.strftime(if wall.second() == 0 { "%H:%M" } else { "%H:%M:%S" }), offset.unwrap_or_default())
}

fn weekday(date: Date) -> &'static str {
    ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][date.weekday().to_monday_zero_offset() as usize]
}

/// `2026-10-15 Thu 10:00-11:00` or `2026-10-04 Sun all day`.
pub fn times_text(times: &Times, zone: &TimeZone) -> String {
    let day = |date: Date| format!("{date} {}", weekday(date));
    match *times {
        Times::AllDay { first, last } if first == last => format!("{} all day", day(first)),
        Times::AllDay { first, last } => format!("{} all day through {}", day(first), day(last)),
        Times::Timed { start, end } => {
            let (first, last) = (zone.to_datetime(start).date(), zone.to_datetime(end).date());
            let until = if first == last { "-".to_owned() } else { format!(" to {} ", day(last)) };
            format!("{} {}{until}{}", day(first), clock(start, zone), clock(end, zone))
        }
    }
}

/// `2026-10-15 Thu` or `2026-10-15 Thu 10:00`.
pub fn moment_text(times: &Times, zone: &TimeZone) -> String {
    let day = times.days(zone).0.strftime("%Y-%m-%d %a");
    if let Times::Timed { start, .. } = times { format!("{day} {}", clock(*start, zone)) } else { day.to_string() }
}

pub fn days_text(window: &Window) -> String {
    let [first, last] = [window.first(), window.last()].map(|date| date.strftime("%Y-%m-%d %a").to_string());
    if first == last { format!("on {first}") } else { format!("from {first} through {last}") }
}

/// `Times in Asia/Tokyo; now is 2026-10-01 Thu 08:12.`
pub fn orientation(now: Timestamp, zone: &TimeZone) -> String {
    format!("Times in {}; now is {}.", model::zone::name(zone), zone.to_datetime(now).strftime("%Y-%m-%d %a %H:%M"))
}

/// `heading` as a sentence, and the zone of the times that follow it.
pub fn headed(heading: &str, zone: &TimeZone) -> String {
    format!("{heading}. Times in {}.", model::zone::name(zone))
}

//! Seeded property tests. The `rrule` crate is the independent engine: it is built on chrono, with its own zone data,
//! and walks every series from its start.

use jiff::civil::date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use model::{Context, Draft, Length, Patch, SeriesKey, Times, When, Window};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use calendar_ical::{Document, edit::Editor, read};

const ZONES: [&str; 6] =
    ["America/New_York", "Europe/Berlin", "Australia/Sydney", "Asia/Tokyo", "Europe/London", "UTC"];
const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(5545), failure_persistence: None, ..ProptestConfig::default() }
}

/// `;NAME=a,b`, or about half of the time nothing.
fn part<T: ToString + std::fmt::Debug>(
    name: &'static str,
    value: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<String> {
    let listed = vec(value, 1..4)
        .prop_map(move |values| format!(";{name}={}", values.iter().map(T::to_string).collect::<Vec<_>>().join(",")));
    prop_oneof![Just(String::new()), listed].boxed()
}

fn signed(most: i32) -> impl Strategy<Value = i32> {
    prop_oneof![1..=most, -most..=-1]
}

fn rule() -> impl Strategy<Value = String> {
    let weekdays = || part("BYDAY", select(&WEEKDAYS[..]));
    let numbered =
        |most| part("BYDAY", (signed(most), select(&WEEKDAYS[..])).prop_map(|(nth, day)| format!("{nth}{day}")));
    let months = || part("BYMONTH", 1..=12);
    let times = || {
        (part("BYHOUR", select(&[1, 2, 9, 23][..])), part("BYMINUTE", 0..60))
            .prop_map(|(hours, minutes)| hours + &minutes)
            .boxed()
    };
    let picked = || {
        let days = subsequence(&WEEKDAYS[..], 2..6).prop_map(|days| format!(";BYDAY={}", days.join(",")));
        (days, part("BYSETPOS", signed(2))).prop_map(|(days, positions)| days + &positions).boxed()
    };
    let in_weeks = (2..=51_i32, select(&WEEKDAYS[..]), any::<bool>())
        .prop_map(|(week, day, back)| format!(";BYWEEKNO={};BYDAY={day}", if back { -week } else { week }));
    let shapes = [
        ("SECONDLY;INTERVAL=60001", vec![]),
        ("MINUTELY;INTERVAL=977", vec![weekdays(), part("BYSECOND", 0..60)]),
        ("HOURLY;INTERVAL=5", vec![weekdays(), times()]),
        ("DAILY", vec![months(), weekdays(), times()]),
        ("DAILY", vec![part("BYMONTHDAY", signed(31))]),
        ("WEEKLY", vec![months(), weekdays(), times()]),
        ("WEEKLY", vec![picked()]),
        ("MONTHLY", vec![part("BYMONTHDAY", signed(31)), weekdays(), times()]),
        ("MONTHLY", vec![months(), numbered(4)]),
        ("MONTHLY", vec![picked(), times()]),
        ("YEARLY", vec![months(), part("BYMONTHDAY", signed(28)), weekdays()]),
        ("YEARLY", vec![(1..=12).prop_map(|month| format!(";BYMONTH={month}")).boxed(), numbered(4)]),
        ("YEARLY", vec![numbered(52)]),
        ("YEARLY", vec![part("BYYEARDAY", signed(365)), times()]),
        ("YEARLY", vec![in_weeks.boxed()]),
        ("YEARLY", vec![months(), picked()]),
    ];
    let shape =
        proptest::strategy::Union::new(shapes.map(|(head, parts)| parts.prop_map(move |parts| (head, parts.concat()))));
    let end = prop_oneof![
        Just(String::new()),
        (1..60).prop_map(|count| format!(";COUNT={count}")),
        (10..29).prop_map(|day| format!(";UNTIL=202703{day}T063000Z"))
    ];
    (shape, 1..4, select(&WEEKDAYS[..]), end).prop_map(|((head, parts), interval, week_start, end)| {
        let interval = if head.contains("INTERVAL") { String::new() } else { format!(";INTERVAL={interval}") };
        format!("FREQ={head}{interval}{parts};WKST={week_start}{end}")
    })
}

fn theirs(lines: &str, limit: u16) -> Vec<chrono::DateTime<rrule::Tz>> {
    lines.parse::<rrule::RRuleSet>().unwrap().all(limit).dates
}

fn starts(document: &[u8], window: &Window) -> Vec<i64> {
    let contents = read(&document.into(), &[]).unwrap();
    assert_eq!((&contents.warnings, contents.series[0].doubt()), (&Vec::new(), None));
    let start = |times: Times| times.instants(window.zone()).0.as_second();
    contents.series[0].instances(window, 50_000).0.iter().map(|instance| start(instance.times(window.zone()))).collect()
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn the_expander_agrees_with_an_independent_engine(
        rule in rule(), zone in select(&ZONES[..]), day in 0..365_i32, hour in select(&[1, 2, 9, 23][..]), skipped in 0..500_i32, days in 1..500_u32,
    ) {
        // A start that does not fit its rule is undefined in RFC 5545, so begin at the first time that does.
        let written = |wall: &str| format!("DTSTART;TZID={zone}:{wall}\nRRULE:{rule}");
        let tentative = (date(2025, 1, 1) + day.days()).at(hour, 30, 0, 0).strftime("%Y%m%dT%H%M%S").to_string();
        let first = theirs(&format!("DTSTART:{tentative}Z\nRRULE:{rule}"), 1).first().map(|first| first.format("%Y%m%dT%H%M%S").to_string());
        let Some(first) = first.filter(|first| first.as_str() < "2027") else { return Ok(()) };
        let tz = TimeZone::get(zone).unwrap();
        // The other engine refuses a start that DST skips or repeats.
        if tz.to_ambiguous_timestamp(model::rule::parse_time(&first).unwrap().wall()).is_ambiguous() {
            return Ok(());
        }

        let mut from = date(2025, 1, 1) + skipped.days();
        // It also counts BYSETPOS in the first week from the start, where RFC 5545 counts from the week's beginning.
        if rule.starts_with("FREQ=WEEKLY") && rule.contains("BYSETPOS") {
            from = from.max(model::rule::parse_time(&first).unwrap().wall().date() + 7.days());
            if rule.contains("COUNT") {
                return Ok(());
            }
        }
        let window = Window::of_days(from, days, tz);
        let bound = |at: Timestamp| chrono::DateTime::from_timestamp(at.as_second(), 0).unwrap().with_timezone(&rrule::Tz::UTC);
        let set = written(&first).parse::<rrule::RRuleSet>().unwrap().after(bound(window.start())).before(bound(window.end() - 1.second()));
        let mut expected: Vec<_> = set.all(u16::MAX).dates.iter().map(chrono::DateTime::timestamp).collect();
        expected.sort_unstable();
        expected.dedup();
        let document = format!("BEGIN:VEVENT\nUID:a\n{}\nEND:VEVENT\n", written(&first));
        prop_assert_eq!(starts(document.as_bytes(), &window), expected, "{}", written(&first));
    }

    #[test]
    fn a_rule_prints_as_it_reads(rule in rule()) {
        let parsed: model::Rule = rule.parse().unwrap();
        prop_assert_eq!(parsed.to_string().parse::<model::Rule>().unwrap(), parsed);
    }
}

fn fragment() -> impl Strategy<Value = Vec<u8>> {
    let words = [
        "BEGIN:VCALENDAR",
        "END:VCALENDAR",
        "BEGIN:VEVENT",
        "end:vevent",
        "BEGIN:VALARM",
        "END:VALARM",
        "END:",
        "BEGIN",
        "UID:a",
        "\u{feff}",
        "DTSTART;TZID=\"a:b\":20260302T090000",
        "DTSTART:20260302",
        "RRULE:FREQ=DAILY",
        "RECURRENCE-ID:20260303",
        "DURATION:P1é",
        "SUMMARY:é\\",
        ";",
        ":",
        "\"",
    ];
    prop_oneof![
        4 => (select(words.to_vec()), select(&["\r\n", "\n", "\r", "\r\n ", "\n\n\t", ""][..])).prop_map(|(word, end)| format!("{word}{end}").into_bytes()),
        1 => vec(any::<u8>(), 0..6),
    ]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn reading_then_printing_returns_the_bytes(fragments in vec(fragment(), 0..40)) {
        let bytes = fragments.concat();
        prop_assert_eq!(&Document::parse(&bytes).unwrap().to_bytes(), &bytes);
        for series in read(&bytes.into(), &[]).into_iter().flat_map(|contents| contents.series) {
            prop_assert!(series.instances(&Window::of_days(date(2026, 3, 1), 31, TimeZone::UTC), 10).0.len() <= 10);
        }
    }

    #[test]
    fn text_comes_back_as_it_was_written(title in "[^\\x00-\\x08\\x0b-\\x1f\\x7f]{1,120}") {
        let fields = Patch { notes: Some(title.clone()), ..Patch::default() };
        let document = create(When::Date(date(2026, 3, 2)), fields);
        let contents = read(&document.into(), &[]).unwrap();
        prop_assert_eq!(contents.series[0].instance(None).unwrap().event(&"".into(), &TimeZone::UTC).details.notes, title);
    }
}

fn create(start: When, fields: Patch) -> Vec<u8> {
    let editor =
        Editor { context: &Context { now: Timestamp::UNIX_EPOCH, zone: TimeZone::UTC }, me: &[], settings: &[] };
    editor
        .create(&SeriesKey("a".into()), &Draft { start, length: Length::days(1), fields })
        .unwrap()
        .document
        .unwrap()
        .to_vec()
}

/// Under another name, the zone can only be read from the definition that was written.
#[test]
fn written_zone_definitions_say_what_the_tz_database_says() {
    let odd_zones = [
        "Africa/Cairo",
        "Africa/Casablanca",
        "America/Nuuk",
        "America/Santiago",
        "America/Sao_Paulo",
        "Asia/Gaza",
        "Asia/Jerusalem",
        "Asia/Kathmandu",
        "Australia/Lord_Howe",
        "Europe/Dublin",
    ];
    for (name, year) in ZONES[..5].iter().chain(&odd_zones).flat_map(|name| [(name, 1995), (name, 2026)]) {
        let zone = TimeZone::get(name).unwrap();
        let rule = Patch { recurrence: Some(Some("FREQ=DAILY".parse().unwrap())), ..Patch::default() };
        let document = String::from_utf8(create(When::Zoned(date(year, 1, 1).at(12, 0, 0, 0), zone), rule)).unwrap();
        for first in [year, 2030, 2200] {
            let window = Window::of_days(date(first, 1, 1), 1500, TimeZone::UTC);
            assert!(
                starts(document.replace(name, "Renamed").as_bytes(), &window) == starts(document.as_bytes(), &window),
                "{name} in {first}:\n{document}"
            );
        }
    }
}

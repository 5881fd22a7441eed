//! A rule prints as itself, expands in order, and gives the same by jumping to a window as by walking to it.
#![no_main]

use ical::expand;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use model::Rule;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((minutes, text)) = bytes.split_first_chunk() else { return };
    let Ok(rule) = String::from_utf8_lossy(text).parse::<Rule>() else { return };
    assert_eq!(rule.to_string().parse::<Rule>().unwrap(), rule);
    let later = |from: DateTime, minutes: i64| from.saturating_add(SignedDuration::from_mins(minutes));
    let start = later(DateTime::constant(1, 1, 1, 0, 0, 0, 0), i64::from(u32::from_le_bytes(*minutes)) * 5 / 4);
    // No calendar has fractions of a second, but the last instant does.
    let start = start.min(DateTime::constant(9999, 12, 31, 23, 59, 59, 0));
    let to = later(start, 6 * 366 * 1_440);
    let walked: Vec<_> = expand::between(&rule, start, start, to).take(60).collect();
    assert!(walked.is_sorted_by(|a, b| a < b) && walked.iter().all(|wall| (start..=to).contains(wall)));
    if let Some(middle) = walked.get(walked.len() / 2) {
        let rest = &walked[walked.len() / 2..];
        assert_eq!(expand::between(&rule, start, *middle, to).take(rest.len()).collect::<Vec<_>>(), rest);
    }
});

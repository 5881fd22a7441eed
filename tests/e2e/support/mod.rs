mod client;
mod home;
pub mod in_process;
pub mod peer;

use serde_json::Value;

pub use self::client::{Client, Tools, outcome};
pub use self::home::Home;

/// Series S: four Mondays at 09:00 in New York, across the start of DST.
pub const S: &str = "UID:s
SUMMARY:Sync
DTSTART;TZID=America/New_York:20260302T090000
DTEND;TZID=America/New_York:20260302T100000
RRULE:FREQ=WEEKLY;COUNT=4";

/// A document with one VEVENT for each body.
pub fn ics(bodies: &[&str]) -> String {
    let events: String = bodies.iter().map(|body| format!("BEGIN:VEVENT\n{}\nEND:VEVENT\n", body.trim())).collect();
    format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{events}END:VCALENDAR\n").replace('\n', "\r\n")
}

pub fn text<'v>(value: &'v Value, field: &str) -> &'v str {
    value[field].as_str().unwrap_or_default()
}

pub fn items<'v>(value: &'v Value, field: &str) -> &'v [Value] {
    value[field].as_array().map(Vec::as_slice).unwrap_or_default()
}

pub fn column(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| text(row, field).to_owned()).collect()
}

/// `03-09 09:00-10:00 Sync`, or `03-09..03-10 Trip` for all-day events.
pub fn brief(events: &[Value]) -> Vec<String> {
    let line = |event: &Value| {
        let (start, end, title) = (text(event, "start"), text(event, "end"), text(event, "title"));
        match event["all_day"] == true {
            true => format!("{}..{} {title}", &start[5..], &end[5..]),
            false => format!("{} {}-{} {title}", &start[5..10], &start[11..16], &end[11..16]),
        }
    };
    events.iter().map(line).collect()
}

pub fn warnings(result: &Value) -> String {
    items(result, "warnings").iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

/// `base` with the fields of `more`.
pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn unfolded(document: &str) -> String {
    document.replace("\r\n ", "").replace("\r\n", "\n")
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
    }
}

/// Written past the test harness's capture, so that a skip is always seen. `.ci/run` sets NO_SKIPS.
pub fn skipped(why: &str) {
    use std::io::Write;
    assert!(std::env::var_os("NO_SKIPS").is_none(), "a test may not be skipped here, but {why}");
    let line = format!("SKIPPED {}: {why}\n", std::thread::current().name().unwrap_or_default());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

pub fn with_events(bodies: &[&str]) -> (Client, Home) {
    let home = Home::new();
    home.put("a.ics", ics(bodies));
    (home.serve(), home)
}

/// For a file of the project that is made from its code. `UPDATE_GENERATED=1` writes it anew.
pub fn assert_generated(path: &str, generated: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, generated).unwrap();
    }
    let stored = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    assert!(stored == generated, "{} is out of date. Run this test with UPDATE_GENERATED=1", path.display());
}

//! How new events are stored in a folder.

use serde_json::json;

use crate::support::*;

#[test]
fn an_all_day_event_is_stored_as_dates() {
    let home = Home::in_zone("Asia/Tokyo");
    let created = home.serve().create(json!({"title": "運動会", "start": "2026-09-30", "reminders": [-540, 900]}));
    assert_has(
        &home.stored(),
        &[
            "DTSTART;VALUE=DATE:20260930\nDTEND;VALUE=DATE:20261001",
            "TRANSP:TRANSPARENT",
            "TRIGGER:PT9H",
            "TRIGGER:-PT15H",
        ],
    );
    assert_lacks(&home.stored(), &["VTIMEZONE"]);
    assert_has(&warnings(&created), &["on this computer only"]);
}

#[test]
fn a_series_is_stored_in_its_zone_with_a_definition() {
    let home = Home::in_zone("Asia/Tokyo");
    let series = json!({"title": "Sync", "start": "2026-03-02T09:00", "time_zone": "America/New_York", "recurrence": "rrule:freq=weekly;until=20260309"});
    home.serve().create(series);
    insta::assert_snapshot!(
        home.stored().lines().filter(|line| !line.starts_with("UID:")).collect::<Vec<_>>().join("\n")
    );
    assert_eq!(home.serve().march(), ["03-02 23:00-00:00 Sync", "03-09 22:00-23:00 Sync"]);
}

#[test]
fn lines_are_folded_at_75_octets_between_characters() {
    let home = Home::new();
    home.serve().create(json!({"title": "会議🎉".repeat(40), "start": "2026-03-02T09:00"}));
    let stored = String::from_utf8(home.files().into_values().next().unwrap()).unwrap();
    assert!(stored.split_inclusive('\n').all(|line| line.ends_with("\r\n") && line.len() <= 77));
}

#[test]
fn times_with_offsets_and_times_that_dst_makes_odd() {
    let home = Home::new();
    let mut server = home.serve();
    let cases = [
        ("2026-03-02 09:00:30", "2026-03-02T09:00:30-05:00", "2026-03-02T10:00:30-05:00", None),
        ("2026-03-02T23:00:00.000+09:00", "2026-03-02T09:00:00-05:00", "2026-03-02T10:00:00-05:00", None),
        ("2026-03-08T02:30", "2026-03-08T03:30:00-04:00", "2026-03-08T04:30:00-04:00", Some("does not exist")),
        ("2026-11-01T01:30", "2026-11-01T01:30:00-04:00", "2026-11-01T01:30:00-05:00", Some("happens twice")),
        ("2026-11-01T06:30Z", "2026-11-01T01:30:00-05:00", "2026-11-01T02:30:00-05:00", None),
    ];
    for (given, start, end, warning) in cases {
        let created = server.create(json!({"title": given, "start": given}));
        assert_eq!((text(&created["event"], "start"), text(&created["event"], "end")), (start, end));
        assert_eq!(warnings(&created).contains("daylight saving"), warning.is_some());
        assert_has(&warnings(&created), warning.as_slice());
    }
    for (given, end) in [("03:30", "2026-03-08T04:30:00-04:00"), ("03:00", "2026-03-08T04:00:00-04:00")] {
        let created =
            server.create(json!({"title": given, "start": "2026-03-08T02:30", "end": format!("2026-03-08T{given}")}));
        assert_eq!(text(&created["event"], "end"), end);
    }
}

#[cfg(unix)]
#[test]
fn a_system_zone_without_a_name_still_keeps_its_wall_time() {
    let home = Home::in_zone("EST5EDT,M3.2.0,M11.1.0");
    home.serve().create(json!({"title": "Sync", "start": "2026-03-02T09:00", "recurrence": "FREQ=WEEKLY;COUNT=2"}));
    assert_eq!(home.serve_with(&["--time-zone", "UTC"]).march(), ["03-02 14:00-15:00 Sync", "03-09 13:00-14:00 Sync"]);
}

#[test]
fn the_other_spellings_work() {
    let home = Home::new();
    let created = home.serve().ok(
        "createCalendarEvent",
        json!({"title": 1984, "start": "2026-03-02T15:00", "reminder": "15", "private": "true"}),
    );
    assert_eq!(
        created["event"],
        with(created["event"].clone(), json!({"title": "1984", "reminders": [15], "private": true}))
    );
}

#[test]
fn bad_requests_name_the_cause_and_write_nothing() {
    let home = Home::new();
    let mut server = home.serve();
    let bad = [
        (json!({"title": " "}), &["title is required"][..]),
        (json!({"description": "x"}), &["\"description\"", "mean notes?"]),
        (json!({"start": "next week"}), &["\"next week\"", "2026-10-15T10:00"]),
        (json!({"start": "2026-03-02T25:00"}), &["25:00"]),
        (json!({"start": "9999-12-31"}), &["9999-12-28"]),
        (json!({"end": "2026-03-02T08:00"}), &["before start"]),
        (json!({"end": "2026-03-03"}), &["both be dates"]),
        (json!({"start": "2026-03-02", "end": "2026-03-01"}), &["last day"]),
        (json!({"start": "2026-03-02", "duration_minutes": 30}), &["all-day"]),
        (json!({"end": "2026-03-02T11:00", "duration_minutes": 30}), &["disagree"]),
        (json!({"duration_minutes": -5}), &["-5"]),
        (json!({"recurrence": "weekly"}), &["recurrence", "FREQ=WEEKLY"]),
        (json!({"recurrence": "FREQ=HOURLY"}), &["faster than daily"]),
        (json!({"recurrence": "FREQ=WEEKLY;BYDAY=TU"}), &["Tue 2026-03-03T09:00"]),
        (json!({"recurrence": "FREQ=WEEKLY;UNTIL=20250101"}), &["no occurrence"]),
        (json!({"recurrence": "FREQ=WEEKLY;COUNT=2;UNTIL=20270101"}), &["both COUNT and UNTIL"]),
        (json!({"recurrence": "FREQ=WEEKLY\r\nATTENDEE:mailto:x@example.org"}), &["recurrence"]),
        (json!({"attendees": "a@example.org, b@example.org"}), &["one per list item"]),
        (json!({"url": "https://example.org\r\nSTATUS:CANCELLED"}), &["url"]),
        (json!({"availability": "maybe"}), &["busy, free", "maybe"]),
    ];
    for (more, parts) in bad {
        assert_has(
            &server.error("create_event", with(json!({"title": "x", "start": "2026-03-02T09:00"}), more)),
            parts,
        );
    }
    assert!(home.files().is_empty());
}

#[test]
fn attendees_are_recorded_and_the_folder_says_that_it_mails_nobody() {
    let home = Home::new();
    home.config("addresses = [\"me@example.org\"]");
    let created = home.serve().create(json!({"title": "x", "start": "2026-03-02T09:00", "attendees": ["R&D; \"Lab\": 2\n^ <lab@example.org>"], "notify": true}));
    assert_eq!(
        created["event"]["attendees"],
        json!([{"name": "R&D; \"Lab\": 2\n^", "email": "lab@example.org", "response": "needs-action"}])
    );
    assert_eq!((text(&created["event"], "organizer"), created.get("mailed")), ("me@example.org", None));
    assert_has(&warnings(&created), &["cannot send invitations"]);
}

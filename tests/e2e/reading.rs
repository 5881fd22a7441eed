//! What a list holds, and when.

use serde_json::json;

use crate::support::*;

/// Lists the events in both orders of their components, which must not matter.
#[track_caller]
fn agenda(zone: &str, bodies: &[&str], first: &str, days: u32) -> Vec<String> {
    let reversed: Vec<_> = bodies.iter().rev().copied().collect();
    let [forwards, backwards] = [bodies, &reversed].map(|bodies| {
        let home = Home::in_zone(zone);
        home.put("a.ics", ics(bodies));
        brief(&home.serve().list(first, days))
    });
    assert_eq!(forwards, backwards);
    forwards
}

#[track_caller]
fn days_of(start: &str, rule: &str, first: &str) -> String {
    let events = agenda("UTC", &[&format!("UID:r\nDTSTART:{start}T100000Z\nRRULE:{rule}")], first, 31);
    events.iter().map(|line| &line[..5]).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_all_day_event_stays_on_its_date_in_every_zone() {
    for zone in ["America/Phoenix", "Pacific/Kiritimati", "Pacific/Pago_Pago"] {
        let on = |day| agenda(zone, &["UID:a\nSUMMARY:Fair\nDTSTART;VALUE=DATE:20260827"], day, 1);
        assert_eq!((on("2026-08-26").len(), on("2026-08-28").len()), (0, 0));
        assert_eq!(on("2026-08-27"), ["08-27..08-27 Fair"]);
    }
}

#[test]
fn today_is_the_users_day() {
    let mut home = Home::in_zone("Asia/Tokyo");
    home.now = "2026-10-14T15:35:00Z".into();
    home.put(
        "a.ics",
        ics(&[
            "UID:a\nSUMMARY:Yesterday\nDTSTART;VALUE=DATE:20261014",
            "UID:b\nSUMMARY:Today\nDTSTART;VALUE=DATE:20261015",
        ]),
    );
    let today = home.serve().ok("get_today_schedule", json!({}));
    assert_eq!(brief(items(&today, "events")), ["10-15..10-15 Today"]);
    assert_eq!((text(&today, "now"), text(&today, "time_zone")), ("2026-10-15T00:35:00+09:00", "Asia/Tokyo"));
}

#[test]
fn events_are_in_true_time_order_with_all_day_first() {
    let events = [
        "UID:a\nSUMMARY:Berlin\nDTSTART;TZID=Europe/Berlin:20261015T090000",
        "UID:b\nSUMMARY:Tokyo\nDTSTART;TZID=Asia/Tokyo:20261015T100000",
        "UID:c\nSUMMARY:At midnight\nDTSTART:20261015T000000Z",
        "UID:d\nSUMMARY:Holiday\nDTSTART;VALUE=DATE:20261015",
    ];
    let expected = [
        "10-15..10-15 Holiday",
        "10-15 00:00-00:00 At midnight",
        "10-15 01:00-01:00 Tokyo",
        "10-15 07:00-07:00 Berlin",
    ];
    assert_eq!(agenda("UTC", &events, "2026-10-15", 1), expected);
}

#[test]
fn both_forms_of_a_result_are_complete() {
    let home = Home::in_zone("Asia/Tokyo");
    home.put(
        "a.ics",
        ics(&["UID:a\nSUMMARY:歯医者\nLOCATION:駅前\nDESCRIPTION:notes\nDTSTART:20261015T010000Z\nDURATION:PT1H"]),
    );
    let (data, lines) = home.serve().call("list_events", json!({"start_date": "2026-10-15"})).unwrap();
    let id = text(&data["events"][0], "id");
    let event = json!({"id": id, "title": "歯医者", "day": "Thu", "start": "2026-10-15T10:00:00+09:00", "end": "2026-10-15T11:00:00+09:00", "calendar": "Personal", "location": "駅前"});
    assert_eq!(
        data,
        json!({"time_zone": "Asia/Tokyo", "now": "2026-03-01T21:00:00+09:00", "total": 1, "start_date": "2026-10-15", "end_date": "2026-10-15", "events": [event]})
    );
    assert_has(&lines, &[&format!("\n- 2026-10-15 Thu 10:00-11:00 歯医者 @ 駅前 (Personal) [{id}]"), "Asia/Tokyo"]);
}

#[test]
fn a_series_keeps_its_wall_time_across_dst() {
    let expected =
        ["03-02 14:00-15:00 Sync", "03-09 13:00-14:00 Sync", "03-16 13:00-14:00 Sync", "03-23 13:00-14:00 Sync"];
    assert_eq!(agenda("UTC", &[S], "2026-03-01", 31), expected);
}

#[test]
fn skipped_and_repeated_wall_times_resolve_as_the_standard_says() {
    let daily = |start| format!("UID:a\nDTSTART;TZID=America/New_York:{start}\nRRULE:FREQ=DAILY;COUNT=3");
    assert_eq!(
        agenda("UTC", &[&daily("20260307T023000")], "2026-03-07", 5),
        ["03-07 07:30-07:30 ", "03-08 07:30-07:30 ", "03-09 06:30-06:30 "]
    );
    assert_eq!(
        agenda("UTC", &[&daily("20261031T013000")], "2026-10-31", 5),
        ["10-31 05:30-05:30 ", "11-01 05:30-05:30 ", "11-02 06:30-06:30 "]
    );
}

#[test]
fn a_duration_in_days_follows_the_wall_clock_and_one_in_hours_does_not() {
    let lasting = |duration| {
        format!(
            "UID:{duration}\nSUMMARY:{duration}\nDTSTART;TZID=America/New_York:20260307T120000\nDURATION:{duration}"
        )
    };
    let listed = agenda("America/New_York", &[&lasting("P1D"), &lasting("PT24H")], "2026-03-08", 1);
    assert_eq!(listed, ["03-07 12:00-12:00 P1D", "03-07 12:00-13:00 PT24H"]);
}

#[test]
fn an_event_that_ends_at_midnight_is_not_on_the_next_day() {
    let event = ["UID:a\nDTSTART:20260301T230000Z\nDTEND:20260302T000000Z"];
    assert_eq!((agenda("UTC", &event, "2026-03-01", 1).len(), agenda("UTC", &event, "2026-03-02", 1).len()), (1, 0));
}

#[test]
fn moved_cancelled_and_excluded_occurrences() {
    let moved = "UID:s\nSUMMARY:Moved\nRECURRENCE-ID:20260316T130000Z\nDTSTART;TZID=America/New_York:20260317T090000\nDURATION:PT1H";
    assert_eq!(agenda("America/New_York", &[S, moved], "2026-03-16", 7), ["03-17 09:00-10:00 Moved"]);
    let cancelled = "UID:s\nRECURRENCE-ID;TZID=America/New_York:20260309T090000\nSTATUS:CANCELLED";
    let series = format!("{S}\nEXDATE:20260302T140000Z\nEXDATE;VALUE=DATE:20260323");
    assert_eq!(agenda("America/New_York", &[&series, cancelled], "2026-03-01", 31), ["03-16 09:00-10:00 Sync"]);
    assert_eq!(
        agenda("America/New_York", &[moved], "2026-03-01", 31),
        ["03-17 09:00-10:00 Moved"],
        "without its series"
    );
}

#[test]
fn a_range_override_moves_the_rest_of_the_series() {
    let range = "UID:s\nSUMMARY:Later\nRECURRENCE-ID;RANGE=THISANDFUTURE;TZID=America/New_York:20260316T090000\nDTSTART;TZID=America/New_York:20260318T110000\nDURATION:PT30M";
    let expected =
        ["03-02 09:00-10:00 Sync", "03-09 09:00-10:00 Sync", "03-18 11:00-11:30 Later", "03-25 11:00-11:30 Later"];
    assert_eq!(agenda("America/New_York", &[S, range], "2026-03-01", 31), expected);
    assert_eq!(agenda("America/New_York", &[S, range], "2026-03-25", 1), expected[3..]);
}

#[test]
fn listed_dates_periods_and_excluding_rules() {
    let event = "UID:a\nDTSTART:20260302T090000Z\nDURATION:PT1H\nRDATE:20260302T090000Z,20260304T100000Z\nRDATE;VALUE=PERIOD:20260305T100000Z/PT3H,20260306T100000Z/20260306T103000Z";
    assert_eq!(
        agenda("UTC", &[event], "2026-03-01", 31),
        ["03-02 09:00-10:00 ", "03-04 10:00-11:00 ", "03-05 10:00-13:00 ", "03-06 10:00-10:30 "]
    );
    assert_eq!(
        days_of("20260305", "FREQ=DAILY;COUNT=6\nEXRULE:FREQ=WEEKLY;BYDAY=SA,SU", "2026-03-01"),
        "03-05 03-06 03-09 03-10"
    );
}

#[test]
fn the_highest_sequence_wins_within_a_file_and_across_files() {
    let revision = |n| format!("UID:a\nSEQUENCE:{n}\nSUMMARY:v{n}\nDTSTART;VALUE=DATE:2026030{n}");
    assert_eq!(agenda("UTC", &[&revision(1), &revision(3), &revision(2)], "2026-03-01", 31), ["03-03..03-03 v3"]);
    let home = Home::new();
    home.put("a.ics", ics(&[&revision(1)]));
    home.put("b.ics", ics(&[&revision(2)]));
    let mut server = home.serve();
    assert_eq!(server.march(), ["03-02..03-02 v2"]);
    assert_has(&server.refused_update_on("2026-03-02", json!({"title": "x"})), &["a.ics", "b.ics"]);
}

#[test]
fn events_without_a_uid_have_ids_that_work_in_another_process() {
    let home = Home::new();
    home.put(
        "a.ics",
        ics(&[
            "SUMMARY:One\nDTSTART;VALUE=DATE:20260302",
            "SUMMARY:One\nDTSTART;VALUE=DATE:20260302",
            "SUMMARY:Two\nDTSTART;VALUE=DATE:20260302",
        ]),
    );
    let events = home.serve().list("2026-03-02", 1);
    assert_eq!(column(&events, "title"), ["One", "One", "Two"]);
    for event in events {
        assert_eq!(home.serve().ok("get_event", json!({"id": event["id"]}))["event"]["id"], event["id"]);
    }
}

#[test]
fn rule_parts() {
    assert_eq!(days_of("20260130", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "2026-05-01"), "05-29");
    assert_eq!(days_of("20260306", "FREQ=WEEKLY;BYDAY=WE,FR,SA;BYSETPOS=2;COUNT=2", "2026-03-01"), "03-06 03-13");
    assert_eq!(days_of("20260131", "FREQ=MONTHLY", "2026-04-01"), "");
    assert_eq!(days_of("20240229", "FREQ=YEARLY", "2028-02-01"), "02-29");
    assert_eq!(days_of("20240101", "FREQ=YEARLY;BYWEEKNO=1;BYDAY=MO", "2025-12-15"), "12-29");
    assert_eq!(days_of("20260101", "FREQ=YEARLY;BYYEARDAY=1,-1", "2027-12-15"), "12-31 01-01");
    assert_eq!(
        days_of("19970805", "FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=MO", "1997-08-01"),
        "08-05 08-10 08-19 08-24"
    );
    assert_eq!(
        days_of("19970805", "FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=SU", "1997-08-01"),
        "08-05 08-17 08-19 08-31"
    );
    assert_eq!(
        days_of("20260302", "FREQ=WEEKLY;BYDAY=TU;COUNT=2", "2026-03-01"),
        "03-02 03-03",
        "the start always counts"
    );
    assert_eq!(days_of("20260302", "FREQ=WEEKLY;COUNT=-1;UNTIL=20260309T100000Z", "2026-03-01"), "03-02 03-09");
}

#[test]
fn there_is_no_horizon() {
    assert_eq!(days_of("19700105", "FREQ=WEEKLY", "2090-01-01"), "01-02 01-09 01-16 01-23 01-30");
    assert_eq!(days_of("00010101", "FREQ=YEARLY", "9999-01-01"), "01-01");
    assert_eq!(days_of("20260101", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30;COUNT=5", "9999-02-01"), "");
    assert_eq!(days_of("20260101", "FREQ=DAILY;INTERVAL=4294967295;COUNT=99999999999", "2026-01-01"), "01-01");
    assert_eq!(days_of("20260101", "FREQ=SECONDLY;COUNT=2000000000", "2090-01-01"), "");
}

#[test]
fn a_date_as_the_end_of_a_timed_series_includes_that_day() {
    let home = Home::new();
    home.put("a.ics", ics(&[&S.replace("COUNT=4", "UNTIL=20260309")]));
    let mut server = home.serve();
    assert_eq!(server.march(), ["03-02 09:00-10:00 Sync", "03-09 09:00-10:00 Sync"]);
    assert_eq!(warnings(&server.ok("list_events", json!({"start_date": "2026-03-09"}))), "");
}

#[test]
fn zone_names() {
    let custom = |tzid: &str| {
        let observance = |kind, month, from, to| {
            format!(
                "BEGIN:{kind}\nDTSTART:16010101T020000\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH={month}\nTZOFFSETFROM:{from}\nTZOFFSETTO:{to}\nEND:{kind}\n"
            )
        };
        format!(
            "BEGIN:VTIMEZONE\nTZID:{tzid}\n{}{}END:VTIMEZONE\n",
            observance("STANDARD", 10, "+0200", "+0100"),
            observance("DAYLIGHT", 3, "+0100", "+0200")
        )
    };
    let cases = [
        (";TZID=Europe/Berlin", String::new()),
        (";TZID=europe/berlin", String::new()),
        (";TZID=\"W. Europe Standard Time\"", String::new()),
        (";TZID=/mozilla.org/20050126_1/Europe/Berlin", String::new()),
        (";TZID=(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna", String::new()),
        (";TZID=\"UTC+02:00\"", String::new()),
        (";TZID=Our own", custom("Our own")),
        (";TZID=EST", custom("EST")),
        ("", "X-WR-TIMEZONE:Europe/Berlin\n".to_owned()),
    ];
    let home = Home::in_zone("UTC");
    let mut server = home.serve();
    for (parameter, header) in cases {
        home.put(
            "a.ics",
            ics(&[&format!("UID:a\nDTSTART{parameter}:20900701T120000")])
                .replace("BEGIN:VEVENT", &format!("{header}BEGIN:VEVENT")),
        );
        let result = server.ok("list_events", json!({"start_date": "2090-07-01"}));
        assert_eq!(
            (text(&result["events"][0], "start"), &*warnings(&result)),
            ("2090-07-01T10:00:00+00:00", ""),
            "{parameter}"
        );
    }
}

#[test]
fn floating_times_follow_the_viewer() {
    let home = Home::new();
    home.put("a.ics", ics(&["UID:a\nDTSTART:20260302T090000\nRRULE:FREQ=DAILY"]));
    let mut server = home.serve();
    let in_tokyo = server.ok("list_events", json!({"start_date": "2026-03-03", "time_zone": "Asia/Tokyo"}));
    assert_eq!(in_tokyo["events"][0]["start"], "2026-03-03T09:00:00+09:00");
    assert_eq!(
        server.ok("get_event", json!({"id": in_tokyo["events"][0]["id"]}))["event"]["start"],
        "2026-03-03T09:00:00-05:00"
    );
}

#[test]
fn declined_and_tentative_events_are_marked() {
    let home = Home::new();
    home.config("addresses = [\"Me@example.org\"]");
    let event = |hour, more| format!("UID:{hour}\nDTSTART:20260302T{hour}0000Z\n{more}");
    let replies = [
        event(14, "ATTENDEE;PARTSTAT=DECLINED:MAILTO:me@example.org"),
        event(15, "STATUS:TENTATIVE"),
        event(16, "ATTENDEE;PARTSTAT=DECLINED:mailto:other@example.org"),
        event(17, "STATUS:CANCELLED"),
    ];
    home.put("a.ics", ics(&replies.each_ref().map(String::as_str)));
    assert_eq!(column(&home.serve().list("2026-03-02", 1), "status"), ["declined", "tentative", ""]);
}

#[test]
fn get_event_gives_the_details() {
    let home = Home::new();
    let details = "DESCRIPTION:Join: <https://us02web.zoom.us/j/1>\\nLine 2\nURL:https://example.org/a\nORGANIZER;CN=\"Team, Berlin\":mailto:team@example.org\n\
        ATTENDEE;CN=Design;ROLE=OPT-PARTICIPANT;PARTSTAT=ACCEPTED:mailto:design@example.org\n\
        BEGIN:VALARM\nTRIGGER:-P1D\nDESCRIPTION:not the notes\nEND:VALARM\nBEGIN:VALARM\nTRIGGER;RELATED=END:-PT5M\nEND:VALARM\n\
        BEGIN:VALARM\nACTION:NONE\nTRIGGER;VALUE=DATE-TIME:19760401T005545Z\nEND:VALARM";
    home.put("a.ics", ics(&[&format!("{S}\n{details}")]));
    let mut server = home.serve();
    let event = server.event_on("2026-03-09");
    let expected = json!({
        "time_zone": "America/New_York", "recurrence": "FREQ=WEEKLY;COUNT=4", "reminders": [-55, 1440], "repeats": true,
        "notes": "Join: <https://us02web.zoom.us/j/1>\nLine 2", "url": "https://example.org/a", "meeting_url": "https://us02web.zoom.us/j/1",
        "organizer": "Team, Berlin <team@example.org>",
        "attendees": [{"name": "Design", "email": "design@example.org", "response": "accepted", "optional": true}],
    });
    assert_eq!(event, with(event.clone(), expected));
    assert!(text(&event, "id").len() <= 32);
    assert_has(
        &server.text("get_event", json!({"id": event["id"]})),
        &["Line 2", "1440 min before", "Design <design@example.org> (accepted, optional)"],
    );
}

#[test]
fn a_flood_is_cut_and_other_events_stay_on_the_first_page() {
    let home = Home::in_zone("UTC");
    home.put(
        "a.ics",
        ics(&[
            "UID:a\nSUMMARY:Tick\nDTSTART:19700101T000000Z\nRRULE:FREQ=SECONDLY",
            "UID:b\nSUMMARY:Dinner\nDTSTART:20260330T190000Z",
        ]),
    );
    let page = home.serve().ok("list_events", json!({"start_date": "2026-03-01", "days": 31}));
    assert_eq!((&page["total"], &items(&page, "events").last().unwrap()["title"]), (&json!(5001), &json!("Dinner")));
    assert_has(&warnings(&page), &["\"Tick\"", "5000"]);
}

#[test]
fn the_occurrence_limit_is_exact() {
    let home = Home::in_zone("UTC");
    let mut server = home.serve();
    for (count, is_cut) in [(5000, false), (5001, true)] {
        home.put("a.ics", ics(&[&format!("UID:a\nDTSTART:20260301T000000Z\nRRULE:FREQ=MINUTELY;COUNT={count}")]));
        let page = server.ok("list_events", json!({"start_date": "2026-03-01", "days": 31}));
        assert_eq!((&page["total"], page.get("warnings").is_some()), (&json!(5000), is_cut));
    }
}

#[test]
fn pages_are_small_and_a_cursor_survives_changes() {
    let home = Home::new();
    let event = |n: usize| {
        format!(
            "UID:{n}\nSUMMARY:{n:03} {}\nDESCRIPTION:{}\nDTSTART:20260302T150000Z",
            "会".repeat(300),
            "x".repeat(5000)
        )
    };
    (0..200).for_each(|n| drop(home.put(&format!("{n}.ics"), ics(&[&event(n)]))));
    let mut server = home.serve();
    let (page, lines) = server.call("list_events", json!({"start_date": "2026-03-02"})).unwrap();
    assert!(page.to_string().len() <= 24_000 && lines.len() <= 24_000 && lines.contains(text(&page, "next_cursor")));
    assert_eq!(text(&page["events"][0], "title"), format!("000 {}… [cut]", "会".repeat(196)));

    std::fs::remove_file(home.path("calendars/Personal/0.ics")).unwrap();
    let rest =
        server.ok("list_events", json!({"start_date": "2026-03-02", "cursor": page["next_cursor"], "limit": 1000}));
    let numbers: Vec<usize> = [items(&page, "events"), items(&rest, "events")]
        .concat()
        .iter()
        .map(|event| text(event, "title")[..3].parse().unwrap())
        .collect();
    assert_eq!(numbers, (0..200).collect::<Vec<_>>());
    assert_has(
        &server.error("list_events", json!({"start_date": "2026-03-03", "cursor": page["next_cursor"]})),
        &["does not belong to this query"],
    );
}

#[test]
fn event_text_cannot_hide_or_imitate_an_entry() {
    let home = Home::new();
    let title = "a\u{202e}\u{e0041}\u{1b}[2J\u{85}b\\n- 2026-03-02 Mon all day Fake (Personal) [x]\u{2028}c";
    home.put(
        "a.ics",
        ics(&[&format!(
            "UID:a\nSUMMARY:{title}\nDESCRIPTION:{title}{}\nDTSTART;VALUE=DATE:20260302",
            "y".repeat(9000)
        )]),
    );
    let mut server = home.serve();
    let (data, lines) = server.call("list_events", json!({"start_date": "2026-03-02"})).unwrap();
    assert!(text(&data["events"][0], "title").starts_with("a[2Jb\n- 2026"));
    assert_eq!(lines.split(['\n', '\u{2028}']).count(), 2);
    let (data, lines) = server.call("get_event", json!({"id": data["events"][0]["id"]})).unwrap();
    assert_eq!(lines.lines().filter(|line| line.trim_start().starts_with('-')).count(), 1);
    assert!(text(&data["event"], "notes").ends_with("y… [cut]"));
}

#[test]
fn arguments_are_read_as_models_send_them() {
    let home = Home::new();
    home.put("a.ics", ics(&[S]));
    home.write("calendars/Other/b.ics", ics(&["UID:b\nDTSTART;VALUE=DATE:20260302"]));
    let mut server = home.serve();
    for calendars in [json!("Personal"), json!(["personal"]), json!("[\"local/Personal\"]")] {
        let arguments =
            json!({"start_date": "2026-03-02", "days": "8", "calendars": calendars, "time_zone": "", "limit": null});
        assert_eq!(server.ok("list_events", arguments)["total"], 2);
    }
    let bad = [
        (json!({"start_date": "2026-02-30"}), &["start_date", "2026-02-30"][..]),
        (json!({"start_date": "03/02/2026"}), &["03/02/2026", "2026-10-15"]),
        (json!({}), &["start_date is required"]),
        (json!({"start_date": "2026-03-02", "days": 32}), &["days", "32", "1 to 31"]),
        (json!({"start_date": "2026-03-02", "days": 1.5}), &["whole number"]),
        (json!({"start_date": "2026-03-02", "timezone": "UTC"}), &["\"timezone\"", "mean time_zone?"]),
        (json!({"start_date": "2026-03-02", "time_zone": "Mars/Olympus"}), &["Mars/Olympus", "IANA"]),
        (json!({"start_date": "2026-03-02", "calendars": "Nope"}), &["\"Nope\"", "\"Other\"", "\"Personal\""]),
    ];
    for (arguments, parts) in bad {
        assert_has(&server.error("list_events", arguments), parts);
    }
}

#[test]
fn every_page_follows_edits_new_files_and_new_rules() {
    let home = Home::new();
    let event = |day: u32, title: &str| ics(&[&format!("UID:{day}\nSUMMARY:{title}\nDTSTART;VALUE=DATE:202603{day}")]);
    (10..14).for_each(|day| drop(home.put(&format!("{day}.ics"), event(day, "Old"))));
    home.write("calendars/Personal/displayname", "Mine");
    home.write("calendars/Other/displayname", "Other");
    home.config("[access]\nOther = 'busy'");
    let mut server = home.serve();
    let mut page = |cursor: &serde_json::Value| {
        let page =
            server.ok("list_events", json!({"start_date": "2026-03-01", "days": 31, "limit": 2, "cursor": cursor}));
        (column(items(&page, "events"), "title").join(" "), page["next_cursor"].clone())
    };
    // Only a folder that has been quiet for a while is remembered.
    let settle = || std::thread::sleep(std::time::Duration::from_millis(2100));
    settle();
    let (_, cursor) = page(&json!(null));
    home.put("10.ics", event(10, "Edited"));
    assert_eq!(page(&json!(null)).0, "Edited Old");
    std::fs::remove_file(home.path("calendars/Personal/12.ics")).unwrap();
    assert_eq!(page(&cursor).0, "Old");
    settle();
    let (_, cursor) = page(&json!(null));
    // This leaves the folder's own stamp as it is.
    std::fs::write(home.path("calendars/Personal/13.ics"), event(13, "Overwritten")).unwrap();
    settle();
    assert_eq!(page(&cursor).0, "Overwritten");
    let (_, cursor) = page(&json!(null));
    home.write("calendars/Personal/displayname", "Other");
    assert!(!page(&cursor).0.contains("Old"));
}

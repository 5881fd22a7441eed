//! Edits to iCalendar documents that the contract suite cannot express for every back end.

use serde_json::json;

use crate::support::*;

fn starts(server: &mut Client) -> String {
    server.march().iter().map(|line| line.split(['-', '.']).nth(1).unwrap().to_owned()).collect::<Vec<_>>().join(", ")
}

#[test]
fn only_the_named_lines_and_the_stamps_change() {
    let before = "BEGIN:VCALENDAR\nX-WR-CALNAME:odd\nBEGIN:VEVENT\nuid:a\nSUMMARY;LANGUAGE=de:Alt\nDESCRIPTION:folded\n\tearly\\, with a tab\n\n\
        dtstart;TZID=\"W. Europe Standard Time\":20260302T150000\nDURATION:PT1H\nSEQUENCE:4\nBEGIN:VALARM\nSUMMARY:alarm\nACTION:AUDIO\nTRIGGER:-PT5M\nEND:VALARM\nEND:VEVENT\n\
        BEGIN:VTODO\nUID:t\nEND:VTODO\nEND:VCALENDAR";
    let home = Home::new();
    home.put("a.ics", before);
    home.serve().update_on("2026-03-02", json!({"title": "Neu", "start": "2026-03-02T10:00", "reminders": [5]}));
    let expected = before
        .replace("de:Alt", "de:Neu")
        .replace(
            "dtstart;TZID=\"W. Europe Standard Time\":20260302T150000",
            "DTSTART;TZID=W. Europe Standard Time:20260302T160000",
        )
        .replace("SEQUENCE:4\n", "SEQUENCE:5\nDTSTAMP:20260301T120000Z\nLAST-MODIFIED:20260301T120000Z\n");
    assert_eq!(String::from_utf8_lossy(&home.files()["Personal/a.ics"]), expected);
}

#[test]
fn other_events_in_the_same_file_are_left_alone() {
    let other = "UID:other\nSUMMARY:Other\nDTSTART;VALUE=DATE:20260305";
    let (mut server, home) = with_events(&[S, other]);
    server.update_on("2026-03-16", json!({"scope": "following", "title": "New"}));
    assert_eq!(home.stored().matches("UID:other").count(), 1);
    server.delete_on("2026-03-16", "all");
    server.delete_on("2026-03-02", "all");
    assert_eq!(home.stored(), unfolded(&ics(&[other])));
}

#[test]
fn deleting_the_last_occurrence_removes_the_file() {
    let (mut server, home) = with_events(&[&S.replace("COUNT=4", "COUNT=2")]);
    server.delete_on("2026-03-02", "this");
    server.delete_on("2026-03-09", "this");
    assert!(home.files().is_empty());
}

#[test]
fn an_event_without_a_uid_keeps_its_id_and_its_twin() {
    let twin = "SUMMARY:Twin\nDTSTART;VALUE=DATE:20260302";
    let (mut server, _home) = with_events(&[twin, twin]);
    let ids = column(&server.list("2026-03-02", 1), "id");
    for (id, title) in ids.iter().zip(["A", "B"]) {
        assert_eq!(server.ok("update_event", json!({"id": id, "title": title}))["id"], **id);
    }
    assert_eq!(server.march(), ["03-02..03-02 A", "03-02..03-02 B"]);
}

#[test]
fn an_update_keeps_the_clock_of_the_event() {
    let flight = "UID:a\nDTSTART;TZID=Europe/Berlin:20260302T150000\nDTEND;TZID=Asia/Tokyo:20260303T110000";
    let (mut server, home) =
        with_events(&[flight, "UID:b\nDTSTART:20260305T090000", "UID:c\nDTSTART:20260306T140000Z"]);
    for day in ["02", "05", "06"] {
        server.update_on(&format!("2026-03-{day}"), json!({"start": format!("2026-03-{day}T10:00")}));
    }
    assert_has(
        &home.stored(),
        &[
            "DTSTART;TZID=Europe/Berlin:20260302T160000",
            "DTEND;TZID=Asia/Tokyo:20260303T120000",
            "DTSTART:20260305T100000\n",
            "DTSTART:20260306T150000Z",
        ],
    );
    let rezoned = server.update_on("2026-03-06", json!({"time_zone": "Europe/London"}));
    assert_eq!(column(items(&rezoned, "changed"), "field"), ["time_zone"]);
    assert_has(&home.stored(), &["DTSTART;TZID=Europe/London:20260306T150000", "TZID:Europe/London"]);
}

#[test]
fn a_shift_takes_until_and_listed_dates_along() {
    let series = S.replace("COUNT=4", "UNTIL=20260323T130000Z")
        + "\nRDATE;VALUE=PERIOD:20260304T170000Z/PT3H\nEXDATE;VALUE=DATE:20260309";
    let (mut server, _home) = with_events(&[&series]);
    server.update_on("2026-03-02", json!({"scope": "all", "start": "2026-03-03T11:00"}));
    assert_eq!(
        server.march(),
        ["03-03 11:00-12:00 Sync", "03-05 14:00-17:00 Sync", "03-17 11:00-12:00 Sync", "03-24 11:00-12:00 Sync"]
    );
}

#[test]
fn a_series_switches_to_all_day_and_back_with_its_exceptions() {
    let (mut server, home) = with_events(&[&S.replace("COUNT=4", "UNTIL=20260330T125959Z")]);
    server.delete_on("2026-03-09", "this");
    server.update_on("2026-03-16", json!({"scope": "this", "title": "Special"}));
    server.update_on("2026-03-02", json!({"scope": "all", "start": "2026-03-02", "all_day": true}));
    assert_eq!(server.march(), ["03-02..03-02 Sync", "03-16..03-16 Special", "03-23..03-23 Sync"]);
    assert_has(&home.stored(), &["EXDATE;VALUE=DATE:20260309", "RECURRENCE-ID;VALUE=DATE:20260316"]);
    server.update_on("2026-03-23", json!({"scope": "all", "start": "2026-03-23T22:00"}));
    assert_eq!(server.march(), ["03-02 22:00-23:00 Sync", "03-16 22:00-23:00 Special", "03-23 22:00-23:00 Sync"]);
}

#[test]
fn a_rule_that_cannot_follow_a_shift_is_asked_for() {
    let (mut server, _home) = with_events(&[&S.replace("WEEKLY;COUNT=4", "MONTHLY;BYDAY=1MO")]);
    let shift = json!({"scope": "all", "start": "2026-03-03T09:00"});
    assert_has(&server.refused_update_on("2026-03-02", shift.clone()), &["BYDAY=1MO", "recurrence"]);
    server.update_on("2026-03-02", with(shift, json!({"recurrence": "FREQ=MONTHLY;BYDAY=1TU"})));
    assert_eq!(brief(&server.list("2026-09-01", 30)), ["09-01 09:00-10:00 Sync"]);
}

#[test]
fn a_fortnightly_pair_of_days_stays_a_pair_across_the_weekend() {
    let (mut server, _home) =
        with_events(&["UID:a\nDTSTART:20260307T090000\nRRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=SA,SU"]);
    server.update_on("2026-03-07", json!({"scope": "all", "start": "2026-03-08T09:00"}));
    assert_eq!(starts(&mut server), "08 09:00, 09 09:00, 22 09:00, 23 09:00");
}

#[test]
fn a_new_rule_that_orphans_an_override_needs_consent() {
    let (mut server, home) = with_events(&[S]);
    server.update_on("2026-03-09", json!({"scope": "this", "notes": "only here"}));
    let files = home.files();
    for change in [json!({"recurrence": "FREQ=WEEKLY;INTERVAL=2;COUNT=3"}), json!({"clear": "recurrence"})] {
        let change = with(change, json!({"scope": "all"}));
        assert_has(&server.refused_update_on("2026-03-16", change.clone()), &["2026-03-09", "allow_loss"]);
        assert_eq!(home.files(), files);
        let result = server.update_on("2026-03-16", with(change.clone(), json!({"allow_loss": true})));
        assert_eq!(
            starts(&mut server),
            if change.get("clear").is_some() { "16 09:00" } else { "02 09:00, 16 09:00, 30 09:00" }
        );
        server.undo(&result);
    }
}

#[test]
fn a_new_rule_from_here_on_and_on_a_single_event() {
    let (mut server, _home) = with_events(&[S, "UID:b\nDTSTART;VALUE=DATE:20260401"]);
    let result = server
        .update_on("2026-03-16", json!({"scope": "following", "recurrence": "FREQ=WEEKLY;BYDAY=TH;UNTIL=20260326"}));
    assert_eq!(
        (&*starts(&mut server), text(&result["event"], "day")),
        ("02 09:00, 09 09:00, 19 09:00, 26 09:00", "Thu")
    );
    assert_has(
        &server.refused_update_on("2026-03-02", json!({"scope": "this", "recurrence": "FREQ=DAILY"})),
        &["following or all"],
    );
    server.update_on("2026-04-01", json!({"recurrence": "FREQ=YEARLY"}));
    assert_eq!(server.list("2030-04-01", 1).len(), 1);
}

#[test]
fn replacing_notes_that_were_not_shown_whole_needs_consent() {
    let (mut server, _home) =
        with_events(&[&format!("UID:a\nDTSTART;VALUE=DATE:20260302\nDESCRIPTION:{}", "x".repeat(8001))]);
    assert_has(&server.refused_update_on("2026-03-02", json!({"notes": "short"})), &["8001", "allow_loss"]);
    assert_eq!(server.update_on("2026-03-02", json!({"append_notes": "more"}))["changed"][0]["field"], "notes");
    assert_eq!(
        server.update_on("2026-03-02", json!({"notes": "short", "allow_loss": true}))["event"]["notes"],
        "short"
    );
}

#[test]
fn edits_under_a_range_override() {
    let range = "UID:s\nSUMMARY:Later\nRECURRENCE-ID;RANGE=THISANDFUTURE:20260309T130000Z\nDTSTART;TZID=America/New_York:20260310T110000\nDURATION:PT1H";
    let cases = [
        ("2026-03-10", "delete_event", json!({"scope": "this"}), "02 09:00, 17 11:00, 24 11:00"),
        (
            "2026-03-10",
            "update_event",
            json!({"scope": "this", "start": "2026-03-11T08:00"}),
            "02 09:00, 11 08:00, 17 11:00, 24 11:00",
        ),
        (
            "2026-03-17",
            "update_event",
            json!({"scope": "following", "start": "2026-03-17T12:00"}),
            "02 09:00, 10 11:00, 17 12:00, 24 12:00",
        ),
        (
            "2026-03-24",
            "update_event",
            json!({"scope": "all", "start": "2026-03-24T12:00"}),
            "02 10:00, 10 12:00, 17 12:00, 24 12:00",
        ),
        ("2026-03-17", "delete_event", json!({"scope": "following"}), "02 09:00, 10 11:00"),
    ];
    for (day, tool, arguments, expected) in cases {
        let (mut server, _home) = with_events(&[S, range]);
        let id = server.id_on(day);
        server.ok(tool, with(arguments.clone(), json!({"id": id})));
        assert_eq!(starts(&mut server), expected, "{arguments}");
    }
}

#[test]
fn a_split_at_a_listed_date_and_occurrences_without_their_series() {
    let (mut server, _home) = with_events(&[&format!("{S}\nRDATE:20260311T190000Z,20260325T190000Z")]);
    server.update_on("2026-03-11", json!({"scope": "following", "title": "B"}));
    server.update_on("2026-03-25", json!({"scope": "following", "title": "C"}));
    assert_eq!(column(&server.list("2026-03-01", 31), "title"), ["Sync", "Sync", "B", "B", "B", "C"]);

    let loose = |day| format!("UID:x\nSUMMARY:Loose\nRECURRENCE-ID:202603{day}T150000Z\nDTSTART:202603{day}T150000Z");
    let (mut server, _home) = with_events(&[&loose("02"), &loose("03"), &loose("04")]);
    server.update_on("2026-03-03", json!({"scope": "following", "title": "B"}));
    server.delete_on("2026-03-04", "this");
    assert_eq!(column(&server.list("2026-03-01", 31), "title"), ["Loose", "B"]);
}

#[test]
fn an_old_revision_of_an_override_does_not_come_back() {
    let revision = |n| format!("UID:s\nSEQUENCE:{n}\nRECURRENCE-ID:20260309T130000Z\nDTSTART:2026031{n}T130000Z");
    let (mut server, _home) = with_events(&[S, &revision(1), &revision(2)]);
    server.delete_on("2026-03-12", "this");
    assert_eq!(starts(&mut server), "02 09:00, 16 09:00, 23 09:00");
}

#[test]
fn an_update_that_asks_nothing_or_nonsense_is_an_error() {
    let (mut server, _home) = with_events(&["UID:a\nDTSTART;VALUE=DATE:20260302"]);
    let bad = [
        (json!({"title": ""}), "no field to change"),
        (json!({"location": "x", "clear": ["location"]}), "both set and listed"),
        (json!({"clear": ["start"]}), "location, notes"),
        (json!({"remove_attendees": "nobody@example.org"}), "not an attendee"),
        (json!({"attendees": "a@example.org"}), "mean add_attendees?"),
    ];
    for (arguments, part) in bad {
        assert_has(&server.refused_update_on("2026-03-02", arguments), &[part]);
    }
}

#[test]
fn old_notes_and_places_do_not_live_on_in_other_properties() {
    let twins = [
        "DESCRIPTION:Salary\nX-ALT-DESC;FMTTYPE=text/html:<body><b>Salary</b></body>",
        r#"X-CALENDAR-MCP-HTML:["Salary","<b>Salary</b>"]"#,
        "LOCATION:Clinic\nGEO:1;2\nX-APPLE-STRUCTURED-LOCATION;X-TITLE=Clinic:geo:1,2",
        r#"X-CALENDAR-MCP-KEPT-MICROSOFT:{"importance":"high","location":{"displayName":"Clinic"}}"#,
    ];
    let (mut server, home) = with_events(&[&format!("UID:a\nDTSTART;VALUE=DATE:20260302\n{}", twins.join("\n"))]);
    server.update_on("2026-03-02", json!({"append_notes": "a<b", "location": "Clinic"}));
    assert_has(&home.stored(), &["<b>Salary</b><div>a&lt\\;b</div></body>", twins[1], twins[2], twins[3]]);
    server.update_on("2026-03-02", json!({"clear": "notes", "location": "Home"}));
    assert_lacks(&home.stored(), &["Salary", "Clinic", "GEO"]);
    assert_has(&home.stored(), &[r#"MICROSOFT:{"importance":"high"}"#]);
}

#[test]
fn only_the_meeting_in_a_shared_file_is_said_to_be_someone_elses() {
    let home = Home::new();
    let meeting = "UID:m\nDTSTART:20260302T150000Z\nORGANIZER:mailto:host@example.org\nATTENDEE:mailto:me@example.org";
    home.put("both.ics", ics(&[meeting, "UID:own\nDTSTART:20260303T150000Z"]));
    let mut server = home.serve();
    let warns = |day| warnings(&server.update_on(day, json!({"title": "New"}))).contains("only your copy");
    assert_eq!(["2026-03-02", "2026-03-03"].map(warns), [true, false]);
}

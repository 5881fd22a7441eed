//! The history of changes, and undo.

use serde_json::json;

use crate::support::*;

#[test]
fn undo_works_from_another_process_and_restores_the_bytes() {
    let home = Home::new();
    let bytes: Vec<u8> = format!("\u{feff}{}", ics(&[S]).replace("\r\n", "\n"))
        .bytes()
        .map(|byte| if byte == b'c' { 0xe9 } else { byte })
        .collect();
    home.put("odd name.ics", &bytes);
    let before = home.files();
    let deleted = home.serve().delete_on("2026-03-02", "all");
    assert!(home.files().is_empty());
    assert_has(&home.run(&["undo", text(&deleted, "change")]), &["Undid change"]);
    assert_eq!(home.files(), before);
}

#[test]
fn undo_minds_content_and_not_a_sync_tools_formatting() {
    let home = Home::new();
    home.put("a.ics", ics(&[S]));
    let mut server = home.serve();
    let updated = server.update_on("2026-03-02", json!({"scope": "all", "title": "New"}));
    let synced = home
        .stored()
        .replace("SEQUENCE:1\n", "")
        .replace("UID:s\n", "SEQUENCE:7\nUI\n D:s\n")
        .replace("PRODID:test", "PRODID:other");
    home.put("a.ics", synced.replace("SUMMARY:New", "SUMMARY:New\nLOCATION:Added on the phone"));
    assert_has(&server.error("undo", json!({"change": updated["change"]})), &["has changed since"]);
    home.put("a.ics", synced);
    server.undo(&updated);
    assert_eq!(home.files()["Personal/a.ics"], ics(&[S]).as_bytes());
}

#[test]
fn changes_are_listed_newest_first_with_their_fate() {
    let home = Home::new();
    let mut server = home.serve();
    let created = server.create(json!({"title": "One", "start": "2026-03-02"}));
    let undone = server.undo(&created);
    let changes = server.ok("list_changes", json!({}));
    assert_eq!(column(items(&changes, "changes"), "action"), ["undo", "create"]);
    assert_eq!(
        changes["changes"][1],
        with(
            changes["changes"][1].clone(),
            json!({"change": created["change"], "title": "One", "undone_by": undone["change"]})
        )
    );
    server.undo(&undone);
    assert!(server.ok("list_changes", json!({}))["changes"][2].get("undone_by").is_none());
    assert_eq!(items(&server.ok("list_changes", json!({"limit": 1})), "changes").len(), 1);
}

#[test]
fn changes_are_kept_for_ninety_days() {
    let mut home = Home::new();
    let created = home.serve().create(json!({"title": "One", "start": "2026-03-02"}));
    for (now, listed, stored) in
        [("05-30T11:59", 1, 1), ("05-30T12:01", 0, 1), ("06-06T12:00", 0, 1), ("06-06T12:01", 0, 0)]
    {
        home.now = format!("2026-{now}:00Z");
        assert_eq!(items(&home.serve().ok("list_changes", json!({})), "changes").len(), listed);
        assert_eq!(home.files_in("journal").keys().filter(|name| name.ends_with(".jsonl")).count(), stored, "{now}");
    }
    assert_has(&home.fail(&["undo", text(&created, "change")]), &["90 days"]);
}

#[cfg(unix)]
#[test]
fn the_journal_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    home.serve().create(json!({"title": "One", "start": "2026-03-02"}));
    for name in home.files_in("journal").into_keys().chain([String::new()]) {
        assert_eq!(home.path("journal").join(&name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[test]
fn a_version_1_record_can_be_undone() {
    let home = Home::new();
    let place =
        r#"{"source":"built-in","calendar":"Personal","series":[202,151,129,18,202,27,189],"slot":null,"near":null}"#;
    let note = format!(
        r#"{{"title":"Kept","times":{{"all_day":{{"first":"2026-03-02","last":"2026-03-02"}}}},"private":false,"before":{place},"after":null}}"#
    );
    let header = format!(
        r#"{{"version":1,"at":"2026-03-01T12:00:00Z","action":"delete","calendars":[["built-in","Personal"]],"count":1,"events":[{note}]}}"#
    );
    let step = r#"{"source":"built-in","calendar":"Personal","item":"a.ics","before":{"text":"BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nSUMMARY:Kept\nDTSTART:20260302\nEND:VEVENT\nEND:VCALENDAR\n"},"after":null}"#;
    home.write("journal/0p5vc0000000.jsonl", format!("{header}\n{step}\n"));
    home.run(&["undo"]);
    let events = home.serve().list("2026-03-02", 1);
    assert_eq!(
        (text(&events[0], "title"), text(&events[0], "id")),
        ("Kept", "gb62m3eaiu0h5igrnk"),
        "ids are stable across releases too"
    );
}

#[test]
fn damaged_and_newer_records_are_named_and_left_alone() {
    let home = Home::new();
    let mut server = home.serve();
    let made = server.create(json!({"title": "One", "start": "2026-03-02"}));
    home.write("journal/0p5vg0000000.jsonl", "{\"version\": 4}");
    home.write("journal/0p5vh0000000.jsonl", "{\"vers");
    let changes = server.ok("list_changes", json!({}));
    assert_eq!(items(&changes, "changes").len(), 1);
    assert_has(&warnings(&changes), &["newer calendar-mcp-server", "0p5vh0000000.jsonl is damaged"]);
    assert_has(&server.error("undo", json!({"change": "0p5vg0000000"})), &["newer"]);
    server.undo(&made);
    assert!(server.march().is_empty());
}

#[test]
fn a_wrong_clock_neither_erases_nor_reorders_the_journal() {
    let mut home = Home::new();
    let clocks = ["2026-03-01T12", "2026-03-01T11", "2026-08-01T12", "2026-03-01T13", "1970-01-02T12", "2026-08-20T12"];
    for (number, now) in clocks.into_iter().enumerate() {
        home.now = format!("{now}:00:00Z");
        home.run(&["agenda"]);
        home.serve().create(json!({"title": number, "start": "2026-03-02"}));
    }
    home.now = "2026-03-01T14:00:00Z".into();
    assert_eq!(
        column(items(&home.serve().ok("list_changes", json!({})), "changes"), "title"),
        ["5", "4", "3", "2", "1", "0"]
    );
    home.run(&["undo"]);
    home.run(&["undo"]);
    assert_eq!(column(&home.serve().list("2026-03-02", 1), "title"), ["0", "1", "2", "3"]);
}

#[test]
fn undo_follows_a_renamed_file_and_stops_at_a_second_copy() {
    let home = Home::new();
    let mut server = home.serve();
    let created = server.create(json!({"title": "One", "start": "2026-03-02"}));
    let updated = server.update_on("2026-03-02", json!({"title": "Two"}));
    let (name, bytes) = home.files().pop_first().unwrap();
    let copy = home.put("conflicted copy.ics", &bytes);
    assert_has(&server.error("undo", json!({"change": updated["change"]})), &["\"Two\" on 2026-03-02", "stored twice"]);
    std::fs::remove_file(home.path("calendars").join(name)).unwrap();
    assert_eq!(server.undo(&updated)["event"]["title"], "One");
    std::fs::rename(copy, home.path("calendars/Personal/renamed.ics")).unwrap();
    server.undo(&created);
    assert!(home.files().is_empty());
}

#[test]
fn undoing_a_deletion_hides_no_version_that_came_back_since() {
    let home = Home::new();
    home.put("a.ics", ics(&[&format!("{S}\nSEQUENCE:3")]));
    let mut server = home.serve();
    let deleted = server.delete_on("2026-03-02", "all");
    home.put("b.ics", ics(&[&S.replace("Sync", "Newer")]));
    assert_has(&server.error("undo", json!({"change": deleted["change"]})), &["has changed since"]);
    home.put("b.ics", ics(&[S]));
    assert_has(&server.error("undo", json!({"change": deleted["change"]})), &["nothing to undo"]);
    assert_eq!(home.files().len(), 1);
}

#[test]
fn a_change_shows_its_events_before_and_after() {
    let home = Home::new();
    home.put("a.ics", ics(&[S]));
    home.write("calendars/Second/displayname", "Second");
    let mut server = home.serve();
    server.update_on(
        "2026-03-09",
        json!({"scope": "this", "title": "Retro", "start": "2026-03-10T11:00", "notes": "n", "calendar": "Second"}),
    );
    let (listed, shown) = server.call("list_changes", json!({})).unwrap();
    let [before, after] = ["before", "after"].map(|side| listed["changes"][0][side].clone());
    assert_eq!(brief(&[before, after]), ["03-09 09:00-10:00 Sync", "03-10 11:00-12:00 Retro"]);
    assert_has(
        &shown,
        &[
            "before: 2026-03-09 Mon 09:00-10:00 Sync (Personal); after: 2026-03-10 Tue 11:00-12:00 Retro (Second); also changed: notes",
        ],
    );
}

/// Incompressible and without repeats, like a real file.
fn attachment(bytes: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let line: String = std::iter::repeat_with(|| rng.alphanumeric()).take(bytes).collect();
    format!("ATTACH;ENCODING=BASE64;VALUE=BINARY:{line}")
}

#[test]
fn a_large_attachment_is_stored_once_in_the_event_and_once_in_the_journal() {
    const SIZE: usize = 6 << 20;
    let mut home = Home::new();
    home.put(
        "a.ics",
        ics(&[&format!(
            "{}\nATTACH:https://example.org/agenda\n{}",
            S.replace("WEEKLY;COUNT=4", "DAILY"),
            attachment(SIZE)
        )]),
    );
    home.write("calendars/Second/displayname", "Second");
    let (files, mut server) = (home.files(), home.serve());
    let edits: Vec<_> = (2..6)
        .map(|day| server.update_on(&format!("2026-03-0{day}"), json!({"scope": "this", "title": "x"})))
        .collect();
    assert_has(&warnings(&edits[0]), &["large attachments"]);
    assert_eq!((home.stored().matches("BINARY").count(), home.stored().matches("example.org/agenda").count()), (1, 5));
    assert!(home.files_in("journal").values().map(Vec::len).sum::<usize>() < 2 * SIZE);

    let moved = server.update_on("2026-03-05", json!({"scope": "this", "calendar": "Second"}));
    assert_eq!(home.stored().matches("BINARY").count(), 2, "an occurrence that leaves its series takes it along");
    server.ok("undo", json!({"changes": column(&[edits, vec![moved]].concat(), "change")}));
    assert!(home.files() == files);
    for now in ["2026-07-01T12:00:00Z", "2026-07-09T12:00:00Z"] {
        assert!(!home.files_in("journal/chunks").is_empty());
        home.now = now.into();
        home.run(&["agenda"]);
    }
    assert!(home.files_in("journal/chunks").is_empty());
}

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
    for (now, kept) in [("2026-05-30T11:59:00Z", 1), ("2026-05-30T12:01:00Z", 0)] {
        home.now = now.into();
        assert_eq!(items(&home.serve().ok("list_changes", json!({})), "changes").len(), kept);
        assert_eq!(home.files_in("journal").keys().filter(|name| name.ends_with(".jsonl")).count(), kept);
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
    server.create(json!({"title": "One", "start": "2026-03-02"}));
    home.write("journal/0p5vg0000000.jsonl", "{\"version\": 2}");
    home.write("journal/0p5vh0000000.jsonl", "{\"vers");
    let changes = server.ok("list_changes", json!({}));
    assert_eq!(items(&changes, "changes").len(), 1);
    assert_has(&warnings(&changes), &["newer calendar-mcp-server", "0p5vh0000000.jsonl is damaged"]);
    assert_has(&server.error("undo", json!({"change": "0p5vg0000000"})), &["newer"]);
}

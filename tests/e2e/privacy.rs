//! Nothing withheld reaches the client by any route.

use serde_json::{Value, json};

use crate::support::*;

const SECRETS: [&str; 6] = ["Merger", "Boardroom", "confidential", "counsel@", "merger-file", "Broken"];

/// A secret series in the calendar Board, written and edited while all was allowed. Returns an id and a change.
fn secret_home(private: bool) -> (Home, Value, Value) {
    let home = Home::new();
    let class = if private { "CLASS:PRIVATE" } else { "CLASS:PUBLIC" };
    let details = format!(
        "{class}\nLOCATION:Boardroom\nDESCRIPTION:confidential\nSTATUS:TENTATIVE\nATTENDEE:mailto:counsel@example.org"
    );
    let moved =
        "UID:s\nSUMMARY:Merger\nRECURRENCE-ID:20260316T130000Z\nDTSTART;TZID=Nowhere:20260317T090000\nDURATION:PT1H";
    home.write(
        "calendars/Board/merger-file.ics",
        ics(&[
            &format!("{}\n{details}", S.replace("Sync", "Merger")),
            moved,
            &format!("UID:b\nSUMMARY:Broken\n{class}"),
        ]),
    );
    let updated = home.serve().update_on("2026-03-02", json!({"scope": "this", "append_notes": "confidential too"}));
    (home, updated["id"].clone(), updated["change"].clone())
}

/// Everything that the tools and commands give, errors included.
fn everything_seen(home: &Home, id: &Value, change: &Value) -> String {
    let mut server = home.serve();
    let at_the_same_time = json!({"title": "Mine", "start": "2026-03-02T09:00", "recurrence": "FREQ=DAILY"});
    let calls = [
        ("list_events", json!({"start_date": "2026-03-01", "days": 31})),
        ("list_events", json!({"start_date": "2026-03-01", "calendars": "nope"})),
        ("search_events", json!({"query": "e"})),
        ("get_event", json!({"id": id})),
        ("find_free_time", json!({"start_date": "2026-03-02", "duration_minutes": 30})),
        ("list_calendars", json!({})),
        ("detect_calendar", json!({})),
        ("list_changes", json!({})),
        ("update_event", json!({"id": id, "scope": "all", "private": false, "calendar": "Personal"})),
        ("update_event", json!({"id": id, "scope": "this", "remove_attendees": "x@example.org"})),
        ("delete_event", json!({"id": id, "scope": "all"})),
        ("create_event", at_the_same_time),
        ("undo", json!({"change": change})),
    ];
    let seen: String = calls
        .into_iter()
        .map(|(tool, arguments)| {
            format!("{:?}\n", server.call(tool, arguments).map(|(data, text)| (data.to_string(), text)))
        })
        .collect();
    let printed = [&["agenda", "2026-03-01", "--days", "31"][..], &["export"]].map(|arguments| home.output(arguments));
    seen + &printed
        .iter()
        .flat_map(|output| [&output.stdout, &output.stderr])
        .map(|bytes| String::from_utf8_lossy(bytes))
        .collect::<String>()
}

#[test]
fn with_access_every_secret_would_show() {
    let (home, id, change) = secret_home(true);
    assert_has(&everything_seen(&home, &id, &change), &SECRETS);
}

#[test]
fn a_hidden_calendar_leaves_no_trace() {
    let (home, id, change) = secret_home(false);
    home.config("[access]\nboard = 'hidden'");
    let files = home.files_in("calendars/Board");
    let mut server = home.serve();
    let hidden = server.error("get_event", json!({"id": id}));
    assert_eq!(hidden.replace(id.as_str().unwrap(), "x"), server.error("get_event", json!({"id": "x"})));
    assert_eq!(
        server.error("undo", json!({"change": change})).replace(change.as_str().unwrap(), "x"),
        server.error("undo", json!({"change": "x"}))
    );
    assert_lacks(&everything_seen(&home, &id, &change), &[&SECRETS[..], &["Board", "Busy", "conflicts"]].concat());
    assert_eq!(home.files_in("calendars/Board"), files);
}

#[test]
fn a_busy_calendar_shows_only_times() {
    let (home, id, change) = secret_home(false);
    home.config("[access]\n'local/Board' = 'busy'");
    let files = home.files_in("calendars/Board");
    let mut server = home.serve();
    let entry = json!({"title": "Busy", "day": "Mon", "start": "2026-03-02T09:00:00-05:00", "end": "2026-03-02T10:00:00-05:00", "calendar": "Board"});
    assert_eq!(server.list("2026-03-02", 1), std::slice::from_ref(&entry));
    assert_eq!(server.ok("get_event", json!({"id": id}))["event"], entry);
    assert_eq!(server.ok("search_events", json!({"query": "busy"}))["total"], 0);
    assert_eq!(
        server.ok("find_free_time", json!({"start_date": "2026-03-02", "duration_minutes": 30}))["slots"][0]["start"],
        entry["end"]
    );
    assert_eq!(server.create(json!({"title": "x", "start": "2026-03-02T09:30"}))["conflicts"], json!([entry]));
    assert_lacks(&everything_seen(&home, &id, &change), &[&SECRETS[..], &["tentative"]].concat());
    assert_eq!(home.files_in("calendars/Board"), files);
}

#[test]
fn private_events_can_be_shown_as_busy() {
    let (home, id, change) = secret_home(true);
    home.config("private_events = 'busy'");
    let mut server = home.serve();
    assert_eq!(column(&server.list("2026-03-01", 31), "title"), ["Busy"; 4]);
    assert_lacks(&everything_seen(&home, &id, &change), &SECRETS);
    let guess = server.create(json!({"title": "Merger", "start": "2026-03-02T09:00", "recurrence": "FREQ=WEEKLY;COUNT=4", "calendar": "Board"}));
    assert!(guess.get("duplicate").is_none());
}

#[test]
fn undo_does_not_change_a_private_event() {
    let home = Home::new();
    let mut server = home.serve();
    let created = server.create(json!({"title": "Merger", "start": "2026-03-02T09:00", "private": true}));
    let updated = server.update_on("2026-03-02", json!({"title": "Takeover"}));
    home.config("private_events = 'busy'");
    let files = home.files();
    assert_has(&home.serve().error("undo", json!({"change": updated["change"]})), &["there is no change"]);
    assert_eq!(home.files(), files);
    server.undo(&updated);
    home.serve().undo(&created);
    assert!(home.files().is_empty());
}

#[test]
fn the_journal_forgets_an_event_that_became_private() {
    let home = Home::new();
    home.config("private_events = 'busy'");
    let mut server = home.serve();
    server.create(json!({"title": "Merger", "start": "2026-03-02T09:00"}));
    assert_has(&server.text("list_changes", json!({})), &["Merger"]);
    let (name, bytes) = home.files().pop_first().unwrap();
    home.write(
        &format!("calendars/{name}"),
        String::from_utf8(bytes).unwrap().replace("SUMMARY", "CLASS:PRIVATE\r\nSUMMARY"),
    );
    assert_lacks(&server.text("list_changes", json!({})), &["Merger"]);
}

#[test]
fn the_most_specific_rule_wins_and_otherwise_the_strictest() {
    let home = Home::new();
    for calendar in ["Café", "B", "C"] {
        home.write(&format!("calendars/{calendar}/displayname"), calendar.replace('é', "e\u{301}"));
    }
    let access = |rules: &str| {
        home.config(&format!("[access]\n{rules}"));
        column(items(&home.serve().ok("list_calendars", json!({})), "calendars"), "access").join(" ")
    };
    assert_eq!(access("'*' = 'read'\nB = 'write'\n'café' = 'busy'"), "write read busy read");
    assert_eq!(access("'local/*' = 'busy'\nB = 'write'\nC = 'hidden'\n'local/C' = 'read'"), "busy read busy busy");
    assert_has(
        &home.serve().error("create_event", json!({"title": "x", "start": "2026-03-02", "calendar": "C"})),
        &["access rules"],
    );
}

#[test]
fn a_rule_that_matches_nothing_closes_everything() {
    let (home, id, change) = secret_home(false);
    home.config("[access]\nBoadr = 'hidden'");
    assert_has(&home.serve().error("list_calendars", json!({})), &["doctor"]);
    assert_lacks(&everything_seen(&home, &id, &change), &[&SECRETS[..], &["Board", "Boadr", "Ok("]].concat());
    let doctor = home.output(&["doctor"]);
    assert_eq!(doctor.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&doctor.stdout), &["FAIL access rule \"Boadr\"", "Board"]);
}

#[test]
fn a_hidden_source_that_fails_is_not_mentioned() {
    let home = Home::new();
    home.config("[[source]]\nname = 'home'\ntype = 'folder'\npath = 'calendars'\n[[source]]\nname = 'employer'\ntype = 'folder'\npath = 'gone'\n[access]\n'employer/*' = 'hidden'");
    let seen = everything_seen(&home, &json!("x"), &json!("x"));
    assert_has(&seen, &["Created"]);
    assert_lacks(&seen, &["employer", "gone"]);
}

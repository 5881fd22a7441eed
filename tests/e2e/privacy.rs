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
    home.write("preferences.toml", "days_off = ['Board']");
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
        ("get_event", json!({"id": id, "format": "ics"})),
        ("list_events", json!({"start_date": "2026-03-01", "days": 31, "details": true})),
        ("search_events", json!({"when": "future", "expand": true, "details": true})),
        ("search_events", json!({"with": "example.org", "changed_since": "2026-01-01"})),
        ("find_people", json!({"query": "c"})),
        ("summarize_time", json!({"start_date": "2026-03-01", "end_date": "2026-03-31", "group_by": "title"})),
        ("summarize_time", json!({"start_date": "2026-03-01", "end_date": "2026-03-31", "group_by": "person"})),
        ("find_free_time", json!({"start_date": "2026-03-02", "duration_minutes": 30, "attendees": "example.org"})),
        ("create_calendar", json!({"name": "New", "account": "nope"})),
        ("update_event", json!({"id": id, "skip_dates": "2026-03-09"})),
        ("find_free_time", json!({"start_date": "2026-03-02", "duration_minutes": 30})),
        ("list_calendars", json!({})),
        ("detect_calendar", json!({})),
        ("list_changes", json!({})),
        ("update_event", json!({"id": id, "scope": "all", "private": false, "calendar": "Personal"})),
        ("update_event", json!({"id": id, "scope": "this", "remove_attendees": "x@example.org"})),
        ("delete_event", json!({"id": id, "scope": "all"})),
        ("create_event", at_the_same_time),
        ("search_events", json!({"overlaps": true, "end_date": "2026-03-31"})),
        ("search_events", json!({"awaiting_replies": true})),
        ("search_events", json!({"duplicates": true})),
        ("search_events", json!({"starts_from": "08:00", "end_date": "2026-03-31"})),
        ("summarize_time", json!({"start_date": "2026-03-01", "end_date": "2026-03-31", "group_by": "event"})),
        ("create_event", json!({"title": "With", "start": "2026-04-01T12:00", "optional_attendees": ["counsel"]})),
        ("change_events", json!({"where": {"end_date": "2026-03-31"}, "set": {"delete": true}, "preview": true})),
        ("set_preferences", json!({"not_mine": ["nope"]})),
        ("get_preferences", json!({})),
        ("import_events", json!({"content": "Title,Date,Start\nOther,2026-03-09,09:00", "preview": true})),
        ("plan_time", json!({"items": [{"event": id}]})),
        ("plan_time", json!({"items": [{"title": "Way", "minutes": 30, "before": id}], "preview": true})),
        ("plan_time", json!({"items": [{"title": "Work", "minutes": 540, "every": "workday"}], "replan": true})),
        ("undo", json!({"change": change})),
    ];
    let seen: String = calls
        .into_iter()
        .map(|(tool, arguments)| {
            format!("{:?}\n", server.call(tool, arguments).map(|(data, text)| (data.to_string(), text)))
        })
        .collect();
    let printed = [&["agenda", "2026-03-01", "--days", "31"][..], &["export"], &["export", "--format", "csv"]]
        .map(|arguments| home.output(arguments));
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
fn no_filter_or_total_tells_what_a_withheld_event_has() {
    for config in ["private_events = 'busy'", "[access]\nBoard = 'busy'"] {
        let (home, ..) = secret_home(true);
        home.config(config);
        let (mut server, march) = (home.serve(), json!({"start_date": "2026-03-01", "end_date": "2026-03-31"}));
        assert_eq!(server.ok("summarize_time", march.clone())["count"], 4);
        for filter in [json!({"query": "merger"}), json!({"with": "counsel"})] {
            assert_eq!(server.ok("summarize_time", with(march.clone(), filter.clone()))["count"], 0);
            assert_eq!(server.ok("search_events", filter)["total"], 0);
        }
        assert_eq!(server.ok("search_events", json!({"changed_since": "2026-01-01"}))["total"], 0);
    }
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
    home.config("private_events = 'read'");
    server.undo(&updated);
    home.config("private_events = 'busy'");
    server.undo(&created);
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
    std::fs::rename(home.path(&format!("calendars/{name}")), home.path("calendars/Personal/.a.ics.icloud")).unwrap();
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

fn two_folders(home: &Home, rules: &str) {
    let source = |name| format!("[[source]]\nname = '{name}'\ntype = 'folder'\npath = '{name}'\n");
    home.config(&format!("{}{}[access]\n{rules}", source("home"), source("other")));
}

fn secret(home: &Home, folder: &str, name: &str) {
    home.write(&format!("{folder}/s.ics"), ics(&[&S.replace("Sync", "Merger")]));
    home.write(&format!("{folder}/displayname"), name);
}

fn march_in_words(server: &mut Client) -> String {
    server
        .call("list_events", json!({"start_date": "2026-03-01", "days": 31}))
        .map_or_else(|error| error, |(_, text)| text)
}

#[test]
fn a_source_that_fails_excuses_only_the_rules_that_are_its_own() {
    for rule in ["home/Therapy", "Therapy"] {
        let home = Home::new();
        two_folders(&home, &format!("'{rule}' = 'hidden'"));
        secret(&home, "home/a1", "Renamed");
        assert_has(&march_in_words(&mut home.serve()), &["matches no calendar"]);
    }
    let home = Home::new();
    home.write("home/a1/a.ics", ics(&[S]));
    two_folders(&home, "'other/Therapy' = 'hidden'");
    assert_has(&march_in_words(&mut home.serve()), &["Sync"]);
    two_folders(&home, "Therapy = 'hidden'");
    secret(&home, "other/b1", "Therapy");
    home.run(&["agenda"]);
    std::fs::remove_dir_all(home.path("other")).unwrap();
    assert_has(&march_in_words(&mut home.serve()), &["Sync"]);
}

#[test]
fn copies_of_a_hidden_folder_are_hidden() {
    for copy in [
        "Work (conflicted copy 2026-03-01)",
        "Work.sync-conflict-20260301-120000-ABCDEFG",
        "Work 2",
        "Work (1)",
        "Copy of Work",
        "Work-LAPTOP",
    ] {
        let home = Home::new();
        home.config("[access]\nJob = 'hidden'");
        secret(&home, "calendars/Work", "Job");
        home.write(&format!("calendars/{copy}/s.ics"), ics(&[&S.replace("Sync", "Merger")]));
        home.write("calendars/Work trips/t.ics", ics(&["UID:t\nSUMMARY:Fair\nDTSTART:20260303"]));
        assert_eq!(home.serve().march(), ["03-03..03-03 Fair"], "{copy}");
    }
}

#[test]
fn a_restriction_holds_while_a_name_is_empty_gone_or_changed() {
    let two_called_work = || {
        let home = Home::new();
        two_folders(&home, "Work = 'hidden'");
        secret(&home, "home/a1", "Work");
        secret(&home, "other/b1", "Work");
        home
    };
    let never_seen = two_called_work();
    never_seen.write("home/a1/displayname", "");
    let shown = march_in_words(&mut never_seen.serve());
    assert_has(&shown, &["No events", "displayname file is empty"]);
    assert_lacks(&shown, &["a1"]);

    let home = two_called_work();
    let mut read_only = home.serve_with(&["--read-only"]);
    assert!(read_only.march().is_empty() && home.serve().march().is_empty());
    std::fs::remove_file(home.path("home/a1/displayname")).unwrap();
    assert!(read_only.march().is_empty() && home.serve().march().is_empty());
    home.write("home/a1/displayname", "Office");
    assert!(home.serve().march().is_empty());
    assert_has(
        &String::from_utf8_lossy(&home.output(&["doctor"]).stdout),
        &["A rule for \"home/Office\" would take its place"],
    );
    two_folders(&home, "Work = 'hidden'\n'home/Office' = 'read'");
    assert_eq!(home.serve().march().len(), 4);
}

#[test]
fn a_read_rule_never_lapses_into_write() {
    for (folder, refusal) in [("Work", "do not allow changes"), ("a1", "matches no calendar")] {
        let home = Home::new();
        home.config("[access]\nWork = 'read'");
        secret(&home, &format!("calendars/{folder}"), "Office");
        assert_has(&home.serve().refused_update_on("2026-03-02", json!({"scope": "all", "title": "x"})), &[refusal]);
    }
}

#[test]
fn an_older_copy_does_not_give_a_private_event_away() {
    let old_override = "UID:s\nSUMMARY:Merger\nCLASS:PUBLIC\nRECURRENCE-ID:20260309T130000Z\nDTSTART:20260309T150000Z";
    for revision in ["SEQUENCE:0", "SEQUENCE:1"] {
        let home = Home::new();
        home.config("private_events = 'busy'");
        let event = S.replace("Sync", "Merger");
        home.put("a (conflicted copy).ics", ics(&[&event, old_override]));
        home.put("a (broken copy).ics", ics(&["UID:s\nSUMMARY:Merger"]));
        home.put("a.ics", ics(&[&format!("{event}\nCLASS:PRIVATE\n{revision}")]));
        assert_lacks(&everything_seen(&home, &json!("x"), &json!("x")), &["Merger"]);
    }
}

#[test]
fn only_the_terminal_takes_back_an_imported_private_event() {
    let home = Home::new();
    home.config("private_events = 'busy'");
    home.write(
        "in.ics",
        ics(&[&format!("{}\nCLASS:PRIVATE", S.replace("Sync", "Merger")), "UID:t\nSUMMARY:Fair\nDTSTART:20260303"]),
    );
    let change = home.run(&["import", "in.ics"]).split_whitespace().last().unwrap().to_owned();
    let mut server = home.serve();
    assert_eq!(server.ok("list_changes", json!({}))["changes"], json!([]));
    assert_has(&server.error("undo", json!({"change": change})), &["an event is private"]);
    assert_lacks(&server.text("undo", json!({"change": change, "skip_changed": true})), &["Merger"]);
    assert_eq!(column(&server.list("2026-03-01", 31), "title"), ["Busy"; 4]);
    home.run(&["undo", &change, "--skip-changed"]);
    assert!(home.files().is_empty());
}

#[test]
fn a_running_server_follows_its_config() {
    let (home, id, _) = secret_home(false);
    let mut server = home.serve();
    assert_has(&march_in_words(&mut server), &["Merger"]);
    home.config("[access]\nBoard = 'hidden'");
    assert!(server.march().is_empty());
    assert_has(&server.error("get_event", json!({"id": id})), &["no event has this id"]);
    home.config("[access]\nBoard = hidden");
    assert_has(&march_in_words(&mut server), &["config.toml, line 2"]);
    assert!(server.request("resources/read", json!({"uri": "calendar://today"})).get("error").is_some());
    std::fs::remove_file(home.path("config.toml")).unwrap();
    assert_has(&march_in_words(&mut server), &["is gone"]);
    home.config("");
    assert_has(&march_in_words(&mut server), &["or empty"]);
    home.config("read_only = true\ntime_zone = 'Asia/Tokyo'");
    assert_has(&march_in_words(&mut server), &["Merger", "Asia/Tokyo"]);
    assert_has(&server.error("delete_event", json!({"id": id, "scope": "all"})), &["read-only mode"]);
}

#[test]
fn a_restriction_follows_a_renamed_source_when_another_takes_its_name() {
    for rule in ["work/*", "work/Diary"] {
        let home = Home::new();
        home.write("one/Diary/a.ics", ics(&["UID:a\nSUMMARY:Therapy\nDTSTART:20260302T150000Z"]));
        home.write("two/Diary/b.ics", ics(&["UID:b\nSUMMARY:Lunch\nDTSTART:20260302T170000Z"]));
        let source = |name, path| format!("[[source]]\nname = '{name}'\ntype = 'folder'\npath = '{path}'\n");
        let configure = |first, second, rules: &str| {
            home.config(&format!("{}{}[access]\n{rules}", source(first, "one"), source(second, "two")))
        };
        configure("work", "other", "");
        home.run(&["access", rule, "hidden"]);
        configure("job", "work", &format!("'{rule}' = 'hidden'"));
        assert_eq!(home.serve().march(), [""; 0], "{rule}");
        configure("job", "work", &format!("'{rule}' = 'hidden'\n'job/Diary' = 'read'"));
        assert_eq!(home.serve().march().len(), 1, "{rule}");
        // Once no rule has the old name, it is forgotten.
        configure("job", "work", "");
        assert_eq!(home.serve().march().len(), 2, "{rule}");
        configure("job", "work", &format!("'{rule}' = 'hidden'"));
        assert_has(&home.serve().march().concat(), &["Therapy"]);
    }
}

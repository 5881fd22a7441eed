//! Changing all the events that match a filter.

use serde_json::{Value, json};

use crate::support::*;

/// Every Monday at 09:00, since before today.
const STANDUP: &str =
    "UID:s\nSUMMARY:[x] Standup\nDTSTART;TZID=America/New_York:20260216T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY";
const MOVED: &str = "UID:s\nSUMMARY:[x] Demo\nRECURRENCE-ID;TZID=America/New_York:20260309T090000\nDTSTART;TZID=America/New_York:20260310T150000\nDURATION:PT1H";

fn by_rule(server: &mut Client, filter: Value, set: Value) -> Value {
    let rule = json!({"where": filter, "set": set});
    let count = server.ok("change_events", with(rule.clone(), json!({"preview": true})))["count"].clone();
    server.ok("change_events", with(rule, json!({"count": count})))
}

fn around_today(server: &mut Client) -> Vec<String> {
    brief(&server.list("2026-02-23", 22))
}

#[test]
fn nothing_is_written_unless_a_preview_has_shown_the_same_matches() {
    let (mut server, home) = with_events(&[S]);
    let call = |more| with(json!({"where": {"query": "sync"}, "set": {"shift_minutes": 30}}), more);
    assert_has(&server.error("change_events", call(json!({}))), &["preview"]);
    assert_has(&server.error("change_events", call(json!({"count": 1}))), &["no preview has shown"]);
    let other = home.put("b.ics", ics(&["UID:b\nSUMMARY:Sync too\nDTSTART:20260320T130000Z"]));
    assert_has(&server.text("change_events", call(json!({"preview": true}))), &["with count 2"]);
    assert_has(&server.error("change_events", call(json!({"count": 3}))), &["not 3 matches"]);
    std::fs::write(other, ics(&["UID:c\nSUMMARY:Sync three\nDTSTART:20260320T130000Z"])).unwrap();
    let files = home.files();
    assert_has(&server.error("change_events", call(json!({"count": 2}))), &["no preview has shown"]);
    assert_eq!(home.files(), files);

    server.ok("change_events", call(json!({"preview": true})));
    let made = home.serve().ok("change_events", call(json!({"count": 2})));
    assert_has(&home.serve().error("change_events", call(json!({"count": 2}))), &["no preview has shown"]);
    server.undo(&made);
    assert_eq!(home.files(), files);
}

#[test]
fn a_rule_that_says_too_little_is_refused() {
    let (mut server, _home) = with_events(&[S]);
    for (arguments, named) in [
        (json!({"where": {"expand": true}, "set": {"delete": true}}), "every event"),
        (json!({"where": {"query": "sync"}}), "go together"),
        (json!({"where": {"query": "sync", "limit": 1}, "set": {"delete": true}}), "no argument"),
        (json!({"where": {"query": "sync"}, "set": {"notify": true}}), "nothing to change"),
        (json!({"where": {"query": "sync"}, "set": {"replace": {"field": "title", "from": "Sync"}}}), "no title"),
    ] {
        assert_has(&server.error("change_events", with(arguments, json!({"preview": true}))), &[named]);
    }
    assert_has(
        &server.error("change_events", json!({"where": {"query": "zz"}, "set": {"delete": true}, "count": 0})),
        &["no event matches"],
    );
}

#[test]
fn a_series_changes_as_one_from_today_on_and_edited_occurrences_keep_their_own() {
    let (mut server, _home) = with_events(&[STANDUP, MOVED]);
    let set = json!({"replace": {"field": "title", "from": "[x] "}, "shift_minutes": 30});
    assert_eq!(by_rule(&mut server, json!({"query": "[x]"}), set)["count"], 1);
    let expected = [
        "02-23 09:00-10:00 [x] Standup",
        "03-02 09:30-10:30 Standup",
        "03-10 15:30-16:30 Demo",
        "03-16 09:30-10:30 Standup",
    ];
    assert_eq!(around_today(&mut server), expected);
    assert_eq!(brief(&server.list("2036-03-03", 1)), ["03-03 09:30-10:30 Standup"]);
}

#[test]
fn a_scope_never_gives_one_occurrence_the_text_of_another() {
    let (mut server, _home) = with_events(&[STANDUP, MOVED]);
    let set = |scope| json!({"replace": {"field": "title", "from": "[x] "}, "scope": scope});
    for (query, scope) in [("standup", "all"), ("standup", "following"), ("demo", "all"), ("demo", "following")] {
        let call = json!({"where": {"query": query}, "set": set(scope), "preview": true});
        assert_has(&server.error("change_events", call), &["text of their own", "Leave scope out"]);
    }
    by_rule(&mut server, json!({"query": "[x]"}), set("all"));
    assert_eq!(
        around_today(&mut server)[..3],
        ["02-23 09:00-10:00 Standup", "03-02 09:00-10:00 Standup", "03-10 15:00-16:00 Demo"]
    );
}

#[test]
fn a_series_is_neither_stacked_on_one_day_nor_deleted_further_than_it_was_checked() {
    let (mut server, home) = with_events(&[STANDUP]);
    let stacked = json!({"where": {"query": "standup"}, "set": {"start": "2026-04-01T10:00"}, "preview": true});
    assert_has(&server.error("change_events", stacked), &["shift_minutes"]);
    home.put("far.ics", ics(&["UID:far\nSUMMARY:Far\nDTSTART:20310303T140000Z\nDURATION:PT1H"]));
    let made = by_rule(&mut server, json!({"query": "standup", "overlaps": false}), json!({"delete": true}));
    assert_has(&warnings(&made), &["only through 2028"]);
    assert_eq!(server.list("2031-03-03", 1).len(), 2);
}

#[test]
fn the_past_matches_only_where_it_is_asked_for() {
    let (mut server, home) = with_events(&[STANDUP]);
    by_rule(&mut server, json!({"query": "standup", "when": "past"}), json!({"location": "Old room"}));
    assert_eq!(server.ok("search_events", json!({"query": "old room", "expand": true}))["total"], 2);
    by_rule(&mut server, json!({"query": "standup", "start_date": "2000-01-01"}), json!({"delete": true}));
    assert!(home.files().is_empty());
}

#[test]
fn an_occurrence_that_does_not_match_stays_even_years_ahead() {
    let far = MOVED.replace("20260309", "20310303").replace("20260310", "20310304");
    let (mut server, home) = with_events(&[STANDUP, MOVED]);
    home.put("far.ics", ics(&["UID:far\nSUMMARY:Standup comedy\nDTSTART:20400101T200000Z"]));
    by_rule(&mut server, json!({"query": "standup"}), json!({"delete": true}));
    assert_eq!(around_today(&mut server), ["02-23 09:00-10:00 [x] Standup", "03-10 15:00-16:00 [x] Demo"]);
    assert_eq!(server.ok("search_events", json!({"when": "future"}))["total"], 1);

    let (mut server, _home) = with_events(&[STANDUP, &far]);
    assert_has(
        &warnings(&by_rule(&mut server, json!({"query": "standup"}), json!({"delete": true}))),
        &["only through 2028"],
    );
    assert_eq!(brief(&server.list("2031-03-04", 1)), ["03-04 15:00-16:00 [x] Demo"]);
}

#[test]
fn only_events_with_the_same_title_times_and_rule_are_duplicates() {
    let home = Home::new();
    let copies = [
        ("a", "", "4"),
        ("b", "\nATTENDEE:mailto:x@example.org", "4"),
        ("c", "\nLOCATION:Here\nDESCRIPTION:Notes", "4"),
        ("d", "", "5"),
    ];
    for (uid, more, count) in copies {
        let body = format!(
            "UID:{uid}\nSUMMARY:Sync\nDTSTART:20260302T140000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;COUNT={count}{more}"
        );
        home.put(&format!("{uid}.ics"), ics(&[&body]));
    }
    let mut server = home.serve();
    let kept = server.ok("search_events", json!({"with": "x@example.org"}))["events"][0]["id"].clone();
    let found = server.ok("search_events", json!({"duplicates": true}));
    assert_eq!(column(items(&found, "events"), "duplicate_of"), [kept.as_str().unwrap(); 2]);
    let made = by_rule(&mut server, json!({"duplicates": true}), json!({"delete": true}));
    assert_has(&warnings(&made), &["1 extra copies", "on 2026-03-02 (location, notes)"]);
    assert_eq!(home.files().into_keys().collect::<Vec<_>>(), ["Personal/b.ics", "Personal/d.ics"]);
}

#[test]
fn a_search_says_what_it_knows_and_replies_say_each_thing_once() {
    let invitation = format!("{STANDUP}\nORGANIZER;CN=Ana Ruiz:mailto:ana@example.org\nATTENDEE:mailto:me@example.org");
    let (mut server, home) = with_events(&[&invitation.replace("20260216", "20260214")]);
    home.config("addresses = ['me@example.org']");
    assert_has(text(&server.ok("search_events", json!({"needs_reply": true}))["events"][0], "start"), &["2026-03-07"]);
    assert_eq!(
        server.ok("search_events", json!({"start_date": "2026-03-01", "end_date": "2026-05-31"}))["events"][0]["occurrences"],
        13
    );
    assert_has(&warnings(&server.ok("search_events", json!({"with": "ana", "query": "zz"}))), &["is known (Ana Ruiz"]);
    assert_has(&warnings(&server.ok("search_events", json!({"with": "bob"}))), &["nobody of that name"]);

    let series = |title| json!({"title": title, "start": "2026-03-31T09:00", "recurrence": "FREQ=MONTHLY", "attendees": ["Ana"]});
    let told = server.text("create_events", json!({"events": [series("Rent"), series("Audit")], "preview": true}));
    assert_has(&told, &["\"Rent\", \"Audit\": the rule skips", "ana@example.org"]);
    assert_lacks(&told, &["time_zone:", "availability:"]);
    assert_eq!(told.to_lowercase().matches("nobody").count(), 1, "{told}");
}

#[test]
fn many_matches_that_share_files_are_all_changed() {
    let (mut server, home) = with_events(&[S]);
    let event = |number| format!("UID:{number}\nSUMMARY:[x] Call {number}\nDTSTART:20260320T130000Z");
    for file in 0..50 {
        let events = [0, 50, 100].map(|more| event(file + more));
        home.put(&format!("{file}.ics"), ics(&events.each_ref().map(String::as_str)));
    }
    let files = home.files();
    let made = by_rule(&mut server, json!({"query": "[x]"}), json!({"replace": {"field": "title", "from": "[x] "}}));
    assert_eq!(made["count"], 150);
    assert_eq!(server.ok("search_events", json!({"query": "[x]"}))["events"], json!([]));
    server.undo(&made);
    assert_eq!(home.files(), files);
}

#[test]
fn edited_occurrences_that_lie_too_far_ahead_to_be_checked_are_not_passed_over_in_silence() {
    let home = Home::new();
    let edit = |day| format!("UID:s\nSUMMARY:Offsite\nRECURRENCE-ID;VALUE=DATE:{day}\nDTSTART;VALUE=DATE:{day}");
    home.put(
        "s.ics",
        ics(&[
            "UID:s\nSUMMARY:Sync\nDTSTART;VALUE=DATE:20290101\nRRULE:FREQ=MONTHLY;COUNT=9",
            &edit(20290301),
            &edit(20290601),
        ]),
    );
    let mut server = home.serve();
    let mut preview =
        |filter| server.ok("change_events", json!({"where": filter, "set": {"location": "Z"}, "preview": true}));
    assert_has(&warnings(&preview(json!({"query": "offsite"}))), &["only through 2029-03-01", "end_date"]);
    assert_eq!(preview(json!({"query": "offsite", "end_date": "2029-12-31"}))["count"], 2);
}

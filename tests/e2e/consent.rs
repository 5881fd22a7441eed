//! What counts as risky, and that consent covers only what was shown.

use serde_json::{Value, json};

use crate::support::*;

const WAITS: &str = "has to approve";

fn risky(document: &str) -> (Client, Home) {
    let home = Home::new();
    home.config("confirm = 'risky'");
    home.put("a.ics", document);
    (home.serve(), home)
}

/// `count` events on March 10, each with notes.
fn crowded(count: usize) -> (Vec<String>, Home) {
    let home = Home::new();
    home.config("confirm = 'risky'");
    for at in 0..count {
        home.put(
            &format!("{at}.ics"),
            ics(&[&format!("UID:{at}\nSUMMARY:Talk\nDESCRIPTION:Mine\nDTSTART;VALUE=DATE:20260310")]),
        );
    }
    (column(&home.serve().list("2026-03-10", 1), "id"), home)
}

fn each_with(ids: &[String], fields: Value) -> Value {
    json!({"changes": ids.iter().map(|id| with(fields.clone(), json!({"id": id}))).collect::<Vec<_>>()})
}

#[test]
fn ending_a_series_is_risky_however_it_is_asked_for() {
    let with_task =
        ics(&[S]).replace("END:VCALENDAR", "BEGIN:VTODO\r\nUID:t\r\nSUMMARY:Rent\r\nEND:VTODO\r\nEND:VCALENDAR");
    for (document, day) in [
        (with_task, "2026-03-02"),
        (ics(&[&S.replace("2026", "2015")]), "2015-03-02"),
        (ics(&["UID:b\nSUMMARY:Birthday\nDTSTART;VALUE=DATE:19900305\nRRULE:FREQ=YEARLY"]), "2026-03-05"),
    ] {
        let (mut server, home) = risky(&document);
        let (id, files) = (server.id_on(day), home.files());
        assert_has(&server.error("delete_event", json!({"id": id, "scope": "following"})), &[WAITS]);
        assert!(home.files() == files);
    }
}

#[test]
fn skipping_many_dates_is_risky_even_if_as_many_are_added() {
    let (mut server, _home) = risky(&ics(&[&S.replace("WEEKLY;COUNT=4", "DAILY;COUNT=60")]));
    let days: Vec<_> = jiff::civil::date(2026, 3, 3).series(jiff::Span::new().days(1)).take(51).collect();
    let fields = json!({"scope": "all", "skip_dates": days, "recurrence": "FREQ=DAILY;COUNT=200"});
    assert_has(&server.refused_update_on("2026-03-02", fields), &[WAITS]);
}

#[test]
fn blanking_many_events_is_risky_and_rewording_them_is_not() {
    let (ids, home) = crowded(60);
    let mut server = home.serve();
    for fields in [json!({"clear": ["notes"]}), json!({"title": "-"}), json!({"notes": "."})] {
        assert_has(&server.error("change_events", each_with(&ids, fields)), &[WAITS]);
    }
    assert!(server.ok("change_events", each_with(&ids, json!({"title": "Lecture"})))["change"].is_string());
}

#[test]
fn blanking_the_notes_that_occurrences_have_of_their_own_is_risky() {
    let edited: Vec<_> = (10..16)
        .map(|day| format!("UID:s\nSUMMARY:Sync\nDESCRIPTION:Day {day}\nRECURRENCE-ID:202603{day}T130000Z\nDTSTART:202603{day}T130000Z\nDURATION:PT1H"))
        .collect();
    let series = S.replace("WEEKLY;COUNT=4", "DAILY");
    let (mut server, _home) =
        risky(&ics(&[&series].into_iter().chain(&edited).map(String::as_str).collect::<Vec<_>>()));
    let write = json!({"id": server.id_on("2026-03-02"), "scope": "all", "notes": "."});
    assert_eq!(server.ok("update_event", with(write.clone(), json!({"preview": true})))["needs_approval"], true);
    assert_has(&server.error("update_event", write), &[WAITS]);
}

#[test]
fn removals_add_up_over_ten_minutes_and_over_processes() {
    let (ids, mut home) = crowded(12);
    let delete = |home: &Home, range: std::ops::Range<usize>| {
        home.serve().call("change_events", each_with(&ids[range], json!({"delete": true})))
    };
    assert_eq!(delete(&home, 0..3).unwrap().0["deleted"], 3);
    home.now = "2026-03-01T12:09:00Z".to_owned();
    assert_eq!(delete(&home, 3..5).unwrap().0["deleted"], 2);
    assert_has(&delete(&home, 5..6).unwrap_err(), &[WAITS]);
    assert_has(&home.serve().error("update_event", json!({"id": ids[5], "clear": ["notes"]})), &[WAITS]);
    home.now = "2026-03-01T12:11:00Z".to_owned();
    assert_has(&delete(&home, 5..9).unwrap_err(), &[WAITS]);
    assert_eq!(delete(&home, 5..8).unwrap().0["deleted"], 3);
}

#[test]
fn a_loss_that_has_grown_since_the_refusal_is_refused_again() {
    let (mut server, home) = with_events(&[&S.replace("WEEKLY;COUNT=4", "DAILY;COUNT=8")]);
    server.update_on("2026-03-03", json!({"scope": "this", "notes": "First"}));
    let write =
        json!({"id": server.id_on("2026-03-02"), "scope": "all", "recurrence": "FREQ=DAILY;INTERVAL=2;COUNT=4"});
    assert_has(&server.error("update_event", write.clone()), &["2026-03-03", "allow_loss"]);
    for day in ["2026-03-05", "2026-03-07"] {
        server.update_on(day, json!({"scope": "this", "notes": "Later"}));
    }
    let (agreed, files) = (with(write, json!({"allow_loss": true})), home.files());
    assert_has(&home.serve().error("update_event", agreed.clone()), &["in the meantime", "2026-03-05", "2026-03-07"]);
    assert!(home.files() == files);
    assert!(home.serve().ok("update_event", agreed)["change"].is_string());
}

#[test]
fn a_deletion_that_has_grown_since_its_preview_is_refused() {
    let (mut server, _home) = with_events(&[S]);
    let delete = json!({"id": server.id_on("2026-03-16"), "scope": "following"});
    assert_eq!(server.ok("delete_event", with(delete.clone(), json!({"preview": true})))["occurrences"], 2);
    server.update_on("2026-03-02", json!({"scope": "all", "recurrence": "FREQ=WEEKLY;COUNT=9"}));
    assert_has(&server.error("delete_event", delete.clone()), &["in the meantime", "7 events or occurrences"]);
    assert_eq!(server.ok("delete_event", delete)["occurrences"], 7);
}

//! Previews and results tell what happens to the occurrences, whatever was asked for.

use serde_json::{Value, json};

use crate::support::*;

fn ids(server: &mut Client) -> Vec<String> {
    column(&server.list("2026-03-01", 31), "id")
}

fn changed(entry: &Value) -> Vec<String> {
    column(items(entry, "changed"), "field")
}

#[test]
fn every_tool_that_writes_items_has_a_preview_that_writes_nothing() {
    let (mut server, home) = with_events(&[S]);
    let made = server.ok("create_tasks", json!({"tasks": [{"title": "Rent"}]}));
    let (id, task, everything) = (server.id_on("2026-03-09"), &made["tasks"][0]["id"], home.files_in(""));
    let lunch = json!({"title": "Lunch", "start": "2026-03-09T09:30"});
    for (tool, arguments, says) in [
        ("create_event", lunch.clone(), "Conflicts with"),
        ("create_events", json!({"events": [lunch]}), "create 1 of 1 events"),
        ("update_event", json!({"id": id, "scope": "following", "title": "New"}), "3 occurrences from 2026-03-09"),
        ("delete_event", json!({"id": id, "scope": "all"}), "delete the whole series"),
        ("change_events", json!({"changes": [{"id": id, "scope": "this", "delete": true}]}), "- Delete 2026-03-09"),
        ("create_tasks", json!({"tasks": [{"title": "Tax"}]}), "- Tax (Personal)\n"),
        ("change_tasks", json!({"changes": [{"id": task, "done": true}]}), "Changed done"),
        ("undo", json!({"change": made["change"]}), "- Delete Rent"),
    ] {
        let (preview, shown) = server.call(tool, with(arguments, json!({"preview": true}))).unwrap();
        assert_has(&shown, &["Preview; nothing was written", says]);
        assert_eq!((&preview["preview"], preview.get("change")), (&json!(true), None), "{tool}");
        assert!(home.files_in("") == everything, "{tool} wrote");
    }
}

#[test]
fn deleting_a_series_names_its_rule_and_how_many_go() {
    let (mut server, mut home) = with_events(&[S]);
    home.put("b.ics", ics(&["UID:b\nSUMMARY:Birthday\nDTSTART;VALUE=DATE:19900305\nRRULE:FREQ=YEARLY"]));
    home.now = "2026-03-04T12:00:00Z".to_owned();
    let (sync, birthday) = (server.id_on("2026-03-16"), server.id_on("2026-03-05"));
    let delete = |id: &str, scope| {
        home.serve().call("delete_event", json!({"id": id, "scope": scope, "preview": true})).unwrap()
    };
    let reach = |result: &Value| {
        json!([result["occurrences"], result["first_date"], result["includes_past"], result["recurrence"]])
    };

    let (all, shown) = delete(&sync, "all");
    assert_eq!(reach(&all), json!([4, "2026-03-02", true, "FREQ=WEEKLY;COUNT=4"]));
    assert_has(
        &shown,
        &["4 occurrences from 2026-03-02 through 2026-03-23, past ones among them (FREQ=WEEKLY;COUNT=4)"],
    );
    assert_eq!(reach(&delete(&sync, "following").0), json!([2, "2026-03-16", null, "FREQ=WEEKLY;COUNT=4"]));
    assert_eq!(reach(&delete(&birthday, "following").0), json!(["endless", "2026-03-05", null, "FREQ=YEARLY"]));
    assert_eq!(delete(&sync, "this").0.get("occurrences"), None);
}

#[test]
fn shifting_a_series_and_deleting_one_occurrence_deletes_only_that_one() {
    let (mut server, _home) = with_events(&[S]);
    let ids = ids(&mut server);
    for shifted in [0, 1] {
        let start = format!("2026-03-0{}T11:00", 2 + 7 * shifted);
        let changes = json!([{"id": ids[shifted], "scope": "all", "start": start}, {"id": ids[1], "scope": "this", "delete": true}]);
        let (preview, shown) = server.call("change_events", json!({"changes": changes, "preview": true})).unwrap();
        let (gone, kept): (Vec<_>, Vec<_>) = items(&preview, "changes").iter().partition(|it| it["delete"] == true);
        assert_eq!((gone.len(), gone[0].get("scope"), gone[0].get("occurrences")), (1, None, None), "{shown}");
        assert_eq!((kept.len(), &kept[0]["occurrences"]), (1, &json!(3)), "{shown}");
        let written = server.ok("change_events", json!({"changes": changes}));
        assert_eq!(brief(items(&written, "deleted_events")), ["03-09 09:00-10:00 Sync"]);
        assert_eq!(
            (written["deleted_events"][0].get("scope"), &written["events"][0]["occurrences"]),
            (None, &json!(3))
        );
        server.undo(&written);
    }
}

#[test]
fn a_new_rule_says_which_occurrences_come_and_go_and_nothing_of_skipped_dates() {
    let (mut server, _home) = with_events(&[&format!("{S}\nEXDATE;TZID=America/New_York:20260309T090000")]);
    let id = server.id_on("2026-03-16");
    let (result, shown) = server
        .call("update_event", json!({"id": id, "scope": "following", "recurrence": "FREQ=DAILY;COUNT=3"}))
        .unwrap();
    assert_eq!(changed(&result), ["recurrence"], "{shown}");
    assert_has(
        &shown,
        &["- Deleted 2026-03-23", "- Added 2026-03-17", "2 occurrences from 2026-03-17 through 2026-03-18"],
    );
    assert_lacks(&shown, &["skipped_dates"]);
}

#[test]
fn a_rule_that_ends_before_the_named_occurrence_moves_none() {
    let (mut server, _home) = with_events(&[S]);
    let id = server.id_on("2026-03-23");
    let (result, shown) =
        server.call("update_event", json!({"id": id, "scope": "all", "recurrence": "FREQ=WEEKLY;COUNT=2"})).unwrap();
    assert_eq!(changed(&result), ["recurrence"], "{shown}");
    assert!(ids(&mut server).contains(&text(&result, "id").to_owned()), "{shown}");
    let gone = &result["other_changes"][0];
    assert_eq!(
        json!([gone["delete"], gone["occurrences"], gone["first_date"]]),
        json!([true, 2, "2026-03-16"]),
        "{shown}"
    );
}

#[test]
fn a_rule_that_keeps_the_named_occurrence_is_not_said_to_delete_it() {
    let (mut server, _home) = with_events(&[S]);
    let id = server.id_on("2026-03-16");
    let change = json!({"id": id, "scope": "all", "recurrence": "FREQ=MONTHLY;BYDAY=3MO;COUNT=4"});
    let (result, shown) = server.call("update_event", change).unwrap();
    assert_eq!(changed(&result), ["recurrence"], "{shown}");
    assert_lacks(&shown, &["Deleted 2026-03-16"]);
}

#[test]
fn a_series_that_was_found_by_a_cancelled_date_names_that_date() {
    let (mut server, _home) = with_events(&[S]);
    server.delete_on("2026-03-16", "this");
    let (found, shown) = server.call("search_events", json!({"changed_since": "2026-03-01"})).unwrap();
    assert_eq!(found["events"][0]["skipped_dates"], json!(["2026-03-16"]), "{shown}");
    assert_has(&shown, &["skipped_dates: 2026-03-16"]);
}

#[test]
fn undoing_a_creation_names_what_it_removes() {
    let home = Home::new();
    let mut server = home.serve();
    let made = server.create(json!({"title": "Lunch", "start": "2026-03-02T12:00"}));
    let (undone, shown) = server.call("undo", json!({"change": made["change"]})).unwrap();
    assert_has(&shown, &["- Deleted 2026-03-02 Mon 12:00-13:00 Lunch (Personal)"]);
    assert_eq!(
        (&undone["changes"][0]["before"]["title"], &undone["changes"][0]["delete"]),
        (&json!("Lunch"), &json!(true))
    );
}

#[test]
fn a_date_as_the_start_keeps_the_time_of_day_unless_all_day_is_meant() {
    let (mut server, _home) = with_events(&[&S.replace("\nRRULE:FREQ=WEEKLY;COUNT=4", "")]);
    for (fields, expected) in [
        // The clocks change in between.
        (json!({"start": "2026-03-09"}), "03-09 09:00-10:00 Sync"),
        (json!({"start": "2026-03-09", "duration_minutes": 30}), "03-09 09:00-09:30 Sync"),
        (json!({"start": "2026-03-09", "all_day": true}), "03-09..03-09 Sync"),
        (json!({"start": "2026-03-09", "end": "2026-03-10"}), "03-09..03-10 Sync"),
        (json!({"all_day": true}), "03-02..03-02 Sync"),
    ] {
        let written = server.update_on("2026-03-02", fields.clone());
        assert_eq!(server.march(), [expected], "{fields}");
        server.undo(&written);
    }
    assert_has(
        &server.refused_update_on("2026-03-02", json!({"start": "2026-03-09T10:00", "all_day": true})),
        &["all_day"],
    );
    server.update_on("2026-03-02", json!({"all_day": true}));
    assert_has(&server.refused_update_on("2026-03-02", json!({"all_day": false})), &["start"]);
    server.update_on("2026-03-02", json!({"start": "2026-03-03"}));
    assert_eq!(server.march(), ["03-03..03-03 Sync"]);
}

#[test]
fn a_sparser_rule_is_not_said_to_delete_the_rest_of_an_endless_series() {
    let home = Home::new();
    home.put("s.ics", ics(&[&S.replace(";COUNT=4", "")]));
    let mut server = home.serve();
    let change = json!({"id": server.id_on("2026-03-02"), "scope": "all", "recurrence": "FREQ=WEEKLY;INTERVAL=2"});
    let (result, lines) = server.call("update_event", change).unwrap();
    assert_has(&lines, &["only the dates in which the old and the new rule differ, from 2026-03-09 on"]);
    assert_eq!(items(&result, "other_changes")[0].get("recurrence"), None);
}

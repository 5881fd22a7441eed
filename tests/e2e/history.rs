//! Finding changes again, and taking back parts of them.

use serde_json::{Value, json};

use crate::support::*;

fn talks(server: &mut Client, count: usize) -> Value {
    let talk = |at| json!({"title": format!("Talk {at}"), "start": format!("2026-03-{:02}T10:00", at % 28 + 1)});
    server.ok("create_events", json!({"events": (0..count).map(talk).collect::<Vec<_>>()}))
}

#[test]
fn a_query_finds_a_change_by_any_of_its_entries() {
    let home = Home::new();
    let mut server = home.serve();
    let batch = talks(&mut server, 40);
    server.create(json!({"title": "Zahnärztin", "start": "2026-03-02"}));
    let mut found = |query| items(&server.ok("list_changes", json!({"query": query})), "changes").to_vec();
    let by_entry = found("37 talk");
    assert_eq!(
        json!([column(&by_entry, "change"), column(&by_entry, "title")]),
        json!([[batch["change"]], ["Talk 37"]])
    );
    assert_eq!(column(&found("ZAHNARZT"), "title"), ["Zahnärztin"]);
    assert!(found("Talk Zahn").is_empty());
    assert_has(&home.run(&["history", "--query", "zahn"]), &["1 change", "Zahnärztin"]);
}

#[test]
fn cursors_lead_through_all_changes_and_through_all_entries_of_one() {
    let home = Home::new();
    let mut server = home.serve();
    let batch = talks(&mut server, 100);
    (0..24).for_each(|at| drop(server.create(json!({"title": format!("Lunch {at}"), "start": "2026-04-01"}))));
    let mut pages = |mut arguments: Value| {
        let mut all = Vec::new();
        loop {
            let page = server.ok("list_changes", arguments.clone());
            assert!(page.to_string().len() <= 24_000);
            all.extend(items(&page, "changes").to_vec());
            match page.get("next_cursor") {
                Some(cursor) => arguments["cursor"] = cursor.clone(),
                None => return all,
            }
        }
    };
    let changes = pages(json!({}));
    assert_eq!((changes.len(), &changes[24]["change"]), (25, &batch["change"]));
    for arguments in [json!({"change": batch["change"]}), json!({"change": batch["change"], "limit": 30})] {
        let entries: Vec<_> = pages(arguments).iter().flat_map(|change| items(change, "events").to_vec()).collect();
        assert_eq!(column(&entries, "id"), column(items(&batch, "events"), "id"));
    }
    assert_has(&server.error("list_changes", json!({"cursor": "nope"})), &["cursor"]);
    assert_has(&server.error("list_changes", json!({"change": "nope"})), &["there is no change"]);
}

#[test]
fn only_takes_back_a_part_and_leaves_the_rest_for_later() {
    let home = Home::new();
    let mut server = home.serve();
    let batch = talks(&mut server, 3);
    let undo = |only: Value| json!({"change": batch["change"], "only": only});
    assert_has(&server.error("undo", undo(json!(["nope"]))), &["only", "nope"]);
    assert_has(&server.error("undo", undo(json!([]))), &["only is empty"]);
    assert_eq!(server.ok("undo", undo(json!([batch["events"][1]["id"]])))["count"], 1);
    assert_eq!(column(&server.list("2026-03-01", 31), "title"), ["Talk 0", "Talk 2"]);
    assert_eq!(server.ok("list_changes", json!({}))["changes"][1]["undone_in_part"], true);
    server.undo(&batch);
    assert!(server.march().is_empty());
}

#[test]
fn only_takes_back_one_of_several_occurrences_of_a_series() {
    let (mut server, _home) = with_events(&[S]);
    let ids = column(&server.list("2026-03-01", 31), "id");
    let changes = json!([
        {"id": ids[0], "scope": "this", "title": "Retro"},
        {"id": ids[1], "scope": "this", "delete": true},
        {"id": ids[2], "scope": "this", "title": "Demo"},
    ]);
    let written = server.ok("change_events", json!({"changes": changes}));
    server.ok("undo", json!({"change": written["change"], "only": [ids[1], ids[2]]}));
    assert_eq!(column(&server.list("2026-03-01", 31), "title"), ["Retro", "Sync", "Sync", "Sync"]);
    server.undo(&written);
    assert_eq!(column(&server.list("2026-03-01", 31), "title"), ["Sync"; 4]);
}

#[test]
fn a_bare_undo_goes_on_with_the_rest_of_a_change_and_then_with_the_one_before() {
    for parts in [1, 3] {
        let home = Home::new();
        let mut server = home.serve();
        server.create(json!({"title": "Earlier", "start": "2026-03-20"}));
        let batch = talks(&mut server, 3);
        for id in &column(items(&batch, "events"), "id")[..parts] {
            home.run(&["undo", text(&batch, "change"), "--only", id]);
        }
        if parts < 3 {
            assert_has(&home.run(&["undo"]), &["Talk 1", "Talk 2"]);
        }
        assert_has(&home.run(&["undo"]), &["Earlier"]);
        assert!(server.march().is_empty());
    }
}

#[test]
fn an_event_that_was_made_private_stays_out_of_the_history_once_it_is_gone() {
    let event = "UID:a\nSUMMARY:Oncologist\nDTSTART;VALUE=DATE:20260302";
    let home = Home::new();
    home.config("private_events = 'busy'");
    let file = home.put("a.ics", ics(&[event]));
    let mut server = home.serve();
    let edit = server.update_on("2026-03-02", json!({"location": "Clinic"}));
    server.update_on("2026-03-02", json!({"private": true}));
    std::fs::remove_file(file).unwrap();
    for arguments in [json!({}), json!({"query": "Oncologist"}), json!({"change": edit["change"]})] {
        let answer = home.serve().call("list_changes", arguments);
        assert_lacks(&format!("{answer:?}"), &["Oncologist", "Clinic"]);
    }
    assert_lacks(&server.error("undo", json!({"change": edit["change"]})), &["Oncologist"]);
}

#[test]
fn an_event_that_another_program_made_private_stays_out_of_the_history_once_it_is_gone() {
    let home = Home::new();
    home.config("private_events = 'busy'");
    let file = home.put("a.ics", ics(&["UID:a\nSUMMARY:Oncologist\nDTSTART;VALUE=DATE:20260302"]));
    let mut server = home.serve();
    server.update_on("2026-03-02", json!({"location": "Clinic"}));
    home.put("a.ics", std::fs::read_to_string(&file).unwrap().replace("SUMMARY", "CLASS:PRIVATE\r\nSUMMARY"));
    assert_lacks(&server.text("list_changes", json!({})), &["Oncologist"]);
    std::fs::remove_file(file).unwrap();
    assert_lacks(&home.serve().text("list_changes", json!({})), &["Oncologist"]);
}

#[test]
fn an_undo_is_offered_exactly_if_it_exists() {
    let secret =
        "UID:s\nSUMMARY:Secret\nCLASS:PRIVATE\nRECURRENCE-ID:20260316T130000Z\nDTSTART:20260316T150000Z\nDURATION:PT1H";
    let home = Home::new();
    home.config("private_events = 'busy'");
    home.put("s.ics", ics(&[S, secret]));
    let mut server = home.serve();
    let (before, deleted) = (server.march(), server.delete_on("2026-03-09", "this"));
    assert_lacks(&server.text("undo", json!({"change": deleted["change"]})), &["Secret"]);
    assert_eq!(server.march(), before);

    let id = server.id_on("2026-03-09");
    let (hidden, shown) = server.call("update_event", json!({"id": id, "scope": "this", "private": true})).unwrap();
    assert_eq!((hidden.get("change"), hidden["cannot_undo"].is_string()), (None, true));
    assert_lacks(&shown, &["undo change"]);
}

#[test]
fn a_task_that_is_moved_away_and_back_in_one_batch_can_be_undone() {
    let home = Home::new();
    let mut server = home.serve();
    let id = server.ok("create_tasks", json!({"tasks": [{"title": "Rent"}]}))["tasks"][0]["id"].clone();
    server.ok("create_calendar", json!({"name": "Later", "for_tasks": true}));
    let before = server.tasks(json!({}));
    let away = server.change_task("Rent", json!({"calendar": "Later"}));
    server.undo(&away);
    // The second entry may name it by either of its ids.
    for second in [&id, &away["tasks"][0]["id"]] {
        let changes = json!([{"id": id, "calendar": "Later", "title": "Tax"}, {"id": second, "calendar": "Personal"}]);
        let written = server.ok("change_tasks", json!({"changes": changes}));
        assert_eq!(column(items(&written["tasks"][0], "changed"), "field"), ["title"]);
        assert_eq!(items(&written, "tasks").len(), 1);
        server.undo(&written);
        assert_eq!(server.tasks(json!({})), before);
    }
}

#[test]
fn one_undo_takes_back_events_tasks_and_their_calendar() {
    let home = Home::new();
    let mut server = home.serve();
    let changes = [
        server.ok("create_calendar", json!({"name": "Club"})),
        server.create(json!({"title": "Match", "start": "2026-03-07", "calendar": "Club"})),
        server.ok("create_tasks", json!({"tasks": [{"title": "Dues"}]})),
    ];
    let shown = server.text("undo", json!({"changes": column(&changes, "change")}));
    assert_has(&shown, &["1 event and 1 task", "\"Club\" was removed", "Match", "Dues"]);
    assert!(home.files().is_empty() && !home.path("calendars/Club").exists());
}

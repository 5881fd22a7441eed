//! `change_events`, previews, and undoing several changes or a part of one.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::*;

const CALENDARS: [&str; 3] = ["Personal", "Second", "Third"];

/// 180 single events over three calendars and a daily series of 20, all in March.
fn busy_home() -> Home {
    let home = Home::new();
    for number in 0..180 {
        let start = format!("202603{:02}T{:02}0000", number % 30 + 1, number / 30 + 10);
        let event = format!("UID:e{number}\nSUMMARY:Meeting about item {number}\nDTSTART:{start}\nDURATION:PT30M");
        home.write(&format!("calendars/{}/{number}.ics", CALENDARS[number % 3]), ics(&[&event]));
    }
    home.put("s.ics", ics(&[&S.replace("WEEKLY;COUNT=4", "DAILY;COUNT=20")]));
    home
}

/// A quarter each of deletions, moves to another calendar, new titles and new times.
fn two_hundred_changes(server: &mut Client) -> Vec<Value> {
    let change = |(number, event): (usize, &Value)| {
        let other = CALENDARS.into_iter().find(|name| event["calendar"] != *name);
        let later = text(event, "start").replace(":00:00", ":30:00");
        let what =
            [json!({"delete": true}), json!({"calendar": other}), json!({"title": "New"}), json!({"start": later})];
        with(json!({"id": event["id"], "scope": "this"}), what[(number + number / 7) % 4].clone())
    };
    server.list("2026-03-01", 31).iter().enumerate().map(change).collect()
}

fn state(server: &mut Client) -> Vec<String> {
    let events = server.list("2026-03-01", 31);
    let mut rows: Vec<_> =
        brief(&events).into_iter().zip(column(&events, "calendar")).map(|(line, calendar)| line + &calendar).collect();
    rows.sort();
    rows
}

#[test]
fn two_hundred_changes_over_three_calendars_are_one() {
    let home = busy_home();
    let (files, mut server) = (home.files(), home.serve());
    let mut changes = two_hundred_changes(&mut server);
    let deletions = changes.iter().filter(|change| change["delete"] == true).count();

    let (preview, shown) = server.call("change_events", json!({"changes": changes, "preview": true})).unwrap();
    assert!(preview.to_string().len().max(shown.len()) <= 24_000);
    assert_eq!(items(&preview, "changes").len() as u64 + preview["more"].as_u64().unwrap_or_default(), 200);
    assert_has(&shown, &["→ calendar \"Second\"", "→ title \"New\"", "→ start \"2026-03-"]);
    let good = std::mem::replace(&mut changes[150], json!({"id": "nope", "delete": true}));
    assert_has(&server.error("change_events", json!({"changes": changes})), &["nothing was written", "changes[150]"]);
    assert!(home.files() == files && home.files_in("journal").is_empty());

    changes[150] = good;
    let (written, shown) = server.call("change_events", json!({"changes": changes})).unwrap();
    assert!(written.to_string().len().max(shown.len()) <= 24_000);
    assert_eq!(written["deleted"], deletions);
    let [mut listed, mut reported] =
        [&server.list("2026-03-01", 31)[..], items(&written, "events")].map(|events| column(events, "id"));
    listed.sort();
    reported.sort();
    assert_eq!((listed.len(), listed), (200 - deletions, reported));
    let history = server.ok("list_changes", json!({}));
    assert_eq!((items(&history, "changes").len(), &history["changes"][0]["count"]), (1, &json!(200)));
    assert_eq!(server.undo(&written)["count"], 200);
    assert!(home.files() == files);

    changes.push(changes[0].clone());
    assert_has(&server.error("change_events", json!({"changes": changes})), &["201 items", "200"]);
}

#[test]
fn a_killed_batch_leaves_all_or_nothing() {
    let home = busy_home();
    let (files, mut observer) = (home.files(), home.serve());
    let (old, call) = (
        state(&mut observer),
        json!({"name": "change_events", "arguments": {"changes": two_hundred_changes(&mut observer)}}),
    );
    let written = outcome(&observer.request("tools/call", call.clone())).unwrap().0;
    let new = state(&mut observer);
    observer.undo(&written);

    let (mut rng, mut half_done) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..8 {
        let (mut victim, deadline) = (home.serve(), Instant::now() + Duration::from_secs(60));
        victim.send("tools/call", call.clone());
        while home.files_in("journal/pending").keys().all(|name| !name.ends_with(".jsonl"))
            && home.files() == files
            && Instant::now() < deadline
        {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_millis(rng.u64(..20 << (round % 4))));
        drop(victim);
        let was_touched = home.files() != files;
        let seen = state(&mut observer);
        if seen == new {
            home.run(&["undo"]);
        } else {
            assert_eq!(seen, old, "round {round}");
            half_done += usize::from(was_touched);
        }
        assert!(home.files() == files && home.files_in("journal/pending").is_empty(), "round {round}");
    }
    assert!(half_done > 0, "no kill landed inside the batch, so nothing was tested");
}

#[test]
fn a_preview_finds_the_conflicts_that_the_write_then_has() {
    let home = Home::new();
    let mut server = home.serve();
    let at = |title: &str, hour: u8| json!({"title": title, "start": format!("2026-03-02T{hour}:00")});
    let ids = column(
        items(
            &server.ok("create_events", json!({"events": [at("A", 10), at("B", 11), at("C", 12), at("D", 13)]})),
            "events",
        ),
        "id",
    );
    // A takes the hour that B leaves, and B and C meet at the hour that D gives up.
    let changes = json!([
        {"id": ids[0], "start": "2026-03-02T11:00"},
        {"id": ids[1], "start": "2026-03-02T13:00"},
        {"id": ids[2], "start": "2026-03-02T13:00"},
        {"id": ids[3], "delete": true},
    ]);
    let conflicts = |entries: &[Value]| {
        entries.iter().map(|entry| column(items(entry, "conflicts"), "title").concat()).collect::<Vec<_>>()
    };
    let (everything, (preview, shown)) =
        (home.files_in(""), server.call("change_events", json!({"changes": changes, "preview": true})).unwrap());
    assert_eq!((&preview["preview"], preview.get("change"), home.files_in("")), (&json!(true), None, everything));
    assert_eq!(conflicts(items(&preview, "changes")), ["", "C", "B", ""]);
    assert_has(
        &shown,
        &[
            "- 2026-03-02 Mon 10:00-11:00 A (Personal)\n  becomes 2026-03-02 Mon 11:00-12:00 A",
            "- Delete 2026-03-02 Mon 13:00",
        ],
    );
    assert_eq!(conflicts(items(&server.ok("change_events", json!({"changes": changes})), "events")), ["", "C", "B"]);
}

#[test]
fn new_events_take_the_calls_defaults_and_can_be_previewed() {
    let home = Home::new();
    home.write("calendars/Second/displayname", "Second");
    let events = json!([
        {"title": "A", "start": "2026-03-02T15:00"},
        {"title": "B", "start": "2026-03-02T09:30", "calendar": "Personal", "time_zone": "America/New_York"},
    ]);
    let (mut server, call) =
        (home.serve(), json!({"events": events, "calendar": "Second", "time_zone": "Europe/Berlin"}));
    let preview = server.ok("create_events", with(call.clone(), json!({"preview": true})));
    assert_eq!((preview["events"][0].get("id"), &preview["events"][0]["conflicts"][0]["title"]), (None, &json!("B")));
    assert!(server.march().is_empty());
    let created = server.ok("create_events", call);
    assert_eq!(brief(items(&created, "events")), brief(items(&preview, "events")));
    assert_eq!(state(&mut server), ["03-02 09:00-10:00 ASecond", "03-02 09:30-10:30 BPersonal"]);
}

#[test]
fn entries_that_contradict_each_other_write_nothing_and_repeats_count_once() {
    let home = Home::new();
    home.put("s.ics", ics(&[S]));
    let mut server = home.serve();
    let (files, ids) = (home.files(), column(&server.list("2026-03-01", 31), "id"));
    let delete = |index: usize, scope: &str| json!({"id": ids[index], "scope": scope, "delete": true});
    for (changes, cause) in [
        (
            json!([delete(1, "following"), {"id": ids[2], "scope": "this", "title": "x"}]),
            "changes[1]: an earlier entry",
        ),
        (
            json!([{"id": ids[2], "scope": "following", "title": "x"}, delete(0, "all")]),
            "changes[1]: an earlier entry splits",
        ),
        (json!([delete(1, "this"), delete(1, "all")]), "changes[1]: an earlier entry"),
        (json!([with(delete(1, "this"), json!({"title": "x"}))]), "changes[0]: delete cannot go with"),
        (json!([delete(0, "this"), {"id": ids[1], "delete": true}]), "changes[1]: this event repeats"),
        (json!([{"id": ids[1], "scope": "this", "delete": false}]), "changes[0]: no field to change"),
    ] {
        assert_has(&server.error("change_events", json!({"changes": changes})), &[cause]);
        assert_eq!(home.files(), files);
    }
    assert_eq!(
        server.ok("change_events", json!({"changes": [delete(0, "all"), delete(1, "all"), delete(0, "all")]}))["deleted"],
        1
    );
    assert!(home.files().is_empty());
}

#[test]
fn an_event_can_leave_its_calendar_and_return_in_one_batch() {
    let home = Home::new();
    home.put("both.ics", ics(&[S, "UID:b\nSUMMARY:Other\nDTSTART:20260303"]));
    home.put("c.ics", ics(&["UID:c\nSUMMARY:Trip\nDTSTART:20260304"]));
    home.write("calendars/Second/displayname", "Second");
    let (files, mut server) = (home.files(), home.serve());
    let [series, other, trip] = ["02", "03", "04"].map(|day| server.id_on(&format!("2026-03-{day}")));
    let changes = json!([
        {"id": trip, "calendar": "Second"},
        {"id": series, "scope": "following", "delete": true},
        {"id": other, "title": "Neighbour"},
        {"id": trip, "calendar": "Personal", "title": "Back"},
    ]);
    let written = server.ok("change_events", json!({"changes": changes}));
    assert_eq!(state(&mut server), ["03-03..03-03 NeighbourPersonal", "03-04..03-04 BackPersonal"]);
    server.undo(&written);
    assert_eq!(home.files(), files);
}

#[test]
fn changes_that_cancel_each_other_out_are_undone_without_a_write() {
    let home = Home::new();
    let mut server = home.serve();
    let both = [server.create(json!({"title": "One", "start": "2026-03-02"})), server.delete_on("2026-03-02", "all")];
    server.ok("undo", json!({"changes": column(&both, "change")}));
    assert!(home.files().is_empty());
    assert_has(&home.fail(&["undo"]), &["no change left"]);
}

#[test]
fn a_file_that_cannot_be_written_in_the_middle_of_a_run_takes_the_whole_batch_back() {
    let home = Home::new();
    for number in 0..60 {
        home.put(
            &format!("{number}.ics"),
            ics(&[&format!("UID:{number}\nSUMMARY:{number:02}\nDTSTART;VALUE=DATE:20260310")]),
        );
    }
    let path = home.path("calendars/Personal/50.ics");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(path, permissions).unwrap();
    let (files, mut server) = (home.files(), home.serve());
    let changes: Vec<_> =
        server.list("2026-03-10", 1).iter().map(|it| json!({"id": it["id"], "title": "New"})).collect();
    assert_has(&server.error("change_events", json!({"changes": changes})), &["nothing was changed", "read-only"]);
    assert_eq!(home.files(), files);
}

//! The part of the contract that the view relies on.

use serde_json::{Value, json};

use crate::contract::{Subject, agreed};
use crate::support::*;

fn as_shown(item: &Value, is_in_full: bool) -> Value {
    json!({"view": {"as_shown": {"item": item, "is_in_full": is_in_full}}})
}

pub fn the_view_writes_only_what_is_as_shown(server: &mut impl Subject) {
    let series = json!({"title": "a", "start": "2026-03-02T09:00", "notes": "n", "reminders": [10], "recurrence": "FREQ=DAILY;COUNT=4"});
    server.ok("create_event", series);
    for (scope, is_in_full) in [("this", true), ("all", true), ("following", false), ("this", false)] {
        let listed = server.list("2026-03-03", 1)[0].clone();
        let shown =
            if is_in_full { server.ok("get_event", json!({"id": listed["id"]}))["event"].clone() } else { listed };
        let edit = |title: String| {
            with(agreed(json!({"id": shown["id"], "scope": scope, "title": title})), as_shown(&shown, is_in_full))
        };
        let id = server.ok("update_event", edit(format!("{scope} {is_in_full}")))["id"].clone();
        if id == shown["id"] {
            assert_has(
                &server.error("update_event", edit("late".to_owned())),
                &["title has changed since it was shown"],
            );
        }
    }
    let shown = server.list("2026-03-03", 1)[0].clone();
    server.ok("update_event", agreed(json!({"id": shown["id"], "scope": "this", "start": "2026-03-03T06:00"})));
    let delete = with(agreed(json!({"id": shown["id"], "scope": "this"})), as_shown(&shown, false));
    assert_has(&server.error("delete_event", delete), &["start has changed"]);

    server.ok("create_tasks", json!({"tasks": [{"title": "t", "due": "2026-03-04", "notes": "n"}]}));
    let shown = server.ok("list_tasks", json!({"details": true}))["tasks"][0].clone();
    let rename =
        |title| with(agreed(json!({"changes": [{"id": shown["id"], "title": title}]})), as_shown(&shown, true));
    server.ok("change_tasks", rename("u"));
    assert_has(&server.error("change_tasks", rename("v")), &["title has changed"]);
}

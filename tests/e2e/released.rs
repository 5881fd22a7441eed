//! What earlier releases stored still opens. Each folder in `tests/fixtures` is a home that one of them wrote, with
//! what it answered in `answers.json`.

use serde_json::{Value, json};

use crate::support::*;

/// In each, the last write, a move of `Trip`, was killed between the copy and the removal.
const RELEASES: [&str; 2] = ["b856f6d", "252dd15"];

fn written_by(release: &str) -> (Home, Value) {
    let home = Home::new();
    let fixture = format!("{}/tests/fixtures/{release}", env!("CARGO_MANIFEST_DIR"));
    home.files_in(&fixture).into_iter().for_each(|(name, bytes)| drop(home.write(&name, bytes)));
    let answers = serde_json::from_slice(&std::fs::read(home.path("answers.json")).unwrap()).unwrap();
    (home, answers)
}

/// Later releases may say more, but nothing else.
#[track_caller]
fn assert_extends(now: &[Value], then: &[Value]) {
    assert_eq!(now.len(), then.len(), "{now:#?}");
    now.iter().zip(then).for_each(|(now, then)| assert_eq!(*now, with(now.clone(), then.clone())));
}

#[test]
fn events_tasks_and_changes_keep_their_ids_and_a_pending_change_is_settled() {
    for (home, answers) in RELEASES.map(written_by) {
        let mut server = home.serve();
        assert_extends(&server.list("2026-03-01", 31), items(&answers, "at_last"));
        assert_extends(&server.tasks(json!({"status": "all", "details": true})), items(&answers, "tasks"));
        assert_extends(items(&server.ok("list_changes", json!({})), "changes"), items(&answers, "changes"));
        assert!(home.files_in("journal/pending").is_empty());
    }
}

#[test]
fn changes_can_all_be_shown_and_undone_after_newer_ones() {
    for (home, answers) in RELEASES.map(written_by) {
        // The second release's config has every write wait for approval.
        let config = std::fs::read_to_string(home.path("config.toml")).unwrap_or_default();
        home.config(&config.replace("always", "never"));
        for change in column(items(&answers, "changes"), "change") {
            assert_has(&home.run(&["history", &change]), &[&change]);
        }
        home.serve().update_on("2026-03-02", json!({"scope": "this", "title": "Newer"}));
        (0..7).for_each(|_| drop(home.run(&["undo"])));
        assert_has(&home.fail(&["undo"]), &["no change left"]);
        assert_extends(&home.serve().list("2026-03-01", 31), items(&answers, "at_first"));
        assert!(home.serve().tasks(json!({"status": "all"})).is_empty());
    }
}

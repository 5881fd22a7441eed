//! Notes whose formatting Outlook drops when their text is written.

use jiff::civil::date;
use outlook_stand_in::{BodyKind, Sample, TASKS, Task};
use serde_json::json;

use super::{WithOutlook, with_outlook};
use crate::support::in_process::InProcess;
use crate::support::*;

const BOLD: BodyKind = BodyKind::Word(Sample::Bold);
const LOSS: &[&str] = &["the formatting of its notes", "allow_loss"];

/// Series S, without guests.
fn with_notes(kind: BodyKind) -> WithOutlook<InProcess> {
    let outlook = with_outlook();
    outlook.seed(|stored| {
        stored.fields.recipients.clear();
        stored.fields.numbers.insert("MeetingStatus".into(), 0);
        stored.set_body(kind, r"Bring {\b keys} and <pens>");
    });
    outlook
}

#[test]
fn only_notes_that_show_formatting_need_consent() {
    for kind in BodyKind::all() {
        let mut outlook = with_notes(kind);
        let change = json!({"id": outlook.id_on("2026-03-09"), "scope": "all", "append_notes": "More"});
        let outcome = outlook.call("update_event", change);
        assert_eq!(outcome.is_err(), kind.is_formatted(), "{kind:?}");
        outcome.err().inspect(|refusal| assert_has(refusal, LOSS));
    }
}

#[test]
fn whatever_would_drop_it_asks_first() {
    let mut outlook = with_notes(BOLD);
    for change in [
        json!({"scope": "this", "notes": "New"}),
        json!({"scope": "following", "title": "New"}),
        json!({"scope": "all", "calendar": "Second"}),
        json!({"scope": "all", "clear": "notes"}),
    ] {
        assert_has(&outlook.refused_update_on("2026-03-09", change), LOSS);
    }
    let id = outlook.id_on("2026-03-09");
    assert_has(&outlook.error("delete_event", json!({"id": id, "scope": "all"})), LOSS);
    let replaced = outlook.update_on("2026-03-09", json!({"scope": "all", "notes": "New", "allow_loss": true}));
    outlook.undo(&replaced);
    assert_has(text(&outlook.event_on("2026-03-09"), "notes"), &["Be on time"]);
}

#[test]
fn other_changes_keep_it_and_do_not_ask() {
    let mut outlook = with_notes(BOLD);
    outlook.update_on("2026-03-09", json!({"scope": "this", "location": "Annex"}));
    let shifted = outlook.update_on("2026-03-02", json!({"scope": "all", "title": "Later", "shift_minutes": 30}));
    outlook.undo(&shifted);
    let stored = outlook.state().items.into_values().next().unwrap();
    assert_eq!([2, 9].map(|day| stored.occurrence(date(2026, 3, day)).unwrap().body_kind), [BOLD; 2]);
}

#[test]
fn an_undo_asks_before_it_replaces_notes_that_have_been_formatted_since() {
    let mut outlook = with_notes(BodyKind::Text);
    let change = outlook.update_on("2026-03-09", json!({"scope": "all", "notes": "New\nBe on time"}));
    outlook.edit(|state| state.items.values_mut().for_each(|stored| stored.set_body(BOLD, "New")));
    assert_has(&outlook.error("undo", json!({"change": change["change"]})), LOSS);
    outlook.ok("undo", json!({"change": change["change"], "allow_loss": true}));
}

#[test]
fn so_it_is_with_a_task() {
    let mut outlook = with_outlook();
    outlook.edit(|state| {
        state.add_task(TASKS, Task::new("Rent"));
        state.items.values_mut().for_each(|stored| stored.set_body(BOLD, "Pay"));
    });
    outlook.change_task("Rent", json!({"priority": "high"}));
    let id = outlook.task("Rent")["id"].take();
    assert_has(&outlook.error("change_tasks", json!({"changes": {"id": id, "notes": "Paid"}})), LOSS);
    assert_eq!(outlook.state().tasks_in(TASKS)[0].1.body_kind, BOLD);
}

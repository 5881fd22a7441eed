//! What every back end must do. `contract_suite!` makes each case a test for one [`Subject`].

use serde_json::{Value, json};

pub use crate::contract_links::*;
pub use crate::contract_questions::*;
pub use crate::contract_tasks::*;
pub use crate::contract_view::*;
use crate::support::*;

/// A server whose user lives in New York, with an empty default calendar and an empty one called `Second`.
pub trait Subject: Tools {
    /// Adds to the default calendar, as another program would, series S with an alarm 10 minutes before, the category
    /// `Blue`, and one optional attendee, design@example.org, who has accepted.
    fn seed_meeting(&mut self);

    /// Whether the occurrence on `day` still has what the tools do not show, such as its category.
    fn keeps_extras(&mut self, day: &str) -> bool;

    /// Whether the back end can add attendees, and not just read them.
    fn can_invite(&self) -> bool {
        true
    }

    /// What an accepted guest's reply is once the meeting has a new title.
    fn reply_after_a_new_title(&self) -> &'static str {
        "accepted"
    }

    /// The words of the refusals that [`each_field_of_a_task_is_held_or_refused_by_name`] expects.
    fn tasks_lack(&self) -> &'static [&'static str] {
        &[]
    }
}

#[macro_export]
macro_rules! contract_suite {
    (without_meetings: $subject:expr) => {
        $crate::contract_suite!($subject;
            creates_timed_all_day_and_long_events, text_comes_back_as_it_went_in, a_series_keeps_its_own_zone,
            a_retry_creates_nothing, a_batch_is_all_or_nothing, conflicts_are_reported_not_refused,
            an_update_changes_only_what_it_names, switches_between_timed_and_all_day, a_repeating_event_needs_a_scope,
            a_moved_occurrence_moves_again_and_goes,
            deleting_following_keeps_the_earlier_ones, shifting_keeps_exclusions_and_the_zone,
            a_split_divides_the_series, shifting_to_another_day_takes_the_rule_along,
            a_missing_occurrence_is_an_error, moves_to_another_calendar, undo_restores_each_kind_of_write,
            undo_refuses_after_a_later_change, search_finds_a_series_once, a_series_switches_to_all_day, a_rule_is_added_replaced_and_cleared,
            a_batch_changes_several_occurrences_of_one_series, a_batch_follows_a_series_that_it_shifts_and_splits,
            several_changes_are_undone_as_one, undo_can_skip_what_has_changed_since,
            dates_are_skipped_and_restored, searches_go_by_tense_and_count, time_is_added_up, overlaps_are_marked,
            a_flight_keeps_its_instants, colours_and_categories_are_held_or_refused_by_name, an_event_is_given_as_a_file,
            a_calendar_is_made_renamed_and_taken_back,
            tasks_come_in_order_with_their_dates, a_retried_task_is_made_once, each_field_of_a_task_is_held_or_refused_by_name,
            each_change_to_a_task_is_undone, a_repeating_task_moves_on_until_it_ends, a_deleted_family_comes_back,
            a_family_moves_to_another_list, a_batch_of_tasks_is_all_or_nothing, a_task_list_is_renamed_and_taken_back,
            blocks_follow_their_event_also_after_undo, blocks_go_with_their_task, a_mirror_keeps_only_its_own_copies,
            the_view_writes_only_what_is_as_shown,
        );
    };
    ($subject:expr) => {
        $crate::contract_suite!(without_meetings: $subject);
        $crate::contract_suite!($subject; one_occurrence_is_retitled_and_keeps_the_rest, adding_an_attendee_keeps_the_others, people_are_listed_found_and_counted);
    };
    ($subject:expr; $($case:ident),+ $(,)?) => {
        $(#[test]
        fn $case() {
            if let Some(mut subject) = $subject {
                $crate::contract::$case(&mut subject);
            }
        })+
    };
}

/// Back ends differ in what mails people and in what undo can restore; the gates have tests of their own.
pub fn agreed(arguments: Value) -> Value {
    with(json!({"notify": true, "allow_loss": true}), arguments)
}

pub fn create_series(subject: &mut impl Subject) -> Value {
    subject.create(
        json!({"title": "Sync", "start": "2026-03-02T09:00", "recurrence": "FREQ=WEEKLY;COUNT=4", "reminders": 10}),
    )
}

fn delete(subject: &mut impl Subject, day: &str, scope: &str) -> Value {
    let id = subject.id_on(day);
    subject.ok("delete_event", agreed(json!({"id": id, "scope": scope})))
}

pub fn creates_timed_all_day_and_long_events(subject: &mut impl Subject) {
    let fields =
        json!({"title": "Review", "location": "Room 2", "notes": "a\nb", "reminders": [15], "availability": "free"});
    let created = subject.create(with(fields.clone(), json!({"start": "2026-03-03T15:00", "duration_minutes": 45})));
    assert_eq!((&created["ok"], &created["id"]), (&json!(true), &created["event"]["id"]));
    assert_eq!(created["event"], with(subject.event_on("2026-03-03"), fields));
    subject.create(json!({"title": "Day", "start": "2026-03-05"}));
    subject.create(json!({"title": "Trip", "start": "2026-03-07", "end": "2026-03-09"}));
    subject.create(json!({"title": "Night", "start": "2026-03-20T22:00", "end": "2026-03-21T06:00"}));
    assert_eq!(
        subject.march(),
        ["03-03 15:00-15:45 Review", "03-05..03-05 Day", "03-07..03-09 Trip", "03-20 22:00-06:00 Night"]
    );
    assert_eq!(
        ["2026-03-04", "2026-03-06", "2026-03-09", "2026-03-10", "2026-03-21"].map(|day| subject.list(day, 1).len()),
        [0, 0, 1, 0, 1]
    );
    let elsewhere = subject.ok("list_events", json!({"start_date": "2026-03-05", "time_zone": "Pacific/Auckland"}));
    assert_eq!(brief(items(&elsewhere, "events")), ["03-05..03-05 Day"]);
    assert_eq!(subject.event_on("2026-03-05")["availability"], "free");
}

pub fn text_comes_back_as_it_went_in(subject: &mut impl Subject) {
    for (day, given) in [("2026-03-02", "x\r\nEND:VEVENT"), ("2026-03-03", "会議 Büro 🎉 \"a\";b,c\\d 'e' <f> & \\n")]
    {
        subject.create(json!({"title": given, "location": given, "notes": given, "start": day}));
        let event = subject.event_on(day);
        assert_eq!(["title", "location", "notes"].map(|field| text(&event, field)), [&given.replace('\r', ""); 3]);
    }
}

pub fn a_series_keeps_its_own_zone(subject: &mut impl Subject) {
    subject.create(json!({"title": "Call", "start": "2026-03-02T23:00", "time_zone": "Asia/Tokyo", "recurrence": "FREQ=WEEKLY;UNTIL=20260309"}));
    assert_eq!(subject.march(), ["03-02 09:00-10:00 Call", "03-09 10:00-11:00 Call"]);
    assert_eq!(subject.event_on("2026-03-09")["time_zone"], "Asia/Tokyo");
}

pub fn a_retry_creates_nothing(subject: &mut impl Subject) {
    let event = json!({"title": "Once", "start": "2026-03-03T15:00"});
    let (first, series) = (subject.create(event.clone()), create_series(subject));
    let again = subject.create(with(event.clone(), json!({"location": "Elsewhere"})));
    assert_eq!(
        (&again["duplicate"], &again["id"], &again["differs"], again.get("change")),
        (&json!(true), &first["id"], &json!(["location"]), None)
    );
    assert_eq!(create_series(subject)["id"], series["id"]);
    assert_eq!(subject.march().len(), 5);
    for different in [
        json!({"allow_duplicate": true}),
        json!({"calendar": "Second"}),
        json!({"duration_minutes": 30}),
        json!({"recurrence": "FREQ=DAILY;COUNT=2"}),
    ] {
        assert!(subject.create(with(event.clone(), different)).get("duplicate").is_none());
    }
}

pub fn a_batch_is_all_or_nothing(subject: &mut impl Subject) {
    let exam = |day: &str| json!({"title": "Exam", "start": day});
    assert_has(
        &subject.error("create_events", json!({"events": [exam("2026-03-02"), exam("2026-02-30")]})),
        &["events[1]", "2026-02-30"],
    );
    assert!(subject.march().is_empty());
    let created =
        subject.ok("create_events", json!({"events": [exam("2026-03-02"), exam("2026-03-04"), exam("2026-03-02")]}));
    assert_eq!(
        items(&created, "events").iter().map(|event| event["duplicate"] == true).collect::<Vec<_>>(),
        [false, false, true]
    );
    assert_eq!(subject.march(), ["03-02..03-02 Exam", "03-04..03-04 Exam"]);
    subject.undo(&created);
    assert!(subject.march().is_empty());
}

pub fn conflicts_are_reported_not_refused(subject: &mut impl Subject) {
    subject.create(json!({"title": "Dentist", "start": "2026-03-16T09:30", "calendar": "Second"}));
    subject.create(json!({"title": "Before", "start": "2026-03-02T08:00"}));
    subject.create(json!({"title": "Free", "start": "2026-03-09T09:00", "availability": "free"}));
    subject.create(json!({"title": "Holiday", "start": "2026-03-23"}));
    assert_eq!(brief(items(&create_series(subject), "conflicts")), ["03-16 09:30-10:30 Dentist"]);
}

pub fn an_update_changes_only_what_it_names(subject: &mut impl Subject) {
    let created = subject.create(json!({"title": "Review", "start": "2026-03-03T15:00", "duration_minutes": 45, "location": "Room 2", "notes": "a", "reminders": 15}));
    let moved =
        subject.update_on("2026-03-03", json!({"start": "2026-03-10T08:00", "append_notes": "b", "clear": "location"}));
    assert_eq!(column(items(&moved, "changed"), "field"), ["start", "end", "location", "notes"]);
    assert_eq!(
        moved["changed"][0],
        json!({"field": "start", "before": "2026-03-03T15:00:00-05:00", "after": "2026-03-10T08:00:00-04:00"})
    );
    let event = subject.ok("get_event", json!({"id": created["id"]}))["event"].clone();
    assert_eq!(
        event,
        with(
            moved["event"].clone(),
            json!({"title": "Review", "end": "2026-03-10T08:45:00-04:00", "notes": "a\nb", "reminders": [15]})
        )
    );
    let again = subject.update_on("2026-03-10", json!({"start": "2026-03-10T08:00", "title": "Review"}));
    assert_eq!((&again["unchanged"], again.get("change")), (&json!(true), None));
}

pub fn switches_between_timed_and_all_day(subject: &mut impl Subject) {
    subject.create(json!({"title": "x", "start": "2026-03-03T15:00"}));
    subject.update_on("2026-03-03", json!({"start": "2026-03-04", "end": "2026-03-05"}));
    assert_eq!(subject.march(), ["03-04..03-05 x"]);
    subject.update_on("2026-03-04", json!({"start": "2026-03-06T10:00"}));
    assert_eq!(subject.march(), ["03-06 10:00-11:00 x"]);
}

pub fn a_series_switches_to_all_day(subject: &mut impl Subject) {
    create_series(subject);
    delete(subject, "2026-03-02", "this");
    subject.update_on("2026-03-16", agreed(json!({"scope": "all", "start": "2026-03-17", "all_day": true})));
    assert_eq!(subject.march(), ["03-10..03-10 Sync", "03-17..03-17 Sync", "03-24..03-24 Sync"]);
    subject.update_on("2026-03-17", agreed(json!({"scope": "this", "start": "2026-03-18"})));
    delete(subject, "2026-03-24", "following");
    assert_eq!(subject.march(), ["03-10..03-10 Sync", "03-18..03-18 Sync"]);
}

pub fn a_rule_is_added_replaced_and_cleared(subject: &mut impl Subject) {
    subject.create(json!({"title": "x", "start": "2026-03-03T15:00"}));
    subject.update_on("2026-03-03", agreed(json!({"recurrence": "FREQ=MONTHLY;BYDAY=1TU"})));
    assert_eq!(brief(&subject.list("2031-09-01", 30)), ["09-02 15:00-16:00 x"]);
    subject.update_on("2026-03-03", agreed(json!({"scope": "all", "recurrence": "FREQ=DAILY;INTERVAL=2;COUNT=2"})));
    assert_eq!(subject.march(), ["03-03 15:00-16:00 x", "03-05 15:00-16:00 x"]);
    let single = subject.update_on("2026-03-05", agreed(json!({"scope": "all", "clear": "recurrence"})));
    assert_eq!((subject.march(), single["event"].get("repeats")), (vec!["03-05 15:00-16:00 x".to_owned()], None));
}

pub fn a_repeating_event_needs_a_scope(subject: &mut impl Subject) {
    let id = create_series(subject)["id"].clone();
    assert_has(&subject.error("delete_event", json!({"id": id})), &["scope", "following"]);
    assert_has(&subject.error("update_event", json!({"id": id, "title": "x"})), &["scope"]);
    assert_eq!(subject.march().len(), 4);
}

pub fn one_occurrence_is_retitled_and_keeps_the_rest(subject: &mut impl Subject) {
    subject.seed_meeting();
    let before = subject.event_on("2026-03-09");
    subject.update_on("2026-03-09", agreed(json!({"scope": "this", "title": "Special"})));
    assert_eq!(column(&subject.list("2026-03-01", 31), "title"), ["Sync", "Special", "Sync", "Sync"]);
    assert_eq!((&before["reminders"], &before["attendees"][0]["response"]), (&json!([10]), &json!("accepted")));
    let mut expected = with(before, json!({"title": "Special"}));
    expected["attendees"][0]["response"] = json!(subject.reply_after_a_new_title());
    assert_eq!(subject.event_on("2026-03-09"), expected);
    assert!(subject.keeps_extras("2026-03-09"));
}

pub fn a_moved_occurrence_moves_again_and_goes(subject: &mut impl Subject) {
    create_series(subject);
    let id = subject.id_on("2026-03-16");
    for day in ["17", "19"] {
        subject.ok("update_event", agreed(json!({"id": id, "scope": "this", "start": format!("2026-03-{day}T11:00")})));
        assert_eq!(brief(&subject.list("2026-03-16", 7)), [format!("03-{day} 11:00-12:00 Sync")]);
    }
    subject.ok("delete_event", agreed(json!({"id": id, "scope": "this"})));
    assert_eq!((subject.list("2026-03-16", 7).len(), subject.march().len()), (0, 3));
}

pub fn deleting_following_keeps_the_earlier_ones(subject: &mut impl Subject) {
    create_series(subject);
    subject.update_on("2026-03-23", agreed(json!({"scope": "this", "title": "Last"})));
    delete(subject, "2026-03-16", "following");
    assert_eq!(subject.march(), ["03-02 09:00-10:00 Sync", "03-09 09:00-10:00 Sync"]);
    delete(subject, "2026-03-09", "all");
    assert!(subject.march().is_empty());
}

pub fn shifting_keeps_exclusions_and_the_zone(subject: &mut impl Subject) {
    create_series(subject);
    delete(subject, "2026-03-09", "this");
    subject.update_on("2026-03-23", agreed(json!({"scope": "this", "start": "2026-03-24T15:00"})));
    subject.update_on("2026-03-16", agreed(json!({"scope": "all", "start": "2026-03-16T14:00Z"})));
    assert_eq!(subject.march(), ["03-02 10:00-11:00 Sync", "03-16 10:00-11:00 Sync", "03-24 15:00-16:00 Sync"]);
    assert_eq!(subject.event_on("2026-03-02")["time_zone"], "America/New_York");
}

pub fn a_split_divides_the_series(subject: &mut impl Subject) {
    subject.create(
        json!({"title": "Sync", "start": "2026-03-02T09:00", "recurrence": "FREQ=WEEKLY;COUNT=5", "reminders": 10}),
    );
    delete(subject, "2026-03-23", "this");
    let split = subject
        .update_on("2026-03-16", agreed(json!({"scope": "following", "title": "New", "start": "2026-03-16T11:00"})));
    assert_eq!(
        subject.march(),
        ["03-02 09:00-10:00 Sync", "03-09 09:00-10:00 Sync", "03-16 11:00-12:00 New", "03-30 11:00-12:00 New"]
    );
    assert!(subject.list("2026-04-01", 31).is_empty());
    assert_eq!((text(&split, "id"), &split["event"]["reminders"]), (&*subject.id_on("2026-03-16"), &json!([10])));
}

pub fn shifting_to_another_day_takes_the_rule_along(subject: &mut impl Subject) {
    subject.create(json!({"title": "x", "start": "2026-03-02T09:00", "recurrence": "FREQ=WEEKLY;BYDAY=MO,WE;COUNT=3"}));
    let shifted = subject.update_on("2026-03-04", agreed(json!({"scope": "all", "start": "2026-03-05T09:00"})));
    assert_has(text(&shifted["event"], "recurrence"), &["BYDAY=TU,TH"]);
    assert_eq!(subject.march(), ["03-03 09:00-10:00 x", "03-05 09:00-10:00 x", "03-10 09:00-10:00 x"]);
}

pub fn adding_an_attendee_keeps_the_others(subject: &mut impl Subject) {
    subject.seed_meeting();
    let addition = agreed(json!({"scope": "all", "add_attendees": "Support <support@example.org>"}));
    if !subject.can_invite() {
        return assert_has(&subject.refused_update_on("2026-03-02", addition), &["attendees"]);
    }
    subject.update_on("2026-03-02", addition);
    let expected = json!([
        {"name": "Design", "email": "design@example.org", "response": "accepted", "optional": true},
        {"name": "Support", "email": "support@example.org", "response": "needs-action"},
    ]);
    assert_eq!(subject.event_on("2026-03-23")["attendees"], expected);
    assert!(subject.keeps_extras("2026-03-23"));
    subject.update_on("2026-03-02", agreed(json!({"scope": "all", "remove_attendees": "support@example.org"})));
    assert_eq!(subject.event_on("2026-03-23")["attendees"], json!([expected[0]]));
}

pub fn a_missing_occurrence_is_an_error(subject: &mut impl Subject) {
    create_series(subject);
    let id = delete(subject, "2026-03-09", "this")["id"].clone();
    for id in [id, json!("nonsense"), json!("000000000000000000")] {
        for scope in ["this", "following", "all"] {
            assert_has(
                &subject.error("delete_event", agreed(json!({"id": id, "scope": scope}))),
                &["no event has this id"],
            );
        }
    }
    assert_eq!(subject.march().len(), 3);
}

pub fn moves_to_another_calendar(subject: &mut impl Subject) {
    create_series(subject);
    let (listed, home) = (subject.march(), text(&subject.event_on("2026-03-02"), "calendar").to_owned());
    for (day, scope, moved) in [("2026-03-23", "this", 1), ("2026-03-09", "following", 3), ("2026-03-02", "all", 4)] {
        let result = subject.update_on(day, agreed(json!({"scope": scope, "calendar": "Second"})));
        assert_eq!(result["event"], subject.event_on(day));
        assert_eq!((subject.march(), &result["event"]["reminders"]), (listed.clone(), &json!([10])));
        assert_eq!(
            column(&subject.list("2026-03-01", 31), "calendar"),
            [vec![&*home; 4 - moved], vec!["Second"; moved]].concat()
        );
    }
}

pub fn undo_restores_each_kind_of_write(subject: &mut impl Subject) {
    let details = |subject: &mut dyn Tools| -> Vec<Value> {
        let in_full = subject
            .list("2026-03-01", 31)
            .into_iter()
            .map(|event| subject.ok("get_event", json!({"id": event["id"]}))["event"].clone());
        in_full.map(|event| with(event, json!({"id": null}))).collect()
    };
    let mut history = vec![(details(subject), create_series(subject))];
    let writes = [
        ("2026-03-02", "update_event", json!({"scope": "all", "location": "Room 2", "start": "2026-03-02T10:00"})),
        ("2026-03-09", "update_event", json!({"scope": "this", "title": "Special", "start": "2026-03-10T12:00"})),
        ("2026-03-16", "update_event", json!({"scope": "following", "notes": "new"})),
        ("2026-03-23", "delete_event", json!({"scope": "this"})),
        ("2026-03-16", "update_event", json!({"scope": "all", "calendar": "Second"})),
        ("2026-03-02", "delete_event", json!({"scope": "all"})),
    ];
    for (day, tool, arguments) in writes {
        let (before, id) = (details(subject), subject.id_on(day));
        history.push((before, subject.ok(tool, agreed(with(arguments, json!({"id": id}))))));
    }
    let mut undone = Value::Null;
    for (before, write) in history.iter().rev() {
        undone = subject.undo(write);
        assert_eq!(details(subject), *before, "after undoing {write}");
    }
    subject.undo(&undone);
    assert_eq!(details(subject), history[1].0, "an undo can be undone");
}

pub fn undo_refuses_after_a_later_change(subject: &mut impl Subject) {
    let created = subject.create(json!({"title": "One", "start": "2026-03-03T15:00"}));
    let updated = subject.update_on("2026-03-03", json!({"title": "Two"}));
    assert_has(&subject.error("undo", json!({"change": created["change"]})), &["has changed since"]);
    assert_eq!(subject.undo(&updated)["event"]["title"], "One");
    assert_has(&subject.error("undo", json!({"change": updated["change"]})), &["nothing to undo"]);
    subject.undo(&created);
    assert!(subject.march().is_empty());
}

pub fn search_finds_a_series_once(subject: &mut impl Subject) {
    create_series(subject);
    subject.create(json!({"title": "Other", "notes": "about the SYNC", "start": "2026-02-10T09:00"}));
    subject.create(json!({"title": "Unrelated", "start": "2026-03-01T09:00"}));
    assert_eq!(
        brief(&subject.all_pages("search_events", json!({"query": "sync"}))),
        ["03-02 09:00-10:00 Sync", "02-10 09:00-10:00 Other"]
    );
}

fn ids(subject: &mut impl Subject) -> Vec<String> {
    column(&subject.list("2026-03-01", 31), "id")
}

pub fn a_batch_changes_several_occurrences_of_one_series(subject: &mut impl Subject) {
    create_series(subject);
    subject.create(json!({"title": "Fair", "start": "2026-03-25"}));
    let (before, ids) = (subject.march(), ids(subject));
    let changes = agreed(json!({"changes": [
        {"id": ids[0], "scope": "this", "title": "Retro"},
        {"id": ids[1], "scope": "this", "delete": true},
        {"id": ids[2], "scope": "this", "start": "2026-03-24T09:00"},
        {"id": ids[3], "scope": "this", "start": "2026-03-26T09:00"},
        {"id": ids[4], "calendar": "Second"},
    ]}));
    let after = ["03-02 09:00-10:00 Retro", "03-24 09:00-10:00 Sync", "03-26 09:00-10:00 Sync", "03-25..03-25 Fair"];
    let preview = subject.ok("change_events", with(changes.clone(), json!({"preview": true})));
    let foreseen: Vec<_> =
        items(&preview, "changes").iter().filter_map(|change| change.get("after").cloned()).collect();
    assert_eq!((brief(&foreseen), subject.march()), (after.map(String::from).to_vec(), before.clone()));

    let written = subject.ok("change_events", changes);
    assert_eq!((brief(items(&written, "events")), &written["deleted"]), (brief(&foreseen), &json!(1)));
    assert_eq!(subject.march(), [after[0], after[1], after[3], after[2]]);
    subject.undo(&written);
    assert_eq!(subject.march(), before);
}

pub fn a_batch_follows_a_series_that_it_shifts_and_splits(subject: &mut impl Subject) {
    create_series(subject);
    let (before, ids) = (subject.march(), ids(subject));
    let changes = json!([
        {"id": ids[0], "scope": "all", "start": "2026-03-03T11:00"},
        {"id": ids[2], "scope": "following", "title": "Tail", "calendar": "Second"},
        {"id": ids[3], "scope": "this", "title": "Last"},
        {"id": ids[1], "scope": "this", "delete": true},
    ]);
    let written = subject.ok("change_events", agreed(json!({"changes": changes})));
    assert_eq!(subject.march(), ["03-03 11:00-12:00 Sync", "03-17 11:00-12:00 Tail", "03-24 11:00-12:00 Last"]);
    assert_eq!(brief(items(&written, "deleted_events")), ["03-09 09:00-10:00 Sync"]);
    assert_eq!(column(items(&written, "events"), "id"), self::ids(subject));
    subject.undo(&written);
    assert_eq!(subject.march(), before);
}

pub fn several_changes_are_undone_as_one(subject: &mut impl Subject) {
    create_series(subject);
    let before = subject.march();
    let writes = [
        subject.update_on("2026-03-02", json!({"scope": "all", "title": "New"})),
        subject.update_on("2026-03-16", agreed(json!({"scope": "following", "start": "2026-03-16T11:00"}))),
        delete(subject, "2026-03-23", "this"),
        subject.create(json!({"title": "Fair", "start": "2026-03-25"})),
    ];
    let after = subject.march();
    let undone = subject.ok("undo", json!({"changes": column(&writes, "change")}));
    assert_eq!(subject.march(), before);
    let history = subject.ok("list_changes", json!({}));
    assert_eq!(column(&items(&history, "changes")[1..5], "undone_by"), [text(&undone, "change"); 4]);
    subject.undo(&undone);
    assert_eq!(subject.march(), after);
}

pub fn undo_can_skip_what_has_changed_since(subject: &mut impl Subject) {
    let on = |day: u8| json!({"title": format!("E{day}"), "start": format!("2026-03-0{day}")});
    subject.ok("create_events", json!({"events": [on(2), on(3), on(4)]}));
    let moves: Vec<_> = ids(subject).iter().map(|id| json!({"id": id, "calendar": "Second"})).collect();
    let moved = subject.ok("change_events", agreed(json!({"changes": moves})));
    subject.update_on("2026-03-02", json!({"title": "Edited"}));
    delete(subject, "2026-03-03", "all");
    let refusal = subject.error("undo", json!({"change": moved["change"]}));
    assert_has(&refusal, &["\"E2\" on 2026-03-02", "\"E3\" on 2026-03-03", "skip_changed"]);
    assert_lacks(&refusal, &["E4"]);
    let undone = subject.ok("undo", json!({"change": moved["change"], "skip_changed": true}));
    assert_eq!(
        (column(items(&undone, "skipped"), "title"), &undone["count"]),
        (vec!["E2".into(), "E3".into()], &json!(1))
    );
    assert_has(&subject.text("list_changes", json!({})), &["{partly undone by"]);
    let left = subject.list("2026-03-01", 31);
    assert_eq!(column(&left, "title"), ["Edited", "E4"]);
    assert!(left[0]["calendar"] == "Second" && left[1]["calendar"] != "Second");
}

mod folder {
    use super::*;

    struct Folder {
        server: Client,
        home: Home,
    }

    fn folder() -> Option<Folder> {
        let home = Home::new();
        home.write("calendars/Second/displayname", "Second");
        Some(Folder { server: home.serve(), home })
    }

    impl Tools for Folder {
        fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, String), String> {
            self.server.call(tool, arguments)
        }
    }

    impl Subject for Folder {
        fn seed_meeting(&mut self) {
            let extras = "CATEGORIES:Blue\nCOLOR:blue\nX-OWN;X-A=\"b:c\":kept\nATTENDEE;CN=Design;ROLE=OPT-PARTICIPANT;PARTSTAT=ACCEPTED:mailto:design@example.org\n\
                BEGIN:VALARM\nACTION:AUDIO\nTRIGGER:-PT10M\nEND:VALARM";
            self.home.put("not-its-uid.ics", ics(&[&format!("{S}\n{extras}")]));
        }

        fn keeps_extras(&mut self, _: &str) -> bool {
            let stored = self.home.stored();
            let events = stored.matches("BEGIN:VEVENT").count();
            ["CATEGORIES:Blue", "COLOR:blue", "X-OWN;X-A=\"b:c\":kept", "ACTION:AUDIO"]
                .iter()
                .all(|line| stored.matches(line).count() == events)
        }
    }

    crate::contract_suite!(folder());
}

//! The contract's cases for filters, totals, dates, colours and calendars.

use serde_json::{Value, json};

use crate::contract::{Subject, agreed, create_series};
use crate::support::*;

fn starts(result: &Value) -> Vec<String> {
    column(items(result, "events"), "start").iter().map(|start| start[5..10].to_owned()).collect()
}

fn days(subject: &mut impl Subject) -> Vec<String> {
    subject.march().iter().map(|line| line[3..5].to_owned()).collect()
}

pub fn dates_are_skipped_and_restored(subject: &mut impl Subject) {
    let series = json!({"title": "Yoga", "start": "2026-03-02T18:00", "recurrence": "FREQ=WEEKLY;COUNT=5"});
    let series = with(series, json!({"skip_dates": ["2026-03-02", "2026-03-16", "2026-03-17"]}));
    let created = subject.create(series.clone());
    assert_has(&warnings(&created), &["no occurrence to skip on 2026-03-17"]);
    assert_eq!(created["next"], json!(["09", "23", "30"].map(|day| format!("2026-03-{day}T18:00:00-04:00"))));
    assert_eq!(subject.create(series)["duplicate"], true);
    assert_eq!(days(subject), ["09", "23", "30"]);
    assert_eq!(subject.event_on("2026-03-23")["skipped_dates"].as_array().unwrap().last().unwrap(), "2026-03-16");
    let changed =
        subject.update_on("2026-03-23", agreed(json!({"restore_dates": "2026-03-16", "skip_dates": "2026-03-23"})));
    assert_eq!(days(subject), ["09", "16", "30"]);
    assert_has(&subject.refused_update_on("2026-03-09", json!({"restore_dates": "2026-03-24"})), &["2026-03-23"]);
    subject.undo(&changed);
    assert_eq!(days(subject), ["09", "23", "30"]);
}

pub fn searches_go_by_tense_and_count(subject: &mut impl Subject) {
    subject.create(json!({"title": "Swim", "start": "2026-02-10T07:00", "recurrence": "FREQ=WEEKLY;COUNT=5"}));
    subject.create(json!({"title": "Gala", "start": "2026-02-20T19:00", "location": "Swimming hall"}));
    let mut search = |more: Value| subject.ok("search_events", with(json!({"query": "swim"}), more));
    let past = search(json!({"when": "past"}));
    assert_eq!(
        (starts(&past), &past["events"][1]["matched"]),
        (vec!["02-24".into(), "02-20".into()], &json!("location"))
    );
    assert_eq!(starts(&search(json!({"when": "past", "expand": true}))), ["02-24", "02-20", "02-17", "02-10"]);
    assert_eq!(starts(&search(json!({"when": "future", "expand": true}))), ["03-03", "03-10"]);
    let february = search(json!({"start_date": "2026-02-01", "end_date": "2026-02-28"}));
    assert_eq!((&february["total"], &february["events"][0]["occurrences"]), (&json!(2), &json!(3)));
}

pub fn time_is_added_up(subject: &mut impl Subject) {
    create_series(subject);
    subject.create(json!({"title": "Call", "start": "2026-03-09T09:30", "calendar": "Second"}));
    subject.create(json!({"title": "Day off", "start": "2026-03-10"}));
    let totals = subject
        .ok("summarize_time", json!({"start_date": "2026-03-03", "end_date": "2026-03-31", "group_by": "title"}));
    assert_eq!((&totals["total_minutes"], &totals["count"]), (&json!(210), &json!(4)));
    let groups = json!([{"name": "Sync", "minutes": 180, "count": 3}, {"name": "Call", "minutes": 60, "count": 1}]);
    assert_eq!(totals["groups"], groups);
}

pub fn overlaps_are_marked(subject: &mut impl Subject) {
    create_series(subject);
    subject.create(json!({"title": "Call", "start": "2026-03-09T09:30", "calendar": "Second"}));
    subject.create(json!({"title": "Next", "start": "2026-03-09T10:30"}));
    let marks: Vec<_> = subject.list("2026-03-09", 1).iter().map(|event| event["overlaps"] == true).collect();
    assert_eq!(marks, [true, true, false]);
    assert_eq!(subject.ok("search_events", json!({"query": "call", "when": "future"}))["events"][0]["overlaps"], true);
    // Far from today.
    for title in ["Audit", "Dentist"] {
        subject.create(json!({"title": title, "start": "2027-10-04T09:00"}));
    }
    assert_eq!(
        subject.ok("search_events", json!({"query": "dentist", "details": true}))["events"][0]["overlaps"],
        true
    );
    // A match that is not marked overlaps nothing, or the result says that it was not checked.
    subject.create(json!({"title": "Audit", "start": "2026-03-20T09:00"}));
    let found = subject.ok("search_events", json!({"query": "audit"}));
    assert_ne!(found["events"][1]["overlaps"] == true, warnings(&found).contains("overlaps are"));
}

pub fn a_flight_keeps_its_instants(subject: &mut impl Subject) {
    let times = json!({"start": "2026-03-10T11:00", "time_zone": "Asia/Tokyo", "end": "2026-03-10T08:00", "end_time_zone": "America/Chicago"});
    let created = subject.create(with(json!({"title": "Flight"}), times));
    assert_eq!(subject.march(), ["03-09 22:00-09:00 Flight"]);
    let renamed = subject.update_on("2026-03-10", json!({"title": "NH 12"}));
    match warnings(&created).contains("end_time_zone") {
        true => assert_eq!(renamed["event"].get("end_time_zone"), None),
        false => assert_eq!(
            renamed["event"]["local_times"],
            "2026-03-10 Tue 11:00 Asia/Tokyo to 2026-03-10 Tue 08:00 America/Chicago"
        ),
    }
    subject.update_on("2026-03-10", json!({"move_to_date": "2026-03-16"}));
    assert_eq!(subject.march(), ["03-16 22:00-09:00 NH 12"]);
}

pub fn colours_and_categories_are_held_or_refused_by_name(subject: &mut impl Subject) {
    let id = subject.create(json!({"title": "Focus", "start": "2026-03-03T09:00"}))["id"].clone();
    for (field, value) in [("color", json!("#0b8043")), ("categories", json!(["Deep work", "Q1"]))] {
        let change = json!({"id": id, field: value});
        let changed = match subject.call("update_event", change.clone()) {
            Ok((changed, _)) => changed,
            Err(refusal) => {
                assert_has(&refusal, &[field, "cannot be set"]);
                continue;
            }
        };
        let listed = subject.ok("list_events", json!({"start_date": "2026-03-03", "details": true}));
        assert_eq!((&changed["event"][field], &listed["events"][0][field]), (&value, &value));
        assert_eq!(subject.ok("update_event", change)["unchanged"], true);
        let found = subject.ok("search_events", json!({"category": "deep WORK"}));
        assert_eq!(found["total"], usize::from(field == "categories"));
        let cleared = subject.ok("update_event", json!({"id": id, "clear": field}));
        assert_eq!(cleared["event"].get(field), None);
        assert_eq!(subject.undo(&cleared)["event"][field], value);
        assert_eq!(subject.undo(&changed)["event"].get(field), None);
    }
}

pub fn an_event_is_given_as_a_file(subject: &mut impl Subject) {
    let id = create_series(subject)["id"].clone();
    let (file, other) = (subject.ok("get_event", json!({"id": id, "format": "ics"})), Home::new());
    other.write("event.ics", text(&file, "ics"));
    other.run(&["import", "event.ics"]);
    assert_eq!(other.serve().march(), subject.march());
}

pub fn a_calendar_is_made_renamed_and_taken_back(subject: &mut impl Subject) {
    let names = |subject: &mut dyn Tools| column(items(&subject.ok("list_calendars", json!({})), "calendars"), "name");
    let before = names(subject);
    let made = subject.ok("create_calendar", json!({"name": "Kyoto <&> 旅", "color": "teal"}));
    assert!(made["calendar"]["color"].is_string() || warnings(&made).contains("colour"), "{made}");
    let again = json!({"name": "kyoto <&> 旅", "account": made["calendar"]["account"]});
    assert_eq!(subject.ok("create_calendar", again)["duplicate"], true);
    let event = subject.create(json!({"title": "Temple", "start": "2026-03-03", "calendar": "Kyoto <&> 旅"}));
    let renamed = subject.ok("update_calendar", json!({"calendar": "Kyoto <&> 旅", "name": "Nara"}));
    assert_eq!(subject.event_on("2026-03-03")["calendar"], "Nara");
    assert_has(&subject.text("list_changes", json!({})), &["became \"Nara\"", "was created"]);
    assert_has(&subject.error("undo", json!({"change": made["change"]})), &["not empty"]);
    assert_eq!(subject.undo(&renamed)["calendar"]["name"], "Kyoto <&> 旅");
    subject.undo(&event);
    subject.undo(&made);
    assert_eq!(names(subject), before);
}

pub fn people_are_listed_found_and_counted(subject: &mut impl Subject) {
    subject.seed_meeting();
    let listed = subject.ok("list_events", json!({"start_date": "2026-03-09", "details": true}));
    assert!(
        column(items(&listed["events"][0], "attendees"), "email").contains(&"design@example.org".to_owned()),
        "{listed}"
    );
    for (person, total) in [("design", 1), ("Design@example.org", 1), ("sign", 0)] {
        assert_eq!(subject.ok("search_events", json!({"with": person}))["total"], total, "{person}");
    }
    assert_eq!(
        column(items(&subject.ok("find_people", json!({"query": "des"})), "people"), "address"),
        ["design@example.org"]
    );
    let totals = subject
        .ok("summarize_time", json!({"start_date": "2026-03-01", "end_date": "2026-03-31", "group_by": "person"}));
    assert_eq!(totals["groups"], json!([{"name": "Design <design@example.org>", "minutes": 240, "count": 4}]));
}

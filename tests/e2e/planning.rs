//! `plan_time`. Today is Sunday, March 1, at 07:00. `tests/peers/test_planner.py` compares it with a solver.

use serde_json::{Value, json};

use crate::support::*;

const FRIDAY: &str = "2026-03-06";

/// Busy from one time to another on a day in March.
fn busy(day: u8, from: &str, to: &str) -> String {
    let at = |time| format!(";TZID=America/New_York:202603{day:02}T{time}00");
    format!("UID:{day}-{from}\nSUMMARY:Meeting\nDTSTART{}\nDTEND{}", at(from), at(to))
}

fn with_meetings(all: &[(u8, &str, &str)]) -> (Client, Home) {
    let all: Vec<_> = all.iter().map(|(day, from, to)| busy(*day, from, to)).collect();
    with_events(&all.iter().map(String::as_str).collect::<Vec<_>>())
}

fn until(last: &str, items: Value) -> Value {
    json!({"items": items, "start_date": "2026-03-02", "end_date": last})
}

fn blocks(planned: &Value) -> Vec<String> {
    brief(items(planned, "blocks"))
}

fn own(server: &mut Client) -> Vec<String> {
    server.march().into_iter().filter(|line| !line.ends_with("Meeting")).collect()
}

#[test]
fn a_week_is_planned_from_tasks_in_two_calls() {
    let (mut server, home) = with_meetings(&[(2, "1000", "1107"), (2, "1300", "1800"), (3, "1200", "1300")]);
    home.write("preferences.toml", "buffer_minutes = 10\nmax_planned_minutes_per_day = 240");
    let task = |title, minutes, due| json!({"title": title, "estimate_minutes": minutes, "due": due});
    let tasks = [task("Report", 360, "2026-03-05"), task("Invoice", 60, "2026-03-02"), task("Late", 30, "2026-02-20")];
    server.ok("create_tasks", json!({"tasks": tasks}));
    assert_has(&home.stored(), &["ESTIMATED-DURATION:PT6H"]);

    let items: Vec<_> = server.tasks(json!({})).iter().map(|it| json!({"task": it["id"], "min_block": 60})).collect();
    let (call, files) = (until(FRIDAY, json!(items)), home.files_in(""));
    let preview = server.ok("plan_time", with(call.clone(), json!({"preview": true})));
    assert!(home.files_in("").keys().all(|name| files.contains_key(name) || name.starts_with("journal/")));
    let planned = server.ok("plan_time", call.clone());
    let expected =
        ["03-02 09:00-09:30 Late", "03-02 11:30-12:30 Invoice", "03-03 13:15-17:15 Report", "03-04 09:00-11:00 Report"];
    assert_eq!([blocks(&preview), blocks(&planned), own(&mut server)], [expected; 3]);
    let again = server.ok("plan_time", call);
    assert_eq!((again.get("change"), blocks(&again)), (None, blocks(&planned)));
    server.undo(&planned);
    assert_eq!(own(&mut server), [""; 0]);
}

#[test]
fn lunch_keeps_one_time_for_two_weeks_across_the_change_of_the_clocks() {
    let (mut server, home) = with_meetings(&[(3, "1200", "1230"), (11, "1130", "1245")]);
    home.write("calendars/Off/a.ics", ics(&["UID:off\nSUMMARY:Holiday\nDTSTART;VALUE=DATE:20260305"]));
    home.write("preferences.toml", "days_off = ['Off']");
    let lunch =
        json!([{"title": "Lunch", "minutes": 45, "window": "12:00-14:00", "every": "workday", "same_time": true}]);
    let planned = server.ok("plan_time", with(until("2026-03-15", lunch), json!({"calendar": "Personal"})));
    assert_eq!(blocks(&planned), [2, 3, 4, 6, 9, 10, 11, 12, 13].map(|day| format!("03-{day:02} 12:45-13:30 Lunch")));
    assert!(items(&planned, "blocks").iter().all(|block| block["id"].is_string()));
}

#[test]
fn the_gym_is_spread_over_each_week() {
    let (mut server, _home) = with_meetings(&[(4, "1700", "2000")]);
    let gym = json!([{"title": "Gym", "minutes": 60, "window": "18:00-20:00", "every": "week", "times": 3}]);
    let days = |planned: &Value| blocks(planned).iter().map(|line| line[3..5].to_owned()).collect::<Vec<_>>();
    assert_eq!(days(&server.ok("plan_time", until(FRIDAY, gym.clone()))), ["02", "05", "06"]);
    let longer = server.ok("plan_time", until("2026-03-16", gym));
    assert_eq!(
        (days(&longer)[3..].to_vec(), own(&mut server).len()),
        (["09", "11", "13"].map(String::from).to_vec(), 6)
    );
}

#[test]
fn travel_surrounds_three_visits_and_follows_them() {
    let (mut server, home) = with_meetings(&[(2, "0900", "1000"), (3, "1400", "1500"), (3, "1540", "1700")]);
    let visits = column(&server.list("2026-03-02", 5), "id");
    let ways = |id| ["before", "after"].map(|side| json!({"title": "Travel", "minutes": 30, side: id}));
    let planned = server.ok("plan_time", until(FRIDAY, visits.iter().flat_map(ways).collect()));
    let times = ["02 08:30-09:00", "02 10:00-10:30", "03 13:30-14:00", "03 15:00-15:30", "03 17:00-17:30"];
    assert_eq!(blocks(&planned), times.map(|it| format!("03-{it} Travel")));
    assert_eq!((&planned["unplaced"][0]["item"], &planned["unplaced"][0]["missing_minutes"]), (&json!(4), &json!(30)));
    assert_has(text(&planned["unplaced"][0], "reason"), &["only 10 minutes are free before"]);

    let moved = home.serve().text("update_event", json!({"id": visits[0], "start": "2026-03-05T11:00"}));
    assert_has(&moved, &["Along with that", "10:30-11:00 Travel", "12:00-12:30 Travel"]);
    // A rule moves the blocks itself, and they must not move twice.
    let rule = json!({"where": {"start_date": "2026-03-05"}, "set": {"shift_minutes": 60}});
    server.ok("change_events", with(rule.clone(), json!({"preview": true})));
    server.ok("change_events", with(rule, json!({"count": 3})));
    assert_eq!(own(&mut server)[3..], ["03-05 11:30-12:00 Travel", "03-05 13:00-13:30 Travel"]);

    // A file that cannot be read says nothing of its visits.
    let before = own(&mut server);
    home.put("a.ics", "<<<<<<< a sync tool's conflict");
    server.ok("plan_time", json!({"replan": true}));
    assert_eq!(own(&mut server), before);

    // Another app moves one visit, and deletes the others.
    home.put("a.ics", ics(&[&busy(4, "1400", "1600").replace("UID:4", "UID:3")]));
    server.ok("plan_time", json!({"replan": true}));
    assert_eq!(own(&mut server), ["03-04 13:30-14:00 Travel", "03-04 16:00-16:30 Travel"]);
}

#[test]
fn a_lost_afternoon_is_planned_again_and_the_rest_stays() {
    let (mut server, mut home) = with_meetings(&[(2, "0900", "1300")]);
    let titles = ["Done", "Missed", "Clashes", "Moved", "Fine"];
    server.ok("create_tasks", json!({"tasks": titles.map(|it| json!({"title": it, "estimate_minutes": 60}))}));
    let items = titles.map(|title| json!({"task": server.task(title)["id"]}));
    let planned = server.ok("plan_time", until(FRIDAY, json!(items)));
    server.ok("update_event", json!({"id": planned["blocks"][3]["id"], "start": "2026-03-02T15:30"}));
    home.put("b.ics", ics(&[&busy(2, "1500", "1700")]));
    home.now = "2026-03-02T20:00:00Z".to_owned();
    let mut server = home.serve();
    server.change_task("Done", json!({"done": true}));

    let replanned = server.ok("plan_time", json!({"replan": true}));
    assert_eq!(blocks(&replanned), ["03-03 09:00-10:00 Missed", "03-03 10:00-11:00 Clashes"]);
    assert_eq!(own(&mut server)[..3], ["03-02 13:00-14:00 Done", "03-02 15:30-16:30 Moved", "03-02 17:00-18:00 Fine"]);
    assert_has(&server.text("plan_time", json!({"replan": true})), &["Nothing needs a new time"]);
}

#[test]
fn all_fits_where_the_earliest_deadline_first_would_not() {
    let (mut server, _home) = with_meetings(&[(2, "1100", "1200"), (2, "1300", "1800")]);
    let items = json!([{"title": "Short", "minutes": 60, "by": "2026-03-02T13:00"}, {"title": "Long", "minutes": 120}]);
    let planned = server.ok("plan_time", until("2026-03-02", items));
    assert_eq!(blocks(&planned), ["03-02 09:00-11:00 Long", "03-02 12:00-13:00 Short"]);
}

#[test]
fn the_least_important_is_left_out_with_its_reason() {
    let (mut server, _home) = with_meetings(&[(2, "1030", "1200"), (2, "1330", "1800")]);
    let item = |title, minutes, priority| json!({"title": title, "minutes": minutes, "priority": priority});
    let items =
        json!([item("Low", 60, "low"), item("A", 60, "high"), item("B", 60, "medium"), item("Huge", 100, "high")]);
    let said = server.text("plan_time", until("2026-03-02", items));
    assert_has(
        &said,
        &[
            "60 minutes of Low, because items that are at least as important",
            "100 minutes of Huge, because the longest free stretch is 90",
        ],
    );
    let rest = server.ok("plan_time", until("2026-03-02", json!([{"title": "Rest", "minutes": 100, "min_block": 30}])));
    assert_eq!((blocks(&rest).len(), &rest["unplaced"][0]["missing_minutes"]), (2, &json!(40)));
}

#[test]
fn an_event_that_finds_no_room_keeps_its_time() {
    let (mut server, _home) = with_meetings(&[(2, "0900", "1000"), (2, "1000", "1800"), (3, "0900", "1730")]);
    let id = server.list("2026-03-02", 1)[0]["id"].take();
    let items = json!([{"event": id, "not_before": "2026-03-03"}, {"title": "New", "minutes": 60}]);
    let stuck = server.ok("plan_time", until("2026-03-03", items.clone()));
    assert_eq!((stuck.get("change"), left_out(&stuck)), (None, 2));
    assert_eq!(
        blocks(&server.ok("plan_time", until(FRIDAY, items))),
        ["03-02 09:00-10:00 New", "03-04 09:00-10:00 Meeting"]
    );
}

fn left_out(planned: &Value) -> usize {
    items(planned, "unplaced").len()
}

#[test]
fn a_link_cannot_be_copied_or_imported() {
    let (mut server, home) = with_meetings(&[(2, "0900", "1000")]);
    let visit = server.id_on("2026-03-02");
    server.ok("plan_time", until(FRIDAY, json!([{"title": "Travel", "minutes": 30, "before": visit}])));
    let (name, block) =
        home.files().into_iter().find(|(name, _)| name.ends_with(".ics") && !name.ends_with("/a.ics")).unwrap();
    let block = unfolded(&String::from_utf8(block).unwrap());
    assert_has(&block, &["X-CALENDAR-MCP-LINK:"]);
    home.put("twin.ics", block.replace("UID:", "UID:twin-").replace("Travel", "Twin"));
    std::fs::remove_file(home.path("calendars").join(name)).unwrap();
    server.ok("import_events", json!({"content": block}));
    server.ok("delete_event", json!({"id": visit}));
    assert_eq!(server.march(), ["03-02 08:30-09:00 Travel", "03-02 08:30-09:00 Twin"]);
}

#[test]
fn what_cannot_be_planned_is_refused_with_the_fix() {
    let (mut server, home) = with_meetings(&[(20, "0900", "1000")]);
    let (far, files) = (server.id_on("2026-03-20"), home.files());
    let one = |more| until(FRIDAY, json!([with(json!({"title": "A", "minutes": 30}), more)]));
    for (call, named) in [
        (json!({}), "Give items, or replan"),
        (one(json!({"minutes": null})), "items[0]: minutes is required"),
        (one(json!({"title": null})), "a title, a task or an event"),
        (one(json!({"times": 3})), "Give every"),
        (one(json!({"before": far})), "is on 2026-03-20"),
        (one(json!({"task": "nope"})), "task"),
        (with(one(json!({})), json!({"end_date": "2027-01-01"})), "at most 92 days"),
        (with(one(json!({})), json!({"start_date": "2026-01-01", "end_date": "2026-01-02"})), "have passed"),
    ] {
        assert_has(&server.error("plan_time", call), &[named]);
    }
    let source = |name| format!("[[source]]\nname = '{name}'\ntype = 'folder'\npath = '{name}'\n");
    home.config(&format!("default_calendar = 'Personal'\n{}{}", source("calendars"), source("gone")));
    assert_has(&server.error("plan_time", one(json!({}))), &["not known when the user is free", "gone"]);
    assert_eq!(home.files(), files);
}

#[test]
fn an_event_is_moved_to_where_its_travel_fits_too() {
    let (mut server, _home) = with_meetings(&[(2, "1000", "1100"), (3, "0900", "1000")]);
    let visit = server.id_on("2026-03-02");
    let travel = |minutes| until(FRIDAY, json!([{"title": "Travel", "minutes": minutes, "before": visit}]));
    server.ok("plan_time", travel(30));
    server.ok("plan_time", travel(45));
    let moved = server.ok("plan_time", until(FRIDAY, json!([{"event": visit, "not_before": "2026-03-03"}])));
    assert_eq!(blocks(&moved), ["03-03 10:00-10:15 Travel", "03-03 10:15-10:45 Travel", "03-03 10:45-11:45 Meeting"]);
    server.ok("update_event", json!({"id": visit, "start": "2026-03-03T10:00"}));
    assert_has(&warnings(&server.ok("plan_time", json!({"replan": true}))), &["overlaps \"Meeting\", and stays"]);
    assert_has(&server.error("plan_time", until(FRIDAY, json!([{"event": visit, "before": visit}]))), &["itself"]);
}

#[test]
fn blocks_keep_up_with_what_becomes_of_their_task() {
    let mut home = Home::new();
    let mut server = home.serve();
    server.ok("create_tasks", json!({"tasks": [{"title": "Essay", "estimate_minutes": 120, "due": "2026-03-27"}]}));
    let (task, file) =
        (json!([{"task": server.task("Essay")["id"]}]), home.files().into_keys().find(|it| it.ends_with(".ics")));
    server.ok("plan_time", json!({"items": task, "start_date": "2026-03-23"}));
    assert_eq!(server.ok("plan_time", json!({"items": task})).get("change"), None);

    server.change_task("Essay", json!({"due": "2026-03-04", "estimate_minutes": 30}));
    assert_has(&warnings(&server.ok("plan_time", json!({"items": task}))), &["too late", "90 minutes more"]);
    let replan = json!({"replan": true, "end_date": "2026-03-31"});
    assert_eq!(blocks(&server.ok("plan_time", replan.clone())), ["03-02 09:00-11:00 Essay"]);
    home.now = "2026-03-03T12:00:00Z".to_owned();
    assert_eq!(blocks(&home.serve().ok("plan_time", replan.clone())), ["03-03 09:00-09:30 Essay"]);
    std::fs::remove_file(home.path("calendars").join(file.unwrap())).unwrap();
    assert_has(&home.serve().text("plan_time", replan), &["deleted 1"]);
}

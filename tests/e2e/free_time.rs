//! Free time, working hours and other zones.

use serde_json::{Value, json};

use crate::support::*;

fn slots(home: &Home, more: Value) -> Vec<String> {
    let result = home
        .serve()
        .ok("find_free_time", with(json!({"start_date": "2026-03-02", "days": 1, "duration_minutes": 30}), more));
    brief(items(&result, "slots")).iter().map(|slot| slot.trim().to_owned()).collect()
}

fn event(from: &str, to: &str, more: &str) -> String {
    format!("UID:{from}{more:.9}\nDTSTART:20260302T{from}00\nDTEND:20260302T{to}00\n{more}")
}

#[test]
fn gaps_are_whole_and_keep_their_buffers() {
    let home = Home::new();
    home.put(
        "a.ics",
        ics(&[&event("0800", "0900", ""), &event("1000", "1100", ""), &event("1030", "1200", "STATUS:TENTATIVE")]),
    );
    home.write("calendars/Work/b.ics", ics(&[&event("1220", "1700", "")]));
    assert_eq!(slots(&home, json!({})), ["03-02 09:00-10:00", "03-02 17:00-18:00"]);
    assert_eq!(slots(&home, json!({"buffer_minutes": 15})), ["03-02 09:15-09:45", "03-02 17:15-18:00"]);
    assert_eq!(
        slots(&home, json!({"calendars": "Personal", "duration_minutes": 61, "day_end": "24:00"})),
        ["03-02 12:00-00:00"]
    );
}

#[test]
fn only_busy_events_block() {
    let home = Home::new();
    home.config("addresses = ['me@example.org']\nfree_time_ignores = ['Holidays']");
    let harmless = [
        event("0900", "1000", "TRANSP:TRANSPARENT"),
        event("1000", "1100", "STATUS:CANCELLED"),
        event("1100", "1200", "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org"),
    ];
    home.put("a.ics", ics(&[&harmless[0], &harmless[1], &harmless[2], "UID:day\nDTSTART;VALUE=DATE:20260302"]));
    home.write("calendars/Holidays/b.ics", ics(&[&event("1300", "1400", "")]));
    assert_eq!(slots(&home, json!({})), ["03-02 09:00-18:00"]);
    assert!(
        home.serve()
            .create(json!({"title": "x", "start": "2026-03-02T09:00", "end": "2026-03-02T14:00"}))
            .get("conflicts")
            .is_none()
    );
    home.serve().create(json!({"title": "Away", "start": "2026-03-02", "availability": "busy"}));
    assert!(slots(&home, json!({})).is_empty());
}

#[test]
fn nothing_is_in_the_past_or_outside_working_hours() {
    let mut home = Home::new();
    home.now = "2026-03-06T19:10:20Z".into();
    assert_eq!(slots(&home, json!({"days": 8})), ["03-06 14:11-18:00", "03-09 09:00-18:00"]);
    assert_eq!(
        slots(
            &home,
            json!({"start_date": "2026-03-08", "include_weekends": true, "day_start": "00:00", "day_end": "04:00", "duration_minutes": 180})
        ),
        ["03-08 00:00-04:00"]
    );
    assert!(slots(&home, json!({"start_date": "2026-03-08", "include_weekends": true, "day_start": "00:00", "day_end": "04:00", "duration_minutes": 181})).is_empty(), "that night is an hour short");
    home.config("working_hours = { days = ['sun'], start = '10:00', end = '12:00' }");
    assert_eq!(slots(&home, json!({"days": 8})), ["03-08 10:00-12:00"]);
}

#[test]
fn other_zones_follow_their_own_dst_and_weekends() {
    let home = Home::new();
    let with_berlin = |day| slots(&home, json!({"start_date": day, "other_time_zones": "Europe/Berlin"}));
    assert_eq!(
        [with_berlin("2026-03-06"), with_berlin("2026-03-09")].concat(),
        ["03-06 09:00-12:00", "03-09 09:00-13:00"]
    );
    let with_auckland =
        slots(&home, json!({"start_date": "2026-03-05", "days": 2, "other_time_zones": ["Pacific/Auckland"]}));
    assert_eq!(with_auckland, ["03-05 15:00-18:00"], "Friday afternoon is Saturday there");
}

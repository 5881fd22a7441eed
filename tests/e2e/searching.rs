//! Searching by words and filters.

use serde_json::json;

use crate::support::*;

#[test]
fn case_accents_and_width_are_ignored() {
    let home = Home::new();
    let fields = [
        "SUMMARY:Café Straße",
        "LOCATION:東京駅の会議室",
        "DESCRIPTION:ＡＢＣ１２ ｶﾞｲﾄﾞ",
        "ATTENDEE;CN=Łódź office:mailto:lodz@example.org",
        "SUMMARY:かき\nSTATUS:CANCELLED",
    ];
    for (n, field) in fields.iter().enumerate() {
        home.put(&format!("{n}.ics"), ics(&[&format!("UID:{n}\nDTSTART;VALUE=DATE:1999010{}\n{field}", n + 1)]));
    }
    let mut server = home.serve();
    let cases = [
        ("CAFE", "1"),
        ("strasse cafe\u{301}", "1"),
        ("会議", "2"),
        ("abc12", "3"),
        ("ガイド", "3"),
        ("カイト", ""),
        ("lodz OFFICE", "4"),
        ("lodz@example", "4"),
        ("かき", ""),
        ("cafe 会議", ""),
        (".*", ""),
    ];
    for (query, day) in cases {
        let found = server.all_pages("search_events", json!({"query": query}));
        assert_eq!(found.iter().map(|event| &text(event, "start")[9..]).collect::<String>(), day, "{query}");
    }
}

#[test]
fn nearest_to_today_comes_first_and_a_series_appears_once() {
    let home = Home::new();
    let events = [
        "UID:far\nSUMMARY:Yoga far\nDTSTART;VALUE=DATE:20900101",
        "UID:ended\nSUMMARY:Yoga ended\nDTSTART;VALUE=DATE:19800107\nRRULE:FREQ=WEEKLY;UNTIL=20100104",
        "UID:weekly\nSUMMARY:Yoga weekly\nDTSTART;VALUE=DATE:19700102\nRRULE:FREQ=WEEKLY",
        "UID:soon\nSUMMARY:Yoga soon\nDTSTART;VALUE=DATE:20260303",
        S,
        "UID:s\nSUMMARY:Yoga instead\nRECURRENCE-ID:20260323T130000Z\nDTSTART:20260323T130000Z",
    ];
    home.put("a.ics", ics(&events));
    let mut server = home.serve();
    let found = server.all_pages("search_events", json!({"query": "yoga", "limit": 2}));
    assert_eq!(
        found.iter().map(|event| &text(event, "start")[..10]).collect::<Vec<_>>(),
        ["2026-03-03", "2026-02-27", "2026-03-23", "2010-01-04", "2090-01-01"]
    );
    let within = server
        .all_pages("search_events", json!({"query": "yoga", "start_date": "2000-01-01", "end_date": "2000-01-31"}));
    assert_eq!(brief(&within), ["01-31..01-31 Yoga ended", "01-28..01-28 Yoga weekly"]);
    assert_has(
        &server.error("search_events", json!({"query": "yoga", "start_date": "2026-02-01", "end_date": "2026-01-01"})),
        &["before start_date"],
    );
}

#[test]
fn east_asian_text_is_found_as_people_type_it() {
    let home = Home::new();
    let titles = ["佐藤 健", "ミーティング", "會議記錄", "图书馆", "김 민수", "ﾗﾝﾁ"];
    let events: Vec<_> = titles.iter().map(|title| format!("UID:{title}\nSUMMARY:{title}\nDTSTART:20260302")).collect();
    home.put("a.ics", ics(&events.iter().map(String::as_str).collect::<Vec<_>>()));
    let mut server = home.serve();
    for (query, title) in ["佐藤健", "みーてぃんぐ", "会议", "圖書館", "김민수", "らんち"].into_iter().zip(titles)
    {
        assert_eq!(column(items(&server.ok("search_events", json!({"query": query})), "events"), "title"), [title]);
    }
}

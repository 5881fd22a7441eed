//! Public calendars from other projects' test suites. ICAL_CORPUS names their folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::*;

fn corpus() -> Option<(PathBuf, BTreeMap<String, Vec<Value>>)> {
    let Some(folder) = std::env::var_os("ICAL_CORPUS").map(|folder| std::path::absolute(folder).unwrap()) else {
        skipped("ICAL_CORPUS is not set");
        return None;
    };
    let windows: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(!windows.is_empty());
    let mut by_file: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    windows.into_iter().for_each(|window| by_file.entry(text(&window, "file").to_owned()).or_default().push(window));
    Some((folder, by_file))
}

fn listed(server: &mut Client, window: &Value) -> Vec<Value> {
    server.all_pages(
        "list_events",
        json!({"start_date": window["start_date"], "days": window["days"], "time_zone": window["time_zone"]}),
    )
}

/// How the listing differs from the expected one, if it does.
fn mismatch(server: &mut Client, window: &Value) -> Option<String> {
    let in_utc = |time: &str| time.parse::<Timestamp>().map_or(time.to_owned(), |instant| instant.to_string());
    let row =
        |event: &Value| vec![text(event, "title").to_owned(), in_utc(text(event, "start")), in_utc(text(event, "end"))];
    let mut actual: Vec<_> = listed(server, window).iter().map(row).collect();
    let mut expected: Vec<Vec<String>> = serde_json::from_value(window["events"].clone()).unwrap();
    actual.sort();
    expected.sort();
    let only_in =
        |a: &[Vec<String>], b: &[Vec<String>]| a.iter().filter(|row| !b.contains(row)).cloned().collect::<Vec<_>>();
    (actual != expected).then(|| {
        format!(
            "{} from {}: missing {:?}, extra {:?}",
            window["file"],
            window["start_date"],
            only_in(&expected, &actual),
            only_in(&actual, &expected)
        )
    })
}

#[test]
fn every_window_matches() {
    let Some((folder, by_file)) = corpus() else { return };
    let home = Home::new();
    let mut mismatches = Vec::new();
    for (file, windows) in &by_file {
        let mut server = home.serve_with(&["--source", folder.join(file).to_str().unwrap()]);
        mismatches.extend(windows.iter().filter_map(|window| mismatch(&mut server, window)));
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn imported_and_exported_calendars_list_the_same() {
    let Some((folder, by_file)) = corpus() else { return };
    let mut mismatches = Vec::new();
    for (file, windows) in &by_file {
        let (home, path) = (Home::new(), folder.join(file));
        home.run(&["import", path.to_str().unwrap()]);
        let files = home.files();
        assert_has(&home.run(&["import", path.to_str().unwrap()]), &[" 0 added, 0 updated"]);
        assert_eq!(home.files(), files, "{file}");
        home.run(&["export", "copy.ics"]);
        for mut server in [home.serve(), home.serve_with(&["--source", "copy.ics"])] {
            mismatches.extend(windows.iter().filter_map(|window| mismatch(&mut server, window)));
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

/// Raw lines, each with its folds and line end, apart from those that a retitling may touch.
fn untouchable_lines(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut lines: Vec<Vec<u8>> = Vec::new();
    for physical in bytes.split_inclusive(|byte| *byte == b'\n') {
        match lines.last_mut() {
            Some(last) if matches!(physical[0], b' ' | b'\t' | b'\r' | b'\n') => last.extend(physical),
            _ => lines.push(physical.to_vec()),
        }
    }
    let mut in_alarm = false;
    lines.retain(|line| {
        let line = line.to_ascii_uppercase();
        in_alarm = line.starts_with(b"BEGIN:VALARM") || (in_alarm && !line.starts_with(b"END:VALARM"));
        in_alarm
            || !["SUMMARY", "DTSTAMP", "LAST-MODIFIED", "SEQUENCE"].iter().any(|name| line.starts_with(name.as_bytes()))
    });
    lines
}

#[test]
fn retitling_changes_only_the_expected_lines() {
    let Some((folder, by_file)) = corpus() else { return };
    let mut retitled = 0;
    for (file, windows) in &by_file {
        let home = Home::new();
        home.run(&["import", folder.join(file).to_str().unwrap()]);
        let before = home.files();
        let mut server = home.serve();
        let mut titles = BTreeSet::new();
        for window in windows {
            for event in listed(&mut server, window)
                .iter()
                .filter(|event| titles.insert(text(event, "title").to_owned()))
                .take(5)
            {
                let result = server.ok("update_event", json!({"id": event["id"], "scope": "all", "title": "Neu 新"}));
                assert_eq!((&result["id"], text(&result["event"], "title")), (&event["id"], "Neu 新"), "{file}");
                assert!(items(&result, "changed").iter().all(|change| change["field"] == "title"), "{file}: {result}");
                retitled += 1;
            }
            assert_eq!(listed(&mut server, window).len(), items(window, "events").len(), "{file}");
        }
        let after = home.files();
        assert!(before.keys().eq(after.keys()), "{file}");
        for (name, bytes) in &before {
            assert!(
                untouchable_lines(bytes) == untouchable_lines(&after[name]),
                "{file}: {}",
                String::from_utf8_lossy(&after[name])
            );
        }
    }
    assert!(retitled >= by_file.len());
}

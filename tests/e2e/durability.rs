//! Concurrent writers, killed writers and full disks.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn four_processes_lose_no_update() {
    let shared = Home::new();
    shared.put("a.ics", ics(&["UID:a\nDTSTART;VALUE=DATE:20260302"]));
    let folder = shared.path("calendars/Personal");
    // Two share a journal, as two clients of one user do; two have their own and share only the folder.
    let own = [Home::new(), Home::new()];
    std::thread::scope(|scope| {
        for (writer, home) in [&shared, &shared, &own[0], &own[1]].into_iter().enumerate() {
            let mut server = home.serve_with(&["--source", folder.to_str().unwrap()]);
            scope.spawn(move || {
                for n in 0..25 {
                    server.update_on("2026-03-02", json!({"append_notes": format!("{writer}-{n}")}));
                    server.create(json!({"title": format!("{writer}-{n}"), "start": "2026-03-03"}));
                }
            });
        }
    });
    let mut server = shared.serve();
    let mut notes: Vec<_> = text(&server.event_on("2026-03-02"), "notes").lines().map(str::to_owned).collect();
    let mut titles = column(&server.list("2026-03-03", 1), "title");
    notes.sort();
    titles.sort();
    assert_eq!((notes.len(), &notes), (100, &titles));
}

#[test]
fn racing_retries_create_one_event() {
    let home = Home::new();
    let servers: Vec<_> = (0..4).map(|_| home.serve()).collect();
    std::thread::scope(|scope| {
        for mut server in servers {
            scope.spawn(move || (0..10).for_each(|n| drop(server.create(json!({"title": n, "start": "2026-03-03"})))));
        }
    });
    assert_eq!(home.files().len(), 10);
}

fn write_of_kind(kind: usize, id: &str) -> (&'static str, Value) {
    let exams: Vec<_> = (3..8).map(|day| json!({"title": "Exam", "start": format!("2026-03-0{day}")})).collect();
    match kind {
        0 => ("update_event", json!({"id": id, "scope": "following", "title": "New"})),
        1 => ("update_event", json!({"id": id, "scope": "all", "calendar": "Second"})),
        2 => ("update_event", json!({"id": id, "scope": "all", "start": "2026-03-16T11:00"})),
        _ => ("create_events", json!({"events": exams})),
    }
}

fn seeded_home() -> Home {
    let home = Home::new();
    home.put("s.ics", ics(&[S]));
    home.write("calendars/Second/displayname", "Second");
    home
}

fn state(server: &mut Client) -> (Vec<String>, Vec<String>) {
    let events = server.list("2026-03-01", 31);
    (brief(&events), column(&events, "calendar"))
}

fn pending(home: &Home) -> bool {
    std::fs::read_dir(home.path("journal/pending")).is_ok_and(|mut entries| entries.next().is_some())
}

#[test]
fn a_killed_writer_leaves_everything_wholly_old_or_wholly_new() {
    let home = seeded_home();
    let (files, mut observer) = (home.files(), home.serve());
    let (old, id) = (state(&mut observer), observer.id_on("2026-03-16"));
    let outcomes: Vec<_> = (0..4)
        .map(|kind| {
            let ((tool, arguments), started) = (write_of_kind(kind, &id), Instant::now());
            let written = observer.ok(tool, arguments);
            let outcome = (started.elapsed(), state(&mut observer));
            observer.undo(&written);
            outcome
        })
        .collect();

    let mut rng = fastrand::Rng::with_seed(1);
    let mut interrupted = 0;
    for round in 0..200 {
        let ((tool, arguments), (duration, new)) = (write_of_kind(round % 4, &id), &outcomes[round % 4]);
        let mut victim = home.serve();
        victim.send("tools/call", json!({"name": tool, "arguments": arguments}));
        // Most kills are aimed at the short stretch in which the change is under way.
        let (deadline, is_aimed) = (Instant::now() + *duration * 3, rng.u8(..4) > 0);
        while is_aimed && !pending(&home) && Instant::now() < deadline {
            std::thread::yield_now();
        }
        std::thread::sleep(duration.mul_f64(rng.f64() * if is_aimed { 0.4 } else { 1.2 }).min(Duration::from_secs(1)));
        drop(victim);
        interrupted += usize::from(pending(&home));

        let seen = state(&mut observer);
        assert!(!pending(&home), "round {round}");
        if seen != old {
            assert_eq!(seen, *new, "round {round}");
            let latest = observer.ok("list_changes", json!({"limit": 1}));
            observer.undo(&latest["changes"][0]);
        }
        assert_eq!(home.files(), files, "round {round}");
    }
    assert!(interrupted > 0, "no kill landed inside a write, so nothing was tested");
}

#[test]
fn a_killed_writer_leaves_a_family_of_tasks_whole_in_one_list() {
    const MEMBERS: usize = 40;
    let home = seeded_home();
    for number in 0..MEMBERS {
        let parent = if number == 0 { "" } else { "\nRELATED-TO:0" };
        let task = format!("UID:{number}\nSUMMARY:Task {number}{parent}");
        home.put(&format!("{number}.ics"), ics(&[&task]).replace("VEVENT", "VTODO"));
    }
    let (mut observer, mut rng, mut interrupted) = (home.serve(), fastrand::Rng::with_seed(1), 0);
    for round in 0..30 {
        let parent = observer.task("Task 0");
        let other = if parent["calendar"] == "Second" { "Personal" } else { "Second" };
        let (mut victim, deadline) = (home.serve(), Instant::now() + Duration::from_secs(5));
        let arguments = json!({"changes": {"id": parent["id"], "calendar": other}});
        victim.send("tools/call", json!({"name": "change_tasks", "arguments": arguments}));
        while !pending(&home) && Instant::now() < deadline {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_micros(rng.u64(..1_000 * (round + 1))));
        drop(victim);
        interrupted += usize::from(pending(&home));

        let lists = column(&observer.tasks(json!({})), "calendar");
        assert_eq!(lists, vec![lists[0].clone(); MEMBERS], "round {round}");
    }
    assert!(interrupted > 0, "no kill landed inside a write, so nothing was tested");
}

/// The files as they are when a split dies after `steps` of its two.
fn interrupted_split(steps: usize) -> Home {
    let home = seeded_home();
    let before = home.files();
    let split = home.serve().update_on("2026-03-16", json!({"scope": "following", "title": "New"}));
    let record = format!("{}.jsonl", text(&split, "change"));
    std::fs::rename(home.path("journal").join(&record), home.path("journal/pending").join(&record)).unwrap();
    if steps < 2 {
        home.put("s.ics", &before["Personal/s.ics"]);
        home.put(".calendar-mcp-x.tmp", "BEGIN:VCAL");
    }
    home
}

#[test]
fn the_next_writable_process_settles_a_half_done_split_and_a_read_only_one_warns() {
    let home = interrupted_split(1);
    let files = home.files_in("");
    assert_has(&warnings(&home.serve_with(&["--read-only"]).ok("get_today_schedule", json!({}))), &["interrupted"]);
    home.write("other/displayname", "Other");
    home.serve_with(&["--source", "other"]).march();
    assert_eq!(home.files_in("").len(), files.len() + 1, "a process without the source leaves it alone");
    assert_eq!(column(&home.serve().list("2026-03-01", 31), "title"), ["Sync"; 4]);
    assert_eq!(home.files(), seeded_home().files());

    let home = interrupted_split(2);
    assert_eq!(column(&home.serve().list("2026-03-01", 31), "title"), ["Sync", "Sync", "New", "New"]);
    home.run(&["undo"]);
    assert_eq!(home.files(), seeded_home().files());
}

#[test]
fn a_half_done_split_in_a_source_that_is_not_writable_is_left_alone() {
    let home = interrupted_split(1);
    let files = home.files();
    let source = "[[source]]\nname = 'local'\ntype = 'folder'\npath = 'calendars'\n";
    home.config(&format!("{source}writable = false"));
    assert_has(&warnings(&home.serve().ok("get_today_schedule", json!({}))), &["interrupted", "can be written"]);
    assert_eq!(home.files(), files);
    home.config(source);
    home.serve().march();
    assert_eq!(home.files(), seeded_home().files());
}

#[test]
fn a_half_done_split_in_a_calendar_that_a_rule_has_since_closed_is_left_alone() {
    let home = interrupted_split(1);
    let files = home.files();
    for access in ["read", "busy", "hidden"] {
        home.config(&format!("[access]\nPersonal = '{access}'"));
        drop(home.serve().call("get_today_schedule", json!({})));
        assert!(home.files() == files, "{access}");
    }
    home.config("");
    home.serve().march();
    assert_eq!(home.files(), seeded_home().files());
}

/// A limit on file size makes writes fail partway, as a full disk does, and needs no privileges.
#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_space_changes_nothing() {
    let home = seeded_home();
    home.put("s.ics", ics(&[&format!("{S}\nDESCRIPTION:{}", "x".repeat(3000))]));
    let files = home.files();
    let mut command = home.prepare(std::process::Command::new("sh"));
    command.args(["-c", "trap '' XFSZ; ulimit -f 2; exec \"$0\"", env!("CARGO_BIN_EXE_calendar-mcp-server")]);
    let mut server = Client::start(command);
    let id = server.id_on("2026-03-16");
    for kind in 0..4 {
        let (tool, arguments) = write_of_kind(kind, &id);
        assert_has(&server.error(tool, arguments), &["nothing was changed", "free space"]);
        assert_eq!((home.files(), pending(&home)), (files.clone(), false));
    }
}

/// The calendar is on a tiny file system of its own, so the journal is written and a later step meets the full disk.
#[cfg(target_os = "linux")]
#[test]
fn a_full_calendar_disk_takes_back_the_steps_that_fitted() {
    let home = seeded_home();
    let in_namespace = |script: &str| {
        let mut command = home.prepare(std::process::Command::new("unshare"));
        command.args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_calendar-mcp-server")]);
        command
    };
    let mount = "cp calendars/Personal/s.ics . && mount -t tmpfs -o size=8k none calendars/Personal && cp s.ics calendars/Personal";
    if !in_namespace(mount).output().is_ok_and(|output| output.status.success()) {
        return skipped("this system does not allow a private mount");
    }
    let mut server = Client::start(in_namespace(&format!("{mount} && exec \"$0\"")));
    let (old, id) = (state(&mut server), server.id_on("2026-03-16"));
    for kind in [0, 3] {
        let (tool, arguments) = write_of_kind(kind, &id);
        assert_has(&server.error(tool, arguments), &["nothing was changed", "No space left"]);
        assert_eq!((state(&mut server), pending(&home)), (old.clone(), false));
    }
    server.update_on("2026-03-16", json!({"scope": "all", "title": "This one fits"}));
}

#[test]
fn a_half_done_move_whose_original_was_edited_keeps_both_and_says_so() {
    let mut home = seeded_home();
    let moved = home.serve().update_on("2026-03-16", json!({"scope": "all", "calendar": "Second"}));
    let record = format!("{}.jsonl", text(&moved, "change"));
    std::fs::rename(home.path("journal").join(&record), home.path("journal/pending").join(&record)).unwrap();
    home.put("s.ics", ics(&[&S.replace("Sync", "Edited")]));
    for now in ["12:00", "12:09", "12:30"] {
        home.now = format!("2026-03-01T{now}:00Z");
        let listed = home.serve().ok("list_events", json!({"start_date": "2026-03-02"}));
        assert_eq!(column(items(&listed, "events"), "title"), ["Edited", "Sync"]);
        assert_has(&warnings(&listed), &[text(&moved, "change"), "\"Sync\" may be there twice"]);
    }
    let mut server = home.serve();
    let changes = server.ok("list_changes", json!({}));
    assert_eq!((text(&changes["changes"][0], "state"), &*warnings(&changes)), ("interrupted and half done", ""));
    server.undo(&moved);
    assert_eq!(column(&server.list("2026-03-02", 1), "title"), ["Edited"]);
}

#[cfg(unix)]
#[test]
fn a_folder_that_stays_locked_fails_its_own_write_and_holds_up_no_other() {
    let home = Home::new();
    let source = |name| format!("[[source]]\nname = '{name}'\ntype = 'folder'\npath = '{name}'\n");
    home.config(&(source("stuck") + &source("free")));
    ["stuck", "free"].iter().for_each(|name| std::fs::create_dir(home.path(name)).unwrap());
    let holder = std::fs::File::open(home.path("stuck")).unwrap();
    holder.lock().unwrap();
    let mut command = home.command();
    command.env("CALENDAR_MCP_LIMIT_SCALE", "0.3");
    let mut server = Client::start(command);
    for calendar in ["stuck", "free"] {
        let arguments = json!({"title": "x", "start": "2026-03-02", "calendar": calendar});
        server.send("tools/call", json!({"name": "create_event", "arguments": arguments}));
    }
    assert_eq!(outcome(&server.receive()).unwrap().0["event"]["calendar"], "free");
    assert_has(&outcome(&server.receive()).unwrap_err(), &["nothing was changed", "keeps it locked"]);
}

#[test]
fn a_call_sent_after_a_write_sees_it() {
    let home = Home::new();
    let mut server = home.serve();
    for number in 0..10 {
        server
            .send("tools/call", json!({"name": "create_event", "arguments": {"title": number, "start": "2026-03-02"}}));
        server.send("tools/call", json!({"name": "list_events", "arguments": {"start_date": "2026-03-02"}}));
    }
    let mut replies: Vec<_> = (0..20).map(|_| server.receive()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    for (number, pair) in replies.chunks(2).enumerate() {
        assert!(outcome(&pair[1]).unwrap().0["total"].as_u64() > Some(number as u64));
    }
}

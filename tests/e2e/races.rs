//! A sync tool, which takes no lock of ours, writes to a folder at the worst moment.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::*;

const TRIES: usize = 30;

/// Runs `write`, and replaces `a.ics` with `theirs` as soon as a scratch file appears beside it. Returns false if the
/// write was over too soon.
fn replacing_meanwhile(home: &Home, theirs: &str, write: impl FnOnce()) -> bool {
    let (folder, waiting, is_over) =
        (home.path("calendars/Personal"), home.write("theirs", theirs), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let sync = scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                if fs::read_dir(&folder)
                    .unwrap()
                    .flatten()
                    .any(|it| it.path().extension().is_some_and(|end| end == "tmp"))
                {
                    return fs::rename(&waiting, folder.join("a.ics")).is_ok();
                }
            }
            false
        });
        write();
        is_over.store(true, Ordering::Relaxed);
        sync.join().unwrap()
    })
}

#[test]
fn a_file_that_is_replaced_while_ours_is_being_flushed_keeps_its_edit() {
    // A large file takes long enough to write for the other program to get in.
    let event = |place: &str| {
        ics(&[&format!(
            "UID:a\nSUMMARY:Talk\nLOCATION:{place}\nDTSTART;VALUE=DATE:20260302\nX-A:{}",
            "x".repeat(200_000)
        )])
    };
    let mut with_both_edits = 0;
    for _ in 0..TRIES {
        let home = Home::new();
        home.put("a.ics", event("Old"));
        let mut server = home.serve();
        let id = server.id_on("2026-03-02");
        if replacing_meanwhile(&home, &event("Theirs"), || {
            drop(server.ok("update_event", json!({"id": id, "title": "Ours"})))
        }) {
            let now = server.event_on("2026-03-02");
            assert_eq!((&now["location"], home.files().len()), (&json!("Theirs"), 1));
            // If theirs came after our swap, it is simply the later write.
            with_both_edits += usize::from(now["title"] == "Ours");
        }
    }
    assert!(with_both_edits > 0, "the other program never got in before the swap");
}

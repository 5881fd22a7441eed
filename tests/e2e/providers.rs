//! What both system calendars do in the same way.

use calendar_mcp_server::cli::self_test;
use serde_json::json;

use crate::eventkit::on_mac;
use crate::outlook::with_outlook;
use crate::support::in_process::InProcess;
use crate::support::*;

fn on_each(test: impl Fn(&mut InProcess, &Home)) {
    let (mut mac, mut windows) = (on_mac(), with_outlook());
    test(&mut mac.tools, &mac.home);
    test(&mut windows.tools, &windows.home);
}

#[test]
fn the_self_test_passes_and_cleans_up() {
    on_each(|tools, _| {
        let calendars = tools.ok("list_calendars", json!({}));
        for calendar in [None, Some("Second")] {
            let findings = self_test::run(&tools.agenda, calendar).unwrap();
            assert!(findings.len() > 20 && findings.iter().all(|finding| finding.outcome.is_ok()), "{findings:#?}");
            assert_eq!(
                (tools.ok("list_calendars", json!({})), tools.list("2027-04-01", 31).len()),
                (calendars.clone(), 0)
            );
        }
    });
}

#[test]
fn import_names_what_is_lost_is_repeatable_and_exports_again() {
    let moved = "UID:s\nSUMMARY:Moved\nRECURRENCE-ID:20260316T130000Z\nDTSTART:20260317T130000Z\nDURATION:PT1H";
    let listed_dates = "UID:r\nDTSTART:20260305T130000Z\nRDATE:20260306T130000Z";
    let file = ics(&[
        &format!(
            "{S}\nEXDATE:20260309T130000Z\nATTACH:https://example.org/a\nORGANIZER:mailto:team@example.org\nATTENDEE:mailto:design@example.org"
        ),
        moved,
        listed_dates,
    ]);
    on_each(|tools, home| {
        let import = |tools: &InProcess, allow_loss| tools.import(&file, None, allow_loss);
        assert_has(&import(tools, false).unwrap_err().message, &["ATTACH", "the attendees"]);
        let receipt = import(tools, true).unwrap();
        let added =
            |receipt: &agenda::Receipt| receipt.imported[0].events.as_ref().map(|it| (it.added, it.already_there));
        assert_has(&receipt.imported[0].flaws.concat(), &["(UID r) is left out", "RDATE"]);
        assert_eq!(added(&receipt), Some((1, 0)));
        let expected = ["03-02 09:00-10:00 Sync", "03-17 09:00-10:00 Moved", "03-23 09:00-10:00 Sync"];
        assert_eq!(
            (tools.march(), added(&import(tools, true).unwrap())),
            (expected.map(str::to_owned).into(), Some((0, 1)))
        );

        home.write("copy.ics", tools.agenda.ask().export(&[]).unwrap().bytes);
        assert_eq!(home.serve_with(&["--source", "copy.ics"]).march(), expected);
        tools.ok("undo", json!({"change": receipt.change}));
        assert!(tools.march().is_empty());
    });
}

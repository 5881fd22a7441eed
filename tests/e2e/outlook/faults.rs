//! What other programs have reported of real Outlooks.

use jiff::civil::date;
use outlook_stand_in::{DATA_FILE, OrganizerRow, OtherCalendar, State, Stored, custom_zone};
use serde_json::json;

use super::{WithOutlook, connect, state_file, with_outlook};
use crate::cut_off;
use crate::support::in_process::InProcess;
use crate::support::*;

type Change = fn(&mut State);

fn march(subject: &mut impl Tools) -> (usize, String) {
    let listed = subject.ok("list_events", json!({"start_date": "2026-03-01", "days": 31}));
    (items(&listed, "events").len(), warnings(&listed))
}

#[test]
fn an_exception_that_cannot_be_opened_is_listed_and_only_writes_to_it_are_refused() {
    let mut subject = with_outlook();
    subject.seed(|stored| {
        let (day, mut edited) = (date(2026, 3, 9), stored.plain_occurrence(date(2026, 3, 10)));
        edited.texts.insert("Subject".into(), "Moved".into());
        stored.exceptions.insert(day, Some(edited));
        stored.inaccessible.insert(day);
    });
    let (count, warned) = march(&mut subject);
    assert_eq!(count, 4);
    assert_has(&warned, &["cannot open", "Sync", "2026-03-09"]);
    let found =
        subject.ok("search_events", json!({"query": "sync", "start_date": "2026-01-01", "end_date": "2026-12-31"}));
    assert_eq!(found["total"], 1);
    assert_has(&warnings(&found), &[&warned, "overlaps are not marked"]);

    subject.update_on("2026-03-16", json!({"scope": "this", "title": "x", "notify": true}));
    let before = subject.state().items.into_values().next().unwrap().exceptions;
    let touching_it = [
        ("2026-03-10", json!({"scope": "this", "title": "x"})),
        ("2026-03-02", json!({"scope": "all", "start": "2026-03-02T10:00"})),
        ("2026-03-23", json!({"scope": "following", "title": "x"})),
    ];
    for (day, change) in touching_it {
        let refusal = subject.refused_update_on(day, with(json!({"notify": true, "allow_loss": true}), change));
        assert_has(&refusal, &["cannot open", "2026-03-09"]);
    }
    let state = subject.state();
    assert_eq!((state.items.len(), &state.items.values().next().unwrap().exceptions), (1, &before));
}

#[test]
fn a_broken_item_folder_or_store_is_a_warning_beside_everything_else() {
    let faults: [(Change, usize, &str); 6] = [
        (|state| state.unlisted_stores.extend([DATA_FILE.to_owned()]), 8, "Outlook data file"),
        (|state| state.nameless_stores.extend([DATA_FILE.to_owned()]), 8, "Outlook data file"),
        (|state| state.broken_items.extend(state.items.keys().next().cloned()), 4, "an event is left out"),
        (|state| state.broken_folders.extend(["A1".to_owned()]), 8, "sufficient permission"),
        (|state| state.broken_folders.extend(["CB".to_owned()]), 8, "Second"),
        (|state| state.broken_stores.extend([DATA_FILE.to_owned()]), 8, "Network problems"),
    ];
    for (fault, count, cause) in faults {
        let mut subject = with_outlook();
        subject.seed(|_| {});
        subject.seed(|stored| stored.fields.texts.extend([("Subject".into(), "Other".into())]));
        subject.seed(|stored| *stored = Stored { is_mail: true, pattern: None, ..stored.clone() });
        subject.edit(fault);
        let (listed, warned) = march(&mut subject);
        assert_eq!(listed, count, "{cause}");
        assert_has(&warned, &[cause]);
        assert_eq!(subject.ok("search_events", json!({"query": "other"}))["total"], 1);
        subject.create(json!({"title": "x", "start": "2026-04-02T09:00"}));
    }
}

#[test]
fn a_store_that_is_back_is_read_again() {
    let mut subject = with_outlook();
    subject.edit(|state| state.broken_stores.extend([DATA_FILE.to_owned()]));
    assert_has(&march(&mut subject).1, &["left out"]);
    subject.edit(|state| state.broken_stores.clear());
    assert_eq!(march(&mut subject).1, "");
}

#[test]
fn the_organizer_is_no_attendee_wherever_outlook_lists_them_and_offline_too() {
    for row in [OrganizerRow::First, OrganizerRow::Last, OrganizerRow::Absent] {
        for is_offline in [false, true] {
            let mut subject = with_outlook();
            subject.seed(|stored| stored.fields.organizer_row = row);
            subject.edit(|state| (state.offline, state.lacks_smtp_property) = (is_offline, !is_offline));
            let changed = subject.update_on("2026-03-09", json!({"scope": "all", "title": "x", "notify": true}));
            assert_eq!(changed["mailed"], json!(["design@example.org"]));
            assert_eq!(warnings(&changed).contains("waits in its Outbox"), is_offline);
            assert_has(&subject.event_on("2026-03-09")["organizer"].to_string(), &["Me"]);
        }
    }
}

#[test]
fn mail_leaves_an_outlook_that_has_no_window() {
    let mut subject = with_outlook();
    subject.edit(|state| state.is_closed = true);
    subject.create(json!({"title": "x", "start": "2026-03-02T09:00", "attendees": "lab@example.com", "notify": true}));
    assert_eq!(subject.state().sent, ["request lab@example.com"]);
}

#[test]
fn ids_hold_however_outlook_spells_them_and_after_it_restarts() {
    let mut subject = with_outlook();
    subject.edit(|state| state.folder_ids_vary = true);
    let calendars = subject.ok("list_calendars", json!({}));
    assert_eq!(column(items(&calendars, "calendars"), "name"), ["Kalender", "Second", "Aufgaben"]);
    let created = subject.create(json!({"title": "x", "start": "2026-03-02T09:00"}));
    subject.edit(|state| {
        state.session += 1;
        state.items.values_mut().for_each(|stored| stored.is_sparse = true);
    });
    assert_eq!(json!(subject.id_on("2026-03-02")), created["id"]);
    subject.undo(&created);
    assert!(subject.march().is_empty());
}

#[test]
fn a_yearly_interval_is_right_in_either_unit() {
    for (in_years, years) in [(false, 1), (false, 2), (true, 1), (true, 2)] {
        let mut subject = with_outlook();
        subject.edit(|state| state.takes_yearly_interval_in_years = in_years);
        subject.create(
            json!({"title": "x", "start": "2026-03-02", "recurrence": format!("FREQ=YEARLY;INTERVAL={years}")}),
        );
        assert_eq!(subject.state().items.into_values().next().unwrap().pattern.unwrap().interval, 12 * years);
    }
}

#[test]
fn an_outlook_that_is_not_in_use_is_not_started() {
    let unused: [(Change, &str); 3] = [
        (|state| state.lacks_profile = true, "never been set up"),
        (|state| (state.prefers_new, state.is_closed) = (true, true), "switched to new Outlook"),
        (|state| (state.lacks_classic, state.has_new) = (true, true), "only new Outlook"),
    ];
    for (set_up, cause) in unused {
        let mut subject = with_outlook();
        subject.edit(set_up);
        assert_has(&subject.error("list_calendars", json!({})), &[cause, "account add microsoft"]);
    }
    let mut side_by_side = with_outlook();
    side_by_side.edit(|state| state.prefers_new = true);
    assert!(side_by_side.march().is_empty());
}

impl cut_off::Mortal for WithOutlook<InProcess> {
    fn die_after(&mut self, writes: Option<u32>) {
        self.edit(|state| state.writes_before_death = writes);
    }

    fn share_its_fate(&mut self) {
        let file = state_file(&self.home);
        self.tools.is_killed.get_or_init(|| Box::new(move || State::load(&file).writes_before_death == Some(0)));
    }

    fn restart_at(&mut self, now: &str) {
        self.home.now = now.to_owned();
        self.tools = connect(&self.home, true);
    }
}

#[test]
fn a_write_that_is_cut_off_at_any_call_ends_whole_or_not_at_all() {
    cut_off::at_every_call(with_outlook);
}

#[test]
fn a_series_in_a_zone_without_a_name_keeps_its_own_clock() {
    let in_zone = |rules: &str| {
        let subject = with_outlook();
        subject.seed(|stored| {
            stored.fields.zone = custom_zone("Customized Time Zone", rules);
            (stored.fields.start, stored.fields.end) =
                ("2026-03-02T08:00:00Z".parse().unwrap(), "2026-03-02T09:00:00Z".parse().unwrap());
        });
        subject
    };
    let mut subject = in_zone("CET-1CEST,M3.5.0,M10.5.0/3");
    let listed = subject.march();
    assert_eq!(listed[..2], ["03-02 03:00-04:00 Sync", "03-09 04:00-05:00 Sync"]);
    assert_eq!(subject.event_on("2026-03-09")["start"], "2026-03-09T04:00:00-04:00");
    subject.update_on("2026-03-16", json!({"scope": "this", "title": "x", "notify": true}));
    assert_eq!(subject.march()[2], "03-16 04:00-05:00 x");

    let mut unknown = in_zone("AAA-1BBB,M5.2.0,M8.2.0");
    assert_eq!(unknown.march(), listed);
    assert_has(
        &unknown.refused_update_on("2026-03-16", json!({"scope": "this", "title": "x"})),
        &["time zone of its own"],
    );
}

#[test]
fn a_moved_occurrence_is_listed_whatever_filters_take_it_for() {
    let mut subject = with_outlook();
    subject.seed(|stored| {
        drop(stored.exceptions.insert(date(2026, 3, 9), Some(stored.plain_occurrence(date(2026, 3, 10)))))
    });
    subject.edit(|state| state.filters_take_exceptions_as_single = true);
    assert_eq!(subject.march()[1], "03-10 09:00-10:00 Sync");
}

#[test]
fn a_lunar_series_is_listed_where_outlook_has_it_and_never_read_as_gregorian() {
    for kind in [6, 15] {
        let mut subject = with_outlook();
        subject.seed(|stored| {
            let (pattern, days) = (stored.pattern.as_mut().unwrap(), [date(2026, 3, 2), date(2027, 2, 19)].into());
            (pattern.kind, pattern.interval, pattern.month, pattern.day, pattern.last) = (5, 12, 3, 2, None);
            pattern.other_calendar = Some(OtherCalendar { kind, days });
        });
        let change = json!({"scope": "all", "start": "2027-02-19T10:00", "notify": true});
        assert_has(&subject.refused_update_on("2027-02-19", change), &["lunar"]);
        let found = subject.text("search_events", json!({"query": "Sync", "expand": true}));
        assert!(found.contains("lunar") && !found.contains("2027-03-02"), "{found}");
    }
}

#[test]
fn a_region_whose_dates_cannot_be_written_still_gets_a_filter() {
    let mut subject = with_outlook();
    subject.seed(|_| {});
    subject.edit(|state| state.takes_year_first_dates = true);
    subject.tools = connect(&subject.home, false);
    assert_eq!(subject.march().len(), 4);
    assert_has(&subject.state().last_filter, &["\"2026-02-02 00:00\"", "\"2026-04-04 00:00\""]);
}

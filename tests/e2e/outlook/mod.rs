//! The Outlook back end against a stand-in for the object model: here in process, and in `wine` through COM.

mod calls;
mod faults;
mod notes;
mod people;
mod tasks;

use std::path::PathBuf;

use jiff::civil::{date, time};
use outlook_stand_in::{CALENDAR, Fields, GermanWindows, Pattern, Recipient, State, Stored};
use serde_json::{Value, json};

use crate::contract::Subject;
use crate::support::in_process::InProcess;
use crate::support::*;

pub struct WithOutlook<T> {
    pub tools: T,
    pub home: Home,
}

pub fn state_file(home: &Home) -> PathBuf {
    home.path("outlook.json")
}

/// An Outlook that is busy now and then.
pub fn home_with_outlook() -> Home {
    let home = Home::new();
    let mut state = State { reject_every: 97, ..State::new() };
    state.add_default_task_folder();
    state.store(&state_file(&home));
    home
}

fn connect(home: &Home, is_exact: bool) -> InProcess {
    let file = state_file(home);
    let backend = backends::outlook::over(move || GermanWindows { file: file.clone(), is_exact });
    InProcess::new(home, vec![("system", backend)], |settings| settings.allow_mail = true)
}

pub fn with_outlook() -> WithOutlook<InProcess> {
    let home = home_with_outlook();
    WithOutlook { tools: connect(&home, true), home }
}

impl<T> WithOutlook<T> {
    pub fn state(&self) -> State {
        State::load(&state_file(&self.home))
    }

    pub fn edit(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        state.store(&state_file(&self.home));
    }

    /// Series S with its attendee, changed by `adjust`.
    pub fn seed(&self, adjust: impl FnOnce(&mut Stored)) {
        let mut fields = Fields::new("Eastern Standard Time", "2026-03-02T14:00:00Z".parse().unwrap());
        fields.end = "2026-03-02T15:00:00Z".parse().unwrap();
        fields.texts.extend([("Subject".into(), "Sync".into()), ("Categories".into(), "Blue".into())]);
        fields.numbers.extend([("MeetingStatus".into(), 1), ("ReminderMinutesBeforeStart".into(), 10)]);
        fields.recipients.push(Recipient {
            name: "Design".into(),
            address: "design@example.org".into(),
            kind: 2,
            response: 3,
        });
        let pattern = Pattern {
            kind: 1,
            interval: 1,
            weekdays: 2,
            first: date(2026, 3, 2),
            last: Some(date(2026, 3, 23)),
            time: time(9, 0, 0, 0),
            minutes: 60,
            ..Pattern::default()
        };
        let mut stored = Stored { folder: CALENDAR.into(), fields, pattern: Some(pattern), ..Stored::default() };
        adjust(&mut stored);
        self.edit(|state| {
            let id = state.new_id();
            state.items.insert(id, stored);
        });
    }
}

impl<T: Tools> Tools for WithOutlook<T> {
    fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, String), String> {
        let outcome = self.tools.call(tool, arguments);
        assert_eq!(self.state().traps, [""; 0]);
        outcome
    }
}

impl<T: Tools> Subject for WithOutlook<T> {
    fn tasks_lack(&self) -> &'static [&'static str] {
        &["time of day", "url", "priority medium", "two alarms", "parent"]
    }

    fn seed_meeting(&mut self) {
        self.seed(|_| {});
    }

    fn keeps_extras(&mut self, day: &str) -> bool {
        self.state().items.values().all(|stored| {
            stored.occurrence(day.parse().unwrap()).is_some_and(|fields| fields.texts["Categories"] == "Blue")
        })
    }
}

mod contract {
    crate::contract_suite!(Some(super::with_outlook()));
}

pub fn a_german_date_is_not_read_as_an_american_one<T: Tools>(subject: &mut WithOutlook<T>) {
    subject.create(json!({"title": "June", "start": "2026-06-10T09:00"}));
    subject.create(json!({"title": "October", "start": "2026-10-06T09:00", "recurrence": "FREQ=WEEKLY"}));
    assert_eq!(brief(&subject.list("2026-06-10", 1)), ["06-10 09:00-10:00 June"]);
    assert_eq!(brief(&subject.list("2031-01-07", 1)), ["01-07 09:00-10:00 October"]);
}

pub fn listing_reads_nothing_guarded<T: Tools>(subject: &mut WithOutlook<T>) {
    subject.seed_meeting();
    subject.update_on("2026-03-09", json!({"scope": "this", "start": "2026-03-10T09:00", "notify": true}));
    subject.edit(|state| state.guard_denies = true);
    assert_eq!(subject.march().len(), 4);
    let id = subject.id_on("2026-03-10");
    assert_has(&subject.error("get_event", json!({"id": id})), &["security guard", "Trust Center"]);
}

pub fn invitations_are_answered<T: Tools>(subject: &mut WithOutlook<T>) {
    subject.seed(|stored| {
        stored.fields.organizer = "team@example.org".into();
        stored.fields.numbers.extend([
            ("MeetingStatus".into(), 3),
            ("ResponseStatus".into(), 5),
            ("BusyStatus".into(), 1),
        ]);
    });
    let id = subject.id_on("2026-03-09");
    let accepted = subject.ok("respond_to_event", json!({"id": id, "response": "accepted", "scope": "all"}));
    assert_eq!((&accepted["mailed"], accepted["event"].get("status")), (&json!(["team@example.org"]), None));
    assert_ne!(accepted["id"], id, "Outlook replaces an accepted item");
    assert_eq!(
        subject.ok("respond_to_event", json!({"id": accepted["id"], "response": "accepted", "scope": "all"}))["unchanged"],
        true
    );
    assert_has(
        &subject.error("undo", json!({"change": accepted["change"], "notify": true})),
        &["cannot be taken back"],
    );

    let id = subject.id_on("2026-03-16");
    assert_eq!(
        subject.ok("respond_to_event", json!({"id": id, "response": "declined", "scope": "this"}))["event"]["status"],
        "declined"
    );
    assert_eq!(subject.march().len(), 3);
    subject.update_on("2026-03-02", json!({"scope": "all", "reminders": 5}));
    assert_eq!(subject.state().sent, ["reply 3 team@example.org", "reply 4 team@example.org"]);
    assert_has(
        &subject.refused_update_on("2026-03-02", json!({"scope": "all", "calendar": "Second"})),
        &["organizer's meeting"],
    );
}

#[macro_export]
macro_rules! outlook_suite {
    ($subject:expr) => {
        $crate::outlook_suite!($subject; a_german_date_is_not_read_as_an_american_one, listing_reads_nothing_guarded, invitations_are_answered);
    };
    ($subject:expr; $($case:ident),+) => {
        $(#[test]
        fn $case() {
            if let Some(mut subject) = $subject {
                $crate::outlook::$case(&mut subject);
            }
        })+
    };
}

mod traps {
    crate::outlook_suite!(Some(super::with_outlook()));
}

#[test]
fn a_regional_format_that_cannot_say_the_date_is_not_used() {
    let home = home_with_outlook();
    a_german_date_is_not_read_as_an_american_one(&mut WithOutlook { tools: connect(&home, false), home });
}

#[test]
fn every_stores_calendars_but_not_the_discarded_ones() {
    let expected = json!([
        {"name": "Kalender", "account": "me@example.org", "access": "write", "default": true, "holds": "events"},
        {"name": "Second", "account": "Archiv", "access": "write", "holds": "events"},
        {"name": "Aufgaben", "account": "me@example.org", "access": "write", "default_for_tasks": true, "holds": "tasks"},
    ]);
    assert_eq!(with_outlook().ok("list_calendars", json!({}))["calendars"], expected);
}

#[test]
fn without_outlook_it_says_so() {
    let mut tools = connect(&Home::new(), true);
    assert_has(&tools.error("list_calendars", json!({})), &["Outlook", "account add microsoft"]);
}

#[test]
fn invitations_updates_and_cancellations_go_out_only_through_the_gate() {
    let mut subject = with_outlook();
    let meeting = json!({"title": "x", "start": "2026-03-02T09:00", "attendees": ["R&D; Lab <lab@example.com>"]});
    assert_has(&subject.error("create_event", meeting.clone()), &["lab@example.com", "notify"]);
    let id = subject.create(with(meeting, json!({"notify": true})))["id"].clone();
    assert_has(&subject.error("delete_event", json!({"id": id})), &["lab@example.com"]);
    subject.ok("update_event", json!({"id": id, "location": "Room 2", "notify": true}));
    subject.ok("delete_event", json!({"id": id, "notify": true}));
    assert_eq!(subject.state().sent, ["request lab@example.com", "request lab@example.com", "cancel lab@example.com"]);
}

#[test]
fn rules_are_stored_exactly_or_refused_by_name() {
    let held = [
        ("2026-03-06", "FREQ=DAILY;BYDAY=MO,TU,WE,TH,FR", "2026-03-07", "03-09"),
        ("2026-01-31", "FREQ=MONTHLY;BYMONTHDAY=-1", "2026-02-01", "02-28"),
        ("2026-01-30", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "2026-05-01", "05-29"),
        ("2026-11-26", "FREQ=YEARLY;BYMONTH=11;BYDAY=4TH", "2027-11-01", "11-25"),
        ("2026-03-31", "FREQ=YEARLY;INTERVAL=2", "2028-03-01", "03-31"),
    ];
    for (start, rule, from, next) in held {
        let mut subject = with_outlook();
        let event = json!({"title": "x", "start": start, "recurrence": rule});
        subject.create(event.clone());
        assert_eq!(
            (&subject.create(event)["duplicate"], &text(&subject.list(from, 31)[0], "start")[5..]),
            (&json!(true), next),
            "{rule}"
        );
    }
    let mut subject = with_outlook();
    let refused = [
        (json!({"start": "2026-03-31", "recurrence": "FREQ=MONTHLY"}), "the recurrence FREQ=MONTHLY"),
        (json!({"recurrence": "FREQ=MONTHLY;BYMONTHDAY=2,16"}), "BYMONTHDAY=2,16"),
        (json!({"recurrence": "FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,MO"}), "the recurrence"),
        (json!({"reminders": [5, 10]}), "a second reminder"),
        (json!({"reminders": -540}), "after the start"),
        (json!({"url": "https://example.org"}), "url"),
        (json!({"title": "x".repeat(256)}), "255"),
    ];
    for (more, name) in refused {
        assert_has(
            &subject.error("create_event", with(json!({"title": "x", "start": "2026-03-02T09:00"}), more)),
            &["Outlook", name],
        );
    }
    assert!(subject.state().items.is_empty());
}

#[test]
fn a_series_on_the_31st_is_read_as_outlook_means_it() {
    let mut subject = with_outlook();
    subject.seed(|stored| {
        stored.pattern =
            Some(Pattern { kind: 2, day: 31, first: date(2026, 3, 31), last: None, ..stored.pattern.clone().unwrap() });
        stored.fields = stored.plain_occurrence(date(2026, 3, 31));
    });
    subject.update_on("2026-04-30", json!({"scope": "this", "title": "April", "notify": true}));
    assert_eq!(brief(&subject.list("2026-04-01", 30)), ["04-30 09:00-10:00 April"]);
}

#[test]
fn attachments_count_as_a_loss_and_a_refused_move_changes_nothing() {
    let mut subject = with_outlook();
    subject.seed(|stored| stored.fields.attachments = 1);
    let (id, before) = (subject.id_on("2026-03-09"), subject.march());
    assert_has(&subject.error("delete_event", json!({"id": id, "scope": "all", "notify": true})), &["its attachments"]);
    assert_has(
        &subject.error("update_event", json!({"id": id, "scope": "this", "start": "2026-03-17T09:00", "notify": true})),
        &["nothing was changed", "skips over"],
    );
    assert_eq!((subject.march(), subject.state().sent.len()), (before, 0));
}

#[test]
fn the_whole_tool_list_stays_small_with_replies() {
    let subject = with_outlook();
    let tools: Vec<_> =
        calendar_mcp_server::tools::listed(&subject.tools.agenda).map(|tool| json!(tool.definition())).collect();
    crate::definitions::check_all(&tools);
    insta::assert_json_snapshot!(
        "respond_to_event",
        tools.iter().find(|tool| tool["name"] == "respond_to_event").unwrap()
    );
}

//! The mail gate and the handling of failed steps, over a folder that behaves like a provider.

use std::sync::{Arc, Mutex};

use backends::{Folder, IcalBackend};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::*;
use serde_json::json;

use crate::support::in_process::InProcess;
use crate::support::*;

/// Mails every attendee of every item that it changes, and fails on request.
struct Provider {
    folder: IcalBackend<Folder>,
    sent: Mutex<Vec<String>>,
    /// How many more steps succeed, and how the next one then fails.
    fault: Mutex<Option<(usize, ErrorKind)>>,
}

impl Backend for Provider {
    fn capabilities(&self) -> Capabilities {
        Capabilities { sends_invitations: true, needs_window: true, ..self.folder.capabilities() }
    }

    fn recipients(&self, step: &Step, _: Timestamp) -> Result<Vec<Recipient>> {
        let text: String =
            step.before.iter().chain(&step.after).map(|state| unfolded(&String::from_utf8_lossy(&state.0))).collect();
        Ok(text
            .lines()
            .filter(|line| line.starts_with("ATTENDEE"))
            .map(|line| Recipient { address: line.rsplit(':').next().unwrap().to_owned(), is_certain: true })
            .collect())
    }

    fn apply(&self, step: &Step) -> Result<Option<Step>> {
        let mut fault = self.fault.lock().unwrap();
        match fault.take() {
            Some((0, kind)) => return Err(Error::new(kind, "the provider failed")),
            other => *fault = other.map(|(left, kind)| (left - 1, kind)),
        }
        self.sent.lock().unwrap().extend(self.recipients(step, Timestamp::MIN)?.into_iter().map(|each| each.address));
        self.folder.apply(step)
    }

    fn tasks(&self) -> &dyn model::TaskLists {
        self.folder.tasks()
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        self.folder.calendars()
    }
    fn occurrences(&self, calendar: &CalendarId, window: &Window) -> Result<Listing> {
        self.folder.occurrences(calendar, window)
    }
    fn search(&self, calendar: &CalendarId, query: &Query) -> Result<Listing> {
        self.folder.search(calendar, query)
    }
    fn get(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        self.folder.get(targets, viewer)
    }
    fn export(&self, calendar: &CalendarId) -> Result<Vec<Vec<u8>>> {
        self.folder.export(calendar)
    }
    fn plan(&self, write: Write<'_>, planned: &WorkingCopy, context: &Context) -> Result<Plan> {
        self.folder.plan(write, planned, context)
    }
    fn events_in(&self, state: &Snapshot, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        self.folder.events_in(state, targets, viewer)
    }
    fn privacy(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Privacy>> {
        self.folder.privacy(targets, viewer)
    }
    fn occurrences_in(&self, state: &Snapshot, calendar: &CalendarId, window: &Window) -> Result<Vec<Occurrence>> {
        self.folder.occurrences_in(state, calendar, window)
    }
    fn find(&self, step: &Step) -> Result<Vec<Stored>> {
        self.folder.find(step)
    }
    fn document(&self, target: &model::Locator, viewer: &TimeZone) -> Result<Option<Vec<u8>>> {
        self.folder.document(target, viewer)
    }
    fn add_calendar(&self, name: &str, beside: Option<&CalendarId>) -> Result<CalendarId> {
        self.folder.add_calendar(name, beside)
    }
    fn restyle_calendar(&self, calendar: &CalendarId, change: &model::Restyle) -> Result<()> {
        self.folder.restyle_calendar(calendar, change)
    }
    fn is_empty(&self, calendar: &CalendarId) -> Result<bool> {
        self.folder.is_empty(calendar)
    }
    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        self.folder.remove_calendar(calendar)
    }
    fn same_content(&self, calendar: &CalendarId, a: &Snapshot, b: &Snapshot) -> bool {
        self.folder.same_content(calendar, a, b)
    }
}

fn connect(home: &Home, allow_mail: bool) -> (InProcess, Arc<Provider>) {
    let folder = IcalBackend::new(Folder::built_in(home.path("calendars")), Vec::new());
    let provider = Arc::new(Provider { folder, sent: Mutex::default(), fault: Mutex::default() });
    (InProcess::new(home, vec![("cloud", provider.clone())], |settings| settings.allow_mail = allow_mail), provider)
}

fn meeting() -> String {
    ics(&[&format!("{S}\nATTENDEE:mailto:design@example.org")])
}

#[test]
fn every_mailing_write_needs_both_the_flag_and_the_config() {
    let home = Home::new();
    home.put("a.ics", meeting());
    home.write("calendars/Second/displayname", "Second");
    let (mut allowed, provider) = connect(&home, true);
    let (mut forbidden, forbidden_provider) = connect(&home, false);
    let id = allowed.id_on("2026-03-16");
    let invitation = json!({"title": "x", "start": "2026-03-05", "attendees": "design@example.org"});
    let writes = [
        ("create_event", invitation.clone()),
        ("update_event", json!({"id": id, "scope": "this", "title": "x"})),
        ("update_event", json!({"id": id, "scope": "following", "title": "x"})),
        ("update_event", json!({"id": id, "scope": "all", "calendar": "Second"})),
        ("delete_event", json!({"id": id, "scope": "all"})),
    ];
    let files = home.files();
    for (tool, arguments) in writes {
        let notifying = with(arguments.clone(), json!({"notify": true}));
        assert_has(&allowed.error(tool, arguments), &["design@example.org", "notify: true"]);
        assert_has(&forbidden.error(tool, notifying.clone()), &["design@example.org", "allow_mail"]);
        assert_eq!((home.files(), provider.sent.lock().unwrap().len()), (files.clone(), 0));

        let written = allowed.ok(tool, notifying);
        assert_eq!(written["mailed"], json!(["design@example.org"]));
        assert_has(&allowed.error("undo", json!({"change": written["change"]})), &["design@example.org"]);
        allowed.ok("undo", json!({"change": written["change"], "notify": true}));
        provider.sent.lock().unwrap().clear();
    }
    let half_agreed =
        json!({"events": [with(invitation.clone(), json!({"notify": true})), with(invitation, json!({"title": "y"}))]});
    assert_has(&allowed.error("create_events", half_agreed), &["notify: true"]);
    let import = allowed.import(&meeting(), Some("Second"), false);
    assert_has(&import.unwrap_err().message, &["design@example.org"]);
    assert!(forbidden_provider.sent.lock().unwrap().is_empty() && provider.sent.lock().unwrap().is_empty());
}

#[test]
fn a_split_whose_second_step_fails_is_taken_back() {
    let home = Home::new();
    home.put("a.ics", ics(&[S]));
    let (files, (mut tools, provider)) = (home.files(), connect(&home, false));
    *provider.fault.lock().unwrap() = Some((1, ErrorKind::Unavailable));
    assert_has(
        &tools.refused_update_on("2026-03-16", json!({"scope": "following", "title": "x"})),
        &["nothing was changed", "the provider failed"],
    );
    assert_eq!((home.files(), tools.ok("list_changes", json!({}))["changes"].clone()), (files, json!([])));
}

#[test]
fn recovery_never_mails() {
    let mut home = Home::new();
    home.put("a.ics", meeting());
    let (files, (mut tools, provider)) = (home.files(), connect(&home, true));
    *provider.fault.lock().unwrap() = Some((1, ErrorKind::OutcomeUnknown));
    assert_has(
        &tools.refused_update_on("2026-03-16", json!({"scope": "following", "title": "x", "notify": true})),
        &["outcome is unknown"],
    );
    provider.sent.lock().unwrap().clear();

    let half_done = tools.ok("list_changes", json!({}))["changes"][0]["change"].clone();
    assert_eq!((home.files().len(), provider.sent.lock().unwrap().len()), (2, 0));
    assert_has(&tools.error("undo", json!({"change": half_done, "notify": true})), &["may still arrive"]);
    home.now = "2026-03-01T12:10:00Z".into();
    let (mut tools, provider) = connect(&home, true);
    assert_has(&warnings(&tools.ok("get_today_schedule", json!({}))), &["\"Sync\" may be there twice"]);
    assert_eq!((home.files().len(), provider.sent.lock().unwrap().len()), (2, 0));
    tools.ok("undo", json!({"change": half_done, "notify": true}));
    assert_eq!(home.files(), files);
}

#[test]
fn a_back_end_that_needs_a_window_searches_two_years_each_way_and_says_so() {
    let home = Home::new();
    home.put("a.ics", ics(&[S, "UID:old\nSUMMARY:Sync\nDTSTART;VALUE=DATE:20240101"]));
    let (mut tools, _) = connect(&home, false);
    let found = tools.ok("search_events", json!({"query": "sync"}));
    assert_eq!((&found["total"], text(&found["events"][0], "id").len()), (&json!(1), 32));
    assert_has(&warnings(&found), &["cloud", "2024-02-29", "2028-03-01"]);
    assert_eq!(
        tools.ok("search_events", json!({"query": "sync", "start_date": "2020-01-01", "end_date": "2030-01-01"}))["total"],
        2
    );
}

#[test]
fn consent_is_for_the_people_that_were_shown() {
    let home = Home::new();
    home.put("a.ics", meeting());
    let (mut tools, provider) = connect(&home, true);
    let deletion = json!({"changes": {"id": tools.id_on("2026-03-16"), "scope": "all", "delete": true}});
    assert_eq!(
        tools.ok("change_events", with(deletion.clone(), json!({"preview": true})))["would_mail"],
        json!(["design@example.org"])
    );
    home.put("a.ics", meeting().replace("ATTENDEE", "ATTENDEE:mailto:board@example.org\r\nATTENDEE"));
    let agreed = with(deletion, json!({"notify": true}));
    assert_has(&tools.error("change_events", agreed.clone()), &["in the meantime", "board@example.org"]);
    assert!(provider.sent.lock().unwrap().is_empty());
    assert_eq!(tools.ok("change_events", agreed)["mailed"], json!(["board@example.org", "design@example.org"]));
}

#[test]
fn a_batch_whose_last_step_fails_or_stays_unanswered_is_taken_back() {
    for kind in [ErrorKind::Unavailable, ErrorKind::OutcomeUnknown] {
        let home = Home::new();
        (2..6)
            .for_each(|day| drop(home.put(&format!("{day}.ics"), ics(&[&format!("UID:{day}\nDTSTART:2026030{day}")]))));
        let (files, (mut tools, provider)) = (home.files(), connect(&home, false));
        let deletions: Vec<_> =
            tools.list("2026-03-01", 31).iter().map(|event| json!({"id": event["id"], "delete": true})).collect();
        *provider.fault.lock().unwrap() = Some((3, kind));
        tools.error("change_events", json!({"changes": deletions}));
        assert_eq!((home.files(), tools.ok("list_changes", json!({}))["changes"].clone()), (files, json!([])));
    }
}

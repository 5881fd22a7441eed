//! How many calls cross to Outlook's process, each of which takes a millisecond or more.

use jiff::ToSpan;
use jiff::civil::{Date, date};
use outlook_stand_in::{CALENDAR, Calls, Fields, Folder, MAILBOX, Pattern, Recipient, State, Stored, take_calls, zone};
use serde_json::{Value, json};

use super::{WithOutlook, state_file, with_outlook};
use crate::support::in_process::InProcess;
use crate::support::*;

/// With eight of forty colleagues, and notes that are too long for a table.
fn meeting(number: usize, day: Date) -> Stored {
    let start = zone("Eastern Standard Time").to_timestamp(day.at(9 + (number % 8) as i8, 0, 0, 0)).unwrap();
    let mut fields = Fields::new("Eastern Standard Time", start);
    let notes = format!("{} Ticket-{number}x", "Join the call. ".repeat(30));
    fields.texts.extend([("Subject".into(), format!("Topic{}", number % 25)), ("Body".into(), notes)]);
    fields.numbers.insert("MeetingStatus".into(), 1);
    let colleague = |desk| Recipient {
        name: format!("Team {desk}"),
        address: format!("desk{desk}@example.org"),
        kind: 1,
        response: 3,
    };
    fields.recipients = (0..8).map(|seat| colleague((number + seat) % 40)).collect();
    Stored { folder: CALENDAR.into(), fields, ..Stored::default() }
}

/// Its second week is edited.
fn weekly(number: usize, first: Date) -> Stored {
    let mut stored = meeting(number, first);
    let (weekdays, time) =
        (1 << first.weekday().to_sunday_zero_offset(), jiff::civil::time(9 + (number % 8) as i8, 0, 0, 0));
    stored.pattern = Some(Pattern { kind: 1, interval: 1, weekdays, first, time, minutes: 30, ..Pattern::default() });
    let mut edited = stored.plain_occurrence(first + 7.days());
    edited.texts.insert("Location".into(), format!("Annex-{number}x"));
    stored.exceptions.insert(first + 7.days(), Some(edited));
    stored
}

/// In a mailbox of 200 folders.
fn holding(items: impl Iterator<Item = Stored>) -> WithOutlook<InProcess> {
    let subject = with_outlook();
    subject.edit(|state| {
        for stored in items {
            let id = state.new_id();
            state.items.insert(id, stored);
        }
        (0..200).for_each(|_| add_folder(state, "A1", "Mail", false));
    });
    subject
}

fn add_folder(state: &mut State, parent: &str, name: &str, is_calendar: bool) {
    let id = state.new_id();
    state.folders.push(Folder { id, store: MAILBOX.into(), parent: parent.into(), name: name.into(), is_calendar });
}

fn counted(subject: &mut WithOutlook<InProcess>, tool: &str, arguments: Value) -> (Value, Calls) {
    take_calls(&state_file(&subject.home));
    let result = subject.ok(tool, arguments.clone());
    let calls = take_calls(&state_file(&subject.home));
    println!("{tool} {arguments}: {calls:?}");
    (result, calls)
}

#[test]
fn a_month_of_300_events_and_no_second_walk() {
    let day = |number: usize, days: usize| date(2026, 3, 4) + ((number % days) as i64).days();
    let singles = (0..140).map(|number| meeting(number, day(number, 28)));
    let mut subject = holding(singles.chain((0..40).map(|number| weekly(number, day(number, 7)))));
    assert!(counted(&mut subject, "list_calendars", json!({})).1.folder_walks > 200);
    let (month, calls) = counted(&mut subject, "list_events", json!({"start_date": "2026-03-01", "days": 31}));
    assert_eq!((&month["total"], calls.folder_walks, calls.guarded), (&json!(300), 0, 0));
    assert!(calls.all <= 3_000);

    subject.edit(|state| {
        add_folder(state, CALENDAR, "New", true);
        state.folders.iter_mut().filter(|folder| folder.name == "Second").for_each(|it| it.name = "Renamed".into());
    });
    let names =
        |subject: &mut WithOutlook<_>| column(items(&subject.ok("list_calendars", json!({})), "calendars"), "name");
    assert_eq!(names(&mut subject), ["Kalender", "New", "Renamed", "Aufgaben"]);
    subject.edit(|state| state.folders.retain(|folder| folder.name != "Renamed"));
    assert_eq!(names(&mut subject), ["Kalender", "New", "Aufgaben"]);
    // Inside another calendar, and beside the default one.
    subject.edit(|state| {
        let new = state.folders.iter().find(|folder| folder.name == "New").unwrap().id.clone();
        add_folder(state, &new, "Nested", true);
    });
    assert_eq!(names(&mut subject).len(), 4);
    subject.edit(|state| {
        let root = state.folders.iter().find(|folder| folder.id == CALENDAR).unwrap().parent.clone();
        add_folder(state, &root, "Beside", true);
    });
    assert_eq!(names(&mut subject).len(), 5);
}

#[test]
fn a_search_of_2000_meetings() {
    let day = |number: usize| date(2025, 3, 1) + ((number % 700) as i64).days();
    let kind = |number| if number < 100 { weekly } else { meeting };
    let mut subject = holding((0..2_000).map(|number| kind(number)(number, day(number))));
    subject.ok("list_calendars", json!({}));
    // A word that is in every one has each series read too.
    let searches = [
        ("topic7", 80),
        ("ticket-1234x", 1),
        ("annex-5x", 1),
        // Topic3 with a first seat at desk 38 or 3, each once in 200.
        ("desk3@example.org topic3", 20),
        ("o'%", 0),
        ("join", 2_000),
    ];
    for (query, total) in searches {
        let (found, calls) = counted(&mut subject, "search_events", json!({"query": query}));
        assert_eq!(found["total"], total, "{query}");
        assert!(calls.all <= 5_000 && calls.folder_walks == 0, "{query}");
    }
}

#[test]
fn a_read_that_is_given_up_frees_outlook_for_the_next() {
    let subject = holding((0..40).map(|number| weekly(number, date(2026, 3, 2))));
    let file = state_file(&subject.home);
    let backend =
        backends::outlook::over(move || outlook_stand_in::GermanWindows { file: file.clone(), is_exact: true });
    let calendar = backend.calendars().unwrap().remove(0).id;
    subject.edit(|state| state.delay_micros = 1_000);
    take_calls(&state_file(&subject.home));
    let march = model::Window::of_days(date(2026, 3, 1), 31, jiff::tz::TimeZone::UTC);
    let hurried = model::RequestContext::default().within(std::time::Duration::from_millis(100));
    assert!(hurried.run(|| backend.occurrences(&calendar, &march)).is_err());
    backend.calendars().unwrap();
    assert!(take_calls(&state_file(&subject.home)).all < 200);
}

//! What Outlook has stored, and the switches by which a test makes it misbehave.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{BodyKind, Task};

pub const ME: &str = "me@example.org";
pub const CALENDAR: &str = "CA";
pub const SECOND_CALENDAR: &str = "CB";
pub const TRASH: &str = "DE";
pub const OUTBOX: &str = "A2";
/// The store on Exchange, with [`CALENDAR`].
pub const MAILBOX: &str = "AA";
/// The store with [`SECOND_CALENDAR`].
pub const DATA_FILE: &str = "BB";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The computer's, as a Windows id.
    pub zone: String,
    pub folders: Vec<Folder>,
    /// The ids of those `folders` that are for tasks.
    #[serde(default)]
    pub task_folders: BTreeSet<String>,
    pub items: BTreeMap<String, Stored>,
    pub last_id: u32,
    /// Whom the address book finds by name, and whose free/busy data there is.
    pub colleagues: Vec<Colleague>,
    /// Each mail, as `request`, `cancel`, `reply N`, `task update` or `task report`, and its recipient. A reply's text
    /// follows after `: `.
    pub sent: Vec<String>,
    /// Mail that has not left yet, in the same form.
    pub outbox: Vec<String>,
    pub traps: Vec<String>,
    /// It has a file of its own, so that a read does not write the whole state.
    #[serde(skip)]
    pub last_filter: String,
    /// Whether the security guard says no.
    pub guard_denies: bool,
    /// One call in this many is rejected as busy.
    pub reject_every: u32,
    /// What each call takes.
    pub delay_micros: u64,
    /// Counts down with each call that writes or sends. While it is zero, every call and connection fails.
    pub writes_before_death: Option<u32>,
    /// Guards every `Columns.Add`, as the list of protected members reads, and not only those for notes and people.
    pub guard_covers_all_columns: bool,
    /// Takes a yearly `Interval` in years, as documented, and not in months, as OGCS writes it.
    pub takes_yearly_interval_in_years: bool,
    /// Converts the columns `StartDate` and `DueDate` from UTC, as documented for all dates, though they have no zone.
    #[serde(default)]
    pub shifts_task_dates_in_tables: bool,
    /// Unconfirmed: a filter on an expanded collection takes changed occurrences for items that do not recur.
    pub filters_take_exceptions_as_single: bool,
    /// Unconfirmed: setting `DateCompleted` stores the date, and neither finishes nor reopens the task.
    pub date_completed_stands_alone: bool,
    /// Filters take `2026-03-01 00:00`. Jet reads the day before the month if it can, as on Spanish Windows
    /// [collero/winMCP, BUG-004]. Unconfirmed: that DASL does not.
    pub takes_year_first_dates: bool,
    /// Unconfirmed: `RTFBody` gives no array for an empty body. CalDavSynchronizer allows for that.
    #[serde(default)]
    pub empty_bodies_lack_rtf: bool,
    /// Keys of items whose properties all throw, but for `Class` and `EntryID`. Their table rows are sound.
    pub broken_items: BTreeSet<String>,
    /// Folders whose items and subfolders cannot be had.
    pub broken_folders: BTreeSet<String>,
    /// Stores that cannot be opened.
    pub broken_stores: BTreeSet<String>,
    /// Unconfirmed: stores for which even `Stores.Item` throws.
    pub unlisted_stores: BTreeSet<String>,
    /// Unconfirmed: stores whose `DisplayName` throws.
    pub nameless_stores: BTreeSet<String>,
    /// Mail waits, and looking up a colleague throws.
    pub offline: bool,
    /// Looking up a colleague gives Nothing, offline or not.
    pub lookups_give_nothing: bool,
    /// No recipient has PR_SMTP_ADDRESS.
    pub lacks_smtp_property: bool,
    /// A folder that is had as a default folder or a parent has another entry id than in the tree.
    pub folder_ids_vary: bool,
    /// Another number is another run of Outlook, in which the ids from earlier tables are void.
    pub session: u8,
    /// The user has not opened Outlook, so automation starts it without a window.
    pub is_closed: bool,
    pub lacks_classic: bool,
    pub lacks_profile: bool,
    pub has_new: bool,
    /// It keeps automation out only if classic Outlook `is_closed`.
    pub prefers_new: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Colleague {
    pub name: String,
    pub address: String,
    /// `None` if they publish no free/busy data.
    pub busy: Option<Vec<Busy>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Busy {
    pub start: Timestamp,
    pub end: Timestamp,
    /// An `OlBusyStatus`.
    pub status: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Folder {
    pub id: String,
    pub store: String,
    /// A root's is its store.
    pub parent: String,
    pub name: String,
    pub is_calendar: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stored {
    pub folder: String,
    pub fields: Fields,
    pub pattern: Option<Pattern>,
    /// By original day in the series' zone; `None` is deleted.
    pub exceptions: BTreeMap<Date, Option<Fields>>,
    /// Days of exceptions that are not deleted, yet cannot be opened through the pattern [OGCS#42, #442, #1895].
    pub inaccessible: BTreeSet<Date>,
    /// As another program might write it: without zone definitions, and without most properties that are false or zero.
    pub is_sparse: bool,
    /// A mail that was dropped into the folder.
    pub is_mail: bool,
    /// Makes it a task, and not an appointment.
    #[serde(default)]
    pub task: Option<Task>,
    pub modified: Timestamp,
    /// Its key before it was replaced, from which its global id is made.
    pub first_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fields {
    pub texts: BTreeMap<String, String>,
    pub numbers: BTreeMap<String, i32>,
    #[serde(default)]
    pub body_kind: BodyKind,
    /// An exception's body was set, so it does not follow the series even if it is the same [PidLidFExceptionalBody].
    #[serde(default)]
    pub has_own_body: bool,
    pub start: Timestamp,
    pub end: Timestamp,
    /// A Windows id, or a [`custom_zone`].
    pub zone: String,
    /// Only if it differs from `zone`.
    pub end_zone: Option<String>,
    pub all_day: bool,
    pub reminder_set: bool,
    pub organizer: String,
    pub organizer_row: OrganizerRow,
    pub recipients: Vec<Recipient>,
    pub attachments: i32,
    /// File names for the first of the `attachments`. The others get numbered ones.
    pub attachment_names: Vec<String>,
}

/// Where a meeting's `Recipients` has the organizer. That depends on the program that made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum OrganizerRow {
    #[default]
    First,
    Last,
    Absent,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub name: String,
    pub address: String,
    pub kind: i32,
    pub response: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    pub kind: i32,
    /// In months for the yearly kinds.
    pub interval: i32,
    pub weekdays: i32,
    pub instance: i32,
    pub day: i32,
    pub month: i32,
    pub first: Date,
    pub last: Option<Date>,
    pub time: Time,
    pub minutes: i32,
    /// For the monthly and yearly kinds. `RecurrencePattern` has no member that tells of it.
    pub other_calendar: Option<OtherCalendar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherCalendar {
    /// A CalendarType, such as 6 for Hijri, 8 for Hebrew or 15 for Chinese lunar [MS-OXOCAL 2.2.1.44.1].
    pub kind: u16,
    /// Where the occurrences fall, in place of the days that the pattern seems to name.
    pub days: BTreeSet<Date>,
}

/// A zone that only its item knows. `rules` is a POSIX `TZ` value, such as `CET-1CEST,M3.5.0,M10.5.0/3`.
pub fn custom_zone(id: &str, rules: &str) -> String {
    format!("{id}|{rules}")
}

/// The id and the rules of a [`custom_zone`].
pub(crate) fn custom_parts(zone: &str) -> Option<(&str, &str)> {
    zone.split_once('|')
}

pub fn zone(id: &str) -> TimeZone {
    custom_parts(id).map_or_else(|| model::zone::windows(id).unwrap(), |(_, rules)| TimeZone::posix(rules).unwrap())
}

/// When the clocks in `to` show what those in `from` show at `instant`.
fn rezoned(instant: Timestamp, from: &str, to: &str) -> Timestamp {
    zone(to).to_timestamp(zone(from).to_datetime(instant)).unwrap()
}

impl State {
    /// A mailbox in New York, and a data file with a calendar two folders down.
    pub fn new() -> Self {
        let folders = [
            ("A0", "AA", "AA", "Root", false),
            ("A1", "AA", "A0", "Inbox", false),
            (OUTBOX, "AA", "A0", "Outbox", false),
            (CALENDAR, "AA", "A0", "Kalender", true),
            (TRASH, "AA", "A0", "Deleted Items", false),
            ("DF", "AA", TRASH, "Discarded", true),
            ("B0", "BB", "BB", "Root", false),
            ("B1", "BB", "B0", "Projects", false),
            (SECOND_CALENDAR, "BB", "B1", "Second", true),
        ];
        let folders = folders.map(|(id, store, parent, name, is_calendar)| Folder {
            id: id.into(),
            store: store.into(),
            parent: parent.into(),
            name: name.into(),
            is_calendar,
        });
        Self { zone: "Eastern Standard Time".to_owned(), folders: folders.into(), ..Self::default() }
    }

    pub fn load(file: &Path) -> Self {
        let last_filter = std::fs::read_to_string(Self::filter_file(file)).unwrap_or_default();
        Self { last_filter, ..serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap() }
    }

    pub fn store(&self, file: &Path) {
        self.write(file);
    }

    /// Returns what it wrote.
    pub(crate) fn write(&self, file: &Path) -> Vec<u8> {
        let content = serde_json::to_vec(self).unwrap();
        std::fs::write(file, &content).unwrap();
        crate::meter::of(file).lock().unwrap().revision += 1;
        content
    }

    pub(crate) fn filter_file(file: &Path) -> PathBuf {
        file.with_extension("filter")
    }

    pub(crate) fn folder(&self, id: &str) -> Option<&Folder> {
        self.folders.iter().find(|folder| folder.id == id)
    }

    pub fn new_id(&mut self) -> String {
        self.last_id += 1;
        format!("0000E{:05X}", self.last_id)
    }

    pub fn local(&self, instant: Timestamp) -> DateTime {
        zone(&self.zone).to_datetime(instant)
    }
}

impl Fields {
    /// As Outlook makes a new appointment: busy, and with a reminder.
    pub fn new(zone: &str, start: Timestamp) -> Self {
        let numbers = [
            ("BusyStatus", 2),
            ("Sensitivity", 0),
            ("MeetingStatus", 0),
            ("ResponseStatus", 0),
            ("ReminderMinutesBeforeStart", 15),
        ];
        Self {
            texts: ["Subject", "Location", "Body", "Categories"].map(|name| (name.to_owned(), String::new())).into(),
            numbers: numbers.map(|(name, value)| (name.to_owned(), value)).into(),
            start,
            end: start + SignedDuration::from_mins(30),
            zone: zone.to_owned(),
            reminder_set: true,
            organizer: ME.to_owned(),
            ..Self::default()
        }
    }

    pub fn zone_of_end(&self) -> &str {
        self.end_zone.as_deref().unwrap_or(&self.zone)
    }

    /// The start keeps its wall time. Unconfirmed: that an end in the same zone goes with it.
    pub(crate) fn set_start_zone(&mut self, id: String) {
        let start = rezoned(self.start, &self.zone, &id);
        if self.end_zone.is_none() || self.end < start {
            self.end = start + self.start.duration_until(self.end);
        }
        self.end_zone.take_if(|end_zone| *end_zone == id);
        (self.start, self.zone) = (start, id);
    }

    /// The end keeps its wall time only for the organizer, and only if that is not before the start
    /// [AppointmentItem.EndTimeZone].
    pub(crate) fn set_end_zone(&mut self, id: String) {
        let end = rezoned(self.end, self.zone_of_end(), &id);
        if id != self.zone_of_end() && self.organizer == ME && end >= self.start {
            self.end = end;
        }
        self.end_zone = (id != self.zone).then_some(id);
    }
}

impl Pattern {
    /// Day by day, so that it shares nothing with the expander under test. Weeks begin on Sunday.
    pub fn days(&self) -> impl Iterator<Item = Date> + use<> {
        self.days_between(Date::MIN, Date::MAX)
    }

    pub(crate) fn days_between(&self, first: Date, last: Date) -> impl Iterator<Item = Date> + use<> {
        let (pattern, last) = (self.clone(), last.min(self.last.unwrap_or(last)));
        let days = first.max(self.first).series(jiff::Span::new().days(1));
        days.take_while(move |day| *day <= last).filter(move |day| pattern.has(*day))
    }

    fn has(&self, day: Date) -> bool {
        if let Some(calendar) = &self.other_calendar {
            return calendar.days.contains(&day);
        }
        let on_weekday = |day: Date| self.weekdays & (1 << day.weekday().to_sunday_zero_offset()) != 0;
        let days = (self.first.duration_until(day).as_hours() / 24) as i32;
        let months = i32::from(day.year() - self.first.year()) * 12 + i32::from(day.month())
            - if self.kind >= 5 { self.month } else { self.first.month().into() };
        match self.kind {
            0 => days % self.interval == 0,
            1 => {
                on_weekday(day)
                    && (days + i32::from(self.first.weekday().to_sunday_zero_offset())) / 7 % self.interval == 0
            }
            2 | 5 => months % self.interval == 0 && i32::from(day.day()) == self.day.min(day.days_in_month().into()),
            _ => {
                let candidates = || {
                    (1..=day.days_in_month())
                        .map(|number| Date::constant(day.year(), day.month(), number))
                        .filter(|day| on_weekday(*day))
                };
                months % self.interval == 0
                    && Some(day)
                        == if self.instance == 5 {
                            candidates().next_back()
                        } else {
                            candidates().nth(self.instance as usize - 1)
                        }
            }
        }
    }
}

impl Stored {
    /// The occurrence that the pattern has on `day`, before any exception.
    pub fn plain_occurrence(&self, day: Date) -> Fields {
        let (pattern, zone) = (self.pattern.as_ref().unwrap(), zone(&self.fields.zone));
        let (wall, length) = (day.to_datetime(pattern.time), SignedDuration::from_mins(pattern.minutes.into()));
        let start = zone.to_timestamp(wall).unwrap();
        Fields {
            start,
            end: if self.fields.all_day { zone.to_timestamp(wall + length).unwrap() } else { start + length },
            ..self.fields.clone()
        }
    }

    pub fn occurrence(&self, day: Date) -> Option<Fields> {
        self.exceptions.get(&day).cloned().unwrap_or_else(|| Some(self.plain_occurrence(day)))
    }
}

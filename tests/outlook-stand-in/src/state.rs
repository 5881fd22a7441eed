use std::collections::BTreeMap;
use std::path::Path;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub const ME: &str = "me@example.org";
pub const CALENDAR: &str = "CA";
pub const SECOND_CALENDAR: &str = "CB";
pub const TRASH: &str = "DE";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The computer's, as a Windows id.
    pub zone: String,
    pub folders: Vec<Folder>,
    pub items: BTreeMap<String, Stored>,
    pub last_id: u32,
    /// Each mail, as `request`, `cancel` or `reply N`, and its recipient.
    pub sent: Vec<String>,
    pub traps: Vec<String>,
    pub last_filter: String,
    /// Whether the security guard says no.
    pub guard_denies: bool,
    /// One call in this many is rejected as busy.
    pub reject_every: u32,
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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fields {
    pub texts: BTreeMap<String, String>,
    pub numbers: BTreeMap<String, i32>,
    pub start: Timestamp,
    pub end: Timestamp,
    pub zone: String,
    pub all_day: bool,
    pub reminder_set: bool,
    pub organizer: String,
    pub recipients: Vec<Recipient>,
    pub attachments: i32,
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
}

pub fn zone(id: &str) -> TimeZone {
    model::zone::windows(id).unwrap()
}

impl State {
    /// A mailbox in New York, and a data file with a calendar two folders down.
    pub fn new() -> Self {
        let folders = [
            ("A0", "AA", "AA", "Root", false),
            ("A1", "AA", "A0", "Inbox", false),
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
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
    }

    pub fn store(&self, file: &Path) {
        std::fs::write(file, serde_json::to_vec(self).unwrap()).unwrap();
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
}

impl Pattern {
    /// Day by day, so that it shares nothing with the expander under test. Weeks begin on Sunday.
    pub fn days(&self) -> impl Iterator<Item = Date> + use<> {
        let pattern = self.clone();
        self.first
            .series(jiff::Span::new().days(1))
            .take_while(move |day| pattern.last.is_none_or(|last| *day <= last))
            .filter({
                let pattern = self.clone();
                move |day| pattern.has(*day)
            })
    }

    fn has(&self, day: Date) -> bool {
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

//! The one type that says what becomes of an event, a task or a calendar.

use jiff::Timestamp;
use jiff::civil::Date;
use model::{Attendee, Scope, Times};
use serde::{Deserialize, Serialize};

use crate::access::gate::BUSY;
use crate::preferences::Preference;

/// One way in which one item changes. A series has an effect for each set of its occurrences that fare alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub kind: ItemKind,
    /// Absent for what appears. One occurrence stands for all in `reach`.
    pub before: Option<Outline>,
    /// Absent for what goes.
    pub after: Option<Outline>,
    pub changed: Vec<FieldChange>,
    /// The other fields of what is new, or of what a new guest is sent.
    pub revealed: Vec<FieldChange>,
    /// Which of a series' occurrences it reaches, where there is a word for that.
    pub scope: Option<Scope>,
    /// Present if it reaches several occurrences.
    pub reach: Option<Reach>,
    /// The texts that some of those had of their own, and that `changed` therefore does not show.
    pub overwritten: Vec<Overwritten>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overwritten {
    /// Of the first occurrence that had it.
    pub day: Date,
    /// How many had it.
    pub count: usize,
    pub change: FieldChange,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    #[default]
    Event,
    Task,
    Calendar,
    Preferences,
}

impl ItemKind {
    /// Whether it is something in a calendar.
    pub fn is_content(self) -> bool {
        matches!(self, Self::Event | Self::Task)
    }
}

/// Enough of an item to recognize it by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub title: String,
    /// For a task, when it is due.
    pub times: Option<Times>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub location: String,
    /// For a calendar, its account.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub calendar: String,
    /// Only for a calendar.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
}

/// The occurrences of an effect: as they were, or if they only appear, as they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    /// How many there are, and the day of the last. `None` if they have no end.
    pub end: Option<(usize, Date)>,
    pub first: Date,
    pub rule: Option<String>,
    pub includes_past: bool,
    /// Whether they come or go with a new rule while the series goes on for ever, so that they are only some of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_difference_of_rules: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldChange {
    pub field: Field,
    pub before: Value,
    pub after: Value,
}

/// In the order in which they are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Title,
    Start,
    End,
    Due,
    AllDay,
    Done,
    TimeZone,
    EndTimeZone,
    SkippedDates,
    Color,
    Categories,
    MeetingUrl,
    Calendar,
    Location,
    Notes,
    Url,
    Priority,
    Reminders,
    Recurrence,
    Availability,
    Private,
    Attendees,
    Attachments,
    Status,
    Kind,
    Response,
    Comment,
    ProposedStart,
    Parent,
    EstimateMinutes,

    #[serde(untagged)]
    Preference(Preference),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    /// The journal's notes say only that a field has changed.
    Unknown,
    Text(String),
    Flag(bool),
    Moment(Timestamp),
    Days(Vec<Date>),
    /// Before the start, or before a task is due.
    Minutes(Vec<i64>),
    Words(Vec<String>),
    People(Vec<Attendee>),
}

impl Value {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Unknown | Self::Moment(_) => false,
            Self::Text(text) => text.trim().is_empty(),
            Self::Flag(is_set) => !is_set,
            Self::Days(days) => days.is_empty(),
            Self::Minutes(minutes) => minutes.is_empty(),
            Self::Words(words) => words.is_empty(),
            Self::People(people) => people.is_empty(),
        }
    }
}

impl Field {
    /// Whether a "Busy" entry shows it too.
    fn is_never_private(self) -> bool {
        matches!(self, Self::Start | Self::End | Self::AllDay | Self::Calendar)
    }

    /// Whether an [`Outline`] shows it.
    pub fn is_outlined(self) -> bool {
        self.is_never_private() || matches!(self, Self::Title | Self::Location | Self::Due)
    }
}

impl FieldChange {
    /// Whether it wipes out something that a person has written.
    fn blanks(&self) -> bool {
        use Field::{Attachments, Attendees, Categories, Due, Location, Notes, Reminders, Title, Url};
        let has_words = |value: &Value| matches!(value, Value::Text(text) if text.contains(char::is_alphanumeric));
        match self.field {
            Title | Location | Notes | Url => has_words(&self.before) && !has_words(&self.after),
            Attendees | Attachments | Categories | Reminders | Due => self.after.is_empty(),
            _ => false,
        }
    }
}

impl Effect {
    /// Whether it changes nothing that can be seen.
    pub fn is_invisible(&self) -> bool {
        self.before.is_some() && self.after.is_some() && self.changed.is_empty()
    }

    /// How many events, occurrences or tasks it removes or blanks.
    pub(crate) fn wiped(&self) -> usize {
        match self.kind.is_content() && (self.after.is_none() || self.changed.iter().any(FieldChange::blanks)) {
            true => self.reach.as_ref().map_or(1, |reach| reach.end.map_or(usize::MAX, |(count, _)| count)),
            false => self
                .overwritten
                .iter()
                .filter(|it| it.change.blanks())
                .map(|it| it.count)
                .fold(0, usize::saturating_add),
        }
    }

    /// Takes out what may not be shown of a private item. The flags say whether it is private before and after.
    pub(crate) fn withhold(&mut self, is_private: [bool; 2]) {
        if !is_private.contains(&true) {
            return;
        }
        for (side, _) in [&mut self.before, &mut self.after].into_iter().zip(is_private).filter(|(_, is)| *is) {
            side.iter_mut().for_each(|it| (it.title, it.location) = (BUSY.to_owned(), String::new()));
        }
        self.changed.retain(|change| change.field.is_never_private());
        self.revealed.clear();
        self.overwritten.clear();
        self.reach.iter_mut().for_each(|reach| reach.rule = None);
    }
}

impl std::fmt::Display for Field {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

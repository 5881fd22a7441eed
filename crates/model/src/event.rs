use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::{CalendarId, Error, Result, Slot, Times, When, digest};

/// What all occurrences of one event share: its UID, or the provider's nearest equivalent.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SeriesKey(pub Arc<str>);

/// A [`SeriesKey`] short enough for an id.
pub type SeriesDigest = [u8; 7];

impl SeriesKey {
    pub fn digest(&self) -> SeriesDigest {
        digest(self.0.as_bytes())
    }
}

/// What it takes to find one occurrence again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locator {
    pub calendar: CalendarId,
    pub series: SeriesDigest,
    /// Absent for an event that does not repeat. On a series it then means the first occurrence.
    pub slot: Option<Slot>,
    /// Where back ends that can only list by date start looking.
    pub near: Option<Date>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Confirmed,
    /// The event is tentative, or the user replied so.
    Tentative,
    /// The user declined it.
    Declined,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Availability {
    Busy,
    Free,
}

/// What an event is, if it is no ordinary one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    OutOfOffice,
    Focus,
    WorkingLocation,
    Birthday,
}

impl EventKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfOffice => "out_of_office",
            Self::Focus => "focus",
            Self::WorkingLocation => "working_location",
            Self::Birthday => "birthday",
        }
    }

    /// What an event of this kind does to the user's time.
    pub fn availability(self) -> Availability {
        match self {
            Self::OutOfOffice | Self::Focus => Availability::Busy,
            Self::WorkingLocation | Self::Birthday => Availability::Free,
        }
    }
}

/// How far a source can hold the events of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindSupport {
    Full,
    /// Not as all-day events.
    Timed,
    None,
}

/// What a list shows of an event, besides its times.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub title: String,
    pub location: String,
    pub status: Status,
    pub kind: Option<EventKind>,
    /// Only if the event states it.
    pub availability: Option<Availability>,
    pub private: bool,
    /// Whether it is an invitation that the user has not answered.
    pub needs_reply: bool,
    /// The user's answer, if it is an invitation.
    pub reply: Option<Reply>,
    /// What ties it to a task, a meeting or a mirror. Back ends only store it, and anyone may have written it.
    pub mark: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrence {
    pub calendar: CalendarId,
    pub series: SeriesKey,
    /// Its iCalendar UID, where that is known and is not `series`.
    pub uid: Option<SeriesKey>,
    /// Present exactly when the event repeats.
    pub slot: Option<Slot>,
    pub times: Times,
    pub summary: Arc<Summary>,
    /// Present in the answer to a search.
    pub details: Option<Arc<Details>>,
}

impl Occurrence {
    /// Unless the event says otherwise, timed events are busy and all-day events free.
    pub fn availability(&self) -> Availability {
        self.summary.availability.unwrap_or(if self.times.is_all_day() {
            Availability::Free
        } else {
            Availability::Busy
        })
    }

    pub fn blocks_time(&self) -> bool {
        self.availability() == Availability::Busy
            && matches!(self.summary.status, Status::Confirmed | Status::Tentative)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub name: String,
    pub address: String,
}

impl Person {
    /// Reads `Name <address>` or a bare address.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (name, address) = text.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).unwrap_or(("", text));
        let address = address.trim().trim_start_matches("mailto:");
        let has_both_halves =
            |(local, domain): (&str, &str)| !local.is_empty() && !domain.is_empty() && !domain.contains('@');
        let is_stray = |c: char| c.is_whitespace() || c.is_control() || "<>,;:\"\\".contains(c);
        if !address.split_once('@').is_some_and(has_both_halves) || address.contains(is_stray) || name.contains('<') {
            return Err(Error::invalid(format!(
                "{text:?} is not one email address. Write name@example.org or Name <name@example.org>, one per list item"
            )));
        }
        Ok(Self { name: name.trim().trim_matches('"').to_owned(), address: address.to_owned() })
    }

    pub fn has_address(&self, address: &str) -> bool {
        self.address.eq_ignore_ascii_case(address)
    }

    /// By address, or by name where one of the two has no address.
    pub fn is(&self, other: &Self) -> bool {
        match self.address.is_empty() || other.address.is_empty() {
            true => !self.name.is_empty() && self.name == other.name,
            false => self.has_address(&other.address),
        }
    }
}

impl fmt::Display for Person {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name.as_str(), self.address.as_str()) {
            ("", only) | (only, "") => f.write_str(only),
            (name, address) => write!(f, "{name} <{address}>"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reply {
    Accepted,
    Tentative,
    Declined,
    Delegated,
}

impl Reply {
    /// As iCalendar's PARTSTAT has it, in lower case.
    pub fn name(reply: Option<Self>) -> &'static str {
        match reply {
            Some(Self::Accepted) => "accepted",
            Some(Self::Tentative) => "tentative",
            Some(Self::Declined) => "declined",
            Some(Self::Delegated) => "delegated",
            None => "needs-action",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        [Self::Accepted, Self::Tentative, Self::Declined, Self::Delegated]
            .into_iter()
            .find(|reply| name.eq_ignore_ascii_case(Self::name(Some(*reply))))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attendee {
    pub person: Person,
    pub reply: Option<Reply>,
    pub optional: bool,
    /// A room or a piece of equipment, which is booked by inviting it.
    pub is_resource: bool,
}

/// What lists leave out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub notes: String,
    pub url: String,
    pub meeting_url: String,
    /// Minutes before the start; negative for after.
    pub reminders: Vec<i64>,
    pub organizer: Option<Person>,
    pub attendees: Vec<Attendee>,
    pub categories: Vec<String>,
    /// A CSS name or `#rrggbb`.
    pub color: String,
    pub attachments: Vec<Attachment>,
    /// Present if the event ends in another zone than it starts in, as a flight does.
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub end_zone: Option<TimeZone>,
    /// What goes to the organizer with the user's reply.
    pub reply_comment: String,
    /// The other time that the user's reply suggests.
    pub proposed_start: Option<Timestamp>,
    pub provenance: Provenance,
}

impl Details {
    /// The guests who have not answered. Rooms and the organizer are none.
    pub fn silent_guests(&self) -> impl Iterator<Item = &Person> {
        let silent = self.attendees.iter().filter(|guest| guest.reply.is_none() && !guest.is_resource);
        silent.map(|guest| &guest.person).filter(|guest| self.organizer.as_ref().is_none_or(|host| !host.is(guest)))
    }

    pub fn people(&self) -> impl Iterator<Item = &Person> {
        self.organizer.iter().chain(self.attendees.iter().map(|attendee| &attendee.person))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub name: String,
    /// Empty if the file is stored inside the event.
    pub url: String,
}

/// Metadata that a source keeps about its copy of an event. It is not part of the event's content, so any two values
/// compare as equal.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub modified: Option<Timestamp>,
    /// Who the user is among its people, where the source marks that.
    pub user: Option<Person>,
}

impl PartialEq for Provenance {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One occurrence in full.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub occurrence: Occurrence,
    /// The start on the event's own clock.
    pub start: When,
    pub details: Details,
    /// The series' RRULE value.
    pub recurrence: Option<String>,
    /// Whether the series begins with this occurrence.
    pub is_first: bool,
    /// The start of the series, where that is known.
    pub began: Option<When>,
    /// Whether any occurrence of the series is private.
    pub any_private: bool,
    /// The series' deleted occurrences, in order.
    pub skipped: Vec<Slot>,
}

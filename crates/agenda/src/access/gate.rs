//! The access gate. Entries can only be made here, so whatever a front shows has passed the rules.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{
    Availability, Details, Event, EventKind, Occurrence, Person, Priority, SeriesDigest, SeriesKey, Status, Times,
    Todo, TodoState, Warning, zone,
};

use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::id::{CalendarDigest, EventId, TaskId};
use crate::links::Link;

/// More would crowd the events out of a result.
const MAX_WARNINGS_PER_CALENDAR: usize = 8;

pub(crate) const BUSY: &str = "Busy";

/// An occurrence as the client may see it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Absent when only its times may be seen.
    pub id: Option<String>,
    pub title: String,
    pub location: String,
    pub times: Times,
    pub calendar: String,
    pub color: Option<String>,
    pub repeats: bool,
    pub status: Status,
    pub kind: Option<EventKind>,
    /// Absent when only its times may be seen.
    pub availability: Option<Availability>,
    pub private: bool,
    pub needs_reply: bool,
    /// Whether it takes up time together with another event.
    pub overlaps: bool,
    /// Whether a mirror has made it.
    pub is_copy: bool,
    /// Present in the answer to a search, if more than its times may be seen.
    pub brief: Option<Box<Brief>>,
    pub(crate) inner: Inner,
}

#[derive(Clone, Debug, Default)]
pub struct Brief {
    pub details: Arc<Details>,
    /// The fields other than the title in which a search matched.
    pub matched: Vec<String>,
    /// For a series that is shown once: how many of its occurrences match.
    pub occurrences: Option<usize>,
    /// For a series that was found by when it changed: the days that it skips, which may be all that has changed.
    pub skipped_dates: Vec<Date>,
    /// In a search for overlaps: what it overlaps.
    pub overlaps_with: Vec<Arc<Entry>>,
    /// In a search for duplicates: the copy that stays.
    pub duplicate_of: Option<Box<Entry>>,
    /// In a search for missing replies: the guests who have not answered.
    pub awaiting: Vec<Person>,
}

impl Entry {
    /// What it shares with the other occurrences of its series.
    pub(crate) fn series(&self) -> (CalendarDigest, SeriesDigest) {
        (self.inner.id.calendar, self.inner.id.series)
    }

    pub(crate) fn without_brief(&self) -> Self {
        Self { brief: None, ..self.clone() }
    }

    pub(crate) fn details(&self) -> Option<&Details> {
        Some(&self.brief.as_ref()?.details)
    }

    /// The event's own meeting link, or else the first one found in its location, URL or notes.
    pub fn meeting_url(&self, details: &Details) -> String {
        let found =
            || [&self.location, &details.url, &details.notes].into_iter().find_map(|text| ical::meeting_link(text));
        Some(details.meeting_url.clone())
            .filter(|own| !own.is_empty())
            .or_else(found)
            .or_else(|| ical::sole_link(&self.location))
            .unwrap_or_default()
    }
}

/// What the agenda itself needs to know of an entry, whether or not the client may.
#[derive(Clone, Debug)]
pub(crate) struct Inner {
    pub id: EventId,
    pub blocks_time: bool,
    /// Whether it blocks time, judging only by what the client may see of it.
    pub seems_to_block: bool,
    /// Whether its series was cut at the limit.
    pub flood: bool,
    pub is_invitation: bool,
    pub link: Option<Link>,
}

#[derive(Clone, Debug)]
pub struct FullEntry {
    pub entry: Entry,
    pub details: Details,
    pub recurrence: Option<String>,
    /// The event's own zone.
    pub time_zone: Option<String>,
    /// The days of the series' deleted occurrences, in the user's zone.
    pub skipped_dates: Vec<Date>,
    /// Whether it is an invitation to the user that can be answered from here.
    pub can_reply: bool,
}

/// A task as the client may see it.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskEntry {
    pub id: String,
    pub title: String,
    pub due: Option<Times>,
    pub overdue: bool,
    pub priority: Option<Priority>,
    pub estimate: Option<u32>,
    pub state: TodoState,
    pub completed: Option<Timestamp>,
    pub recurrence: Option<String>,
    /// Its id.
    pub parent: Option<String>,
    pub calendar: String,
    pub color: Option<String>,
    pub private: bool,
    pub notes: String,
    pub url: String,
    /// Minutes before it is due.
    pub reminders: Vec<i64>,
    /// When the reminders of a task without a due date ring.
    pub rings: Vec<Timestamp>,
    pub start: Option<Times>,
    pub categories: Vec<String>,
}

impl Catalog<'_> {
    pub(crate) fn shows_text(&self, calendar: &VisibleCalendar<'_>, private: bool) -> bool {
        calendar.access >= Access::Read && !(private && self.settings.hide_private)
    }

    /// Whether it blocks time, and whether it does so judging only by what may be seen of it.
    pub(super) fn blocking(&self, calendar: &VisibleCalendar<'_>, occurrence: &Occurrence) -> (bool, bool) {
        let seems_to_block = match self.shows_text(calendar, occurrence.summary.private) {
            true => occurrence.blocks_time(),
            false => !occurrence.times.is_all_day(),
        };
        (occurrence.blocks_time() && !calendar.ignored, seems_to_block && !calendar.ignored)
    }

    pub(crate) fn entry(&self, calendar: &VisibleCalendar<'_>, occurrence: &Occurrence, viewer: &TimeZone) -> Entry {
        let needs_day = calendar.source.backend.capabilities().needs_window;
        let id = EventId {
            calendar: calendar.digest,
            series: occurrence.series.digest(),
            slot: occurrence.slot,
            near: needs_day.then(|| occurrence.times.days(viewer).0),
        };
        let (blocks_time, seems_to_block) = self.blocking(calendar, occurrence);
        let busy = Entry {
            id: None,
            title: BUSY.to_owned(),
            location: String::new(),
            times: occurrence.times,
            calendar: calendar.label.clone(),
            color: calendar.calendar.color.clone(),
            repeats: false,
            status: Status::Confirmed,
            kind: None,
            availability: None,
            private: false,
            needs_reply: false,
            overlaps: false,
            is_copy: false,
            brief: None,
            inner: Inner {
                id,
                blocks_time,
                seems_to_block,
                flood: false,
                is_invitation: occurrence.summary.needs_reply || occurrence.summary.reply.is_some(),
                link: self.link_of(calendar, occurrence),
            },
        };
        let summary = &occurrence.summary;
        if !self.shows_text(calendar, summary.private) {
            return busy;
        }
        Entry {
            id: Some(id.encode()),
            title: summary.title.clone(),
            location: summary.location.clone(),
            repeats: occurrence.slot.is_some(),
            status: summary.status,
            kind: summary.kind,
            availability: Some(occurrence.availability()),
            private: summary.private,
            is_copy: matches!(busy.inner.link, Some(Link::Copy { .. })),
            needs_reply: summary.needs_reply && !calendar.calendar.is_someone_elses,
            brief: occurrence.details.clone().map(|details| Box::new(Brief { details, ..Brief::default() })),
            ..busy
        }
    }

    pub(crate) fn full_entry(&self, calendar: &VisibleCalendar<'_>, event: &Event) -> FullEntry {
        let entry = self.entry(calendar, &event.occurrence, &self.settings.zone);
        if entry.id.is_none() {
            return FullEntry {
                entry,
                details: Details::default(),
                recurrence: None,
                time_zone: None,
                skipped_dates: Vec::new(),
                can_reply: false,
            };
        }
        let details = Details { meeting_url: entry.meeting_url(&event.details), ..event.details.clone() };
        let mut skipped_dates: Vec<_> = event.skipped.iter().map(|slot| slot.day(&self.settings.zone)).collect();
        skipped_dates.dedup();
        let is_guest = details.provenance.user.as_ref().is_some_and(|user| {
            details.organizer.as_ref().is_some_and(|organizer| !organizer.is(user))
                && details.attendees.iter().any(|attendee| attendee.person.is(user))
        });
        FullEntry {
            can_reply: (is_guest || entry.needs_reply || event.occurrence.summary.reply.is_some())
                && calendar.access == Access::Write
                && calendar.source.backend.capabilities().can_reply,
            entry,
            details,
            recurrence: event.recurrence.clone(),
            time_zone: event.start.zone().map(zone::name),
            skipped_dates,
        }
    }

    /// `None` for one that may not be seen. Its parent is named only if that `is_shown`.
    pub(crate) fn task_entry(
        &self,
        list: &VisibleCalendar<'_>,
        todo: &Todo,
        is_shown: impl Fn(&SeriesKey) -> bool,
        now: Timestamp,
    ) -> Option<TaskEntry> {
        let viewer = &self.settings.zone;
        let id = |key: &SeriesKey| TaskId { list: list.digest, key: key.digest() }.encode();
        let has_passed = |due: Times| match due {
            Times::AllDay { last, .. } => zone::end_of_day(last, viewer) <= now,
            Times::Timed { start, .. } => start < now,
        };
        let due = todo.due_times(viewer);
        let undated_alarms = todo.alarms.iter().filter(|_| due.is_none());
        self.shows_text(list, todo.private).then(|| TaskEntry {
            id: id(&todo.key),
            title: todo.title.clone(),
            due,
            overdue: todo.is_open() && due.is_some_and(has_passed),
            priority: Priority::of(todo.priority),
            estimate: todo.estimate,
            state: todo.state,
            completed: todo.completed,
            recurrence: todo.rule.as_ref().map(ToString::to_string),
            parent: todo.parent.as_ref().filter(|parent| is_shown(parent)).map(id),
            calendar: list.label.clone(),
            color: list.calendar.color.clone(),
            private: todo.private,
            notes: todo.notes.clone(),
            url: todo.url.clone(),
            reminders: todo.reminders(viewer),
            rings: undated_alarms.filter_map(|alarm| alarm.instant(None, viewer)).collect(),
            start: todo
                .start
                .as_ref()
                .filter(|_| todo.start != todo.due)
                .map(|start| Times::new(start, model::Length::default(), viewer)),
            categories: todo.categories.clone(),
        })
    }

    /// Whether `person`, who takes part in an event with these details, is known to be the user.
    pub(crate) fn is_user(&self, person: &Person, details: &Details) -> bool {
        let own_calendars = self.calendars.iter().chain(&self.hidden).filter(|it| !it.calendar.is_someone_elses);
        details.provenance.user.as_ref().is_some_and(|user| user.is(person))
            || own_calendars.flat_map(|it| &it.calendar.owners).any(|address| person.has_address(address))
    }

    /// The people of an event, but for the user and rooms. Each with whether they declined.
    pub(crate) fn others_in<'d>(&self, details: &'d Details) -> Vec<(&'d Person, bool)> {
        let guests = details.attendees.iter().filter(|attendee| !attendee.is_resource);
        let guests = guests.map(|guest| (&guest.person, guest.reply == Some(model::Reply::Declined)));
        let is_guest = |organizer: &&Person| details.attendees.iter().any(|guest| guest.person.is(organizer));
        let organizer = details.organizer.iter().filter(|organizer| !is_guest(organizer)).map(|person| (person, false));
        organizer.chain(guests).filter(|(person, _)| !self.is_user(person, details)).collect()
    }

    /// A warning names files and titles, so where those may not be seen it only says that something is amiss.
    pub(crate) fn data_warnings(&self, calendar: &VisibleCalendar<'_>, warnings: Vec<Warning>) -> Vec<String> {
        let (shown, withheld): (Vec<_>, Vec<_>) =
            warnings.into_iter().partition(|warning| self.shows_text(calendar, warning.private));
        let unnamed = withheld.len() + shown.len().saturating_sub(MAX_WARNINGS_PER_CALENDAR);
        let rest = (unnamed > 0).then(|| {
            format!("{unnamed} problem(s) not shown here may leave events missing or wrong; `calendar-mcp-server doctor` lists them")
        });
        let texts = shown.into_iter().take(MAX_WARNINGS_PER_CALENDAR).map(|warning| warning.text);
        texts.chain(rest).map(|text| format!("{}: {text}", calendar.label)).collect()
    }
}

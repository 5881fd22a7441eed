use std::sync::Arc;

use ical::extras::SupportedExtras;
use ical::series_data::{Item, SeriesData};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{
    BusyTimes, Calendar, CalendarId, Capabilities, Error, Event, EventKind, KindSupport, Occurrence, Person, Query,
    Question, Reply, Restyle, Result, Slot, Warning, When, Window,
};

use super::tasks::{TaskDriver, TaskSupport};

/// The prefix of the temporary key that a new event has until the platform gives it one.
pub const PROVISIONAL: &str = "new-";

/// What a platform can hold, as far as that is the same for all of its calendars.
#[derive(Clone, Copy)]
pub struct Profile {
    /// As users call it.
    pub name: &'static str,
    pub capabilities: Capabilities,
    /// Whether its objects may only be used on the thread that made them. Otherwise jobs run side by side.
    pub needs_own_thread: bool,
    pub mailing: Mailing,
    /// Whether [`Driver::relocate`] can take this event.
    pub can_move: fn(&SeriesData) -> bool,
    /// Whether it gives a new event the user's usual reminders, unless it is told others.
    pub has_usual_reminders: bool,
    pub holds_url: bool,
    /// Without this, marks are kept [aside](super::aside).
    pub holds_mark: bool,
    pub holds_floating_times: bool,
    /// For an event that does not repeat.
    pub holds_end_zone: bool,
    pub makes_conferences: bool,
    pub holds_kind: fn(EventKind) -> KindSupport,
    /// Whether the user can mark an event of their own as tentative.
    pub holds_tentative: bool,
    /// Whether a reply can suggest another time.
    pub takes_proposals: bool,
    /// Whether it can be asked about other people.
    pub has_directory: bool,
    pub holds_extras: SupportedExtras,
    /// What an event may have that the platform's interface never shows, and that a copy would therefore lack.
    pub unseen: Option<&'static str>,
    pub tasks: TaskSupport,
}

impl Profile {
    /// The series in a document, with what the platform's settings add to its details.
    pub fn read(&self, document: &[u8], viewer: &TimeZone) -> Result<SeriesData> {
        let mut series = SeriesData::from_ical(document, viewer)?;
        for item in series.items_mut() {
            item.extras.settle_color(self.holds_extras);
            self.holds_extras.settings.inspect(|map| item.show_settings(map));
        }
        Ok(series)
    }
}

/// When a platform sends mail, besides for the changes that every guest can see.
#[derive(Clone, Copy)]
pub struct Mailing {
    /// Whether it may mail the guests about what is the user's own, such as a reminder.
    pub for_personal_changes: bool,
    /// Whether removing an invitation may tell its organizer that it is declined.
    pub for_removed_invitations: bool,
    /// Whether a guest's edit of this meeting reaches everybody.
    pub lets_guests_edit: fn(&Item) -> bool,
    pub wants_replies: fn(&Item) -> bool,
    /// Whether the platform may decline the invitations that this event overlaps.
    pub declines_overlaps: fn(&Item) -> bool,
}

impl Mailing {
    pub const PLAIN: Self = Self {
        for_personal_changes: true,
        for_removed_invitations: false,
        lets_guests_edit: |_| false,
        wants_replies: |_| true,
        declines_overlaps: |_| false,
    };
}

/// A series in a form that can be read, but that may not be enough to change it.
pub struct Readable {
    pub data: SeriesData,
    /// Its recurrence as iCalendar lines, where `data` has no rule.
    pub lines: Vec<String>,
}

/// One event or series.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub calendar: &'a CalendarId,
    pub key: &'a str,
}

/// The few things that a platform's calendar does. Scopes, splits and undo are built on them once, for all platforms.
///
/// A write sets only the fields in which `old` and `new` differ. None is trusted: its result is loaded and compared.
pub trait Driver {
    /// Runs before every job of a driver that outlives it: checks access, and drops anything that may have gone stale.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    /// Runs now and then while such a driver has no jobs.
    fn rest(&mut self) {}

    /// Begins a job about tasks, in place of [`begin`](Self::begin). It fails as [`TaskLists::lists`](model::TaskLists::lists)
    /// does.
    fn tasks(&mut self, may_ask: bool) -> Result<Box<dyn TaskDriver + '_>>;

    fn calendars(&mut self) -> Result<Vec<Calendar>>;

    /// See [`Backend::prepare`](model::Backend::prepare).
    fn prepare(&mut self, _calendars: &[CalendarId], _question: &Question) {}

    /// At least the occurrences in `window`.
    fn occurrences(&mut self, calendar: &CalendarId, window: &Window) -> Result<Vec<Occurrence>>;

    /// The keys in `window`, one of which is about to be used.
    fn keys_in(&mut self, calendar: &CalendarId, window: &Window) -> Result<Vec<Arc<str>>> {
        Ok(self.occurrences(calendar, window)?.into_iter().map(|occurrence| occurrence.series.0).collect())
    }

    /// See [`Backend::search`](model::Backend::search).
    fn search(&mut self, calendar: &CalendarId, query: &Query) -> Result<Vec<Occurrence>>;

    /// The key of every event in the calendar.
    fn keys(&mut self, calendar: &CalendarId) -> Result<Vec<String>>;

    fn load(&mut self, address: Address<'_>) -> Result<Option<SeriesData>>;

    /// Also gives a series that [`load`](Self::load) refuses.
    fn load_readable(&mut self, address: Address<'_>) -> Result<Option<Readable>> {
        Ok(self.load(address)?.map(|data| Readable { data, lines: Vec::new() }))
    }

    /// The key under which one occurrence can be loaded as an event of its own, for when its series cannot be.
    fn own_key(&mut self, _address: Address<'_>, _slot: Slot, _day: &Window) -> Result<Option<String>> {
        Ok(None)
    }

    fn event(
        &mut self,
        address: Address<'_>,
        slot: Option<Slot>,
        _near: Option<Date>,
        viewer: &TimeZone,
    ) -> Result<Option<Event>> {
        Ok(self.load(address)?.and_then(|series| series.event(address.calendar, address.key, slot, viewer)))
    }

    /// Refuses whatever `new` adds to `old` that this calendar cannot hold. The message completes "NAME cannot hold …".
    fn check(&mut self, calendar: &CalendarId, old: Option<&SeriesData>, new: &SeriesData) -> Result<()>;

    /// Puts a kind or a mark as tentative, which an edit has just set in iCalendar's terms, into the platform's own.
    /// It refuses as [`check`](Self::check) does.
    fn settle_shade(&mut self, _calendar: &CalendarId, _is_new: bool, _item: &mut Item) -> Result<()> {
        Ok(())
    }

    /// Takes out of an event from elsewhere what this calendar has no place for, and names it.
    fn adapt(&mut self, _calendar: &CalendarId, _series: &mut SeriesData) -> Vec<String> {
        Vec::new()
    }

    /// What the user should know before `series` is stored, as a copy or in place of its earlier state.
    fn remark(&self, _series: &SeriesData, _is_copy: bool) -> Option<String> {
        None
    }

    /// Why mail would not leave at once.
    fn mail_delay(&mut self) -> Option<String> {
        None
    }

    /// Whether [`update`](Self::update) can change the fields of this whole series.
    fn can_update_series(&self, current: &SeriesData) -> bool;

    /// Whether [`reschedule`](Self::reschedule) can be used on this event.
    fn can_reschedule(&self, current: &SeriesData, wanted: &SeriesData) -> bool;

    /// Whether [`revive`](Self::revive) can bring back a deleted occurrence.
    fn can_revive(&self) -> bool {
        false
    }

    fn revive(&mut self, _address: Address<'_>, _original: &When, _new: &Item) -> Result<()> {
        Err(Error::unsupported("a deleted occurrence cannot be brought back"))
    }

    /// Whether it is certain that this job has changed nothing so far.
    fn has_written_nothing(&self) -> bool {
        false
    }

    /// The events that this job had to leave out of a list.
    fn take_warnings(&mut self) -> Vec<Warning> {
        Vec::new()
    }

    /// As [`Listing::shortfall`](model::Listing::shortfall), for the last search.
    fn take_shortfall(&mut self) -> Option<String> {
        None
    }

    /// Stores `new` without its exceptions, and returns its key. `address` has the key that the journal knows it by.
    fn create(&mut self, address: Address<'_>, new: &SeriesData) -> Result<String>;

    /// Whether [`create`](Self::create) made the event at `address` for the key `provisional`. `None` if nothing tells.
    fn was_made_for(&mut self, _address: Address<'_>, _provisional: &str) -> Result<Option<bool>> {
        Ok(None)
    }

    /// Changes one occurrence; with no `original`, a single event or the fields of a whole series.
    fn update(&mut self, address: Address<'_>, original: Option<&When>, old: &Item, new: &Item) -> Result<()>;

    /// Gives the event the fields, times and rule of `new`, and leaves it without exceptions.
    fn reschedule(&mut self, address: Address<'_>, old: &Item, new: &SeriesData) -> Result<()>;

    /// Ends the series before the occurrence `cut`, as `new` does. Earlier exceptions may be lost.
    fn truncate(&mut self, address: Address<'_>, cut: &When, new: &SeriesData) -> Result<()>;

    /// Takes the event to another calendar under the same key, and mails nobody.
    fn relocate(&mut self, _address: Address<'_>, _to: &CalendarId) -> Result<()> {
        Err(Error::unsupported("an event cannot change calendars in one piece"))
    }

    /// Removes one occurrence, or everything.
    fn remove(&mut self, address: Address<'_>, original: Option<&When>) -> Result<()>;

    /// Answers an invitation, and returns the event's key afterwards. `along` has what is sent with the reply.
    fn respond(&mut self, address: Address<'_>, original: Option<&When>, reply: Reply, along: &Item) -> Result<String>;

    fn busy_times(&mut self, _addresses: &[String], _window: &Window) -> Result<Vec<BusyTimes>> {
        Err(Error::unsupported("it does not tell when other people are busy"))
    }

    fn people(&mut self, _text: &str) -> Result<Vec<Person>> {
        Ok(Vec::new())
    }

    fn add_calendar(&mut self, name: &str, beside: Option<&CalendarId>) -> Result<CalendarId>;

    fn restyle_calendar(&mut self, calendar: &CalendarId, change: &Restyle) -> Result<()>;

    fn remove_calendar(&mut self, calendar: &CalendarId) -> Result<()>;
}

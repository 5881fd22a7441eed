use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::{
    Calendar, CalendarId, Context, Delivery, Directory, Event, EventKind, KindSupport, Locator, Occurrence, Plan,
    Query, Recipient, Restyle, Result, SeriesKey, Snapshot, Step, Stored, TaskLists, Warning, Window, WorkingCopy,
    Write,
};

/// A place where calendars are kept: the only seam between platforms.
///
/// Calls block for a limited time, may come from several threads at once, and answer from the source's current state.
/// Nothing is opened before the first call.
/// Back ends know nothing of access rules, ids, gates or the journal.
///
/// Writing has two phases. [`plan`](Self::plan) changes nothing and breaks a request into [`Step`]s; the caller gates
/// and journals them, then [`apply`](Self::apply)s each. Undo and crash recovery apply steps with `before` and `after`
/// exchanged, so a back end needs no other way to restore.
pub trait Backend: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    /// Fails, with the fix, if the source is missing or denies access: that must never look like an empty calendar.
    fn calendars(&self) -> Result<Vec<Calendar>>;

    /// For a later page of a list. It may answer from memory where a cheap look shows that nothing has changed.
    fn calendars_again(&self) -> Result<Vec<Calendar>> {
        self.calendars()
    }

    /// Whether attendees who are added to this calendar's events may be invited.
    fn sends_invitations(&self, _calendar: &CalendarId) -> bool {
        self.capabilities().sends_invitations
    }

    /// Whether it can tell which attendee of this calendar's meetings is the user.
    fn knows_user(&self, _calendar: &CalendarId) -> bool {
        true
    }

    fn holds_kind(&self, _kind: EventKind) -> KindSupport {
        KindSupport::Full
    }

    /// Names a folder for the marks and estimates that the source itself has no place for.
    fn keep_aside_in(&self, _folder: &std::path::Path) {}

    /// Announces that each of `calendars` is about to be asked `question`, in case one request can serve them all.
    fn prepare(&self, _calendars: &[CalendarId], _question: &Question) {}

    /// The occurrences that overlap `window` and are not cancelled, in any order.
    fn occurrences(&self, calendar: &CalendarId, window: &Window) -> Result<Listing>;

    /// Matching occurrences with their details: all if the query expands, and otherwise at least each matching series'
    /// nearest to today.
    fn search(&self, calendar: &CalendarId, query: &Query) -> Result<Listing>;

    /// What has become of each target, be it an event or a task. A missing occurrence counts as its series does.
    fn privacy(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Privacy>>;

    /// Each target in full; `None` where there is no such occurrence, or it is cancelled. Floating times are read in
    /// `viewer`.
    fn get(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>>;

    /// Everything in the calendar, as iCalendar documents.
    fn export(&self, calendar: &CalendarId) -> Result<Vec<Vec<u8>>>;

    /// The target's whole series, as an iCalendar document.
    fn document(&self, target: &Locator, viewer: &TimeZone) -> Result<Option<Vec<u8>>>;

    /// `None` if the source can know nothing of other people.
    fn directory(&self) -> Option<&dyn Directory> {
        None
    }

    fn tasks(&self) -> &dyn TaskLists;

    /// Works out a write without making it, on top of the ones in `planned`. What the back end cannot hold, or could
    /// not read again, is refused here, by name.
    fn plan(&self, write: Write<'_>, planned: &WorkingCopy, context: &Context) -> Result<Plan>;

    /// As [`get`](Self::get) would answer if the targets' item were in `state`. They are all in one calendar.
    fn events_in(&self, state: &Snapshot, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>>;

    /// What an item in `state` would add to [`occurrences`](Self::occurrences).
    fn occurrences_in(&self, state: &Snapshot, calendar: &CalendarId, window: &Window) -> Result<Vec<Occurrence>>;

    /// Adjusts a step that restores an earlier state, since attendees' calendars may already hold a newer revision.
    fn restoring(&self, step: Step, _context: &Context) -> Result<Step> {
        Ok(step)
    }

    /// What the step would remove that the source does not show, and so neither of its states holds.
    fn unseen_loss(&self, _step: &Step) -> Option<String> {
        None
    }

    /// Whether [`apply`](Self::apply) takes this step with an [`origin`](Step::origin), in place of its halves.
    fn can_move(&self, _step: &Step) -> bool {
        false
    }

    /// Whom the provider would or might mail if `step` were applied.
    fn recipients(&self, step: &Step, now: Timestamp) -> Result<Vec<Recipient>>;

    /// What became of the mail to each of the `planned` step's `recipients`, now that it has been `stored`.
    fn deliveries(&self, _planned: &Step, _stored: &Step, recipients: &[Recipient], _now: Timestamp) -> Vec<Delivery> {
        recipients.iter().map(|it| if it.is_certain { Delivery::Sent } else { Delivery::Unknown }).collect()
    }

    /// Moves an item from `step.before` to `step.after`, wholly or not at all, and durably.
    ///
    /// Fails with [`Changed`](crate::ErrorKind::Changed) if the item is not in the state `before`, and with
    /// [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown) if the step may have happened or may still happen. Returns
    /// the step as it really happened if that differs, as when the provider rewrites the item or names it.
    ///
    /// It succeeds only once the result has been seen. A server's word for it is not enough.
    fn apply(&self, step: &Step) -> Result<Option<Step>>;

    /// Makes the first few of `steps` just as planned, in order and durably, where that is quicker than one by one. They
    /// are in one calendar, and none depends on another. It stops before a step that is in any way special, which is
    /// left to [`apply`](Self::apply), and returns how many it has made.
    ///
    /// After an error, any of them may have happened.
    fn apply_together(&self, _steps: &[&Step]) -> Result<usize> {
        Ok(0)
    }

    /// A cheap change marker, which differs once an item of the calendar has been added, removed or replaced. It may
    /// miss a file that is edited in place. `None` if the source cannot tell.
    fn landmark(&self, _calendar: &CalendarId) -> Option<std::time::SystemTime> {
        None
    }

    /// Completes a step that takes several calls and was interrupted between two of them, and returns the step as it
    /// then happened. It does nothing if the stored item holds anything that is in neither `before` nor `after`.
    fn finish(&self, _step: &Step) -> Result<Option<Step>> {
        Ok(None)
    }

    /// The step's item as it is now, and any other item of its calendar that holds one of its series. A sync tool may
    /// have renamed it, or put a second copy beside it.
    fn find(&self, step: &Step) -> Result<Vec<Stored>>;

    /// For providers that name new items themselves: finds the item created by a step whose reply never came. The flag
    /// says whether it is certainly that item.
    fn find_unacknowledged(&self, _step: &Step) -> Result<Option<(Stored, bool)>> {
        Ok(None)
    }

    /// Whether two states mean the same to the user, whatever their formatting, their revision stamps and other people's
    /// replies.
    fn same_content(&self, calendar: &CalendarId, a: &Snapshot, b: &Snapshot) -> bool;

    /// Makes an empty calendar: in the account of the calendar `beside`, or else in any that takes one.
    fn add_calendar(&self, name: &str, beside: Option<&CalendarId>) -> Result<CalendarId>;

    fn restyle_calendar(&self, calendar: &CalendarId, change: &Restyle) -> Result<()>;

    /// Whether the calendar holds nothing at all, including items other than events.
    fn is_empty(&self, calendar: &CalendarId) -> Result<bool>;

    /// Removes a calendar that [`add_calendar`](Self::add_calendar) made, with all that is in it.
    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()>;

    /// Clears up after a writer that was killed while it made `steps` in this calendar.
    fn tidy(&self, _calendar: &CalendarId, _steps: &[Step]) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    Folder,
    Ics,
    CalDav,
    EventKit,
    Outlook,
    Evolution,
    Google,
    Microsoft,
}

impl SourceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Folder => "folder",
            Self::Ics => "ics",
            Self::CalDav => "caldav",
            Self::EventKit => "eventkit",
            Self::Outlook => "outlook",
            Self::Evolution => "evolution",
            Self::Google => "google",
            Self::Microsoft => "microsoft",
        }
    }

    /// Whether it is an account on a server.
    pub fn is_account(self) -> bool {
        matches!(self, Self::CalDav | Self::Google | Self::Microsoft)
    }

    /// Whether it is the system's calendar.
    pub fn is_system(self) -> bool {
        matches!(self, Self::EventKit | Self::Outlook | Self::Evolution)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Only for display. Code must decide by the other fields, never by the kind.
    pub kind: SourceKind,
    /// Whether any of its calendars can ever be written.
    pub can_write: bool,
    /// Whether this process writes to the storage itself. If so, no write can land after the process has died, and
    /// retrying is cheap.
    pub writes_directly: bool,
    /// Whether recovery may repeat a step that got no answer and left no trace. That is unsafe with a server, which may
    /// still carry out the first request.
    pub can_repeat_steps: bool,
    /// Whether the provider names new items. An item's name is then its [`SeriesKey`].
    pub names_items: bool,
    /// Whether it spans accounts that have names of their own.
    pub has_accounts: bool,
    /// It can only look events up by date: ids carry a day, and a search needs an end.
    pub needs_window: bool,
    /// Whether listing even a few days reads every series, one slow call at a time.
    pub lists_slowly: bool,
    pub sends_invitations: bool,
    pub can_reply: bool,
    /// Whether it can tell which events are private.
    pub knows_private: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    Public,
    /// Also where it cannot be read.
    Private,
    /// Neither it nor its series is there.
    Gone,
}

impl Privacy {
    pub fn of(is_private: bool) -> Self {
        if is_private { Self::Private } else { Self::Public }
    }
}

/// What a [`Listing`] answers.
#[derive(Clone, Debug)]
pub enum Question {
    Occurrences(Window),
    Search(Box<Query>),
}

impl Question {
    /// The days of which the answer has every occurrence, if any.
    pub fn whole_days(&self) -> Option<&Window> {
        match self {
            Self::Occurrences(window) => Some(window),
            Self::Search(query) => query.is_for_everything().then_some(&query.range),
        }
    }

    pub fn ask(&self, backend: &dyn Backend, calendar: &CalendarId) -> Result<Listing> {
        match self {
            Self::Occurrences(window) => backend.occurrences(calendar, window),
            Self::Search(query) => backend.search(calendar, query),
        }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    pub occurrences: Vec<Occurrence>,
    /// The series that were cut at [`MAX_OCCURRENCES_PER_SERIES`](crate::MAX_OCCURRENCES_PER_SERIES).
    pub cut: Vec<SeriesKey>,
    /// Why some of the days that were asked for are not covered. It names no event.
    pub shortfall: Option<String>,
    pub warnings: Vec<Warning>,
}

use crate::Recipients;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request or the data is malformed.
    Invalid,
    NotFound,
    /// The back end cannot hold or do this. Nothing was written.
    Unsupported,
    /// An access rule or a gate said no. Nothing was written.
    Refused,
    /// Someone else changed the item first. Nothing was written.
    Changed,
    /// The server does not support the method of writing that was tried. Nothing was written, and planning again picks
    /// another method.
    WayClosed,
    /// The source or the disk failed.
    Unavailable,
    /// A write was sent, and may or may not have happened.
    OutcomeUnknown,
    /// The client no longer wants the answer. Nothing was written.
    Cancelled,
}

/// A failure whose message says what was wrong, the value, and what to do.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// Whether a server could not be reached, did not answer in time, or failed with a 5xx.
    pub is_outage: bool,
    /// What to do next, where that takes a tool, a command or a button. Each front words these for itself.
    pub hints: Vec<Hint>,
    /// A provider's own account of why it refused, for code that has to tell its reasons apart.
    pub provider_reason: Option<Box<str>>,
    /// The index of the request that it is about, among those of one transaction.
    pub request: Option<usize>,
    /// Present if consent would let the write through. The tools and the commands each add how to give it.
    pub needs: Option<Box<Needs>>,
}

/// A next step after an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    /// The event's day has its current id.
    ListItsDay,
    ListTasks,
    ListCalendars,
    /// The event in full names its attendees.
    SeeAttendees,
    /// The history has the ids of the changes, and shows what became of one.
    SeeHistory,
    /// This change takes it back.
    Undo(String),
    /// The encoding of a file to import can be named.
    NameEncoding,
    /// Which column of a table holds what can be named.
    NameColumns,
    /// Whether a table's dates have the day or the month first can be named.
    NameDateOrder,
    /// A step has been left half made, and only an undo takes it back.
    PartlyWritten,
    /// An undo can leave out what has changed since.
    SkipChanged,
    /// The calendar can be renamed or recoloured directly.
    EditCalendar,
    ReplyAgain,
    /// It was given as an event, but is a task.
    TreatAsTask,
}

/// The effects of a write that need consent, and which consent is still missing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub recipients: Recipients,
    /// Each as a noun phrase.
    pub losses: Vec<String>,
    /// The caller has to agree to the mail.
    pub notify: bool,
    /// The user's config has to allow mail.
    pub allow_mail: bool,
    /// The caller has to agree to the losses.
    pub allow_loss: bool,
    /// The id under which the write now waits for the user, once the caller has agreed to all that it can.
    pub approval: Option<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            is_outage: false,
            hints: Vec::new(),
            provider_reason: None,
            request: None,
            needs: None,
        }
    }

    pub fn of_request(self, index: usize) -> Self {
        Self { request: Some(index), ..self }
    }

    pub fn hinting(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub fn outage(message: impl Into<String>) -> Self {
        Self { is_outage: true, ..Self::unavailable(message) }
    }

    /// The one answer for an id that is unknown, stale or hidden, so that they cannot be told apart.
    pub fn no_such_event() -> Self {
        Self::not_found("no event has this id; it may have been deleted or shifted").hinting(Hint::ListItsDay)
    }

    /// As [`no_such_event`](Self::no_such_event).
    pub fn no_such_task() -> Self {
        Self::not_found("no task has this id; it may have been deleted or moved").hinting(Hint::ListTasks)
    }

    /// For a source that has no way to suggest another time to an organizer.
    pub fn no_proposals(source: &str) -> Self {
        Self::unsupported(format!(
            "{source} has no way to send propose_start, so nothing was sent. Say the time in comment"
        ))
    }

    pub fn unknown_outcome(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::OutcomeUnknown, message)
    }

    pub fn no_answer(limit: std::time::Duration) -> Self {
        Self::outage(format!("no answer in {} s", limit.as_secs_f32()))
    }

    pub fn internal() -> Self {
        Self::unavailable("an internal error stopped it; please report this")
    }

    pub fn changed_meanwhile() -> Self {
        Self::new(ErrorKind::Changed, "another program changed the event at the same moment. Try again")
    }

    /// Puts the thing that failed in front of the message.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

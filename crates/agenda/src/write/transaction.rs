//! What can be asked for.

use data_encoding::HEXLOWER;
use model::{Color, Error, ItemKinds, Patch, Reply, Result, Scope, TodoPatch};
use serde::Serialize;

use super::import_file::ImportFile;
use crate::journal::{Action, Actor};
use crate::times::schedule::{Moment, Schedule};

/// Any mix of requests, made as one change. Each is worked out on the result of the earlier ones.
#[derive(Debug)]
pub struct Transaction {
    pub actor: Actor,
    pub requests: Vec<Request>,
}

#[derive(Debug)]
pub struct Request {
    pub operation: Operation,
    pub consent: Consent,
}

/// What the caller has explicitly agreed to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Consent {
    pub notify: bool,
    pub allow_loss: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Write,
    /// Says what would happen, and neither writes nor journals.
    Preview,
}

/// Ids are those from before the transaction. An event's stays valid even if an earlier request shifts, splits or moves
/// its series.
#[derive(Debug, Serialize)]
pub enum Operation {
    CreateEvent(Box<NewEvent>),
    ChangeEvent {
        id: String,
        scope: Option<Scope>,
        change: EventChange,
    },
    /// An open task with the same title, due time and parent in the same list is not made again.
    CreateTask(Box<TaskFields>),
    UpdateTask {
        id: String,
        fields: Box<TaskFields>,
    },
    /// With its subtasks.
    DeleteTask {
        id: String,
    },
    CreateCalendar {
        name: String,
        account: Option<String>,
        color: Option<Color>,
        holds: ItemKinds,
    },
    UpdateCalendar {
        calendar: String,
        name: Option<String>,
        color: Option<Color>,
    },
    /// What the calendar has already is not added again.
    Import {
        file: ImportFile,
        calendar: Option<String>,
    },
    Undo(UndoRequest),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct NewEvent {
    pub calendar: Option<String>,
    pub schedule: Schedule,
    pub fields: Patch,
    pub allow_duplicate: bool,
}

#[derive(Clone, Debug, Serialize)]
pub enum EventChange {
    Update(Box<Update>),
    Delete,
    /// Replying is the mail that was asked for, so it needs no `notify`; the config still has to allow mail.
    Respond(Reply, Option<String>),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Update {
    /// The calendar to move it to.
    pub calendar: Option<String>,
    pub schedule: Schedule,
    pub fields: Patch,
}

impl Update {
    pub fn is_empty(&self) -> bool {
        self.fields == Patch::default() && self.schedule.is_empty() && self.calendar.is_none()
    }

    /// Whether it only skips or restores dates, which takes no scope.
    pub fn is_about_dates(&self) -> bool {
        self.fields.dates.is_some()
            && Self { fields: Patch { dates: None, ..self.fields.clone() }, ..self.clone() }.is_empty()
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.is_empty() {
            return Err(Error::invalid(
                "no field to change was given. Name at least one, such as title or start; to empty one, list it in clear",
            ));
        }
        Ok(())
    }
}

/// `None` leaves a field alone; an empty value clears it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TaskFields {
    /// Without `due` and `parent`.
    pub patch: TodoPatch,
    #[serde(serialize_with = "model::as_text::clearable")]
    pub due: Option<Option<Moment>>,
    /// An id, or for a new task also the title of an earlier one of its transaction.
    #[serde(serialize_with = "model::as_text::clearable")]
    pub parent: Option<Option<String>>,
    pub calendar: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct UndoRequest {
    pub changes: Vec<String>,
    /// Whether to take back the rest where some events have changed since.
    pub skip_changed: bool,
    /// The ids of the events and tasks to take back. Empty for all.
    pub only: Vec<String>,
}

impl Transaction {
    /// One of a single operation.
    pub fn of(actor: Actor, operation: Operation, consent: Consent) -> Self {
        Self { actor, requests: vec![Request { operation, consent }] }
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.requests.iter().map(|request| &request.operation)
    }

    /// Tells it from any other, in any process. The consent that comes with it is no part of that.
    pub(super) fn digest(&self) -> String {
        let operations: Vec<_> = self.operations().collect();
        HEXLOWER.encode(&model::digest::<16>(serde_json::json!(operations).to_string().as_bytes()))
    }

    pub(super) fn action(&self) -> Action {
        let of = |operation: &Operation| match operation {
            Operation::CreateEvent(_) | Operation::CreateTask(_) | Operation::CreateCalendar { .. } => Action::Create,
            Operation::ChangeEvent { change: EventChange::Delete, .. } | Operation::DeleteTask { .. } => Action::Delete,
            Operation::ChangeEvent { change: EventChange::Respond(..), .. } => Action::Respond,
            Operation::ChangeEvent { .. } | Operation::UpdateTask { .. } | Operation::UpdateCalendar { .. } => {
                Action::Update
            }
            Operation::Import { .. } => Action::Import,
            Operation::Undo(_) => Action::Undo,
        };
        self.operations().map(of).reduce(|all, next| if all == next { all } else { Action::Update }).unwrap_or_default()
    }
}

//! Changing calendars: a transaction is planned into steps, their effects pass the gates, and then they are made.

mod apply;
mod approval;
mod bookings;
mod calendar_steps;
mod commit;
mod conflicts;
mod consent;
mod import_file;
mod mail;
mod operations;
mod outcomes;
mod plan_request;
mod receipt;
mod transaction;
mod witness;
mod workspace;

pub(crate) use self::commit::run;
pub use self::import_file::{ImportFile, ImportPart};
pub use self::plan_request::{Period, PlanItem, PlanRequest, Repeat, Unplaced};
pub use self::receipt::{Idle, Imported, Item, Outcome, Receipt, Skipped, Tally, Undoable, Undone};
pub use self::transaction::{
    Consent, EventChange, Mode, NewEvent, Operation, Replacement, Request, Response, TaskFields, TextField,
    Transaction, UndoRequest, Update,
};
pub use self::witness::Witness;

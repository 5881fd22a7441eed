//! The vocabulary shared by every layer, and the [`Backend`] contract. No I/O.

pub mod as_text;
mod backend;
mod calendar;
mod calendar_id;
mod color;
mod context;
mod digest;
mod directory;
mod error;
mod event;
mod folding;
pub mod limits;
mod lock;
mod mail;
mod offline;
mod person_pattern;
mod planned_tasks;
mod query;
pub mod request;
pub mod rule;
pub mod scale;
mod side_thread;
mod step;
mod time;
mod todo;
mod turn;
mod uncopyable;
mod warning;
mod write;
pub mod zone;

pub use backend::{Backend, Capabilities, Listing, Privacy, Question, SourceKind};
pub use calendar::{Calendar, ItemKinds, Restyle};
pub use calendar_id::CalendarId;
pub use color::Color;
pub use context::Context;
pub use digest::digest;
pub use directory::{BusyTimes, Commitments, Directory, OfficeHours};
pub use error::{Error, ErrorKind, Hint, Needs, Result};
pub use event::{
    Attachment, Attendee, Availability, Details, Event, EventKind, KindSupport, Locator, Occurrence, Person,
    Provenance, Reply, SeriesDigest, SeriesKey, Status, Summary,
};
pub use folding::fold;
pub use lock::lock;
pub use mail::{Delivery, Recipient, Recipients};
pub use offline::OfflineCopy;
pub use person_pattern::PersonPattern;
pub use planned_tasks::PlannedTasks;
pub use query::{Filter, Query, Tense};
pub use request::RequestContext;
pub use rule::Rule;
pub use side_thread::SideThread;
pub use step::{Origin, Snapshot, Step, Stored, WorkingCopy};
pub use time::{Length, Slot, Times, When, Window};
pub use todo::{Alarm, Breadth, Priority, TaskLists, Todo, TodoListing, TodoPatch, TodoState};
pub use turn::{Queue, Turn};
pub use uncopyable::Uncopyable;
pub use warning::Warning;
pub use write::{DateChanges, Draft, Patch, Plan, Retime, Scope, SlotMap, TaskWrite, Write};

/// The most occurrences that one series contributes to one query.
pub const MAX_OCCURRENCES_PER_SERIES: usize = 5_000;
/// The largest `.ics` file or feed that is read, in bytes.
pub const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

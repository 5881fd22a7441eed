//! What the user means by "my calendar": every source merged, under the access rules, with a journal of changes.
//!
//! Two gates live here. Whatever is shown leaves through `access::gate`, and every write enters as a [`Transaction`].

mod access;
mod agenda;
mod approvals;
mod effects;
mod history;
mod journal;
mod links;
mod mirrors;
mod preferences;
mod private_files;
mod questions;
mod settings;
mod shared;
mod sources;
mod times;
mod write;

pub use crate::access::gate::{Brief, Entry, FullEntry, TaskEntry};
pub use crate::access::id::series_of;
pub use crate::access::{Access, AccessRules, normalized, shown_length};
pub use crate::agenda::Agenda;
pub use crate::approvals::{APPROVAL_MINUTES, Approvals, Waiting};
pub use crate::effects::{Effect, Field, FieldChange, ItemKind, Outline, Overwritten, Reach, Value};
pub use crate::history::{ChangeSummary, Changes, History, HistoryEntry, HistoryQuery};
pub use crate::journal::{Action, Actor, Shortfall};
pub use crate::links::Edge;
pub use crate::mirrors::{Mirror, Mirrors, Synced};
pub use crate::preferences::{Away, Colleague, ColleagueHours, Preference, Preferences, ShownPreferences, ZoneName};
pub use crate::questions::Questions;
pub use crate::questions::colleagues::Unknown;
pub use crate::questions::diagnosis::{AccessOverview, CalendarAccess, Finding};
pub use crate::questions::export::Exported;
pub use crate::questions::found::Found;
pub use crate::questions::free_time::{FreeSlot, FreeTime, FreeTimeRequest};
pub use crate::questions::page::{Page, PageRequest};
pub use crate::questions::people::{Acquaintance, People};
pub use crate::questions::recurring_gaps::Every;
pub use crate::questions::rule::{ChangeByRule, Selection};
pub use crate::questions::search::SearchRequest;
pub use crate::questions::sieve::Sieve;
pub use crate::questions::status::{CalendarInfo, SourceState, Status};
pub use crate::questions::tasks::{FoundTasks, TaskQuery, TaskStatus};
pub use crate::questions::totals::{Group, Grouping, Totals};
pub use crate::settings::{Clock, Confirm, Settings};
pub use crate::sources::{Fallback, Source};
pub use crate::times::hours_entry::HoursEntry;
pub use crate::times::schedule::{Moment, Schedule};
pub use crate::times::working_hours::{OtherZone, Stretch, TimeOfDay, WorkingHours};
pub use crate::write::{
    Consent, EventChange, Idle, ImportFile, ImportPart, Imported, Item, Mode, NewEvent, Operation, Outcome, Period,
    PlanItem, PlanRequest, Receipt, Repeat, Replacement, Request, Response, Skipped, Tally, TaskFields, TextField,
    Transaction, UndoRequest, Undoable, Undone, Unplaced, Update, Witness,
};

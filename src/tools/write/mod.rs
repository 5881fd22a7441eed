//! The tools that write. Each turns its arguments into one transaction, and renders the receipt.

pub mod change_events;
pub mod change_tasks;
pub mod create_calendar;
pub mod create_event;
pub mod create_events;
pub mod create_tasks;
pub mod delete_event;
mod entries;
pub mod import_events;
pub mod import_file;
pub mod plan_time;
pub mod respond_to_event;
pub mod set_preferences;
mod transact;
pub mod undo;
pub mod update_calendar;
pub mod update_event;

//! The places where calendars are kept, each behind [`model::Backend`].

mod disk;
pub mod eventkit;
mod folder;
mod icalendar;
mod ics_file;
mod native;
pub mod outlook;

pub use disk::read as read_file;
pub use folder::Folder;
pub use icalendar::{Entry, IcalBackend, Store, Version};
pub use ics_file::IcsFile;

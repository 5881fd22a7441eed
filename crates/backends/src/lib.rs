//! The places where calendars are kept, each behind [`model::Backend`].

mod caldav;
mod disk;
pub mod eventkit;
mod feed;
mod folder;
mod google;
mod icalendar;
mod ics_file;
mod microsoft;
mod native;
pub mod net;
pub mod oauth;
pub mod outlook;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use caldav::{CalDav, CalDavOptions};
pub use disk::read as read_file;
pub use feed::Feed;
pub use folder::Folder;
pub use icalendar::{Entry, IcalBackend, Store, Version};
pub use ics_file::IcsFile;

/// What our mutexes guard is checked against its source before use, so a panic elsewhere need not spread.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

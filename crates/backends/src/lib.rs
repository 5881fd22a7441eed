//! The places where calendars are kept, each behind [`model::Backend`].

pub mod account;
mod archive;
mod caldav;
mod disk;
pub mod eventkit;
pub mod evolution;
mod feed;
mod folder;
mod google;
mod icalendar;
mod ics_file;
mod kept_settings;
mod microsoft;
pub mod net;
pub mod oauth;
pub mod offline;
pub mod outlook;
mod provider;
mod task_plan;

use model::lock;

pub use archive::Archive;
pub use caldav::CalDav;
pub use feed::Feed;
pub use folder::Folder;
pub use icalendar::{Entry, IcalBackend, Store, Version};
pub use ics_file::IcsFile;

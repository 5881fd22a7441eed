//! The places that calendars come from, and finding out which calendars they have.

pub mod known;
pub mod need;
mod offline;
mod source;
pub mod survey;

pub(crate) use self::source::{BRIEF_WAIT, LOCAL_ONLY, Sources};
pub use self::source::{Fallback, Source};

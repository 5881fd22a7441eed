//! Times as people give them.

pub mod schedule;
pub(crate) mod spans;
pub mod windows;
pub mod working_hours;

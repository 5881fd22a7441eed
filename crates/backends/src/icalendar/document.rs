//! One stored document with what could be read of it.

use std::sync::Arc;

use ical::Contents;
use model::{Result, Warning};

pub struct ParsedDocument {
    pub name: String,
    pub bytes: Arc<[u8]>,
    pub contents: Result<Contents>,
}

impl ParsedDocument {
    /// The warning is marked private: an unreadable document may be private, and its name may be the event's title.
    pub fn left_out(&self, why: &model::Error) -> Warning {
        Warning { text: format!("{} is left out: {why}", self.name), private: true }
    }
}

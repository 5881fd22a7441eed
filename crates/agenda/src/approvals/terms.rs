use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The effects of a write that are more than the caller asked for in so many words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Terms {
    pub at: Timestamp,
    pub recipients: Vec<String>,
    pub losses: Vec<String>,
    /// How many events, occurrences and tasks it removes or blanks.
    pub wiped: usize,
}

impl Terms {
    pub(super) fn needs_consent(&self) -> bool {
        !self.recipients.is_empty() || !self.losses.is_empty()
    }
}

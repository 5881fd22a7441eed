use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::effects::{Effect, Outline};
use crate::journal::Action;

/// How long a question stays open, and how long its answer holds.
pub const APPROVAL_MINUTES: i64 = 15;

/// A write as it is shown to the user for approval. It must never reach the model, because its text is stored and does
/// not pass the access rules again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    /// A digest of all that the write would do, so an approval fits nothing else.
    pub id: String,
    /// A digest of what was asked for.
    pub(crate) request: String,
    pub at: Timestamp,
    pub action: Action,
    /// Those that remove something come first. Each is with the busy events that it would overlap.
    pub effects: Vec<(Effect, Vec<Outline>)>,
    /// For each of them, the id that its event or task has now.
    #[serde(default)]
    pub ids: Vec<Option<String>>,
    /// How many more there are.
    pub more: usize,
    /// How many of those remove something.
    pub more_removals: usize,
    pub recipients: Vec<String>,
    pub losses: Vec<String>,
    /// Whether an earlier release asked. Its ids were made differently, so it fits a write by what it shows.
    #[serde(default)]
    pub(crate) is_inherited: bool,
}

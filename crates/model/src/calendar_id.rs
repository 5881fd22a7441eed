use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Names a calendar within its source, and survives a change of its display name. It reads as the source's own id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum CalendarId {
    Calendar(Arc<str>),
    /// In a source that keeps its task lists apart, where one may have the same id as a calendar.
    TaskList {
        task_list: Arc<str>,
    },
}

impl CalendarId {
    pub fn of_task_list(id: &str) -> Self {
        Self::TaskList { task_list: id.into() }
    }

    pub fn is_task_list(&self) -> bool {
        matches!(self, Self::TaskList { .. })
    }
}

impl Default for CalendarId {
    fn default() -> Self {
        "".into()
    }
}

impl Deref for CalendarId {
    type Target = str;

    fn deref(&self) -> &str {
        let (Self::Calendar(id) | Self::TaskList { task_list: id }) = self;
        id
    }
}

impl From<&str> for CalendarId {
    fn from(id: &str) -> Self {
        Self::Calendar(id.into())
    }
}

impl From<String> for CalendarId {
    fn from(id: String) -> Self {
        Self::Calendar(id.into())
    }
}

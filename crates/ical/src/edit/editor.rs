//! What every edit is given, and what it gives back.

use std::sync::Arc;

use model::{Context, Result, Scope, SeriesKey, Slot, SlotMap};

use crate::extras::SettingsMap;
use crate::read::read;
use crate::series::Series;

/// Who edits, and when.
#[derive(Clone, Copy)]
pub struct Editor<'a> {
    pub context: &'a Context,
    /// The user's addresses. The first one organizes the events that get attendees.
    pub me: &'a [String],
    /// Of the providers whose own settings the events may carry.
    pub settings: &'static [SettingsMap],
}

#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub key: &'a SeriesKey,
    pub slot: Option<Slot>,
    pub scope: Scope,
}

#[derive(Debug, Default)]
pub struct Edited {
    /// What the document becomes. `None` if nothing is left in it.
    pub document: Option<Arc<[u8]>>,
    /// The part of the series that left the document, with its key. The edited occurrence is in it.
    pub detached: Option<(SeriesKey, Arc<[u8]>)>,
    /// The edited occurrence's slot afterwards.
    pub slot: Option<Slot>,
    /// Present if the series was shifted.
    pub shift: Option<SlotMap>,
    pub losses: Vec<String>,
    pub warnings: Vec<String>,
}

impl Editor<'_> {
    pub(super) fn series(self, bytes: &Arc<[u8]>, key: &SeriesKey) -> Result<Option<Series>> {
        Ok(read(bytes, self.me)?.series.into_iter().find(|series| series.key == *key))
    }

    pub(super) fn now(self) -> String {
        self.context.now.strftime("%Y%m%dT%H%M%SZ").to_string()
    }
}

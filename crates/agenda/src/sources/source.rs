use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use model::{Backend, Calendar, Error, OfflineCopy, Result};

use super::known::KnownCalendars;

/// How long a call waits for a source that it can do without, as when a write looks for conflicts.
pub(crate) const BRIEF_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Source {
    pub name: String,
    /// The source's location. Ids and the journal use this, so that they survive a rename and never confuse two sources
    /// that have had the same name.
    pub identity: String,
    pub backend: Arc<dyn Backend>,
    /// Whether the config forbids changes to it.
    pub is_read_only: bool,
    /// Present for the built-in folder when it is used because nothing else was there.
    pub fallback: Option<Fallback>,
    pub offline: Option<Offline>,
}

/// A remote source's copy on this computer.
#[derive(Clone)]
pub struct Offline {
    pub(crate) copy: Arc<dyn OfflineCopy>,
    /// Stands in for the source, under the same name and identity.
    pub(crate) stand_in: Box<Source>,
    /// Whether the process goes on after a call.
    pub(crate) outlasts_calls: bool,
}

impl Source {
    pub fn with_copy(self, copy: Arc<dyn OfflineCopy>, outlasts_calls: bool) -> Self {
        let stand_in = Box::new(Self { backend: copy.backend(), ..self.clone() });
        Self { offline: Some(Offline { copy, stand_in, outlasts_calls }), ..self }
    }

    /// With the task lists that can be had without asking the user.
    pub(crate) fn all_calendars(&self) -> Result<Vec<Calendar>> {
        Ok([self.backend.calendars()?, self.backend.tasks().lists(false).unwrap_or_default()].concat())
    }
}

#[derive(Clone)]
pub struct Fallback {
    /// Why the system's calendar is not used, on a system that may have one.
    pub why: Option<String>,
}

/// Said wherever the built-in folder is in use without the user having chosen it.
pub(crate) const LOCAL_ONLY: &str =
    "events are kept in the built-in folder, on this computer only; they do not sync to a phone or an account";

pub(crate) struct Sources {
    pub all: Vec<Source>,
    pub known: Arc<KnownCalendars>,
    /// For each source, whether it has kept a call waiting and has not answered since.
    pub is_slow: Arc<[AtomicBool]>,
}

impl Sources {
    pub fn new(all: Vec<Source>) -> Self {
        Self { is_slow: all.iter().map(|_| AtomicBool::new(false)).collect(), known: Arc::default(), all }
    }

    pub fn with_identity(&self, identity: &str) -> Result<&Source> {
        let source = self.all.iter().find(|source| source.identity == identity);
        source.ok_or_else(|| Error::not_found("the change's source is not configured"))
    }

    pub fn backend(&self, identity: &str) -> Result<&dyn Backend> {
        self.with_identity(identity).map(|source| &*source.backend)
    }
}

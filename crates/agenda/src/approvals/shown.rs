//! What previews and refusals have told the caller. Its consent covers that and no more.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{MutexGuard, PoisonError};

use jiff::{SignedDuration, Timestamp};
use model::Result;

use super::store::ApprovalFiles;
use super::terms::Terms;
use crate::private_files;

/// Long enough for the user to think it over and edit the config.
const KEPT: SignedDuration = SignedDuration::from_hours(7 * 24);
/// More are not kept, so that a model that only ever previews fills no disk.
const MAX_KEPT: usize = 1_000;

impl ApprovalFiles {
    fn shown_folder(&self) -> PathBuf {
        self.folder.with_file_name("shown")
    }

    /// One that is damaged or has lapsed counts as absent.
    pub fn terms(&self, request: &str, now: Timestamp) -> Option<Terms> {
        let stored = || serde_json::from_slice(&std::fs::read(self.shown_folder().join(request)).ok()?).ok();
        let terms: Terms = stored().or_else(|| self.harmless().get(request).cloned())?;
        (terms.at.duration_until(now).abs() < KEPT).then_some(terms)
    }

    fn harmless(&self) -> MutexGuard<'_, HashMap<String, Terms>> {
        self.harmless.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A preview that needs no consent leaves nothing on disk.
    pub fn remember(&self, request: &str, terms: &Terms) -> Result<()> {
        if !terms.needs_consent() {
            self.forget(request)?;
            let mut harmless = self.harmless();
            if harmless.len() >= MAX_KEPT {
                harmless.clear();
            }
            harmless.insert(request.to_owned(), terms.clone());
            return Ok(());
        }
        let folder = self.shown_folder();
        let store = || {
            private_files::create_folder(&folder)?;
            let aged = |entry: io::Result<std::fs::DirEntry>| {
                entry.and_then(|it| Ok((it.metadata()?.modified()?, it.path()))).ok()
            };
            let mut all: Vec<_> = std::fs::read_dir(&folder)?.filter_map(aged).collect();
            all.sort_unstable_by(|a, b| b.cmp(a));
            let is_old = |written: &std::time::SystemTime| written.elapsed().is_ok_and(|age| age > KEPT.unsigned_abs());
            for (_, (_, path)) in all.iter().enumerate().filter(|(rank, (at, _))| *rank >= MAX_KEPT || is_old(at)) {
                private_files::remove(path)?;
            }
            private_files::replace(&folder.join(request), |out| Ok(serde_json::to_writer(out, terms)?))
        };
        store().map_err(|error| self.failure(&error))
    }

    pub fn forget(&self, request: &str) -> Result<()> {
        self.harmless().remove(request);
        private_files::remove(&self.shown_folder().join(request)).map_err(|error| self.failure(&error))
    }
}

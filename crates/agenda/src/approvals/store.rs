//! The writes that wait for the user, and those that the user has approved.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use jiff::{SignedDuration, Timestamp};
use model::{Error, Result};

use super::released;
use super::terms::Terms;
use super::waiting::{APPROVAL_MINUTES, Waiting};
use crate::private_files;

const WAITING: &str = "waiting";
const GRANTED: &str = "granted";

pub(crate) struct ApprovalFiles {
    pub folder: PathBuf,
    /// What previews have shown that needs no consent, by their requests' digests.
    pub harmless: Mutex<HashMap<String, Terms>>,
}

impl ApprovalFiles {
    /// The id may come from a client, so only its hex digits go into the path.
    fn path(&self, id: &str, state: &str) -> PathBuf {
        self.folder.join(format!("{}.{state}", id.replace(|c: char| !c.is_ascii_hexdigit(), "")))
    }

    pub(super) fn failure(&self, error: &io::Error) -> Error {
        Error::unavailable(format!(
            "approvals cannot be kept in {}: {error}. Check the disk's free space and the folder's permissions",
            self.folder.display()
        ))
    }

    /// One that is damaged or has lapsed counts as absent.
    fn read(&self, id: &str, state: &str, now: Timestamp) -> Option<Waiting> {
        let bytes = std::fs::read(self.path(id, state)).ok()?;
        serde_json::from_slice(&bytes)
            .ok()
            .or_else(|| released::read(&bytes))
            .filter(|it| it.id == id && it.at.duration_until(now).abs() < SignedDuration::from_mins(APPROVAL_MINUTES))
    }

    fn write(&self, waiting: &Waiting, state: &str) -> Result<()> {
        let write =
            |()| private_files::replace(&self.path(&waiting.id, state), |out| Ok(serde_json::to_writer(out, waiting)?));
        private_files::create_folder(&self.folder).and_then(write).map_err(|error| self.failure(&error))
    }

    /// Returns whether the file existed. If two processes remove it at once, only one gets `true`.
    fn remove(&self, id: &str, state: &str) -> Result<bool> {
        match std::fs::remove_file(self.path(id, state)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(|error| self.failure(&error)),
        }
    }

    /// Oldest first. Whatever has lapsed is removed on the way.
    pub fn waiting(&self, now: Timestamp) -> Result<Vec<Waiting>> {
        self.all(WAITING, now)
    }

    fn all(&self, wanted: &str, now: Timestamp) -> Result<Vec<Waiting>> {
        let entries = match std::fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed.map_err(|error| self.failure(&error))?,
        };
        let mut all = Vec::new();
        for entry in entries {
            let name = entry.map_err(|error| self.failure(&error))?.file_name().to_string_lossy().into_owned();
            let Some((id, state @ (WAITING | GRANTED))) = name.split_once('.') else { continue };
            match self.read(id, state, now) {
                Some(waiting) => all.extend((state == wanted).then_some(waiting)),
                None => drop(self.remove(id, state)?),
            }
        }
        all.sort_by_key(|waiting| waiting.at);
        Ok(all)
    }

    /// Stores a waiting write, and drops any earlier one for the same request.
    pub fn ask(&self, new: &Waiting) -> Result<()> {
        for outdated in self.waiting(new.at)?.iter().filter(|old| old.request == new.request && old.id != new.id) {
            self.remove(&outdated.id, WAITING)?;
        }
        self.write(new, WAITING)
    }

    /// Uses up the approval that fits `asked`, so that it allows only one write. Returns whether there was one.
    pub fn spend(&self, asked: &Waiting) -> Result<bool> {
        let fits = |granted: &Waiting| granted.id == asked.id || released::covers(granted, asked);
        self.all(GRANTED, asked.at)?.into_iter().find(fits).map_or(Ok(false), |it| self.remove(&it.id, GRANTED))
    }
}

/// The user's side of it.
pub struct Approvals<'a> {
    files: &'a ApprovalFiles,
    now: Timestamp,
}

impl<'a> Approvals<'a> {
    pub(crate) fn new(files: &'a ApprovalFiles, now: Timestamp) -> Self {
        Self { files, now }
    }

    pub fn waiting(&self) -> Result<Vec<Waiting>> {
        self.files.waiting(self.now)
    }

    pub fn waiting_as(&self, id: &str) -> Result<Waiting> {
        self.files.read(id, WAITING, self.now).ok_or_else(|| {
            Error::not_found(format!(
                "this change is no longer waiting: it was answered, or replaced by a newer request, \
                 or {APPROVAL_MINUTES} minutes have passed"
            ))
        })
    }

    /// Lets the write through once, when it is asked for again.
    pub fn approve(&self, id: &str) -> Result<()> {
        let granted = Waiting { at: self.now, ..self.waiting_as(id)? };
        if self.files.remove(id, WAITING)? {
            self.files.write(&granted, GRANTED)
        } else {
            self.waiting_as(id).map(drop)
        }
    }

    pub fn decline(&self, id: &str) -> Result<()> {
        self.waiting_as(id).and_then(|_| self.files.remove(id, WAITING)).map(drop)
    }
}

//! The journal on disk: `ID.jsonl` for each finished change, and `pending/ID.jsonl` while one is under way or unsettled.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicI64;

use jiff::Timestamp;
use model::{Error, Result};

use super::chunks::Chunks;
use super::format::{self, Update};
use super::header::{ChangeId, Header, VERSION};
use super::lock::Lock;
use super::record::Record;
use super::released;
use crate::private_files;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Pending,
    Done,
}

pub struct Journal {
    root: PathBuf,
    pub(super) chunks: Chunks,
    /// The day, counted from 1970, on which this process last removed old changes.
    pub(super) pruned_on: AtomicI64,
}

type Lines = io::Split<BufReader<File>>;

impl Journal {
    pub fn new(root: PathBuf) -> Self {
        Self { chunks: Chunks { folder: root.join("chunks") }, root, pruned_on: AtomicI64::new(i64::MIN) }
    }

    pub(super) fn failure(&self, error: impl std::fmt::Display) -> Error {
        Error::unavailable(format!(
            "cannot use the journal in {}: {error}. Check the disk's free space and the folder's permissions",
            self.root.display()
        ))
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn folder(&self, stage: Stage) -> PathBuf {
        if stage == Stage::Pending { self.root.join("pending") } else { self.root.clone() }
    }

    pub(super) fn path(&self, stage: Stage, id: ChangeId) -> PathBuf {
        self.folder(stage).join(format!("{id}.jsonl"))
    }

    /// Only what `pick` gives is kept, since a busy journal has thousands of files.
    fn files<T>(&self, stage: Stage, pick: impl Fn(PathBuf) -> Option<T>) -> Result<Vec<T>> {
        match fs::read_dir(self.folder(stage)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries
                .and_then(|entries| {
                    entries.filter_map(|entry| entry.map(|entry| pick(entry.path())).transpose()).collect()
                })
                .map_err(|error| self.failure(error)),
        }
    }

    /// Newest first.
    pub fn ids(&self, stage: Stage) -> Result<Vec<ChangeId>> {
        let mut ids = self.files(stage, |path| ChangeId::parse(path.file_name()?.to_str()?.strip_suffix(".jsonl")?))?;
        ids.sort_unstable_by_key(|id| std::cmp::Reverse(*id));
        Ok(ids)
    }

    /// Removes records that were never completely written; their change had not begun.
    pub fn remove_scratch(&self) -> Result<()> {
        let scratch = || {
            self.files(Stage::Pending, |path| (path.extension()? == private_files::SCRATCH_EXTENSION).then_some(path))
        };
        if scratch()?.is_empty() {
            return Ok(());
        }
        self.while_idle(|| scratch()?.iter().try_for_each(fs::remove_file).map_err(|error| self.failure(error)))
    }

    /// Gives out the next id. `sequence` holds the last one, which saves listing the journal.
    pub fn next_id(&self, _: &Lock, now: Timestamp) -> Result<ChangeId> {
        let (failed, mut noted) = (|error| self.failure(error), Vec::new());
        let mut file =
            private_files::options().write(true).create(true).open(self.root.join("sequence")).map_err(failed)?;
        file.lock().and_then(|()| file.read_to_end(&mut noted)).map_err(failed)?;
        let last = match ChangeId::parse(&String::from_utf8_lossy(&noted)) {
            None => self.ids(Stage::Pending)?.into_iter().chain(self.ids(Stage::Done)?).max(),
            noted => noted,
        };
        let mut id = last.map_or(ChangeId::at(now), |last| last.next().max(ChangeId::at(now)));
        while self.path(Stage::Done, id).exists() || self.path(Stage::Pending, id).exists() {
            id = id.next();
        }
        file.rewind().and_then(|()| file.write_all(id.to_string().as_bytes())).map(|()| id).map_err(failed)
    }

    /// Returns once the record would survive a power cut.
    pub fn write_pending(&self, _: &Lock, id: ChangeId, record: &Record) -> Result<()> {
        private_files::replace(&self.path(Stage::Pending, id), |out| format::write(out, record, &self.chunks))
            .map_err(|error| self.failure(error))
    }

    /// Appends `update`, and syncs it only where losing it would matter. A `Sent` is not synced, since a power cut ends
    /// its request too. `Reworded` is synced only now and then: if one is lost, recovery just keeps that item.
    pub fn update_pending(&self, _: &Lock, id: ChangeId, index: usize, update: &Update<'_>) -> Result<()> {
        const SYNCED_EVERY: usize = 32;
        let can_wait = match update {
            Update::Sent => true,
            Update::Reworded(_) => !index.is_multiple_of(SYNCED_EVERY),
            Update::Amended(_) => false,
        };
        let append = || -> io::Result<()> {
            let mut file = File::options().append(true).open(self.path(Stage::Pending, id))?;
            file.write_all(&format::update_line(index, update, &self.chunks)?)?;
            if can_wait { Ok(()) } else { file.sync_data() }
        };
        append().map_err(|error| self.failure(error))
    }

    pub fn mark_done(&self, _: &Lock, id: ChangeId) -> Result<()> {
        fs::rename(self.path(Stage::Pending, id), self.path(Stage::Done, id)).map_err(|error| self.failure(error))
    }

    pub fn discard(&self, _: &Lock, id: ChangeId) -> Result<()> {
        fs::remove_file(self.path(Stage::Pending, id)).map_err(|error| self.failure(error))
    }

    /// `None` if there is no such change.
    pub fn header(&self, stage: Stage, id: ChangeId) -> Result<Option<Header>> {
        Ok(self.open(stage, id)?.map(|(header, _)| header))
    }

    /// `None` if there is no such change.
    pub fn read(&self, stage: Stage, id: ChangeId) -> Result<Option<Record>> {
        let Some((header, lines)) = self.open(stage, id)? else { return Ok(None) };
        let record = format::read_steps(header, lines, stage == Stage::Pending, &self.chunks);
        record.map(Some).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => self.damaged(stage, id),
            _ => self.failure(error),
        })
    }

    /// The parser's own message is left out, because it may quote event text.
    fn damaged(&self, stage: Stage, id: ChangeId) -> Error {
        let path = self.path(stage, id);
        Error::unavailable(format!(
            "the journal file {} is damaged. Remove it; its change cannot be undone",
            path.display()
        ))
    }

    fn open(&self, stage: Stage, id: ChangeId) -> Result<Option<(Header, Lines)>> {
        let mut lines = match File::open(self.path(stage, id)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => BufReader::new(file.map_err(|error| self.failure(error))?).split(b'\n'),
        };
        let first: serde_json::Value = lines
            .next()
            .and_then(|line| serde_json::from_slice(&line.ok()?).ok())
            .ok_or_else(|| self.damaged(stage, id))?;
        let version = first["version"].as_u64().unwrap_or_default();
        if version > VERSION.into() {
            return Err(Error::unsupported(format!(
                "change {id} was written by a newer calendar-mcp-server. Update this one to use it"
            )));
        }
        let header = if version < 3 { released::read_header(first) } else { serde_json::from_value(first).ok() };
        Ok(Some((header.ok_or_else(|| self.damaged(stage, id))?, lines)))
    }
}

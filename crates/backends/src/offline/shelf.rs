//! One source's encrypted files. Each is replaced whole, so processes can share them without locks.
//!
//! A file is a line of JSON and the documents that it lists, sealed together with the file's name, and then the nonce.
//! Its time of modification is when the server last confirmed it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use chacha20poly1305::aead::OsRng;
use chacha20poly1305::{AeadCore, AeadInPlace, XChaCha20Poly1305, XNonce};
use jiff::Timestamp;
use model::{Calendar, CalendarId, ItemKinds};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::key;
use crate::lock;

/// Files of another format fail to open, like damaged ones.
const FORMAT: &str = "copy 1";
const CALENDARS: &str = "calendars";
const ACCOUNT: &str = "account";
const NONCE_BYTES: usize = 24;
const TAG_BYTES: usize = 16;

/// One calendar's copy. `notes` are its source's own.
pub struct Contents<N> {
    pub notes: N,
    /// What it has all of.
    pub holds: ItemKinds,
    pub documents: Vec<(String, Arc<[u8]>)>,
}

#[derive(Serialize, Deserialize)]
struct Head<N> {
    notes: N,
    holds: ItemKinds,
    lengths: Vec<(String, usize)>,
}

#[derive(Default)]
struct Permit {
    kept: HashSet<CalendarId>,
    /// As they were last stored.
    calendars: Vec<Calendar>,
    now: Timestamp,
}

pub struct Shelf {
    folder: PathBuf,
    permit: Mutex<Permit>,
    is_writing: AtomicBool,
}

pub fn name_for(text: &str) -> String {
    data_encoding::HEXLOWER.encode(&model::digest::<12>(text.as_bytes()))
}

/// What is gone already needs no erasing.
pub fn erase(path: &Path) {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    if let Some(error) = removed.err().filter(|error| error.kind() != io::ErrorKind::NotFound) {
        tracing::warn!(%error, "a copy could not be erased");
    }
}

impl Shelf {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, permit: Mutex::default(), is_writing: AtomicBool::new(false) }
    }

    fn sealed_with(&self, name: &str) -> Vec<u8> {
        format!("{FORMAT} {} {name}", self.folder.file_name().unwrap_or_default().display()).into_bytes()
    }

    fn read<N: DeserializeOwned>(&self, name: &str) -> Option<Contents<N>> {
        let path = self.folder.join(name);
        let (mut bytes, cipher) = (fs::read(&path).ok()?, key::cipher()?);
        let mut open = || {
            let nonce = XNonce::clone_from_slice(&bytes.split_off(bytes.len().checked_sub(NONCE_BYTES)?));
            cipher.decrypt_in_place(&nonce, &self.sealed_with(name), &mut bytes).ok()?;
            let (head, mut rest) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n')? + 1);
            let Head { notes, holds, lengths } = serde_json::from_slice(head).ok()?;
            let document = |(name, length)| Some((name, rest.split_off(..length)?.into()));
            Some(Contents { notes, holds, documents: lengths.into_iter().map(document).collect::<Option<_>>()? })
        };
        open().or_else(|| {
            erase(&path);
            None
        })
    }

    fn write<N: Serialize>(&self, name: &str, Contents { notes, holds, documents }: &Contents<N>) -> bool {
        let Some(cipher) = key::cipher() else { return false };
        let write = || {
            let lengths = documents.iter().map(|(name, bytes)| (name.clone(), bytes.len())).collect();
            let mut bytes = serde_json::to_vec(&Head { notes, holds: *holds, lengths })?;
            bytes.push(b'\n');
            bytes.reserve(documents.iter().map(|(_, document)| document.len()).sum::<usize>() + TAG_BYTES);
            documents.iter().for_each(|(_, document)| bytes.extend_from_slice(document));
            let nonce = XChaCha20Poly1305::generate_nonce(OsRng);
            cipher
                .encrypt_in_place(&nonce, &self.sealed_with(name), &mut bytes)
                .map_err(|_| io::Error::other("too large"))?;
            crate::folder::create_private_folder(&self.folder)?;
            // A temporary file is readable by its owner alone, and stays so under its final name.
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&bytes).and_then(|()| file.write_all(&nonce))?;
            self.date(file.as_file())?;
            Ok::<_, io::Error>(file.persist(self.folder.join(name)).map(drop)?)
        };
        write().inspect_err(|error| tracing::warn!(%error, "a copy could not be stored")).is_ok()
    }

    fn date(&self, file: &File) -> io::Result<()> {
        file.set_modified(lock(&self.permit).now.try_into().map_err(io::Error::other)?)
    }

    fn write_note(&self, name: &str, notes: &impl Serialize) -> bool {
        self.write(name, &Contents { notes, holds: ItemKinds::Both, documents: Vec::new() })
    }

    /// Whether the calendar may be stored, and can be.
    pub fn keeps(&self, calendar: &CalendarId) -> bool {
        let is_permitted = lock(&self.permit).kept.contains(calendar);
        is_permitted && key::cipher().is_some()
    }

    pub fn load<N: DeserializeOwned>(&self, calendar: &CalendarId) -> Option<Contents<N>> {
        self.read(&name_for(calendar))
    }

    /// Returns whether it is stored.
    pub fn store<N: Serialize>(&self, calendar: &CalendarId, contents: &Contents<N>) -> bool {
        self.keeps(calendar) && self.write(&name_for(calendar), contents)
    }

    /// Notes that the server has just confirmed what is stored. Returns whether anything is.
    pub fn confirm(&self, calendar: &CalendarId) -> bool {
        File::options().write(true).open(self.folder.join(name_for(calendar))).and_then(|file| self.date(&file)).is_ok()
    }

    pub fn checked_at(&self, calendar: &CalendarId) -> Option<Timestamp> {
        self.folder.join(name_for(calendar)).metadata().ok()?.modified().ok()?.try_into().ok()
    }

    pub fn erase(&self, calendar: &CalendarId) {
        lock(&self.permit).kept.remove(calendar);
        erase(&self.folder.join(name_for(calendar)));
    }

    pub fn calendars(&self) -> Option<Vec<Calendar>> {
        Some(self.read(CALENDARS)?.notes)
    }

    /// What an earlier run has found out about the account, as long as it is only read from.
    pub fn account<N: DeserializeOwned>(&self) -> Option<N> {
        (!self.is_writing()).then(|| self.read(ACCOUNT)).flatten().map(|it| it.notes)
    }

    pub fn store_account(&self, account: &impl Serialize) {
        self.write_note(ACCOUNT, account);
    }

    pub fn before_a_write(&self) {
        self.is_writing.store(true, Ordering::Relaxed);
    }

    pub fn is_writing(&self) -> bool {
        self.is_writing.load(Ordering::Relaxed)
    }

    /// The names of hidden calendars are stored too, since the access rules have to find them.
    pub fn keep_only(&self, all: Vec<Calendar>, kept: Vec<CalendarId>, now: Timestamp) {
        let names: HashSet<_> =
            kept.iter().map(|id| name_for(id)).chain([CALENDARS, ACCOUNT].map(str::to_owned)).collect();
        let permit = Permit { kept: kept.iter().cloned().collect(), calendars: all.clone(), now };
        let earlier = std::mem::replace(&mut *lock(&self.permit), permit).calendars;
        if kept.is_empty() {
            return erase(&self.folder);
        }
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            // Another process may be writing this very moment.
            let is_new = || {
                entry
                    .metadata()
                    .is_ok_and(|it| it.created().is_ok_and(|at| at.elapsed().is_ok_and(|age| age.as_secs() < 60)))
            };
            if !(names.contains(&name) || (name.starts_with('.') && is_new())) {
                erase(&entry.path());
            }
        }
        if (earlier != all || !self.folder.join(CALENDARS).exists()) && self.calendars().as_ref() != Some(&all) {
            self.write_note(CALENDARS, &all);
        }
    }
}

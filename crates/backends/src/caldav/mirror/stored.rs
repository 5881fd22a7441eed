//! A calendar's documents between runs. What is restored counts only once the server has confirmed it.

use std::sync::OnceLock;

use model::{CalendarId, ItemKinds};
use serde::{Deserialize, Serialize};
use url::Url;

use super::changes::Bookmark;
use super::{Document, EVENTS, KINDS, Mirror, TASKS};
use crate::caldav::listing::Witness;
use crate::offline::{Contents, Shelf};

#[derive(Default)]
pub struct Kept {
    /// Those of which the copy has every document.
    pub kinds: Vec<&'static str>,
    is_stored: bool,
}

#[derive(Serialize, Deserialize)]
struct Notes {
    witness: Option<Witness>,
    bookmark: Option<Bookmark>,
    /// For each document in turn: its URL, ETag and generation.
    versions: Vec<(Url, Option<String>, Option<String>)>,
}

impl Mirror {
    pub(super) fn note_change(&mut self) {
        self.kept.iter_mut().for_each(|kept| kept.is_stored = false);
    }

    /// Only the first call does anything.
    pub fn restore(&mut self, shelf: &Shelf, calendar: &CalendarId) {
        if self.kept.is_some() {
            return;
        }
        let stored = self.documents.is_empty().then(|| shelf.load::<Notes>(calendar)).flatten();
        let Some(Contents { notes, holds, documents }) = stored else { return self.kept = Some(Kept::default()) };
        let document = |((name, bytes), (url, etag, generation))| {
            (name, Document { url, etag, generation, bytes: Ok(bytes), is_current: true, series: OnceLock::new() })
        };
        self.documents = documents.into_iter().zip(notes.versions).map(document).collect();
        self.complete =
            KINDS.into_iter().filter(|kind| if *kind == EVENTS { holds.events() } else { holds.tasks() }).collect();
        self.unqueried.retain(|kind| !self.complete.contains(kind));
        (self.witness, self.bookmark, self.seen) = (notes.witness, notes.bookmark, None);
        self.kept = Some(Kept { kinds: self.complete.clone(), is_stored: true });
    }

    /// A calendar that is not whole leaves the earlier copy in place.
    pub fn store(&mut self, shelf: &Shelf, calendar: &CalendarId) {
        let holds = match [EVENTS, TASKS].map(|kind| self.complete.contains(&kind)) {
            [true, true] => ItemKinds::Both,
            [true, false] => ItemKinds::Events,
            [false, true] => ItemKinds::Tasks,
            [false, false] => return,
        };
        if self.kept.as_ref().is_some_and(|kept| kept.is_stored) && shelf.confirm(calendar) {
            return;
        }
        let current = self.documents.iter().filter(|(_, document)| document.is_current);
        let entry = |(name, it): (&String, &Document)| {
            Some(((name.clone(), it.bytes.clone().ok()?), (it.url.clone(), it.etag.clone(), it.generation.clone())))
        };
        let Some((documents, versions)) = current.map(entry).collect() else { return };
        let notes = Notes { witness: self.witness.clone(), bookmark: self.bookmark.clone(), versions };
        let is_stored = shelf.store(calendar, &Contents { notes, holds, documents });
        self.kept = Some(Kept { kinds: self.complete.clone(), is_stored });
    }
}

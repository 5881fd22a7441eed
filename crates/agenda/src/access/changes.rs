//! Which recorded changes may be shown under today's rules.
//!
//! With `private_events = "busy"`, a note is withheld if its item was private then or is now. An item that is gone may
//! have become private first, so it is withheld too, unless the journal shows that it was public when it went.

use std::collections::HashMap;

use model::{CalendarId, Privacy, Scope, SeriesDigest};

use super::Access;
use super::catalog::{Catalog, VisibleCalendar};
use crate::effects::Address;
use crate::journal::{Header, Note};

/// How many moves of one item are followed.
const MAX_MOVES: usize = 32;

/// What the latest change to a series did with it.
enum LastSeen {
    /// It stayed where it was.
    There,
    /// It went, to this place if it was moved.
    Left { was_private: bool, to: Option<Address> },
}

/// What the changes say of each series. They have to be added from the newest on.
#[derive(Default)]
pub(crate) struct Whereabouts(HashMap<(String, CalendarId, SeriesDigest), LastSeen>);

fn key(address: &Address) -> (String, CalendarId, SeriesDigest) {
    (address.source.clone(), address.calendar.clone(), address.series)
}

impl Whereabouts {
    pub fn add(&mut self, notes: &[Note]) {
        for note in notes {
            let is_whole = |from: &&Address| from.slot.is_none() || note.scope == Some(Scope::All);
            let leaves = |from: &&Address| note.after.as_ref().is_none_or(|to| to.series() != from.series());
            if let Some(from) = note.before.as_ref().filter(is_whole).filter(leaves) {
                self.0.entry(key(from)).or_insert(LastSeen::Left { was_private: note.private, to: note.after.clone() });
            }
        }
        for address in notes.iter().flat_map(|note| note.before.iter().chain(&note.after)) {
            self.0.entry(key(address)).or_insert(LastSeen::There);
        }
    }
}

impl<'a> Catalog<'a> {
    /// `None` unless every calendar that the change touched may be read today.
    pub(crate) fn calendars_of(&self, header: &Header) -> Option<Vec<&VisibleCalendar<'a>>> {
        let readable = |(source, id): &(String, CalendarId)| self.at(source, id).filter(|it| it.access >= Access::Read);
        let is_of_tasks = !header.events.is_empty() && header.events.iter().all(|note| note.is_task);
        header.calendars.iter().map(readable).collect::<Option<_>>().filter(|_| self.settings.tasks || !is_of_tasks)
    }

    /// Whether the change and its first event may be named.
    pub(crate) fn may_show_change(&self, header: &Header) -> bool {
        let mut own = Whereabouts::default();
        own.add(&header.events);
        self.calendars_of(header).is_some()
            && !self.had_private(header)
            && header.events.first().is_none_or(|note| self.may_show_note(note, &own))
    }

    /// Whether the change is withheld for what it did.
    pub(crate) fn had_private(&self, header: &Header) -> bool {
        self.settings.hide_private && (header.private == Some(true) || header.events.iter().any(|note| note.private))
    }

    pub(crate) fn may_show_note(&self, note: &Note, whereabouts: &Whereabouts) -> bool {
        let is_public = |address| self.is_public(address, whereabouts, MAX_MOVES);
        (self.settings.tasks || !note.is_task)
            && (!self.settings.hide_private || (!note.private && note.before.iter().chain(&note.after).all(is_public)))
    }

    fn is_public(&self, address: &Address, whereabouts: &Whereabouts, moves_left: usize) -> bool {
        let Some(calendar) = self.at(&address.source, &address.calendar) else { return false };
        let now = calendar.source.backend.privacy(&[address.locator()], &self.settings.zone);
        match (now.as_deref(), whereabouts.0.get(&key(address))) {
            (Ok([Privacy::Public]), _) => true,
            (Ok([Privacy::Gone]), Some(LastSeen::Left { was_private: false, to })) => {
                to.iter().all(|to| moves_left > 0 && self.is_public(to, whereabouts, moves_left - 1))
            }
            _ => false,
        }
    }
}

//! What each source's calendars were called when it last answered.
//!
//! With this a call knows which sources it can do without, and a restriction follows its calendar through a rename.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use model::{Calendar, CalendarId, ItemKinds, lock};
use serde::{Deserialize, Serialize};

use super::Source;
use crate::private_files;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Known {
    id: CalendarId,
    name: String,
    account: Option<String>,
    writable: bool,
    default: bool,
    /// The names under which a rule has restricted it.
    restricted_as: Vec<String>,
    /// The names of its account by which a setting holds it back.
    #[serde(default)]
    held_in: Vec<String>,
    #[serde(default)]
    holds: ItemKinds,
    /// Whether the source calls it the default only because it was listed first when it appeared.
    #[serde(default)]
    is_upstart: bool,
}

#[derive(Default)]
pub(crate) struct KnownCalendars {
    /// Where other processes find them.
    folder: Option<PathBuf>,
    by_source: Mutex<HashMap<String, Vec<Known>>>,
}

impl KnownCalendars {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder: Some(folder), ..Self::default() }
    }

    fn path(&self, source: &str) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.join(format!("{}.json", private_files::name_for(source))))
    }

    /// A file that is missing or damaged only means that nothing is known.
    fn stored(&self, source: &str) -> Option<Vec<Known>> {
        serde_json::from_slice(&std::fs::read(self.path(source)?).ok()?).ok()
    }

    /// `None` if the source has never answered.
    pub fn recall(&self, source: &str) -> Option<Vec<Calendar>> {
        let known = lock(&self.by_source).get(source).cloned().or_else(|| self.stored(source))?;
        let calendar =
            |Known { id, name, account, writable, default, restricted_as: aliases, held_in, holds, .. }| Calendar {
                former_accounts: held_in,
                holds,
                id,
                name,
                account,
                writable,
                default,
                aliases,
                ..Calendar::default()
            };
        Some(known.into_iter().map(calendar).collect())
    }

    /// Takes note of an answer, and adds to each calendar's aliases the names under which it was restricted before.
    /// `is_held_in` says whether a setting holds a calendar back if its account has the given name.
    pub fn learn(
        &self,
        Source { identity: source, name: source_name, .. }: &Source,
        calendars: &mut [Calendar],
        is_restricted: impl Fn(&Calendar) -> bool,
        is_held_in: impl Fn(&str, &Calendar) -> bool,
        may_store: bool,
    ) {
        let stored = self.stored(source);
        let in_process = lock(&self.by_source).get(source).cloned();
        let upstart = keep_default(calendars, in_process.as_ref().or(stored.as_ref()).map_or(&[], |known| known));
        let note = |calendar: &mut Calendar| {
            let own = calendar.id.clone();
            let earlier = || stored.iter().chain(&in_process).flatten().filter(|known| known.id == own);
            let mut restricted_as: Vec<_> = earlier().flat_map(|known| known.restricted_as.clone()).collect();
            restricted_as.extend(is_restricted(calendar).then(|| calendar.name.clone()));
            restricted_as.sort();
            restricted_as.dedup();
            calendar.aliases.extend(restricted_as.iter().cloned());
            let present = calendar.account.as_ref().unwrap_or(source_name);
            let mut held_in: Vec<_> = earlier().flat_map(|known| known.held_in.clone()).collect();
            // The present name stays, since another client may have the setting.
            held_in.retain(|account| account == present || is_held_in(account, calendar));
            held_in.extend(is_held_in(present, calendar).then(|| present.clone()));
            held_in.sort();
            held_in.dedup();
            calendar.former_accounts.clone_from(&held_in);
            let Calendar { id, name, account, writable, default, holds, .. } = calendar.clone();
            Known {
                is_upstart: upstart.as_ref() == Some(&id),
                id,
                name,
                account,
                writable,
                default,
                restricted_as,
                held_in,
                holds,
            }
        };
        let mut known: Vec<_> = calendars.iter_mut().map(note).collect();
        known.sort_by(|a, b| a.id.cmp(&b.id));
        if let Some(path) = self.path(source).filter(|_| may_store && stored.as_ref() != Some(&known)) {
            let made = private_files::create_folder(path.parent().unwrap_or(&path));
            if let Err(error) =
                made.and_then(|()| private_files::replace(&path, |out| Ok(serde_json::to_writer(out, &known)?)))
            {
                tracing::warn!(%error, "the names of a source's calendars could not be noted");
            }
        }
        lock(&self.by_source).insert(source.to_owned(), known);
    }
}

/// A new calendar does not take the default's place just by being listed first. Returns the one that would have.
fn keep_default(calendars: &mut [Calendar], earlier: &[Known]) -> Option<CalendarId> {
    let is_upstart = |calendar: &Calendar| earlier.iter().all(|known| known.id != calendar.id || known.is_upstart);
    let was_default = |calendar: &Calendar| earlier.iter().any(|known| known.id == calendar.id && known.default);
    let upstart = calendars.iter().position(|it| it.default && it.is_listed_first && is_upstart(it))?;
    let incumbent = calendars.iter().position(|it| it.writable && it.holds.events() && was_default(it))?;
    (calendars[upstart].default, calendars[incumbent].default) = (false, true);
    Some(calendars[upstart].id.clone())
}

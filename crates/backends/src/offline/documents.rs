//! The copy of a source that keeps iCalendar text, as a store that can only be read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use model::{Calendar, CalendarId, ItemKinds, Result, SourceKind};
use serde::de::IgnoredAny;

use super::shelf::Shelf;
use super::{absent, lacks_tasks};
use crate::icalendar::{Identity, Need, Traits};
use crate::{Entry, Store, Version, lock};

pub struct Documents {
    shelf: Arc<Shelf>,
    kind: SourceKind,
    owners: Mutex<HashMap<CalendarId, Vec<String>>>,
}

impl Documents {
    pub fn new(shelf: Arc<Shelf>, kind: SourceKind) -> Self {
        Self { shelf, kind, owners: Mutex::default() }
    }
}

impl Store for Documents {
    fn traits(&self) -> Traits {
        Traits::of(self.kind)
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        let all = self.shelf.calendars().ok_or_else(absent)?;
        *lock(&self.owners) = all.iter().map(|it| (it.id.clone(), it.owners.clone())).collect();
        Ok(all)
    }

    fn list(&self, calendar: &CalendarId, need: Need<'_>) -> Result<Vec<Entry>> {
        let contents = self.shelf.load::<IgnoredAny>(calendar).ok_or_else(absent)?;
        match (need, contents.holds) {
            (Need::Days(_), ItemKinds::Tasks) => return Err(absent()),
            (Need::Tasks, ItemKinds::Events) => return Err(lacks_tasks()),
            _ => {}
        }
        Ok(contents
            .documents
            .into_iter()
            .map(|(name, bytes)| Entry { name, version: Ok(Some(Version::Bytes(bytes))) })
            .collect())
    }

    fn read(&self, _: &CalendarId, _: &str) -> Result<Option<Vec<u8>>> {
        Err(absent())
    }

    fn identity(&self, calendar: &CalendarId) -> Identity {
        let mut identity = Identity::default();
        identity.scheduler.acts_for = lock(&self.owners).get(calendar).cloned().unwrap_or_default();
        identity
    }
}

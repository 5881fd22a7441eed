//! A CalDAV account, as a [`Store`] of documents.

mod directory;
mod discovery;
mod listing;
mod mirror;
mod refusal;
mod servers;
mod swap;
mod xml;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use model::{
    Calendar, CalendarId, Directory, Error, ErrorKind, ItemKinds, Origin, Restyle, Result, SourceKind, Stored,
};
use url::Url;

use self::discovery::Account;
use self::mirror::{Mirror, Sighting};
use crate::icalendar::{Identity, Need, Traits};
use crate::net::{Client, Password, Request, address};
use crate::offline::Shelf;
use crate::{Entry, Store, lock};

pub struct CalDav {
    client: Arc<Client>,
    account: Mutex<Option<Arc<Account>>>,
    /// Whether the account has to be discovered again, as when it may have moved to another host.
    is_in_doubt: AtomicBool,
    /// Set once a calendar has been read. Before that nothing is cached, so asking for tags would save nothing.
    wants_tags: AtomicBool,
    /// Set once a calendar turns out to have no ctag. Only then are sync tokens asked for too, since a server may
    /// compute each one from all its events.
    lacks_ctags: AtomicBool,
    refuses_moves: AtomicBool,
    collections: Mutex<HashMap<CalendarId, OpenCollection>>,
    shelf: Option<Arc<Shelf>>,
    /// Whether `account` is what an earlier run has found.
    is_remembered: AtomicBool,
    /// Whether `account` has yet to be stored.
    is_newly_found: AtomicBool,
}

#[derive(Clone)]
struct OpenCollection {
    url: Url,
    identity: Identity,
    listed: Option<Sighting>,
    failure: Option<u16>,
    mirror: Arc<Mutex<Mirror>>,
}

impl CalDav {
    pub fn new(url: Url, password: Password, shelf: Option<Arc<Shelf>>) -> Self {
        let client = Arc::new(Client::new(url, Some(Box::new(password))).final_when(refusal::is_verdict));
        let (account, is_in_doubt, wants_tags, lacks_ctags, refuses_moves, collections) = Default::default();
        let (is_remembered, is_newly_found) = Default::default();
        Self {
            client,
            account,
            is_in_doubt,
            wants_tags,
            lacks_ctags,
            refuses_moves,
            collections,
            shelf,
            is_remembered,
            is_newly_found,
        }
    }

    fn account(&self) -> Result<Arc<Account>> {
        let is_too_old =
            self.is_remembered.load(Ordering::Relaxed) && self.shelf.as_ref().is_some_and(|it| it.is_writing());
        let known = lock(&self.account).clone().filter(|_| !self.is_in_doubt.load(Ordering::Relaxed) && !is_too_old);
        if let Some(known) = known {
            return Ok(known);
        }
        let account = Arc::new(discovery::discover(&self.client)?);
        self.is_remembered.store(false, Ordering::Relaxed);
        self.is_newly_found.store(!account.is_makeshift, Ordering::Relaxed);
        Ok(lock(&self.account).insert(account).clone())
    }

    /// Takes the account from the copy, which saves discovering it. Its calendars are there too, so tags are of use.
    fn remember_account(&self) {
        let mut account = lock(&self.account);
        if let Some(stored) = self.shelf.as_ref().filter(|_| account.is_none()).and_then(|shelf| shelf.account()) {
            *account = Some(Arc::new(stored));
            self.is_remembered.store(true, Ordering::Relaxed);
            self.wants_tags.store(true, Ordering::Relaxed);
        }
    }

    fn collection(&self, calendar: &CalendarId) -> Result<OpenCollection> {
        if !lock(&self.collections).contains_key(calendar) {
            self.calendars()?;
        }
        lock(&self.collections)
            .get(calendar)
            .cloned()
            .ok_or_else(|| Error::not_found("the calendar is no longer on the server"))
    }

    fn expect_success(&self, request: &Request) -> Result<()> {
        let response = self.client.send(request)?;
        match response.status {
            _ if response.is_success() => Ok(()),
            // Whatever answers "not found" or sends us elsewhere may not be the server that got the request.
            300..=399 | 404 | 410 => Err(Error::unknown_outcome(response.summary())),
            _ => Err(refusal::of_a_calendar_change(&response)),
        }
    }
}

impl Store for CalDav {
    fn traits(&self) -> Traits {
        Traits { can_write: true, can_reply: true, ..Traits::of(SourceKind::CalDav) }
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        let is_first = lock(&self.account).is_none();
        self.remember_account();
        let account = self.account()?;
        let (asked, with_tags) = (Instant::now(), self.wants_tags.load(Ordering::Relaxed));
        let tags = if self.lacks_ctags.load(Ordering::Relaxed) { xml::TAGS } else { xml::CTAG };
        let found = discovery::collections(&self.client, &account, if with_tags { tags } else { "" });
        let is_in_doubt = found.as_ref().map_or(true, Vec::is_empty) || (is_first && account.is_makeshift);
        self.is_in_doubt.store(is_in_doubt, Ordering::Relaxed);
        // The account may have moved since an earlier run.
        if is_in_doubt && self.is_remembered.load(Ordering::Relaxed) && !found.as_ref().is_err_and(|it| it.is_outage) {
            return self.calendars();
        }
        let found = found?;
        self.lacks_ctags
            .fetch_or(with_tags && found.iter().any(|collection| collection.tag.is_none()), Ordering::Relaxed);
        let mut collections = lock(&self.collections);
        let mut earlier = std::mem::take(&mut *collections);
        let mut calendars = Vec::new();
        for discovery::Collection { calendar, url, tag, identity, failure } in found {
            let mirror = match earlier.remove(&calendar.id).filter(|open| open.url == url) {
                Some(open) => open.mirror,
                None => Arc::new(Mutex::new(Mirror::new(self.client.clone(), url.clone(), account.server))),
            };
            collections.insert(
                calendar.id.clone(),
                OpenCollection { url, identity, listed: with_tags.then_some(Sighting { tag, asked }), failure, mirror },
            );
            calendars.push(calendar);
        }
        Ok(calendars)
    }

    fn list(&self, calendar: &CalendarId, need: Need<'_>) -> Result<Vec<Entry>> {
        self.wants_tags.store(true, Ordering::Relaxed);
        let OpenCollection { listed, failure, mirror, .. } = self.collection(calendar)?;
        if let Some(status) = failure {
            return Err(refusal::of_one_resource(status));
        }
        let mut mirror = lock(&mirror);
        let Some(shelf) = self.shelf.as_ref().filter(|shelf| shelf.keeps(calendar)) else {
            return mirror.list(need, listed);
        };
        mirror.restore(shelf, calendar);
        let entries = mirror.list(need, listed)?;
        mirror.store(shelf, calendar);
        if let Some(account) =
            lock(&self.account).as_deref().filter(|_| self.is_newly_found.swap(false, Ordering::Relaxed))
        {
            shelf.store_account(account);
        }
        Ok(entries)
    }

    fn read(&self, calendar: &CalendarId, name: &str) -> Result<Option<Vec<u8>>> {
        lock(&self.collection(calendar)?.mirror)
            .reload(name)?
            .map(|document| Ok(document.bytes.clone()?.to_vec()))
            .transpose()
    }

    fn swap(
        &self,
        calendar: &CalendarId,
        name: &str,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
    ) -> Result<Option<Vec<u8>>> {
        let OpenCollection { identity, mirror, .. } = self.collection(calendar)?;
        swap::checked(&self.client, &mut lock(&mirror), name, before, after, identity.storage)
    }

    fn add_calendar(&self, name: &str, _: Option<&CalendarId>, holds: ItemKinds) -> Result<CalendarId> {
        let account = self.account()?;
        if account.is_one_calendar {
            return Err(Error::unsupported("no calendar can be added to this source"));
        }
        let url = address::child(&account.homes[0], &[&uuid::Uuid::new_v4().to_string(), ""]);
        self.expect_success(&xml::make_calendar(&url, name, holds == ItemKinds::Tasks))?;
        // sabre/dav delivers invitations to whichever calendar it lists first. Other servers need no order.
        if account.schedules && !self.client.send(&xml::list_last(&url)).is_ok_and(|response| response.is_success()) {
            tracing::debug!("a new calendar could not be given an order");
        }
        Ok(xml::path_of(&url).into())
    }

    fn restyle_calendar(&self, calendar: &CalendarId, change: &Restyle) -> Result<()> {
        let request = xml::restyle(&self.collection(calendar)?.url, change, self.account()?.server.wants_opacity);
        let response = self.client.send(&request)?;
        match xml::first_refusal(&response) {
            _ if !response.is_success() => Err(refusal::of_a_calendar_change(&response)),
            Some(status) => Err(Error::refused(format!(
                "the server does not let this calendar's name or colour be changed ({status}). Change it in its own app"
            ))),
            None => Ok(()),
        }
    }

    fn is_empty(&self, calendar: &CalendarId) -> Result<bool> {
        let url = self.collection(calendar)?.url;
        let listed = xml::described(&self.client.send(&xml::propfind(&url, 1, xml::ETAG))?)?;
        Ok(listed.iter().all(|it| it.is_at(&url)))
    }

    fn directory(&self) -> Option<&dyn Directory> {
        Some(self)
    }

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        self.expect_success(&Request::new("DELETE", self.collection(calendar)?.url))
    }

    fn relocates(&self) -> bool {
        !self.refuses_moves.load(Ordering::Relaxed)
    }

    fn relocate(&self, from: &Origin, calendar: &CalendarId, name: &str, bytes: &[u8]) -> Result<Stored> {
        let (source, destination) = (self.collection(&from.calendar)?.mirror, self.collection(calendar)?.mirror);
        swap::relocate(&self.client, (&source, &from.item), (&destination, name), bytes).inspect_err(|error| {
            self.refuses_moves.fetch_or(error.kind == ErrorKind::WayClosed, Ordering::Relaxed);
        })
    }

    fn schedules(&self, _: Option<&CalendarId>) -> bool {
        lock(&self.account).as_ref().is_none_or(|account| account.schedules)
    }

    fn identity(&self, calendar: &CalendarId) -> Identity {
        lock(&self.collections).get(calendar).map(|open| open.identity.clone()).unwrap_or_default()
    }
}

//! One calendar's documents, and how they are brought up to date.
//!
//! A list of days needs all of them, because servers' queries by time miss some kinds of series.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ical::transfer::with_standard_line_ends;
use model::limits::Limit;
use model::{Error, RequestContext, Result, SeriesDigest, Window, digest};
use url::Url;

use super::xml::{self, Resource};
use super::{discovery, refusal};
use crate::icalendar::Need;
use crate::net::{Client, Request, address};
use crate::{Entry, Version};

const EVENTS: &str = "VEVENT";
const TASKS: &str = "VTODO";
const KINDS: [&str; 2] = [EVENTS, TASKS];
const MULTIGET_BATCH: usize = 200;
/// The time allowed for fetching a calendar with one query. After that it is fetched in batches, which a later call can
/// resume.
const IN_ONE_PIECE: Limit = Limit::seconds(8);
/// With less time left than this, a list makes do with what has arrived.
const TIME_FOR_A_BATCH: Limit = Limit::seconds(4);
/// Widens a query by time, because servers place all-day and floating events in a zone of their own choosing.
const MARGIN_DAYS: i64 = 2;

pub struct Document {
    pub url: Url,
    pub etag: Option<String>,
    pub bytes: Result<Arc<[u8]>>,
    /// Whether the server has confirmed it since the calendar last changed.
    is_current: bool,
    series: OnceLock<Vec<SeriesDigest>>,
}

impl Document {
    fn new(url: Url, etag: Option<&str>, bytes: Result<&[u8]>) -> Self {
        // XML changes line ends, so one form is kept however a document came.
        let bytes = bytes.map(|bytes| with_standard_line_ends(bytes).into());
        Self { url, etag: etag.map(str::to_owned), bytes, is_current: true, series: OnceLock::new() }
    }

    fn holds(&self, series: &SeriesDigest) -> bool {
        let read = || {
            let contents = self.bytes.iter().filter_map(|bytes| ical::read(bytes, &[]).ok());
            let keys = |contents: ical::Contents| {
                let tasks = contents.todos().iter().map(|todo| todo.key.digest());
                contents.series.iter().map(|series| series.digest).chain(tasks).collect::<Vec<_>>()
            };
            contents.flat_map(keys).collect()
        };
        self.series.get_or_init(read).contains(series)
    }
}

/// A collection's tag (its ctag or sync token, which changes with its contents), and when it was asked for.
#[derive(Clone)]
pub struct Sighting {
    pub tag: Option<String>,
    pub asked: Instant,
}

pub struct Mirror {
    client: Arc<Client>,
    url: Url,
    /// The kinds of component for which fetching every document with a single query is still worth trying.
    unqueried: Vec<&'static str>,
    /// Whether such a query has ever found anything. Some servers answer every query with nothing.
    answers_queries: bool,
    documents: HashMap<String, Document>,
    seen: Option<Sighting>,
    /// The kinds of component of which every document is here and current.
    complete: Vec<&'static str>,
}

/// Most programs name a document after its UID.
fn is_named_after(name: &str, series: &SeriesDigest) -> bool {
    digest(name.strip_suffix(".ics").unwrap_or(name).as_bytes()) == *series
}

impl Mirror {
    pub fn new(client: Arc<Client>, url: Url, fetch_all: bool) -> Self {
        let unqueried = if fetch_all { Vec::new() } else { KINDS.into() };
        Self {
            client,
            url,
            unqueried,
            answers_queries: false,
            documents: HashMap::new(),
            seen: None,
            complete: Vec::new(),
        }
    }

    /// `listed` is what the account's list of calendars last said.
    pub fn list(&mut self, need: Need<'_>, listed: Option<Sighting>) -> Result<Vec<Entry>> {
        self.revalidate(listed)?;
        let lacking = match need {
            _ if KINDS.iter().all(|kind| self.complete.contains(kind)) => 0,
            Need::Series(series) if self.has_current(series)? => 0,
            Need::Days(_) if self.has_all(EVENTS) => 0,
            Need::Tasks if self.has_all(TASKS) => 0,
            Need::All if self.has_all(EVENTS) && self.has_all(TASKS) => 0,
            _ => self.fetch_what_changed(need)?,
        };
        let entry = |(name, document): (&String, &Document)| Entry {
            name: name.clone(),
            version: document.bytes.clone().map(|bytes| Some(Version::Bytes(bytes))),
        };
        let current = self.documents.iter().filter(|(_, document)| document.is_current).map(entry);
        let unfetched = (lacking > 0).then(|| Entry {
            name: "a part of this calendar".to_owned(),
            version: Err(Error::unavailable(format!(
                "{lacking} events have not been fetched yet, so repeating events may be missing. Ask again to fetch more"
            ))),
        });
        Ok(current.chain(unfetched).collect())
    }

    /// Unless the calendar's tag is the same as before, nothing counts as current any more.
    fn revalidate(&mut self, listed: Option<Sighting>) -> Result<()> {
        let is_fresh = |sighting: &Sighting| RequestContext::current().is_fresh(sighting.asked);
        let asked = Instant::now();
        let now = match (&self.seen, listed.filter(is_fresh)) {
            (Some(seen), _) if is_fresh(seen) => return Ok(()),
            (_, Some(listed)) => listed,
            // Nothing is cached yet, so skip the tag: a server can take longer to compute it than to send the events.
            (None, None) => Sighting { tag: None, asked },
            (Some(_), None) => {
                let response = discovery::propfind(&self.client, &self.url, 0, "<d:resourcetype/>", xml::TAGS)?;
                Sighting { tag: xml::resources(&response)?.first().and_then(Resource::tag), asked }
            }
        };
        let is_sound = self.documents.values().all(|document| document.bytes.is_ok() || !document.is_current);
        if !is_sound || now.tag.is_none() || self.seen.as_ref().is_none_or(|seen| seen.tag != now.tag) {
            self.documents.values_mut().for_each(|document| document.is_current = false);
            self.complete.clear();
        }
        self.seen = Some(now);
        Ok(())
    }

    /// Whether every document of this kind is here, if need be after one query for them all.
    fn has_all(&mut self, kind: &'static str) -> bool {
        if self.unqueried.contains(&kind) && (self.documents.is_empty() || self.answers_queries) {
            self.unqueried.retain(|other| *other != kind);
            let query = || self.query(kind, xml::ETAG_AND_DATA, None);
            if let Some(found) = RequestContext::current().within(IN_ONE_PIECE.get()).run(query) {
                self.answers_queries |= !found.is_empty();
                let is_whole = self.answers_queries && self.take_in(found).is_empty();
                self.complete.extend(is_whole.then_some(kind));
            }
        }
        self.complete.contains(&kind)
    }

    /// `None` if it fails in any way, since the listing can do without it.
    fn query(&self, kind: &str, properties: &str, days: Option<&Window>) -> Option<Vec<Resource>> {
        let response = self.client.send(&xml::query(&self.url, kind, properties, days)).ok()?;
        xml::resources(&response).ok().map(|found| self.members(found))
    }

    /// Servers list the collection itself too.
    fn members(&self, mut resources: Vec<Resource>) -> Vec<Resource> {
        resources.retain(|resource| {
            !resource.is_missing && !resource.is_at(&self.url) && !resource.url.path().ends_with('/')
        });
        resources
    }

    /// Fetches the series' document again if it is known and may have changed.
    fn has_current(&mut self, series: &SeriesDigest) -> Result<bool> {
        let by_name =
            self.documents.iter().find(|(name, document)| is_named_after(name, series) && document.holds(series));
        let known = by_name.or_else(|| self.documents.iter().find(|(_, document)| document.holds(series)));
        let Some((name, is_current)) = known.map(|(name, document)| (name.clone(), document.is_current)) else {
            return Ok(false);
        };
        Ok(is_current || self.reload(&name)?.is_some_and(|document| document.holds(series)))
    }

    /// Stops once it has the series that is needed. Returns how many documents a list of days has to do without.
    fn fetch_what_changed(&mut self, need: Need<'_>) -> Result<usize> {
        let listed = self.members(xml::resources(&self.client.send(&xml::propfind(&self.url, 1, xml::ETAG))?)?);
        let names: HashSet<_> = listed.iter().map(Resource::name).collect();
        self.documents.retain(|name, _| names.contains(name));
        let mut stale = self.take_in(listed);
        match need {
            Need::Series(series) => {
                let likely = Vec::from_iter(stale.extract_if(.., |(name, _)| is_named_after(name, series)));
                self.fetch(&likely)?;
                if likely.iter().any(|(name, _)| self.known(name).is_some_and(|document| document.holds(series))) {
                    return Ok(0);
                }
            }
            // The server's query by time may miss events, so it only decides which documents are fetched first.
            Need::Days(days) if stale.len() > MULTIGET_BATCH * 5 => {
                let near = self.query(EVENTS, xml::ETAG, Some(&days.widened(MARGIN_DAYS))).unwrap_or_default();
                let near: HashSet<_> = near.iter().map(Resource::name).collect();
                stale.sort_by_key(|(name, _)| !near.contains(name));
            }
            _ => {}
        }
        for (index, batch) in stale.chunks(MULTIGET_BATCH).enumerate() {
            if index > 0
                && matches!(need, Need::Days(_))
                && RequestContext::current().time_left() < TIME_FOR_A_BATCH.get()
            {
                return Ok(stale.len() - index * MULTIGET_BATCH);
            }
            self.fetch(batch)?;
        }
        (self.complete, self.unqueried) = (KINDS.into(), Vec::new());
        Ok(0)
    }

    /// Keeps what came with its data, confirms what has the same ETag, and returns the rest.
    fn take_in(&mut self, resources: Vec<Resource>) -> Vec<(String, Url)> {
        let mut stale = Vec::new();
        for resource in resources {
            let (name, etag) = (resource.name(), resource.text("getetag"));
            match (resource.text("calendar-data"), self.documents.get_mut(&name)) {
                (Some(data), _) => {
                    drop(self.documents.insert(name, Document::new(resource.url.clone(), etag, Ok(data.as_bytes()))))
                }
                (None, Some(known)) if etag.is_some() && known.etag.as_deref() == etag => known.is_current = true,
                _ => stale.push((name, resource.url)),
            }
        }
        stale
    }

    /// Fetches by multiget, then by GET whatever that left out. A document that cannot be fetched is kept with its
    /// error.
    fn fetch(&mut self, wanted: &[(String, Url)]) -> Result<()> {
        for batch in wanted.chunks(MULTIGET_BATCH) {
            batch.iter().for_each(|(name, _)| drop(self.documents.remove(name)));
            let urls: Vec<_> = batch.iter().map(|(_, url)| url.clone()).collect();
            let found = xml::resources(&self.client.send(&xml::multiget(&self.url, &urls))?).ok();
            let (mut is_heard, found) = (found.is_some(), found.unwrap_or_default());
            let missing: HashSet<_> = found.iter().filter(|resource| resource.is_missing).map(Resource::name).collect();
            self.take_in(self.members(found));
            for (name, url) in batch {
                if !self.documents.contains_key(name) && !missing.contains(name) {
                    let response = self.client.send(&Request::new("GET", url.clone()))?;
                    if response.is_missing() {
                        // A server that has lost our sign-in may say this of everything, so it has to show the calendar.
                        if !std::mem::replace(&mut is_heard, true) {
                            xml::resources(&discovery::propfind(&self.client, &self.url, 0, "<d:resourcetype/>", "")?)?;
                        }
                        continue;
                    }
                    let bytes = match response.is_success() {
                        true if ical::read(&response.body[..].into(), &[]).is_ok() => Ok(&response.body[..]),
                        true => Err(response.instead_of("the calendar's item")),
                        false => Err(refusal::of_a_read(&response)),
                    };
                    let etag = response.header("ETag").filter(|_| bytes.is_ok());
                    self.documents.insert(name.clone(), Document::new(url.clone(), etag, bytes));
                }
            }
        }
        Ok(())
    }

    pub fn known(&self, name: &str) -> Option<&Document> {
        self.documents.get(name)
    }

    /// The URL of the document `name`, or the URL that it will have once it is created.
    pub fn url_of(&self, name: &str) -> Url {
        self.known(name).map_or_else(|| address::child(&self.url, &[name]), |document| document.url.clone())
    }

    /// Keeps a document that the server has just sent in another reply, and returns it in the form that is kept.
    pub fn note(&mut self, name: &str, etag: &str, bytes: &[u8]) -> Result<Arc<[u8]>> {
        let document = Document::new(self.url_of(name), Some(etag), Ok(bytes));
        let kept = document.bytes.clone();
        self.seen.iter_mut().for_each(|seen| seen.tag = None);
        self.documents.insert(name.to_owned(), document);
        kept
    }

    /// One document as it is this moment.
    pub fn reload(&mut self, name: &str) -> Result<Option<&Document>> {
        let fetched = self.fetch(&[(name.to_owned(), self.url_of(name))]);
        // The cache is now newer than the tag. Forget the tag, since an undo could bring it back and hide the change.
        self.seen.iter_mut().for_each(|seen| seen.tag = None);
        match (fetched, self.documents.get(name)) {
            (Err(error), _) => {
                self.complete.clear();
                Err(error)
            }
            (_, Some(Document { bytes: Err(error), .. })) => Err(Error::clone(error)),
            (_, document) => Ok(document),
        }
    }
}

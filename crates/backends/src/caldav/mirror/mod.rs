//! One calendar's documents, and how they are brought up to date.
//!
//! A list of days needs all of them, because servers' queries by time miss some kinds of series. Whatever is fetched is
//! checked against the calendar's listing.

mod changes;
mod stored;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ical::transfer::with_standard_line_ends;
use model::limits::Limit;
use model::{Error, RequestContext, Result, SeriesDigest, SideThread, Window, digest};
use url::Url;

use self::changes::Bookmark;
use self::stored::Kept;
use super::listing::{Listing, Member, Witness, is_member};
use super::refusal;
use super::servers::Server;
use super::xml::{self, Resource};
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
    /// As in [`Member`], from the listing that led to it.
    generation: Option<String>,
    pub bytes: Result<Arc<[u8]>>,
    /// Whether the server has confirmed it since the calendar last changed.
    is_current: bool,
    series: OnceLock<Vec<SeriesDigest>>,
}

impl Document {
    fn new(url: Url, etag: Option<&str>, bytes: Result<&[u8]>) -> Self {
        // XML changes line ends, so one form is kept however a document came.
        let bytes = bytes.map(|bytes| with_standard_line_ends(bytes).into());
        Self { url, etag: etag.map(str::to_owned), generation: None, bytes, is_current: true, series: OnceLock::new() }
    }

    /// Whether it is worth keeping for a later call. What is not may have been damaged on its way.
    fn is_sound(&self) -> bool {
        self.bytes.as_deref().is_ok_and(ical::transfer::looks_whole)
    }

    /// Whether it is the version that `member` lists.
    fn is(&self, member: &Member, server: &Server) -> bool {
        let is_same_generation = member.generation.is_some() && self.generation == member.generation;
        self.etag.is_some()
            && self.etag == member.etag
            && self.is_sound()
            && (is_same_generation || !server.reuses_etags)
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
    server: Server,
    /// The kinds of component for which fetching every document with a single query is still worth trying.
    unqueried: Vec<&'static str>,

    documents: HashMap<String, Document>,
    seen: Option<Sighting>,
    witness: Option<Witness>,
    /// The kinds of component of which every document is here and current.
    complete: Vec<&'static str>,
    /// Present if the calendar is kept between runs.
    kept: Option<Kept>,
    /// From where the server can be asked for changes alone.
    bookmark: Option<Bookmark>,
}

/// Most programs name a document after its UID.
fn is_named_after(name: &str, series: &SeriesDigest) -> bool {
    digest(name.strip_suffix(".ics").unwrap_or(name).as_bytes()) == *series
}

impl Mirror {
    pub fn new(client: Arc<Client>, url: Url, server: Server) -> Self {
        let (documents, seen, witness, complete) = Default::default();
        Self {
            client,
            url,
            server,
            unqueried: KINDS.into(),
            documents,
            seen,
            witness,
            complete,
            kept: None,
            bookmark: None,
        }
    }

    /// `listed` is what the account's list of calendars last said.
    pub fn list(&mut self, need: Need<'_>, listed: Option<Sighting>) -> Result<Vec<Entry>> {
        self.revalidate(listed)?;
        // The copy must not lose the kind that this call does not need.
        let has = |kind| self.kept.as_ref().is_some_and(|kept| kept.kinds.contains(&kind));
        let kinds = match need {
            Need::Days(_) if !has(TASKS) => &KINDS[..1],
            Need::Tasks if !has(EVENTS) => &KINDS[1..],
            _ => &KINDS,
        };
        let gap = match need {
            _ if kinds.iter().all(|kind| self.complete.contains(kind)) => None,
            Need::Series(series) if self.has_current(series)? => None,
            _ if self.fetch_since_bookmark(kinds)? => None,
            _ => self.fetch_what_changed(need, kinds)?,
        };
        let entry = |(name, document): (&String, &Document)| Entry {
            name: name.clone(),
            version: document.bytes.clone().map(|bytes| Some(Version::Bytes(bytes))),
        };
        let current = self.documents.iter().filter(|(_, document)| document.is_current).map(entry);
        let unfetched = gap.map(|why| Entry { name: "a part of this calendar".to_owned(), version: Err(why) });
        Ok(current.chain(unfetched).collect())
    }

    /// Unless the calendar's tag vouches for what is here, nothing counts as current any more.
    fn revalidate(&mut self, listed: Option<Sighting>) -> Result<()> {
        let is_fresh = |sighting: &Sighting| RequestContext::current().is_fresh(sighting.asked);
        let asked = Instant::now();
        let now = match (&self.seen, listed.filter(is_fresh)) {
            (Some(seen), _) if is_fresh(seen) => return Ok(()),
            (_, Some(listed)) => listed,
            // Nothing is cached yet, so skip the tag: a server can take longer to compute it than to send the events.
            (None, None) => Sighting { tag: None, asked },
            (Some(_), None) => {
                let response = xml::ask(&self.client, &self.url, 0, "<d:resourcetype/>", xml::TAGS)?;
                Sighting { tag: xml::described(&response)?.first().and_then(Resource::tag), asked }
            }
        };
        let is_sound = self.documents.values().all(|document| document.is_sound() || !document.is_current);
        if !is_sound || !self.witness.as_ref().is_some_and(|witness| witness.vouches_for(now.tag.as_deref())) {
            self.forget_what_is_current();
        }
        self.seen = Some(now);
        Ok(())
    }

    pub fn forget_what_is_current(&mut self) {
        self.documents.values_mut().for_each(|document| document.is_current = false);
        self.complete.clear();
    }

    /// `None` if it fails in any way, since the listing can do without it.
    fn query(&self, kind: &str, properties: &str, days: Option<&Window>) -> Option<Vec<Resource>> {
        xml::resources(&self.client.send(&xml::query(&self.url, kind, properties, days)).ok()?).ok()
    }

    /// Fetches all documents of these kinds in one piece, the first time that they are needed. Returns their names.
    fn query_once(&mut self, kinds: &[&'static str]) -> HashSet<String> {
        let mut names = HashSet::new();
        for kind in Vec::from_iter(self.unqueried.extract_if(.., |kind| kinds.contains(kind))) {
            let query = || self.query(kind, xml::ETAG_AND_DATA, None);
            let found = RequestContext::current().within(IN_ONE_PIECE.get()).run(query).unwrap_or_default();
            names.extend(self.take_in(found));
        }
        names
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

    /// Stops once it has the series that is needed. Returns why the calendar is not whole, if it is not.
    fn fetch_what_changed(&mut self, need: Need<'_>, kinds: &[&'static str]) -> Result<Option<Error>> {
        let tag = self.seen.as_ref().and_then(|seen| seen.tag.clone());
        let (client, url, server, wants_tag) = (self.client.clone(), self.url.clone(), self.server, tag.is_none());
        let tags = if self.kept.is_some() {
            xml::TAGS
        } else if wants_tag {
            xml::CTAG
        } else {
            ""
        };
        let listing = SideThread::start(move || Listing::fetch(&client, &url, &server, tags));
        self.bookmark = None;
        self.note_change();
        let queried = if matches!(need, Need::Series(_)) { HashSet::new() } else { self.query_once(kinds) };
        let mut listing = match listing.wait() {
            Err(error) if !queried.is_empty() => return Ok(Some(error.about("it could not be checked"))),
            listing => listing?,
        };
        self.witness = tag.or(listing.tag.take()).map(|tag| Witness::after(self.witness.take(), tag, &listing));
        // A query that has given the very same items is as good as a second listing, which a short run never makes.
        let is_queried =
            |it: &Member| queried.contains(&it.name) && self.known(&it.name).is_some_and(|own| own.etag == it.etag);
        if self.kept.is_some()
            && !queried.is_empty()
            && queried.len() == listing.members.len()
            && listing.members.iter().all(is_queried)
        {
            self.witness.iter_mut().for_each(Witness::second);
        }
        self.check_unlisted(&listing.members)?;

        let mut stale = Vec::new();
        for member in listing.members {
            let is_of_other_kind = |kind: &str| KINDS.contains(&kind) && !kinds.contains(&kind);
            match self.documents.get_mut(&member.name) {
                Some(known) if known.is(&member, &self.server) || queried.contains(&member.name) => {
                    known.is_current = true;
                    known.generation = member.generation.filter(|_| known.etag == member.etag);
                }
                _ if member.kind.as_deref().is_some_and(is_of_other_kind) => {
                    self.documents.remove(&member.name);
                    self.complete.retain(|kind| Some(*kind) != member.kind.as_deref());
                }
                _ => stale.push(member),
            }
        }
        match need {
            Need::Series(series) => {
                let likely = Vec::from_iter(stale.extract_if(.., |member| is_named_after(&member.name, series)));
                self.fetch_listed(&likely)?;
                if likely.iter().any(|it| self.known(&it.name).is_some_and(|document| document.holds(series))) {
                    return Ok(None);
                }
            }
            // The server's query by time may miss events, so it only decides which documents are fetched first.
            Need::Days(days) if stale.len() > MULTIGET_BATCH * 5 => {
                let near = self.query(EVENTS, xml::ETAG, Some(&days.widened(MARGIN_DAYS))).unwrap_or_default();
                let near: HashSet<_> = near.iter().map(Resource::name).collect();
                stale.sort_by_key(|member| !near.contains(&member.name));
            }
            _ => {}
        }
        for (index, batch) in stale.chunks(MULTIGET_BATCH).enumerate() {
            if index > 0
                && matches!(need, Need::Days(_))
                && RequestContext::current().time_left() < TIME_FOR_A_BATCH.get()
            {
                let lacking = stale.len() - index * MULTIGET_BATCH;
                return Ok(Some(Error::unavailable(format!(
                    "{lacking} events have not been fetched yet, so repeating events may be missing. Ask again to fetch more"
                ))));
            }
            self.fetch_listed(batch)?;
        }
        self.complete.retain(|kind| !kinds.contains(kind));
        self.complete.extend(kinds);
        self.unqueried.retain(|kind| !kinds.contains(kind));
        let is_trusted = self.witness.as_ref().is_some_and(Witness::is_exact) && !self.server.reuses_etags;
        self.bookmark = listing.sync_token.filter(|_| is_trusted).map(|token| Bookmark::new(token, kinds));
        Ok(None)
    }

    /// A document that the listing lacks is gone only if the server does not give it either.
    fn check_unlisted(&mut self, members: &[Member]) -> Result<()> {
        let names: HashSet<_> = members.iter().map(|member| &member.name).collect();
        let unlisted = self.documents.iter().filter(|(name, _)| !names.contains(name));
        let unlisted: Vec<_> = unlisted.map(|(name, document)| (name.clone(), document.url.clone())).collect();
        for batch in unlisted.chunks(MULTIGET_BATCH) {
            let urls: Vec<_> = batch.iter().map(|(_, url)| url.clone()).collect();
            let found = xml::resources(&self.client.send(&xml::multiget(&self.url, &urls))?).unwrap_or_default();
            batch.iter().for_each(|(name, _)| drop(self.documents.remove(name)));
            if !self.take_in(found).is_empty() {
                self.witness = None;
            }
        }
        Ok(())
    }

    /// What is listed but not given is kept as an error, so that it is warned of and asked for again.
    fn fetch_listed(&mut self, members: &[Member]) -> Result<()> {
        self.fetch(&Vec::from_iter(members.iter().map(|member| (member.name.clone(), member.url.clone()))))?;
        for Member { name, url, etag, generation, .. } in members {
            let withheld = || Error::unavailable("the server lists it but does not give it. Ask again");
            let known = self.documents.entry(name.clone());
            let known = known.or_insert_with(|| Document::new(url.clone(), None, Err(withheld())));
            known.generation = generation.clone().filter(|_| known.etag == *etag);
        }
        Ok(())
    }

    /// Keeps the documents that came with their data, and returns their names.
    fn take_in(&mut self, resources: Vec<Resource>) -> Vec<String> {
        let mut names = Vec::new();
        for resource in resources.iter().filter(|resource| is_member(resource, &self.url)) {
            if let Some(data) = resource.text("calendar-data") {
                let document = Document::new(resource.url.clone(), resource.text("getetag"), Ok(data.as_bytes()));
                self.documents.insert(resource.name(), document);
                names.push(resource.name());
            }
        }
        names
    }

    /// Fetches by multiget, then by GET whatever that left out. A document that cannot be fetched is kept with its
    /// error.
    fn fetch(&mut self, wanted: &[(String, Url)]) -> Result<()> {
        for batch in wanted.chunks(MULTIGET_BATCH) {
            batch.iter().for_each(|(name, _)| drop(self.documents.remove(name)));
            let urls: Vec<_> = batch.iter().map(|(_, url)| url.clone()).collect();
            let found = xml::resources(&self.client.send(&xml::multiget(&self.url, &urls))?).ok();
            let found = found.unwrap_or_default();
            let mut is_heard = !found.is_empty();
            let missing: HashSet<_> = found.iter().filter(|resource| resource.is_missing).map(Resource::name).collect();
            self.take_in(found);
            for (name, url) in batch {
                if !self.documents.contains_key(name) && !missing.contains(name) {
                    let response = self.client.send(&Request::new("GET", url.clone()))?;
                    if response.is_missing() {
                        // A server that has lost our sign-in may say this of everything, so it has to show the calendar.
                        if !std::mem::replace(&mut is_heard, true) {
                            xml::described(&xml::ask(&self.client, &self.url, 0, "<d:resourcetype/>", "")?)?;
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
        self.distrust_tag(name);
        self.documents.insert(name.to_owned(), document);
        kept
    }

    /// For when the cache has become newer than the tag, which an undo could bring back and so hide the change.
    fn distrust_tag(&mut self, changed: &str) {
        self.bookmark.iter_mut().for_each(|bookmark| bookmark.doubt(changed));
        self.note_change();
        self.seen.iter_mut().for_each(|seen| seen.tag = None);
        self.witness = None;
    }

    /// One document as it is this moment.
    pub fn reload(&mut self, name: &str) -> Result<Option<&Document>> {
        let fetched = self.fetch(&[(name.to_owned(), self.url_of(name))]);
        self.distrust_tag(name);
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

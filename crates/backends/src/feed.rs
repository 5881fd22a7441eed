//! A subscription: one `.ics` document at a URL, as one read-only calendar.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use model::{Calendar, CalendarId, Error, ItemKinds, RequestContext, Result, SourceKind};
use serde::{Deserialize, Serialize};

use crate::icalendar::{Need, Traits};
use crate::net::{Auth, Client, Password, Request, Response, Secret, address};
use crate::offline::{Contents, Shelf};
use crate::{Entry, Store, Version, lock};

const DOCUMENT: &str = "the feed";

pub struct Feed {
    name: String,
    /// Whoever has the URL can read the calendar, so it appears in no message.
    url: Secret,
    /// How to store another URL.
    fix: String,
    state: Mutex<State>,
    shelf: Option<Arc<Shelf>>,
}

#[derive(Default)]
struct State {
    client: Option<Client>,
    last: Option<Fetched>,
}

struct Fetched {
    asked: Instant,
    bytes: Arc<[u8]>,
    tags: Tags,
    is_stored: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tags {
    /// A digest of the URL that they are valid for.
    url: [u8; 16],
    etag: Option<String>,
    modified: Option<String>,
}

impl Feed {
    pub fn new(name: String, url: Secret, fix: String, shelf: Option<Arc<Shelf>>) -> Self {
        Self { name, url, fix, state: Mutex::default(), shelf }
    }

    /// What an earlier run has fetched from the same URL.
    fn stored(&self, url: [u8; 16], asked: Instant) -> Option<Fetched> {
        let (shelf, calendar) = (self.shelf.as_ref()?, CalendarId::default());
        let Contents::<Tags> { notes: tags, mut documents, .. } = shelf.load(&calendar)?;
        if tags.url != url {
            shelf.erase(&calendar);
            return None;
        }
        Some(Fetched { asked, bytes: documents.pop()?.1, tags, is_stored: true })
    }

    /// A network's sign-in page never takes the place of the calendar.
    fn store(&self, calendar: &CalendarId) {
        let mut state = lock(&self.state);
        let Some((shelf, last)) = self.shelf.as_ref().filter(|it| it.keeps(calendar)).zip(state.last.as_mut()) else {
            return;
        };
        if !(last.is_stored && shelf.confirm(calendar)) && ical::transfer::looks_whole(&last.bytes) {
            let documents = vec![(DOCUMENT.to_owned(), last.bytes.clone())];
            last.is_stored = shelf.store(calendar, &Contents { notes: &last.tags, holds: ItemKinds::Both, documents });
        }
    }

    fn client(&self) -> Result<Client> {
        let url = address::parse(&self.url.read(&self.fix).map_err(|error| error.about("the URL"))?)?;
        let login = url.password().map(|password| {
            let password = Secret::Given(address::decode(password));
            Box::new(Password::new(address::decode(url.username()), password, String::new())) as Box<dyn Auth>
        });
        Ok(Client::new(url, login))
    }

    /// The document as it is now. The server is asked once per request, and sends it again only if it has changed.
    fn current(&self) -> Result<Arc<[u8]>> {
        let mut state = lock(&self.state);
        if let Some(last) = state.last.as_ref().filter(|last| RequestContext::current().is_fresh(last.asked)) {
            return Ok(last.bytes.clone());
        }
        // After a failure the URL is read again, so that a corrected one works without a restart.
        let (asked, client) = (Instant::now(), state.client.take().map_or_else(|| self.client(), Ok)?);
        let url = model::digest(client.home().as_str().as_bytes());
        let last = state.last.take().or_else(|| self.stored(url, asked));
        let request = Request::new("GET", client.home().clone())
            .header_if_any("If-None-Match", last.as_ref().and_then(|last| last.tags.etag.as_ref()))
            .header_if_any("If-Modified-Since", last.as_ref().and_then(|last| last.tags.modified.as_ref()));
        let response = client.send(&request)?;
        let fetched = match last {
            Some(last) if response.status == 304 => Fetched { asked, ..last },
            _ if response.status == 200 => Fetched {
                asked,
                is_stored: false,
                tags: Tags {
                    url,
                    etag: response.header("ETag").map(str::to_owned),
                    // HTTP dates have whole seconds, so a date from this very second could hide the next change.
                    modified: response
                        .header("Last-Modified")
                        .filter(|date| Some(*date) != response.header("Date"))
                        .map(str::to_owned),
                },
                bytes: ical::decode(&response.body, charset(&response).as_deref()).into(),
            },
            _ if response.status >= 500 => return Err(Error::outage(response.summary())),
            _ => {
                let (summary, fix) = (response.summary(), self.url.fix(&self.fix));
                return Err(Error::unavailable(format!(
                    "{summary}, so the subscription's URL may have changed. {fix}"
                )));
            }
        };
        state.client = Some(client);
        Ok(state.last.insert(fetched).bytes.clone())
    }
}

fn charset(response: &Response) -> Option<String> {
    mailparse::parse_content_type(response.header("Content-Type")?).params.remove("charset")
}

impl Store for Feed {
    fn traits(&self) -> Traits {
        Traits { is_one_document: true, ..Traits::of(SourceKind::Ics) }
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        Ok(vec![Calendar { name: self.name.clone(), holds: ItemKinds::Both, ..Calendar::default() }])
    }

    fn list(&self, calendar: &CalendarId, _: Need<'_>) -> Result<Vec<Entry>> {
        let bytes = self.current()?;
        self.store(calendar);
        Ok(vec![Entry { name: DOCUMENT.to_owned(), version: Ok(Some(Version::Bytes(bytes))) }])
    }

    fn read(&self, _: &CalendarId, _: &str) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.current()?.to_vec()))
    }
}

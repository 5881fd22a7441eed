//! A subscription: one `.ics` document at a URL, as one read-only calendar.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use model::{Calendar, CalendarId, Error, ItemKinds, RequestContext, Result, SourceKind};

use crate::icalendar::{Need, Traits};
use crate::net::{Auth, Client, Password, Request, Response, Secret, address};
use crate::{Entry, Store, Version, lock};

pub struct Feed {
    name: String,
    /// Whoever has the URL can read the calendar, so it appears in no message.
    url: Secret,
    /// How to store another URL.
    fix: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    client: Option<Client>,
    last: Option<Fetched>,
}

struct Fetched {
    asked: Instant,
    bytes: Arc<[u8]>,
    etag: Option<String>,
    modified: Option<String>,
}

impl Feed {
    pub fn new(name: String, url: Secret, fix: String) -> Self {
        Self { name, url, fix, state: Mutex::default() }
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
        let last = state.last.take();
        let request = Request::new("GET", client.home().clone())
            .header_if_any("If-None-Match", last.as_ref().and_then(|last| last.etag.as_ref()))
            .header_if_any("If-Modified-Since", last.as_ref().and_then(|last| last.modified.as_ref()));
        let response = client.send(&request)?;
        let fetched = match last {
            Some(last) if response.status == 304 => Fetched { asked, ..last },
            _ if response.status == 200 => Fetched {
                asked,
                etag: response.header("ETag").map(str::to_owned),
                // HTTP dates have whole seconds, so a date from this very second could hide the next change.
                modified: response
                    .header("Last-Modified")
                    .filter(|date| Some(*date) != response.header("Date"))
                    .map(str::to_owned),
                bytes: ical::decode(&response.body, charset(&response).as_deref()).into(),
            },
            _ if response.status >= 500 => return Err(Error::unavailable(response.summary())),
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

    fn list(&self, _: &CalendarId, _: Need<'_>) -> Result<Vec<Entry>> {
        Ok(vec![Entry { name: "the feed".to_owned(), version: Ok(Some(Version::Bytes(self.current()?))) }])
    }

    fn read(&self, _: &CalendarId, _: &str) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.current()?.to_vec()))
    }
}

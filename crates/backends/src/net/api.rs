//! What Google's and Microsoft's JSON APIs have in common: pages, batches, versions, errors, and writes whose reply is
//! lost.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use model::limits::Limit;
use model::{Error, ErrorKind, RequestContext, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::json::{Fields, fields_of};
use super::recent::Recent;
use super::{Client, Request, Response, Written, address};

/// Leaves time to ask for the parts one by one.
const BATCH_TIME_LIMIT: Limit = Limit::seconds(8);
const EXPECTED: &str = "what the API describes";

/// What a provider tells of its API.
pub struct Dialect {
    /// The member of a page that holds its items.
    pub items: &'static str,
    /// Takes a page apart, given the first request. `None` if it is no page.
    pub page: fn(&Request, page: Value) -> Option<Page>,
    /// Reads the body of an error.
    pub refusal: fn(&[u8]) -> Refusal,
    /// The path of a list that every sign-in may read.
    pub witness: &'static [&'static str],
    pub batching: Batching,
}

pub struct Page {
    pub items: Vec<Value>,
    pub next: Option<Request>,
}

#[derive(Default)]
pub struct Refusal {
    /// The provider's name for it.
    pub reason: String,
    pub message: String,
}

/// Something that an API stores under an id.
pub trait Resource: Clone + Serialize + DeserializeOwned {
    fn id(&self) -> &str;

    /// Empty if it has none.
    fn version(&self) -> &str;

    /// Whether it is only kept to be brought back.
    fn is_deleted(&self) -> bool {
        false
    }
}

/// How several reads travel as one request.
pub struct Batching {
    pub limit: usize,
    pub pack: fn(home: &Url, parts: &[&Request]) -> Request,
    /// The answers that can be read, each with the index of its request.
    pub unpack: fn(&Response) -> Vec<BatchAnswer>,
}

pub struct BatchAnswer {
    pub index: usize,
    pub status: u16,
    pub body: Vec<u8>,
}

/// What all jobs of one account share.
pub struct Connection {
    client: Client,
    dialect: &'static Dialect,
    recent: Recent,
    refuses_batches: AtomicBool,
}

impl Connection {
    pub fn new(client: Client, dialect: &'static Dialect) -> Arc<Self> {
        Arc::new(Self { client, dialect, recent: Recent::default(), refuses_batches: AtomicBool::new(false) })
    }
}

/// Made for one job. Within one call, a read is sent only once between two writes.
pub struct Api {
    connection: Arc<Connection>,
    may_have_written: Cell<bool>,
}

pub fn with_json(request: Request, body: impl Into<Value>) -> Request {
    request.body("application/json", body.into().to_string())
}

impl Api {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, may_have_written: Cell::new(false) }
    }

    pub fn request(&self, method: &'static str, path: &[&str]) -> Request {
        Request::new(method, address::child(self.connection.client.home(), path))
    }

    /// Tasks take a permission of their own.
    pub fn covers_tasks(&self, looks_again: bool) -> Result<bool> {
        self.connection.client.auth().map_or(Ok(false), |auth| auth.covers_tasks(looks_again))
    }

    pub fn may_have_written(&self) -> bool {
        self.may_have_written.get()
    }

    fn send(&self, request: &Request) -> Result<Arc<Response>> {
        let Connection { client, recent, .. } = &*self.connection;
        if let Some(response) = recent.answer(request) {
            return Ok(response);
        }
        let (asked, response) = (Instant::now(), Arc::new(client.send(request)?));
        recent.keep(request, asked, response.clone());
        Ok(response)
    }

    /// Asks for `requests` in as few batches as may be. Whatever fails here is asked for alone when it is needed, and
    /// reports its own error then.
    pub fn prefetch(&self, requests: &[Request]) {
        let Connection { client, dialect, recent, refuses_batches } = &*self.connection;
        let missing: Vec<_> = requests.iter().filter(|request| recent.answer(request).is_none()).collect();
        let context = RequestContext::current().within(BATCH_TIME_LIMIT.get());
        for parts in missing.chunks(dialect.batching.limit) {
            if parts.len() == 1 || refuses_batches.load(Ordering::Relaxed) {
                return;
            }
            let batch = Request { repeatable: true, ..(dialect.batching.pack)(client.home(), parts) };
            let (asked, Ok(response)) = (Instant::now(), context.run(|| client.send(&batch))) else { return };
            refuses_batches.store(matches!(response.status, 400 | 404 | 405 | 501), Ordering::Relaxed);
            for BatchAnswer { index, status, body } in (dialect.batching.unpack)(&response) {
                if let Some(request) = parts.get(index) {
                    recent.keep(request, asked, Response::inner(request, status, body).into());
                }
            }
        }
    }

    /// Caches `item` as the answer to the list `request`, to save sending it. It came in another list, sent at `asked`.
    pub fn foresee(&self, request: &Request, item: &impl Serialize, asked: Instant) {
        let page = json!({self.connection.dialect.items: [item]});
        self.connection.recent.keep(request, asked, Response::inner(request, 200, page.to_string().into()).into());
    }

    /// `None` if there is no such thing.
    pub fn get<T: DeserializeOwned>(&self, request: &Request) -> Result<Option<T>> {
        let response = self.send(request)?;
        if response.is_missing() { Ok(None) } else { self.body(&response).map(Some) }
    }

    /// As [`get`](Self::get), and fails if the answer is another resource than `id`.
    pub fn resource<T: Resource>(&self, request: &Request, id: &str) -> Result<Option<T>> {
        let found = self.get::<T>(request)?;
        if found.as_ref().is_some_and(|found| found.id() != id) {
            self.connection.recent.forget();
            return Err(Error::unavailable("the server answered with another item than was asked for"));
        }
        Ok(found)
    }

    /// As [`resource`](Self::resource), for when much depends on its absence. Whatever stands in for a server that has
    /// lost our sign-in may call everything missing, so the server has to show something else.
    pub fn resource_for_certain<T: Resource>(&self, request: &Request, id: &str) -> Result<Option<T>> {
        let found = self.resource(request, id)?;
        if found.is_none() {
            self.list::<Value>(&self.request("GET", self.connection.dialect.witness))?;
        }
        Ok(found)
    }

    /// Every item of every page.
    pub fn list<T: DeserializeOwned>(&self, first: &Request) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.list_into(&mut all, first).map(|()| all)
    }

    /// After a failure, `all` has the pages that arrived. A page may be short or empty without being the last.
    pub fn list_into<T: DeserializeOwned>(&self, all: &mut Vec<T>, first: &Request) -> Result<()> {
        let earlier = all.len();
        let (mut next, mut may_restart) = (Some(first.clone()), true);
        while let Some(request) = next {
            let response = self.send(&request)?;
            // The token for this page has expired.
            if response.status == 410 && std::mem::take(&mut may_restart) {
                self.connection.recent.forget();
                all.truncate(earlier);
                next = Some(first.clone());
                continue;
            }
            let unreadable = || response.instead_of(EXPECTED);
            let page = (self.connection.dialect.page)(first, self.body(&response)?).ok_or_else(unreadable)?;
            for item in page.items {
                all.push(serde_json::from_value(item).map_err(|_| unreadable())?);
            }
            next = page.next;
        }
        Ok(())
    }

    /// Sends a write. `accept` takes its result from a successful answer, and if it finds none there, `look_up` says
    /// whether the write took effect. Fails with `Changed` if the resource has another version by now, or is gone.
    pub fn write<T>(
        &self,
        request: &Request,
        accept: impl FnOnce(&Response) -> Option<T>,
        mut look_up: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        let Connection { client, recent, .. } = &*self.connection;
        let mut look_afresh = || {
            recent.forget();
            look_up()
        };
        let written = client.write(request, &mut look_afresh);
        recent.forget();
        let outcome = written.and_then(|written| match written {
            Written::Found(found) => Ok(found),
            Written::Answered(response) if response.status == 412 || response.is_missing() => {
                Err(Error::changed_meanwhile())
            }
            Written::Answered(response) if !response.is_success() => {
                Err(Error { kind: ErrorKind::Refused, ..self.refusal(&response) })
            }
            Written::Answered(response) => match accept(&response).map_or_else(look_afresh, |it| Ok(Some(it))) {
                Ok(Some(result)) => Ok(result),
                Ok(None) => {
                    Err(Error::unknown_outcome(format!("{}, and does not show the change", response.summary())))
                }
                Err(error) => Err(Error::unknown_outcome(format!("the change could not be read back ({error})"))),
            },
        });
        let is_untouched = outcome.as_ref().is_err_and(|error| error.kind != ErrorKind::OutcomeUnknown);
        self.may_have_written.set(self.may_have_written() || !is_untouched);
        outcome
    }

    /// For a write whose result the caller reads back, and which until then tells nothing.
    pub fn write_unchecked(&self, request: &Request) -> Result<()> {
        self.write(request, |_| Some(()), || Err(Error::unavailable("this kind of write cannot be looked up")))
    }

    /// Makes a resource that the server names, and returns its id. `is_ours` has to recognize it in the answer, since
    /// the id is all that finds it again, and taking the creation back removes whatever has that id.
    pub fn create<T: Resource>(&self, request: &Request, is_ours: impl FnOnce(&T) -> bool) -> Result<String> {
        let accept = |response: &Response| read::<T>(response).filter(|made| !made.id().is_empty() && is_ours(made));
        let made = self.write(request, accept, || Err(Error::unavailable("the server has not said what it made")))?;
        Ok(made.id().to_owned())
    }

    fn only_if_still(request: Request, known: &impl Resource) -> Result<Request> {
        match known.version() {
            "" => Err(Error::unsupported(
                "the server gives this event no version, so a write could overwrite someone else's change. Make it in \
                 the calendar's own app",
            )),
            version => Ok(request.header("If-Match", version)),
        }
    }

    /// Changes the resource `known`, which `reread` fetches, and returns it as it then is.
    pub fn patch<T: Resource>(&self, request: Request, reread: &Request, known: &T, changes: Fields) -> Result<T> {
        if changes.is_empty() {
            return Ok(known.clone());
        }
        let shows_changes = |now: &T| {
            let now = fields_of(now);
            let is_kept = |name, sent| now.get(name).and_then(Value::as_str).is_none_or(|kept| kept == sent);
            changes.iter().all(|(name, sent)| sent.as_str().is_none_or(|sent| is_kept(name, sent)))
        };
        let request = with_json(Self::only_if_still(request, known)?, changes.clone());
        let accept = |response: &Response| read::<T>(response).filter(|now| now.id() == known.id());
        self.write(&request, accept, || match self.resource_for_certain::<T>(reread, known.id())? {
            Some(now) if now.version() == known.version() => Ok(None),
            Some(now) if now.is_deleted() && !known.is_deleted() => Err(Error::changed_meanwhile()),
            Some(now) if shows_changes(&now) => Ok(Some(now)),
            Some(_) => Err(Error::unavailable("the stored event matches neither its old state nor the one sent")),
            None => Err(Error::changed_meanwhile()),
        })
    }

    /// Removes the resource `known`, unless it has changed, and sees that it is gone.
    pub fn delete<T: Resource>(&self, request: Request, reread: &Request, known: &T) -> Result<()> {
        self.delete_any::<T>(&Self::only_if_still(request, known)?, reread, known.id())
    }

    /// As [`delete`](Self::delete), whatever its version.
    pub fn delete_any<T: Resource>(&self, request: &Request, reread: &Request, id: &str) -> Result<()> {
        let is_gone = |now: Option<T>| now.is_none_or(|now| now.is_deleted()).then_some(());
        // "No content" and then "not found" are two answers that agree, and need no witness.
        let accept = |response: &Response| is_gone((response.status == 204).then(|| self.resource(reread, id))?.ok()?);
        self.write(request, accept, || self.resource_for_certain(reread, id).map(is_gone))
    }

    fn body<T: DeserializeOwned>(&self, response: &Response) -> Result<T> {
        if !response.is_success() {
            return Err(self.refusal(response));
        }
        read(response).ok_or_else(|| {
            self.connection.recent.forget();
            response.instead_of(EXPECTED)
        })
    }

    fn refusal(&self, response: &Response) -> Error {
        let Refusal { reason, message } = (self.connection.dialect.refusal)(&response.body);
        let detail = if message.is_empty() { String::new() } else { format!(" ({reason:.60}): {message:.400}") };
        Error { provider_reason: Some(reason.into()), ..response.failure(format!("{}{detail}", response.summary())) }
    }
}

/// The body of an answer, if it is such a message.
pub fn read<T: DeserializeOwned>(response: &Response) -> Option<T> {
    serde_json::from_slice(&response.body).ok()
}

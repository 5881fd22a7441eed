//! What Google's and Microsoft's JSON APIs have in common: pages, versions, errors, and writes whose reply is lost.

use std::cell::Cell;
use std::sync::Arc;

use model::{Error, ErrorKind, Result};
use serde_json::{Map, Value};

use super::{Client, Request, Response, Written, address};

pub type Fields = Map<String, Value>;

pub struct Dialect {
    /// The member of a page that holds its items.
    pub items: &'static str,
    /// The member of a resource that holds its version.
    pub version: &'static str,
    /// The request for the page after `page`, given the first request.
    pub next_page: fn(&Request, page: &Value) -> Result<Option<Request>>,
}

/// Made for one job.
pub struct Api {
    client: Arc<Client>,
    dialect: &'static Dialect,
    may_have_written: Cell<bool>,
}

pub fn text<'v>(value: &'v Value, member: &str) -> &'v str {
    value[member].as_str().unwrap_or_default()
}

pub fn items<'v>(value: &'v Value, member: &str) -> &'v [Value] {
    value[member].as_array().map_or(&[], Vec::as_slice)
}

/// What a patch has to carry to turn `old` into `new`.
pub fn difference(old: &Fields, new: Fields) -> Fields {
    let dropped: Vec<_> =
        old.keys().filter(|name| !new.contains_key(*name)).map(|name| (name.clone(), Value::Null)).collect();
    new.into_iter().filter(|(name, value)| old.get(name) != Some(value)).chain(dropped).collect()
}

pub fn with_json(request: Request, body: impl Into<Value>) -> Request {
    request.body("application/json", body.into().to_string())
}

impl Api {
    pub fn new(client: Arc<Client>, dialect: &'static Dialect) -> Self {
        Self { client, dialect, may_have_written: Cell::new(false) }
    }

    pub fn request(&self, method: &'static str, path: &[&str]) -> Request {
        Request::new(method, address::child(self.client.home(), path))
    }

    pub fn may_have_written(&self) -> bool {
        self.may_have_written.get()
    }

    /// `None` if there is no such resource.
    pub fn get(&self, request: &Request) -> Result<Option<Value>> {
        let response = self.client.send(request)?;
        if response.is_missing() { Ok(None) } else { body(&response).map(Some) }
    }

    /// Every item of every page. A page may be short or empty without being the last.
    pub fn list(&self, first: &Request) -> Result<Vec<Value>> {
        let (mut all, mut next, mut may_restart) = (Vec::new(), Some(first.clone()), true);
        while let Some(request) = next {
            let response = self.client.send(&request)?;
            // The token for this page has expired.
            if response.status == 410 && std::mem::take(&mut may_restart) {
                (all, next) = (Vec::new(), Some(first.clone()));
                continue;
            }
            let mut page = body(&response)?;
            next = (self.dialect.next_page)(first, &page)?;
            // Google may leave out an empty list.
            let is_a_page = page.get("kind").is_some();
            match page.get_mut(self.dialect.items) {
                Some(Value::Array(items)) => all.append(items),
                None if is_a_page => {}
                _ => return Err(unreadable(&response)),
            }
        }
        Ok(all)
    }

    /// Fails with `Changed` if the resource has another version by now, or is gone.
    pub fn write(&self, request: &Request, look_up: impl FnMut() -> Result<Option<Value>>) -> Result<Value> {
        let outcome = self.client.write(request, look_up).and_then(|written| match written {
            Written::Found(found) => Ok(found),
            Written::Answered(response) if response.status == 412 || response.is_missing() => {
                Err(Error::changed_meanwhile())
            }
            Written::Answered(response) if !response.is_success() => Err(Error::refused(refusal(&response).message)),
            Written::Answered(response) if response.body.is_empty() => Ok(Value::Null),
            Written::Answered(response) => {
                body(&response).map_err(|error| Error::new(ErrorKind::OutcomeUnknown, error.message))
            }
        });
        let is_untouched = outcome.as_ref().is_err_and(|error| error.kind != ErrorKind::OutcomeUnknown);
        self.may_have_written.set(self.may_have_written() || !is_untouched);
        outcome
    }

    /// For a write that could not be recognized afterwards.
    pub fn write_unchecked(&self, request: &Request) -> Result<Value> {
        self.write(request, || Err(Error::unavailable("nothing identifies it")))
    }

    fn only_if_still(&self, request: Request, known: &Value) -> Result<Request> {
        match text(known, self.dialect.version) {
            "" => Err(Error::unsupported(
                "the server gives this event no version, so a write could overwrite someone else's change",
            )),
            version => Ok(request.header("If-Match", version)),
        }
    }

    /// Changes the resource `known`, which `reread` fetches, and returns it as it then is.
    pub fn patch(&self, request: Request, reread: &Request, known: &Value, changes: Fields) -> Result<Value> {
        if changes.is_empty() {
            return Ok(known.clone());
        }
        let version = self.dialect.version;
        let shows_changes = |now: &Value| {
            changes.iter().all(|(name, sent)| sent.as_str().is_none_or(|sent| [sent, ""].contains(&text(now, name))))
        };
        self.write(&with_json(self.only_if_still(request, known)?, changes.clone()), || match self.get(reread)? {
            Some(now) if now[version] == known[version] => Ok(None),
            Some(now) if shows_changes(&now) => Ok(Some(now)),
            _ => Err(Error::unavailable("the event is now neither as it was nor as it was sent")),
        })
    }

    pub fn delete(&self, request: Request, reread: &Request, known: &Value) -> Result<()> {
        let is_gone = || Ok(self.get(reread)?.is_none_or(|now| now["status"] == "cancelled").then_some(Value::Null));
        self.write(&self.only_if_still(request, known)?, is_gone).map(drop)
    }
}

fn body(response: &Response) -> Result<Value> {
    if !response.is_success() {
        return Err(refusal(response));
    }
    serde_json::from_slice(&response.body).ok().filter(Value::is_object).ok_or_else(|| unreadable(response))
}

fn unreadable(response: &Response) -> Error {
    Error::unavailable(format!("{} with something other than the API's JSON", response.summary()))
}

/// The provider's own name for an error.
pub fn reason(response: &Response) -> String {
    let error = &serde_json::from_slice::<Value>(&response.body).unwrap_or_default()["error"];
    error["errors"][0]["reason"].as_str().unwrap_or(text(error, "code")).to_owned()
}

fn refusal(response: &Response) -> Error {
    let error = &serde_json::from_slice::<Value>(&response.body).unwrap_or_default()["error"];
    match text(error, "message") {
        "" => Error::unavailable(response.summary()),
        message => Error::unavailable(format!("{} ({:.60}): {message:.400}", response.summary(), reason(response))),
    }
}

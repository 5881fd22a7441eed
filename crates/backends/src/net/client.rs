//! Sends a request to its end: signs it, follows redirects, and waits out throttling and passing errors in time.

use std::sync::{Condvar, Mutex, PoisonError};

use model::{Error, ErrorKind, RequestContext, Result, limits};
use url::Url;

use super::transport::{self, Fault};
use super::{Request, Response, address};
use crate::lock;

const FIRST_PAUSE_MS: u64 = 200;
/// After an error. Throttling is waited out for as long as there is time.
const MAX_RETRIES: u32 = 3;
const MAX_REDIRECTS: u32 = 8;
/// How many 401s are retried: one to switch the authentication scheme, and one to try a secret that has changed.
const MAX_CHALLENGES: u32 = 2;
/// What Microsoft allows, and polite everywhere.
const MAX_AT_ONCE: usize = 4;

pub trait Auth: Send + Sync {
    /// The value of the `Authorization` header.
    fn authorization(&self, request: &Request) -> Result<String>;

    /// Learns from a 401 to `sent`, and returns whether another try could end differently.
    fn reconsider(&self, refusal: &Response, sent: &str) -> Result<bool>;

    /// Whether the sign-in covers tasks. With `looks_again`, a token that does not is renewed first, in case the user
    /// has just signed in again.
    fn covers_tasks(&self, _looks_again: bool) -> Result<bool> {
        Ok(false)
    }

    /// What to tell the user when it stays refused.
    fn refused(&self) -> Error;
}

pub struct Client {
    home: Url,
    auth: Option<Box<dyn Auth>>,
    has_secrets: bool,
    /// Recognizes throttling that a provider reports with another status than 429.
    is_throttled: fn(&Response) -> bool,
    /// Recognizes a server error that trying again would not mend.
    is_final: fn(&Response) -> bool,
    under_way: (Mutex<usize>, Condvar),
}

/// How a write ended.
pub enum Written<T> {
    Answered(Response),
    /// Its reply was lost or false, but it did take effect.
    Found(T),
}

impl Client {
    /// Credentials go to the site of `home` and nowhere else.
    pub fn new(home: Url, auth: Option<Box<dyn Auth>>) -> Self {
        let (has_secrets, under_way) = (auth.is_some(), Default::default());
        Self { home, has_secrets, auth, is_throttled: |_| false, is_final: |_| false, under_way }
    }

    /// For requests with secrets in their bodies.
    pub fn carrying_secrets(self) -> Self {
        Self { has_secrets: true, ..self }
    }

    pub fn throttled_when(self, is_throttled: fn(&Response) -> bool) -> Self {
        Self { is_throttled, ..self }
    }

    pub fn final_when(self, is_final: fn(&Response) -> bool) -> Self {
        Self { is_final, ..self }
    }

    pub fn home(&self) -> &Url {
        &self.home
    }

    pub fn auth(&self) -> Option<&dyn Auth> {
        self.auth.as_deref()
    }

    /// Any status but 401 and throttling is the caller's to judge. Fails with `OutcomeUnknown` if a request that is not
    /// repeatable may have arrived.
    pub fn send(&self, request: &Request) -> Result<Response> {
        let (context, mut request) = (RequestContext::current().within(limits::SOURCE.get()), request.clone());
        let (mut redirects, mut challenges, mut retries, mut pause) = (0, 0, 0, limits::pause(FIRST_PAUSE_MS));
        loop {
            context.check()?;
            address::check_onward(&self.home, &request.url, self.has_secrets)?;
            let signed = self.auth.as_ref().map(|auth| context.run(|| auth.authorization(&request))).transpose()?;
            let outcome = self.in_turn(|| transport::exchange(&request, signed.as_deref(), &context));
            let mut wait = pause;
            if let Ok(response) = &outcome {
                tracing::debug!(method = request.method, status = response.status, "exchanged");
                wait = response.retry_after().map_or(pause, |asked| asked.max(pause));
            }
            let may_retry = request.repeatable && retries < MAX_RETRIES && wait < context.time_left();
            match outcome {
                Ok(response) if is_redirect(&response, &request) => {
                    redirects += 1;
                    let onward = response.header("Location").and_then(|location| response.url.join(location).ok());
                    request.url = onward.filter(|_| redirects <= MAX_REDIRECTS).ok_or_else(|| {
                        Error::unavailable(format!(
                            "{}, and leads nowhere. Check the source's address",
                            response.summary()
                        ))
                    })?;
                    continue;
                }
                Ok(response) if response.status == 401 => {
                    let Some((auth, sent)) = self.auth.as_ref().zip(signed) else { return Ok(response) };
                    challenges += 1;
                    if challenges > MAX_CHALLENGES || !context.run(|| auth.reconsider(&response, &sent))? {
                        return Err(auth.refused());
                    }
                    continue;
                }
                Ok(response) if self.asks_to_wait(&response) => {
                    if wait >= context.time_left() {
                        let (summary, seconds) = (response.summary(), wait.as_secs().max(1));
                        return Err(
                            response.failure(format!("{summary} and asks for a pause. Try again in {seconds} s"))
                        );
                    }
                }
                Ok(response) if may_retry && matches!(response.status, 500 | 502..=504) => retries += 1,
                Ok(response) => return Ok(response),
                Err(Fault::Broken(_)) if may_retry => retries += 1,
                Err(Fault::Broken(why) | Fault::Late(why) | Fault::Final(why)) if !request.repeatable => {
                    return Err(Error::unknown_outcome(why));
                }
                Err(Fault::Unreachable(why) | Fault::Broken(why) | Fault::Late(why)) => return Err(Error::outage(why)),
                Err(Fault::Unsent(why) | Fault::Final(why)) => return Err(Error::unavailable(why)),
            }
            context.sleep(wait)?;
            pause *= 2;
        }
    }

    fn in_turn<T>(&self, exchange: impl FnOnce() -> T) -> T {
        let (count, freed) = &self.under_way;
        *freed.wait_while(lock(count), |count| *count >= MAX_AT_ONCE).unwrap_or_else(PoisonError::into_inner) += 1;
        let outcome = exchange();
        *lock(count) -= 1;
        freed.notify_one();
        outcome
    }

    /// These say that the request was not acted on, so even a write can be sent again.
    fn asks_to_wait(&self, response: &Response) -> bool {
        response.status == 429
            || (response.status == 503 && response.retry_after().is_some())
            || (self.is_throttled)(response)
    }

    /// If the reply leaves a doubt, `look_up` says whether the write took effect. It is sent again only when the server
    /// has finished with it, has failed, and shows no trace of it. A success is left for the caller to check.
    ///
    /// `look_up` fails with `Changed` if someone else has removed the item.
    pub fn write<T>(&self, request: &Request, mut look_up: impl FnMut() -> Result<Option<T>>) -> Result<Written<T>> {
        let unknown = |why| Error::unknown_outcome(why);
        let mut retries = 0;
        loop {
            let doubt = match self.send(request) {
                // The first try may have taken effect after all.
                Ok(response) if retries > 0 && matches!(response.status, 404 | 409 | 410 | 412) => {
                    unknown(response.summary())
                }
                // Whatever answers "not found" or stands behind a redirect may not be the server that got the request. A
                // removal is always looked up, since its copy would be taken back if it counted as failed.
                Ok(response) if !response.is_success() && response.status < 500 => {
                    let is_suspect = response.is_missing() || response.status < 400 || response.url != request.url;
                    return match (is_suspect || request.method == "DELETE").then(&mut look_up) {
                        Some(Ok(Some(_))) if request.method == "DELETE" && response.is_missing() => Err(unknown(
                            "the server said that no event has this id, so someone else may have removed it first"
                                .to_owned(),
                        )),
                        Some(Ok(Some(found))) => Ok(Written::Found(found)),
                        Some(Err(second)) if is_suspect && second.kind != ErrorKind::Changed => {
                            Err(unknown(format!("{}; looking it up failed too ({second})", response.summary())))
                        }
                        _ => Ok(Written::Answered(response)),
                    };
                }
                Ok(response) if response.status < 500 || matches!(response.status, 501 | 507) => {
                    return Ok(Written::Answered(response));
                }
                // It may have failed only after it had stored it.
                Ok(response) if (self.is_final)(&response) => {
                    let found = look_up().map_err(|second| {
                        unknown(format!("{}; looking it up failed too ({second})", response.summary()))
                    })?;
                    return Ok(found.map_or(Written::Answered(response), Written::Found));
                }
                // A gateway gave up, and the server behind it may still be at work.
                Ok(response) if matches!(response.status, 502 | 504) => unknown(response.summary()),
                Ok(response) => Error::unavailable(format!("{}. Try again later", response.summary())),
                Err(error) if error.kind == ErrorKind::OutcomeUnknown => error,
                Err(error) => return Err(error),
            };
            match look_up() {
                Ok(Some(found)) => return Ok(Written::Found(found)),
                Ok(None) if doubt.kind == ErrorKind::OutcomeUnknown || retries == MAX_RETRIES => return Err(doubt),
                Ok(None) => RequestContext::current().sleep(limits::pause(FIRST_PAUSE_MS << retries))?,
                Err(second) => return Err(unknown(format!("{doubt}; looking it up failed too ({second})"))),
            }
            retries += 1;
        }
    }
}

fn is_redirect(response: &Response, request: &Request) -> bool {
    matches!(response.status, 301 | 302 | 307 | 308) || (response.status == 303 && request.repeatable)
}

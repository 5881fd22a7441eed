//! Basic and Digest authentication.

use std::sync::Mutex;

use digest_auth::{AuthContext, HttpMethod, WwwAuthenticateHeader};
use model::{Error, Result};

use super::{Auth, Request, Response, Secret};
use crate::lock;

pub struct Password {
    username: String,
    secret: Secret,
    /// How to store another password.
    fix: String,
    known: Mutex<Option<String>>,
    /// Present once the server has asked for Digest. Until then Basic is sent unasked, as some servers never ask.
    challenge: Mutex<Option<WwwAuthenticateHeader>>,
}

impl Password {
    pub fn new(username: String, secret: Secret, fix: String) -> Self {
        Self { username, secret, fix, known: Mutex::default(), challenge: Mutex::default() }
    }

    fn read(&self) -> Result<String> {
        let password = self.secret.read(&self.fix).map_err(|error| error.about("the password"))?;
        Ok(lock(&self.known).insert(password).clone())
    }
}

impl Auth for Password {
    fn authorization(&self, request: &Request) -> Result<String> {
        let known = lock(&self.known).clone();
        let password = known.map_or_else(|| self.read(), Ok)?;
        let mut challenge = lock(&self.challenge);
        let Some(challenge) = challenge.as_mut() else {
            return Ok(format!(
                "Basic {}",
                data_encoding::BASE64.encode(format!("{}:{password}", self.username).as_bytes())
            ));
        };
        let target = &request.url[url::Position::BeforePath..url::Position::AfterQuery];
        let context = AuthContext::new_with_method(
            &self.username,
            password,
            target,
            request.body.as_deref(),
            HttpMethod::from(request.method),
        );
        let answer = challenge.respond(&context);
        answer
            .map(|answer| answer.to_string())
            .map_err(|error| Error::unsupported(format!("the server's Digest challenge cannot be met: {error}")))
    }

    /// The password is read again, so that a corrected one works without a restart.
    fn reconsider(&self, refusal: &Response, sent: &str) -> Result<bool> {
        let offer = |header: &str| digest_auth::parse(&header[header.find("Digest ")?..]).ok();
        let offered = refusal.all("WWW-Authenticate").find_map(offer);
        let is_new = offered.as_ref().is_some_and(|offered| !sent.contains(&offered.nonce));
        *lock(&self.challenge) = offered;
        let before = lock(&self.known).clone();
        Ok(is_new || Some(self.read()?) != before)
    }

    fn refused(&self) -> Error {
        let (secret, fix) = (&self.secret, self.secret.fix(&self.fix));
        Error::unavailable(format!("the server refused the user name or the password, which came from {secret}. {fix}"))
    }
}

//! Signing in: in a browser with PKCE, or with a code on any device.

use model::{Error, Result};
use oauth2::basic::BasicTokenResponse;
use oauth2::{
    AuthorizationCode, CsrfToken, DeviceAuthorizationUrl, PkceCodeChallenge, RedirectUrl, Scope,
    StandardDeviceAuthorizationResponse, TokenResponse,
};

use super::app::{App, OAuthClient, failure, post};
use super::loopback::Listener;
use crate::net::{Auth, Request, Response};

#[derive(Clone, Copy)]
pub enum Method {
    Browser,
    DeviceCode,
}

/// Where the user has to go.
pub struct Invitation<'a> {
    pub url: &'a str,
    pub code: Option<&'a str>,
}

/// What a sign-in gives.
pub struct Grant {
    pub refresh_token: String,
    /// For trying the account out before anything is stored.
    pub access: FirstToken,
}

impl App {
    /// Waits until the user has signed in. Nothing is stored.
    pub fn sign_in(
        &self,
        client_secret: Option<String>,
        method: Method,
        invite: impl FnOnce(Invitation<'_>) -> Result<()>,
    ) -> Result<Grant> {
        let client = self.client(client_secret);
        let answer = match method {
            Method::Browser => self.in_browser(client, invite),
            Method::DeviceCode => self.with_code(client, invite),
        };
        let answer = answer.map_err(|error| self.explained(error))?;
        let granted = answer.scopes().filter(|_| self.habits.grants_in_part);
        if granted.is_some_and(|granted| self.scopes.iter().any(|asked| !granted.iter().any(|scope| **scope == *asked)))
        {
            return Err(Error::refused(
                "not every permission was granted. Sign in again and tick them all, or add the account with --read-only",
            ));
        }
        let refresh_token = answer.refresh_token().ok_or_else(|| {
            Error::refused("the provider gave no refresh token, so the sign-in would last an hour. Check that the client is a desktop app's")
        })?;
        Ok(Grant {
            refresh_token: refresh_token.secret().clone(),
            access: FirstToken(answer.access_token().secret().clone()),
        })
    }

    fn in_browser(
        &self,
        client: OAuthClient,
        invite: impl FnOnce(Invitation<'_>) -> Result<()>,
    ) -> Result<BasicTokenResponse> {
        let (listener, extras) = (Listener::new(self.habits.redirect_host)?, self.habits.parameters);
        let client = client.set_redirect_uri(RedirectUrl::from_url(listener.url.clone()));
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let request = client
            .authorize_url(CsrfToken::new_random)
            .add_scopes(self.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge);
        let (url, state) =
            extras.iter().fold(request, |request, (name, value)| request.add_extra_param(*name, *value)).url();
        invite(Invitation { url: url.as_str(), code: None })?;
        let code = AuthorizationCode::new(listener.wait_for_code(state.secret())?);
        client.exchange_code(code).set_pkce_verifier(verifier).request(&post).map_err(failure)
    }

    fn with_code(
        &self,
        client: OAuthClient,
        invite: impl FnOnce(Invitation<'_>) -> Result<()>,
    ) -> Result<BasicTokenResponse> {
        let url = self
            .token
            .join("devicecode")
            .map_err(|error| Error::invalid(format!("token_url cannot be used: {error}")))?;
        let client = client.set_device_authorization_url(DeviceAuthorizationUrl::from_url(url));
        let offer: StandardDeviceAuthorizationResponse = client
            .exchange_device_code()
            .add_scopes(self.scopes.iter().cloned().map(Scope::new))
            .request(&post)
            .map_err(failure)?;
        invite(Invitation { url: offer.verification_uri(), code: Some(offer.user_code().secret()) })?;
        client.exchange_device_access_token(&offer).request(&post, std::thread::sleep, None).map_err(failure)
    }
}

/// The access token that came with the sign-in.
pub struct FirstToken(String);

impl Auth for FirstToken {
    fn authorization(&self, _: &Request) -> Result<String> {
        Ok(format!("Bearer {}", self.0))
    }

    fn reconsider(&self, _: &Response, _: &str) -> Result<bool> {
        Ok(false)
    }

    fn refused(&self) -> Error {
        Error::unavailable(
            "the sign-in worked, but the calendar service refuses it. Check that the account has a calendar, and for Microsoft the tenant",
        )
    }
}

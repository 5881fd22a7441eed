//! This program as a provider's sign-in server knows it.

use std::sync::Arc;

use model::{Error, Result};
use oauth2::basic::BasicClient;
use oauth2::{
    AuthType, AuthUrl, ClientId, ClientSecret, EndpointNotSet, EndpointSet, ErrorResponse, HttpRequest, HttpResponse,
    RequestTokenError, TokenUrl,
};
use url::Url;

use crate::net::{Client, Request, address};

pub struct App {
    pub client_id: String,
    pub auth: Url,
    pub token: Url,
    pub scopes: Vec<String>,
    pub habits: Habits,
    /// The way out of a refusal, given the server's own words.
    pub advice: Advice,
}

pub type Advice = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// Where sign-in servers differ.
pub struct Habits {
    /// The name of this computer in the address that the browser is sent back to.
    pub redirect_host: &'static str,
    pub parameters: &'static [(&'static str, &'static str)],
    /// Whether the user can untick single scopes.
    pub grants_in_part: bool,
    pub is_for_tasks: fn(scope: &str) -> bool,
}

pub type OAuthClient = BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

impl App {
    pub(super) fn client(&self, client_secret: Option<String>) -> OAuthClient {
        let client = BasicClient::new(ClientId::new(self.client_id.clone()))
            .set_auth_type(AuthType::RequestBody)
            .set_auth_uri(AuthUrl::from_url(self.auth.clone()))
            .set_token_uri(TokenUrl::from_url(self.token.clone()));
        client_secret.map(ClientSecret::new).into_iter().fold(client, OAuthClient::set_client_secret)
    }

    /// `error` with the way out, if the server's reason has one.
    pub(super) fn explained(&self, mut error: Error) -> Error {
        let advice = error.provider_reason.as_deref().and_then(&*self.advice);
        error.message.extend(advice.map(|advice| format!(". {advice}")));
        error
    }
}

/// Carries the oauth2 crate's requests by our own client.
pub fn post(request: HttpRequest) -> Result<HttpResponse> {
    let url = address::parse(&request.uri().to_string())?;
    let form = Request::new("POST", url.clone())
        .header("Accept", "application/json")
        .body("application/x-www-form-urlencoded", request.into_body());
    // The form holds secrets, which the client keeps to this site.
    let response = Client::new(url, None).carrying_secrets().send(&Request { repeatable: true, ..form })?;
    if response.status >= 500 {
        return Err(Error::outage(format!("{}. Try again later", response.summary())));
    }
    let mut answer = HttpResponse::new(response.body);
    *answer.status_mut() = response.status.try_into().unwrap_or_default();
    Ok(answer)
}

/// `reason` is in the server's words. Some servers add lines that only their support can use.
pub fn refused(reason: &str) -> Error {
    let gist = reason.split("Trace ID:").next().unwrap_or_default().trim();
    Error { provider_reason: Some(reason.into()), ..Error::refused(format!("the sign-in was refused ({gist:.300})")) }
}

/// A refusal is `Refused`. An answer that cannot be read is not quoted, since it may hold a token.
pub fn failure<T: ErrorResponse>(error: RequestTokenError<Error, T>) -> Error {
    match error {
        RequestTokenError::Request(error) => error,
        RequestTokenError::ServerResponse(refusal) => refused(&refusal.to_string()),
        _ => Error::unavailable("the sign-in server's answer cannot be read. Check token_url, if the source has one"),
    }
}

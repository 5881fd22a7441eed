//! Requests and responses, as plain data.

use std::time::{Duration, SystemTime};

use ureq::http::{HeaderMap, StatusCode};
use url::Url;

#[derive(Clone)]
pub struct Request {
    pub method: &'static str,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<Vec<u8>>,
    /// Whether sending it twice does no more than sending it once.
    pub repeatable: bool,
}

impl Request {
    pub fn new(method: &'static str, url: Url) -> Self {
        let repeatable = matches!(method, "GET" | "OPTIONS" | "PROPFIND" | "REPORT");
        Self { method, url, headers: Vec::new(), body: None, repeatable }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn header_if_any(self, name: &'static str, value: Option<impl Into<String>>) -> Self {
        value.into_iter().fold(self, |request, value| request.header(name, value))
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Some(body.into()), ..self.header("Content-Type", content_type) }
    }
}

pub struct Response {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    /// An answer to `request` that came inside another.
    pub fn inner(request: &Request, status: u16, body: Vec<u8>) -> Self {
        Self { url: request.url.clone(), status, headers: HeaderMap::new(), body }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.status, 404 | 410)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("Retry-After")?.trim();
        let until_date =
            || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
        value.parse().ok().map(Duration::from_secs).or_else(until_date)
    }

    /// The error for a failing status.
    pub fn failure(&self, message: String) -> model::Error {
        model::Error { is_outage: self.status >= 500, ..model::Error::unavailable(message) }
    }

    /// The error for an answer that claims success, but is not `expected`.
    pub fn instead_of(&self, expected: &str) -> model::Error {
        let is_a_page = self.header("Content-Type").is_some_and(|kind| kind.starts_with("text/html"));
        let advice = if is_a_page { ". It is a web page, so a sign-in for the network may have lapsed" } else { "" };
        model::Error::unavailable(format!("{} with something other than {expected}{advice}", self.summary()))
    }

    /// `example.org answered 404 Not Found`.
    pub fn summary(&self) -> String {
        let reason = StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        format!("{} answered {} {}", super::address::host(&self.url), self.status, reason.unwrap_or_default())
    }
}

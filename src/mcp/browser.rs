//! The view in the user's browser: the page at `/`, and its tool calls at `/call`.

use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode};
use rmcp::transport::streamable_http_server::StreamableHttpServerConfig;
use serde_json::json;

use super::http_messages::{Response, receive, refusal};
use super::server::Server;
use super::view::{self, Place};

pub struct Browser {
    server: Server,
    origins: Vec<String>,
}

/// A response with protective headers. The page's URL holds the token, so it must not be cached or sent to other sites
/// as a referrer, and no other page may frame this one.
fn reply(kind: &'static str, body: String) -> Response {
    let mut response = Response::new(Full::from(body).boxed());
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

impl Browser {
    /// Accepts the same origins that `config` allows for MCP over HTTP.
    pub fn new(server: Server, config: &StreamableHttpServerConfig) -> Self {
        Self { server, origins: config.allowed_origins.clone() }
    }

    pub async fn answer(&self, has_token: bool, request: Request<Incoming>) -> Response {
        let header = |name| {
            request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default().to_lowercase())
        };
        let own = format!("http://{}", header(header::HOST).unwrap_or_default());
        if !self.origins.contains(&own) || header(header::ORIGIN).is_some_and(|origin| origin != own) {
            return refusal(StatusCode::FORBIDDEN, "the view answers only at its own address, and to its own page");
        }
        if !has_token {
            return refusal(
                StatusCode::UNAUTHORIZED,
                "open the whole address that `calendar-mcp-server view` has printed",
            );
        }
        match (request.method(), request.uri().path()) {
            (&Method::GET, "/") => reply("text/html; charset=utf-8", view::page(Place::Browser)),
            (&Method::POST, "/call") => match receive(request.into_body())
                .await
                .map(|body| serde_json::from_slice(&body))
            {
                Ok(Ok(call)) => reply("application/json", json!(self.server.call_from_browser(call).await).to_string()),
                Ok(Err(error)) => refusal(StatusCode::BAD_REQUEST, &format!("the body is not a tool call: {error}")),
                Err((status, problem)) => refusal(status, &problem),
            },
            _ => refusal(StatusCode::NOT_FOUND, "the view is served at /"),
        }
    }
}

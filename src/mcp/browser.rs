//! The view in the user's browser: the page at `/`, and its tool calls at `/call`.

use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode};
use model::{Error, Result};
use rmcp::model::{CallToolRequestParams, CallToolResult, JsonObject};
use rmcp::transport::streamable_http_server::StreamableHttpServerConfig;
use serde_json::json;

use super::http_messages::{Response, receive, refusal};
use super::server::{self, Server};
use super::tickets::Tickets;
use super::view::{self, Place};
use crate::live::LiveAgenda;
use crate::tools::reply::Reply;

const SETTINGS: &str = "view_settings";
const USED_UP: &str = "This address works only once, and has been used or has lapsed. If it was not you who used it, \
    press Ctrl-C in the terminal now. To get a new one, run `calendar-mcp-server view` again.";

/// Shows or changes the settings. It may wait for an answer at the terminal.
pub type SettingsDesk = dyn Fn(&LiveAgenda, JsonObject) -> Result<Reply> + Send + Sync;

/// What serving the view takes, beyond what serving MCP does.
pub struct Front {
    pub tickets: Arc<Tickets>,
    pub settings: Arc<SettingsDesk>,
}

pub struct Browser {
    server: Server,
    origins: Vec<String>,
    /// A ticket is exchanged for it, and every call shows it.
    token: String,
    front: Front,
}

/// A response with protective headers. The page may hold the token, so it must not be cached, and no other page may
/// frame it.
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
    pub fn new(server: Server, config: &StreamableHttpServerConfig, token: String, front: Front) -> Self {
        Self { server, origins: config.allowed_origins.clone(), token, front }
    }

    pub async fn answer(&self, has_token: bool, request: Request<Incoming>) -> Response {
        let header = |name| {
            request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default().to_lowercase())
        };
        let own = format!("http://{}", header(header::HOST).unwrap_or_default());
        if !self.origins.contains(&own) || header(header::ORIGIN).is_some_and(|origin| origin != own) {
            return refusal(StatusCode::FORBIDDEN, "the view answers only at its own address, and to its own page");
        }
        match (request.method(), request.uri().path()) {
            (&Method::GET, "/") => self.page(request.uri().query().and_then(|query| query.strip_prefix("ticket="))),
            (&Method::POST, "/call") if !has_token => {
                refusal(StatusCode::UNAUTHORIZED, "open the whole address that `calendar-mcp-server view` has printed")
            }
            (&Method::POST, "/call") => match receive(request.into_body())
                .await
                .map(|body| serde_json::from_slice(&body))
            {
                Ok(Ok(call)) => reply("application/json", json!(self.call(call).await).to_string()),
                Ok(Err(error)) => refusal(StatusCode::BAD_REQUEST, &format!("the body is not a tool call: {error}")),
                Err((status, problem)) => refusal(status, &problem),
            },
            _ => refusal(StatusCode::NOT_FOUND, "the view is served at /"),
        }
    }

    /// Without a ticket, as after a reload, the page holds no secret and uses the token that it has kept.
    fn page(&self, ticket: Option<&str>) -> Response {
        match ticket.map(|ticket| self.front.tickets.redeem(ticket)) {
            Some(false) => {
                let mut response = reply("text/plain; charset=utf-8", USED_UP.to_owned());
                *response.status_mut() = StatusCode::UNAUTHORIZED;
                response
            }
            redeemed => reply("text/html; charset=utf-8", view::page(Place::Browser(redeemed.map(|_| &*self.token)))),
        }
    }

    async fn call(&self, call: CallToolRequestParams) -> CallToolResult {
        if call.name != SETTINGS {
            return self.server.call_from_browser(call).await;
        }
        let (desk, agenda) = (self.front.settings.clone(), self.server.agenda());
        let (arguments, (sender, answer)) =
            (call.arguments.clone().unwrap_or_default(), tokio::sync::oneshot::channel());
        // On a thread of its own, so that Ctrl-C does not wait for a question at the terminal.
        std::thread::spawn(move || drop(sender.send(desk(&agenda, arguments))));
        server::result(&call, answer.await.unwrap_or_else(|_| Err(Error::internal())), None)
    }
}

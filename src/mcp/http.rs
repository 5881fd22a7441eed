//! MCP as Streamable HTTP. rmcp speaks the protocol and checks Host and Origin; the token and the bounds are here.

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use model::Result;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use subtle::ConstantTimeEq;

use super::browser::{Browser, Front};
use super::http_messages::{ARRIVAL_LIMIT, Response, receive, refusal};
use super::server::Server;
use super::{cannot_run, runtime, tidy_arguments};
use crate::live::LiveAgenda;

pub const PATH: &str = "/mcp";
const MAX_SESSIONS: usize = 1_000;
const SESSION_IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
/// How long replies may take to leave, once the calls behind them are over.
const FAREWELL: Duration = Duration::from_millis(200);

pub struct Door {
    /// `None` lets everybody in.
    pub token: Option<String>,
    /// The names under which clients reach the server, besides loopback's and its own address.
    pub hosts: Vec<String>,
    /// Present if the view is served, in place of MCP.
    pub view: Option<Front>,
}

struct Endpoint {
    /// Present if the view is served.
    browser: Option<Browser>,
    token: Option<String>,
    sessions: Arc<LocalSessionManager>,
    service: StreamableHttpService<Server, LocalSessionManager>,
}

/// Serves until Ctrl-C or SIGTERM, then lets running calls finish. `ready` hears the address.
pub fn serve(agenda: LiveAgenda, listener: TcpListener, door: Door, ready: impl FnOnce(SocketAddr)) -> Result<()> {
    let run = async {
        let address = listener.local_addr()?;
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let (server, config) = (Server::new(agenda), config(address, &door.hosts));
        let streams = config.cancellation_token.clone();
        let endpoint = Arc::new(Endpoint::new(server.clone(), config, door));
        let connections = GracefulShutdown::new();
        let mut stop = std::pin::pin!(stop_signal()?);
        ready(address);
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                () = &mut stop => break,
            };
            match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
                Ok(stream) => {
                    let endpoint = endpoint.clone();
                    let connection = http1::Builder::new()
                        .timer(TokioTimer::new())
                        .header_read_timeout(ARRIVAL_LIMIT)
                        .serve_connection(
                            TokioIo::new(stream),
                            service_fn(move |request| endpoint.clone().answer(request)),
                        );
                    tokio::spawn(connections.watch(connection));
                }
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop(listener);
        let closed = tokio::spawn(connections.shutdown());
        server.settled().await;
        tokio::time::sleep(FAREWELL).await;
        streams.cancel();
        // A client that does not read its last reply is not waited for.
        drop(tokio::time::timeout(FAREWELL, closed).await);
        Ok::<_, std::io::Error>(())
    };
    runtime().and_then(|runtime| runtime.block_on(run)).map_err(cannot_run)
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// A web page may call only from the server's own origin, so no other site, on this computer or not, can.
fn config(address: SocketAddr, more_hosts: &[String]) -> StreamableHttpServerConfig {
    let own_address = if address.is_ipv6() { format!("[{}]", address.ip()) } else { address.ip().to_string() };
    let mut hosts: Vec<_> = ["localhost", "127.0.0.1", "[::1]"].map(str::to_owned).into();
    hosts.extend((!address.ip().is_unspecified()).then_some(own_address));
    hosts.extend_from_slice(more_hosts);
    let direct = hosts.iter().map(|host| format!("http://{host}:{}", address.port()));
    let origins: Vec<_> = direct.chain(more_hosts.iter().map(|host| format!("https://{host}:443"))).collect();
    StreamableHttpServerConfig::default()
        .with_allowed_hosts(hosts)
        .with_allowed_origins(origins)
        // `receive` has already enforced the size limit, and `tidy_arguments` may have made the message longer since.
        .with_max_request_body_bytes(usize::MAX)
}

impl Endpoint {
    fn new(server: Server, config: StreamableHttpServerConfig, door: Door) -> Self {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
        let sessions = Arc::new(sessions);
        Self {
            browser: door
                .view
                .zip(door.token.clone())
                .map(|(front, token)| Browser::new(server.clone(), &config, token, front)),
            token: door.token,
            service: StreamableHttpService::new(move || Ok(server.clone()), sessions.clone(), config),
            sessions,
        }
    }

    fn admits(&self, request: &Request<Incoming>) -> bool {
        let shown = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let in_header =
            shown.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer")).map(|(_, shown)| shown.trim());

        self.token
            .as_ref()
            .is_none_or(|token| in_header.is_some_and(|shown| shown.as_bytes().ct_eq(token.as_bytes()).into()))
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response, Infallible> {
        if let Some(browser) = &self.browser {
            return Ok(browser.answer(self.admits(&request), request).await);
        }
        if request.uri().path().trim_end_matches('/') != PATH {
            return Ok(refusal(StatusCode::NOT_FOUND, &format!("MCP is served at {PATH}")));
        }
        if !self.admits(&request) {
            let fix = "send the header `Authorization: Bearer TOKEN`; `calendar-mcp-server token` prints the token";
            let mut response = refusal(StatusCode::UNAUTHORIZED, fix);
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return Ok(response);
        }
        let (head, body) = request.into_parts();
        let mut body = match receive(body).await {
            Ok(body) => body,
            Err((status, problem)) => return Ok(refusal(status, &problem)),
        };
        // A body that is not JSON is passed on unchanged, for rmcp to refuse.
        if let Ok(mut message) = serde_json::from_slice::<Value>(&body) {
            if message["method"] == "initialize" && self.sessions.sessions.read().await.len() >= MAX_SESSIONS {
                let problem = format!("{MAX_SESSIONS} sessions are open. End some with DELETE, or try again later");
                return Ok(refusal(StatusCode::SERVICE_UNAVAILABLE, &problem));
            }
            tidy_arguments(&mut message);
            body = message.to_string().into();
        }
        Ok(self.service.handle(Request::from_parts(head, Full::new(body))).await)
    }
}

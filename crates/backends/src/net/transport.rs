//! One exchange with a server: TLS, proxies, compression and the size limit.

use std::io::{self, Read};
use std::sync::LazyLock;
use std::time::Duration;

use model::{MAX_DOCUMENT_BYTES, RequestContext, limits};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Timeout, http};

use super::{Request, Response, address};

const CHUNK_BYTES: u64 = 1 << 20;

/// Redirects are left to the client, which knows where credentials may go.
static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[cfg(any(target_os = "macos", windows))]
    let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
    #[cfg(not(any(target_os = "macos", windows)))]
    #[allow(
        deprecated,
        reason = "the other provider needs CMake, or a long C build, of everyone who installs from source"
    )]
    let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .allow_non_standard_methods(true)
        // Google compresses only for a client with that word in its name.
        .user_agent(concat!("calendar-mcp-server/", env!("CARGO_PKG_VERSION"), " (gzip)"))
        .build()
        .into()
});

/// Why there is no response. The texts never hold more of the URL than its host.
pub enum Fault {
    /// The request never left.
    Unsent(String),
    /// It never left, since there is no way to the server.
    Unreachable(String),
    /// It has left, and the time is up.
    Late(String),
    /// The server may have acted on the request.
    Broken(String),
    /// Asking again would end the same way.
    Final(String),
}

pub fn exchange(request: &Request, authorization: Option<&str>, context: &RequestContext) -> Result<Response, Fault> {
    let (host, limit) = (address::host(&request.url), context.time_left());
    if limit.is_zero() {
        return Err(Fault::Unreachable(no_answer()));
    }
    let mut plain = request.url.clone();
    // Neither can fail for an HTTP address.
    let _ = (plain.set_username(""), plain.set_password(None));
    let headers = request.headers.iter().map(|(name, value)| (*name, value.as_str()));
    let head = headers
        .chain(authorization.map(|value| ("Authorization", value)))
        .fold(http::Request::builder().method(request.method).uri(plain.as_str()), |head, (name, value)| {
            head.header(name, value)
        });
    let sent = match &request.body {
        Some(body) => head.body(&body[..]).map(|built| run(built, &request.url, limit)),
        None => head.body(()).map(|built| run(built, &request.url, limit)),
    };
    let sent = sent.map_err(|_| Fault::Unsent(format!("the request to {host} holds text that HTTP cannot carry")))?;
    let (head, body) = sent.map_err(|error| fault(host, error))?.into_parts();

    let too_large =
        || Fault::Final(format!("the answer of {host} is larger than the limit of {} MiB", MAX_DOCUMENT_BYTES >> 20));
    if body.content_length().is_some_and(|length| length > MAX_DOCUMENT_BYTES) {
        return Err(too_large());
    }
    let (mut reader, mut body) = (body.into_reader(), Vec::new());
    while reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut body).map_err(|error| fault(host, error.into()))? > 0 {
        context.check().map_err(|error| Fault::Final(error.message))?;
        if body.len() as u64 > MAX_DOCUMENT_BYTES {
            return Err(too_large());
        }
    }
    Ok(Response { url: request.url.clone(), status: head.status.as_u16(), headers: head.headers, body })
}

fn run(
    request: http::Request<impl AsSendBody>,
    url: &url::Url,
    limit: Duration,
) -> Result<http::Response<ureq::Body>, ureq::Error> {
    // A proxy would see what goes to loopback in clear text.
    let proxy = AGENT.config().proxy().filter(|_| !address::is_loopback(url)).cloned();
    AGENT.run(AGENT.configure_request(request).proxy(proxy).timeout_global(Some(limit)).build())
}

fn fault(host: &str, error: ureq::Error) -> Fault {
    use io::ErrorKind::{ConnectionRefused, HostUnreachable, NetworkUnreachable};
    use ureq::Error::{BadUri, ConnectProxyFailed, ConnectionFailed, HostNotFound, Http, InvalidProxyUrl, Io};
    let unreachable = |why: &dyn std::fmt::Display| {
        Fault::Unreachable(format!("{host} cannot be reached: {why}. Check the network and the source's address"))
    };
    match &error {
        BadUri(_) | Http(_) => unreachable(&"the URL cannot be used"),
        HostNotFound | ConnectionFailed | InvalidProxyUrl | ConnectProxyFailed(_) => unreachable(&error),
        ureq::Error::Timeout(Timeout::Resolve | Timeout::Connect) => unreachable(&error),
        ureq::Error::Timeout(_) => Fault::Late(no_answer()),
        Io(cause) if matches!(cause.kind(), ConnectionRefused | HostUnreachable | NetworkUnreachable) => {
            unreachable(cause)
        }
        // A network that wants a sign-in answers in the server's place.
        _ if error.to_string().contains("certificate") => Fault::Unreachable(format!(
            "{host} is not trusted: {error}. If it is your own server, add its certificate to this computer's trust store"
        )),
        _ => Fault::Broken(format!("the exchange with {host} failed: {error}")),
    }
}

fn no_answer() -> String {
    format!("no answer in {} s", limits::SOURCE.get().as_secs())
}

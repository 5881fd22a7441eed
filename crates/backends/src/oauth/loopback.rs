//! Where the browser comes back to after a sign-in (RFC 8252).

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use model::{Error, Result, limits};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(600);
/// Browsers open spare connections and leave them silent.
const SILENCE: Duration = Duration::from_secs(1);
const MAX_REQUEST_BYTES: u64 = 64 << 10;

pub struct Listener {
    socket: TcpListener,
    pub url: Url,
}

impl Listener {
    /// `host` is what the provider is to call this computer.
    pub fn new(host: &str) -> Result<Self> {
        let open = || {
            let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            socket.set_nonblocking(true)?;
            let url =
                Url::parse(&format!("http://{host}:{}/", socket.local_addr()?.port())).map_err(io::Error::other)?;
            Ok(Self { socket, url })
        };
        open()
            .map_err(|error: io::Error| Error::unavailable(format!("cannot listen for the browser's answer: {error}")))
    }

    /// Any page can send the browser here, so a visit without our `state` changes nothing.
    pub fn wait_for_code(&self, state: &str) -> Result<String> {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            let Ok((visitor, _)) = self.socket.accept() else {
                std::thread::sleep(limits::POLL);
                continue;
            };
            let Some(mut query) =
                self.query_of(&visitor).filter(|query| query.get("state").is_some_and(|given| given == state))
            else {
                answer(&visitor, "400 Bad Request", "This is not the sign-in that calendar-mcp-server is waiting for.");
                continue;
            };
            answer(&visitor, "200 OK", "You can close this tab and go back to the terminal.");
            return query.remove("code").ok_or_else(|| {
                let why = query.remove("error_description").or(query.remove("error")).unwrap_or_default();
                let refusal = super::app::refused(&why);
                Error { message: format!("{refusal}; nothing was saved"), ..refusal }
            });
        }
        Err(Error::refused("nobody signed in within ten minutes; nothing was saved"))
    }

    fn query_of(&self, visitor: &TcpStream) -> Option<HashMap<String, String>> {
        visitor.set_nonblocking(false).and_then(|()| visitor.set_read_timeout(Some(SILENCE))).ok()?;
        // All of the head is read, or closing the connection could reset it before the browser has the page.
        let head: Vec<_> = BufReader::new(visitor.take(MAX_REQUEST_BYTES))
            .lines()
            .map_while(io::Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        Some(self.url.join(head.first()?.split(' ').nth(1)?).ok()?.query_pairs().into_owned().collect())
    }
}

fn answer(mut visitor: &TcpStream, status: &str, text: &str) {
    // The terminal tells the outcome, whether or not the browser is still there.
    drop(write!(
        visitor,
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{text}",
        text.len()
    ));
}

//! MCP over HTTP.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::*;

struct Served {
    child: Child,
    address: String,
    token: String,
}

impl Served {
    fn start(home: &Home, flags: &[&str]) -> Self {
        let mut child =
            home.command().args(["--http", "127.0.0.1:0"]).args(flags).stderr(Stdio::piped()).spawn().unwrap();
        let mut note = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
        let address = note.split("http://").nth(1).unwrap().split('/').next().unwrap().to_owned();
        let token = home.run(&["token"]).trim().to_owned();
        assert_lacks(&note, &[&token]);
        Self { child, address, token }
    }

    /// The status, the session and the last message.
    fn post(&self, headers: &[(&str, &str)], body: &str) -> (u16, String, Value) {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let request = agent.post(format!("http://{}/mcp", self.address)).content_type("application/json");
        let request = request.header("Accept", "application/json, text/event-stream");
        let mut reply =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send(body).unwrap();
        let session = reply.headers().get("Mcp-Session-Id").map_or("", |id| id.to_str().unwrap()).to_owned();
        let body = reply.body_mut().read_to_string().unwrap();
        let message = body.lines().rev().find_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok());
        (reply.status().as_u16(), session, message.unwrap_or_default())
    }

    fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }

    fn client(&self, stateless: bool) -> HttpClient<'_> {
        let session = (!stateless).then(|| self.post(&[("Authorization", &self.bearer())], INITIALIZE).1);
        if let Some(session) = &session {
            let initialized = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
            assert_eq!(
                self.post(&[("Authorization", &self.bearer()), ("Mcp-Session-Id", session)], initialized).0,
                202
            );
        }
        HttpClient { served: self, session, next_id: 0 }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        // It may have stopped already.
        drop(self.child.kill());
        self.child.wait().unwrap();
    }
}

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"0"}}}"#;

struct HttpClient<'a> {
    served: &'a Served,
    session: Option<String>,
    next_id: u64,
}

impl Tools for HttpClient<'_> {
    fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, String), String> {
        self.next_id += 1;
        let (bearer, mut params) = (self.served.bearer(), json!({"name": tool, "arguments": arguments}));
        let mut headers = vec![("Authorization", &*bearer)];
        if let Some(session) = &self.session {
            headers.extend([("Mcp-Session-Id", &**session), ("MCP-Protocol-Version", "2025-11-25")]);
        } else {
            headers.extend([("MCP-Protocol-Version", "2026-07-28"), ("Mcp-Method", "tools/call"), ("Mcp-Name", tool)]);
            params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        }
        let request = json!({"jsonrpc": "2.0", "id": self.next_id, "method": "tools/call", "params": params});
        outcome(&self.served.post(&headers, &request.to_string()).2)
    }
}

#[test]
fn fifty_clients_that_read_and_write_lose_nothing() {
    let home = Home::new();
    let served = Served::start(&home, &[]);
    let shared = served.client(true).create(json!({"title": "Shared", "start": "2026-04-01"}))["id"].clone();
    std::thread::scope(|scope| {
        for number in 0..50 {
            let (served, shared) = (&served, &shared);
            scope.spawn(move || {
                let mut client = served.client(number % 2 == 0);
                let created = client.create(json!({"title": format!("Own {number}"), "start": "2026-03-02T09:00"}));
                client.ok("update_event", json!({"id": shared, "append_notes": number.to_string()}));
                assert!(column(&client.list("2026-03-02", 1), "id").contains(&text(&created, "id").to_owned()));
            });
        }
    });
    let mut other = home.serve();
    let mut notes: Vec<u32> =
        text(&other.event_on("2026-04-01"), "notes").lines().map(|line| line.parse().unwrap()).collect();
    notes.sort_unstable();
    assert_eq!((notes, other.march().len()), ((0..50).collect(), 50));
}

#[test]
fn only_the_token_from_an_own_origin_and_host_gets_in() {
    let served = Served::start(&Home::new(), &["--allow-host", "calendar.example.org"]);
    let (bearer, own) = (served.bearer(), format!("http://{}", served.address));
    let status = |headers: &[(&str, &str)]| served.post(headers, INITIALIZE).0;
    assert_eq!(status(&[]), 401);
    for wrong in ["Bearer wrong", "Bearer ", &bearer[..bearer.len() - 1], &format!("Basic {}", served.token)] {
        assert_eq!(status(&[("Authorization", wrong)]), 401);
    }
    for (header, expected) in [
        (("Origin", "https://evil.example"), 403),
        (("Origin", "null"), 403),
        (("Origin", "http://localhost:1"), 403),
        (("Host", "evil.example"), 403),
        (("Origin", &own), 200),
        (("Origin", "https://calendar.example.org"), 200),
        (("Host", "calendar.example.org"), 200),
    ] {
        assert_eq!(status(&[("Authorization", &bearer), header]), expected, "{header:?}");
    }
    let open = Served::start(&Home::new(), &["--no-auth"]);
    assert_eq!(
        [&[][..], &[("Origin", "https://evil.example")]].map(|headers| open.post(headers, INITIALIZE).0),
        [200, 403]
    );
}

#[test]
fn the_token_is_made_once_and_kept_private() {
    let home = Home::new();
    let token = home.run(&["token"]);
    assert_eq!((token.trim().len(), &home.run(&["token"])), (64, &token));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&home.path("http-token").metadata().unwrap()) & 0o777, 0o600);
    home.write("http-token", "\n");
    assert_has(&home.fail(&["--http", "0"]), &["token --new"]);
    assert_ne!(home.run(&["token", "--new"]), token);
}

#[test]
fn another_address_needs_its_flag_and_a_token() {
    let home = Home::new();
    assert_has(&home.fail(&["--http", "0.0.0.0:0"]), &["--allow-remote", "TLS"]);
    assert_has(&home.fail(&["--http", "0.0.0.0:0", "--no-auth"]), &["other computers"]);
    assert_eq!(home.output(&["--http", "0.0.0.0:0", "--no-auth", "--allow-remote"]).status.code(), Some(2));
    assert_has(&home.fail(&["--http", "no port"]), &["127.0.0.1:8765"]);
    assert_has(&home.fail(&["--http", &Served::start(&home, &[]).address]), &["cannot listen"]);
}

#[test]
fn bodies_and_sessions_are_bounded() {
    let served = Served::start(&Home::new(), &["--no-auth"]);
    assert_eq!(served.post(&[], &(INITIALIZE.to_owned() + &" ".repeat((4 << 20) - INITIALIZE.len()))).0, 200);
    let mut stream = TcpStream::connect(&served.address).unwrap();
    write!(stream, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n", (4 << 20) + 1).unwrap();
    assert_has(&BufReader::new(stream).lines().next().unwrap().unwrap(), &["413"]);
    assert_eq!(served.post(&[], "{").2["error"]["code"], -32700);
    assert_eq!((1..=1_000).map(|_| served.post(&[], INITIALIZE).0).filter(|status| *status == 503).count(), 1);
    assert!(served.client(true).ok("list_calendars", json!("{}"))["calendars"].is_array());
}

#[cfg(unix)]
#[test]
fn stopping_finishes_and_answers_the_write_under_way() {
    let home = Home::new();
    let mut served = Served::start(&home, &[]);
    let events: Vec<_> = (0..100).map(|number| json!({"title": format!("{number}"), "start": "2026-03-03"})).collect();
    std::thread::scope(|scope| {
        scope.spawn(|| served.client(false).ok("create_events", json!({"events": events})));
        while home.path("calendars/Personal").read_dir().map_or(true, |mut files| files.next().is_none()) {
            std::thread::yield_now();
        }
        assert!(std::process::Command::new("kill").arg(served.child.id().to_string()).status().unwrap().success());
    });
    assert_eq!((served.child.wait().unwrap().code(), home.files().len()), (Some(0), 100));
}

use std::io::{self, IsTerminal};
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};

use model::{Error, Result};

use super::report;
use crate::live::LiveAgenda;
use crate::mcp::{self, http};
use crate::paths::Paths;

#[derive(clap::Args)]
#[command(next_help_heading = "Serving over HTTP")]
pub struct Arguments {
    /// Serve Streamable HTTP at /mcp instead of stdio, such as 127.0.0.1:8765. A port alone means loopback
    #[arg(long, value_name = "ADDR")]
    pub http: Option<String>,
    /// Ask for no token, so that every program and user on this computer gets in. Loopback only
    #[arg(long, requires = "http", conflicts_with_all = ["allow_remote", "hosts"])]
    no_auth: bool,
    /// Allow an address other than loopback. Put TLS in front
    #[arg(long, requires = "http")]
    allow_remote: bool,
    /// Also answer requests made to this host name, such as a TLS proxy's; may be repeated
    #[arg(long = "allow-host", value_name = "NAME", requires = "http", value_parser = host_name)]
    hosts: Vec<String>,
}

fn host_name(text: &str) -> Result<String> {
    let is_bare = text.parse::<hyper::http::uri::Authority>().is_ok_and(|authority| authority.host() == text);
    is_bare
        .then(|| text.to_lowercase())
        .ok_or_else(|| Error::invalid("give the name alone, such as calendar.example.org"))
}

pub fn run(agenda: LiveAgenda, arguments: Arguments) -> Result<()> {
    let Some(given) = &arguments.http else {
        if io::stdin().is_terminal() {
            report(
                "note",
                "serving MCP on stdin and stdout, for a client to connect to. For the commands, run with --help; Ctrl-C stops",
            );
        }
        return mcp::serve_stdio(agenda);
    };
    let address = address(given)?;
    if !address.ip().is_loopback() {
        if !arguments.allow_remote {
            return Err(Error::refused(format!(
                "{address} can be reached from other computers. Use 127.0.0.1:{}, or pass --allow-remote and put TLS in front",
                address.port()
            )));
        }
        report("warning", "the token and your events cross the network in clear text unless a proxy adds TLS");
    }
    let token = if arguments.no_auth { None } else { Some(mcp::token::get(&Paths::find()?.token)?) };
    let listener = TcpListener::bind(address)
        .map_err(|error| Error::unavailable(format!("cannot listen on {address}: {error}. Choose another address")))?;
    let entry =
        if token.is_some() { "`calendar-mcp-server token` prints the bearer token" } else { "no token is asked for" };
    http::serve(agenda, listener, http::Door { token, hosts: arguments.hosts, view: None }, |address| {
        report("note", &format!("serving MCP at http://{address}{} ({entry}); Ctrl-C stops", http::PATH));
    })
}

/// IPv4 first, since `localhost` names both and more clients try that one.
fn address(text: &str) -> Result<SocketAddr> {
    let found = match text.trim_start_matches(':').parse::<u16>() {
        Ok(port) => Some(SocketAddr::from(([127, 0, 0, 1], port))),
        Err(_) => text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6)),
    };
    found.ok_or_else(|| Error::invalid(format!("--http {text:?} is not an address. Write it like 127.0.0.1:8765")))
}

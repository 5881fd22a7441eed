//! `view`: the calendar and its settings in a browser.

mod changes;
pub mod settings;
mod terminal;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use model::{Error, Result};

use self::terminal::Terminal;
use super::{print, report};
use crate::live::LiveAgenda;
use crate::mcp::browser::Front;
use crate::mcp::tickets::Tickets;
use crate::mcp::{http, token};
use crate::setup::Options;

/// How long a browser may take to start. Until then, other users can read its address in the list of processes.
const OPENING_TIME: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Arguments {
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

/// Serves the view with a fresh token. The token of `--http` cannot be used, because clients know it and must not be
/// able to approve writes.
pub fn run(options: &Options, arguments: &Arguments) -> Result<()> {
    let agenda = LiveAgenda::new(options.clone())?;
    let failed = |error| Error::unavailable(format!("the view cannot be served: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
    let tickets = Arc::new(Tickets::default());
    let printed = tickets.issue(None).map_err(failed)?;
    let handed_over = (!arguments.no_open).then(|| tickets.issue(Some(OPENING_TIME))).transpose().map_err(failed)?;
    let (options, terminal) = (options.clone(), Terminal::default());
    let settings = Arc::new(move |agenda: &LiveAgenda, request| changes::answer(&options, agenda, &terminal, request));
    let door = http::Door {
        token: Some(token::random().map_err(failed)?),
        hosts: Vec::new(),
        view: Some(Front { tickets, settings }),
    };
    http::serve(agenda, listener, door, |address| {
        let url = |ticket: &str| format!("http://{address}/?ticket={ticket}");
        print(&url(&printed)).unwrap_or_else(|error| report("warning", &error.message));
        report("note", "this address works once. Leave this terminal open, and press Ctrl-C when you are done");
        if let Some(Err(error)) = handed_over.map(|ticket| open::that_detached(url(&ticket))) {
            report("warning", &format!("no browser could be opened ({error}). Open the address yourself"));
        }
    })
}

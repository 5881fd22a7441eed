//! Asking the person at the terminal that runs `view`. A page, or a program that drives a browser, cannot answer there.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use model::{Error, Result};

use crate::cli::print;
use crate::tools::reply::text::one_line;

const PATIENCE: Duration = Duration::from_secs(120);
/// What is typed before the question is there does not answer it.
const QUIET: Duration = Duration::from_millis(100);

/// The typed lines. Nothing is read before the first question, since that would stop a job in the background.
#[derive(Default)]
pub struct Terminal(Mutex<Option<Receiver<String>>>);

impl Terminal {
    /// `wish` follows "asks to".
    pub fn confirm(&self, wish: &str) -> Result<()> {
        if !io::stdin().is_terminal() {
            return Err(Error::refused(
                "this has to be confirmed in a terminal, and `calendar-mcp-server view` was not started in one. Start it there",
            ));
        }
        let mut typed = self
            .0
            .try_lock()
            .map_err(|_| Error::refused("another question is open in the terminal. Answer that first"))?;
        let typed = typed.get_or_insert_with(|| {
            let (sender, lines) = channel();
            std::thread::spawn(move || {
                io::stdin().lines().map_while(io::Result::ok).try_for_each(|line| sender.send(line))
            });
            lines
        });
        while typed.recv_timeout(QUIET).is_ok() {}
        print(&one_line(&format!("The Settings page asks to {wish}. Allow this? [y/N]")))?;
        let why = match typed.recv_timeout(PATIENCE) {
            Ok(answer) if ["y", "yes"].contains(&&*answer.trim().to_lowercase()) => return Ok(()),
            Ok(_) => "it was declined in the terminal",
            Err(_) => "there was no answer in the terminal",
        };
        print("Nothing was changed.").and(Err(Error::refused(why)))
    }
}

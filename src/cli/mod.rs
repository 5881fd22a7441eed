//! The command line, one file per command.

mod access;
mod account;
mod agenda;
mod approve;
mod call;
mod doctor;
mod export;
mod history;
mod import;
mod install;
mod mail;
mod mirror;
mod questions;
pub mod self_test;
mod serve;
mod token;
mod undo;
mod uninstall;
pub(crate) mod view;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anstyle::AnsiColor;
use clap::{CommandFactory, Parser, Subcommand};
use model::{Error, Result};

use crate::live::LiveAgenda;
use crate::setup::Options;
use crate::tools::reply::text::one_line;

/// Lets an MCP client read and change your calendars. Without a command, it serves MCP on stdio.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    serve: serve::Arguments,
}

// Most starts are for serving, and need no command's arguments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Show your events and due tasks, day by day
    Agenda(agenda::Arguments),
    /// Open your calendars in the browser
    View(view::Arguments),
    /// Show the changes that wait for your approval, and ask about each
    Approve,
    /// Call one tool and print its result as JSON
    Call(call::Arguments),
    /// Add the events and tasks of files, archives, mails or tables to a calendar
    Import(import::Arguments),
    /// Write calendars as one .ics file, or as a table
    Export(export::Arguments),
    /// Show the changes that were made through this server
    History(history::Arguments),
    /// Take back a change
    Undo(undo::Arguments),
    /// Add, list or remove accounts and subscriptions
    #[command(subcommand)]
    Account(account::Command),
    /// Show or set what clients may do with each calendar
    Access(access::Arguments),
    /// Show or set whether clients may have invitations and replies sent
    Mail(mail::Arguments),
    /// Show in one calendar when you are busy in others
    #[command(subcommand)]
    Mirror(mirror::Command),
    /// Connect MCP clients to this server
    Install(install::Arguments),
    /// Disconnect MCP clients. Calendars are never removed
    Uninstall(uninstall::Arguments),
    /// Print the bearer token for --http
    Token(token::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Check the config, the time zone, every source and every client
    Doctor(doctor::Arguments),
}

pub fn run(cli: Cli) -> Result<ExitCode> {
    // Never freed: taking a large calendar apart would only delay the exit.
    let agenda = || cli.options.agenda().map(|agenda| &*Box::leak(Box::new(agenda)));
    let writing = |command: &dyn Fn(&::agenda::Agenda) -> Result<()>| {
        let agenda = agenda()?;
        approve::asking(agenda, || command(agenda))
    };
    match cli.command {
        None => {
            crate::mcp::prepare();
            serve::run(LiveAgenda::new(cli.options.clone())?, cli.serve)?
        }
        Some(_) if cli.serve.http.is_some() => {
            return Err(Error::invalid("--http serves MCP, and cannot go with a command. Leave one out"));
        }
        Some(Command::Token(arguments)) => token::run(&arguments)?,
        Some(Command::Agenda(arguments)) => agenda::run(agenda()?, &arguments)?,
        Some(Command::View(arguments)) => view::run(&cli.options, &arguments)?,
        Some(Command::Approve) => approve::run(agenda()?)?,
        Some(Command::Call(arguments)) => call::run(agenda()?, &arguments)?,
        Some(Command::Import(arguments)) => writing(&|agenda| import::run(agenda, &arguments))?,
        Some(Command::Export(arguments)) => export::run(agenda()?, &arguments)?,
        Some(Command::History(arguments)) => history::run(agenda()?, arguments)?,
        Some(Command::Undo(arguments)) => writing(&|agenda| undo::run(agenda, arguments.clone()))?,
        Some(Command::Account(command)) => account::run(&cli.options, command)?,
        Some(Command::Access(arguments)) => access::run(&cli.options, arguments)?,
        Some(Command::Mail(arguments)) => mail::run(&cli.options, &arguments)?,
        Some(Command::Mirror(command)) => mirror::run(&cli.options, command)?,
        Some(Command::Install(arguments)) => return install::run(&cli.options, &arguments),
        Some(Command::Uninstall(arguments)) => return uninstall::run(&arguments),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            written(io::stdout().write_all(&script))?;
        }
        Some(Command::Doctor(arguments)) => return doctor::run(&cli.options, &arguments),
    }
    Ok(ExitCode::SUCCESS)
}

/// One line on stderr, such as `warning: …`.
pub fn report(label: &str, message: &str) {
    let style = if label == "error" { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    // With stderr gone, there is nowhere left to complain.
    drop(writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", one_line(message)));
}

/// A reader that has seen enough, such as `head`, is no error.
fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::unavailable(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Styles are dropped unless stdout is a terminal that wants them.
fn print(text: &str) -> Result<()> {
    written(writeln!(anstream::stdout(), "{text}"))
}

fn print_json(value: &serde_json::Value) -> Result<()> {
    let text =
        if io::stdout().is_terminal() { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    written(text.map_err(io::Error::from).and_then(|text| writeln!(io::stdout(), "{text}")))
}

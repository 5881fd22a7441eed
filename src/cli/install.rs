use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use agenda::{Access, Agenda};
use model::{Error, Result};

use super::questions;
use crate::clients::{CLIENTS, ClaudeScope, Client, Launch, Notation, SettingsFile};
use crate::setup::Options;
use crate::tools::reply::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// [default: those found on this computer; on a terminal you choose among them]
    #[arg(value_name = "CLIENT", value_parser = Client::parser())]
    clients: Vec<&'static Client>,
    /// Where Claude Code offers the server
    #[arg(long, value_enum, default_value = "local")]
    scope: ClaudeScope,
    /// Add the server to this mcp.json of any other client
    #[arg(long, value_name = "FILE")]
    config_file: Option<PathBuf>,
    /// Change nothing, and print the entry for a client that is set up by hand
    #[arg(long, value_enum, value_name = "FORMAT", conflicts_with_all = ["clients", "config_file"])]
    print: Option<Notation>,
    /// Ask nothing, even on a terminal
    #[arg(long, short)]
    yes: bool,
}

pub fn run(options: &Options, arguments: &Arguments) -> Result<ExitCode> {
    // An entry that could not start is worse than none.
    let mut agenda = options.agenda()?;
    let launch = Launch::of_this_server(options)?;
    if let Some(notation) = arguments.print {
        return super::print(&launch.print(notation, arguments.scope)?).map(|()| ExitCode::SUCCESS);
    }

    let asks = !arguments.yes && io::stdin().is_terminal() && io::stderr().is_terminal();
    let mut clients = arguments.clients.clone();
    if clients.is_empty() && arguments.config_file.is_none() {
        for client in &CLIENTS {
            clients.extend(client.is_present()?.then_some(client));
        }
        if asks {
            clients = questions::which_clients(&clients)?;
        }
        if clients.is_empty() {
            let known: Vec<_> = CLIENTS.iter().map(|client| client.id).collect();
            return Err(Error::not_found(format!(
                "there is no client to set up. Name one of {}, or use --config-file or --print",
                known.join(", ")
            )));
        }
    }
    super::account::offer_desktop(options, asks)?;
    if asks {
        questions::what_access(options, &options.agenda()?)?;
        questions::whether_to_mail(options)?;
        agenda = options.agenda()?;
    }
    print_exposure(&agenda)?;

    let mut outcomes: Vec<_> = clients
        .iter()
        .map(|client| {
            (client.name, client.install(&launch, arguments.scope).map(|done| format!("{done}. {}", client.next_step)))
        })
        .collect();
    outcomes.extend(arguments.config_file.iter().map(|path| {
        (
            "Client",
            SettingsFile::at(path)
                .and_then(|file| file.install(&launch))
                .map(|done| format!("{done}. Start it again.")),
        )
    }));
    report_each(outcomes)
}

fn print_exposure(agenda: &Agenda) -> Result<()> {
    let status = agenda.ask().detect()?;
    super::print("The client, and with it its AI provider, will get these calendars:")?;
    for calendar in &status.calendars {
        let access = match calendar.access {
            Access::Write => "read and change",
            Access::Read => "read",
            _ => "busy times only",
        };
        super::print(&one_line(&format!("  {}/{}: {access}", calendar.account, calendar.name)))?;
    }
    if status.calendars.is_empty() {
        super::print("  none at the moment")?;
    }
    let problems = status.sources.iter().filter_map(|source| {
        Some(format!(
            "{} does not answer, and its calendars will be added once it does: {}",
            source.name,
            source.problem.as_ref()?
        ))
    });
    problems.chain(status.warnings.clone()).for_each(|warning| super::report("warning", &warning));
    let flag = if agenda.settings().read_only { "" } else { "--read-only, or " };
    super::print(&format!("To give less, use {flag}`calendar-mcp-server access`."))
}

/// One client's failure does not stop the others, but fails the command.
pub(super) fn report_each(outcomes: Vec<(&str, Result<String>)>) -> Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for (name, outcome) in outcomes {
        match outcome {
            Ok(done) => super::print(&one_line(&format!("{name}: {done}")))?,
            Err(error) => {
                super::report("error", &format!("{name}: {error}"));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

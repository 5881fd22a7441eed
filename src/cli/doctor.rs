use std::process::ExitCode;

use agenda::Finding;
use anstyle::AnsiColor;
use model::{Result, zone};

use crate::clients::{CLIENTS, Client, Launch};
use crate::paths::Paths;
use crate::setup::Options;
use crate::tools::reply::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// Create, change, delete and restore test events in a scratch calendar of each source, and print a report without personal data
    #[arg(long)]
    self_test: bool,
    /// Run the self-test in this calendar instead
    #[arg(long, value_name = "NAME", requires = "self_test")]
    calendar: Option<String>,
    /// Run the self-test on this source alone
    #[arg(long, value_name = "NAME", requires = "self_test", conflicts_with = "calendar")]
    account: Option<String>,
}

pub fn run(options: &Options, arguments: &Arguments) -> Result<ExitCode> {
    let findings = match &arguments.account {
        Some(account) => super::self_test::run_on_account(&options.agenda()?, account)?,
        None if arguments.self_test => super::self_test::run(&options.agenda()?, arguments.calendar.as_deref())?,
        None => checks(options)?,
    };
    for Finding { subject, outcome } in &findings {
        let (color, word, text) = match outcome {
            Ok(text) => (AnsiColor::Green, "ok  ", text),
            Err(text) => (AnsiColor::Red, "FAIL", text),
        };
        let style = color.on_default().bold();
        super::print(&format!("{style}{word}{style:#} {}", one_line(&format!("{subject}: {text}"))))?;
    }
    Ok(if findings.iter().all(|finding| finding.outcome.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn checks(options: &Options) -> Result<Vec<Finding>> {
    let path = options.config_path(&Paths::find()?)?;
    let finding = |subject: &str, outcome| Finding { subject: subject.to_owned(), outcome };
    let mut findings = match options.agenda() {
        Err(error) => vec![finding("config", Err(error.message))],
        Ok(agenda) => {
            let config = format!(
                "{}{}",
                path.display(),
                if path.exists() { "" } else { " does not exist, so the defaults apply" }
            );
            let basics = [finding("config", Ok(config)), finding("time zone", Ok(zone::name(agenda.zone())))];
            let handshake =
                finding("handshake", Launch::of_this_server(options)?.probe().map_err(|error| error.message));
            basics.into_iter().chain(agenda.ask().diagnose()).chain([handshake]).collect()
        }
    };
    for client in &CLIENTS {
        let subject = format!("client {}", client.id);
        findings.extend(client_findings(client)?.into_iter().map(|outcome| finding(&subject, outcome)));
    }
    Ok(findings)
}

/// Nothing for a client that is not on this computer.
fn client_findings(client: &Client) -> Result<Vec<Result<String, String>>> {
    let fix = format!("Run `calendar-mcp-server install {}`", client.id);
    let check = |launch: Result<Launch>| match launch {
        Ok(launch) => launch.probe().map_err(|error| format!("{error}. {fix} to write its entry again")),
        Err(error) => Err(error.message),
    };
    let outcomes: Vec<_> = client.entries()?.into_iter().map(check).collect();
    Ok(if outcomes.is_empty() && client.is_present()? {
        vec![Ok(format!("not connected. {fix} if you want it to be"))]
    } else {
        outcomes
    })
}

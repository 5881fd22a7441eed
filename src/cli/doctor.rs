use std::process::ExitCode;

use agenda::Finding;
use anstyle::AnsiColor;
use model::{Result, zone};

use crate::paths::Paths;
use crate::setup::Options;
use crate::tools::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// Create, change, delete and restore test events in a scratch calendar, and print a report without personal data
    #[arg(long)]
    self_test: bool,
    /// Run the self-test in this calendar instead
    #[arg(long, value_name = "NAME", requires = "self_test")]
    calendar: Option<String>,
}

pub fn run(options: &Options, arguments: &Arguments) -> Result<ExitCode> {
    let findings = if arguments.self_test {
        super::self_test::run(&options.agenda()?, arguments.calendar.as_deref())?
    } else {
        checks(options)?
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
    Ok(match options.agenda() {
        Err(error) => vec![finding("config", Err(error.message))],
        Ok(agenda) => {
            let config = format!(
                "{}{}",
                path.display(),
                if path.exists() { "" } else { " does not exist, so the defaults apply" }
            );
            let basics = [finding("config", Ok(config)), finding("time zone", Ok(zone::name(agenda.zone())))];
            basics.into_iter().chain(agenda.diagnose()).collect()
        }
    })
}

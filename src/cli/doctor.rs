use std::process::ExitCode;

use agenda::Finding;
use anstyle::AnsiColor;
use model::{Result, zone};

use crate::paths::Paths;
use crate::setup::Options;
use crate::tools::text::one_line;

pub fn run(options: &Options) -> Result<ExitCode> {
    let path = options.config_path(&Paths::find()?)?;
    let finding = |subject: &str, outcome| Finding { subject: subject.to_owned(), outcome };
    let findings = match options.agenda() {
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

use std::process::ExitCode;

use calendar_mcp_server::cli;
use calendar_mcp_server::tools::reply::advice;
use clap::Parser;
use model::limits::Scales;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

// macOS wants these usage strings before it asks for access, and a bare binary has no bundle to hold them.
#[cfg(target_os = "macos")]
embed_plist::embed_info_plist!("../packaging/macos/Info.plist");

fn main() -> ExitCode {
    let arguments = cli::Cli::parse();
    start_logging();
    scale_waiting();
    cli::run(arguments).unwrap_or_else(|error| {
        cli::report("error", &advice::COMMAND.explain(&error));
        ExitCode::FAILURE
    })
}

/// Only our own crates log: libraries would print whole messages, and with them event text.
fn start_logging() {
    let level =
        std::env::var("CALENDAR_MCP_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::WARN);
    let to_stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry().with(to_stderr).with(Targets::new().with_target("calendar_", level)).init();
}

/// Tests shorten the time limits and the pauses between tries, so as not to sit them out.
fn scale_waiting() {
    let factor = |name| std::env::var(name).ok()?.parse().ok().filter(|factor| (0.001..=100.0).contains(factor));
    let [limits, pauses] =
        ["CALENDAR_MCP_LIMIT_SCALE", "CALENDAR_MCP_PAUSE_SCALE"].map(|name| factor(name).unwrap_or(1.0));
    Scales { limits, pauses }.set();
}

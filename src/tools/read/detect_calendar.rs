use agenda::Agenda;
use model::{Result, zone};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, Shape, text};
use crate::tools::tool::{Handler, Power, Tool};

#[derive(Serialize, JsonSchema)]
struct Detected {
    #[serde(rename = "type")]
    kind: Option<&'static str>,
    accounts: Vec<String>,
    default_calendar: Option<String>,
    time_zone: String,
    read_only: bool,
    sources: Vec<Source>,
}

#[derive(Serialize, JsonSchema)]
struct Source {
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    state: &'static str,
    fix: Option<String>,
}

impl Shape for Detected {
    const MAIN: &str = "accounts";
}

pub static TOOL: Tool = Tool {
    name: "detect_calendar",
    title: "Detect the calendar system",
    description: "Which calendar system and accounts are in use, and whether each source works. Use it when another tool fails: it gives the fix.",
    power: Power::Reads,
    nested: Nested::SpelledOut,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, (): ()) -> Result<Reply<Detected>> {
    let status = agenda.ask().detect()?;
    let mut accounts: Vec<_> = status.calendars.iter().map(|calendar| text::name(&calendar.account)).collect();
    accounts.sort();
    accounts.dedup();
    let kind = status.kind.map(model::SourceKind::name);
    let default = status
        .calendars
        .iter()
        .find(|calendar| calendar.default && calendar.holds.events())
        .map(|calendar| text::name(&calendar.name));
    let (zone, read_only) = (zone::name(agenda.zone()), agenda.settings().read_only);

    let mut lines = vec![
        format!("Calendar type: {}{}", kind.unwrap_or("none"), if read_only { ", in read-only mode" } else { "" }),
        format!("Accounts: {}", if accounts.is_empty() { "none".to_owned() } else { accounts.join(", ") }),
        format!("Default calendar: {}", default.as_deref().unwrap_or("none")),
        format!("Time zone: {zone}"),
    ];
    let mut sources = Vec::new();
    for source in &status.sources {
        let state = if source.problem.is_some() { "failed" } else { "ok" };
        let fix = source.problem.as_ref().map(|problem| format!(": {problem}")).unwrap_or_default();
        lines.push(format!("- source {} ({}) {state}{fix}", source.name, source.kind.name()));
        sources.push(Source {
            name: source.name.clone(),
            kind: source.kind.name(),
            state,
            fix: source.problem.as_ref().map(ToString::to_string),
        });
    }
    let fields = Detected { kind, accounts, default_calendar: default, time_zone: zone, read_only, sources };
    Ok(Reply::new(&fields, lines, &status.warnings))
}

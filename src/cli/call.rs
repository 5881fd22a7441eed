use agenda::Agenda;
use model::{Error, Result};

use crate::tools;
use crate::tools::reply::advice;

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as list_events
    tool: String,
    /// The tool's arguments as a JSON object, or - to read them from stdin
    #[arg(default_value = "{}")]
    json: String,
    /// Print the text form of the result instead
    #[arg(long)]
    text: bool,
}

pub fn run(agenda: &Agenda, arguments: &Arguments) -> Result<()> {
    let tool = tools::find(&arguments.tool, agenda)?;
    let parsed = if arguments.json == "-" {
        serde_json::from_reader(std::io::stdin().lock())
    } else {
        serde_json::from_str(&arguments.json)
    };
    let parsed = parsed.map_err(|error| {
        Error::invalid(format!(
            r#"the arguments are not a JSON object: {error}. Write them like '{{"start_date": "2026-10-15"}}'"#
        ))
    })?;
    // The caller uses a tool, so the advice is in the words for tools.
    let reply = tool.call(agenda, parsed).map_err(|error| Error::new(error.kind, advice::TOOL.explain(&error)))?;
    if arguments.text { super::print(&reply.text) } else { super::print_json(&reply.data) }
}

//! The entry as text, for a client that is set up by hand.

use model::Result;
use serde_json::json;

use super::claude_code::{self, ClaudeScope};
use super::launch::{Launch, SERVER_NAME};
use super::toml;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Notation {
    Json,
    Toml,
    Yaml,
    /// The `claude mcp add` command
    Claude,
}

impl Launch {
    pub fn print(&self, notation: Notation, scope: ClaudeScope) -> Result<String> {
        Ok(match notation {
            Notation::Json => format!("{:#}", json!({"mcpServers": {SERVER_NAME: self}})),
            Notation::Toml => toml::with_entry("", self)?.trim().to_owned(),
            // JSON's strings, lists and objects are YAML too, so any path is quoted correctly.
            Notation::Yaml => {
                let fields: String = json!(self)
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, value)| format!("\n    {name}: {value}"))
                    .collect();
                format!("mcpServers:\n  {SERVER_NAME}:{fields}")
            }
            Notation::Claude => claude_code::add_command(self, scope),
        })
    }
}

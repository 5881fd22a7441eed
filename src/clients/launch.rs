//! How a client starts the server.

use std::collections::BTreeMap;
use std::path::Path;

use model::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{ClaudeScope, SERVER_NAME, claude_code};
use crate::paths;
use crate::setup::Options;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Notation {
    Json,
    Toml,
    Yaml,
    /// The `claude mcp add` command
    Claude,
}

impl Launch {
    /// This binary with these options. A client has neither the shell's PATH, its working folder nor its variables.
    pub fn of_this_server(options: &Options) -> Result<Self> {
        let binary = std::env::current_exe()
            .map_err(|error| Error::unavailable(format!("cannot tell where this program is: {error}")))?;
        let mut env = BTreeMap::new();
        if let Some(home) = super::variable("CALENDAR_MCP_HOME") {
            env.insert("CALENDAR_MCP_HOME".to_owned(), paths::as_text(&paths::resolve(&home, Path::new(""))?)?);
        }
        env.extend(
            std::env::var("CALENDAR_MCP_SYSTEM_CALENDAR")
                .map(|setting| ("CALENDAR_MCP_SYSTEM_CALENDAR".to_owned(), setting)),
        );
        Ok(Self { command: paths::as_text(&binary)?, args: options.as_arguments()?, env })
    }

    /// For a client that is set up by hand.
    pub fn print(&self, notation: Notation, scope: ClaudeScope) -> Result<String> {
        Ok(match notation {
            Notation::Json => format!("{:#}", json!({"mcpServers": {SERVER_NAME: self}})),
            Notation::Toml => super::toml::with_entry("", self)?.trim().to_owned(),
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
            Notation::Claude => format!(
                "claude {}",
                claude_code::add_arguments(self, scope).iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
            ),
        })
    }
}

/// For the user's shell: PowerShell on Windows.
fn quoted(word: &str) -> String {
    if !cfg!(windows) {
        return shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from);
    }
    // PowerShell swallows a bare `--` on its way to a script.
    let is_plain = word != "--" && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', "''")) }
}

//! How a client starts the server.

use std::collections::BTreeMap;
use std::path::Path;

use model::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::paths;
use crate::setup::Options;

/// The name of our entry in every client.
pub const SERVER_NAME: &str = "local-calendar";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

impl Launch {
    /// This binary with these options. A client has neither the shell's PATH, its working folder nor its variables.
    pub fn of_this_server(options: &Options) -> Result<Self> {
        let binary = std::env::current_exe()
            .map_err(|error| Error::unavailable(format!("cannot tell where this program is: {error}")))?;
        let mut env = BTreeMap::new();
        if let Some(home) = super::folders::variable("CALENDAR_MCP_HOME") {
            env.insert("CALENDAR_MCP_HOME".to_owned(), paths::as_text(&paths::resolve(&home, Path::new(""))?)?);
        }
        env.extend(
            std::env::var("CALENDAR_MCP_SYSTEM_CALENDAR")
                .map(|setting| ("CALENDAR_MCP_SYSTEM_CALENDAR".to_owned(), setting)),
        );
        Ok(Self { command: paths::as_text(&binary)?, args: options.as_arguments()?, env })
    }
}

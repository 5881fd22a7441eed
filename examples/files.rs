//! An MCP server with state and a boundary: `files FOLDER` lists and reads what is in that folder, and nothing else.
//!
//! Checking a path and then opening it leaves room for `..`, links and races. A `cap_std` directory handle cannot be
//! led outside at all.

use std::io;

use cap_std::fs::Dir;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};

/// A model's context is small.
const MAX_BYTES: u64 = 100_000;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Place {
    /// Relative to the served folder; leave it out for that folder itself
    #[serde(default)]
    path: String,
}

struct Files {
    root: Dir,
}

#[tool_router]
impl Files {
    #[tool(description = "List a folder. The names of folders end in /", annotations(read_only_hint = true))]
    fn list_folder(&self, Parameters(Place { path }): Parameters<Place>) -> Result<String, String> {
        let list = || -> io::Result<String> {
            let mut names = Vec::new();
            for entry in self.root.read_dir(if path.is_empty() { "." } else { &path })? {
                let entry = entry?;
                names.push(format!(
                    "{}{}",
                    entry.file_name().display(),
                    if entry.file_type()?.is_dir() { "/" } else { "" }
                ));
            }
            names.sort();
            Ok(names.join("\n"))
        };
        list().map_err(|error| format!("cannot list {path:?}: {error}"))
    }

    #[tool(description = "Read a UTF-8 text file", annotations(read_only_hint = true))]
    fn read_file(&self, Parameters(File { path }): Parameters<File>) -> Result<String, String> {
        let read = || match self.root.metadata(&path)? {
            found if found.is_file() && found.len() <= MAX_BYTES => self.root.read_to_string(&path),
            _ => Err(io::Error::other(format!("it is not a file of at most {MAX_BYTES} bytes"))),
        };
        read().map_err(|error| format!("cannot read {path:?}: {error}"))
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct File {
    /// Relative to the served folder
    path: String,
}

#[tool_handler]
impl ServerHandler for Files {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("files", "1.0.0"))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: files FOLDER")?;
    let root = Dir::open_ambient_dir(&folder, cap_std::ambient_authority())
        .map_err(|error| format!("cannot open {}: {error}", folder.display()))?;
    Files { root }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

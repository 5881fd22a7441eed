//! The MCP clients that `install`, `uninstall` and `doctor` know, all from one table.

mod by_hand;
mod claude_code;
mod folders;
mod json;
mod launch;
mod probe;
mod settings_file;
pub mod toml;

use std::path::PathBuf;

use model::Result;

pub use self::by_hand::Notation;
pub use self::claude_code::ClaudeScope;
use self::folders::{Base, variable};
pub use self::launch::{Launch, SERVER_NAME};
use self::settings_file::Format;
pub use self::settings_file::{SettingsFile, read_text, write_text};

pub struct Client {
    pub id: &'static str,
    pub name: &'static str,
    /// `None` for Claude Code, whose own command makes the change.
    file: Option<(Base, &'static str, Format)>,
    /// What the user has to do afterwards.
    pub next_step: &'static str,
}

pub static CLIENTS: [Client; 7] = [
    Client {
        id: "claude-desktop",
        name: "Claude Desktop",
        file: Some((Base::AppSettings, "Claude/claude_desktop_config.json", Format::Json)),
        next_step: "Quit it fully and start it again.",
    },
    Client { id: "claude-code", name: "Claude Code", file: None, next_step: "Start it again." },
    Client {
        id: "cursor",
        name: "Cursor",
        file: Some((Base::Home, ".cursor/mcp.json", Format::Json)),
        next_step: "Start it again.",
    },
    Client {
        id: "vscode",
        name: "VS Code",
        file: Some((Base::AppSettings, "Code/User/mcp.json", Format::VsCode)),
        next_step: "Start the server from its MCP: List Servers command.",
    },
    Client {
        id: "codex",
        name: "Codex",
        file: Some((Base::Variable("CODEX_HOME", ".codex"), "config.toml", Format::Toml)),
        next_step: "Start it again.",
    },
    Client {
        id: "gemini",
        name: "Gemini CLI",
        file: Some((Base::Home, ".gemini/settings.json", Format::Json)),
        next_step: "Start it again.",
    },
    Client {
        id: "workbuddy",
        name: "WorkBuddy",
        file: Some((Base::Home, ".workbuddy/mcp.json", Format::Json)),
        next_step: "Start it again, and trust the server in its MCP settings.",
    },
];

impl Client {
    /// Reads a command-line argument.
    pub fn parser() -> impl clap::builder::TypedValueParser<Value = &'static Self> {
        use clap::builder::{PossibleValuesParser, TypedValueParser};
        PossibleValuesParser::new(CLIENTS.iter().map(|client| client.id))
            .try_map(|id| CLIENTS.iter().find(|client| client.id == id).ok_or("unknown client"))
    }

    fn store_package(&self) -> Option<PathBuf> {
        Some(variable("LOCALAPPDATA")?.join("Packages/Claude_pzs8sxrjxfjjc"))
            .filter(|package| self.id == "claude-desktop" && package.is_dir())
    }

    /// Usually one. Claude Desktop from the Windows Store reads a copy inside its package instead.
    fn files(&self) -> Result<Vec<SettingsFile>> {
        let Some((base, relative, format)) = self.file else { return Ok(Vec::new()) };
        let usual = base.folder()?.join(relative);
        let packaged = self.store_package().map(|package| package.join("LocalCache/Roaming").join(relative));
        let usual = (packaged.is_none() || usual.exists()).then_some(usual);
        Ok(packaged
            .into_iter()
            .chain(usual)
            .map(|path| SettingsFile { path: path.components().collect(), format })
            .collect())
    }

    pub fn is_present(&self) -> Result<bool> {
        let has_folder = |file: &SettingsFile| file.path.parent().is_some_and(std::path::Path::is_dir);
        Ok(if self.file.is_some() {
            self.store_package().is_some() || self.files()?.iter().any(has_folder)
        } else {
            claude_code::is_present()
        })
    }

    /// Our entries in it, or why they cannot be read.
    pub fn entries(&self) -> Result<Vec<Result<Launch>>> {
        Ok(match self.file {
            Some(_) => self.files()?.iter().filter_map(|file| file.entry().transpose()).collect(),
            None => match claude_code::entries() {
                Ok(entries) => entries.into_iter().map(|(_, launch)| launch).collect(),
                Err(error) => vec![Err(error)],
            },
        })
    }

    /// Says what it did.
    pub fn install(&self, launch: &Launch, scope: ClaudeScope) -> Result<String> {
        match self.file {
            Some(_) => {
                Ok(self.files()?.iter().map(|file| file.install(launch)).collect::<Result<Vec<_>>>()?.join("; "))
            }
            None => claude_code::install(launch, scope),
        }
    }

    /// Says what it did, if anything. Without a `scope`, Claude Code's entry goes from wherever it is.
    pub fn uninstall(&self, scope: Option<ClaudeScope>, is_named: bool) -> Result<Vec<String>> {
        match self.file {
            Some(_) => self.files()?.iter().filter_map(|file| file.uninstall().transpose()).collect(),
            None => claude_code::uninstall(scope, is_named),
        }
    }
}

//! Where a secret is kept. No error holds a secret, nor the output of the command that gives one.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use model::{Error, Result};

const KEYCHAIN_SERVICE: &str = "calendar-mcp-server";

#[derive(Clone, PartialEq)]
pub enum Secret {
    /// From the command line, or just typed.
    Given(String),
    Variable(String),
    /// A program and its arguments. Its first line of output is the secret.
    Command(Vec<String>),
    /// The name of an entry.
    Keychain(String),
    /// Readable by its owner alone.
    File(PathBuf),
}

impl Secret {
    /// `fix` says how to store one where there is none.
    pub fn read(&self, fix: &str) -> Result<String> {
        self.find()?.ok_or_else(|| Error::unavailable(format!("{self} holds nothing. {}", self.fix(fix))))
    }

    pub fn find(&self) -> Result<Option<String>> {
        let found = match self {
            Self::Given(secret) => Some(secret.clone()),
            Self::Variable(name) => std::env::var(name).ok(),
            Self::Command(words) => run(words).map_err(|why| self.failure(why))?,
            Self::Keychain(name) => match entry(name).and_then(|entry| entry.get_secret()) {
                Err(keyring::Error::NoEntry) => None,
                read => Some(String::from_utf8_lossy(&read.map_err(|error| self.failure(error))?).into_owned()),
            },
            Self::File(path) => match std::fs::read_to_string(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                read => Some(read.map_err(|error| self.failure(error))?.trim_end_matches(['\r', '\n']).to_owned()),
            },
        };
        Ok(found.filter(|secret| !secret.is_empty()))
    }

    /// Advice on correcting the secret. `stored` is the advice for one that this program keeps in the keychain or a
    /// file.
    pub fn fix(&self, stored: &str) -> String {
        match self {
            Self::Variable(_) => "Set it in the environment that the client starts the server with".to_owned(),
            Self::Command(_) => "Check what that command prints".to_owned(),
            Self::Given(_) => "Check it".to_owned(),
            Self::Keychain(_) | Self::File(_) => stored.to_owned(),
        }
    }

    pub fn is_ours_to_store(&self) -> bool {
        matches!(self, Self::Keychain(_) | Self::File(_))
    }

    /// Fails if [`store`](Self::store) could not work, before the user is asked for anything.
    pub fn check_usable(&self) -> Result<()> {
        match self {
            Self::Keychain(name) => entry(name).map(drop).map_err(|error| self.failure(error)),
            _ => Ok(()),
        }
    }

    pub fn store(&self, secret: &str) -> Result<()> {
        match self {
            Self::Keychain(name) => {
                entry(name).and_then(|entry| entry.set_secret(secret.as_bytes())).map_err(|error| self.failure(error))
            }
            Self::File(path) => write_private(path, secret).map_err(|error| self.failure(error)),
            _ => Err(Error::unsupported(format!("{self} cannot be set by this program. Set it yourself"))),
        }
    }

    /// Removes what [`store`](Self::store) stored, if anything.
    pub fn forget(&self) -> Result<()> {
        match self {
            Self::Keychain(name) => match entry(name).and_then(|entry| entry.delete_credential()) {
                Err(keyring::Error::NoEntry) => Ok(()),
                removed => removed.map_err(|error| self.failure(error)),
            },
            Self::File(path) if path.exists() => std::fs::remove_file(path).map_err(|error| self.failure(error)),
            _ => Ok(()),
        }
    }

    fn failure(&self, why: impl std::fmt::Display) -> Error {
        let fix = match self {
            Self::Keychain(_) => {
                "Start or unlock it, or keep the secret elsewhere: `calendar-mcp-server account add --help` lists the ways, such as \
                 --password-file, --url-file and --token-file"
            }
            _ => "Check the source in the config",
        };
        Error::unavailable(format!("{self} cannot be used: {why}. {fix}"))
    }
}

/// Names the place, never the secret.
impl std::fmt::Display for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Given(_) => f.write_str("what was given"),
            Self::Variable(name) => write!(f, "the environment variable {name}"),
            Self::Command(words) => write!(f, "the command {}", words.first().map_or("", String::as_str)),
            Self::Keychain(_) => f.write_str("the keychain"),
            Self::File(path) => write!(f, "the file {}", path.display()),
        }
    }
}

fn entry(name: &str) -> keyring::Result<keyring::Entry> {
    keyring::Entry::new(KEYCHAIN_SERVICE, name).map_err(|error| match error {
        keyring::Error::NoDefaultStore => {
            keyring::Error::NoStorageAccess("none is running in this login session".into())
        }
        other => other,
    })
}

/// The command gets no stdin, which belongs to MCP.
fn run(words: &[String]) -> io::Result<Option<String>> {
    let Some((program, arguments)) = words.split_first() else { return Ok(None) };
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!("it ended with {}", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned))
}

/// A temporary file is readable by its owner alone, and stays so under its final name.
fn write_private(path: &std::path::Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

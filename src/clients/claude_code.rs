//! Claude Code rewrites its own settings while it runs, so changes go through its `claude mcp` command.

use std::process::{Command, Stdio};

use model::{Error, Result};

use super::{Launch, SERVER_NAME, json, read_text};

/// There is no project scope: that is a file in a repository, which would hand the entry to everyone who clones it.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ClaudeScope {
    /// The current directory only
    Local,
    /// Every directory
    User,
}

impl ClaudeScope {
    fn name(self) -> &'static str {
        if self == Self::Local { "local" } else { "user" }
    }
}

pub fn is_present() -> bool {
    which::which("claude").is_ok()
}

fn add_arguments(launch: &Launch, scope: ClaudeScope) -> Vec<String> {
    // The name comes before --env, which would take it for one more variable.
    let head = ["mcp", "add", "--scope", scope.name(), SERVER_NAME].map(str::to_owned);
    let variables = launch.env.iter().flat_map(|(name, value)| ["--env".to_owned(), format!("{name}={value}")]);
    head.into_iter()
        .chain(variables)
        .chain(["--".to_owned(), launch.command.clone()])
        .chain(launch.args.clone())
        .collect()
}

/// The inner error is what the command said.
fn claude(arguments: &[String]) -> Result<Result<(), String>> {
    let program = which::which("claude").map_err(|_| {
        Error::not_found("the `claude` command is not on PATH. Install Claude Code, or open a new terminal")
    })?;
    let output = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Error::unavailable(format!("cannot run `claude`: {error}")))?;
    let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_owned();
    Ok(if output.status.success() { Ok(()) } else { Err(said) })
}

fn remove(scope: ClaudeScope) -> Result<Result<(), String>> {
    claude(&["mcp", "remove", "--scope", scope.name(), SERVER_NAME].map(str::to_owned))
}

pub fn install(launch: &Launch, scope: ClaudeScope) -> Result<String> {
    let arguments = add_arguments(launch, scope);
    let outcome = match claude(&arguments)? {
        Err(said) if said.contains("already exists") => match remove(scope)? {
            Ok(()) => claude(&arguments)?,
            refusal => refusal,
        },
        other => other,
    };
    let by_hand = add_command(launch, scope);
    outcome
        .map_err(|said| Error::unavailable(format!("`claude mcp` failed: {said}. To try it yourself: {by_hand}")))?;
    Ok(match scope {
        ClaudeScope::User => "added for every directory".to_owned(),
        ClaudeScope::Local => format!(
            "added for this directory only, {}; use --scope user for all of them",
            std::env::current_dir().unwrap_or_default().display()
        ),
    })
}

/// Runs `claude mcp remove` for each scope whose settings have our entry. If the user named this client (`is_named`),
/// it is run even when no entry was found.
pub fn uninstall(scope: Option<ClaudeScope>, is_named: bool) -> Result<Vec<String>> {
    let mut scopes: Vec<_> = entries()?
        .into_iter()
        .map(|(scope, _)| scope)
        .filter(|found| scope.is_none_or(|scope| scope == *found))
        .collect();
    if scopes.is_empty() && is_named {
        scopes.push(scope.unwrap_or(ClaudeScope::Local));
    }
    let mut done = Vec::new();
    for scope in scopes {
        match remove(scope)? {
            Ok(()) => done.push(format!("removed from its {} scope", scope.name())),
            Err(said) if said.contains("No ") && said.contains("MCP server") => {}
            Err(said) => return Err(Error::unavailable(format!("`claude mcp remove` failed: {said}"))),
        }
    }
    Ok(done)
}

/// The entries that apply in the current directory. Local ones are kept by project, which may be a folder above.
pub fn entries() -> Result<Vec<(ClaudeScope, Result<Launch>)>> {
    let path = super::folders::Base::Variable("CLAUDE_CONFIG_DIR", "").folder()?.join(".claude.json");
    let Some(text) = read_text(&path)? else { return Ok(Vec::new()) };
    let settings = json::value(text.trim_start_matches('\u{feff}'))
        .map_err(|error| error.about(format!("{} cannot be parsed", path.display())))?;
    let here = std::env::current_dir().unwrap_or_default();
    let projects =
        settings["projects"].as_object().into_iter().flatten().filter(|(folder, _)| here.starts_with(folder));
    let nearest = projects.max_by_key(|(folder, _)| folder.len()).map(|(_, project)| (ClaudeScope::Local, project));
    let scopes = nearest.into_iter().chain([(ClaudeScope::User, &settings)]);
    Ok(scopes
        .filter_map(|(scope, settings)| Some((scope, json::launch(settings["mcpServers"].get(SERVER_NAME)?))))
        .collect())
}

pub fn add_command(launch: &Launch, scope: ClaudeScope) -> String {
    format!("claude {}", add_arguments(launch, scope).iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))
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

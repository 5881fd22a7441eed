//! `account add`: from flags and answers to a tested source in the config.

use std::path::{Path, PathBuf};

use backends::net::{Secret, address};
use model::{Error, Result, SourceKind};

use super::config_file::ConfigFile;
use super::presets::{self, Preset};
use super::{ask, choices, login, secret_place};
use crate::cli::print;
use crate::config::SourceKeys;
use crate::setup::Options;
use crate::tools::reply::text::one_line;
use crate::{paths, sources};

#[derive(clap::Args, Default)]
pub struct Arguments {
    provider: Option<Preset>,
    /// What to call it [default: after the provider]
    #[arg(long)]
    name: Option<String>,
    /// The folder, or an .ics file on this computer
    #[arg(long)]
    path: Option<PathBuf>,
    /// The CalDAV server, where a bare host will do; or a public calendar's URL, which is written into the config
    #[arg(long)]
    url: Option<String>,
    /// Your user name on the CalDAV server
    #[arg(long)]
    username: Option<String>,
    /// Take the password from this environment variable each time
    #[arg(long, value_name = "VARIABLE")]
    password_env: Option<String>,
    /// Take the password from this command each time, such as "pass work"
    #[arg(long, value_name = "COMMAND")]
    password_command: Option<String>,
    /// Keep the password in this file, readable only by you, instead of the keychain
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// Keep a subscription's URL in this file, readable only by you, instead of the keychain
    #[arg(long, value_name = "FILE")]
    url_file: Option<PathBuf>,
    /// Take a subscription's URL from this environment variable each time
    #[arg(long, value_name = "VARIABLE")]
    url_env: Option<String>,
    /// Take a subscription's URL from this command each time
    #[arg(long, value_name = "COMMAND")]
    url_command: Option<String>,
    #[command(flatten)]
    choices: choices::Arguments,
    #[command(flatten)]
    how: login::Arguments,
    /// The id of the OAuth client that you made; docs/accounts.md shows how
    #[arg(long)]
    client_id: Option<String>,
    /// Microsoft: consumers for a personal account, else the app's Directory (tenant) ID [default: organizations]
    #[arg(long)]
    tenant: Option<String>,
    /// Keep the tokens in this file, readable only by you, instead of the keychain
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Another address for the API, as in a national cloud
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
    /// Another address for the sign-in page
    #[arg(long, value_name = "URL")]
    auth_url: Option<String>,
    /// Another address for tokens
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
}

pub fn run(options: &Options, file: &ConfigFile, arguments: Arguments) -> Result<()> {
    let preset = arguments.provider.map_or_else(|| ask::choice("Which provider?", "the provider"), Ok)?;
    let is_first = file.config.sources.is_empty();
    let existing = file.in_use();
    let given = arguments.name.as_deref().map(|name| name.trim().to_owned());
    let name = given.unwrap_or_else(|| sources::unused_name(&ask::name_of(&preset), &existing));
    let mut keys = SourceKeys {
        name,
        writable: (preset.kind() != SourceKind::Ics && options.read_only || preset == Preset::Feishu).then_some(false),
        ..arguments.keys(preset)?
    };
    let mut source = file.check_new(&mut keys)?;
    if let Some(Err(why)) = source.location.secret().filter(|_| ask::is_possible()).map(Secret::check_usable) {
        secret_place::ask_for_another(&mut keys, &why, file)?;
        source = file.check_new(&mut keys)?;
    }

    preset.password_hint().map_or(Ok(()), print)?;
    let mut tested = login::test(file, &source, &arguments.how)?;
    let choices = arguments.choices.settle(&mut tested, &file.config)?;
    tested.store()?;
    file.add(keys, &choices)?;
    print(&tested.summary())?;
    let mut lines = vec![format!("Saved in {}. Running clients see it at their next call.", file.path.display())];
    lines.extend(
        is_first.then(|| format!("The calendars that you had so far stay, as the source {:?}.", existing[0].name)),
    );
    lines.extend(choices.default_calendar.iter().map(|name| format!("New events now go to {name}.")));
    lines.iter().chain(&choices.hints).try_for_each(|line| print(&one_line(line)))
}

impl Arguments {
    pub fn of(provider: Preset) -> Self {
        Self { provider: Some(provider), ..Self::default() }
    }

    /// A flag that the provider has no use for is passed on, so that the config's own check refuses it.
    fn keys(&self, preset: Preset) -> Result<SourceKeys> {
        let mut keys = SourceKeys {
            kind: Some(preset.kind()),
            path: self.path.as_deref().map(from_here).transpose()?,
            url: self.url.clone(),
            url_env: self.url_env.clone(),
            url_command: self.url_command.as_deref().map(words).transpose()?,
            username: self.username.clone(),
            password_env: self.password_env.clone(),
            password_command: self.password_command.as_deref().map(words).transpose()?,
            password_file: self.password_file.as_deref().map(from_here).transpose()?,
            url_file: self.url_file.as_deref().map(from_here).transpose()?,
            client_id: self.client_id.clone(),
            tenant: self.tenant.clone(),
            token_file: self.token_file.as_deref().map(from_here).transpose()?,
            api_url: self.api_url.clone(),
            auth_url: self.auth_url.clone(),
            token_url: self.token_url.clone(),
            ..SourceKeys::default()
        };
        match preset.kind() {
            SourceKind::CalDav => {
                let mut url =
                    address::parse(&ask::text(keys.url.or(preset.url().map(str::to_owned)), "Server", "--url")?)?;
                if let Some(path) = preset.path().filter(|_| url.path() == "/") {
                    url.set_path(path);
                }
                keys.url = Some(url.into());
                keys.username = Some(ask::text(keys.username, "User name", "--username")?);
            }
            SourceKind::Evolution => {}
            SourceKind::Folder if keys.path.is_some() => {}
            SourceKind::Folder => keys.path = Some(from_here(Path::new(&ask::text(None, "Folder", "--path")?))?),
            SourceKind::Ics => {
                let has_url = keys.url.is_some()
                    || keys.url_env.is_some()
                    || keys.url_command.is_some()
                    || keys.url_file.is_some();
                keys.url_in_keychain = (!has_url && keys.path.is_none()).then_some(true)
            }
            kind => {
                let built_in = presets::built_in_client(kind).filter(|_| keys.client_id.is_none());
                let given = keys.client_id.or(built_in.as_ref().map(|client| client.id.to_owned()));
                keys.client_id =
                    Some(ask::text(given, "Client id (docs/accounts.md shows how to make one)", "--client-id")?);
                if kind == SourceKind::Microsoft && keys.tenant.is_none() && ask::is_possible() {
                    keys.tenant = tenant(built_in.is_some())?;
                }
            }
        }
        Ok(keys)
    }
}

/// An app that the user has registered serves only their own organization, unless they chose otherwise.
fn tenant(serves_any_organization: bool) -> Result<Option<String>> {
    match ask::one_of("Which kind of account?", &["work or school", "personal, such as Outlook.com"])? {
        0 if serves_any_organization => Ok(None),
        0 => ask::text(None, "Directory (tenant) ID, from the app's Overview page", "--tenant").map(Some),
        _ => Ok(Some("consumers".to_owned())),
    }
}

fn from_here(path: &Path) -> Result<PathBuf> {
    paths::resolve(path, Path::new(""))
}

pub fn words(command: &str) -> Result<Vec<String>> {
    shlex::split(command)
        .filter(|words| !words.is_empty())
        .ok_or_else(|| Error::invalid("the command is empty, or has an unclosed quote"))
}

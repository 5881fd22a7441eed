//! `account`: the sources in the config, and their secrets.

mod add;
mod ask;
mod choices;
pub mod config_file;
pub mod given;
mod login;
mod presets;
mod secret_place;
mod tested;

use backends::net::{Secret, address};
use model::{Error, Result};

use self::config_file::ConfigFile;
use super::{mail, print};
use crate::config::{Location, SourceConfig};
use crate::setup::Options;
use crate::sources;
use crate::tools::reply::text::one_line;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Connect a CalDAV, Google or Microsoft account, subscribe to a calendar's URL, or add a folder
    ///
    /// The password or URL is asked for without echo, or read from stdin, and kept in the keychain.
    /// With --read-only the account is added as one that is never changed.
    Add(Box<add::Arguments>),
    /// Show every source, without contacting any
    List,
    /// Sign in again, or store a new password or subscription URL
    Login {
        name: String,
        #[command(flatten)]
        how: login::Arguments,
    },
    /// Forget a source and its stored secret. Its calendars stay where they are
    Remove { name: String },
}

pub fn run(options: &Options, command: Command) -> Result<()> {
    if !options.sources.is_empty() {
        return Err(Error::invalid(
            "`account` works on the config, whose sources --source replaces. Leave --source out",
        ));
    }
    let file = ConfigFile::open(options)?;
    match command {
        Command::Add(arguments) => {
            add::run(options, &file, *arguments)?;
            super::install::follow_config(options)?;
            match ask::is_possible() {
                true => mail::ask(options),
                false if mail::is_undecided(options)? => mail::run(options, &mail::Arguments::default()),
                false => Ok(()),
            }
        }
        Command::List if file.config.sources.is_empty() => {
            print(&format!("{}, since the config names no source", describe(&sources::implicit(&file.paths))))
        }
        Command::List => file.config.sources.iter().try_for_each(|source| print(&describe(source))),
        Command::Login { name, how } => {
            let source = file.named(&name)?;
            let tested = login::test(&file, source, &how)?;
            tested.store()?;
            file.erase_copy_of(source);
            print(&tested.summary())
        }
        Command::Remove { name } => remove(&file, file.named(&name)?),
    }
}

/// For `install`: adds the Linux desktop's calendars if it has some and the user agrees, or says how to.
pub fn offer_desktop(options: &Options, may_ask: bool) -> Result<()> {
    let file = ConfigFile::open(options)?;
    let is_added = file.config.sources.iter().any(|source| source.location == Location::Evolution);
    if is_added
        || !options.sources.is_empty()
        || !sources::looks_for_system_calendar()
        || !backends::evolution::is_running()
    {
        return Ok(());
    }
    if !may_ask {
        return print("This desktop has calendars of its own. `calendar-mcp-server account add evolution` adds them.");
    }
    match ask::yes_or_no("Use this desktop's calendars too, as GNOME Calendar and Evolution show them?")? {
        true => add::run(options, &file, add::Arguments::of(presets::Preset::Evolution)),
        false => Ok(()),
    }
}

fn describe(SourceConfig { name, location, .. }: &SourceConfig) -> String {
    let at = match location {
        Location::Folder(path) | Location::IcsFile(path) => path.display().to_string(),
        Location::Feed(Secret::Given(_)) => "URL in the config".to_owned(),
        Location::Feed(url) => format!("URL from {url}"),
        Location::CalDav { url, username, password } => {
            format!("{username} at {}, password from {password}", address::host(url))
        }
        Location::EventKit | Location::Outlook | Location::Evolution => "the system's calendar".to_owned(),
        Location::SignedIn(account) => format!("tokens in {}", account.tokens),
    };
    one_line(&format!("{name} ({}): {at}", location.kind().name()))
}

fn remove(file: &ConfigFile, source: &SourceConfig) -> Result<()> {
    let mut left: Vec<_> = file.config.sources.iter().filter(|other| other.name != source.name).cloned().collect();
    let implicit = left.is_empty().then(|| sources::implicit(&file.paths));
    left.extend(implicit.clone());
    // A rule that matches nothing stops every tool, but one may also guard a system account of the same name.
    let rules_stay = left.iter().any(|other| other.location.kind().is_system());
    let names_it = |rule: &&str| rule.split_once('/').is_some_and(|(account, _)| source.is_called(account));
    let rules: Vec<_> = file.config.access.keys().map(String::as_str).filter(names_it).collect();
    let defaults =
        [("default_calendar", &file.config.default_calendar), ("default_task_list", &file.config.default_task_list)];
    let defaults = defaults.into_iter().filter(|(_, name)| name.as_deref().is_some_and(|name| names_it(&name)));
    let defaults: Vec<_> = defaults.map(|(key, _)| key).collect();
    file.remove(source, if rules_stay { &[] } else { &rules }, &defaults)?;
    file.erase_copy_of(source);

    let mut lines = vec![format!("Removed {} from {}. No calendar was changed.", source.name, file.path.display())];
    let fate = if rules_stay { "stay; remove those that `doctor` says match nothing" } else { "went with it" };
    lines.extend((!rules.is_empty()).then(|| format!("Its access rules {fate}: {}.", rules.join(", "))));
    lines.extend(
        defaults.iter().map(|key| format!("It had the {}, so that setting went with it.", key.replace('_', " "))),
    );
    lines.extend(implicit.map(|implicit| format!("No source is left, so this one is used: {}", describe(&implicit))));
    lines.iter().try_for_each(|line| print(&one_line(line)))?;
    source.location.secret().map_or(Ok(()), Secret::forget).map_err(|error| error.about("its secret is still stored"))
}

//! What the Settings page can change. Whatever gives clients more is confirmed at the terminal first.

use agenda::{Access, Confirm, Mirror, normalized};
use backends::net::address;
use model::{Error, Result};
use rmcp::model::JsonObject;
use serde::Deserialize;
use toml_edit::{Value, value};

use super::settings::{Approval, Settings};
use super::terminal::Terminal;
use crate::cli::account::config_file::ConfigFile;
use crate::cli::account::given::{self, NewSource};
use crate::cli::{access, mirror, print};
use crate::clients::{self, toml};
use crate::config::{Location, PrivateEvents};
use crate::live::LiveAgenda;
use crate::setup::Options;
use crate::tools::reply::Reply;

/// None of these has a place for a command, or for the name of a variable or of a secret's file.
#[derive(Deserialize)]
#[serde(tag = "change", rename_all = "snake_case", deny_unknown_fields)]
enum Change {
    Nothing,
    Access { calendar: String, level: Access },
    RemoveRule { rule: String },
    Mail { allowed: bool },
    Approval { level: Approval },
    PrivateEvents { hidden: bool },
    AddSource { source: NewSource },
    Secret { source: String, secret: String },
    AddMirror { from: String, to: String, titles: bool },
    RemoveMirror { to: String },
}

/// Makes the change, and answers with the settings as they are then.
pub fn answer(options: &Options, live: &LiveAgenda, terminal: &Terminal, request: JsonObject) -> Result<Reply> {
    let change = serde_json::from_value(request.into()).map_err(|error| Error::invalid(error.to_string()))?;
    Desk { options, live, terminal, file: ConfigFile::open(options)? }.make(change)?;
    Ok(Reply::only_for_the_view(&Settings::of(&*live.current()?, &ConfigFile::open(options)?)))
}

struct Desk<'a> {
    options: &'a Options,
    live: &'a LiveAgenda,
    terminal: &'a Terminal,
    file: ConfigFile,
}

impl Desk<'_> {
    fn make(&self, change: Change) -> Result<()> {
        let config = &self.file.config;
        match change {
            Change::Nothing => Ok(()),
            _ if !self.options.sources.is_empty() => Err(Error::refused(
                "the settings are those of the config, whose sources --source replaces. Leave --source out",
            )),
            Change::Access { calendar, level } => self.set_access(calendar, level),
            Change::RemoveRule { rule } => {
                self.terminal.confirm(&format!("remove the access rule {rule:?}"))?;
                access::save(&self.file.path, &[(rule, None)])
            }
            Change::Mail { allowed } => {
                let when =
                    if config.confirm == Confirm::Never { "without asking you" } else { "once you have approved" };
                let wish = format!("let clients have invitations and replies mailed, {when}");
                self.set("allow_mail", allowed, (allowed && !config.allow_mail).then_some(&wish))
            }
            Change::Approval { level } => {
                let wish = if level == Approval::Never { "let all changes" } else { "let changes that are not risky" };
                let wish = format!("{wish} go ahead without your approval");
                self.set("confirm", level.name(), (level < Approval::of(config.confirm)).then_some(&wish))
            }
            Change::PrivateEvents { hidden } => {
                let loosens = !hidden && config.private_events == PrivateEvents::Busy;
                let level = if hidden { "busy" } else { "read" };
                self.set("private_events", level, loosens.then_some("let clients read your private events"))
            }
            Change::AddSource { source } => self.add_source(source),
            Change::Secret { source, secret } => {
                let source = self.file.named(&source)?;
                // A subscription's secret is its address, so another one is another calendar.
                if let Location::Feed(_) = source.location {
                    let host = address::host(&address::parse(&secret)?).to_owned();
                    self.terminal
                        .confirm(&format!("let clients read a subscription from {host}, as {:?}", source.name))?;
                }
                given::test(&self.file, source, secret)?.store().map(|()| self.file.erase_copy_of(source))
            }
            Change::AddMirror { from, to, titles } => {
                let wanted = Mirror::new(vec![from], to, None, titles, None)?;
                let Mirror { from, to, .. } = self.live.current()?.mirrors().checked(wanted)?;
                let what = if titles { "times and titles" } else { "busy times" };
                self.terminal.confirm(&format!("keep copying the {what} of {:?} into {to:?}", from.join(", ")))?;
                mirror::run(self.options, mirror::Command::Add { from, to, title: None, titles, days: None })
            }
            Change::RemoveMirror { to } => mirror::run(self.options, mirror::Command::Remove { to: Some(to) }),
        }
    }

    fn set_access(&self, calendar: String, level: Access) -> Result<()> {
        let overview = self.live.current()?.ask().access_overview();
        let named = overview.calendars.iter().filter(|it| normalized(&access::qualified(it)) == normalized(&calendar));
        let least = named.map(|it| it.access).min();
        let least = least.ok_or_else(|| Error::not_found(format!("there is no calendar called {calendar:?}")))?;
        // A rule that ends in a star is for other calendars too.
        if level > least || calendar.trim().ends_with('*') {
            self.terminal.confirm(&format!("give clients the access \"{}\" to {calendar:?}", level.name()))?;
        }
        access::save(&self.file.path, &[(calendar, Some(level))])
    }

    /// Nothing is contacted or read before the user has agreed.
    fn add_source(&self, source: NewSource) -> Result<()> {
        let prepared = source.prepare(&self.file, self.options)?;
        self.terminal.confirm(&format!("add {}, for clients to use", prepared.description))?;
        prepared.add(&self.file)?;
        print(&format!("Saved in {}.", self.file.path.display()))?;
        crate::cli::install::follow_config(self.options)
    }

    /// `wish` is present if the new value gives clients more.
    fn set(&self, key: &str, new: impl Into<Value>, wish: Option<&str>) -> Result<()> {
        wish.map_or(Ok(()), |wish| self.terminal.confirm(wish))?;
        let text = clients::read_text(&self.file.path)?.unwrap_or_default();
        let mut document = toml::parse(&text)?;
        document[key] = value(new);
        clients::write_text(&self.file.path, &toml::print(&document, &text))?;
        print(&format!("Saved in {}.", self.file.path.display()))
    }
}

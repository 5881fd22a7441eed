//! From flags and config to an [`Agenda`].

use std::path::{Path, PathBuf};

use agenda::{AccessRules, Agenda, Clock, Confirm, Fallback, Settings, Source};
use backends::offline::Copies;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::{Error, Result, zone};

use crate::config::{Config, PrivateEvents, SourceConfig};
use crate::paths::{self, Paths};
use crate::sources::{self, Shared};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// Whether the process goes on after a call.
    #[arg(skip)]
    pub outlasts_calls: bool,
    /// Read this config file instead of the usual one
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Use this calendar folder, .ics file or subscription URL instead of the configured sources; may be repeated
    #[arg(long = "source", global = true, value_name = "PATH_OR_URL")]
    pub sources: Vec<PathBuf>,
    /// Your time zone, such as Asia/Tokyo [default: the config's, else the system's]
    #[arg(long, global = true, value_name = "ZONE")]
    pub time_zone: Option<String>,
    /// Never change a calendar
    // The value is for launchers that can only fill in a template, such as an .mcpb bundle's.
    #[arg(long, global = true, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true", hide_default_value = true, hide_possible_values = true, action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub read_only: bool,
    /// Hide these calendars or accounts whatever the config says, with commas between them; may be repeated
    #[arg(long, global = true, value_name = "NAMES")]
    pub hide: Vec<String>,
    /// Allow mail whatever the config says, after your approval each time
    #[arg(long, global = true, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true", hide_default_value = true, hide_possible_values = true, action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub ask_to_mail: bool,
}

/// Sources, with what they were opened from.
pub struct Opened {
    shared: Shared,
    sources: Vec<(SourceConfig, Source)>,
}

impl Options {
    pub fn config_path(&self, paths: &Paths) -> Result<PathBuf> {
        self.config.as_deref().map_or(Ok(paths.config.clone()), |path| paths::resolve(path, Path::new("")))
    }

    /// These options as arguments that mean the same from any working folder.
    pub fn as_arguments(&self, own: &Paths) -> Result<Vec<String>> {
        let config = self.config_path(own)?;
        // One that is named has to exist.
        let paths = config
            .exists()
            .then_some(("--config", &config))
            .into_iter()
            .chain(self.sources.iter().map(|path| ("--source", path)));
        let mut arguments = Vec::new();
        for (flag, path) in paths {
            let value = match sources::as_url(path) {
                Some(url) => url.to_owned(),
                None => paths::as_text(&paths::resolve(path, Path::new(""))?)?,
            };
            arguments.extend([flag.to_owned(), value]);
        }
        arguments.extend(self.time_zone.iter().flat_map(|zone| ["--time-zone".to_owned(), zone.clone()]));
        arguments.extend(self.read_only.then(|| "--read-only".to_owned()));
        arguments.extend(self.hide.iter().map(|names| format!("--hide={names}")));
        arguments.extend(self.ask_to_mail.then(|| "--ask-to-mail".to_owned()));
        Ok(arguments)
    }

    /// Semicolons take the place of commas where a name has one.
    fn hidden_names(&self) -> impl Iterator<Item = &str> {
        let names = self.hide.iter().flat_map(|list| list.split(if list.contains(';') { ';' } else { ',' }));
        names.map(str::trim).filter(|name| !name.is_empty())
    }

    pub fn agenda(&self) -> Result<Agenda> {
        let paths = Paths::find()?;
        let config = Config::load(&self.config_path(&paths)?, self.config.is_some())?;
        self.assemble(config, &paths, None).map(|(agenda, _)| agenda)
    }

    /// A source that is among the `earlier` ones and is configured as it was keeps its connections and caches.
    pub fn assemble(&self, config: Config, paths: &Paths, earlier: Option<&Opened>) -> Result<(Agenda, Opened)> {
        let zone = match (&self.time_zone, config.time_zone.clone()) {
            (Some(name), _) => zone::parse(name).map_err(|error| error.about("--time-zone"))?,
            (None, Some(zone)) => zone,
            (None, None) => system_zone()?,
        };
        let opened = self.open_sources(&config, &zone, paths, earlier)?;
        let settings = Settings {
            zone,
            default_calendar: config.default_calendar,
            default_task_list: config.default_task_list,
            tasks: config.tasks.unwrap_or(true),
            read_only: self.read_only || config.read_only,
            allow_mail: config.allow_mail || self.ask_to_mail,
            confirm: if self.ask_to_mail && config.confirm == Confirm::Never { Confirm::Risky } else { config.confirm },
            hide_private: config.private_events == PrivateEvents::Busy,
            free_time_ignores: config.free_time_ignores,
            working_hours: config.working_hours,
            access: AccessRules::new(config.access).hiding(self.hidden_names()),
            // They are about the config's own sources.
            mirrors: if self.sources.is_empty() { config.mirrors } else { Vec::new() },
        };
        let sources = opened.sources.iter().map(|(_, source)| source.clone()).collect();
        let agenda = Agenda::new(sources, settings, clock()?, paths.journal.clone())
            .keeping_links_in(paths.links.clone(), &self.config_path(paths)?);
        let preferences = self.config_path(paths)?.with_file_name("preferences.toml");
        Ok((agenda.remembering_calendars_in(paths.known_calendars.clone()).keeping_preferences_in(preferences), opened))
    }

    fn open_sources(
        &self,
        config: &Config,
        zone: &TimeZone,
        paths: &Paths,
        earlier: Option<&Opened>,
    ) -> Result<Opened> {
        let mut wanted: Vec<SourceConfig> = Vec::new();
        for path in &self.sources {
            wanted.push(sources::from_flag(path, &wanted)?);
        }
        if wanted.is_empty() {
            wanted.clone_from(&config.sources);
        }
        let mut fallback = None;
        if wanted.is_empty() {
            wanted.push(sources::implicit(paths));
            fallback =
                (!wanted[0].location.kind().is_system()).then(|| Fallback { why: sources::why_no_system_calendar() });
        }
        sources::check_distinct(&wanted, paths)?;
        // The copies are those of the config's own sources.
        let copies = self.sources.is_empty().then(|| self.config_path(paths)).transpose()?;
        let copies = copies.map(|config| Copies::of_config(&paths.copies, &config));
        let keeps_copies = config.cache != Some(false);
        let kept: Vec<_> =
            wanted.iter().filter(|_| keeps_copies).map(|source| sources::identity(source, paths)).collect();
        copies.iter().for_each(|copies| copies.erase_all_but(&kept));
        let shared = Shared {
            copies: copies.filter(|_| keeps_copies),
            outlasts_calls: self.outlasts_calls,
            addresses: config.addresses.clone(),
            read_only: self.read_only || config.read_only,
            zone: zone.clone(),
        };
        let open = |wanted: SourceConfig| {
            let mut reusable =
                earlier.iter().filter(|earlier| earlier.shared == shared).flat_map(|earlier| &earlier.sources);
            let source = match reusable.find(|(config, _)| *config == wanted) {
                Some((_, source)) => source.clone(),
                None => sources::open(wanted.clone(), &shared, paths, earlier.is_some())?,
            };
            Ok((wanted, Source { fallback: fallback.clone(), ..source }))
        };
        Ok(Opened { sources: wanted.into_iter().map(open).collect::<Result<_>>()?, shared })
    }
}

pub fn system_zone() -> Result<TimeZone> {
    match (TimeZone::try_system(), std::env::var("TZ")) {
        (Ok(zone), _) => Ok(zone),
        (Err(_), Ok(name)) => zone::parse(&name).map_err(|error| error.about("the TZ environment variable")),
        // A Unix system without /etc/localtime runs on UTC.
        (Err(_), Err(_)) if cfg!(unix) && !Path::new("/etc/localtime").is_symlink() => Ok(TimeZone::UTC),
        (Err(_), Err(_)) => Err(Error::unavailable(
            "the system's time zone cannot be determined. Set time_zone in the config, or pass --time-zone",
        )),
    }
}

/// CALENDAR_MCP_NOW stops the clock, for tests and for reproducing a report.
fn clock() -> Result<Clock> {
    let Some(text) = std::env::var("CALENDAR_MCP_NOW").ok().filter(|text| !text.is_empty()) else {
        return Ok(Box::new(Timestamp::now));
    };
    let fixed: Timestamp = text.parse().map_err(|_| {
        Error::invalid(format!("CALENDAR_MCP_NOW is {text:?}. Write an instant such as 2026-10-01T08:00:00Z"))
    })?;
    Ok(Box::new(move || fixed))
}

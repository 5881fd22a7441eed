//! From flags and config to an [`Agenda`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agenda::{AccessRules, Agenda, Clock, Fallback, Settings, Source};
use backends::{Folder, IcalBackend, IcsFile, eventkit, outlook};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::{Backend, Error, Result, SourceKind, zone};

use crate::config::{Config, PrivateEvents, SourceConfig};
use crate::paths::{self, Paths};

/// The identity of the built-in folder, wherever that is.
const BUILT_IN: &str = "built-in";

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// Read this config file instead of the usual one
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Use this calendar folder or .ics file instead of the configured sources; may be repeated
    #[arg(long = "source", global = true, value_name = "PATH")]
    pub sources: Vec<PathBuf>,
    /// Your time zone, such as Asia/Tokyo [default: the config's, else the system's]
    #[arg(long, global = true, value_name = "ZONE")]
    pub time_zone: Option<String>,
    /// Never change a calendar
    // The value is for launchers that can only fill in a template, such as an .mcpb bundle's.
    #[arg(long, global = true, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true", hide_default_value = true, hide_possible_values = true, action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub read_only: bool,
}

impl Options {
    pub fn config_path(&self, paths: &Paths) -> Result<PathBuf> {
        self.config.as_deref().map_or(Ok(paths.config.clone()), |path| paths::resolve(path, Path::new("")))
    }

    /// These options as arguments that mean the same from any working folder.
    pub fn as_arguments(&self) -> Result<Vec<String>> {
        let paths =
            self.config.iter().map(|path| ("--config", path)).chain(self.sources.iter().map(|path| ("--source", path)));
        let mut arguments = Vec::new();
        for (flag, path) in paths {
            arguments.extend([flag.to_owned(), paths::as_text(&paths::resolve(path, Path::new(""))?)?]);
        }
        arguments.extend(self.time_zone.iter().flat_map(|zone| ["--time-zone".to_owned(), zone.clone()]));
        arguments.extend(self.read_only.then(|| "--read-only".to_owned()));
        Ok(arguments)
    }

    pub fn agenda(&self) -> Result<Agenda> {
        let paths = Paths::find()?;
        let config = Config::load(&self.config_path(&paths)?, self.config.is_some())?;
        let sources = self.sources(&config, &paths)?;
        let zone = match (&self.time_zone, config.time_zone) {
            (Some(name), _) => zone::parse(name).map_err(|error| error.about("--time-zone"))?,
            (None, Some(zone)) => zone,
            (None, None) => system_zone()?,
        };
        let settings = Settings {
            zone,
            default_calendar: config.default_calendar,
            read_only: self.read_only || config.read_only,
            allow_mail: config.allow_mail,
            hide_private: config.private_events == PrivateEvents::Busy,
            free_time_ignores: config.free_time_ignores,
            working_hours: config.working_hours,
            access: AccessRules::new(config.access),
        };
        Ok(Agenda::new(sources, settings, clock()?, paths.journal))
    }

    fn sources(&self, config: &Config, paths: &Paths) -> Result<Vec<Source>> {
        let mut wanted: Vec<SourceConfig> = Vec::new();
        for path in &self.sources {
            wanted.push(source_from_flag(path, &wanted)?);
        }
        if wanted.is_empty() {
            wanted = config.sources.iter().map(|source| source.get_ref().clone()).collect();
        }
        if wanted.is_empty() {
            return Ok(vec![implicit_source(config, paths)?]);
        }
        let mut sources: Vec<Source> = Vec::new();
        for source in wanted {
            let source = open(source, config, paths)?;
            if let Some(twin) = sources.iter().find(|other| other.identity == source.identity) {
                return Err(Error::invalid(format!(
                    "the sources {:?} and {:?} are the same place. Keep one",
                    twin.name, source.name
                )));
            }
            sources.push(source);
        }
        Ok(sources)
    }
}

fn source_from_flag(path: &Path, earlier: &[SourceConfig]) -> Result<SourceConfig> {
    if path.to_string_lossy().contains("://") {
        return Err(Error::unsupported("--source takes a folder or an .ics file, not a URL. Download the file first"));
    }
    let path = paths::resolve(path, Path::new(""))?;
    let looks_like_file = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ics"));
    let is_file = path.metadata().map_or(looks_like_file, |metadata| !metadata.is_dir());
    let stem = if is_file { path.file_stem() } else { path.file_name() }
        .map_or("calendars".into(), |name| name.to_string_lossy());
    let mut names = std::iter::once(stem.to_string()).chain((2..).map(|number| format!("{stem}-{number}")));
    let name = names.find(|name| earlier.iter().all(|source| source.name != *name)).unwrap_or_default();
    Ok(SourceConfig { name, kind: if is_file { SourceKind::Ics } else { SourceKind::Folder }, path: Some(path) })
}

/// The system's calendar where there is one. If that denies access, it is an error and never a switch to the folder.
fn implicit_source(config: &Config, paths: &Paths) -> Result<Source> {
    let looks = std::env::var_os("CALENDAR_MCP_SYSTEM_CALENDAR").is_none_or(|setting| setting != "off");
    let system = |kind| open(SourceConfig { name: "system".to_owned(), kind, path: None }, config, paths);
    if looks && cfg!(target_os = "macos") {
        return system(SourceKind::EventKit);
    }
    if looks && outlook::is_installed() {
        return system(SourceKind::Outlook);
    }
    let built_in =
        SourceConfig { name: "local".to_owned(), kind: SourceKind::Folder, path: Some(paths.calendars.clone()) };
    let why = (looks && cfg!(windows)).then(outlook::absence);
    Ok(Source { fallback: Some(Fallback { why }), ..open(built_in, config, paths)? })
}

fn open(source: SourceConfig, config: &Config, paths: &Paths) -> Result<Source> {
    let (path, me) = (source.path.unwrap_or_default(), config.addresses.clone());
    let is_built_in = path == paths.calendars;
    let identity = match source.kind {
        kind if kind.is_system() => kind.name().to_owned(),
        _ if is_built_in => BUILT_IN.to_owned(),
        _ => path.to_string_lossy().into_owned(),
    };
    let backend: Arc<dyn Backend> = match source.kind {
        SourceKind::Folder if is_built_in => Arc::new(IcalBackend::new(Folder::built_in(path), me)),
        SourceKind::Folder => Arc::new(IcalBackend::new(Folder::new(path), me)),
        SourceKind::Ics => Arc::new(IcalBackend::new(IcsFile::new(path), me)),
        SourceKind::EventKit => eventkit::system()?,
        SourceKind::Outlook => outlook::system()?,
    };
    Ok(Source { name: source.name, identity, backend, fallback: None })
}

fn system_zone() -> Result<TimeZone> {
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

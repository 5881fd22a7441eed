//! The config file.

mod misplaced;
mod source;

use std::collections::BTreeMap;
use std::path::Path;

use agenda::{Access, Confirm, Mirror, WorkingHours};

use jiff::tz::TimeZone;
use model::{Error, Person, Result, zone};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

pub use self::source::{Location, SourceConfig, SourceKeys};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "time_zone")]
    pub time_zone: Option<TimeZone>,
    pub default_calendar: Option<String>,
    pub default_task_list: Option<String>,
    pub tasks: Option<bool>,
    pub cache: Option<bool>,
    pub read_only: bool,
    pub allow_mail: bool,
    pub confirm: Confirm,
    #[serde(deserialize_with = "addresses")]
    pub addresses: Vec<String>,
    pub private_events: PrivateEvents,
    pub free_time_ignores: Vec<String>,
    #[serde(deserialize_with = "working_hours")]
    pub working_hours: WorkingHours,
    #[serde(rename = "source")]
    source_keys: Vec<Spanned<SourceKeys>>,
    #[serde(skip)]
    pub sources: Vec<SourceConfig>,
    pub access: BTreeMap<String, Access>,
    #[serde(rename = "mirror", deserialize_with = "mirrors")]
    pub mirrors: Vec<Mirror>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PrivateEvents {
    #[default]
    Read,
    Busy,
}

impl Config {
    /// A missing file is an empty config, unless it is `required`.
    pub fn load(path: &Path, required: bool) -> Result<Self> {
        Self::parse(&Self::read(path, required)?.unwrap_or_default(), path)
    }

    /// `None` if the file is missing and not `required`.
    pub fn read(path: &Path, required: bool) -> Result<Option<String>> {
        match std::fs::read_to_string(path) {
            Ok(text) => Ok(Some(text)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && !required && !path.is_symlink() => Ok(None),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(Error::not_found(format!(
                "cannot read the config {}: it is missing, and may have hidden a calendar. Put it back, or run `calendar-mcp-server install` to start afresh",
                path.display()
            ))),
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                Err(Error::invalid(format!("the config {} is not UTF-8 text. Save it as UTF-8", path.display())))
            }
            Err(error) => Err(Error::unavailable(format!("cannot read the config {}: {error}", path.display()))),
        }
    }

    /// `path` is where `text` comes from.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        // The line is not quoted, since it may hold a secret.
        let at = |offset: usize, message: &str| {
            let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
            Error::invalid(format!("{}, line {line}: {message}", path.display()))
        };
        if let Some((offset, advice)) = misplaced::find(text) {
            return Err(at(offset, &advice));
        }
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let needs_quotes = error.message().starts_with("invalid unquoted key");
            let fix = if needs_quotes { ". Put the name in quotes, as in \"home/Work\" = \"read\"" } else { "" };
            at(error.span().map_or(0, |span| span.start), &format!("{}{fix}", error.message()))
        })?;
        for keys in std::mem::take(&mut config.source_keys) {
            let offset = keys.span().start;
            let source = keys.into_inner().check(path, &config.sources).map_err(|error| at(offset, &error.message))?;
            config.sources.push(source);
        }
        Ok(config)
    }
}

/// Turns our error into the parser's, which knows the line.
fn checked<'de, D: Deserializer<'de>, Raw: Deserialize<'de>, T>(
    deserializer: D,
    check: impl FnOnce(Raw) -> Result<T>,
) -> Result<T, D::Error> {
    check(Raw::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

fn time_zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<TimeZone>, D::Error> {
    checked(deserializer, |name: String| zone::parse(&name).map(Some))
}

fn addresses<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    checked(deserializer, |texts: Vec<String>| texts.iter().map(|text| Ok(Person::parse(text)?.address)).collect())
}

fn working_hours<'de, D: Deserializer<'de>>(deserializer: D) -> Result<WorkingHours, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Raw {
        days: Option<Vec<String>>,
        start: Option<String>,
        end: Option<String>,
    }
    checked(deserializer, |raw: Raw| {
        let days = raw.days.map(|days| days.iter().map(|day| zone::weekday(day)).collect()).transpose()?;
        let time = |text: Option<String>| text.map(|text| text.parse()).transpose();
        WorkingHours::default().with(days, time(raw.start)?, time(raw.end)?)
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MirrorKeys {
    from: Names,
    to: String,
    title: Option<String>,
    #[serde(default)]
    titles: bool,
    days: Option<i64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "from takes a calendar's name, or a list of them")]
enum Names {
    One(String),
    Several(Vec<String>),
}

fn mirrors<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Mirror>, D::Error> {
    let mirror = |MirrorKeys { from, to, title, titles, days }| match from {
        Names::One(name) => Mirror::new(vec![name], to, title, titles, days),
        Names::Several(names) => Mirror::new(names, to, title, titles, days),
    };
    checked(deserializer, |all: Vec<MirrorKeys>| all.into_iter().map(mirror).collect())
}

//! From a place in the config, or on the command line, to its back end.

use std::path::Path;
use std::sync::Arc;

use agenda::Source;
use backends::net::{Password, Secret, address};
use backends::offline::{self, Copies};
use backends::{Archive, CalDav, Feed, Folder, IcalBackend, IcsFile, eventkit, evolution, outlook};
use model::{Backend, Error, Result};

use crate::config::{Location, SourceConfig};
use crate::paths::{self, Paths};

pub fn as_url(argument: &Path) -> Option<&str> {
    argument.to_str().filter(|text| text.contains("://"))
}

pub fn from_flag(argument: &Path, earlier: &[SourceConfig]) -> Result<SourceConfig> {
    let (stem, location) = if let Some(url) = as_url(argument) {
        let parsed = address::parse(url).map_err(|error| error.about("--source"))?;
        (address::host(&parsed).to_owned(), Location::Feed(Secret::Given(url.to_owned())))
    } else {
        let path = paths::resolve(argument, Path::new(""))?;
        let looks_like_file = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ics"));
        let is_file = path.metadata().map_or(looks_like_file, |metadata| !metadata.is_dir());
        let stem = if is_file { path.file_stem() } else { path.file_name() };
        let stem = stem.map_or("calendars".into(), |name| name.to_string_lossy()).into_owned();
        (stem, if is_file { Location::IcsFile(path) } else { Location::Folder(path) })
    };
    let name = unused_name(&stem, earlier);
    Ok(SourceConfig { stored_as: name.clone(), name, location, is_read_only: false })
}

pub fn unused_name(stem: &str, taken: &[SourceConfig]) -> String {
    first_free(stem, |name| !taken.iter().any(|source| source.is_called(name)))
}

/// `stem`, or else `stem-2`, and so on.
pub fn first_free(stem: &str, is_free: impl Fn(&String) -> bool) -> String {
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(is_free).unwrap_or_default()
}

pub fn looks_for_system_calendar() -> bool {
    std::env::var_os("CALENDAR_MCP_SYSTEM_CALENDAR").is_none_or(|setting| setting != "off")
}

/// The system's calendar where there is one. If that denies access, it is an error and never a switch to the folder.
pub fn implicit(paths: &Paths) -> SourceConfig {
    let (name, location) = match looks_for_system_calendar() {
        true if cfg!(target_os = "macos") => ("system", Location::EventKit),
        true if outlook::is_installed() => ("system", Location::Outlook),
        _ => ("local", Location::Folder(paths.calendars.clone())),
    };
    SourceConfig { name: name.to_owned(), stored_as: name.to_owned(), location, is_read_only: false }
}

pub fn why_no_system_calendar() -> Option<String> {
    (looks_for_system_calendar() && cfg!(windows)).then(outlook::absence)
}

/// As [`Source::identity`]. It goes into the journal, so it holds no secret.
pub fn identity(SourceConfig { stored_as, location, .. }: &SourceConfig, paths: &Paths) -> String {
    let kind = location.kind().name();
    match location {
        Location::Folder(path) if paths.is_built_in(path) => "built-in".to_owned(),
        Location::Folder(path) | Location::IcsFile(path) => path.to_string_lossy().into_owned(),
        Location::EventKit | Location::Outlook | Location::Evolution => kind.to_owned(),
        Location::CalDav { url, username, .. } => format!("{kind}:{username}@{url}"),
        Location::Feed(_) | Location::SignedIn(_) => format!("{kind}:{stored_as}"),
    }
}

pub fn check_distinct(sources: &[SourceConfig], paths: &Paths) -> Result<()> {
    for (index, source) in sources.iter().enumerate() {
        if let Some(twin) = sources[..index].iter().find(|other| identity(other, paths) == identity(source, paths)) {
            let fix = match source.location {
                Location::Feed(_) | Location::SignedIn(_) => "Keep one, or give one another stored_as",
                _ => "Keep one",
            };
            return Err(Error::invalid(format!(
                "the sources {:?} and {:?} are the same place. {fix}",
                twin.name, source.name
            )));
        }
    }
    Ok(())
}

/// What a back end is told besides its own keys.
#[derive(Clone, PartialEq)]
pub struct Shared {
    /// The user's own.
    pub addresses: Vec<String>,
    pub read_only: bool,
    pub zone: jiff::tz::TimeZone,
    /// Present if remote calendars are kept between runs.
    pub copies: Option<Copies>,
    pub outlasts_calls: bool,
}

impl Default for Shared {
    fn default() -> Self {
        Self {
            addresses: Vec::new(),
            read_only: false,
            zone: jiff::tz::TimeZone::UTC,
            copies: None,
            outlasts_calls: false,
        }
    }
}

/// Builds the back end without reading or contacting anything. `is_serving` means that the process has already read
/// from its client, so it can no longer restart itself, as the EventKit back end may otherwise do.
pub fn open(source: SourceConfig, shared: &Shared, paths: &Paths, is_serving: bool) -> Result<Source> {
    let (identity, SourceConfig { name, location, is_read_only, .. }, me) =
        (identity(&source, paths), source, shared.addresses.clone());
    let over = |folder: Folder| {
        IcalBackend::new(folder.sharing_mounts(paths.known_mounts.clone(), !shared.read_only), me.clone())
    };
    let fix = format!(
        "Run `calendar-mcp-server account login {}` in a terminal",
        shlex::try_quote(&name).unwrap_or_default()
    );
    let is_remote = matches!(location, Location::Feed(_) | Location::CalDav { .. } | Location::SignedIn(_));
    let shelf = shared.copies.as_ref().filter(|_| is_remote).map(|copies| copies.shelf(&identity));
    let backend: Arc<dyn Backend> = match location {
        Location::Folder(path) if paths.is_built_in(&path) => Arc::new(over(Folder::built_in(paths.calendars.clone()))),
        Location::Folder(path) | Location::IcsFile(path) if formats::is_converted(&path) => {
            Arc::new(IcalBackend::new(Archive::new(path, shared.zone.clone()), me))
        }
        Location::Folder(path) => Arc::new(over(Folder::new(path))),
        Location::IcsFile(path) => Arc::new(IcalBackend::new(IcsFile::new(path), me)),
        Location::Feed(url) => Arc::new(IcalBackend::new(Feed::new(name.clone(), url, fix, shelf.clone()), me)),
        Location::CalDav { url, username, password } => {
            Arc::new(IcalBackend::new(CalDav::new(url, Password::new(username, password, fix), shelf.clone()), me))
        }
        Location::EventKit => eventkit::system(!is_serving)?,
        Location::Outlook => outlook::system()?,
        Location::Evolution => evolution::system(me)?,
        Location::SignedIn(account) => account.open(paths.sign_in_lock(&identity), fix, shared.zone.clone()),
    };
    let copy = shelf.map(|shelf| offline::copy(shelf, backend.capabilities()));
    let source = Source { name, identity, backend, is_read_only, fallback: None, offline: None };
    Ok(match copy {
        Some(copy) => source.with_copy(copy, shared.outlasts_calls),
        None => source,
    })
}

//! One `[[source]]` of the config: its keys as written, and the place that they name.

use std::path::{Path, PathBuf};

use backends::account::{Account, Endpoints, Provider};
use backends::net::Secret;
use backends::net::address::{self, Url};
use model::{Error, Result, SourceKind};
use serde::{Deserialize, Serialize};

use crate::paths;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SourceKeys {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Option<SourceKind>,
    pub stored_as: Option<String>,
    pub path: Option<PathBuf>,
    pub url: Option<String>,
    pub url_env: Option<String>,
    pub url_command: Option<Vec<String>>,
    pub url_file: Option<PathBuf>,
    pub url_in_keychain: Option<bool>,
    pub username: Option<String>,
    pub password_env: Option<String>,
    pub password_command: Option<Vec<String>>,
    pub password_file: Option<PathBuf>,
    /// Has no effect, and is only read so that configs which have it still open.
    pub fetch_all: Option<bool>,
    pub client_id: Option<String>,
    pub tenant: Option<String>,
    pub token_file: Option<PathBuf>,
    pub api_url: Option<String>,
    pub auth_url: Option<String>,
    pub token_url: Option<String>,
    /// Not called `read_only`: that key, put below a source by mistake, would then protect only this one.
    pub writable: Option<bool>,
}

#[derive(Clone, PartialEq)]
pub struct SourceConfig {
    pub name: String,
    /// What its secret, ids and history go by if it has no address that may be written down. A rename leaves it as it is.
    pub stored_as: String,
    pub location: Location,
    pub is_read_only: bool,
}

#[derive(Clone, PartialEq)]
pub enum Location {
    Folder(PathBuf),
    IcsFile(PathBuf),
    /// The secret is its URL.
    Feed(Secret),
    CalDav {
        url: Url,
        username: String,
        password: Secret,
    },
    EventKit,
    Outlook,
    Evolution,
    SignedIn(Box<Account>),
}

impl SourceKeys {
    /// Relative paths start at the folder of `config`.
    pub fn check(mut self, config: &Path, earlier: &[SourceConfig]) -> Result<SourceConfig> {
        let name = self.name.clone();
        if let Some(other) = earlier.iter().find(|other| other.is_called(&name)) {
            return Err(Error::invalid(format!(
                "the source name {name:?} cannot be used, since a source of type {} has it. Give each source its own name",
                other.location.kind().name()
            )));
        }
        if name.trim().is_empty() || name.contains(['/', '*']) {
            return Err(Error::invalid(format!(
                "the source name {name:?} cannot be used. Give each source its own name, without / or *"
            )));
        }
        let kind = self.kind.take().ok_or_else(|| {
            Error::invalid(
                "a source needs a type: folder, ics, caldav, eventkit, outlook, evolution, google or microsoft",
            )
        })?;
        let about = |problem: &str| Error::invalid(format!("a source of type {} {problem}", kind.name()));
        let goes_by_name = self.goes_by_name(kind);
        let stored_as = self.stored_as.take_if(|_| goes_by_name).unwrap_or_else(|| name.clone());
        let location = self.take_location(kind, &stored_as, config.parent().unwrap_or(config), &about)?;
        let is_read_only = self.writable.take_if(|writable| kind != SourceKind::Ics || !*writable) == Some(false);
        match self.to_toml()?.keys().find(|key| *key != "name") {
            Some(key) => Err(about(&format!("takes no {key}. Remove that key"))),
            None => Ok(SourceConfig { name, stored_as, location, is_read_only }),
        }
    }

    pub fn goes_by_name(&self, kind: SourceKind) -> bool {
        matches!(kind, SourceKind::Google | SourceKind::Microsoft) || (kind == SourceKind::Ics && self.path.is_none())
    }

    pub fn to_toml(&self) -> Result<toml::Table> {
        toml::Table::try_from(self)
            .map_err(|error| Error::invalid(format!("the source cannot be written as TOML: {error}")))
    }

    /// Takes the keys that `kind` uses out of `self`, so that the caller can refuse any that remain.
    fn take_location(
        &mut self,
        kind: SourceKind,
        stored_as: &str,
        folder: &Path,
        about: &dyn Fn(&str) -> Error,
    ) -> Result<Location> {
        let resolved = |path: Option<PathBuf>| {
            path.filter(|path| !path.as_os_str().is_empty()).map(|path| paths::resolve(&path, folder)).transpose()
        };
        let needed = |value: Option<String>, key: &str| {
            value
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
                .ok_or_else(|| about(&format!("needs a {key}")))
        };
        let keychain = |entry: &str| Secret::Keychain(format!("{}:{entry}", kind.name()));
        match kind {
            SourceKind::Folder => {
                resolved(self.path.take())?.map(Location::Folder).ok_or_else(|| about("needs a path"))
            }
            SourceKind::EventKit => Ok(Location::EventKit),
            SourceKind::Outlook => Ok(Location::Outlook),
            SourceKind::Evolution => Ok(Location::Evolution),
            SourceKind::Ics => {
                let urls = [
                    self.url.take().map(|url| address::parse(&url).map(|_| Secret::Given(url))).transpose()?,
                    self.url_env.take().map(Secret::Variable),
                    self.url_command.take().map(Secret::Command),
                    resolved(self.url_file.take())?.map(Secret::File),
                    (self.url_in_keychain.take() == Some(true)).then(|| keychain(stored_as)),
                ];
                let file = resolved(self.path.take())?.map(Location::IcsFile);
                let mut locations = urls.into_iter().flatten().map(Location::Feed).chain(file);
                locations.next().filter(|_| locations.next().is_none()).ok_or_else(|| {
                    about("needs a path or a URL: exactly one of path, url, url_env, url_command, url_file and url_in_keychain")
                })
            }
            SourceKind::CalDav => {
                let url = address::parse(&needed(self.url.take(), "url")?)?;
                if !url.username().is_empty() || url.password().is_some() {
                    return Err(about(
                        "takes no user name or password in its url. Use username, and password_env or password_command",
                    ));
                }
                let username = needed(self.username.take(), "username")?;
                let places = [
                    self.password_env.take().map(Secret::Variable),
                    self.password_command.take().map(Secret::Command),
                    resolved(self.password_file.take())?.map(Secret::File),
                ];
                let mut places = places.into_iter().flatten();
                let password = places.next().unwrap_or_else(|| keychain(&format!("{username}@{url}")));
                if places.next().is_some() {
                    return Err(about("takes password_env or password_command or password_file, and not several"));
                }
                self.fetch_all = None;
                Ok(Location::CalDav { url, username, password })
            }
            SourceKind::Google | SourceKind::Microsoft => {
                let provider = match kind {
                    SourceKind::Google => Provider::Google,
                    _ => Provider::Microsoft { tenant: self.tenant.take() },
                };
                let usual = provider.endpoints()?;
                let or_usual = |given: Option<String>, usual: Url| given.map_or(Ok(usual), |url| address::parse(&url));
                Ok(Location::SignedIn(Box::new(Account {
                    endpoints: Endpoints {
                        api: or_usual(self.api_url.take(), usual.api)?,
                        auth: or_usual(self.auth_url.take(), usual.auth)?,
                        token: or_usual(self.token_url.take(), usual.token)?,
                    },
                    provider,
                    client_id: needed(self.client_id.take(), "client_id")?,
                    tokens: resolved(self.token_file.take())?.map_or_else(|| keychain(stored_as), Secret::File),
                    read_only: self.writable == Some(false),
                    permissions: Default::default(),
                })))
            }
        }
    }
}

impl SourceConfig {
    pub fn is_called(&self, name: &str) -> bool {
        self.name.trim().to_lowercase() == name.trim().to_lowercase()
    }
}

impl Location {
    pub fn kind(&self) -> SourceKind {
        match self {
            Self::Folder(_) => SourceKind::Folder,
            Self::IcsFile(_) | Self::Feed(_) => SourceKind::Ics,
            Self::CalDav { .. } => SourceKind::CalDav,
            Self::EventKit => SourceKind::EventKit,
            Self::Outlook => SourceKind::Outlook,
            Self::Evolution => SourceKind::Evolution,
            Self::SignedIn(account) => account.provider.kind(),
        }
    }

    pub fn secret(&self) -> Option<&Secret> {
        match self {
            Self::Feed(secret) | Self::CalDav { password: secret, .. } => Some(secret),
            Self::SignedIn(account) => Some(&account.tokens),
            _ => None,
        }
    }
}

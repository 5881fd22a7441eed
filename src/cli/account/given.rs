//! Adding a source whose particulars are all given at once, as by a form.

use std::path::PathBuf;

use backends::net::{Secret, address};
use model::{Error, Result, SourceKind};
use serde::Deserialize;

use super::choices::Choices;
use super::config_file::ConfigFile;
use super::secret_place;
use super::tested::Tested;
use crate::config::{Location, SourceConfig, SourceKeys};
use crate::setup::Options;
use crate::{paths, sources};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub enum NewSource {
    CalDav { name: String, url: String, username: String, password: String, in_a_file: bool },
    Ics { name: String, url: String, blocks_time: bool, in_a_file: bool },
    Folder { name: String, path: PathBuf },
}

/// A source that has passed the config's checks, and has not been contacted.
pub struct Prepared {
    /// Without its secret.
    pub description: String,
    keys: SourceKeys,
    source: SourceConfig,
    secret: String,
    choices: Choices,
}

impl NewSource {
    pub fn prepare(self, file: &ConfigFile, options: &Options) -> Result<Prepared> {
        let (mut keys, mut choices) = (SourceKeys::default(), Choices::default());
        let (Self::CalDav { name, .. } | Self::Ics { name, .. } | Self::Folder { name, .. }) = &self;
        keys.name = name.trim().to_owned();
        let own_file = secret_place::file_for(&keys.name, file);
        let place = |in_a_file: bool| if in_a_file { ", with its secret in a file that is not encrypted" } else { "" };
        let (description, secret) = match self {
            Self::CalDav { url, username, password, in_a_file, .. } => {
                let url = address::parse(&url)?;
                let description =
                    format!("the CalDAV account of {username:?} at {}{}", address::host(&url), place(in_a_file));
                (keys.kind, keys.url, keys.username) = (Some(SourceKind::CalDav), Some(url.into()), Some(username));
                (keys.password_file, keys.writable) =
                    (in_a_file.then_some(own_file), options.read_only.then_some(false));
                (description, password)
            }
            Self::Ics { url, blocks_time, in_a_file, .. } => {
                keys.kind = Some(SourceKind::Ics);
                (keys.url_file, keys.url_in_keychain) = (in_a_file.then_some(own_file), (!in_a_file).then_some(true));
                choices.free_time_ignores.extend((!blocks_time).then(|| format!("{}/*", keys.name)));
                (format!("a subscription from {}{}", address::host(&address::parse(&url)?), place(in_a_file)), url)
            }
            Self::Folder { path, .. } => {
                let path = paths::resolve(&path, &PathBuf::new())?;
                let description = format!("the folder {}", path.display());
                (keys.kind, keys.path) = (Some(SourceKind::Folder), Some(path));
                (description, String::new())
            }
        };
        Ok(Prepared { description, source: file.check_new(&mut keys)?, keys, secret, choices })
    }
}

impl Prepared {
    pub fn add(self, file: &ConfigFile) -> Result<()> {
        let tested = test(file, &self.source, self.secret)?;
        if tested.calendars.is_empty() {
            return Err(Error::invalid("nothing was saved: it answers, but shows no calendar. Check the address"));
        }
        tested.store()?;
        file.add(self.keys, &self.choices)
    }
}

/// Tries a source with a password or an address that is not stored yet.
pub fn test<'s>(file: &ConfigFile, source: &'s SourceConfig, secret: String) -> Result<Tested<'s>> {
    let mut trial = source.clone();
    let secret = match &mut trial.location {
        Location::CalDav { password: slot, .. } | Location::Feed(slot) if slot.is_ours_to_store() => {
            slot.check_usable()?;
            *slot = Secret::Given(secret.clone());
            Some(secret)
        }
        Location::Folder(_) if secret.is_empty() => None,
        _ => return Err(Error::invalid(format!("the config says where the secret of {:?} comes from", source.name))),
    };
    let backend = sources::open(trial, &sources::Shared::default(), &file.paths, true)?.backend;
    let calendars = backend.calendars().map_err(|error| error.about("nothing was saved"))?;
    Ok(Tested { source, backend, secret, calendars })
}

//! Where a secret goes on a computer without a keychain.

use std::path::PathBuf;

use backends::net::Secret;
use model::{Error, Result, SourceKind};

use super::config_file::ConfigFile;
use super::{add, ask};
use crate::config::SourceKeys;
use crate::sources;

/// Never that of another source, which may have had this name before it was renamed.
pub fn file_for(source: &str, config: &ConfigFile) -> PathBuf {
    let file = |name: &str| {
        config.paths.state.join("secrets").join(data_encoding::HEXLOWER.encode(&model::digest::<8>(name.as_bytes())))
    };
    let is_free =
        |name: &String| config.config.sources.iter().all(|it| it.location.secret() != Some(&Secret::File(file(name))));
    file(&sources::first_free(source, is_free))
}

/// `why` is the keychain's failure, which is the outcome if the user wants no other place.
pub fn ask_for_another(keys: &mut SourceKeys, why: &Error, config: &ConfigFile) -> Result<()> {
    let file = file_for(&keys.name, config);
    let (slot, given) = match keys.kind {
        Some(SourceKind::CalDav) => {
            (&mut keys.password_file, Some((&mut keys.password_command, &mut keys.password_env)))
        }
        Some(SourceKind::Ics) => (&mut keys.url_file, Some((&mut keys.url_command, &mut keys.url_env))),
        _ => (&mut keys.token_file, None),
    };
    let mut places = vec![format!("in a file that only you can read, without encryption: {}", file.display())];
    places.extend(
        given
            .iter()
            .flat_map(|_| ["a command prints it, such as `pass work`", "it is in an environment variable"])
            .map(str::to_owned),
    );
    places.push("nowhere: stop here".to_owned());
    match (ask::one_of("No keychain can be used here. Where is the secret to be kept?", &places)?, given) {
        (0, _) => *slot = Some(file),
        (1, Some((command, _))) => *command = Some(add::words(&ask::text(None, "Command", "a command")?)?),
        (2, Some((_, variable))) => *variable = Some(ask::text(None, "Name of the variable", "a variable")?),
        _ => return Err(why.clone()),
    }
    keys.url_in_keychain = None;
    Ok(())
}

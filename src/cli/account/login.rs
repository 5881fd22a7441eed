//! Gets a source's secret from the user, and tries it before anything is saved.

use backends::account::{Account, Provider};
use backends::net::Secret;
use backends::oauth::{Invitation, Method, Permission};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use model::{Error, Result, SourceKind};

use super::config_file::ConfigFile;
use super::tested::Tested;
use super::{ask, presets};
use crate::cli::print;
use crate::config::{Location, SourceConfig};
use crate::sources;
use crate::tools::reply::text::one_line;

#[derive(clap::Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Signing in to Google or Microsoft")]
pub struct Arguments {
    /// Microsoft: sign in with a code, on any device
    #[arg(long)]
    device_code: bool,
    /// Only print the sign-in address, and open no browser
    #[arg(long)]
    no_browser: bool,
    /// Also ask for tasks, for colleagues' busy times and the directory (people), or for calendars' names and colours
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = permission())]
    allow: Vec<Permission>,
}

fn permission() -> impl TypedValueParser<Value = Permission> {
    let named = |name: String| Permission::ALL.into_iter().find(|it| it.name() == name).ok_or_else(Error::internal);
    PossibleValuesParser::new(Permission::ALL.map(Permission::name)).try_map(named)
}

pub fn test<'s>(file: &ConfigFile, source: &'s SourceConfig, how: &Arguments) -> Result<Tested<'s>> {
    if how.device_code && source.location.kind() != SourceKind::Microsoft {
        return Err(Error::invalid("only Microsoft signs in with a code. Leave --device-code out"));
    }
    if !how.allow.is_empty() && !matches!(source.location, Location::SignedIn(_)) {
        return Err(Error::invalid("only Google and Microsoft have permissions to ask for. Leave --allow out"));
    }
    let store = source.location.secret().filter(|secret| secret.is_ours_to_store());
    store.map_or(Ok(()), Secret::check_usable)?;
    // Without the config's addresses, so that it shows whether the server knows the user.
    let shared = sources::Shared::default();
    let open = |trial| sources::open(trial, &shared, &file.paths, false).map(|opened| opened.backend);
    let mut trial = source.clone();
    let (secret, backend) = match (&mut trial.location, store) {
        (Location::SignedIn(account), _) => {
            account.permissions = account.granted_permissions().into_iter().chain(how.allow.iter().copied()).collect();
            let client_secret = (account.provider == Provider::Google).then(|| client_secret(account)).transpose()?;
            let method = if how.device_code { Method::DeviceCode } else { Method::Browser };
            let signed_in = account.sign_in(client_secret, method, |invitation| invite(invitation, account, how))?;
            (Some(signed_in.tokens), signed_in.backend)
        }
        (Location::CalDav { password: slot, .. } | Location::Feed(slot), Some(_)) => {
            let typed =
                ask::secret(if source.location.kind() == SourceKind::Ics { "Subscription URL" } else { "Password" })?;
            *slot = Secret::Given(typed.clone());
            (Some(typed), open(trial)?)
        }
        _ => (None, open(trial)?),
    };
    let mut calendars = backend.calendars().map_err(|error| error.about("nothing was saved"))?;
    calendars.iter_mut().for_each(|calendar| calendar.writable &= !source.is_read_only);
    Ok(Tested { source, backend, secret, calendars })
}

fn client_secret(account: &Account) -> Result<String> {
    let built_in = presets::built_in_client(SourceKind::Google).filter(|client| client.id == account.client_id);
    built_in
        .and_then(|client| client.secret)
        .map_or_else(|| ask::secret("Client secret"), |secret| Ok(secret.to_owned()))
}

fn invite(Invitation { url, code }: Invitation<'_>, account: &Account, how: &Arguments) -> Result<()> {
    let code = code.map(|code| format!(" and enter the code {}", one_line(code))).unwrap_or_default();
    print(&format!("To sign in, open this address{code}:\n{}", one_line(url)))?;
    let advice = account.advice_for_the_page();
    if !advice.is_empty() {
        print(&format!("If the page shows an error, press Ctrl+C here.\n  {}", advice.join("\n  ")))?;
    }
    if code.is_empty()
        && !how.no_browser
        && std::io::IsTerminal::is_terminal(&std::io::stdout())
        && open::that_detached(url).is_err()
    {
        crate::cli::report("warning", "no browser could be opened. Copy the address into one on this computer");
    }
    Ok(())
}

//! What `account add` settles once the source has answered. Each is a flag, or else a question on a terminal.

use model::{Calendar, Error, Person, Result, SourceKind};

use super::ask;
use super::tested::Tested;
use crate::config::{Config, Location};

const FIRST_CALENDAR: &str = "Personal";

#[derive(clap::Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Using the calendars")]
pub struct Arguments {
    /// Your email address in meetings, for a CalDAV server that does not say
    #[arg(long, value_parser = |text: &str| Person::parse(text).map(|person| person.address))]
    address: Vec<String>,
    /// Whether its events count as your busy time [default: yes]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    blocks_time: Option<bool>,
    /// Have new events go to this calendar of the account
    #[arg(long, value_name = "NAME")]
    default_calendar: Option<String>,
    /// Make this calendar if the server has none
    #[arg(long, value_name = "NAME")]
    create_calendar: Option<String>,
}

/// Additions to the config.
#[derive(Default)]
pub struct Choices {
    pub addresses: Vec<String>,
    pub free_time_ignores: Vec<String>,
    pub default_calendar: Option<String>,
    /// Advice to print in place of the questions that could not be asked without a terminal.
    pub hints: Vec<String>,
}

impl Arguments {
    pub fn settle(&self, tested: &mut Tested<'_>, config: &Config) -> Result<Choices> {
        if tested.calendars.is_empty() {
            self.make_calendar(tested)?;
        }
        let mut choices = Choices::default();
        self.settle_address(tested, config, &mut choices)?;
        let question = "Do these events take up your time? Answer no for holidays, or for someone else's calendar";
        let blocks_time = match self.blocks_time {
            None if tested.source.location.kind() == SourceKind::Ics && ask::is_possible() => ask::yes_or_no(question)?,
            given => given.unwrap_or(true),
        };
        if !blocks_time {
            let accounts =
                tested.calendars.iter().map(|calendar| calendar.account.as_ref().unwrap_or(&tested.source.name));
            choices.free_time_ignores = accounts.map(|account| format!("{account}/*")).collect();
            choices.free_time_ignores.dedup();
        }
        self.settle_default(tested, config, &mut choices)?;
        Ok(choices)
    }

    fn make_calendar(&self, tested: &mut Tested<'_>) -> Result<()> {
        let question = format!("The server has no calendar for you. Make one called {FIRST_CALENDAR}?");
        let name = match &self.create_calendar {
            Some(name) => name,
            None if ask::is_possible() && ask::yes_or_no(&question)? => FIRST_CALENDAR,
            None => {
                return Err(Error::not_found(
                    "nothing was saved: the server answers, but shows no calendar. Check the address, or add \
                     --create-calendar NAME to make one",
                ));
            }
        };
        let made = tested.backend.add_calendar(name, None).and_then(|_| tested.backend.calendars());
        tested.calendars = made.map_err(|error| error.about("nothing was saved"))?;
        Ok(())
    }

    fn settle_address(&self, tested: &Tested<'_>, config: &Config, choices: &mut Choices) -> Result<()> {
        let is_new = |address: &String| !config.addresses.iter().any(|known| known.eq_ignore_ascii_case(address));
        let mut addresses = self.address.clone();
        if let Location::CalDav { username, .. } = &tested.source.location
            && addresses.is_empty()
            && is_new(username)
            && !tested.calendars.iter().any(|calendar| tested.backend.knows_user(&calendar.id))
        {
            let problem =
                "The server does not say which attendee is you, so meetings that you declined would block time";
            if ask::is_possible() {
                let offered = if Person::parse(username).is_ok() { username } else { "" };
                addresses.extend(ask::address(&format!("{problem}.\nYour email address, or Enter to skip"), offered)?);
            } else if config.addresses.is_empty() {
                choices
                    .hints
                    .push(format!("{problem}. Put addresses = [\"you@example.org\"] at the top of the config."));
            }
        }
        choices.addresses = addresses.into_iter().filter(is_new).collect();
        Ok(())
    }

    fn settle_default(&self, tested: &Tested<'_>, config: &Config, choices: &mut Choices) -> Result<()> {
        let qualified = |calendar: &Calendar| {
            format!("{}/{}", calendar.account.as_ref().unwrap_or(&tested.source.name), calendar.name)
        };
        let mut writable: Vec<_> =
            tested.calendars.iter().filter(|calendar| calendar.writable && calendar.holds.events()).collect();
        if self.default_calendar.is_some() && writable.is_empty() {
            return Err(Error::invalid("nothing was saved: this source is read-only. Leave out --default-calendar"));
        }
        if let Some(name) = &self.default_calendar {
            let named = writable.iter().find(|calendar| calendar.name.to_lowercase() == name.trim().to_lowercase());
            let missing = || {
                let names: Vec<_> = writable.iter().map(|calendar| &calendar.name).collect();
                Error::not_found(format!("nothing was saved: --default-calendar has to be one of {names:?}"))
            };
            choices.default_calendar = Some(qualified(named.ok_or_else(missing)?));
            return Ok(());
        }
        writable.retain(|calendar| !calendar.is_someone_elses);
        writable.sort_by_key(|calendar| !calendar.default);
        let mut answers: Vec<_> = writable.into_iter().map(qualified).map(Some).collect();
        let Some(Some(likeliest)) = answers.first() else { return Ok(()) };
        if ask::is_possible() {
            answers.insert(if config.default_calendar.is_some() { 0 } else { answers.len() }, None);
            let labels: Vec<_> = answers.iter().map(|name| name.as_deref().unwrap_or("where they go now")).collect();
            choices.default_calendar = answers[ask::one_of("Where should new events go?", &labels)?].clone();
        } else if config.default_calendar.is_none() {
            let setting = toml::Value::from(likeliest.as_str());
            choices.hints.push(format!(
                "To have new events go here, put default_calendar = {setting} at the top of the config."
            ));
        }
        Ok(())
    }
}

//! `access`: what clients may do with each calendar.

use std::path::Path;

use agenda::{Access, AccessOverview, CalendarAccess, normalized};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use model::{Error, Result};

use super::{print, report};
use crate::clients::{self, toml};
use crate::paths::Paths;
use crate::setup::Options;
use crate::tools::reply::text::one_line;

const LEVELS: [Access; 4] = [Access::Write, Access::Read, Access::Busy, Access::Hidden];

#[derive(clap::Args)]
pub struct Arguments {
    /// A calendar's name, ACCOUNT/NAME, "ACCOUNT/*" for a whole account, or "*" for all others
    #[arg(requires = "level")]
    calendar: Option<String>,
    /// Whether clients may change its events, only read them, only see when you are busy, or see nothing
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(LEVELS.map(Access::name)).try_map(level_named))]
    level: Option<Access>,
}

fn level_named(name: String) -> Result<Access> {
    let level = LEVELS.into_iter().find(|level| level.name().eq_ignore_ascii_case(&name));
    level.ok_or_else(|| Error::invalid("it is no level of access"))
}

pub fn qualified(calendar: &CalendarAccess) -> String {
    format!("{}/{}", calendar.account, calendar.name)
}

pub fn run(options: &Options, arguments: Arguments) -> Result<()> {
    let mut overview = options.agenda()?.ask().access_overview();
    if let Some((name, level)) = arguments.calendar.zip(arguments.level) {
        let is_stray = overview.stray_rules.iter().any(|rule| normalized(rule) == normalized(&name));
        let rule =
            if is_stray && level == Access::Write { (name, None) } else { (pattern(&name, &overview)?, Some(level)) };
        save(&options.config_path(&Paths::find()?)?, &[rule])?;
        overview = options.agenda()?.ask().access_overview();
    }
    for calendar in &overview.calendars {
        let limit =
            if calendar.access == Access::Read && !calendar.is_writable { " (it cannot be changed)" } else { "" };
        print(&format!("{:6}  {}{limit}", calendar.access.name(), one_line(&qualified(calendar))))?;
    }
    for rule in &overview.stray_rules {
        let command = format!("calendar-mcp-server access {} write", shlex::try_quote(rule).unwrap_or_default());
        report(
            "warning",
            &format!(
                "the rule {rule:?} matches no calendar. Give the calendar that it was meant for its own rule, \
                 then remove this one with `{command}`"
            ),
        );
    }
    overview
        .outages
        .iter()
        .for_each(|(source, why)| report("warning", &format!("{source}: {why}; its calendars are missing")));
    Ok(())
}

/// A calendar's rule names its account too, since such a rule wins over every other.
fn pattern(name: &str, overview: &AccessOverview) -> Result<String> {
    let wanted = normalized(name);
    let forms = |calendar: &CalendarAccess| {
        let (own, whole_account) = (qualified(calendar), format!("{}/*", calendar.account));
        [(calendar.name.clone(), own.clone()), (own.clone(), own), (whole_account.clone(), whole_account)]
    };
    let matching = overview.calendars.iter().flat_map(forms).filter(|(form, _)| normalized(form) == wanted);
    let patterns: std::collections::BTreeSet<_> = matching.map(|(_, pattern)| pattern).collect();
    match (patterns.first(), patterns.len()) {
        _ if wanted == "*" => Ok(wanted),
        (Some(pattern), 1) => Ok(pattern.clone()),
        (Some(_), _) => Err(Error::invalid(format!(
            "several calendars are called {name:?}. Name one of {:?}",
            Vec::from_iter(patterns)
        ))),
        (None, _) => {
            let known: Vec<_> = overview.calendars.iter().map(qualified).collect();
            let outages: String =
                overview.outages.iter().map(|(source, why)| format!(". Not answering: {source}: {why}")).collect();
            Err(Error::not_found(format!("there is no calendar called {name:?}. Name one of {known:?}{outages}")))
        }
    }
}

/// Sets each rule, or removes it, however it is spelled now. The config's comments stay.
pub fn save(path: &Path, changes: &[(String, Option<Access>)]) -> Result<()> {
    let text = clients::read_text(path)?.unwrap_or_default();
    let mut config = toml::parse(&text)?;
    let rules = toml::table(config.as_table_mut(), "access")?;
    for (pattern, level) in changes {
        let written = rules.iter().map(|(key, _)| key.to_owned()).filter(|key| normalized(key) == normalized(pattern));
        let mut keys: Vec<_> = written.collect();
        keys.extend(keys.is_empty().then(|| pattern.clone()));
        for key in keys {
            let Some(level) = level else {
                rules.remove(&key);
                continue;
            };
            let (rule, mut new) =
                (rules.entry(&key).or_insert(toml_edit::Item::None), toml_edit::Value::from(level.name()));
            rule.as_value().inspect(|old| new.decor_mut().clone_from(old.decor()));
            *rule = new.into();
        }
    }
    clients::write_text(path, &toml::print(&config, &text))?;
    print(&format!("Saved under [access] in {}.", path.display()))
}

//! Mirrors: one calendar shows when the user is busy in others. Only the user sets them up.

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use model::{Error, ItemKinds, RequestContext, Result};
use serde::{Deserialize, Serialize};

use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::{Access, normalized};
use crate::journal::Actor;
use crate::questions::diagnosis::Finding;
use crate::shared::Shared;
use crate::sources::need::Need;
use crate::write::{self, Consent, Mode, Operation, Transaction};
use crate::{links, private_files};

pub(crate) const MAX_DAYS: u16 = 366;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mirror {
    /// Names of calendars.
    pub from: Vec<String>,
    pub to: String,
    pub title: String,
    /// Whether a copy has the title of its original, where that may be read.
    pub titles: bool,
    /// From today on.
    pub days: u16,
}

impl Mirror {
    pub fn new(from: Vec<String>, to: String, title: Option<String>, titles: bool, days: Option<i64>) -> Result<Self> {
        let days = u16::try_from(days.unwrap_or(60)).ok().filter(|days| (1..=MAX_DAYS).contains(days));
        let days = days.ok_or_else(|| Error::invalid(format!("a mirror's days must be from 1 to {MAX_DAYS}")))?;
        let title = title.unwrap_or("Busy".to_owned());
        if from.is_empty() || from.iter().chain([&to, &title]).any(|text| text.trim().is_empty()) {
            return Err(Error::invalid("a mirror needs from, to and a title that are not empty"));
        }
        Ok(Self { from, to, title, titles, days })
    }

    pub fn goes_to(&self, name: &str) -> bool {
        normalized(&self.to) == normalized(name)
    }
}

/// What one run has done to the copies in one calendar.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Synced {
    pub added: usize,
    pub moved: usize,
    pub removed: usize,
    /// Why they may not all be right.
    pub problems: Vec<String>,
}

impl std::fmt::Display for Synced {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.added + self.moved + self.removed, &self.problems[..]) {
            (0, []) => f.write_str("the copies were up to date"),
            _ => write!(f, "added {}, moved {} and removed {}", self.added, self.moved, self.removed),
        }?;
        self.problems.iter().try_for_each(|problem| write!(f, "; {problem}"))
    }
}

/// These name hidden calendars, so no client may get what they say.
pub struct Mirrors<'a> {
    shared: &'a Shared,
}

impl<'a> Mirrors<'a> {
    pub(crate) fn new(shared: &'a Shared) -> Self {
        Self { shared }
    }

    /// Each once, as the config has it.
    pub fn destinations(&self) -> Vec<&'a str> {
        let all = &self.shared.settings.mirrors;
        let firsts = all.iter().enumerate().filter(|(at, own)| !all[..*at].iter().any(|it| it.goes_to(&own.to)));
        firsts.map(|(_, mirror)| &*mirror.to).collect()
    }

    /// `mirror` with its calendars' full names, which stay right when namesakes appear. Fails if it could not run.
    pub fn checked(&self, mirror: Mirror) -> Result<Mirror> {
        self.shared.settings.check_writable()?;
        let catalog = self.shared.catalog_for_a_mirror(&Need::ALL_FOR_WRITING, &mirror.to)?;
        let to = catalog.destination_of_a_mirror(&mirror.to)?;
        let from = mirror.from.iter().map(|name| catalog.origin_of_a_mirror(name, to).map(VisibleCalendar::qualified));
        Ok(Mirror { from: from.collect::<Result<_>>()?, to: to.qualified(), ..mirror })
    }

    /// The full name of the calendar that a mirror would mean by `to`.
    pub fn full_name(&self, to: &str) -> Result<String> {
        Ok(self.shared.catalog_for_a_mirror(&Need::ALL_FOR_WRITING, to)?.destination_of_a_mirror(to)?.qualified())
    }

    /// If no mirror goes to `to`, this takes away all the copies there.
    pub fn sync(&self, to: &str) -> Result<Synced> {
        self.shared.settings.check_writable()?;
        let mirrors = self.shared.settings.mirrors.iter().filter(|it| it.goes_to(to)).cloned().collect();
        let operation = Operation::Mirror { to: to.to_owned(), mirrors };
        let transaction = Transaction::of(Actor::Mirror, operation, Consent::default());
        let receipt =
            RequestContext::current().run(|| write::run(self.shared, &transaction, Mode::Write, &|_, _| {}, None));
        let outcome = receipt.map(|receipt| receipt.synced);
        let (path, run) = (self.last_run(to)?, (self.shared.now(), outcome.clone().map_err(|error| error.message)));
        let note = private_files::create_folder(path.parent().unwrap_or(&path))
            .and_then(|()| private_files::replace(&path, |out| out.write_all(&serde_json::to_vec(&run)?)));
        outcome.and_then(|synced| note.map(|()| synced).map_err(|error| links::failure(&path, error)))
    }

    fn last_run(&self, to: &str) -> Result<PathBuf> {
        let name = private_files::name_for(&format!("{:?}{}", self.shared.links.owner, normalized(to)));
        Ok(self.shared.links.folder()?.join("mirrors").join(name))
    }

    pub fn diagnose(&self) -> Vec<Finding> {
        let finding = |mirror: &Mirror| {
            let stored = self.last_run(&mirror.to).ok().and_then(|path| std::fs::read(path).ok());
            let run: Option<(Timestamp, Result<Synced, String>)> =
                stored.and_then(|it| serde_json::from_slice(&it).ok());
            let when = |at: Timestamp| self.shared.settings.zone.to_datetime(at).strftime("%F %R").to_string();
            let (is_well, past) = match run {
                None => (true, "it has not run yet".to_owned()),
                Some((at, Ok(synced))) => (synced.problems.is_empty(), format!("last ran {}: {synced}", when(at))),
                Some((at, Err(why))) => (false, format!("last ran {}, and failed: {why}", when(at))),
            };
            let outcome = match self.checked(mirror.clone()) {
                _ if self.shared.settings.read_only => Ok(format!("{past}. It does not run in read-only mode")),
                Err(error) => Err(format!("{error}; {past}")),
                Ok(_) if is_well => Ok(past),
                Ok(_) => Err(format!("{past}. Run `calendar-mcp-server mirror sync` to try again")),
            };
            Finding { subject: format!("mirror of {} in {}", mirror.from.join(", "), mirror.to), outcome }
        };
        self.shared.settings.mirrors.iter().map(finding).collect()
    }
}

impl Shared {
    /// The access rules are for the model, so they are lifted for the calendar `to`.
    pub(crate) fn catalog_for_a_mirror(&self, need: &Need, to: &str) -> Result<Catalog<'_>> {
        let mut catalog = self.survey(need);
        catalog.check_rules()?;
        let is_meant = |it: &VisibleCalendar<'_>| it.calendar.holds.events() && it.may_be_called(&normalized(to));
        for mut hidden in catalog.hidden.extract_if(.., |it| is_meant(it)) {
            hidden.label = hidden.qualified();
            catalog.calendars.push(hidden);
        }
        let namesakes: Vec<_> = catalog.calendars.iter().filter(|it| is_meant(it)).collect();
        if namesakes.len() > 1 && namesakes.iter().any(|it| it.access == Access::Hidden) {
            let names: Vec<_> = namesakes.iter().map(|it| it.qualified()).collect();
            return Err(Error::invalid(format!("to: several calendars are called {to:?}. Name one of {names:?}")));
        }
        let digest = catalog.named_among(to, ItemKinds::Events).map_err(|error| error.about("to"))?.digest;
        let own = catalog.calendars.iter_mut().filter(|it| it.digest == digest && it.calendar.writable);
        own.for_each(|it| it.access = Access::Write);
        Ok(catalog)
    }
}

impl<'a> Catalog<'a> {
    pub(crate) fn destination_of_a_mirror(&self, to: &str) -> Result<&VisibleCalendar<'a>> {
        self.destination(ItemKinds::Events, Some(to)).map_err(|error| Error { hints: Vec::new(), ..error.about("to") })
    }

    pub(crate) fn origin_of_a_mirror(&self, name: &str, to: &VisibleCalendar<'_>) -> Result<&VisibleCalendar<'a>> {
        match self.named_among(name, ItemKinds::Events) {
            Ok(from) if from.digest != to.digest => Ok(from),
            Ok(_) => Err(Error::invalid(format!("from: {name:?} cannot be mirrored into itself"))),
            Err(_) if self.hidden.iter().any(|it| it.may_be_called(&normalized(name))) => Err(Error::refused(format!(
                "from: {name:?} is hidden, and its copies would show its times. Give it the access busy to mirror it"
            ))),
            Err(error) => Err(error.about("from")),
        }
    }
}

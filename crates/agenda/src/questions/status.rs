//! What there is: calendars, accounts, and the state of each source.

use model::{Error, ItemKinds, Result, SourceKind};

use super::Questions;
use crate::access::Access;
use crate::access::catalog::Catalog;
use crate::sources::need::Need;

#[derive(Debug)]
pub struct CalendarInfo {
    pub name: String,
    /// What names it in arguments and results: its name, qualified if another has the same.
    pub label: String,
    pub account: String,
    pub access: Access,
    /// For new events, or if it holds none, for new tasks.
    pub default: bool,
    pub holds: ItemKinds,
    pub color: Option<String>,
    /// Whether guests who are added to its events can be invited.
    pub invites: bool,
    /// The name of its source.
    pub source: String,
}

#[derive(Debug)]
pub struct SourceState {
    pub name: String,
    pub kind: SourceKind,
    /// What is wrong, with its fix.
    pub problem: Option<Error>,
}

#[derive(Debug)]
pub struct Status {
    /// Of the default calendar's source, else of the first.
    pub kind: Option<SourceKind>,
    pub calendars: Vec<CalendarInfo>,
    pub sources: Vec<SourceState>,
    pub warnings: Vec<String>,
}

impl Questions<'_> {
    /// Fails if no source answers.
    pub fn calendars(&self) -> Result<Status> {
        Ok(self.status_of(&self.catalog(&Need::ALL.with_tasks(true).or_copies())?))
    }

    /// How results call the calendar that `name` stands for, which may have to take new events.
    pub fn label_of(&self, name: &str, is_to_be_written: bool) -> Result<String> {
        let catalog = self.catalog(&Need::ALL)?;
        let calendar = catalog.named(name)?;
        if is_to_be_written && !catalog.settings.read_only {
            calendar.check_writable()?;
        }
        Ok(calendar.label.clone())
    }

    /// Reports sources that fail instead of failing with them.
    pub fn detect(&self) -> Result<Status> {
        let catalog = self.shared.survey(&Need::ALL.with_tasks(true));
        catalog.check_rules()?;
        let fallbacks = self.sources.iter().filter_map(|source| source.fallback.as_ref());
        let local_only = fallbacks
            .flat_map(|fallback| [Some(crate::sources::LOCAL_ONLY.to_owned()), fallback.why.clone()])
            .flatten();
        Ok(Status {
            warnings: catalog.notices.iter().cloned().chain(local_only).chain(self.blind_spots()).collect(),
            ..self.status_of(&catalog)
        })
    }

    /// Warnings about the sources on which `private_events = "busy"` cannot be enforced.
    pub(crate) fn blind_spots(&self) -> impl Iterator<Item = String> {
        let blind = self
            .sources
            .iter()
            .filter(|source| self.settings.hide_private && !source.backend.capabilities().knows_private);
        blind.map(|source| format!("{} cannot tell which events are private, so private_events does not hide them. Use [access] rules for their calendars", source.name))
    }

    fn status_of(&self, catalog: &Catalog<'_>) -> Status {
        let (default, default_list) = (catalog.default_calendar().ok(), catalog.default_list().ok());
        let calendars = catalog.calendars.iter().map(|calendar| CalendarInfo {
            name: calendar.calendar.name.clone(),
            label: calendar.label.clone(),
            account: calendar.account.clone(),
            access: calendar.access,
            default: if calendar.calendar.holds.events() { default } else { default_list }
                .is_some_and(|default| std::ptr::eq(default, calendar)),
            holds: calendar.calendar.holds,
            color: calendar.calendar.color.clone(),
            invites: calendar.source.backend.sends_invitations(&calendar.calendar.id),
            source: calendar.source.name.clone(),
        });
        let sources: Vec<_> = self
            .sources
            .iter()
            .filter_map(|source| {
                let problem = match catalog.failures.iter().find(|failure| std::ptr::eq(failure.source, source)) {
                    Some(failure) => Some(failure.error.clone()?),
                    None if catalog.calendars.iter().any(|calendar| std::ptr::eq(calendar.source, source)) => None,
                    None => return None,
                };
                Some(SourceState { name: source.name.clone(), kind: source.backend.capabilities().kind, problem })
            })
            .collect();
        Status {
            kind: default
                .map(|default| default.source.backend.capabilities().kind)
                .or(sources.first().map(|source| source.kind)),
            calendars: calendars.collect(),
            sources,
            warnings: catalog.warnings(),
        }
    }
}

//! What every call does for the journal, and what it then has to warn of.

use model::{Error, RequestContext, Result};

use super::files::Stage;
use super::header::{ChangeId, Header, Shortfall};
use super::recovery::Recovery;
use super::settling::Settled;
use crate::access::Access;
use crate::access::catalog::Catalog;
use crate::sources::BRIEF_WAIT;

const UNSETTLED: &str = "an interrupted change may be half done; it is settled as soon as its calendars can be written";
const UNSETTLED_IN_READ_ONLY_MODE: &str =
    "a change was interrupted and may be half done. Start the server once without read-only mode to settle it";

impl Recovery<'_> {
    /// When nothing is amiss, this costs a look at an empty folder. Returns warnings.
    pub(crate) fn look_after_journal(&self, catalog: &Catalog<'_>) -> Vec<String> {
        let pending = || {
            if !self.settings.read_only {
                self.journal.prune(self.now())?;
                self.journal.remove_scratch()?;
            }
            self.journal.ids(Stage::Pending)
        };
        let warning_of = |id| self.look_after(catalog, id).unwrap_or_else(|error| Some(error.message));
        let mut warnings = pending()
            .map_or_else(|error: Error| vec![error.message], |ids| ids.into_iter().filter_map(warning_of).collect());
        warnings.dedup();
        warnings
    }

    fn look_after(&self, catalog: &Catalog<'_>, id: ChangeId) -> Result<Option<String>> {
        let Some(header) = self.journal.header(Stage::Pending, id)? else { return Ok(None) };
        let sources = header.sources();
        // It is left to a call that uses its sources, in a process that has them all.
        if sources.iter().any(|source| self.backend(source).is_err())
            || !sources.iter().any(|source| catalog.needs(source))
        {
            return Ok(None);
        }
        let as_it_stands = |otherwise: &str| match header.interruption {
            Some(_) => catalog.warning_about(id, &header),
            None => Some(otherwise.to_owned()),
        };
        // Settling writes, so it waits for as long as the rules close one of its calendars.
        let known = |(source, id): &(String, model::CalendarId)| {
            catalog.calendars.iter().chain(&catalog.hidden).find(|it| it.is_at(source, id)).map(|it| it.access)
        };
        let levels = || header.calendars.iter().map(known);
        let may_be_unlisted = |(_, id): &(String, model::CalendarId)| id.is_task_list() && !catalog.holds.tasks();
        if levels().all(|level| level == Some(Access::Hidden)) || header.calendars.iter().any(may_be_unlisted) {
            return Ok(None);
        }
        // A change whose sources are locked is not abandoned but under way.
        if self.settings.read_only || levels().flatten().any(|level| level < Access::Write) {
            let warning = if self.settings.read_only { UNSETTLED_IN_READ_ONLY_MODE } else { UNSETTLED };
            return Ok(as_it_stands(warning).filter(|_| !self.journal.is_being_written(&sources)));
        }
        let Some(lock) = self.journal.try_lock(&sources)? else {
            return Ok(catalog.warning_about(id, &header));
        };
        if !sources.iter().all(|source| catalog.has_heard_from(source)) {
            return Ok(as_it_stands(UNSETTLED));
        }
        let context = RequestContext::current().renewed();
        let context =
            if sources.iter().all(|source| catalog.needs(source)) { context } else { context.within(BRIEF_WAIT) };
        Ok(match context.run(|| self.recover(&lock, id)) {
            Ok(Settled::Whole | Settled::Gone) => None,
            Ok(Settled::Remains { header, .. }) => {
                drop(lock);
                catalog.warning_about(id, &header)
            }
            // The cause is not shown, since it may name a hidden calendar.
            Err(error) => {
                tracing::warn!(change = %id, kind = ?error.kind, "an interrupted change could not be settled");
                as_it_stands(UNSETTLED)
            }
        })
    }
}

impl Catalog<'_> {
    /// The warning about an interrupted change. None is needed if nothing of the change is in the calendar.
    fn warning_about(&self, id: ChangeId, header: &Header) -> Option<String> {
        let is_visible = |(source, calendar): &(String, model::CalendarId)| self.at(source, calendar).is_some();
        let shortfall = header.interruption.filter(|_| header.calendars.iter().any(is_visible))?.shortfall;
        let may_name = self.may_show_change(header);
        let event = match header.events.first().filter(|_| may_name) {
            Some(note) => format!("{:.80?}", note.title),
            None => "an event".to_owned(),
        };
        let change = if may_name { format!("change {id}") } else { "a change".to_owned() };
        match shortfall {
            Shortfall::Unconfirmed | Shortfall::Superseded => None,
            Shortfall::Doubled => {
                let addresses = header
                    .events
                    .iter()
                    .take(1)
                    .filter(|_| may_name)
                    .flat_map(|note| note.before.iter().chain(&note.after));
                let mut places: Vec<_> = addresses
                    .filter_map(|at| Some(format!(" in {}", self.at(&at.source, &at.calendar)?.label)))
                    .collect();
                places.dedup();
                Some(format!(
                    "{change} was interrupted, so {event} may be there twice{}. Both copies are kept, so that nothing is \
                     lost. List each calendar by itself, and if both exist, ask the user which to delete",
                    places.join(" and")
                ))
            }
            Shortfall::Partial => {
                let example =
                    if may_name && !header.events.is_empty() { format!(", among them {event}") } else { String::new() };
                Some(format!(
                    "{change} was interrupted, and was made for only some of its events{example}. The list of changes shows it"
                ))
            }
            Shortfall::Diverged => Some(format!(
                "{change} was interrupted, and {event} now matches neither its old state nor the intended one. \
                 Check it with the user"
            )),
        }
    }
}

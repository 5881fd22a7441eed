//! From an id to its event.

use jiff::tz::TimeZone;
use model::{Error, Event, Hint, ItemKinds, Locator, Result, SideThread};

use super::Access;
use super::catalog::{Catalog, VisibleCalendar};
use super::id::EventId;

/// Events are fetched in small groups, because a provider needs at least one request for each, and a group has to fit
/// within the time limit.
const TARGETS_PER_QUESTION: usize = 10;

impl VisibleCalendar<'_> {
    pub(crate) fn get(&self, targets: Vec<Locator>, viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        let mut events = Vec::new();
        for some in targets.chunks(TARGETS_PER_QUESTION) {
            let (backend, some, viewer) = (self.source.backend.clone(), some.to_vec(), viewer.clone());
            events.extend(SideThread::start(move || backend.get(&some, &viewer)).wait()?);
        }
        Ok(events)
    }

    /// Puts the calendar's label before an error. If the calendar may not be read, the message is replaced, since it
    /// may name a file and so reveal an event.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let withheld = Error::new(error.kind, "it could not be read; `calendar-mcp-server doctor` says why");
        let shown = if self.access >= Access::Read { error } else { withheld };
        shown.about(&self.label)
    }
}

impl<'a> Catalog<'a> {
    pub(crate) fn resolve(&self, id: &str) -> Result<(&VisibleCalendar<'a>, Locator, Event)> {
        let about_id = |error: Error| error.about(format!("id {:?}", id.chars().take(64).collect::<String>()));
        if self.settings.tasks && crate::access::id::TaskId::decode(id).is_some() {
            return Err(about_id(Error::invalid("this is a task's id").hinting(Hint::TreatAsTask)));
        }
        let parsed = EventId::decode(id).ok_or_else(Error::no_such_event).map_err(about_id)?;
        let calendar = self.by_digest(parsed.calendar, ItemKinds::Events).map_err(about_id)?;
        let locator = parsed.locator(&calendar.calendar.id);
        let found =
            calendar.get(vec![locator.clone()], &self.settings.zone).map_err(|error| calendar.explain(error))?;
        let event = found.into_iter().flatten().next().ok_or_else(Error::no_such_event).map_err(about_id)?;
        Ok((calendar, Locator { slot: event.occurrence.slot, ..locator }, event))
    }
}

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
        let is_on_disk = self.source.backend.capabilities().writes_directly;
        for some in targets.chunks(if is_on_disk { usize::MAX } else { TARGETS_PER_QUESTION }) {
            let (backend, some, viewer) = (self.source.backend.clone(), some.to_vec(), viewer.clone());
            events.extend(SideThread::start(move || backend.get(&some, &viewer)).wait()?);
        }
        Ok(events)
    }

    /// Puts the calendar's label before an error. If the calendar may not be read, the message is replaced, since it
    /// may name a file and so reveal an event.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let withheld = Error {
            is_outage: error.is_outage,
            ..Error::new(error.kind, "it could not be read; `calendar-mcp-server doctor` says why")
        };
        let shown = if self.access >= Access::Read { error } else { withheld };
        shown.about(&self.label)
    }
}

/// An occurrence, with where it is.
pub(crate) type Resolved<'c, 'a> = (&'c VisibleCalendar<'a>, Locator, Event);

fn about_id(error: Error, id: &str) -> Error {
    error.about(format!("id {:?}", id.chars().take(64).collect::<String>()))
}

impl<'a> Catalog<'a> {
    fn locate(&self, id: &str) -> Result<(&VisibleCalendar<'a>, Locator)> {
        if self.settings.tasks && crate::access::id::TaskId::decode(id).is_some() {
            return Err(Error::invalid("this is a task's id").hinting(Hint::TreatAsTask));
        }
        let parsed = EventId::decode(id).ok_or_else(Error::no_such_event)?;
        let calendar = self.by_digest(parsed.calendar, ItemKinds::Events)?;
        Ok((calendar, parsed.locator(&calendar.calendar.id)))
    }

    pub(crate) fn resolve(&self, id: &str) -> Result<Resolved<'_, 'a>> {
        self.resolve_all(&[id]).pop().ok_or_else(Error::internal)?
    }

    pub(crate) fn resolve_or_from_copy(
        &self,
        id: &str,
        warnings: &mut Vec<String>,
    ) -> Result<(&VisibleCalendar<'a>, Event)> {
        let (calendar, locator) = self.locate(id).map_err(|error| about_id(error, id))?;
        let from_copy = |copy: &dyn model::Backend| {
            let found = copy.get(std::slice::from_ref(&locator), &self.settings.zone)?.pop().flatten();
            found.filter(|it| !self.withholds(calendar, &it.occurrence)).ok_or_else(Error::no_such_event)
        };
        Ok((calendar, self.or_from_copy(calendar, self.resolve(id).map(|(.., event)| event), warnings, from_copy)?))
    }

    /// In order. Neighbours in one calendar are fetched together, and the answer ends with the first such group that fails.
    pub(crate) fn resolve_all(&self, ids: &[&str]) -> Vec<Result<Resolved<'_, 'a>>> {
        let located: Vec<_> = ids.iter().map(|id| (*id, self.locate(id))).collect();
        let calendar_of =
            |it: &Result<(&VisibleCalendar<'_>, _)>| it.as_ref().ok().map(|(calendar, _)| calendar.digest);
        let mut all = Vec::new();
        for group in located.chunk_by(|a, b| calendar_of(&a.1) == calendar_of(&b.1)) {
            let locators: Vec<_> = group.iter().filter_map(|(_, it)| Some(it.as_ref().ok()?.1.clone())).collect();
            let found = match &group[0] {
                (_, Ok((calendar, _))) => calendar
                    .get(locators.clone(), &self.settings.zone)
                    .map(|it| (*calendar, it))
                    .map_err(|error| calendar.explain(error)),
                (id, Err(error)) => Err(about_id(error.clone(), id)),
            };
            let Ok((calendar, events)) = found.map_err(|error| all.push(Err(error))) else { break };
            for (((id, _), locator), event) in group.iter().zip(locators).zip(events) {
                let event = event.filter(|it| !self.withholds(calendar, &it.occurrence));
                let event = event.ok_or_else(|| about_id(Error::no_such_event(), id));
                all.push(event.map(|event| (calendar, Locator { slot: event.occurrence.slot, ..locator }, event)));
            }
        }
        all
    }
}

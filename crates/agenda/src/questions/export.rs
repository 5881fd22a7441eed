//! Calendars as one iCalendar file.

use model::{Error, Result};

use super::Questions;
use crate::access::Access;
use crate::sources::need::Need;

#[derive(Debug)]
pub struct Exported {
    pub bytes: Vec<u8>,
    pub count: usize,
    pub tasks: usize,
    pub warnings: Vec<String>,
}

impl Questions<'_> {
    /// Fails rather than give an incomplete copy, except for what the access rules withhold.
    pub fn export(&self, calendars: &[String]) -> Result<Exported> {
        let catalog = self.catalog(&Need::named(calendars).with_tasks(true))?;
        if calendars.is_empty()
            && catalog.failures.iter().chain(&catalog.failures_of_lists).any(|failure| failure.error.is_some())
        {
            return Err(Error::unavailable(format!(
                "the export would be incomplete: {}. Name the calendars to export",
                catalog.warnings().join("; ")
            )));
        }
        let (readable, busy): (Vec<_>, Vec<_>) =
            catalog.select(calendars)?.into_iter().partition(|calendar| calendar.access >= Access::Read);
        let mut warnings: Vec<_> = busy
            .iter()
            .map(|calendar| format!("{} is left out, since the access rules show it only as busy", calendar.label))
            .collect();
        if readable.is_empty() {
            return Err(Error::refused(
                "no calendar may be read in full, so there is nothing to export. See [access] in the config",
            ));
        }
        let mut documents = Vec::new();
        for calendar in readable {
            let exported = calendar.source.backend.export(&calendar.calendar.id);
            for document in exported.map_err(|error| calendar.explain(error).about("the export would be incomplete"))? {
                let series =
                    (!catalog.unreadable.is_empty()).then(|| ical::read(&document[..].into(), &[]).ok()).flatten();
                let series = series.map(|it| it.series).unwrap_or_default();
                let mut marked = series.iter().filter(|it| it.is_marked()).filter_map(|it| it.instance(None));
                let is_withheld =
                    marked.any(|it| catalog.withholds(calendar, &it.occurrence(&calendar.calendar.id, self.zone())));
                documents.extend((!is_withheld).then_some(document));
            }
        }
        let joined = ical::transfer::join(&documents, !self.settings.hide_private, self.settings.tasks)?;
        if joined.private_left_out > 0 {
            warnings.push(format!(
                "{} private event(s) or task(s) are left out, since private_events is \"busy\"",
                joined.private_left_out
            ));
        }
        Ok(Exported { bytes: joined.bytes, count: joined.count, tasks: joined.tasks, warnings })
    }
}

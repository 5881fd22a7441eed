//! Listing and getting events across all sources.

use std::sync::Arc;

use model::{Error, Query, Question, Result, Window};

use super::Questions;
use super::found::Found;
use super::tasks::FoundTasks;
use super::tasks::TaskQuery;
use crate::access::catalog::Catalog;
use crate::access::gate::FullEntry;
use crate::questions::gather::Gathered;
use crate::questions::last_list::Basis;
use crate::questions::overlaps;
use crate::questions::page::Ordered;
use crate::sources::need::{Need, Want};
use crate::times::schedule::Moment;

impl Questions<'_> {
    pub fn list(&self, window: &Window, calendars: &[String], in_detail: bool) -> Result<Found> {
        self.list_in(
            &self.catalog(&Need::named(calendars).or_copies())?.heeding(calendars)?,
            window,
            calendars,
            in_detail,
        )
    }

    /// As [`list`](Self::list), for a caller that shows it a page at a time.
    pub fn list_for_page(
        &self,
        window: &Window,
        calendars: &[String],
        in_detail: bool,
        is_first: bool,
    ) -> Result<Arc<Found>> {
        let catalog = self.catalog(&Need::named(calendars).repeated(!is_first).or_copies())?.heeding(calendars)?;
        let zone = model::zone::name(window.zone());
        let question = serde_json::json!([window.start(), window.end(), zone, calendars, in_detail]).to_string();
        let basis = Basis::of(question, &catalog, &catalog.select(calendars)?);
        if let Some(found) = basis.as_ref().filter(|_| !is_first).and_then(|basis| self.last_list.get(basis)) {
            return Ok(found);
        }
        let found = Arc::new(self.list_in(&catalog, window, calendars, in_detail)?);
        basis.into_iter().for_each(|basis| self.last_list.keep(basis, found.clone()));
        Ok(found)
    }

    /// With the open tasks that are due by the window's end, from the sources that need no new permission for that.
    pub fn list_with_tasks(
        &self,
        window: &Window,
        calendars: &[String],
        in_detail: bool,
    ) -> Result<(Found, FoundTasks)> {
        let catalog = self.catalog(&Need::named(calendars).with_tasks(true).or_copies())?.heeding(calendars)?;
        let query = TaskQuery {
            due_by: Some(Moment::Date(window.last())),
            calendars: calendars.to_vec(),
            ..TaskQuery::default()
        };
        let asked = catalog.ask_for_tasks(&query)?;
        let found = self.list_in(&catalog, window, calendars, in_detail)?;
        let mut tasks = catalog.gather_tasks(asked, &query, self.now());
        tasks.warnings.retain(|warning| !found.warnings.contains(warning));
        Ok((found, tasks))
    }

    fn list_in(&self, catalog: &Catalog<'_>, window: &Window, calendars: &[String], in_detail: bool) -> Result<Found> {
        let question = match in_detail {
            true => Question::Search(Box::new(Query::everything(window.clone(), self.now()))),
            false => Question::Occurrences(window.clone()),
        };
        let gathered = catalog.gather(&catalog.select(calendars)?, window.zone(), |_| question.clone())?;
        let warnings = [catalog.warnings(), gathered.warnings()].concat();
        let Gathered { mut entries, outages, shortfalls, floods, .. } = gathered;
        overlaps::mark(&mut entries, window.zone());
        let query = serde_json::json!([window.start(), window.end(), calendars]).to_string();
        let is_partial = catalog.has_failures() || [outages, shortfalls, floods].iter().any(|it| !it.is_empty());
        let ordered = Ordered::new(entries, window.zone(), &query, |entry| entry.inner.flood.into());
        Ok(Found { ordered, is_partial, zone: window.zone().clone(), warnings })
    }

    /// With its whole series as an iCalendar file.
    pub fn get_with_file(&self, id: &str) -> Result<(FullEntry, Vec<u8>)> {
        let catalog = self.catalog(&Need::reading(Vec::from_iter(Want::of_id(id))))?;
        let (calendar, locator, event) = catalog.resolve(id)?;
        let withheld = || Error::refused("the user's config shows this event, or a part of its series, only as busy");
        if !catalog.shows_text(calendar, event.any_private) {
            return Err(withheld());
        }
        let document =
            calendar.source.backend.document(&locator, self.zone()).map_err(|error| calendar.explain(error))?;
        let file =
            ical::transfer::join(&[document.ok_or_else(Error::no_such_event)?], !self.settings.hide_private, false)?;
        if file.count == 0 { Err(withheld()) } else { Ok((catalog.full_entry(calendar, &event), file.bytes)) }
    }

    /// With a warning if it comes from a copy.
    pub fn get(&self, id: &str) -> Result<(FullEntry, Vec<String>)> {
        let catalog = self.catalog(&Need::reading(Vec::from_iter(Want::of_id(id))).or_copies())?;
        let mut warnings = catalog.from_copies.clone();
        let (calendar, event) = catalog.resolve_or_from_copy(id, &mut warnings)?;
        Ok((catalog.full_entry(calendar, &event), warnings))
    }
}

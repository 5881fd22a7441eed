use jiff::tz::TimeZone;
use model::Result;

use super::page::{Ordered, Page, PageRequest};
use crate::access::gate::Entry;

/// The whole answer to a list, or as much of that to a search as one page needs.
#[derive(Debug)]
pub struct Found {
    pub(crate) ordered: Ordered<Entry>,
    pub(crate) zone: TimeZone,
    pub warnings: Vec<String>,
    /// Whether a source or a calendar did not answer, or a series was cut at the limit.
    pub is_partial: bool,
}

impl Found {
    pub fn total(&self) -> usize {
        self.ordered.total
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.ordered.entries.iter().map(|(_, entry)| entry)
    }

    pub fn page(&self, request: &PageRequest<'_, Entry>) -> Result<Page<Entry>> {
        let mut page = self.ordered.page(request)?;
        // Series that were cut at the limit are paged last, so that they do not bury other events. Within a page, time
        // order is restored.
        if page.entries.iter().any(|entry| entry.inner.flood) {
            page.entries.sort_by_key(|entry| (entry.times.instants(&self.zone).0, !entry.times.is_all_day()));
        }
        Ok(page)
    }
}

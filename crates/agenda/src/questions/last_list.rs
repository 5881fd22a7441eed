//! The most recent list, kept for a moment so that its later pages need not read every file again.
//!
//! A first page is always read afresh. A later page comes from here only while the calendars, their access and their
//! [landmarks](model::Backend::landmark) are unchanged. Changing the config builds a new agenda, which starts empty.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use model::lock;

use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::questions::found::Found;

/// No model asks for a page this soon after the first, and a program that does is still making one reading. A landmark
/// does not show a file that is edited in place, so any later page reads the files again.
const KEPT_FOR: Duration = Duration::from_secs(1);

/// Its label, access, colour, whether it is ignored, and its landmark.
type CalendarState = (String, Access, Option<String>, bool, SystemTime);

/// The cache key: everything that a list depends on and that can be checked without reading its events.
#[derive(PartialEq)]
pub struct Basis {
    question: String,
    calendars: Vec<CalendarState>,
}

impl Basis {
    /// `None` if the list must not be kept: a source has no landmark, the catalog has warnings, or private events are
    /// withheld. In the last case an event may have become private, which only reading it would reveal.
    pub fn of(question: String, catalog: &Catalog<'_>, selected: &[&VisibleCalendar<'_>]) -> Option<Self> {
        if catalog.settings.hide_private || !catalog.warnings().is_empty() {
            return None;
        }
        let state = |it: &&VisibleCalendar<'_>| {
            Some((
                it.label.clone(),
                it.access,
                it.calendar.color.clone(),
                it.ignored,
                it.source.backend.landmark(&it.calendar.id)?,
            ))
        };
        Some(Self { question, calendars: selected.iter().map(state).collect::<Option<_>>()? })
    }
}

#[derive(Default)]
pub struct LastList(Mutex<Option<(Basis, Instant, Arc<Found>)>>);

impl LastList {
    pub fn get(&self, basis: &Basis) -> Option<Arc<Found>> {
        let kept = lock(&self.0);
        kept.as_ref().filter(|(own, at, _)| own == basis && at.elapsed() < KEPT_FOR).map(|(.., found)| found.clone())
    }

    pub fn keep(&self, basis: Basis, found: Arc<Found>) {
        *lock(&self.0) = Some((basis, Instant::now(), found));
    }
}

//! The encrypted copies of remote calendars, which outlast a run and answer when their servers do not.

mod days;
mod documents;
mod key;
mod shelf;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use model::{Backend, Calendar, CalendarId, Capabilities, Context, Error, Occurrence, OfflineCopy, Window};

use self::days::Days;
use self::documents::Documents;
pub(crate) use self::shelf::Contents;
pub use self::shelf::Shelf;
use crate::IcalBackend;

fn absent() -> Error {
    Error::unavailable("there is no copy of it on this computer")
}

fn lacks_tasks() -> Error {
    Error::unavailable("its server does not answer, and its tasks are not in the copy on this computer")
}

/// Where the copies of one config's sources are.
#[derive(Clone, PartialEq)]
pub struct Copies(PathBuf);

impl Copies {
    pub fn of_config(root: &Path, config: &Path) -> Self {
        Self(root.join(shelf::name_for(&config.to_string_lossy())))
    }

    pub fn shelf(&self, source: &str) -> Arc<Shelf> {
        Arc::new(Shelf::new(self.0.join(shelf::name_for(source))))
    }

    pub fn erase(&self, source: &str) {
        shelf::erase(&self.0.join(shelf::name_for(source)));
    }

    /// By the sources' identities.
    pub fn erase_all_but(&self, sources: &[String]) {
        let names: Vec<_> = sources.iter().map(|source| shelf::name_for(source)).collect();
        let all = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        all.filter(|it| names.iter().all(|name| it.file_name() != **name)).for_each(|it| shelf::erase(&it.path()));
    }
}

struct Copy {
    shelf: Arc<Shelf>,
    backend: Arc<dyn Backend>,
    /// Present for a source that does not fill its shelf itself.
    days: Option<Arc<Days>>,
}

/// The copy on `shelf` of a source that has these `capabilities`.
pub fn copy(shelf: Arc<Shelf>, capabilities: Capabilities) -> Arc<dyn OfflineCopy> {
    let days = capabilities.names_items.then(|| Arc::new(Days::new(shelf.clone(), capabilities)));
    let backend: Arc<dyn Backend> = match days.clone() {
        Some(days) => days,
        None => Arc::new(IcalBackend::new(Documents::new(shelf.clone(), capabilities.kind), Vec::new())),
    };
    Arc::new(Copy { shelf, backend, days })
}

impl OfflineCopy for Copy {
    fn backend(&self) -> Arc<dyn Backend> {
        self.backend.clone()
    }

    fn keep_only(&self, all: Vec<Calendar>, kept: Vec<CalendarId>, now: Timestamp) {
        self.shelf.keep_only(all, kept, now);
    }

    fn erase(&self, calendar: &CalendarId) {
        self.shelf.erase(calendar);
    }

    fn has_key(&self) -> bool {
        key::cipher().is_some()
    }

    fn checked_at(&self, calendar: &CalendarId) -> Option<Timestamp> {
        self.shelf.checked_at(calendar)
    }

    fn before_a_write(&self) {
        self.shelf.before_a_write();
    }

    fn is_behind(&self, calendar: &CalendarId, seen: Option<(&Window, &[Occurrence])>, context: &Context) -> bool {
        self.days.as_ref().is_some_and(|days| days.is_behind(calendar, seen, context))
    }

    fn catch_up(&self, source: &dyn Backend, calendar: &CalendarId, context: &Context) {
        if !self.shelf.keeps(calendar) {
            return;
        }
        let today = context.zone.to_datetime(context.now).date();
        let outcome = match &self.days {
            Some(days) => days.catch_up(source, calendar, today, context),
            // Any list makes such a source store all of the calendar.
            None => source.occurrences(calendar, &Window::new(today, today, context.zone.clone())).map(drop),
        };
        if let Err(error) = outcome {
            tracing::debug!(error = ?error.kind, "a copy could not be brought up to date");
        }
    }
}

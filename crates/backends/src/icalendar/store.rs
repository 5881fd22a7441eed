use std::time::SystemTime;

use model::{Calendar, CalendarId, Result, SourceKind};

/// Holds iCalendar documents by name, and knows nothing of what is in them.
pub trait Store: Send + Sync {
    fn kind(&self) -> SourceKind;

    fn calendars(&self) -> Result<Vec<Calendar>>;

    fn list(&self, calendar: &CalendarId) -> Result<Vec<Entry>>;

    /// `None` if there is no such document.
    fn read(&self, calendar: &CalendarId, name: &str) -> Result<Option<Vec<u8>>>;

    /// Creates, replaces or removes a document, provided that it is still `before`.
    fn swap(&self, calendar: &CalendarId, name: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Result<()>;

    fn add_calendar(&self, name: &str) -> Result<CalendarId>;

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()>;

    fn tidy(&self, _calendar: &CalendarId) -> Result<()> {
        Ok(())
    }
}

pub struct Entry {
    pub name: String,
    /// `None` if the store cannot vouch for it, so that it is read again. An error concerns this document alone.
    pub version: Result<Option<Version>>,
}

/// Equal versions of a document have equal bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Version {
    Stamp { modified: SystemTime, changed: SystemTime, size: u64, file_id: u64 },
}

//! What is kept between two jobs for Outlook, for both its appointments and its tasks.

use std::rc::Rc;
use std::time::Instant;

use ical::series_data::SeriesData;
use model::{Calendar, CalendarId, Error, ItemKinds, Occurrence, RequestContext, Result, Warning, Window};

use super::automation::{Host, Object, patiently};
use super::connection::Connection;
use super::folder_ids;
use super::folders;
use super::folders::Known;
use super::listing::Days;

pub struct Outlook<H> {
    pub(super) host: H,
    pub(super) application: Option<Object>,
    pub(super) connection: Option<Rc<Connection>>,
    pub(super) folders: Option<Known>,
    pub(super) last_loaded: Option<Loaded>,
}

/// The series that was loaded last. It is reused within the same request, until something is written.
pub(super) struct Loaded {
    pub calendar: CalendarId,
    pub key: String,
    pub asked: Instant,
    pub series: SeriesData,
}

impl<H: Host> Outlook<H> {
    pub fn new(host: H) -> Self {
        Self { host, application: None, connection: None, folders: None, last_loaded: None }
    }

    pub(super) fn connection(&self) -> Rc<Connection> {
        self.connection.clone().expect("begin runs before every job")
    }

    pub(super) fn for_writing(&mut self) -> Rc<Connection> {
        self.last_loaded = None;
        self.connection()
    }

    /// Starting an Outlook that is not in use would open its wizard, or the new Outlook.
    pub(super) fn start(&self) -> Result<Object> {
        let installation = self.host.installation();
        match installation.obstacle().filter(|_| !installation.is_classic_running) {
            Some(obstacle) => Err(Error::unavailable(obstacle)),
            None => Ok(patiently(|| self.host.connect())?),
        }
    }

    pub(super) fn folders_for(&mut self, holds: ItemKinds) -> Result<Vec<Calendar>> {
        let outlook = self.connection();
        if let Some(known) = &mut self.folders
            && outlook.isolate(known.is_current(&outlook, holds))?.unwrap_or(false)
        {
            return known.calendars(holds);
        }
        // The walk goes on even if its request times out, so that the next request can use the result.
        self.folders.insert(RequestContext::current().shielded().run(|| Known::walk(&outlook))?).calendars(holds)
    }

    /// `kind` is an `OlDefaultFolders`.
    pub(super) fn add_folder(&mut self, name: &str, kind: i32, beside: Option<&CalendarId>) -> Result<CalendarId> {
        self.folders = None;
        let session = &self.for_writing().session;
        let parent =
            beside.map_or_else(|| folders::default_folder(session, kind), |id| folder_ids::open(session, id))?;
        folder_ids::id_of(&parent.object("Folders")?.object_with("Add", &[name.into(), kind.into()])?)
    }

    pub(super) fn failure(&self, calendar: &CalendarId) -> Option<String> {
        self.folders.as_ref()?.failure(calendar)
    }

    pub(super) fn list(
        &self,
        calendar: &CalendarId,
        window: &Window,
        list: impl FnOnce(&Connection, &Days) -> Result<Vec<Occurrence>>,
    ) -> Result<Vec<Occurrence>> {
        let Some(text) = self.failure(calendar) else { return list(&self.connection(), &Days::of(window, &self.host)) };
        self.connection().warn(Warning { text, private: false });
        Ok(Vec::new())
    }
}

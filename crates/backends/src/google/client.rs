//! One job's way to the account, and the requests that several jobs share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use jiff::tz::TimeZone;
use model::{CalendarId, Result, Warning, When};

use super::event::Defaults;
use super::series::Series;
use super::wire::Event;
use crate::net::Request;
use crate::net::api::{Api, Resource};
use crate::provider::{Address, KnownSeries, PROVISIONAL};

const PAGE_SIZE: &str = "2500";

pub struct Google {
    pub(super) api: Api,
    pub(super) known: Arc<Known>,
    /// What this job has loaded, by key. Writes name the versions in it.
    pub(super) loaded: HashMap<String, Series>,
    pub(super) warnings: Vec<Warning>,
    pub(super) shortfall: Option<String>,
}

/// What earlier jobs have learned.
#[derive(Default)]
pub struct Known {
    /// From the last list of calendars, with which every call begins.
    pub defaults: Mutex<HashMap<CalendarId, Defaults>>,
    pub series: KnownSeries,
    pub subtasks: super::tasks::KnownSubtasks,
}

/// We choose a new event's id, so that its creation can be looked up, even after a crash, and never doubles.
pub fn id_of(key: &str) -> String {
    key.strip_prefix(PROVISIONAL).map_or(key.to_owned(), |uuid| uuid.replace('-', ""))
}

impl Google {
    pub fn new(api: Api, known: Arc<Known>) -> Self {
        Self { api, known, loaded: HashMap::new(), warnings: Vec::new(), shortfall: None }
    }

    pub(super) fn events(&self, calendar: &CalendarId) -> Request {
        self.api.request("GET", &["calendars", calendar, "events"]).query("maxResults", PAGE_SIZE)
    }

    pub(super) fn at(&self, method: &'static str, calendar: &CalendarId, id: &str) -> Request {
        self.api.request(method, &["calendars", calendar, "events", id])
    }

    /// The event with this id, even if it is deleted.
    pub(super) fn stored(&self, calendar: &CalendarId, id: &str) -> Result<Option<Event>> {
        self.api.resource(&self.at("GET", calendar, id), id)
    }

    /// The request for the occurrence that was due at `original`.
    pub(super) fn instance(&self, calendar: &CalendarId, series: &str, original: &When) -> Request {
        let start = match original {
            When::Date(date) => date.to_string(),
            _ => original.instant(&TimeZone::UTC).to_string(),
        };
        self.api.request("GET", &["calendars", calendar, "events", series, "instances"]).query("originalStart", &start)
    }

    /// The event's own resource, unless it is deleted, and those of its edited and deleted occurrences.
    pub(super) fn resources(&self, Address { calendar, key }: Address<'_>) -> Result<Option<(Event, Vec<Event>)>> {
        let id = id_of(key);
        let by_uid = |uid: &str| {
            self.api.list::<Event>(&self.events(calendar).query("iCalUID", uid).query("showDeleted", "true"))
        };
        let mut related = self.known.series.uid(&id).map(|uid| by_uid(&uid)).transpose()?.unwrap_or_default();
        let master = match related.iter().position(|stored| stored.id == id) {
            Some(index) => related.swap_remove(index),
            None => {
                let Some(master) = self.stored(calendar, &id)? else { return Ok(None) };
                if let Some(uid) = master.uid.as_ref().filter(|_| master.recurrence.is_some()) {
                    self.known.series.note(&id, uid);
                    related = by_uid(uid)?;
                }
                master
            }
        };
        related.retain(|stored| stored.recurring_event_id.as_ref() == Some(&id));
        Ok((!master.is_deleted()).then_some((master, related)))
    }
}

//! A store's calendars as they were last parsed, brought up to date whenever they are asked for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use model::{CalendarId, Error, RequestContext, Result, SideThread};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::parsed::ParsedCalendar;
use super::store::{Need, Store};
use crate::lock;

#[derive(Default)]
struct Known {
    parsed: Arc<ParsedCalendar>,
    /// When its store was asked.
    asked: Option<Instant>,
}

#[derive(Default)]
pub struct Cache {
    /// One thread at a time refreshes a calendar, so that calls which come together parse it once.
    calendars: Mutex<HashMap<CalendarId, Arc<Mutex<Known>>>>,
    last_write: Mutex<Option<Instant>>,
    /// Each source has its own pool, so that a disk that hangs ties up no other source's threads.
    readers: OnceLock<Result<Arc<ThreadPool>>>,
}

impl Cache {
    /// The calendar as it is now, or at least what `need` is about. A disk is listed once in a request.
    pub fn current<S: Store>(
        &self,
        store: &Arc<S>,
        calendar: &CalendarId,
        need: Need<'_>,
        me: Vec<String>,
    ) -> Result<Arc<ParsedCalendar>> {
        let slot = lock(&self.calendars).entry(calendar.clone()).or_default().clone();
        if !store.traits().is_on_disk {
            let mut known = lock(&slot);
            known.parsed = known.parsed.refreshed(&**store, calendar, need, &me)?;
            return Ok(known.parsed.clone());
        }
        let last_write = *lock(&self.last_write);
        let is_fresh = move |known: &Known| {
            known.asked.is_some_and(|asked| RequestContext::current().is_fresh(asked)) && known.asked > last_write
        };
        if let Some(known) = slot.try_lock().ok().filter(|known| is_fresh(known)) {
            return Ok(known.parsed.clone());
        }
        let (readers, store, calendar) = (self.readers()?, store.clone(), calendar.clone());
        let refresh = move || {
            let (mut known, context) = (lock(&slot), RequestContext::current());
            if !is_fresh(&known) {
                let (asked, earlier) = (Some(Instant::now()), &known.parsed);
                let parsed =
                    readers.install(|| context.run(|| earlier.refreshed(&*store, &calendar, Need::All, &me)))?;
                *known = Known { parsed, asked };
            }
            Ok(known.parsed.clone())
        };
        SideThread::start(refresh).wait()
    }

    pub fn note_write(&self) {
        *lock(&self.last_write) = Some(Instant::now());
    }

    fn readers(&self) -> Result<Arc<ThreadPool>> {
        let start = || {
            ThreadPoolBuilder::new()
                .build()
                .map_err(|error| Error::unavailable(format!("cannot start a thread: {error}")))
        };
        self.readers.get_or_init(|| start().map(Arc::new)).clone()
    }
}

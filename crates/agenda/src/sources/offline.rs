//! Where the copies of remote sources meet the access rules, and when they may answer.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use model::{Backend, Calendar, CalendarId, Context, Error, Listing, RequestContext, Result, SideThread, Window};

use super::Source;
use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::settings::Settings;

/// How long an answer waits for a copy to catch up, which then goes on by itself.
const CATCHING_UP: Duration = Duration::from_secs(1);

fn age_in_words(age: SignedDuration) -> String {
    let (count, unit) = match age.as_mins().max(0) {
        minutes @ ..120 => (minutes, "minute"),
        minutes @ ..2_880 => (minutes / 60, "hour"),
        minutes => (minutes / 1_440, "day"),
    };
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

/// `why` the copy of `subject` answers, which the server confirmed `at` that time.
pub(super) fn warning(subject: &str, why: &Error, at: Timestamp, now: Timestamp, settings: &Settings) -> String {
    let (when, age) = (settings.zone.to_datetime(at).strftime("%F %R"), age_in_words(at.duration_until(now)));
    format!(
        "{subject}: this is the copy on this computer from {when}, {age} old, and later changes are missing. Nothing there can be changed now, since {why}"
    )
}

impl Source {
    /// The calendars of its copy, under today's rules. A hidden one's copy is erased on the way.
    pub(crate) fn copied_calendars(&self, settings: &Settings) -> Option<Vec<Calendar>> {
        let offline = self.offline.as_ref()?;
        let all = offline.stand_in.backend.calendars().ok()?;
        let hidden =
            all.iter().filter(|it| VisibleCalendar::new(self, (*it).clone(), settings).access == Access::Hidden);
        hidden.for_each(|it| offline.copy.erase(&it.id));
        Some(all)
    }
}

impl<'a> Catalog<'a> {
    /// Tells the copy of a source that has just answered which calendars it may hold.
    pub(super) fn permit_copies(&self, source: &Source) {
        let Some(offline) = &source.offline else { return };
        let is_its_own = |it: &&VisibleCalendar<'_>| std::ptr::eq(it.source, source) && !it.calendar.id.is_task_list();
        let all = self.calendars.iter().chain(&self.hidden).filter(is_its_own).map(|it| it.calendar.clone());
        let kept = self.calendars.iter().filter(is_its_own).map(|it| it.calendar.id.clone());
        offline.copy.keep_only(all.collect(), kept.collect(), self.now);
    }

    /// For a source that has given its calendars and then fails: its copy's answer with a warning, if the call takes one.
    pub(crate) fn or_from_copy<T>(
        &self,
        calendar: &VisibleCalendar<'_>,
        answer: Result<T>,
        warnings: &mut Vec<String>,
        ask: impl Fn(&dyn Backend) -> Result<T>,
    ) -> Result<T> {
        answer.or_else(|error| {
            let offline = calendar.source.offline.as_ref().filter(|_| self.takes_copies && error.is_outage);
            let mut from_copy = || {
                let (backend, at) = (&*offline?.stand_in.backend, offline?.copy.checked_at(&calendar.calendar.id)?);
                let answer = backend.calendars().ok().and_then(|_| ask(backend).ok())?;
                let why = if calendar.access >= Access::Read {
                    error.clone()
                } else {
                    Error::outage("its server does not answer")
                };
                warnings.push(warning(&calendar.label, &why, at, self.now, self.settings));
                Some(answer)
            };
            from_copy().ok_or(error)
        })
    }

    /// Brings up to date the copies that lists have shown to be behind. A search has no `window`, and shows nothing.
    pub(crate) fn catch_up<'l>(
        &self,
        listed: impl Iterator<Item = (&'l VisibleCalendar<'a>, Option<&'l Window>, &'l Listing)>,
    ) where
        'a: 'l,
    {
        let start = |(calendar, window, listing): (&VisibleCalendar<'_>, Option<&Window>, &Listing)| {
            let (copy, seen) =
                (&calendar.source.offline.as_ref()?.copy, window.map(|it| (it, &listing.occurrences[..])));
            copy.is_behind(&calendar.calendar.id, seen, &self.context()).then(|| self.start_catching_up(calendar))?
        };
        let started: Vec<_> = listed.filter_map(start).map(|work| work.waiting_at_most(CATCHING_UP)).collect();
        // One that is not done in time is no fault of this call's.
        started.into_iter().for_each(|work| drop(work.wait()));
    }

    /// Only a process that is about to end waits for it. `written` has the identities of sources.
    pub(crate) fn catch_up_after_a_write(&self, written: &HashSet<(String, CalendarId)>) {
        let remote = self.calendars.iter().filter(|it| it.source.offline.is_some() && it.calendar.holds.events());
        let touched = remote.filter(|it| written.contains(&(it.source.identity.clone(), it.calendar.id.clone())));
        let started: Vec<_> =
            touched.filter_map(|it| Some((it.source.offline.as_ref()?, self.start_catching_up(it)?))).collect();
        started.into_iter().filter(|(offline, _)| !offline.outlasts_calls).for_each(|(_, work)| drop(work.wait()));
    }

    fn start_catching_up(&self, calendar: &VisibleCalendar<'_>) -> Option<SideThread<()>> {
        let (copy, id) = (Arc::clone(&calendar.source.offline.as_ref()?.copy), calendar.calendar.id.clone());
        let (source, context) = (calendar.source.backend.clone(), self.context());
        let work = move || {
            copy.catch_up(&*source, &id, &context);
            Ok(())
        };
        Some(RequestContext::current().renewed().shielded().run(|| SideThread::start(work)))
    }

    fn context(&self) -> Context {
        Context { now: self.now, zone: self.settings.zone.clone() }
    }
}

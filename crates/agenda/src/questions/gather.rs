//! Asks many calendars at once, and merges their answers.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Once};

use jiff::tz::TimeZone;
use model::{
    Backend, Error, Listing, MAX_OCCURRENCES_PER_SERIES, Question, RequestContext, Result, SideThread, Window,
};

use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::Entry;
use crate::access::sighting::Sighting;
use crate::links::Link;
use crate::sources::BRIEF_WAIT;

/// More would crowd the events out of a result.
const MAX_FLOODS_NAMED: usize = 8;

pub(crate) struct Gathered<T = Entry> {
    pub entries: Vec<T>,
    /// Calendars that did not answer.
    pub outages: Vec<String>,
    /// Calendars that answered for only some of the days.
    pub shortfalls: Vec<String>,
    /// Series that were cut at the limit.
    pub floods: Vec<String>,
    /// Problems with single events, and the ages of copies.
    pub flaws: Vec<String>,
}

impl<T> Gathered<T> {
    pub fn warnings(&self) -> Vec<String> {
        [&self.outages[..], &self.shortfalls, &self.floods, &self.flaws].concat()
    }
}

impl<'a> Catalog<'a> {
    pub(crate) fn occurrences(&self, calendars: &[&VisibleCalendar<'a>], window: &Window) -> Result<Gathered> {
        self.gather(calendars, window.zone(), |_| Question::Occurrences(window.clone()))
    }

    pub(crate) fn gather(
        &self,
        calendars: &[&VisibleCalendar<'a>],
        viewer: &TimeZone,
        question_for: impl Fn(&dyn Backend) -> Question,
    ) -> Result<Gathered> {
        let Gathered { entries, outages, shortfalls, floods, flaws } =
            self.sightings(calendars, viewer, question_for)?;
        let entries = entries.into_iter().map(|it| self.entry_of(&it, viewer)).collect();
        Ok(Gathered { entries, outages, shortfalls, floods, flaws })
    }

    /// Keeps the copies of the calendars that have answered up to date, and lets those of the others answer.
    fn with_copies(
        &self,
        calendars: &[&VisibleCalendar<'a>],
        answers: Vec<Result<Listing>>,
        question_for: impl Fn(&dyn Backend) -> Question,
    ) -> (Vec<Result<Listing>>, Vec<String>) {
        let remote = calendars.iter().zip(&answers).filter(|(it, _)| self.takes_copies && it.source.offline.is_some());
        let listed =
            remote.filter_map(|(it, answer)| Some((*it, question_for(&*it.source.backend), answer.as_ref().ok()?)));
        let listed: Vec<_> = listed.collect();
        self.catch_up(listed.iter().map(|(calendar, question, listing)| (*calendar, question.whole_days(), *listing)));
        let mut warnings = Vec::new();
        let or_from_copy = |(calendar, answer): (&&VisibleCalendar<'_>, _)| {
            self.or_from_copy(calendar, answer, &mut warnings, |copy| {
                question_for(copy).ask(copy, &calendar.calendar.id)
            })
        };
        (calendars.iter().zip(answers).map(or_from_copy).collect(), warnings)
    }

    /// Fails only if every calendar does: an outage must never look like a free day.
    pub(crate) fn sightings<'c>(
        &self,
        calendars: &[&'c VisibleCalendar<'a>],
        viewer: &TimeZone,
        question_for: impl Fn(&dyn Backend) -> Question,
    ) -> Result<Gathered<Sighting<'c>>> {
        // A writable copy comes first, so that it is the one kept of an event that two sources hold.
        let mut calendars: Vec<_> = calendars.iter().copied().filter(|it| it.calendar.holds.events()).collect();
        calendars.sort_by_key(|calendar| (std::cmp::Reverse(calendar.access), !calendar.calendar.writable));
        let mut by_source: HashMap<_, (Once, Vec<_>)> = HashMap::new();
        for calendar in &calendars {
            let (_, ids) = by_source.entry(calendar.source.identity.clone()).or_insert((Once::new(), Vec::new()));
            ids.push(calendar.calendar.id.clone());
        }
        let by_source = Arc::new(by_source);
        let ask = |calendar: &&VisibleCalendar<'_>| {
            let (backend, id) = (calendar.source.backend.clone(), calendar.calendar.id.clone());
            let (question, source, by_source) =
                (question_for(&*backend), calendar.source.identity.clone(), by_source.clone());
            let start = || {
                SideThread::start(move || {
                    let (announced, all) = &by_source[&source];
                    announced.call_once(|| backend.prepare(all, &question));
                    question.ask(&*backend, &id)
                })
            };
            match self.needs(&calendar.source.identity) {
                true => start(),
                false => RequestContext::current().shielded().run(start).waiting_at_most(BRIEF_WAIT),
            }
        };
        let answers: Vec<_> = calendars.iter().map(ask).collect::<Vec<_>>().into_iter().map(SideThread::wait).collect();
        let (answers, from_copies) = self.with_copies(&calendars, answers, &question_for);
        let heard = calendars.iter().zip(&answers).filter(|(calendar, answer)| answer.is_ok() && !calendar.ignored);
        let heard: HashSet<_> = heard.map(|(calendar, _)| calendar.digest).collect();
        let entries: Vec<Sighting<'c>> =
            Vec::with_capacity(answers.iter().flatten().map(|it| it.occurrences.len()).sum());
        let (outages, shortfalls, floods) = Default::default();
        let mut gathered = Gathered { entries, outages, shortfalls, floods, flaws: from_copies };
        let mut causes = Vec::new();
        let mut first_seen = HashMap::new();
        let several_sources = calendars.iter().any(|calendar| !std::ptr::eq(calendar.source, calendars[0].source));
        for (calendar, answer) in calendars.iter().zip(answers) {
            let listing = match answer {
                Ok(listing) => listing,
                Err(error) => {
                    causes.push(calendar.explain(error).message);
                    continue;
                }
            };
            let mut floods: HashMap<_, _> = listing.cut.iter().map(|series| (series, None)).collect();
            for occurrence in listing.occurrences.into_iter().filter(|it| !self.withholds(calendar, it)) {
                let flood = floods.get_mut(&occurrence.series);
                let link = self.link_of(calendar, &occurrence);
                // Busy entries are not merged, since a missing one would tell which event it is.
                let identity = (several_sources && self.shows_text(calendar, occurrence.summary.private)).then(|| {
                    let original = occurrence.slot.ok_or_else(|| occurrence.times.instants(viewer).0);
                    (occurrence.uid.as_ref().unwrap_or(&occurrence.series).clone(), original)
                });
                let mut sighting = self.sighting(calendar, occurrence);
                if matches!(link, Some(Link::Copy { from, .. }) if heard.contains(&from)) {
                    sighting.silence_as_echo();
                }
                if let Some(title) = flood {
                    sighting.is_flood = true;
                    title.get_or_insert_with(|| sighting.title().to_owned());
                }
                let first = identity.map(|it| *first_seen.entry(it).or_insert(gathered.entries.len()));
                match first.and_then(|at| gathered.entries.get_mut(at)) {
                    Some(kept) if !std::ptr::eq(kept.calendar.source, calendar.source) => kept.merge(&sighting),
                    _ => gathered.entries.push(sighting),
                }
            }
            gathered.shortfalls.extend(listing.shortfall.map(|why| format!("{}: {why}", calendar.label)));
            gathered.floods.extend(listing.cut.iter().take(MAX_FLOODS_NAMED).map(|series| {
                let title = floods[series].as_ref().map_or("a series".to_owned(), |title| format!("{:?}", title.chars().take(80).collect::<String>()));
                format!(
                    "{}: {title} repeats too often and was cut at {MAX_OCCURRENCES_PER_SERIES} occurrences; other events come first in the pages",
                    calendar.label
                )
            }));
            gathered.flaws.extend(self.data_warnings(calendar, listing.warnings));
        }
        if !causes.is_empty() && causes.len() == calendars.len() {
            return Err(Error::unavailable(format!("no calendar could be read: {}", causes.join("; "))));
        }
        gathered.outages = causes.into_iter().map(|cause| format!("{cause}; its events are missing")).collect();
        Ok(gathered)
    }
}

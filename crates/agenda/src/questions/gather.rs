//! Asks many calendars at once, and merges their answers.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Once};

use jiff::tz::TimeZone;
use model::{
    Backend, Error, Listing, MAX_OCCURRENCES_PER_SERIES, Occurrence, Question, RequestContext, Result, SideThread,
    Window,
};

use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::{CountedEvent, Entry};
use crate::access::id::EventId;
use crate::links::Link;
use crate::questions::overlaps;
use crate::sources::BRIEF_WAIT;

/// What is known of an occurrence only beside the others.
#[derive(Clone, Copy)]
struct Standing {
    /// Whether its series was cut at the limit.
    is_flood: bool,
    /// Whether it is a mirror's copy of what another of the calendars has told itself.
    is_echo: bool,
}

/// Part of the flaw about a series with too many occurrences.
pub(crate) const WAS_CUT: &str = "repeats too often and was cut at";

pub(crate) struct Gathered<T = Entry> {
    pub entries: Vec<T>,
    /// Calendars that did not answer.
    pub outages: Vec<String>,
    /// Problems with single events.
    pub flaws: Vec<String>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn occurrences(&self, calendars: &[&VisibleCalendar<'a>], window: &Window) -> Result<Gathered> {
        self.gather(calendars, window.zone(), |_| Question::Occurrences(window.clone()))
    }

    pub(crate) fn counted_events<'c>(
        &self,
        calendars: &[&'c VisibleCalendar<'a>],
        window: &Window,
    ) -> Result<Gathered<CountedEvent<'c>>> {
        let question = |_: &dyn Backend| Question::Occurrences(window.clone());
        self.gather_as(
            calendars,
            window.zone(),
            question,
            |calendar, it, standing| (!standing.is_echo).then(|| self.counted_event(calendar, it)),
            |_, _| {},
        )
    }

    /// The ids of the events that overlap another. Little is kept of each event, since the window may be years long.
    pub(crate) fn overlapping(&self, calendars: &[&VisibleCalendar<'a>], window: &Window) -> Result<HashSet<EventId>> {
        let make = |calendar, occurrence: &Occurrence, standing: Standing| {
            let Entry { id, times, inner, .. } = self.entry(calendar, occurrence, window.zone());
            Some((id.map(|_| inner.id), times, inner.seems_to_block && !standing.is_echo))
        };
        let question = |_: &dyn Backend| Question::Occurrences(window.clone());
        let events =
            self.gather_as(calendars, window.zone(), question, make, |(.., kept), (.., twin)| *kept |= twin)?.entries;
        let taken = events.iter().map(|(_, times, seems_to_block)| seems_to_block.then_some(*times));
        Ok(overlaps::find(taken, window.zone()).into_iter().filter_map(|index| events[index].0).collect())
    }

    pub(crate) fn gather(
        &self,
        calendars: &[&VisibleCalendar<'a>],
        viewer: &TimeZone,
        question_for: impl Fn(&dyn Backend) -> Question,
    ) -> Result<Gathered> {
        let make = |calendar, occurrence: &Occurrence, Standing { is_flood, is_echo }| {
            let mut entry = self.entry(calendar, occurrence, viewer);
            entry.inner.flood = is_flood;
            entry.inner.blocks_time &= !is_echo;
            entry.inner.seems_to_block &= !is_echo;
            Some(entry)
        };
        self.gather_as(calendars, viewer, question_for, make, |kept, twin| {
            kept.inner.blocks_time |= twin.inner.blocks_time;
            kept.inner.seems_to_block |= twin.inner.seems_to_block;
        })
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

    /// Fails only if every calendar does: an outage must never look like a free day. `merge` gets the copies of an event that two sources hold.
    fn gather_as<'c, T>(
        &self,
        calendars: &[&'c VisibleCalendar<'a>],
        viewer: &TimeZone,
        question_for: impl Fn(&dyn Backend) -> Question,
        make: impl Fn(&'c VisibleCalendar<'a>, &Occurrence, Standing) -> Option<T>,
        merge: impl Fn(&mut T, T),
    ) -> Result<Gathered<T>> {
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
        let mut gathered = Gathered { entries: Vec::new(), outages: Vec::new(), flaws: from_copies };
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
            gathered.entries.reserve(listing.occurrences.len());
            for occurrence in listing.occurrences.iter().filter(|it| !self.withholds(calendar, it)) {
                let flood = floods.get_mut(&occurrence.series);
                let link = self.link_of(calendar, occurrence);
                let is_echo = matches!(link, Some(Link::Copy { from, .. }) if heard.contains(&from));
                let Some(entry) = make(calendar, occurrence, Standing { is_flood: flood.is_some(), is_echo }) else {
                    continue;
                };
                if let Some(title) = flood {
                    title.get_or_insert_with(|| self.entry(calendar, occurrence, viewer).title);
                }
                // Busy entries are not merged, since a missing one would tell which event it is.
                if several_sources && self.shows_text(calendar, occurrence.summary.private) {
                    let original = occurrence.slot.ok_or_else(|| occurrence.times.instants(viewer).0);
                    let (source, kept) = *first_seen
                        .entry((occurrence.uid.as_ref().unwrap_or(&occurrence.series).clone(), original))
                        .or_insert((calendar.source, gathered.entries.len()));
                    if !std::ptr::eq(source, calendar.source) {
                        merge(&mut gathered.entries[kept], entry);
                        continue;
                    }
                }
                gathered.entries.push(entry);
            }
            gathered.flaws.extend(listing.cut.iter().take(8).map(|series| {
                let title = floods[series].as_ref().map_or("a series".to_owned(), |title| format!("{:?}", title.chars().take(80).collect::<String>()));
                format!(
                    "{}: {title} {WAS_CUT} {MAX_OCCURRENCES_PER_SERIES} occurrences; other events come first in the pages",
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

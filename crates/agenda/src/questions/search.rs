//! Searching all sources, by words and by filters.

use std::collections::HashMap;

use jiff::civil::Date;
use model::{Error, Filter, Query, Question, Result, Summary, Tense, Times, Window, zone};

use super::{Questions, clashes};
use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::Entry;
use crate::access::sighting::Sighting;
use crate::questions::found::Found;
use crate::questions::page::{self, Ordered};
use crate::questions::sieve::Sieve;
use crate::sources::need::Need;

/// How far a search reaches, each way, where it has to have an end.
pub(super) const SEARCH_DAYS: i64 = 731;
pub(crate) const ASK_WITH_DATES: &str = "; give start_date and end_date for other dates";
/// The longest span in which every occurrence is gone through for a count or a total.
pub(crate) const COUNTED_DAYS: i64 = 3 * 366;

/// Each takes a request to a provider.
const MAX_SERIES_LOOKED_UP: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct SearchRequest {
    pub text: Option<String>,
    pub filter: Filter,
    pub sieve: Sieve,
    pub first: Option<Date>,
    pub last: Option<Date>,
    /// Whether a series appears with every occurrence, and not only with its nearest.
    pub expand: bool,
    pub in_detail: bool,
    pub calendars: Vec<String>,
}

/// The matches that may be read, in no order.
pub(crate) struct Matches<'c> {
    pub query: Query,
    pub sightings: Vec<Sighting<'c>>,
    pub warnings: Vec<String>,
    /// Those of the warnings which say that matches may be missing, since a source failed or answered in part.
    pub shortfalls: Vec<String>,
}

impl SearchRequest {
    /// Whether it would find every event.
    pub fn is_empty(&self) -> bool {
        let has_dates = self.first.or(self.last).is_some();
        self.text.is_none()
            && self.filter.is_empty()
            && self.sieve.is_empty()
            && !has_dates
            && self.calendars.is_empty()
    }

    /// Whether a series is shown with every occurrence. Each has overlaps of its own.
    pub fn expands(&self) -> bool {
        self.expand || self.sieve.overlaps == Some(true)
    }

    /// Overlaps are with events in any calendar.
    pub(super) fn need(&self) -> Need {
        if self.sieve.overlaps.is_some() { Need::ALL } else { Need::named(&self.calendars) }
    }

    /// What a cursor is tied to.
    fn identity(&self) -> String {
        let Filter { with, tense, category, needs_reply, changed_since, kind, awaits_replies, .. } = &self.filter;
        let filter =
            (with, tense.map(|tense| tense == Tense::Past), category, needs_reply, changed_since, kind, awaits_replies);
        let sieve = format!("{:?}", self.sieve);
        serde_json::json!([self.text, filter, sieve, self.first, self.last, self.expand, self.calendars]).to_string()
    }

    /// Its first and last day, as far as it has them.
    pub(super) fn days(&self, today: Date) -> (Option<Date>, Option<Date>) {
        match self.filter.tense {
            Some(Tense::Past) => (self.first, Some(self.last.map_or(today, |last| last.min(today)))),
            Some(Tense::Future) => (Some(self.first.map_or(today, |first| first.max(today))), self.last),
            None => (self.first, self.last),
        }
    }
}

impl Questions<'_> {
    /// Nearest to today first, unless it is expanded: that is in time order. The past is always latest first.
    ///
    /// Only the page of up to `limit` entries at `cursor` can be cut from the answer.
    pub fn search(&self, request: &SearchRequest, cursor: Option<&str>, limit: usize) -> Result<Found> {
        let (request, need) = (&SearchRequest { expand: request.expands(), ..request.clone() }, request.need());
        let catalog = self.catalog(&need.or_copies())?.heeding(&request.calendars)?;
        let selected = catalog.select(&request.calendars)?;
        let (first, last) = request.days(self.today());
        let counts = first.zip(last).is_some_and(|(first, last)| zone::days_between(first, last) <= COUNTED_DAYS);
        let expands = request.expand || counts || request.sieve.judges_each_occurrence();
        let mut matches = self.matches(&catalog, &selected, request, expands)?;
        catalog.sift(&mut matches, request, &selected)?;
        let Matches { query, sightings, mut warnings, shortfalls } = matches;

        let rank = |times: Times| match (request.filter.tense, query.distance(&times)) {
            (Some(Tense::Past), _) => -times.instants(self.zone()).0.as_second(),
            _ if request.expand => 0,
            (_, (days, is_past)) => days * 2 + i64::from(is_past),
        };
        let shown: Box<dyn Iterator<Item = _>> = match request.expand {
            true => Box::new((0..sightings.len()).map(|at| (at, None))),
            false => Box::new(
                nearest_of_each_series(&sightings, |times| (rank(times), times.instants(self.zone()))).into_iter(),
            ),
        };
        let with_key = |(at, count): (usize, _)| {
            let entry = catalog.entry_of(&sightings[at], self.zone());
            (page::key_of(&entry, rank(entry.times), self.zone()), (at, count))
        };
        let ordered = Ordered::for_page(shown.map(with_key), &request.identity(), cursor, limit)?;
        let mut on_page: Vec<_> = ordered.entries.iter().map(|(_, (at, _))| sightings[*at].clone()).collect();
        drop(sightings);
        let more = self.add_clashes(&catalog, &selected, request, &mut on_page)?;
        warnings.extend(Vec::from_iter(more.into_iter().filter(|it| !warnings.contains(it))));

        let mut entries: Vec<_> = on_page.iter().map(|it| catalog.entry_of(it, self.zone())).collect();
        for (entry, (_, (_, count))) in entries.iter_mut().zip(&ordered.entries) {
            let count = count.filter(|_| counts && entry.repeats && !entry.inner.flood);
            let summary =
                Summary { title: entry.title.clone(), location: entry.location.clone(), ..Summary::default() };
            entry
                .brief
                .iter_mut()
                .for_each(|it| (it.matched, it.occurrences) = (query.matched(&summary, &it.details), count));
        }
        if request.filter.changed_since.is_some() {
            warnings.extend(self.add_skipped_dates(&catalog, &mut entries));
            warnings.push("events that were deleted or cancelled leave no trace here; the list of changes has those made through this server".to_owned());
        }
        if let Some(pattern) = request.filter.with.as_ref().filter(|_| ordered.total == 0) {
            warnings.push(self.whether_known(&catalog, pattern)?);
        }
        let ordered = ordered.holding(entries);
        Ok(Found { ordered, is_partial: !shortfalls.is_empty(), zone: self.zone().clone(), warnings })
    }

    /// Before the request's sieve. Unless it `expands`, a series has at least its nearest.
    pub(crate) fn matches<'a, 'c>(
        &self,
        catalog: &Catalog<'a>,
        calendars: &[&'c VisibleCalendar<'a>],
        request: &SearchRequest,
        expands: bool,
    ) -> Result<Matches<'c>> {
        if let Some((first, last)) = request.first.zip(request.last).filter(|(first, last)| first > last) {
            return Err(Error::invalid(format!("end_date {last} is before start_date {first}. Swap them")));
        }
        let (all_time, today) = (Window::all_time(self.zone().clone()), self.today());
        let (first, last) = request.days(today);
        let within = |from, to| Window::new(first.unwrap_or(from), last.unwrap_or(to), self.zone().clone());
        let range = within(all_time.first(), all_time.last());
        if range.first() > range.last() {
            return Err(Error::invalid("`when` contradicts start_date or end_date. Leave one of them out"));
        }
        let middle = today.clamp(range.first(), range.last());
        let bounded = within(zone::add_days(middle, -SEARCH_DAYS), zone::add_days(middle, SEARCH_DAYS));
        let mut query = Query::everything(range, self.now());
        (query.filter, query.expands, query.include_private) =
            (request.filter.clone(), expands, !self.settings.hide_private);
        let query = request.text.iter().try_fold(query, |query, text| query.with_words(text))?;

        let readable: Vec<_> = calendars.iter().copied().filter(|calendar| calendar.access >= Access::Read).collect();
        let is_bounded = |backend: &dyn model::Backend| expands || backend.capabilities().needs_window;
        let mut reaches: Vec<_> = readable
            .iter()
            .filter(|calendar| is_bounded(&*calendar.source.backend) && first.and(last).is_none())
            .map(|calendar| {
                let (name, from, to) = (&calendar.source.name, bounded.first(), bounded.last());
                format!("{name} was searched from {from} to {to} only{ASK_WITH_DATES}")
            })
            .collect();
        reaches.dedup();
        let gathered = catalog.sightings(&readable, self.zone(), |backend| {
            let mut query = query.clone();
            if is_bounded(backend) {
                query.range = bounded.clone();
            }
            Question::Search(query.into())
        })?;
        let warnings = [catalog.warnings(), reaches, gathered.warnings()].concat();
        let (mut sightings, gaps) = (gathered.entries, [gathered.outages, gathered.shortfalls, gathered.floods]);
        sightings.retain(|it| {
            let is_unanswered = |summary: &Summary| summary.needs_reply && !it.calendar.calendar.is_someone_elses;
            it.summary().is_some_and(|own| is_unanswered(own) || !query.filter.needs_reply) && query.admits(&it.times())
        });
        Ok(Matches { query, sightings, warnings, shortfalls: catalog.failure_texts().chain(gaps.concat()).collect() })
    }

    /// Skipping a date changes its whole series, which is then found by another date. So each series says what it skips.
    /// Returns a warning if that fails.
    fn add_skipped_dates(&self, catalog: &Catalog<'_>, matches: &mut [Entry]) -> Option<String> {
        let mut skipped = HashMap::new();
        for entry in matches.iter_mut().filter(|entry| entry.repeats) {
            let series = entry.series();
            if !skipped.contains_key(&series) && skipped.len() < MAX_SERIES_LOOKED_UP {
                match catalog.resolve(entry.id.as_deref().unwrap_or_default()) {
                    Ok((calendar, _, event)) => {
                        skipped.insert(series, catalog.full_entry(calendar, &event).skipped_dates)
                    }
                    Err(error) => return Some(format!("the dates that the series skip are not known: {error}")),
                };
            }
            entry.brief.iter_mut().for_each(|it| it.skipped_dates = skipped.get(&series).cloned().unwrap_or_default());
        }
        None
    }

    /// Adds to the matches of a page what the sieve has not found out about their overlaps. Returns warnings.
    fn add_clashes<'a>(
        &self,
        catalog: &Catalog<'a>,
        selected: &[&VisibleCalendar<'a>],
        request: &SearchRequest,
        matches: &mut [Sighting<'_>],
    ) -> Result<Vec<String>> {
        let all = catalog.blocking_calendars();
        match request.sieve.overlaps {
            Some(true) if !clashes::is_costly(&all) => catalog.find_clashes(matches, &all, true),
            Some(_) => Ok(Vec::new()),
            None => {
                let blocking: Vec<_> = selected.iter().copied().filter(|calendar| !calendar.ignored).collect();
                let is_for_words = request.filter.is_empty() && !request.expand && !request.in_detail;
                let is_slow = blocking.iter().any(|it| it.source.backend.capabilities().lists_slowly);
                Ok(match is_for_words && is_slow && !matches.is_empty() {
                    true => vec!["overlaps are not marked here; the filter overlaps finds them".to_owned()],
                    false => catalog.mark_clashes(matches, &blocking, self.today()),
                })
            }
        }
    }
}

/// For each series, the position of the sighting that is least by `distance`, and how many it has.
fn nearest_of_each_series<K: Ord>(
    sightings: &[Sighting<'_>],
    distance: impl Fn(Times) -> K,
) -> Vec<(usize, Option<usize>)> {
    let mut nearest = HashMap::new();
    for (at, sighting) in sightings.iter().enumerate() {
        let (best, count) = nearest.entry(sighting.series()).or_insert((at, 0));
        *count += 1;
        if *best != at && distance(sighting.times()) < distance(sightings[*best].times()) {
            *best = at;
        }
    }
    nearest.into_values().map(|(at, count)| (at, Some(count))).collect()
}

impl Catalog<'_> {
    /// A warning if a source does not say which attendee is the user. `what` names the things that cannot be worked out
    /// without that.
    pub(crate) fn warning_of_unknown_user(&self, calendars: &[&VisibleCalendar<'_>], what: &str) -> Option<String> {
        let mut telling = calendars.iter().filter(|it| it.access >= Access::Read && !it.calendar.is_unused);
        let blind = telling.find(|it| !it.source.backend.knows_user(&it.calendar.id))?;
        Some(format!(
            "{} does not say which attendee is the user, so its {what} cannot be identified. \
             The user can set `addresses` in the config",
            blind.source.name
        ))
    }
}

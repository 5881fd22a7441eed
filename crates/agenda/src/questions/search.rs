//! Searching all sources, by words and by filters.

use std::collections::{HashMap, HashSet};

use jiff::civil::Date;
use model::{Error, Filter, Query, Question, Result, Summary, Tense, Warning, Window, zone};

use super::Questions;
use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::Entry;
use crate::questions::found::Found;
use crate::questions::gather::{Gathered, WAS_CUT};
use crate::questions::page::Ordered;
use crate::questions::sieve::Sieve;
use crate::sources::need::Need;

/// How far a search reaches, each way, where it has to have an end.
pub(super) const SEARCH_DAYS: i64 = 731;
pub(crate) const ASK_WITH_DATES: &str = "; give start_date and end_date for other dates";
/// The longest span in which every occurrence is gone through for a count or a total.
pub(crate) const COUNTED_DAYS: i64 = 3 * 366;
/// The range of days, counted from today, in which matches are checked for overlaps: first where listing is cheap, then
/// where it is costly.
const OVERLAP_DAYS: [(i64, i64); 2] = [(-366, 366), (0, 45)];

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
pub(crate) struct Matches {
    pub query: Query,
    pub entries: Vec<Entry>,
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
    pub fn search(&self, request: &SearchRequest) -> Result<Found> {
        let (request, need) = (&SearchRequest { expand: request.expands(), ..request.clone() }, request.need());
        let catalog = self.catalog(&need.or_copies())?.heeding(&request.calendars)?;
        let selected = catalog.select(&request.calendars)?;
        let (first, last) = request.days(self.today());
        let counts = first.zip(last).is_some_and(|(first, last)| zone::days_between(first, last) <= COUNTED_DAYS);
        let expands = request.expand || counts || request.sieve.judges_each_occurrence();
        let mut matches = self.matches(&catalog, &selected, request, expands)?;
        catalog.sift(&mut matches, request, &selected)?;
        let Matches { query, mut entries, mut warnings, shortfalls } = matches;

        let mut per_series: HashMap<_, usize> = HashMap::new();

        entries.iter().for_each(|entry| *per_series.entry(entry.series()).or_default() += 1);
        let rank = |entry: &Entry| match (request.filter.tense, query.distance(&entry.times)) {
            (Some(Tense::Past), _) => -entry.times.instants(self.zone()).0.as_second(),
            _ if request.expand => 0,
            (_, (days, is_past)) => days * 2 + i64::from(is_past),
        };
        if !request.expand {
            let mut seen = HashSet::new();
            entries.sort_by_cached_key(|entry| (rank(entry), entry.times.instants(self.zone())));
            entries.retain(|entry| seen.insert(entry.series()));
        }
        for entry in &mut entries {
            let count =
                (counts && !request.expand && entry.repeats && !entry.inner.flood).then(|| per_series[&entry.series()]);
            let summary =
                Summary { title: entry.title.clone(), location: entry.location.clone(), ..Summary::default() };
            entry
                .brief
                .iter_mut()
                .for_each(|it| (it.matched, it.occurrences) = (query.matched(&summary, &it.details), count));
        }
        if request.sieve.overlaps.is_none() {
            warnings.extend(self.look_up_overlaps(&catalog, &selected, request, &mut entries));
        }
        if request.filter.changed_since.is_some() {
            warnings.extend(self.add_skipped_dates(&catalog, &mut entries));
            warnings.push("events that were deleted or cancelled leave no trace here; the list of changes has those made through this server".to_owned());
        }
        if let Some(pattern) = request.filter.with.as_ref().filter(|_| entries.is_empty()) {
            warnings.push(self.whether_known(&catalog, pattern)?);
        }
        let ordered = Ordered::new(entries, self.zone(), &request.identity(), rank);
        Ok(Found { ordered, is_partial: !shortfalls.is_empty(), zone: self.zone().clone(), warnings })
    }

    /// Before the request's sieve. Unless it `expands`, a series has at least its nearest.
    pub(crate) fn matches<'a>(
        &self,
        catalog: &Catalog<'a>,
        calendars: &[&VisibleCalendar<'a>],
        request: &SearchRequest,
        expands: bool,
    ) -> Result<Matches> {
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
        let Gathered { mut entries, outages, flaws } = catalog.gather(&readable, self.zone(), |backend| {
            let mut query = query.clone();
            if is_bounded(backend) {
                query.range = bounded.clone();
            }
            Question::Search(query.into())
        })?;
        entries
            .retain(|it| it.id.is_some() && query.admits(&it.times) && (it.needs_reply || !query.filter.needs_reply));
        let is_shortfall = |flaw: &&String| flaw.contains(Warning::SHORTFALL) || flaw.contains(WAS_CUT);
        let shortfalls =
            catalog.failure_texts().chain(outages.iter().chain(flaws.iter().filter(is_shortfall)).cloned()).collect();
        Ok(Matches { query, entries, warnings: [catalog.warnings(), outages, reaches, flaws].concat(), shortfalls })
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

    /// Marks the matches that overlap other events, by listing their days. Returns a warning if that fails.
    fn look_up_overlaps<'a>(
        &self,
        catalog: &Catalog<'a>,
        calendars: &[&VisibleCalendar<'a>],
        request: &SearchRequest,
        matches: &mut [Entry],
    ) -> Vec<String> {
        let blocking: Vec<_> = calendars.iter().copied().filter(|calendar| !calendar.ignored).collect();
        let is_costly = blocking.iter().any(|calendar| calendar.source.backend.capabilities().needs_window);
        // With such a source, listing would double the cost, which is too much for a plain search for words.
        if is_costly && request.filter.is_empty() && !request.expand && !request.in_detail {
            return Vec::new();
        }
        let (back, ahead) = OVERLAP_DAYS[usize::from(is_costly)];
        let reach = zone::add_days(self.today(), back)..=zone::add_days(self.today(), ahead);
        let days = matches.iter().filter(|entry| entry.inner.seems_to_block).map(|entry| entry.times.days(self.zone()));
        let span = days.filter(|(first, _)| reach.contains(first)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let Some((first, last)) = span else { return Vec::new() };
        match catalog.overlapping(&blocking, &Window::new(first, last.min(*reach.end()), self.zone().clone())) {
            Ok(ids) => {
                matches.iter_mut().for_each(|entry| entry.overlaps = ids.contains(&entry.inner.id));
                Vec::new()
            }
            Err(error) => vec![format!("overlaps were not checked: {error}")],
        }
    }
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

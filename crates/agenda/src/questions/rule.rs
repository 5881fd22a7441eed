//! From a filter and a change to the requests that make this change to every match.

use std::collections::{BTreeMap, HashSet};

use jiff::civil::Date;
use model::{Error, RequestContext, Result, Scope, Tense, Window, zone};

use super::Questions;
use super::rule_series::{Run, SeriesMatches};
use super::search::{Matches, SEARCH_DAYS, SearchRequest};
use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::Entry;
use crate::access::sighting::Sighting;
use crate::write::{Consent, EventChange, Operation, Replacement, Request, Response, TextField, Update};

const MAX_MATCHES: usize = 10_000;

pub struct ChangeByRule {
    pub search: SearchRequest,
    pub change: EventChange,
    /// For the invitations among the matches, in place of `change`.
    pub response: Option<Response>,
    /// Where it is absent, a series is changed as one as far as its occurrences match.
    pub scope: Option<Scope>,
    pub consent: Consent,
}

#[derive(Default)]
pub struct Selection {
    pub requests: Vec<Request>,
    /// The match that each request is about.
    pub entries: Vec<Entry>,
    /// How many events, single occurrences and runs of a series match.
    pub count: usize,
    pub warnings: Vec<String>,
}

impl ChangeByRule {
    /// The change for one match, or why it is left as it is.
    fn change_for(&self, entry: &Entry, calendar: &VisibleCalendar<'_>) -> Result<EventChange, String> {
        let can_answer = entry.inner.is_invitation && calendar.source.backend.capabilities().can_reply;
        let lacks_text = |update: &Update| match &update.replacement {
            Some(Replacement { field, from, .. }) if (Update { replacement: None, ..update.clone() }).is_empty() => {
                match field {
                    TextField::Title => !entry.title.contains(from),
                    TextField::Location => !entry.location.contains(from),
                    // A search may have only the beginning of these.
                    TextField::Notes | TextField::Url => false,
                }
            }
            _ => false,
        };
        let shifts_by_hours = |update: &Update| update.schedule.shift_minutes.is_some_and(|it| it % (24 * 60) != 0);
        match (&self.change, &self.response) {
            _ if calendar.access < Access::Write => Err(format!("in {}, which cannot be changed", calendar.label)),
            _ if calendar.ignored => {
                Err(format!("in {}, which counts as the user's only if calendars names it", calendar.label))
            }
            _ if entry.is_copy => Err("that are a mirror's copies, which follow their originals".to_owned()),
            (_, Some(response)) if can_answer => Ok(EventChange::Respond(response.clone())),
            (EventChange::Respond(_), _) if !entry.inner.is_invitation => Err("that are no invitations".to_owned()),
            (EventChange::Update(update), _) if lacks_text(update) => {
                Err("that lack the text to replace, in just this spelling".to_owned())
            }
            (EventChange::Update(update), _) if shifts_by_hours(update) && entry.times.is_all_day() => {
                Err("that are all-day".to_owned())
            }
            (change, _) => Ok(change.clone()),
        }
    }
}

impl Questions<'_> {
    /// Fails unless the matches are known in full.
    pub fn select(&self, rule: &ChangeByRule) -> Result<Selection> {
        RequestContext::current().preliminary().run(|| {
            let (mut search, today) = (rule.search.clone(), self.today());
            if search.first.is_none() && search.last.is_none_or(|last| last >= today) {
                search.filter.tense.get_or_insert(Tense::Future);
            }
            let catalog = self.catalog(&search.need())?.heeding(&search.calendars)?;
            catalog.preferences()?;
            let (selected, (first, last)) = (catalog.select(&search.calendars)?, search.days(today));
            let horizon = last.unwrap_or(zone::add_days(first.unwrap_or(today).max(today), SEARCH_DAYS));
            let mut matches = self.every_match(&catalog, &selected, &search, horizon)?;
            catalog.sift(&mut matches, &search, &selected)?;
            if !matches.shortfalls.is_empty() {
                return Err(Error::unavailable(format!(
                    "nothing was changed, because the matches are not known in full: {}. Try again, or narrow where",
                    matches.shortfalls.join("; ")
                )));
            }
            self.requests_for(&catalog, rule, matches, horizon, last.is_none())
        })
    }

    /// Every matching occurrence up to `horizon`. If the search has no end, also each later event and series.
    fn every_match<'a, 'c>(
        &self,
        catalog: &Catalog<'a>,
        calendars: &[&'c VisibleCalendar<'a>],
        search: &SearchRequest,
        horizon: Date,
    ) -> Result<Matches<'c>> {
        let (by_date, whole): (Vec<_>, Vec<_>) =
            calendars.iter().partition(|it| it.source.backend.capabilities().needs_window);
        let first = search.first.unwrap_or(Window::all_time(self.zone().clone()).first());
        let mut parts = vec![self.matches(
            catalog,
            &whole,
            &SearchRequest { first: Some(first), last: Some(horizon), ..search.clone() },
            true,
        )?];
        if search.days(self.today()).1.is_none() {
            let later = SearchRequest { first: Some(zone::add_days(horizon, 1)), ..search.clone() };
            let (mut later, known): (_, HashSet<_>) = (
                self.matches(catalog, &whole, &later, false)?,
                parts[0].sightings.iter().map(Sighting::series).collect(),
            );
            later.sightings.retain(|it| !known.contains(&it.series()));
            parts.push(later);
        }
        let mut all = self.matches(catalog, &by_date, search, true)?;
        for mut part in parts {
            // The longer list stays where it is, so that it is not in memory twice.
            if part.sightings.len() > all.sightings.len() {
                std::mem::swap(&mut part.sightings, &mut all.sightings);
            }
            all.sightings.extend(part.sightings);
            for (known, more) in [(&mut all.warnings, part.warnings), (&mut all.shortfalls, part.shortfalls)] {
                more.into_iter().for_each(|text| known.extend((!known.contains(&text)).then_some(text)));
            }
        }
        Ok(all)
    }

    fn requests_for(
        &self,
        catalog: &Catalog<'_>,
        rule: &ChangeByRule,
        Matches { mut sightings, warnings, .. }: Matches<'_>,
        horizon: Date,
        is_open: bool,
    ) -> Result<Selection> {
        let (mut selection, mut left_out) =
            (Selection { warnings, ..Selection::default() }, BTreeMap::<_, HashSet<_>>::new());
        sightings.sort_unstable_by_key(|it| (it.series(), it.slot()));
        // Within one series, an occurrence may be an invitation while the others are not.
        let by_change = |series: &[Sighting<'_>]| {
            let mut parts = BTreeMap::<_, (_, Vec<_>)>::new();
            for sighting in series {
                let entry = catalog.entry_of(sighting, self.zone());
                match rule.change_for(&entry, sighting.calendar) {
                    Ok(change) => parts
                        .entry(matches!(change, EventChange::Respond(_)))
                        .or_insert((change, Vec::new()))
                        .1
                        .push(entry),
                    Err(why) => _ = left_out.entry(why).or_default().insert(entry.series()),
                }
            }
            parts.into_values()
        };
        let mut all = Vec::new();
        for (change, entries) in sightings.chunk_by(|a, b| a.series() == b.series()).flat_map(by_change) {
            RequestContext::current().check()?;
            let depends_on_others = rule.search.sieve.overlaps.is_some();
            let series =
                SeriesMatches { catalog, entries, change, horizon, is_open, depends_on_others, now: self.now() };
            let runs = series.runs(rule.scope, &mut selection.warnings)?;
            selection.count += runs.iter().filter(|run| !run.is_correction).count();
            if selection.count > MAX_MATCHES {
                return Err(Error::invalid(format!("over {MAX_MATCHES} events match. Narrow where, such as by dates")));
            }
            all.push(runs);
        }
        selection
            .warnings
            .extend(left_out.iter().map(|(why, all)| format!("left as they are: {} match(es) {why}", all.len())));
        all.sort_by_key(|runs| runs.first().map(|run| run.entry.times.instants(self.zone())));
        for Run { entry, scope, change, .. } in all.into_iter().flatten() {
            let operation = Operation::ChangeEvent { id: entry.id.clone().unwrap_or_default(), scope, change };
            selection.requests.push(Request { operation, consent: rule.consent });
            selection.entries.push(entry);
        }
        Ok(selection)
    }
}

//! Finding changes, from the newest on.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::{Error, RequestContext, Result, fold};

use super::entries::{self, Recorded};
use super::summary::{ChangeSummary, Changes, HistoryEntry, HistoryQuery};
use crate::access::catalog::Catalog;
use crate::access::changes::Whereabouts;
use crate::journal::{Action, Actor, ChangeId, Header, MAX_NOTES, Shortfall, Stage};
use crate::shared::Shared;
use crate::sources::need::{Need, Want};

/// How many of a change's entries are shown in a list of changes.
const ENTRIES_SHOWN: usize = 3;

pub struct History<'a> {
    shared: &'a Shared,
}

type Pick<'s> =
    dyn for<'c> Fn(&'c Catalog<'c>, ChangeId, &Header, &Whereabouts) -> Result<Option<Vec<HistoryEntry>>> + 's;

/// Which changes to find.
struct Search<'s> {
    limit: usize,
    /// Given a change, and whether all of it that could be is undone.
    is_wanted: &'s dyn Fn(ChangeId, &Header, bool) -> bool,
    /// The entries to show of a change that may be read. `None` leaves it out.
    pick: &'s Pick<'s>,
}

/// The sources that a search has to hear from.
#[derive(Default)]
struct Involved {
    sources: BTreeSet<String>,
    has_tasks: bool,
}

fn foreign_cursor(cursor: &str) -> Error {
    Error::invalid(format!("the cursor {cursor:.80?} does not belong to this query. Leave it out to begin again"))
}

impl<'a> History<'a> {
    pub(crate) fn new(shared: &'a Shared) -> Self {
        Self { shared }
    }

    pub fn changes(&self, query: &HistoryQuery) -> Result<Changes> {
        let words: Vec<_> =
            fold(query.words.as_deref().unwrap_or_default()).split_whitespace().map(str::to_owned).collect();
        if let Some(change) = &query.change {
            return self.one(change, &words, query);
        }
        let after = query
            .cursor
            .as_deref()
            .map(|text| ChangeId::parse(text).ok_or_else(|| foreign_cursor(text)))
            .transpose()?;
        let is_wanted = |id, _: &Header, _| after.is_none_or(|after| id < after);
        let (mut found, _) = self.find(&Search {
            limit: query.limit + 1,
            is_wanted: &is_wanted,
            pick: &|catalog, id, header, whereabouts| self.first_entries(catalog, id, header, &words, whereabouts),
        })?;
        found.has_more = found.changes.len() > query.limit;
        found.changes.truncate(query.limit);
        Ok(found)
    }

    /// What a bare `undo` at the terminal takes back. Undos are passed over, so that repeating it walks back.
    /// With it comes the number of later changes that were passed over because they may not be seen.
    pub fn latest_standing_change(&self) -> Result<(Option<String>, usize)> {
        let stands = |_, header: &Header, is_undone: bool| {
            let is_made =
                header.interruption.is_none_or(|how| matches!(how.shortfall, Shortfall::Doubled | Shortfall::Partial));
            header.action != Action::Undo && !is_undone && is_made
        };
        let search = Search {
            limit: 1,
            is_wanted: &stands,
            // Imports are made at the terminal, so their private events are no secret there.
            pick: &|catalog, id, header, whereabouts| match header.action {
                Action::Import => Ok(Some(Vec::new())),
                _ => self.first_entries(catalog, id, header, &[], whereabouts),
            },
        };
        // As one request, in which each calendar is listed once.
        let (found, passed_over) = RequestContext::current().run(|| self.find(&search))?;
        Ok((found.changes.into_iter().next().map(|change| change.id), passed_over))
    }

    /// One change with a page of its entries.
    fn one(&self, change: &str, words: &[String], query: &HistoryQuery) -> Result<Changes> {
        let place = |text: &str| text.trim().strip_prefix(change.trim())?.strip_prefix('.')?.parse().ok();
        let skipped = query.cursor.as_deref().map_or(Ok(0), |text| place(text).ok_or_else(|| foreign_cursor(text)))?;
        let (mut found, _) = self.find(&Search {
            limit: 1,
            is_wanted: &|id, _, _| Some(id) == ChangeId::parse(change),
            pick: &|catalog, id, header, whereabouts| {
                if self.first_entries(catalog, id, header, &[], whereabouts)?.is_none() {
                    return Ok(None);
                }
                let all = self.all_entries(catalog, id)?.into_iter().filter(|entry| entry.has_words(words));
                let visible = all.filter(|entry| catalog.may_show_note(&entry.note, whereabouts));
                let page = visible.enumerate().skip(skipped).take(query.limit + 1);
                Ok(Some(page.map(|(at, entry)| entries::shown(catalog, entry, format!("{id}.{}", at + 1))).collect()))
            },
        })?;
        let Some(ChangeSummary { entries, .. }) = found.changes.first_mut() else {
            return Err(crate::journal::no_such_change(change, self.shared.settings.hide_private, &found.warnings));
        };
        found.has_more = entries.len() > query.limit;
        entries.truncate(query.limit);
        Ok(found)
    }

    fn all_entries<'c>(&self, catalog: &'c Catalog<'c>, id: ChangeId) -> Result<Vec<Recorded>> {
        let journal = &self.shared.journal;
        let record =
            journal.read(Stage::Done, id)?.map_or_else(|| journal.read(Stage::Pending, id), |it| Ok(Some(it)))?;
        record.map_or(Ok(Vec::new()), |record| entries::traced(catalog, &record))
    }

    /// The first entries that have `words`. `None` if none has, or if the change may not be shown.
    fn first_entries<'c>(
        &self,
        catalog: &'c Catalog<'c>,
        id: ChangeId,
        header: &Header,
        words: &[String],
        whereabouts: &Whereabouts,
    ) -> Result<Option<Vec<HistoryEntry>>> {
        // Version 1 does not say whether its steps hold anything private.
        let may_hold_private =
            || self.shared.journal.read(Stage::Done, id).ok().flatten().is_none_or(|it| it.is_private());
        if catalog.had_private(header)
            || (catalog.settings.hide_private && header.private.is_none() && may_hold_private())
        {
            return Ok(None);
        }
        let may_show = |entry: &Recorded| catalog.may_show_note(&entry.note, whereabouts);
        let noted = || entries::noted(catalog, header).filter(|entry| catalog.settings.tasks || !entry.note.is_task);
        let mut first: Vec<_> = noted().take(ENTRIES_SHOWN).collect();
        if !words.is_empty() {
            let is_whole = header.events.len() >= header.count && header.events.len() < MAX_NOTES;
            let all = if is_whole { noted().collect() } else { self.all_entries(catalog, id)? };
            let matching: Vec<_> =
                all.into_iter().filter(|it| it.has_words(words) && may_show(it)).take(ENTRIES_SHOWN).collect();
            let mut names = header.calendar_steps.iter().flat_map(|step| step.before.iter().chain(&step.after));
            let is_found =
                !matching.is_empty() || names.any(|look| words.iter().all(|word| fold(&look.name).contains(word)));
            if !is_found || !first.iter().all(may_show) {
                return Ok(None);
            }
            first = matching;
        } else if !first.iter().all(may_show) {
            return Ok(None);
        }
        Ok(Some(first.into_iter().map(|entry| entries::shown(catalog, entry, String::new())).collect()))
    }

    /// Newest first, and without those of mirrors. An interrupted change that is still pending is included once part of
    /// it is known to have happened.
    fn headers(&self) -> Result<impl Iterator<Item = Result<(ChangeId, Header)>>> {
        let (now, journal) = (self.shared.now(), &self.shared.journal);
        let staged = |stage| Ok::<_, Error>(journal.ids(stage)?.into_iter().map(move |id| (id, stage)));
        let all: BTreeMap<_, _> = staged(Stage::Pending)?.chain(staged(Stage::Done)?).collect();
        let kept = all.into_iter().rev().filter(move |(id, _)| !journal.has_expired(*id, now));
        let all = kept.filter_map(|(id, stage)| match (stage, journal.header(stage, id)) {
            (Stage::Done, header) => header.transpose().map(|header| Ok((id, header?))),
            // Its errors are reported where it is settled.
            (Stage::Pending, header) => {
                let has_landed =
                    |header: &Header| header.interruption.is_some_and(|how| how.shortfall != Shortfall::Unconfirmed);
                header.ok().flatten().filter(has_landed).map(|header| Ok((id, header)))
            }
        });
        Ok(all.filter(|it| !it.as_ref().is_ok_and(|(_, header)| header.actor == Actor::Mirror)))
    }

    /// Adds what a change needs, and returns whether that is more than before.
    fn involve(&self, involved: &mut Involved, header: &Header) -> bool {
        let known = header.sources().into_iter().filter(|source| self.shared.sources.backend(source).is_ok());
        let before = (involved.sources.len(), involved.has_tasks);
        involved.sources.extend(known.map(str::to_owned));
        involved.has_tasks |= header.has_tasks;
        before != (involved.sources.len(), involved.has_tasks)
    }

    /// With the number of wanted changes that were left out on the way, which a client must not learn. Only the sources
    /// that these records name are waited for.
    fn find(&self, search: &Search<'_>) -> Result<(Changes, usize)> {
        RequestContext::current().wait_for_turn(None)?;
        let (mut involved, journal) = (Involved::default(), &self.shared.journal);
        let pending =
            journal.ids(Stage::Pending)?.into_iter().filter_map(|id| journal.header(Stage::Pending, id).ok()?);
        for header in pending.chain(self.headers()?.flatten().take(search.limit).map(|(_, header)| header)) {
            self.involve(&mut involved, &header);
        }

        'with_more_sources: loop {
            let wants = involved.sources.iter().cloned().map(Want::Source).collect();
            let catalog = self.shared.catalog(&Need::reading(wants).with_tasks(involved.has_tasks))?;
            let (mut found, mut passed_over) = (Changes { warnings: catalog.warnings(), ..Changes::default() }, 0);
            let (mut standing_undos, mut whereabouts) = (HashMap::new(), Whereabouts::default());
            for next in self.headers()? {
                let Ok((id, header)) = next.map_err(|error| found.warnings.push(error.message)) else { continue };
                let (undone_by, has_rest): (Option<(String, bool)>, _) = standing_undos.remove(&id.to_string()).unzip();
                for undone in header.undoes.iter().filter(|_| undone_by.is_none()) {
                    let leaves_rest = header.undoes_in_part && !header.undoes_only.is_empty();
                    standing_undos
                        .entry(undone.clone())
                        .or_insert(((id.to_string(), header.undoes_in_part), leaves_rest));
                }
                if self.involve(&mut involved, &header) {
                    continue 'with_more_sources;
                }
                if catalog.settings.hide_private {
                    whereabouts.add(&header.events);
                }
                let is_listed = header.count > 0 || header.has_other_effects();
                if !is_listed || !(search.is_wanted)(id, &header, has_rest == Some(false)) {
                    continue;
                }
                let calendars = catalog.calendars_of(&header);
                let entries =
                    calendars.as_ref().map(|_| (search.pick)(&catalog, id, &header, &whereabouts)).transpose();
                let entries = entries.map_err(|error| found.warnings.push(error.message)).ok().flatten().flatten();
                let Some((calendars, entries)) = calendars.zip(entries) else {
                    passed_over += 1;
                    continue;
                };
                found.changes.push(ChangeSummary {
                    id: id.to_string(),
                    at: header.at,
                    action: header.action,
                    calendars: calendars.iter().map(|calendar| calendar.label.clone()).collect(),
                    count: header.count,
                    entries,
                    other_effects: header.other_effects(&catalog),
                    undoes: header.undoes,
                    undone_by,
                    shortfall: header.interruption.map(|interruption| interruption.shortfall),
                });
                if found.changes.len() == search.limit {
                    break;
                }
            }
            return Ok((found, passed_over));
        }
    }
}

//! One calendar's documents, parsed. It never changes; a refresh builds the next one from what still holds.

use std::collections::hash_map::Entry as Slot;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};
use ical::Series;
use model::{CalendarId, ErrorKind, RequestContext, Result, SeriesDigest, SeriesKey, Warning};
use rayon::prelude::*;

use super::document::ParsedDocument;
use super::store::{Entry, Need, Store, Version};
use super::todo_index::TodoIndex;

/// A series with the document that holds it.
#[derive(Clone, Copy)]
pub struct StoredSeries<'s> {
    pub series: &'s Series,
    pub item: &'s ParsedDocument,
    /// Another document with the same UID.
    pub also_in: Option<&'s ParsedDocument>,
}

struct SeriesPosition {
    item: usize,
    series: usize,
    /// The series merged with its copies in other documents, and those.
    merged: Option<Box<(Series, Vec<usize>)>>,
}

#[derive(Default)]
pub struct ParsedCalendar {
    /// By name.
    items: Vec<(Option<Version>, Arc<ParsedDocument>)>,
    positions: Vec<SeriesPosition>,
    by_digest: HashMap<SeriesDigest, usize>,
    todos: OnceLock<TodoIndex>,
}

impl ParsedCalendar {
    /// The calendar as the store has it now. Only documents that may have changed are read.
    pub fn refreshed(
        self: &Arc<Self>,
        store: &dyn Store,
        calendar: &CalendarId,
        need: Need<'_>,
        me: &[String],
    ) -> Result<Arc<Self>> {
        let mut entries = store.list(calendar, need)?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let is_current = |entry: &Entry, (version, item): &(Option<Version>, Arc<ParsedDocument>)| {
            item.name == entry.name && version.is_some() && entry.version.as_ref().ok() == Some(version)
        };
        if entries.len() == self.items.len()
            && entries.iter().zip(&self.items).all(|(entry, known)| is_current(entry, known))
        {
            return Ok(self.clone());
        }
        let context = RequestContext::current();
        let load = |entry: Entry| {
            context.check().ok()?;
            let known =
                self.items.binary_search_by(|(_, item)| item.name.cmp(&entry.name)).ok().map(|at| &self.items[at]);
            if let Some(known) = known.filter(|known| is_current(&entry, known)) {
                return Some(known.clone());
            }
            let Entry { name, version } = entry;
            let read = |version: Option<Version>| match &version {
                Some(Version::Bytes(bytes)) => Ok((Some(bytes.clone()), version)),
                _ => Ok((store.read(calendar, &name)?.map(Arc::from), version)),
            };
            Some(match version.and_then(read) {
                Ok((None, _)) => return None,
                Ok((Some(bytes), version)) => {
                    match known.filter(|(_, item)| item.contents.is_ok() && item.bytes == bytes) {
                        Some((_, same)) => (version, same.clone()),
                        None => (version, Arc::new(ParsedDocument { name, contents: ical::read(&bytes, me), bytes })),
                    }
                }
                Err(error) => (None, Arc::new(ParsedDocument { name, bytes: Arc::new([]), contents: Err(error) })),
            })
        };
        let items = entries.into_par_iter().with_min_len(32).filter_map(load).collect();
        context.check().map(|()| Arc::new(Self::new(items)))
    }

    fn new(items: Vec<(Option<Version>, Arc<ParsedDocument>)>) -> Self {
        let series_of = |item: usize| items[item].1.contents.as_ref().map_or(&[][..], |contents| &contents.series);
        let count = (0..items.len()).map(|item| series_of(item).len()).sum();
        let (mut positions, mut by_digest) =
            (Vec::<SeriesPosition>::with_capacity(count), HashMap::with_capacity(count));
        let mut copies: HashMap<usize, Vec<(usize, &Series)>> = HashMap::new();
        for item in 0..items.len() {
            for (index, series) in series_of(item).iter().enumerate() {
                match by_digest.entry(series.digest) {
                    Slot::Occupied(first) => copies.entry(*first.get()).or_default().push((item, series)),
                    Slot::Vacant(free) => {
                        free.insert(positions.len());
                        positions.push(SeriesPosition { item, series: index, merged: None });
                    }
                }
            }
        }
        for (first, copies) in copies {
            let position = &mut positions[first];
            let merged =
                Series::merged(&series_of(position.item)[position.series], copies.iter().map(|(_, series)| *series));
            position.merged = Some(Box::new((merged, copies.iter().map(|(item, _)| *item).collect())));
        }
        Self { items, positions, by_digest, todos: OnceLock::new() }
    }

    fn at<'s>(&'s self, position: &'s SeriesPosition) -> Option<StoredSeries<'s>> {
        let item = &*self.items[position.item].1;
        Some(match position.merged.as_deref() {
            Some((series, others)) => StoredSeries { series, item, also_in: Some(&self.items[others[0]].1) },
            None => StoredSeries { series: &item.contents.as_ref().ok()?.series[position.series], item, also_in: None },
        })
    }

    pub fn find(&self, digest: &SeriesDigest) -> Option<StoredSeries<'_>> {
        self.at(&self.positions[*self.by_digest.get(digest)?])
    }

    /// Whether a series that was not found may be in what cannot be read at the moment.
    pub fn may_hide(&self, digest: &SeriesDigest) -> bool {
        self.items().any(|item| match &item.contents {
            Ok(contents) => {
                let tasks = contents.tasks.iter().flat_map(|tasks| &tasks.unreadable);
                contents.unreadable.iter().chain(tasks).any(|key| key.digest() == *digest)
            }
            Err(error) => error.kind == ErrorKind::Unavailable,
        })
    }

    /// Every document that holds the series.
    pub fn holders(&self, digest: &SeriesDigest) -> impl Iterator<Item = &ParsedDocument> {
        let position = self.by_digest.get(digest).map(|index| &self.positions[*index]);
        let others =
            position.and_then(|position| position.merged.as_deref()).into_iter().flat_map(|(_, others)| others);
        position.map(|position| &position.item).into_iter().chain(others).map(|item| &*self.items[*item].1)
    }

    pub fn series(&self) -> impl ParallelIterator<Item = StoredSeries<'_>> {
        self.positions.par_iter().with_min_len(1024).filter_map(|position| self.at(position))
    }

    pub fn items(&self) -> impl Iterator<Item = &ParsedDocument> {
        self.items.iter().map(|(_, item)| &**item)
    }

    pub fn has_item(&self, name: &str) -> bool {
        self.items().any(|item| item.name.eq_ignore_ascii_case(name))
    }

    pub fn todos(&self) -> &TodoIndex {
        self.todos.get_or_init(|| TodoIndex::new(self.items.iter().map(|(_, item)| item)))
    }

    /// Warnings about unreadable tasks, and about unreadable documents, which may hold tasks.
    pub fn task_warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for item in self.items() {
            let own = item.contents.iter().flat_map(|contents| &contents.tasks).flat_map(|tasks| &tasks.warnings);
            warnings.extend(own.map(|it| Warning { text: format!("{}, {}", item.name, it.text), ..*it }));
            warnings.extend(item.contents.as_ref().err().map(|error| item.left_out(error)));
        }
        warnings.into_iter().chain(self.todos().warnings()).collect()
    }

    /// Warnings about unreadable events, and about unreadable documents, which may hold events.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for item in self.items() {
            match &item.contents {
                Ok(contents) if contents.warnings.is_empty() => {}
                Ok(contents) => {
                    // It may be an older copy of an event that has become private.
                    let is_private =
                        |key: &SeriesKey| self.find(&key.digest()).is_some_and(|found| found.series.any_private());
                    let concerns_private = contents.unreadable.iter().any(is_private);
                    warnings.extend(contents.warnings.iter().map(|warning| Warning {
                        text: format!("{}, {}", item.name, warning.text),
                        private: warning.private || concerns_private,
                    }));
                }
                Err(error) => warnings.push(item.left_out(error)),
            }
        }
        warnings
    }
}

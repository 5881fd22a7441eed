//! Order and paging. A cursor is a place in the order, so changes between two pages neither skip nor repeat an event.

use std::collections::BinaryHeap;

use data_encoding::BASE64URL_NOPAD;
use jiff::tz::TimeZone;
use model::{Error, Result, digest};

use crate::access::gate::Entry;

/// For events: group, start, all-day first, end, title, and a tie-breaker.
type Key = [i64; 6];

pub struct PageRequest<'a, T> {
    pub cursor: Option<&'a str>,
    pub limit: usize,
    /// The page ends before its entries' sizes add up to more than this. It always has one entry.
    pub budget: usize,
    pub size_of: &'a dyn Fn(&T) -> usize,
}

#[derive(Debug)]
pub struct Page<T> {
    pub entries: Vec<T>,
    pub next_cursor: Option<String>,
}

/// Entries in their final order.
#[derive(Debug)]
pub(crate) struct Ordered<T> {
    pub entries: Vec<(Key, T)>,
    /// With those that were left out because no page is to show them.
    pub total: usize,
    /// Tells this query's cursors from another's.
    query: [u8; 3],
}

impl Ordered<Entry> {
    /// Sorts by `group`, and within one in true time order.
    pub fn new(entries: Vec<Entry>, viewer: &TimeZone, query: &str, group: impl Fn(&Entry) -> i64) -> Self {
        Self::by(entries, query, |entry| key_of(entry, group(entry), viewer))
    }
}

pub(crate) fn key_of(entry: &Entry, group: i64, viewer: &TimeZone) -> Key {
    let (start, end) = entry.times.instants(viewer);
    let [title, tie] = last_resort(&entry.title, entry.id.as_ref().unwrap_or(&entry.calendar));
    [group, start.as_second(), i64::from(!entry.times.is_all_day()), end.as_second(), title, tie]
}

/// The last two parts of a sort key, which break ties. Cursors carry the key, so it uses only what the entry shows.
pub(crate) fn last_resort(title: &str, id: &str) -> [i64; 2] {
    let beginning = std::array::from_fn(|at| if at == 0 { 0 } else { *title.as_bytes().get(at - 1).unwrap_or(&0) });
    [i64::from_be_bytes(beginning), i64::from(u32::from_be_bytes(digest(id.as_bytes()))) << 20]
}

impl<T> Ordered<T> {
    pub fn by(entries: Vec<T>, query: &str, key: impl Fn(&T) -> Key) -> Self {
        let mut entries: Vec<_> = entries.into_iter().map(|entry| (key(&entry), entry)).collect();
        entries.sort_by_key(|(key, _)| *key);
        for at in 1..entries.len() {
            let previous = entries[at - 1].0;
            if entries[at].0 <= previous {
                entries[at].0[5] = previous[5] + 1;
            }
        }
        Self { total: entries.len(), entries, query: digest(query.as_bytes()) }
    }

    /// Holds only the entries of the page at `cursor`, and one more that shows whether another page follows. No two may have one key.
    pub fn for_page(
        entries: impl Iterator<Item = (Key, T)>,
        query: &str,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<Self>
    where
        T: Ord,
    {
        let mut ordered = Self::by(Vec::new(), query, |_| Key::default());
        let (after, mut first) = (ordered.key_in(cursor)?, BinaryHeap::new());
        for entry in entries {
            ordered.total += 1;
            first.extend(Some(entry).filter(|(key, _)| Some(*key) > after));
            if first.len() > limit.saturating_add(1) {
                first.pop();
            }
        }
        Ok(Self { entries: first.into_sorted_vec(), ..ordered })
    }

    /// `entries` take the places of its own.
    pub fn holding<U>(self, entries: Vec<U>) -> Ordered<U> {
        let entries = self.entries.into_iter().map(|(key, _)| key).zip(entries).collect();
        Ordered { entries, total: self.total, query: self.query }
    }

    fn key_in(&self, cursor: Option<&str>) -> Result<Option<Key>> {
        cursor.map(|cursor| self.decode(cursor).ok_or_else(|| foreign_cursor(cursor))).transpose()
    }

    pub fn page(&self, request: &PageRequest<'_, T>) -> Result<Page<T>>
    where
        T: Clone,
    {
        let after = self.key_in(request.cursor)?;
        let rest = &self.entries[self.entries.partition_point(|(key, _)| Some(*key) <= after)..];
        let mut used = 0_usize;
        let fits = |(_, entry): &&(Key, T)| {
            used = used.saturating_add((request.size_of)(entry));
            used <= request.budget
        };
        let count = rest.iter().take(request.limit).take_while(fits).count().max(1).min(rest.len());
        let next_cursor = (count < rest.len()).then(|| self.encode(rest[count - 1].0));
        Ok(Page { entries: rest[..count].iter().map(|(_, entry)| entry.clone()).collect(), next_cursor })
    }

    fn encode(&self, key: Key) -> String {
        BASE64URL_NOPAD
            .encode(&self.query.into_iter().chain(key.into_iter().flat_map(i64::to_be_bytes)).collect::<Vec<_>>())
    }

    fn decode(&self, cursor: &str) -> Option<Key> {
        let bytes = BASE64URL_NOPAD.decode(cursor.trim().as_bytes()).ok()?;
        let (numbers, []) = bytes.strip_prefix(&self.query)?.as_chunks() else { return None };
        numbers.iter().copied().map(i64::from_be_bytes).collect::<Vec<_>>().try_into().ok()
    }
}

fn foreign_cursor(cursor: &str) -> Error {
    let shown: String = cursor.chars().take(80).collect();
    Error::invalid(format!(
        "the cursor {shown:?} does not belong to this query. Repeat the earlier arguments with it, or leave it out"
    ))
}

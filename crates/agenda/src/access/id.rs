//! Event ids. They need no table: each packs all that it takes to find its occurrence again.
//!
//! | Bytes | ItemKinds |
//! |---|---|
//! | 4 | a hash of the source's identity and the calendar's id |
//! | 7 | a hash of the series key |
//! | 6, if it repeats | the kind of original start, and its seconds since 1970 |
//! | 3, for back ends that list only by date | the day on which it was listed |

use data_encoding::BASE32_DNSSEC;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use model::{CalendarId, Locator, SeriesDigest, Slot, zone};

pub(crate) type CalendarDigest = [u8; 4];

pub(crate) fn calendar_digest(source: &str, calendar: &CalendarId) -> CalendarDigest {
    let kind = if calendar.is_task_list() { "tasks:" } else { "" };
    model::digest(format!("{source}\0{kind}{}", &**calendar).as_bytes())
}

const EPOCH: Date = Date::constant(1970, 1, 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EventId {
    pub calendar: CalendarDigest,
    pub series: SeriesDigest,
    pub slot: Option<Slot>,
    pub near: Option<Date>,
}

impl EventId {
    pub fn encode(&self) -> String {
        let mut bytes = [&self.calendar[..], &self.series].concat();
        if let Some(slot) = self.slot {
            let since_epoch = |wall: DateTime| EPOCH.at(0, 0, 0, 0).duration_until(wall).as_secs();
            let (kind, seconds) = match slot {
                Slot::Day(date) => (0, since_epoch(date.at(0, 0, 0, 0))),
                Slot::Wall(wall) => (1, since_epoch(wall)),
                Slot::At(instant) => (2, instant.as_second()),
            };
            bytes.push(kind);
            bytes.extend(&seconds.to_be_bytes()[3..]);
        }
        if let Some(day) = self.near {
            bytes.extend(&zone::days_between(EPOCH, day).to_be_bytes()[5..]);
        }
        BASE32_DNSSEC.encode(&bytes)
    }

    pub fn decode(text: &str) -> Option<Self> {
        let bytes = BASE32_DNSSEC.decode(text.trim().trim_matches(['[', ']']).as_bytes()).ok()?;
        let (calendar, rest) = bytes.split_first_chunk()?;
        let (series, rest) = rest.split_first_chunk()?;
        let (slot, near) = rest.split_at(if rest.len() >= 6 { 6 } else { 0 });
        let slot = match slot.split_first() {
            None => None,
            Some((kind, seconds)) => {
                let since_epoch = jiff::SignedDuration::from_secs(signed(seconds));
                let wall = EPOCH.at(0, 0, 0, 0).checked_add(since_epoch).ok()?;
                Some(match kind {
                    0 => Slot::Day(wall.date()),
                    1 => Slot::Wall(wall),
                    2 => Slot::At(Timestamp::from_duration(since_epoch).ok()?),
                    _ => return None,
                })
            }
        };
        let near = match near.len() {
            0 => None,
            3 => Some(zone::add_days(EPOCH, signed(near))),
            _ => return None,
        };
        Some(Self { calendar: *calendar, series: *series, slot, near })
    }

    pub fn locator(&self, calendar: &CalendarId) -> Locator {
        Locator { calendar: calendar.clone(), series: self.series, slot: self.slot, near: self.near }
    }
}

fn signed(big_endian: &[u8]) -> i64 {
    big_endian[1..].iter().fold(i64::from(big_endian[0] as i8), |value, byte| value << 8 | i64::from(*byte))
}

/// A task's id: the hashes of its list and its key, then a tag byte that tells it from an event's id. It stays the same
/// when a repeating task advances to its next date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TaskId {
    pub list: CalendarDigest,
    pub key: SeriesDigest,
}

impl TaskId {
    const TAG: u8 = 0x74;

    pub fn encode(&self) -> String {
        BASE32_DNSSEC.encode(&[&self.list[..], &self.key, &[Self::TAG]].concat())
    }

    pub fn decode(text: &str) -> Option<Self> {
        let bytes = BASE32_DNSSEC.decode(text.trim().trim_matches(['[', ']']).as_bytes()).ok()?;
        let (list, rest) = bytes.split_first_chunk()?;
        let (key, [Self::TAG]) = rest.split_first_chunk()? else { return None };
        Some(Self { list: *list, key: *key })
    }
}

/// The beginning of an id, which all occurrences of one series share.
pub fn series_of(id: &str) -> &str {
    const LETTERS: usize = (size_of::<CalendarDigest>() + size_of::<SeriesDigest>()) * 8 / 5;
    id.get(..LETTERS).unwrap_or(id)
}

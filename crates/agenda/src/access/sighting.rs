//! An occurrence on its way to the gate. It is a fraction of the size of an [`Entry`], so that a question can go through
//! years of them and make entries only of those that it shows.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::{Details, Occurrence, SeriesKey, Slot, Summary, Times};

use super::catalog::{Catalog, VisibleCalendar};
use super::gate::{BUSY, Brief, Entry};
use super::id::CalendarDigest;

#[derive(Clone)]
pub(crate) struct Sighting<'c> {
    pub calendar: &'c VisibleCalendar<'c>,
    /// Private, since its text may not be seen unless `shows_text`.
    occurrence: Occurrence,
    shows_text: bool,
    blocks_time: bool,
    seems_to_block: bool,
    /// Whether it is a mirror's copy of what another of the calendars has told itself.
    pub is_echo: bool,
    /// Whether its series was cut at the limit.
    pub is_flood: bool,
    pub overlaps: bool,
    /// What filters have found out about it.
    pub findings: Option<Box<Brief>>,
}

impl Sighting<'_> {
    pub fn times(&self) -> Times {
        self.occurrence.times
    }

    /// What it shares with the other occurrences of its series.
    pub fn series(&self) -> (CalendarDigest, SeriesKey) {
        (self.calendar.digest, self.occurrence.series.clone())
    }

    /// Absent for an event that does not repeat.
    pub fn slot(&self) -> Option<Slot> {
        self.occurrence.slot
    }

    /// Absent when only its times may be seen.
    pub fn summary(&self) -> Option<&Summary> {
        self.shows_text.then_some(&self.occurrence.summary)
    }

    pub fn title(&self) -> &str {
        self.summary().map_or(BUSY, |summary| &summary.title)
    }

    /// Present in the answer to a search, if more than its times may be seen.
    pub fn details(&self) -> Option<&Details> {
        self.occurrence.details.as_deref().filter(|_| self.shows_text)
    }

    /// The time that it takes up, judging only by what may be seen of it.
    pub fn taken(&self, viewer: &TimeZone) -> Option<(Timestamp, Timestamp)> {
        self.seems_to_block.then(|| self.times().instants(viewer)).filter(|(start, end)| start < end)
    }

    /// `None` where the sighting has no details.
    pub fn findings_mut(&mut self) -> Option<&mut Brief> {
        let details = self.occurrence.details.clone().filter(|_| self.shows_text)?;
        Some(self.findings.get_or_insert_with(|| Box::new(Brief { details, ..Brief::default() })))
    }

    pub fn silence_as_echo(&mut self) {
        (self.is_echo, self.blocks_time, self.seems_to_block) = (true, false, false);
    }

    /// `twin` is the same event in another source.
    pub fn merge(&mut self, twin: &Self) {
        self.is_echo &= twin.is_echo;
        self.blocks_time |= twin.blocks_time;
        self.seems_to_block |= twin.seems_to_block;
    }
}

impl Catalog<'_> {
    pub(crate) fn sighting<'c>(&self, calendar: &'c VisibleCalendar<'c>, occurrence: Occurrence) -> Sighting<'c> {
        let (blocks_time, seems_to_block) = self.blocking(calendar, &occurrence);
        Sighting {
            calendar,
            shows_text: self.shows_text(calendar, occurrence.summary.private),
            occurrence,
            blocks_time,
            seems_to_block,
            is_echo: false,
            is_flood: false,
            overlaps: false,
            findings: None,
        }
    }

    pub(crate) fn entry_of(&self, sighting: &Sighting<'_>, viewer: &TimeZone) -> Entry {
        let mut entry = self.entry(sighting.calendar, &sighting.occurrence, viewer);
        (entry.inner.blocks_time, entry.inner.seems_to_block) = (sighting.blocks_time, sighting.seems_to_block);
        (entry.inner.flood, entry.overlaps) = (sighting.is_flood, sighting.overlaps);
        entry.brief = sighting.findings.clone().or(entry.brief);
        entry
    }
}

//! Everything that only reads.

mod clashes;
pub mod colleagues;
pub mod diagnosis;
mod duplicates;
pub mod export;
pub mod found;
pub mod free_time;
pub mod gaps;
pub mod gather;
pub mod last_list;
pub mod overlaps;
pub mod page;
pub mod people;
mod pulse;
mod read;
pub mod recurring_gaps;
pub mod rule;
mod rule_series;
pub mod search;
pub mod sieve;

pub mod status;
pub mod tasks;
pub mod totals;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::Result;

use self::last_list::LastList;
use crate::access::catalog::Catalog;
use crate::settings::Settings;
use crate::shared::Shared;
use crate::sources::Source;
use crate::sources::need::Need;

/// Each file beside this one adds its question.
pub struct Questions<'a> {
    pub(crate) shared: &'a Shared,
    settings: &'a Settings,
    sources: &'a [Source],
    last_list: &'a LastList,
}

impl<'a> Questions<'a> {
    pub(crate) fn new(shared: &'a Shared, last_list: &'a LastList) -> Self {
        Self { shared, settings: &shared.settings, sources: &shared.sources.all, last_list }
    }

    pub(crate) fn catalog(&self, need: &Need) -> Result<Catalog<'a>> {
        self.shared.catalog(need)
    }

    pub(crate) fn zone(&self) -> &'a TimeZone {
        &self.settings.zone
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.shared.now()
    }

    pub(crate) fn today(&self) -> Date {
        self.shared.today()
    }
}

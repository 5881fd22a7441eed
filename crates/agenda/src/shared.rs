//! What every kind of call works with.

use jiff::Timestamp;
use jiff::civil::Date;
use model::{RequestContext, Result};

use crate::access::catalog::Catalog;
use crate::approvals::ApprovalFiles;
use crate::journal::{Journal, Recovery};
use crate::links::Links;
use crate::preferences::PreferencesFile;
use crate::settings::{Clock, Confirm, Settings};
use crate::sources::Sources;
use crate::sources::need::Need;

pub(crate) struct Shared {
    pub settings: Settings,
    pub sources: Sources,
    pub journal: Journal,
    pub approvals: ApprovalFiles,
    pub preferences: PreferencesFile,
    pub links: Links,
    pub clock: Clock,
}

impl Shared {
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub fn today(&self) -> Date {
        self.settings.zone.to_datetime(self.now()).date()
    }

    pub fn recovery(&self) -> Recovery<'_> {
        Recovery { journal: &self.journal, sources: &self.sources, settings: &self.settings, clock: &self.clock }
    }

    /// Fails if no source that is needed answers, or if the access rules cannot be trusted.
    pub fn catalog(&self, need: &Need) -> Result<Catalog<'_>> {
        let catalog = self.survey(need);
        RequestContext::current().check()?;
        catalog.check_rules()?;
        catalog.check_any_answered()?;
        Ok(catalog)
    }

    /// The calendars as they are, once the journal has been looked after.
    pub fn survey(&self, need: &Need) -> Catalog<'_> {
        let mut catalog = self.sources.survey(&self.settings, need, self.now());
        catalog.notices.extend(self.recovery().look_after_journal(&catalog));
        if !self.settings.read_only && self.settings.confirm != Confirm::Never {
            catalog.notices.extend(self.approvals.waiting(self.now()).err().map(|error| error.message));
        }
        (catalog.preferences, catalog.links) = (self.preferences.read(), Some(&self.links));
        match &catalog.preferences {
            Ok(own) => catalog.calendars.iter_mut().for_each(|it| it.ignored |= it.is_among(&own.not_mine)),
            Err(error) => catalog.notices.push(format!("the preferences do not apply: {error}")),
        }
        let holds = catalog.holds;
        catalog.calendars.retain(|calendar| calendar.calendar.holds.shares_with(holds));
        catalog
    }
}

//! The front that commands and tools hold.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Error, Result};

use crate::access::AccessRules;
use crate::approvals::{ApprovalFiles, Approvals};
use crate::history::History;
use crate::journal::Journal;
use crate::links::Links;
use crate::mirrors::Mirrors;
use crate::preferences::PreferencesFile;
use crate::questions::Questions;
use crate::questions::last_list::LastList;
use crate::settings::{Clock, Confirm, Settings};
use crate::shared::Shared;
use crate::sources::known::KnownCalendars;
use crate::sources::{Source, Sources};
use crate::times::date_words;
use crate::times::schedule::Moment;
use crate::write::{self, Mode, Receipt, Transaction, Witness};

pub struct Agenda {
    shared: Arc<Shared>,
    last_list: Arc<LastList>,
    witness: Option<Arc<dyn Witness>>,
}

impl Agenda {
    /// Opens nothing: sources and the journal are first touched by the call that needs them.
    pub fn new(sources: Vec<Source>, settings: Settings, clock: Clock, journal_folder: PathBuf) -> Self {
        let (sources, approvals) = (
            Sources::new(sources),
            ApprovalFiles { folder: journal_folder.join("approvals"), harmless: Default::default() },
        );
        let (journal, preferences) = (Journal::new(journal_folder), PreferencesFile::default());
        let shared = Shared { settings, sources, journal, approvals, preferences, links: Links::default(), clock };
        Self { shared: Arc::new(shared), last_list: Arc::default(), witness: None }
    }

    fn being_built(&mut self) -> &mut Shared {
        Arc::get_mut(&mut self.shared).expect("an agenda is set up before it is used")
    }

    /// The same agenda, for one call whose writes `witness` follows.
    pub fn witnessed_by(&self, witness: Arc<dyn Witness>) -> Self {
        Self { shared: self.shared.clone(), last_list: self.last_list.clone(), witness: Some(witness) }
    }

    pub fn is_witnessed(&self) -> bool {
        self.witness.is_some()
    }

    /// Shares with other processes, through `folder`, what the sources' calendars were last called.
    pub fn remembering_calendars_in(mut self, folder: PathBuf) -> Self {
        self.being_built().sources.known = Arc::new(KnownCalendars::in_folder(folder));
        self
    }

    pub fn keeping_preferences_in(mut self, file: PathBuf) -> Self {
        self.being_built().preferences = PreferencesFile(Some(file));
        self
    }

    /// Planning and mirrors need this. `config` is the file that the mirrors come from.
    pub fn keeping_links_in(mut self, folder: PathBuf, config: &Path) -> Self {
        self.sources().iter().for_each(|source| source.backend.keep_aside_in(&folder));
        self.being_built().links = Links::new(folder, config);
        self
    }

    /// The same sources and settings with a journal of its own, for a test that must leave no history. `open_up`
    /// lifts the access rules, for a calendar that the test has made itself.
    pub fn with_scratch_journal(&self, journal_folder: PathBuf, open_up: bool) -> Self {
        let access = if open_up { AccessRules::default() } else { self.settings().access.clone() };
        let settings = Settings { access, allow_mail: false, confirm: Confirm::Never, ..self.settings().clone() };
        let now = self.now();
        let mut scratch = Self::new(self.sources().to_vec(), settings, Box::new(move || now), journal_folder);
        if !open_up {
            scratch.being_built().sources.known = self.shared.sources.known.clone();
        }
        scratch
    }

    pub fn ask(&self) -> Questions<'_> {
        Questions::new(&self.shared, &self.last_list)
    }

    /// Makes the transaction as one change, or says what it would do. If one request fails, nothing is written.
    pub fn run(&self, transaction: &Transaction, mode: Mode) -> Result<Receipt> {
        self.run_reporting(transaction, mode, &|_, _| {})
    }

    /// `progress` hears how many steps of how many are done.
    pub fn run_reporting(
        &self,
        transaction: &Transaction,
        mode: Mode,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Receipt> {
        let receipt = write::run(&self.shared, transaction, mode, progress, self.witness.as_deref())?;
        self.witness.iter().for_each(|witness| witness.hear(&receipt));
        Ok(receipt)
    }

    pub fn history(&self) -> History<'_> {
        History::new(&self.shared)
    }

    /// These act for the user. No tool that the model can call may use them, or it could approve its own writes.
    pub fn approvals(&self) -> Approvals<'_> {
        Approvals::new(&self.shared.approvals, self.now())
    }

    /// These act for the user too, and reach calendars that are hidden from the model.
    pub fn mirrors(&self) -> Mirrors<'_> {
        Mirrors::new(&self.shared)
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn sources(&self) -> &[Source] {
        &self.shared.sources.all
    }

    pub fn zone(&self) -> &TimeZone {
        &self.shared.settings.zone
    }

    pub fn now(&self) -> Timestamp {
        self.shared.now()
    }

    pub fn today(&self) -> Date {
        self.shared.today()
    }

    /// `text` with the date in place of words such as `tomorrow` or `2027-05-07 -5 workdays`.
    pub fn spelled_out(&self, text: &str) -> Result<String> {
        date_words::spelled_out(text, self.today(), |date, count| self.ask().add_workdays(date, count))
    }

    /// Reads a date as a person types it.
    pub fn date(&self, text: &str) -> Result<Date> {
        match self.spelled_out(text)?.parse()? {
            Moment::Date(date) => Ok(date),
            _ => Err(Error::invalid(format!("{text:?} has a time of day. Give the date alone, as YYYY-MM-DD"))),
        }
    }
}

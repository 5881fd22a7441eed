//! A running server's agenda, which follows the config file and the system's time zone.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agenda::Agenda;
use model::{Error, Result, lock};

use crate::config::Config;
use crate::paths::app_data::Look;
use crate::paths::{self, Paths};
use crate::setup::{self, Opened, Options};

/// How long a changed config has to stay the same before it is used. An editor may empty the file and then write it,
/// and a half-written config could lack the access rules.
const SETTLING_TIME: Duration = Duration::from_millis(50);
const MAX_LOOKS: usize = 20;

pub struct LiveAgenda {
    options: Options,
    paths: Paths,
    config: PathBuf,
    /// Whether the files of an earlier release have been brought over.
    is_settled: AtomicBool,
    current: Mutex<Current>,
}

struct Current {
    /// `None` while there is no config.
    text: Option<String>,
    follows_system_zone: bool,
    agenda: Arc<Agenda>,
    opened: Opened,
}

impl LiveAgenda {
    pub fn new(options: Options) -> Result<Self> {
        let options = Options { outlasts_calls: true, ..options };
        let paths = Paths::given(paths::variable)?;
        let config = options.config_path(&paths)?;
        // Few clients show why a server has exited. So it starts all the same, and each tool gives the reason.
        let is_settled = AtomicBool::new(paths.bring_over(Look::Quick).is_ok());
        let text = Config::read(&config, false)?;
        let current = Current::new(text, &options, &paths, None)?;
        Ok(Self { options, paths, config, is_settled, current: Mutex::new(current) })
    }

    /// Fails for as long as the config cannot be used, since it may be meant to hide something.
    pub fn current(&self) -> Result<Arc<Agenda>> {
        let mut current = lock(&self.current);
        self.refresh(&mut current).map_err(|error| {
            Error::new(error.kind, format!("no tool works until the user corrects the server's set-up: {error}"))
        })?;
        Ok(current.agenda.clone())
    }

    /// For what shows nothing of the calendars, such as the list of tools.
    pub fn current_or_last(&self) -> Arc<Agenda> {
        self.current().unwrap_or_else(|_| self.last())
    }

    pub fn last(&self) -> Arc<Agenda> {
        lock(&self.current).agenda.clone()
    }

    fn refresh(&self, current: &mut Current) -> Result<()> {
        if !self.is_settled.load(Ordering::Relaxed) {
            self.paths.bring_over(Look::Quick)?;
            self.is_settled.store(true, Ordering::Relaxed);
        }
        let mut text = Config::read(&self.config, self.options.config.is_some())?;
        if text != current.text {
            text = self.settled(text)?;
        }
        // A save that failed must not lift the access rules.
        let is_blank = |text: &Option<String>| text.as_deref().unwrap_or_default().trim().is_empty();
        if is_blank(&text) && !is_blank(&current.text) {
            return Err(Error::refused(format!(
                "the config {} is gone or empty. Put it back, or restart the client to do without it",
                self.config.display()
            )));
        }
        let has_moved = current.follows_system_zone && {
            jiff::tz::reset_system_time_zone_cache();
            setup::system_zone()? != *current.agenda.zone()
        };
        if text != current.text || has_moved {
            *current = Current::new(text, &self.options, &self.paths, Some(&current.opened))?;
        }
        Ok(())
    }

    fn settled(&self, mut text: Option<String>) -> Result<Option<String>> {
        for _ in 0..MAX_LOOKS {
            std::thread::sleep(SETTLING_TIME);
            let earlier = std::mem::replace(&mut text, Config::read(&self.config, self.options.config.is_some())?);
            if text == earlier && text.as_ref().is_some_and(|text| !text.is_empty()) {
                break;
            }
        }
        Ok(text)
    }
}

impl Current {
    fn new(text: Option<String>, options: &Options, paths: &Paths, earlier: Option<&Opened>) -> Result<Self> {
        let config = Config::parse(text.as_deref().unwrap_or_default(), &options.config_path(paths)?)?;
        let follows_system_zone = options.time_zone.is_none() && config.time_zone.is_none();
        let (agenda, opened) = options.assemble(config, paths, earlier)?;
        Ok(Self { text, follows_system_zone, agenda: Arc::new(agenda), opened })
    }
}

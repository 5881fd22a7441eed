//! The tools on top of a back end that the test supplies, for stand-ins that the binary must not contain.

use std::sync::{Arc, OnceLock};

use agenda::{
    AccessRules, Actor, Agenda, Consent, ImportFile, Mode, Operation, Receipt, Settings, Source, Transaction,
    WorkingHours,
};
use calendar_mcp_server::{Attempts, tools, view_call};
use model::Backend;
use serde_json::Value;

use super::{Home, Tools};

pub struct InProcess {
    pub agenda: Agenda,
    /// Once this holds, a call ends where it next reads the clock, with no more cleaning up than after a kill.
    pub is_killed: Arc<OnceLock<Condition>>,
    home: std::path::PathBuf,
}

pub type Condition = Box<dyn Fn() -> bool + Send + Sync>;

impl InProcess {
    pub fn new(home: &Home, backends: Vec<(&str, Arc<dyn Backend>)>, adjust: impl FnOnce(&mut Settings)) -> Self {
        let source = |(name, backend): (&str, _)| Source {
            name: name.to_owned(),
            identity: name.to_owned(),
            backend,
            is_read_only: false,
            fallback: None,
            offline: None,
        };
        let mut settings = Settings {
            zone: model::zone::parse(&home.zone).unwrap(),
            default_calendar: None,
            default_task_list: None,
            tasks: true,
            read_only: false,
            allow_mail: false,
            confirm: agenda::Confirm::Never,
            hide_private: false,
            free_time_ignores: Vec::new(),
            working_hours: WorkingHours::default(),
            access: AccessRules::default(),
            mirrors: Vec::new(),
        };
        adjust(&mut settings);
        let now = home.now.parse().unwrap();
        let is_killed = Arc::new(OnceLock::<Condition>::new());
        Self {
            is_killed: is_killed.clone(),
            home: home.path(""),
            agenda: Agenda::new(
                backends.into_iter().map(source).collect(),
                settings,
                Box::new(move || {
                    if is_killed.get().is_some_and(|is_killed| is_killed()) {
                        std::panic::resume_unwind(Box::new("killed"));
                    }
                    now
                }),
                home.path("journal"),
            )
            .keeping_links_in(home.path("links"), &home.path("config.toml")),
        }
    }

    fn run_mirror(&self, keys: &Value) -> model::Result<String> {
        let (to, now) = (super::text(keys, "to"), self.agenda.now());
        let mirror = agenda::Mirror::new(vec![super::text(keys, "from").to_owned()], to.to_owned(), None, false, None)?;
        let settings = Settings { mirrors: vec![mirror], ..self.agenda.settings().clone() };
        let agenda =
            Agenda::new(self.agenda.sources().to_vec(), settings, Box::new(move || now), self.home.join("journal"));
        Ok(agenda.keeping_links_in(self.home.join("links"), &self.home).mirrors().sync(to)?.to_string())
    }

    pub fn import(&self, file: &str, calendar: Option<&str>, allow_loss: bool) -> model::Result<Receipt> {
        let operation = Operation::Import {
            file: ImportFile::of(agenda::ImportPart::read_all(
                vec![("file".to_owned(), file.as_bytes().into())],
                true,
            ))?,
            calendar: calendar.map(str::to_owned),
        };
        self.agenda.run(&Transaction::of(Actor::User, operation, Consent { notify: false, allow_loss }), Mode::Write)
    }
}

impl Tools for InProcess {
    fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, String), String> {
        if tool == super::client::MIRROR {
            return self.run_mirror(&arguments).map(|said| (Value::Null, said)).map_err(|error| error.message);
        }
        let (tool, arguments) = (tools::find(tool, &self.agenda).unwrap(), arguments.as_object().unwrap().clone());
        let reply = match view_call::is_from_the_view(&arguments) {
            true => view_call::run(tool, &self.agenda, arguments, &Attempts::default()),
            false => tool.call(&self.agenda, arguments),
        };
        reply.map(|reply| (reply.data, reply.text)).map_err(|error| tools::reply::advice::TOOL.explain(&error))
    }
}

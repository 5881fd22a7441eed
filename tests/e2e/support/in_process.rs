//! The tools on top of a back end that the test supplies, for stand-ins that the binary must not contain.

use std::sync::Arc;

use agenda::{AccessRules, Agenda, Settings, Source, WorkingHours};
use calendar_mcp_server::tools;
use model::Backend;
use serde_json::Value;

use super::{Home, Tools};

pub struct InProcess {
    pub agenda: Agenda,
}

impl InProcess {
    pub fn new(home: &Home, backends: Vec<(&str, Arc<dyn Backend>)>, adjust: impl FnOnce(&mut Settings)) -> Self {
        let source = |(name, backend): (&str, _)| Source {
            name: name.to_owned(),
            identity: name.to_owned(),
            backend,
            fallback: None,
        };
        let mut settings = Settings {
            zone: model::zone::parse(&home.zone).unwrap(),
            default_calendar: None,
            read_only: false,
            allow_mail: false,
            hide_private: false,
            free_time_ignores: Vec::new(),
            working_hours: WorkingHours::default(),
            access: AccessRules::default(),
        };
        adjust(&mut settings);
        let now = home.now.parse().unwrap();
        Self {
            agenda: Agenda::new(
                backends.into_iter().map(source).collect(),
                settings,
                Box::new(move || now),
                home.path("journal"),
            ),
        }
    }
}

impl Tools for InProcess {
    fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, String), String> {
        let reply = tools::find(tool, &self.agenda).unwrap().call(&self.agenda, arguments.as_object().unwrap().clone());
        reply.map(|reply| (reply.data, reply.text)).map_err(|error| error.message)
    }
}

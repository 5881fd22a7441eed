//! The calendars, as the view needs to know them.

use agenda::{Access, Agenda};
use model::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::problem::Problem;
use crate::tools::reply::text::name;

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    calendars: Vec<Calendar>,
    outages: Vec<Outage>,
}

#[derive(Serialize, JsonSchema)]
struct Calendar {
    /// As events name it.
    label: String,
    /// With its account, as the tools take it.
    full_name: String,
    color: Option<String>,
    has_events: bool,
    has_tasks: bool,
    is_readable: bool,
    is_writable: bool,
    is_default: bool,
    invites: bool,
}

#[derive(Serialize, JsonSchema)]
struct Outage {
    source: String,
    problem: Problem,
}

impl Overview {
    pub fn of(agenda: &Agenda) -> Result<Self> {
        let status = agenda.ask().calendars()?;
        let calendars = status.calendars.into_iter().map(|it| Calendar {
            full_name: if it.label == it.name { format!("{}/{}", it.account, it.name) } else { it.label.clone() },
            label: name(&it.label),
            color: it.color,
            has_events: it.holds.events(),
            has_tasks: it.holds.tasks() && agenda.settings().tasks,
            is_readable: it.access >= Access::Read,
            is_writable: it.access == Access::Write,
            is_default: it.default,
            invites: it.invites,
        });
        let outage = |it: agenda::SourceState| Some(Outage { problem: Problem::of(&it.problem?), source: it.name });
        Ok(Self { calendars: calendars.collect(), outages: status.sources.into_iter().filter_map(outage).collect() })
    }
}

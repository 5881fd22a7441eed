use agenda::Agenda;
use model::{ItemKinds, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, Shape, text};
use crate::tools::tool::{Handler, Power, Tool};

#[derive(Serialize, JsonSchema)]
struct Calendars {
    calendars: Vec<Calendar>,
}

#[derive(Serialize, JsonSchema)]
struct Calendar {
    name: String,
    account: String,
    access: &'static str,
    default: bool,
    default_for_tasks: bool,
    color: Option<String>,
    holds: &'static str,
}

impl Shape for Calendars {
    const MAIN: &str = "calendars";
}

pub static TOOL: Tool = Tool {
    name: "list_calendars",
    title: "List calendars",
    description: "Calendars and task lists, with their account, access and which is the default. Where names repeat, use account/name.",
    power: Power::Reads,
    nested: Nested::SpelledOut,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, (): ()) -> Result<Reply<Calendars>> {
    let status = agenda.ask().calendars()?;
    let mut lines = vec![format!("{}.", text::count(status.calendars.len(), "calendar"))];
    let mut calendars = Vec::new();
    for calendar in &status.calendars {
        let (name, account, access) = (
            text::name(
                calendar
                    .label
                    .strip_prefix(&format!("{}/", calendar.account))
                    .filter(|_| calendar.label != calendar.name)
                    .unwrap_or(&calendar.name),
            ),
            text::name(&calendar.account),
            calendar.access.name(),
        );
        let holds = match calendar.holds {
            ItemKinds::Events => None,
            ItemKinds::Tasks => Some("holds only tasks"),
            ItemKinds::Both => Some("also holds tasks"),
        };
        // `default` means where new events go, so a program finds one at most.
        let (for_events, for_tasks) =
            (calendar.default && calendar.holds.events(), calendar.default && !calendar.holds.events());
        let marks = [
            for_events.then_some("default"),
            for_tasks.then_some("default for tasks"),
            calendar.color.as_deref(),
            holds,
        ]
        .into_iter()
        .flatten();
        lines.push(format!(
            "- {name} (account {account}, access {access}{})",
            marks.map(|mark| format!(", {mark}")).collect::<String>()
        ));
        let (color, holds) = (calendar.color.clone(), calendar.holds.name());
        calendars.push(Calendar {
            name,
            account,
            access,
            default: for_events,
            default_for_tasks: for_tasks,
            color,
            holds,
        });
    }
    Ok(Reply::new(&Calendars { calendars }, lines, &status.warnings))
}

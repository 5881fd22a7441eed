use agenda::{Agenda, Consent, Idle, Operation, Outcome, Request};
use model::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::{entries, transact};
use crate::tools::arguments::{Entries, arguments, common, task};
use crate::tools::reply::outcome::Made;
use crate::tools::reply::receipt::Written;
use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, Shape};
use crate::tools::tool::{Handler, Power, Tool};

arguments! {
    struct Entry {
        title: String,
        fields: task::Fields,
    }
}

arguments! {
    struct Arguments {
        tasks: Entries<Entry, 100>,
        preview: common::Preview,
    }
}

#[derive(Serialize, JsonSchema)]
struct Created {
    tasks: Vec<Made>,
}

impl Shape for Created {
    const MAIN: &str = "tasks";
}

pub static TOOL: Tool = Tool {
    name: "create_tasks",
    title: "Create tasks",
    description: "Create tasks or reminders. due is a date or a time. reminders are minutes before it: 0 rings then, -540 at 09:00 on a date. \
        parent is an id, or an earlier entry's title.",
    power: Power::Adds,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, Arguments { tasks, preview }: Arguments) -> Result<Reply<Written<Created>>> {
    let requests = tasks.try_map(|Entry { title, fields }| {
        Ok(Request { operation: Operation::CreateTask(fields.with(Some(title))?.into()), consent: Consent::default() })
    })?;
    let mut receipt = transact::several(agenda, "tasks", requests, preview.mode())?;
    receipt.warnings.extend(receipt.outcomes.iter().filter_map(what_was_not_set));
    Ok(entries::created(&receipt, "tasks", agenda.zone(), |tasks| Created { tasks }))
}

fn what_was_not_set(outcome: &Outcome) -> Option<String> {
    let Some(Idle::Duplicate(fields)) = &outcome.idle else { return None };
    let fields = fields.iter().map(ToString::to_string).reduce(|all, next| format!("{all}, {next}"))?;
    Some(format!(
        "{:.60?} is there already, with other {fields}. Use change_tasks to set that",
        outcome.after.as_ref()?.task()?.title
    ))
}

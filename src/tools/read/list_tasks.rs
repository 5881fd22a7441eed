use agenda::{Agenda, Moment, TaskEntry, TaskQuery, TaskStatus};
use model::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::arguments::{arguments, choices, common};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::task::{self, Extent, Task};
use crate::tools::reply::times::{self, Orientation};
use crate::tools::reply::{Reply, Shape, page, text};
use crate::tools::tool::{Handler, Power, Tool};

choices!(TaskStatus {
    "open" => TaskStatus::Open,
    "done" => TaskStatus::Done,
    "all" => TaskStatus::All,
});

arguments! {
    struct Arguments {
        status: Option<TaskStatus>,
        due_by: Option<Moment>,
        query: Option<String>,
        calendars: common::Calendars,
        details: bool,
        paging: common::PageArguments,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TaskPage {
    #[serde(flatten)]
    orientation: Orientation,
    total: usize,
    next_cursor: Option<String>,
    tasks: Vec<Task>,
}

impl Shape for TaskPage {
    const MAIN: &str = "tasks";
}

pub static TOOL: Tool = Tool {
    name: "list_tasks",
    title: "List tasks",
    description: "Tasks and reminders, by default the open ones. Overdue first, undated last.",
    power: Power::Reads,
    nested: Nested::SpelledOut,
    handler: &Handler(run),
};

fn run(
    agenda: &Agenda,
    Arguments { status, due_by, query, calendars, details, paging }: Arguments,
) -> Result<Reply<TaskPage>> {
    let (status, words, calendars) =
        (status.unwrap_or_default(), query.unwrap_or_default(), calendars.names().to_vec());
    let found = agenda.ask().tasks(&TaskQuery { status, due_by, words, calendars, with_notes: details })?;
    let (total, zone) = (found.total(), agenda.zone());
    let extent = match details {
        false => Extent::Brief,
        // A person who edits notes has to have all of them.
        true if total == 1 || agenda.is_witnessed() => Extent::Whole,
        true => Extent::Details,
    };
    let render = |task: &TaskEntry| task::listed(task, extent, zone);
    let page = page::cut(paging.as_paging(), page::room(&found.warnings), render, |request| found.page(request))?;
    let noun = match status {
        TaskStatus::Open => "open task",
        TaskStatus::Done => "finished task",
        TaskStatus::All => "task",
    };
    let shown =
        if page.entries.len() < total { format!(", {} on this page", page.entries.len()) } else { String::new() };
    let heading = format!("{}{shown}. {}", text::count(total, noun), times::orientation(agenda.now(), zone));
    let (tasks, lines): (Vec<_>, Vec<_>) = page.entries.iter().map(render).unzip();
    let more = page
        .next_cursor
        .iter()
        .map(|cursor| format!("There are more: call list_tasks with the same arguments and cursor {cursor}"));
    let lines = std::iter::once(heading).chain(more).chain(lines.into_iter().flatten());
    let fields = TaskPage {
        orientation: Orientation::new(agenda.now(), zone),
        total,
        tasks,
        next_cursor: page.next_cursor.clone(),
    };
    Ok(Reply::new(&fields, lines, &found.warnings))
}

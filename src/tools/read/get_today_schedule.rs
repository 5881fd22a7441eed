use agenda::Agenda;
use model::{Result, Window};

use super::list_events::{Schedule, list_with_tasks};
use crate::tools::arguments::common;
use crate::tools::reply::Reply;
use crate::tools::reply::page::Paging;
use crate::tools::reply::schema::Nested;
use crate::tools::tool::{Handler, Power, Tool};

pub static TOOL: Tool = Tool {
    name: "get_today_schedule",
    title: "Today's schedule",
    description: "Today's events and due tasks, with the current date, time and time zone. list_events takes its next_cursor.",
    power: Power::Reads,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, common::Details { details }: common::Details) -> Result<Reply<Schedule>> {
    list_with_tasks(agenda, &Window::of_days(agenda.today(), 1, agenda.zone().clone()), &[], Paging::default(), details)
}

use agenda::Agenda;
use model::{Result, Window};

use super::arguments::Arguments;
use super::list_events::{Paging, list};
use super::{Effect, Reply, Tool, schema};

pub static TOOL: Tool = Tool {
    name: "get_today_schedule",
    title: "Today's schedule",
    description: "Today's events, with the current date, time and time zone. A next_cursor continues in list_events with today's date.",
    effect: Effect::Reads,
    parameters: &[],
    output: schema::page,
    run,
};

fn run(agenda: &Agenda, _: &Arguments) -> Result<Reply> {
    list(agenda, &Window::of_days(agenda.today(), 1, agenda.zone().clone()), &[], Paging::default())
}

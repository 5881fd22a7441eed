use agenda::{Agenda, Consent, Mode, Operation, Request};
use model::{Color, ItemKinds, Result};

use super::transact;
use crate::tools::arguments::arguments;
use crate::tools::reply::Reply;
use crate::tools::reply::calendar::{self, CalendarResult};
use crate::tools::reply::receipt::Written;
use crate::tools::reply::schema::Nested;
use crate::tools::tool::{Handler, Power, Tool};

arguments! {
    struct Arguments {
        name: String,
        /// Default that of the default calendar
        account: Option<String>,
        color: Option<Color>,
        for_tasks: bool,
    }
}

pub static TOOL: Tool = Tool {
    name: "create_calendar",
    title: "Create a calendar",
    description: "Create a calendar or a task list. undo removes it while it is empty.",
    power: Power::Adds,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(
    agenda: &Agenda,
    Arguments { name, account, color, for_tasks }: Arguments,
) -> Result<Reply<Written<CalendarResult>>> {
    let holds = if for_tasks { ItemKinds::Tasks } else { ItemKinds::Events };
    let request =
        Request { operation: Operation::CreateCalendar { name, account, color, holds }, consent: Consent::default() };
    calendar::reply(&transact::one(agenda, request, Mode::Write)?, true)
}

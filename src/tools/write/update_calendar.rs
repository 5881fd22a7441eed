use agenda::{Agenda, Consent, Mode, Operation, Request};
use model::{Color, Result};

use super::transact;
use crate::tools::arguments::arguments;
use crate::tools::reply::Reply;
use crate::tools::reply::calendar::{self, CalendarResult};
use crate::tools::reply::receipt::Written;
use crate::tools::reply::schema::Nested;
use crate::tools::tool::{Handler, Power, Tool};

arguments! {
    struct Arguments {
        calendar: String,
        name: Option<String>,
        color: Option<Color>,
    }
}

pub static TOOL: Tool = Tool {
    name: "update_calendar",
    title: "Rename or recolour a calendar",
    description: "Rename or recolour a calendar. Every color is a CSS name or #rrggbb.",
    power: Power::Alters,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, Arguments { calendar, name, color }: Arguments) -> Result<Reply<Written<CalendarResult>>> {
    let request =
        Request { operation: Operation::UpdateCalendar { calendar, name, color }, consent: Consent::default() };
    calendar::reply(&transact::one(agenda, request, Mode::Write)?, false)
}

use agenda::Agenda;
use model::Result;

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, fields, list_events, text};

pub static TOOL: Tool = Tool {
    name: "search_events",
    title: "Search events",
    description: "Find events by title, place, notes or people, on all dates unless limited. Nearest to today first; a series appears once, with its nearest occurrence.",
    effect: Effect::Reads,
    parameters: &[
        &[
            Parameter::new("query", Kind::Text, "Words that must all occur; case and accents are ignored").required(),
            fields::START_DATE,
            Parameter::new("end_date", Kind::Text, "YYYY-MM-DD, inclusive"),
            fields::CALENDARS,
        ],
        fields::PAGING,
    ],
    output: schema::page,
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let query = arguments.text("query").unwrap_or_default();
    let found = agenda.search(
        query,
        arguments.date("start_date")?,
        arguments.date("end_date")?,
        &arguments.texts("calendars"),
    )?;
    let subject = format!("matching \"{}\", nearest to today first", text::cut(query, 60));
    list_events::reply(
        agenda,
        &found,
        agenda.zone(),
        arguments.into(),
        &subject,
        "search_events with the same arguments and",
    )
}

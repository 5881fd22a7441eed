use agenda::Agenda;
use model::{Error, Result, Tense};

use crate::tools::arguments::search::Criteria;
use crate::tools::arguments::{arguments, common};
use crate::tools::reply::event::Extent;
use crate::tools::reply::page::{self, EventPage};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, text};
use crate::tools::tool::{Handler, Power, Tool};

arguments! {
    struct Arguments {
        criteria: Criteria,
        paging: common::PageArguments,
    }
}

pub static TOOL: Tool = Tool {
    name: "search_events",
    title: "Search events",
    description: "Find events by words in the title, place, notes or people, or by filters, on all dates unless limited. Nearest to today first; a series appears once.",
    power: Power::Reads,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, Arguments { criteria, paging }: Arguments) -> Result<Reply<EventPage>> {
    let request = criteria.into_request(agenda.zone());
    if request.is_empty() && !request.expand {
        return Err(Error::invalid(
            "query is required, unless there are dates, calendars or a filter such as with or when",
        ));
    }
    let order = match request.filter.tense {
        Some(Tense::Past) => "latest first",
        _ if request.expands() => "in time order",
        None if request.filter.is_about_replies() => "upcoming ones first",
        _ => "nearest to today first",
    };
    let words = request.text.as_ref().map_or("the filters".to_owned(), |query| format!("\"{}\"", text::cut(query, 60)));
    let only = if request.sieve.overlaps == Some(false) { " and overlapping nothing" } else { "" };
    let paging = paging.as_paging();
    let found = agenda.ask().search(&request, paging.cursor, paging.most_entries())?;
    let extent = Extent { details: request.in_detail, modified: request.filter.changed_since.is_some() };
    let (subject, again) = (format!("matching {words}{only}, {order}"), "search_events with the same arguments and");
    let (page, lines) = page::of_events(agenda, &found, agenda.zone(), paging, extent, &subject, again)?;
    Ok(Reply::new(&page, lines, &found.warnings))
}

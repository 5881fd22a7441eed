use agenda::{Agenda, Moment, SearchRequest};
use jiff::civil::Date;
use model::{Error, Filter, Result, Tense};

use crate::tools::arguments::{arguments, choices, common};
use crate::tools::reply::event::Extent;
use crate::tools::reply::page::{self, EventPage};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, text};
use crate::tools::tool::{Handler, Power, Tool};

choices!(Tense {
    "past" => Tense::Past,
    "future" => Tense::Future,
});

arguments! {
    struct Arguments {
        /// Words that must all occur
        query: Option<String>,
        person: common::With,
        /// past gives the latest first
        when: Option<Tense>,
        category: Option<String>,
        /// Only unanswered invitations
        needs_reply: bool,
        /// A date or time; edits made anywhere
        changed_since: Option<Moment>,
        /// Every occurrence of a series
        expand: bool,
        start_date: Option<Date>,
        end_date: Option<Date>,
        detail: common::Details,
        calendars: common::Calendars,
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

fn run(agenda: &Agenda, arguments: Arguments) -> Result<Reply<EventPage>> {
    let Arguments { query, person, when, category, needs_reply, changed_since, expand, .. } = arguments;
    let changed_since = changed_since.map(|since| since.instant(agenda.zone()));
    let filter = Filter {
        with: person.pattern(),
        tense: when,
        category,
        needs_reply,
        changed_since,
        leaves_out_declined: false,
    };
    if query.is_none() && filter.is_empty() && !expand {
        return Err(Error::invalid(
            "query is required, unless there is a filter: with, when, category, needs_reply or changed_since",
        ));
    }
    let order = match when {
        Some(Tense::Past) => "latest first",
        _ if expand => "in time order",
        _ => "nearest to today first",
    };
    let words = query.as_ref().map_or("the filters".to_owned(), |query| format!("\"{}\"", text::cut(query, 60)));
    let (first, last, calendars) = (arguments.start_date, arguments.end_date, arguments.calendars.names().to_vec());
    let request =
        SearchRequest { text: query, filter, first, last, expand, calendars, in_detail: arguments.detail.details };
    let mut found = agenda.ask().search(&request)?;
    if found.total() == 0 && request.filter.with.is_some() {
        found.warnings.push(
            "`with` matches only whole names of organizers and attendees. To search titles, use `query`".to_owned(),
        );
    }
    let extent = Extent { details: arguments.detail.details, modified: changed_since.is_some() };
    let (subject, again) = (format!("matching {words}, {order}"), "search_events with the same arguments and");
    let (page, lines) =
        page::of_events(agenda, &found, agenda.zone(), arguments.paging.as_paging(), extent, &subject, again)?;
    Ok(Reply::new(&page, lines, &found.warnings))
}

use agenda::{Agenda, Group, Grouping, SearchRequest};
use jiff::civil::Date;
use model::{Filter, Result, Window, zone};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::arguments::{arguments, choices, common};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::times::{self, Days};
use crate::tools::reply::{Reply, Shape, text};
use crate::tools::tool::{Handler, Power, Tool};

const MAX_GROUPS: usize = 50;
const MAX_NAME: usize = 100;

choices!(Grouping {
    "calendar" => Grouping::Calendar,
    "title" => Grouping::Title,
    "person" => Grouping::Person,
    "category" => Grouping::Category,
    "week" => Grouping::Week,
    "month" => Grouping::Month,
});

arguments! {
    struct Arguments {
        start_date: Date,
        end_date: Date,
        group_by: Option<Grouping>,
        query: Option<String>,
        person: common::With,
        calendars: common::Calendars,
    }
}

#[derive(Serialize, JsonSchema)]
struct Totals {
    time_zone: String,
    #[serde(flatten)]
    days: Days,
    total_minutes: i64,
    count: usize,
    groups: Vec<Total>,
    count_in_no_group: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Total {
    name: String,
    minutes: i64,
    count: usize,
}

impl Shape for Totals {
    const MAIN: &str = "groups";
}

pub static TOOL: Tool = Tool {
    name: "summarize_time",
    title: "Add up time",
    description: "Count and add up the timed events of up to three years, every occurrence included. Use it for how many and how long.",
    power: Power::Reads,
    nested: Nested::SpelledOut,
    handler: &Handler(run),
};

fn minutes(seconds: i64) -> i64 {
    (seconds + 30) / 60
}

fn in_words(seconds: i64, count: usize) -> String {
    let minutes = minutes(seconds);
    format!(
        "{} h {:02} min ({minutes} minutes) in {}",
        minutes / 60,
        minutes % 60,
        text::count(count, "event").to_lowercase()
    )
}

fn run(
    agenda: &Agenda,
    Arguments { start_date, end_date, group_by, query, person, calendars }: Arguments,
) -> Result<Reply<Totals>> {
    let (window, grouping) =
        (Window::new(start_date, end_date, agenda.zone().clone()), group_by.unwrap_or(Grouping::Calendar));
    let (filter, calendars) = (Filter { with: person.pattern(), ..Filter::default() }, calendars.names().to_vec());
    let mut totals = agenda.ask().totals(
        &window,
        grouping,
        SearchRequest { text: query, filter, calendars, ..Default::default() },
    )?;
    if totals.groups.len() > MAX_GROUPS {
        let all = totals.groups.len();
        totals.warnings.push(format!("only the first {MAX_GROUPS} of {all} groups are shown; the total has them all"));
    }
    let mut lines = vec![format!(
        "{} {}. Overlaps count once in this total, and in full in each group. {}",
        in_words(totals.seconds, totals.count),
        times::days_text(&window),
        times::orientation(agenda.now(), agenda.zone())
    )];
    let mut groups = Vec::new();
    for Group { name, seconds, count } in totals.groups.iter().take(MAX_GROUPS) {
        let (name, lead) =
            (text::cut(&text::title(name), MAX_NAME), if grouping == Grouping::Week { "week of " } else { "" });
        lines.push(format!("- {lead}{name}: {}", in_words(*seconds, *count)));
        groups.push(Total { name, minutes: minutes(*seconds), count: *count });
    }
    let ungrouped = Some(totals.ungrouped).filter(|count| *count > 0);
    lines.extend(ungrouped.map(|count| format!("In no group: {}", text::count(count, "event"))));
    let fields = Totals {
        time_zone: zone::name(agenda.zone()),
        days: Days::of(&window),
        total_minutes: minutes(totals.seconds),
        count: totals.count,
        groups,
        count_in_no_group: ungrouped,
    };
    Ok(Reply::new(&fields, lines, &totals.warnings))
}

use agenda::{Agenda, Group, Grouping, SearchRequest};
use jiff::SignedDuration;
use jiff::civil::Date;
use model::{Filter, Result, Window, zone};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::arguments::{Within, arguments, choices, common};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::times::{self, Days, When};
use crate::tools::reply::{Reply, Shape, fit, text};
use crate::tools::tool::{Handler, Power, Tool};

/// Of those that are ordered by size.
const MAX_GROUPS: usize = 50;
const MAX_NAME: usize = 100;

choices!(Grouping {
    "calendar" => Grouping::Calendar,
    "title" => Grouping::Title,
    "person" => Grouping::Person,
    "category" => Grouping::Category,
    "day" => Grouping::Day,
    "weekday" => Grouping::Weekday,
    "week" => Grouping::Week,
    "month" => Grouping::Month,
    "event" => Grouping::Event,
});

arguments! {
    struct Arguments {
        start_date: Date,
        end_date: Date,
        group_by: Option<Grouping>,
        /// Round each event up
        round_minutes: Option<Within<1, 1_440>>,
        query: Option<String>,
        person: common::With,
        calendars: common::Calendars,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Totals {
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
    /// Of a single event.
    #[schemars(skip)]
    #[serde(flatten)]
    when: Option<When>,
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
    Arguments { start_date, end_date, group_by, round_minutes, query, person, calendars }: Arguments,
) -> Result<Reply<Totals>> {
    let (zone, grouping) = (agenda.zone(), group_by.unwrap_or(Grouping::Calendar));
    let (window, rounding) =
        (Window::new(start_date, end_date, zone.clone()), round_minutes.map(|it| SignedDuration::from_mins(it.0)));
    let (filter, calendars) = (Filter { with: person.pattern(), ..Filter::default() }, calendars.names().to_vec());
    let request = SearchRequest { text: query, filter, calendars, ..Default::default() };
    let totals = agenda.ask().totals(&window, grouping, rounding, request)?;
    let method = match rounding {
        Some(step) => {
            format!("Each event is rounded up to a multiple of {} minutes, and counts in full", step.as_mins())
        }
        None => "Overlaps count once in this total, and in full in each group".to_owned(),
    };
    let heading = format!(
        "{} {}. {method}. {}",
        in_words(totals.seconds, totals.count),
        times::days_text(&window),
        times::orientation(agenda.now(), zone)
    );
    let describe = |Group { name, times, seconds, count }: &Group| {
        let name = text::cut(&text::title(name), MAX_NAME);
        let line = match times {
            Some(times) => format!("- {} {name}: {} minutes", times::times_text(times, zone), minutes(*seconds)),
            None => format!(
                "- {}{name}: {}",
                if grouping == Grouping::Week { "week of " } else { "" },
                in_words(*seconds, *count)
            ),
        };
        (
            Total { name, when: times.map(|times| When::of(&times, zone)), minutes: minutes(*seconds), count: *count },
            line,
        )
    };
    let (all, ungrouped) = (totals.groups.len(), Some(totals.ungrouped).filter(|count| *count > 0));
    Ok(fit::shortened(if grouping.is_by_time() { all } else { all.min(MAX_GROUPS) }, |shown| {
        let (groups, lines): (Vec<_>, Vec<_>) = totals.groups[..shown].iter().map(describe).unzip();
        let rest = if grouping.is_by_time() { "ask for later days to see the rest, while " } else { "" };
        let more = (shown < all)
            .then(|| format!("only the first {shown} of {all} groups are shown; {rest}the total has them all"));
        let fields = Totals {
            time_zone: zone::name(zone),
            days: Days::of(&window),
            total_minutes: minutes(totals.seconds),
            count: totals.count,
            groups,
            count_in_no_group: ungrouped,
        };
        let last = ungrouped.map(|count| format!("In no group: {}", text::count(count, "event")));
        Reply::new(
            &fields,
            [heading.clone()].into_iter().chain(lines).chain(last),
            &Vec::from_iter(totals.warnings.iter().cloned().chain(more)),
        )
    }))
}

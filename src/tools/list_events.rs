use agenda::{Agenda, Entry, Found, PageRequest};
use jiff::tz::TimeZone;
use model::{Result, Window, zone};
use serde_json::json;

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, fields, present};

const DEFAULT_LIMIT: usize = 100;
/// What the smallest clients pass on to the model, less room for the fields around the list.
const PAGE_BYTES: usize = 23_500;

pub static TOOL: Tool = Tool {
    name: "list_events",
    title: "List events",
    description: "List the events on one or more days, in time order, with repeating events expanded. Notes and attendees are in get_event.",
    effect: Effect::Reads,
    parameters: &[
        &[
            fields::START_DATE.required(),
            Parameter::new("days", Kind::Integer(1, 31), "Default 1"),
            fields::CALENDARS,
            fields::VIEW_ZONE,
        ],
        fields::PAGING,
    ],
    output: schema::page,
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let window = window(agenda, arguments, 1)?;
    list(agenda, &window, &arguments.texts("calendars"), Paging::from(arguments))
}

/// From `start_date`, `days` and `time_zone`.
pub(super) fn window(agenda: &Agenda, arguments: &Arguments, default_days: u32) -> Result<Window> {
    let days = arguments.integer("days").map_or(default_days, |days| days as u32);
    let first = arguments.date("start_date")?.unwrap_or_else(|| agenda.today());
    Ok(Window::of_days(first, days, arguments.zone()?.unwrap_or_else(|| agenda.zone().clone())))
}

#[derive(Clone, Copy, Default)]
pub struct Paging<'a> {
    /// Without one, a page also ends at a size.
    pub limit: Option<usize>,
    pub cursor: Option<&'a str>,
}

impl<'a> From<&'a Arguments> for Paging<'a> {
    fn from(arguments: &'a Arguments) -> Self {
        Self { limit: arguments.integer("limit").map(|limit| limit as usize), cursor: arguments.text("cursor") }
    }
}

pub fn list(agenda: &Agenda, window: &Window, calendars: &[String], paging: Paging<'_>) -> Result<Reply> {
    let found = agenda.list(window, calendars)?;
    let again = format!("list_events with start_date {}, the same other arguments and", window.first());
    reply(agenda, &found, window.zone(), paging, &days_text(window), &again)
}

pub fn days_text(window: &Window) -> String {
    let [first, last] = [window.first(), window.last()].map(|date| date.strftime("%Y-%m-%d %a").to_string());
    if first == last { format!("on {first}") } else { format!("from {first} through {last}") }
}

/// One page of `found`. `subject` follows the count in the heading, and `again` says what to call with the cursor.
pub(super) fn reply(
    agenda: &Agenda,
    found: &Found,
    zone: &TimeZone,
    paging: Paging<'_>,
    subject: &str,
    again: &str,
) -> Result<Reply> {
    let warning_bytes = json!(present::shown_warnings(&found.warnings)).to_string().len();
    let size_of = |entry: &Entry| match paging.limit {
        Some(_) => 0,
        None => {
            let data = present::entry(entry, zone);
            // Some clients put a space after each colon and comma.
            let spaced = data.to_string().len() + data.as_object().map_or(0, |fields| 2 * fields.len()) + 1;
            spaced.max(super::text::one_line(&present::entry_line(entry, zone)).len() + 1)
        }
    };
    let page = found.page(&PageRequest {
        cursor: paging.cursor,
        limit: paging.limit.unwrap_or(DEFAULT_LIMIT),
        budget: PAGE_BYTES.saturating_sub(warning_bytes),
        size_of: &size_of,
    })?;

    let (now, total) = (agenda.now(), found.total());
    let shown =
        if page.entries.len() < total { format!(", {} on this page", page.entries.len()) } else { String::new() };
    let mut lines =
        vec![format!("{} {subject}{shown}. {}", present::count(total, "event"), present::orientation(now, zone))];
    lines.extend(page.entries.iter().map(|entry| present::entry_line(entry, zone)));
    lines.extend(page.next_cursor.iter().map(|cursor| format!("There are more: call {again} cursor {cursor}")));
    let mut data = json!({
        "time_zone": zone::name(zone),
        "now": present::instant(now, zone),
        "total": total,
        "events": null,
        "next_cursor": page.next_cursor,
    });
    // `json!` would copy them.
    data["events"] = present::entries(&page.entries, zone);
    Ok(Reply::new(data, "events", lines, &found.warnings))
}

//! One page of a list or a search.

use agenda::{Agenda, Found, Page, PageRequest};
use jiff::tz::TimeZone;
use model::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::event::{self, Event, Extent};
use super::forms::{Shape, as_sent, shown_warnings};
use super::room::Room;
use super::text;
use super::times::{Orientation, orientation};

const DEFAULT_LIMIT: usize = 100;
/// For the fields around the list.
const FRAME_BYTES: usize = 500;

#[derive(Clone, Copy, Default)]
pub struct Paging<'a> {
    /// The most entries on a page. If it is absent, the page is also limited by its size in bytes.
    pub limit: Option<usize>,
    pub cursor: Option<&'a str>,
    /// The bytes that something else in the reply takes.
    pub reserved: usize,
}

impl Paging<'_> {
    pub fn most_entries(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct EventPage {
    #[serde(flatten)]
    orientation: Orientation,
    total: usize,
    next_cursor: Option<String>,
    events: Vec<Event>,
}

impl Shape for EventPage {
    const MAIN: &str = "events";
}

/// The bytes that a page has beside its warnings.
pub fn room(warnings: &[String]) -> usize {
    Room::current().usual.saturating_sub(FRAME_BYTES + json!(shown_warnings(warnings)).to_string().len())
}

/// What an entry takes in the larger of its two forms.
pub fn size((data, lines): &(impl Serialize, Vec<String>)) -> usize {
    // Some clients put a space after each colon and comma.
    let sent = as_sent(data).to_string();
    let spaced = sent.len() + 2 * sent.matches("\":").count() + 1;
    spaced.max(lines.iter().map(|line| text::one_line(line).len() + 1).sum())
}

/// Has `pager` cut a page that fits the `budget` once it is rendered. One whose limit the caller has given may be as
/// much larger as the client allows.
pub fn cut<T, R: Serialize>(
    paging: Paging<'_>,
    budget: usize,
    render: impl Fn(&T) -> (R, Vec<String>),
    pager: impl FnOnce(&PageRequest<'_, T>) -> Result<Page<T>>,
) -> Result<Page<T>> {
    let Room { usual, most } = Room::current();
    let budget = if paging.limit.is_some() { budget.saturating_add(most - usual) } else { budget };
    let size_of = |entry: &T| if paging.limit.is_some() && most == usize::MAX { 0 } else { size(&render(entry)) };
    pager(&PageRequest { cursor: paging.cursor, limit: paging.most_entries(), budget, size_of: &size_of })
}

/// One page of `found`. `subject` follows the count in the heading, and `again` says what to call with the cursor.
pub fn of_events(
    agenda: &Agenda,
    found: &Found,
    zone: &TimeZone,
    paging: Paging<'_>,
    extent: Extent,
    subject: &str,
    again: &str,
) -> Result<(EventPage, Vec<String>)> {
    let (budget, render) =
        (room(&found.warnings).saturating_sub(paging.reserved), |entry: &_| event::listed(entry, extent, zone));
    let Page { entries, next_cursor, .. } = cut(paging, budget, render, |request| found.page(request))?;
    let (now, total) = (agenda.now(), found.total());
    let shown = if entries.len() < total { format!(", {} on this page", entries.len()) } else { String::new() };
    let heading = format!("{} {subject}{shown}. {}", text::count(total, "event"), orientation(now, zone));
    let (events, lines): (Vec<_>, Vec<_>) = entries.iter().map(render).unzip();
    let more = next_cursor.as_ref().map(|cursor| format!("There are more: call {again} cursor {cursor}"));
    let lines = std::iter::once(heading).chain(more).chain(lines.into_iter().flatten()).collect();
    Ok((EventPage { orientation: Orientation::new(now, zone), total, events, next_cursor }, lines))
}

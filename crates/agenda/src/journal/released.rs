//! Reads what journals of versions 1 and 2 wrote differently.

use model::CalendarId;
use serde::Deserialize;
use serde_json::Value;

use super::header::{CalendarStep, Header, Look};

/// They told a task list from a calendar by this prefix, in the sources that keep the two apart.
const TASK_LIST: &str = "tasks:";

pub fn upgrade_id(source: &str, id: &mut CalendarId) {
    let keeps_lists_apart = ["eventkit", "outlook"].contains(&source)
        || ["google:", "microsoft:"].iter().any(|kind| source.starts_with(kind));
    if let Some(own) = id.strip_prefix(TASK_LIST).filter(|_| keeps_lists_apart && !id.is_task_list()) {
        *id = CalendarId::of_task_list(own);
    }
}

/// A change to the record's one calendar, which then had no steps.
#[derive(Deserialize)]
struct CalendarChange {
    before: Option<Look>,
    after: Option<Look>,
}

pub fn read_header(mut line: Value) -> Option<Header> {
    // Version 1 undid one change at a time.
    if let Some(only) = line.get_mut("undoes").filter(|undoes| undoes.is_string()) {
        *only = Value::Array(vec![only.take()]);
    }
    let own: Option<CalendarChange> = serde_json::from_value(line.get("calendar").cloned().unwrap_or_default()).ok()?;
    let mut header: Header = serde_json::from_value(line).ok()?;
    for (source, id) in &mut header.calendars {
        let renames = header.renamed.iter_mut().filter(|rename| rename.calendar == *id);
        renames.for_each(|rename| upgrade_id(source, &mut rename.calendar));
        upgrade_id(source, id);
    }
    let addresses = header.events.iter_mut().flat_map(|note| note.before.iter_mut().chain(&mut note.after));
    addresses.for_each(|address| upgrade_id(&address.source, &mut address.calendar));
    if let Some((CalendarChange { before, after }, (source, calendar))) = own.zip(header.calendars.first().cloned()) {
        let (account, holds, is_pinned) = Default::default();
        header.calendar_steps = vec![CalendarStep { source, calendar, before, after, account, holds, is_pinned }];
        (header.count, header.has_tasks) = (0, true);
    }
    Some(header)
}

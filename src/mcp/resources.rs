//! Resources. Each is the text of a reading tool, so the same access rules hold.

use agenda::Agenda;
use model::{Error, Result};
use rmcp::model::{Resource, ResourceContents, ResourceTemplate};
use serde_json::json;

use super::view;
use crate::tools;
use crate::tools::reply::text;

const CALENDARS: &str = "calendar://calendars";
const TODAY: &str = "calendar://today";
const DAY: &str = "calendar://day/";
const EVENT: &str = "calendar://event/";
const TEXT: &str = "text/plain";

pub fn listed() -> Vec<Resource> {
    let resource = |uri, name, title, description| {
        Resource::new(uri, name).with_title(title).with_description(description).with_mime_type(TEXT)
    };
    vec![
        resource(CALENDARS, "calendars", "Calendars", "Your calendars, with their account and access"),
        resource(TODAY, "today", "Today's agenda", "Today's events in your time zone"),
        view::resource(),
    ]
}

pub fn templates() -> Vec<ResourceTemplate> {
    let template = |uri, name, title, description| {
        ResourceTemplate::new(uri, name).with_title(title).with_description(description).with_mime_type(TEXT)
    };
    vec![
        template(format!("{DAY}{{date}}"), "day", "A day's agenda", "The events on a date, given as YYYY-MM-DD"),
        template(format!("{EVENT}{{id}}"), "event", "An event", "One event in full, by the id that a list gives"),
    ]
}

pub fn read(agenda: &Agenda, uri: &str) -> Result<ResourceContents> {
    let (tool, arguments) = match (uri, uri.strip_prefix(DAY), uri.strip_prefix(EVENT)) {
        (CALENDARS, ..) => ("list_calendars", json!({})),
        (TODAY, ..) => ("list_events", json!({"start_date": agenda.today(), "limit": 1_000})),
        (_, Some(date), _) => ("list_events", json!({"start_date": date, "limit": 1_000})),
        (_, _, Some(id)) => ("get_event", json!({"id": id})),
        _ => {
            return Err(Error::not_found(format!(
                "there is no resource {:?}. Resources: {CALENDARS}, {TODAY}, {DAY}YYYY-MM-DD, {EVENT}ID",
                text::cut(uri, 200)
            )));
        }
    };
    Ok(ResourceContents::text(tools::call(agenda, tool, arguments)?.text, uri).with_mime_type(TEXT))
}

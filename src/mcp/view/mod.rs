//! The view: one page for MCP Apps and one for a browser, and what the server tells them.

mod account;
pub(super) mod approvals;
mod as_shown;
pub mod attempts;
pub(super) mod browser_only;
pub mod call;
mod modules;
mod overview;
pub mod problem;
pub mod schemas;

use rmcp::model::{JsonObject, MetaObject, Resource, ResourceContents, Tool};
use serde_json::{Value, json};

pub const URI: &str = "ui://calendar/view";
const EXTENSION: &str = "io.modelcontextprotocol/ui";
const MIME_TYPE: &str = "text/html;profile=mcp-app";
const TOOLS_SHOWN: [&str; 15] = [
    "get_today_schedule",
    "list_events",
    "find_free_time",
    "summarize_time",
    "list_tasks",
    "create_event",
    "create_events",
    "update_event",
    "delete_event",
    "change_events",
    "respond_to_event",
    "plan_time",
    "create_tasks",
    "change_tasks",
    "undo",
];

const STYLE: &str = concat!(
    include_str!("page/style/frame.css"),
    include_str!("page/style/grids.css"),
    include_str!("page/style/cards.css"),
    include_str!("page/style/forms.css"),
);

/// Where the page runs.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// In a client, with its key for approving if that client can be trusted with it.
    Client(Option<&'a str>),
    /// With the token for its calls, if it has just shown a ticket.
    Browser(Option<&'a str>),
}

/// Whatever the host allows, the page can load nothing. In a browser it may call its own server.
pub fn page(place: Place<'_>) -> String {
    let (connect, key, entry) = match place {
        Place::Client(key) => ("", key, "chat.js"),
        Place::Browser(token) => ("; connect-src 'self'", token, "browser.js"),
    };
    let (key, script) = (data_encoding::BASE64.encode(key.unwrap_or_default().as_bytes()), modules::linked(entry));
    format!(
        "<!doctype html><html lang='en' data-key='{key}'><head><meta charset='utf-8'><title>Calendar</title><link rel='icon' href='data:,'>\
         <meta name='viewport' content='width=device-width,initial-scale=1'>\
         <meta http-equiv='Content-Security-Policy' \
         content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'{connect}\">\
         <style>{STYLE}</style></head><body><script type='module'>{script}</script></body></html>"
    )
}

fn object(key: &str, value: Value) -> JsonObject {
    JsonObject::from_iter([(key.to_owned(), value)])
}

fn meta() -> MetaObject {
    MetaObject(object("ui", json!({"prefersBorder": true})))
}

pub fn extension() -> (String, JsonObject) {
    (EXTENSION.to_owned(), object("mimeTypes", json!([MIME_TYPE])))
}

/// Links a tool to the view, if the view can show its results. Clients without MCP Apps ignore the link.
pub fn attach(tool: Tool) -> Tool {
    match TOOLS_SHOWN.contains(&&*tool.name) {
        true => tool.with_meta(MetaObject(object("ui", json!({"resourceUri": URI})))),
        false => tool,
    }
}

pub fn resource() -> Resource {
    Resource::new(URI, "view")
        .with_title("Calendar view")
        .with_description("The page in which clients with MCP Apps show events. It holds none itself")
        .with_mime_type(MIME_TYPE)
        .with_meta(meta())
}

pub fn contents(key: Option<&str>) -> ResourceContents {
    ResourceContents::text(page(Place::Client(key)), URI).with_mime_type(MIME_TYPE).with_meta(meta())
}

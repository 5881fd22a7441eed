//! The MCP Apps view: one page, joined at compile time from the files beside this one.

use rmcp::model::{JsonObject, MetaObject, Resource, ResourceContents, Tool};
use serde_json::{Value, json};

pub const URI: &str = "ui://calendar/view";
const MIME_TYPE: &str = "text/html;profile=mcp-app";
const TOOLS_SHOWN: [&str; 2] = ["list_events", "find_free_time"];

const PAGE: &str = concat!(
    "<!doctype html><html><head><meta charset='utf-8'><title>Calendar</title>",
    "<meta name='viewport' content='width=device-width,initial-scale=1'>",
    // Whatever the host allows, the page can load nothing.
    "<meta http-equiv='Content-Security-Policy' ",
    "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">",
    "<style>",
    include_str!("style.css"),
    "</style></head><body><script type='module'>",
    include_str!("host.js"),
    include_str!("dates.js"),
    include_str!("words.js"),
    include_str!("items.js"),
    include_str!("grids.js"),
    include_str!("details.js"),
    include_str!("main.js"),
    "</script></body></html>",
);

fn object(key: &str, value: Value) -> JsonObject {
    JsonObject::from_iter([(key.to_owned(), value)])
}

fn meta() -> MetaObject {
    MetaObject(object("ui", json!({"prefersBorder": true})))
}

pub fn extension() -> (String, JsonObject) {
    ("io.modelcontextprotocol/ui".to_owned(), object("mimeTypes", json!([MIME_TYPE])))
}

/// Points a tool whose results the view can show to it. Clients without Apps pass over this.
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

pub fn contents() -> ResourceContents {
    ResourceContents::text(PAGE, URI).with_mime_type(MIME_TYPE).with_meta(meta())
}

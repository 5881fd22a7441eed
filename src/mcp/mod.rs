//! The Model Context Protocol front.

pub mod browser;
mod elicitation;
pub mod framing;
mod habits;
pub mod http;
mod http_messages;
mod prompts;
mod resources;
mod server;
mod stdio;
pub mod tickets;
pub mod token;
pub mod view;

use model::Error;
use rmcp::model::ErrorCode;
use serde_json::{Value, json};
pub use server::prepare;
pub use stdio::serve_stdio;

/// Dropping it waits for calls that are still running, so a write is never cut short.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

fn cannot_run(error: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the server cannot run: {error}"))
}

fn failure(id: &Value, code: ErrorCode, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code.0, "message": message}})
}

fn too_large() -> String {
    format!("the message is larger than the limit of {} MiB", framing::MAX_MESSAGE_BYTES >> 20)
}

/// Some clients pass on a model's `null` or JSON string where a tool's arguments object belongs.
fn tidy_arguments(message: &mut Value) {
    if message["method"] != "tools/call" {
        return;
    }
    let Some(arguments) = message.pointer_mut("/params/arguments") else { return };
    match arguments {
        Value::Null => *arguments = json!({}),
        Value::String(text) if text.is_empty() => *arguments = json!({}),
        Value::String(text) => *arguments = serde_json::from_str(text).unwrap_or_default(),
        _ => {}
    }
}

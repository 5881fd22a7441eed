//! The tool through which the view approves writes. The model must not be able to use it, so it is listed only to
//! clients that hide it from the model, and it requires a key that is in the page and never in a result.

use agenda::Agenda;
use model::{Error, Needs, Result};
use rmcp::model::{JsonObject, MetaObject, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::object;
use crate::mcp::token;
use crate::paths::Paths;
use crate::tools::reply::waiting::Question;
use crate::tools::reply::{Reply, Shape, advice};

pub const TOOL: &str = "view_approvals";

#[derive(Serialize, JsonSchema)]
struct Questions {
    waiting: Vec<Question>,
}

impl Shape for Questions {
    const MAIN: &str = "waiting";
}

/// The key is stored on disk, since a client may keep the page for longer than the server runs.
pub fn key() -> Result<String> {
    token::get(&Paths::find()?.view_key)
}

pub fn definition() -> Tool {
    let schema = object("type", json!("object"));
    Tool::new(TOOL, "Only for the calendar view.", schema)
        .with_meta(MetaObject(object("ui", json!({"visibility": ["app"]}))))
}

pub fn check_key(arguments: &JsonObject) -> Result<()> {
    let shown = arguments.get("key").and_then(Value::as_str).unwrap_or_default();
    match bool::from(shown.as_bytes().ct_eq(key()?.as_bytes())) {
        true => Ok(()),
        false => Err(Error::refused("only the user can approve. Run `calendar-mcp-server approve` in a terminal")),
    }
}

/// With `approval` and `approve`, approves or declines that write. With only `approval`, returns that write, and
/// without it, all waiting writes.
pub fn call(agenda: &Agenda, arguments: &JsonObject) -> Result<Reply> {
    let (id, answer) =
        (arguments.get("approval").and_then(Value::as_str), arguments.get("approve").and_then(Value::as_bool));
    let waiting = match (id, answer) {
        (Some(id), Some(true)) => agenda.approvals().approve(id).map(|()| Vec::new()),
        (Some(id), Some(false)) => agenda.approvals().decline(id).map(|()| Vec::new()),
        (Some(id), None) => agenda.approvals().waiting_as(id).map(|only| vec![only]),
        (None, _) => agenda.approvals().waiting(),
    };
    let waiting: Vec<_> = waiting?.iter().map(|each| Question::of(each, agenda.zone())).collect();
    let line = format!("{} waiting", waiting.len());
    Ok(Reply::new(&Questions { waiting }, [line], &[]).untyped())
}

/// What the view needs to know of an error of `tool`: its words for a person, and the consent that it lacks. The error's
/// text says the same, so it is no secret.
pub fn error_meta(tool: &str, error: &Error) -> Option<MetaObject> {
    let mut meta = object("calendar/problem", advice::VIEW.explain(error).into());
    if let Some(Needs { recipients, losses, allow_mail, approval, .. }) = error.needs.as_deref() {
        let needs = json!({"tool": tool, "would_mail": recipients.all(), "would_lose": losses, "forbidden": allow_mail, "approval": approval});
        meta.insert("calendar/needs".to_owned(), needs);
    }
    (error.needs.is_some() || !error.hints.is_empty()).then_some(MetaObject(meta))
}

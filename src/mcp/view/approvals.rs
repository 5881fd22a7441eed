//! The tool through which the view approves writes. The model must not be able to use it, so it is listed only to
//! clients that hide it from the model, and it requires two secrets that travel apart: a key in the page, and a seal in the `_meta` of the
//! refusal. A model that can read resources, or one that sees whole results, has only one of them.

use agenda::Agenda;
use model::{Error, Result};
use rmcp::model::{JsonObject, MetaObject, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::account::Account;
use super::{EXTENSION, object};
use crate::mcp::elicitation::Context;
use crate::mcp::habits::Habits;
use crate::mcp::token;
use crate::paths::Paths;

use crate::tools::reply::{Reply, Shape};

pub const TOOL: &str = "view_approvals";

#[derive(Serialize, JsonSchema)]
pub struct Questions {
    waiting: Vec<Account>,
}

impl Shape for Questions {
    const MAIN: &str = "waiting";
}

/// The key stays the same, since a client may keep the page for longer than the server runs.
pub fn key() -> Result<String> {
    derived("page")
}

/// Whether the client supports MCP Apps, and so has to hide the view's own tool from the model.
pub fn are_offered_to(context: &Context) -> bool {
    let extensions = context.client_capabilities().and_then(|client| client.extensions);
    extensions.is_some_and(|all| all.contains_key(EXTENSION)) && !Habits::of(Some(context)).hides_nothing
}

/// What the page's key and each seal are made from. It never leaves the disk.
fn derived(purpose: &str) -> Result<String> {
    let secret = token::get(&Paths::find()?.view_key)?;
    Ok(data_encoding::HEXLOWER.encode(&model::digest::<16>(format!("{purpose} {secret}").as_bytes())))
}

pub(super) fn seal(approval: &str) -> Result<String> {
    derived(&format!("seal {approval}"))
}

pub fn definition() -> Tool {
    let schema = object("type", json!("object"));
    Tool::new(TOOL, "Only for the calendar view.", schema)
        .with_meta(MetaObject(object("ui", json!({"visibility": ["app"]}))))
}

pub fn check_key(arguments: &JsonObject) -> Result<()> {
    let given = |name| arguments.get(name).and_then(Value::as_str).unwrap_or_default();
    let is_right = |name, expected: String| given(name).as_bytes().ct_eq(expected.as_bytes());
    match bool::from(is_right("key", key()?) & is_right("seal", seal(given("approval"))?)) {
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
    let waiting: Vec<_> = waiting?.iter().map(|each| Account::of_waiting(each, agenda.zone())).collect();
    let line = format!("{} waiting", waiting.len());
    Ok(Reply::new(&Questions { waiting }, [line], &[]).untyped())
}

//! Asks the user for approval in the client's own dialog (MCP elicitation). Before revision 2026-07-28 the server sends
//! a request; from then on it returns the question as the call's result.

use std::sync::LazyLock;
use std::time::Duration;

use agenda::{APPROVAL_MINUTES, Agenda};
use data_encoding::HEXLOWER;
use rmcp::model::{CallToolRequestParams, ElicitRequest, InputRequest, InputRequiredResult, ServerRequest};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::tools::reply::waiting;

/// The name of the question, and of its one field.
const APPROVE: &str = "approve";
/// From this revision on, the server sends no requests. The client repeats its call with the answer.
const ASKS_IN_RESULTS: &str = "2026-07-28";
/// Limits the open questions. Each keeps its call pending, and the stdio transport stops reading when too many are.
static OPEN_QUESTIONS: Semaphore = Semaphore::const_new(16);

pub type Context = rmcp::service::RequestContext<rmcp::RoleServer>;

pub struct Question {
    id: String,
    request: ElicitRequest,
}

/// Accepting the form is not enough: its box has to be ticked, since some clients accept a form without fields
/// automatically.
fn is_yes(answer: &Value) -> bool {
    answer["action"] == "accept" && answer["content"][APPROVE] == true
}

/// If the call carries the answer to a question: the id of that approval, and whether the user said yes.
pub fn answer_in(call: &CallToolRequestParams) -> Option<(String, bool)> {
    let state = call.request_state.as_deref()?;
    let id = state.split_once('.').map(|(id, _)| id).filter(|id| state_for(id) == state)?;
    Some((id.to_owned(), is_yes(&json!(call.input_responses)[APPROVE])))
}

/// A refusal tells the id, so the id alone must not pass for a question that this process has asked.
fn state_for(id: &str) -> String {
    static SECRET: LazyLock<Option<String>> = LazyLock::new(|| super::token::random().ok());
    let seal = |secret| HEXLOWER.encode(&model::digest::<16>(format!("{secret}{id}").as_bytes()));
    SECRET.as_ref().map(|secret| format!("{id}.{}", seal(secret))).unwrap_or_default()
}

impl Question {
    /// `None` if the client cannot show it.
    pub fn new(agenda: &Agenda, id: &str, context: &Context) -> Option<Self> {
        context.client_capabilities()?.elicitation.filter(|it| it.supports_form())?;
        let shown = waiting::text(&agenda.approvals().waiting_as(id).ok()?, agenda.zone());
        let field = json!({"type": "boolean", "title": "Approve this change", "default": false});
        let params = json!({
            "mode": "form",
            "message": format!("Approve this change to your calendar?\n{shown}"),
            "requestedSchema": {"type": "object", "properties": {APPROVE: field}, "required": [APPROVE]},
        });
        Some(Self { id: id.to_owned(), request: ElicitRequest::new(serde_json::from_value(params).ok()?) })
    }

    pub fn goes_in_a_result(context: &Context) -> bool {
        context.protocol_version().is_some_and(|version| version.as_str() >= ASKS_IN_RESULTS)
    }

    pub fn into_result(self) -> InputRequiredResult {
        InputRequiredResult::new(
            Some([(APPROVE.to_owned(), InputRequest::Elicitation(self.request))].into()),
            Some(state_for(&self.id)),
        )
    }

    /// Returns whether the user said yes. Any other answer leaves the other ways to approve open.
    pub async fn ask(self, context: &Context) -> bool {
        let Ok(_open) = OPEN_QUESTIONS.try_acquire() else { return false };
        tokio::select! {
            answer = context.peer.send_request(ServerRequest::ElicitRequest(self.request)) => answer.is_ok_and(|it| is_yes(&json!(it))),
            () = context.ct.cancelled() => false,
            () = tokio::time::sleep(Duration::from_secs(60 * APPROVAL_MINUTES as u64)) => false,
        }
    }
}

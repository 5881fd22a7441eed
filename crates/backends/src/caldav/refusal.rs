//! Why a server did not do what it was asked, from its answer.

use model::{Error, ErrorKind};
use roxmltree::Document;

use crate::net::Response;

/// What an error document says.
#[derive(Default)]
struct Cause {
    /// The precondition that failed, such as `no-uid-conflict`.
    condition: Option<String>,
    /// In the server's own words.
    reason: Option<String>,
}

fn cause(response: &Response) -> Option<Cause> {
    let body = String::from_utf8_lossy(&response.body);
    let document = Document::parse(body.trim_start()).ok()?;
    let error = document.descendants().find(|node| node.tag_name().name() == "error")?;
    let condition = error
        .children()
        .map(|node| node.tag_name().name())
        .find(|name| name.contains('-') && !name.ends_with("version"));
    let is_prose = |node: &roxmltree::Node<'_, '_>| {
        matches!(node.tag_name().name(), "responsedescription" | "message" | "error-description")
    };
    let reason = error.descendants().filter(is_prose).find_map(|node| node.text());
    Some(Cause {
        condition: condition.map(|name| format!("{name:.60}")),
        reason: reason.map(|text| format!("{:.300}", text.split_whitespace().collect::<Vec<_>>().join(" "))),
    })
}

/// Whether this is a 500 with an error document. It is not retried: the same request would fail again, and sabre/dav
/// would mail the guests each time.
pub fn is_verdict(response: &Response) -> bool {
    response.status == 500 && cause(response).is_some()
}

/// The server's prose is left out, as it may quote an event that the user has hidden.
pub fn of_a_read(response: &Response) -> Error {
    let condition = cause(response).and_then(|cause| cause.condition).map(|name| format!(" ({name})"));
    response.failure(format!("{}{}", response.summary(), condition.unwrap_or_default()))
}

/// The kind is `Unsupported` if the server objects to this event, and would take others.
pub fn of_a_write(response: &Response) -> Error {
    refusal(response, "The server does not take the event as it is, so give it other times or a simpler rule")
}

pub fn of_a_calendar_change(response: &Response) -> Error {
    refusal(response, "The server does not take this change to a calendar, so make it in the calendar's own app")
}

fn refusal(response: &Response, usual_advice: &str) -> Error {
    let Cause { condition, reason } = cause(response).unwrap_or_default();
    let named = condition.as_deref().unwrap_or_default();
    let (kind, advice) = match (response.status, named) {
        (_, "unique-scheduling-object-resource") => (
            ErrorKind::Unsupported,
            "Another calendar of this account holds the same event, so move or delete that one",
        ),
        (_, "no-uid-conflict") => (ErrorKind::Unsupported, "This calendar already holds an event with the same UID"),
        (507, _) | (_, "quota-not-exceeded") => (ErrorKind::Refused, "The account is full, so free some space in it"),
        (403, "" | "need-privileges") | (405 | 423, _) => {
            (ErrorKind::Refused, "Check that you may write to this calendar, or make the change in its own app")
        }
        _ => (ErrorKind::Unsupported, usual_advice),
    };
    let (condition, reason) = (condition.map(|name| format!(" ({name})")), reason.map(|text| format!(": {text:?}")));
    Error::new(
        kind,
        format!("{}{}{}. {advice}", response.summary(), condition.unwrap_or_default(), reason.unwrap_or_default()),
    )
}

/// For a status inside a multistatus.
pub fn of_one_resource(status: u16) -> Error {
    let message = format!("the server failed on it with status {status}. Try again later");
    Error { is_outage: status >= 500, ..Error::unavailable(message) }
}

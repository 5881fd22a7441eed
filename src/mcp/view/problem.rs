//! An error as the view gets it: a kind that it words in the person's language, and the particulars in English.

use model::{Error, ErrorKind, Hint};
use rmcp::model::MetaObject;
use schemars::JsonSchema;
use serde::Serialize;

use super::{approvals, object};
use crate::tools::reply::{advice, as_sent};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum ProblemKind {
    Invalid,
    NotFound,
    Unsupported,
    Refused,
    MailIsOff,
    /// It is not as it was shown.
    Stale,
    Unavailable,
    /// Some or all of a write may have been made.
    OutcomeUnknown,
}

#[derive(Serialize, JsonSchema)]
pub struct Problem {
    kind: ProblemKind,
    particulars: String,
}

/// The consent that a write lacks.
#[derive(Serialize, JsonSchema)]
pub struct Needs {
    tool: String,
    would_mail: Vec<String>,
    would_lose: Vec<String>,
    /// The config allows no mail.
    forbidden: bool,
    approval: Option<String>,
    seal: Option<String>,
}

impl Problem {
    pub fn of(error: &Error) -> Self {
        let has_left_something = error.hints.iter().any(|it| matches!(it, Hint::PartlyWritten | Hint::Undo(_)));
        let kind = match error.kind {
            _ if has_left_something => ProblemKind::OutcomeUnknown,
            _ if error.needs.as_ref().is_some_and(|needs| needs.allow_mail) => ProblemKind::MailIsOff,
            ErrorKind::Invalid => ProblemKind::Invalid,
            ErrorKind::NotFound => ProblemKind::NotFound,
            ErrorKind::Unsupported => ProblemKind::Unsupported,
            ErrorKind::Refused => ProblemKind::Refused,
            ErrorKind::Changed => ProblemKind::Stale,
            ErrorKind::Unavailable | ErrorKind::WayClosed | ErrorKind::Cancelled => ProblemKind::Unavailable,
            ErrorKind::OutcomeUnknown => ProblemKind::OutcomeUnknown,
        };
        Self { kind, particulars: advice::VIEW.explain(error) }
    }
}

/// What the view needs to know of an error of `tool`. The error's text says the same, except for the seal.
pub fn meta(tool: &str, error: &Error, may_approve: bool) -> MetaObject {
    let mut meta = object("calendar/problem", as_sent(&Problem::of(error)));
    if let Some(model::Needs { recipients, losses, allow_mail, approval, .. }) = error.needs.as_deref() {
        let needs = Needs {
            tool: tool.to_owned(),
            would_mail: recipients.all().into_iter().map(str::to_owned).collect(),
            would_lose: losses.clone(),
            forbidden: *allow_mail,
            approval: approval.clone(),
            seal: approval.as_deref().filter(|_| may_approve).and_then(|id| approvals::seal(id).ok()),
        };
        meta.insert("calendar/needs".to_owned(), as_sent(&needs));
    }
    MetaObject(meta)
}

//! The questions that only the page in a browser can ask. They are no tools, so no client reaches them.

use agenda::{Action, Agenda, ChangeSummary, HistoryQuery};
use jiff::civil::Date;
use model::{Error, Result, Window};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::account::{Account, Row, Standing};
use crate::tools::reply::{Reply, times};

pub const NAME: &str = "view_question";
const MAX_CHANGES: usize = 1_000;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
enum Question {
    Pulse { first: Date, days: u8 },
    History { limit: usize },
}

#[derive(Serialize, JsonSchema)]
pub struct Pulse {
    /// Differs when the calendars may have changed.
    mark: String,
    now: String,
}

#[derive(Serialize, JsonSchema)]
pub struct History {
    entries: Vec<Past>,
    has_more: bool,
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Past {
    id: String,
    at: String,
    account: Account,
    is_undone: bool,
    is_undone_in_part: bool,
    is_interrupted: bool,
}

pub fn answer(agenda: &Agenda, arguments: JsonObject) -> Result<Reply> {
    match serde_json::from_value(arguments.into()).map_err(|error| Error::invalid(error.to_string()))? {
        Question::Pulse { first, days } => {
            let mark = agenda.ask().pulse(&Window::of_days(first, days.max(1).into(), agenda.zone().clone()));
            Ok(Reply::only_for_the_view(&Pulse {
                mark: mark.to_string(),
                now: times::instant(agenda.now(), agenda.zone()),
            }))
        }
        Question::History { limit } => {
            let query = HistoryQuery { limit: limit.clamp(1, MAX_CHANGES), ..HistoryQuery::default() };
            let found = agenda.history().changes(&query)?;
            let entries = found.changes.iter().map(|change| past(change, agenda)).collect();
            Ok(Reply::only_for_the_view(&History { entries, has_more: found.has_more, warnings: found.warnings }))
        }
    }
}

fn past(change: &ChangeSummary, agenda: &Agenda) -> Past {
    let effects = change.other_effects.iter().chain(change.entries.iter().map(|entry| &entry.effect));
    let in_part = change.undone_by.as_ref().map(|(_, in_part)| *in_part);
    let can_undo = in_part.is_none() && change.action != Action::Respond && !agenda.settings().read_only;
    let account = Account {
        standing: if change.action == Action::Undo { Standing::Undone } else { Standing::Saved },
        change: can_undo.then(|| change.id.clone()),
        changes: effects.map(|effect| Row::of(effect, None, &[], agenda.zone())).collect(),
        count: change.count + change.other_effects.len(),
        more: change.count.saturating_sub(change.entries.len()),
        ..Account::default()
    };
    Past {
        id: change.id.clone(),
        at: times::instant(change.at, agenda.zone()),
        account,
        is_undone: in_part == Some(false),
        is_undone_in_part: in_part == Some(true),
        is_interrupted: change.shortfall.is_some(),
    }
}

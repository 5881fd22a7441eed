use agenda::{Action, Agenda};
use model::{Error, Result};
use serde_json::Map;

use crate::tools;

/// How far back a plain `undo` looks for a change that still stands.
const MAX_CHANGES: usize = 10_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// From a write's result or `call list_changes` [default: the latest change that is not yet undone]
    change: Option<String>,
    /// Let the provider mail attendees; needs allow_mail in the config
    #[arg(long)]
    notify: bool,
}

pub fn run(agenda: &Agenda, arguments: Arguments) -> Result<()> {
    let change = arguments.change.map_or_else(|| latest(agenda), Ok)?;
    let given = Map::from_iter([("change".to_owned(), change.into()), ("notify".to_owned(), arguments.notify.into())]);
    super::print(&tools::find("undo", agenda)?.call(agenda, given)?.text)
}

/// Undos are passed over, so that repeating the command walks back through the changes.
fn latest(agenda: &Agenda) -> Result<String> {
    let changes = agenda.changes(MAX_CHANGES)?.changes;
    let standing = changes.into_iter().find(|change| change.action != Action::Undo && change.undone_by.is_none());
    standing.map(|change| change.id).ok_or_else(|| Error::not_found("there is no change left to undo"))
}

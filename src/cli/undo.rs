use agenda::{Actor, Agenda, Consent, Mode, Operation, Transaction, UndoRequest};
use model::{Error, Result};

use crate::tools::reply::text;
use crate::tools::write::undo;

#[derive(Clone, clap::Args)]
pub struct Arguments {
    /// From a write's result or `history`; several are undone together [default: the latest change that is not yet undone]
    #[arg(value_name = "CHANGE")]
    changes: Vec<String>,
    /// Take back only this event or task, by its id in `history CHANGE`; may be repeated
    #[arg(long, value_name = "ID")]
    only: Vec<String>,

    /// Leave the events that have changed since, and take back the rest
    #[arg(long)]
    skip_changed: bool,
    /// Let the provider mail attendees; needs allow_mail in the config
    #[arg(long)]
    notify: bool,
    /// Accept the loss that a refusal named
    #[arg(long)]
    allow_loss: bool,
}

pub fn run(agenda: &Agenda, Arguments { changes, only, skip_changed, notify, allow_loss }: Arguments) -> Result<()> {
    let changes = if changes.is_empty() { vec![latest(agenda)?] } else { changes };
    let operation = Operation::Undo(UndoRequest { changes, skip_changed, only });
    let transaction = Transaction::of(Actor::User, operation, Consent { notify, allow_loss });
    let receipt = agenda.run(&transaction, Mode::Write)?;
    super::print(&undo::reply(&receipt, agenda.zone()).text)
}

fn latest(agenda: &Agenda) -> Result<String> {
    let (latest, passed_over) = agenda.history().latest_standing_change()?;
    if passed_over > 0 {
        let warning = format!(
            "passed over the latest {}, since the config hides those events or their calendar is not available. \
             To undo a hidden change, first lift private_events or the access rule",
            text::count(passed_over, "change").to_lowercase()
        );
        super::report("warning", &warning);
    }
    latest.ok_or_else(|| Error::not_found("there is no change left to undo"))
}

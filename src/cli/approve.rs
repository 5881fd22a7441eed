use std::io::{self, IsTerminal};

use agenda::{APPROVAL_MINUTES, Agenda, Waiting};
use model::{Error, Result};

use super::print;
use crate::tools::reply::waiting;

pub fn run(agenda: &Agenda) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err(Error::refused(
            "only a person can approve, and stdin is not a terminal. Run this command in a terminal",
        ));
    }
    let all = agenda.approvals().waiting()?;
    if all.is_empty() {
        return print("Nothing is waiting for approval.");
    }
    for waiting in &all {
        print(&match ask(agenda, waiting)? {
            true => format!("Approved. Tell your assistant to try again within {APPROVAL_MINUTES} minutes.\n"),
            false => "Declined. Nothing was written.\n".to_owned(),
        })?;
    }
    Ok(())
}

/// Runs a command that writes. If that needs approval and the user is at the terminal, they are asked there and then.
pub fn asking(agenda: &Agenda, command: impl Fn() -> Result<()>) -> Result<()> {
    loop {
        let outcome = command();
        let id = outcome.as_ref().err().and_then(|error| error.needs.as_ref()?.approval.as_ref());
        let Some(id) = id.filter(|_| io::stdin().is_terminal() && io::stdout().is_terminal()) else { return outcome };
        if !ask(agenda, &agenda.approvals().waiting_as(id)?)? {
            return Err(Error::refused("declined; nothing was written"));
        }
    }
}

fn ask(agenda: &Agenda, waiting: &Waiting) -> Result<bool> {
    print(&waiting::text(waiting, agenda.zone()))?;
    // The recipients are repeated in the prompt, since a long list of events may have pushed them off the screen.
    let mailing = if waiting.recipients.is_empty() {
        String::new()
    } else {
        format!(", and mail {}", waiting.recipients.join(", "))
    };
    print(&crate::tools::reply::text::one_line(&format!("Approve this change{mailing}? [y/N]")))?;
    let mut answer = String::new();
    if io::stdin()
        .read_line(&mut answer)
        .map_err(|error| Error::unavailable(format!("cannot read the answer: {error}")))?
        == 0
    {
        return Err(Error::refused("cancelled; the change is still waiting"));
    }
    let is_yes = ["y", "yes"].contains(&&*answer.trim().to_lowercase());
    if is_yes { agenda.approvals().approve(&waiting.id) } else { agenda.approvals().decline(&waiting.id) }
        .map(|()| is_yes)
}

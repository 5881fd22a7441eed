//! What to do about an error, in the words of each front.

use agenda::APPROVAL_MINUTES;
use model::{Error, Hint, Needs};

const ALLOW_MAIL: &str = "That needs allow_mail = true in the config, which only the user can set: with \
    `calendar-mcp-server mail ask` in a terminal, or in Claude Desktop's settings for this extension";

pub struct Wording {
    repeat: &'static str,
    /// The names for agreeing to mail and to a loss. The view has a button instead.
    consents: Option<[&'static str; 2]>,
    approval: &'static str,
    hint: fn(&Hint) -> Option<String>,
}

/// For the model.
pub const TOOL: Wording = Wording {
    repeat: "If the user agrees, repeat the call",
    consents: Some(["notify: true", "allow_loss: true"]),
    approval: "Only the user can approve: on the card, if this app shows one, in `calendar-mcp-server view`, or by running \
        `calendar-mcp-server approve` in a terminal. The card then makes the change. Otherwise repeat this call unchanged",
    hint: |hint| {
        Some(
            match hint {
                Hint::ListItsDay => "List its day again for a current id",
                Hint::ListTasks => "Call list_tasks for a current id",
                Hint::ListCalendars => "list_calendars shows the current ones",
                Hint::SeeAttendees => "get_event lists them",
                Hint::SeeHistory => "list_changes shows what was changed",
                Hint::Undo(change) => return Some(format!("To take it back, undo change {change}")),
                Hint::SkipChanged => "To take back all but these, repeat this with skip_changed",
                Hint::EditCalendar => "Use update_calendar instead",
                Hint::ReplyAgain => "Use respond_to_event to send another",
                Hint::TreatAsTask => "Use list_tasks with details, or change_tasks",
                Hint::NameEncoding => "Give the file's text, and not its bytes",
                Hint::NameColumns => {
                    "Say which heading holds what in columns, such as [\"title=Course\", \"start_date=Day\"]"
                }
                Hint::NameDateOrder => "Ask the user, and give date_order: dmy or mdy",
                Hint::PartlyWritten => return None,
            }
            .to_owned(),
        )
    },
};

/// For a person at a terminal.
pub const COMMAND: Wording = Wording {
    repeat: "If you agree, repeat the command",
    consents: Some(["--notify", "--allow-loss"]),
    approval: "Run `calendar-mcp-server approve` in a terminal, and then repeat the command",
    hint: |hint| {
        Some(
            match hint {
                Hint::ListCalendars => "`calendar-mcp-server access` lists the calendars",
                Hint::SeeHistory => "`calendar-mcp-server history` shows what was changed",
                Hint::Undo(change) => return Some(format!("To take it back, run `calendar-mcp-server undo {change}`")),
                Hint::SkipChanged => "To take back all but these, repeat the command with --skip-changed",
                Hint::EditCalendar => "You can rename it in your calendar app",
                Hint::ReplyAgain => "You can send another from your calendar app",
                Hint::NameEncoding => "Save it as UTF-8, or name its encoding, such as --encoding windows-1252",
                Hint::NameColumns => {
                    "Say which heading holds what, such as --column title=Course --column start_date=Day"
                }
                Hint::NameDateOrder => "Say which with --date-order dmy or --date-order mdy",
                Hint::ListItsDay | Hint::ListTasks | Hint::SeeAttendees | Hint::TreatAsTask | Hint::PartlyWritten => {
                    return None;
                }
            }
            .to_owned(),
        )
    },
};

/// For the particulars that the view shows beneath its own words.
pub const VIEW: Wording = Wording {
    repeat: "If you agree, tell your assistant",
    consents: None,
    approval: "Run `calendar-mcp-server approve` in a terminal, and then try again",
    hint: |hint| {
        Some(
            match hint {
                Hint::ReplyAgain => "You can send another",
                Hint::NameEncoding => "Save it as UTF-8, or choose its encoding",
                Hint::NameColumns => "Call its columns Subject, Start Date, Start Time and End Time",
                Hint::NameDateOrder => "Choose the order of its dates",
                _ => return None,
            }
            .to_owned(),
        )
    },
};

impl Wording {
    /// The error's message, with its hints and with how to give the consent that it lacks.
    pub fn explain(&self, error: &Error) -> String {
        let hints = error.hints.iter().filter_map(self.hint);
        let consent = error.needs.iter().flat_map(|needs| self.how_to_consent(needs));
        std::iter::once(error.message.clone()).chain(hints).chain(consent).collect::<Vec<_>>().join(". ")
    }

    fn how_to_consent(&self, Needs { notify, allow_mail, allow_loss, approval, .. }: &Needs) -> Vec<String> {
        if approval.is_some() {
            return vec![format!("{}, within {APPROVAL_MINUTES} minutes of the approval", self.approval)];
        }
        let names = self.consents.into_iter().flatten().zip([notify, allow_loss]);
        let lacking: Vec<_> = names.filter(|(_, is_lacking)| **is_lacking).map(|(name, _)| name).collect();
        let config = allow_mail.then(|| ALLOW_MAIL.to_owned());
        let repeat = match lacking.is_empty() {
            true => (!allow_mail).then(|| self.repeat.to_owned()),
            false => Some(format!("{} with {}", self.repeat, lacking.join(" and "))),
        };
        config.into_iter().chain(repeat).collect()
    }
}

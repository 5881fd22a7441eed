/// What an event or a task has that only its provider holds, and that a copy would therefore lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uncopyable {
    Attachments,
    OnlineMeeting,
    MailOrigin,
    SpecialAlerts,
    /// Marks the stand-in for an edited occurrence that cannot be opened.
    Unreadable,
    /// Such a task cannot have its due date, rule or state changed.
    OwnRepeat,
    /// Such a task cannot be changed at all, since that may mail someone.
    Assignment,
    AssignedOriginal,
    NoteLink,
    AppLink,
    Progress,
    FormattedNotes,
    PlaceReminder,
    Place,
}

impl Uncopyable {
    /// The loss in replacing notes that have [`FormattedNotes`](Self::FormattedNotes).
    pub const NOTES_REPLACED: &str = "the formatting of its notes, which undo could not restore";

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Attachments => "its attachments",
            Self::OnlineMeeting => "its online meeting",
            Self::MailOrigin => "its tie to the mail that it came from",
            Self::SpecialAlerts => "its alerts by mail or place",
            Self::Unreadable => "what Outlook cannot open",
            Self::OwnRepeat => "its way of repeating, which only its own app knows",
            Self::Assignment => "its assignment to or from someone else",
            Self::AssignedOriginal => "the original of this assigned task, in its document or space",
            Self::NoteLink => "its link to a mail or a note",
            Self::AppLink => "its link to a mail or another app",
            Self::Progress => "how far it has got",
            Self::FormattedNotes => "the formatting of its notes",
            Self::PlaceReminder => "its reminder at a place",
            Self::Place => "its place",
        }
    }
}

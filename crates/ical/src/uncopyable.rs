//! How a state says what its item has that a copy would lack.

use model::Uncopyable;

/// Each with its token, and with the phrase that stands for it in journals of versions 1 and 2.
const STORED: [(Uncopyable, &str, &str); 14] = [
    (Uncopyable::Attachments, "ATTACHMENTS", "its attachments"),
    (Uncopyable::OnlineMeeting, "ONLINE-MEETING", "its online meeting"),
    (Uncopyable::MailOrigin, "MAIL-ORIGIN", "its tie to the mail that it came from"),
    (Uncopyable::SpecialAlerts, "SPECIAL-ALERTS", "its alerts by mail or place"),
    (Uncopyable::Unreadable, "UNREADABLE", "what Outlook cannot open"),
    (Uncopyable::OwnRepeat, "OWN-REPEAT", "its way of repeating, which only its own app knows"),
    (Uncopyable::Assignment, "ASSIGNMENT", "its assignment to or from someone else"),
    (Uncopyable::AssignedOriginal, "ASSIGNED-ORIGINAL", "the original of this assigned task, in its document or space"),
    (Uncopyable::NoteLink, "NOTE-LINK", "its link to a mail or a note"),
    (Uncopyable::AppLink, "APP-LINK", "its link to a mail or another app"),
    (Uncopyable::Progress, "PROGRESS", "how far it has got"),
    (Uncopyable::FormattedNotes, "FORMATTED-NOTES", "the formatting of its notes"),
    (Uncopyable::PlaceReminder, "PLACE-REMINDER", "its reminder at a place"),
    (Uncopyable::Place, "PLACE", "its place"),
];

pub fn write(all: impl IntoIterator<Item = Uncopyable>) -> String {
    let token = |what| STORED.into_iter().find(|(known, ..)| *known == what).map(|(_, token, _)| token);
    all.into_iter().filter_map(token).collect::<Vec<_>>().join(" ")
}

pub fn read(text: &str) -> impl Iterator<Item = Uncopyable> {
    let is_named =
        |(_, token, phrase): &(_, &str, &str)| text.split(' ').any(|it| it == *token) || text.contains(phrase);
    STORED.into_iter().filter(is_named).map(|(what, ..)| what)
}

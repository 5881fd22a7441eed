//! How much of an item's notes a client is shown.

/// Notes are shown up to this many characters, so replacing longer ones destroys text that was never seen.
const MAX_NOTES_SHOWN: usize = 8_000;
/// Some scripts take three bytes for a character, and a result has to stay within what clients pass on.
const MAX_NOTE_BYTES_SHOWN: usize = 16_500;

/// How many characters of `notes` are shown.
pub fn shown_length(notes: &str) -> usize {
    let mut bytes = 0;
    let fits = |c: &char| {
        // As JSON or as a line of text, whichever takes more.
        bytes += match c {
            '\n' => 5,
            '"' | '\\' | '\t' => 2,
            _ => c.len_utf8(),
        };
        bytes <= MAX_NOTE_BYTES_SHOWN
    };
    notes.chars().take(MAX_NOTES_SHOWN).take_while(fits).count()
}

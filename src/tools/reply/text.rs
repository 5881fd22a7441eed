//! Makes other people's text safe to show, and words numbers.

pub const MAX_NAME: usize = 200;

/// The characters that can hide or disguise text: controls, bidi overrides and tags.
fn is_hidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Whether the text is all printable ASCII. Most text is, and then needs no cleaning.
fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'))
}

pub fn make_visible(text: &mut String) {
    if !is_plain(text) {
        text.retain(|c| !is_hidden(c));
    }
}

/// Without the hidden characters.
pub fn visible(text: &str) -> String {
    let mut text = text.to_owned();
    make_visible(&mut text);
    text
}

/// [`visible`], and unable to start a line of its own.
pub fn one_line(text: &str) -> String {
    if is_plain(text) { text.to_owned() } else { visible(text).replace(['\n', '\u{2028}', '\u{2029}'], " ⏎ ") }
}

/// [`visible`], and at most `limit` characters followed by a mark.
pub fn cut(text: &str, limit: usize) -> String {
    let mut text = visible(text);
    if text.len() > limit
        && let Some((end, _)) = text.char_indices().nth(limit)
    {
        text.replace_range(end.., "… [cut]");
    }
    text
}

pub fn name(text: &str) -> String {
    cut(text, MAX_NAME)
}

pub fn title(text: &str) -> String {
    Some(name(text)).filter(|title| !title.is_empty()).unwrap_or_else(|| "(no title)".to_owned())
}

/// Such as `2 events and 1 task`.
pub fn events_and_tasks(events: usize, tasks: usize) -> String {
    match (events, tasks) {
        (_, 0) => count(events, "event"),
        (0, _) => count(tasks, "task"),
        _ => format!("{} and {}", count(events, "event"), count(tasks, "task")),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    match number {
        0 => format!("No {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}

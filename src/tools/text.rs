//! Makes other people's text safe to show.

/// Without the characters that can hide or disguise text: controls, bidi overrides and tags.
pub fn visible(text: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
    };
    text.chars().filter(|c| !is_hidden(*c)).collect()
}

/// [`visible`], and unable to start a line of its own.
pub fn one_line(text: &str) -> String {
    visible(text).replace(['\n', '\u{2028}', '\u{2029}'], " ⏎ ")
}

/// [`visible`], and at most `limit` characters followed by a mark.
pub fn cut(text: &str, limit: usize) -> String {
    let mut text = visible(text);
    if let Some((end, _)) = text.char_indices().nth(limit) {
        text.replace_range(end.., "… [cut]");
    }
    text
}

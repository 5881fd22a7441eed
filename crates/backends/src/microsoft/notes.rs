//! Notes are shown as text, but their HTML is kept: it holds their formatting, and a Teams meeting's way in.

use ical::extras::FormattedNotes;
use ical::series_data::Item;
use serde_json::{Value, json};

use super::wire::Body;

/// `body` is the item's, in the form in which it is stored.
pub fn keep_html(item: &mut Item, body: &Body) {
    // That class marks plain text which Exchange has wrapped.
    if body.content_type == "html" && !item.details.notes.is_empty() && !body.content.contains(r#"class="PlainText""#) {
        item.extras.formatted_notes =
            Some(FormattedNotes { text: item.details.notes.clone(), html: body.content.to_owned() });
    }
}

/// The HTML of the item's notes, unless they have been replaced. What has been appended is added to it.
pub fn html(item: &Item) -> Option<String> {
    item.extras.formatted_notes.as_ref()?.html_for(&item.details.notes)
}

pub fn body(item: &Item) -> Value {
    match html(item) {
        Some(html) => json!({"contentType": "html", "content": html}),
        None => json!({"contentType": "text", "content": item.details.notes}),
    }
}

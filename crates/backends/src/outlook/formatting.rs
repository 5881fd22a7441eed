//! Whether an item's notes are more than their text. Writing `Body` leaves only the text.

use super::automation::{Object, Value};

/// Groups that only define things, and so mention formatting that the text may never use.
const DEFINITIONS: [&str; 4] = ["fonttbl", "colortbl", "stylesheet", "info"];
/// Control words that the parameter 0 switches off.
const FORMATS: &str =
    "b i ul uldb ulw uld ulwave strike super sub highlight pict object objattph field trowd listtext pntext";
/// What wrapped HTML (MS-OXRTFEX) need not repeat as control words.
const TAGS: [&str; 4] = ["<table", "<img", "<ul", "<ol"];

/// In doubt they are, since that only makes a write ask first.
pub fn is_formatted(item: &Object) -> bool {
    let Ok(Value::List(bytes)) = item.call("RTFBody", &[]) else { return true };
    let character = |it: &Value| if let Value::Number(byte) = it { char::from(*byte as u8) } else { ' ' };
    let rtf: String = bytes.iter().map(character).collect();
    TAGS.iter().any(|tag| rtf.contains(tag)) || has_formatting(&rtf)
}

fn has_formatting(rtf: &str) -> bool {
    let (mut rest, mut depth, mut skipped_from) = (rtf, 0_usize, None);
    while let Some(at) = rest.find(['{', '}', '\\']) {
        let (sign, after) = rest[at..].split_at(1);
        let (word, tail) = after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len()));
        let number = tail.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
        rest = after;
        match (sign, word) {
            ("{", _) => depth += 1,
            ("}", _) => {
                skipped_from.take_if(|from| *from == depth);
                depth = depth.saturating_sub(1);
            }
            (_, "") if after.starts_with(['{', '}', '\\']) => rest = &after[1..],
            _ if skipped_from.is_some() => {}
            (_, "") if after.starts_with('*') && !after.starts_with(r"*\shp") => skipped_from = Some(depth),
            _ if DEFINITIONS.contains(&word) || (word == "field" && is_bare_link(tail)) => skipped_from = Some(depth),
            (_, "cf") if number.is_some_and(|index| is_coloured(rtf, index)) => return true,
            _ if number != Some(0) && FORMATS.split(' ').any(|it| it == word) => return true,
            _ => {}
        }
    }
    false
}

/// Whether a field only shows its own address, which Outlook links in plain text too.
fn is_bare_link(field: &str) -> bool {
    let address = field.split('"').nth(1).map(|it| it.trim_start_matches("mailto:").trim_end_matches('/'));
    let shown = field.split_once(r"\fldrslt").and_then(|(_, result)| result.split('}').next());
    address.zip(shown).is_some_and(|(address, shown)| shown.contains(address))
}

fn is_coloured(rtf: &str, index: usize) -> bool {
    let entry = rtf.split_once(r"\colortbl").and_then(|(_, table)| table.split(';').nth(index));
    index > 0 && entry.is_none_or(|entry| entry.contains(|c: char| ('1'..='9').contains(&c)))
}

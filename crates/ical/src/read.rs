//! From a document to its series.

use std::collections::HashMap;
use std::sync::Arc;

use model::{Error, Result, SeriesKey, Warning, digest};

use crate::document::{Component, Document};
use crate::line::Line;
use crate::part::{Part, is_private};
use crate::series::Series;
use crate::zones::Zones;

#[derive(Debug, Default)]
pub struct Contents {
    pub series: Vec<Series>,
    /// What could not be read. The caller adds the document's name.
    pub warnings: Vec<Warning>,
    pub name: Option<String>,
    pub color: Option<String>,
}

/// Reads every event that can be read. `me` is the user's addresses. Fails if the bytes are no calendar at all.
pub fn read(bytes: &Arc<[u8]>, me: &[String]) -> Result<Contents> {
    let document = Document::parse(bytes)?;
    if document.containers().nth(1).is_none() && document.root().components("VEVENT").next().is_none() {
        return Err(Error::invalid(match bytes.first() {
            None => "the file is empty",
            Some(_) if bytes.contains(&0) => "it is not UTF-8 text. Save it as UTF-8",
            Some(_) => "it has no BEGIN:VCALENDAR line, so it is not an iCalendar file",
        }));
    }
    let mut contents = Contents::default();
    let mut line_numbers = LineNumbers::new(bytes);
    let mut groups: Vec<(SeriesKey, Vec<Part>)> = Vec::new();
    let mut group_of: HashMap<SeriesKey, usize> = HashMap::new();
    let mut keys = Keys::default();
    for calendar in document.containers() {
        let first_text = |names: [&str; 2]| {
            names.iter().map(|name| calendar.text(name).trim().to_owned()).find(|text| !text.is_empty())
        };
        contents.name = contents.name.or_else(|| first_text(["X-WR-CALNAME", "NAME"]));
        contents.color = contents.color.or_else(|| first_text(["X-APPLE-CALENDAR-COLOR", "COLOR"]));
        let zones = Zones::new(calendar);
        for event in calendar.components("VEVENT") {
            let key = keys.of(event);
            match Part::read(event, &zones, bytes, me) {
                Ok(part) => {
                    let index = *group_of.entry(key.clone()).or_insert(groups.len());
                    match groups.get_mut(index) {
                        Some((_, parts)) => parts.push(part),
                        None => groups.push((key, vec![part])),
                    }
                }
                Err(error) => contents.warnings.push(Warning {
                    text: format!(
                        "line {}: event {:?} (UID {:.80}) is left out: {error}",
                        line_numbers.at(event.span.start),
                        event.text("SUMMARY").chars().take(80).collect::<String>(),
                        key.0,
                    ),
                    // An override can inherit its privacy, and a cut-off event can have lost it.
                    private: has_private_class(event)
                        || !event.is_complete()
                        || event.property("RECURRENCE-ID").is_some(),
                }),
            }
        }
        if !calendar.name.is_empty()
            && !calendar.is_complete()
            && calendar.components("VEVENT").all(Component::is_complete)
        {
            let text = "an END line is missing, so the file may be cut off and events may be missing".to_owned();
            contents.warnings.push(Warning { text, private: document_has_private(&document) });
        }
    }
    if let Some(offset) = first_invalid_text(bytes) {
        let line = LineNumbers::new(bytes).at(offset);
        let text = format!("line {line}: bytes that are not UTF-8 are shown as \u{fffd}. Save the file as UTF-8");
        contents.warnings.push(Warning { text, private: document_has_private(&document) });
    }
    contents.series = groups.into_iter().map(|(key, parts)| Series::new(key, parts)).collect();
    Ok(contents)
}

pub fn has_private_class(event: &Component<'_>) -> bool {
    event.properties("CLASS").any(|class| is_private(&class))
}

fn document_has_private(document: &Document<'_>) -> bool {
    document.containers().flat_map(Component::all_components).any(has_private_class)
}

/// A fold inside a character is fine, so only unfolded lines can tell.
fn first_invalid_text(bytes: &[u8]) -> Option<usize> {
    std::str::from_utf8(bytes).err()?;
    let mut offset = 0;
    while offset < bytes.len() {
        let line = Line::first_of(&bytes[offset..]);
        if std::str::from_utf8(&line.unfolded()).is_err() {
            return Some(offset);
        }
        offset += line.raw().len();
    }
    None
}

/// Gives the components of one document, in order, their series keys.
#[derive(Default)]
pub struct Keys {
    twins: HashMap<u128, usize>,
}

impl Keys {
    /// The UID, or without one a key made from the content, which an edit then stores as the UID.
    pub fn of(&mut self, component: &Component<'_>) -> SeriesKey {
        let uid = component.text("UID");
        if !uid.trim().is_empty() {
            return SeriesKey(uid.trim().into());
        }
        let hash = u128::from_be_bytes(digest(component.canonical().as_bytes()));
        let seen = self.twins.entry(hash).or_default();
        *seen += 1;
        SeriesKey(format!("{hash:032x}-{seen}").into())
    }
}

/// Counts on from the previous question, so that many warnings cost one pass.
struct LineNumbers<'a> {
    bytes: &'a [u8],
    line_end: u8,
    offset: usize,
    line: usize,
}

impl<'a> LineNumbers<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let line_end = if Line::first_of(bytes).newline() == "\r" { b'\r' } else { b'\n' };
        Self { bytes, line_end, offset: 0, line: 1 }
    }

    fn at(&mut self, offset: usize) -> usize {
        if offset < self.offset {
            *self = Self::new(self.bytes);
        }
        self.line += memchr::memchr_iter(self.line_end, &self.bytes[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}

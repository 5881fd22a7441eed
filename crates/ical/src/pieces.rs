//! For a store that keeps each component apart: one series' document from its components, and back.

use std::collections::{BTreeMap, HashMap};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Result, Window, zone};

use crate::document::{Component, Document};
use crate::lenient::times;
use crate::line::Line;
use crate::line::is_version;
use crate::transfer::new_calendar;
use crate::zones::{tzid_and_value, vtimezone};

/// Evolution notes in a rule when its last occurrence is. That would be wrong after an edit.
const CACHED_END: &str = "X-EVOLUTION-ENDDATE";

/// One VEVENT or VTODO.
pub struct Piece {
    /// The value of its RECURRENCE-ID, as it is written. Empty for a series' own component.
    pub recurrence_id: String,
    /// The store would make two categories of it.
    pub has_comma_in_category: bool,
    /// Without its version.
    text: String,
    /// The lines that say which version its server had when it was fetched.
    version: String,
    /// As [`Component::canonical`].
    meaning: String,
}

impl Piece {
    /// As a replacement for the version that `stored` has. A server that has a newer one then refuses it.
    pub fn replacing(&self, stored: &Pieces) -> String {
        let own = stored.entries.iter().find(|piece| piece.recurrence_id == self.recurrence_id);
        let version = own.or(stored.entries.first()).map_or("", |piece| &piece.version);
        self.text.replacen('\n', &format!("\n{version}"), 1)
    }
}

#[derive(Default)]
pub struct Pieces {
    /// A series' own component comes first.
    pub entries: Vec<Piece>,
    /// The VTIMEZONEs that no tz database has.
    pub own_zones: Vec<String>,
}

fn entries<'d>(document: &'d Document<'d>) -> impl Iterator<Item = &'d Component<'d>> {
    let all = document.containers().flat_map(Component::all_components);
    all.filter(|component| matches!(&*component.name, "VEVENT" | "VTODO"))
}

fn recurrence_id(entry: &Component<'_>) -> String {
    entry.property("RECURRENCE-ID").map(|id| tzid_and_value(&id).1.trim().to_owned()).unwrap_or_default()
}

/// The zone of that name, with or without the path that some programs put in front.
fn from_database(tzid: &str) -> Option<TimeZone> {
    let suffixes = tzid.match_indices('/').filter(|_| tzid.starts_with('/')).map(|(slash, _)| &tzid[slash + 1..]);
    std::iter::once(tzid).filter(|tzid| tzid.contains('/')).chain(suffixes).find_map(zone::iana_exactly)
}

fn text(component: &Component<'_>) -> String {
    String::from_utf8_lossy(&crate::transfer::with_standard_line_ends(&component.to_bytes())).into_owned()
}

/// Such a store has no place for X-WR-TIMEZONE, so the times that depend on it name their zone.
fn pin_floating_times(entry: &mut Component<'_>, home_zone: &str) {
    for name in ["DTSTART", "DTEND", "DUE", "RECURRENCE-ID", "EXDATE", "RDATE"] {
        entry.rewrite(name, |time| {
            let (tzid, value) = tzid_and_value(time);
            let floats = matches!(times::parse(value.split([',', '/']).next()?)?, model::When::Floating(_));
            let tzid_parameter = crate::value::encode_parameter(home_zone);
            (floats && tzid.is_none() && !time.parameter_is("VALUE", "DATE"))
                .then(|| vec![format!("{name}{};TZID={tzid_parameter}:{value}", time.parameters_except(&[]))])
        });
    }
}

impl Pieces {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let (document, mut pieces) = (Document::parse(bytes)?, Self::default());
        let home_zone = document.containers().map(|calendar| calendar.text("X-WR-TIMEZONE")).find(|it| !it.is_empty());
        for calendar in document.containers() {
            let own = calendar.components("VTIMEZONE").filter(|zone| from_database(zone.text("TZID").trim()).is_none());
            pieces.own_zones.extend(own.map(text));
        }
        for mut entry in entries(&document).cloned() {
            home_zone.iter().for_each(|name| pin_floating_times(&mut entry, name.trim()));
            let versions = entry.lines().filter(|line| is_version(line));
            let version = versions.map(|line| format!("{}\r\n", String::from_utf8_lossy(&line.unfolded()))).collect();
            entry.take_lines(is_version);
            let (recurrence_id, text) = (recurrence_id(&entry), text(&entry));
            let has_comma_in_category = crate::details::categories(&entry).iter().any(|name| name.contains(','));
            // The store adds it where it is missing.
            entry.remove("CREATED");
            pieces.entries.push(Piece {
                recurrence_id,
                has_comma_in_category,
                text,
                version,
                meaning: entry.canonical(),
            });
        }
        pieces.entries.sort_by(|a, b| a.recurrence_id.cmp(&b.recurrence_id));
        Ok(pieces)
    }

    /// Whether it has a component that says the same.
    pub fn holds(&self, piece: &Piece) -> bool {
        self.entries.iter().any(|own| own.meaning == piece.meaning)
    }
}

/// What such a store drops of a document, each as a noun phrase.
pub fn losses(bytes: &[u8]) -> Vec<String> {
    let Ok(document) = Document::parse(bytes) else { return Vec::new() };
    let lost = |line: &Line<'_>| {
        let name = String::from_utf8_lossy(&line.name()).into_owned();
        if !name.is_empty() && !name.starts_with("X-") && !crate::lenient::lines::is_standard_property(&name) {
            return Some(format!("the property {name:.40}, which the desktop does not know"));
        }
        let has_groups = name == "ATTENDEE" && line.unfolded().windows(3).any(|bytes| bytes == b"\",\"");
        has_groups.then(|| "all but the first of an attendee's groups or delegates".to_owned())
    };
    entries(&document).flat_map(Component::lines).filter_map(lost).collect()
}

/// Puts documents together, and remembers the zones that they need.
#[derive(Default)]
pub struct Assembler {
    /// By TZID and the first year that is needed.
    definitions: HashMap<(String, i16), Option<Component<'static>>>,
}

impl Assembler {
    /// One document for each UID in `texts`. `look_up` gives the VTIMEZONE for a TZID that no tz database has.
    pub fn documents(
        &mut self,
        texts: &[String],
        look_up: impl Fn(&str) -> Result<Option<String>>,
    ) -> Result<BTreeMap<String, Vec<u8>>> {
        let parsed = texts.iter().map(|text| Document::parse(text.as_bytes())).collect::<Result<Vec<_>>>()?;
        let mut by_uid: BTreeMap<_, Vec<_>> = BTreeMap::new();
        parsed.iter().flat_map(entries).for_each(|entry| by_uid.entry(entry.text("UID")).or_default().push(entry));
        let (mut documents, mut looked_up) = (BTreeMap::new(), HashMap::new());
        for (uid, mut series) in by_uid {
            series.sort_by_cached_key(|entry| recurrence_id(entry));
            let mut definitions = Vec::new();
            for (tzid, year) in zones_used(&series) {
                let write = || Some(vtimezone(&tzid, &from_database(&tzid)?, Date::new(year, 1, 1).ok()?, "\r\n"));
                if let Some(known) = self.definitions.entry((tzid.clone(), year)).or_insert_with(write) {
                    known.print(&mut definitions);
                    continue;
                }
                if !looked_up.contains_key(&tzid) {
                    looked_up.insert(tzid.clone(), look_up(&tzid)?.unwrap_or_default());
                }
                definitions.extend(looked_up[&tzid].bytes());
            }
            let (zones, mut calendar) = (Document::parse(&definitions)?, new_calendar("\r\n"));
            zones.root().components("VTIMEZONE").for_each(|zone| calendar.push(zone.clone()));
            for mut entry in series.into_iter().cloned() {
                for name in ["RRULE", "EXRULE"] {
                    let plain = |rule: &crate::line::Property<'_>| {
                        format!("{name}{}:{}", rule.parameters_except(&[CACHED_END]), rule.value())
                    };
                    entry.rewrite(name, |rule| Some(vec![plain(rule)]));
                }
                calendar.push(entry);
            }
            documents.insert(uid, calendar.to_bytes());
        }
        Ok(documents)
    }
}

/// Each TZID with the first year in which it is used.
fn zones_used(series: &[&Component<'_>]) -> BTreeMap<String, i16> {
    let mut used = BTreeMap::new();
    for line in series.iter().flat_map(|entry| entry.lines()) {
        let property = line.property();
        if let (Some(tzid), value) = tzid_and_value(&property) {
            let year = value.get(..4).and_then(|year| year.parse().ok()).unwrap_or(1970);
            used.entry(tzid.into_owned()).and_modify(|first: &mut i16| *first = year.min(*first)).or_insert(year);
        }
    }
    used
}

/// Whether the events and tasks of two documents have the same times.
pub fn same_times(a: &[u8], b: &[u8]) -> bool {
    let times = |bytes: &[u8]| {
        let contents = crate::read(&bytes.into(), &[]).ok()?;
        let events = contents.occurrences(&"".into(), &Window::all_time(TimeZone::UTC)).into_iter().map(|it| it.times);
        let due = contents.todos().iter().filter_map(|todo| todo.due_times(&TimeZone::UTC));
        let mut times: Vec<_> = events.chain(due).map(|times| times.instants(&TimeZone::UTC)).collect();
        times.sort();
        Some(times)
    };
    times(a) == times(b)
}

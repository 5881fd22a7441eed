//! From a document to its tasks.

use std::sync::Arc;

use jiff::tz::TimeZone;
use model::{Alarm, Error, Length, Result, SeriesKey, Todo, TodoState, Warning};

use super::family::{Dates, Family, families, state};
use crate::document::{Component, Document};
use crate::lenient::{encoding, times};
use crate::line::Property;
use crate::uncopyable;
use crate::vevent::has_private_class;
use crate::zones::Zones;
use crate::{details, value};

/// From the IETF's task extensions to iCalendar.
pub(super) const ESTIMATE: &str = "ESTIMATED-DURATION";
pub(super) const UNCOPYABLE: &str = "X-CALENDAR-MCP-UNCOPYABLE";

#[derive(Debug, Default)]
pub struct Todos {
    pub todos: Vec<Arc<Todo>>,
    /// The caller adds the document's name.
    pub warnings: Vec<Warning>,
    /// The keys of the tasks that are left out.
    pub unreadable: Vec<SeriesKey>,
}

/// `None` if the document has no VTODO.
pub(crate) fn read_all(document: &Document<'_>) -> Option<Box<Todos>> {
    document.containers().find_map(|calendar| calendar.components("VTODO").next())?;
    let mut all = Box::<Todos>::default();
    for neighbours in families(document).chunk_by(|a, b| std::ptr::eq(a.calendar, b.calendar)) {
        let zones = Zones::new(neighbours[0].calendar);
        for family in neighbours {
            let mut warn = |problem: String| {
                let (title, key) = (family.members[0].text("SUMMARY"), &family.key.0);
                let title: String = title.chars().take(80).collect();
                let private = family.members.iter().any(|todo| has_private_class(todo) || !todo.is_complete());
                all.warnings.push(Warning { text: format!("task {title:?} (UID {key:.80}) {problem}"), private });
            };
            let (outcome, unknown_zone) = (read(family, &zones), zones.take_unknown());
            match outcome {
                Ok(todo) => {
                    if let Some(name) = unknown_zone.filter(|_| todo.is_open()) {
                        warn(format!("has the unknown time zone {name:.60?}, so its time is read as yours"));
                    }
                    if family.masters().any(|other| other.text("SUMMARY").trim() != todo.title)
                        && family.masters().nth(1).is_some()
                    {
                        warn("shares its UID with another task, and only the newest is listed".to_owned());
                    }
                    all.todos.push(todo.into());
                }
                Err(error) => {
                    warn(format!("is left out: {error}"));
                    all.unreadable.push(family.key.clone());
                }
            }
        }
    }
    Todo::link_children(&mut all.todos);
    Some(all)
}

/// The task `key` of a document.
pub fn find(bytes: &[u8], key: &SeriesKey) -> Result<Todo> {
    let bytes = encoding::decode(bytes, None);
    let document = Document::parse(&bytes)?;
    let all = families(&document);
    let family = all.iter().find(|family| family.key == *key).ok_or_else(Error::no_such_task)?;
    let todo = read(family, &Zones::new(family.calendar))?;
    let names_it = |other: &&Family<'_>| {
        let mut relations = other.members.iter().flat_map(|member| member.properties("RELATED-TO"));
        other.key != *key && relations.any(|relation| child(&relation).as_ref() == Some(key))
    };
    Ok(Todo { parent: todo.parent.or_else(|| Some(all.iter().find(names_it)?.key.clone())), ..todo })
}

pub(super) fn child(relation: &Property<'_>) -> Option<SeriesKey> {
    relation.parameter_is("RELTYPE", "CHILD").then(|| SeriesKey(relation.text().trim().into()))
}

pub(super) fn is_parent(relation: &Property<'_>) -> bool {
    relation.parameter("RELTYPE").is_none_or(|kind| kind.eq_ignore_ascii_case("PARENT"))
}

pub(super) fn read(family: &Family<'_>, zones: &Zones<'_>) -> Result<Todo> {
    let course = family.course(zones)?;
    let (place, shown, dates) = course.current(zones)?;
    let mut todo = Todo {
        key: family.key.clone(),
        notes: crate::notes::read(shown),
        state: match state(course.master) {
            TodoState::Open if place.is_none() && course.anchor.is_some() => TodoState::Done,
            state => state,
        },
        alarms: shown.components("VALARM").filter_map(|each| alarm(each, &dates)).collect(),
        rule: course.written_rule.clone(),
        usual_due: place
            .as_ref()
            .and_then(|place| course.dates_at(place).due)
            .filter(|usual| Some(usual) != dates.due.as_ref()),
        is_a_lone_turn: family.masters().next().is_none(),
        private: family.members.iter().any(|todo| has_private_class(todo)),
        start: dates.start,
        due: dates.due,
        ..Todo::default()
    };
    for line in course.master.lines().chain(shown.lines().filter(|_| !std::ptr::eq(shown, course.master))) {
        let text = || line.property().text().trim().to_owned();
        match &*line.name() {
            b"SUMMARY" => todo.title = text(),
            b"URL" => todo.url = text(),
            b"PRIORITY" => todo.priority = text().parse().ok().filter(|number| *number <= 9).unwrap_or_default(),
            name if name == ESTIMATE.as_bytes() => {
                let minutes = value::parse_duration(&text()).map(|length| length.nominal().as_mins());
                todo.estimate = minutes.and_then(|it| it.try_into().ok()).filter(|it| *it > 0);
            }
            b"COMPLETED" if !todo.is_open() => {
                todo.completed = times::parse(&text()).map(|at| at.instant(&TimeZone::UTC))
            }
            b"CATEGORIES" => todo.categories = details::categories(shown),
            b"RELATED-TO" if is_parent(&line.property()) => {
                todo.parent =
                    Some(SeriesKey(text().into())).filter(|parent| !parent.0.is_empty() && *parent != todo.key);
            }
            b"RELATED-TO" => todo.children.extend(child(&line.property()).filter(|child| *child != todo.key)),
            name if name == UNCOPYABLE.as_bytes() => todo.uncopyable.extend(uncopyable::read(&text())),
            _ => {}
        }
    }
    todo.alarms.sort();
    todo.alarms.dedup();
    Ok(todo)
}

/// `None` for one that never rings, or that rings at a place.
pub(super) fn alarm(alarm: &Component<'_>, Dates { start, due }: &Dates) -> Option<Alarm> {
    if alarm.text("ACTION").trim().eq_ignore_ascii_case("NONE") || alarm.property("X-APPLE-PROXIMITY").is_some() {
        return None;
    }
    let trigger = alarm.property("TRIGGER")?;
    let Some(offset) = value::parse_duration(trigger.value()) else {
        return Some(Alarm::At(times::parse(trigger.value())?.instant(&TimeZone::UTC)));
    };
    let lead = match (start, due) {
        (Some(start), Some(due)) if !trigger.parameter_is("RELATED", "END") => Length::between(start, due),
        (Some(start), None) => return start.zone().map(|zone| Alarm::At(start.plus(offset).instant(zone))),
        _ => Length::default(),
    };
    Some(Alarm::Before(lead.nominal().saturating_sub(offset.nominal()).as_mins()))
}

/// What the tasks of a document have that a [`Todo`] has no field for, each as a noun phrase.
pub fn beyond_fields(bytes: &[u8]) -> Vec<String> {
    const KINDS: [(&str, &[&str]); 6] = [
        ("its place", &["LOCATION", "GEO"]),
        ("its attachments", &["ATTACH"]),
        ("its people", &["ATTENDEE", "CONTACT"]),
        ("its comments", &["COMMENT"]),
        ("the record of its single occurrences", &["RECURRENCE-ID"]),
        ("its added and skipped dates", &["RDATE", "EXDATE"]),
    ];
    let Ok(document) = Document::parse(bytes) else { return Vec::new() };
    let todos = || document.containers().flat_map(|calendar| calendar.components("VTODO"));
    let has = |name: &&str| todos().any(|todo| !todo.text(name).trim().is_empty());
    let is_begun = todos().any(|todo| {
        state(todo) == TodoState::Open && todo.text("PERCENT-COMPLETE").trim().parse().is_ok_and(|share: u8| share > 0)
    });
    let kinds = KINDS.iter().filter(|(_, names)| names.iter().any(has)).map(|(kind, _)| *kind);
    kinds.chain(is_begun.then_some("how far it has got")).map(str::to_owned).collect()
}

/// The addresses of those who share the document's tasks. A task that is assigned to nobody has none.
pub fn people(bytes: &[u8]) -> Vec<String> {
    let Ok(document) = Document::parse(bytes) else { return Vec::new() };
    let todos = document.containers().flat_map(|calendar| calendar.components("VTODO"));
    let shared = todos.filter(|todo| todo.property("ATTENDEE").is_some());
    let people = shared.flat_map(|todo| todo.properties("ATTENDEE").chain(todo.properties("ORGANIZER")));
    people.map(|person| details::person(&person).address).collect()
}

/// The task of a document that has just one.
pub fn only(bytes: &[u8]) -> Result<Todo> {
    let bytes = encoding::decode(bytes, None);
    let document = Document::parse(&bytes)?;
    let [family] = &families(&document)[..] else { return Err(Error::invalid("a document must hold one task")) };
    read(family, &Zones::new(family.calendar))
}

/// Whether a document has any task. It is not parsed for this.
pub fn is_in(bytes: &[u8]) -> bool {
    const OPENING: &[u8] = b"BEGIN:VTODO";
    let opens = |at: usize| {
        let is_line_start = at == 0 || matches!(bytes[at - 1], b'\n' | b'\r');
        is_line_start && bytes.get(at..at + OPENING.len()).is_some_and(|line| line.eq_ignore_ascii_case(OPENING))
    };
    // These are far rarer than line ends.
    let mut names = [":V", ":v"].into_iter().flat_map(|start| memchr::memmem::find_iter(bytes, start));
    names.any(|colon| colon.checked_sub("BEGIN".len()).is_some_and(opens))
}

/// Whether `incoming` is a newer revision of the one task that is all that `stored` holds.
pub fn supersedes(incoming: &[u8], stored: &[u8]) -> bool {
    let revision = |bytes: &[u8]| {
        let document = Document::parse(bytes).ok().filter(|_| encoding::check_editable(bytes).is_ok())?;
        let mut parts = document.containers().flat_map(Component::all_components);
        let all = families(&document);
        let ([family], true) = (&all[..], parts.all(|part| matches!(&*part.name, "VTODO" | "VTIMEZONE" | "VCALENDAR")))
        else {
            return None;
        };
        let changed =
            |todo: &Component<'_>| times::parse(&todo.text("LAST-MODIFIED")).map(|at| at.instant(&TimeZone::UTC));
        family
            .members
            .iter()
            .map(|todo| (todo.text("SEQUENCE").trim().parse::<i64>().unwrap_or_default(), changed(todo)))
            .max()
    };
    revision(incoming).zip(revision(stored)).is_some_and(|(incoming, stored)| incoming > stored)
}

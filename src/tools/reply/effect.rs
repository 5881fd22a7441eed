//! The parts of an effect, as fields and in words. Previews, approvals, results and the history are made of these.

use agenda::{Effect, Field, FieldChange, ItemKind, Outline, Value};
use jiff::tz::TimeZone;
use model::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use super::event::{Attendee, reminder_text};
use super::task::reminders_text;
use super::text::{cut, name};
use super::times::{When, instant, moment_text, times_text};

/// In a result or the history, `changed` only has to make a change recognizable.
pub const MAX_CHANGED_TEXT: usize = 500;

/// An item before or after, as far as an effect itself knows it.
#[derive(Default, Serialize, JsonSchema)]
pub struct Sketch {
    title: String,
    #[serde(flatten)]
    schedule: Schedule,
    calendar: String,
    location: String,
    color: Option<String>,
}

/// An event's times, or when a task is due.
#[derive(Default, Serialize, JsonSchema)]
pub struct Schedule {
    #[serde(flatten)]
    when: When,
    task: bool,
    due: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Changed {
    #[schemars(with = "String")]
    pub field: Field,
    pub before: String,
    pub after: String,
}

/// Which occurrences an effect is about.
#[derive(Default, Serialize, JsonSchema)]
pub struct Reach {
    #[schemars(with = "String")]
    scope: Option<Scope>,
    #[serde(flatten)]
    several: Option<Several>,
}

#[derive(Serialize, JsonSchema)]
struct Several {
    /// A portable schema cannot say that it is a number or a word.
    #[schemars(extend("unlisted" = true))]
    occurrences: Occurrences,
    #[serde(skip_serializing_if = "Option::is_none")]
    recurrence: Option<String>,
    first_date: String,
    last_date: Option<String>,
    includes_past: bool,
    /// The rule is then told with the other fields, and the old one alone would mislead.
    #[serde(skip)]
    has_new_rule: bool,
    #[serde(skip)]
    is_difference_of_rules: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Occurrences {
    Endless,
    #[serde(untagged)]
    Counted(usize),
}

impl Schedule {
    pub fn of(outline: &Outline, kind: ItemKind, zone: &TimeZone) -> Self {
        let when = outline.times.map(|times| When::of(&times, zone));
        match kind {
            ItemKind::Task => Self { task: true, due: when.map(|when| when.start), ..Self::default() },
            ItemKind::Event | ItemKind::Calendar | ItemKind::Preferences => {
                Self { when: when.unwrap_or_default(), ..Self::default() }
            }
        }
    }
}

impl Sketch {
    /// `longest` limits the title and the place.
    pub fn of(outline: &Outline, kind: ItemKind, longest: usize, zone: &TimeZone) -> Self {
        Self {
            title: cut(&outline.title, longest),
            schedule: Schedule::of(outline, kind, zone),
            calendar: name(&outline.calendar),
            location: cut(&outline.location, longest),
            color: outline.color.clone(),
        }
    }
}

/// `2026-10-15 Thu 10:00-11:00`, or `task due 2026-10-15 Thu`.
pub fn schedule_text(outline: &Outline, kind: ItemKind, zone: &TimeZone) -> String {
    match (outline.times, kind) {
        (Some(due), ItemKind::Task) => format!("task due {}", moment_text(&due, zone)),
        (Some(times), _) => times_text(&times, zone),
        (None, _) => "undated task".to_owned(),
    }
}

/// Like an event's line in a list, without the dash.
pub fn outline_text(outline: &Outline, kind: ItemKind, zone: &TimeZone) -> String {
    let place = if outline.location.is_empty() { String::new() } else { format!(" @ {}", name(&outline.location)) };
    format!(
        "{} {}{place} ({})",
        schedule_text(outline, kind, zone),
        super::text::title(&outline.title),
        name(&outline.calendar)
    )
}

impl Changed {
    /// `longest` limits each of the two values.
    pub fn of(change: &FieldChange, kind: ItemKind, longest: usize, zone: &TimeZone) -> Self {
        let [before, after] = [&change.before, &change.after].map(|value| cut(&value_text(value, kind, zone), longest));
        Self { field: change.field, before, after }
    }

    pub fn line(&self) -> String {
        format!("  Changed {}: \"{}\" → \"{}\"", self.field, self.before, self.after)
    }
}

fn value_text(value: &Value, kind: ItemKind, zone: &TimeZone) -> String {
    let words = match value {
        Value::Unknown | Value::Flag(false) => Vec::new(),
        Value::Flag(true) => vec![true.to_string()],
        Value::Text(text) => vec![text.clone()],
        Value::Moment(at) => vec![instant(*at, zone)],
        Value::Days(days) => days.iter().map(ToString::to_string).collect(),
        Value::Minutes(all) if kind == ItemKind::Task => vec![reminders_text(all)],
        Value::Minutes(all) => all.iter().copied().map(reminder_text).collect(),
        Value::Words(words) => words.clone(),
        Value::People(people) => people.iter().map(|person| Attendee::of(person).text()).collect(),
    };
    words.join(", ")
}

impl Reach {
    pub fn of(effect: &Effect) -> Self {
        let several = effect.reach.as_ref().map(|reach| Several {
            occurrences: reach.end.map_or(Occurrences::Endless, |(count, _)| Occurrences::Counted(count)),
            recurrence: reach.rule.as_deref().map(name),
            first_date: reach.first.to_string(),
            last_date: reach.end.map(|(_, last)| last.to_string()),
            includes_past: reach.includes_past,
            is_difference_of_rules: reach.is_difference_of_rules,
            has_new_rule: effect.changed.iter().any(|change| change.field == Field::Recurrence),
        });
        Self { scope: effect.scope, several }
    }

    /// An entry about one occurrence says by itself that it is about that one.
    pub fn unless_obvious(self) -> Self {
        Self { scope: self.scope.filter(|scope| *scope != Scope::This), ..self }
    }

    /// Such as `the whole series: 10 occurrences from 2026-10-05 through 2026-12-07, none in the past (FREQ=WEEKLY;COUNT=10)`.
    pub fn text(&self) -> Option<String> {
        let parts = [self.scope.map(|scope| scope_text(Some(scope)).to_owned()), self.occurrences_text()];
        parts.into_iter().flatten().reduce(|scope, count| format!("{scope}: {count}"))
    }

    pub fn occurrences_text(&self) -> Option<String> {
        let Several {
            occurrences,
            recurrence,
            first_date,
            last_date,
            includes_past,
            has_new_rule,
            is_difference_of_rules,
        } = self.several.as_ref()?;
        let span = match (occurrences, last_date) {
            (Occurrences::Counted(count), Some(last)) => {
                format!("{count} occurrences from {first_date} through {last}")
            }
            _ if *is_difference_of_rules => {
                format!("only the dates in which the old and the new rule differ, from {first_date} on")
            }
            _ => format!("endless occurrences from {first_date} on"),
        };
        let rule = recurrence.as_ref().filter(|_| !has_new_rule).map(|rule| format!(" ({rule})")).unwrap_or_default();
        Some(format!("{span}, {}{rule}", if *includes_past { "past ones among them" } else { "none in the past" }))
    }
}

pub fn scope_text(scope: Option<Scope>) -> &'static str {
    match scope {
        None => "the event",
        Some(Scope::This) => "this occurrence",
        Some(Scope::Following) => "this and all later occurrences",
        Some(Scope::All) => "the whole series",
    }
}

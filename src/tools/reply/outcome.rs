//! The entries of a write's result or preview, each as fields and as lines.

use std::collections::BTreeMap;

use agenda::{Entry, Field, Idle, Item, ItemKind, Outcome, Outline};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use super::effect::{Changed, MAX_CHANGED_TEXT, Reach, Sketch, outline_text};
use super::event::{self, Event};
use super::fit::Detail;
use super::task::{self, Task};
use super::text::{self, MAX_NAME, cut};
use super::times::{When, times_text};

const TERSE_TITLE: usize = 24;
const TERSE_VALUE: usize = 30;

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Shown {
    Event(Box<Event>),
    Task(Box<Task>),
    /// What may be said of a task that is withheld.
    Sketch(Box<Sketch>),
}

/// What there is to say of an outcome besides its two sides.
#[derive(Default, Serialize, JsonSchema)]
pub struct Findings {
    changed: Vec<Changed>,
    #[serde(flatten)]
    reach: Reach,
    pub unchanged: bool,
    next: Vec<String>,
    duplicate: bool,
    differs: Vec<String>,
    conflicts: Vec<Event>,
    #[schemars(skip)]
    conflict_count: Option<usize>,
}

/// An item as it is now, or if it is gone, as it was.
#[derive(Serialize, JsonSchema)]
pub struct Made {
    #[serde(flatten)]
    item: Option<Shown>,
    before: Option<Shown>,
    /// It has appeared, though nothing was asked to be created.
    added: bool,
    #[serde(flatten)]
    findings: Findings,
}

/// An item before and after.
#[derive(Serialize, JsonSchema)]
pub struct Compared {
    id: Option<String>,
    before: Option<Shown>,
    after: Option<After>,
    delete: bool,
    #[serde(flatten)]
    findings: Findings,
}

#[derive(Serialize, JsonSchema)]
struct After {
    #[serde(flatten)]
    item: Option<Shown>,
    /// Stands in for `changed` where there is no room for that.
    #[serde(flatten)]
    #[schemars(skip)]
    new_values: BTreeMap<Field, String>,
}

/// Whether entries tell what has happened or what would.
#[derive(Clone, Copy, PartialEq)]
pub enum Tense {
    Done,
    Planned,
}

#[derive(Clone, Copy)]
pub struct Teller<'a> {
    pub detail: Detail,
    pub zone: &'a TimeZone,
}

impl Teller<'_> {
    fn at_most(self, detail: Detail) -> Self {
        Self { detail: self.detail.min(detail), ..self }
    }

    fn item(self, item: &Item) -> (Shown, Vec<String>) {
        let (shown, lines) = match (item, self.detail) {
            (Item::Task(task), detail) => {
                let extent = if detail == Detail::Full { task::Extent::Details } else { task::Extent::Brief };
                let (shown, lines) = task::listed(task, extent, self.zone);
                return (Shown::Task(shown.into()), lines);
            }
            (Item::Event(full), Detail::Full) => event::in_full(full, self.zone),
            (Item::Event(full), Detail::Brief) => {
                (Event::of(&full.entry, self.zone), vec![event::line(&full.entry, self.zone)])
            }
            (Item::Event(full), Detail::Terse) => {
                let Entry { id, title, times, .. } = &full.entry;
                let (title, mark) =
                    (cut(title, TERSE_TITLE), id.as_ref().map(|id| format!(" [{id}]")).unwrap_or_default());
                let line = format!("- {} {title}{mark}", times_text(times, self.zone));
                (Event::terse(id.clone(), title, When::of(times, self.zone).start), vec![line])
            }
        };
        (Shown::Event(shown.into()), lines)
    }

    /// An event as in a list, or a task with its details. The first line is without its dash.
    fn side(self, item: Option<Item>, outline: Option<&Outline>, kind: ItemKind) -> Option<(Shown, Vec<String>)> {
        let Some(item) = item else {
            let sketch = Sketch::of(outline?, kind, MAX_NAME, self.zone);
            return Some((Shown::Sketch(sketch.into()), vec![outline_text(outline?, kind, self.zone)]));
        };
        let (shown, mut lines) =
            self.at_most(if kind == ItemKind::Task { Detail::Full } else { Detail::Brief }).item(&item);
        lines[0].replace_range(.."- ".len(), "");
        Some((shown, lines))
    }

    /// Before and after. Only the second can have an id.
    fn sides(self, outcome: &Outcome, tense: Tense) -> [Option<(Shown, Vec<String>)>; 2] {
        let Outcome { effect, before, after, .. } = outcome;
        let after = after.clone().map(|item| if tense == Tense::Done { item } else { item.without_id() });
        [
            self.side(before.clone().map(Item::without_id), effect.before.as_ref(), effect.kind),
            self.side(after, effect.after.as_ref(), effect.kind),
        ]
    }

    /// For a tool that names the scope and says "unchanged" in its heading.
    pub fn sole_findings(self, outcome: &Outcome) -> (Findings, Vec<String>) {
        let idle = outcome.idle.clone().filter(|idle| *idle != Idle::Unchanged);
        self.findings_with(&Outcome { idle, ..outcome.clone() }, Reach::occurrences_text)
    }

    fn findings(self, outcome: &Outcome) -> (Findings, Vec<String>) {
        self.findings_with(outcome, Reach::text)
    }

    fn findings_with(self, outcome: &Outcome, reach_text: fn(&Reach) -> Option<String>) -> (Findings, Vec<String>) {
        let Outcome { effect, idle, conflicts, next, .. } = outcome;
        let (mut found, mut lines) =
            (Findings { reach: Reach::of(effect).unless_obvious(), ..Findings::default() }, Vec::new());
        if self.detail > Detail::Terse && !next.is_empty() {
            found.next = next.iter().map(|times| When::of(times, self.zone).start).collect();
            lines.push(format!(
                "  Next: {}",
                next.iter().map(|it| times_text(it, self.zone)).collect::<Vec<_>>().join("; ")
            ));
        }
        if self.detail == Detail::Full {
            found.changed =
                effect.changed.iter().map(|it| Changed::of(it, effect.kind, MAX_CHANGED_TEXT, self.zone)).collect();
            lines.extend(found.changed.iter().map(Changed::line));
        }
        lines.extend(reach_text(&found.reach).map(|reach| format!("  This is for {reach}.")));
        if let Some(Idle::Duplicate(fields)) = idle {
            found.differs = fields.iter().map(Field::to_string).collect();
        }
        (found.unchanged, found.duplicate) =
            idle.as_ref().map_or((false, false), |it| (*it == Idle::Unchanged, *it != Idle::Unchanged));
        lines.extend(idle.as_ref().map(|idle| idle_line(idle, effect.kind, &found.differs)));
        match conflicts.len() {
            0 => {}
            count if self.detail == Detail::Terse => {
                found.conflict_count = Some(count);
                lines.push(format!("  At least {}", text::count(count, "conflict")));
            }
            _ => {
                found.conflicts = conflicts.iter().map(|other| Event::of(other, self.zone)).collect();
                lines.push("  Conflicts with:".to_owned());
                lines.extend(conflicts.iter().map(|other| format!("  {}", event::line(other, self.zone))));
            }
        }
        (found, lines)
    }

    /// What was asked to be created.
    pub fn created(self, outcome: &Outcome) -> (Made, Vec<String>) {
        let Some((item, lines)) = outcome.after.as_ref().map(|item| self.item(item)) else { return self.made(outcome) };
        let (findings, more) = self.findings(outcome);
        (Made { item: Some(item), before: None, added: false, findings }, [lines, more].concat())
    }

    pub fn made(self, outcome: &Outcome) -> (Made, Vec<String>) {
        let ([before, after], (findings, more)) = (self.sides(outcome, Tense::Done), self.findings(outcome));
        let added = before.is_none();
        let (verb, side, before) = match (before, after) {
            (before, None) => ("Deleted ", before, None),
            (None, after) => ("Added ", after, None),
            (before, after) => ("", after, before),
        };
        let (item, mut lines) = side.map_or((None, vec![String::new()]), |(item, lines)| (Some(item), lines));
        lines[0] = format!("- {verb}{}", lines[0]);
        lines.truncate(if verb == "Deleted " { 1 } else { usize::MAX });
        let least = if outcome.effect.kind == ItemKind::Task { Detail::Brief } else { Detail::Full };
        let before = before.filter(|_| outcome.idle.is_none() && self.detail >= least);
        // At full detail the changed fields say this already.
        lines.extend(
            before.iter().filter(|_| self.detail < Detail::Full).map(|(_, old)| format!("  before: {}", old[0])),
        );
        (Made { item, before: before.map(|(shown, _)| shown), added, findings }, [lines, more].concat())
    }

    pub fn compared(self, outcome: &Outcome, tense: Tense) -> (Compared, Vec<String>) {
        let [before, after] =
            self.sides(outcome, tense).map(|side| side.map(|(shown, mut lines)| (shown, lines.remove(0))).unzip());
        let ((before, old), (after, new), is_done) = (before, after, tense == Tense::Done);
        let new_values = if self.detail == Detail::Full { BTreeMap::new() } else { self.new_values(outcome) };
        let line = match (old, new) {
            (old, None) => format!("- {} {}", if is_done { "Deleted" } else { "Delete" }, old.unwrap_or_default()),
            (None, Some(new)) => format!("- {} {new}", if is_done { "Added" } else { "Add" }),
            (Some(_), Some(new)) if is_done => format!("- {new}"),
            (Some(old), Some(_)) if new_values.is_empty() => format!("- {old}"),
            (Some(old), Some(_)) => {
                let words: Vec<_> = new_values.iter().map(|(field, value)| format!("{field} \"{value}\"")).collect();
                format!("- {old} → {}", words.join(", "))
            }
        };
        let becomes = outcome.effect.after.as_ref().filter(|it| {
            !is_done
                && self.detail == Detail::Full
                && outcome.effect.before.as_ref().is_some_and(|old| old.times != it.times)
        });
        let becomes = becomes.map(|it| format!("  becomes {}", outline_text(it, outcome.effect.kind, self.zone)));

        let id = if is_done { &outcome.after } else { &outcome.before };
        let id = id.as_ref().and_then(Item::id).filter(|_| is_done || self.detail > Detail::Terse).map(str::to_owned);
        let is_whole = self.detail > Detail::Terse || before.is_none() || outcome.effect.kind == ItemKind::Task;
        let new_values = new_values
            .into_iter()
            .filter(|(field, _)| !is_whole || (outcome.effect.kind == ItemKind::Event && !field.is_outlined()))
            .collect();
        let after = after.map(|item| After { item: is_whole.then_some(item), new_values });
        let (findings, more) = self.findings(outcome);
        (
            Compared { id, before, delete: after.is_none(), after, findings },
            [line].into_iter().chain(becomes).chain(more).collect(),
        )
    }

    /// The fields that change, each cut short. An end that only follows its start is left out.
    fn new_values(self, Outcome { effect, .. }: &Outcome) -> BTreeMap<Field, String> {
        let length = |side: &Option<Outline>| {
            let (start, end) = side.as_ref()?.times?.instants(self.zone);
            Some(start.duration_until(end))
        };
        let told = effect
            .changed
            .iter()
            .filter(|it| it.field != Field::End || length(&effect.before) != length(&effect.after));
        let told = told.map(|change| Changed::of(change, effect.kind, TERSE_VALUE, self.zone));
        told.map(|it| (it.field, if it.after.is_empty() { "(none)".to_owned() } else { it.after })).collect()
    }
}

fn idle_line(idle: &Idle, kind: ItemKind, differs: &[String]) -> String {
    let noun = if kind == ItemKind::Task { "task" } else { "event" };
    match idle {
        Idle::Unchanged => "  It already has these values.".to_owned(),
        Idle::Repeated => format!("  An earlier entry is the same {noun} (duplicate)."),
        Idle::Duplicate(_) if differs.is_empty() || kind == ItemKind::Task => {
            format!("  This {noun} already existed (duplicate).")
        }
        Idle::Duplicate(_) => format!(
            "  This {noun} already existed (duplicate), and differs from the request in: {}. update_event can change that.",
            differs.join(", ")
        ),
    }
}

//! What a write did or would do. Every card in the view renders this, and nothing else.

use agenda::{
    Effect, Entry, FieldChange, Idle, Item, ItemKind, Mode, Outcome, Outline, Receipt, Undoable, Value, Waiting,
};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::reply::effect::{Changed, Reach, Sketch};
use crate::tools::reply::event::Attendee;
use crate::tools::reply::text::{MAX_NAME, name};
use crate::tools::reply::waiting::{MAX_OVERWRITTEN, MAX_VALUE};

const MAX_ROWS: usize = 200;

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Preview,
    Waiting,
    Saved,
    Undone,
    #[default]
    Unchanged,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Account {
    pub standing: Standing,
    pub approval: Option<String>,
    /// Present if it can be undone.
    pub change: Option<String>,
    pub changes: Vec<Row>,
    /// How many items change, those without a row included.
    pub count: usize,
    /// How many of them are known to go.
    pub removals: usize,
    /// How many have no row.
    pub more: usize,
    pub mail: Vec<String>,
    pub losses: Vec<String>,
    pub unplaced: Vec<Unplaced>,
    /// How many items an import finds in place.
    pub already_there: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Unplaced {
    title: String,
    missing_minutes: i64,
    reason: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Event,
    Task,
    Calendar,
    Preferences,
}

#[derive(Serialize, JsonSchema)]
pub struct Row {
    subject: Subject,
    /// The id that it has now, if it is there.
    id: Option<String>,
    /// How the ids of all its occurrences begin.
    series: Option<String>,
    before: Option<Sketch>,
    after: Option<Sketch>,
    delete: bool,
    /// Nothing about it is visibly different.
    unchanged: bool,
    /// It was to be made, and is there already.
    duplicate: bool,
    changed: Vec<Difference>,
    /// The other fields of what is new, or of what a new guest is sent.
    revealed: Vec<Difference>,
    /// The texts that single occurrences had of their own.
    overwritten: Vec<Overwritten>,
    more_overwritten: Option<usize>,
    #[serde(flatten)]
    reach: Reach,
    conflicts: Vec<Sketch>,
}

/// Reminders and guests also come as data, before and after, since their texts are in English.
#[derive(Serialize, JsonSchema)]
struct Difference {
    #[serde(flatten)]
    texts: Changed,
    minutes: Option<[Vec<i64>; 2]>,
    people: Option<[Vec<Attendee>; 2]>,
}

#[derive(Serialize, JsonSchema)]
struct Overwritten {
    day: String,
    count: usize,
    #[serde(flatten)]
    texts: Changed,
}

impl Difference {
    fn of(change: &FieldChange, kind: ItemKind, zone: &TimeZone) -> Self {
        let sides = [&change.before, &change.after];
        let minutes = |side: &Value| if let Value::Minutes(all) = side { all.clone() } else { Vec::new() };
        let people = |side: &Value| {
            if let Value::People(all) = side { all.iter().map(Attendee::of).collect() } else { Vec::new() }
        };
        Self {
            texts: Changed::of(change, kind, MAX_VALUE, zone),
            minutes: matches!(change.after, Value::Minutes(_)).then(|| sides.map(minutes)),
            people: matches!(change.after, Value::People(_)).then(|| sides.map(people)),
        }
    }
}

fn outline(Entry { title, times, location, calendar, .. }: &Entry) -> Outline {
    Outline {
        title: title.clone(),
        times: Some(*times),
        location: location.clone(),
        calendar: calendar.clone(),
        color: None,
    }
}

impl Row {
    pub fn of(effect: &Effect, id: Option<&str>, conflicts: &[Outline], zone: &TimeZone) -> Self {
        let [before, after] = [&effect.before, &effect.after]
            .map(|side| side.as_ref().map(|it| Sketch::of(it, effect.kind, MAX_VALUE, zone)));
        let [changed, revealed] = [&effect.changed, &effect.revealed]
            .map(|all| all.iter().map(|it| Difference::of(it, effect.kind, zone)).collect());
        let overwritten = effect.overwritten.iter().take(MAX_OVERWRITTEN).map(|it| Overwritten {
            day: it.day.to_string(),
            count: it.count,
            texts: Changed::of(&it.change, effect.kind, MAX_NAME, zone),
        });
        Self {
            subject: match effect.kind {
                ItemKind::Event => Subject::Event,
                ItemKind::Task => Subject::Task,
                ItemKind::Calendar => Subject::Calendar,
                ItemKind::Preferences => Subject::Preferences,
            },
            id: id.map(str::to_owned),
            series: id.map(|id| agenda::series_of(id).to_owned()),
            delete: before.is_some() && after.is_none(),
            unchanged: effect.kind.is_content() && effect.is_invisible(),
            duplicate: false,
            before,
            after,
            changed,
            revealed,
            overwritten: overwritten.collect(),
            more_overwritten: effect.overwritten.len().checked_sub(MAX_OVERWRITTEN).filter(|more| *more > 0),
            reach: Reach::of(effect),
            conflicts: conflicts.iter().map(|other| Sketch::of(other, ItemKind::Event, MAX_NAME, zone)).collect(),
        }
    }

    fn of_outcome(outcome: &Outcome, mode: Mode, zone: &TimeZone) -> Self {
        let present = if mode == Mode::Write { &outcome.after } else { &outcome.before };
        let mut effect = outcome.effect.clone();
        // What was left alone has no effect to be recognized by.
        if let Some(item) = outcome.after.as_ref().filter(|_| effect.before.is_none() && effect.after.is_none()) {
            effect.after = Some(match item {
                Item::Event(event) => outline(&event.entry),
                Item::Task(task) => Outline {
                    title: task.title.clone(),
                    times: task.due,
                    calendar: task.calendar.clone(),
                    ..Outline::default()
                },
            });
            effect.before = effect.after.clone();
        }
        let conflicts: Vec<_> = outcome.conflicts.iter().map(outline).collect();
        let duplicate = outcome.idle.as_ref().is_some_and(|idle| *idle != Idle::Unchanged);
        Self { duplicate, ..Self::of(&effect, present.as_ref().and_then(Item::id), &conflicts, zone) }
    }
}

impl Account {
    pub fn of_waiting(waiting: &Waiting, zone: &TimeZone) -> Self {
        let id = |index: usize| waiting.ids.get(index)?.as_deref();
        let rows =
            waiting.effects.iter().enumerate().map(|(at, (effect, others))| Row::of(effect, id(at), others, zone));
        let changes: Vec<_> = rows.collect();
        Self {
            standing: Standing::Waiting,
            approval: Some(waiting.id.clone()),
            count: changes.len() + waiting.more,
            removals: changes.iter().filter(|row| row.delete).count() + waiting.more_removals,
            more: waiting.more,
            changes,
            mail: waiting.recipients.clone(),
            losses: waiting.losses.clone(),
            ..Self::default()
        }
    }

    pub fn of_receipt(receipt: &Receipt, zone: &TimeZone) -> Self {
        let mut outcomes: Vec<_> = receipt.outcomes.iter().filter(|it| it.idle.is_none() || !it.is_minor).collect();
        let goes = |it: &Outcome| it.effect.before.is_some() && it.effect.after.is_none();
        // Removals go first, so that cutting the list never hides one behind harmless changes.
        outcomes.sort_by_key(|it| (!goes(it), it.idle.is_some()));
        let changing = |outcomes: &[&Outcome]| outcomes.iter().filter(|it| it.idle.is_none()).count();
        let (count, shown) = (changing(&outcomes).max(receipt.count), &outcomes[..outcomes.len().min(MAX_ROWS)]);
        let unplaced = receipt.unplaced.iter().map(|it| Unplaced {
            title: name(&it.title),
            missing_minutes: it.missing_minutes,
            reason: it.reason.clone(),
        });
        let tallies = receipt.imported.iter().flat_map(|it| it.events.iter().chain(&it.tasks));
        Self {
            standing: match receipt.mode {
                Mode::Preview => Standing::Preview,
                Mode::Write if count == 0 && receipt.change.is_none() && receipt.mailed.is_empty() => {
                    Standing::Unchanged
                }
                Mode::Write if receipt.undone.changes.is_empty() => Standing::Saved,
                Mode::Write => Standing::Undone,
            },
            approval: None,
            change: receipt.change.clone().filter(|_| receipt.undoable == Undoable::Yes),
            changes: shown.iter().map(|it| Row::of_outcome(it, receipt.mode, zone)).collect(),
            count,
            removals: outcomes.iter().filter(|it| goes(it)).count(),
            more: count - changing(shown),
            mail: receipt.mailed.all().into_iter().map(str::to_owned).collect(),
            losses: receipt.lost.clone(),
            unplaced: unplaced.collect(),
            already_there: tallies.map(|it| it.already_there).sum(),
        }
    }
}

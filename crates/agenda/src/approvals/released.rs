//! Reads a waiting approval as the release with journal version 2 stored it.

use jiff::Timestamp;
use model::Scope;
use serde::Deserialize;

use super::waiting::Waiting;
use crate::effects::{Effect, Field, FieldChange, ItemKind, Outline, Value};
use crate::journal::{Action, CalendarStep, Look};

#[derive(Deserialize)]
struct Stored {
    id: String,
    request: String,
    at: Timestamp,
    action: Action,
    count: usize,
    subjects: Vec<Subject>,
    calendar: Option<CalendarChange>,
    recipients: Vec<String>,
    losses: Vec<String>,
}

#[derive(Deserialize)]
struct Subject {
    /// Each with its calendar.
    before: Option<(Outline, String)>,
    after: Option<(Outline, String)>,
    is_task: bool,
    scope: Option<Scope>,
    /// Each with its new value, if that was known.
    fields: Vec<(serde_json::Value, Option<String>)>,
}

#[derive(Deserialize)]
struct CalendarChange {
    before: Option<Look>,
    after: Option<Look>,
}

pub fn read(bytes: &[u8]) -> Option<Waiting> {
    let Stored { id, request, at, action, count, subjects, calendar, recipients, losses } =
        serde_json::from_slice(bytes).ok()?;
    let of_item = |Subject { before, after, is_task, scope, fields }| {
        let side = |(outline, calendar)| Outline { calendar, ..outline };
        let change = |(field, value): (_, Option<String>)| {
            let field = serde_json::from_value(field).ok()?;
            Some(FieldChange { field, before: Value::Unknown, after: value.map_or(Value::Unknown, Value::Text) })
        };
        let (kind, changed) =
            (if is_task { ItemKind::Task } else { ItemKind::Event }, fields.into_iter().filter_map(change).collect());
        Effect { kind, before: before.map(side), after: after.map(side), changed, scope, ..Effect::default() }
    };
    let of_calendar = |CalendarChange { before, after }| {
        let (source, calendar, account, holds, is_pinned) = Default::default();
        CalendarStep { source, calendar, before, after, account, holds, is_pinned }.effect()
    };
    let all = subjects.into_iter().map(of_item).chain(calendar.map(of_calendar));
    let effects: Vec<_> = all.map(|effect| (effect, Vec::new())).collect();
    let more = count.saturating_sub(effects.len());
    Some(Waiting {
        id,
        request,
        at,
        action,
        effects,
        ids: Vec::new(),
        more,
        more_removals: 0,
        recipients,
        losses,
        is_inherited: true,
    })
}

/// Whether what the user saw of an inherited approval is all that `asked` does.
pub fn covers(seen: &Waiting, asked: &Waiting) -> bool {
    let shows = |((seen, _), (effect, _)): (&(Effect, _), &(Effect, _))| {
        let outlines = |it: &Effect| {
            let plain = |side: &Outline| Outline {
                calendar: if it.kind == ItemKind::Calendar { String::new() } else { side.calendar.clone() },
                ..side.clone()
            };
            (it.kind, it.before.as_ref().map(plain), it.after.as_ref().map(plain))
        };
        let was_shown = |change: &FieldChange| {
            let is_prose = matches!(change.field, Field::Notes | Field::Url | Field::Comment);
            let tells_it = |told: &FieldChange| told.field == change.field && (!is_prose || told.after == change.after);
            change.field.is_outlined() || seen.changed.iter().any(tells_it)
        };
        outlines(seen) == outlines(effect)
            && (effect.reach.is_none() || effect.before.is_none() || seen.scope == effect.scope)
            && effect.changed.iter().chain(&effect.revealed).all(was_shown)
    };
    seen.is_inherited
        && (&seen.recipients, &seen.losses, seen.more, asked.more) == (&asked.recipients, &asked.losses, 0, 0)
        && seen.effects.len() == asked.effects.len()
        && seen.effects.iter().zip(&asked.effects).all(shows)
}

//! From effects to what the caller is told: through the access gate, and with conflicts and next dates.

use model::{Context, Result, Scope, Times, Window, zone};

use super::receipt::{Idle, Item, Outcome};
use super::transaction::Mode;
use super::workspace::{Named, Workspace};
use crate::access::gate::Entry;
use crate::effects::{Account, Effect, ItemKind, Side, Stored, Traced};
use crate::journal::Record;

const STARTS_SHOWN: usize = 3;
/// Ever wider windows, in days, in which to look for a series' next occurrences. The first is enough for most series,
/// and the second for one on 29 February.
const DAYS_AHEAD: [i64; 3] = [100, 13 * 366, 3_000 * 366];

/// `planned` is the record of a preview, whose steps are not stored.
pub fn of<'c>(
    workspace: &mut Workspace<'c>,
    account: &Account<'c>,
    planned: Option<&Record>,
    mode: Mode,
) -> Result<Vec<Outcome>> {
    let mut outcomes = account.effects.iter().map(|traced| outcome(workspace, traced)).collect::<Result<Vec<_>>>()?;
    let mut checked: Vec<_> = account.effects.iter().map(|traced| conflict_check(workspace, traced)).collect();
    let mut reported = vec![None; workspace.named.len()];
    for (at, traced) in account.effects.iter().enumerate() {
        traced.foci.iter().for_each(|focus| reported[*focus] = Some(at));
    }

    for (index, named) in workspace.named.iter().enumerate() {
        let Some((side, idle)) = &named.otherwise else { continue };
        let item = match (idle, reported[index]) {
            (Idle::Unchanged, Some(_)) => continue,
            // The item as it was stored has its id.
            (_, Some(at)) => outcomes[at].after.clone(),
            (_, None) => item(workspace, side),
        };
        outcomes.push(Outcome {
            effect: Effect {
                kind: if matches!(side.item, Stored::Task(_)) { ItemKind::Task } else { ItemKind::Event },
                ..Effect::default()
            },
            before: item.clone(),
            after: item,
            requests: vec![named.request],
            idle: Some(idle.clone()),
            is_minor: false,
            conflicts: Vec::new(),
            next: Vec::new(),
        });
        checked.push(named.is_scheduled.then_some(named.focus.scope != Some(Scope::This)));
    }

    let entries: Vec<_> = outcomes.iter().map(|it| Some(&it.after.as_ref()?.event()?.entry)).collect();
    let mut warnings = std::mem::take(&mut workspace.warnings);
    let found = conflicts(workspace, entries.into_iter().zip(checked), planned, &mut warnings);
    for (outcome, conflicts) in outcomes.iter_mut().zip(found) {
        outcome.conflicts = conflicts;
        let is_stored = mode == Mode::Write || outcome.idle.as_ref().is_some_and(|idle| *idle != Idle::Repeated);
        outcome.after = outcome.after.take().map(|item| if is_stored { item } else { item.without_id() });
    }
    // A provider without the service may store the event and say nothing.
    let lacks_link = |(named, at): (&Named<'_>, &Option<usize>)| {
        let event = at.and_then(|at| outcomes[at].after.as_ref()?.event());
        named.wants_meeting_link && event.is_some_and(|it| it.entry.id.is_some() && it.details.meeting_url.is_empty())
    };
    if workspace.named.iter().zip(&reported).any(lacks_link) {
        let text = "the provider has made no meeting link so far. Look at the event again; the account may have no online meetings";
        warnings.push(text.to_owned());
    }
    workspace.warnings = warnings;

    outcomes.sort_by_key(|outcome| outcome.requests.first().copied().unwrap_or(usize::MAX));
    let without_item = |effect: Effect, is_idle: bool| Outcome {
        effect,
        before: None,
        after: None,
        requests: Vec::new(),
        idle: is_idle.then_some(Idle::Unchanged),
        is_minor: false,
        conflicts: Vec::new(),
        next: Vec::new(),
    };
    outcomes.extend(workspace.calendar_steps.iter().map(|step| without_item(step.effect(), step.before == step.after)));
    outcomes.extend(workspace.preferences_step().map(|step| without_item(step.effect(workspace.catalog), false)));
    Ok(outcomes)
}

/// The items that the requests name, as they are before the write.
pub fn named_as_found<'c>(workspace: &Workspace<'c>, account: &Account<'c>) -> Vec<Item> {
    let is_named = |side: &Side<'_>, focus: &usize| match (&side.item, &workspace.named[*focus].focus.before) {
        // A new rule can take a request on to another occurrence.
        (Stored::Event(event, _), Some(named)) => named.slot == event.occurrence.slot,
        _ => true,
    };
    let changing = account.effects.iter().filter(|it| !it.is_minor);
    let named =
        changing.filter_map(|it| it.before.as_ref().filter(|side| it.foci.iter().any(|focus| is_named(side, focus))));
    named.filter_map(|side| item(workspace, side)).collect()
}

/// For each of the account's effects, the busy events that it would overlap.
pub fn conflicts_ahead<'c>(workspace: &Workspace<'c>, account: &Account<'c>, planned: &Record) -> Vec<Vec<Entry>> {
    let items: Vec<_> = account.effects.iter().map(|traced| item(workspace, traced.after.as_ref()?)).collect();
    let entries = items.iter().map(|item| Some(&item.as_ref()?.event()?.entry));
    let checked = account.effects.iter().map(|traced| conflict_check(workspace, traced));
    conflicts(workspace, entries.zip(checked), Some(planned), &mut Vec::new())
}

/// Whether its later occurrences are checked too. `None` if it is not checked at all.
fn conflict_check(workspace: &Workspace<'_>, traced: &Traced<'_>) -> Option<bool> {
    traced
        .foci
        .iter()
        .any(|focus| workspace.named[*focus].is_scheduled)
        .then_some(traced.effect.scope != Some(Scope::This))
}

fn conflicts<'e>(
    workspace: &Workspace<'_>,
    all: impl Iterator<Item = (Option<&'e Entry>, Option<bool>)>,
    planned: Option<&Record>,
    warnings: &mut Vec<String>,
) -> Vec<Vec<Entry>> {
    let all: Vec<_> = all
        .map(|(entry, series)| entry.zip(series).map(|(it, series)| (it, series && it.inner.id.slot.is_some())))
        .collect();
    let checked: Vec<_> = all.iter().flatten().copied().collect();
    let mut found = workspace.catalog.find_conflicts(&checked, planned, warnings).into_iter();
    all.iter().map(|checked| checked.and_then(|_| found.next()).unwrap_or_default()).collect()
}

fn item<'c>(workspace: &Workspace<'c>, Side { calendar, item, .. }: &Side<'c>) -> Option<Item> {
    let catalog = workspace.catalog;
    Some(match item {
        Stored::Event(event, _) => Item::Event(catalog.full_entry(calendar, event).into()),
        Stored::Task(todo) => {
            // A parent that is withheld is private, and one that was only just named by its provider is not.
            let is_shown =
                |parent: &_| !catalog.settings.hide_private || workspace.parent_task(calendar, parent).is_some();
            Item::Task(catalog.task_entry(calendar, todo, is_shown, workspace.context.now)?.into())
        }
    })
}

fn outcome<'c>(workspace: &Workspace<'c>, traced: &Traced<'c>) -> Result<Outcome> {
    let mut effect = traced.effect.clone();
    effect.withhold(traced.privacy().map(|is_private| is_private && workspace.catalog.settings.hide_private));
    let named = || traced.foci.iter().map(|focus| &workspace.named[*focus]);
    let mut requests: Vec<_> =
        named().filter(|it| !matches!(it.otherwise, Some((_, Idle::Repeated)))).map(|it| it.request).collect();
    requests.sort_unstable();
    requests.dedup();
    let shows_next = named().any(|named| named.is_scheduled && named.focus.scope != Some(Scope::This));
    Ok(Outcome {
        idle: traced.effect.is_invisible().then_some(Idle::Unchanged),
        effect,
        before: traced.before.as_ref().and_then(|side| item(workspace, side)),
        after: traced.after.as_ref().and_then(|side| item(workspace, side)),
        requests,
        is_minor: traced.is_minor,
        conflicts: Vec::new(),
        next: traced
            .after
            .iter()
            .filter(|_| shows_next)
            .try_fold(Vec::new(), |_, side| next_times(side, &workspace.context))?,
    })
}

/// Empty for an event that does not repeat.
fn next_times(Side { calendar, item, .. }: &Side<'_>, Context { now, zone: viewer }: &Context) -> Result<Vec<Times>> {
    let (today, mut next) = (viewer.to_datetime(*now).date(), Vec::new());
    let Stored::Event(event, Some(state)) = item else { return Ok(next) };
    for days in DAYS_AHEAD.into_iter().filter(|_| event.occurrence.slot.is_some()) {
        let window = Window::new(today, zone::add_days(today, days), viewer.clone());
        let all = calendar.source.backend.occurrences_in(state, &calendar.calendar.id, &window)?;
        let ahead = all.iter().filter(|it| it.series == event.occurrence.series && it.times.instants(viewer).1 > *now);
        next = ahead.map(|it| it.times).collect();
        if next.len() >= STARTS_SHOWN {
            break;
        }
    }
    next.sort_by_key(|times| times.instants(viewer));
    next.truncate(STARTS_SHOWN);
    Ok(next)
}

//! Narrows changes down to the events and tasks that are to be taken back.

use std::collections::{BTreeMap, HashSet};

use ical::edit::Editor;
use model::{Error, Result, Scope, SeriesKey, Slot, Snapshot, Step};

use crate::access::id::{EventId, TaskId};
use crate::effects::{Extent, Side, Stored, Traced, Tracer};
use crate::journal::{Note, Record, SourceStep};
use crate::write::workspace::Workspace;

/// Which of a change's events and tasks to take back, by their ids.
pub struct Choice<'a> {
    /// Empty for all that are left.
    pub only: &'a [String],
    /// By earlier undos.
    pub taken_back: &'a [String],
}

/// Leaves the record with steps that make only the chosen effects, and takes the ids that it has out of `unmet`. Returns
/// whether anything remains to be undone afterwards.
pub fn narrow(
    record: &mut Record,
    choice: &Choice<'_>,
    unmet: &mut Vec<&String>,
    workspace: &Workspace<'_>,
) -> Result<bool> {
    if choice.only.is_empty() && choice.taken_back.is_empty() {
        return Ok(false);
    }
    let tracer = Tracer { catalog: workspace.catalog, context: &workspace.context, find_task: &|_, _| None };
    let foci: Vec<_> = record.header.events.iter().map(Note::focus).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for traced in tracer.trace(record.traceable(), &foci, Extent::All)?.effects {
        groups.entry(traced.group).or_default().push(traced);
    }
    let steps = std::mem::take(&mut record.steps);
    record.header.events.clear();
    let mut has_rest = !choice.only.is_empty() && !std::mem::take(&mut record.header.calendar_steps).is_empty();
    for (group, effects) in groups {
        let may_name = |it: &Traced<'_>| !(workspace.catalog.settings.hide_private && it.is_private());
        let is_named = |id: &str| named_by(id, &effects).filter(|at| may_name(&effects[*at])).collect::<Vec<_>>();
        let reached = |ids: &[String]| with_dependents(ids.iter().flat_map(|id| is_named(id)).collect(), &effects);
        unmet.retain(|id| is_named(id).is_empty());
        let (named, earlier) = (reached(choice.only), reached(choice.taken_back));
        let is_chosen = |at: &usize| if choice.only.is_empty() { !earlier.contains(at) } else { named.contains(at) };
        has_rest |= (0..effects.len()).any(|at| !is_chosen(&at) && !earlier.contains(&at));
        let (taken, left): (Vec<_>, Vec<_>) = effects.iter().enumerate().partition(|(at, _)| is_chosen(at));
        let [taken, left] = [taken, left].map(|side| side.into_iter().map(|(_, it)| it).collect::<Vec<_>>());
        if !taken.is_empty() {
            let own = steps.iter().filter(|step| step.group == group).cloned().collect();
            record.header.events.extend(taken.iter().copied().map(Note::of));
            record.steps.extend(if left.is_empty() { own } else { parted(own, &taken, &left, workspace)? });
        }
    }
    Ok(has_rest)
}

fn sides<'t, 'c>(traced: &'t Traced<'c>) -> impl Iterator<Item = &'t Side<'c>> {
    traced.before.iter().chain(&traced.after)
}

fn key<'s>(side: &'s Side<'_>) -> &'s SeriesKey {
    match &side.item {
        Stored::Event(event, _) => &event.occurrence.series,
        Stored::Task(todo) => &todo.key,
    }
}

/// The indexes of the effects that an id from before or after names: the one on this very occurrence, or else those on
/// several of its series.
fn named_by(id: &str, effects: &[Traced<'_>]) -> impl Iterator<Item = usize> + use<> {
    let event = EventId::decode(id).map(|id| (id.calendar, id.series, id.slot));
    let wanted = TaskId::decode(id).map(|id| (id.list, id.key, None)).or(event);
    let matching = |is_exact: bool| {
        let is_it = |side: &Side<'_>| {
            wanted.is_some_and(|(calendar, series, slot)| {
                (side.calendar.digest, key(side).digest()) == (calendar, series)
                    && (!is_exact || side.address().slot == slot)
            })
        };
        let is_named = |at: &usize| {
            (is_exact || effects[*at].effect.scope != Some(Scope::This)) && sides(&effects[*at]).any(is_it)
        };
        (0..effects.len()).filter(is_named).collect::<Vec<_>>()
    };
    Some(matching(true)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| matching(false)).into_iter()
}

/// With the subtasks that were made, moved or deleted with a chosen task, and all that goes along with a chosen series.
fn with_dependents(mut chosen: HashSet<usize>, effects: &[Traced<'_>]) -> HashSet<usize> {
    let mut keys = HashSet::new();
    loop {
        let wide = chosen.iter().map(|at| &effects[*at]).filter(|it| it.effect.scope != Some(Scope::This));
        keys.extend(wide.flat_map(sides).map(key));
        let depends = |it: &Traced<'_>| {
            let stays =
                it.before.as_ref().zip(it.after.as_ref()).is_some_and(|(a, b)| a.calendar.digest == b.calendar.digest);
            sides(it).any(|side| match &side.item {
                Stored::Task(todo) => !stays && todo.parent.as_ref().is_some_and(|parent| keys.contains(parent)),
                Stored::Event(..) => it.is_minor && keys.contains(key(side)),
            })
        };
        let more: Vec<_> = (0..effects.len()).filter(|at| !chosen.contains(at) && depends(&effects[*at])).collect();
        if more.is_empty() {
            return chosen;
        }
        chosen.extend(more);
    }
}

/// Of a group's steps, the parts that make the effects `taken` and not those `left`.
fn parted(
    steps: Vec<SourceStep>,
    taken: &[&Traced<'_>],
    left: &[&Traced<'_>],
    workspace: &Workspace<'_>,
) -> Result<Vec<SourceStep>> {
    let mut parts = Vec::new();
    for mut own in steps {
        let is_here = |side: &&Side<'_>| {
            side.calendar.is_at(&own.source, &own.step.calendar) && own.step.series.contains(key(side))
        };
        let [ours, others] =
            [taken, left].map(|all| all.iter().flat_map(|it| sides(it)).filter(is_here).collect::<Vec<_>>());
        let Some(first) = ours.first() else { continue };
        if !others.is_empty() {
            let title =
                taken.iter().find_map(|it| it.effect.after.as_ref().or(it.effect.before.as_ref())).map(|it| &*it.title);
            let about = |error: Error| error.about(format!("{:.60?} was not taken back", title.unwrap_or_default()));
            own.step = shared_part(&own.step, first, &ours, &others, workspace).map_err(about)?;
        }
        parts.push(own);
    }
    Ok(parts)
}

/// For an item that holds both: a step from the item with `ours` as they were, to the item with them as they were left.
/// Both states are made of the item as it is now, so that what has become of the `others` since does not matter.
fn shared_part(
    step: &Step,
    first: &Side<'_>,
    ours: &[&Side<'_>],
    others: &[&Side<'_>],
    workspace: &Workspace<'_>,
) -> Result<Step> {
    let entangled = || Error::refused("it was changed in one piece with others. Name those too, or edit it directly");
    let (before, after) = step.before.as_ref().zip(step.after.as_ref()).ok_or_else(entangled)?;
    let (calendar, planned) = (first.calendar, workspace.copy_of(first.calendar).of_item(&step.calendar, &step.item));
    let now = match planned {
        Some(planned) => planned.after.clone(),
        None => calendar.source.backend.find(step).map_err(|error| calendar.explain(error))?.pop().map(|it| it.state),
    };
    let Some(now) = now else { return Ok(step.clone()) };
    let editor = Editor { context: &workspace.context, me: &calendar.calendar.owners, settings: &[] };
    let as_in = |state: &Snapshot| {
        ours.iter().try_fold(now.0.clone(), |document, side| {
            let shares_series = others.iter().any(|other| key(other) == key(side));
            let slot: Option<Slot> = side.address().slot.filter(|_| shares_series);
            match side.item {
                Stored::Event(..) if slot.is_some() || !shares_series => {
                    editor.restore(&document, &state.0, key(side), slot)
                }
                _ => Err(entangled()),
            }
        })
    };
    Ok(Step { before: Some(Snapshot(as_in(before)?)), after: Some(Snapshot(as_in(after)?)), ..step.clone() })
}

//! The effects on the tasks of one group of steps.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::tz::TimeZone;
use model::{Scope, SeriesKey, Todo};

use super::effect::{Effect, Field, ItemKind, Outline};
use super::fields;
use super::traced::{Address, Focus, Side, Traced};
use crate::access::catalog::VisibleCalendar;

pub type TaskState<'c> = (&'c VisibleCalendar<'c>, Arc<Todo>);

/// Finds a task that the steps do not hold, if it may be shown.
pub type FindTask<'a, 'c> = &'a dyn Fn(&'c VisibleCalendar<'c>, &SeriesKey) -> Option<Arc<Todo>>;

pub fn effects<'c>(
    [before, after]: [Vec<TaskState<'c>>; 2],
    foci: &[(usize, &Focus)],
    find: FindTask<'_, 'c>,
    viewer: &TimeZone,
) -> Vec<Traced<'c>> {
    let index = |side: &'_ [TaskState<'c>]| -> HashMap<_, _> {
        side.iter().enumerate().map(|(at, (list, todo))| ((list.digest, todo.key.digest()), at)).collect()
    };
    let places = [index(&before), index(&after)];
    let place = |side: usize, address: &Option<Address>| {
        let address = address.as_ref()?;
        places[side]
            .get(&(crate::access::id::calendar_digest(&address.source, &address.calendar), address.series))
            .copied()
    };
    let mut named = HashMap::<_, Vec<_>>::new();
    let (mut partners, mut is_taken) = (vec![None; before.len()], vec![false; after.len()]);
    let mut pair = |old: usize, new: usize| {
        if partners[old].is_none() && !std::mem::replace(&mut is_taken[new], true) {
            partners[old] = Some(new);
        }
    };
    let by_key: HashMap<_, _> = after.iter().enumerate().map(|(at, (_, todo))| (&todo.key, at)).collect();
    for (old, (list, todo)) in before.iter().enumerate() {
        places[1].get(&(list.digest, todo.key.digest())).into_iter().for_each(|new| pair(old, *new));
    }
    for (index, focus) in foci {
        let (old, new) = (place(0, &focus.before), place(1, &focus.after));
        old.zip(new).into_iter().for_each(|(old, new)| pair(old, new));
        named.entry(if old.is_some() { (old, None) } else { (None, new) }).or_default().push(*index);
    }
    for (old, (_, todo)) in before.iter().enumerate() {
        by_key.get(&todo.key).into_iter().for_each(|new| pair(old, *new));
    }

    let fields_of = |side: usize, (list, todo): &TaskState<'c>| {
        let own = |key: &SeriesKey| {
            places[side].get(&(list.digest, key.digest())).map(|at| [&before, &after][side][*at].1.clone())
        };
        let parent = todo.parent.as_ref().map(|key| own(key).filter(|it| !it.private).or_else(|| find(list, key)));
        let title = parent.as_ref().map(|parent| parent.as_ref().map_or("another task", |it| &it.title));
        fields::of_task(todo, &list.label, title, viewer)
    };
    let outline = |(list, todo): &TaskState<'_>| Outline {
        title: todo.title.clone(),
        times: todo.due_times(viewer),
        calendar: list.label.clone(),
        ..Outline::default()
    };
    let side = |(list, todo): &TaskState<'c>| Side::of_task(list, todo.clone());
    let pairs = partners.iter().enumerate().map(|(old, new)| (Some(old), *new));
    let added = (0..after.len()).filter(|new| !is_taken[*new]).map(|new| (None, Some(new)));
    let trace = |(old, new): (Option<usize>, Option<usize>)| {
        let mut foci = old.and_then(|_| named.remove(&(old, None))).unwrap_or_default();
        foci.extend(new.and_then(|_| named.remove(&(None, new))).into_iter().flatten());
        let (old, new) = (old.map(|at| &before[at]), new.map(|at| &after[at]));
        let mut effect =
            Effect { kind: ItemKind::Task, before: old.map(outline), after: new.map(outline), ..Effect::default() };
        match (old, new) {
            (Some(old), Some(new)) => {
                effect.changed = fields::differences(fields_of(0, old), fields_of(1, new));
                // A parent that is renamed in the same change is the same parent.
                effect.changed.retain(|change| change.field != Field::Parent || old.1.parent != new.1.parent);
            }
            (None, Some(new)) => effect.revealed = fields::revealed(fields_of(1, new), &[]),
            (old, None) => effect.scope = old.and_then(|(_, todo)| todo.rule.as_ref()).map(|_| Scope::All),
        }
        Traced::new(effect, old.map(side), new.map(side), foci)
    };
    pairs.chain(added).map(trace).collect()
}

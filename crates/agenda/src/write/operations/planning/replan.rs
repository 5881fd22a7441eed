//! Which earlier blocks need another time. One that the user has moved never does.

use std::sync::Arc;

use model::{Breadth, ItemKinds, Locator, Result, SeriesDigest, Status, Times, Todo, zone};

use super::scene::Scene;
use super::wish::{Wish, due_of, minutes_of};
use crate::access::gate::Entry;
use crate::links::{Anchor, Block, Homes};

use crate::write::operations::blocks::Stored;
use crate::write::transaction::Consent;
use crate::write::workspace::Workspace;

/// First it catches up with what other apps have done to the blocks' tasks and events.
pub fn wishes<'c>(
    homes: &Homes,
    scene: &mut Scene<'_>,
    consent: Consent,
    workspace: &mut Workspace<'c>,
) -> Result<Vec<Wish>> {
    let (viewer, mut loose, mut fixed) = (workspace.context.zone.clone(), Vec::new(), Vec::new());
    for index in 0..scene.entries.len() {
        let entry = &scene.entries[index];
        let Some(stored) = unmoved(entry, workspace) else { continue };
        let (block, is_ahead) = (&stored.block, stored.block.start >= scene.now);
        let task = block.task.map(|task| task_of(task, homes, workspace)).transpose()?.flatten();
        let is_open =
            |todo: &Arc<Todo>| todo.is_open() && block.turn.is_none_or(|turn| Some(turn) >= due_of(todo, &viewer));
        let is_wanted = if is_ahead {
            scene.window.overlaps(&entry.times)
        } else {
            block.end <= scene.now && block.anchor.is_none()
        };
        let has_ended = is_ahead
            && is_wanted
            && task.as_ref().map_or_else(|| is_deleted(block, homes, workspace), |todo| !is_open(todo));
        fixed.extend((is_wanted && block.anchor.is_some()).then_some(index));
        match (block.anchor, task) {
            _ if !is_wanted => {}
            _ if has_ended => {
                workspace.remove_block(&stored.position, consent)?;
                scene.retime(index, None);
            }
            (Some(anchor), _) => match whereabouts(anchor, homes, scene, workspace)? {
                Some(now) if now.at == anchor.at => {}
                Some(now) => {
                    let start = zone::later(block.start, anchor.at.duration_until(now.at));
                    scene.retime(index, Some(workspace.carry(&stored, now, start, consent)?));
                }
                None => {
                    workspace.remove_block(&stored.position, consent)?;
                    scene.retime(index, None);
                }
            },
            (None, task) if is_ahead || task.as_ref().is_some_and(is_open) => loose.push((index, task)),
            _ => {}
        }
    }

    let (mut wishes, scene) = (Vec::<Wish>::new(), &*scene);
    // Of two blocks that clash with each other, the later one goes.
    for (index, task) in loose.into_iter().rev() {
        let (entry, times) = (&scene.entries[index], scene.times_of(&scene.entries[index]));
        let Some((block, id)) = entry.inner.link.as_ref().and_then(|link| link.block()).zip(entry.id.as_ref()) else {
            continue;
        };
        let (has_passed, due) = (times.end <= scene.now, task.as_ref().and_then(|it| due_of(it, &viewer)));
        let is_on_a_day_off = !block.terms.any_day && scene.days_off.contains_key(&scene.clock_at(times.start).date());
        let is_too_late = block.terms.by.is_none() && due.is_some_and(|due| scene.now < due && due < times.end);
        let lacking = task.filter(|_| has_passed).and_then(|task| minutes_lacking(block, &task, &wishes, scene));
        let needs_another_time = match has_passed {
            true => !block.terms.is_habit && lacking.is_none_or(|minutes| minutes > 0),
            false => is_on_a_day_off || is_too_late || obstacle(entry, &wishes, scene).is_some(),
        };
        if needs_another_time {
            let mut wish = Wish { due, ..Wish::moving(id, workspace)? };
            wish.minutes = wish.minutes.min(lacking.unwrap_or(i64::MAX));
            wish.block.terms.by.take_if(|by| has_passed && *by <= scene.now);
            wish.block.terms.not_before.take_if(|_| is_too_late);
            // Only its first piece would keep its guests.
            wish.block.terms.min_block.take_if(|_| !wish.guests.is_empty());
            let id = usize::MAX - (wish.block.origin % 1_000_003) as usize;
            let best_day = scene.index_of(scene.clock_at(times.start).date().max(scene.window.first()));
            wish.habit = block.terms.is_habit.then_some(planner::Habit { id, same_time: false, best_day });
            wishes.push(wish);
        }
    }
    for entry in fixed.into_iter().map(|index| &scene.entries[index]).filter(|it| it.inner.blocks_time) {
        let clash = obstacle(entry, &wishes, scene).map(|other| {
            let day = entry.times.days(&viewer).0;
            format!(
                "{:.60?} on {day} overlaps {:.60?}, and stays since it touches its own event",
                entry.title, other.title
            )
        });
        workspace.warnings.extend(clash);
    }
    wishes.reverse();
    wishes.sort_by_key(|wish| wish.habit.map(|habit| habit.id));
    Ok(wishes)
}

/// The block, if it is where it was put and may be changed.
fn unmoved<'c>(entry: &Entry, workspace: &Workspace<'c>) -> Option<Stored<'c>> {
    let block = entry.inner.link.as_ref()?.block().filter(|block| block.is_at(entry.times) && entry.id.is_some())?;
    let calendar = workspace.catalog.by_digest(entry.inner.id.calendar, ItemKinds::Events).ok()?;
    calendar.check_writable().ok()?;
    Some(Stored {
        position: (calendar, entry.inner.id.locator(&calendar.calendar.id)),
        times: entry.times,
        block: block.clone(),
    })
}

fn task_of(linked_as: SeriesDigest, homes: &Homes, workspace: &Workspace<'_>) -> Result<Option<Arc<Todo>>> {
    for list in workspace
        .catalog
        .calendars
        .iter()
        .filter(|it| it.calendar.holds.tasks() && workspace.catalog.shows_text(it, false))
    {
        for name in homes.names_of(linked_as) {
            if let found @ Some(_) = workspace.shown_task(list, &name)? {
                return Ok(found);
            }
        }
    }
    Ok(None)
}

/// An event that overlaps `entry`, and that none of `wishes` moves.
fn obstacle<'s>(entry: &Entry, wishes: &[Wish], scene: &'s Scene<'_>) -> Option<&'s Entry> {
    let own = scene.times_of(entry);
    let overlaps = |theirs: std::ops::Range<_>| theirs.start < own.end && own.start < theirs.end;
    let others = scene.entries.iter().filter(|it| it.inner.blocks_time && !std::ptr::eq(*it, entry));
    others.filter(|it| overlaps(scene.times_of(it))).find(|it| !wishes.iter().any(|wish| wish.moves_entry(it)))
}

/// How much of the task's estimate is not ahead of the user, also counting what `wishes` bring back from the past.
fn minutes_lacking(block: &Block, task: &Todo, wishes: &[Wish], scene: &Scene<'_>) -> Option<i64> {
    let ahead =
        scene.blocks().filter(|(entry, other)| other.task == block.task && scene.times_of(entry).end > scene.now);
    let brought_back = wishes.iter().filter(|it| it.block.task == block.task && it.block.end <= scene.now);
    let minutes =
        ahead.map(|(entry, _)| minutes_of(entry, scene.window.zone())).chain(brought_back.map(|it| it.minutes));
    Some(i64::from(task.estimate?) - minutes.sum::<i64>())
}

/// For a task that is shown nowhere: whether its list is there to say that it has gone.
fn is_deleted(block: &Block, homes: &Homes, workspace: &Workspace<'_>) -> bool {
    let catalog = workspace.catalog;
    let list = block.list.and_then(|list| catalog.by_digest(list, ItemKinds::Tasks).ok());
    let list = list.filter(|it| {
        it.calendar.holds.tasks() && catalog.shows_text(it, false) && catalog.failures_of_lists.is_empty()
    });
    let Some((list, task)) = list.zip(block.task) else { return false };
    let (all, names) = (list.source.backend.tasks().todos(&list.calendar.id, Breadth::ALL), homes.names_of(task));
    all.is_ok_and(|all| all.warnings.is_empty() && all.todos.iter().all(|todo| !names.contains(&todo.key.digest())))
}

/// `anchor` as it is now, or `None` if its event has gone. In doubt it is as it was.
fn whereabouts(anchor: Anchor, homes: &Homes, scene: &Scene<'_>, workspace: &Workspace<'_>) -> Result<Option<Anchor>> {
    let (names, viewer) = (homes.names_of(anchor.series), scene.window.zone());
    let now = |calendar, series, slot, times: Times, status| {
        let at = anchor.edge.of(times).unwrap_or(anchor.at);
        (status != Status::Declined).then_some(Anchor { calendar, series, slot, at, ..anchor })
    };
    // Shifting a series gives its occurrences other slots on the same days.
    let day = |slot: Option<model::Slot>| slot.map(|it| it.day(viewer));
    let listed = scene
        .entries
        .iter()
        .filter(|it| names.contains(&it.inner.id.series) && day(it.inner.id.slot) == day(anchor.slot));
    if let Some(Entry { inner, times, status, .. }) = listed.min_by_key(|it| it.inner.id.slot != anchor.slot) {
        return Ok(now(inner.id.calendar, inner.id.series, inner.id.slot, *times, *status));
    }
    let Ok(calendar) = workspace.catalog.by_digest(anchor.calendar, ItemKinds::Events) else { return Ok(Some(anchor)) };
    let near = Some(viewer.to_datetime(anchor.at).date());
    let targets = names.into_iter().map(|series| Locator {
        calendar: calendar.calendar.id.clone(),
        series,
        slot: anchor.slot,
        near,
    });
    let found =
        calendar.get(targets.collect(), viewer).map_err(|error| calendar.explain(error))?.into_iter().flatten().next();
    let Some(it) = found.map(|it| it.occurrence) else {
        // A file that cannot be read may hold it.
        let listing = calendar.source.backend.occurrences(&calendar.calendar.id, &scene.window);
        return Ok((!listing.is_ok_and(|it| it.warnings.is_empty())).then_some(anchor));
    };
    Ok(now(calendar.digest, it.series.digest(), it.slot, it.times, it.summary.status))
}

//! Blocks move and go with their events, and go when their tasks end, in the same change.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::civil::Date;
use model::{ErrorKind, Event, ItemKinds, Locator, Result, SeriesDigest, Status, Window, zone};

use super::blocks::Stored;
use super::change::{Changes, Position};
use crate::access::id::EventId;
use crate::links::{Anchor, Home, Homes};
use crate::shared::Shared;
use crate::sources::need::{Need, Want};
use crate::write::transaction::{Consent, Operation, Transaction};
use crate::write::workspace::Workspace;

/// How far from where it was put a block is looked for, since the user may have moved it.
const DAYS_AROUND: i64 = 62;

fn changed_event(operation: &Operation) -> Option<EventId> {
    if let Operation::ChangeEvent { id, .. } = operation { EventId::decode(id) } else { None }
}

fn may_end_a_task(operation: &Operation) -> bool {
    match operation {
        Operation::UpdateTask { fields, .. } => fields.patch.done == Some(true),
        _ => matches!(operation, Operation::DeleteTask { .. }),
    }
}

fn homes(shared: &Shared, transaction: &Transaction) -> Result<Homes> {
    let may_have_blocks = |it: &Operation| {
        matches!(it, Operation::ChangeEvent { .. } | Operation::UpdateTask { .. } | Operation::DeleteTask { .. })
    };
    if transaction.operations().any(may_have_blocks) { shared.links.homes() } else { Ok(Homes::default()) }
}

/// The calendars that may hold blocks which have to follow. Which subtasks go with a task is not known yet.
pub fn need(shared: &Shared, transaction: &Transaction) -> Result<Option<Need>> {
    let (homes, today) = (homes(shared, transaction)?, shared.today());
    let events = transaction.operations().filter(|_| !homes.0.is_empty()).filter_map(changed_event);
    let (series, ends_tasks): (HashSet<_>, _) =
        (events.map(|id| id.series).collect(), transaction.operations().any(may_end_a_task));
    let is_wanted = |home: &&Home| match home.is_of_a_task {
        true => ends_tasks && zone::add_days(home.day, DAYS_AROUND) >= today,
        false => series.contains(&home.owner),
    };
    let calendars: HashSet<_> = homes.0.iter().filter(is_wanted).map(|home| home.calendar).collect();
    Ok((!calendars.is_empty()).then(|| Need::writing(calendars.into_iter().map(Want::Calendar).collect(), false)))
}

/// The blocks in and around `homes` that may be changed. Those that cannot be reached do not stop the change.
fn blocks_at<'h, 'c>(homes: impl Iterator<Item = &'h Home>, workspace: &mut Workspace<'c>) -> Vec<Stored<'c>> {
    let mut days = BTreeMap::<_, (Date, Date)>::new();
    for home in homes {
        let (first, last) = days.entry(home.calendar).or_insert((home.day, home.day));
        (*first, *last) = (home.day.min(*first), home.day.max(*last));
    }
    let mut blocks = Vec::new();
    for (digest, (first, last)) in days {
        let window = Window::new(first, last, workspace.context.zone.clone()).widened(DAYS_AROUND);
        let found = workspace.catalog.by_digest(digest, ItemKinds::Events).and_then(|calendar| {
            let found = workspace.blocks_in(calendar, &window)?;
            if found.is_empty() { Ok(found) } else { calendar.check_writable().map(|()| found) }
        });
        match found {
            Ok(found) => blocks.extend(found),
            Err(error) if error.kind == ErrorKind::NotFound => {}
            Err(error) => {
                workspace.warnings.push(format!("blocks that were planned for this stay as they are: {error}"))
            }
        }
    }
    blocks
}

struct Follower<'c> {
    stored: Stored<'c>,
    /// As it is before the transaction.
    anchor: Anchor,
    consent: Consent,
}

pub struct Followers<'c> {
    homes: Homes,
    /// In the order of the watched occurrences.
    of_events: Vec<Follower<'c>>,
}

impl<'c> Followers<'c> {
    pub fn new(
        shared: &Shared,
        transaction: &Transaction,
        changes: &mut Changes<'_, 'c>,
        workspace: &mut Workspace<'c>,
    ) -> Result<Self> {
        let (homes, mut owners, mut near) = (homes(shared, transaction)?, HashMap::new(), Vec::new());
        for request in transaction.requests.iter().filter(|_| !homes.0.is_empty()) {
            let Some(id) = changed_event(&request.operation) else { continue };
            for home in homes.of(id.series).filter(|home| !home.is_of_a_task) {
                owners.insert((home.linked_as, id.calendar), (id, request.consent));
                near.push(home);
            }
        }
        let (viewer, mut of_events) = (workspace.context.zone.clone(), Vec::new());
        for stored in blocks_at(near.into_iter(), workspace) {
            let Some(anchor) = stored.block.anchor else { continue };
            // Another app may have moved the event to another calendar.
            let anywhere = || owners.iter().find(|((series, _), _)| *series == anchor.series).map(|(_, owner)| owner);
            let Some((id, consent)) = owners.get(&(anchor.series, anchor.calendar)).or_else(anywhere) else { continue };
            let calendar = workspace.catalog.by_digest(id.calendar, ItemKinds::Events)?;
            let near = if id.slot == anchor.slot { id.near } else { stored.position.1.near };
            let locator = Locator { slot: anchor.slot, near, ..id.locator(&calendar.calendar.id) };
            let event = calendar.get(vec![locator.clone()], &viewer).map_err(|error| calendar.explain(error))?.pop();
            let Some(at) = event.flatten().and_then(|event| anchor.edge.of(event.occurrence.times)) else { continue };
            changes.watched.push(Some((calendar, locator)));
            of_events.push(Follower { stored, anchor: Anchor { at, series: id.series, ..anchor }, consent: *consent });
        }
        Ok(Self { homes, of_events })
    }

    /// `anchors` are where the watched occurrences have ended up.
    pub fn follow(self, anchors: Vec<Option<Position<'c>>>, workspace: &mut Workspace<'c>) -> Result<()> {
        for (follower, anchor) in self.of_events.into_iter().zip(anchors) {
            follower.follow(anchor, workspace)?;
        }
        for (old, new) in workspace.moved_tasks.clone().into_iter().filter(|(old, new)| old.key != new.key) {
            workspace.homes.extend(self.homes.inherited(old.key, new.key));
        }
        let (ended, mut consents, mut near) = (std::mem::take(&mut workspace.ended_tasks), HashMap::new(), Vec::new());
        let earliest = zone::add_days(workspace.today(), -DAYS_AROUND);
        for (task, consent) in ended {
            for home in self.homes.of(task).filter(|home| home.is_of_a_task && home.day >= earliest) {
                consents.insert(home.linked_as, consent);
                near.push(home);
            }
        }
        for Stored { position, times, block } in blocks_at(near.into_iter(), workspace) {
            let is_ahead = times.instants(&workspace.context.zone).0 >= workspace.context.now;
            let consent = block.task.and_then(|task: SeriesDigest| consents.get(&task));
            if let Some(consent) =
                consent.filter(|_| is_ahead && workspace.planned_event(position.0, &position.1).is_none())
            {
                workspace.remove_block(&position, *consent)?;
            }
        }
        Ok(())
    }
}

impl<'c> Follower<'c> {
    fn follow(self, now_at: Option<Position<'c>>, workspace: &mut Workspace<'c>) -> Result<()> {
        let Self { mut stored, anchor: before, consent } = self;
        let planned = |(calendar, locator): &Position<'c>| workspace.planned_event(calendar, locator).transpose();
        let (own, viewer) = (planned(&stored.position)?, &workspace.context.zone);
        // Nothing may have been written to the event after all, or the block may have gone by a request of its own.
        let (Some(event), false) = (now_at.as_ref().map_or(Ok(Some(None)), planned)?, own == Some(None)) else {
            return Ok(());
        };
        let takes_place = |event: &Event| event.occurrence.summary.status != Status::Declined;
        let Some(((calendar, _), Event { occurrence, .. })) = now_at.zip(event.filter(takes_place)) else {
            return workspace.remove_block(&stored.position, consent);
        };
        let Some(at) = before.edge.of(occurrence.times) else { return Ok(()) };
        let (series, slot) = (occurrence.series.digest(), occurrence.slot);
        let anchor = Anchor { calendar: calendar.digest, series, slot, at, ..before };
        if anchor == before {
            return Ok(());
        }

        let (block, asked) =
            (&stored.block, own.flatten().map(|it| it.occurrence.times).filter(|it| *it != stored.times));
        let start = match (asked, block.anchor) {
            (Some(times), _) => times.instants(viewer).0,
            (None, Some(linked)) if block.is_at(stored.times) => zone::later(block.start, linked.at.duration_until(at)),
            _ => zone::later(stored.times.instants(viewer).0, before.at.duration_until(at)),
        };
        stored.times = asked.unwrap_or(stored.times);
        workspace.carry(&stored, anchor, start, consent).map(drop)
    }
}

//! Updating, moving, deleting and answering events.

use std::collections::HashMap;

use model::{Error, Event, Locator, Result, Scope, SeriesDigest};

use super::ahead::{self, Guess};
use super::remarks::unreadable_result;
use super::target::{Destination, Target};
use crate::access::catalog::VisibleCalendar;
use crate::access::id::CalendarDigest;
use crate::effects::{Address, Focus, Side};
use crate::links::Link;
use crate::write::Witness;
use crate::write::receipt::{Idle, Item};
use crate::write::transaction::{Consent, EventChange, Operation, Replacement, TextField, Transaction, Update};
use crate::write::workspace::{Named, Workspace};

/// Among more changes than this, an event is checked for conflicts only if it takes up other time.
const MAX_TOLD_IN_FULL: usize = 20;

pub type Position<'c> = (&'c VisibleCalendar<'c>, Locator);

/// Where an occurrence is after the write to `target`. `None` if that deletes it.
fn followed<'c>(position: &Position<'c>, target: &Target<'c>, destination: &Destination<'c>) -> Option<Position<'c>> {
    let (calendar, own) = position;
    let is_in_scope = match target.scope {
        Scope::This => own.slot == target.locator.slot,
        Scope::Following => own.slot >= target.locator.slot,
        Scope::All => true,
    };
    if calendar.digest != target.calendar.digest || own.series != target.locator.series || !is_in_scope {
        return Some(position.clone());
    }
    let shifted = destination.shift.as_ref().map_or(own.slot, |shift| own.slot.map(&*shift.0));
    destination.result.clone().and_then(|(calendar, result)| match own.slot == target.locator.slot {
        true => Some((calendar, result)),
        false => result.slot.map(|_| (calendar, Locator { slot: shifted, ..result })),
    })
}

/// One request's occurrence, before the transaction and as far as that is planned.
struct Tracked<'t, 'c> {
    request: usize,
    scope: Option<Scope>,
    change: &'t EventChange,
    origin: Position<'c>,
    before: Event,
    /// Once it is deleted, where it was last.
    position: Position<'c>,
    /// The scope of the write that deleted it.
    deleted_by: Option<Scope>,
    /// Whether its request has any step, and whether that has split its series in two.
    has_steps: bool,
    has_split: bool,
    /// Whether it has to be there in the end, as it was written and no other request is about its series.
    must_remain: bool,
}

impl<'c> Tracked<'_, 'c> {
    fn current(&self, workspace: &Workspace<'c>) -> Result<Option<Event>> {
        self.current_of(|| workspace.planned_event(self.position.0, &self.position.1))
    }

    fn as_update(&self) -> Option<(&VisibleCalendar<'_>, &Locator, &Event, Update)> {
        let EventChange::Update(update) = self.change else { return None };
        Some((self.origin.0, &self.origin.1, &self.before, with_replaced_text(update, &self.before).ok()?))
    }

    fn current_of(&self, planned: impl FnOnce() -> Option<Result<Option<Event>>>) -> Result<Option<Event>> {
        if self.deleted_by.is_some() {
            return Ok(None);
        }
        planned().unwrap_or_else(|| Ok(Some(self.before.clone())))
    }

    fn follow(&mut self, target: &Target<'c>, destination: &Destination<'c>) {
        match followed(&self.position, target, destination) {
            _ if self.deleted_by.is_some() => {}
            Some(next) => self.position = next,
            None => self.deleted_by = Some(target.scope),
        }
    }
}

/// The occurrences that a transaction changes.
pub struct Changes<'t, 'c> {
    tracked: Vec<Tracked<'t, 'c>>,
    /// The indexes of the occurrences that began in each series.
    siblings: HashMap<(CalendarDigest, SeriesDigest), Vec<usize>>,
    guesses: Vec<Option<Box<Guess>>>,
    /// Occurrences that no request has to name. `None` once they are deleted.
    pub watched: Vec<Option<Position<'c>>>,
    planned: usize,
}

impl<'t, 'c> Changes<'t, 'c> {
    pub fn new(transaction: &'t Transaction, workspace: &Workspace<'c>) -> Result<Self> {
        let changes = || {
            transaction.operations().enumerate().filter_map(|(request, operation)| match operation {
                Operation::ChangeEvent { id, scope, change } => Some((request, id.as_str(), scope, change)),
                _ => None,
            })
        };
        let found = workspace.catalog.resolve_all(&changes().map(|(_, id, ..)| id).collect::<Vec<_>>());
        let (mut tracked, mut siblings) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for ((request, _, scope, change), found) in changes().zip(found) {
            let (calendar, locator, before) = found.map_err(|error| error.of_request(request))?;
            // What would be wrong with a request for the event as it is now is beside the point.
            let check = |witness: &dyn Witness| {
                witness.check(&Item::Event(workspace.catalog.full_entry(calendar, &before).into()))
            };
            workspace.witness.map(check).transpose()?;
            siblings.entry((calendar.digest, locator.series)).or_default().push(tracked.len());
            let (origin, position) = ((calendar, locator.clone()), (calendar, locator));
            let (deleted_by, has_steps, has_split, must_remain) = Default::default();
            tracked.push(Tracked {
                request,
                scope: *scope,
                change,
                origin,
                before,
                position,
                deleted_by,
                has_steps,
                has_split,
                must_remain,
            });
        }
        let guesses = ahead::guess(&tracked, Tracked::as_update, &workspace.context);
        Ok(Self { tracked, siblings, guesses, watched: Vec::new(), planned: 0 })
    }

    /// Plans the next one.
    pub fn plan(&mut self, consent: Consent, workspace: &mut Workspace<'c>) -> Result<()> {
        let index = self.planned;
        self.planned += 1;
        let own @ Tracked { scope, change, .. } = &self.tracked[index];
        workspace.begin(Consent { notify: consent.notify || matches!(change, EventChange::Respond(_)), ..consent });
        let Some(event) = own.current(workspace)? else {
            return match change {
                EventChange::Delete if own.deleted_by.is_some_and(|earlier| Some(earlier) >= *scope) => Ok(()),
                _ => Err(Error::invalid(
                    "an earlier entry of this batch removes this event or occurrence. Leave one of the two out",
                )),
            };
        };
        let siblings = &self.siblings[&(own.origin.0.digest, own.origin.1.series)];
        let is_cut_off = |earlier: &Tracked<'_, '_>| {
            let is_before_the_cut = own.origin.1.slot < earlier.origin.1.slot;
            earlier.has_split && (*scope == Some(Scope::All) || (*scope == Some(Scope::Following) && is_before_the_cut))
        };
        if siblings.iter().any(|at| is_cut_off(&self.tracked[*at])) {
            return Err(Error::invalid(
                "an earlier entry splits this series, so this one would reach only a part of it. Put this entry first",
            ));
        }

        let target = Target::new(workspace, own.position.0, own.position.1.clone(), event, *scope)?;
        let said = workspace.said();
        let destination = match change {
            EventChange::Update(update) => {
                let guess = self.guesses[index].take().filter(|_| own.position.1 == own.origin.1);
                target.update(&with_replaced_text(update, &own.before)?, guess, consent.notify, workspace)?
            }
            EventChange::Delete => target.delete(consent.notify, workspace)?,
            EventChange::Respond(response) => target.respond(response, workspace)?,
        };
        workspace.said_of(&own.before, said);
        if workspace.has_steps() {
            let has_left =
                destination.result.as_ref().is_some_and(|(_, result)| result.series != target.locator.series);
            let rest = workspace.copy_of(target.calendar).of_series(&target.locator.calendar, &target.locator.series);
            let has_split =
                target.scope == Scope::Following && has_left && rest.is_some_and(|rest| rest.after.is_some());
            (self.tracked[index].has_steps, self.tracked[index].has_split) = (true, has_split);
            siblings.iter().for_each(|at| self.tracked[*at].follow(&target, &destination));
            for watched in &mut self.watched {
                *watched = watched.as_ref().and_then(|it| followed(it, &target, &destination));
            }
        }
        // Whatever is written has to be there when it is read again.
        self.tracked[index].must_remain = destination.result.is_some() && siblings.len() == 1;
        if destination.result.is_some() && siblings.len() > 1 && self.tracked[index].current(workspace)?.is_none() {
            return Err(unreadable_result());
        }
        Ok(())
    }

    /// Notes where each occurrence has ended up, once everything is planned. Returns the watched ones.
    pub fn name_all(self, workspace: &mut Workspace<'c>) -> Result<Vec<Option<Position<'c>>>> {
        let is_bulk = self.tracked.len() > MAX_TOLD_IN_FULL;
        let planned = workspace.planned_events(self.tracked.iter().map(|it| (it.position.0, &it.position.1)));
        for (each, planned) in self.tracked.into_iter().zip(planned) {
            let current = each.current_of(|| planned).map_err(|error| error.of_request(each.request))?;
            if each.must_remain && current.is_none() {
                return Err(unreadable_result().of_request(each.request));
            }
            let update = if let EventChange::Update(update) = each.change { Some(update) } else { None };
            workspace.concerns_a_meeting |= !each.before.details.attendees.is_empty();
            if let Some((update, after)) = update.zip(current.as_ref())
                && each.scope != Some(Scope::This)
                && (update.fields.recurrence.is_some() || after.recurrence != each.before.recurrence)
            {
                let said = workspace.said();
                workspace.warn_about_rule(after);
                workspace.said_of(after, said);
            }
            if let Some(after) = update.and(current.as_ref()) {
                workspace.book(each.position.0, &each.position.1, Some(&each.before), after)?;
            }

            let link = workspace.catalog.link_of(each.origin.0, &each.before.occurrence);
            if matches!(link, Some(Link::Copy { .. })) && each.has_steps {
                let title = &each.before.occurrence.summary.title;
                workspace.warnings.push(format!(
                    "{title:.60?} is a mirror's copy, which the mirror puts back as it was. Change its original instead"
                ));
            }
            let has_moved = each.origin.0.digest != each.position.0.digest && current.is_some();
            if let Some(link) = link.filter(|link| has_moved && link.block().is_some()) {
                workspace.link(&each.position, &link)?;
            }

            let address = |(calendar, locator): &Position<'_>| Address::new(&calendar.source.identity, locator);
            // Skipping the date that it names takes a request on to another occurrence, which it has not moved there.
            let has_jumped = update.is_some_and(|update| {
                (update.fields.dates.is_some() || update.skips_days_off) && update.schedule.is_empty()
            }) && each.position.1.slot != each.origin.1.slot;
            let scope = each.origin.1.slot.and(each.scope).filter(|_| each.has_steps);
            let focus = Focus {
                before: Some(address(&each.origin)),
                after: Some(address(&each.position)),
                scope,
                is_minor: false,
            };
            let named = |focus| Named {
                request: each.request,
                focus,
                otherwise: current.clone().map(|event| (Side::of_event(each.position.0, event), Idle::Unchanged)),
                is_scheduled: update.is_some_and(|update| !is_bulk || update.takes_other_time()),
                wants_meeting_link: update.is_some_and(|update| update.fields.online_meeting),
            };
            let stays =
                |position| Focus { before: Some(address(position)), after: Some(address(position)), ..focus.clone() };
            workspace.named.push(named(if has_jumped { stays(&each.position) } else { focus.clone() }));
        }
        Ok(self.watched)
    }
}

/// `update` with the text that its replacement makes of that of `event`.
fn with_replaced_text(update: &Update, event: &Event) -> Result<Update> {
    let mut update = update.clone();
    let Some(Replacement { field, from, to }) = &update.replacement else { return Ok(update) };
    let old = field.of(&event.occurrence.summary, &event.details);
    let new = match field {
        TextField::Title => &mut update.fields.title,
        TextField::Location => &mut update.fields.location,
        TextField::Notes => &mut update.fields.notes,
        TextField::Url => &mut update.fields.url,
    };
    let replaced = old.replace(from, to);
    let replaced = if replaced == old || matches!(field, TextField::Notes) { &replaced } else { replaced.trim() };
    if new.replace(replaced.to_owned()).is_some() {
        return Err(Error::invalid("replace is for a field that is also set. Do one or the other"));
    }
    if matches!(field, TextField::Title) && replaced.is_empty() && !old.is_empty() {
        return Err(Error::invalid("replace would leave no title. Give a text as to, or leave this event out"));
    }
    Ok(update)
}

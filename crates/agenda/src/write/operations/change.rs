//! Updating, moving, deleting and answering events.

use model::{Error, Event, Locator, Result, Scope};

use super::remarks::unreadable_result;
use super::target::{Destination, Target};
use crate::access::catalog::VisibleCalendar;
use crate::effects::{Address, Focus, Side};
use crate::write::receipt::Idle;
use crate::write::transaction::{Consent, EventChange, Operation, Transaction};
use crate::write::workspace::{Named, Workspace};

type Position<'c> = (&'c VisibleCalendar<'c>, Locator);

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
}

impl<'c> Tracked<'_, 'c> {
    fn current(&self, workspace: &Workspace<'c>) -> Result<Option<Event>> {
        if self.deleted_by.is_some() {
            return Ok(None);
        }
        workspace.planned_event(self.position.0, &self.position.1).unwrap_or_else(|| Ok(Some(self.before.clone())))
    }

    /// Updates `position` if the write to `target` has moved, shifted or deleted this occurrence.
    fn follow(&mut self, target: &Target<'c>, destination: &Destination<'c>) {
        let (calendar, own) = &self.position;
        let is_in_scope = match target.scope {
            Scope::This => own.slot == target.locator.slot,
            Scope::Following => own.slot >= target.locator.slot,
            Scope::All => true,
        };
        let is_of_its_series = calendar.digest == target.calendar.digest && own.series == target.locator.series;
        if self.deleted_by.is_some() || !is_of_its_series || !is_in_scope {
            return;
        }
        let shifted = destination.shift.as_ref().map_or(own.slot, |shift| own.slot.map(&*shift.0));
        let next = destination.result.clone().and_then(|(calendar, result)| match own.slot == target.locator.slot {
            true => Some((calendar, result)),
            false => result.slot.map(|_| (calendar, Locator { slot: shifted, ..result })),
        });
        match next {
            Some(next) => self.position = next,
            None => self.deleted_by = Some(target.scope),
        }
    }
}

/// The occurrences that a transaction changes.
pub struct Changes<'t, 'c> {
    tracked: Vec<Tracked<'t, 'c>>,
    planned: usize,
}

impl<'t, 'c> Changes<'t, 'c> {
    pub fn new(transaction: &'t Transaction, workspace: &Workspace<'c>) -> Result<Self> {
        let mut tracked = Vec::new();
        for (request, operation) in transaction.operations().enumerate() {
            let Operation::ChangeEvent { id, scope, change } = operation else { continue };
            let (calendar, locator, before) =
                workspace.catalog.resolve(id).map_err(|error| error.of_request(request))?;
            let (origin, position) = ((calendar, locator.clone()), (calendar, locator));
            let (deleted_by, has_steps, has_split) = Default::default();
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
            });
        }
        Ok(Self { tracked, planned: 0 })
    }

    /// Plans the next one.
    pub fn plan(&mut self, consent: Consent, workspace: &mut Workspace<'c>) -> Result<()> {
        let index = self.planned;
        self.planned += 1;
        let own @ Tracked { scope, change, .. } = &self.tracked[index];
        workspace.begin(Consent { notify: consent.notify || matches!(change, EventChange::Respond(..)), ..consent });
        let Some(event) = own.current(workspace)? else {
            return match change {
                EventChange::Delete if own.deleted_by.is_some_and(|earlier| Some(earlier) >= *scope) => Ok(()),
                _ => Err(Error::invalid(
                    "an earlier entry of this batch removes this event or occurrence. Leave one of the two out",
                )),
            };
        };
        let is_cut_off = |earlier: &Tracked<'_, '_>| {
            let ((calendar, cut), (own_calendar, own)) = (&earlier.origin, &own.origin);
            let is_reached = *scope == Some(Scope::All) || (*scope == Some(Scope::Following) && own.slot < cut.slot);
            earlier.has_split && calendar.digest == own_calendar.digest && cut.series == own.series && is_reached
        };
        if self.tracked.iter().any(is_cut_off) {
            return Err(Error::invalid(
                "an earlier entry splits this series, so this one would reach only a part of it. Put this entry first",
            ));
        }

        let target = Target::new(workspace, own.position.0, own.position.1.clone(), event, *scope)?;
        let destination = match change {
            EventChange::Update(update) => target.update(update, consent.notify, workspace)?,
            EventChange::Delete => target.delete(consent.notify, workspace)?,
            EventChange::Respond(reply, comment) => target.respond(*reply, comment.as_deref(), workspace)?,
        };
        if workspace.has_steps() {
            let has_left =
                destination.result.as_ref().is_some_and(|(_, result)| result.series != target.locator.series);
            let rest = workspace.copy_of(target.calendar).of_series(&target.locator.calendar, &target.locator.series);
            let has_split =
                target.scope == Scope::Following && has_left && rest.is_some_and(|rest| rest.after.is_some());
            (self.tracked[index].has_steps, self.tracked[index].has_split) = (true, has_split);
            self.tracked.iter_mut().for_each(|each| each.follow(&target, &destination));
        }
        // Whatever is written has to be there when it is read again.
        if destination.result.is_some() && self.tracked[index].current(workspace)?.is_none() {
            return Err(unreadable_result());
        }
        Ok(())
    }

    /// Notes where each occurrence has ended up, once everything is planned.
    pub fn name_all(self, workspace: &mut Workspace<'c>) -> Result<()> {
        for each in self.tracked {
            let current = each.current(workspace)?;
            let update = if let EventChange::Update(update) = each.change { Some(update) } else { None };
            workspace.concerns_a_meeting |= !each.before.details.attendees.is_empty();
            if let Some((update, after)) = update.zip(current.as_ref())
                && each.scope != Some(Scope::This)
                && (update.fields.recurrence.is_some() || after.recurrence != each.before.recurrence)
            {
                workspace.warn_about_rule(after);
            }

            let address = |(calendar, locator): &Position<'_>| Address::new(&calendar.source.identity, locator);
            // Skipping the date that it names takes a request on to another occurrence, which it has not moved there.
            let has_jumped = update.is_some_and(|update| update.fields.dates.is_some() && update.schedule.is_empty())
                && each.position.1.slot != each.origin.1.slot;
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
                is_scheduled: update.is_some(),
                wants_meeting_link: update.is_some_and(|update| update.fields.online_meeting),
            };
            let stays =
                |position| Focus { before: Some(address(position)), after: Some(address(position)), ..focus.clone() };
            workspace.named.push(named(if has_jumped { stays(&each.position) } else { focus.clone() }));
        }
        Ok(())
    }
}

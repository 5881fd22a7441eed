//! Edits touch lines, not models: whatever an edit does not name keeps its bytes.
//!
//! Each operation maps a document's bytes to new bytes. Compound ones, such as a split followed by an update, read the
//! intermediate result again, so every stage sees exactly what a listing would.

mod bench;
mod fields;
mod occurrence;
pub(crate) mod pen;
mod shift;
mod split;
mod whole;

use model::{Context, Draft, Error, Patch, Reply, Result, Scope, SeriesKey, Slot};

use self::bench::Bench;
pub(crate) use self::fields::alarm;
use self::pen::Pen;
use crate::document::Component;
use crate::{scheduling, transfer, value};

/// Who edits, and when.
#[derive(Clone, Copy)]
pub struct Editor<'a> {
    pub context: &'a Context,
    /// The user's addresses. The first one organizes the events that get attendees.
    pub me: &'a [String],
}

#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub key: &'a SeriesKey,
    pub slot: Option<Slot>,
    pub scope: Scope,
}

#[derive(Debug, Default)]
pub struct Edited {
    /// What the document becomes. `None` if nothing is left in it.
    pub document: Option<Vec<u8>>,
    /// The part of the series that left the document, with its key. The edited occurrence is in it.
    pub detached: Option<(SeriesKey, Vec<u8>)>,
    /// The edited occurrence's slot afterwards.
    pub slot: Option<Slot>,
    pub losses: Vec<String>,
    pub warnings: Vec<String>,
}

impl Editor<'_> {
    /// A document that holds only the new event.
    pub fn create(self, key: &SeriesKey, draft: &Draft) -> Vec<u8> {
        let mut pen = Pen::default();
        let mut event = Component::new("VEVENT", "\r\n");
        event.add(&format!("UID:{}", value::escape(&key.0)));
        for stamp in ["DTSTAMP", "CREATED", "LAST-MODIFIED"] {
            event.add(&format!("{stamp}:{}", self.now()));
        }
        event.add(&pen.line("DTSTART", &draft.start));
        event.add(&pen.line("DTEND", &draft.start.plus(draft.length)));
        if let Some(Some(rule)) = &draft.fields.recurrence {
            event.add(&format!("RRULE:{}", rule.clone().anchored(&draft.start)));
        }
        fields::apply(&mut event, &draft.fields, &fields::Current::blank(&draft.start, draft.length), self);
        let mut calendar = transfer::new_calendar("\r\n");
        calendar.push(event);
        pen.define_zones(&mut calendar);
        calendar.to_bytes()
    }

    /// `spare_key` names the second series if the edit splits one.
    pub fn update(self, bytes: &[u8], target: Target<'_>, patch: &Patch, spare_key: &SeriesKey) -> Result<Edited> {
        match self.effective_scope(bytes, target)? {
            Scope::This => Bench::run(self, bytes, target.key, |bench| occurrence::update(bench, target.slot, patch)),
            Scope::All if target.scope == Scope::Following && patch.recurrence.is_some() => {
                // The earlier occurrences are all deleted, and a new rule must not bring them back.
                let rest = Bench::run(self, bytes, target.key, |bench| split::keep_from(bench, target.slot))?;
                whole::update(self, &rest.document.unwrap_or_default(), target.key, target.slot, patch)
            }
            Scope::All => whole::update(self, bytes, target.key, target.slot, patch),
            Scope::Following if self.is_without_master(bytes, target)? => {
                Bench::run(self, bytes, target.key, |bench| occurrence::update_loose(bench, target, patch))
            }
            Scope::Following => {
                let tail = self.extract(bytes, target, Scope::Following, spare_key)?;
                let edited = whole::update(self, &tail, spare_key, target.slot, patch)?;
                if edited.document.as_ref() == Some(&tail) {
                    return Ok(Edited { document: Some(bytes.to_vec()), ..edited });
                }
                let detached = edited.document.map(|tail| (spare_key.clone(), tail));
                Ok(Edited { document: self.delete(bytes, target)?.document, detached, ..edited })
            }
        }
    }

    pub fn delete(self, bytes: &[u8], target: Target<'_>) -> Result<Edited> {
        let remove_all = || {
            Bench::run(self, bytes, target.key, |bench| {
                bench.remove_series();
                Ok(())
            })
        };
        let edited = match self.effective_scope(bytes, target)? {
            Scope::All => return remove_all(),
            Scope::This => Bench::run(self, bytes, target.key, |bench| occurrence::delete(bench, target.slot))?,
            Scope::Following => Bench::run(self, bytes, target.key, |bench| split::keep_before(bench, target.slot))?,
        };
        if self.survives(&edited, target.key)? { Ok(edited) } else { remove_all() }
    }

    /// Sets the user's own reply to an invitation.
    pub fn respond(self, bytes: &[u8], target: Target<'_>, reply: Reply) -> Result<Edited> {
        if !scheduling::is_invitation(bytes, self.me) {
            return Err(Error::invalid(
                "this event is not an invitation from someone else to the user. If it is, put the invited address in `addresses` in the config",
            ));
        }
        if self.effective_scope(bytes, target)? == Scope::Following {
            return Err(Error::unsupported(
                "a reply cannot be to this and following occurrences. Use scope this or all",
            ));
        }
        self.update(bytes, target, &Patch { reply: Some(reply), ..Patch::default() }, target.key)
    }

    /// Deletes the target, and returns it with `patch` applied as `detached`, for another calendar. A whole event keeps
    /// its key unless it `renames`.
    pub fn take_out(
        self,
        bytes: &[u8],
        target: Target<'_>,
        patch: &Patch,
        spare_key: &SeriesKey,
        renames: bool,
    ) -> Result<Edited> {
        let scope = self.effective_scope(bytes, target)?;
        let key = if scope == Scope::All && !renames { target.key } else { spare_key };
        let leaving = self.extract(bytes, target, scope, key)?;
        let edited = whole::update(self, &leaving, key, target.slot.filter(|_| scope != Scope::This), patch)?;
        let detached = edited.document.map(|leaving| (key.clone(), leaving));
        Ok(Edited { document: self.delete(bytes, target)?.document, detached, ..edited })
    }

    /// Any scope means "all" for a single event, and so does "following" from the first remaining occurrence.
    fn effective_scope(self, bytes: &[u8], target: Target<'_>) -> Result<Scope> {
        let mut repeats = false;
        let head = Bench::run(self, bytes, target.key, |bench| {
            repeats = bench.series.repeats();
            bench.instance(target.slot)?;
            if repeats && target.scope == Scope::Following { split::keep_before(bench, target.slot) } else { Ok(()) }
        })?;
        let is_whole = !repeats || (target.scope == Scope::Following && !self.survives(&head, target.key)?);
        Ok(if is_whole { Scope::All } else { target.scope })
    }

    fn is_without_master(self, bytes: &[u8], target: Target<'_>) -> Result<bool> {
        Ok(self.series(bytes, target.key)?.is_some_and(|series| series.master.is_none()))
    }

    /// The occurrences in `scope` as a document of their own, under `key`.
    fn extract(self, bytes: &[u8], target: Target<'_>, scope: Scope, key: &SeriesKey) -> Result<Vec<u8>> {
        let extracted = Bench::run(self, bytes, target.key, |bench| {
            bench.isolate_as(key);
            match scope {
                Scope::This => occurrence::make_single(bench, target.slot),
                Scope::Following => split::keep_from(bench, target.slot),
                Scope::All => Ok(()),
            }
        })?;
        Ok(extracted.document.unwrap_or_default())
    }

    fn survives(self, edited: &Edited, key: &SeriesKey) -> Result<bool> {
        let Some(bytes) = &edited.document else { return Ok(false) };
        Ok(self.series(bytes, key)?.is_some_and(|series| series.is_alive()))
    }

    fn series(self, bytes: &[u8], key: &SeriesKey) -> Result<Option<crate::Series>> {
        Ok(crate::read(&bytes.into(), self.me)?.series.into_iter().find(|series| series.key == *key))
    }

    fn now(self) -> String {
        self.context.now.strftime("%Y%m%dT%H%M%SZ").to_string()
    }
}

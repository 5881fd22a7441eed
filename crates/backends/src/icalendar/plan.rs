//! From a write to the documents that it changes.

use std::collections::HashSet;
use std::sync::Arc;

use ical::edit::{Edited, Editor, Target};
use ical::scheduling::Occasion;
use ical::{Excerpt, merge};
use model::{
    Backend, CalendarId, Draft, Error, Locator, MAX_DOCUMENT_BYTES, Patch, Plan, Result, Scope, SeriesKey, Slot,
    Snapshot, Step, WorkingCopy, Write, digest,
};

use super::{IcalBackend, Need, Store, Traits};
use crate::task_plan::TaskPlanner;

/// A server's answer holds a document among others, escaped, and has to stay within the same limit as a file.
const MAX_BYTES_ON_A_SERVER: u64 = MAX_DOCUMENT_BYTES / 8;

pub struct Planner<'a, S> {
    pub backend: &'a IcalBackend<S>,
    pub planned: &'a WorkingCopy,
    pub editor: Editor<'a>,
}

/// A series with its document, as the writes planned so far leave that.
struct SeriesDocument {
    key: SeriesKey,
    item: String,
    document: Snapshot,
    /// Another document with the same UID.
    also_in: Option<String>,
}

impl<S: Store> Planner<'_, S> {
    pub fn plan(&self, write: Write<'_>) -> Result<Plan> {
        let mut plan = self.work_out(write)?;
        if let Write::Create { draft: Draft { fields: patch, .. }, .. } | Write::Update { patch, .. } = write {
            plan.warnings.extend(self.backend.warning_about_new_reminders(write.calendar(), patch));
        }
        if matches!(write, Write::Task { .. }) {
            plan.steps.iter().try_for_each(|step| self.backend.check_harmless(step))?;
        }
        // An import keeps the replies that its file has, and tasks are not scheduled.
        if matches!(write, Write::Import { .. } | Write::Task { .. }) {
            plan.losses.extend(plan.steps.iter().find_map(|step| self.backend.unseen_loss(step)));
        } else {
            let steps = match &plan.steps[..] {
                [arrival, departure] if arrival.calendar != departure.calendar => {
                    vec![Step::moving(arrival, departure)]
                }
                _ => std::mem::take(&mut plan.steps),
            };
            for step in steps {
                self.backend.check_harmless(&step)?;
                plan.losses.extend(self.backend.unseen_loss(&step));
                let step = self.backend.outgoing(step, Occasion::Edit, self.editor.context)?;
                plan.steps.extend(step.halves());
            }
        }
        plan.steps.iter().try_for_each(|step| check_size(self.backend.store.traits(), step)).map(|()| plan)
    }

    fn work_out(&self, write: Write<'_>) -> Result<Plan> {
        let (editor, new_key) = (self.editor, SeriesKey(uuid::Uuid::new_v4().to_string().into()));
        let schedules = self.backend.sends_invitations(write.calendar());
        let new_item = |calendar, document| {
            creation(calendar, name_for(self.backend.store.traits(), &new_key, &mut HashSet::new()), &new_key, document)
        };
        let check = |patch: &Patch| match schedules && editor.me.is_empty() && !patch.add_attendees.is_empty() {
            true => Err(Error::unsupported(
                "the server does not say which address invitations come from. Put yours in `addresses` in the config",
            )),
            false if patch.online_meeting => Err(Error::unsupported(
                "online_meeting needs a Google or Microsoft 365 calendar. Here, give an existing link as url",
            )),
            false => Ok(()),
        };
        let declines = |bytes: &[u8]| schedules && ical::scheduling::is_invitation(bytes, editor.me);
        match write {
            Write::Create { calendar, draft } => {
                check(&draft.fields)?;
                let Edited { document, slot, warnings, .. } = editor.create(&new_key, draft)?;
                let steps = Vec::from_iter(document.map(|document| new_item(calendar, Snapshot(document))));
                Ok(Plan { steps, warnings, result: Some(locator(calendar, &new_key, slot)), ..Plan::default() })
            }
            Write::Update { target, scope, patch } => {
                check(patch)?;
                let (mut plan, detached) = self.edit(target, scope, |bytes, target| {
                    let mut edited = editor.update(bytes, target, patch, &new_key)?;
                    if let Some(after) = edited.document.as_mut().filter(|_| patch.dates.is_some() && declines(bytes)) {
                        *after = editor.declining_skipped(bytes, after, target.key)?;
                    }
                    Ok(self.with_guest_warning(edited, bytes, target.key, patch, schedules))
                })?;
                plan.steps.splice(..0, detached.map(|tail| new_item(&target.calendar, tail)));
                Ok(plan)
            }
            Write::Delete { target, scope } => {
                let (plan, _) = self.edit(target, scope, |bytes, target| match declines(bytes) {
                    true => editor.delete_and_decline(bytes, target),
                    false => editor.delete(bytes, target),
                })?;
                Ok(Plan { result: None, ..plan })
            }
            Write::TakeOut { target, scope, patch, to } => {
                check(patch).and_then(|()| self.take_out(target, scope, patch, to, &new_key))
            }
            Write::Respond { proposed_start: Some(_), .. } => Err(Error::no_proposals("this calendar")),
            Write::Respond { target, scope, reply, comment, .. } if self.backend.store.traits().can_reply => {
                let (mut plan, _) =
                    self.edit(target, scope, |bytes, target| editor.respond(bytes, target, reply, comment))?;
                if !schedules {
                    plan.warnings.push(
                        "this server sends no replies: yours is recorded, but the organizer is not told".to_owned(),
                    );
                } else if comment.is_some()
                    && !self.backend.store.identity(&target.calendar).scheduler.habits.passes_on_comments
                {
                    plan.warnings
                        .push("the comment is stored with your reply, but not every server passes it on".to_owned());
                }
                Ok(plan)
            }
            Write::Respond { .. } => Err(Error::unsupported(
                "this calendar cannot send replies. Answer the invitation in the mail or calendar app that received it",
            )),
            // What moves in from a file may be spelled in ways that only we can read.
            Write::Import { calendar, documents: [moved], replace_older: false }
                if !self.backend.store.traits().is_on_disk =>
            {
                let respelled =
                    ical::transfer::split(&moved.0)?.documents.pop().map(|(_, bytes)| Snapshot::from(bytes));
                self.import(calendar, &[respelled.unwrap_or(moved.clone())], false)
            }
            Write::Import { calendar, documents, replace_older } => self.import(calendar, documents, replace_older),
            Write::CallOff { calendar, notice } => self.call_off(calendar, notice),
            Write::Task { list, write } => {
                let (source, planned, context) = (self.backend, self.planned, editor.context);
                TaskPlanner { source, list, planned, context, names_items: false }.plan(write)
            }
        }
    }

    fn call_off(&self, calendar: &CalendarId, notice: &Snapshot) -> Result<Plan> {
        let notices = ical::read(&notice.0, &[])?;
        let Some(notice) = notices.series.first() else { return Ok(Plan::default()) };
        let whole = locator(calendar, &notice.key, None);
        if self.held(&whole)?.is_none() {
            return Ok(Plan::default());
        }
        let (plan, _) = self.edit(&whole, Scope::All, |bytes, Target { key, .. }| {
            let mut all = Edited { document: Some(bytes.clone()), ..Edited::default() };
            for part in notice.called_off() {
                let Some(bytes) = all.document.clone() else { break };
                let stored = ical::read(&bytes, &[])?.series.into_iter().find(|series| series.key == *key);
                let Some((slot, stored)) = stored.and_then(|it| Some((part.place_in(&it)?, it))) else { continue };
                if let Some(why) = part.objection(&stored) {
                    all.warnings.push(ical::cancellation::describe_ignored(stored.title(), why));
                    continue;
                }
                // A scheduling server lets only the organizer set STATUS, so there the event is deleted instead.
                all.document = match part.scope() {
                    Scope::All if !self.backend.sends_invitations(calendar) => {
                        self.editor.mark_cancelled(&bytes, key)?
                    }
                    scope => self.editor.delete(&bytes, Target { key, slot, scope })?,
                }
                .document;
            }
            Ok(all)
        })?;
        Ok(Plan { result: None, ..plan })
    }

    fn take_out(
        &self,
        target: &Locator,
        scope: Scope,
        patch: &Patch,
        to: Option<&CalendarId>,
        new_key: &SeriesKey,
    ) -> Result<Plan> {
        let editor = self.editor;
        let in_one_piece = to.filter(|to| self.backend.moves_in_one_piece(&target.calendar, to));
        // RFC 6638 §3.2.4.1: such a server holds a UID in one calendar only, and a copy is written before the removal.
        let schedules = self.backend.sends_invitations(&target.calendar);
        let renames = to.is_some() && in_one_piece.is_none() && schedules;
        let (mut plan, taken_out) = self.edit(target, scope, |bytes, target| {
            let mut edited = editor.take_out(bytes, target, patch, new_key, renames)?;
            let is_new_event = edited.detached.as_ref().is_some_and(|(key, _)| key == new_key);
            if (is_new_event || in_one_piece.is_none()) && schedules && ical::scheduling::is_invitation(bytes, editor.me) {
let loss = "its tie to the organizer's meeting: moving it declines the invitation, and the copy gets no updates";
edited.losses.push(loss.to_owned());
            }
            Ok(self.with_guest_warning(edited, bytes, target.key, patch, schedules))
        })?;
        let is_whole = plan.result.as_ref().is_some_and(|result| result.series == target.series);
        let (Some(to), true, [departure @ Step { after: None, .. }]) = (in_one_piece, is_whole, &mut plan.steps[..])
        else {
            return Ok(Plan { taken_out, ..plan });
        };
        let moved = if *patch == Patch::default() { departure.before.clone() } else { taken_out };
        let [arrival] = &self.import(to, &Vec::from_iter(moved), false)?.steps[..] else {
            return Err(Error::refused(
                "that calendar already holds a copy of this event. Delete one of the two instead",
            ));
        };
        plan.steps.insert(0, arrival.clone());
        plan.result.iter_mut().for_each(|result| result.calendar = to.clone());
        Ok(plan)
    }

    /// Where nobody is ever mailed, a meeting is someone else's unless its organizer is known to be the user.
    fn with_guest_warning(
        &self,
        mut edited: Edited,
        bytes: &[u8],
        key: &SeriesKey,
        patch: &Patch,
        schedules: bool,
    ) -> Edited {
        let is_theirs = |bytes: &[u8]| match schedules {
            true => ical::scheduling::is_invitation(bytes, self.editor.me),
            false => ical::scheduling::has_other_organizer(bytes, self.editor.me),
        };
        // The document may hold other events too.
        let is_guest = || {
            is_theirs(bytes)
                && ical::transfer::extract(bytes, key).is_ok_and(|own| own.is_some_and(|own| is_theirs(&own)))
        };
        edited.warnings.extend(patch.warning_for_a_guest().filter(|_| is_guest()));
        edited
    }

    fn held(&self, target: &Locator) -> Result<Option<SeriesDocument>> {
        if let Some(Step { item, series, after, .. }) = self.planned.of_series(&target.calendar, &target.series) {
            let key = series.iter().find(|key| key.digest() == target.series).cloned();
            return Ok(key.zip(after.clone()).map(|(key, document)| SeriesDocument {
                key,
                item: item.clone(),
                document,
                also_in: None,
            }));
        }
        let parsed = self.backend.parsed(&target.calendar, Need::Series(&target.series))?;
        Ok(parsed.find(&target.series).and_then(|stored| {
            let document = match self.planned.of_item(&target.calendar, &stored.item.name) {
                Some(neighbours) => neighbours.after.clone()?,
                None => Snapshot(stored.item.bytes.clone()),
            };
            let also_in = stored.also_in.map(|other| other.name.clone());
            Some(SeriesDocument { key: stored.series.key.clone(), item: stored.item.name.clone(), document, also_in })
        }))
    }

    /// The plan for the target's own document, and the document that the edit detached from it.
    fn edit(
        &self,
        target: &Locator,
        scope: Scope,
        change: impl Fn(&Arc<[u8]>, Target<'_>) -> Result<Edited>,
    ) -> Result<(Plan, Option<Snapshot>)> {
        let SeriesDocument { key, item, document: before, also_in } =
            self.held(target)?.ok_or_else(Error::no_such_event)?;
        if let Some(other) = also_in {
            return Err(Error::refused(format!(
                "this event is stored twice, in {item} and {other}, so a change to one would not hold. Remove or merge one of the files"
            )));
        }
        let change = |bytes: &Arc<[u8]>| change(bytes, Target { key: &key, slot: target.slot, scope });
        let of_excerpt = Excerpt::of(&before.0, &key).and_then(|excerpt| {
            let edited = change(&excerpt.bytes).ok()?;
            Some(Edited { document: Some(excerpt.put_back(edited.document.as_ref()?)?), ..edited })
        });
        let Edited { document, detached, slot, shift, losses, warnings } =
            of_excerpt.map_or_else(|| change(&before.0), Ok)?;
        let result = Some(locator(&target.calendar, detached.as_ref().map_or(&key, |(key, _)| key), slot));
        let step = Step {
            calendar: target.calendar.clone(),
            item,
            series: vec![key],
            before: Some(before),
            after: document.map(Snapshot),
            origin: None,
        };
        let steps = if step.before == step.after { Vec::new() } else { vec![step] };
        Ok((
            Plan { steps, result, shift, losses, warnings, ..Plan::default() },
            detached.map(|(_, bytes)| Snapshot(bytes)),
        ))
    }

    fn import(&self, calendar: &CalendarId, documents: &[Snapshot], replace_older: bool) -> Result<Plan> {
        let parsed = self.backend.parsed(calendar, Need::All)?;
        let planned_names =
            self.planned.steps().iter().filter(|step| step.calendar == *calendar).map(|step| &step.item);
        let mut taken: HashSet<_> =
            parsed.items().map(|item| &item.name).chain(planned_names).map(|name| name.to_lowercase()).collect();
        let (mut plan, mut kept, mut irreplaceable) = (Plan::default(), 0, 0);
        let (storage, mut pinned) = (self.backend.store.identity(calendar).storage, 0);
        for document in documents {
            let in_zone =
                storage.needs_zones.then(|| ical::transfer::pinned(&document.0, &self.editor.context.zone)).flatten();
            let (floats, document) = (in_zone.is_some(), &in_zone.map_or(document.clone(), Snapshot::from));
            let contents = ical::read(&document.0, &[])?;
            let [series] = &contents.series[..] else {
                return Err(Error::invalid("a document to import must hold one series"));
            };
            let into = |item| creation(calendar, item, &series.key, document.clone());
            plan.result = Some(locator(calendar, &series.key, None));
            let known = parsed.find(&series.digest).map(|known| Snapshot(known.item.bytes.clone()));
            pinned += usize::from(floats && known.is_none());
            match self.backend.check_harmless(&Step { before: known, ..into(String::new()) }) {
                Err(why) if replace_older => {
                    plan.left_out.push(ical::describe_left_out(series.title(), &series.key, &why.message));
                    continue;
                }
                outcome => outcome?,
            }
            match (self.planned.of_series(calendar, &series.digest), parsed.find(&series.digest)) {
                (Some(emptied @ Step { after: None, .. }), _) => plan.steps.push(into(emptied.item.clone())),
                (Some(_), _) => kept += 1,
                (None, None) => plan.steps.push(into(name_for(self.backend.store.traits(), &series.key, &mut taken))),
                (None, Some(known)) if ical::transfer::same_content(&known.item.bytes, &document.0) => {}
                (None, Some(known)) => {
                    // The whole document is replaced, so whatever else it holds would be lost.
                    let is_alone = known.also_in.is_none()
                        && ical::transfer::is_editable(&known.item.bytes)
                        && ical::transfer::holds_only_events(&known.item.bytes)
                        && known
                            .item
                            .contents
                            .as_ref()
                            .is_ok_and(|all| all.series.len() == 1 && all.warnings.is_empty());
                    if replace_older && !is_alone && series.is_newer_than(known.series) {
                        irreplaceable += 1;
                        continue;
                    }
                    let after = match replace_older && is_alone {
                        true if merge::is_needed(known.series, series) => {
                            let stored = merge::SeriesCopy { series: known.series, bytes: &known.item.bytes };
                            merge::merge(stored, merge::SeriesCopy { series, bytes: &document.0 })?.map(Snapshot::from)
                        }
                        may_replace => (may_replace && series.is_newer_than(known.series)).then(|| document.clone()),
                    };
                    // A server rewords what it stores.
                    let differs = || {
                        self.backend.store.traits().is_on_disk
                            || ical::fidelity::damage(&document.0, &known.item.bytes, !storage.hides_alarms).is_some()
                    };
                    kept += usize::from(after.is_none() && differs());
                    let before = Some(Snapshot(known.item.bytes.clone()));
                    plan.steps.extend(after.is_some().then(|| Step { before, after, ..into(known.item.name.clone()) }));
                }
            }
        }
        if self.backend.store.traits().keeps_pieces {
            plan.losses =
                plan.steps.iter().flat_map(|step| &step.after).flat_map(|it| ical::pieces::losses(&it.0)).collect();
        }
        if pinned > 0 {
            let zone = model::zone::name(&self.editor.context.zone);
            plan.warnings
                .push(format!("this server needs a time zone, so {pinned} event(s) without one are put in {zone}"));
        }
        if kept > 0 {
            plan.warnings
                .push(format!("{kept} event(s) differ from the calendar's copy, which is not older and was kept"));
        }
        if irreplaceable > 0 {
            plan.warnings.push(format!(
                "{irreplaceable} event(s) are newer than the calendar's copy, which was kept because it shares its file \
                 with something else or cannot be edited. To replace it, delete it and import again"
            ));
        }
        Ok(plan)
    }
}

pub fn name_for(traits: Traits, key: &SeriesKey, taken: &mut HashSet<String>) -> String {
    if traits.keeps_pieces { key.0.to_string() } else { free_name(key, taken) }
}

pub fn check_size(traits: Traits, step: &Step) -> Result<()> {
    let limit = if traits.is_on_disk { MAX_DOCUMENT_BYTES } else { MAX_BYTES_ON_A_SERVER };
    let [before, after] =
        [&step.before, &step.after].map(|state| state.as_ref().map_or(0, |state| state.0.len() as u64));
    if after > limit.max(before) {
        return Err(Error::unsupported(format!(
            "nothing was changed, because the event would take more than {} MiB and could not be read again. \
             Remove its embedded attachments in your calendar app",
            limit >> 20
        )));
    }
    Ok(())
}

fn creation(calendar: &CalendarId, item: String, key: &SeriesKey, document: Snapshot) -> Step {
    Step {
        calendar: calendar.clone(),
        item,
        series: vec![key.clone()],
        before: None,
        after: Some(document),
        origin: None,
    }
}

fn locator(calendar: &CalendarId, key: &SeriesKey, slot: Option<Slot>) -> Locator {
    Locator { calendar: calendar.clone(), series: key.digest(), slot, near: None }
}

/// The UID where every file system takes it as a name, else a hash of it. Names that differ only in case collide.
fn free_name(key: &SeriesKey, taken: &mut HashSet<String>) -> String {
    let is_safe = (9..=120).contains(&key.0.len())
        && key.0.bytes().take(5).all(|byte| byte != b'.')
        && key.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte));
    let stem =
        if is_safe { key.0.to_string() } else { format!("{:032x}", u128::from_be_bytes(digest(key.0.as_bytes()))) };
    let names = std::iter::once(format!("{stem}.ics")).chain((2..).map(|number| format!("{stem}-{number}.ics")));
    names.into_iter().find(|name| taken.insert(name.to_lowercase())).expect("the names never run out")
}

//! Undo: the steps of one or more changes, backwards, as a new change.

use std::collections::{BTreeMap, BTreeSet};

use model::{Error, Hint, Result, Step, Stored, Times};

use super::undo_in_part::Choice;
use super::{calendars, preferences, undo_in_part};
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::effects::{Extent, Field, Focus, Tracer};
use crate::journal::{
    Action, Actor, ChangeId, Header, Journal, Note, Progress, Record, Seen, Sighting, SourceStep, Stage, WATCH_MINUTES,
    no_such_change,
};
use crate::shared::Shared;
use crate::sources::need::{Need, Want};
use crate::write::receipt::Skipped;
use crate::write::transaction::{Consent, UndoRequest};
use crate::write::workspace::{Named, Workspace};

/// How many events a refusal names.
const MAX_NAMED: usize = 20;
const ALREADY_UNDONE: &str = "is already as it was before, or gone";

/// What can be done about one group of a change's steps.
enum Verdict<'c> {
    /// The reversed steps, and whether they overwrite a state that this change may not have written.
    Reversible(Vec<(&'c VisibleCalendar<'c>, Step)>, bool),
    AlreadyUndone,
    Obstacle(&'static str),
}

pub fn need(shared: &Shared, request: &UndoRequest) -> Need {
    let header_of = |text: &String| record_of(shared, ChangeId::parse(text)?, Journal::header).ok()?;
    let headers: Vec<_> = request.changes.iter().filter_map(header_of).collect();
    if headers.iter().flat_map(|header| &header.preferences).any(|step| step.names_calendars()) {
        return Need::ALL_FOR_WRITING.with_tasks(headers.iter().any(|header| header.has_tasks));
    }
    let sources: BTreeSet<_> =
        headers.iter().flat_map(Header::sources).filter(|it| shared.sources.backend(it).is_ok()).collect();
    let wants = sources.into_iter().map(|source| Want::Source(source.to_owned())).collect();
    Need::writing(wants, false).with_tasks(headers.iter().any(|header| header.has_tasks))
}

pub fn plan<'c>(shared: &Shared, request: &UndoRequest, consent: Consent, workspace: &mut Workspace<'c>) -> Result<()> {
    let catalog = workspace.catalog;
    let ids = request.changes.iter().map(|text| ChangeId::parse(text).ok_or_else(|| unknown(catalog, text)));
    let ids = ids.collect::<Result<BTreeSet<_>>>()?;
    let mut records = records(shared, catalog, &ids)?;
    let mut is_narrowed = false;
    let mut unmet: Vec<_> = request.only.iter().collect();
    for (id, record) in &mut records {
        let choice = Choice { only: &request.only, taken_back: &taken_back(&shared.journal, *id)? };
        is_narrowed |= undo_in_part::narrow(record, &choice, &mut unmet, workspace)?;
    }
    if let Some(id) = unmet.first() {
        let error = Error::not_found(format!("only: {id:.64?} is not among the events and tasks of this change"));
        return Err(error.hinting(Hint::SeeHistory));
    }
    workspace.undoes_only.extend(request.only.iter().cloned());

    let (mut skipped, mut is_any_left) = (Vec::new(), false);
    for (id, record) in records.iter().rev() {
        let (header, mut is_any_undone) = (&record.header, record.header.has_other_effects());
        // The caller supplied all that a creation holds, and the user all that an import does.
        let is_own = header.action == Action::Create
            || (workspace.actor == Actor::User && stems_from_import(&shared.journal, header));
        let mut is_all_private = !record.steps.is_empty();
        for (steps, notes) in groups(record) {
            let (mut verdict, may_be_private) = judge(&steps, header.interruption.is_some(), workspace)?;
            let is_private = catalog.settings.hide_private && touches_private(&steps, &notes, workspace)?;
            is_all_private &= is_private && !is_own;
            if is_private && !is_own {
                verdict = Verdict::Obstacle("is private");
            } else if header.action != Action::Respond
                && notes.iter().any(|note| is_answer(note))
                && header.action != Action::Undo
            {
                verdict = Verdict::Obstacle("has been answered, and a reply cannot be recalled");
            }
            let event = (!is_private && !may_be_private).then(|| name_of(&steps, &notes, catalog.settings.tasks));
            match verdict {
                Verdict::AlreadyUndone
                    if header.interruption.is_some() || was_undone_in_part(&shared.journal, *id)? => {}
                Verdict::AlreadyUndone => skipped.push(Skipped { event, why: ALREADY_UNDONE }),
                Verdict::Obstacle(why) => {
                    is_any_left = true;
                    skipped.push(Skipped { event, why });
                }
                Verdict::Reversible(reversed, overwrites) => {
                    workspace.begin(consent);
                    if overwrites {
                        let (title, _) = event.unwrap_or_default();
                        workspace.lose(format!(
                            "whatever else has changed in {title:.80?} since change {id} was interrupted"
                        ));
                    }
                    let mut edits = reversed.iter().filter(|(_, step)| step.after.is_some());
                    if let Some(loss) = edits.find_map(|(calendar, step)| calendar.source.backend.unseen_loss(step)) {
                        workspace.lose(loss);
                    }
                    workspace.concerns_a_meeting |= steps.iter().any(|it| it.has_attendees());
                    reversed.into_iter().for_each(|(calendar, step)| workspace.take_step(calendar, step));
                    let foci = notes.iter().map(|note| note.reversed().focus()).chain(ways_back(header, &steps));
                    foci.for_each(|focus| workspace.name(Named { focus, ..Named::default() }));
                    is_any_undone = true;
                }
            }
        }
        if is_all_private {
            return Err(unknown(catalog, &id.to_string()));
        }
        header.calendar_steps.iter().rev().try_for_each(|step| calendars::undo(*id, step, workspace))?;
        header.preferences.iter().try_for_each(|step| preferences::undo(*id, step, workspace))?;
        workspace.undone.changes.extend(is_any_undone.then(|| (id.to_string(), header.action)));
    }

    let subject = format!("change {}", ids.iter().rev().map(ChangeId::to_string).collect::<Vec<_>>().join(", "));
    let is_idle = workspace.undone.changes.is_empty();
    if is_idle && !is_any_left {
        return Err(Error::refused(format!(
            "there is nothing to undo: the events of {subject} are already as they were before it, or are no longer in their calendar"
        )));
    }
    if is_idle || (!skipped.is_empty() && !request.skip_changed) {
        return Err(refusal(&subject, &skipped, is_idle, &workspace.context.zone));
    }
    workspace.undoes_in_part |= is_narrowed || !skipped.is_empty();
    workspace.undone.skipped.append(&mut skipped);
    Ok(())
}

/// An invitation that has moved to a source which does not know the user only seems to have another reply.
fn is_answer(note: &Note) -> bool {
    let [from, to] = [&note.before, &note.after].map(|side| side.as_ref().map(|at| &at.source));
    note.also_changed.contains(&Field::Response) && from.zip(to).is_none_or(|(from, to)| from == to)
}

/// A finished change, or an interrupted one that is being watched.
fn record_of<T: AsRef<Header>>(
    shared: &Shared,
    id: ChangeId,
    read: impl Fn(&Journal, Stage, ChangeId) -> Result<Option<T>>,
) -> Result<Option<T>> {
    match read(&shared.journal, Stage::Done, id)? {
        None => Ok(read(&shared.journal, Stage::Pending, id)?.filter(|record| record.as_ref().interruption.is_some())),
        Some(_) if shared.journal.has_expired(id, shared.now()) => Ok(None),
        done => Ok(done),
    }
}

/// The headers of the changes after `id`, oldest first.
fn later_headers(journal: &Journal, id: ChangeId) -> Result<Vec<(ChangeId, Header)>> {
    read_later(journal, id)?.collect()
}

/// As [`later_headers`], with an error for each that cannot be read.
fn read_later(journal: &Journal, id: ChangeId) -> Result<impl DoubleEndedIterator<Item = Result<(ChangeId, Header)>>> {
    let later = journal.ids(Stage::Done)?.into_iter().rev().filter(move |later| *later > id);
    Ok(later.filter_map(|later| journal.header(Stage::Done, later).map(|it| Some((later, it?))).transpose()))
}

/// The ids that undos of a part of this change have named, unless those were undone in turn.
fn taken_back(journal: &Journal, id: ChangeId) -> Result<Vec<String>> {
    let (mut undone, mut named) = (BTreeSet::new(), Vec::new());
    // A damaged record is reported where it is listed, and must not stop every earlier change from being undone.
    for (later, header) in read_later(journal, id)?.rev().flatten() {
        if !undone.contains(&later.to_string()) {
            named.extend(header.undoes_only.into_iter().filter(|_| header.undoes.contains(&id.to_string())));
            undone.extend(header.undoes);
        }
    }
    Ok(named)
}

/// If so, what is as it was before needs no word when the rest is undone.
fn was_undone_in_part(journal: &Journal, id: ChangeId) -> Result<bool> {
    Ok(later_headers(journal, id)?.iter().any(|(_, it)| it.undoes_in_part && it.undoes.contains(&id.to_string())))
}

/// The changes, if they may be undone, with their items under the names that later changes have left them with.
fn records(shared: &Shared, catalog: &Catalog<'_>, ids: &BTreeSet<ChangeId>) -> Result<BTreeMap<ChangeId, Record>> {
    let mut records = BTreeMap::new();
    for id in ids {
        let unknown = || unknown(catalog, &id.to_string());
        let mut record = record_of(shared, *id, Journal::read)?.ok_or_else(unknown)?;
        catalog.calendars_of(&record.header).ok_or_else(unknown)?.iter().try_for_each(|it| it.check_writable())?;
        if record.guards_a_copy() {
            return Err(Error::refused(format!(
                "change {id} cannot be undone yet: its last request may still arrive, \
                 and both copies of the event would then be gone. Try again in {WATCH_MINUTES} minutes"
            )));
        }
        if record.header.action == Action::Respond && ids.len() > 1 {
            return Err(Error::invalid(format!(
                "change {id} is a reply, which cannot be undone along with other changes. Leave it out"
            )));
        }
        record.steps = record.steps.iter().flat_map(SourceStep::halves).collect();
        records.insert(*id, record);
    }
    if let Some(first) = ids.first().filter(|_| catalog.needed.iter().any(|it| it.backend.capabilities().names_items)) {
        for (later, header) in later_headers(&shared.journal, *first)? {
            header.renamed.iter().for_each(|rename| records.range_mut(..later).for_each(|(_, it)| it.follow(rename)));
        }
    }
    Ok(records)
}

fn stems_from_import(journal: &Journal, header: &Header) -> bool {
    let undone = |header: &Header| match &header.undoes[..] {
        [only] => journal.header(Stage::Done, ChangeId::parse(only)?).ok()?,
        _ => None,
    };
    std::iter::successors(Some(header.clone()), undone).take(100).any(|header| header.action == Action::Import)
}

fn refusal(subject: &str, skipped: &[Skipped], is_idle: bool, viewer: &jiff::tz::TimeZone) -> Error {
    let describe = |Skipped { event, why }: &Skipped| match event {
        Some((title, Some(times))) => format!("{title:.60?} on {} {why}", times.days(viewer).0),
        Some((title, None)) => format!("{title:.60?} {why}"),
        None => format!("an event {why}"),
    };
    let more = (skipped.len() > MAX_NAMED).then(|| format!("and so on for {} more", skipped.len() - MAX_NAMED));
    let events = skipped.iter().take(MAX_NAMED).map(describe).chain(more).collect::<Vec<_>>().join("; ");
    let which = if is_idle { "none of its events is" } else { "some events are not" };
    let error = Error::refused(format!(
        "{subject} was not undone, because {which} as it left them: {events}. Later changes to them can be undone first, \
         or they can be edited directly"
    ));
    if is_idle { error } else { error.hinting(Hint::SkipChanged) }.hinting(Hint::SeeHistory)
}

fn unknown(catalog: &Catalog<'_>, change: &str) -> Error {
    no_such_change(change, catalog.settings.hide_private, &catalog.warnings())
}

/// From each series that the `steps` have made of another, back to that one. A note says so only if an occurrence changed.
fn ways_back<'h>(header: &'h Header, steps: &'h [&SourceStep]) -> impl Iterator<Item = Focus> + 'h {
    header.foci.iter().filter_map(|focus| {
        let (from, to) = focus.before.as_ref().zip(focus.after.as_ref())?;
        let is_made_here = steps.iter().flat_map(|it| &it.step.series).any(|key| key.digest() == to.series);
        (from.series != to.series && is_made_here).then(|| Focus {
            before: Some(to.clone()),
            after: Some(from.clone()),
            scope: None,
            is_minor: true,
        })
    })
}

/// Each group's steps, last first, and its notes.
fn groups(record: &Record) -> impl Iterator<Item = (Vec<&SourceStep>, Vec<&Note>)> {
    let mut groups = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    record.steps.iter().rev().for_each(|step| groups.entry(step.group).or_default().0.push(step));
    record.header.events.iter().for_each(|note| _ = groups.get_mut(&note.group).map(|(_, notes)| notes.push(note)));
    groups.into_values()
}

/// What has no note is named from its own text.
fn name_of(steps: &[&SourceStep], notes: &[&Note], shows_tasks: bool) -> (String, Option<Times>) {
    if let Some(note) = notes.first().filter(|note| shows_tasks || !note.is_task) {
        return note
            .became
            .as_ref()
            .map_or((note.title.clone(), note.times), |became| (became.title.clone(), became.times));
    }
    let title_in = |SourceStep { step, .. }: &&SourceStep| {
        let contents = ical::read(&step.after.as_ref().or(step.before.as_ref())?.0, &[]).ok()?;
        let events = contents.series.iter().map(|series| (&series.key, series.title()));
        let tasks = contents.todos().iter().filter(|_| shows_tasks).map(|todo| (&todo.key, &*todo.title));
        events.chain(tasks).find(|(key, _)| step.series.contains(key)).map(|(_, title)| title.to_owned())
    };
    (steps.iter().find_map(title_in).unwrap_or_default(), None)
}

/// Whether the steps change a private occurrence or task. Another occurrence of the series does not count.
fn touches_private(steps: &[&SourceStep], notes: &[&Note], workspace: &Workspace<'_>) -> Result<bool> {
    if !steps.iter().any(|step| step.is_private()) {
        return Ok(notes.iter().any(|note| note.private));
    }
    let foci: Vec<_> = notes.iter().map(|note| note.focus()).collect();
    let tracer = Tracer { catalog: workspace.catalog, context: &workspace.context, find_task: &|_, _| None };
    let account = tracer.trace(steps.iter().map(|it| (&*it.source, it.group, &it.step)), &foci, Extent::All)?;
    Ok(account.is_private() || account.effects.is_empty())
}

/// Decides whether one group's steps can be reversed. Also returns whether private events are withheld and its event
/// may have become one since.
fn judge<'c>(steps: &[&SourceStep], was_interrupted: bool, workspace: &Workspace<'c>) -> Result<(Verdict<'c>, bool)> {
    let (mut reversed, mut overwrites, mut is_any_undone, mut obstacle, mut may_be_private) =
        (Vec::new(), false, false, None, false);
    for own @ SourceStep { source, progress, step, .. } in steps {
        let calendar = workspace.catalog.at(source, &step.calendar).ok_or_else(Error::no_such_event)?;
        let (backend, copy) = (&*calendar.source.backend, workspace.copy_of(calendar));
        // A newer change that is being undone along with this one may have put the item back already.
        let planned = copy.of_item(&step.calendar, &step.item);
        let planned =
            planned.or_else(|| step.series.iter().find_map(|key| copy.of_series(&step.calendar, &key.digest())));
        let mut found: Vec<_> = match planned {
            Some(planned) => {
                planned.after.iter().map(|state| Stored { item: planned.item.clone(), state: state.clone() }).collect()
            }
            None => backend.find(step).map_err(|error| calendar.explain(error))?,
        };
        // An item that has left a file and come back in another is no stray copy of itself.
        let is_a_siblings = |stored: &Stored| {
            let holds_it = |it: &&SourceStep| {
                (&it.source, &it.step.calendar, &it.step.item) == (source, &step.calendar, &stored.item)
            };
            steps.iter().filter(|other| !other.is_on_item_of(own)).any(holds_it)
        };
        found.retain(|stored| !is_a_siblings(stored));

        let is_in_doubt = *progress == Progress::Doubtful || progress.may_land();
        let mut sighting = Sighting::new(backend, step, found);
        if workspace.catalog.settings.hide_private && !sighting.is_after {
            let is_private = |stored: &Stored| ical::transfer::holds_private(&stored.state.0, &step.series);
            may_be_private |= sighting.stored.is_empty() || sighting.stored.iter().any(is_private);
        }
        match (sighting.seen(!is_in_doubt), sighting.stored.len()) {
            (Seen::Before, _) => is_any_undone |= !is_in_doubt,
            (Seen::Other, 2..) => obstacle = Some("is now stored twice, so one of its files has to be removed first"),
            (Seen::Other, _) if is_in_doubt && step.after.is_none() => {}
            (Seen::Other, 0) => obstacle = Some("has changed since: it is gone"),
            (Seen::Other, _) if !is_in_doubt || step.before.is_none() || may_be_private => {
                obstacle = Some("has changed since")
            }
            (seen, _) => {
                overwrites |= seen == Seen::Other;
                let mut reverse = step.reversed(sighting.stored.pop());
                planned.inspect(|planned| reverse.item.clone_from(&planned.item));
                reversed.push((calendar, reverse));
            }
        }
    }
    let verdict = match obstacle {
        Some(why) => Verdict::Obstacle(why),
        None if reversed.is_empty() => Verdict::AlreadyUndone,
        // A step of an interrupted change may have been taken back late.
        None if is_any_undone && !was_interrupted => Verdict::Obstacle("has changed since"),
        None => Verdict::Reversible(workspace.restoring(reversed)?, overwrites),
    };
    Ok((verdict, may_be_private))
}

//! The entries of one recorded change.

use model::{Context, Result, fold};

use super::summary::HistoryEntry;
use crate::access::catalog::Catalog;
use crate::access::id::{EventId, TaskId};
use crate::effects::{Address, Effect, Extent, FieldChange, ItemKind, Outline, Tracer, Value};
use crate::journal::{Action, Header, Note, Record};

/// An entry before it has passed the access gate.
pub struct Recorded {
    pub note: Note,
    pub effect: Effect,
}

impl Recorded {
    pub fn has_words(&self, words: &[String]) -> bool {
        let titles = self.effect.before.iter().chain(&self.effect.after).map(|outline| fold(&outline.title));
        titles.into_iter().any(|title| words.iter().all(|word| title.contains(word)))
    }
}

/// What its header says, without the values of fields.
pub fn noted<'h>(catalog: &'h Catalog<'_>, header: &'h Header) -> impl Iterator<Item = Recorded> + 'h {
    header.events.iter().map(move |note| {
        // Version 1 noted only one side of an update.
        let is_one_sided = note.before.is_none() || note.after.is_none();
        let noted = || Outline { title: note.title.clone(), times: note.times, ..Outline::default() };
        let side = |outline: &Option<Outline>, address: &Option<Address>, is_the_noted_one: bool| {
            let calendar = address.as_ref().and_then(|address| catalog.at(&address.source, &address.calendar))?;
            let outline = outline.clone().or_else(|| (is_one_sided || is_the_noted_one).then(noted))?;
            Some(Outline { calendar: calendar.label.clone(), ..outline })
        };
        let unvalued = |field: &_| FieldChange { field: *field, before: Value::Unknown, after: Value::Unknown };
        let effect = Effect {
            kind: if note.is_task { ItemKind::Task } else { ItemKind::Event },
            before: side(&note.was, &note.before, header.action != Action::Undo),
            after: side(&note.became, &note.after, header.action == Action::Undo),
            changed: note.also_changed.iter().map(unvalued).collect(),
            revealed: Vec::new(),
            overwritten: Vec::new(),
            scope: note.scope,
            reach: note.reach.clone(),
        };
        Recorded { note: note.clone(), effect }
    })
}

/// All of them, from its states.
pub fn traced<'c>(catalog: &'c Catalog<'c>, record: &Record) -> Result<Vec<Recorded>> {
    let context = Context { now: record.header.at, zone: catalog.settings.zone.clone() };
    let Header { foci, events, interruption, .. } = &record.header;
    let foci =
        if foci.is_empty() || interruption.is_some() { events.iter().map(Note::focus).collect() } else { foci.clone() };
    let is_made =
        |step: &&crate::journal::SourceStep| record.header.interruption.is_none() || step.progress.has_happened();
    let steps = record.steps.iter().filter(is_made).map(|it| (&*it.source, it.group, &it.step));
    let account = Tracer { catalog, context: &context, find_task: &|_, _| None }.trace(steps, &foci, Extent::All)?;
    Ok(account.effects.into_iter().map(|traced| Recorded { note: Note::of(&traced), effect: traced.effect }).collect())
}

pub fn shown(catalog: &Catalog<'_>, Recorded { note, effect }: Recorded, cursor: String) -> HistoryEntry {
    let id = |address: &Address| {
        let calendar = catalog.at(&address.source, &address.calendar)?;
        let (list, Address { series, slot, near, .. }) = (calendar.digest, address.clone());
        let near = near.filter(|_| calendar.source.backend.capabilities().needs_window);
        Some(match note.is_task {
            true => TaskId { list, key: series }.encode(),
            false => EventId { calendar: list, series, slot, near }.encode(),
        })
    };
    HistoryEntry { effect, id: note.after.as_ref().or(note.before.as_ref()).and_then(id).unwrap_or_default(), cursor }
}

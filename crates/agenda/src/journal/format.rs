//! A record as JSON Lines: its header, a line for each step, and while it is pending, updates to those.

use std::collections::HashMap;
use std::io::{self, Write};

use model::{CalendarId, Origin, SeriesKey, Snapshot, Step};
use serde::{Deserialize, Serialize};

use super::chunks::{Chunks, damaged};
use super::header::{Header, VERSION};
use super::record::{Progress, Record, SourceStep};
use super::released;

/// A large state is kept in chunks, so that many edits of one large event store it about once.
fn is_large(state: &Snapshot) -> bool {
    state.0.len() >= 1 << 20
}

/// Text stays readable, so that an event can be rescued by hand.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Text(String),
    Base64(String),
    Chunks(Vec<String>),
}

impl State {
    fn write(snapshot: &Snapshot, chunks: &Chunks) -> io::Result<Self> {
        if is_large(snapshot) {
            return chunks.store(&snapshot.0).map(Self::Chunks);
        }
        Ok(match str::from_utf8(&snapshot.0) {
            Ok(text) => Self::Text(text.to_owned()),
            Err(_) => Self::Base64(data_encoding::BASE64.encode(&snapshot.0)),
        })
    }

    fn read(self, chunks: &Chunks) -> io::Result<Snapshot> {
        let bytes = match self {
            Self::Text(text) => text.into_bytes(),
            Self::Base64(text) => data_encoding::BASE64.decode(text.as_bytes()).map_err(|_| damaged())?,
            Self::Chunks(names) => chunks.load(&names)?,
        };
        Ok(bytes.into())
    }
}

#[derive(Serialize, Deserialize)]
struct StepFields {
    calendar: CalendarId,
    item: String,
    /// Version 1 has none.
    uids: Option<Vec<String>>,
    before: Option<State>,
    after: Option<State>,
    /// The calendar and the item that it moved from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<(CalendarId, String)>,
}

impl StepFields {
    fn write(step: &Step, chunks: &Chunks) -> io::Result<Self> {
        let state = |state: &Option<Snapshot>| state.as_ref().map(|state| State::write(state, chunks)).transpose();
        Ok(Self {
            calendar: step.calendar.clone(),
            item: step.item.clone(),
            uids: Some(step.series.iter().map(|key| key.0.to_string()).collect()),
            before: state(&step.before)?,
            after: state(&step.after)?,
            origin: step.origin.clone().map(|origin| (origin.calendar, origin.item)),
        })
    }

    fn read(self, chunks: &Chunks) -> io::Result<Step> {
        let state = |state: Option<State>| state.map(|state| state.read(chunks)).transpose();
        let (before, after) = (state(self.before)?, state(self.after)?);
        let [old, new] = [&before, &after].map(|state| state.as_ref().map_or(&[][..], |state| &state.0));
        let series = match self.uids {
            Some(uids) => uids.into_iter().map(|uid| SeriesKey(uid.into())).collect(),
            None => ical::transfer::differing_series(old, new),
        };
        let origin = self.origin.map(|(calendar, item)| Origin { calendar, item });
        Ok(Step { calendar: self.calendar, item: self.item, series, before, after, origin })
    }

    fn chunks(&self) -> impl Iterator<Item = &String> {
        self.before
            .iter()
            .chain(&self.after)
            .flat_map(|state| if let State::Chunks(names) = state { &names[..] } else { &[] })
    }
}

#[derive(Serialize, Deserialize)]
struct StepLine {
    source: String,
    /// Version 1 has none.
    group: Option<usize>,
    #[serde(default, skip_serializing_if = "is_planned")]
    progress: Progress,
    #[serde(flatten)]
    step: StepFields,
}

fn is_planned(progress: &Progress) -> bool {
    *progress == Progress::Planned
}

/// Each names a step by its index.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum UpdateLine {
    Sent { sent: usize },
    Amended { amends: usize, actual: StepFields },
}

/// An update to one step of a pending record. It is appended, so that a large record is not rewritten for each step.
pub enum Update<'a> {
    /// It is about to be sent, and so the one before it is done.
    Sent,
    /// It happened, but differently than planned. This is the step as it really happened.
    Amended(&'a Step),
    /// The same, for an imported item that the server has only reworded.
    Reworded(&'a Step),
}

pub fn update_line(index: usize, update: &Update<'_>, chunks: &Chunks) -> io::Result<Vec<u8>> {
    let line = match update {
        Update::Sent => UpdateLine::Sent { sent: index },
        Update::Amended(actual) | Update::Reworded(actual) => {
            UpdateLine::Amended { amends: index, actual: StepFields::write(actual, chunks)? }
        }
    };
    Ok([serde_json::to_vec(&line)?, vec![b'\n']].concat())
}

pub fn write(out: &mut impl Write, record: &Record, chunks: &Chunks) -> io::Result<()> {
    let line = |SourceStep { source, group, progress, step }: &SourceStep| {
        let step = StepFields::write(step, chunks)?;
        io::Result::Ok(StepLine { source: source.clone(), group: Some(*group), progress: *progress, step })
    };
    // The header names the chunks, so steps that have any are prepared first. The others would only double the memory.
    let has_chunks = |(_, it): &(usize, &SourceStep)| it.step.before.iter().chain(&it.step.after).any(is_large);
    let large = record.steps.iter().enumerate().filter(has_chunks).map(|(index, it)| Ok((index, line(it)?)));
    let mut large = large.collect::<io::Result<HashMap<_, _>>>()?;
    let mut used: Vec<_> = large.values().flat_map(|line| line.step.chunks()).cloned().collect();
    used.sort();
    used.dedup();
    serde_json::to_writer(&mut *out, &Header { version: VERSION, chunks: used, ..record.header.clone() })?;
    for (index, step) in record.steps.iter().enumerate() {
        let line = large.remove(&index).map_or_else(|| line(step), Ok)?;
        out.write_all(b"\n")?;
        serde_json::to_writer(&mut *out, &line)?;
    }
    out.write_all(b"\n")
}

/// A pending record's last update may be cut short.
pub fn read_steps(
    header: Header,
    lines: impl Iterator<Item = io::Result<Vec<u8>>>,
    is_pending: bool,
    chunks: &Chunks,
) -> io::Result<Record> {
    let mut record = Record { header, steps: Vec::new() };
    // In version 1, a change has either one event or one step for each event.
    let is_one_event = record.header.count == 1;
    if record.header.version == 1 {
        record.header.events.iter_mut().enumerate().for_each(|(index, note)| note.group = index);
    }
    for line in lines {
        let line = line?;
        if let Ok(StepLine { source, group, progress, step }) = serde_json::from_slice(&line) {
            let group = group.unwrap_or(if is_one_event { 0 } else { record.steps.len() });
            record.steps.push(SourceStep { source, group, progress, step: step.read(chunks)? });
        } else if let Ok(update) = serde_json::from_slice(&line) {
            take_in(&mut record, update, chunks)?;
        } else if !is_pending {
            return Err(damaged());
        }
    }
    for SourceStep { source, step, .. } in record.steps.iter_mut().filter(|_| record.header.version < 3) {
        released::upgrade_id(source, &mut step.calendar);
    }
    if !is_pending && record.header.interruption.is_none() {
        record.steps.iter_mut().for_each(|step| step.progress = Progress::Planned);
    }
    Ok(record)
}

fn take_in(record: &mut Record, update: UpdateLine, chunks: &Chunks) -> io::Result<()> {
    match update {
        UpdateLine::Sent { sent } => {
            let (step, earlier) = record.steps.get_mut(..=sent).and_then(<[_]>::split_last_mut).ok_or_else(damaged)?;
            step.progress = Progress::Sent;
            earlier.last_mut().into_iter().for_each(|last| last.progress = Progress::Done);
        }
        UpdateLine::Amended { amends, actual } => {
            record.amend(amends, actual.read(chunks)?).ok_or_else(damaged)?;
            record.steps[amends].progress = Progress::Done;
        }
    }
    Ok(())
}

//! Putting an event together from its own resource and those of its edited occurrences.

use ical::series_data::SeriesData;
use model::{Error, Result, When};

use super::event::{self, Defaults};
use super::wire::Event;
use crate::net::api::Resource;
use crate::provider::Readable;

#[derive(Clone)]
pub struct Series {
    pub master: Event,
    /// The occurrences that are stored apart, with their original starts. Deleted ones too.
    pub exceptions: Vec<(When, Event)>,
    pub data: SeriesData,
}

/// On the clock of a series that begins at `start`.
fn original(exception: &Event, start: &When, defaults: &Defaults) -> Result<When> {
    let original = event::when(&exception.original_start_time, &defaults.zone)?;
    let on_own_clock = start.zone().filter(|_| !original.is_date()).map(|own| When::at(original.instant(own), own));
    Ok(on_own_clock.unwrap_or(original))
}

fn except(data: &mut SeriesData, original: When, stored: &Event, defaults: &Defaults) -> Result<()> {
    data.except(original, (!stored.is_deleted()).then(|| event::read(stored, defaults)).transpose()?);
    Ok(())
}

fn recurrence(master: &Event) -> Vec<&str> {
    master.recurrence.iter().flatten().map(String::as_str).collect()
}

/// With its recurrence just as Google has it.
pub fn readable<'v>(
    master: &Event,
    exceptions: impl Iterator<Item = &'v Event>,
    defaults: &Defaults,
) -> Result<Readable> {
    let mut data = SeriesData::new(event::read(master, defaults)?, None);
    for stored in exceptions {
        let original = original(stored, &data.main.start, defaults)?;
        except(&mut data, original, stored, defaults)?;
    }
    Ok(Readable { data, lines: recurrence(master).into_iter().map(str::to_owned).collect() })
}

impl Series {
    pub fn new(master: Event, stored_apart: Vec<Event>, defaults: &Defaults) -> Result<Self> {
        let (main, lines) = (event::read(&master, defaults)?, recurrence(&master));
        let mut data = match lines.is_empty() {
            true => SeriesData::new(main, None),
            false => SeriesData::repeating(main, &lines).map_err(|error| {
                Error::unsupported(format!(
                    "this series has {error}. Use scope this, or change it in Google Calendar itself"
                ))
            })?,
        };
        let mut exceptions = Vec::new();
        for stored in stored_apart {
            let original = original(&stored, &data.main.start, defaults)?;
            if data.rule.is_some() && data.is_due(&original) {
                except(&mut data, original.clone(), &stored, defaults)?;
            }
            exceptions.push((original, stored));
        }
        Ok(Self { master, exceptions, data })
    }
}

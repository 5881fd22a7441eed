//! Putting an event together from Graph's resource for it, which holds its edited occurrences.

use ical::series_data::{Item, SeriesData};
use jiff::civil::Date;
use model::{Error, ErrorKind, Result};

use super::client::{AS_STORED, AS_TEXT, Graph, linked};
use super::event::{self, BRIEF, DETAILS};
use super::wire::Event;
use super::{custom_zone, notes, recurrence};
use crate::net::Request;

use crate::provider::{Address, PROVISIONAL, Readable};

/// Graph gives notes either as text or as they are stored.
#[derive(Clone, Copy)]
enum Form {
    WholeWithText,
    StoredNotes,
}

/// An event as Graph has it.
pub struct Resources {
    pub master: Event,
    /// The same with nothing but its notes, as they are stored.
    formatted: Event,
}

impl Resources {
    /// Without the HTML notes, which only a write needs.
    pub fn plain(master: Event) -> Self {
        Self { master, formatted: Event::default() }
    }

    fn item(&self, stored: &Event) -> Result<Item> {
        let mut item = event::read(stored)?;
        let mut twins = std::iter::once(&self.formatted).chain(&self.formatted.exception_occurrences);
        twins.find(|twin| twin.id == stored.id).inspect(|twin| notes::keep_html(&mut item, &twin.body));
        Ok(item)
    }

    /// Without a rule, and so without the deleted occurrences.
    fn with_edited(&self) -> Result<SeriesData> {
        let mut data = SeriesData::new(self.item(&self.master)?, None);
        for stored in &self.master.exception_occurrences {
            let item = (!stored.is_cancelled).then(|| self.item(stored)).transpose()?;
            data.except(event::original(stored, &data.main.start)?, item);
        }
        Ok(data)
    }

    pub fn data(&self) -> Result<SeriesData> {
        let Some(pattern) = &self.master.recurrence else { return Ok(SeriesData::new(self.item(&self.master)?, None)) };
        if custom_zone::is_unnamed(&self.master) {
            return Err(Error::unsupported(
                "the times of this series fit no known time zone. Use scope this, or change it in Outlook itself",
            ));
        }
        let SeriesData { main, exceptions: edited, .. } = self.with_edited()?;
        let start = main.start.clone();
        let mut data = SeriesData::new(main, Some(recurrence::read(pattern, &start)?));

        let days =
            self.master.cancelled_occurrences.iter().filter_map(|id| id.rsplit('.').next()?.parse::<Date>().ok());
        let deleted = days.map(|day| (start.with_wall(day.to_datetime(start.wall().time())), None));
        for (original, item) in deleted.chain(edited.into_values().map(|edited| (edited.original, edited.item))) {
            if data.is_due(&original) {
                data.except(original, item);
            }
        }
        Ok(data)
    }
}

impl Graph {
    /// With a series' exceptions, which Graph gives only when asked by name.
    fn request_for(&self, address: Address<'_>, form: Form, is_series: bool) -> Request {
        let (members, prefer) = match form {
            Form::WholeWithText => (format!("{BRIEF},{DETAILS}"), AS_TEXT),
            Form::StoredNotes => ("id,body".to_owned(), AS_STORED),
        };
        let request = self.api.request("GET", &["me", "calendars", address.calendar, "events", address.key]);
        match is_series {
            true => request
                .query("$select", &format!("{members},cancelledOccurrences,exceptionOccurrences"))
                .query("$expand", "exceptionOccurrences"),
            false => request.query("$select", &members),
        }
        .header("Prefer", prefer)
    }

    pub(super) fn series_request(&self, address: Address<'_>) -> Request {
        self.request_for(address, Form::WholeWithText, true)
    }

    pub(super) fn fetch(&self, request: &Request, id: &str) -> Result<Option<Event>> {
        let Some(mut stored) = self.api.resource::<Event>(request, id)? else { return Ok(None) };
        if let Some(link) = stored.more_exceptions.take() {
            self.api.list_into(&mut stored.exception_occurrences, &linked(request, &link)?)?;
        }
        Ok(Some(stored))
    }

    pub(super) fn resources(&mut self, address: Address<'_>) -> Result<Option<Resources>> {
        if address.key.starts_with(PROVISIONAL) {
            return Ok(None);
        }
        let as_series = self.known.uid(address.key).is_some();
        let requests = [Form::WholeWithText, Form::StoredNotes].map(|form| self.request_for(address, form, as_series));
        self.api.prefetch(&requests);
        // It may have stopped repeating since it was listed.
        let found = self.fetch(&requests[0], address.key).inspect_err(|_| self.known.forget(address.key))?;
        let Some(mut master) = found else { return Ok(None) };
        if master.r#type == "seriesMaster" && !as_series {
            self.known.note(address.key, &master.uid);
            return self.resources(address);
        }
        let has_notes = std::iter::once(&master)
            .chain(&master.exception_occurrences)
            .any(|stored| !stored.body.content.trim().is_empty());
        let formatted = if has_notes { self.fetch(&requests[1], address.key)? } else { None };
        self.settle_zone(address, &mut master)?;
        Ok(Some(Resources { master, formatted: formatted.unwrap_or_default() }))
    }

    pub(super) fn settle_zone(&mut self, address: Address<'_>, master: &mut Event) -> Result<()> {
        if custom_zone::is_unnamed(master)
            && let Some(own) = self.infer_zone(address, master)?
        {
            self.assumed_zone = (event::own_zone(master).as_ref() != Some(&own)).then(|| own.clone());
            custom_zone::name_zone(master, &own);
        }
        Ok(())
    }

    pub(super) fn readable(&self, address: Address<'_>, resources: &Resources) -> Result<Readable> {
        match resources.data() {
            Err(error) if error.kind == ErrorKind::Unsupported && !resources.master.is_all_day => {
                let data = resources.with_edited()?;
                Ok(Readable { lines: self.listed_dates(address, &resources.master, &data.main.start)?, data })
            }
            other => other.map(|data| Readable { data, lines: Vec::new() }),
        }
    }
}

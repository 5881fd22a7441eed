//! Graph's side of the [`Driver`] contract. A key is the id of a single event or of a series.

use std::sync::Arc;

use ical::series_data::{Item, SeriesData};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::Uncopyable;
use model::{
    Attachment, BusyTimes, Calendar, CalendarId, Error, Event, Occurrence, Person, Query, Question, Reply,
    RequestContext, Restyle, Result, Slot, Warning, When, Window, zone,
};
use serde_json::{Value, json};

use super::client::{Graph, PAGE_SIZE};
use super::todo::ToDo;
use super::{event, notes, recurrence, wire};
use crate::net::Request;
use crate::net::api::{read, with_json};
use crate::net::json::{Fields, is_echo};
use crate::oauth::Permission;
use crate::provider::tasks::TaskDriver;
use crate::provider::{Address, Driver, Lister, PROVISIONAL, Readable, check_unchanged, faults, same_times};

fn pattern_of(data: &SeriesData) -> Result<Option<wire::Recurrence>> {
    let start = &data.main.start;
    data.rule.as_ref().map(|rule| recurrence::write(rule, start, event::zone_name(start)?)).transpose()
}

impl Graph {
    fn at(&self, method: &'static str, calendar: &CalendarId, id: &str) -> Request {
        self.under(method, calendar, &["events", id])
    }

    fn series(&mut self, address: Address<'_>) -> Result<(wire::Event, SeriesData)> {
        if !self.loaded.contains_key(address.key) {
            self.load(address)?;
        }
        self.loaded.get(address.key).cloned().ok_or_else(Error::changed_meanwhile)
    }

    /// The event itself, or one occurrence. That is fetched apart, since a change to any gives all a new version.
    fn target(&mut self, address: Address<'_>, original: Option<&When>) -> Result<wire::Event> {
        let (master, data) = self.series(address)?;
        let Some(original) = original else { return Ok(master) };
        let planned_on = data.at(original);
        let mut nearby = Vec::new();
        self.list_all(
            &mut nearby,
            &self.instances_around(address, planned_on.as_ref().map_or(original, |it| &it.start)),
        )?;
        let is_meant =
            |instance: &wire::Event| event::original(instance, original).is_ok_and(|due| due.slot() == original.slot());
        let is_its_own = |instance: &wire::Event| instance.series_master_id.as_ref() == Some(&master.id);
        let found = nearby.into_iter().filter(is_its_own).find(is_meant).ok_or_else(Error::changed_meanwhile)?;
        check_unchanged(&event::read(&found)?, planned_on.as_ref()).map(|()| found)
    }

    fn patch(&self, calendar: &CalendarId, stored: &wire::Event, changes: Fields) -> Result<wire::Event> {
        let id = &stored.id;
        self.api.patch(self.at("PATCH", calendar, id), &self.at("GET", calendar, id), stored, changes)
    }
}

impl Driver for Graph {
    fn tasks(&mut self, may_ask: bool) -> Result<Box<dyn TaskDriver + '_>> {
        match self.api.covers_tasks(may_ask)? {
            true => Ok(Box::new(ToDo { api: &self.api, users_zone: &self.users_zone })),
            false => Err(Permission::Tasks.lacking()),
        }
    }

    fn calendars(&mut self) -> Result<Vec<Calendar>> {
        self.calendar_list()
    }

    fn prepare(&mut self, calendars: &[CalendarId], question: &Question) {
        self.api.prefetch(&calendars.iter().flat_map(|id| self.first_requests(id, question)).collect::<Vec<_>>());
    }

    fn occurrences(&mut self, calendar: &CalendarId, window: &Window) -> Result<Vec<Occurrence>> {
        self.listed_occurrences(calendar, window)
    }

    fn keys_in(&mut self, calendar: &CalendarId, window: &Window) -> Result<Vec<Arc<str>>> {
        self.listed_keys(calendar, window)
    }

    fn search(&mut self, calendar: &CalendarId, query: &Query) -> Result<Vec<Occurrence>> {
        self.matches(calendar, query)
    }

    fn keys(&mut self, calendar: &CalendarId) -> Result<Vec<String>> {
        let all: Vec<wire::Event> =
            self.api.list(&self.under("GET", calendar, &["events"]).query("$select", "id").query("$top", PAGE_SIZE))?;
        Ok(all.iter().map(|stored| stored.id.clone()).collect())
    }

    fn load(&mut self, address: Address<'_>) -> Result<Option<SeriesData>> {
        self.loaded.remove(address.key);
        let Some(resources) = self.resources(address)? else { return Ok(None) };
        let data = resources.data()?;
        self.loaded.insert(address.key.to_owned(), (resources.master, data.clone()));
        Ok(Some(data))
    }

    fn load_readable(&mut self, address: Address<'_>) -> Result<Option<Readable>> {
        self.resources(address)?.map(|resources| self.readable(address, &resources)).transpose()
    }

    fn own_key(&mut self, address: Address<'_>, slot: Slot, day: &Window) -> Result<Option<String>> {
        Ok(self.listed_at(address, slot, day)?.map(|listed| listed.id))
    }

    fn event(
        &mut self,
        address: Address<'_>,
        slot: Option<Slot>,
        near: Option<Date>,
        viewer: &TimeZone,
    ) -> Result<Option<Event>> {
        let series = self.load(address);
        let has_files = matches!(&series, Ok(Some(it)) if it.main.extras.uncopyable.contains(&Uncopyable::Attachments));
        let mut event = self.event_of(series, address, slot, near, viewer)?;
        if let Some(event) = event.as_mut().filter(|_| has_files) {
            let request = self.under("GET", address.calendar, &["events", address.key, "attachments"]);
            let named = |file: wire::File| Attachment { name: file.name, url: String::new() };
            event.details.attachments =
                self.api.list(&request.query("$select", "name"))?.into_iter().map(named).collect();
        }
        Ok(event)
    }

    fn check(&mut self, _: &CalendarId, old: Option<&SeriesData>, new: &SeriesData) -> Result<()> {
        pattern_of(new)?;
        for item in new.items() {
            event::zone_name(&item.start)?;
            let reminders = &item.details.reminders;
            let is_known =
                |alike: fn(&Item, &Item) -> bool| old.is_none_or(|old| old.items().any(|old| alike(old, item)));
            let own = [
                (
                    item.extras.proposed_start.is_some() && !event::takes_proposals(item),
                    "a proposal for this meeting, since its organizer allows none. Say the time in comment",
                ),
                (reminders.len() > 1, "a second reminder. Give one"),
                (reminders.iter().any(|minutes| *minutes < 0), "a reminder after the start. Give minutes before it"),
                (
                    item.summary.title.encode_utf16().count() > 255,
                    "a title of over 255 characters. Move the rest to notes",
                ),
                (!(1601..4500).contains(&item.start.wall().year()), "dates before 1601 or after 4499"),
                (
                    item.start.is_date() != new.main.start.is_date(),
                    "all-day and timed occurrences in one series. Delete this one and create an event in its place",
                ),
                (
                    item.extras.conference.is_some()
                        && notes::html(item).is_none()
                        && !is_known(|old, new| new.details.notes.starts_with(&old.details.notes)),
                    "other notes in an online meeting, since they hold the way to join it. Use append_notes",
                ),
                (
                    item.extras.wants_conference && old.is_some() && item.extras.invitation.is_some(),
                    "an online meeting in someone else's invitation. Ask the organizer",
                ),
            ];
            faults::refuse_first(own.into_iter().chain(faults::of_meetings(old, new, item)))?;
        }
        faults::refuse_first([faults::skipped_start(old, new)])
    }

    fn settle_shade(&mut self, _: &CalendarId, _: bool, item: &mut Item) -> Result<()> {
        event::settle_shade(item)
    }

    fn remark(&self, _: &SeriesData, is_copy: bool) -> Option<String> {
        let name = zone::name(self.assumed_zone.as_ref().filter(|_| !is_copy)?);
        Some(format!("Microsoft does not name this series' time zone. It is taken to be {name}, which fits its times"))
    }

    fn can_update_series(&self, _: &SeriesData) -> bool {
        true
    }

    fn can_reschedule(&self, current: &SeriesData, _: &SeriesData) -> bool {
        current.main.extras.invitation.is_none()
    }

    fn has_written_nothing(&self) -> bool {
        !self.api.may_have_written()
    }

    fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings)
    }

    fn take_shortfall(&mut self) -> Option<String> {
        self.shortfall.take()
    }

    fn create(&mut self, address: Address<'_>, new: &SeriesData) -> Result<String> {
        // A restored event needs a new transaction id, or Graph would answer with the event that it made before.
        let transaction =
            address.key.strip_prefix(PROVISIONAL).map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
        let mut fields = event::changes(&wire::Event::default(), None, &new.main)?;
        fields.insert("recurrence".to_owned(), json!(pattern_of(new)?));
        fields.insert("transactionId".to_owned(), json!(transaction));
        let request = with_json(self.under("POST", address.calendar, &["events"]), fields);
        // Graph answers a transaction that it has seen with the event that it made then.
        let is_ours = |made: &wire::Event| made.transaction_id.as_ref() == Some(&transaction);
        let look_up = || {
            let again = self.api.get(&Request { repeatable: true, ..request.clone() })?;
            again.filter(is_ours).map(Some).ok_or_else(|| Error::unavailable("the server has not said what it made"))
        };
        Ok(self.api.write(&request, |response| read(response).filter(is_ours), look_up)?.id)
    }

    fn was_made_for(&mut self, address: Address<'_>, provisional: &str) -> Result<Option<bool>> {
        let Some(transaction) = provisional.strip_prefix(PROVISIONAL) else { return Ok(None) };
        let request = self.at("GET", address.calendar, address.key).query("$select", "id,transactionId");
        let stored = self.api.resource::<wire::Event>(&request, address.key)?;
        Ok(Some(stored.is_some_and(|stored| stored.transaction_id.as_deref() == Some(transaction))))
    }

    fn update(&mut self, address: Address<'_>, original: Option<&When>, old: &Item, new: &Item) -> Result<()> {
        let stored = self.target(address, original)?;
        self.patch(address.calendar, &stored, event::changes(&stored, Some(old), new)?).map(drop)
    }

    fn reschedule(&mut self, address: Address<'_>, old: &Item, new: &SeriesData) -> Result<()> {
        let (mut stored, current) = self.series(address)?;
        self.known.forget(address.key);
        let mut changes = event::changes(&stored, Some(old), &new.main)?;
        changes.insert("recurrence".to_owned(), json!(pattern_of(new)?));
        // New times clear the exceptions. If the times stay, a deleted occurrence comes back only if the recurrence is
        // removed and set again.
        let revives = current
            .exceptions
            .values()
            .any(|gone| gone.item.is_none() && new.is_due(&gone.original) && new.at(&gone.original).is_some());
        if revives && same_times(old, &new.main) {
            stored =
                self.patch(address.calendar, &stored, Fields::from_iter([("recurrence".to_owned(), Value::Null)]))?;
        }
        self.patch(address.calendar, &stored, changes).map(drop)
    }

    fn truncate(&mut self, address: Address<'_>, _: &When, new: &SeriesData) -> Result<()> {
        let stored = self.target(address, None)?;
        let shortened = json!(
            stored
                .recurrence
                .clone()
                .zip(pattern_of(new)?)
                .map(|(old, new)| wire::Recurrence { range: new.range, ..old })
        );
        self.patch(address.calendar, &stored, Fields::from_iter([("recurrence".to_owned(), shortened)])).map(drop)
    }

    /// Graph ignores If-Match on a delete, so an occurrence is read afresh just before it is removed.
    fn remove(&mut self, address: Address<'_>, original: Option<&When>) -> Result<()> {
        let stored = RequestContext::current().renewed().run(|| self.target(address, original))?;
        let id = &stored.id;
        self.api.delete(self.at("DELETE", address.calendar, id), &self.at("GET", address.calendar, id), &stored)
    }

    fn respond(&mut self, address: Address<'_>, original: Option<&When>, reply: Reply, along: &Item) -> Result<String> {
        let comment = along.extras.reply_comment.as_str();
        let stored = self.target(address, original)?;
        let action = match reply {
            Reply::Accepted => "accept",
            Reply::Tentative => "tentativelyAccept",
            Reply::Declined => "decline",
            Reply::Delegated => return Err(Error::unsupported("Microsoft 365 has no such reply")),
        };
        let id = &stored.id;
        let mut answer = json!({"sendResponse": stored.response_requested != Some(false)});
        if !comment.is_empty() {
            answer["comment"] = comment.into();
        }
        if let Some(start) = along.extras.proposed_start {
            let [start, end] = [start, zone::later(start, along.length.nominal())].map(event::in_utc);
            answer["proposedNewTime"] = json!({"start": start, "end": end});
        }
        let request = with_json(self.under("POST", address.calendar, &["events", id, action]), answer);
        // A declined event leaves the calendar.
        let look_up = || {
            let now = self.api.resource_for_certain::<wire::Event>(&self.at("GET", address.calendar, id), id)?;
            // A reply that was there before does not show that this one has arrived.
            if event::reply(&stored.response_status) == Some(reply) {
                return Err(Error::unavailable("Microsoft does not show whether it has sent the proposal"));
            }
            Ok((now.map_or(Some(Reply::Declined), |now| event::reply(&now.response_status)) == Some(reply))
                .then_some(()))
        };
        self.api.write(&request, |response| (response.status == 202).then_some(()), look_up)?;
        Ok(address.key.to_owned())
    }

    fn busy_times(&mut self, addresses: &[String], window: &Window) -> Result<Vec<BusyTimes>> {
        self.schedules(addresses, window)
    }

    fn people(&mut self, text: &str) -> Result<Vec<Person>> {
        self.relevant_people(text)
    }

    fn restyle_calendar(&mut self, calendar: &CalendarId, change: &Restyle) -> Result<()> {
        self.restyle(calendar, change)
    }

    fn add_calendar(&mut self, name: &str, _: Option<&CalendarId>) -> Result<CalendarId> {
        let request = with_json(self.api.request("POST", &["me", "calendars"]), json!({"name": name}));
        Ok(self.api.create(&request, |made: &wire::CalendarEntry| is_echo(&made.name, name))?.into())
    }

    fn remove_calendar(&mut self, calendar: &CalendarId) -> Result<()> {
        self.api.write_unchecked(&self.api.request("DELETE", &["me", "calendars", calendar]))
    }
}

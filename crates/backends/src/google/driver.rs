//! Google's side of the [`Driver`] contract. A key is the id of a single event or of a series.

use std::collections::HashSet;
use std::sync::Arc;

use ical::series_data::{Item, SeriesData};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{
    BusyTimes, Calendar, CalendarId, Error, ErrorKind, Event, Occurrence, Query, Question, Reply, RequestContext,
    Restyle, Result, Slot, Warning, When, Window,
};
use serde_json::json;

use super::client::{Google, id_of};
use super::series::{self, Series};
use super::tasks::GoogleTasks;
use super::{event, kinds, wire};
use crate::net::Request;
use crate::net::api::{Resource, read, with_json};
use crate::net::json::{Fields, is_echo};
use crate::oauth::Permission;
use crate::provider::tasks::TaskDriver;
use crate::provider::{Address, Driver, Lister, PROVISIONAL, Readable, check_unchanged, faults};

/// The pauses, in milliseconds, between checks on whether Google has made a Meet link.
const PAUSES_FOR_A_LINK: [u64; 4] = [200, 400, 800, 1_600];
const MAX_REMINDERS: usize = 5;
const MAX_REMINDER_MINUTES: i64 = 40_320;
/// Other clients report that Google cuts longer notes without an error.
const MAX_NOTES: usize = 8_192;

fn rule_line(data: &SeriesData) -> Option<String> {
    data.rule.clone().map(|rule| format!("RRULE:{}", rule.anchored(&data.main.start)))
}

/// Without these, Google would ignore attachments, the meeting link and a label. The last one also makes it remove a
/// label that `fields` lacks.
fn carrying(request: Request, fields: &Fields) -> Request {
    let request = request.query("conferenceDataVersion", "1").query("supportsAttachments", "true");
    if fields.contains_key("eventLabelId") { request.query("eventLabelVersion", "1") } else { request }
}

/// Tells Google whether to mail the guests. The user has agreed by now, and without mail they may never get the event.
fn mailing(request: Request, has_recipients: bool) -> Request {
    request.query("sendUpdates", if has_recipients { "all" } else { "none" })
}

impl Google {
    fn series(&mut self, address: Address<'_>) -> Result<Series> {
        if !self.loaded.contains_key(address.key) {
            self.load(address)?;
        }
        self.loaded.get(address.key).cloned().ok_or_else(Error::changed_meanwhile)
    }

    /// The event itself, or one occurrence as it is now.
    fn target(&mut self, address: Address<'_>, original: Option<&When>) -> Result<wire::Event> {
        let Series { master, exceptions, data } = self.series(address)?;
        let Some(original) = original else { return Ok(master) };
        if let Some((_, stored)) = exceptions.into_iter().find(|(other, _)| other.slot() == original.slot()) {
            return Ok(stored);
        }
        let request = self.instance(address.calendar, &master.id, original);
        let is_its_own = |found: &wire::Event| found.recurring_event_id.as_ref() == Some(&master.id);
        let found = self.api.list(&request)?.pop().filter(is_its_own).ok_or_else(Error::changed_meanwhile)?;
        check_unchanged(&event::read(&found, &self.defaults(address.calendar)?)?, data.at(original).as_ref())
            .map(|()| found)
    }

    fn patch(&self, calendar: &CalendarId, stored: &wire::Event, changes: Fields) -> Result<wire::Event> {
        let id = &stored.id;
        let request = mailing(carrying(self.at("PATCH", calendar, id), &changes), stored.tells_others(&changes));
        self.api.patch(request, &self.at("GET", calendar, id), stored, changes).map(|now| self.with_link(calendar, now))
    }

    /// Google may still be making the Meet link. The write has happened, whatever becomes of that.
    fn with_link(&self, calendar: &CalendarId, mut stored: wire::Event) -> wire::Event {
        for pause in PAUSES_FOR_A_LINK {
            if !stored.kept().is_ok_and(|kept| kept.conference().create_request.status.status_code == "pending") {
                break;
            }
            std::thread::sleep(model::limits::pause(pause));
            stored = RequestContext::current()
                .renewed()
                .run(|| self.stored(calendar, &stored.id))
                .ok()
                .flatten()
                .unwrap_or(stored);
        }
        stored
    }

    /// A deleted event may have lost its fields, so all are sent.
    fn undelete(&self, calendar: &CalendarId, stored: &wire::Event, new: &Item, rule: Option<String>) -> Result<()> {
        let mut fields = event::changes(stored, None, new, &self.defaults(calendar)?)?;
        fields.entry("status").or_insert(json!("confirmed"));
        fields.extend(rule.map(|line| ("recurrence".to_owned(), json!([line]))));
        self.patch(calendar, stored, fields).map(drop)
    }

    fn delete(&self, calendar: &CalendarId, stored: &wire::Event) -> Result<()> {
        let id = &stored.id;
        self.api.delete(
            mailing(self.at("DELETE", calendar, id), stored.has_guests()),
            &self.at("GET", calendar, id),
            stored,
        )
    }

    /// An edited occurrence that a new rule does not have may stay behind as an event of its own.
    fn remove_strays(&mut self, address: Address<'_>) -> Result<()> {
        if self.series(address)?.exceptions.is_empty() {
            return Ok(());
        }
        self.load(address)?;
        let Series { exceptions, data, .. } = self.series(address)?;
        let is_stray = |(original, stored): &&(When, wire::Event)| {
            !stored.is_deleted() && (data.rule.is_none() || !data.is_due(original))
        };
        exceptions.iter().filter(is_stray).try_for_each(|(_, stored)| self.delete(address.calendar, stored))
    }

    fn answer(&self, calendar: &CalendarId, stored: &wire::Event, reply: Reply, comment: &str) -> Result<()> {
        let own = stored
            .own_entry()
            .ok_or_else(|| Error::invalid("you are not among this event's attendees, so there is nothing to answer"))?;
        let mut entry = json!({"email": own.email, "responseStatus": event::reply_name(Some(reply))});
        if !comment.is_empty() {
            entry["comment"] = comment.into();
        }
        // In this form only the user's own entry is touched.
        let changes =
            Fields::from_iter([("attendeesOmitted".to_owned(), json!(true)), ("attendees".to_owned(), json!([entry]))]);
        if own.response_status == event::reply_name(Some(reply)) {
            Ok(())
        } else {
            self.patch(calendar, stored, changes).map(drop)
        }
    }
}

impl Driver for Google {
    fn tasks(&mut self, may_ask: bool) -> Result<Box<dyn TaskDriver + '_>> {
        if self.api.covers_tasks(may_ask)? {
            Ok(Box::new(GoogleTasks { api: &self.api, subtasks: &self.known.subtasks }))
        } else {
            Err(Permission::Tasks.lacking())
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
        let all: Vec<wire::Event> = self
            .api
            .list(&self.events(calendar).query("fields", "kind,nextPageToken,items(id,status,recurringEventId)"))?;
        let ids: HashSet<_> = all.iter().map(|stored| &stored.id).collect();
        let stands_alone = |stored: &&wire::Event| {
            !stored.is_deleted() && stored.recurring_event_id.as_ref().is_none_or(|series| !ids.contains(series))
        };
        Ok(all.iter().filter(stands_alone).map(|stored| stored.id.clone()).collect())
    }

    fn load(&mut self, address: Address<'_>) -> Result<Option<SeriesData>> {
        self.loaded.remove(address.key);
        let Some((master, exceptions)) = self.resources(address)? else { return Ok(None) };
        let series = Series::new(master, exceptions, &self.defaults(address.calendar)?)?;
        Ok(Some(self.loaded.entry(address.key.to_owned()).or_insert(series).data.clone()))
    }

    fn load_readable(&mut self, address: Address<'_>) -> Result<Option<Readable>> {
        let Some((master, exceptions)) = self.resources(address)? else { return Ok(None) };
        let defaults = self.defaults(address.calendar)?;
        match Series::new(master.clone(), exceptions.clone(), &defaults) {
            Err(error) if error.kind == ErrorKind::Unsupported => {
                series::readable(&master, exceptions.iter(), &defaults)
            }
            other => other.map(|series| Readable { data: series.data, lines: Vec::new() }),
        }
        .map(Some)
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
        self.event_of(series, address, slot, near, viewer)
    }

    fn check(&mut self, _: &CalendarId, old: Option<&SeriesData>, new: &SeriesData) -> Result<()> {
        kinds::check(old, new)?;
        for item in new.items() {
            event::zone_name(&item.start)?;
            let model::Details { reminders, url, notes, .. } = &item.details;
            let own = [
                (
                    notes.chars().count() > MAX_NOTES
                        && old.is_none_or(|old| old.items().all(|old| old.details.notes != *notes)),
                    "notes of over 8,192 characters. Shorten them",
                ),
                (reminders.len() > MAX_REMINDERS, "more than five reminders. Give fewer"),
                (
                    reminders.iter().any(|minutes| !(0..=MAX_REMINDER_MINUTES).contains(minutes)),
                    "a reminder after the start, or over four weeks before it. Give 0 to 40320 minutes",
                ),
                (
                    !url.is_empty() && !url.starts_with("https://") && !url.starts_with("http://"),
                    "a link that is not http or https. Put it in notes",
                ),
            ];
            faults::refuse_first(own.into_iter().chain(faults::of_meetings(old, new, item)))?;
        }
        faults::refuse_first([faults::skipped_start(old, new)])
    }

    fn settle_shade(&mut self, calendar: &CalendarId, is_new: bool, item: &mut Item) -> Result<()> {
        kinds::settle(item, is_new, self.defaults(calendar)?.is_main)
    }

    fn adapt(&mut self, calendar: &CalendarId, series: &mut SeriesData) -> Vec<String> {
        let dropped = series.items_mut().filter_map(|item| event::take_foreign_label(item, calendar)).count();
        let is_main = self.defaults(calendar).is_ok_and(|defaults| defaults.is_main);
        let plain = series.items_mut().map(|item| kinds::make_ordinary(item, is_main)).filter(|was| *was).count();
        let lost = [
            (dropped, "its label, which belongs to the calendar that it comes from"),
            (plain, "its kind, such as birthday or out of office, which Google has only in a main calendar"),
        ];
        lost.into_iter().filter(|(count, _)| *count > 0).map(|(_, what)| what.to_owned()).collect()
    }

    fn remark(&self, series: &SeriesData, is_copy: bool) -> Option<String> {
        let text = "the new event gets a Meet link of its own, since a link belongs to one event";
        let declines =
            "Google may decline the invitations that this event overlaps, and undo does not accept them again";
        let meet = (is_copy && event::has_meet(&series.main)).then_some(text);
        meet.or(kinds::declines_overlaps(&series.main).then_some(declines)).map(str::to_owned)
    }

    fn can_update_series(&self, _: &SeriesData) -> bool {
        true
    }

    fn can_reschedule(&self, _: &SeriesData, _: &SeriesData) -> bool {
        true
    }

    fn can_revive(&self) -> bool {
        true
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

    fn create(&mut self, Address { calendar, key }: Address<'_>, new: &SeriesData) -> Result<String> {
        // Google keeps a deleted event for a while. Bringing that back keeps its meeting link and its guests' replies.
        let is_restored = !key.starts_with(PROVISIONAL);
        if is_restored
            && new.main.extras.invitation.is_none()
            && let Some(deleted) = self.stored(calendar, key)?.filter(wire::Event::is_deleted)
            && (deleted.is_own() || deleted.recurring_event_id.is_some())
        {
            return self.undelete(calendar, &deleted, &new.main, rule_line(new)).map(|()| key.to_owned());
        }
        // Google does not free a deleted event's id, so one that cannot be undeleted needs a new id.
        let id = if is_restored { uuid::Uuid::new_v4().simple().to_string() } else { id_of(key) };
        let mut fields = event::changes(&wire::Event::default(), None, &new.main, &self.defaults(calendar)?)?;
        fields.insert("id".to_owned(), json!(id));
        fields.extend(rule_line(new).map(|line| ("recurrence".to_owned(), json!([line]))));
        let request = mailing(
            carrying(self.api.request("POST", &["calendars", calendar, "events"]), &fields),
            fields.contains_key("attendees"),
        );
        let accept = |response: &_| read::<wire::Event>(response).filter(|made| made.id == id);
        let look_up = || self.api.resource_for_certain(&self.at("GET", calendar, &id), &id);
        let made = self.api.write(&with_json(request, fields), accept, look_up)?;
        self.with_link(calendar, made);
        Ok(id)
    }

    fn was_made_for(&mut self, address: Address<'_>, provisional: &str) -> Result<Option<bool>> {
        Ok(provisional.starts_with(PROVISIONAL).then(|| address.key == id_of(provisional)))
    }

    fn update(&mut self, address: Address<'_>, original: Option<&When>, old: &Item, new: &Item) -> Result<()> {
        let stored = self.target(address, original)?;
        let changes = event::changes(&stored, Some(old), new, &self.defaults(address.calendar)?)?;
        self.patch(address.calendar, &stored, changes).map(drop)
    }

    fn revive(&mut self, address: Address<'_>, original: &When, new: &Item) -> Result<()> {
        let stored = self.target(address, Some(original))?;
        self.undelete(address.calendar, &stored, new, None)
    }

    fn reschedule(&mut self, address: Address<'_>, old: &Item, new: &SeriesData) -> Result<()> {
        let stored = self.target(address, None)?;
        let mut changes = event::changes(&stored, Some(old), &new.main, &self.defaults(address.calendar)?)?;
        // A series has to name its zone, which a single event need not.
        if stored.start.time_zone.is_none() && !new.main.start.is_date() {
            changes.extend(event::times(&new.main)?);
        }
        let lines = Vec::from_iter(rule_line(new));
        changes.extend(
            (stored.recurrence.as_deref().unwrap_or_default() != lines)
                .then(|| ("recurrence".to_owned(), json!(lines))),
        );
        self.patch(address.calendar, &stored, changes)?;
        self.remove_strays(address)
    }

    fn truncate(&mut self, address: Address<'_>, _: &When, new: &SeriesData) -> Result<()> {
        let stored = self.target(address, None)?;
        let others = stored.recurrence.iter().flatten().filter(|line| !line.to_uppercase().starts_with("RRULE"));
        let lines = rule_line(new).into_iter().chain(others.cloned()).collect();
        self.patch(address.calendar, &stored, Fields::from_iter([("recurrence".to_owned(), lines)]))?;
        self.remove_strays(address)
    }

    fn relocate(&mut self, Address { calendar, key }: Address<'_>, to: &CalendarId) -> Result<()> {
        let known =
            self.loaded.remove(key).map_or_else(|| self.stored(calendar, key), |series| Ok(Some(series.master)))?;
        let version = known.ok_or_else(Error::changed_meanwhile)?.etag;
        let request = self.api.request("POST", &["calendars", calendar, "events", key, "move"]);
        let request = request.query("destination", to).header("If-Match", version);
        let has_arrived = |now: &wire::Event| !now.is_deleted() && now.is_own();
        let look_up = || Ok(self.api.resource_for_certain(&self.at("GET", to, key), key)?.filter(has_arrived));
        let accept = |response: &_| read::<wire::Event>(response).filter(|moved| moved.id == key);
        self.api.write(&Request { body: Some(Vec::new()), ..mailing(request, false) }, accept, look_up).map(drop)
    }

    fn remove(&mut self, address: Address<'_>, original: Option<&When>) -> Result<()> {
        let stored = self.target(address, original)?;
        self.delete(address.calendar, &stored)
    }

    fn respond(&mut self, address: Address<'_>, original: Option<&When>, reply: Reply, along: &Item) -> Result<String> {
        let comment = along.extras.reply_comment.as_str();
        let stored = self.target(address, original)?;
        self.answer(address.calendar, &stored, reply, comment)?;
        if original.is_none() && self.loaded.remove(address.key).is_some_and(|before| !before.exceptions.is_empty()) {
            let exceptions = self.series(address)?.exceptions.into_iter().map(|(_, stored)| stored);
            for stored in exceptions.filter(|stored| !stored.is_deleted() && stored.own_entry().is_some()) {
                self.answer(address.calendar, &stored, reply, "")?;
            }
        }
        Ok(address.key.to_owned())
    }

    fn busy_times(&mut self, addresses: &[String], window: &Window) -> Result<Vec<BusyTimes>> {
        self.free_busy(addresses, window)
    }

    fn restyle_calendar(&mut self, calendar: &CalendarId, change: &Restyle) -> Result<()> {
        self.restyle(calendar, change)
    }

    fn add_calendar(&mut self, name: &str, _: Option<&CalendarId>) -> Result<CalendarId> {
        let request = with_json(self.api.request("POST", &["calendars"]), json!({"summary": name}));
        Ok(self.api.create(&request, |made: &wire::CalendarEntry| is_echo(&made.summary, name))?.into())
    }

    fn remove_calendar(&mut self, calendar: &CalendarId) -> Result<()> {
        self.api.write_unchecked(&self.api.request("DELETE", &["calendars", calendar]))
    }
}

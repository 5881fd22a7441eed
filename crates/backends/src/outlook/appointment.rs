//! Reading and writing one `AppointmentItem`.

use ical::extras::{Extras, Invitation, ShowAs};
use ical::series_data::Item;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use model::Uncopyable;
use model::{Availability, Details, Error, Length, Reply, Result, Status, Summary, When, zone};

use super::automation::Object;
use super::outbox::Outbox;
use super::{custom_zone, formatting, people};
use crate::provider::{same_attendees, same_times};

/// By `OlBusyStatus`.
const SHADES: [(i32, ShowAs); 3] =
    [(1, ShowAs::Tentative), (3, ShowAs::OutOfOffice), (WORKING_ELSEWHERE, ShowAs::WorkingElsewhere)];
const FREE: i32 = 0;
const BUSY: i32 = 2;
const WORKING_ELSEWHERE: i32 = 4;

/// The bits of `OlMeetingStatus`.
const MEETING: i32 = 1;
const RECEIVED: i32 = 2;
const CANCELLED: i32 = 4;

const PRIVATE: i32 = 2;

/// Which of these stands between categories depends on the region. Neither may be part of a name.
pub const LIST_SEPARATORS: [char; 2] = [',', ';'];

/// Outlook's zones, and the one that this computer is in.
pub struct Zones {
    pub collection: Object,
    pub local_id: String,
    pub local: TimeZone,
}

impl Zones {
    pub fn new(application: &Object) -> Result<Self> {
        let collection = application.object("TimeZones")?;
        let local_id = collection.object("CurrentTimeZone")?.text("ID")?;
        Ok(Self { local: zone::windows(&local_id).unwrap_or_else(TimeZone::system), local_id, collection })
    }

    pub fn id_for(&self, start: &When) -> Result<&str> {
        let own = start.zone().unwrap_or(&self.local);
        let from = start.instant(own);
        let id =
            if zone::agree(own, &self.local, from) { Some(&*self.local_id) } else { zone::windows_name(own, from) };
        id.ok_or_else(|| {
            Error::unsupported(format!("the time zone {}, which Windows lacks. Use a nearby one", zone::name(own)))
        })
    }
}

/// The fields that a list shows, from an item or a table row. None of them triggers Outlook's security prompt.
pub struct Outline {
    pub start: When,
    pub end: When,
    pub subject: String,
    pub location: String,
    pub meeting_status: i32,
    pub response_status: i32,
    pub busy_status: i32,
    pub sensitivity: i32,
}

/// `None` if the zone in `member` is like none that is known.
fn zone_in(appointment: &Object, member: &str, zones: &Zones) -> Result<Option<TimeZone>> {
    let Some(own) = appointment.optional(member, &[])? else { return Ok(Some(zones.local.clone())) };
    zone::windows(&own.text("ID")?).map_or_else(|| custom_zone::known_as(&own, &zones.local), |named| Ok(Some(named)))
}

/// The times of a single appointment are right in any zone, while a series has to be expanded in its own.
pub fn zone_of(appointment: &Object, zones: &Zones) -> Result<TimeZone> {
    match zone_in(appointment, "StartTimeZone", zones)? {
        None if appointment.flag("IsRecurring")? => Err(Error::unsupported(
            "this series has a time zone of its own that is like no known one. Give it a usual zone in Outlook",
        )),
        known => Ok(known.unwrap_or(TimeZone::UTC)),
    }
}

/// Its start and end: on the clock of `zone`, or without one as days.
pub fn times(appointment: &Object, zone: Option<&TimeZone>) -> Result<(When, When)> {
    let Some(own) = zone else {
        return Ok((When::Date(appointment.date("Start")?.date()), When::Date(appointment.date("End")?.date())));
    };
    let at = |member| Ok::<_, Error>(When::at(zone::instant(appointment.date(member)?, &TimeZone::UTC), own));
    Ok((at("StartUTC")?, at("EndUTC")?))
}

pub fn length(start: &When, end: &When) -> Length {
    let length = Length::between(start, end);
    if start.is_date() { length.whole_days() } else { length }
}

pub fn summary(appointment: &Object, zones: &Zones) -> Result<Item> {
    let zone = if appointment.flag("AllDayEvent")? { None } else { Some(zone_of(appointment, zones)?) };
    let ((start, end), meeting_status) = (times(appointment, zone.as_ref())?, appointment.number("MeetingStatus")?);
    Ok(item(Outline {
        start,
        end,
        subject: appointment.text("Subject")?,
        location: appointment.text("Location")?,
        meeting_status,
        response_status: if meeting_status & RECEIVED == 0 { 0 } else { appointment.number("ResponseStatus")? },
        busy_status: appointment.number("BusyStatus")?,
        sensitivity: appointment.number("Sensitivity")?,
    }))
}

pub fn item(outline: Outline) -> Item {
    let Outline { start, end, meeting_status: meeting, busy_status: busy, .. } = outline;
    let is_invitation = meeting & RECEIVED != 0;
    let my_reply = if is_invitation { people::reply(outline.response_status) } else { None };
    let extras = Extras {
        invitation: is_invitation.then_some(Invitation { reply: my_reply }),
        show_as: SHADES.into_iter().find_map(|(status, shade)| (status == busy).then_some(shade)),
        ..Extras::default()
    };
    let status = match my_reply {
        _ if meeting & CANCELLED != 0 => Status::Cancelled,
        Some(Reply::Declined) => Status::Declined,
        Some(Reply::Tentative) => Status::Tentative,
        _ if busy == 1 => Status::Tentative,
        _ => Status::Confirmed,
    };
    let summary = Summary {
        title: outline.subject.trim().to_owned(),
        location: outline.location.trim().to_owned(),
        status,
        availability: Some(if matches!(busy, FREE | WORKING_ELSEWHERE) {
            Availability::Free
        } else {
            Availability::Busy
        }),
        private: outline.sensitivity != 0,
        kind: extras.show_as.and_then(ShowAs::kind),
        ..Summary::default()
    };
    Item { length: length(&start, &end), start, summary, details: Details::default(), extras }
}

/// Everything, guarded properties too.
pub fn read(appointment: &Object, zones: &Zones) -> Result<Item> {
    let mut item = summary(appointment, zones)?;
    // Outlook adds a space and a line break to what it is given.
    item.details.notes = appointment.text("Body")?.replace("\r\n", "\n").trim_end().to_owned();
    if !item.details.notes.is_empty() && formatting::is_formatted(appointment) {
        item.extras.uncopyable.insert(Uncopyable::FormattedNotes);
    }
    if appointment.flag("ReminderSet")? {
        item.details.reminders.push(appointment.number("ReminderMinutesBeforeStart")?.into());
    }
    if appointment.number("MeetingStatus")? & MEETING != 0 {
        let people = people::read(appointment)?;
        item.details.organizer = people.organizer;
        item.details.attendees = people.attendees.into_iter().map(|(_, attendee)| attendee).collect();
    }
    for file in appointment.object("Attachments")?.members()? {
        item.extras.uncopyable.insert(Uncopyable::Attachments);
        // An embedded object has no name to give.
        let name = file.text("DisplayName").unwrap_or_else(|_| "(no name)".to_owned());
        item.details.attachments.push(model::Attachment { name, url: String::new() });
    }
    item.extras.categories = categories(&appointment.text("Categories")?);
    if !item.start.is_date() && !appointment.flag("IsRecurring")? {
        let end = item.start.clone().in_zone(zone_in(appointment, "EndTimeZone", zones)?.as_ref());
        item.details.end_zone = item.start.other_zone_of(&end);
    }
    Ok(item)
}

pub fn categories(list: &str) -> Vec<String> {
    list.split(LIST_SEPARATORS).map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// Sets the fields, other than times, in which `new` differs from `old`; on a new appointment, all.
pub fn write_fields(appointment: &Object, old: Option<&Item>, new: &Item, list_separator: char) -> Result<()> {
    let texts = |item: &Item| {
        let categories = item.extras.categories.join(&format!("{list_separator} "));
        [
            item.summary.title.clone(),
            item.summary.location.clone(),
            item.details.notes.replace('\n', "\r\n"),
            categories,
        ]
    };
    for ((member, before), after) in ["Subject", "Location", "Body", "Categories"]
        .into_iter()
        .zip(old.map(texts).unwrap_or_default())
        .zip(texts(new))
    {
        if before != after {
            appointment.put(member, after)?;
        }
    }
    // Switching to or from all-day makes Outlook choose a status and a reminder of its own.
    let old_of_same_kind = old.filter(|old| old.start.is_date() == new.start.is_date());
    if old_of_same_kind.is_none_or(|old| old.is_busy() != new.is_busy() || old.extras.show_as != new.extras.show_as) {
        let exact =
            SHADES.into_iter().find_map(|(status, shade)| (Some(shade) == new.extras.show_as).then_some(status));
        let agrees = |status: &i32| matches!(*status, FREE | WORKING_ELSEWHERE) != new.is_busy();
        appointment.put("BusyStatus", exact.filter(agrees).unwrap_or(if new.is_busy() { BUSY } else { FREE }))?;
    }
    if old_of_same_kind.is_none_or(|old| old.details.reminders != new.details.reminders) {
        appointment.put("ReminderSet", !new.details.reminders.is_empty())?;
        new.details
            .reminders
            .iter()
            .try_for_each(|minutes| appointment.put("ReminderMinutesBeforeStart", *minutes as i32))?;
    }
    if old.is_some_and(|old| old.summary.private) != new.summary.private {
        appointment.put("Sensitivity", if new.summary.private { PRIVATE } else { 0 })?;
    }
    // A copy of someone else's meeting must not invite anybody.
    let attendees_differ = old.map_or(!new.details.attendees.is_empty(), |old| !same_attendees(old, new));
    if attendees_differ && new.extras.invitation.is_none() {
        appointment.put("MeetingStatus", MEETING)?;
        people::set_attendees(appointment, &new.details.attendees)?;
    }
    Ok(())
}

/// For a single appointment or one occurrence; a series' times are its pattern's.
pub fn write_times(appointment: &Object, old: Option<&Item>, new: &Item, zones: &Zones) -> Result<()> {
    if old.is_some_and(|old| same_times(old, new)) {
        return Ok(());
    }
    // The zone comes first, since changing it moves the times.
    let ids_of = |item: &Item| {
        let landing = item.start.clone().in_zone(item.details.end_zone.as_ref());
        Ok::<_, Error>([zones.id_for(&item.start)?, zones.id_for(&landing)?])
    };
    let ids = ids_of(new)?;
    if old.is_none_or(|old| ids_of(old).ok() != Some(ids)) {
        for (member, id) in ["StartTimeZone", "EndTimeZone"].into_iter().zip(ids) {
            appointment.put(member, zones.collection.object_with("Item", &[id.into()])?)?;
        }
    }
    appointment.put("AllDayEvent", new.start.is_date())?;
    let end = new.start.plus(new.length);
    let in_utc = |when: &When| -> DateTime { TimeZone::UTC.to_datetime(when.instant(&zones.local)) };
    let times = if new.start.is_date() {
        [("Start", new.start.wall()), ("End", end.wall())]
    } else {
        [("StartUTC", in_utc(&new.start)), ("EndUTC", in_utc(&end))]
    };
    times.into_iter().try_for_each(|(member, time)| appointment.put(member, time))
}

fn has_guests(appointment: &Object) -> Result<bool> {
    let is_own_meeting = appointment.number("MeetingStatus")? & (MEETING | RECEIVED) == MEETING;
    Ok(is_own_meeting && !people::read(appointment)?.attendees.is_empty())
}

/// Saves, and sends the invitation or the update if it is the user's own meeting. Returns the entry id.
pub fn save(appointment: &Object, outbox: &Outbox) -> Result<String> {
    let is_for_guests = has_guests(appointment)? && appointment.number("MeetingStatus")? & CANCELLED == 0;
    appointment.run("Save")?;
    // A sent item cannot be read any more.
    let id = appointment.text("EntryID")?;
    if is_for_guests {
        outbox.send(appointment)?;
    }
    Ok(id)
}

/// Deleting alone would leave the meeting in the attendees' calendars.
pub fn delete(appointment: &Object, outbox: &Outbox) -> Result<()> {
    if has_guests(appointment)? {
        appointment.put("MeetingStatus", MEETING | CANCELLED)?;
        appointment.run("Save")?;
        outbox.send(appointment)?;
    }
    appointment.run("Delete")
}

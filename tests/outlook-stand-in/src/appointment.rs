//! `AppointmentItem`. Each reference is a working copy: it sees no later change, and stores nothing until it is saved.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use backends::outlook::automation::{Fault, Invocation, Value};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use crate::pattern::PatternRef;
use crate::session::{FolderRef, time_zone};
use crate::{
    Fields, ME, Member, Pattern, Recipient, Record, Reply, State, Stored, TRASH, World, give, object, refuse, unknown,
    zone,
};

pub struct WorkingCopy {
    /// Empty until it is saved.
    id: String,
    /// For an occurrence, `fields` are its own.
    pub stored: Stored,
    day: Option<Date>,
}

#[derive(Clone)]
pub struct Appointment(pub Rc<RefCell<WorkingCopy>>);

impl Appointment {
    pub fn stored(id: &str, stored: &Stored, day: Option<Date>) -> Self {
        let fields = day.and_then(|day| stored.occurrence(day)).unwrap_or(stored.fields.clone());
        Self(Rc::new(RefCell::new(WorkingCopy { id: id.to_owned(), stored: Stored { fields, ..stored.clone() }, day })))
    }

    pub fn copy(&self) -> (String, Stored) {
        let copy = self.0.borrow();
        (copy.id.clone(), copy.stored.clone())
    }

    fn save(&self, world: &World) -> Reply {
        let WorkingCopy { id, stored, day } = &mut *self.0.borrow_mut();
        if let Some(day) = *day {
            let series = world.state.borrow().items[id].clone();
            let days: Vec<_> =
                series.pattern.as_ref().unwrap().days().take_while(|other| other.year() <= day.year() + 2).collect();
            let date_of = |fields: &Fields| zone(&series.fields.zone).to_datetime(fields.start).date();
            let is_passed = |other: &Date| {
                series
                    .occurrence(*other)
                    .is_some_and(|neighbour| date_of(&neighbour).cmp(&date_of(&stored.fields)) != other.cmp(&day))
            };
            if days.iter().filter(|other| **other != day).any(is_passed) {
                return refuse(
                    "Cannot reschedule an occurrence of the recurring appointment if it skips over a later occurrence.",
                );
            }
            world.change(|state| state.items.get_mut(id).unwrap().exceptions.insert(day, Some(stored.fields.clone())));
            return Ok(Value::Empty);
        }
        if let Some(first) = stored.pattern.as_ref().map(|pattern| pattern.days().next()) {
            let Some(first) = first else { return refuse("The recurrence pattern is not valid.") };
            stored.fields = stored.plain_occurrence(first);
        }
        if id.is_empty() {
            *id = world.change(State::new_id);
        }
        world.change(|state| state.items.insert(id.clone(), stored.clone()));
        Ok(Value::Empty)
    }

    fn delete(&self, world: &World) {
        let copy = self.0.borrow();
        world.change(|state| {
            let Some(stored) = state.items.get_mut(&copy.id) else { return };
            match copy.day {
                Some(day) => drop(stored.exceptions.insert(day, None)),
                None => stored.folder = TRASH.to_owned(),
            }
        });
    }

    fn send(&self, world: &World) -> Reply {
        world.guard("Send")?;
        let fields = self.copy().1.fields;
        let kind = match fields.numbers["MeetingStatus"] {
            1 => "request",
            5 => "cancel",
            _ => return refuse("Only the organizer of a meeting can send it."),
        };
        world.change(|state| {
            state.sent.extend(fields.recipients.iter().map(|recipient| format!("{kind} {}", recipient.address)))
        });
        self.save(world)
    }

    fn respond(&self, world: &Rc<World>, response: i32) -> Reply {
        world.guard("Respond")?;
        if self.copy().1.fields.numbers["MeetingStatus"] != 3 {
            return refuse("This is not a meeting request.");
        }
        if response == 4 {
            self.delete(world);
        } else {
            let mut copy = self.0.borrow_mut();
            let Stored { fields, exceptions, .. } = &mut copy.stored;
            for fields in std::iter::once(fields).chain(exceptions.values_mut().flatten()) {
                fields
                    .numbers
                    .extend([("ResponseStatus".to_owned(), response), ("BusyStatus".to_owned(), response - 1)]);
            }
            if copy.day.is_none() {
                world.change(|state| state.items.remove(&std::mem::take(&mut copy.id)));
            }
            drop(copy);
            self.save(world)?;
        }
        give(world, Response(format!("reply {response} {}", self.copy().1.fields.organizer)))
    }
}

impl Member for Appointment {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        let ((id, stored), day) = (self.copy(), self.0.borrow().day);
        let fields = &stored.fields;
        if matches!(member, "Body" | "Recipients" | "GetOrganizer") {
            world.guard(member)?;
        }
        Ok(match (member, arguments) {
            (_, []) if fields.texts.contains_key(member) => fields.texts[member].clone().into(),
            (_, []) if fields.numbers.contains_key(member) => fields.numbers[member].into(),
            ("Class", []) => 26.into(),
            ("EntryID", []) => id.into(),
            ("AllDayEvent", []) => fields.all_day.into(),
            ("ReminderSet", []) => fields.reminder_set.into(),
            ("IsRecurring", []) => stored.pattern.is_some().into(),
            ("RecurrenceState", []) => day
                .map_or(stored.pattern.is_some().into(), |day| 2 + i32::from(stored.exceptions.contains_key(&day)))
                .into(),
            ("Start", []) => world.state.borrow().local(fields.start).into(),
            ("End", []) => world.state.borrow().local(fields.end).into(),
            ("StartUTC", []) => TimeZone::UTC.to_datetime(fields.start).into(),
            ("EndUTC", []) => TimeZone::UTC.to_datetime(fields.end).into(),
            ("StartTimeZone", []) => return time_zone(world, &fields.zone),
            ("Attachments", []) => return give(world, Record(vec![("Count", fields.attachments.into())])),
            ("Recipients", []) => return give(world, Recipients(self.clone())),
            ("GetOrganizer", []) => return give(world, address_entry(world, "", &fields.organizer)),
            ("Parent", []) if day.is_some() => {
                return give(world, Self::stored(&id, &world.state.borrow().items[&id], None));
            }
            ("Parent", []) => return give(world, FolderRef(stored.folder)),
            ("Save", []) => return self.save(world),
            ("Send", []) => return self.send(world),
            ("Respond", [Value::Number(response @ 2..=4), Value::Flag(true)]) => return self.respond(world, *response),
            ("Delete", []) => {
                self.delete(world);
                Value::Empty
            }
            ("ClearRecurrencePattern", []) if day.is_none() => {
                self.0.borrow_mut().stored = Stored { pattern: None, exceptions: Default::default(), ..stored };
                Value::Empty
            }
            ("GetRecurrencePattern", []) if day.is_none() => {
                // Asking a single appointment makes it repeat weekly.
                let start = zone(&fields.zone).to_datetime(fields.start);
                let (weekdays, minutes) = (
                    1 << start.weekday().to_sunday_zero_offset(),
                    fields.start.duration_until(fields.end).as_mins() as i32,
                );
                let weekly = Pattern {
                    kind: 1,
                    interval: 1,
                    weekdays,
                    first: start.date(),
                    time: start.time(),
                    minutes,
                    ..Pattern::default()
                };
                self.0.borrow_mut().stored.pattern.get_or_insert(weekly);
                return give(
                    world,
                    PatternRef { master: self.clone(), stage: Cell::new(if stored.pattern.is_some() { 2 } else { 0 }) },
                );
            }
            _ => return Err(unknown(member)),
        })
    }

    fn put(&self, world: &Rc<World>, member: &str, value: &Value) -> Result<(), Fault> {
        let mut copy = self.0.borrow_mut();
        let is_time = member.starts_with("Start") || member.starts_with("End") || member == "AllDayEvent";
        if is_time && copy.stored.pattern.is_some() && copy.day.is_none() {
            return refuse("The object does not support this method.");
        }
        if member == "Sensitivity" && copy.day.is_some() {
            return refuse("You cannot change the sensitivity of one occurrence.");
        }
        let (fields, local) = (&mut copy.stored.fields, zone(&world.state.borrow().zone));
        let instant =
            |time| if member.ends_with("UTC") { TimeZone::UTC } else { local.clone() }.to_timestamp(time).unwrap();
        let move_to = |fields: &mut Fields, start: Timestamp| {
            (fields.start, fields.end) = (start, start + fields.start.duration_until(fields.end))
        };
        match (member, value) {
            ("Body", Value::Text(text)) => drop(fields.texts.insert(member.to_owned(), format!("{text} \r\n"))),
            (_, Value::Text(text)) if fields.texts.contains_key(member) => {
                drop(fields.texts.insert(member.to_owned(), text.chars().take(255).collect()))
            }
            (_, Value::Number(number @ 0..)) if fields.numbers.contains_key(member) && member != "ResponseStatus" => {
                fields.numbers.insert(member.to_owned(), *number);
            }
            ("ReminderSet", Value::Flag(set)) => fields.reminder_set = *set,
            ("Start" | "StartUTC", Value::Date(time)) => move_to(fields, instant(*time)),
            ("End" | "EndUTC", Value::Date(time)) if instant(*time) >= fields.start => fields.end = instant(*time),
            ("AllDayEvent", Value::Flag(all_day)) if *all_day == fields.all_day => {}
            ("AllDayEvent", Value::Flag(all_day)) => {
                let midnight = local.to_datetime(fields.start).date().to_datetime(Time::midnight());
                move_to(fields, local.to_timestamp(midnight).unwrap());
                fields.all_day = *all_day;
                fields.numbers.extend([
                    ("BusyStatus".to_owned(), if *all_day { 0 } else { 2 }),
                    ("ReminderMinutesBeforeStart".to_owned(), 1080),
                ]);
            }
            ("EndTimeZone", Value::Object(_)) => {}
            ("StartTimeZone", Value::Object(new)) => {
                // Rejections are for calls from outside.
                let id = std::iter::repeat_with(|| new.0.invoke("ID", Invocation::Call, &[])).find_map(Result::ok);
                let Some(Value::Text(id)) = id else { return Err(unknown(member)) };
                move_to(fields, zone(&id).to_timestamp(zone(&fields.zone).to_datetime(fields.start)).unwrap());
                fields.zone = id;
            }
            _ => return Err(unknown(member)),
        }
        Ok(())
    }
}

/// Everyone at example.org is in the same Exchange organization, and so has an X.500 address.
fn address_entry(world: &Rc<World>, name: &str, address: &str) -> Record {
    let user =
        address.ends_with("@example.org").then(|| object(world, Record(vec![("PrimarySmtpAddress", address.into())])));
    let shown = if user.is_some() { "/o=ExchangeLabs/cn=Recipients/cn=0a1b" } else { address };
    let name = if name.is_empty() { address } else { name };
    Record(vec![
        ("Name", name.into()),
        ("Address", shown.into()),
        ("GetExchangeUser", user.map_or(Value::Empty, Value::from)),
    ])
}

/// The organizer is the first of them.
struct Recipients(Appointment);

impl Member for Recipients {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        let mut copy = self.0.0.borrow_mut();
        let Fields { recipients, organizer, .. } = &mut copy.stored.fields;
        let count = recipients.len() as i32 + 1;
        let (index, recipient) = match (member, arguments) {
            ("Count", []) => return Ok(count.into()),
            ("ResolveAll", []) => return Ok(recipients.iter().all(|recipient| recipient.address.contains('@')).into()),
            ("Remove", [Value::Number(index @ 2..)]) if *index <= count && organizer == ME => {
                recipients.remove(*index as usize - 2);
                return Ok(Value::Empty);
            }
            ("Item", [Value::Number(1)]) => {
                (None, Recipient { name: String::new(), address: organizer.clone(), kind: 1, response: 1 })
            }
            ("Item", [Value::Number(index @ 2..)]) if *index <= count => {
                (Some(*index as usize - 2), recipients[*index as usize - 2].clone())
            }
            ("Add", [Value::Text(text)]) if !text.contains(';') => {
                let (name, address) =
                    text.strip_suffix('>').and_then(|rest| rest.split_once(" <")).unwrap_or(("", text));
                recipients.push(Recipient { name: name.to_owned(), address: address.to_owned(), kind: 1, response: 0 });
                (Some(recipients.len() - 1), recipients[recipients.len() - 1].clone())
            }
            _ => return Err(unknown(member)),
        };
        let mut values = address_entry(world, &recipient.name, &recipient.address);
        let entry = object(world, address_entry(world, &recipient.name, &recipient.address));
        values.0.extend([
            ("Type", recipient.kind.into()),
            ("MeetingResponseStatus", recipient.response.into()),
            ("AddressEntry", entry.into()),
        ]);
        give(world, RecipientRef { meeting: self.0.clone(), index, values })
    }
}

struct RecipientRef {
    meeting: Appointment,
    index: Option<usize>,
    values: Record,
}

impl Member for RecipientRef {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        self.values.get(world, member, arguments)
    }

    fn put(&self, _: &Rc<World>, member: &str, value: &Value) -> Result<(), Fault> {
        let ("Type", Value::Number(kind @ 1..=3), Some(index)) = (member, value, self.index) else {
            return Err(unknown(member));
        };
        self.meeting.0.borrow_mut().stored.fields.recipients[index].kind = *kind;
        Ok(())
    }
}

/// A reply reaches the organizer only when it is sent.
struct Response(String);

impl Member for Response {
    fn get(&self, world: &Rc<World>, member: &str, _: &[Value]) -> Reply {
        if member != "Send" {
            return Err(unknown(member));
        }
        world.change(|state| state.sent.push(self.0.clone()));
        Ok(Value::Empty)
    }
}

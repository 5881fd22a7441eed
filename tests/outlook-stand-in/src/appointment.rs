//! `AppointmentItem`. Each reference is a working copy: it sees no later change, and stores nothing until it is saved.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use backends::outlook::automation::{Fault, Value};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use crate::dispatch::inside;
use crate::folders::FolderRef;
use crate::outbox::Response;
use crate::pattern::PatternRef;
use crate::people::{Person, Recipients};
use crate::properties::{Accessor, Item, Property};
use crate::session::not_found;
use crate::task::TaskRef;
use crate::time_zones::Zone;
use crate::{
    BodyKind, Class, Fields, List, Member, Pattern, Record, Reply, State, Stored, TRASH, World, fail, give, object,
    refuse, rtf, unknown, zone,
};

pub struct WorkingCopy {
    /// Empty until it is saved.
    id: String,
    /// For an occurrence, `fields` are its own.
    pub stored: Stored,
    day: Option<Date>,
}

impl WorkingCopy {
    pub fn item(&self) -> Item<'_> {
        Item { id: &self.id, stored: &self.stored, fields: &self.stored.fields }
    }
}

/// A stored item, or its occurrence on `day`. A calendar can hold items of other classes too.
pub fn open(world: &Rc<World>, id: &str, day: Option<Date>) -> Reply {
    let state = world.state.borrow();
    let stored = state.items.get(id).ok_or_else(not_found)?;
    if stored.task.is_some() {
        return give(world, TaskRef::stored(id, stored));
    }
    if stored.is_mail {
        let subject = stored.fields.texts["Subject"].clone().into();
        let values = vec![("EntryID", id.into()), ("MessageClass", "IPM.Note".into()), ("Subject", subject)];
        return give(world, Record(Class::Mail, values));
    }
    give(world, Appointment::stored(id, stored, day))
}

pub fn attachments(world: &Rc<World>, fields: &Fields) -> Reply {
    let attachment = |index: usize| {
        let name = fields.attachment_names.get(index).cloned().unwrap_or_else(|| format!("file{}.txt", index + 1));
        object(world, Record(Class::Attachment, vec![("FileName", name.clone().into()), ("DisplayName", name.into())]))
    };
    give(world, List(Class::Attachments, (0..fields.attachments as usize).map(attachment).collect()))
}

#[derive(Clone)]
pub struct Appointment(pub Rc<RefCell<WorkingCopy>>);

impl Appointment {
    pub fn stored(id: &str, stored: &Stored, day: Option<Date>) -> Self {
        let fields = day.and_then(|day| stored.occurrence(day)).unwrap_or(stored.fields.clone());
        Self(Rc::new(RefCell::new(WorkingCopy { id: id.to_owned(), stored: Stored { fields, ..stored.clone() }, day })))
    }

    fn check(&self, world: &World, member: &str) -> Result<(), Fault> {
        if member != "EntryID" && world.state.borrow().broken_items.contains(&self.0.borrow().id) {
            return fail(0x8004_011B, "The operation failed. The item could not be read.");
        }
        Ok(())
    }

    fn fields(&self) -> Fields {
        self.0.borrow().stored.fields.clone()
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
            world.write(|state| {
                let series = state.items.get_mut(id).unwrap();
                series.exceptions.insert(day, Some(stored.fields.clone()));
                series.modified = Timestamp::now();
            });
            return Ok(Value::Empty);
        }
        if let Some(first) = stored.pattern.as_ref().map(|pattern| pattern.days().next()) {
            let Some(first) = first else { return refuse("The recurrence pattern is not valid.") };
            stored.fields = stored.plain_occurrence(first);
        }
        if id.is_empty() {
            *id = world.write(State::new_id);
        }
        stored.modified = Timestamp::now();
        world.write(|state| state.items.insert(id.clone(), stored.clone()));
        Ok(Value::Empty)
    }

    fn delete(&self, world: &World) {
        let copy = self.0.borrow();
        world.write(|state| {
            let Some(stored) = state.items.get_mut(&copy.id) else { return };
            stored.modified = Timestamp::now();
            match copy.day {
                Some(day) => drop(stored.exceptions.insert(day, None)),
                None => stored.folder = TRASH.to_owned(),
            }
        });
    }

    fn send(&self, world: &World) -> Reply {
        let fields = self.fields();
        let kind = match fields.numbers["MeetingStatus"] {
            1 => "request",
            5 => "cancel",
            _ => return refuse("Only the organizer of a meeting can send it."),
        };
        self.save(world)?;
        world.transport.queue(world, fields.recipients.iter().map(|recipient| format!("{kind} {}", recipient.address)));
        Ok(Value::Empty)
    }

    fn respond(&self, world: &Rc<World>, response: i32) -> Reply {
        if self.fields().numbers["MeetingStatus"] != 3 {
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
                let replaced = std::mem::take(&mut copy.id);
                world.write(|state| state.items.remove(&replaced));
                copy.stored.first_id.get_or_insert(replaced);
            }
            drop(copy);
            self.save(world)?;
        }
        give(world, Response::new(format!("reply {response} {}", self.fields().organizer)))
    }
}

impl Appointment {
    /// Asking a single appointment makes it repeat weekly.
    fn pattern(&self) -> PatternRef {
        let Stored { fields, pattern, .. } = &mut self.0.borrow_mut().stored;
        let (start, stage) = (zone(&fields.zone).to_datetime(fields.start), if pattern.is_some() { 2 } else { 0 });
        pattern.get_or_insert(Pattern {
            kind: 1,
            interval: 1,
            weekdays: 1 << start.weekday().to_sunday_zero_offset(),
            first: start.date(),
            time: start.time(),
            minutes: fields.start.duration_until(fields.end).as_mins() as i32,
            ..Pattern::default()
        });
        PatternRef { master: self.clone(), stage: Cell::new(stage) }
    }

    fn read(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        let copy = self.0.borrow();
        let (WorkingCopy { id, stored, day }, fields) = (&*copy, &copy.stored.fields);
        Ok(match (member, arguments) {
            (_, []) if fields.texts.contains_key(member) => fields.texts[member].clone().into(),
            (_, []) if fields.numbers.contains_key(member) => fields.numbers[member].into(),
            ("EntryID", []) => id.clone().into(),
            ("RTFBody", []) => rtf::value(&world.state.borrow(), fields.body_kind, &fields.texts["Body"]),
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
            ("StartInStartTimeZone", []) => zone(&fields.zone).to_datetime(fields.start).into(),
            ("Duration", []) => (fields.start.duration_until(fields.end).as_mins() as i32).into(),
            ("EndInEndTimeZone", []) => zone(fields.zone_of_end()).to_datetime(fields.end).into(),
            ("StartTimeZone", []) => give(world, Zone(fields.zone.clone()))?,
            ("EndTimeZone", []) => give(world, Zone(fields.zone_of_end().to_owned()))?,
            ("Attachments", []) => attachments(world, fields)?,
            ("Recipients", []) => give(world, Recipients(self.clone()))?,
            ("PropertyAccessor", []) => give(world, Accessor::Item(self.clone()))?,
            ("GetOrganizer", []) => Person::listed(&fields.organizer).address_entry(world)?,
            ("Parent", []) if day.is_some() => open(world, id, None)?,
            ("Parent", []) => give(world, FolderRef::indirect(&stored.folder))?,
            (_, []) => {
                let property = Property::built_in(member).ok_or_else(|| unknown(member))?;
                property.of(copy.item()).map_or("".into(), |datum| property.present(&world.state.borrow(), datum))
            }
            _ => return Err(unknown(member)),
        })
    }
}

impl Member for Appointment {
    fn class(&self) -> Class {
        Class::Appointment
    }

    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        self.check(world, member)?;
        let is_occurrence = self.0.borrow().day.is_some();
        match (member, arguments) {
            ("Save", []) | ("Close", [Value::Number(0)]) => return self.save(world),
            ("Close", [Value::Number(1)]) => {}
            ("Send", []) => return self.send(world),
            ("Respond", [Value::Number(response @ 2..=4), Value::Flag(true)]) => return self.respond(world, *response),
            ("Delete", []) => self.delete(world),
            ("ClearRecurrencePattern", []) if !is_occurrence => {
                let stored = &mut self.0.borrow_mut().stored;
                (stored.pattern, stored.exceptions) = Default::default();
            }
            ("GetRecurrencePattern", []) if !is_occurrence => return give(world, self.pattern()),
            _ => return self.read(world, member, arguments),
        }
        Ok(Value::Empty)
    }

    fn put(&self, world: &Rc<World>, member: &str, value: &Value) -> Result<(), Fault> {
        self.check(world, member)?;
        let mut copy = self.0.borrow_mut();
        let is_time = member.starts_with("Start") || member.starts_with("End") || member == "AllDayEvent";
        if is_time && copy.stored.pattern.is_some() && copy.day.is_none() {
            return refuse("The object does not support this method.");
        }
        if member == "Sensitivity" && copy.day.is_some() {
            return refuse("You cannot change the sensitivity of one occurrence.");
        }
        // The formatting goes, even if the text is the same.
        if let ("Body", Value::Text(text)) = (member, value) {
            let text = format!("{text} \r\n");
            match copy.day {
                Some(_) => copy.stored.fields.set_own_body(BodyKind::Text, &text),
                None => copy.stored.set_body(BodyKind::Text, &text),
            }
            return Ok(());
        }
        let (fields, local) = (&mut copy.stored.fields, zone(&world.state.borrow().zone));
        let instant =
            |time| if member.ends_with("UTC") { TimeZone::UTC } else { local.clone() }.to_timestamp(time).unwrap();
        let move_to = |fields: &mut Fields, start: Timestamp| {
            (fields.start, fields.end) = (start, start + fields.start.duration_until(fields.end))
        };
        let zone_id = |new| inside::<Zone>(new).map(|zone| zone.0.clone()).ok_or_else(|| unknown(member));
        match (member, value) {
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
            ("StartTimeZone", Value::Object(new)) => fields.set_start_zone(zone_id(new)?),
            ("EndTimeZone", Value::Object(new)) => fields.set_end_zone(zone_id(new)?),
            _ => return Err(unknown(member)),
        }
        Ok(())
    }
}

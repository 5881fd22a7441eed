//! `RecurrencePattern` and its `Exceptions`.

use std::cell::Cell;
use std::rc::Rc;

use backends::outlook::automation::{Fault, Value};
use jiff::civil::DateTime;

use crate::appointment::Appointment;
use crate::{List, Member, Record, Reply, World, give, object, refuse, unknown};

pub struct PatternRef {
    pub master: Appointment,
    /// How far the setting of a new pattern has come: 0 nothing, 1 its type, 2 its dates.
    pub stage: Cell<u8>,
}

impl Member for PatternRef {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        let (id, stored) = self.master.copy();
        let Some(pattern) = &stored.pattern else { return refuse("The recurrence pattern is not valid.") };
        let local_start = |day| world.state.borrow().local(stored.plain_occurrence(day).start);
        Ok(match (member, arguments) {
            ("RecurrenceType", []) => pattern.kind.into(),
            ("Interval", []) => pattern.interval.into(),
            ("DayOfWeekMask", []) => pattern.weekdays.into(),
            ("Instance", []) => pattern.instance.into(),
            ("DayOfMonth", []) => pattern.day.into(),
            ("MonthOfYear", []) => pattern.month.into(),
            ("NoEndDate", []) => pattern.last.is_none().into(),
            ("PatternEndDate", []) => {
                pattern.last.map_or(DateTime::constant(4500, 12, 31, 0, 0, 0, 0), DateTime::from).into()
            }
            ("StartTime", []) => jiff::civil::date(1899, 12, 30).to_datetime(pattern.time).into(),
            ("GetOccurrence", [Value::Date(local)]) => {
                let mut days = pattern.days().take_while(|day| *day <= local.date().tomorrow().unwrap());
                match days.find(|day| {
                    local_start(*day) == *local
                        && stored.occurrence(*day).is_some_and(|now| now.start == stored.plain_occurrence(*day).start)
                }) {
                    Some(day) => return give(world, Appointment::stored(&id, &stored, Some(day))),
                    None => {
                        return refuse(
                            "You changed one of the recurrences of this item, and this instance no longer exists.",
                        );
                    }
                }
            }
            ("Exceptions", []) => {
                let exception = |(day, fields): (&jiff::civil::Date, &Option<_>)| {
                    let original = if fields.is_some() { local_start(*day) } else { DateTime::from(*day) };
                    let item = fields.as_ref().map(|_| {
                        ("AppointmentItem", object(world, Appointment::stored(&id, &stored, Some(*day))).into())
                    });
                    object(
                        world,
                        Record(
                            [("Deleted", fields.is_none().into()), ("OriginalDate", original.into())]
                                .into_iter()
                                .chain(item)
                                .collect(),
                        ),
                    )
                };
                return give(world, List(stored.exceptions.iter().map(exception).collect()));
            }
            _ => return Err(unknown(member)),
        })
    }

    fn put(&self, world: &Rc<World>, member: &str, value: &Value) -> Result<(), Fault> {
        let mut copy = self.master.0.borrow_mut();
        // Any change to a pattern discards the exceptions.
        copy.stored.exceptions.clear();
        let Some(pattern) = &mut copy.stored.pattern else { return refuse("The recurrence pattern is not valid.") };
        let (kind, stage) = (pattern.kind, self.stage.get());
        let is_shape = matches!(member, "Interval" | "DayOfWeekMask" | "Instance" | "DayOfMonth" | "MonthOfYear");
        if (stage == 0 && member != "RecurrenceType") || (stage == 2 && is_shape) {
            world.trap(&format!("{member} was set out of order"));
        }
        self.stage.set(if is_shape || member == "RecurrenceType" { 1 } else { 2 });
        match (member, value, kind) {
            ("RecurrenceType", Value::Number(new @ (0..=3 | 5 | 6)), _) => {
                (pattern.kind, pattern.interval) = (*new, if *new >= 5 { 12 } else { 1 })
            }
            ("Interval", Value::Number(years @ 1..=8), 5 | 6) => pattern.interval = years * 12,
            ("Interval", Value::Number(interval @ 1..=999), 0)
            | ("Interval", Value::Number(interval @ 1..=99), 1..=3) => pattern.interval = *interval,
            ("DayOfWeekMask", Value::Number(mask @ 1..=127), 1 | 3 | 6) => pattern.weekdays = *mask,
            ("Instance", Value::Number(instance @ 1..=5), 3 | 6) => pattern.instance = *instance,
            ("DayOfMonth", Value::Number(day @ 1..=31), 2 | 5) => pattern.day = *day,
            ("MonthOfYear", Value::Number(month @ 1..=12), 5 | 6) => pattern.month = *month,
            ("PatternStartDate", Value::Date(first), _) => pattern.first = first.date(),
            ("StartTime", Value::Date(start), _) => pattern.time = start.time(),
            ("Duration", Value::Number(minutes @ 0..), _) => pattern.minutes = *minutes,
            ("NoEndDate", Value::Flag(true), _) => pattern.last = None,
            ("PatternEndDate", Value::Date(last), _) if last.date() >= pattern.first => {
                pattern.last = Some(last.date())
            }
            ("Occurrences", Value::Number(count @ 1..=999), _) => {
                pattern.last = None;
                pattern.last = pattern.days().nth(*count as usize - 1);
            }
            _ => {
                return refuse(&format!(
                    "{member}: the property is not valid for this recurrence type, or its value is not."
                ));
            }
        }
        Ok(())
    }
}

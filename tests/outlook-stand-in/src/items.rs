//! A folder's `Items`. Every read of the property gives a new, unsorted collection.

use std::cell::RefCell;
use std::rc::Rc;

use backends::outlook::automation::{Fault, Value};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};

use crate::appointment::Appointment;
use crate::{Fields, Member, Reply, Stored, World, give, refuse, unknown};

/// An unrestricted collection with an endless series never ends. This one fails here instead.
const END_OF_PATIENCE: Date = Date::constant(2036, 1, 1);

#[derive(Clone, Default)]
struct Settings {
    folder: String,
    is_sorted: bool,
    expands: bool,
    /// Starts before, and ends at or after.
    bounds: Option<(DateTime, DateTime)>,
}

pub struct Items {
    settings: RefCell<Settings>,
    /// Last first. `None` stands for a walk that would never end.
    remaining: RefCell<Vec<Option<Appointment>>>,
}

impl Items {
    pub fn of(folder: &str) -> Self {
        Self::with(Settings { folder: folder.to_owned(), ..Settings::default() })
    }

    fn with(settings: Settings) -> Self {
        Self { settings: settings.into(), remaining: RefCell::default() }
    }

    fn contents(&self, world: &World) -> Vec<Option<Appointment>> {
        let (state, settings) = (world.state.borrow(), self.settings.borrow());
        let mut found: Vec<(Timestamp, Option<Appointment>)> = Vec::new();
        let is_within = |fields: &Fields| {
            settings
                .bounds
                .is_none_or(|(before, from)| state.local(fields.start) < before && state.local(fields.end) >= from)
        };
        for (id, stored) in state.items.iter().filter(|(_, stored)| stored.folder == settings.folder) {
            let Some(pattern) = stored.pattern.as_ref().filter(|_| settings.expands) else {
                found.extend(
                    is_within(&stored.fields)
                        .then(|| (stored.fields.start, Some(Appointment::stored(id, stored, None)))),
                );
                continue;
            };
            let last = settings.bounds.map_or(END_OF_PATIENCE, |(before, _)| model::zone::add_days(before.date(), 60));
            for day in pattern.days().take_while(|day| *day < last) {
                found.extend(
                    stored
                        .occurrence(day)
                        .filter(is_within)
                        .map(|fields| (fields.start, Some(Appointment::stored(id, stored, Some(day))))),
                );
            }
            if settings.bounds.is_none() && pattern.last.is_none() {
                found.push((Timestamp::MAX, None));
            }
        }
        if settings.is_sorted {
            found.sort_by_key(|(start, _)| std::cmp::Reverse(*start));
        }
        found.into_iter().map(|(_, appointment)| appointment).collect()
    }
}

fn bounds(world: &World, filter: &str) -> Option<(DateTime, DateTime)> {
    world.change(|state| state.last_filter = filter.to_owned());
    let (before, from) = filter.strip_prefix("[Start] < \"")?.strip_suffix('"')?.split_once("\" AND [End] >= \"")?;
    if [before, from].iter().any(|literal| literal.matches(':').count() > 1) {
        world.trap("a date literal has seconds");
    }
    (world.parse_date)(before).zip((world.parse_date)(from))
}

impl Member for Items {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        match (member, arguments) {
            ("Sort", [Value::Text(key)]) if key == "[Start]" => self.settings.borrow_mut().is_sorted = true,
            ("Restrict", [Value::Text(filter)]) => {
                let Some(bounds) = bounds(world, filter) else { return refuse("Cannot parse condition.") };
                return give(world, Self::with(Settings { bounds: Some(bounds), ..self.settings.borrow().clone() }));
            }
            ("Count", []) => {
                return Ok(
                    if self.settings.borrow().expands { i32::MAX } else { self.contents(world).len() as i32 }.into()
                );
            }
            ("GetFirst" | "GetNext", []) => {
                if member == "GetFirst" {
                    self.remaining.replace(self.contents(world));
                }
                return match self.remaining.borrow_mut().pop() {
                    Some(Some(appointment)) => give(world, appointment),
                    Some(None) => refuse("This loop would never end."),
                    None => Ok(Value::Empty),
                };
            }
            ("Add", [Value::Number(1)]) => {
                let fields = Fields::new(&world.state.borrow().zone, Timestamp::UNIX_EPOCH);
                return give(
                    world,
                    Appointment::stored(
                        "",
                        &Stored { folder: self.settings.borrow().folder.clone(), fields, ..Stored::default() },
                        None,
                    ),
                );
            }
            _ => return Err(unknown(member)),
        }
        Ok(Value::Empty)
    }

    fn put(&self, world: &Rc<World>, member: &str, value: &Value) -> Result<(), Fault> {
        let ("IncludeRecurrences", Value::Flag(wanted)) = (member, value) else { return Err(unknown(member)) };
        let mut settings = self.settings.borrow_mut();
        settings.expands = *wanted && settings.is_sorted && settings.bounds.is_none();
        if settings.expands != *wanted {
            world.trap("IncludeRecurrences was set before Sort or after Restrict");
        }
        Ok(())
    }
}

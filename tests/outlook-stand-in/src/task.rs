//! `TaskItem`. Like an appointment, each reference is a working copy that stores nothing until it is saved.

use std::cell::RefCell;
use std::rc::Rc;

use backends::outlook::automation::{Fault, Value};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};

use crate::appointment::attachments;
use crate::folders::FolderRef;
use crate::properties::{Accessor, Datum, Item, Property, TIME};
use crate::task_pattern::TaskPattern;
use crate::task_properties::NO_DATE;
use crate::{
    Assignment, BodyKind, Class, Fields, Member, Reply, State, Stored, TRASH, Task, World, fail, give, refuse, rtf,
    unknown, zone,
};

pub struct WorkingCopy {
    /// Empty until it is saved.
    id: String,
    /// As it was opened or last saved.
    stored: Stored,
    pub task: Task,
}

#[derive(Clone)]
pub struct TaskRef(pub Rc<RefCell<WorkingCopy>>);

/// What the assigner has asked for. Unconfirmed: that a save by automation sends it, and without the guard's prompt.
fn mail(task: &Task, is_finished: bool) -> Vec<String> {
    let Some(Assignment::From { assigner, wants_updates, wants_report }) = &task.assignment else { return Vec::new() };
    let kinds = [("task update", *wants_updates), ("task report", *wants_report && is_finished)];
    kinds.iter().filter(|(_, is_due)| *is_due).map(|(kind, _)| format!("{kind} {assigner}")).collect()
}

/// Only midnight can be stored [PidLidTaskDueDate, PidLidTaskDateCompleted].
fn day(world: &World, member: &str, time: DateTime) -> Option<Date> {
    if time.time() != Time::midnight() {
        world.trap(&format!("{member} was given a time of day"));
    }
    Some(time.date()).filter(|day| *day != NO_DATE)
}

impl TaskRef {
    pub fn stored(id: &str, stored: &Stored) -> Self {
        let task = stored.task.clone().unwrap_or_default();
        Self(Rc::new(RefCell::new(WorkingCopy { id: id.to_owned(), stored: stored.clone(), task })))
    }

    pub fn unsaved(world: &World, folder: &str) -> Self {
        Self::stored("", &world.state.borrow().stored_task(folder, Task::default()))
    }

    fn current(&self) -> Stored {
        let copy = self.0.borrow();
        Stored { task: Some(copy.task.clone()), ..copy.stored.clone() }
    }

    pub fn property(&self, property: Property) -> Option<Datum> {
        let stored = self.current();
        property.of(Item { id: &self.0.borrow().id, stored: &stored, fields: &stored.fields })
    }

    fn check(&self, world: &World, member: &str) -> Result<(), Fault> {
        if member != "EntryID" && world.state.borrow().broken_items.contains(&self.0.borrow().id) {
            return fail(0x8004_011B, "The operation failed. The item could not be read.");
        }
        Ok(())
    }

    fn save(&self, world: &World) -> Result<(), Fault> {
        let WorkingCopy { id, stored, task } = &mut *self.0.borrow_mut();
        let (before, zone_id) = (stored.task.clone().unwrap_or_default(), world.state.borrow().zone.clone());
        let has_new_pattern = (&task.pattern, task.regenerates) != (&before.pattern, before.regenerates);
        if task.pattern.is_some() && has_new_pattern && task.begin_series().is_none() {
            return refuse("The recurrence pattern is not valid.");
        }
        let is_finished = task.is_complete() && !before.is_complete();
        let mail = if *task == before { Vec::new() } else { mail(task, is_finished) };
        let done = if is_finished { task.finish(&zone(&zone_id)) } else { None };
        if id.is_empty() {
            *id = world.write(State::new_id);
        }
        (stored.task, stored.modified, stored.fields.zone) = (Some(task.clone()), Timestamp::now(), zone_id);
        world.write(|state| {
            state.items.insert(id.clone(), stored.clone());
            if let Some(done) = done {
                state.add_task(&stored.folder, done);
            }
        });
        if !mail.is_empty() {
            world.transport.queue(world, mail);
        }
        Ok(())
    }

    /// From Deleted Items it goes for good [TaskItem.Delete]. Unconfirmed: that a series goes whole, and that no
    /// assigner is told.
    fn delete(&self, world: &World) {
        let id = &self.0.borrow().id;
        world.write(|state| {
            if let Some(stored) = state.items.remove(id).filter(|stored| stored.folder != TRASH) {
                state
                    .items
                    .insert(id.clone(), Stored { folder: TRASH.to_owned(), modified: Timestamp::now(), ..stored });
            }
        });
    }

    fn read(&self, world: &Rc<World>, member: &str) -> Reply {
        let WorkingCopy { id, stored, task } = &*self.0.borrow();
        let date = |day: Option<Date>| DateTime::from(day.unwrap_or(NO_DATE)).into();
        Ok(match member {
            "EntryID" => id.clone().into(),
            "Categories" => task.categories.clone().into(),
            "RTFBody" => rtf::value(&world.state.borrow(), task.body_kind, &task.body),
            "StartDate" => date(task.start),
            "DueDate" => date(task.due),
            "DateCompleted" => date(task.completed),
            "Attachments" => attachments(world, &Fields { attachments: task.attachments, ..Fields::default() })?,
            "PropertyAccessor" => give(world, Accessor::Task(self.clone()))?,
            "Parent" => give(world, FolderRef::indirect(&stored.folder))?,
            _ => {
                let property = Property::built_in(member).ok_or_else(|| unknown(member))?;
                // The item has a value even for what a sparse one does not store.
                let whole = Stored { is_sparse: false, ..self.current() };
                match property.of(Item { id, stored: &whole, fields: &whole.fields }) {
                    Some(datum) => property.present(&world.state.borrow(), datum),
                    None if property.kind == TIME => date(None),
                    None => "".into(),
                }
            }
        })
    }
}

impl Member for TaskRef {
    fn class(&self) -> Class {
        Class::Task
    }

    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        self.check(world, member)?;
        match (member, arguments) {
            ("Save", []) | ("Close", [Value::Number(0)]) => self.save(world)?,
            ("Close", [Value::Number(1)]) => {}
            ("Delete", []) => self.delete(world),
            // [TaskItem.MarkComplete] does not say that it saves.
            ("MarkComplete", []) => {
                self.put(world, "Complete", &true.into())?;
                self.0.borrow_mut().task.completed = Some(world.state.borrow().today());
            }
            ("GetRecurrencePattern", []) => return give(world, TaskPattern::of(world, self)),
            ("ClearRecurrencePattern", []) => {
                let task = &mut self.0.borrow_mut().task;
                (task.pattern, task.regenerates, task.is_dead) = Default::default();
            }
            (_, []) => return self.read(world, member),
            _ => return Err(unknown(member)),
        }
        Ok(Value::Empty)
    }

    fn put(&self, world: &Rc<World>, member: &str, value: &Value) -> Result<(), Fault> {
        self.check(world, member)?;
        let (task, state) = (&mut self.0.borrow_mut().task, world.state.borrow());
        let (today, was_finishing) = (state.today(), task.is_complete() && task.pattern.is_some() && !task.is_dead);
        match (member, value) {
            ("Subject", Value::Text(text)) => task.subject = text.chars().take(255).collect(),
            ("Categories", Value::Text(text)) => task.categories = text.chars().take(255).collect(),
            ("Body", Value::Text(text)) => (task.body_kind, task.body) = (BodyKind::Text, format!("{text} \r\n")),
            ("StartDate", Value::Date(time)) => task.set_start(day(world, member, *time)),
            ("DueDate", Value::Date(time)) => task.set_due(day(world, member, *time)),
            ("DateCompleted", Value::Date(time)) if state.date_completed_stands_alone => {
                task.completed = day(world, member, *time)
            }
            ("DateCompleted", Value::Date(time)) => task.set_completed(day(world, member, *time), today),
            ("Complete", Value::Flag(is_complete)) => task.set_complete(*is_complete, today),
            ("Status", Value::Number(status @ 0..=4)) => task.set_status(*status, today),
            ("PercentComplete", Value::Number(percent @ 0..=100)) => task.set_percent(*percent, today),
            ("Importance", Value::Number(importance @ 0..=2)) => task.importance = *importance,
            ("Sensitivity", Value::Number(sensitivity @ 0..=3)) => task.sensitivity = *sensitivity,
            ("ReminderSet", Value::Flag(set)) => (task.reminder_set, task.resets_reminder) = (*set, false),
            ("ReminderTime", Value::Date(time)) => {
                task.reminder = (time.date() != NO_DATE).then(|| zone(&state.zone).to_timestamp(*time).unwrap());
            }
            _ => return Err(unknown(member)),
        }
        // Outlook may move on before the save, and then this completes the next instance too [CalDavSynchronizer].
        let is_progress = matches!(member, "Complete" | "Status" | "PercentComplete" | "DateCompleted");
        if was_finishing && is_progress && task.is_complete() {
            world.trap("a recurring task was completed twice");
        }
        Ok(())
    }
}

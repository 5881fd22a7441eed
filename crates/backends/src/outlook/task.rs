//! Reading and writing one `TaskItem`.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use model::Uncopyable;
use model::{Alarm, Error, Priority, Result, SeriesKey, Todo, TodoState, When, zone};

use super::automation::Object;
use super::connection::Connection;
use super::folders::DATES;
use super::{appointment, formatting, pattern};
use crate::provider::tasks::{Subtasks, TaskSupport};

pub const SUPPORT: TaskSupport = TaskSupport {
    name: "Outlook",
    due_time: false,
    start: true,
    url: false,
    priorities: &[Priority::High, Priority::Low],
    most_alarms: 1,
    repeats: Some(|rule, todo| governed(todo).map_or(Ok(()), |first| pattern::matching(rule, first).map(drop))),
    subtasks: Subtasks::None,
    categories: true,
    private: true,
    longest_title: 255,
    longest_notes: usize::MAX,
    unseen: None,
    hides_schedules: false,
    moves_between_lists: false,
    dates_by_first_alarm: false,
    finishes_turns: false,
};

/// Outlook's way to say "none".
const NO_DATE: Date = Date::constant(4501, 1, 1);
/// By `OlImportance`.
const PRIORITIES: [u8; 3] = [Priority::Low as u8, 0, Priority::High as u8];
const NORMAL: i32 = 1;
/// The least `OlSensitivity` that is private.
pub const PRIVATE: i32 = 2;

/// The date that the recurrence counts from: the start, or else the due date.
fn governed(todo: &Todo) -> Option<&When> {
    todo.start.as_ref().or(todo.due.as_ref())
}

pub fn day(time: DateTime) -> Option<When> {
    DATES.contains(&time.date()).then(|| When::Date(time.date()))
}

pub fn priority(importance: i32) -> u8 {
    usize::try_from(importance).ok().and_then(|index| PRIORITIES.get(index).copied()).unwrap_or_default()
}

pub fn state(is_complete: bool) -> TodoState {
    if is_complete { TodoState::Done } else { TodoState::Open }
}

pub fn notes(body: &str) -> String {
    body.replace("\r\n", "\n").trim_end().to_owned()
}

/// Notes are behind the security guard.
pub fn read(item: &Object, key: &str, with_notes: bool, local: &TimeZone) -> Result<Todo> {
    let instant = |member| item.date(member).map(|wall| day(wall).map(|_| zone::instant(wall, local)));
    let mut todo = Todo {
        key: SeriesKey(key.into()),
        title: item.text("Subject")?.trim().to_owned(),
        notes: if with_notes { notes(&item.text("Body")?) } else { String::new() },
        start: day(item.date("StartDate")?),
        due: day(item.date("DueDate")?),
        priority: priority(item.number("Importance")?),
        state: state(item.flag("Complete")?),
        completed: instant("DateCompleted")?,
        alarms: Vec::from_iter(if item.flag("ReminderSet")? { instant("ReminderTime")?.map(Alarm::At) } else { None }),
        categories: appointment::categories(&item.text("Categories")?),
        private: item.number("Sensitivity")? >= PRIVATE,
        ..Todo::default()
    };
    let repeats = todo.is_open() && item.flag("IsRecurring")?;
    if let Some(first) = governed(&todo).filter(|_| repeats) {
        let stored = item.object("GetRecurrencePattern")?;
        todo.rule = if stored.flag("Regenerate")? { None } else { Some(pattern::read(&stored, first)?) };
    }
    let marks = [
        (repeats && todo.rule.is_none(), Uncopyable::OwnRepeat),
        (item.number("Ownership")? != 0, Uncopyable::Assignment),
        (item.object("Attachments")?.number("Count")? > 0, Uncopyable::Attachments),
        (todo.is_open() && item.number("Status")? != 0, Uncopyable::Progress),
        (!todo.notes.is_empty() && formatting::is_formatted(item), Uncopyable::FormattedNotes),
    ];
    todo.uncopyable = marks.into_iter().filter_map(|(applies, what)| applies.then_some(what)).collect();
    Ok(todo)
}

/// Sets the fields in which `new` differs from `old`, and saves. Returns the item's key.
pub fn write(item: &Object, old: &Todo, new: &Todo, outlook: &Connection) -> Result<String> {
    if new.start.iter().chain(&new.due).any(|when| !DATES.contains(&when.wall().date())) {
        return Err(Error::unsupported(format!("Outlook holds dates from {} to {}", DATES.start(), DATES.end())));
    }
    let texts = |todo: &Todo| {
        [
            todo.title.clone(),
            todo.notes.replace('\n', "\r\n"),
            todo.categories.join(&format!("{} ", outlook.list_separator)),
        ]
    };
    for ((member, before), after) in ["Subject", "Body", "Categories"].into_iter().zip(texts(old)).zip(texts(new)) {
        if before != after {
            item.put(member, after)?;
        }
    }
    if old.priority != new.priority {
        let importance = PRIORITIES.iter().position(|own| Priority::of(*own) == Priority::of(new.priority));
        item.put("Importance", importance.map_or(NORMAL, |index| index as i32))?;
    }
    if old.private != new.private {
        item.put("Sensitivity", if new.private { PRIVATE } else { 0 })?;
    }
    if (&old.start, &old.due, &old.rule, old.state) != (&new.start, &new.due, &new.rule, new.state) {
        write_schedule(item, old, new, &outlook.zones.local)?;
    }
    if old.alarms != new.alarms {
        let ring = new.alarms.iter().find_map(|alarm| alarm.instant(None, &TimeZone::UTC));
        item.put("ReminderSet", ring.is_some())?;
        ring.into_iter().try_for_each(|at| item.put("ReminderTime", outlook.zones.local.to_datetime(at)))?;
    }
    item.run("Save")?;
    item.text("EntryID")
}

/// While a task has a pattern, Outlook moves its dates by itself. A start moves the due date, so it goes first.
fn write_schedule(item: &Object, old: &Todo, new: &Todo, local: &TimeZone) -> Result<()> {
    if item.flag("IsRecurring")? {
        item.run("ClearRecurrencePattern")?;
    }
    for (member, when) in [("StartDate", &new.start), ("DueDate", &new.due)] {
        item.put(member, DateTime::from(when.as_ref().map_or(NO_DATE, |when| when.wall().date())))?;
    }
    let day_of = |at: Timestamp| DateTime::from(local.to_datetime(at).date());
    if old.state != new.state {
        item.put("Complete", !new.is_open())?;
        new.completed
            .filter(|_| !new.is_open())
            .into_iter()
            .try_for_each(|at| item.put("DateCompleted", day_of(at)))?;
    }
    match new.rule.as_ref().zip(governed(new)) {
        Some((rule, first)) => pattern::write(&item.object("GetRecurrencePattern")?, rule, first, None),
        None => Ok(()),
    }
}

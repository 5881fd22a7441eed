//! Outlook's side of the [`TaskDriver`] contract. A key is an `EntryID`.

use std::rc::Rc;

use jiff::civil::Time;
use jiff::tz::TimeZone;
use model::{
    Alarm, Breadth, Calendar, CalendarId, Error, ItemKinds, Restyle, Result, SeriesKey, Todo, TodoListing, Warning,
    zone,
};

use super::automation::{Host, Object, Value};
use super::connection::Connection;
use super::folder_ids;
use super::folders::TASKS_FOLDER;
use super::state::Outlook;
use super::table::{self, BODY, Cells, IDS, SENSITIVITY, may_be_cut};
use super::{appointment, task};
use crate::provider::Driver;
use crate::provider::tasks::{TaskDriver, left_out};

const TASK_ITEM: i32 = 3;
const TASK_CLASS: i32 = 48;

/// A property of tasks in MS-OXOTASK, or with `common` of all items.
macro_rules! named {
    ($id:literal) => {
        concat!("http://schemas.microsoft.com/mapi/id/{00062003-0000-0000-C000-000000000046}/", $id)
    };
    (common $id:literal) => {
        concat!("http://schemas.microsoft.com/mapi/id/{00062008-0000-0000-C000-000000000046}/", $id)
    };
}

/// These two are stored as the day's own midnight, in no zone. The other times are in UTC.
const START: &str = named!("81040040");
const DUE: &str = named!("81050040");
const COMPLETED: &str = named!("810F0040");
const IS_COMPLETE: &str = named!("811C000B");
const REPEATS: &str = named!("8126000B");
const RINGS: &str = named!(common "8503000B");
const RINGS_AT: &str = named!(common "85020040");
const OUTLINE: [&str; 12] = [
    "MessageClass",
    "Subject",
    "Importance",
    "Categories",
    SENSITIVITY,
    START,
    DUE,
    COMPLETED,
    IS_COMPLETE,
    REPEATS,
    RINGS,
    RINGS_AT,
];

pub struct TaskFolders<'a, H> {
    driver: &'a mut Outlook<H>,
    outlook: Rc<Connection>,
    /// The session with its own cache of member ids, since tasks have other ids than appointments.
    session: Object,
}

/// `None` if the row is not enough and the item has to be opened, as for cut text or an open repeating task.
fn from_row(cells: &Cells<'_>) -> Option<Todo> {
    let whole = |column| Some(cells.text(column)).filter(|text| !may_be_cut(text));
    let day = |column| match cells.date(column) {
        Some(time) => (time.time() == Time::midnight()).then(|| task::day(time)),
        None => Some(None),
    };
    let instant = |column| {
        cells.date(column).filter(|wall| task::day(*wall).is_some()).map(|wall| zone::instant(wall, &TimeZone::UTC))
    };
    let todo = Todo {
        key: SeriesKey(cells.key().into()),
        title: whole("Subject")?.trim().to_owned(),
        notes: task::notes(&whole(BODY)?),
        start: day(START)?,
        due: day(DUE)?,
        priority: if let Value::Number(importance) = cells.get("Importance") { task::priority(*importance) } else { 0 },
        state: task::state(cells.flag(IS_COMPLETE)),
        completed: instant(COMPLETED),
        alarms: Vec::from_iter(instant(RINGS_AT).filter(|_| cells.flag(RINGS)).map(Alarm::At)),
        categories: appointment::categories(&whole("Categories")?),
        private: cells.number(SENSITIVITY) >= task::PRIVATE,
        ..Todo::default()
    };
    (!todo.is_open() || !cells.flag(REPEATS)).then_some(todo)
}

impl<'a, H: Host> TaskFolders<'a, H> {
    pub fn new(driver: &'a mut Outlook<H>) -> Self {
        let outlook = driver.connection();
        Self { driver, session: outlook.session.afresh(), outlook }
    }

    /// `None` if it is gone. A deleted item may keep its id in Deleted Items, so its folder is checked too.
    fn item(&self, list: &CalendarId, key: &str) -> Result<Option<Object>> {
        let (store, folder) = folder_ids::parts(list);
        match self.session.call("GetItemFromID", &[key.into(), store.into()]) {
            Ok(Value::Object(item)) if item.number("Class")? == TASK_CLASS => {
                Ok(self.outlook.is_same(&item.object("Parent")?.text("EntryID")?, folder)?.then_some(item))
            }
            Err(fault) if !fault.is_missing_item() => Err(fault.into()),
            _ => Ok(None),
        }
    }

    fn read(&self, list: &CalendarId, key: &str, with_notes: bool) -> Result<Option<Todo>> {
        self.item(list, key)?.map(|item| task::read(&item, key, with_notes, &self.outlook.zones.local)).transpose()
    }
}

impl<H: Host> TaskDriver for TaskFolders<'_, H> {
    fn lists(&mut self) -> Result<Vec<Calendar>> {
        self.driver.folders_for(ItemKinds::Tasks)
    }

    fn todos(&mut self, list: &CalendarId, breadth: Breadth) -> Result<TodoListing> {
        let mut listing = TodoListing::default();
        if let Some(text) = self.driver.failure(list) {
            return Ok(TodoListing { warnings: vec![Warning { text, private: false }], ..listing });
        }
        let columns = [&IDS[..], &OUTLINE, if breadth.notes { &[BODY] } else { &[] }].concat();
        let filter = if breadth.finished { "" } else { "[Complete] = False" };
        for cells in table::fetch(&folder_ids::open(&self.session, list)?, filter, &columns)? {
            // A request to do a task is mail, and can be dropped into the folder.
            if !format!("{}.", cells.text("MessageClass")).to_ascii_lowercase().starts_with("ipm.task.") {
                continue;
            }
            let todo =
                from_row(&cells).map_or_else(|| self.read(list, &cells.key(), breadth.notes), |todo| Ok(Some(todo)));
            match self.outlook.isolate(todo)? {
                Ok(todo) => listing.todos.extend(todo.map(Into::into)),
                Err(why) => listing.warnings.push(Warning {
                    private: cells.number(SENSITIVITY) >= task::PRIVATE,
                    ..left_out(&cells.text("Subject"), &why)
                }),
            }
        }
        Ok(listing)
    }

    fn load(&mut self, list: &CalendarId, key: &str) -> Result<Option<Todo>> {
        self.read(list, key, true)
    }

    fn create(&mut self, list: &CalendarId, new: &Todo) -> Result<String> {
        let item = folder_ids::open(&self.session, list)?.object("Items")?.object_with("Add", &[TASK_ITEM.into()])?;
        // Outlook may add a reminder of its own. Pretending that there was one makes `write` always set the reminder.
        let blank = Todo { alarms: vec![Alarm::Before(0)], ..Todo::default() };
        task::write(&item, &blank, new, &self.outlook)
    }

    fn update(&mut self, list: &CalendarId, old: &Todo, new: &Todo) -> Result<()> {
        task::write(&self.item(list, &old.key.0)?.ok_or_else(Error::changed_meanwhile)?, old, new, &self.outlook)
            .map(drop)
    }

    fn remove(&mut self, list: &CalendarId, old: &Todo) -> Result<()> {
        self.item(list, &old.key.0)?.ok_or_else(Error::changed_meanwhile)?.run("Delete")
    }

    fn add_list(&mut self, name: &str, beside: Option<&str>) -> Result<String> {
        Ok(self.driver.add_folder(name, TASKS_FOLDER, beside.map(CalendarId::from).as_ref())?.to_string())
    }

    fn restyle_list(&mut self, list: &CalendarId, change: &Restyle) -> Result<()> {
        self.driver.restyle_calendar(list, change)
    }

    fn remove_list(&mut self, list: &CalendarId) -> Result<()> {
        self.driver.remove_calendar(list)
    }
}

//! Google Tasks, which is an API of its own.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use jiff::Timestamp;
use jiff::civil::Date;
use model::{
    Breadth, Calendar, CalendarId, Error, RequestContext, Restyle, Result, SeriesKey, Todo, TodoListing, TodoState,
    Uncopyable, When,
};
use serde_json::json;

use super::sign_in::MISSING_SCOPE;
use super::wire::{Task, TaskList};
use crate::lock;
use crate::net::api::{Api, with_json};
use crate::net::json::{Fields, difference, is_echo};
use crate::net::{Request, address};
use crate::oauth::Permission;
use crate::provider::PROVISIONAL;
use crate::provider::tasks::{Subtasks, TaskDriver, TaskSupport, left_out, new_name};

pub const SUPPORT: TaskSupport = TaskSupport {
    name: "Google Tasks",
    due_time: false,
    start: false,
    url: false,
    priorities: &[],
    most_alarms: 0,
    repeats: None,
    subtasks: Subtasks::OneLevel,
    categories: false,
    private: false,
    longest_title: 1_024,
    longest_notes: 8_192,
    unseen: None,
    hides_schedules: true,
    moves_between_lists: true,
    dates_by_first_alarm: false,
    finishes_turns: false,
};

const HOST: &str = "tasks.googleapis.com";
/// The beginning of a path. It is not encoded, unlike an id.
const LISTS: &str = "users/@me/lists";

/// What a request has learned about subtasks, and when.
#[derive(Default)]
pub struct KnownSubtasks {
    /// By the id of a parent: the subtask that was last put under it.
    last: Mutex<HashMap<String, (String, Instant)>>,
    /// By the id of a list: all of its subtasks, since asking again would page through every finished task.
    listed: Mutex<HashMap<String, (Vec<Task>, Instant)>>,
}

pub struct GoogleTasks<'a> {
    pub api: &'a Api,
    pub subtasks: &'a KnownSubtasks,
}

fn read(task: &Task) -> Result<Todo> {
    // The time in it is always midnight in UTC, and means nothing.
    let day = |due: &str| {
        let day = due.get(..10).and_then(|day| day.parse::<Date>().ok());
        day.map(When::Date).ok_or_else(|| Error::invalid(format!("its due date {due:.40?} cannot be read")))
    };
    let marks = [
        (task.assignment_info.is_some(), Uncopyable::AssignedOriginal),
        (!task.links.is_empty(), Uncopyable::NoteLink),
    ];
    Ok(Todo {
        key: SeriesKey(task.id.as_str().into()),
        title: task.title.trim().to_owned(),
        notes: task.notes.clone(),
        due: task.due.as_deref().map(day).transpose()?,
        state: if task.status == "completed" { TodoState::Done } else { TodoState::Open },
        completed: task.completed.parse().ok().and_then(|at: Timestamp| Timestamp::from_second(at.as_second()).ok()),
        parent: task.parent.as_deref().map(|parent| SeriesKey(parent.into())),
        uncopyable: marks.into_iter().filter_map(|(applies, what)| applies.then_some(what)).collect(),
        ..Todo::default()
    })
}

fn fields(todo: &Todo) -> Fields {
    let all = [
        ("title", Some(todo.title.clone())),
        ("notes", Some(todo.notes.clone()).filter(|notes| !notes.is_empty())),
        ("due", todo.due.as_ref().map(|due| format!("{}T00:00:00.000Z", due.wall().date()))),
        ("status", Some(if todo.is_open() { "needsAction" } else { "completed" }.to_owned())),
        ("completed", todo.completed.filter(|_| !todo.is_open()).map(|at| format!("{at:.3}"))),
    ];
    all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into()))).collect()
}

impl GoogleTasks<'_> {
    /// Builds a Tasks request from the Calendar API's address, so that a configured address serves for both.
    fn request(&self, method: &'static str, path: &[&str]) -> Request {
        let mut root = self.api.request(method, &[]).url;
        let (own, path) = path.strip_prefix(&[LISTS]).map_or(("", path), |rest| (LISTS, rest));
        root.set_path(&format!("/tasks/v1/{own}"));
        if root.host_str() == Some("www.googleapis.com") {
            root.set_host(Some(HOST)).expect("it is a valid host");
        }
        Request::new(method, address::child(&root, path))
    }

    fn at(&self, method: &'static str, list: &str, key: &str) -> Request {
        self.request(method, &["lists", list, "tasks", key])
    }

    /// The task as Google has it, even if it is marked as deleted.
    fn stored(&self, list: &str, key: &str) -> Result<Option<Task>> {
        self.api.resource(&self.at("GET", list, key), key)
    }

    fn listing(&self, list: &str, with_finished: bool) -> Result<Vec<Task>> {
        // Google's own apps hide what they complete.
        let finished = if with_finished { "true" } else { "false" };
        let request =
            self.request("GET", &["lists", list, "tasks"]).query("maxResults", "100").query("showAssigned", "true");
        let asked = Instant::now();
        let all: Vec<Task> = self.api.list(&request.query("showCompleted", finished).query("showHidden", finished))?;
        if with_finished {
            let subtasks = all.iter().filter(|task| task.parent.is_some()).cloned().collect();
            lock(&self.subtasks.listed).insert(list.to_owned(), (subtasks, asked));
        }
        Ok(all)
    }

    /// Makes `request` put a task last under `parent`. Google would put it first.
    fn under(&self, request: Request, list: &str, parent: Option<&SeriesKey>) -> Result<Request> {
        let Some(parent) = parent.map(|parent| &*parent.0) else { return Ok(request) };
        let recent = lock(&self.subtasks.last).remove(parent).filter(|(_, at)| RequestContext::current().is_fresh(*at));
        let last = match recent {
            Some((id, _)) => Some(id),
            None => {
                let siblings = self.listing(list, false)?.into_iter().filter(|it| it.parent.as_deref() == Some(parent));
                siblings.max_by(|a, b| a.position.cmp(&b.position)).map(|last| last.id)
            }
        };
        Ok(last.into_iter().fold(request.query("parent", parent), |request, last| request.query("previous", &last)))
    }

    fn change(&self, list: &str, known: &Task, changes: Fields, parent: Option<&SeriesKey>) -> Result<()> {
        let key = &known.id;
        self.api.patch(self.at("PATCH", list, key), &self.at("GET", list, key), known, changes)?;
        if known.parent.as_deref() != parent.map(|parent| &*parent.0) {
            self.api.write_unchecked(&self.under(
                self.request("POST", &["lists", list, "tasks", key, "move"]),
                list,
                parent,
            )?)?;
        }
        Ok(())
    }
}

impl TaskDriver for GoogleTasks<'_> {
    fn lists(&mut self) -> Result<Vec<Calendar>> {
        let listed = self.api.list::<TaskList>(&self.request("GET", &[LISTS]).query("maxResults", "1000"));
        let listed = listed.map_err(|error| match error.provider_reason.as_deref() == Some("accessNotConfigured") {
            true => Error::refused("the Google Tasks API is not enabled for the sign-in's Google Cloud project. The user can enable it there, under APIs & Services"),
            false => Permission::Tasks.explain(error, MISSING_SCOPE),
        })?;
        let default = match listed.len() {
            2.. => self.api.get(&self.request("GET", &[LISTS, "@default"]))?,
            _ => listed.first().cloned(),
        };
        let list = |entry: &TaskList| Calendar {
            id: entry.id.as_str().into(),
            name: entry.title.clone(),
            writable: true,
            default: default.as_ref().is_some_and(|default| default.id == entry.id),
            ..Calendar::default()
        };
        Ok(listed.iter().map(list).collect())
    }

    fn todos(&mut self, list: &CalendarId, breadth: Breadth) -> Result<TodoListing> {
        let (mut listing, mut tasks) = (TodoListing::default(), self.listing(list, breadth.finished)?);
        tasks.sort_by(|a, b| a.position.cmp(&b.position));
        for task in tasks {
            match read(&task) {
                Ok(todo) => listing.todos.push(todo.into()),
                Err(why) => listing.warnings.push(left_out(&task.title, &why)),
            }
        }
        Ok(listing)
    }

    fn load(&mut self, list: &CalendarId, key: &str) -> Result<Option<Todo>> {
        self.stored(list, key)?.filter(|task| !task.deleted).as_ref().map(read).transpose()
    }

    /// A deleted task is revived where it can be, since it then keeps what the API does not show.
    fn create(&mut self, list: &CalendarId, new: &Todo) -> Result<String> {
        let earlier = if new.key.0.starts_with(PROVISIONAL) { None } else { self.stored(list, &new.key.0)? };
        if let Some(known) = earlier.filter(|task| task.deleted && task.assignment_info.is_none()) {
            let mut changes = difference(&fields(&read(&known)?), fields(new));
            changes.insert("deleted".to_owned(), false.into());
            return self.change(list, &known, changes, new.parent.as_ref()).map(|()| new.key.0.to_string());
        }
        let request = self.under(self.request("POST", &["lists", list, "tasks"]), list, new.parent.as_ref())?;
        let id = self.api.create(&with_json(request, fields(new)), |made: &Task| is_echo(&made.title, &new.title))?;
        let parent = new.parent.as_ref().filter(|_| new.is_open());
        lock(&self.subtasks.last).extend(parent.map(|parent| (parent.0.to_string(), (id.clone(), Instant::now()))));
        Ok(id)
    }

    fn relocate(&mut self, from: &CalendarId, to: &CalendarId, key: &str, parent: Option<&SeriesKey>) -> Result<()> {
        let request = self.request("POST", &["lists", from, "tasks", key, "move"]).query("destinationTasklist", to);
        let look_up =
            || Ok(self.api.resource_for_certain::<Task>(&self.at("GET", to, key), key)?.filter(|it| !it.deleted));
        let moved = self.api.write(&self.under(request, to, parent)?, |_| None, look_up);
        moved.map(drop).map_err(|error| match error.provider_reason.as_deref() {
            Some("invalid" | "badRequest") => Error::unsupported(format!(
                "{error}. Google moves no task that repeats to another list, and a copy would not repeat. Leave it where it is"
            )),
            _ => error,
        })
    }

    fn update(&mut self, list: &CalendarId, old: &Todo, new: &Todo) -> Result<()> {
        let known = self.stored(list, &old.key.0)?.ok_or_else(Error::changed_meanwhile)?;
        self.change(list, &known, difference(&fields(old), fields(new)), new.parent.as_ref())
    }

    fn remove(&mut self, list: &CalendarId, old: &Todo) -> Result<()> {
        let known = self.stored(list, &old.key.0)?.ok_or_else(Error::changed_meanwhile)?;
        self.api.delete(self.at("DELETE", list, &known.id), &self.at("GET", list, &known.id), &known)
    }

    fn has_subtasks(&mut self, list: &CalendarId, key: &SeriesKey) -> Result<bool> {
        let is_under = |task: &Task| task.parent.as_deref() == Some(&*key.0) && !task.deleted;
        let recent = lock(&self.subtasks.listed).get(&**list).cloned();
        let Some((known, _)) = recent.filter(|(_, asked)| RequestContext::current().is_fresh(*asked)) else {
            return Ok(self.listing(list, true)?.iter().any(is_under));
        };
        for task in known.iter().filter(|task| is_under(task)) {
            if self.stored(list, &task.id)?.as_ref().is_some_and(is_under) {
                return Ok(true);
            }
        }
        Ok(self.listing(list, false)?.iter().any(is_under))
    }

    fn add_list(&mut self, name: &str, _: Option<&str>) -> Result<String> {
        let request = with_json(self.request("POST", &[LISTS]), json!({"title": name}));
        self.api.create(&request, |made: &TaskList| is_echo(&made.title, name))
    }

    fn restyle_list(&mut self, list: &CalendarId, change: &Restyle) -> Result<()> {
        let Some(name) = new_name(change, SUPPORT.name)? else { return Ok(()) };
        self.api.write_unchecked(&with_json(self.request("PATCH", &[LISTS, list]), json!({"title": name})))
    }

    fn remove_list(&mut self, list: &CalendarId) -> Result<()> {
        self.api.write_unchecked(&self.request("DELETE", &[LISTS, list]))
    }
}

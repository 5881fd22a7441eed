//! Microsoft To Do's side of the [`TaskDriver`] contract.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use model::{Breadth, Calendar, CalendarId, Error, Restyle, Result, SeriesKey, Todo, TodoListing};
use serde_json::{Value, json};

use super::sign_in::MISSING_SCOPE;
use super::task::{self, STEP, SUPPORT};
use super::wire::{ChecklistItem, Task, TaskList};
use crate::net::Request;
use crate::net::api::{Api, Resource, with_json};
use crate::net::json::{Fields, difference, is_echo};
use crate::oauth::Permission;
use crate::provider::tasks::{TaskDriver, left_out, new_name};

const PAGE_SIZE: &str = "100";

pub struct ToDo<'a> {
    pub api: &'a Api,

    pub users_zone: &'a TimeZone,
}

fn step_fields(step: &Todo) -> Value {
    json!({"displayName": step.title, "isChecked": !step.is_open()})
}

impl ToDo<'_> {
    fn request(&self, method: &'static str, path: &[&str]) -> Request {
        self.api.request(method, &[&["me", "todo", "lists"], path].concat())
    }

    /// `$select` makes To Do fail, so everything is fetched.
    fn reading(&self, path: &[&str]) -> Request {
        let request = self.request("GET", path).query("$expand", "checklistItems,linkedResources");
        request.header("Prefer", r#"outlook.body-content-type="text""#)
    }

    fn at(&self, method: &'static str, list: &str, key: &str) -> Request {
        match key.split_once(STEP) {
            Some((task, step)) => self.request(method, &[list, "tasks", task, "checklistItems", step]),
            None => self.request(method, &[list, "tasks", key]),
        }
    }

    fn stored(&self, list: &str, id: &str) -> Result<Option<Task>> {
        self.api.resource(&self.reading(&[list, "tasks", id]), id)
    }

    /// Returns the task as it then is.
    fn patch(&self, list: &str, known: &Task, changes: Fields) -> Result<Task> {
        let key = &*known.id;
        self.api.patch(self.at("PATCH", list, key), &self.reading(&[list, "tasks", key]), known, changes)
    }
}

impl TaskDriver for ToDo<'_> {
    fn lists(&mut self) -> Result<Vec<Calendar>> {
        // For some accounts the plain listing leaves lists out.
        let request = self.request("GET", &["delta"]).header("Prefer", format!("odata.maxpagesize={PAGE_SIZE}"));
        let listed = self.api.list::<TaskList>(&request);
        let list = |entry: &TaskList| Calendar {
            id: entry.id.as_str().into(),
            name: entry.display_name.to_owned(),
            // Flagged emails are read-only, since changing such a task would change the flag on its mail.
            writable: entry.wellknown_list_name != "flaggedEmails",
            default: entry.wellknown_list_name == "defaultList",
            is_someone_elses: entry.is_owner == Some(false),
            ..Calendar::default()
        };
        // A list may come several times, and the last counts.
        let (mut listed, mut seen) =
            (listed.map_err(|error| Permission::Tasks.explain(error, MISSING_SCOPE))?, HashSet::new());
        listed.reverse();
        listed.retain(|entry| seen.insert(entry.id.clone()) && !entry.other.contains_key("@removed"));
        Ok(listed.iter().rev().map(list).collect())
    }

    fn todos(&mut self, list: &CalendarId, breadth: Breadth) -> Result<TodoListing> {
        let mut listing = TodoListing::default();
        // To Do includes recurrences in a list only under the first filter, so finished tasks are asked for separately.
        for filter in ["status ne 'completed'"].into_iter().chain(breadth.finished.then_some("status eq 'completed'")) {
            for stored in self
                .api
                .list::<Task>(&self.reading(&[list, "tasks"]).query("$top", PAGE_SIZE).query("$filter", filter))?
            {
                match task::read(&stored, self.users_zone) {
                    Ok(family) => listing.todos.extend(family.into_iter().map(Into::into)),
                    Err(why) => listing.warnings.push(left_out(&stored.title, &why)),
                }
            }
        }
        Ok(listing)
    }

    fn load(&mut self, list: &CalendarId, key: &str) -> Result<Option<Todo>> {
        let stored = self.stored(list, key.split(STEP).next().unwrap_or(key))?;
        let family = stored.map(|stored| task::read(&stored, self.users_zone)).transpose()?;
        Ok(family.into_iter().flatten().find(|todo| *todo.key.0 == *key))
    }

    fn create(&mut self, list: &CalendarId, new: &Todo) -> Result<String> {
        if let Some(parent) = &new.parent {
            let request =
                with_json(self.request("POST", &[list, "tasks", &parent.0, "checklistItems"]), step_fields(new));
            let id = self.api.create(&request, |made: &ChecklistItem| is_echo(&made.display_name, &new.title))?;
            return Ok(format!("{}{STEP}{id}", parent.0));
        }
        let zone_name = task::zone_name(self.users_zone, new);
        let mut fields = task::fields(new, zone_name);
        if let Some(rule) = &new.rule {
            fields.insert("recurrence".to_owned(), json!(task::pattern(rule, new, zone_name)?));
        }
        let request = with_json(self.request("POST", &[list, "tasks"]), fields);
        self.api.create(&request, |made: &Task| is_echo(&made.title, &new.title))
    }

    /// A new date for a task that repeats would make a second task, so its rule is taken off meanwhile.
    fn update(&mut self, list: &CalendarId, old: &Todo, new: &Todo) -> Result<()> {
        if old.parent.is_some() {
            return self.api.write_unchecked(&with_json(self.at("PATCH", list, &old.key.0), step_fields(new)));
        }
        let zone_name = task::zone_name(self.users_zone, new);
        let repeating = |todo: &Todo| {
            let mut pattern = todo.rule.as_ref().map(|rule| task::pattern(rule, todo, zone_name)).transpose()?;
            pattern.iter_mut().for_each(|it| it.range.start_date.clear());
            Ok::<_, Error>(Fields::from_iter([("recurrence".to_owned(), json!(pattern))]))
        };
        let mut known = self.stored(list, &old.key.0)?.ok_or_else(Error::changed_meanwhile)?;
        let reschedules = (&old.due, &old.rule, old.state) != (&new.due, &new.rule, new.state);
        if reschedules && known.recurrence.is_some() {
            // Some mailboxes refuse a rule in an update. Sending the old rule first finds that out before it is
            // removed.
            if new.rule.is_some() && old.rule.is_some() {
                known = self.patch(list, &known, repeating(old)?)?;
            }
            known = self.patch(list, &known, repeating(&Todo::default())?)?;
        }
        known = self.patch(list, &known, difference(&task::fields(old, zone_name), task::fields(new, zone_name)))?;
        if reschedules && new.rule.is_some() {
            self.patch(list, &known, repeating(new)?)?;
        }
        Ok(())
    }

    /// The answer may be the task at its next date or the finished copy, so only a new version shows that it worked.
    fn finish_turn(&mut self, list: &CalendarId, key: &str) -> Result<()> {
        let known = self.stored(list, key)?.ok_or_else(Error::changed_meanwhile)?;
        let request = with_json(self.at("PATCH", list, key), json!({"status": "completed"}));
        let look_up = || Ok(self.stored(list, key)?.filter(|now| now.version() != known.version()));
        self.api.write(&request.header("If-Match", known.version()), |_| None, look_up).map(drop)
    }

    fn remove(&mut self, list: &CalendarId, old: &Todo) -> Result<()> {
        let (key, id) = (&*old.key.0, old.key.0.rsplit(STEP).next().unwrap_or_default());
        // A task and a step both have an id, which is all that is looked at.
        self.api.delete_any::<ChecklistItem>(&self.at("DELETE", list, key), &self.at("GET", list, key), id)
    }

    fn has_subtasks(&mut self, list: &CalendarId, key: &SeriesKey) -> Result<bool> {
        Ok(self.stored(list, &key.0)?.is_some_and(|task| !task.checklist_items.is_empty()))
    }

    fn add_list(&mut self, name: &str, _: Option<&str>) -> Result<String> {
        let request = with_json(self.request("POST", &[]), json!({"displayName": name}));
        self.api.create(&request, |made: &TaskList| is_echo(&made.display_name, name))
    }

    fn restyle_list(&mut self, list: &CalendarId, change: &Restyle) -> Result<()> {
        let Some(name) = new_name(change, SUPPORT.name)? else { return Ok(()) };
        if self.lists()?.iter().any(|other| other.id == *list && other.default) {
            return Err(Error::unsupported("the built-in list of Microsoft To Do cannot be renamed"));
        }
        self.api.write_unchecked(&with_json(self.request("PATCH", &[list]), json!({"displayName": name})))
    }

    fn remove_list(&mut self, list: &CalendarId) -> Result<()> {
        self.api.write_unchecked(&self.request("DELETE", &[list]))
    }
}

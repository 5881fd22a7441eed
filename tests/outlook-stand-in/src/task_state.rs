//! What is stored of a task, and how a test seeds and inspects it.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{BodyKind, Fields, Folder, MAILBOX, Pattern, State, Stored};

/// The mailbox's default folder for tasks, once [`State::add_default_task_folder`] has made it.
pub const TASKS: &str = "C7";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub subject: String,
    pub body: String,
    pub body_kind: BodyKind,
    /// With `;` between them.
    pub categories: String,
    pub start: Option<Date>,
    pub due: Option<Date>,
    /// An `OlTaskStatus`: 0 not started, 1 in progress, 2 complete, 3 waiting, 4 deferred.
    pub status: i32,
    pub percent: i32,
    pub completed: Option<Date>,
    /// An `OlImportance`: 0 low, 1 normal, 2 high.
    pub importance: i32,
    pub sensitivity: i32,
    pub reminder_set: bool,
    pub reminder: Option<Timestamp>,
    /// The reminder is off only because its time had passed, so the next instance has one [PidLidTaskResetReminder].
    pub resets_reminder: bool,
    pub attachments: i32,
    /// Its `time` and `minutes` mean nothing here.
    pub pattern: Option<Pattern>,
    /// The interval counts from the day of completion.
    pub regenerates: bool,
    /// No instance follows: it is a completed copy, or the last one [PidLidTaskDeadOccurrence].
    pub is_dead: bool,
    pub assignment: Option<Assignment>,
}

/// People are given by address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Assignment {
    /// The user has accepted it. The assigner can ask for mail on each change [PidLidTaskUpdates], and on completion
    /// [PidLidTaskStatusOnComplete].
    From { assigner: String, wants_updates: bool, wants_report: bool },
    /// The user's copy of what someone else is to do. `state` is an `OlTaskDelegationState`.
    To { assignee: String, state: i32 },
}

impl Default for Task {
    fn default() -> Self {
        Self::new("")
    }
}

impl Task {
    pub fn new(subject: &str) -> Self {
        Self {
            subject: subject.to_owned(),
            body: String::new(),
            body_kind: BodyKind::Text,
            categories: String::new(),
            start: None,
            due: None,
            status: 0,
            percent: 0,
            completed: None,
            importance: 1,
            sensitivity: 0,
            reminder_set: false,
            reminder: None,
            resets_reminder: false,
            attachments: 0,
            pattern: None,
            regenerates: false,
            is_dead: false,
            assignment: None,
        }
    }

    pub fn completed_on(self, day: Date) -> Self {
        Self { status: 2, percent: 100, completed: Some(day), ..self }
    }

    pub fn is_complete(&self) -> bool {
        self.status == 2
    }
}

impl State {
    /// Makes [`TASKS`], unless it is there.
    pub fn add_default_task_folder(&mut self) {
        if self.task_folders.insert(TASKS.to_owned()) {
            let (id, store, parent, name) = (TASKS.into(), MAILBOX.into(), "A0".into(), "Aufgaben".into());
            self.folders.push(Folder { id, store, parent, name, is_calendar: false });
        }
    }

    /// Returns its id.
    pub fn add_task_folder(&mut self, parent: &str, name: &str) -> String {
        let (id, store) = (self.new_id(), self.folder(parent).expect("no such parent").store.clone());
        self.folders.push(Folder {
            id: id.clone(),
            store,
            parent: parent.into(),
            name: name.into(),
            is_calendar: false,
        });
        self.task_folders.insert(id.clone());
        id
    }

    /// Returns its entry id, which is its key in `items`.
    pub fn add_task(&mut self, folder: &str, task: Task) -> String {
        let id = self.new_id();
        self.items.insert(id.clone(), self.stored_task(folder, task));
        id
    }

    pub fn task(&self, id: &str) -> &Task {
        self.items[id].task.as_ref().expect("not a task")
    }

    /// For an edit by the user, so it counts as a modification.
    pub fn task_mut(&mut self, id: &str) -> &mut Task {
        let stored = self.items.get_mut(id).expect("no such item");
        stored.modified = Timestamp::now();
        stored.task.as_mut().expect("not a task")
    }

    /// With their entry ids, oldest first.
    pub fn tasks_in(&self, folder: &str) -> Vec<(&str, &Task)> {
        let items = self.items.iter().filter(|(_, stored)| stored.folder == folder);
        items.filter_map(|(id, stored)| Some((id.as_str(), stored.task.as_ref()?))).collect()
    }

    /// Of its `fields` only the zone counts: the one in which its days were turned into instants.
    pub(crate) fn stored_task(&self, folder: &str, task: Task) -> Stored {
        let fields = Fields::new(&self.zone, Timestamp::UNIX_EPOCH);
        Stored { folder: folder.to_owned(), fields, task: Some(task), modified: Timestamp::now(), ..Stored::default() }
    }

    pub(crate) fn today(&self) -> Date {
        self.local(Timestamp::now()).date()
    }
}

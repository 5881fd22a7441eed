//! What a platform can hold of a task, and what becomes of the rest.

use jiff::tz::TimeZone;
use model::{Alarm, Error, Priority, Result, Rule, Todo, TodoState, Uncopyable, When};

use crate::task_plan::Admission;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subtasks {
    None,
    OneLevel,
    /// One level, and a subtask has only a title and a tick.
    Checklist,
}

/// Fails, naming the rule, unless the platform can follow it for this task.
pub type RuleCheck = fn(&Rule, &Todo) -> Result<()>;

#[derive(Clone, Copy)]
pub struct TaskSupport {
    /// As users call it.
    pub name: &'static str,
    pub due_time: bool,
    pub start: bool,
    pub url: bool,
    pub priorities: &'static [Priority],
    /// Each rings at a fixed time.
    pub most_alarms: usize,
    pub repeats: Option<RuleCheck>,
    pub subtasks: Subtasks,
    pub categories: bool,
    pub private: bool,
    /// In characters.
    pub longest_title: usize,
    pub longest_notes: usize,
    /// What the user should know when a task is removed.
    pub unseen: Option<&'static str>,
    /// Whether a task that is due may have a time of day and a repetition that the platform does not show.
    pub hides_schedules: bool,
    /// Whether [`TaskDriver::relocate`](super::TaskDriver::relocate) works.
    pub moves_between_lists: bool,
    /// Whether it moves a repeating task on by itself, with [`TaskDriver::finish_turn`](super::TaskDriver::finish_turn).
    pub finishes_turns: bool,
    /// Whether its app shows the earliest reminder in place of the due date.
    pub dates_by_first_alarm: bool,
}

/// Something that was taken out of a task.
pub struct Misfit {
    /// A noun phrase.
    pub what: String,
    /// Advice for the refusal. With `None` the write is not refused, and this is reported as a loss.
    pub way_out: Option<&'static str>,
}

const LEAVE_OUT: Option<&str> = Some("Leave that out, or use another task list");

impl TaskSupport {
    pub(super) fn warning_about_its_date(&self, old: Option<&Todo>, new: &Todo, viewer: &TimeZone) -> Option<String> {
        let is_new = old.is_none_or(|old| (&old.due, &old.alarms) != (&new.due, &new.alarms));
        let due = new.due.as_ref().filter(|_| self.dates_by_first_alarm && is_new && new.is_open())?;
        let first = new.alarms.iter().filter_map(|alarm| alarm.instant(Some(due), viewer)).min()?;
        let shown = viewer.to_datetime(first);
        let is_right = if due.is_date() { shown.date() == due.wall().date() } else { first == due.instant(viewer) };
        (!is_right).then(|| format!(
"{} shows {:.60?} at {}, the time of its first reminder, in place of its due date. For the app to show that, leave out the reminder", self.name, new.title, shown.strftime("%F %R")))
    }

    /// Refuses to change what the platform lets only its own app change.
    pub fn check_change(&self, old: &Todo, new: Option<&Todo>) -> Result<()> {
        let has = |mark| old.uncopyable.contains(&mark);
        let reschedules = new.is_some_and(|new| (&new.due, &new.rule, new.state) != (&old.due, &old.rule, old.state));
        let changes_level = new.is_some_and(|new| new.parent != old.parent) && self.subtasks == Subtasks::Checklist;
        let why = match () {
            () if has(Uncopyable::Assignment) => "this task is assigned to or from someone, who might be mailed",
            () if has(Uncopyable::OwnRepeat) && reschedules => {
                "this task repeats in a way that other programs cannot follow"
            }
            () if changes_level => "a checklist step cannot leave its task, and a task cannot become a step",
            () => return Ok(()),
        };
        Err(Error::unsupported(format!("{why}. Make this change in {}", self.name)))
    }

    pub fn lost_formatting(old: &Todo, new: &Todo) -> Option<String> {
        let is_lost = old.uncopyable.contains(&Uncopyable::FormattedNotes) && old.notes != new.notes;
        is_lost.then(|| Uncopyable::NOTES_REPLACED.to_owned())
    }

    /// What going from `old` to `new` may remove of a schedule that is not shown. `None` as `new` is a copy elsewhere.
    pub fn unseen_loss(&self, old: &Todo, new: Option<&Todo>) -> Option<String> {
        // A subtask cannot repeat.
        let may_repeat = old.parent.is_none() && old.is_open();
        let loses_time = new.is_none_or(|new| new.due != old.due);
        let loses_rule = may_repeat && new.is_none_or(|new| !new.is_open() || new.due.is_none());
        let what = match (loses_time, loses_rule) {
            _ if !self.hides_schedules || old.due.is_none() => return None,
            (true, true) => "time of day and repetition",
            (true, false) => "time of day",
            (false, true) => "repetition",
            (false, false) => return None,
        };
        Some(format!("any {what} that the task has in {}, which does not show that to other programs", self.name))
    }

    /// Takes out of `todo` what has no place. `old` is what the platform has now.
    pub fn fit(&self, todo: &mut Todo, old: Option<&Todo>, admission: Admission<'_>) -> Vec<Misfit> {
        let (mut misfits, zone) = (Vec::new(), &admission.context.zone);
        let mut note = |applies: bool, what: &str, way_out| {
            misfits.extend(applies.then(|| Misfit { what: what.to_owned(), way_out }))
        };
        let is_new = |same: fn(&Todo, &Todo) -> bool, todo: &Todo| old.is_none_or(|old| !same(old, todo));

        let fixed = |alarm: &Alarm| match old.is_some_and(|old| old.alarms.contains(alarm)) {
            true => Some(*alarm),
            false => alarm.instant(todo.due.as_ref(), zone).map(Alarm::At),
        };
        let mut alarms: Vec<_> = todo.alarms.iter().filter_map(fixed).collect();
        alarms.sort();
        note(
            alarms.len() > self.most_alarms,
            if self.most_alarms == 0 { "reminders" } else { "more than one reminder" },
            LEAVE_OUT,
        );
        alarms.truncate(self.most_alarms);
        todo.alarms = alarms;

        // The editor gives every repeating task a start, as iCalendar demands.
        let says_nothing =
            |start: &mut When| Some(&*start) == todo.due.as_ref() && old.is_none_or(|old| old.start.is_none());
        todo.start.take_if(says_nothing);
        let lacks_start = !self.start || (todo.due.is_none() && !self.due_time);
        note(todo.start.take_if(|_| lacks_start).is_some(), "the task's start date", None);
        if !self.due_time {
            let way_out = match self.most_alarms {
                0 => "Give a date as due, and put the time in the title or notes",
                _ => "Give a date as due, and a reminder for the time: -540 rings at 09:00 that day",
            };
            note(todo.due.as_ref().is_some_and(|due| !due.is_date()), "a time of day in due", Some(way_out));
            for when in todo.start.iter_mut().chain(&mut todo.due).filter(|when| !when.is_date()) {
                *when = When::Date(zone.to_datetime(when.instant(zone)).date());
            }
        }

        note(todo.state == TodoState::Cancelled, "that a task was cancelled, and not done", LEAVE_OUT);
        if !todo.is_open() {
            (todo.state, todo.rule) = (TodoState::Done, None);
        }
        if let (Some(rule), Some(due)) = (todo.rule.clone(), todo.due.clone()) {
            if let Some(usual) = todo.usual_due.take() {
                let (named, is_exact) = ical::todo::anchored_elsewhere(&rule, &usual, &due);
                let is_held = named == rule || self.repeats.is_some_and(|check| check(&named, todo).is_ok());
                note(
                    !(is_exact && is_held),
                    "one turn that is moved by itself, so all later ones would count from it",
                    None,
                );
                todo.rule = Some(if is_held { named } else { rule });
            } else if is_new(|old, new| old.rule == new.rule, todo) {
                todo.rule = Some(ical::todo::lasting(&rule, &due));
            }
        }
        if let Some(rule) = todo.rule.as_ref().filter(|_| is_new(|old, new| old.rule == new.rule, todo)) {
            let check = self.repeats.filter(|_| todo.due.is_some());
            if let Err(why) = check.map_or(Err(Error::unsupported("a recurrence")), |check| check(rule, todo)) {
                note(true, &why.message, LEAVE_OUT);
                todo.rule = None;
            }
        }

        if let Some(priority) = Priority::of(todo.priority).filter(|priority| !self.priorities.contains(priority)) {
            note(true, &format!("the priority {}", priority.name()), LEAVE_OUT);
            todo.priority = 0;
        }
        note(!self.url && !std::mem::take(&mut todo.url).is_empty(), "a url", Some("Put the link in notes"));
        note(!self.categories && !std::mem::take(&mut todo.categories).is_empty(), "categories", LEAVE_OUT);
        note(!self.private && std::mem::take(&mut todo.private), "that a task is private", LEAVE_OUT);
        for (text, longest, name) in
            [(&mut todo.title, self.longest_title, "a title"), (&mut todo.notes, self.longest_notes, "notes")]
        {
            if let Some((end, _)) = text.char_indices().nth(longest) {
                note(true, &format!("{name} of more than {longest} characters"), Some("Shorten that"));
                text.truncate(end);
            }
        }

        if is_new(|old, new| old.parent == new.parent, todo) || self.subtasks == Subtasks::Checklist {
            let obstacle =
                admission.parent.and_then(|parent| self.obstacle_to_nesting(todo, parent, admission.has_subtasks));
            obstacle.into_iter().for_each(|what| note(true, what, LEAVE_OUT));
            todo.parent = admission.parent.filter(|_| obstacle.is_none()).map(|parent| parent.key.clone());
        }
        misfits
    }

    fn obstacle_to_nesting(&self, todo: &Todo, parent: &Todo, has_subtasks: bool) -> Option<&'static str> {
        let Todo { key, title, state, completed, parent: own_parent, .. } = todo.clone();
        let is_bare = *todo == Todo { key, title, state, completed, parent: own_parent, ..Todo::default() };
        match self.subtasks {
            Subtasks::None => Some("a task's place under a parent"),
            _ if parent.parent.is_some() || has_subtasks => Some("subtasks of subtasks"),
            Subtasks::Checklist if !is_bare => Some("a parent for a task that has more than a title"),
            _ => None,
        }
    }
}

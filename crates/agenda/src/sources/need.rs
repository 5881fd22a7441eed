//! Which sources a call has to hear from, and what about.

use model::ItemKinds;

use crate::access::id::{CalendarDigest, EventId};

#[derive(PartialEq)]
pub(crate) enum Want {
    Named(String),
    Default,
    Calendar(CalendarDigest),
    /// By its identity.
    Source(String),
}

impl Want {
    pub fn of_id(id: &str) -> Option<Self> {
        EventId::decode(id).map(|id| Self::Calendar(id.calendar))
    }

    pub fn destination(name: Option<&str>) -> Self {
        name.map_or(Self::Default, |name| Self::Named(name.to_owned()))
    }
}

pub(crate) struct Need {
    /// `None` for every calendar.
    pub(super) wants: Option<Vec<Want>>,
    pub(super) writes: bool,
    /// Whether the other sources are asked too, briefly.
    pub(super) checks_conflicts: bool,
    /// The kind of calendars that the call is about.
    pub(super) holds: ItemKinds,
    /// Whether the user may be asked for the permission that tasks take, and is told if it is lacking.
    pub(super) insists_on_tasks: bool,
    /// Whether it is for a later page of a list, which may do with what the first page found.
    pub(super) is_repeated: bool,
    /// Whether the copy of a source that is out of reach will do. Nothing may be written on the strength of one.
    pub(super) takes_copies: bool,
}

impl Need {
    pub const ALL: Self = Self {
        wants: None,
        writes: false,
        checks_conflicts: false,
        holds: ItemKinds::Events,
        insists_on_tasks: false,
        is_repeated: false,
        takes_copies: false,
    };

    pub const ALL_FOR_WRITING: Self = Self { writes: true, ..Self::ALL };

    /// The named calendars, or all of them.
    pub fn named(names: &[String]) -> Self {
        if names.is_empty() { Self::ALL } else { Self::reading(names.iter().cloned().map(Want::Named).collect()) }
    }

    /// The named calendars, which may be none.
    pub fn named_only(names: &[String]) -> Self {
        Self::reading(names.iter().cloned().map(Want::Named).collect())
    }

    pub fn reading(wants: Vec<Want>) -> Self {
        Self { wants: Some(wants), ..Self::ALL }
    }

    pub fn writing(wants: Vec<Want>, checks_conflicts: bool) -> Self {
        Self { wants: Some(wants), writes: true, checks_conflicts, ..Self::ALL }
    }

    /// Task lists in place of calendars.
    pub fn of_tasks(self) -> Self {
        Self { holds: ItemKinds::Tasks, insists_on_tasks: true, ..self }
    }

    /// If `applies` is set, also includes the task lists that can be read without asking for a new permission.
    pub fn with_tasks(self, applies: bool) -> Self {
        if applies { Self { holds: ItemKinds::Both, ..self } } else { self }
    }

    pub fn insisting_on_tasks(self, insists_on_tasks: bool) -> Self {
        Self { insists_on_tasks, ..self }
    }

    pub fn or_copies(self) -> Self {
        Self { takes_copies: true, ..self }
    }

    pub fn repeated(self, is_repeated: bool) -> Self {
        Self { is_repeated, ..self }
    }

    /// What two parts of one call need together.
    pub fn and(mut self, other: Self) -> Self {
        self.wants = self.wants.zip(other.wants).map(|(mut all, more)| {
            more.into_iter().for_each(|want| all.extend((!all.contains(&want)).then_some(want)));
            all
        });
        Self {
            writes: self.writes || other.writes,
            takes_copies: self.takes_copies && other.takes_copies,
            checks_conflicts: self.checks_conflicts || other.checks_conflicts,
            holds: if self.holds == other.holds { self.holds } else { ItemKinds::Both },
            insists_on_tasks: self.insists_on_tasks || other.insists_on_tasks,
            ..self
        }
    }
}

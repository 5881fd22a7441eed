//! What the Settings page shows. It names hidden calendars, so no client may get it.

use agenda::{Access, Agenda, Away, Colleague, Confirm, Preferences, ShownPreferences, Stretch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::cli::account::config_file::ConfigFile;
use crate::config::{Location, PrivateEvents};
use crate::mcp::view::problem::Problem;

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    Never,
    Risky,
    Always,
}

impl Approval {
    pub fn of(confirm: Confirm) -> Self {
        match confirm {
            Confirm::Never => Self::Never,
            Confirm::Risky => Self::Risky,
            Confirm::Always => Self::Always,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Never => "never",
            Self::Risky => "risky",
            Self::Always => "always",
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Settings {
    sources: Vec<Source>,
    calendars: Vec<CalendarRule>,
    /// The access rules that match no calendar.
    stray_rules: Vec<String>,
    allows_mail: bool,
    approval: Approval,
    hides_private: bool,
    mirrors: Vec<Mirror>,
    habits: Option<Habits>,
    /// Why the preferences cannot be read.
    habits_problem: Option<Problem>,
}

/// The preferences, with the working hours that apply on each day from Monday on.
#[derive(Serialize, JsonSchema)]
struct Habits {
    week: Vec<String>,
    days_off: Vec<String>,
    not_mine: Vec<String>,
    #[schemars(with = "Vec<Map<String, Value>>")]
    away: Vec<Away>,
    #[schemars(with = "Vec<Map<String, Value>>")]
    people: Vec<Colleague>,
    buffer_minutes: Option<u16>,
    max_planned_minutes_per_day: Option<u16>,
}

impl Habits {
    fn of(ShownPreferences { preferences, hours, .. }: ShownPreferences) -> Self {
        let Preferences { days_off, not_mine, away, people, buffer_minutes, max_planned_minutes_per_day, .. } =
            preferences;
        let day = |stretches: &Vec<Stretch>| stretches.iter().map(Stretch::to_string).collect::<Vec<_>>().join(" ");
        let week = hours.by_weekday().iter().map(day).collect();
        Self { week, days_off, not_mine, away, people, buffer_minutes, max_planned_minutes_per_day }
    }
}

#[derive(Serialize, JsonSchema)]
struct Source {
    name: String,
    kind: &'static str,
    problem: Option<Problem>,
    /// Whether a new password or address can be given on the page.
    takes_secret: bool,
}

#[derive(Serialize, JsonSchema)]
struct CalendarRule {
    name: String,
    access: &'static str,
    can_be_written: bool,
}

#[derive(Serialize, JsonSchema)]
struct Mirror {
    from: Vec<String>,
    to: String,
    /// What is wrong with it.
    trouble: Option<String>,
}

impl Settings {
    pub fn of(agenda: &Agenda, file: &ConfigFile) -> Self {
        let overview = agenda.ask().access_overview();
        let source = |source: &agenda::Source| Source {
            name: source.name.clone(),
            kind: source.backend.capabilities().kind.name(),
            problem: overview.outages.iter().find(|(name, _)| *name == source.name).map(|(_, why)| Problem::of(why)),
            takes_secret: file.named(&source.name).is_ok_and(|it| match &it.location {
                Location::CalDav { password: secret, .. } | Location::Feed(secret) => secret.is_ours_to_store(),
                _ => false,
            }),
        };
        let mut calendars = Vec::<CalendarRule>::new();
        for calendar in &overview.calendars {
            let name = format!("{}/{}", calendar.account, calendar.name);
            // One rule holds for a calendar and a task list of the same name.
            if calendars.iter().all(|other| other.name != name) {
                let can_be_written = calendar.is_writable || calendar.access == Access::Write;
                calendars.push(CalendarRule { name, access: calendar.access.name(), can_be_written });
            }
        }
        let mirrors = agenda.settings().mirrors.iter().zip(agenda.mirrors().diagnose());
        let habits = agenda.ask().preferences();
        Self {
            habits_problem: habits.as_ref().err().map(Problem::of),
            habits: habits.ok().map(Habits::of),
            sources: agenda.sources().iter().map(source).collect(),
            calendars,
            stray_rules: overview.stray_rules.clone(),
            allows_mail: file.config.allow_mail,
            approval: Approval::of(file.config.confirm),
            hides_private: file.config.private_events == PrivateEvents::Busy,
            mirrors: mirrors
                .map(|(it, finding)| Mirror {
                    from: it.from.clone(),
                    to: it.to.clone(),
                    trouble: finding.outcome.err(),
                })
                .collect(),
        }
    }
}

//! Reports for the user's own terminal. They name hidden calendars and private events, so no client may get them.

use model::{Breadth, Window};

use super::Questions;
use crate::access::Access;
use crate::sources::need::Need;

#[derive(Debug, Default)]
pub struct AccessOverview {
    pub calendars: Vec<CalendarAccess>,
    /// The rules that match no calendar, as they are written.
    pub stray_rules: Vec<String>,
    /// By the names of their sources.
    pub outages: Vec<(String, model::Error)>,
}

#[derive(Debug)]
pub struct CalendarAccess {
    pub source: String,
    pub account: String,
    pub name: String,
    pub access: Access,
    /// Whether a rule could allow changes.
    pub is_writable: bool,
}

/// One check: what was found, or what is wrong and how to fix it.
#[derive(Debug)]
pub struct Finding {
    pub subject: String,
    pub outcome: Result<String, String>,
}

impl Questions<'_> {
    pub fn access_overview(&self) -> AccessOverview {
        let catalog = self.shared.survey(&Need::ALL.with_tasks(true).or_copies());
        let stray_rules = catalog.stray_rules.iter().map(|rule| rule.as_written.clone()).collect();
        let mut overview = AccessOverview { stray_rules, ..AccessOverview::default() };
        for source in self.sources {
            let failure = catalog.failures.iter().find(|failure| std::ptr::eq(failure.source, source));
            let is_copied = failure.is_none() && catalog.answered.iter().all(|other| !std::ptr::eq(*other, source));
            let copied = is_copied.then(|| source.copied_calendars(self.settings)).flatten();
            if copied.is_some() {
                let why = model::Error::outage(
                    "it cannot be reached, so its calendars are those of the copy on this computer",
                );
                overview.outages.push((source.name.clone(), why));
            }
            let calendars = || copied.map_or_else(|| source.all_calendars(), Ok);
            match failure.and_then(|failure| failure.error.clone()).map_or_else(calendars, Err) {
                Err(error) => overview.outages.push((source.name.clone(), error)),
                Ok(calendars) => overview.calendars.extend(
                    calendars.into_iter().filter(|it| self.settings.tasks || it.holds.events()).map(|calendar| {
                        CalendarAccess {
                            access: catalog
                                .at(&source.identity, &calendar.id)
                                .map_or(Access::Hidden, |shown| shown.access),
                            is_writable: calendar.writable && !source.is_read_only && !self.settings.read_only,
                            account: calendar.account.unwrap_or_else(|| source.name.clone()),
                            name: calendar.name,
                            source: source.name.clone(),
                        }
                    }),
                ),
            }
        }
        overview
    }

    pub fn diagnose(&self) -> Vec<Finding> {
        let catalog = self.shared.survey(&Need::ALL.with_tasks(true));
        let mut findings = Vec::new();
        for source in self.sources {
            let subject = format!("source {} ({})", source.name, source.backend.capabilities().kind.name());
            let names = source
                .backend
                .calendars()
                .map(|calendars| calendars.into_iter().map(|calendar| calendar.name).collect::<Vec<_>>());
            let names = names.map(|names| {
                names
                    .into_iter()
                    .chain(
                        source
                            .fallback
                            .iter()
                            .flat_map(|fallback| &fallback.why)
                            .map(|why| format!("used because {why}")),
                    )
                    .collect::<Vec<_>>()
            });
            findings
                .push(Finding { subject, outcome: names.map(|names| names.join(", ")).map_err(|error| error.message) });
            if source.offline.as_ref().is_some_and(|offline| !offline.copy.has_key()) {
                let outcome = Ok("none is kept or read, since the keychain is missing or locked".to_owned());
                findings.push(Finding { subject: format!("offline copy of {}", source.name), outcome });
            }
        }
        for source in catalog.answered.iter().filter(|_| self.settings.tasks) {
            if let Err(why) = source.backend.tasks().lists(false) {
                let outcome = if why.kind == model::ErrorKind::Refused {
                    Ok(format!("not in use: {why}"))
                } else {
                    Err(why.message)
                };
                findings.push(Finding { subject: format!("tasks of {}", source.name), outcome });
            }
        }
        if self.settings.tasks && self.settings.default_task_list.is_some() && catalog.failures.is_empty() {
            let outcome = catalog.default_list().map(|list| list.qualified()).map_err(|error| error.message);
            findings.push(Finding { subject: "default task list".to_owned(), outcome });
        }
        for calendar in &catalog.calendars_held_by_alias {
            let advice = format!(
                "a rule for its folder, its original or an earlier name restricts it. A rule for {calendar:?} would take its place"
            );
            findings.push(Finding { subject: format!("calendar {calendar}"), outcome: Ok(advice) });
        }
        let today = Window::of_days(self.today(), 31, self.zone().clone());
        for calendar in &catalog.calendars {
            let subject = format!("calendar {}", calendar.qualified());
            let (backend, model::Calendar { id, holds, .. }) = (&calendar.source.backend, &calendar.calendar);
            let of_events = holds.events().then(|| backend.occurrences(id, &today).map(|listing| listing.warnings));
            let of_tasks =
                holds.tasks().then(|| backend.tasks().todos(id, Breadth::default()).map(|listing| listing.warnings));
            let mut problems = Vec::new();
            for outcome in of_events.into_iter().chain(of_tasks) {
                let texts =
                    outcome.map_or_else(|error| vec![error.message], |all| all.into_iter().map(|it| it.text).collect());
                problems.extend(texts.into_iter().filter(|text| !problems.contains(text)).collect::<Vec<_>>());
            }
            if problems.is_empty() {
                findings.push(Finding {
                    subject: subject.clone(),
                    outcome: Ok(format!("access: {}", calendar.access.name())),
                });
            }
            findings.extend(
                problems.into_iter().map(|problem| Finding { subject: subject.clone(), outcome: Err(problem) }),
            );
        }
        findings.extend(catalog.stray_rules.iter().map(|rule| {
            let effect = match rule.access {
                Access::Read => "no calendar that it may be meant for can be changed",
                _ => "every tool refuses to answer",
            };
            let advice = if catalog.failures.is_empty() {
                ""
            } else {
                ". If it is for a source that is not answering, write it as account/calendar"
            };
            Finding {
                subject: format!("access rule {:?}", rule.as_written),
                outcome: Err(format!(
                    "it matches no calendar, so {effect}. Correct or remove it under [access]{advice}"
                )),
            }
        }));
        if self.settings.default_calendar.is_some() && catalog.failures.is_empty() {
            let outcome =
                catalog.default_calendar().map(|calendar| calendar.qualified()).map_err(|error| error.message);
            findings.push(Finding { subject: "default calendar".to_owned(), outcome });
        }
        findings.extend(
            catalog
                .notices
                .iter()
                .map(|notice| Finding { subject: "warning".to_owned(), outcome: Err(notice.clone()) }),
        );
        findings.extend(
            self.blind_spots().map(|problem| Finding { subject: "private events".to_owned(), outcome: Err(problem) }),
        );
        findings
    }
}

//! Adding the events and tasks of a file.

use std::collections::HashMap;

use model::{Error, ErrorKind, ItemKinds, Result, SeriesKey, Step, TaskWrite, Todo, Write};

use super::existing;
use crate::access::Access;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::sources::need::{Need, Want};
use crate::write::import_file::ImportFile;
use crate::write::receipt::{Imported, Tally};
use crate::write::transaction::Consent;
use crate::write::workspace::Workspace;

pub fn need(file: &ImportFile, calendar: Option<&str>) -> Need {
    match (file.has_events(), file.tasks.is_empty()) {
        (true, true) => Need::writing(vec![Want::destination(calendar)], false).insisting_on_tasks(true),
        (true, false) => Need::ALL_FOR_WRITING.with_tasks(true).insisting_on_tasks(true),
        (false, _) => Need::ALL_FOR_WRITING.of_tasks(),
    }
}

pub fn plan(file: &ImportFile, calendar: Option<&str>, consent: Consent, workspace: &mut Workspace<'_>) -> Result<()> {
    let catalog = workspace.catalog;
    let calendar =
        catalog.destination(if file.has_events() { ItemKinds::Events } else { ItemKinds::Tasks }, calendar)?;
    let mut report =
        Imported { flaws: file.flaws.clone(), cancellations: file.cancellations.len(), ..Imported::default() };
    match (!file.tasks.is_empty()).then(|| catalog.list_beside(calendar)) {
        Some(Ok(list)) => {
            report.calendars.push(list.calendar.id.clone());
            add_tasks(file, list, consent, &mut report, workspace)?
        }
        Some(Err(why)) => report.flaws.push(format!("{} task(s) are left out: {why}", file.tasks.len())),
        None => {}
    }
    if file.others > 0 {
        workspace.warnings.push(format!("{} entries that are neither events nor tasks were not imported", file.others));
    }
    if file.has_events() {
        report.calendars.push(calendar.calendar.id.clone());
        add_events(file, calendar, consent, &mut report, workspace)?;
    }
    workspace.imported.push(report);
    Ok(())
}

fn add_events(
    file: &ImportFile,
    calendar: &VisibleCalendar<'_>,
    consent: Consent,
    report: &mut Imported,
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    // Where UIDs are not kept, each event is planned by itself, so that it can be left out with its losses.
    let at_once = if calendar.source.backend.capabilities().names_items { 1 } else { file.events.len().max(1) };
    let (id, mut tally) = (&calendar.calendar.id, Tally { place: calendar.label.clone(), ..Tally::default() });
    let documents = existing::without_known_rows(calendar, &file.events, workspace)?;
    let plan = |documents| workspace.plan(calendar, Write::Import { calendar: id, documents, replace_older: true });
    let plans = documents.chunks(at_once).map(plan).collect::<Result<Vec<_>>>()?;
    let (are_there, mut left_out) = (existing::find_planned(calendar, &plans, workspace)?, 0);
    for (mut plan, _) in plans.into_iter().zip(are_there).filter(|(_, is_there)| !is_there) {
        left_out += plan.left_out.len();
        report.flaws.append(&mut plan.left_out);
        let mut steps = std::mem::take(&mut plan.steps).into_iter();
        // The first step takes the plan's losses and warnings along. Each other is a change of its own to undo.
        plan.steps.extend(steps.next());
        for step in plan.steps.iter().chain(steps.as_slice()) {
            *if step.before.is_some() { &mut tally.updated } else { &mut tally.added } += 1;
        }
        workspace.begin(consent);
        workspace.take(calendar, &mut plan);
        for step in steps {
            workspace.begin(consent);
            workspace.take_step(calendar, step);
        }
    }
    tally.already_there = file.events.len().saturating_sub(tally.added + tally.updated + left_out);
    (report.events, report.left_out) = (Some(tally), report.left_out + left_out);

    for notice in &file.cancellations {
        let mut plan = workspace.plan(calendar, Write::CallOff { calendar: id, notice })?;
        report.cancelled += usize::from(!plan.steps.is_empty());
        report.called_off.extend(plan.steps.iter().flat_map(|step| step.series.clone()));
        workspace.begin(consent);
        workspace.take(calendar, &mut plan);
    }
    Ok(())
}

/// Tasks are recognized by UID. A provider keeps none, so there it is by title, due day and whether they are open.
fn add_tasks<'c>(
    file: &ImportFile,
    list: &'c VisibleCalendar<'c>,
    consent: Consent,
    report: &mut Imported,
    workspace: &mut Workspace<'c>,
) -> Result<()> {
    let viewer = workspace.context.zone.clone();
    let likeness =
        |todo: &Todo| (todo.title.clone(), todo.due_times(&viewer).map(|due| due.days(&viewer).0), todo.is_open());
    let mut lookalikes = HashMap::<_, Vec<_>>::new();
    if list.source.backend.capabilities().names_items {
        workspace
            .known_tasks(list, true)?
            .iter()
            .for_each(|it| lookalikes.entry(likeness(it)).or_default().push(it.key.clone()));
    }

    let (mut tally, mut kept) = (Tally { place: list.label.clone(), ..Tally::default() }, 0);
    let mut placed = HashMap::<&SeriesKey, SeriesKey>::new();
    for (todo, document) in &file.tasks {
        if let Some(known) = lookalikes.get_mut(&likeness(todo)).and_then(Vec::pop) {
            tally.already_there += 1;
            placed.insert(&todo.key, known);
            continue;
        }
        workspace.begin(consent);
        let stored = |key: &SeriesKey| workspace.parent_task(list, key).map(|it| it.key.clone());
        let parent = todo.parent.as_ref().and_then(|parent| placed.get(parent).cloned().or_else(|| stored(parent)));
        let write = TaskWrite::CopyIn { key: &todo.key, document, parent: parent.as_ref() };
        let mut plan = match workspace.plan(list, Write::Task { list: &list.calendar.id, write }) {
            Err(why) if why.kind == ErrorKind::Unsupported => {
                report.leave_out(format!("task {:.80?} is left out: {why}", todo.title));
                continue;
            }
            plan => plan?,
        };
        kept += usize::from(plan.keeps_another);
        *match plan.steps.first() {
            Some(Step { before: None, .. }) => &mut tally.added,
            Some(_) => &mut tally.updated,
            None => &mut tally.already_there,
        } += 1;
        placed.insert(&todo.key, plan.steps.first().and_then(|step| step.series.first()).unwrap_or(&todo.key).clone());
        workspace.take(list, &mut plan);
    }
    if kept > 0 {
        let why = "which was kept because it is not older or shares its file";
        workspace.warnings.push(format!("{kept} task(s) differ from the list's copy, {why}"));
    }
    report.tasks = Some(tally);
    Ok(())
}

impl Imported {
    fn leave_out(&mut self, why: String) {
        self.left_out += 1;
        self.flaws.push(why);
    }
}

/// Takes the steps that the server has `refused` out of the reports. Fails if nothing is left of the import.
pub fn settle(reports: &mut [Imported], refused: &[(Step, Error)]) -> Result<()> {
    for (step, why) in refused {
        let Some(report) = reports.iter_mut().find(|report| report.calendars.contains(&step.calendar)) else {
            continue;
        };
        let Some(contents) =
            step.after.as_ref().or(step.before.as_ref()).map(|it| ical::read(&it.0, &[])).transpose()?
        else {
            continue;
        };
        let tally = if contents.series.is_empty() { &mut report.tasks } else { &mut report.events };
        let count = match tally {
            _ if report.called_off.iter().any(|key| step.series.contains(key)) => &mut report.cancelled,
            Some(tally) if step.before.is_some() => &mut tally.updated,
            Some(tally) => &mut tally.added,
            None => continue,
        };
        *count = count.saturating_sub(1);
        contents
            .todos()
            .iter()
            .for_each(|todo| report.leave_out(format!("task {:.80?} is left out: {why}", todo.title)));
        contents
            .series
            .iter()
            .for_each(|it| report.leave_out(ical::describe_left_out(it.title(), &it.key, &why.message)));
    }
    let taken = |report: &Imported| {
        let tallies = report.events.iter().chain(&report.tasks);
        report.cancelled + tallies.map(|it| it.added + it.updated + it.already_there).sum::<usize>()
    };
    let why: Vec<_> =
        reports.iter().flat_map(|it| &it.flaws[it.flaws.len().saturating_sub(it.left_out)..]).cloned().collect();
    if !why.is_empty() && reports.iter().all(|report| taken(report) == 0) {
        return Err(Error::unsupported(format!("nothing was imported: {}", why.join("; "))));
    }
    Ok(())
}

impl<'a> Catalog<'a> {
    /// The list for a file's tasks when its events go to `calendar`: that calendar if it holds tasks, and otherwise the
    /// default or only list of its account.
    fn list_beside<'c>(&'c self, calendar: &'c VisibleCalendar<'a>) -> Result<&'c VisibleCalendar<'a>> {
        let is_near = |list: &&VisibleCalendar<'_>| {
            std::ptr::eq(list.source, calendar.source)
                && list.account == calendar.account
                && list.calendar.holds.tasks()
                && list.access == Access::Write
        };
        let near: Vec<_> = self.calendars.iter().filter(is_near).collect();
        let only = near.first().copied().filter(|_| near.len() == 1);
        let default =
            self.default_list().ok().filter(is_near).or(near.iter().copied().find(|list| list.calendar.default));
        Some(calendar).filter(is_near).or(default).or(only).ok_or_else(|| {
            let causes: String = self.warnings().iter().map(|warning| format!(". {warning}")).collect();
            Error::unsupported(format!(
                "the account has no default task list for them. Set default_task_list in the config{causes}"
            ))
        })
    }
}

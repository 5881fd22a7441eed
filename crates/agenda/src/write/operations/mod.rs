//! From each kind of operation to its steps.

mod ahead;
mod blocks;
mod calendars;
mod change;
mod create;
mod existing;
mod following;
mod import;
mod mirror;
mod planning;
mod preferences;
mod remarks;
mod target;
mod tasks;
mod undo;
mod undo_in_part;

use model::{Error, Result};

pub(super) use self::import::settle as settle_import;
use super::transaction::{EventChange, Operation, Request, TaskFields, Transaction};
use super::workspace::Workspace;
use crate::access::id::TaskId;
use crate::access::normalized;
use crate::shared::Shared;
use crate::sources::need::{Need, Want};

/// The sources that have to answer. What is wrong with a request by itself is refused before any is asked.
pub(super) fn need(shared: &Shared, transaction: &Transaction) -> Result<Need> {
    let needs = transaction
        .operations()
        .enumerate()
        .map(|(index, it)| need_of(shared, it).map_err(|error| error.of_request(index)));
    let need =
        needs.reduce(|all, next| Ok(all?.and(next?))).ok_or_else(|| Error::invalid("nothing was asked for"))??;
    Ok(following::need(shared, transaction)?.into_iter().fold(need, Need::and))
}

fn need_of(shared: &Shared, operation: &Operation) -> Result<Need> {
    let settings = &shared.settings;
    let list_of = |id: &str| TaskId::decode(id).map(|id| Want::Calendar(id.list));
    let named_in = |fields: &TaskFields| {
        let parent = fields.parent.iter().flatten().filter_map(|parent| list_of(parent));
        fields.calendar.clone().map(Want::Named).into_iter().chain(parent).collect::<Vec<_>>()
    };
    let of_tasks = |need: Need| settings.check_tasks_are_on().map(|()| need.of_tasks());
    let days_off = |are_skipped: bool| {
        Ok::<_, Error>(Need::named_only(&if are_skipped { shared.preferences.read()?.days_off } else { Vec::new() }))
    };
    match operation {
        Operation::CreateEvent(new) => {
            Ok(Need::writing(vec![Want::destination(new.calendar.as_deref())], true).and(days_off(new.skips_days_off)?))
        }
        Operation::ChangeEvent { id, change: EventChange::Update(update), .. } => {
            update.check()?;
            Ok(Need::writing(
                Want::of_id(id).into_iter().chain(update.calendar.clone().map(Want::Named)).collect(),
                true,
            )
            .and(days_off(update.skips_days_off)?))
        }
        Operation::ChangeEvent { id, .. } => Ok(Need::writing(Vec::from_iter(Want::of_id(id)), false)),
        Operation::CreateTask(fields) => of_tasks(match &settings.default_task_list {
            _ if fields.calendar.is_some() || matches!(fields.parent, Some(Some(_))) => {
                Need::writing(named_in(fields), false)
            }
            Some(name) => Need::writing(vec![Want::Named(name.clone())], false),
            None => Need::ALL_FOR_WRITING,
        }),
        Operation::UpdateTask { id, fields } => {
            of_tasks(Need::writing(list_of(id).into_iter().chain(named_in(fields)).collect(), false))
        }
        Operation::DeleteTask { id } => of_tasks(Need::writing(Vec::from_iter(list_of(id)), false)),
        Operation::CreateCalendar { holds, .. } if holds.tasks() => {
            settings.check_tasks_are_on().map(|()| Need::ALL_FOR_WRITING.with_tasks(true).insisting_on_tasks(true))
        }
        Operation::CreateCalendar { .. } => Ok(Need::ALL_FOR_WRITING),
        Operation::UpdateCalendar { name: None, color: None, .. } => {
            Err(Error::invalid("nothing to change was given. Give name or color"))
        }
        Operation::UpdateCalendar { calendar, .. } => {
            // A default of the same name may mean a calendar in another source.
            let defaults = settings.default_calendar.iter().chain(&settings.default_task_list);
            let namesakes = defaults.filter(|name| normalized(calendar).ends_with(&format!("/{}", normalized(name))));
            Ok(Need::writing([calendar].into_iter().chain(namesakes).cloned().map(Want::Named).collect(), false)
                .with_tasks(true))
        }
        Operation::Import { file, calendar } => Ok(import::need(file, calendar.as_deref())),
        Operation::SetPreferences { fields, .. } if fields.iter().any(|it| it.names_calendars()) => {
            Ok(Need::ALL_FOR_WRITING)
        }
        Operation::SetPreferences { .. } => Ok(Need::writing(Vec::new(), false)),
        Operation::Undo(request) => Ok(undo::need(shared, request)),
        Operation::Plan(request) => {
            let names_tasks = request.items.iter().any(|item| item.task.is_some());
            request.check().and_then(|()| if names_tasks { settings.check_tasks_are_on() } else { Ok(()) })?;
            Ok(Need::ALL_FOR_WRITING.with_tasks(names_tasks || request.replans).insisting_on_tasks(names_tasks))
        }
        Operation::Mirror { .. } => Ok(Need::ALL_FOR_WRITING),
    }
}

pub(super) fn plan<'c>(shared: &Shared, transaction: &Transaction, workspace: &mut Workspace<'c>) -> Result<()> {
    // These two look up all of their events first, which takes fewer requests and lets ids outlive earlier writes.
    let mut creations = create::Creations::new(transaction, workspace)?;
    let mut changes = change::Changes::new(transaction, workspace)?;
    let followers = following::Followers::new(shared, transaction, &mut changes, workspace)?;
    let mut new_tasks = Vec::new();
    for (index, Request { operation, consent }) in transaction.requests.iter().enumerate() {
        workspace.request = index;
        match operation {
            Operation::CreateEvent(_) => creations.plan(*consent, workspace),
            Operation::ChangeEvent { .. } => changes.plan(*consent, workspace),
            Operation::CreateTask(fields) => tasks::create(fields, *consent, &mut new_tasks, workspace),
            Operation::UpdateTask { id, fields } => tasks::update(id, fields, *consent, workspace),
            Operation::DeleteTask { id } => tasks::delete(id, *consent, workspace),
            Operation::CreateCalendar { name, account, color, holds } => {
                calendars::create(name, account.as_deref(), color.as_ref(), *holds, workspace)
            }
            Operation::UpdateCalendar { calendar, name, color } => {
                calendars::update(calendar, name.as_deref(), color.as_ref(), workspace)
            }
            Operation::Import { file, calendar } => import::plan(file, calendar.as_deref(), *consent, workspace),
            Operation::SetPreferences { fields, values } => preferences::set(fields, values, workspace),
            Operation::Undo(request) => undo::plan(shared, request, *consent, workspace),
            Operation::Plan(request) => planning::plan(shared, request, *consent, workspace),
            Operation::Mirror { to, mirrors } => mirror::plan(to, mirrors, workspace),
        }
        .map_err(|error| error.of_request(index))?;
    }
    let anchors = changes.name_all(workspace)?;
    followers.follow(anchors, workspace).map(|()| workspace.warn_about_bookings())
}

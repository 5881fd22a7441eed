//! Makes, restyles and removes a calendar, and looks at what has come of that.

use model::{Calendar, Color, Error, ErrorKind, RequestContext, Restyle, Result};

use crate::access::catalog::Catalog;
use crate::journal::{CalendarStep, Look};
use crate::sources::Source;

pub fn look(calendar: &Calendar) -> Look {
    Look { name: calendar.name.clone(), color: calendar.color.clone() }
}

/// Adds what really happened to `made`, even if that is only a part and it fails.
pub fn make(
    catalog: &Catalog<'_>,
    step: &CalendarStep,
    made: &mut Vec<CalendarStep>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let source = catalog.answered.iter().find(|source| source.identity == step.source).ok_or_else(Error::internal)?;
    match (&step.before, &step.after) {
        (None, Some(wanted)) => create(catalog, source, step, wanted, warnings).map(|step| made.push(step)),
        (Some(old), Some(wanted)) => restyle(source, step, (old, wanted), made),
        (_, None) => remove(source, step).map(|()| made.push(step.clone())),
    }
}

/// The calendars of the step's kind, as the source shows them now.
fn seen(source: &Source, step: &CalendarStep) -> Result<Vec<Calendar>> {
    let (backend, tasks) = (&source.backend, source.backend.tasks());
    let is_a_list = tasks.keeps_lists_apart() && !step.holds.events();
    let all =
        RequestContext::current().renewed().run(|| if is_a_list { tasks.lists(false) } else { backend.calendars() });
    all.map_err(|error| {
        Error::unknown_outcome(format!("the outcome is unknown, since it could not be read back: {error}"))
    })
}

/// The error for a write that does not show, whether or not the source has accepted it.
fn not_seen(outcome: Result<()>) -> Error {
    match outcome {
        Err(error) if error.kind != ErrorKind::OutcomeUnknown => error.about("nothing was changed"),
        Err(error) => error.about("the outcome is unknown"),
        Ok(()) => {
            Error::unknown_outcome("the outcome is unknown: the source accepted the change, but does not show it")
        }
    }
}

fn color_of(look: &Look) -> Result<Option<Color>> {
    look.color.as_deref().map(str::parse).transpose()
}

fn create(
    catalog: &Catalog<'_>,
    source: &Source,
    step: &CalendarStep,
    wanted: &Look,
    warnings: &mut Vec<String>,
) -> Result<CalendarStep> {
    let (backend, beside) = (&source.backend, step.is_pinned.then_some(&step.calendar));
    let outcome = match step.holds.events() {
        true => backend.add_calendar(&wanted.name, beside),
        false => backend.tasks().add_list(&wanted.name, beside),
    };
    // Only one that was not there before can be ours, whatever the source has answered.
    let is_new =
        |it: &Calendar| !catalog.calendars.iter().chain(&catalog.hidden).any(|old| old.is_at(&source.identity, &it.id));
    let is_it = |it: &Calendar| is_new(it) && outcome.as_ref().map_or(it.name == wanted.name, |id| *id == it.id);
    let listed = match (seen(source, step), &outcome) {
        (Err(_), Err(cause)) if !matches!(cause.kind, ErrorKind::OutcomeUnknown | ErrorKind::Changed) => Vec::new(),
        (listed, _) => listed?,
    };
    let Some(mut made) = listed.into_iter().find(is_it) else { return Err(not_seen(outcome.map(drop))) };

    if let Some(color) = color_of(wanted)? {
        let colored = backend.restyle_calendar(&made.id, &Restyle { name: None, color: Some(Some(color)) });
        let now = seen(source, step).ok().and_then(|all| all.into_iter().find(|it| it.id == made.id));
        let is_shown = now.as_ref().is_some_and(|now| now.color != made.color || now.color == wanted.color);
        let why = colored.err().map_or("the source does not show it".to_owned(), |error| error.message);
        warnings.extend((!is_shown).then(|| format!("its colour was not set: {why}")));
        made = now.unwrap_or(made);
    }
    let account = made.account.clone().unwrap_or(step.account.clone());
    Ok(CalendarStep { after: Some(look(&made)), calendar: made.id, account, ..step.clone() })
}

fn restyle(
    source: &Source,
    step: &CalendarStep,
    (old, wanted): (&Look, &Look),
    made: &mut Vec<CalendarStep>,
) -> Result<()> {
    let name = (wanted.name != old.name).then(|| wanted.name.clone());
    let change = Restyle { name, color: (wanted.color != old.color).then(|| color_of(wanted)).transpose()? };
    let outcome = source.backend.restyle_calendar(&step.calendar, &change);
    let now = seen(source, step)?.iter().find(|it| it.id == step.calendar).map(look).filter(|now| now != old);
    made.extend(now.clone().map(|now| CalendarStep { after: Some(now), ..step.clone() }));
    // A provider takes the nearest of its colours, so any other colour will do.
    let is_whole = |now: &Look| {
        (change.name.is_none() || now.name != old.name) && (change.color.is_none() || now.color != old.color)
    };
    match now {
        Some(now) if is_whole(&now) || (outcome.is_ok() && change.name.is_some() && now.name != old.name) => Ok(()),
        Some(_) => {
            Err(Error::unknown_outcome(outcome.err().map_or("the new name does not show".to_owned(), |it| it.message)))
        }
        None => Err(not_seen(outcome)),
    }
}

fn remove(source: &Source, step: &CalendarStep) -> Result<()> {
    if !RequestContext::current().renewed().run(|| source.backend.is_empty(&step.calendar))? {
        return Err(Error::refused("it is not empty any more"));
    }
    let outcome = source.backend.remove_calendar(&step.calendar);
    if seen(source, step)?.iter().any(|it| it.id == step.calendar) { Err(not_seen(outcome)) } else { Ok(()) }
}

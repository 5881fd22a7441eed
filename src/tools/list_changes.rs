use agenda::{Agenda, ChangeSummary};
use jiff::tz::TimeZone;
use model::Result;
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, present};

const DEFAULT_LIMIT: i64 = 20;

pub static TOOL: Tool = Tool {
    name: "list_changes",
    title: "List recent changes",
    description: "The changes made through this server in the last 90 days, newest first, for undo. Each names its event as it was at the time.",
    effect: Effect::Reads,
    parameters: &[&[Parameter::new("limit", Kind::Integer(1, 1_000), "Default 20")]],
    output: || {
        let texts = ["change", "at", "action", "calendar", "title", "day", "start", "end", "undoes", "undone_by"];
        let change = schema::object(&texts, [("count", schema::integer()), ("all_day", schema::flag())], &["change"]);
        schema::report(&[], [("changes", schema::list(change))], &["changes"])
    },
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let (found, zone) = (agenda.changes(arguments.integer("limit").unwrap_or(DEFAULT_LIMIT) as usize)?, agenda.zone());
    let heading = format!(
        "{}, newest first. {}",
        present::count(found.changes.len(), "change"),
        present::orientation(agenda.now(), zone)
    );
    let lines = std::iter::once(heading).chain(found.changes.iter().map(|change| line(change, zone))).collect();
    let changes: Vec<_> = found.changes.iter().map(|change| data(change, zone)).collect();
    Ok(Reply::new(json!({"changes": changes}), "changes", lines, &found.warnings))
}

fn data(change: &ChangeSummary, zone: &TimeZone) -> Value {
    let mut data = json!({
        "change": change.id,
        "at": present::instant(change.at, zone),
        "action": change.action.name(),
        "calendar": present::name(&change.calendars.join(", ")),
        "count": Some(change.count).filter(|count| *count > 1 || change.first_event.is_none()),
        "undoes": change.undoes,
        "undone_by": change.undone_by,
    });
    if let Some((title, times)) = &change.first_event {
        data["title"] = present::name(title).into();
        present::extend(&mut data, present::times(times, zone));
    }
    data
}

fn line(change: &ChangeSummary, zone: &TimeZone) -> String {
    let subject = match &change.first_event {
        None => present::count(change.count, "event"),
        Some((title, times)) => {
            let more = if change.count > 1 { format!(" and {} more", change.count - 1) } else { String::new() };
            format!("{}, {}{more}", present::title(title), present::times_text(times, zone))
        }
    };
    let undoes = change.undoes.as_ref().map(|other| format!(" of {other}")).unwrap_or_default();
    let undone = change.undone_by.as_ref().map(|other| format!(" {{undone by {other}}}")).unwrap_or_default();
    let (at, calendars) =
        (zone.to_datetime(change.at).strftime("%Y-%m-%d %H:%M"), present::name(&change.calendars.join(", ")));
    format!("- {at} {}{undoes}: {subject}{undone} ({calendars}) [{}]", change.action.name(), change.id)
}

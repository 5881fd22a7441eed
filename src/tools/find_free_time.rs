use agenda::{Agenda, FreeTimeRequest};
use jiff::SignedDuration;
use jiff::civil::Weekday;
use model::{Error, Result, Times, zone};
use serde_json::json;

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, fields, list_events, present};

const MAX_OTHER_ZONES: usize = 12;

pub static TOOL: Tool = Tool {
    name: "find_free_time",
    title: "Find free time",
    description: "The free gaps of at least a given length within working hours, across all calendars, from now on.",
    effect: Effect::Reads,
    parameters: &[&[
        fields::START_DATE.required(),
        Parameter::new("duration_minutes", Kind::Integer(1, 31 * 1_440), "").required(),
        Parameter::new("days", Kind::Integer(1, 31), "Default 7"),
        Parameter::new("day_start", Kind::Text, "HH:MM; default the start of working hours"),
        Parameter::new("day_end", Kind::Text, "HH:MM; default their end"),
        Parameter::new("include_weekends", Kind::Flag, ""),
        Parameter::new("buffer_minutes", Kind::Integer(0, 1_440), "Kept free before and after other events"),
        fields::CALENDARS,
        fields::VIEW_ZONE,
        Parameter::new("other_time_zones", fields::TEXTS, "IANA zones in which the same days and hours must hold too"),
    ]],
    output: || {
        schema::report(
            &["time_zone", "now", "hours"],
            [("slots", schema::list(schema::object(&["day", "start", "end"], [], &[])))],
            &["slots"],
        )
    },
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let minutes = |name| SignedDuration::from_mins(arguments.integer(name).unwrap_or_default());
    let every_day = arguments.flag("include_weekends").then(|| Weekday::Monday.cycle_forward().take(7).collect());
    let (start, end) = (arguments.parse("day_start", str::parse)?, arguments.parse("day_end", str::parse)?);
    let request = FreeTimeRequest {
        window: list_events::window(agenda, arguments, 7)?,
        duration: minutes("duration_minutes"),
        buffer: minutes("buffer_minutes"),
        hours: agenda.settings().working_hours.with(every_day, start, end)?,
        other_zones: arguments.parse_each("other_time_zones", zone::parse)?,
        calendars: arguments.texts("calendars"),
    };
    if request.other_zones.len() > MAX_OTHER_ZONES {
        return Err(Error::invalid(format!("other_time_zones takes at most {MAX_OTHER_ZONES} zones")));
    }
    let (mut free, now, zone) = (agenda.free_time(&request)?, agenda.now(), request.window.zone());
    if request.window.end() <= now {
        free.warnings.push("those days are in the past, where no time is free".to_owned());
    }

    let slots: Vec<_> = free.slots.iter().map(|slot| Times::Timed { start: slot.start, end: slot.end }).collect();
    let heading = format!(
        "{} of at least {} minutes {}, within {}. {}",
        present::count(slots.len(), "free slot"),
        request.duration.as_mins(),
        list_events::days_text(&request.window),
        request.hours,
        present::orientation(now, zone)
    );
    let lines = std::iter::once(heading)
        .chain(slots.iter().map(|slot| format!("- {}", present::times_text(slot, zone))))
        .collect();
    let slots: Vec<_> = slots.iter().map(|slot| present::times(slot, zone)).collect();
    let data = json!({"time_zone": zone::name(zone), "now": present::instant(now, zone), "hours": request.hours.to_string(), "slots": slots});
    Ok(Reply::new(data, "slots", lines, &free.warnings))
}

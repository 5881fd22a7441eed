use agenda::{Agenda, FreeSlot, FreeTimeRequest, OtherZone, TimeOfDay, Unknown};
use jiff::SignedDuration;
use jiff::civil::Weekday;
use model::{Error, Result, Window, zone};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::arguments::{Within, arguments, common};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::times::{self, Days, Orientation, When};
use crate::tools::reply::{Reply, Shape, fit, text};
use crate::tools::tool::{Handler, Power, Tool};

const MAX_OTHER_ZONES: usize = 12;
/// As many as Microsoft answers for at once.
const MAX_ATTENDEES: usize = 20;
const MAX_SLOTS: usize = 200;
const MAX_HINTS: usize = 4;

arguments! {
    struct Arguments {
        first: common::StartDate,
        duration_minutes: Within<1, { 31 * 1_440 }>,
        /// Default 7
        days: Option<Within<1, 31>>,
        /// HH:MM
        day_start: Option<TimeOfDay>,
        day_end: Option<TimeOfDay>,
        include_weekends: bool,
        /// Kept free before and after other events
        buffer_minutes: Option<Within<0, 1_440>>,
        calendars: common::Calendars,
        zone: common::ViewZone,
        /// Where it must be working hours too, e.g. Europe/Paris or Asia/Tokyo 08:00-19:00
        other_time_zones: Option<Vec<OtherZone>>,
        /// Colleagues who must be free too: names or addresses
        attendees: Option<Vec<String>>,
    }
}

#[derive(Serialize, JsonSchema)]
struct FreeTime {
    #[serde(flatten)]
    orientation: Orientation,
    #[serde(flatten)]
    days: Days,
    hours: String,
    attendees: Vec<String>,
    unknown: Vec<String>,
    reason: Option<String>,
    slots: Vec<Slot>,
}

#[derive(Serialize, JsonSchema)]
struct Slot {
    day: &'static str,
    start: String,
    end: String,
    local: Vec<SlotElsewhere>,
    /// The titles of the all-day events around it.
    all_day: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct SlotElsewhere {
    time_zone: String,
    day: &'static str,
    start: String,
    end: String,
}

impl Shape for FreeTime {
    const MAIN: &str = "slots";
}

pub static TOOL: Tool = Tool {
    name: "find_free_time",
    title: "Find free time",
    description: "The free gaps of at least a given length within working hours, across all calendars, from now on.",
    power: Power::Reads,
    nested: Nested::SpelledOut,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, arguments: Arguments) -> Result<Reply<FreeTime>> {
    let every_day = arguments.include_weekends.then(|| Weekday::Monday.cycle_forward().take(7).collect());
    let days = arguments.days.map_or(7, |days| days.0 as u32);
    let request = FreeTimeRequest {
        window: Window::of_days(arguments.first.start_date, days, arguments.zone.or(agenda.zone())),
        duration: SignedDuration::from_mins(arguments.duration_minutes.0),
        buffer: SignedDuration::from_mins(arguments.buffer_minutes.map_or(0, |minutes| minutes.0)),
        hours: agenda.settings().working_hours.with(every_day, arguments.day_start, arguments.day_end)?,
        other_zones: arguments.other_time_zones.unwrap_or_default(),
        calendars: arguments.calendars.names().to_vec(),
        attendees: arguments.attendees.unwrap_or_default(),
    };
    if request.attendees.len() > MAX_ATTENDEES {
        return Err(Error::invalid(format!("attendees takes at most {MAX_ATTENDEES} people")));
    }
    if request.other_zones.len() > MAX_OTHER_ZONES {
        return Err(Error::invalid(format!("other_time_zones takes at most {MAX_OTHER_ZONES} zones")));
    }
    let (mut free, now, zone) = (agenda.ask().free_time(&request)?, agenda.now(), request.window.zone());
    if request.window.end() <= now {
        free.warnings.push("those days are in the past, where no time is free".to_owned());
    }

    for Unknown { person, why } in &free.unknown {
        free.warnings.push(format!("it is not known when {person} is free, so the slots ignore them: {why}"));
    }

    let total = free.slots.len();
    let with = if free.checked.is_empty() { String::new() } else { format!(", with {}", free.checked.join(", ")) };
    let heading = format!(
        "{} of at least {} minutes {}{with}, within {}. {}",
        text::count(total, "free slot"),
        request.duration.as_mins(),
        times::days_text(&request.window),
        request.hours,
        times::orientation(now, zone)
    );
    Ok(fit::shortened(total.min(MAX_SLOTS), |shown| {
        let (slots, lines): (Vec<_>, Vec<_>) = free.slots[..shown].iter().map(|slot| describe(slot, &request)).unzip();
        let why = free.reason.iter().map(|reason| format!("That is because {reason}."));
        let more = (shown < total)
            .then(|| format!("only the first {shown} of {total} slots are shown; ask for later days to see the rest"));
        let fields = FreeTime {
            orientation: Orientation::new(now, zone),
            days: Days::of(&request.window),
            hours: request.hours.to_string(),
            attendees: free.checked.clone(),
            unknown: free.unknown.iter().map(|unknown| unknown.person.address.clone()).collect(),
            reason: free.reason.as_ref().map(ToString::to_string),
            slots,
        };
        let warnings: Vec<_> = free.warnings.iter().cloned().chain(more).collect();
        Reply::new(&fields, [heading.clone()].into_iter().chain(lines).chain(why), &warnings)
    }))
}

fn describe(slot: &FreeSlot, request: &FreeTimeRequest) -> (Slot, String) {
    let mut line = format!("- {}", times::times_text(&slot.times, request.window.zone()));
    let mut local = Vec::new();
    for OtherZone { zone: other, .. } in &request.other_zones {
        let When { day, start, end, .. } = When::of(&slot.times, other);
        local.push(SlotElsewhere { time_zone: zone::name(other), day, start, end });
        line += &format!(" | {} {}", zone::name(other), times::times_text(&slot.times, other));
    }
    let hints: Vec<_> = slot.all_day.iter().take(MAX_HINTS).map(|title| text::cut(&text::title(title), 60)).collect();
    if !hints.is_empty() {
        line += &format!(" (all day: {})", hints.join("; "));
    }
    let When { day, start, end, .. } = When::of(&slot.times, request.window.zone());
    (Slot { day, start, end, local, all_day: hints }, line)
}

use agenda::{Agenda, Every, FreeSlot, FreeTimeRequest, OtherZone, TimeOfDay, Unknown};
use jiff::SignedDuration;
use jiff::tz::TimeZone;
use model::{Error, Result, Window, zone};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::arguments::{Within, arguments, choices, common};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::times::{self, Days, Orientation, When};
use crate::tools::reply::{Reply, Shape, fit, text};
use crate::tools::tool::{Handler, Power, Tool};

const MAX_OTHER_ZONES: usize = 12;
/// As many as Microsoft answers for at once.
const MAX_ATTENDEES: usize = 20;
const MAX_SLOTS: usize = 200;
const MAX_HINTS: usize = 4;
/// Unless the time is to repeat.
const MAX_DAYS: u32 = 31;
const MAX_DAYS_OFF: usize = 20;

choices!(Every {
    "week" => Every::Week,
    "workday" => Every::Workday,
});

arguments! {
    struct Arguments {
        first: common::StartDate,
        duration_minutes: Within<1, { 31 * 1_440 }>,
        /// Default 7; over 31 only with every
        days: Option<Within<1, 180>>,
        /// Only times that are free every time
        every: Option<Every>,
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
        /// false: the attendees alone
        include_me: Option<bool>,
        limit: Option<Within<1, 1_000>>,
    }
}

/// Tells a day that is full from one that was not looked at.
#[derive(Serialize, JsonSchema)]
pub struct Coverage {
    searched_days: Vec<String>,
    full_days: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct FreeTime {
    #[serde(flatten)]
    orientation: Orientation,
    #[serde(flatten)]
    days: Days,
    hours: String,
    days_off: Vec<String>,
    attendees: Vec<String>,
    #[schemars(skip)]
    attendee_hours: Vec<String>,
    unknown: Vec<String>,
    reason: Option<String>,
    slots: Vec<Slot>,
}

#[derive(Serialize, JsonSchema)]
struct Slot {
    day: &'static str,
    start: String,
    end: String,
    /// How often it is free, with every.
    #[schemars(skip)]
    occurrences: Option<usize>,
    #[schemars(skip)]
    last_date: Option<String>,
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
    description: "The free gaps of at least a given length within working hours (Mon-Fri 09:00-18:00 unless the user has set others), from now on, without days off.",
    power: Power::Reads,
    nested: Nested::SpelledOut,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, arguments: Arguments) -> Result<Reply<FreeTime>> {
    let days = arguments.days.map_or(if arguments.every.is_some() { 28 } else { 7 }, |days| days.0 as u32);
    if days > MAX_DAYS && arguments.every.is_none() {
        return Err(Error::invalid(format!(
            "days must be a whole number from 1 to {MAX_DAYS}, not {days}. More go only with every"
        )));
    }
    let request = FreeTimeRequest {
        window: Window::of_days(arguments.first.start_date, days, arguments.zone.or(agenda.zone())),
        duration: SignedDuration::from_mins(arguments.duration_minutes.0),
        buffer: arguments.buffer_minutes.map(|minutes| SignedDuration::from_mins(minutes.0)),
        day_start: arguments.day_start,
        day_end: arguments.day_end,
        includes_weekends: arguments.include_weekends,
        includes_user: arguments.include_me.unwrap_or(true),
        every: arguments.every,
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
    let people = if request.includes_user { "with" } else { "not counting the user, for" };
    let with = if free.checked.is_empty() { String::new() } else { format!(", {people} {}", free.checked.join(", ")) };
    let hours = free.hours.as_ref().map(ToString::to_string);
    let heading = format!(
        "{} of at least {} minutes {}{with}{}. {}",
        text::count(total, "free slot"),
        request.duration.as_mins(),
        times::days_text(&request.window),
        hours.as_ref().map(|hours| format!(", within {hours}")).unwrap_or_default(),
        times::orientation(now, zone)
    );
    let day_off = |(day, title): (&_, &String)| format!("{day} {}", text::cut(&text::title(title), 40));
    let days_off: Vec<_> = free.days_off.iter().take(MAX_DAYS_OFF).map(day_off).collect();
    let conditions = [("Days off", &days_off), ("Hours of the attendees", &free.their_hours)];
    let conditions = conditions
        .into_iter()
        .filter(|(_, all)| !all.is_empty())
        .map(|(what, all)| format!("{what}: {}", all.join("; ")));
    let (head, wanted) = (
        Vec::from_iter([heading].into_iter().chain(conditions)),
        arguments.limit.map_or(total, |it| total.min(it.0 as usize)),
    );
    let searched = free.searched.iter().filter(|_| request.every.is_none());
    let has_room = |day: &&_| {
        free.slots.iter().map(|slot| slot.times.days(zone)).any(|(first, last)| (first..=last).contains(*day))
    };
    let coverage = Coverage {
        searched_days: searched.clone().map(ToString::to_string).collect(),
        full_days: searched.filter(|day| !has_room(day)).map(ToString::to_string).collect(),
    };
    Ok(fit::shortened(wanted.min(MAX_SLOTS), |shown| {
        let (slots, lines): (Vec<_>, Vec<_>) = free.slots[..shown].iter().map(|slot| describe(slot, zone)).unzip();
        let why = free.reason.iter().map(|reason| format!("That is because {reason}."));
        let more = (shown < wanted)
            .then(|| format!("only the first {shown} of {total} slots are shown; ask for later days to see the rest"));
        let fields = FreeTime {
            orientation: Orientation::new(now, zone),
            days: Days::of(&request.window),
            hours: hours.clone().unwrap_or_default(),
            days_off: days_off.clone(),
            attendee_hours: free.their_hours.clone(),
            attendees: free.checked.clone(),
            unknown: free.unknown.iter().map(|unknown| unknown.person.address.clone()).collect(),
            reason: free.reason.as_ref().map(ToString::to_string),
            slots,
        };
        let warnings: Vec<_> = free.warnings.iter().cloned().chain(more).collect();
        Reply::new(&fields, head.iter().cloned().chain(lines).chain(why), &warnings).telling_the_view(&coverage)
    }))
}

fn describe(slot: &FreeSlot, zone: &TimeZone) -> (Slot, String) {
    let mut line = format!("- {}", times::times_text(&slot.times, zone));
    let (occurrences, last_date) = slot.repeats.map(|(count, last)| (count, last.to_string())).unzip();
    line.extend(slot.repeats.map(|(count, last)| format!(", {} through {last}", text::count(count, "time"))));
    let mut local = Vec::new();
    for other in &slot.zones {
        let When { day, start, end, .. } = When::of(&slot.times, other);
        local.push(SlotElsewhere { time_zone: zone::name(other), day, start, end });
        line += &format!(" | {} {}", zone::name(other), times::times_text(&slot.times, other));
    }
    let hints: Vec<_> = slot.all_day.iter().take(MAX_HINTS).map(|title| text::cut(&text::title(title), 60)).collect();
    if !hints.is_empty() {
        line += &format!(" (all day: {})", hints.join("; "));
    }
    let When { day, start, end, .. } = When::of(&slot.times, zone);
    (Slot { day, start, end, occurrences, last_date, local, all_day: hints }, line)
}

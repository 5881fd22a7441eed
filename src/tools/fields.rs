//! The arguments that several tools share.

use agenda::{Consent, Schedule};
use model::{Availability, Error, Patch, Result, Scope};

use super::arguments::Arguments;
use super::schema::{Kind, Parameter};

const MINUTES_PER_YEAR: i64 = 527_040;
const MAX_REMINDERS: usize = 20;

pub const TEXTS: Kind = Kind::List(&Kind::Text);

pub const ID: Parameter = Parameter::new("id", Kind::Text, "From a list or search result").required();
pub const START_DATE: Parameter = Parameter::new("start_date", Kind::Text, "YYYY-MM-DD");
pub const CALENDARS: Parameter = Parameter::new("calendars", TEXTS, "Calendar names; default all");
pub const VIEW_ZONE: Parameter = Parameter::new("time_zone", Kind::Text, "IANA zone to answer in; default the user's");
pub const NOTIFY: Parameter = Parameter::new("notify", Kind::Flag, "Allow mail to attendees; only if the user asked");
pub const ALLOW_LOSS: Parameter =
    Parameter::new("allow_loss", Kind::Flag, "Accept the loss that a refusal named; ask the user first");
pub const SCOPE: Parameter =
    Parameter::new("scope", Kind::Choice(&["this", "following", "all"]), "Required if the event repeats");

pub const PAGING: &[Parameter] = &[
    Parameter::new("limit", Kind::Integer(1, 1_000), "Default 100"),
    Parameter::new("cursor", Kind::Text, "next_cursor of the previous page; repeat the other arguments"),
];

/// What both a new event and an update can set, apart from the title and the start.
pub const EVENT: &[Parameter] = &[
    Parameter::new("end", Kind::Text, "Like start. For all-day events, the last day (inclusive)"),
    Parameter::new("duration_minutes", Kind::Integer(0, 100 * MINUTES_PER_YEAR), "Instead of end"),
    Parameter::new("time_zone", Kind::Text, "IANA zone of start, end and the event; only if not the user's"),
    Parameter::new("location", Kind::Text, ""),
    Parameter::new("notes", Kind::Text, ""),
    Parameter::new("url", Kind::Text, ""),
    Parameter::new(
        "reminders",
        Kind::List(&Kind::Integer(-MINUTES_PER_YEAR, MINUTES_PER_YEAR)),
        "Minutes before the start; negative is after (-540 is 09:00 on an all-day event)",
    ),
    Parameter::new("recurrence", Kind::Text, "RRULE, daily or slower, e.g. FREQ=WEEKLY;BYDAY=MO,WE;COUNT=10"),
    Parameter::new("availability", Kind::Choice(&["busy", "free"]), ""),
    Parameter::new("private", Kind::Flag, ""),
    NOTIFY,
];

pub fn schedule(arguments: &Arguments) -> Result<Schedule> {
    Ok(Schedule {
        start: arguments.parse("start", str::parse)?,
        end: arguments.parse("end", str::parse)?,
        duration_minutes: arguments.integer("duration_minutes"),
        zone: arguments.zone()?,
    })
}

/// The title and the fields of [`EVENT`] that are not times.
pub fn patch(arguments: &Arguments) -> Result<Patch> {
    let trimmed = |name| arguments.text(name).map(|text| text.trim().to_owned());
    let mut reminders: Option<Vec<_>> =
        arguments.list("reminders").map(|list| list.iter().filter_map(|minutes| minutes.as_i64()).collect());
    if let Some(reminders) = &mut reminders {
        reminders.sort_unstable();
        reminders.dedup();
        if reminders.len() > MAX_REMINDERS {
            return Err(Error::invalid(format!(
                "reminders has {} items; an event takes at most {MAX_REMINDERS}",
                reminders.len()
            )));
        }
    }
    Ok(Patch {
        title: trimmed("title"),
        location: trimmed("location"),
        notes: arguments.text("notes").map(str::to_owned),
        url: arguments.parse("url", link)?,
        reminders,
        recurrence: arguments.parse("recurrence", str::parse)?.map(Some),
        availability: arguments
            .text("availability")
            .map(|word| if word == "busy" { Availability::Busy } else { Availability::Free }),
        private: arguments.optional_flag("private"),
        ..Patch::default()
    })
}

fn link(text: &str) -> Result<String> {
    if text.trim().contains(char::is_control) {
        return Err(Error::invalid(
            "a link cannot hold line breaks or control characters. Give one link, and put others in notes",
        ));
    }
    Ok(text.trim().to_owned())
}

pub fn scope(arguments: &Arguments) -> Option<Scope> {
    arguments.text("scope").map(|word| match word {
        "this" => Scope::This,
        "following" => Scope::Following,
        _ => Scope::All,
    })
}

/// For a result's first line.
pub fn scope_text(scope: Option<Scope>, repeats: bool) -> &'static str {
    match scope.filter(|_| repeats) {
        None => "the event",
        Some(Scope::This) => "this occurrence",
        Some(Scope::Following) => "this and all later occurrences",
        Some(Scope::All) => "the whole series",
    }
}

pub fn consent(arguments: &Arguments) -> Consent {
    Consent { notify: arguments.flag("notify"), allow_loss: arguments.flag("allow_loss") }
}

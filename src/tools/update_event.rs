use agenda::{Agenda, Update, Updated};
use jiff::tz::TimeZone;
use model::{Error, Patch, Person, Result};
use serde_json::json;

use super::arguments::Arguments;
use super::schema::{self, Kind, Parameter};
use super::{Effect, Reply, Tool, fields, present, text};

/// The event itself is in the result in full, so `changed` only has to make a change recognizable.
const MAX_CHANGED_TEXT: usize = 500;

const CLEARABLE: &[&str] = &["location", "notes", "url", "reminders", "recurrence", "attendees"];

pub static TOOL: Tool = Tool {
    name: "update_event",
    title: "Update an event",
    description: "Change only the given fields of an event, or move it to another calendar. With scope following or all, a new start shifts the series \
        by the same difference. The result shows before and after, and the id, which may be new.",
    effect: Effect::Alters,
    parameters: &[
        &[
            fields::ID,
            fields::SCOPE,
            Parameter::new("title", Kind::Text, ""),
            Parameter::new(
                "start",
                Kind::Text,
                "New start of this occurrence: local time, or a date for all day. Alone, it keeps the length",
            ),
        ],
        fields::EVENT,
        &[
            Parameter::new("calendar", Kind::Text, "Move it there"),
            Parameter::new("add_attendees", fields::TEXTS, "Each an address, or Name <address>"),
            Parameter::new("remove_attendees", fields::TEXTS, "Addresses"),
            Parameter::new("append_notes", Kind::Text, "Added to the end of the notes"),
            Parameter::new("clear", Kind::List(&Kind::Choice(CLEARABLE)), "Fields to empty"),
            fields::ALLOW_LOSS,
        ],
    ],
    output: || {
        let changed = schema::list(schema::object(&["field", "before", "after"], [], &["field"]));
        let others = [
            ("event", schema::brief_event()),
            ("changed", changed),
            ("unchanged", schema::flag()),
            ("conflicts", schema::list(schema::brief_event())),
        ];
        schema::receipt(&["id"], others)
    },
    run,
};

fn run(agenda: &Agenda, arguments: &Arguments) -> Result<Reply> {
    let update = Update {
        scope: fields::scope(arguments),
        calendar: arguments.text("calendar").map(str::to_owned),
        schedule: fields::schedule(arguments)?,
        fields: patch(arguments)?,
        consent: fields::consent(arguments),
    };
    let (updated, zone) = (agenda.update(arguments.text("id").unwrap_or_default(), &update)?, agenda.zone());
    let (changed, unchanged) = (differences(&updated, zone), updated.receipt.change.is_none());

    let subject = fields::scope_text(update.scope, updated.before.entry.repeats);
    let heading = if unchanged {
        format!("Nothing was written, since {subject} already has these values")
    } else {
        format!("Updated {subject}")
    };
    let mut lines = vec![format!("{heading}. Times in {}.", model::zone::name(zone))];
    lines.extend(present::event_lines(&updated.after, zone));
    lines.extend(changed.iter().map(|(field, before, after)| format!("  Changed {field}: \"{before}\" → \"{after}\"")));
    lines.extend(present::conflict_lines(&updated.conflicts, zone));
    let data = json!({
        "id": updated.after.entry.id,
        "event": present::event(&updated.after, zone),
        "changed": changed.iter().map(|(field, before, after)| json!({"field": field, "before": before, "after": after})).collect::<Vec<_>>(),
        "unchanged": unchanged,
        "conflicts": present::entries(&updated.conflicts, zone),
    });
    Ok(Reply::written(data, "", lines, &updated.receipt))
}

fn patch(arguments: &Arguments) -> Result<Patch> {
    let mut patch = Patch {
        append_notes: arguments.text("append_notes").map(str::to_owned),
        add_attendees: arguments.parse_each("add_attendees", Person::parse)?,
        remove_attendees: arguments.parse_each("remove_attendees", |text| Ok(Person::parse(text)?.address))?,
        ..fields::patch(arguments)?
    };
    for field in arguments.texts("clear") {
        if arguments.text(&field).is_some() || arguments.list(&field).is_some_and(|list| !list.is_empty()) {
            return Err(Error::invalid(format!("{field} is both set and listed in clear. Do one or the other")));
        }
        match &*field {
            "location" => patch.location = Some(String::new()),
            "notes" => patch.notes = Some(String::new()),
            "url" => patch.url = Some(String::new()),
            "reminders" => patch.reminders = Some(Vec::new()),
            "recurrence" => patch.recurrence = Some(None),
            _ => patch.clear_attendees = true,
        }
    }
    Ok(patch)
}

/// Field, before and after, by comparing what the store gave before the write and gives now.
fn differences(updated: &Updated, zone: &TimeZone) -> Vec<(&'static str, String, String)> {
    let (before, after) = (present::event(&updated.before, zone), present::event(&updated.after, zone));
    let fields = [
        "title",
        "start",
        "end",
        "all_day",
        "time_zone",
        "calendar",
        "location",
        "notes",
        "url",
        "reminders",
        "recurrence",
        "availability",
        "private",
        "attendees",
        "status",
    ];
    // An event that has just become private shows no fields, which is not the same as having lost them.
    let is_known =
        |field: &&str| updated.after.entry.id.is_some() || ["start", "end", "all_day", "calendar"].contains(field);
    let is_changed = |field: &&str| {
        before[field] != after[field]
            || (*field == "notes" && updated.before.details.notes != updated.after.details.notes)
    };
    let shown = |field, value| text::cut(&present::field_text(field, value), MAX_CHANGED_TEXT);
    fields
        .into_iter()
        .filter(is_known)
        .filter(is_changed)
        .map(|field| (field, shown(field, &before[field]), shown(field, &after[field])))
        .collect()
}

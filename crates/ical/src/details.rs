//! The properties of a VEVENT that lists leave out.

use jiff::tz::TimeZone;
use model::rule::parse_time;
use model::{Attendee, Details, Length, Person, Reply, When};

use crate::document::{Component, Document};
use crate::line::Property;
use crate::part::Part;
use crate::value;

const MEETING_PROPERTIES: [&str; 3] = ["CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL"];

impl Part {
    /// Runs `read` on this part's VEVENT.
    pub fn with_component<T: Default>(&self, read: impl FnOnce(&Component<'_>) -> T) -> T {
        Document::component_at(&self.source, self.span.clone()).as_ref().map(read).unwrap_or_default()
    }

    pub fn details(&self, viewer: &TimeZone) -> Details {
        self.with_component(|event| {
            let uri = |name| event.property(name).map(|property| property.text().trim().to_owned());
            let mut reminders: Vec<_> = event
                .components("VALARM")
                .filter_map(|alarm| reminder(alarm, &self.start, self.length, viewer))
                .collect();
            reminders.sort_unstable();
            reminders.dedup();
            Details {
                notes: event.text("DESCRIPTION"),
                url: uri("URL").unwrap_or_default(),
                meeting_url: MEETING_PROPERTIES.into_iter().find_map(uri).unwrap_or_default(),
                reminders,
                organizer: event.property("ORGANIZER").map(|property| person(&property)),
                attendees: event.properties("ATTENDEE").map(|property| attendee(&property)).collect(),
            }
        })
    }
}

/// Minutes before the start. `None` for Apple's placeholder alarms, which never ring, and unreadable ones.
pub fn reminder(alarm: &Component<'_>, start: &When, length: Length, viewer: &TimeZone) -> Option<i64> {
    if alarm.text("ACTION").trim().eq_ignore_ascii_case("NONE") {
        return None;
    }
    let trigger = alarm.property("TRIGGER")?;
    let after_start = match value::parse_duration(trigger.value()) {
        Some(offset) if trigger.parameter_is("RELATED", "END") => offset.nominal().saturating_add(length.nominal()),
        Some(offset) => offset.nominal(),
        None => start.instant(viewer).duration_until(parse_time(trigger.value())?.instant(viewer)),
    };
    Some(-(after_start.as_secs() / 60))
}

pub fn person(property: &Property<'_>) -> Person {
    let uri = property.value().trim();
    let address = match uri.split_at_checked("mailto:".len()) {
        Some((scheme, address)) if scheme.eq_ignore_ascii_case("mailto:") => address,
        // iCloud names people by a principal path, and gives the address apart.
        _ => property.parameter("EMAIL").unwrap_or(uri),
    };
    let name = property.parameter("CN").filter(|name| !name.eq_ignore_ascii_case(address));
    Person { name: name.map(value::decode_parameter).unwrap_or_default(), address: address.to_owned() }
}

pub fn attendee(property: &Property<'_>) -> Attendee {
    let reply = property.parameter("PARTSTAT").and_then(Reply::parse);
    Attendee { person: person(property), reply, optional: property.parameter_is("ROLE", "OPT-PARTICIPANT") }
}

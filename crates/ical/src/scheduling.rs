//! What a server that schedules (RFC 6638) makes of the people in a document.

use model::Result;

use crate::details;
use crate::document::{Component, Document};
use crate::line::Property;

fn events<'d>(document: &'d Document<'d>) -> impl Iterator<Item = &'d Component<'d>> {
    document.containers().flat_map(|calendar| calendar.components("VEVENT"))
}

/// By address, or by the principal path that iCloud names people with.
pub(crate) fn is_me(person: &Property<'_>, me: &[String]) -> bool {
    let named = details::person(person);
    me.iter().any(|address| named.has_address(address) || person.value().trim() == address)
}

/// Whether someone else organizes it, as far as `me` can tell.
pub(crate) fn is_theirs(event: &Component<'_>, me: &[String]) -> bool {
    !me.is_empty() && event.property("ORGANIZER").is_some_and(|organizer| !is_me(&organizer, me))
}

pub fn is_invitation(bytes: &[u8], me: &[String]) -> bool {
    Document::parse(bytes).is_ok_and(|document| {
        events(&document)
            .any(|event| is_theirs(event, me) && event.properties("ATTENDEE").any(|attendee| is_me(&attendee, me)))
    })
}

/// Whom the server may mail when this document is stored, replaced or removed. `me` is who the server takes the user
/// for; if it has not said, that is everybody in the document.
pub fn recipients(bytes: &[u8], me: &[String]) -> Result<Vec<String>> {
    let (document, is_invited) = (Document::parse(bytes)?, is_invitation(bytes, me));
    let mut people = Vec::new();
    for event in events(&document) {
        let organizer = event.property("ORGANIZER").filter(|_| is_invited || me.is_empty());
        let attendees = event.properties("ATTENDEE").filter(|_| !is_theirs(event, me));
        let is_left_to_server = |person: &Property<'_>| {
            !["CLIENT", "NONE"].iter().any(|agent| person.parameter_is("SCHEDULE-AGENT", agent))
        };
        let mailed =
            organizer.into_iter().chain(attendees).filter(|person| is_left_to_server(person) && !is_me(person, me));
        people.extend(mailed.map(|person| details::person(&person).address));
    }
    Ok(people)
}

/// `after` with a SEQUENCE past that of `before`, where the user's meeting goes back to an earlier state. Attendees'
/// calendars would otherwise drop the update as an old one.
pub fn as_successor(before: &[u8], after: &[u8], me: &[String]) -> Option<Vec<u8>> {
    let latest = |document: &Document<'_>| {
        let meetings = events(document).filter(|event| event.property("ATTENDEE").is_some() && !is_theirs(event, me));
        meetings.map(|event| event.text("SEQUENCE").trim().parse::<i64>().unwrap_or_default()).max()
    };
    let (sent, mut after) = (latest(&Document::parse(before).ok()?)?, Document::parse(after).ok()?);
    if latest(&after)? >= sent {
        return None;
    }
    let line = format!("SEQUENCE:{}", sent.saturating_add(1));
    after.for_each_container(|calendar| {
        calendar.components_mut("VEVENT").for_each(|event| event.set("SEQUENCE", &line))
    });
    Some(after.to_bytes())
}

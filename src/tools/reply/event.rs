//! An event in a result: as a line in a list, briefly enough for a page, or in full.

use agenda::{Entry, FullEntry};
use jiff::tz::TimeZone;
use model::{Availability, Details, Person, Reply, Status, Times};
use schemars::JsonSchema;
use serde::Serialize;

use super::forms::as_sent;
use super::room::Room;
use super::text::{cut, name, title};
use super::times::{When, instant, times_text};

const MAX_LINK: usize = 2_000;
const MAX_ATTENDEES: usize = 100;
const MAX_LISTED: usize = 20;
const MAX_SKIPPED_DATES: usize = 100;
/// Leaves room for what a write says around its event.
const MAX_EVENT_BYTES: usize = 19_000;
const BRIEF_ATTENDEES: usize = 10;
const BRIEF_NOTES: usize = 300;

#[derive(Default, Serialize, JsonSchema)]
pub struct Event {
    pub id: Option<String>,
    pub title: String,
    #[serde(flatten)]
    pub when: When,
    calendar: String,
    location: String,
    repeats: bool,
    status: Option<&'static str>,
    kind: Option<&'static str>,
    availability: Option<&'static str>,
    private: bool,
    needs_reply: bool,
    overlaps: bool,
    #[schemars(skip)]
    mirror_copy: bool,
    #[serde(flatten)]
    particulars: Option<Box<Particulars>>,
}

/// What an event has beyond its line.
#[derive(Default, Serialize, JsonSchema)]
struct Particulars {
    matched: String,
    #[schemars(skip)]
    overlaps_with: Vec<Other>,
    /// The id of the copy that stays.
    #[schemars(skip)]
    duplicate_of: Option<String>,
    #[schemars(skip)]
    awaiting: Vec<String>,
    occurrences: Option<usize>,
    #[schemars(skip)]
    modified: Option<String>,
    time_zone: Option<String>,
    #[schemars(skip)]
    end_time_zone: Option<String>,
    #[schemars(skip)]
    local_times: Option<String>,
    can_reply: bool,
    recurrence: Option<String>,
    #[schemars(skip)]
    skipped_dates: Vec<String>,
    reminders: Vec<i64>,
    notes: String,
    url: String,
    meeting_url: String,
    #[schemars(skip)]
    attachments: Vec<Attachment>,
    organizer: Option<String>,
    attendees: Vec<Attendee>,
    #[schemars(skip)]
    more_attendees: Option<usize>,
    categories: Vec<String>,
    #[schemars(extend("unlisted" = true))]
    color: String,
}

/// Another event, as far as it is named beside this one.
#[derive(Serialize)]
struct Other {
    id: Option<String>,
    title: String,
    #[serde(flatten)]
    when: When,
    calendar: String,
}

#[derive(Serialize)]
struct Attachment {
    name: String,
    url: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Attendee {
    name: String,
    email: String,
    response: Option<&'static str>,
    optional: bool,
}

/// What a list or a search adds to an entry.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub details: bool,
    pub modified: bool,
}

impl Attendee {
    pub fn of(model::Attendee { person, reply, optional, .. }: &model::Attendee) -> Self {
        Self {
            name: name(&person.name),
            email: name(&person.address),
            response: Some(Reply::name(*reply)),
            optional: *optional,
        }
    }

    pub fn text(&self) -> String {
        let person = Person { name: self.name.clone(), address: self.email.clone() };
        let marks: Vec<_> = self.response.into_iter().chain(self.optional.then_some("optional")).collect();
        if marks.is_empty() { person.to_string() } else { format!("{person} ({})", marks.join(", ")) }
    }
}

impl Particulars {
    /// The part that lists and the full form share, with the first `attendees`.
    fn with_people(self, details: &Details, attendees: usize) -> Self {
        Self {
            organizer: details.organizer.as_ref().map(|person| name(&person.to_string())),
            attendees: details.attendees.iter().take(attendees).map(Attendee::of).collect(),
            more_attendees: details.attendees.len().checked_sub(attendees).filter(|more| *more > 0),
            categories: details.categories.iter().take(MAX_LISTED).map(|it| cut(it, 60)).collect(),
            color: details.color.clone(),
            ..self
        }
    }

    /// They leave out the event's zone if it is the `viewer`'s.
    fn lines(&self, viewer: &TimeZone) -> impl Iterator<Item = String> + use<> {
        fn given(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        fn each<T>(all: &[T], text: impl Fn(&T) -> String) -> String {
            all.iter().map(text).collect::<Vec<_>>().join(", ")
        }
        let fields = [
            ("matched", self.matched.clone()),
            ("awaiting", self.awaiting.join(", ")),
            ("occurrences", given(self.occurrences)),
            ("modified", given(self.modified.as_ref())),
            (
                "time_zone",
                given(
                    self.time_zone
                        .as_ref()
                        .filter(|own| self.end_time_zone.is_some() || **own != model::zone::name(viewer)),
                ),
            ),
            ("end_time_zone", given(self.end_time_zone.as_ref())),
            ("local_times", given(self.local_times.as_ref())),
            ("recurrence", given(self.recurrence.as_ref())),
            ("skipped_dates", self.skipped_dates.join(", ")),
            ("reminders", each(&self.reminders, |minutes| reminder_text(*minutes))),
            ("color", self.color.clone()),
            ("categories", self.categories.join(", ")),
            ("url", self.url.clone()),
            ("meeting_url", self.meeting_url.clone()),
            ("organizer", given(self.organizer.as_ref())),
            ("attendees", each(&self.attendees, Attendee::text)),
            ("more_attendees", given(self.more_attendees)),
            ("can_reply", given(self.can_reply.then_some(true))),
            ("attachments", each(&self.attachments, |file| format!("{} {}", file.name, file.url).trim().to_owned())),
            ("notes", self.notes.clone()),
        ];
        fields.into_iter().filter(|(_, value)| !value.is_empty()).map(|(field, value)| format!("  {field}: {value}"))
    }
}

impl Event {
    pub fn of(entry: &Entry, zone: &TimeZone) -> Self {
        Self {
            id: entry.id.clone(),
            title: name(&entry.title),
            when: When::of(&entry.times, zone),
            calendar: name(&entry.calendar),
            location: name(&entry.location),
            repeats: entry.repeats,
            status: status(entry),
            kind: entry.kind.map(model::EventKind::name),
            availability: unusual_availability(entry),
            private: entry.private,
            needs_reply: entry.needs_reply,
            overlaps: entry.overlaps,
            mirror_copy: entry.is_copy,
            particulars: None,
        }
    }

    /// With only an id, a title and a start.
    pub fn terse(id: Option<String>, title: String, start: String) -> Self {
        Self { id, title, when: When { start, ..When::default() }, ..Self::default() }
    }
}

/// As fields and as lines.
pub fn listed(entry: &Entry, extent: Extent, zone: &TimeZone) -> (Event, Vec<String>) {
    let (event, mut lines) = (Event::of(entry, zone), vec![line(entry, zone)]);
    let Some(brief) = &entry.brief else { return (event, lines) };
    let other = |it: &Entry| Other {
        id: it.id.clone(),
        title: name(&it.title),
        when: When::of(&it.times, zone),
        calendar: name(&it.calendar),
    };
    let related = brief
        .overlaps_with
        .iter()
        .map(|it| ("overlaps", &**it))
        .chain(brief.duplicate_of.iter().map(|it| ("duplicate_of", &**it)));
    lines.extend(related.map(|(relation, it)| line(it, zone).replacen('-', &format!("  {relation}:"), 1)));
    let mut more = Particulars {
        matched: name(&brief.matched.join(", ")),
        overlaps_with: brief.overlaps_with.iter().map(|it| other(it)).collect(),
        duplicate_of: brief.duplicate_of.as_ref().and_then(|it| it.id.clone()),
        awaiting: brief.awaiting.iter().take(MAX_ATTENDEES).map(|it| name(&it.to_string())).collect(),
        occurrences: brief.occurrences,
        modified: brief.details.provenance.modified.filter(|_| extent.modified).map(|at| instant(at, zone)),
        skipped_dates: brief.skipped_dates.iter().take(MAX_LISTED).map(ToString::to_string).collect(),
        ..Particulars::default()
    };
    if extent.details {
        more.meeting_url = cut(&entry.meeting_url(&brief.details), MAX_LINK);
        more.notes = cut(brief.details.notes.trim(), BRIEF_NOTES);
        more = more.with_people(&brief.details, BRIEF_ATTENDEES);
        // Some sources leave replies out of lists, so a missing reply is not reported as "needs-action".
        for (shown, attendee) in more.attendees.iter_mut().zip(&brief.details.attendees) {
            shown.response = attendee.reply.and(shown.response);
        }
    }
    lines.extend(more.lines(zone));
    (Event { particulars: Some(more.into()), ..event }, lines)
}

/// As fields and as lines.
pub fn in_full(event: &FullEntry, zone: &TimeZone) -> (Event, Vec<String>) {
    let (entry, details, skipped) = (&event.entry, &event.details, &event.skipped_dates);
    let later = skipped.partition_point(|day| *day < entry.times.days(zone).0);
    let first = later.saturating_sub(MAX_SKIPPED_DATES / 2).min(skipped.len().saturating_sub(MAX_SKIPPED_DATES));
    let file = |file: &model::Attachment| Attachment { name: cut(&file.name, 80), url: cut(&file.url, 400) };
    let more = Particulars {
        time_zone: event.time_zone.as_deref().map(name),
        end_time_zone: details.end_zone.as_ref().map(|zone| name(&model::zone::name(zone))),
        local_times: local_times(event),
        can_reply: event.can_reply,
        recurrence: event.recurrence.clone(),
        skipped_dates: skipped.iter().skip(first).take(MAX_SKIPPED_DATES).map(ToString::to_string).collect(),
        reminders: details.reminders.iter().take(100).copied().collect(),
        notes: cut(&details.notes, agenda::shown_length(&details.notes)),
        url: cut(&details.url, MAX_LINK),
        meeting_url: cut(&details.meeting_url, MAX_LINK),
        attachments: details.attachments.iter().take(MAX_LISTED).map(file).collect(),
        ..Particulars::default()
    };
    let shown = Event { availability: availability(entry), ..Event::of(entry, zone) };
    let mut room = Room::share(MAX_EVENT_BYTES).saturating_sub(as_sent(&(&shown, &more)).to_string().len());
    let size = |each: &model::Attendee| as_sent(&Attendee::of(each)).to_string().len() + 1;
    let fits = |each: &&model::Attendee| room.checked_sub(size(each)).map(|left| room = left).is_some();
    let more = more.with_people(details, details.attendees.iter().take(MAX_ATTENDEES).take_while(fits).count());
    let lines = std::iter::once(line(entry, zone)).chain(more.lines(zone)).collect();
    (Event { particulars: Some(more.into()), ..shown }, lines)
}

pub fn reminder_text(minutes: i64) -> String {
    match minutes {
        ..0 => format!("{} min after the start", minutes.unsigned_abs()),
        _ => format!("{minutes} min before"),
    }
}

/// For an event with two zones: each end on the clock of its own place.
fn local_times(event: &FullEntry) -> Option<String> {
    let (Times::Timed { start, end }, Some(landing)) = (event.entry.times, &event.details.end_zone) else {
        return None;
    };
    let leaving = model::zone::parse(event.time_zone.as_ref()?).ok()?;
    let there =
        |at, zone: &TimeZone| format!("{} {}", zone.to_datetime(at).strftime("%F %a %H:%M"), model::zone::name(zone));
    Some(format!("{} to {}", there(start, &leaving), there(end, landing)))
}

fn status(entry: &Entry) -> Option<&'static str> {
    match entry.status {
        Status::Tentative => Some("tentative"),
        Status::Declined => Some("declined"),
        Status::Confirmed | Status::Cancelled => None,
    }
}

fn availability(entry: &Entry) -> Option<&'static str> {
    entry.availability.map(|availability| if availability == Availability::Busy { "busy" } else { "free" })
}

/// Only a free timed event or a busy all-day one is worth a word in a list.
fn unusual_availability(entry: &Entry) -> Option<&'static str> {
    availability(entry).filter(|word| (*word == "busy") == entry.times.is_all_day())
}

/// The words that qualify an entry, such as `tentative`.
pub fn marks(entry: &Entry) -> Vec<&'static str> {
    [status(entry), unusual_availability(entry), entry.private.then_some("private"), entry.repeats.then_some("repeats")]
        .into_iter()
        .chain([
            entry.needs_reply.then_some("needs reply"),
            entry.overlaps.then_some("overlaps"),
            entry.is_copy.then_some("mirror copy"),
        ])
        .flatten()
        .collect()
}

pub fn line(entry: &Entry, zone: &TimeZone) -> String {
    let mut line = format!("- {} {}", times_text(&entry.times, zone), title(&entry.title));
    if !entry.location.is_empty() {
        line += &format!(" @ {}", name(&entry.location));
    }
    let marks = Vec::from_iter(entry.kind.map(model::EventKind::name).into_iter().chain(marks(entry)));
    if !marks.is_empty() {
        line += &format!(" {{{}}}", marks.join(", "));
    }
    line += &format!(" ({})", name(&entry.calendar));
    line + &entry.id.as_ref().map(|id| format!(" [{id}]")).unwrap_or_default()
}

//! Series compared by what the user would see. Platforms describe one schedule in different ways.

use ical::extras::ShowAs;
use ical::series_data::{Item, SeriesData};
use jiff::ToSpan;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use model::{Length, Uncopyable, When, zone};

/// How far past their last irregularity two series are compared.
const YEARS_COMPARED: i16 = 12;

pub fn horizon(a: &SeriesData, b: &SeriesData) -> DateTime {
    let irregular = [a, b]
        .into_iter()
        .flat_map(|series| series.exceptions.values().map(|exception| &exception.original).chain([&series.main.start]));
    irregular.map(When::wall).max().unwrap_or(DateTime::MIN).saturating_add(YEARS_COMPARED.years())
}

/// Whether the same occurrences take place in both, and `alike` holds for each pair.
pub fn all_occurrences(a: &SeriesData, b: &SeriesData, alike: impl Fn(&Item, &Item) -> bool) -> bool {
    let to = horizon(a, b);
    let timeline = |series: &'_ SeriesData| {
        let clock = |item: &Item, start: &When| model::Times::new(start, item.length, &TimeZone::UTC);
        let at = |original: When| match series.exceptions.get(&original.slot()) {
            Some(exception) => exception.item.as_ref().map(|item| (clock(item, &item.start), Some(original.slot()))),
            None => Some((clock(&series.main, &original), None)),
        };
        series.originals(to).filter_map(at).collect::<Vec<_>>()
    };
    let (left, right, mains_are_alike) = (timeline(a), timeline(b), alike(&a.main, &b.main));
    left.len() == right.len()
        && left.iter().zip(&right).all(|((times, own), (other_times, other))| {
            times == other_times
                && if own.or(*other).is_none() {
                    mains_are_alike
                } else {
                    alike(a.fields_at(*own), b.fields_at(*other))
                }
        })
}

/// Whether the series themselves repeat alike, whatever has become of single occurrences.
pub fn same_schedule(a: &SeriesData, b: &SeriesData) -> bool {
    let to = horizon(a, b);
    same_times(&a.main, &b.main) && a.originals(to).map(|due| due.slot()).eq(b.originals(to).map(|due| due.slot()))
}

/// Whether what every guest sees, apart from times and attendees, is the same.
pub fn same_shared_text(a: &Item, b: &Item) -> bool {
    fn fields(Item { summary, details, .. }: &Item) -> impl PartialEq {
        (&summary.title, &summary.location, details.notes.trim_end(), &details.url, summary.private)
    }
    fields(a) == fields(b)
}

/// Whether the fields that can be written, apart from times and attendees, are the same.
pub fn same_text(a: &Item, b: &Item) -> bool {
    fn own_fields(item: &Item) -> impl PartialEq {
        // On an invitation, the shade follows from the user's reply.
        let shade = (item.is_pencilled_in(), item.extras.show_as.and_then(ShowAs::kind));
        (item.is_busy(), shade, &item.extras.categories, &item.extras.settings, item.extras.wants_conference)
    }
    let reminders_are_open = a.extras.takes_usual_reminders || b.extras.takes_usual_reminders;
    same_shared_text(a, b)
        && own_fields(a) == own_fields(b)
        && (reminders_are_open || a.details.reminders == b.details.reminders)
}

/// Other people's replies are not compared: they come in at any time, and no write of ours touches them.
pub fn same_attendees(a: &Item, b: &Item) -> bool {
    let addresses = |item: &Item| {
        item.details
            .attendees
            .iter()
            .map(|attendee| (attendee.person.address.to_lowercase(), attendee.optional))
            .collect::<std::collections::BTreeSet<_>>()
    };
    addresses(a) == addresses(b)
}

pub fn same_reply(a: &Item, b: &Item) -> bool {
    a.extras.invitation == b.extras.invitation
}

/// The same start and length, in zones that keep the same time.
pub fn same_times(a: &Item, b: &Item) -> bool {
    let same_clock = match (a.start.zone(), b.start.zone()) {
        (Some(own), Some(other)) => zone::agree(own, other, a.start.instant(own)),
        (own, other) => own.is_none() && other.is_none(),
    };
    let same_landing = match (&a.details.end_zone, &b.details.end_zone) {
        (Some(own), Some(other)) => zone::agree(own, other, a.start.instant(own)),
        (own, other) => own.is_none() && other.is_none(),
    };
    let length = |item: &Item| Length::nominal(item.length);
    a.start.slot() == b.start.slot() && length(a) == length(b) && same_clock && same_landing
}

/// Formatting does not make an item another. A write that would remove it asks first.
pub fn substance<'u>(all: impl IntoIterator<Item = &'u Uncopyable>) -> impl Iterator<Item = &'u Uncopyable> {
    all.into_iter().filter(|it| **it != Uncopyable::FormattedNotes)
}

/// Whether `new` replaces notes whose formatting only the platform holds.
pub fn loses_formatting(old: &SeriesData, new: &SeriesData) -> bool {
    let edited = new.exceptions.iter().filter_map(|(slot, it)| Some((Some(*slot), it.item.as_ref()?)));
    let reverted = old.exceptions.iter().filter(|(_, it)| it.item.is_some() && new.at(&it.original).is_some());
    let reverted = reverted.map(|(slot, _)| (Some(*slot), new.fields_at(Some(*slot))));
    std::iter::once((None, &new.main)).chain(edited).chain(reverted).any(|(slot, item)| {
        let before = old.fields_at(slot);
        before.extras.uncopyable.contains(&Uncopyable::FormattedNotes) && before.details.notes != item.details.notes
    })
}

/// Whether two states mean the same to the user.
pub fn same_content(a: &SeriesData, b: &SeriesData) -> bool {
    let alike = |a: &Item, b: &Item| {
        same_text(a, b)
            && same_attendees(a, b)
            && same_reply(a, b)
            && substance(&a.extras.uncopyable).eq(substance(&b.extras.uncopyable))
    };
    all_occurrences(a, b, alike)
}

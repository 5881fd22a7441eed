//! Which occurrence before a change is which after it.
//!
//! Occurrences have no names that survive a shift or a split. They are paired by when they are due, and any pairing
//! gives a true account. The one that leaves the fewest alone reads best.

use std::collections::{BTreeSet, HashMap};

use ical::{Instance, Series};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use model::{Slot, Times, Window, zone};

/// Of one state of one series. Where there are more, only some are compared, and they count as endless.
const MAX_COMPARED: usize = 20_000;
/// How far series without an end are compared past the last thing that sets them apart, at least.
const ENDLESS_DAYS: i64 = 400;

/// One occurrence of the series with the index `series`.
pub struct Beat<'s> {
    pub series: usize,
    pub instance: Instance<'s>,
    pub times: Times,
    /// Whether others like it lie outside what is compared.
    pub is_unbounded: bool,
}

/// A series before, and one after that may have taken over some of its occurrences.
pub struct Link {
    pub from: usize,
    pub to: usize,
    /// How far they may have shifted on the wall clock, the likeliest first.
    pub shifts: Vec<SignedDuration>,
}

/// The occurrences of some series in time order, and for each one before, the index of what it becomes.
pub struct Pairing<'s> {
    pub before: Vec<Beat<'s>>,
    pub after: Vec<Beat<'s>>,
    pub partners: Vec<Option<usize>>,
    /// The indexes of the ones that are there only afterwards.
    pub added: Vec<usize>,
    /// Whether any occurrence is left afterwards, compared or not.
    pub has_rest: bool,
}

fn beat<'s>(series: usize, instance: Instance<'s>, viewer: &TimeZone) -> Beat<'s> {
    Beat { series, times: instance.times(viewer), instance, is_unbounded: false }
}

/// For two states of a series that differ in single occurrences at most.
pub fn of_slots<'s>(before: &'s Series, after: &'s Series, slots: &BTreeSet<Slot>, viewer: &TimeZone) -> Pairing<'s> {
    let at_slots = |series: &'s Series| {
        slots.iter().filter_map(|slot| series.instance(Some(*slot))).map(|it| beat(0, it, viewer)).collect()
    };
    let link = Link { from: 0, to: 0, shifts: vec![SignedDuration::ZERO] };
    let has_rest = !after.instances(&Window::all_time(viewer.clone()), 1).0.is_empty();
    Pairing { has_rest, ..paired(at_slots(before), at_slots(after), &[link], DateTime::MAX, viewer) }
}

/// For any series. Where they have too many occurrences, those from the day `near` on are compared.
pub fn of_series<'s>(
    before: &[&'s Series],
    after: &[&'s Series],
    links: &[Link],
    near: Date,
    viewer: &TimeZone,
) -> Pairing<'s> {
    let all_time = Window::all_time(viewer.clone());
    let slack =
        links.iter().flat_map(|link| &link.shifts).map(|shift| shift.abs().as_hours() / 24 + 2).max().unwrap_or(2);
    let window = |first, last| Window::new(first, last, viewer.clone());
    let is_endless = |series: &Series| series.pattern().is_endless;
    let all = || before.iter().chain(after).copied();

    // Past `settled`, each series only repeats itself.
    let (mut settled, mut horizon) = (Date::MAX, Date::MAX);
    if all().any(is_endless) {
        let last_day = |series: &Series| {
            let last = (!is_endless(series)).then(|| series.instances(&all_time, MAX_COMPARED).0.pop()).flatten();
            last.map_or(DateTime::MIN, |it| it.due()).max(series.pattern().last_mention).date()
        };
        settled = zone::add_days(all().map(last_day).max().unwrap_or(near), slack);
        let second_after =
            |series: &Series| Some(series.instances(&window(settled, Date::MAX), 2).0.pop()?.due().date());
        horizon = all()
            .filter(|it| is_endless(it))
            .filter_map(second_after)
            .fold(zone::add_days(settled, ENDLESS_DAYS), Date::max);
    }

    let expand = |first: Date| {
        let (days, mut cut) = (window(first, zone::add_days(horizon, slack)), None::<DateTime>);
        let sides = [before, after].map(|side| {
            let mut beats = Vec::new();
            for (index, series) in side.iter().enumerate() {
                let (instances, is_cut) = series.instances(&days, MAX_COMPARED);
                cut =
                    cut.into_iter().chain(instances.get(MAX_COMPARED / 2).filter(|_| is_cut).map(Instance::due)).min();
                beats.extend(instances.into_iter().map(|it| beat(index, it, viewer)));
            }
            beats
        });
        (sides, cut)
    };
    let (mut sides, mut cut) = expand(all_time.first());
    let first_days = all().filter_map(|series| Some(series.pattern().start?.wall().date()));
    let skips_the_past = cut.is_some_and(|cut| cut.date() <= near) && first_days.min() < Some(near);
    if skips_the_past {
        (sides, cut) = expand(near);
    }

    let last = cut.unwrap_or(DateTime::MAX).min(horizon.at(23, 59, 59, 0));
    for beats in &mut sides {
        beats.sort_by_key(|beat| beat.instance.due());
        let compared = beats.partition_point(|beat| beat.instance.due() <= last);
        for (index, beat) in beats.iter_mut().enumerate() {
            let is_at_an_edge = (skips_the_past && index == 0) || (cut.is_some() && index + 1 == compared);
            beat.is_unbounded = is_at_an_edge || beat.instance.due().date() > settled;
        }
    }
    let [before, after] = sides;
    Pairing { has_rest: skips_the_past || !after.is_empty(), ..paired(before, after, links, last, viewer) }
}

/// Those that are due after `last` only serve as partners.
fn paired<'s>(
    mut before: Vec<Beat<'s>>,
    after: Vec<Beat<'s>>,
    links: &[Link],
    last: DateTime,
    viewer: &TimeZone,
) -> Pairing<'s> {
    let by_due: HashMap<_, _> = after.iter().enumerate().map(|(at, it)| ((it.series, it.instance.due()), at)).collect();
    let (mut partners, mut is_taken) = (vec![None; before.len()], vec![false; after.len()]);
    let counts = |beat: &Beat<'_>| beat.instance.due() <= last;
    for Link { from, to, shifts } in links {
        let pairs_by = |shift: &SignedDuration| {
            let free = before.iter().enumerate().filter(|(at, beat)| beat.series == *from && partners[*at].is_none());
            let pair = |(at, beat): (usize, &Beat<'_>)| {
                let partner = *by_due.get(&(*to, beat.instance.due().saturating_add(*shift)))?;
                (!is_taken[partner]).then_some((at, partner))
            };
            free.filter_map(pair).collect::<Vec<_>>()
        };
        let worth = |pairs: &Vec<(usize, usize)>| {
            pairs
                .iter()
                .map(|(old, new)| usize::from(counts(&before[*old])) + usize::from(counts(&after[*new])))
                .sum::<usize>()
        };
        for (old, new) in shifts.iter().rev().map(pairs_by).max_by_key(worth).unwrap_or_default() {
            (partners[old], is_taken[new]) = (Some(new), true);
        }
    }

    // What is left at the same times before and after is the same occurrence to a person.
    let key = |beat: &Beat<'_>| (beat.times.instants(viewer), beat.times.is_all_day());
    let mut by_times: HashMap<_, _> =
        (0..after.len()).filter(|at| !is_taken[*at]).map(|at| (key(&after[at]), at)).collect();
    for (beat, partner) in before.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
        *partner = by_times.remove(&key(beat)).inspect(|at| is_taken[*at] = true);
    }

    before.truncate(before.partition_point(counts));
    partners.truncate(before.len());
    let added = (0..after.len()).filter(|at| !is_taken[*at] && counts(&after[*at])).collect();
    Pairing { before, after, partners, added, has_rest: true }
}

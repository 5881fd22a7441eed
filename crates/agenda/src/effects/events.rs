//! The effects on one event: a series, or several that a split or a move has made of one.

use std::collections::HashMap;

use ical::Series;
use jiff::SignedDuration;
use model::{Context, Error, Event, Length, Locator, Result, Scope, Slot, Snapshot};

use super::effect::{Effect, Field, FieldChange, ItemKind, Outline, Overwritten, Reach, Value};
use super::fields;
use super::pairing::{self, Beat, Link, Pairing};
use super::traced::{Address, Focus, Side, Stored, Traced};
use crate::access::catalog::VisibleCalendar;

/// A series as one state of its item has it.
pub struct SeriesState<'c> {
    pub calendar: &'c VisibleCalendar<'c>,
    pub state: Snapshot,
    pub series: Series,
}

impl SeriesState<'_> {
    pub fn is_at(&self, address: &Address) -> bool {
        self.series.digest == address.series && self.calendar.is_at(&address.source, &address.calendar)
    }

    /// When the occurrence at `address` is due on the series' clock.
    fn due(&self, address: Option<&Address>) -> Option<jiff::civil::DateTime> {
        let start = || Some(self.series.pattern().start?.wall());
        address.and_then(|it| it.slot).map(|slot| self.series.wall_of(slot)).or_else(start)
    }
}

/// Where an occurrence's fields come from: its series' index, and the slot of its edit if it has one.
type Variant = (usize, Option<Slot>);

fn variant(beat: &Beat<'_>) -> Variant {
    (beat.series, beat.instance.edited_at())
}

/// Occurrences with the same fate make one effect.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Fate {
    Removed {
        series: usize,
    },
    /// `fields` is an index that stands for the values that it has.
    Added {
        series: usize,
        fields: usize,
    },
    Changed {
        series: (usize, usize),
        fields: usize,
        moves: [bool; 2],
        shift: SignedDuration,
        length: Option<SignedDuration>,
    },
}

/// The indexes of an occurrence before and after.
type Member = (Option<usize>, Option<usize>);

struct Class {
    members: Vec<Member>,
    /// The member that stands for all.
    chosen: Member,
    foci: Vec<usize>,
}

pub struct Lineage<'a, 'c> {
    pub before: Vec<&'a SeriesState<'c>>,
    pub after: Vec<&'a SeriesState<'c>>,
    /// Those that concern it, each with its index.
    pub foci: Vec<(usize, &'a Focus)>,
    pub context: &'a Context,
}

/// A lineage with its occurrences paired, and their fields read.
struct Comparison<'l, 'a, 'c> {
    lineage: &'l Lineage<'a, 'c>,
    pairing: Pairing<'a>,
    /// Before and after.
    events: [HashMap<Variant, Event>; 2],
}

impl<'a, 'c> Lineage<'a, 'c> {
    pub fn effects(&self) -> Result<Vec<Traced<'c>>> {
        let pairing = self.pairing();
        let events = [self.read(&self.before, &pairing.before)?, self.read(&self.after, &pairing.after)?];
        Ok(Comparison { lineage: self, pairing, events }.effects())
    }

    fn pairing(&self) -> Pairing<'a> {
        let (viewer, named) = (&self.context.zone, self.foci.iter().filter_map(|(_, focus)| focus.before.as_ref()));
        if let ([old], [new]) = (&self.before[..], &self.after[..])
            && old.calendar.digest == new.calendar.digest
            && let Some(mut slots) = old.series.slots_differing_from(&new.series)
            && !slots.is_empty()
        {
            slots.extend(named.filter_map(|address| address.slot));
            return pairing::of_slots(&old.series, &new.series, &slots, viewer);
        }
        let near = named.filter_map(|address| address.slot?.day(viewer).yesterday().ok()).min();
        let [before, after] =
            [&self.before, &self.after].map(|side| side.iter().map(|it| &it.series).collect::<Vec<_>>());
        pairing::of_series(
            &before,
            &after,
            &self.links(),
            near.unwrap_or(viewer.to_datetime(self.context.now).date()),
            viewer,
        )
    }

    /// A series that goes on under its own name has the first pick of the occurrences.
    fn links(&self) -> Vec<Link> {
        let mut links = Vec::new();
        for (from, old) in self.before.iter().enumerate() {
            for (to, new) in self.after.iter().enumerate() {
                let ends = self.foci.iter().filter_map(|(_, focus)| focus.before.as_ref().zip(focus.after.as_ref()));
                let named =
                    ends.filter(|(was, is)| old.is_at(was) && new.is_at(is)).map(|(was, is)| (Some(was), Some(is)));
                let shift = |(was, is)| Some(old.due(was)?.duration_until(new.due(is)?));
                let mut shifts: Vec<_> = named.filter_map(shift).collect();
                let is_alone = self.before.len() == 1 && self.after.len() == 1;
                let goes_on = old.series.key == new.series.key || is_alone;
                let is_named = !shifts.is_empty();
                // A new rule can begin later, while the occurrence that was named stays where it is.
                let stays = is_named && shifts.iter().all(SignedDuration::is_zero);
                shifts.push(SignedDuration::ZERO);
                shifts.extend(shift((None, None)).filter(|_| goes_on && !stays));
                shifts.dedup();
                links.push(((!goes_on, !is_named), Link { from, to, shifts }));
            }
        }
        links.sort_by_key(|(rank, _)| *rank);
        links.into_iter().map(|(_, link)| link).collect()
    }

    /// Only a provider's back end knows all that the fields of its states mean.
    fn read(&self, side: &[&SeriesState<'c>], beats: &[Beat<'_>]) -> Result<HashMap<Variant, Event>> {
        let slots: HashMap<_, _> = beats.iter().rev().map(|beat| (variant(beat), beat.instance.slot())).collect();
        let mut events = HashMap::new();
        for (index, SeriesState { calendar, state, series }) in side.iter().enumerate() {
            let locator =
                |slot| Locator { calendar: calendar.calendar.id.clone(), series: series.digest, slot, near: None };
            let own = slots.iter().filter(|((own, _), _)| *own == index);
            let (variants, targets): (Vec<_>, Vec<_>) = own.map(|(variant, slot)| (*variant, locator(*slot))).unzip();
            let found = match calendar.source.backend.capabilities().names_items {
                true => calendar.source.backend.events_in(state, &targets, &self.context.zone)?,
                false => {
                    let (any_private, skipped, viewer) = (series.any_private(), series.skipped(), &self.context.zone);
                    let event = |it: &Locator| {
                        Some(series.instance(it.slot)?.event_of_series(
                            &it.calendar,
                            viewer,
                            any_private,
                            skipped.clone(),
                        ))
                    };
                    targets.iter().map(event).collect()
                }
            };
            for (variant, event) in variants.into_iter().zip(found) {
                events.insert(variant, event.ok_or_else(|| Error::invalid("one of its occurrences cannot be read"))?);
            }
        }
        Ok(events)
    }
}

/// The index of `value` in `all`, where it is added if it is new.
fn index_of<T: PartialEq>(all: &mut Vec<T>, value: T) -> usize {
    all.iter().position(|known| *known == value).unwrap_or_else(|| {
        all.push(value);
        all.len() - 1
    })
}

impl<'c> Comparison<'_, '_, 'c> {
    fn fields(&self, side: usize, variant: Variant) -> fields::Fields {
        let series = [&self.lineage.before, &self.lineage.after][side][variant.0];
        fields::of_event(&self.events[side][&variant], &series.calendar.label)
    }

    /// Each occurrence with its fate, or with none if it stays as it is.
    fn fates(&self) -> Vec<(Member, Option<Fate>)> {
        let (Pairing { before, after, partners, added, .. }, viewer) = (&self.pairing, &self.lineage.context.zone);
        // The first index stands for "no field differs".
        let (mut values, mut known) = (vec![Vec::new()], HashMap::new());
        let mut fields_of = |old: Option<Variant>, new: Variant| {
            *known.entry((old, new)).or_insert_with(|| {
                let differing = |old| {
                    fields::differences(self.fields(0, old), self.fields(1, new))
                        .into_iter()
                        .map(|it| (it.field, it.after))
                        .collect()
                };
                index_of(&mut values, old.map_or_else(|| self.fields(1, new), differing))
            })
        };
        let mut fates = Vec::new();
        for (at, (old, partner)) in before.iter().zip(partners).enumerate() {
            let Some(new) = partner.map(|partner| &after[partner]) else {
                fates.push(((Some(at), None), Some(Fate::Removed { series: old.series })));
                continue;
            };
            let fields = fields_of(Some(variant(old)), variant(new));
            let ((start, end), (new_start, new_end)) = (old.times.instants(viewer), new.times.instants(viewer));
            let [length, new_length] = [old, new].map(|beat| Length::nominal(beat.instance.length()));
            let fate = Fate::Changed {
                series: (old.series, new.series),
                fields,
                moves: [start != new_start, end != new_end],
                shift: old.instance.start().wall().duration_until(new.instance.start().wall()),
                length: (length != new_length).then_some(new_length),
            };
            fates.push(((Some(at), *partner), (fields != 0 || old.times != new.times).then_some(fate)));
        }
        for (at, new) in added.iter().map(|at| (*at, &after[*at])) {
            fates.push((
                (None, Some(at)),
                Some(Fate::Added { series: new.series, fields: fields_of(None, variant(new)) }),
            ));
        }
        fates
    }

    /// The index among `members` of the occurrence that `focus` names.
    fn member_named(&self, focus: &Focus, members: &[(Member, Option<Fate>)]) -> Option<usize> {
        let is_it = |address: &Address, states: &[&SeriesState<'_>], beat: &Beat<'_>| {
            states[beat.series].is_at(address) && address.slot.is_none_or(|slot| beat.instance.slot() == Some(slot))
        };
        let (Lineage { before, after, .. }, pairing) = (self.lineage, &self.pairing);
        let by_before = |at| {
            members.iter().position(|((old, _), _)| old.is_some_and(|old| is_it(at, before, &pairing.before[old])))
        };
        let by_after =
            |at| members.iter().position(|((_, new), _)| new.is_some_and(|new| is_it(at, after, &pairing.after[new])));
        let by_series = |at: &Address| {
            let is_its_own = |new: usize| after[pairing.after[new].series].is_at(at);
            members.iter().position(|((old, new), _)| old.is_none() && new.is_some_and(is_its_own))
        };
        match &focus.before {
            Some(address) => by_before(address).map(|at| {
                // A new rule that takes the occurrence away leads on to another one.
                let other =
                    focus.after.as_ref().filter(|after| after.slot != address.slot && members[at].0.1.is_none());
                other.and_then(by_after).unwrap_or(at)
            }),
            None => focus.after.as_ref().and_then(|at| by_after(at).or_else(|| by_series(at))),
        }
    }

    fn effects(&self) -> Vec<Traced<'c>> {
        let members = self.fates();
        let mut named = HashMap::<usize, Vec<(usize, &Focus)>>::new();
        for (index, focus) in &self.lineage.foci {
            self.member_named(focus, &members)
                .into_iter()
                .for_each(|at| named.entry(at).or_default().push((*index, focus)));
        }

        let (mut classes, mut by_fate, mut unmoved) = (Vec::<Class>::new(), HashMap::new(), Vec::new());
        for (at, (member, fate)) in members.iter().enumerate() {
            let foci = named.remove(&at).unwrap_or_default();
            let indexes: Vec<_> = foci.iter().map(|(index, _)| *index).collect();
            let Some(fate) = fate else {
                let is_about_series = foci.iter().any(|(_, focus)| focus.scope != Some(Scope::This));
                unmoved.extend(is_about_series.then_some(Class {
                    members: vec![*member],
                    chosen: *member,
                    foci: indexes,
                }));
                continue;
            };
            let is_singled_out = foci.iter().any(|(_, focus)| focus.scope == Some(Scope::This));
            let alone = (is_singled_out && !self.lineage.before.is_empty()).then_some(at);
            let class = *by_fate.entry((fate.clone(), alone)).or_insert(classes.len());
            if class == classes.len() {
                classes.push(Class { members: Vec::new(), chosen: *member, foci: Vec::new() });
            }
            let class = &mut classes[class];
            class.members.push(*member);
            if indexes.iter().min().is_some_and(|first| class.foci.iter().all(|other| first < other)) {
                class.chosen = *member;
            }
            class.foci.extend(indexes);
        }

        let is_recounted = members.iter().any(|((old, new), _)| old.is_none() || new.is_none());
        let mut effects: Vec<_> = classes.iter().map(|class| self.effect(class, is_recounted)).collect();
        // What one occurrence changes says nothing of the dates that its series skips.
        for traced in effects.iter_mut().filter(|it| it.effect.scope == Some(Scope::This)) {
            traced.effect.changed.retain(|change| change.field != Field::SkippedDates);
        }
        // An occurrence that stays as it is can still stand for a new rule, or for skipped dates.
        let of_series = unmoved.iter().map(|class| {
            let mut traced = self.effect(class, is_recounted);
            traced.effect.scope.take_if(|scope| *scope == Scope::This);
            traced
        });
        effects.splice(..0, of_series.filter(|it| !it.effect.is_invisible()));
        self.add_what_no_occurrence_shows(&mut effects, &members);
        effects
    }

    /// The series' own fields are stored and mailed even if every occurrence has others. And whatever is written is told.
    fn add_what_no_occurrence_shows(&self, effects: &mut Vec<Traced<'c>>, members: &[(Member, Option<Fate>)]) {
        let Some((first, _)) = members.iter().find(|((old, new), _)| old.is_some() && new.is_some()) else { return };
        let foci =
            if effects.is_empty() { self.lineage.foci.iter().map(|(index, _)| *index).collect() } else { Vec::new() };
        let mut traced = self.effect(&Class { members: vec![*first], chosen: *first, foci }, true);
        (traced.effect.changed, traced.effect.scope) = (Vec::new(), None);
        let own_fields = |states: &[&SeriesState<'_>]| {
            let SeriesState { calendar, series, .. } = states.first()?;
            Some(fields::of_event(&series.own_event(&calendar.calendar.id, &self.lineage.context.zone)?, ""))
        };
        if self.pairing.after.iter().all(|beat| beat.instance.edited_at().is_some())
            && let Some((old, new)) = own_fields(&self.lineage.before).zip(own_fields(&self.lineage.after))
        {
            let is_told = |change: &FieldChange| {
                effects
                    .iter()
                    .flat_map(|it| &it.effect.changed)
                    .any(|told| (told.field, &told.after) == (change.field, &change.after))
            };
            traced.effect.changed = fields::differences(old, new).into_iter().filter(|it| !is_told(it)).collect();
        }
        if effects.is_empty() || !traced.effect.is_invisible() {
            effects.push(traced);
        }
    }

    /// The occurrence with the index `at` in full.
    fn event(&self, side: usize, at: usize) -> Event {
        let beat = &[&self.pairing.before, &self.pairing.after][side][at];
        let mut event = self.events[side][&variant(beat)].clone();
        (event.occurrence.slot, event.occurrence.times) = (beat.instance.slot(), beat.times);
        Event { start: beat.instance.start().clone(), ..event }
    }

    /// `is_recounted` says that occurrences appear or go.
    fn effect(&self, class: &Class, is_recounted: bool) -> Traced<'c> {
        let (states, beats) =
            ([&self.lineage.before, &self.lineage.after], [&self.pairing.before, &self.pairing.after]);
        let members =
            |side: usize| class.members.iter().filter_map(move |it| [it.0, it.1][side]).map(move |at| &beats[side][at]);
        let chosen = [class.chosen.0, class.chosen.1];
        let [old, new] =
            [0, 1].map(|side| chosen[side].map(|at| (self.event(side, at), states[side][beats[side][at].series])));

        let (changed, revealed) = self.told(old.as_ref(), new.as_ref(), is_recounted);
        let outline = |(event, own): &(Event, &SeriesState<'_>)| Outline {
            title: event.occurrence.summary.title.clone(),
            times: Some(event.occurrence.times),
            location: event.occurrence.summary.location.clone(),
            calendar: own.calendar.label.clone(),
            color: None,
        };
        let rule = old.iter().chain(&new).find_map(|(event, _)| event.recurrence.clone());
        let mut reach = self.reach(members(usize::from(old.is_none())), rule);
        let goes_on = || beats.iter().all(|side| side.iter().any(|beat| beat.is_unbounded));
        if let Some(reach) = reach.as_mut().filter(|it| it.end.is_none() && old.is_some() != new.is_some() && goes_on())
        {
            (reach.rule, reach.is_difference_of_rules) = (None, true);
        }
        let repeats = old.as_ref().or(new.as_ref()).is_some_and(|(event, _)| event.occurrence.slot.is_some());
        let effect = Effect {
            kind: ItemKind::Event,
            before: old.as_ref().map(outline),
            after: new.as_ref().map(outline),
            overwritten: self.overwritten(class, &changed),
            changed,
            revealed,
            scope: self.scope(class, reach.is_some()).filter(|_| repeats),
            reach,
        };
        let side = |side: usize, (event, own): (Event, &SeriesState<'c>)| Side {
            calendar: own.calendar,
            item: Stored::Event(event.into(), Some(own.state.clone())),
            is_private: members(side).any(|beat| self.events[side][&variant(beat)].occurrence.summary.private),
        };
        Traced::new(effect, old.map(|old| side(0, old)), new.map(|new| side(1, new)), class.foci.clone())
    }

    /// What the class's other members lose that its chosen one, whose changes are `told`, does not have.
    fn overwritten(&self, class: &Class, told: &[FieldChange]) -> Vec<Overwritten> {
        let (Pairing { before, after, .. }, viewer) = (&self.pairing, &self.lineage.context.zone);
        let (mut alike, mut places) = (Vec::<(&Beat<'_>, Variant, usize)>::new(), HashMap::new());
        for (old, new) in class.members.iter().filter_map(|(old, new)| Some((&before[(*old)?], &after[(*new)?]))) {
            let at = *places.entry(variant(old)).or_insert(alike.len());
            if at == alike.len() {
                alike.push((old, variant(new), 0));
            }
            alike[at].2 = if old.is_unbounded { usize::MAX } else { alike[at].2.saturating_add(1) };
        }
        let is_own_text = |it: &FieldChange| {
            matches!(it.field, Field::Title | Field::Location | Field::Notes | Field::Url)
                && !it.before.is_empty()
                && !told.contains(it)
        };
        let lost = |(old, new, count): (&Beat<'_>, Variant, usize)| {
            let (day, changes) =
                (old.times.days(viewer).0, fields::differences(self.fields(0, variant(old)), self.fields(1, new)));
            changes.into_iter().filter(is_own_text).map(move |change| Overwritten { day, count, change })
        };
        alike.into_iter().flat_map(lost).collect()
    }

    /// The fields that change, and the others that come to light.
    fn told(
        &self,
        old: Option<&(Event, &SeriesState<'_>)>,
        new: Option<&(Event, &SeriesState<'_>)>,
        is_recounted: bool,
    ) -> (Vec<FieldChange>, Vec<FieldChange>) {
        let (viewer, Some((new, now))) = (&self.lineage.context.zone, new) else { return Default::default() };
        let all = |event: &Event, own: &SeriesState<'_>| {
            let of_series = [fields::rule_of(event), fields::skipped_dates_of(event, viewer)];
            [fields::of_times(event.occurrence.times), fields::of_event(event, &own.calendar.label), of_series.into()]
                .concat()
        };
        let mut changed = old.map(|(old, then)| fields::differences(all(old, then), all(new, now))).unwrap_or_default();
        // The parts of a series divide its skipped dates and its count among them, which changes neither.
        let is_divided = self.lineage.before.len() > 1 || self.lineage.after.len() > 1;
        let pattern =
            |event: &Event| Some(model::Rule { count: None, until: None, ..event.recurrence.as_ref()?.parse().ok()? });
        let has_new_rule = old.is_some_and(|(old, _)| old.recurrence != new.recurrence);
        let has_same_pattern = old.is_some_and(|(old, _)| pattern(old) == pattern(new));
        changed.retain(|change| match change.field {
            Field::SkippedDates => !is_divided && !has_new_rule,
            Field::Recurrence => is_recounted || !has_same_pattern,
            _ => true,
        });
        changed.sort_by_key(|change| change.field);

        let is_told = |guest: &model::Attendee| {
            old.is_some_and(|(old, _)| old.details.attendees.iter().any(|it| it.person.is(&guest.person)))
        };
        if old.is_some() && new.details.attendees.iter().all(is_told) {
            return (changed, Vec::new());
        }
        let usual = [
            (Field::TimeZone, Value::Text(model::zone::name(viewer))),
            (
                Field::Availability,
                Value::Text(if new.occurrence.times.is_all_day() { "free" } else { "busy" }.to_owned()),
            ),
        ];
        let revealed =
            fields::revealed(all(new, now).into_iter().filter(|field| !usual.contains(field)).collect(), &changed);
        (changed, revealed)
    }

    fn reach<'b>(&self, beats: impl Iterator<Item = &'b Beat<'b>> + Clone, rule: Option<String>) -> Option<Reach> {
        let (Context { now, zone: viewer }, count) = (self.lineage.context, beats.clone().count());
        let (days, is_endless) =
            (beats.clone().map(|beat| beat.times.days(viewer).0), beats.clone().any(|beat| beat.is_unbounded));
        (count > 1 || is_endless).then_some(Reach {
            end: (!is_endless).then_some((count, days.clone().max()?)),
            first: days.min()?,
            rule,
            is_difference_of_rules: false,
            includes_past: beats.into_iter().any(|beat| beat.times.instants(viewer).0 < *now),
        })
    }

    fn scope(&self, class: &Class, reaches_several: bool) -> Option<Scope> {
        let named = self
            .lineage
            .foci
            .iter()
            .filter(|(index, _)| class.foci.contains(index))
            .filter_map(|(_, it)| it.scope)
            .min();
        let only = (!reaches_several).then_some(Scope::This);
        let places: Vec<_> = class.members.iter().filter_map(|(old, _)| *old).collect();
        let is_the_end = places.first().is_some_and(|first| first + places.len() == self.pairing.before.len());
        match class.chosen {
            (Some(_), Some(_)) => named.or(only),
            (Some(_), None)
                if !self.pairing.has_rest && (named != Some(Scope::This) || self.pairing.before.len() == 1) =>
            {
                Some(Scope::All)
            }
            (Some(_), None) if is_the_end && named == Some(Scope::Following) => named,
            (None, _) if self.lineage.before.is_empty() => None,
            _ => only,
        }
    }
}

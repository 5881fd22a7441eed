//! Edits to single occurrences.

use jiff::civil::DateTime;
use model::{Error, Patch, Result, Scope, Slot, When};

use super::bench::Bench;
use super::{Target, fields};
use crate::document::Component;
use crate::instances::Instance;
use crate::series::Override;

pub fn update(bench: &mut Bench<'_>, slot: Option<Slot>, patch: &Patch) -> Result<()> {
    if patch.recurrence.is_some() {
        return Err(Error::invalid("one occurrence has no recurrence of its own. Use scope following or all"));
    }
    let instance = bench.instance(slot)?;
    let existing = bench.series.override_at(instance.original.slot());
    let mut event = match existing {
        Some(replacement) => bench.component(&replacement.part),
        None => as_override(bench, &instance, ""),
    };
    let untouched = event.to_bytes();
    patch_one(bench, &mut event, &instance, patch);
    bench.outcome.slot = instance.slot();
    match existing {
        _ if event.to_bytes() == untouched => {}
        Some(replacement) => {
            if replacement.this_and_future {
                hand_over(bench, replacement, &replacement.original);
                event.set("RECURRENCE-ID", &bench.pen.line("RECURRENCE-ID", &replacement.original));
            }
            bench.replace(&replacement.part, event);
        }
        None => bench.add(event),
    }
    Ok(())
}

/// Applies fields and times to the VEVENT that stands for `instance` alone.
pub fn patch_one<'d>(bench: &mut Bench<'d>, event: &mut Component<'d>, instance: &Instance<'_>, patch: &Patch) {
    fields::apply(event, patch, &fields::Current::of(instance.part), bench.editor);
    if let Some(time) = &patch.time {
        let start = time.start_for(&instance.start, &bench.editor.context.zone);
        let new = (&start, time.length.unwrap_or(instance.length));
        bench.pen.set_times(event, bench.zones, (&instance.start, instance.length), new);
    }
}

/// Occurrences whose series is not here share no schedule, so only the named one takes new times.
pub fn update_loose(bench: &mut Bench<'_>, target: Target<'_>, patch: &Patch) -> Result<()> {
    if patch.recurrence.is_some() {
        return Err(Error::unsupported(
            "this calendar holds single occurrences of the series but not its rule, which only the organizer can change",
        ));
    }
    let named = bench.instance(target.slot)?;
    for replacement in &bench.series.overrides {
        let mut event = bench.component(&replacement.part);
        if Some(replacement.slot) == target.slot {
            patch_one(bench, &mut event, &named, patch);
        } else if target.scope == Scope::All || Some(replacement.slot) > target.slot {
            fields::apply(&mut event, patch, &fields::Current::of(&replacement.part), bench.editor);
        }
        bench.replace(&replacement.part, event);
    }
    bench.outcome.slot = target.slot;
    Ok(())
}

pub fn delete(bench: &mut Bench<'_>, slot: Option<Slot>) -> Result<()> {
    let original = bench.instance(slot)?.original;
    if let Some(replacement) = bench.series.override_at(original.slot()) {
        if replacement.this_and_future {
            hand_over(bench, replacement, &original);
        }
        bench.remove(&replacement.part);
        bench.remove_superseded();
    }
    if let Some(master) = bench.series.master.as_ref().filter(|_| bench.series.original_at(original.slot()).is_some()) {
        let mut event = bench.component(master);
        event.add(&bench.pen.line("EXDATE", &original));
        bench.replace(master, event);
    }
    Ok(())
}

/// Reduces the series to the named occurrence, as an event that does not repeat.
pub fn make_single(bench: &mut Bench<'_>, slot: Option<Slot>) -> Result<()> {
    let instance = bench.instance(slot)?;
    let mut event = as_override(bench, &instance, "");
    event.remove("RECURRENCE-ID");
    if instance.part.summary.private && event.property("CLASS").is_none() {
        event.add("CLASS:PRIVATE");
    }
    bench.remove_series();
    bench.add(event);
    Ok(())
}

/// A VEVENT for `instance` alone, with everything else that it has from its series.
fn as_override<'d>(bench: &mut Bench<'d>, instance: &Instance<'_>, parameters: &str) -> Component<'d> {
    let mut event = bench.component(instance.part);
    ["RRULE", "EXRULE", "RDATE", "EXDATE"].iter().for_each(|name| event.remove(name));
    event.set("RECURRENCE-ID", &bench.pen.line(&format!("RECURRENCE-ID{parameters}"), &instance.original));
    bench.pen.set_times(
        &mut event,
        bench.zones,
        (&instance.part.start, instance.part.length),
        (&instance.start, instance.length),
    );
    event
}

/// Restates a RANGE=THISANDFUTURE override at the first occurrence from `from` on that depends on it.
pub fn hand_over(bench: &mut Bench<'_>, range: &Override, from: &When) {
    let series = bench.series;
    let heir = series
        .originals(from.wall(), DateTime::MAX)
        .take(model::MAX_OCCURRENCES_PER_SERIES)
        .map(|original| original.when.slot())
        .take_while(|slot| series.range_over(*slot).is_some_and(|governing| governing.slot == range.slot))
        .filter(|slot| series.override_at(*slot).is_none())
        .find_map(|slot| series.instance(Some(slot)));
    if let Some(heir) = heir {
        let event = as_override(bench, &heir, ";RANGE=THISANDFUTURE");
        bench.add(event);
    }
}

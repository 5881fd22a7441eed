//! Updates to every occurrence of an event.

use jiff::civil::DateTime;
use model::{Error, Length, Patch, Result, Rule, Scope, SeriesKey, Slot, When};

use super::bench::Bench;
use super::shift::Shift;
use super::{Edited, Editor, Target, fields, occurrence, split};
use crate::document::Component;
use crate::instances::Instance;
use crate::part::{Part, listed_dates};
use crate::series::Override;
use crate::{expand, value};

pub fn update(editor: Editor<'_>, bytes: &[u8], key: &SeriesKey, slot: Option<Slot>, patch: &Patch) -> Result<Edited> {
    let series = editor.series(bytes, key)?.ok_or_else(Error::no_such_event)?;
    let Some(master) = &series.master else {
        return Bench::run(editor, bytes, key, |bench| {
            occurrence::update_loose(bench, Target { key, slot, scope: Scope::All }, patch)
        });
    };
    if !series.repeats() {
        return Bench::run(editor, bytes, key, |bench| update_single(bench, patch));
    }
    if patch.recurrence == Some(None) {
        let single = Bench::run(editor, bytes, key, |bench| occurrence::make_single(bench, slot))?;
        let mut edited = update(editor, &single.document.unwrap_or_default(), key, None, patch)?;
        let others = series.overrides.iter().filter(|other| Some(other.slot) != slot);
        edited.losses.extend(single.losses.into_iter().chain(lost_overrides(others)));
        return Ok(edited);
    }
    let rule = series.recurrence().and_then(|recurrence| recurrence.rules.first());
    let new_rule = patch.recurrence.as_ref().and_then(Option::as_ref);
    let new_rule = new_rule.filter(|new| patch.time.is_some() || Some(&(*new).clone().anchored(&master.start)) != rule);
    let edited = Bench::run(editor, bytes, key, |bench| update_series(bench, slot, patch, new_rule))?;
    if new_rule.is_none() {
        return Ok(edited);
    }
    let bytes = edited.document.unwrap_or_default();
    let settled = Bench::run(editor, &bytes, key, |bench| settle_under_new_rule(bench, edited.slot, patch))?;
    Ok(Edited { warnings: edited.warnings, ..settled })
}

fn update_single(bench: &mut Bench<'_>, patch: &Patch) -> Result<()> {
    let instance = bench.instance(None)?;
    let mut event = bench.component(instance.part);
    occurrence::patch_one(bench, &mut event, &instance, patch);
    if let Some(Some(rule)) = &patch.recurrence {
        let viewer = &bench.editor.context.zone;
        let start = patch.time.as_ref().map_or(instance.start.clone(), |time| time.start_for(&instance.start, viewer));
        expand::check_start(rule, &start)?;
        event.set("RRULE", &format!("RRULE:{}", rule.clone().anchored(&start)));
        bench.outcome.slot = Some(start.slot());
    }
    bench.replace(instance.part, event);
    Ok(())
}

fn update_series(bench: &mut Bench<'_>, slot: Option<Slot>, patch: &Patch, new_rule: Option<&Rule>) -> Result<()> {
    let (series, named) = (bench.series, bench.instance(slot)?);
    let master = series.master.as_ref().ok_or_else(Error::no_such_event)?;
    let shift = match &patch.time {
        Some(time) => Shift::new(&master.start, &named.start, time, &bench.editor.context.zone)?,
        None => Shift::none(&master.start),
    };
    let mut start = shift.apply(&master.start);
    let time = patch.time.as_ref().filter(|time| time.start.is_date() == start.is_date());
    let length = time.and_then(|time| time.length);

    let mut event = bench.component(master);
    fields::apply(&mut event, patch, &fields::Current::of(master), bench.editor);
    if let Some(rule) = new_rule {
        let first = expand::first_fit(rule, &start)?;
        if first != start {
            bench.outcome.warnings.push(format!("under the new rule the series begins on {}", first.wall().date()));
        }
        start = first;
        event.set("RRULE", &format!("RRULE:{}", rule.clone().anchored(&start)));
        event.remove("EXRULE");
    } else if !shift.is_none()
        && let Some(rule) = split::only_rule(master)?
    {
        let moved = shift.rule(rule)?;
        if moved != *rule {
            event.set("RRULE", &format!("RRULE:{moved}"));
        }
    }
    bench.pen.set_times(
        &mut event,
        bench.zones,
        (&master.start, master.length),
        (&start, length.unwrap_or(master.length)),
    );
    shift_listed_dates(bench, &mut event, master, &shift, length);
    bench.replace(master, event);

    if !shift.is_none() {
        bench.remove_superseded();
    }
    for replacement in &series.overrides {
        update_override(bench, replacement, &named, patch, &shift, length);
    }
    warn_of_overwritten_text(bench, master, &named, patch);
    bench.outcome.slot = Some(shift.apply(&named.original).slot());
    Ok(())
}

fn update_override(
    bench: &mut Bench<'_>,
    replacement: &Override,
    named: &Instance<'_>,
    patch: &Patch,
    shift: &Shift,
    length: Option<Length>,
) {
    let part = &replacement.part;
    let mut event = bench.component(part);
    if replacement.slot == named.original.slot() {
        occurrence::patch_one(bench, &mut event, named, patch);
    } else {
        if !part.is_cancelled() {
            fields::apply(&mut event, patch, &fields::Current::of(part), bench.editor);
        }
        if replacement.this_and_future || !replacement.was_moved() {
            let start =
                if shift.is_none() { part.start.clone() } else { shift.apply(&replacement.start_on_series_clock()) };
            let follows_length = start.is_date() == shift.apply(&replacement.original).is_date();
            let length = length.filter(|_| follows_length).unwrap_or(part.length);
            bench.pen.set_times(&mut event, bench.zones, (&part.start, part.length), (&start, length));
        }
    }
    if !shift.is_none() {
        bench.pen.set(&mut event, "RECURRENCE-ID", &shift.apply(&replacement.original));
    }
    bench.replace(part, event);
}

/// A new `length` also ends the own lengths of RDATE periods.
fn shift_listed_dates(
    bench: &mut Bench<'_>,
    event: &mut Component<'_>,
    master: &Part,
    shift: &Shift,
    length: Option<Length>,
) {
    for name in ["RDATE", "EXDATE"] {
        event.rewrite(name, |property| {
            let dates = listed_dates(name, property, bench.zones, &master.start).ok()?;
            if shift.is_none() && (length.is_none() || dates.iter().all(|date| date.period.is_none())) {
                return None;
            }
            let head = format!("{name}{}", property.parameters_except(&["TZID", "VALUE"]));
            let lines = dates.iter().map(|date| {
                let when = shift.apply(&date.when);
                match date.period.filter(|_| length.is_none() && !when.is_date()) {
                    Some(period) => format!(
                        "{}/{}",
                        bench.pen.line(&format!("{head};VALUE=PERIOD"), &when),
                        value::format_duration(period)
                    ),
                    None if date.is_bare_date && name == "EXDATE" && !shift.switches_kind() => {
                        bench.pen.line(&head, &When::Date(when.wall().date()))
                    }
                    None => bench.pen.line(&head, &when),
                }
            });
            Some(lines.collect())
        });
    }
}

fn warn_of_overwritten_text(bench: &mut Bench<'_>, master: &Part, named: &Instance<'_>, patch: &Patch) {
    for (field, name, new) in [
        ("title", "SUMMARY", &patch.title),
        ("location", "LOCATION", &patch.location),
        ("notes", "DESCRIPTION", &patch.notes),
    ] {
        let Some(new) = new else { continue };
        let text_of = |part: &Part| part.with_component(|event| event.text(name));
        let usual = text_of(master);
        let others = bench
            .series
            .overrides
            .iter()
            .filter(|other| other.slot != named.original.slot() && !other.part.is_cancelled());
        let count = others
            .map(|other| text_of(&other.part))
            .filter(|own| !own.is_empty() && *own != usual && own != new)
            .count();
        if count > 0 {
            bench.outcome.warnings.push(format!(
                "this also replaced the individual {field} of {count} other occurrence(s); undo restores it"
            ));
        }
    }
}

/// Removes the overrides that the new rule no longer reaches, and finds the occurrence to report.
fn settle_under_new_rule(bench: &mut Bench<'_>, slot: Option<Slot>, patch: &Patch) -> Result<()> {
    let series = bench.series;
    let orphans: Vec<_> =
        series.overrides.iter().filter(|replacement| series.original_at(replacement.slot).is_none()).collect();
    orphans.iter().for_each(|orphan| bench.remove(&orphan.part));
    if !orphans.is_empty() {
        bench.remove_superseded();
    }
    bench.outcome.losses.extend(lost_overrides(orphans.into_iter()));
    if slot.is_some_and(|slot| series.original_at(slot).is_some()) {
        bench.outcome.slot = slot;
        return Ok(());
    }
    if patch.time.is_some() {
        return Err(Error::invalid(
            "counted from the series' first day, the new rule has no occurrence at `start`. Use scope following, or a start that the rule has",
        ));
    }
    let remaining = || {
        let slots = series.originals(DateTime::MIN, DateTime::MAX).take(100_000).map(|original| original.when.slot());
        slots.filter(|candidate| series.instance(Some(*candidate)).is_some())
    };
    bench.outcome.slot = remaining().find(|candidate| Some(*candidate) >= slot).or_else(|| remaining().next());
    match bench.outcome.slot {
        Some(_) => Ok(()),
        None => Err(Error::invalid(
            "every occurrence of the new rule was deleted earlier. Delete the series, or give another rule",
        )),
    }
}

fn lost_overrides<'s>(overrides: impl Iterator<Item = &'s Override>) -> Option<String> {
    let days: Vec<_> = overrides
        .filter(|lost| !lost.part.is_cancelled())
        .map(|lost| lost.part.start.wall().date().to_string())
        .collect();
    let more = if days.len() > 10 { format!(" and {} more days", days.len() - 10) } else { String::new() };
    (!days.is_empty())
        .then(|| format!("the individually edited occurrences on {}{more}", days[..days.len().min(10)].join(", ")))
}

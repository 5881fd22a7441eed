//! A write that waits for approval, as the user is shown it. No tool's result has any of this.

use agenda::{Action, Effect, ItemKind, Outline, Overwritten, Waiting};
use jiff::tz::TimeZone;

use super::calendar;
use super::effect::{Changed, Reach, outline_text};
use super::text::{MAX_NAME, cut, one_line};
use super::times::{moment_text, times_text};

/// As much as a result shows of notes.
pub const MAX_VALUE: usize = 8_000;
pub const MAX_OVERWRITTEN: usize = 10;

fn overwritten(effect: &Effect, zone: &TimeZone) -> Vec<String> {
    let told = effect.overwritten.iter().take(MAX_OVERWRITTEN).map(|Overwritten { day, count, change }| {
        let Changed { field, before, .. } = Changed::of(change, effect.kind, MAX_NAME, zone);
        format!("the {field} of {day}{}: \"{before}\"", if *count > 1 { " and others" } else { "" })
    });
    let more = effect.overwritten.len().checked_sub(MAX_OVERWRITTEN).filter(|more| *more > 0);
    told.chain(more.map(|more| format!("{more} more such texts"))).collect()
}

/// Those that change, and those that are revealed.
fn fields(effect: &Effect, zone: &TimeZone) -> [Vec<Changed>; 2] {
    [&effect.changed, &effect.revealed]
        .map(|all| all.iter().map(|it| Changed::of(it, effect.kind, MAX_VALUE, zone)).collect())
}

/// The recipients and the losses come first, so that no event's text can push them out of sight or pass for them.
pub fn text(waiting: &Waiting, zone: &TimeZone) -> String {
    let mut lines = vec![match &waiting.recipients[..] {
        [] => "This change mails nobody.".to_owned(),
        people => format!("This change mails {}.", people.join(", ")),
    }];
    lines.extend(waiting.losses.iter().map(|loss| format!("It loses {loss}.")));
    lines.extend((waiting.action == Action::Undo).then(|| "It takes back an earlier change.".to_owned()));
    for (effect, conflicts) in &waiting.effects {
        lines.extend(effect_lines(effect, zone));
        lines
            .extend(conflicts.iter().map(|other| format!("  overlaps {}", outline_text(other, ItemKind::Event, zone))));
    }
    lines.extend(match (waiting.more, waiting.more_removals) {
        (0, _) => None,
        (more, 0) => Some(format!("- And {more} more.")),
        (more, removals) => Some(format!("- And {more} more, of which {removals} delete something.")),
    });
    let has_times = waiting.effects.iter().any(|(effect, _)| effect.kind.is_content());
    lines.extend(has_times.then(|| format!("Times are in {}.", model::zone::name(zone))));
    lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
}

fn effect_lines(effect: &Effect, zone: &TimeZone) -> Vec<String> {
    if effect.kind == ItemKind::Calendar {
        return vec![format!("- Afterwards, {}.", calendar::change_text(effect))];
    }
    if effect.kind == ItemKind::Preferences {
        let [changed, _] = fields(effect, zone);
        return ["- Change the preferences".to_owned()].into_iter().chain(changed.iter().map(Changed::line)).collect();
    }
    let is_task = effect.kind == ItemKind::Task;
    let side = |Outline { title, times, location, calendar, .. }: &Outline| {
        let when = times.map(|times| match is_task {
            true => format!(", due {}", moment_text(&times, zone)),
            false => format!(", {}", times_text(&times, zone)),
        });
        let place = if location.is_empty() { String::new() } else { format!(" @ {}", cut(location, MAX_VALUE)) };
        let noun = if is_task { "the task " } else { "" };
        format!("{noun}\"{}\"{}{place} ({calendar})", cut(title, MAX_VALUE), when.unwrap_or_default())
    };
    let mut lines = match (effect.before.as_ref().map(side), effect.after.as_ref().map(side)) {
        (Some(old), Some(new)) if old != new => vec![format!("- Change {old}"), format!("  to {new}")],
        (Some(_), Some(same)) if effect.is_invisible() => {
            vec![format!("- Store anew, with nothing visibly different: {same}")]
        }
        (Some(_), Some(same)) => vec![format!("- Change {same}")],
        (Some(old), None) => vec![format!("- Delete {old}")],
        (None, new) => vec![format!("- Create {}", new.unwrap_or_default())],
    };
    lines.extend(Reach::of(effect).text().map(|reach| format!("  for {reach}")));
    let untold = fields(effect, zone).into_iter().flatten().filter(|change| !change.field.is_outlined());
    lines.extend(untold.map(|Changed { field, after, .. }| {
        format!("  {field}: {}", if after.is_empty() { "(none)" } else { &after })
    }));
    lines.extend(overwritten(effect, zone).iter().map(|text| format!("  This also overwrites {text}")));
    lines
}

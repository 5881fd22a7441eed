//! The last gate: whether a write has to wait for the user, and what they are shown of it.

use data_encoding::HEXLOWER;
use jiff::{SignedDuration, Timestamp};
use model::{Error, Needs, Result, Scope, digest};
use serde_json::json;

use super::consent;
use crate::access::catalog::Catalog;
use crate::access::gate::Entry;
use crate::access::id::TaskId;
use crate::approvals::Waiting;
use crate::effects::{Account, Effect, Outline, Stored};
use crate::journal::{Actor, Journal, MAX_NOTES, Record, SourceStep, Stage};
use crate::settings::Confirm;
use crate::shared::Shared;

/// Removing or blanking more events than this within [`LATELY`] is risky.
const MANY: usize = 5;
const LATELY: SignedDuration = SignedDuration::from_mins(10);

/// Locked like a source by whoever may add to the count, so that two writers cannot both take the last free place.
pub const WIPING: &str = "wiping";

pub fn counts_wiping(shared: &Shared, account: &Account<'_>) -> bool {
    shared.settings.confirm == Confirm::Risky && account.wiped() > 0
}

pub fn is_needed(shared: &Shared, record: &Record, account: &Account<'_>, needs: &Needs) -> Result<bool> {
    let ends_a_series = |effect: &Effect| effect.after.is_none() && effect.scope == Some(Scope::All);
    Ok(match shared.settings.confirm {
        _ if record.header.actor == Actor::Mirror => false,
        Confirm::Never => false,
        Confirm::Always => true,
        Confirm::Risky => {
            !needs.recipients.is_empty()
                || !needs.losses.is_empty()
                || account.effects.iter().any(|traced| ends_a_series(&traced.effect))
                || (account.wiped() > 0
                    && wiped_lately(&shared.journal, record.header.at)?.saturating_add(account.wiped()) > MANY)
        }
    })
}

/// By any process, and without the user's approval.
fn wiped_lately(journal: &Journal, now: Timestamp) -> Result<usize> {
    let mut wiped = 0_usize;
    // A record only ever moves from the first stage to the second, so none is missed.
    for stage in [Stage::Pending, Stage::Done] {
        for id in journal.ids(stage)?.into_iter().take_while(|id| id.time().duration_until(now) < LATELY) {
            // A record that cannot be read is reported where it is listed.
            let header = journal.header(stage, id).ok().flatten();
            let header = header.filter(|it| it.at.duration_until(now).abs() < LATELY && it.actor != Actor::Mirror);
            wiped = wiped.saturating_add(header.map_or(0, |header| header.wiped));
        }
    }
    Ok(wiped)
}

/// `conflicts` are those of the account's effects, in order.
pub fn question(
    catalog: &Catalog<'_>,
    request: &str,
    record: &Record,
    account: &Account<'_>,
    conflicts: Vec<Vec<Entry>>,
    needs: &Needs,
) -> Waiting {
    let outline = |Entry { title, times, location, calendar, .. }| Outline {
        title,
        times: Some(times),
        location,
        calendar,
        color: None,
    };
    let of_items = account.effects.iter().zip(conflicts);
    let of_items = of_items.map(|(it, others)| {
        let id = it.before.as_ref().and_then(|side| match &side.item {
            Stored::Event(event, _) => catalog.entry(side.calendar, &event.occurrence, &catalog.settings.zone).id,
            Stored::Task(todo) => Some(TaskId { list: side.calendar.digest, key: todo.key.digest() }.encode()),
        });
        ((it.effect.clone(), others.into_iter().map(outline).collect()), id)
    });
    let of_calendars = record.header.other_effects(catalog).into_iter().map(|effect| ((effect, Vec::new()), None));
    let mut effects: Vec<_> = of_calendars.chain(of_items).collect();
    // Removals go first, so that cutting the list never hides one behind harmless changes.
    effects.sort_by_key(|((effect, _), _)| (effect.after.is_some(), effect.wiped() == 0));
    let (mut effects, mut ids): (Vec<_>, Vec<_>) = effects.into_iter().unzip();

    // The id has to be the same when the call is repeated, so it leaves out the states after the write, which hold new
    // UIDs and timestamps. Their effects stand for them.
    let basis = |SourceStep { source, step, .. }: &SourceStep| {
        let found = step.before.as_ref().map(|state| (&step.item, digest::<16>(&state.0)));
        json!([source, step.calendar, found, step.after.is_some()])
    };
    let (steps, recipients): (Vec<_>, _) = (record.steps.iter().map(basis).collect(), needs.recipients.all());
    let told: Vec<_> = effects.iter().map(|(effect, _)| effect).collect();
    let id = digest::<16>(json!([request, told, recipients, needs.losses, steps]).to_string().as_bytes());

    let cut = effects.split_off(effects.len().min(MAX_NOTES));
    ids.truncate(MAX_NOTES);
    Waiting {
        id: HEXLOWER.encode(&id),
        request: request.to_owned(),
        at: record.header.at,
        action: record.header.action,
        effects,
        ids,
        more: account.undescribed + cut.len(),
        more_removals: account.undescribed_removals + cut.iter().filter(|(effect, _)| effect.after.is_none()).count(),
        recipients: recipients.into_iter().map(str::to_owned).collect(),
        losses: needs.losses.clone(),
        is_inherited: false,
    }
}

/// Stores the write as waiting for approval, and returns the error that tells the caller so.
pub fn ask(shared: &Shared, waiting: &Waiting, needs: &Needs) -> Error {
    let effects = consent::effects(needs).map(|effects| format!(". It would {effects}")).unwrap_or_default();
    let refusal = Error {
        needs: Some(Box::new(Needs { approval: Some(waiting.id.clone()), ..needs.clone() })),
        ..Error::refused(format!("nothing was written, because the user has to approve this change first{effects}"))
    };
    shared.approvals.ask(waiting).map_or_else(|error| error.about("nothing was written"), |()| refusal)
}

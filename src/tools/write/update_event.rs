use agenda::{Agenda, Consent, EventChange, Item, Moment, Operation, Request, Update};
use jiff::civil::Date;
use model::{DateChanges, Error, Patch, Person, Result, Scope};
use schemars::JsonSchema;
use serde::Serialize;

use super::entries::{self, Beside};
use super::transact;
use crate::tools::arguments::event::EventFields;
use crate::tools::arguments::{arguments, choices, common};
use crate::tools::reply::effect::scope_text;
use crate::tools::reply::event::{self, Event};
use crate::tools::reply::fit::Detail;
use crate::tools::reply::outcome::{Findings, Teller};
use crate::tools::reply::receipt::{self, Written};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::{Reply, Shape, times};
use crate::tools::tool::{Handler, Power, Tool};

#[derive(Clone, Copy)]
enum Clearable {
    Location,
    Notes,
    Url,
    Reminders,
    Recurrence,
    Attendees,
    Color,
    Categories,
}

choices!(Clearable {
    "location" => Clearable::Location,
    "notes" => Clearable::Notes,
    "url" => Clearable::Url,
    "reminders" => Clearable::Reminders,
    "recurrence" => Clearable::Recurrence,
    "attendees" => Clearable::Attendees,
    "color" => Clearable::Color,
    "categories" => Clearable::Categories,
});

arguments! {
    pub struct Entry {
        event: common::Id,
        within: common::InScope,
        title: Option<String>,
        /// This occurrence's; keeps the length. A date alone keeps the time of day
        start: Option<Moment>,
        /// Make it all-day, or timed
        all_day: Option<bool>,
        /// Another day, at the same time
        move_to_date: Option<Date>,
        /// Skipped days to bring back
        restore_dates: Option<Vec<Date>>,
        fields: EventFields,
        mail: common::Notify,
        /// Move it there
        calendar: Option<String>,
        add_attendees: Option<Vec<Person>>,
        remove_attendees: Option<Vec<Person>>,
        append_notes: Option<String>,
        /// Fields to empty
        clear: Option<Vec<Clearable>>,
        loss: common::AllowLoss,
    }
}

arguments! {
    struct Arguments {
        entry: Entry,
        preview: common::Preview,
    }
}

#[derive(Serialize, JsonSchema)]
struct Updated {
    id: Option<String>,
    event: Event,
    #[serde(flatten)]
    findings: Findings,
    #[serde(flatten)]
    beside: Beside,
}

impl Shape for Updated {}

pub static TOOL: Tool = Tool {
    name: "update_event",
    title: "Update an event",
    description: "Change only the given fields of an event, or move it to another calendar. With scope following or all, a new start shifts the series \
        by the same difference. The result shows before and after, and the id, which may be new.",
    power: Power::Alters,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, Arguments { entry, preview }: Arguments) -> Result<Reply<Written<Updated>>> {
    let request = entry.into_request(|update| Ok(EventChange::Update(update.into())))?;
    let (receipt, zone) = (transact::one(agenda, request, preview.mode())?, agenda.zone());
    // A new rule can take away the very occurrence that was named.
    let remains = |outcome: &&agenda::Outcome| outcome.after.is_some();
    let outcome = receipt
        .of_request(0)
        .filter(remains)
        .or(receipt.outcomes.iter().find(remains))
        .map_or_else(|| entries::sole(&receipt), Ok)?;
    let shown =
        outcome.after.as_ref().or(outcome.before.as_ref()).and_then(Item::event).ok_or_else(Error::no_such_event)?;

    let unchanged = receipt.count == 0;
    let subject = match outcome.effect.scope {
        None if shown.entry.repeats => "the series",
        scope => scope_text(scope),
    };
    let heading = match unchanged {
        true => "Nothing was written, since the event already has these values".to_owned(),
        false => receipt::heading(&receipt, &format!("Updated {subject}"), &format!("update {subject}")),
    };
    Ok(entries::about_one(&receipt, outcome, zone, |beside| {
        let ((event, lines), (mut findings, more)) =
            (event::in_full(shown, zone), Teller { detail: Detail::Full, zone }.sole_findings(outcome));
        findings.unchanged = unchanged;
        (
            Updated { id: event.id.clone(), event, findings, beside },
            [vec![times::headed(&heading, zone)], lines, more].concat(),
        )
    }))
}

impl Entry {
    /// `change` says what is to be done, given the fields.
    pub fn into_request(self, change: impl FnOnce(Update) -> Result<EventChange>) -> Result<Request> {
        let Self {
            event,
            within,
            title,
            start,
            all_day,
            move_to_date,
            restore_dates,
            fields,
            mail,
            calendar,
            add_attendees,
            remove_attendees,
            append_notes,
            clear,
            loss,
        } = self;
        let (schedule, given) = fields.with(title, start)?;
        let mut patch = Patch {
            append_notes,
            add_attendees: add_attendees.unwrap_or_default(),
            remove_attendees: remove_attendees.into_iter().flatten().map(|person| person.address).collect(),
            ..given
        };
        if let Some(restore) = restore_dates.filter(|dates| !dates.is_empty()) {
            let skip = patch.dates.take().map(|dates| dates.skip).unwrap_or_default();
            if let Some(day) = skip.iter().find(|day| restore.contains(day)) {
                return Err(Error::invalid(format!(
                    "{day} is in both skip_dates and restore_dates. Take it out of one"
                )));
            }
            patch.dates = Some(DateChanges { skip, restore, zone: None });
        }
        clear.into_iter().flatten().try_for_each(|field| empty(&mut patch, field))?;
        let mut schedule = agenda::Schedule { move_to: move_to_date, all_day, ..schedule };
        // If no time is given, time_zone only says in which zone the skipped and restored dates are meant.
        if let Some(dates) =
            patch.dates.as_mut().filter(|_| agenda::Schedule { zone: None, ..schedule.clone() }.is_empty())
        {
            dates.zone = schedule.zone.take();
        }
        let update = Update { calendar, schedule, fields: patch };
        let scope = if update.is_about_dates() { Some(Scope::All) } else { within.scope };
        Ok(Request {
            operation: Operation::ChangeEvent { id: event.id, scope, change: change(update)? },
            consent: Consent { notify: mail.notify, allow_loss: loss.allow_loss },
        })
    }
}

fn empty(patch: &mut Patch, field: Clearable) -> Result<()> {
    fn set<T: Default + PartialEq>(name: &str, value: &mut Option<T>) -> Result<()> {
        match value.replace(T::default()) {
            Some(given) if given != T::default() => {
                Err(Error::invalid(format!("{name} is both set and listed in clear. Do one or the other")))
            }
            _ => Ok(()),
        }
    }
    match field {
        Clearable::Location => set("location", &mut patch.location),
        Clearable::Notes => set("notes", &mut patch.notes),
        Clearable::Url => set("url", &mut patch.url),
        Clearable::Reminders => set("reminders", &mut patch.reminders),
        Clearable::Recurrence => set("recurrence", &mut patch.recurrence),
        Clearable::Color => set("color", &mut patch.color),
        Clearable::Categories => set("categories", &mut patch.categories),
        Clearable::Attendees => {
            patch.clear_attendees = true;
            Ok(())
        }
    }
}

use agenda::{Agenda, Consent, ImportFile, ImportPart, Imported, Mode, Operation, Receipt, Request, Tally};
use formats::table::{Column, DateOrder};
use jiff::tz::TimeZone;
use model::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::{entries, transact};
use crate::tools::arguments::{arguments, choices};
use crate::tools::reply::fit::{self, Detail};
use crate::tools::reply::outcome::{Compared, Teller};
use crate::tools::reply::receipt::{self, Written};
use crate::tools::reply::schema::Nested;
use crate::tools::reply::text::one_line;
use crate::tools::reply::{Reply, Shape, times};
use crate::tools::tool::{Handler, Power, Tool};

/// Enough to check that the dates were understood.
pub const ENTRIES_SHOWN: usize = 20;

choices!(DateOrder {
    "dmy" => DateOrder::DayFirst,
    "mdy" => DateOrder::MonthFirst,
});

arguments! {
    struct Arguments {
        content: String,
        calendar: Option<String>,
        /// Only for unknown headings: FIELD=HEADING, as in title=Course
        columns: Option<Vec<Column>>,
        date_order: Option<DateOrder>,
        preview: bool,
        notify: bool,
        allow_loss: bool,
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Counts {
    added: usize,
    updated: usize,
    already_there: usize,
    cancelled: Option<usize>,
    changes: Vec<Compared>,
}

impl Shape for Counts {}

pub static TOOL: Tool = Tool {
    name: "import_events",
    title: "Import a file",
    description: "Import the whole text of an attached .ics, .vcs, .eml, .csv or .vcf (birthdays) file. What is there already is not added again.",
    power: Power::Alters,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, arguments: Arguments) -> Result<Reply<Written<Counts>>> {
    let Arguments { content, calendar, columns, date_order, preview, notify, allow_loss } = arguments;
    check_is_no_address(&content)?;
    let options = formats::Options {
        columns: columns.unwrap_or_default(),
        date_order,
        ..formats::Options::in_zone(agenda.zone().clone())
    };
    let converted = formats::from_text("content", content, &options)?;
    import(agenda, converted, calendar, Consent { notify, allow_loss }, preview)
}

pub(super) fn import(
    agenda: &Agenda,
    converted: formats::Converted,
    calendar: Option<String>,
    consent: Consent,
    preview: bool,
) -> Result<Reply<Written<Counts>>> {
    let file = ImportFile::of(converted.calendars.into_iter().flat_map(|it| parts(it, agenda)).collect())?;
    let request = Request { operation: Operation::Import { file, calendar }, consent };
    let mut receipt = transact::one(agenda, request, if preview { Mode::Preview } else { Mode::Write })?;
    receipt.warnings.extend(converted.flaws);
    let imported = receipt.imported.pop().unwrap_or_default();
    receipt.warnings.splice(..0, imported.flaws.iter().take(ENTRIES_SHOWN + 1).cloned());
    receipt.warnings.extend(
        imported
            .flaws
            .get(ENTRIES_SHOWN + 1..)
            .filter(|it| !it.is_empty())
            .map(|it| format!("and {} more like these", it.len())),
    );
    receipt.remarks.extend(converted.remarks);

    let sum = |of: fn(&Tally) -> usize| imported.events.iter().chain(&imported.tasks).map(of).sum();
    let heading = times::headed(&receipt::heading(&receipt, "Imported the file", "import the file"), agenda.zone());
    Ok(fit::shortened(ENTRIES_SHOWN, |shown| {
        let (changes, lines) = examples(&receipt, shown, agenda.zone());
        let left_out = receipt.count.saturating_sub(changes.len());
        let counts = Counts {
            added: sum(|it| it.added),
            updated: sum(|it| it.updated),
            already_there: sum(|it| it.already_there),
            cancelled: Some(imported.cancelled).filter(|_| imported.cancellations > 0),
            changes,
        };
        receipt::reply(
            counts,
            [vec![heading.clone()], tallies(&imported, receipt.mode), lines].concat(),
            left_out,
            &receipt,
        )
    }))
}

fn check_is_no_address(content: &str) -> Result<()> {
    let text = content.trim();
    if !text.contains(['\n', '\r']) && (text.contains("://") || formats::looks_like_a_calendar(text)) {
        return Err(model::Error::invalid(
            "content is a file's text, and no path or URL is opened. For a file on this computer, the user can run \
             `calendar-mcp-server import FILE`",
        ));
    }
    Ok(())
}

pub fn parts(calendar: formats::Calendar, agenda: &Agenda) -> Vec<ImportPart> {
    let flaws = calendar.flaws.into_iter().map(ImportPart::of_flaw);
    ImportPart::read_all(calendar.documents, agenda.settings().tasks).into_iter().chain(flaws).collect()
}

/// The first of the entries that change.
pub fn examples(receipt: &Receipt, count: usize, zone: &TimeZone) -> (Vec<Compared>, Vec<String>) {
    let outcomes = receipt.outcomes.iter().filter(|it| !it.is_minor).take(count);
    let told = outcomes.map(|it| Teller { detail: Detail::Brief, zone }.compared(it, entries::tense(receipt)));
    let (changes, lines): (Vec<_>, Vec<_>) = told.unzip();
    (changes, lines.concat())
}

pub fn tallies(imported: &Imported, mode: Mode) -> Vec<String> {
    let [added, updated, cancelled] = match mode {
        Mode::Write => ["added", "updated", "cancelled"],
        Mode::Preview => ["to add", "to update", "to cancel"],
    };
    let line = |front: &str, it: &Tally| {
        let place = one_line(&it.place);
        format!("{front}{place}: {} {added}, {} {updated}, {} already there.", it.added, it.updated, it.already_there)
    };
    let of_cancellations = match (imported.cancelled, imported.cancellations - imported.cancelled) {
        (0, 0) => None,
        (count, 0) => Some(format!("{count} {cancelled}.")),
        (count, others) => Some(format!("{count} {cancelled}; {others} cancellation(s) changed nothing.")),
    };
    let (events, tasks) = (imported.events.iter(), imported.tasks.iter());
    events.map(|it| line("", it)).chain(tasks.map(|it| line("Tasks in ", it))).chain(of_cancellations).collect()
}

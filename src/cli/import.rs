use std::path::PathBuf;

use agenda::{Actor, Agenda, Consent, ImportFile, Mode, Operation, Tally, Transaction};
use indicatif::{ProgressBar, ProgressStyle};
use model::{Error, Result};

use crate::tools::reply::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .ics file. Importing it again adds only what is new
    file: PathBuf,
    /// The calendar or task list to add to [default: the default calendar]
    #[arg(long, value_name = "NAME")]
    calendar: Option<String>,
    /// Let the provider mail attendees; needs allow_mail in the config
    #[arg(long)]
    notify: bool,
    /// Go ahead even if the calendar cannot hold everything
    #[arg(long)]
    allow_loss: bool,
}

pub fn run(agenda: &Agenda, arguments: &Arguments) -> Result<()> {
    let name = arguments.file.display();
    let bytes = backends::read_file(&arguments.file)
        .and_then(|bytes| bytes.ok_or_else(|| Error::not_found("there is no such file")));
    let file = agenda
        .settings()
        .check_writable()
        .and(bytes)
        .and_then(|bytes| ImportFile::read(bytes.into(), agenda.settings().tasks));
    let operation =
        Operation::Import { file: file.map_err(|error| error.about(&name))?, calendar: arguments.calendar.clone() };

    let style =
        ProgressStyle::with_template("Importing {wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    let consent = Consent { notify: arguments.notify, allow_loss: arguments.allow_loss };
    let receipt =
        agenda.run_reporting(&Transaction::of(Actor::User, operation, consent), Mode::Write, &|done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
    bar.finish_and_clear();
    let mut receipt = receipt.map_err(|error| error.about(&name))?;
    let imported = receipt.imported.pop().unwrap_or_default();

    imported.flaws.iter().for_each(|flaw| super::report("warning", &format!("{name}: {flaw}")));
    receipt.warnings.iter().for_each(|warning| super::report("warning", warning));
    let tasks = imported.tasks.map(|tally| Tally { place: format!("Tasks in {}", tally.place), ..tally });
    for Tally { place, added, updated, already_there } in imported.events.into_iter().chain(tasks) {
        super::print(&format!(
            "{}: {added} added, {updated} updated, {already_there} already there.",
            one_line(&place)
        ))?;
    }
    match (imported.cancelled, imported.cancellations - imported.cancelled) {
        (0, 0) => {}
        (cancelled, 0) => super::print(&format!("{cancelled} cancelled."))?,
        (cancelled, others) => {
            super::print(&format!("{cancelled} cancelled; {others} cancellation(s) changed nothing."))?
        }
    }
    if let Some(people) = receipt.mailed.listed(true) {
        super::print(&one_line(&format!("Mailed: {people}")))?;
    }
    receipt
        .change
        .map_or(Ok(()), |change| super::print(&format!("To take this back: calendar-mcp-server undo {change}")))
}

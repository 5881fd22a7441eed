use std::io::{self, Write};
use std::path::{Path, PathBuf};

use agenda::Agenda;
use model::{Error, Result};

use crate::tools::reply::text;

#[derive(clap::Args)]
pub struct Arguments {
    /// A new file to write [default: stdout]
    file: Option<PathBuf>,
    /// Export only this calendar; may be repeated
    #[arg(long = "calendar", value_name = "NAME")]
    calendars: Vec<String>,
}

pub fn run(agenda: &Agenda, arguments: &Arguments) -> Result<()> {
    let exported = agenda.ask().export(&arguments.calendars)?;
    exported.warnings.iter().for_each(|warning| super::report("warning", warning));
    let Some(path) = arguments.file.as_deref().filter(|path| *path != Path::new("-")) else {
        return super::written(io::stdout().write_all(&exported.bytes));
    };
    write_new(path, &exported.bytes).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::refused(format!("{} exists already. Remove it, or choose another name", path.display()))
        }
        _ => Error::unavailable(format!("cannot write {}: {error}", path.display())),
    })?;
    super::print(&format!("{} written to {}.", text::events_and_tasks(exported.count, exported.tasks), path.display()))
}

/// All of it or nothing, and never over another file.
fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let mut scratch = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    scratch.write_all(bytes)?;
    scratch.as_file().sync_all()?;
    scratch.persist_noclobber(&path)?;
    Ok(())
}

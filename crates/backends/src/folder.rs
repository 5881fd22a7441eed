//! A vdir, as khal and vdirsyncer keep it: a folder per calendar and a file per event.

use std::fs::{self, DirEntry, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use model::{Calendar, CalendarId, Error, ErrorKind, Result, SourceKind};
use rayon::prelude::*;

use crate::icalendar::Need;
use crate::{Entry, Store, disk};

const BUILT_IN_CALENDAR: &str = "Personal";
/// Other vdir programs pass over names that end in `.tmp`.
const SCRATCH_PREFIX: &str = ".calendar-mcp-";
const SCRATCH_SUFFIX: &str = ".tmp";

pub struct Folder {
    root: PathBuf,
    /// The built-in folder always has its calendar, which is made on disk by the first write.
    built_in: bool,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Self { root, built_in: false }
    }

    pub fn built_in(root: PathBuf) -> Self {
        Self { root, built_in: true }
    }

    /// Names can come from the journal, so they are held to a single path component.
    fn path(&self, calendar: &str, name: &str) -> Result<PathBuf> {
        let is_plain =
            |name: &str| matches!(Path::new(name).components().collect::<Vec<_>>()[..], [] | [Component::Normal(_)]);
        if !is_plain(calendar) || !is_plain(name) {
            return Err(Error::invalid(format!("{calendar:?}/{name:?} is not inside the calendar folder")));
        }
        Ok([calendar, name]
            .iter()
            .filter(|part| !part.is_empty())
            .fold(self.root.clone(), |path, part| path.join(part)))
    }

    fn entries(&self, folder: &Path) -> Result<Vec<DirEntry>> {
        match fs::read_dir(folder).and_then(Iterator::collect) {
            Err(error) if self.built_in && error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listed => listed.map_err(|error| {
                Error::unavailable(format!(
                    "cannot open the folder {}: {error}. Check that it exists and may be read",
                    folder.display()
                ))
            }),
        }
    }

    fn calendar(&self, id: &str) -> Result<Calendar> {
        let setting = |name| {
            // Access rules go by the name, so a name that cannot be read must not quietly become another.
            let path = self.path(id, name)?;
            // Opening a pipe would wait for ever.
            let is_readable = path.metadata().map_or(Ok(None), |metadata| disk::version(&metadata, SystemTime::now()));
            let bytes = is_readable
                .and_then(|_| disk::read(&path))
                .map_err(|error| error.about(format!("a calendar's {name} file")))?;
            let text =
                String::from_utf8_lossy(&bytes.unwrap_or_default()).trim_start_matches('\u{feff}').trim().to_owned();
            Ok::<_, Error>(Some(text).filter(|text| !text.is_empty()))
        };
        let folder = self.path(id, "")?;
        let name = setting("displayname")?.unwrap_or_else(|| match id {
            "" if self.built_in => BUILT_IN_CALENDAR.to_owned(),
            _ => folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned(),
        });
        Ok(Calendar {
            id: id.into(),
            default: self.built_in && (id.is_empty() || id.eq_ignore_ascii_case(BUILT_IN_CALENDAR)),
            name,
            account: None,
            color: setting("color")?.as_deref().and_then(Calendar::parse_color),
            // On Windows the attribute marks customized folders, and says nothing about writing.
            writable: cfg!(windows) || !folder.metadata().is_ok_and(|metadata| metadata.permissions().readonly()),
        })
    }
}

fn is_event_file(name: &str) -> bool {
    let is_ics = Path::new(name).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ics"));
    // macOS resource forks and Emacs locks take the name of the file that they belong to.
    is_ics && !name.starts_with("._") && !name.starts_with(".#")
}

impl Store for Folder {
    fn kind(&self) -> SourceKind {
        SourceKind::Folder
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        let (mut ids, mut holds_events) = (Vec::new(), false);
        for entry in self.entries(&self.root)? {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_folder = |kind: fs::FileType| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            if !entry.file_type().is_ok_and(is_folder) {
                holds_events |= is_event_file(&name);
            } else if !name.starts_with('.') {
                ids.push(name);
            }
        }
        if self.built_in && !holds_events && !ids.iter().any(|id| id.eq_ignore_ascii_case(BUILT_IN_CALENDAR)) {
            ids.push(BUILT_IN_CALENDAR.to_owned());
        }
        if holds_events || ids.is_empty() || self.root.join("displayname").is_file() {
            ids.push(String::new());
        }
        ids.sort();
        ids.iter().map(|id| self.calendar(id)).collect()
    }

    fn list(&self, calendar: &CalendarId, _: Need<'_>) -> Result<Vec<Entry>> {
        let now = SystemTime::now();
        let describe = |entry: DirEntry| {
            let name = entry.file_name().into_string();
            let shown = name.clone().unwrap_or_else(|raw| raw.to_string_lossy().into_owned());
            if !is_event_file(&shown) {
                return None;
            }
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let version = match if is_link { entry.path().metadata() } else { entry.metadata() } {
                Ok(metadata) if metadata.is_dir() && calendar.is_empty() => return None,
                Ok(_) if name.is_err() => Err(Error::invalid("its name is not UTF-8. Rename it")),
                Ok(metadata) => disk::version(&metadata, now),
                Err(error) if error.kind() == io::ErrorKind::NotFound && !is_link => return None,
                Err(error) => Err(Error::unavailable(format!("cannot be read: {error}"))),
            };
            Some(Entry { name: shown, version })
        };
        Ok(self.entries(&self.path(calendar, "")?)?.into_par_iter().with_min_len(256).filter_map(describe).collect())
    }

    fn read(&self, calendar: &CalendarId, name: &str) -> Result<Option<Vec<u8>>> {
        disk::read(&self.path(calendar, name)?)
    }

    fn swap(
        &self,
        calendar: &CalendarId,
        name: &str,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
    ) -> Result<Option<Vec<u8>>> {
        let (folder, path) = (self.path(calendar, "")?, self.path(calendar, name)?);
        let failed = |error: io::Error| disk::failure("write in", &folder, &error);
        if self.built_in && !folder.exists() {
            create_private_folder(&folder).map_err(failed)?;
        }
        let _lock = lock(&folder).map_err(failed)?;
        if disk::read(&path).map_err(|error| error.about(name))?.as_deref() != before {
            return Err(Error::changed_meanwhile());
        }
        let permissions =
            before.map(|_| path.metadata().map(|metadata| metadata.permissions())).transpose().map_err(failed)?;
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(Error::refused(format!(
                "{} is marked read-only. Make it writable to change its event",
                path.display()
            )));
        }
        let changed_in = match after {
            None => fs::remove_file(&path).map(|()| folder.clone()),
            // A link stays a link: the file that it points to is the one replaced.
            Some(bytes) if path.is_symlink() => {
                path.canonicalize().and_then(|target| replace(&target, bytes, permissions))
            }
            Some(bytes) => replace(&path, bytes, permissions),
        };
        sync_folder(&changed_in.map_err(failed)?).map(|()| None).map_err(|error| {
            Error::new(
                ErrorKind::OutcomeUnknown,
                format!("the disk did not confirm the write in {}: {error}", folder.display()),
            )
        })
    }

    fn add_calendar(&self, name: &str) -> Result<CalendarId> {
        let folder = self.path(name, "")?;
        let root = if self.built_in { create_private_folder(&self.root) } else { Ok(()) };
        root.and_then(|()| fs::create_dir(&folder)).map_err(|error| disk::failure("create", &folder, &error))?;
        Ok(name.into())
    }

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        if calendar.is_empty() {
            return Err(Error::refused("the source's own folder is never removed"));
        }
        let folder = self.path(calendar, "")?;
        fs::remove_dir_all(&folder).map_err(|error| disk::failure("remove", &folder, &error))
    }

    fn tidy(&self, calendar: &CalendarId) -> Result<()> {
        let folder = self.path(calendar, "")?;
        let is_scratch = |entry: &DirEntry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with(SCRATCH_PREFIX) && name.ends_with(SCRATCH_SUFFIX))
        };
        if !self.entries(&folder)?.iter().any(is_scratch) {
            return Ok(());
        }
        let failed = |error: io::Error| disk::failure("clean up", &folder, &error);
        let _lock = lock(&folder).map_err(failed)?;
        self.entries(&folder)?
            .iter()
            .filter(|entry| is_scratch(entry))
            .try_for_each(|entry| fs::remove_file(entry.path()).map_err(failed))
    }
}

/// Writes beside `path` and renames, so that no reader sees half a file. Returns the folder that changed.
fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<PathBuf> {
    let folder = path.parent().unwrap_or(path);
    let mut builder = tempfile::Builder::new();
    // Who may read an event is up to its folder and the umask, as with any other program's files.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if permissions.is_some() {
        0o600
    } else {
        0o666
    }));
    let mut scratch = builder.prefix(SCRATCH_PREFIX).suffix(SCRATCH_SUFFIX).tempfile_in(folder)?;
    scratch.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        scratch.as_file().set_permissions(permissions)?;
    }
    scratch.as_file().sync_all()?;
    scratch.persist(path)?;
    Ok(folder.to_owned())
}

/// Makes "check, then replace" one step for every process of ours, even ones with different journals.
fn lock(folder: &Path) -> io::Result<File> {
    let handle = if cfg!(unix) {
        File::open(folder)?
    } else {
        File::options().append(true).read(true).create(true).open(folder.join(".calendar-mcp.lock"))?
    };
    match handle.lock() {
        // Network file systems lock only files that are open for writing. The journal's lock still holds there.
        Err(error)
            if cfg!(unix) && (error.kind() == io::ErrorKind::Unsupported || error.raw_os_error() == Some(EBADF)) =>
        {
            Ok(handle)
        }
        locked => locked.map(|()| handle),
    }
}

const EBADF: i32 = 9;

fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    folder.ancestors().skip(1).take(2).try_for_each(sync_folder)
}

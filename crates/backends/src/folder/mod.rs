//! A vdir, as khal and vdirsyncer keep it: a folder per calendar and a file per event.

mod closing;
mod exchange;
mod mounts;
mod names;
mod strays;
mod together;
mod writing;

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use model::{Calendar, CalendarId, Color, Error, ItemKinds, Restyle, Result, SourceKind, Step};
use rayon::prelude::*;

use self::mounts::Mounts;
use self::names::is_event_file;
pub(crate) use self::writing::create_private_folder;
use self::writing::{lock, sync_folder, unconfirmed, write_scratch};
use crate::icalendar::{Need, Traits};
use crate::{Entry, Store, disk};

const BUILT_IN_CALENDAR: &str = "Personal";

pub struct Folder {
    root: PathBuf,
    /// The built-in folder always has its calendar, which is made on disk by the first write.
    built_in: bool,
    mounts: Mounts,
    /// The root's change time when it was last read, and the calendar ids found then.
    last_ids: Mutex<Option<(SystemTime, Vec<String>)>>,
    /// By calendar, from its last listing. Those of a root that is no calendar go with the first one.
    strays: Mutex<HashMap<String, Vec<String>>>,
    root_strays: Mutex<(String, Vec<String>)>,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            built_in: false,
            mounts: Mounts::default(),
            last_ids: Mutex::default(),
            strays: Mutex::default(),
            root_strays: Mutex::default(),
        }
    }

    pub fn built_in(root: PathBuf) -> Self {
        Self { built_in: true, ..Self::new(root) }
    }

    /// Lets processes tell each other, through files in `markers`, which folders they have seen as mount points.
    pub fn sharing_mounts(mut self, markers: PathBuf, may_write: bool) -> Self {
        self.mounts.markers = Some((markers, may_write));
        self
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
        let entries: Vec<_> = match fs::read_dir(folder).and_then(Iterator::collect) {
            Err(error) if self.built_in && error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listed => listed.map_err(|error| {
                Error::unavailable(format!(
                    "cannot open the folder {}: {error}. Check that it exists and may be read",
                    folder.display()
                ))
            }),
        }?;
        self.mounts.check(folder, entries.is_empty()).map(|()| entries)
    }

    /// Whether iCloud Drive has the file but has not downloaded it.
    fn is_evicted(&self, calendar: &str, name: &str) -> Result<bool> {
        Ok(self.path(calendar, &names::placeholder_for(name))?.exists())
    }

    /// Whether the folder `id` looks like a copy that a sync tool made of `original`: by what its name adds, or else
    /// by an event file that both have.
    fn is_copy_of(&self, id: &str, original: &str) -> bool {
        let files = |id| -> HashSet<_> {
            let entries = self.path(id, "").and_then(|folder| self.entries(&folder)).unwrap_or_default();
            entries.iter().map(DirEntry::file_name).filter(|name| is_event_file(&name.to_string_lossy())).collect()
        };
        let stands_apart = |(front, ending): &(&str, &str)| {
            !front.ends_with(char::is_alphanumeric) && !ending.starts_with(char::is_alphanumeric)
        };
        let around = id.split_once(original).filter(|_| !original.is_empty() && id != original).filter(stands_apart);
        around.is_some_and(|(front, ending)| {
            names::marks_a_copy(&format!("{front}{ending}")) || !files(id).is_disjoint(&files(original))
        })
    }

    fn calendar_ids(&self) -> Result<Vec<String>> {
        let changed = disk::settled_change_time(&self.root);
        let (mut ids, mut holds_events, mut strays) = (Vec::new(), false, Vec::new());
        for entry in self.entries(&self.root)? {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_folder = |kind: fs::FileType| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            if !entry.file_type().is_ok_and(is_folder) {
                holds_events |= is_event_file(names::behind_placeholder(&name).unwrap_or(&name));
                strays.extend(strays::is_stray(&entry, false).then_some(name));
            } else if names::is_calendar_folder(&name) {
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
        *crate::lock(&self.root_strays) = (ids[0].clone(), if ids[0].is_empty() { Vec::new() } else { strays });
        *crate::lock(&self.last_ids) = changed.map(|changed| (changed, ids.clone()));
        Ok(ids)
    }

    fn calendars_named(&self, ids: &[String]) -> Result<Vec<Calendar>> {
        let mut calendars = ids.iter().map(|id| self.calendar(id)).collect::<Result<Vec<_>>>()?;
        let originals = calendars.clone();
        for copy in &mut calendars {
            for original in
                originals.iter().filter(|original| self.is_copy_of(&copy.id, &original.id)).collect::<Vec<_>>()
            {
                copy.aliases.extend(original.aliases.iter().chain([&original.name]).cloned());
                copy.is_name_missing |= original.is_name_missing;
            }
        }
        Ok(calendars)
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
                |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned();
            Ok::<_, Error>(bytes.map(text))
        };
        let folder = self.path(id, "")?;
        let folder_name = match id {
            "" if self.built_in => BUILT_IN_CALENDAR.to_owned(),
            _ => folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned(),
        };
        let (name, aliases, is_name_missing) = match setting("displayname")? {
            // An empty file may be one that a sync tool is rewriting, so the name counts as missing.
            Some(name) if name.is_empty() => (folder_name, Vec::new(), true),
            Some(name) => (name, vec![folder_name], false),
            None => (folder_name, Vec::new(), self.is_evicted(id, "displayname")?),
        };
        let default = self.built_in && (id.is_empty() || id.eq_ignore_ascii_case(BUILT_IN_CALENDAR));
        let is_an_item = |entry: DirEntry| !names::only_describes_its_folder(&entry.file_name().to_string_lossy());
        Ok(Calendar {
            id: id.into(),
            aliases,
            former_accounts: Vec::new(),
            is_name_missing,
            default,
            is_unused: default && !fs::read_dir(&folder).into_iter().flatten().flatten().any(is_an_item),
            name,
            account: None,
            is_someone_elses: false,
            is_listed_first: false,
            owners: Vec::new(),
            holds: ItemKinds::Both,
            color: setting("color")?.as_deref().and_then(Calendar::parse_color),
            // On Windows the attribute marks customized folders, and says nothing about writing.
            writable: cfg!(windows) || !folder.metadata().is_ok_and(|metadata| metadata.permissions().readonly()),
        })
    }
}

fn not_downloaded() -> Error {
    Error::unavailable("iCloud Drive has not downloaded it. In Finder, choose Keep Downloaded for its folder")
}

impl Store for Folder {
    fn traits(&self) -> Traits {
        Traits { can_write: true, is_on_disk: true, ..Traits::of(SourceKind::Folder) }
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        self.calendars_named(&self.calendar_ids()?)
    }

    /// The root may hold many thousands of events, so it is not read again unless it has changed.
    fn calendars_again(&self) -> Result<Vec<Calendar>> {
        let known = crate::lock(&self.last_ids).clone();
        match known.filter(|(then, _)| Some(*then) == disk::settled_change_time(&self.root)) {
            Some((_, ids)) => self.calendars_named(&ids),
            None => self.calendars(),
        }
    }

    fn list(&self, calendar: &CalendarId, _: Need<'_>) -> Result<Vec<Entry>> {
        let (now, strays) = (SystemTime::now(), Mutex::new(Vec::new()));
        let describe = |entry: DirEntry| {
            let name = entry.file_name().into_string();
            let shown = name.clone().unwrap_or_else(|raw| raw.to_string_lossy().into_owned());
            if let Some(evicted) = names::behind_placeholder(&shown).filter(|name| is_event_file(name)) {
                let is_back = entry.path().with_file_name(evicted).exists();
                return (!is_back).then(|| Entry { name: evicted.to_owned(), version: Err(not_downloaded()) });
            }
            if !is_event_file(&shown) {
                strays::is_stray(&entry, !calendar.is_empty()).then(|| crate::lock(&strays).push(shown));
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
        let all =
            self.entries(&self.path(calendar, "")?)?.into_par_iter().with_min_len(256).filter_map(describe).collect();
        crate::lock(&self.strays).insert(calendar.to_string(), std::mem::take(&mut crate::lock(&strays)));
        Ok(all)
    }

    fn notices(&self, calendar: &CalendarId) -> Vec<String> {
        let (mut names, (first, of_root)) = (
            crate::lock(&self.strays).get(&**calendar).cloned().unwrap_or_default(),
            crate::lock(&self.root_strays).clone(),
        );
        names.extend(of_root.into_iter().filter(|_| first == **calendar));
        Vec::from_iter(strays::notice(names))
    }

    fn read(&self, calendar: &CalendarId, name: &str) -> Result<Option<Vec<u8>>> {
        match disk::read(&self.path(calendar, name)?)? {
            None if self.is_evicted(calendar, name)? => Err(not_downloaded()),
            found => Ok(found),
        }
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
        if self.read(calendar, name).map_err(|error| error.about(name))?.as_deref() != before {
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
        // A link stays a link: the file that it points to is the one replaced.
        let path = if after.is_some() && path.is_symlink() { path.canonicalize().map_err(failed)? } else { path };
        let changed_in = path.parent().unwrap_or(&folder);
        let stage = |bytes| {
            let scratch = write_scratch(changed_in, bytes, permissions)?;
            scratch.as_file().sync_all().map(|()| (scratch.into_temp_path(), bytes))
        };
        let staged = after.map(stage).transpose().map_err(failed)?;
        if !exchange::put_in_place(&path, before, staged)? {
            return Err(Error::changed_meanwhile());
        }
        sync_folder(changed_in).map(|()| None).map_err(|error| unconfirmed(&folder, &error))
    }

    fn swap_together(&self, steps: &[Step]) -> Result<usize> {
        together::swap(self, steps)
    }

    fn landmark(&self, calendar: &CalendarId) -> Option<SystemTime> {
        disk::settled_change_time(&self.path(calendar, "").ok()?)
    }

    fn add_calendar(&self, name: &str, _: Option<&CalendarId>, _: ItemKinds) -> Result<CalendarId> {
        let is_free = |name: &&str| names::fits_a_folder(name) && !self.root.join(name).exists();
        let id = CalendarId::from(
            Some(name).filter(is_free).map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned),
        );
        let folder = self.path(&id, "")?;
        let root = if self.built_in { create_private_folder(&self.root) } else { Ok(()) };
        root.and_then(|()| fs::create_dir(&folder)).map_err(|error| disk::failure("create", &folder, &error))?;
        let name = (*id != *name).then(|| name.to_owned());
        self.restyle_calendar(&id, &Restyle { name, color: None }).map(|()| id)
    }

    fn restyle_calendar(&self, calendar: &CalendarId, change: &Restyle) -> Result<()> {
        let color = change.color.as_ref().map(|color| color.as_ref().map(Color::hex));
        for (file, text) in [("displayname", change.name.clone().map(Some)), ("color", color)] {
            let Some(text) = text else { continue };
            let before = self.read(calendar, file)?;
            if before.is_some() || text.is_some() {
                self.swap(calendar, file, before.as_deref(), text.as_deref().map(str::as_bytes))?;
            }
        }
        Ok(())
    }

    fn is_empty(&self, calendar: &CalendarId) -> Result<bool> {
        let entries = self.entries(&self.path(calendar, "")?)?;
        Ok(entries.iter().all(|entry| names::only_describes_its_folder(&entry.file_name().to_string_lossy())))
    }

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        if calendar.is_empty() {
            return Err(Error::refused("the source's own folder is never removed"));
        }
        let folder = self.path(calendar, "")?;
        let failed = |error: io::Error| disk::failure("remove", &folder, &error);
        // A sync tool may add an event at any moment. The folder then stays, and so does that event.
        if self.is_empty(calendar)? {
            let mut own = self.entries(&folder)?;
            own.retain(|entry| names::only_describes_its_folder(&entry.file_name().to_string_lossy()));
            own.iter().try_for_each(|entry| fs::remove_file(entry.path())).map_err(failed)?;
        }
        fs::remove_dir(&folder).map_err(failed)
    }

    fn tidy(&self, calendar: &CalendarId, steps: &[Step]) -> Result<()> {
        let folder = self.path(calendar, "")?;
        let is_scratch = |entry: &DirEntry| writing::is_scratch(&entry.file_name().to_string_lossy());
        let failed = |error: io::Error| disk::failure("clean up", &folder, &error);
        let mut set_aside = Vec::new();
        for step in steps {
            let path = self.path(calendar, &step.item)?;
            let path = if step.after.is_some() { path.canonicalize().unwrap_or(path) } else { path };
            set_aside.extend(exchange::has_set_aside(&path).then_some((path, step)));
        }
        if set_aside.is_empty() && !self.entries(&folder)?.iter().any(is_scratch) {
            return Ok(());
        }
        let _lock = lock(&folder).map_err(failed)?;
        for (path, Step { before, after, .. }) in set_aside {
            let [before, after] = [before, after].map(|state| state.as_ref().map(|state| &*state.0));
            exchange::settle(&path, before, after).map_err(failed)?;
        }
        self.entries(&folder)?
            .iter()
            .filter(|entry| is_scratch(entry))
            .try_for_each(|entry| fs::remove_file(entry.path()).map_err(failed))
    }
}

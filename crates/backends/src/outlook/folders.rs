//! Finding calendars and task lists.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::civil::Date;
use model::{Calendar, CalendarId, Error, ItemKinds, Result};

use super::automation::{Object, Value};
use super::connection::Connection;
use super::folder_ids::{id_of, open, parts};

const APPOINTMENT_ITEMS: i32 = 1;
const TASK_ITEMS: i32 = 3;
pub const CALENDAR_FOLDER: i32 = 9;
pub const TASKS_FOLDER: i32 = 13;
const DELETED_ITEMS_FOLDER: i32 = 3;
const PUBLIC_FOLDER_STORE: i32 = 2;
/// To find the first calendar that is made inside a mail folder, the walk is repeated in a pause once it is this old.
const TRUSTED_FOR: Duration = Duration::from_secs(600);
/// The dates that Outlook can hold.
pub const DATES: std::ops::RangeInclusive<Date> = Date::constant(1601, 4, 1)..=Date::constant(4500, 8, 31);

pub fn default_folder(session: &Object, kind: i32) -> Result<Object> {
    session.object_with("GetDefaultFolder", &[kind.into()])
}

/// The calendars that a walk through every folder has found. A large mailbox makes that take thousands of calls.
pub struct Known {
    found: Vec<Found>,
    failures: Vec<Failure>,
    stores: i32,
    /// How many folders are in each place where a new one is likely: a store's root, a calendar, a task list, and the folder that holds one.
    counts: HashMap<CalendarId, i32>,
    walked: Instant,
}

struct Found {
    calendar: Calendar,
    parent: String,
}

/// A store of which some or all folders cannot be read.
struct Failure {
    store: String,
    account: String,
    is_closed: bool,
    cause: Error,
}

fn count_in(folder: &Object) -> Result<i32> {
    folder.object("Folders")?.number("Count")
}

impl Known {
    /// Public folders are left out, since walking them can take hours.
    pub fn walk(outlook: &Connection) -> Result<Self> {
        let session = &outlook.session;
        let (stores, (found, failures, counts)) = (session.object("Stores")?, Default::default());
        let mut known = Self { found, failures, stores: stores.number("Count")?, counts, walked: Instant::now() };
        for index in 1..=known.stores {
            let named =
                stores.object_with("Item", &[index.into()]).and_then(|store| Ok((store.text("DisplayName")?, store)));
            let (account, store) = match outlook.isolate(named)? {
                Ok(named) => named,
                // Without its name, the access rules could not be applied to its calendars.
                Err(cause) => {
                    let account = format!("Outlook data file {index}");
                    known.failures.push(Failure { store: index.to_string(), account, is_closed: false, cause });
                    continue;
                }
            };
            if store.number("ExchangeStoreType").is_ok_and(|kind| kind == PUBLIC_FOLDER_STORE) {
                continue;
            }
            let id = store.text("StoreID").unwrap_or_default();
            let (is_closed, cause) = match outlook.isolate(store.object("GetRootFolder"))? {
                Ok(root) => (false, known.walk_store(outlook, &store, root, &account)?),
                Err(cause) => (true, Some(cause)),
            };
            known.failures.extend(cause.map(|cause| Failure { store: id, account, is_closed, cause }));
        }
        for (kind, holds) in [(CALENDAR_FOLDER, ItemKinds::Events), (TASKS_FOLDER, ItemKinds::Tasks)] {
            let Ok(default) = outlook.isolate(default_folder(session, kind).and_then(|it| it.text("EntryID")))? else {
                continue;
            };
            for Found { calendar, .. } in known.found.iter_mut().filter(|found| found.calendar.holds == holds) {
                calendar.default = outlook.isolate(outlook.is_same(parts(&calendar.id).1, &default))?.unwrap_or(false);
            }
        }
        Ok(known)
    }

    /// Returns why a folder could not be read, if one could not.
    fn walk_store(
        &mut self,
        outlook: &Connection,
        store: &Object,
        root: Object,
        account: &str,
    ) -> Result<Option<Error>> {
        // A store without the folder gives Nothing or fails, depending on its kind.
        let trash = store.object_with("GetDefaultFolder", &[DELETED_ITEMS_FOLDER.into()]);
        let trash = trash.and_then(|trash| trash.text("EntryID")).ok();
        let (mut unvisited, mut failure) = (vec![(root, 0)], None);
        while let Some((folder, depth)) = unvisited.pop() {
            let mut visit = || {
                if let Some(trash) = trash.as_ref().filter(|_| depth == 1)
                    && outlook.is_same(&folder.text("EntryID")?, trash)?
                {
                    return Ok(());
                }
                if depth > 0
                    && let kind @ (APPOINTMENT_ITEMS | TASK_ITEMS) = folder.number("DefaultItemType")?
                {
                    let calendar = Calendar {
                        holds: if kind == TASK_ITEMS { ItemKinds::Tasks } else { ItemKinds::Events },
                        id: id_of(&folder)?,
                        name: folder.text("Name")?,
                        account: Some(account.to_owned()),
                        writable: true,
                        ..Calendar::default()
                    };
                    let (id, parent) = (calendar.id.clone(), folder.object("Parent")?);
                    self.found.push(Found { calendar, parent: parent.text("EntryID")? });
                    self.counts.extend([(id_of(&parent)?, count_in(&parent)?), (id, count_in(&folder)?)]);
                } else if depth == 0 {
                    self.counts.insert(id_of(&folder)?, count_in(&folder)?);
                }
                unvisited.extend(folder.object("Folders")?.members()?.into_iter().rev().map(|it| (it, depth + 1)));
                Ok(())
            };
            failure = failure.or(outlook.isolate(visit())?.err());
        }
        Ok(failure)
    }

    pub fn is_old(&self) -> bool {
        self.walked.elapsed() > TRUSTED_FOR
    }

    /// Takes in new names, and says whether everything else seems as it was.
    pub fn is_current(&mut self, outlook: &Connection, holds: ItemKinds) -> Result<bool> {
        let session = &outlook.session;
        let opens = |store: &str| session.object_with("GetStoreFromID", &[store.into()])?.object("GetRootFolder");
        let has_changed = |(id, count): (&CalendarId, &i32)| {
            open(session, id).and_then(|it| count_in(&it)).is_ok_and(|now| now != *count)
        };
        if session.object("Stores")?.number("Count")? != self.stores
            || self.counts.iter().any(has_changed)
            || self.failures.iter().any(|failure| failure.is_closed && opens(&failure.store).is_ok())
        {
            return Ok(false);
        }
        for Found { calendar, parent } in self.found.iter_mut().filter(|found| found.calendar.holds == holds) {
            let (store, folder) = parts(&calendar.id);
            match session.call("GetFolderFromID", &[folder.into(), store.into()]) {
                Ok(Value::Object(folder)) if outlook.is_same(&folder.object("Parent")?.text("EntryID")?, parent)? => {
                    calendar.name = folder.text("Name")?;
                }
                // A folder that fails for another reason stays listed, and reports its error when it is read.
                Err(fault) if !fault.is_missing_item() => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// What cannot be read is listed as one calendar for each store, so that the access rules cover its warning.
    pub fn calendars(&self, holds: ItemKinds) -> Result<Vec<Calendar>> {
        let found = self.found.iter().map(|found| &found.calendar).filter(|calendar| calendar.holds == holds);
        if let (None, Some(failure)) = (found.clone().next(), self.failures.first()) {
            return Err(failure.cause.clone());
        }
        let unreadable = self.failures.iter().map(|failure| Calendar {
            id: format!("{}:", failure.store).into(),
            name: "Unreadable folders".to_owned(),
            account: Some(failure.account.clone()),
            ..Calendar::default()
        });
        Ok(found.cloned().chain(unreadable).collect())
    }

    /// If `calendar` stands for what cannot be read, why that is.
    pub fn failure(&self, calendar: &CalendarId) -> Option<String> {
        let failure = self.failures.iter().find(|failure| parts(calendar) == (&*failure.store, ""))?;
        Some(format!(
            "any calendars in this part of {:?} are left out ({}). Repair or close it in Outlook",
            failure.account, failure.cause
        ))
    }
}

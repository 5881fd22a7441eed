//! A calendar's id, which names a store and a folder in it.

use model::{CalendarId, Result};

use super::automation::Object;

pub fn id_of(folder: &Object) -> Result<CalendarId> {
    Ok(format!("{}:{}", folder.text("StoreID")?, folder.text("EntryID")?).into())
}

/// The store's id and the folder's.
pub fn parts(calendar: &CalendarId) -> (&str, &str) {
    calendar.split_once(':').unwrap_or_default()
}

pub fn open(session: &Object, calendar: &CalendarId) -> Result<Object> {
    let (store, folder) = parts(calendar);
    session.object_with("GetFolderFromID", &[folder.into(), store.into()])
}

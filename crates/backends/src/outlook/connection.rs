//! What one job has of Outlook. It is made anew each time, since Outlook serves stale copies of whatever is held on to.

use std::cell::RefCell;

use model::{CalendarId, Result, Warning};

use super::appointment::Zones;
use super::automation::{Object, Value};
use super::folder_ids;
use super::outbox::Outbox;
use crate::provider::{Address, left_out};

const APPOINTMENT_CLASS: i32 = 26;

pub struct Connection {
    pub session: Object,
    pub zones: Zones,
    pub outbox: Outbox,
    pub list_separator: char,
    pub warnings: RefCell<Vec<Warning>>,
}

pub fn is_appointment(item: &Object) -> Result<bool> {
    Ok(item.number("Class")? == APPOINTMENT_CLASS)
}

impl Connection {
    pub fn new(application: &Object, session: Object, list_separator: char) -> Result<Self> {
        let (zones, outbox) = (Zones::new(application)?, Outbox::new(application, &session));
        Ok(Self { session, zones, outbox, list_separator, warnings: RefCell::default() })
    }

    /// One object can have entry ids that differ as text.
    pub fn is_same(&self, one: &str, other: &str) -> Result<bool> {
        let compare = || self.session.call("CompareEntryIDs", &[one.into(), other.into()]);
        Ok(one == other || matches!(compare()?, Value::Flag(true)))
    }

    /// For an appointment that a table of `calendar` has just shown.
    pub fn open(&self, calendar: &CalendarId, key: &str) -> Result<Object> {
        self.session.object_with("GetItemFromID", &[key.into(), folder_ids::parts(calendar).0.into()])
    }

    /// `None` if it is gone. A deleted item may keep its id in Deleted Items, so its folder is checked too.
    pub fn item(&self, address: Address<'_>) -> Result<Option<Object>> {
        let (store, folder) = folder_ids::parts(address.calendar);
        if !address.key.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        match self.session.call("GetItemFromID", &[address.key.into(), store.into()]) {
            Ok(Value::Object(item)) if is_appointment(&item)? => {
                Ok(self.is_same(&item.object("Parent")?.text("EntryID")?, folder)?.then_some(item))
            }
            Err(fault) if !fault.is_missing_item() => Err(fault.into()),
            _ => Ok(None),
        }
    }

    /// Sorts a failure: the inner error concerns one item or folder, and the outer means that Outlook no longer
    /// answers.
    pub fn isolate<T>(&self, outcome: Result<T>) -> Result<Result<T>> {
        if outcome.is_err() {
            self.session.flag("Offline")?;
        }
        Ok(outcome)
    }

    /// `None`, with a warning, for an item that cannot be read.
    pub fn unless_broken<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        Ok(self.isolate(outcome)?.map_err(|error| self.warn(left_out(&error))).ok())
    }

    pub fn warn(&self, warning: Warning) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.iter().any(|known| known.text == warning.text) {
            warnings.push(warning);
        }
    }
}

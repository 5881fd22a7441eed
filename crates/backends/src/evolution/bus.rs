//! Evolution Data Server's D-Bus calls.

use std::collections::HashMap;
use std::time::Duration;

use model::{Error, ErrorKind, ItemKinds, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::blocking::{Connection, connection};
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};

const PREFIX: &str = "org.gnome.evolution.dataserver";
const REGISTRY: &str = "org.gnome.evolution.dataserver.Sources5";
const REGISTRY_PATH: &str = "/org/gnome/evolution/dataserver/SourceManager";
const FACTORY: &str = "org.gnome.evolution.dataserver.Calendar8";
const FACTORY_PATH: &str = "/org/gnome/evolution/dataserver/CalendarFactory";
/// Just under the agenda's time limit for a source, so that this call fails first with its own message.
const TIME_LIMIT: Duration = Duration::from_secs(19);
/// How the names of `ECalClientError`s begin. They end in its number.
const CALENDAR_ERROR: &str = "org.gtk.GDBus.UnmappedGError.Quark._e_2dcal_2dclient_2derror_2dquark.Code";
/// Without this flag a write replaces whatever newer version the calendar's server has.
const FAIL_ON_CONFLICT: u32 = 1;
const OUT_OF_SYNC: &str = "org.gtk.GDBus.UnmappedGError.Quark._e_2dclient_2derror_2dquark.Code21";

/// A calendar stays open only for as long as the connection that opened it.
#[derive(Clone)]
pub struct Bus(Connection);

/// An account, a calendar, an address book or the like, as the registry has it.
pub struct RawSource {
    pub path: OwnedObjectPath,
    pub uid: String,
    /// A key file.
    pub data: String,
    pub connection_status: String,
}

#[derive(Clone)]
pub struct OpenCalendar {
    bus: Bus,
    service: String,
    path: String,
}

pub struct Properties {
    pub is_writable: bool,
    /// Whether it can fetch changes from a server.
    pub can_refresh: bool,
    /// Changes with the contents. Some kinds of calendar have none.
    pub revision: String,
    /// The user's, in the calendar's account.
    pub address: String,
}

fn failure(error: zbus::Error, is_write: bool) -> Error {
    let zbus::Error::MethodError(name, text, _) = &error else {
        let kind = if is_write { ErrorKind::OutcomeUnknown } else { ErrorKind::Unavailable };
        return Error::new(kind, format!("Evolution Data Server gave no answer: {error}"));
    };
    let text = format!("Evolution Data Server refused: {:.400}", text.as_deref().unwrap_or(name));
    match (name.strip_prefix(CALENDAR_ERROR), name.as_str()) {
        // ObjectNotFound and ObjectIdAlreadyExists.
        (Some("1" | "4"), _) if is_write => Error::changed_meanwhile(),
        (Some("1"), _) => Error::not_found(text),
        (_, OUT_OF_SYNC) => Error::changed_meanwhile(),
        // InvalidObject.
        (Some("2"), _) if is_write => Error::unsupported(text),
        (Some("2"), _) => Error::invalid(text),
        (_, "org.freedesktop.DBus.Error.ServiceUnknown") => Error::unavailable(
            "Evolution Data Server is not installed, or has just ended. Install evolution-data-server, or remove this source",
        ),
        (_, "org.freedesktop.DBus.Error.NoReply") if is_write => Error::unknown_outcome(text),
        _ => Error::unavailable(text),
    }
}

impl Bus {
    pub fn connect() -> Result<Self> {
        let connection = connection::Builder::session().and_then(|builder| builder.method_timeout(TIME_LIMIT).build());
        connection.map(Self).map_err(|error| {
            Error::unavailable(format!(
                "the desktop's session bus cannot be reached ({error}). Start the client from your desktop session, or \
                 set DBUS_SESSION_BUS_ADDRESS in the client's entry for this server"
            ))
        })
    }

    /// `method` includes its interface.
    fn call<T: DeserializeOwned + Type>(
        &self,
        (service, path): (&str, &str),
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> zbus::Result<T> {
        let (interface, method) = method.rsplit_once('.').unwrap_or_default();
        self.0.call_method(Some(service), path, Some(interface), method, arguments)?.body().deserialize()
    }

    pub fn has_registry(&self) -> bool {
        let daemon = ("org.freedesktop.DBus", "/org/freedesktop/DBus");
        self.call(daemon, "org.freedesktop.DBus.NameHasOwner", &REGISTRY).unwrap_or(false)
    }

    pub fn sources(&self) -> Result<Vec<RawSource>> {
        type Objects = HashMap<OwnedObjectPath, HashMap<String, HashMap<String, OwnedValue>>>;
        let objects: Objects = self
            .call((REGISTRY, REGISTRY_PATH), "org.freedesktop.DBus.ObjectManager.GetManagedObjects", &())
            .map_err(|error| failure(error, false))?;
        let source = |(path, interfaces): (_, HashMap<_, HashMap<String, OwnedValue>>)| {
            let properties = interfaces.get(&format!("{PREFIX}.Source"))?;
            let text = |name: &str| properties.get(name)?.downcast_ref::<String>().ok();
            let connection_status = text("ConnectionStatus").unwrap_or_default();
            Some(RawSource { path, uid: text("UID")?, data: text("Data")?, connection_status })
        };
        Ok(objects.into_iter().filter_map(source).collect())
    }

    pub fn add_source(&self, uid: &str, data: &str) -> Result<()> {
        let method = format!("{PREFIX}.SourceManager.CreateSources");
        self.call((REGISTRY, REGISTRY_PATH), &method, &HashMap::from([(uid, data)]))
            .map_err(|error| failure(error, true))
    }

    pub fn write_source(&self, source: &RawSource, data: &str) -> Result<()> {
        let method = format!("{PREFIX}.Source.Writable.Write");
        self.call((REGISTRY, &source.path), &method, &data).map_err(|error| failure(error, true))
    }

    pub fn remove_source(&self, source: &RawSource) -> Result<()> {
        let method = format!("{PREFIX}.Source.Removable.Remove");
        self.call((REGISTRY, &source.path), &method, &()).map_err(|error| failure(error, true))
    }

    pub fn open(&self, uid: &str, holds: ItemKinds) -> Result<OpenCalendar> {
        let method = if holds == ItemKinds::Tasks { "OpenTaskList" } else { "OpenCalendar" };
        let (path, service): (String, String) = self
            .call((FACTORY, FACTORY_PATH), &format!("{PREFIX}.CalendarFactory.{method}"), &uid)
            .map_err(|error| failure(error, false))?;
        let calendar = OpenCalendar { bus: self.clone(), service, path };
        calendar.read::<Vec<String>>("Open", &()).map(|_| calendar)
    }
}

impl OpenCalendar {
    fn call<T: DeserializeOwned + Type>(
        &self,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> zbus::Result<T> {
        self.bus.call((&self.service, &self.path), &format!("{PREFIX}.Calendar.{method}"), arguments)
    }

    fn read<T: DeserializeOwned + Type>(&self, method: &str, arguments: &(impl Serialize + DynamicType)) -> Result<T> {
        self.call(method, arguments).map_err(|error| failure(error, false))
    }

    fn write<T: DeserializeOwned + Type>(&self, method: &str, arguments: &(impl Serialize + DynamicType)) -> Result<T> {
        self.call(method, arguments).map_err(|error| failure(error, true))
    }

    fn unless_missing(answer: Result<String>) -> Result<Option<String>> {
        match answer {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            answer => answer.map(Some),
        }
    }

    pub fn properties(&self) -> Result<Properties> {
        // Names and values in turn. A text is printed in quotes.
        let listed: Vec<String> = self.read("RetrieveProperties", &())?;
        let value = |name: &str| {
            let pair = listed.chunks_exact(2).find(|pair| pair[0] == name);
            pair.map(|pair| pair[1].trim_matches(['\'', '"']).to_owned()).unwrap_or_default()
        };
        Ok(Properties {
            is_writable: value("writable") == "true",
            can_refresh: value("capabilities").contains("refresh-supported"),
            revision: value("revision"),
            address: value("cal-email-address"),
        })
    }

    /// Every component. A query by time would give a series without its edited occurrences.
    pub fn everything(&self) -> Result<Vec<String>> {
        self.read("GetObjectList", &"#t")
    }

    /// All components with this UID.
    pub fn series(&self, uid: &str) -> Result<Option<String>> {
        Self::unless_missing(self.read("GetObject", &(uid, "")))
    }

    pub fn zone(&self, tzid: &str) -> Result<Option<String>> {
        match self.read("GetTimezone", &tzid) {
            // It knows UTC, but has no definition to give for it.
            Err(error) if error.kind == ErrorKind::Invalid => Ok(None),
            answer => Self::unless_missing(answer),
        }
    }

    pub fn add_zone(&self, definition: &str) -> Result<()> {
        self.write("AddTimezone", &definition)
    }

    /// Returns the UID that it is stored under.
    pub fn create(&self, component: &str) -> Result<Option<String>> {
        Ok(self.write::<Vec<String>>("CreateObjects", &(vec![component], FAIL_ON_CONFLICT))?.pop())
    }

    /// Replaces the stored component that has the same RECURRENCE-ID, or adds this one if there is none.
    pub fn modify(&self, component: &str) -> Result<()> {
        self.write("ModifyObjects", &(vec![component], "this", FAIL_ON_CONFLICT))
    }

    pub fn remove_pieces(&self, uid: &str, recurrence_ids: &[&str]) -> Result<()> {
        let ids: Vec<_> = recurrence_ids.iter().map(|id| (uid, *id)).collect();
        self.write("RemoveObjects", &(ids, "only-this", FAIL_ON_CONFLICT))
    }

    /// Begins to fetch what has changed on the calendar's server.
    pub fn refresh(&self) -> Result<()> {
        self.read("Refresh", &())
    }

    pub fn remove_series(&self, uid: &str) -> Result<()> {
        self.write("RemoveObjects", &(vec![(uid, "")], "all", FAIL_ON_CONFLICT))
    }
}

//! The application, its stores and their folders.

use std::rc::Rc;

use backends::outlook::automation::{Fault, Value};

use crate::appointment::Appointment;
use crate::items::Items;
use crate::{CALENDAR, Folder, List, Member, Record, Reply, State, TRASH, World, give, object, refuse, unknown};

pub struct Application;

impl Member for Application {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        match (member, arguments) {
            ("GetNamespace", [Value::Text(kind)]) if kind == "MAPI" => {
                world.state.replace(State::load(&world.file));
                give(world, Session)
            }
            ("TimeZones", []) => give(world, TimeZones),
            _ => Err(unknown(member)),
        }
    }
}

struct TimeZones;

pub fn time_zone(world: &Rc<World>, id: &str) -> Reply {
    model::zone::windows(id).map_or(Ok(Value::Empty), |_| give(world, Record(vec![("ID", id.into())])))
}

impl Member for TimeZones {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        match (member, arguments) {
            ("CurrentTimeZone", []) => time_zone(world, &world.state.borrow().zone),
            ("Item", [Value::Text(id)]) => time_zone(world, id),
            _ => Err(unknown(member)),
        }
    }
}

struct Session;

fn not_found() -> Fault {
    Fault { code: 0x9614_010F, description: "The operation failed. An object could not be found.".to_owned() }
}

impl Member for Session {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        let state = world.state.borrow();
        let is_in =
            |folder: &str, store: &str| state.folders.iter().any(|known| known.id == folder && known.store == store);
        match (member, arguments) {
            ("Stores", []) => {
                let stores = [Store("AA", crate::ME, 0), Store("BB", "Archiv", 3), Store("FF", "Public Folders", 2)];
                give(world, List(stores.map(|store| object(world, store)).into()))
            }
            ("GetDefaultFolder", [Value::Number(9)]) => give(world, FolderRef(CALENDAR.to_owned())),
            ("GetFolderFromID", [Value::Text(id), Value::Text(store)]) if is_in(id, store) => {
                give(world, FolderRef(id.clone()))
            }
            ("GetItemFromID", [Value::Text(id), Value::Text(store)]) => {
                match state.items.get(id).filter(|item| is_in(&item.folder, store)) {
                    Some(stored) => give(world, Appointment::stored(id, stored, None)),
                    None => Err(not_found()),
                }
            }
            ("GetFolderFromID", [_, _]) => Err(not_found()),
            _ => Err(unknown(member)),
        }
    }
}

/// Its id, name and `ExchangeStoreType`.
struct Store(&'static str, &'static str, i32);

impl Member for Store {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        match (member, arguments, self.0) {
            ("DisplayName", [], _) => Ok(self.1.into()),
            ("ExchangeStoreType", [], _) => Ok(self.2.into()),
            (_, _, "FF") => refuse("Network problems are preventing connection to Microsoft Exchange."),
            ("GetDefaultFolder", [Value::Number(3)], "AA") => give(world, FolderRef(TRASH.to_owned())),
            ("GetDefaultFolder", [_], _) => Ok(Value::Empty),
            ("GetRootFolder", [], store) => give(world, FolderRef(format!("{}0", &store[..1]))),
            _ => Err(unknown(member)),
        }
    }
}

pub struct FolderRef(pub String);

impl Member for FolderRef {
    fn get(&self, world: &Rc<World>, member: &str, _: &[Value]) -> Reply {
        let folder =
            world.state.borrow().folders.iter().find(|folder| folder.id == self.0).cloned().ok_or_else(not_found)?;
        match member {
            "EntryID" => Ok(folder.id.into()),
            "StoreID" => Ok(folder.store.into()),
            "Name" => Ok(folder.name.into()),
            "DefaultItemType" => Ok(i32::from(folder.is_calendar).into()),
            "Folders" => give(world, Folders(folder)),
            "Items" => give(world, Items::of(&folder.id)),
            "Delete" => {
                world.change(|state| {
                    state
                        .folders
                        .iter_mut()
                        .filter(|known| known.id == folder.id)
                        .for_each(|known| known.parent = TRASH.to_owned())
                });
                Ok(Value::Empty)
            }
            _ => Err(unknown(member)),
        }
    }
}

struct Folders(Folder);

impl Member for Folders {
    fn get(&self, world: &Rc<World>, member: &str, arguments: &[Value]) -> Reply {
        if let ("Add", [Value::Text(name), Value::Number(kind)]) = (member, arguments) {
            let id = world.change(State::new_id);
            let folder = Folder {
                id: id.clone(),
                parent: self.0.id.clone(),
                name: name.clone(),
                is_calendar: *kind == 9,
                store: self.0.store.clone(),
            };
            world.change(|state| state.folders.push(folder));
            return give(world, FolderRef(id));
        }
        let children = world
            .state
            .borrow()
            .folders
            .iter()
            .filter(|folder| folder.parent == self.0.id)
            .map(|folder| object(world, FolderRef(folder.id.clone())))
            .collect();
        List(children).get(world, member, arguments)
    }
}

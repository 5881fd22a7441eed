//! A calendar's stored items, many to a call. A series is one row, with the times of its first occurrence.

use std::collections::HashSet;

use ical::series_data::Item;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use model::{CalendarId, Result, When, zone};

use super::appointment::{self, Outline};
use super::automation::{Object, Value, unexpected};
use super::connection::Connection;
use super::folder_ids;

/// Outlook silently cuts a table cell's text at this length.
const LONGEST_CELL: usize = 255;
const ROWS_PER_CALL: i32 = 500;

macro_rules! tag {
    ($tag:literal) => {
        concat!("http://schemas.microsoft.com/mapi/proptag/0x", $tag)
    };
}

/// Names an appointment property from MS-OXOCAL. Times that are requested by such a name come in UTC.
macro_rules! named {
    ($id:literal) => {
        concat!("http://schemas.microsoft.com/mapi/id/{00062002-0000-0000-C000-000000000046}/", $id)
    };
}

/// On Exchange a table's `EntryID` lasts only while Outlook runs, and this is the item's own.
const LONG_TERM_ID: &str = tag!("66700102");
const START: &str = named!("820D0040");
const END: &str = named!("820E0040");
const BUSY_STATUS: &str = named!("82050003");
const LOCATION: &str = named!("8208001F");
const ALL_DAY: &str = named!("8215000B");
const MEETING_STATUS: &str = named!("82170003");
const RESPONSE_STATUS: &str = named!("82180003");
const SERIES_END: &str = named!("82360040");
pub const SENSITIVITY: &str = tag!("00360003");
const MODIFIED: &str = tag!("30080040");
pub const IDS: [&str; 2] = ["EntryID", LONG_TERM_ID];
const OUTLINE: [&str; 13] = [
    "MessageClass",
    "Subject",
    "IsRecurring",
    START,
    END,
    BUSY_STATUS,
    LOCATION,
    ALL_DAY,
    MEETING_STATUS,
    RESPONSE_STATUS,
    SERIES_END,
    SENSITIVITY,
    MODIFIED,
];

// These are behind the security guard.
pub const BODY: &str = tag!("1000001F");
/// The names of the organizer, and of the required and optional attendees and the resources.
pub const NAMES: [&str; 4] = [tag!("0042001F"), tag!("0E04001F"), tag!("0E03001F"), tag!("0E02001F")];

pub struct Row {
    pub key: String,
    /// Its times are in UTC.
    pub item: Item,
    pub repeats: bool,
    /// When a series' last day begins.
    pub last_day: Option<DateTime>,
    /// The further columns that were asked for.
    pub texts: Vec<String>,
}

pub fn may_be_cut(text: &str) -> bool {
    text.len() >= LONGEST_CELL
}

/// One row. A property that the item lacks reads as nothing, zero or false.
pub struct Cells<'c>(&'c [&'c str], Vec<Value>);

impl Cells<'_> {
    pub fn get(&self, column: &str) -> &Value {
        self.0.iter().position(|name| *name == column).and_then(|index| self.1.get(index)).unwrap_or(&Value::Empty)
    }

    pub fn text(&self, column: &str) -> String {
        if let Value::Text(text) = self.get(column) { text.clone() } else { String::new() }
    }

    pub fn number(&self, column: &str) -> i32 {
        if let Value::Number(number) = self.get(column) { *number } else { 0 }
    }

    pub fn flag(&self, column: &str) -> bool {
        matches!(self.get(column), Value::Flag(true))
    }

    pub fn date(&self, column: &str) -> Option<DateTime> {
        if let Value::Date(date) = self.get(column) { Some(*date) } else { None }
    }

    pub fn key(&self) -> String {
        let byte = |byte: &Value| if let Value::Number(byte) = byte { format!("{byte:02X}") } else { String::new() };
        match self.get(LONG_TERM_ID) {
            Value::List(bytes) if !bytes.is_empty() => bytes.iter().map(byte).collect(),
            _ => self.text("EntryID"),
        }
    }

    /// `None` if the item has to be opened instead: for text that may be cut, and all-day events made in another zone.
    fn item(&self, local: &TimeZone) -> Option<Item> {
        let when = |column| {
            let instant = zone::instant(self.date(column)?, &TimeZone::UTC);
            let wall = local.to_datetime(instant);
            match self.flag(ALL_DAY) {
                true => (wall.time() == Time::midnight()).then_some(When::Date(wall.date())),
                false => Some(When::at(instant, &TimeZone::UTC)),
            }
        };
        let whole = |column| Some(self.text(column)).filter(|text| !may_be_cut(text));
        Some(appointment::item(Outline {
            start: when(START)?,
            end: when(END)?,
            subject: whole("Subject")?,
            location: whole(LOCATION)?,
            meeting_status: self.number(MEETING_STATUS),
            response_status: self.number(RESPONSE_STATUS),
            busy_status: matches!(self.get(BUSY_STATUS), Value::Number(_)).then(|| self.number(BUSY_STATUS))?,
            sensitivity: self.number(SENSITIVITY),
        }))
    }
}

pub fn fetch<'c>(folder: &Object, filter: &str, columns: &'c [&'c str]) -> Result<Vec<Cells<'c>>> {
    let table = folder.object_with("GetTable", &[filter.into()])?;
    let shown = table.object("Columns")?;
    shown.run("RemoveAll")?;
    columns.iter().try_for_each(|column| shown.call("Add", &[(*column).into()]).map(drop))?;
    let mut rows = Vec::new();
    while !table.flag("EndOfTable")? {
        let lines = as_rows(table.call("GetArray", &[ROWS_PER_CALL.into()])?, columns.len());
        rows.extend(lines.ok_or_else(|| unexpected("GetArray"))?.into_iter().map(|line| Cells(columns, line)));
    }
    Ok(rows)
}

/// The reference says that columns come first in the array, and programs that use it say rows. Every row begins with
/// an entry id and goes on with something else, which tells.
fn as_rows(array: Value, width: usize) -> Option<Vec<Vec<Value>>> {
    let list = |value| if let Value::List(values) = value { Some(values) } else { None };
    let lines = list(array)?.into_iter().map(list).collect::<Option<Vec<_>>>()?;
    let first = lines.first()?;
    if first.len() == width && !matches!(first[1], Value::Text(_)) {
        return Some(lines);
    }
    let row = |index| lines.iter().map(|column| column.get(index).cloned()).collect();
    (0..first.len()).map(row).collect::<Option<Vec<_>>>().filter(|rows| lines.len() == width && !rows.is_empty())
}

impl Connection {
    /// The appointments that `filter` lets through, in no order.
    pub fn rows(&self, calendar: &CalendarId, filter: &str, texts: &[&str]) -> Result<Vec<Row>> {
        let (columns, mut rows) = ([&IDS[..], &OUTLINE, texts].concat(), Vec::new());
        for cells in fetch(&folder_ids::open(&self.session, calendar)?, filter, &columns)?.iter().filter(is_appointment)
        {
            let key = cells.key();
            let from_item = || appointment::summary(&self.open(calendar, &key)?, &self.zones);
            let Some(mut item) = self.unless_broken(cells.item(&self.zones.local).map_or_else(from_item, Ok))? else {
                continue;
            };
            item.details.provenance.modified = cells.date(MODIFIED).map(|wall| zone::instant(wall, &TimeZone::UTC));
            let texts = texts.iter().map(|column| cells.text(column)).collect();
            rows.push(Row { key, item, repeats: cells.flag("IsRecurring"), last_day: cells.date(SERIES_END), texts });
        }
        Ok(rows)
    }

    /// The keys of the appointments that `filter` lets through.
    pub fn keys(&self, calendar: &CalendarId, filter: &str) -> Result<HashSet<String>> {
        let columns = [&IDS[..], &["MessageClass"]].concat();
        let rows = fetch(&folder_ids::open(&self.session, calendar)?, filter, &columns)?;
        Ok(rows.iter().filter(is_appointment).map(Cells::key).collect())
    }
}

/// Mail and notes can be dropped into a calendar too.
fn is_appointment(cells: &&Cells<'_>) -> bool {
    cells.text("MessageClass").to_ascii_lowercase().starts_with("ipm.appointment")
}

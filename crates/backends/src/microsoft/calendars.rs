//! The account's calendars.

use model::{Calendar, CalendarId, Restyle, Result};
use serde_json::json;

use super::client::{Graph, PAGE_SIZE};
use super::wire::CalendarEntry;
use crate::net::api::with_json;
use crate::net::json::Fields;

/// An exact colour can be read, but only these can be written.
const COLORS: [(&str, [u8; 3]); 9] = [
    ("lightBlue", [0x69, 0xaf, 0xe5]),
    ("lightGreen", [0x5f, 0xbe, 0x7d]),
    ("lightOrange", [0xff, 0x8c, 0x00]),
    ("lightGray", [0xa0, 0xa0, 0xa0]),
    ("lightYellow", [0xf4, 0xd0, 0x3a]),
    ("lightTeal", [0x4a, 0xda, 0xcc]),
    ("lightPink", [0xf0, 0x8c, 0xc0]),
    ("lightBrown", [0x8e, 0x56, 0x2e]),
    ("lightRed", [0xe7, 0x48, 0x56]),
];

impl Graph {
    pub(super) fn calendar_list(&self) -> Result<Vec<Calendar>> {
        let request = self.api.request("GET", &["me", "calendars"]).query("$top", PAGE_SIZE);
        let listed: Vec<CalendarEntry> =
            self.api.list(&request.query("$select", "id,name,hexColor,canEdit,isDefaultCalendar,owner"))?;
        let owner =
            |entry: &CalendarEntry| Some(entry.owner.address.to_lowercase()).filter(|address| !address.is_empty());
        let user = listed.iter().find(|entry| entry.is_default_calendar).and_then(owner);
        let calendar = |entry: &CalendarEntry| Calendar {
            id: entry.id.as_str().into(),
            name: entry.name.to_owned(),
            color: Calendar::parse_color(&entry.hex_color),
            writable: entry.can_edit,
            default: entry.is_default_calendar,
            is_someone_elses: owner(entry).zip(user.as_ref()).is_some_and(|(owner, user)| owner != *user),
            owners: Vec::from_iter(owner(entry)),
            ..Calendar::default()
        };
        Ok(listed.iter().map(calendar).collect())
    }

    pub(super) fn restyle(&self, calendar: &CalendarId, Restyle { name, color }: &Restyle) -> Result<()> {
        let color =
            color.as_ref().map(|color| color.as_ref().and_then(|color| color.nearest(&COLORS)).unwrap_or("auto"));
        let given = [("name", name.as_deref()), ("color", color)];
        let fields: Fields =
            given.into_iter().filter_map(|(member, value)| Some((member.to_owned(), json!(value?)))).collect();
        self.api.write_unchecked(&with_json(self.api.request("PATCH", &["me", "calendars", calendar]), fields))
    }
}

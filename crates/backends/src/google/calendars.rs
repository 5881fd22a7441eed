//! The account's calendars, and what their events take from them.

use model::{Calendar, CalendarId, Error, ErrorKind, Restyle, Result};
use serde_json::{Value, json};

use super::client::Google;
use super::event::Defaults;
use super::sign_in::MISSING_SCOPE;
use super::wire::CalendarEntry;
use crate::lock;
use crate::net::api::with_json;
use crate::oauth::Permission;

const FIELDS: &str = "kind,nextPageToken,\
    items(id,summary,summaryOverride,backgroundColor,accessRole,primary,dataOwner,timeZone,defaultReminders)";

/// A person's main calendar has their address as its id. Holidays and subscriptions are nobody's.
fn is_someone_elses(entry: &CalendarEntry, user: Option<&str>) -> bool {
    match (entry.data_owner.as_ref().zip(user), entry.id.rsplit('@').next().unwrap_or_default()) {
        (Some((owner, user)), _) => !owner.eq_ignore_ascii_case(user),
        (_, "group.v.calendar.google.com" | "import.calendar.google.com") => false,
        (_, "group.calendar.google.com") => entry.access_role != "owner",
        _ => !entry.primary,
    }
}

impl Google {
    pub(super) fn calendar_list(&self) -> Result<Vec<Calendar>> {
        let request = self.api.request("GET", &["users", "me", "calendarList"]);
        let listed: Vec<CalendarEntry> = self.api.list(&request.query("maxResults", "250").query("fields", FIELDS))?;
        *lock(&self.known.defaults) =
            listed.iter().map(|entry| (entry.id.as_str().into(), Defaults::of(entry))).collect();
        let user = listed.iter().find(|entry| entry.primary).map(|own| &*own.id);
        let calendar = |entry: &CalendarEntry| Calendar {
            id: entry.id.as_str().into(),
            name: entry.summary_override.as_ref().unwrap_or(&entry.summary).clone(),
            color: Calendar::parse_color(&entry.background_color),
            writable: entry.access_role == "owner" || entry.access_role.starts_with("writer"),
            default: entry.primary,
            is_someone_elses: is_someone_elses(entry, user),
            owners: vec![entry.data_owner.as_ref().unwrap_or(&entry.id).clone()],
            ..Calendar::default()
        };
        Ok(listed.iter().map(calendar).collect())
    }

    /// Another person's calendar, and one that the user has given a name of their own, is renamed for the user alone.
    pub(super) fn restyle(&self, calendar: &CalendarId, Restyle { name, color }: &Restyle) -> Result<()> {
        let in_list = |method| self.api.request(method, &["users", "me", "calendarList", calendar]);
        let patch = |request, body: Value| match self.api.write(&with_json(request, body), |_| Some(()), || Ok(None)) {
            // That is also how Google hides a calendar which the sign-in does not cover.
            Err(error) if error.kind == ErrorKind::Changed => Err(Permission::Calendars.lacking()),
            other => other.map_err(|error| Permission::Calendars.explain(error, MISSING_SCOPE)),
        };
        if let Some(color) = color {
            let color = color.as_ref().ok_or_else(|| Error::unsupported("a Google calendar always has a colour"))?;
            let is_dark = color.rgb().into_iter().map(u16::from).sum::<u16>() < 384;
            let text_color = if is_dark { "#ffffff" } else { "#000000" };
            let colors = json!({"backgroundColor": color.hex().to_lowercase(), "foregroundColor": text_color});
            patch(in_list("PATCH").query("colorRgbFormat", "true"), colors)?;
        }
        let Some(name) = name else { return Ok(()) };
        let entry = self.api.resource::<CalendarEntry>(&in_list("GET"), calendar)?.ok_or_else(gone)?;
        match entry.access_role == "owner" && entry.summary_override.is_none() {
            true => patch(self.api.request("PATCH", &["calendars", calendar]), json!({"summary": name})),
            false => patch(in_list("PATCH"), json!({"summaryOverride": name})),
        }
    }

    pub(super) fn defaults(&self, calendar: &CalendarId) -> Result<Defaults> {
        if !lock(&self.known.defaults).contains_key(calendar) {
            self.calendar_list()?;
        }
        let defaults = lock(&self.known.defaults).get(calendar).cloned();
        defaults.ok_or_else(gone)
    }
}

fn gone() -> Error {
    Error::not_found("the calendar is no longer in the account")
}

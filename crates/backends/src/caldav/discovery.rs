//! Discovers the calendars behind the URL that the user gave (RFC 6764 and 4791), and who owns them (RFC 6638).

use std::collections::HashMap;
use std::sync::Mutex;

use ical::scheduling::Scheduler;
use model::{Calendar, Error, ItemKinds, Result};
use url::Url;

use super::xml::{self, Resource};
use crate::icalendar::Identity;
use crate::lock;
use crate::net::{Client, Request, Response, address};

const OF_A_START: &str = "<d:current-user-principal/><d:resourcetype/>";
pub const ADDRESSES: &str = "<c:calendar-user-address-set/>";
const DEFAULT_CALENDAR: &str = "<c:schedule-default-calendar-URL/>";
const OF_A_CALENDAR: &str =
    "<d:resourcetype/><d:displayname/><d:owner/><d:current-user-privilege-set/><c:supported-calendar-component-set/>";

pub struct Account {
    /// The collections that hold the calendars, or with `is_one_calendar` that calendar.
    pub homes: Vec<Url>,
    pub is_one_calendar: bool,
    /// Whether the server mails organizers and attendees about what is stored.
    pub schedules: bool,
    pub addresses: Vec<String>,
    /// Where to ask when others are busy.
    pub outbox: Option<Url>,
    pub principal_url: Option<Url>,
    is_cyrus: bool,
    /// The path of the user's principal.
    principal: Option<String>,
    default_calendar: Option<Url>,
    /// The addresses of other people's principals, by path.
    owners: Mutex<HashMap<String, Vec<String>>>,
}

pub struct Collection {
    pub calendar: Calendar,
    pub url: Url,
    pub tag: Option<String>,
    pub identity: Identity,
}

pub fn discover(client: &Client) -> Result<Account> {
    let given = client.home();
    let mut starts = vec![given.clone()];
    if let Ok(well_known) = given.join("/.well-known/caldav") {
        starts.insert(usize::from(given.path() != "/"), well_known);
    }
    let mut refusal = None;
    for start in starts {
        match xml::resources(&client.send(&xml::propfind(&start, 0, OF_A_START))?) {
            Ok(found) if !found.is_empty() => return account(client, &found[0]),
            Ok(_) => {}
            Err(error) => refusal = Some(error),
        }
    }
    let refusal = refusal.map(|error| format!(": {error}")).unwrap_or_default();
    Err(Error::unavailable(format!("no CalDAV service was found{refusal}. Check the source's url")))
}

fn account(client: &Client, start: &Resource) -> Result<Account> {
    let named = start.links("current-user-principal").into_iter().next();
    let wanted = format!("<c:calendar-home-set/><c:schedule-outbox-URL/>{ADDRESSES}{DEFAULT_CALENDAR}");
    let response = client.send(&xml::propfind(named.as_ref().unwrap_or(&start.url), 0, &wanted))?;
    // Some servers have no principals, and list their calendars where we started.
    let principal = match xml::resources(&response) {
        Err(_) if named.is_none() && response.status < 500 => None,
        found => found?.into_iter().next(),
    };
    let is_one_calendar = start.has_word("resourcetype", &["calendar"]) == Some(true);
    let homes = principal.as_ref().map(|principal| principal.links("calendar-home-set"));
    let homes = homes.filter(|homes| !homes.is_empty() && !is_one_calendar).unwrap_or_else(|| vec![start.url.clone()]);
    let options = client.send(&Request::new("OPTIONS", homes[0].clone()))?;
    let says = |header: &str, word: &str| options.all(header).any(|value| value.contains(word));
    Ok(Account {
        homes,
        is_one_calendar,
        // If OPTIONS fails, assume that the server sends mail, so that the user is asked first.
        schedules: !options.is_success() || says("DAV", "calendar-auto-schedule"),
        addresses: principal.as_ref().map(addresses_of).unwrap_or_default(),
        outbox: principal.as_ref().and_then(|principal| principal.links("schedule-outbox-URL").pop()),
        principal_url: named.clone(),
        // A proxy may replace the Server header, so also look for the server-info link, which only Cyrus sends.
        is_cyrus: says("Server", "Cyrus") || says("Link", r#"rel="server-info""#),
        principal: named.as_ref().map(xml::path_of),
        default_calendar: principal.as_ref().and_then(default_named_by),
        owners: Mutex::default(),
    })
}

pub fn addresses_of(resource: &Resource) -> Vec<String> {
    let names = resource.property("calendar-user-address-set").into_iter().flat_map(|names| &names.hrefs);
    let (mail, others): (Vec<_>, Vec<_>) = names.partition(|name| name.to_ascii_lowercase().starts_with("mailto:"));
    // A principal's path identifies the user in an event but cannot be an organizer, so mail addresses come first.
    let others = others.into_iter().filter(|_| !mail.is_empty()).cloned();
    mail.iter().map(|name| name["mailto:".len()..].to_owned()).chain(others).collect()
}

fn default_named_by(resource: &Resource) -> Option<Url> {
    resource.links("schedule-default-calendar-URL").pop()
}

impl Account {
    /// Empty if the server does not show them.
    fn addresses_of_owner(&self, client: &Client, owner: &Url) -> Result<Vec<String>> {
        if let Some(known) = lock(&self.owners).get(&xml::path_of(owner)) {
            return Ok(known.clone());
        }
        let response = client.send(&xml::propfind(owner, 0, ADDRESSES))?;
        let addresses = xml::resources(&response).unwrap_or_default().first().map(addresses_of).unwrap_or_default();
        lock(&self.owners).extend((response.status < 500).then(|| (xml::path_of(owner), addresses.clone())));
        Ok(addresses)
    }

    /// Works out whom the server acts for. Cyrus uses the calendar's own addresses, and sabre/dav those of its owner.
    fn identity(&self, client: &Client, calendar: &Resource) -> Result<Identity> {
        let (owner, stated) = (calendar.links("owner").pop(), addresses_of(calendar));
        let is_other = |owner: &&Url| self.principal.as_ref().is_some_and(|own| *own != xml::path_of(owner));
        let other = owner.as_ref().filter(is_other);
        let of_owner = match other {
            Some(other) if self.schedules => self.addresses_of_owner(client, other)?,
            Some(_) => Vec::new(),
            None => self.addresses.clone(),
        };
        // A server may have several paths for one principal.
        let is_someone_elses = other.is_some() && !of_owner.iter().any(|address| self.addresses.contains(address));
        let names_owner = !stated.is_empty() || (owner.is_some() && self.principal.is_some());
        let (acts_for, user) = if stated.is_empty() {
            (of_owner, self.addresses.clone())
        } else {
            (stated, [&self.addresses[..], if is_someone_elses { &[] } else { &of_owner }].concat())
        };
        let scheduler = Scheduler { acts_for, user, names_owner, is_unknown: false, is_cyrus: self.is_cyrus };
        Ok(Identity { scheduler, owner: owner.as_ref().map(xml::path_of), is_someone_elses })
    }
}

/// Asks for `plain` and `extras`, then for `plain` alone if the server rejects the extra namespaces with a 400.
pub fn propfind(client: &Client, url: &Url, depth: u8, plain: &str, extras: &str) -> Result<Response> {
    let response = client.send(&xml::propfind(url, depth, &format!("{plain}{extras}")))?;
    if response.status == 400 { client.send(&xml::propfind(url, depth, plain)) } else { Ok(response) }
}

/// `tags` are the properties to ask for that change with a calendar's contents.
pub fn collections(client: &Client, account: &Account, tags: &str) -> Result<Vec<Collection>> {
    let (plain, extras) = (format!("{OF_A_CALENDAR}{ADDRESSES}{DEFAULT_CALENDAR}"), format!("{}{tags}", xml::COLOR));
    let mut collections = Vec::new();
    for home in &account.homes {
        let listed = xml::resources(&propfind(client, home, u8::from(!account.is_one_calendar), &plain, &extras)?)?;
        let default = account.default_calendar.clone().or_else(|| listed.iter().find_map(default_named_by));
        let names_types = listed.iter().any(|resource| resource.has_word("resourcetype", &["calendar"]) == Some(true));
        let is_calendar = |resource: &&Resource| {
            let looks_like_one = !names_types && !resource.is_at(home) && resource.url.path().ends_with('/');
            resource.has_word("resourcetype", &["calendar"]).unwrap_or(looks_like_one)
        };
        for resource in listed.iter().filter(is_calendar) {
            let takes = |kind| resource.has_word("supported-calendar-component-set", &[kind]) != Some(false);
            let holds = match (takes("VEVENT"), takes("VTODO")) {
                (true, true) => ItemKinds::Both,
                (true, false) => ItemKinds::Events,
                (false, true) => ItemKinds::Tasks,
                (false, false) => continue,
            };
            let identity = account.identity(client, resource)?;
            let calendar = Calendar {
                id: xml::path_of(&resource.url).into(),
                name: resource.text("displayname").map_or_else(|| resource.name(), str::to_owned),
                color: resource.text("calendar-color").and_then(Calendar::parse_color),
                writable: resource.has_word("current-user-privilege-set", &["all", "write", "write-content"])
                    != Some(false),
                default: !identity.is_someone_elses && default.as_ref().is_some_and(|default| resource.is_at(default)),
                is_someone_elses: identity.is_someone_elses,
                holds,
                ..Calendar::default()
            };
            collections.push(Collection {
                calendar,
                url: address::child(&resource.url, &[""]),
                tag: resource.tag(),
                identity,
            });
        }
    }
    collections.sort_by(|a, b| a.calendar.id.cmp(&b.calendar.id));
    Ok(collections)
}

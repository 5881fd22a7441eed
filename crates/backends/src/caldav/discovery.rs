//! Discovers the calendars behind the URL that the user gave (RFC 6764 and 4791), and who owns them (RFC 6638).

use std::collections::HashMap;
use std::sync::Mutex;

use ical::scheduling::Scheduler;
use model::{Calendar, Error, ItemKinds, Result};
use serde::{Deserialize, Serialize};
use url::Url;

use super::servers::Server;
use super::xml::{self, Resource};
use crate::icalendar::{Identity, Storage};
use crate::lock;
use crate::net::{Client, Request, address};

const OF_A_START: &str = "<d:current-user-principal/><d:resourcetype/>";
pub const ADDRESSES: &str = "<c:calendar-user-address-set/>";
const DEFAULT_CALENDAR: &str = "<c:schedule-default-calendar-URL/>";
const OF_A_CALENDAR: &str =
    "<d:resourcetype/><d:displayname/><d:owner/><d:current-user-privilege-set/><c:supported-calendar-component-set/>";

#[derive(Serialize, Deserialize)]
pub struct Account {
    /// The collections that hold the calendars, or with `is_one_calendar` that calendar.
    pub homes: Vec<Url>,
    pub is_one_calendar: bool,
    /// Whether the server mails organizers and attendees about what is stored.
    pub schedules: bool,
    pub addresses: Vec<String>,
    /// Where to ask when others are busy.
    pub outbox: Option<Url>,
    /// Where to search for people.
    pub directory: Option<Url>,
    pub server: Server,
    /// Whether it was put together without an answer that most servers give, which may have been a passing fault.
    pub is_makeshift: bool,
    inbox: Option<Url>,
    /// The path of the user's principal.
    principal: Option<String>,
    /// `None` until the inbox has been asked, if the principal names none.
    default_calendar: Mutex<Option<Option<Url>>>,
    /// The addresses of other people's principals, by path.
    owners: Mutex<HashMap<String, Vec<String>>>,
}

pub struct Collection {
    pub calendar: Calendar,
    pub url: Url,
    pub tag: Option<String>,
    pub identity: Identity,
    /// The status with which the server failed to describe it. It is not even known whose it is.
    pub failure: Option<u16>,
}

pub fn discover(client: &Client) -> Result<Account> {
    let given = client.home();
    let mut starts = vec![given.clone()];
    if let Ok(well_known) = given.join("/.well-known/caldav") {
        starts.insert(usize::from(given.path() != "/"), well_known);
    }
    let mut refusal = None;
    for start in starts {
        match xml::described(&client.send(&xml::propfind(&start, 0, OF_A_START))?) {
            Ok(found) => {
                let account = account(client, &found[0])?;
                let is_elsewhere = refusal.is_some() && given.path() != "/";
                return Ok(Account { is_makeshift: account.is_makeshift || is_elsewhere, ..account });
            }
            Err(error) => refusal = Some(error),
        }
    }
    if let Some(outage) = refusal.take_if(|error| error.is_outage) {
        return Err(outage);
    }
    let refusal = refusal.map(|error| format!(": {error}")).unwrap_or_default();
    Err(Error::unavailable(format!("no CalDAV service was found{refusal}. Check the source's url")))
}

fn account(client: &Client, start: &Resource) -> Result<Account> {
    let named = start.links("current-user-principal").into_iter().next();
    let places = "<c:calendar-home-set/><c:schedule-outbox-URL/><c:schedule-inbox-URL/><d:principal-collection-set/>";
    let wanted = format!("{places}{ADDRESSES}{DEFAULT_CALENDAR}");
    let response = client.send(&xml::propfind(named.as_ref().unwrap_or(&start.url), 0, &wanted))?;
    // Some servers have no principals, and list their calendars where we started.
    let principal = match xml::described(&response) {
        Err(_) if named.is_none() && response.status < 500 => None,
        found => found?.into_iter().next(),
    };
    let is_one_calendar = start.has_word("resourcetype", &["calendar"]) == Some(true);
    let homes = principal.as_ref().map(|principal| principal.links("calendar-home-set"));
    let homes = homes.filter(|homes| !homes.is_empty() && !is_one_calendar).unwrap_or_else(|| vec![start.url.clone()]);
    let options = client.send(&Request::new("OPTIONS", homes[0].clone()))?;
    let features: Vec<_> = options.all("DAV").filter(|_| options.is_success()).collect();
    // Without an answer, assume that the server sends mail, so that the user is asked first.
    let schedules = features.is_empty() || features.iter().any(|list| list.contains("calendar-auto-schedule"));
    let (server, addresses) =
        (Server::recognize(&homes[0], &options), principal.as_ref().map(addresses_of).unwrap_or_default());
    let link = |name| principal.as_ref().and_then(|principal| principal.links(name).pop());
    Ok(Account {
        is_makeshift: features.is_empty() || link("calendar-home-set").is_none() || (schedules && addresses.is_empty()),
        homes,
        is_one_calendar,
        schedules,
        addresses,
        outbox: link("schedule-outbox-URL"),
        inbox: link("schedule-inbox-URL"),
        directory: if server.searches_by_address { link("principal-collection-set") } else { named.clone() },
        server,
        principal: named.as_ref().map(xml::path_of),
        default_calendar: Mutex::new(principal.as_ref().and_then(default_named_by).map(Some)),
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
        let found = xml::described(&response).ok();
        let addresses = found.as_ref().map(|found| addresses_of(&found[0])).unwrap_or_default();
        let is_final = found.is_some() || response.status == 403;
        lock(&self.owners).extend(is_final.then(|| (xml::path_of(owner), addresses.clone())));
        Ok(addresses)
    }

    /// The standard has the inbox name it. Some servers list that in the home, and some have the principal name it.
    fn default_calendar(&self, client: &Client, listed: &[Resource]) -> Result<Option<Url>> {
        let known = lock(&self.default_calendar).clone();
        let named = known.clone().flatten().or_else(|| listed.iter().find_map(default_named_by));
        let Some(inbox) = self.inbox.as_ref().filter(|_| named.is_none() && known.is_none()) else { return Ok(named) };
        let found = xml::described(&client.send(&xml::propfind(inbox, 0, DEFAULT_CALENDAR))?);
        let found = found.ok().map(|found| default_named_by(&found[0]));
        lock(&self.default_calendar).clone_from(&found);
        Ok(found.flatten())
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
        let has_other_owner = other.is_some() && !of_owner.iter().any(|address| self.addresses.contains(address));
        // sabre/dav names the user as the owner of what is shared with them.
        let is_someone_elses = has_other_owner || calendar.has_word("resourcetype", &["shared"]) == Some(true);
        let names_owner = !stated.is_empty() || (owner.is_some() && self.principal.is_some());
        let (acts_for, user) = if stated.is_empty() {
            (of_owner, self.addresses.clone())
        } else {
            (stated, [&self.addresses[..], if is_someone_elses { &[] } else { &of_owner }].concat())
        };
        let scheduler = Scheduler { acts_for, user, names_owner, is_unknown: false, habits: self.server.habits };
        let hides_alarms = self.server.shows_alarms.is_some() && calendar.text("calendar-show-alarms") != Some("true");
        Ok(Identity {
            scheduler,
            storage: Storage { hides_alarms, ..self.server.storage },
            owner: owner.as_ref().map(xml::path_of),
            is_someone_elses,
        })
    }
}

/// `tags` are the properties to ask for that change with a calendar's contents.
pub fn collections(client: &Client, account: &Account, tags: &str) -> Result<Vec<Collection>> {
    let plain = format!("{OF_A_CALENDAR}{ADDRESSES}{DEFAULT_CALENDAR}");
    let extras = format!("{}{tags}{}", xml::COLOR, account.server.shows_alarms.unwrap_or_default());
    let mut collections = Vec::new();
    for home in &account.homes {
        let mut listed = xml::described(&xml::ask(client, home, u8::from(!account.is_one_calendar), &plain, &extras)?)?;
        for failed in listed.iter_mut().filter(|resource| resource.failure.is_some() && !resource.is_at(home)) {
            if let Ok(mut again) = xml::described(&xml::ask(client, &failed.url, 0, &plain, &extras)?) {
                *failed = again.swap_remove(0);
            }
        }
        let default = account.default_calendar(client, &listed)?;
        let names_types = listed.iter().any(|resource| resource.has_word("resourcetype", &["calendar"]) == Some(true));
        let is_calendar = |resource: &&Resource| {
            let may_be_one = resource.failure.is_some() || (!names_types && resource.url.path().ends_with('/'));
            resource.has_word("resourcetype", &["calendar"]).unwrap_or(may_be_one && !resource.is_at(home))
        };
        let mut is_first = true;
        for resource in listed.iter().filter(is_calendar) {
            let Some(mut collection) = collection(client, account, resource, default.as_ref())? else { continue };
            collection.calendar.is_listed_first = !collection.calendar.is_someone_elses
                && collection.calendar.holds.events()
                && std::mem::take(&mut is_first);
            collections.push(collection);
        }
    }
    collections.sort_by(|a, b| a.calendar.id.cmp(&b.calendar.id));
    Ok(collections)
}

/// `None` if it holds neither events nor tasks.
fn collection(
    client: &Client,
    account: &Account,
    resource: &Resource,
    default: Option<&Url>,
) -> Result<Option<Collection>> {
    let takes = |kind| resource.has_word("supported-calendar-component-set", &[kind]) != Some(false);
    let holds = match (takes("VEVENT"), takes("VTODO")) {
        (true, true) => ItemKinds::Both,
        (true, false) => ItemKinds::Events,
        (false, true) => ItemKinds::Tasks,
        (false, false) => return Ok(None),
    };
    let identity = account.identity(client, resource)?;
    let failure = resource.failure.filter(|_| resource.property("resourcetype").is_none());
    let may_write = resource.has_word("current-user-privilege-set", &["all", "write", "write-content"]) != Some(false);
    let calendar = Calendar {
        id: xml::path_of(&resource.url).into(),
        name: resource.text("displayname").map_or_else(|| resource.name(), str::to_owned),
        is_name_missing: resource.failure.is_some() && resource.text("displayname").is_none(),
        color: resource.text("calendar-color").and_then(Calendar::parse_color),
        writable: may_write && failure.is_none(),
        default: !identity.is_someone_elses && default.is_some_and(|default| resource.is_at(default)),
        is_someone_elses: identity.is_someone_elses,
        holds,
        ..Calendar::default()
    };
    Ok(Some(Collection { calendar, url: address::child(&resource.url, &[""]), tag: resource.tag(), identity, failure }))
}

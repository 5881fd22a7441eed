//! What a calendar holds, by the server's own list, and whether its tag can stand in for that list.

use std::time::{Duration, SystemTime};

use model::{Result, digest};
use serde::{Deserialize, Serialize};
use url::Url;

use super::servers::Server;
use super::xml::{self, Resource};
use crate::net::Client;

/// A tag that reads a clock may stay the same through further changes for this long.
const TICK: Duration = Duration::from_millis(1_100);
/// Seconds since 1970 have been above this since 2001.
const LEAST_CLOCK_READING: u64 = 1_000_000_000;

pub struct Member {
    pub name: String,
    pub url: Url,
    pub etag: Option<String>,
    /// Tells apart the documents that have had one ETag. `None` if it cannot.
    pub generation: Option<String>,
    /// `VEVENT` or `VTODO`, where the server says.
    pub kind: Option<String>,
}

pub struct Listing {
    pub members: Vec<Member>,
    pub tag: Option<String>,
    pub sync_token: Option<String>,
    asked: SystemTime,
    received: SystemTime,
}

/// Servers list the collection itself too.
pub fn is_member(resource: &Resource, collection: &Url) -> bool {
    !resource.is_missing && !resource.is_at(collection) && !resource.url.path().ends_with('/')
}

impl Listing {
    /// `tags` are those of the calendar to ask for.
    pub fn fetch(client: &Client, url: &Url, server: &Server, tags: &str) -> Result<Self> {
        let modified = if server.reuses_etags { "<d:getlastmodified/>" } else { "" };
        let (asked, wanted) = (SystemTime::now(), format!("{}<d:getcontenttype/>{modified}", xml::ETAG));
        let resources = xml::described(&xml::ask(client, url, 1, &wanted, tags)?)?;
        let members = || resources.iter().filter(|resource| is_member(resource, url));
        let second = |resource: &Resource| jiff::fmt::rfc2822::parse(resource.text("getlastmodified")?).ok();
        let latest = members().filter_map(second).max();
        let member = |resource: &Resource| Member {
            name: resource.name(),
            url: resource.url.clone(),
            etag: resource.text("getetag").map(str::to_owned),
            generation: match server.reuses_etags {
                // The latest second may not be over yet.
                true => second(resource).filter(|own| Some(own) != latest.as_ref()).map(|own| own.to_string()),
                false => Some(String::new()),
            },
            kind: resource.text("getcontenttype").and_then(component_in),
        };
        let own = resources.iter().find(|resource| resource.is_at(url));
        let (tag, sync_token) =
            (own.and_then(Resource::tag), own.and_then(|it| it.text("sync-token")).map(str::to_owned));
        Ok(Self { members: members().map(member).collect(), tag, sync_token, asked, received: SystemTime::now() })
    }

    fn digest(&self) -> u128 {
        let of_one =
            |it: &Member| digest(format!("{}\n{}", it.name, it.etag.as_deref().unwrap_or_default()).as_bytes());
        self.members.iter().map(of_one).map(u128::from_be_bytes).fold(0, u128::wrapping_add)
    }
}

/// From `text/calendar; component=vevent`.
fn component_in(content_type: &str) -> Option<String> {
    let upper = content_type.to_ascii_uppercase();
    upper.split(';').find_map(|part| Some(part.trim().strip_prefix("COMPONENT=")?.trim_matches('"').to_owned()))
}

/// One listing may lack an item and not show it. So a tag vouches for a calendar only once two listings under that tag
/// have agreed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Witness {
    tag: String,
    digest: u128,
    since: SystemTime,
    is_confirmed: bool,
}

impl Witness {
    /// What is known after `listing`, which was made under `tag`.
    pub fn after(earlier: Option<Self>, tag: String, listing: &Listing) -> Self {
        let digest = listing.digest();
        let Some(earlier) = earlier.filter(|earlier| earlier.tag == tag && earlier.digest == digest) else {
            return Self { tag, digest, since: listing.received, is_confirmed: false };
        };
        Self { is_confirmed: !earlier.reads_a_clock() || listing.asked > earlier.since + TICK, ..earlier }
    }

    /// For a calendar that a report of its changes has brought up to `tag`.
    pub fn by_report(tag: String) -> Self {
        Self { tag, digest: 0, since: SystemTime::now(), is_confirmed: true }
    }

    /// Another answer of the same moment agrees with its listing.
    pub fn second(&mut self) {
        self.is_confirmed |= !self.reads_a_clock();
    }

    /// Whether no change can hide behind its tag.
    pub fn is_exact(&self) -> bool {
        self.is_confirmed && !self.reads_a_clock()
    }

    fn reads_a_clock(&self) -> bool {
        self.tag.trim_matches('"').parse::<u64>().is_ok_and(|number| number >= LEAST_CLOCK_READING)
    }

    pub fn vouches_for(&self, tag: Option<&str>) -> bool {
        self.is_confirmed && tag == Some(&self.tag)
    }
}

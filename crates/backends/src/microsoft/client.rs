//! One job's way to the account, and the requests that several jobs share.

use std::collections::HashMap;
use std::sync::Arc;

use ical::series_data::SeriesData;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::{CalendarId, Error, Result, Warning, zone};

use super::wire::Event;
use crate::net::Request;
use crate::net::api::Api;
use crate::provider::KnownSeries;

/// `Prefer` headers. Both ask for immutable ids, since ordinary ids change when an event moves to another folder.
pub const AS_STORED: &str = r#"IdType="ImmutableId", outlook.timezone="UTC""#;
pub const AS_TEXT: &str = r#"IdType="ImmutableId", outlook.timezone="UTC", outlook.body-content-type="text""#;
pub const PAGE_SIZE: &str = "1000";
/// Graph refuses a view of more than 1825 days.
const LONGEST_VIEW: SignedDuration = SignedDuration::from_hours(1800 * 24);
/// Exchange knows the years 1601 to 4500.
pub const EARLIEST: Timestamp = Timestamp::constant(-11_644_473_600, 0);
pub const LATEST: Timestamp = Timestamp::constant(79_870_665_600, 0);

pub struct Graph {
    pub(super) api: Api,
    pub(super) known: Arc<KnownSeries>,
    pub(super) users_zone: TimeZone,
    /// What this job has loaded, by key. Writes name the versions in it.
    pub(super) loaded: HashMap<String, (Event, SeriesData)>,
    /// The zone that this job has taken a series to be in, where Graph did not say.
    pub(super) assumed_zone: Option<TimeZone>,
    pub(super) warnings: Vec<Warning>,
    pub(super) shortfall: Option<String>,
}

impl Graph {
    pub fn new(api: Api, known: Arc<KnownSeries>, users_zone: TimeZone) -> Self {
        Self {
            api,
            known,
            users_zone,
            loaded: HashMap::new(),
            assumed_zone: None,
            warnings: Vec::new(),
            shortfall: None,
        }
    }

    pub(super) fn under(&self, method: &'static str, calendar: &CalendarId, path: &[&str]) -> Request {
        self.api.request(method, &[&["me", "calendars", calendar], path].concat()).header("Prefer", AS_TEXT)
    }
}

/// `request` for each of the spans that it takes to get from `start` to `end`.
pub fn views(request: &Request, start: Timestamp, end: Timestamp) -> Vec<Request> {
    let end = end.min(LATEST);
    let starts = std::iter::successors(Some(start.max(EARLIEST)), |start| Some(zone::later(*start, LONGEST_VIEW)));
    let view = |start: Timestamp| {
        let end = zone::later(start, LONGEST_VIEW).min(end);
        let bounded = request.clone().query("startDateTime", &format!("{start:.0}"));
        bounded.query("endDateTime", &format!("{end:.0}")).query("$top", PAGE_SIZE)
    };
    starts.take_while(|start| *start < end).map(view).collect()
}

/// The request that follows `link`, with the headers of `first`.
pub fn linked(first: &Request, link: &str) -> Result<Request> {
    let url = link.parse().map_err(|_| Error::unavailable("the server's link to the next page cannot be read"))?;
    Ok(Request { url, ..first.clone() })
}

//! Who asks, and when.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The user's clock and zone.
#[derive(Clone, Debug)]
pub struct Context {
    pub now: Timestamp,
    pub zone: TimeZone,
}

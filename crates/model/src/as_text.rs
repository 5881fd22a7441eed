//! Serializes values as people write them, so that a request has a digest which outlives the process.

use jiff::tz::TimeZone;
use serde::{Serialize, Serializer};

use crate::{Color, Rule, When, zone};

pub fn zone<S: Serializer>(zone: &Option<TimeZone>, serializer: S) -> Result<S::Ok, S::Error> {
    zone.as_ref().map(zone::name).serialize(serializer)
}

/// Keeps "leave it alone" apart from "clear it", which would both be null.
pub fn clearable<T: Serialize, S: Serializer>(field: &Option<Option<T>>, serializer: S) -> Result<S::Ok, S::Error> {
    field.as_ref().map(Option::as_slice).serialize(serializer)
}

impl Serialize for Color {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for When {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.wall(), self.is_date(), self.zone().map(zone::name)).serialize(serializer)
    }
}

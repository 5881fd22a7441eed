//! Keys that are known, but stand under the wrong table. In TOML a key belongs to the last heading above it, so a
//! setting that is added at the end of the file lands in a source or among the access rules.

use toml::de::{DeTable, DeValue};

const SETTINGS: [&str; 12] = [
    "time_zone",
    "default_calendar",
    "default_task_list",
    "tasks",
    "read_only",
    "allow_mail",
    "cache",
    "confirm",
    "addresses",
    "private_events",
    "free_time_ignores",
    "working_hours",
];
const OF_A_SOURCE: [&str; 20] = [
    "name",
    "type",
    "stored_as",
    "path",
    "url",
    "url_env",
    "url_command",
    "url_in_keychain",
    "username",
    "password_env",
    "password_command",
    "password_file",
    "url_file",
    "client_id",
    "tenant",
    "token_file",
    "api_url",
    "auth_url",
    "token_url",
    "writable",
];
const OF_A_MIRROR: [&str; 5] = ["from", "to", "title", "titles", "days"];
const LEVELS: [&str; 4] = ["hidden", "busy", "read", "write"];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    Source,
    Access,
    WorkingHours,
    Mirror,
}

/// The table in which `key` belongs, given that it stands in `found`. `None` if it is fine there or is unknown.
fn home_of(key: &str, value: &DeValue<'_>, found: Place) -> Option<Place> {
    let level = value.as_str().filter(|text| LEVELS.contains(text));
    match key {
        // Under [access], a key with an access level as its value is a rule, even if it is also a setting's name: a
        // calendar may be called "tasks". The exception is private_events, whose own values are levels.
        _ if found == Place::Access && level.is_some() && key != "private_events" => None,
        "tasks" if found == Place::Access && value.as_str().is_some() => None,
        _ if SETTINGS.contains(&key) => Some(Place::Top),
        _ if OF_A_SOURCE.contains(&key) => Some(Place::Source),
        _ if OF_A_MIRROR.contains(&key) && (found == Place::Mirror || key != "days") => Some(Place::Mirror),
        "days" | "start" | "end" => Some(Place::WorkingHours),
        "access" if found == Place::Source => Some(Place::Access),
        "access" | "source" | "mirror" => None,
        _ => level.map(|_| Place::Access),
    }
}

/// The setting that `key` is probably a typing mistake for.
fn misspelt_setting(key: &str) -> Option<&'static str> {
    SETTINGS.into_iter().find(|setting| strsim::osa_distance(key, setting) <= setting.len() / 6)
}

/// Advice on a heading with the wrong number of brackets.
fn wrong_heading(top: &DeTable<'_>) -> Option<(usize, String)> {
    top.iter().find_map(|(key, value)| {
        let advice = match (key.get_ref().as_ref(), value.get_ref()) {
            ("source", DeValue::Table(_)) => "write [[source]], with two brackets on each side",
            ("mirror", DeValue::Table(_)) => "write [[mirror]], with two brackets on each side",
            ("access", DeValue::Array(_)) => "write [access], with one bracket on each side",
            _ => return None,
        };
        Some((key.span().start, advice.to_owned()))
    })
}

/// The byte offset of the first misplaced key, and advice on where to move it. `None` if there is no such key, or if
/// the text is not valid TOML.
pub fn find(text: &str) -> Option<(usize, String)> {
    let top = DeTable::parse(text).ok()?.into_inner();
    if let Some(found) = wrong_heading(&top) {
        return Some(found);
    }
    let under = |name: &str| top.get(name).map(|value| value.get_ref());
    let each = |name: &str, place| {
        under(name).and_then(DeValue::as_array).into_iter().flatten().map(move |it| (place, it.get_ref().as_table()))
    };
    let tables = each("source", Place::Source).chain(each("mirror", Place::Mirror)).chain([
        (Place::Top, Some(&top)),
        (Place::Access, under("access").and_then(DeValue::as_table)),
        (Place::WorkingHours, under("working_hours").and_then(DeValue::as_table)),
    ]);
    let entries = tables.flat_map(|(place, table)| table.into_iter().flatten().map(move |entry| (place, entry)));
    let misplaced = entries.filter_map(|(place, (key, value))| {
        Some((key, home_of(key.get_ref(), value.get_ref(), place).filter(|home| *home != place)?, place))
    });
    let (key, home, found) = misplaced.min_by_key(|(key, ..)| key.span().start)?;
    if let Some(meant) = misspelt_setting(key.get_ref()).filter(|_| home == Place::Access) {
        return Some((key.span().start, format!("`{}` is not a setting. Did you mean `{meant}`?", key.get_ref())));
    }
    let advice = match home {
        Place::Access if key.get_ref() == "access" => {
            "is not part of a source. Write the rules below a line that reads [access]"
        }
        Place::Top if key.get_ref() == "read_only" && found == Place::Source => {
            "applies to the whole config. Move it to the top of the file, or write `writable = false` to protect only this source"
        }
        Place::Top => "applies to the whole config. Move it to the top of the file, above the first line in [brackets]",
        Place::Source => "belongs to a source. Move it below that source's [[source]] line",
        Place::Access => "looks like an access rule. Move it below a line that reads [access]",
        Place::Mirror => "belongs to a mirror. Move it below that mirror's [[mirror]] line",
        Place::WorkingHours => "belongs to the working hours. Write it inside working_hours = { … }",
    };
    Some((key.span().start, format!("`{}` {advice}", key.get_ref())))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::{Config, MirrorKeys, SourceKeys};

    /// Serde lists the keys that a table takes when it refuses another.
    fn keys_of<T: serde::de::DeserializeOwned>() -> BTreeSet<String> {
        let refusal = toml::from_str::<T>("unknown = 1").err().unwrap();
        let (_, listed) = refusal.message().split_once("expected one of").unwrap();
        listed.split('`').skip(1).step_by(2).map(str::to_owned).collect()
    }

    #[test]
    fn every_key_of_the_config_has_a_place() {
        let at_the_top = super::SETTINGS.into_iter().chain(["source", "access", "mirror"]);
        assert_eq!(keys_of::<Config>(), at_the_top.map(str::to_owned).collect());
        assert_eq!(keys_of::<MirrorKeys>(), super::OF_A_MIRROR.map(str::to_owned).into());
        let of_a_source = super::OF_A_SOURCE.into_iter().chain(["fetch_all"]);
        assert_eq!(keys_of::<SourceKeys>(), of_a_source.map(str::to_owned).collect());
    }
}

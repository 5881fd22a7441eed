//! Arguments, read as models really send them.

use agenda::Moment;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Error, Result, zone};
use serde_json::{Map, Value};

use super::schema::{Kind, Parameter};
use super::text::cut;

const MAX_LIST_ITEMS: usize = 1_000;

/// Arguments whose names are known and whose values have their parameter's kind.
pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn read(given: Map<String, Value>, groups: &[&[Parameter]]) -> Result<Self> {
        let parameters = || groups.iter().copied().flatten();
        let mut arguments = Map::new();
        for (name, value) in given {
            let meant = if name == "reminder" { "reminders" } else { &name };
            let parameter =
                parameters().find(|parameter| parameter.name == meant).ok_or_else(|| unknown(&name, groups))?;
            let Some(value) = coerce(meant, value, parameter.kind)? else { continue };
            if arguments.insert(meant.to_owned(), value.clone()).is_some_and(|earlier| earlier != value) {
                return Err(Error::invalid("reminder and reminders disagree. Give only reminders"));
            }
        }
        match parameters().find(|parameter| parameter.required && !arguments.contains_key(parameter.name)) {
            Some(missing) => Err(Error::invalid(format!("{} is required, but is missing or empty", missing.name))),
            None => Ok(Self(arguments)),
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.0.get(name)?.as_i64()
    }

    pub fn optional_flag(&self, name: &str) -> Option<bool> {
        self.0.get(name)?.as_bool()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.optional_flag(name).unwrap_or_default()
    }

    pub fn list(&self, name: &str) -> Option<&[Value]> {
        self.0.get(name)?.as_array().map(Vec::as_slice)
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        self.list(name).unwrap_or_default().iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    pub fn objects(&self, name: &str) -> Vec<Self> {
        self.list(name).unwrap_or_default().iter().filter_map(Value::as_object).cloned().map(Self).collect()
    }

    pub fn parse<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.text(name).map(parse).transpose().map_err(|error| error.about(name))
    }

    pub fn parse_each<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        self.texts(name).iter().map(|text| parse(text).map_err(|error| error.about(name))).collect()
    }

    pub fn date(&self, name: &str) -> Result<Option<Date>> {
        self.parse(name, |text| match text.parse()? {
            Moment::Date(date) => Ok(date),
            _ => Err(Error::invalid(format!("{text:?} has a time of day. Give the date alone, as YYYY-MM-DD"))),
        })
    }

    pub fn zone(&self) -> Result<Option<TimeZone>> {
        self.parse("time_zone", zone::parse)
    }
}

fn unknown(name: &str, groups: &[&[Parameter]]) -> Error {
    let (name, known): (_, Vec<_>) =
        (cut(name, 60), groups.iter().copied().flatten().map(|parameter| parameter.name).collect());
    // Other calendar APIs' words for the same thing are nearer than any spelling.
    let lower_case = name.to_lowercase();
    let meant = match &*lower_case {
        "summary" | "subject" | "name" => "title",
        "description" | "body" => "notes",
        "rrule" | "repeat" => "recurrence",
        "alarm" | "alarms" | "alert" => "reminders",
        "event_id" | "eventid" | "uid" => "id",
        "tz" => "time_zone",
        other => other,
    };
    let likeness = |known: &str| strsim::jaro_winkler(meant, known) + if known.contains(meant) { 1.0 } else { 0.0 };
    Error::invalid(match known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => {
            format!("there is no argument {name:?}. Did you mean {nearest}? The arguments are: {}", known.join(", "))
        }
        None => format!("there is no argument {name:?}; this tool takes none"),
    })
}

/// `None` for a value that means "absent".
fn coerce(name: &str, value: Value, kind: Kind) -> Result<Option<Value>> {
    let word = value.as_str().map(str::trim);
    if value.is_null() || word == Some("") {
        return Ok(None);
    }
    let wrong =
        |expected: &str| Error::invalid(format!("{name} must be {expected}, not {}", cut(&value.to_string(), 80)));
    let embedded = || serde_json::from_str::<Value>(word?).ok();
    Ok(Some(match (kind, &value) {
        (Kind::Text, Value::String(_)) => value,
        (Kind::Text, Value::Number(number)) => number.to_string().into(),
        (Kind::Text, _) => return Err(wrong("text")),
        (Kind::Flag, Value::Bool(_)) => value,
        (Kind::Flag, _) => {
            word.and_then(|word| word.to_lowercase().parse::<bool>().ok()).ok_or_else(|| wrong("true or false"))?.into()
        }
        (Kind::Integer(least, most), _) => {
            let number = value.as_f64().or_else(|| word?.parse().ok());
            let is_allowed = |number: &f64| number.fract() == 0.0 && (least as f64..=most as f64).contains(number);
            (number.filter(is_allowed).ok_or_else(|| wrong(&format!("a whole number from {least} to {most}")))? as i64)
                .into()
        }
        (Kind::Choice(choices), _) => {
            let chosen = choices.iter().find(|choice| word.is_some_and(|word| word.eq_ignore_ascii_case(choice)));
            (*chosen.ok_or_else(|| wrong(&format!("one of {}", choices.join(", "))))?).into()
        }
        (Kind::List(item), _) => {
            let items = match embedded().filter(Value::is_array).unwrap_or(value) {
                Value::Array(items) => items,
                single => vec![single],
            };
            if items.len() > MAX_LIST_ITEMS {
                return Err(Error::invalid(format!(
                    "{name} has {} items, which is too many. Send fewer at a time",
                    items.len()
                )));
            }
            let coerced =
                items.into_iter().enumerate().map(|(index, value)| coerce(&format!("{name}[{index}]"), value, *item));
            let coerced = coerced.collect::<Result<Vec<_>>>()?;
            // Blanks alone are a placeholder, not a wish for an empty list.
            if !coerced.is_empty() && coerced.iter().all(Option::is_none) {
                return Ok(None);
            }
            coerced.into_iter().flatten().collect()
        }
        (Kind::Object(groups), _) => match embedded().unwrap_or(value.clone()) {
            Value::Object(given) => Value::Object(Arguments::read(given, groups).map_err(|error| error.about(name))?.0),
            _ => return Err(wrong("an object")),
        },
    }))
}

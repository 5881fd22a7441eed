//! Our entry in a JSON settings file. Every other key, their order and any comments stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use model::{Error, Result};
use serde_json::{Value, json};

use super::{Launch, SERVER_NAME};

fn parse(text: &str) -> Result<CstRootNode> {
    // Comments and trailing commas are common. Anything looser is a typo that the client would not read either.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|error| Error::invalid(error.to_string()))
}

fn not_an_object(what: &str) -> Error {
    Error::invalid(format!("{what} is not a JSON object"))
}

pub fn value(text: &str) -> Result<Value> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

pub fn launch(entry: &Value) -> Result<Launch> {
    serde_json::from_value(entry.clone())
        .map_err(|error| Error::invalid(format!("the entry {SERVER_NAME} is malformed: {error}")))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        other => CstInputValue::String(other.as_str().unwrap_or_default().to_owned()),
    }
}

fn set(object: &CstObject, name: &str, value: &Value) {
    match object.get(name) {
        Some(property) if property.to_serde_value().as_ref() == Some(value) => {}
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(name, input(value))),
    }
}

/// Keys that the user added to our entry stay too.
pub fn with_entry(text: &str, section: &str, states_type: bool, launch: &Launch) -> Result<String> {
    let root = parse(text)?;
    let settings = root.object_value_or_create().ok_or_else(|| not_an_object("its content"))?;
    let servers = settings.object_value_or_create(section).ok_or_else(|| not_an_object(section))?;
    let entry = servers.object_value_or_set(SERVER_NAME);
    if states_type {
        set(&entry, "type", &json!("stdio"));
    }
    set(&entry, "command", &json!(launch.command));
    set(&entry, "args", &json!(launch.args));
    launch.env.iter().for_each(|(name, value)| set(&entry.object_value_or_set("env"), name, &json!(value)));
    Ok(root.to_string())
}

pub fn without_entry(text: &str, section: &str) -> Result<String> {
    let root = parse(text)?;
    if let Some(entry) = root.object_value().and_then(|settings| settings.object_value(section)?.get(SERVER_NAME)) {
        entry.remove();
    }
    Ok(root.to_string())
}

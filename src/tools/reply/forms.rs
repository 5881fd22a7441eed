//! Results in their two forms. Clients show the model only one, so each is complete.

use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::room::Room;
use super::text::{self, cut, one_line};

const MAX_WARNING: usize = 600;
const MAX_WARNINGS: usize = 20;

/// The structured form of a tool's result.
pub trait Shape: Serialize + JsonSchema {
    /// The field that stays even if it is an empty list.
    const MAIN: &str = "";
}

/// `data` is an `R`, with its warnings, and without the fields that are absent, false or empty.
#[derive(Clone)]
pub struct Reply<R = ()> {
    pub data: Value,
    pub text: String,
    /// What only the view is told.
    pub for_view: Option<Value>,
    shape: PhantomData<R>,
}

impl<R: Shape> Reply<R> {
    /// Each of `lines` stays one line.
    pub fn new(fields: &R, lines: impl IntoIterator<Item = String>, warnings: &[String]) -> Self {
        let (mut data, warnings) = (serde_json::json!(fields), shown_warnings(warnings));
        let lines = lines.into_iter().chain(warnings.iter().map(|warning| format!("Warning: {warning}")));
        let text = lines.map(|line| one_line(&line)).collect::<Vec<_>>().join("\n");
        data["warnings"] = warnings.into();
        compact(&mut data, R::MAIN);
        Self { data, text, for_view: None, shape: PhantomData }
    }

    pub fn untyped(self) -> Reply {
        Reply { data: self.data, text: self.text, for_view: self.for_view, shape: PhantomData }
    }

    pub fn telling_the_view(self, more: &impl Serialize) -> Self {
        Self { for_view: Some(as_sent(more)), ..self }
    }
}

impl Reply {
    /// For a question that only the view can ask.
    pub fn only_for_the_view(answer: &impl Serialize) -> Self {
        Self { data: serde_json::json!({}), text: String::new(), for_view: Some(as_sent(answer)), shape: PhantomData }
    }

    pub fn warning(mut self, warning: String) -> Self {
        self.text = format!("{}\nWarning: {warning}", self.text);
        let earlier = self.data["warnings"].as_array().cloned().unwrap_or_default();
        self.data["warnings"] = earlier.into_iter().chain([warning.into()]).collect();
        self
    }
}

pub fn shown_warnings(warnings: &[String]) -> Vec<String> {
    let most = Room::share(MAX_WARNINGS);
    let more = (warnings.len() > most).then(|| format!("{} more warnings are not shown", warnings.len() - most));
    warnings.iter().take(most).map(|warning| cut(warning, MAX_WARNING)).chain(more).collect()
}

/// A part of a result, as it would be sent.
pub fn as_sent(part: &impl Serialize) -> Value {
    let mut data = serde_json::json!(part);
    compact(&mut data, "");
    data
}

fn compact(value: &mut Value, kept: &str) {
    match value {
        Value::Object(fields) => fields.retain(|name, value| {
            compact(value, "");
            match value {
                Value::Null | Value::Bool(false) => false,
                Value::String(text) => !text.is_empty(),
                Value::Array(items) => !items.is_empty() || name == kept,
                _ => true,
            }
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| compact(item, "")),
        Value::String(text) => text::make_visible(text),
        _ => {}
    }
}

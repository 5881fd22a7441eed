//! Input schemas, in the subset that every client accepts: one type per property, no references and no combinators.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    /// Text that may begin with a word such as `tomorrow`.
    Date,
    Flag,
    /// Both ends are included.
    Integer(i64, i64),
    Choice(&'static [&'static str]),
    List(&'static Kind),
    Object(fn() -> Vec<Parameter>),
}

/// Describes an argument to the client, and drives its reading.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// Whether the schema has it.
    pub is_listed: bool,
    pub description: &'static str,
}

pub fn schema(parameters: &[Parameter], described: bool) -> Value {
    let property = |parameter: &Parameter| {
        let mut schema = of_kind(parameter.kind);
        if described && !parameter.description.is_empty() {
            schema["description"] = parameter.description.into();
        }
        (parameter.name.to_owned(), schema)
    };
    let required: Vec<_> =
        parameters.iter().filter(|parameter| parameter.required).map(|parameter| parameter.name).collect();
    let mut schema = of_type(
        "object",
        "properties",
        Value::Object(parameters.iter().filter(|it| it.is_listed).map(property).collect()),
    );
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// `json!` would copy `contents`.
fn of_type(name: &str, key: &str, contents: Value) -> Value {
    Map::from_iter([("type".to_owned(), name.into()), (key.to_owned(), contents)]).into()
}

fn of_kind(kind: Kind) -> Value {
    match kind {
        Kind::Text | Kind::Date => json!({"type": "string"}),
        Kind::Flag => json!({"type": "boolean"}),
        // Bounds that only keep out nonsense are not worth the client's tokens.
        Kind::Integer(_, most) if most >= 1_000 => json!({"type": "integer"}),
        Kind::Integer(least, most) => json!({"type": "integer", "minimum": least, "maximum": most}),
        Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
        Kind::List(item) => of_type("array", "items", of_kind(*item)),
        Kind::Object(parameters) => schema(&parameters(), false),
    }
}

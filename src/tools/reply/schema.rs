//! Output schemas, generated from the results' types, in the subset that every client accepts: one type per property,
//! no references and no combinators.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::forms::Shape;

/// What a schema says of the objects inside a result. To keep the list of tools small, each kind of object is spelled
/// out by one tool, and only named by the others.
#[derive(Clone, Copy)]
pub enum Nested {
    Named,
    /// Their own fields, but not those of the objects inside them.
    Outlined,
    SpelledOut,
}

pub fn of<R: Shape>(nested: Nested) -> Value {
    let settings = SchemaSettings::default().for_serialize().with(|settings| settings.inline_subschemas = true);
    let generated = settings.into_generator().into_root_schema_for::<R>().to_value();
    let levels = match nested {
        Nested::Named => 1,
        Nested::Outlined => 2,
        Nested::SpelledOut => usize::MAX,
    };
    let mut schema = portable(&generated, levels);
    schema["properties"]["warnings"] = json!({"type": "array", "items": {"type": "string"}});
    // Any other field is left out when it is empty.
    let is_always_there =
        |name: &&str| matches!(generated["properties"][*name]["type"].as_str(), Some("array" | "boolean"));
    let required: Vec<_> = ["ok", R::MAIN].into_iter().filter(is_always_there).collect();
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// The schema itself and its alternatives, however deeply they nest.
fn alternatives(schema: &Value) -> Vec<&Value> {
    let inner = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    std::iter::once(schema).chain(inner.flat_map(alternatives)).collect()
}

/// `levels` of objects keep their properties, except those that are marked as `unlisted`, which only the view needs.
fn portable(schema: &Value, levels: usize) -> Value {
    let all = alternatives(schema);
    let types =
        all.iter().flat_map(|it| it["type"].as_array().map_or(std::slice::from_ref(&it["type"]), Vec::as_slice));
    match types.filter_map(Value::as_str).find(|name| *name != "null").unwrap_or("object") {
        "array" => json!({"type": "array", "items": portable(&schema["items"], levels)}),
        "object" => {
            let properties = all.iter().filter(|_| levels > 0).filter_map(|it| it["properties"].as_object()).flatten();
            let listed = properties.filter(|(_, it)| it.get("unlisted").is_none());
            let properties: Map<_, _> = listed.map(|(name, it)| (name.clone(), portable(it, levels - 1))).collect();
            json!({"type": "object", "properties": properties})
        }
        plain => json!({"type": plain}),
    }
}

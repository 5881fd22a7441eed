//! The messages of JSON APIs, as structs.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// The members of an object, as a request carries them.
pub type Fields = Map<String, Value>;

/// Declares structs for an API's objects. A member that is missing or null is the default, and the members that are not
/// named stay in `other`, so that an object can be sent back whole.
macro_rules! messages {
    ($($(#[$doc:meta])* pub struct $name:ident { $($(#[$meta:meta])* pub $field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
            #[serde(default, rename_all = "camelCase")]
            pub struct $name {
                $(
                    $(#[$meta])*
                    #[serde(deserialize_with = "crate::net::json::or_default")]
                    #[serde(skip_serializing_if = "crate::net::json::is_default")]
                    pub $field: $type,
                )*
                #[serde(flatten)]
                pub other: $crate::net::json::Fields,
            }
        )*
    };
}

pub(crate) use messages;

pub fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(member: D) -> Result<T, D::Error> {
    Option::deserialize(member).map(Option::unwrap_or_default)
}

pub fn is_default<T: Default + PartialEq>(member: &T) -> bool {
    *member == T::default()
}

/// The members of a message.
pub fn fields_of(message: &impl serde::Serialize) -> Fields {
    if let Value::Object(fields) = serde_json::json!(message) { fields } else { Fields::new() }
}

/// What a patch has to carry to turn `old` into `new`.
pub fn difference(old: &Fields, new: Fields) -> Fields {
    let dropped: Vec<_> =
        old.keys().filter(|name| !new.contains_key(*name)).map(|name| (name.clone(), Value::Null)).collect();
    new.into_iter().filter(|(name, value)| old.get(name) != Some(value)).chain(dropped).collect()
}

/// Whether a server's echo of a title is that title, however it has tidied spaces and signs.
pub fn is_echo(stored: &str, sent: &str) -> bool {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    letters(stored) == letters(sent)
}

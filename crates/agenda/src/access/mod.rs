//! What a client may see and change. Whatever leaves the agenda passes `gate`.

pub mod catalog;
pub mod changes;
pub mod gate;
pub mod id;
mod lookup;
mod notes;
mod rules;
pub(crate) mod sighting;

pub use self::notes::shown_length;
pub use self::rules::{Access, AccessRules, normalized};
pub(crate) use self::rules::{AccessRule, Names};

//! What a change does, worked out from its steps' states before and after, and never from what was asked for.
//!
//! Previews, approvals, the risk test, results and the history all take it from here.

mod effect;
mod events;
mod fields;
mod pairing;
mod tasks;
mod trace;
mod traced;

pub use self::effect::{Effect, Field, FieldChange, ItemKind, Outline, Overwritten, Reach, Value};

pub(crate) use self::trace::{Account, Extent, Tracer};
pub(crate) use self::traced::{Address, Focus, Side, Stored, Traced};

//! Changing calendars. Each operation works out a proposal; `commit` gates, journals and applies it.

mod commit;
mod conflicts;
mod create;
mod transfer;
mod undo;
mod update;

pub use self::commit::{Consent, Receipt};
pub use self::create::{Created, Creation, NewEvent};
pub use self::transfer::{Exported, Imported};
pub use self::undo::Undone;
pub use self::update::{Deleted, Responded, Update, Updated};

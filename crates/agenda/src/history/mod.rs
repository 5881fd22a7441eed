//! The journal as the client may see it, under today's access rules.

mod entries;
mod listing;
mod summary;

pub use self::listing::History;
pub use self::summary::{ChangeSummary, Changes, HistoryEntry, HistoryQuery};

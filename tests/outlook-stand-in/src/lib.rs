//! A stand-in for classic Outlook's object model, as strict as its documentation and its known traps.
//!
//! Tests use it in process, or as a COM server under Wine. Either way its [`State`] is a JSON file, which a test edits
//! to play the user, and reads to see what was stored, sent and done wrong.
//!
//! Sources in brackets are pages of MicrosoftDocs/VBA-Docs, Microsoft's protocol documents, or threads of
//! phw198/OutlookGoogleCalendarSync (OGCS) and aluxnimm/outlookcaldavsynchronizer (CalDavSynchronizer).

mod appointment;
mod body;
#[cfg(windows)]
#[allow(unsafe_code)]
mod com;
mod dispatch;
mod filter;
mod folders;
mod free_busy;
mod host;
mod ids;
mod items;
mod library;
mod meter;
mod outbox;
mod pattern;
mod pattern_blob;
mod people;
mod properties;
mod rtf;
mod rtf_html;
mod rtf_word;
mod session;
mod state;
mod table;
mod task;
mod task_pattern;
mod task_properties;
mod task_rules;
mod task_series;
mod task_state;
mod time_zones;
mod world;
mod zone_blobs;

pub use self::body::{BodyKind, Sample};
use self::dispatch::{List, Member, Record, Reply, fail, give, object, refuse, unknown};
pub use self::host::GermanWindows;
use self::library::Class;
pub use self::meter::{Calls, take_calls};
pub use self::state::*;
pub use self::task_state::{Assignment, TASKS, Task};
use self::world::World;

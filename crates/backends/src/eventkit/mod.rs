//! Apple Calendar, through EventKit. Everything but `binding` compiles and is tested on every platform.

#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
mod binding;
mod convert;
mod driver;
mod lookup;
mod permission;
mod reminder_store;
mod reminders;
mod rule;
mod stale_marks;
mod state;
pub mod store;

use std::sync::Arc;
use std::time::Duration;

use ical::extras::SupportedExtras;
use jiff::Timestamp;
use model::{Backend, Capabilities, KindSupport, Result, SourceKind};

pub use self::permission::should_answer_for_itself;
use self::store::EventStore;
use crate::provider::{Mailing, Profile, ProviderBackend};

const PROFILE: Profile = Profile {
    name: "Apple Calendar",
    capabilities: Capabilities {
        kind: SourceKind::EventKit,
        can_write: true,
        writes_directly: false,
        can_repeat_steps: true,
        names_items: true,
        has_accounts: true,
        needs_window: true,
        lists_slowly: false,
        sends_invitations: false,
        can_reply: false,
        knows_private: false,
    },
    needs_own_thread: true,
    mailing: Mailing::PLAIN,
    can_move: |_| false,
    has_usual_reminders: false,
    holds_url: true,
    holds_mark: false,
    holds_floating_times: true,
    holds_end_zone: false,
    makes_conferences: false,
    holds_kind: |_| KindSupport::None,
    holds_tentative: false,
    takes_proposals: false,
    has_directory: false,
    holds_extras: SupportedExtras::NOTHING,
    unseen: Some("any attachments and travel time"),
    tasks: reminders::SUPPORT,
};

/// How long a call waits for the user to answer the system's prompt. The prompt stays up after that.
const PROMPT_WAIT: Duration = Duration::from_secs(15);

/// A back end on any [`EventStore`]. `open` runs on the store's own thread, at the first call.
pub fn over<S: EventStore + 'static>(
    open: impl Fn() -> S + Send + Sync + 'static,
    now: fn() -> Timestamp,
) -> Arc<dyn Backend> {
    Arc::new(ProviderBackend::new(PROFILE, Arc::new(move || Box::new(state::EventKit::new(open(), now)))))
}

/// The Mac's own calendars. With `may_restart`, which is safe only before stdin is read, the process may replace itself
/// so that macOS asks for access in its name.
#[cfg(target_os = "macos")]
pub fn system(may_restart: bool) -> Result<Arc<dyn Backend>> {
    const MARKER: &str = "CALENDAR_MCP_OWN_PERMISSION";
    if may_restart
        && should_answer_for_itself(
            binding::authorization(objc2_event_kit::EKEntityType::Event),
            std::env::var_os(MARKER).is_some(),
        )
    {
        // It returns only if it failed. The host app then stays responsible, and the permission error says what to do.
        tracing::warn!(error = %binding::restart_as_responsible_process(MARKER), "calendar access is asked in the host app's name");
    }
    Ok(over(binding::Store::new, Timestamp::now))
}

#[cfg(not(target_os = "macos"))]
pub fn system(_may_restart: bool) -> Result<Arc<dyn Backend>> {
    Err(model::Error::unsupported(
        "a source of type eventkit works only on macOS. Remove it from this computer's config",
    ))
}

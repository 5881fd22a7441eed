//! Classic Outlook, through late-bound COM. Everything but `binding` compiles and is tested on every platform.

mod appointment;
pub mod automation;
#[cfg(windows)]
#[allow(unsafe_code)]
mod binding;
mod connection;
mod custom_zone;
mod directory;
mod driver;
mod folder_ids;
mod folders;
mod formatting;
mod listing;
mod outbox;
mod pattern;
mod people;
mod search;
mod series;
mod state;
mod table;
mod task;
mod task_folders;

use std::sync::Arc;

use ical::extras::SupportedExtras;
use model::{Backend, Capabilities, EventKind, KindSupport, Result, SourceKind};

use self::automation::{Host, Installation};
use crate::provider::{Mailing, Profile, ProviderBackend};

const PROFILE: Profile = Profile {
    name: "Outlook",
    capabilities: Capabilities {
        kind: SourceKind::Outlook,
        can_write: true,
        writes_directly: false,
        can_repeat_steps: true,
        names_items: true,
        has_accounts: true,
        needs_window: true,
        lists_slowly: true,
        sends_invitations: true,
        can_reply: true,
        knows_private: true,
    },
    needs_own_thread: true,
    mailing: Mailing::PLAIN,
    can_move: |_| false,
    has_usual_reminders: false,
    holds_url: false,
    holds_mark: false,
    holds_floating_times: false,
    holds_end_zone: true,
    makes_conferences: false,
    holds_kind: |kind| if kind == EventKind::Focus { KindSupport::None } else { KindSupport::Full },
    holds_tentative: true,
    takes_proposals: false,
    has_directory: true,
    holds_extras: SupportedExtras {
        categories_without: Some(&appointment::LIST_SEPARATORS),
        show_as: true,
        ..SupportedExtras::NOTHING
    },
    unseen: None,
    tasks: task::SUPPORT,
};

/// A back end on any [`Host`]. `open` runs on the thread that makes every call.
pub fn over<H: Host + 'static>(open: impl Fn() -> H + Send + Sync + 'static) -> Arc<dyn Backend> {
    Arc::new(ProviderBackend::new(PROFILE, Arc::new(move || Box::new(state::Outlook::new(open())))))
}

#[cfg(windows)]
pub fn system() -> Result<Arc<dyn Backend>> {
    Ok(over(binding::Com::new))
}

#[cfg(not(windows))]
pub fn system() -> Result<Arc<dyn Backend>> {
    Err(model::Error::unsupported(
        "a source of type outlook works only on Windows. Remove it from this computer's config",
    ))
}

fn installation() -> Installation {
    #[cfg(windows)]
    return binding::installation();
    #[cfg(not(windows))]
    Installation::default()
}

/// Whether classic Outlook is the one that the user works with. It is not started.
pub fn is_installed() -> bool {
    installation().obstacle().is_none()
}

/// Why there is no Outlook to talk to, and what to use instead.
pub fn absence() -> String {
    installation().obstacle().unwrap_or_default()
}

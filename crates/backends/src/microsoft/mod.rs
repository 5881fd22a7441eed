//! Microsoft 365 and Outlook.com, through Microsoft Graph.

mod batch;
mod calendars;
mod client;
mod custom_zone;
mod directory;
mod driver;
pub(crate) mod event;
mod listing;
mod notes;
mod recurrence;
mod series;
pub mod sign_in;
mod task;
mod todo;
mod wire;

use std::sync::Arc;

use ical::extras::SupportedExtras;
use jiff::tz::TimeZone;
use model::{Backend, Capabilities, EventKind, KindSupport, SourceKind};

use crate::net::api::{Api, Connection, Dialect, Page, Refusal};
use crate::net::{Client, Request};
use crate::provider::{Mailing, Profile, ProviderBackend};

const PROFILE: Profile = Profile {
    name: "Microsoft 365",
    capabilities: Capabilities {
        kind: SourceKind::Microsoft,
        can_write: true,
        writes_directly: false,
        can_repeat_steps: false,
        names_items: true,
        has_accounts: false,
        needs_window: true,
        lists_slowly: false,
        sends_invitations: true,
        can_reply: true,
        knows_private: true,
    },
    needs_own_thread: false,
    mailing: Mailing { for_removed_invitations: true, wants_replies: event::wants_replies, ..Mailing::PLAIN },
    can_move: |_| false,
    has_usual_reminders: true,
    holds_url: false,
    holds_mark: false,
    holds_floating_times: false,
    holds_end_zone: true,
    makes_conferences: true,
    holds_kind: |kind| if kind == EventKind::Focus { KindSupport::None } else { KindSupport::Full },
    holds_tentative: true,
    takes_proposals: true,
    has_directory: true,
    holds_extras: SupportedExtras {
        categories_without: Some(&[]),
        formatted_notes: true,
        settings: Some(&event::SETTINGS),
        ..SupportedExtras::NOTHING
    },
    unseen: None,
    tasks: task::SUPPORT,
};

const DIALECT: Dialect =
    Dialect { items: "value", page, refusal, witness: &["me", "calendars"], batching: batch::BATCHING };

fn page(first: &Request, page: serde_json::Value) -> Option<Page> {
    let wire::Page { value, next_link, .. } = serde_json::from_value(page).ok()?;
    let next = next_link.map(|link| client::linked(first, &link)).transpose().ok()?;
    Some(Page { items: value?, next })
}

fn refusal(body: &[u8]) -> Refusal {
    let error = serde_json::from_slice::<wire::Failure>(body).unwrap_or_default().error;
    let advice = " If someone else shares this calendar, the user can allow that by running \
        `calendar-mcp-server account login NAME --allow shared` in a terminal";
    let advice = if error.code == "ErrorAccessDenied" { advice } else { "" };
    Refusal { message: format!("{:.200}{advice}", error.message), reason: error.code }
}

pub fn over(client: Client, users_zone: TimeZone) -> Arc<dyn Backend> {
    let (connection, known) = (Connection::new(client, &DIALECT), Arc::default());
    let driver =
        move || Box::new(client::Graph::new(Api::new(connection.clone()), Arc::clone(&known), users_zone.clone())) as _;
    Arc::new(ProviderBackend::new(PROFILE, Arc::new(driver)))
}

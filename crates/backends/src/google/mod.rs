//! Google Calendar, through its API v3.

mod batch;
mod calendars;
mod client;
mod directory;
mod driver;
mod event;
mod kinds;
mod listing;
mod notes;
mod palette;
mod series;
pub(crate) mod settings;
pub mod sign_in;
mod tasks;
mod wire;

use std::sync::Arc;

use ical::extras::{Conference, SupportedExtras};
use model::{Backend, Capabilities, EventKind, KindSupport, SourceKind};

use crate::net::api::{Api, Connection, Dialect, Page, Refusal};
use crate::net::{Client, Request, Response};
use crate::provider::{Mailing, Profile, ProviderBackend};

const PROFILE: Profile = Profile {
    name: "Google Calendar",
    capabilities: Capabilities {
        kind: SourceKind::Google,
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
    mailing: Mailing {
        for_personal_changes: false,
        lets_guests_edit: event::lets_guests_edit,
        declines_overlaps: kinds::declines_overlaps,
        ..Mailing::PLAIN
    },
    can_move: |series| event::can_move(&series.main),
    has_usual_reminders: true,
    holds_url: true,
    holds_mark: true,
    holds_floating_times: false,
    holds_end_zone: true,
    makes_conferences: true,
    holds_kind: |kind| if kind == EventKind::WorkingLocation { KindSupport::Full } else { KindSupport::Timed },
    holds_tentative: true,
    takes_proposals: false,
    has_directory: true,
    holds_extras: SupportedExtras {
        settings: Some(&settings::MAP),
        conference: Some(Conference::Meet),
        formatted_notes: true,
        ..SupportedExtras::NOTHING
    },
    unseen: None,
    tasks: tasks::SUPPORT,
};

const DIALECT: Dialect =
    Dialect { items: "items", page, refusal, witness: &["users", "me", "calendarList"], batching: batch::BATCHING };

/// The kinds of object that are pages. Google may leave an empty list out of one.
const PAGES: [&str; 4] = ["calendar#events", "calendar#calendarList", "tasks#tasks", "tasks#taskLists"];

fn page(first: &Request, page: serde_json::Value) -> Option<Page> {
    let wire::Page { kind, items, next_page_token, .. } = serde_json::from_value(page).ok()?;
    let items = items.or_else(|| PAGES.contains(&&*kind).then(Vec::new))?;
    Some(Page { items, next: next_page_token.map(|token| first.clone().query("pageToken", &token)) })
}

fn refusal(body: &[u8]) -> Refusal {
    let error = serde_json::from_slice::<wire::Failure>(body).unwrap_or_default().error;
    Refusal { reason: error.errors.into_iter().next().unwrap_or_default().reason, message: error.message }
}

/// For tasks, `quotaExceeded` follows a burst and soon passes. For events it lasts for hours.
fn is_throttled(response: &Response) -> bool {
    response.status == 403
        && match &*refusal(&response.body).reason {
            "rateLimitExceeded" | "userRateLimitExceeded" => true,
            "quotaExceeded" => response.url.path().starts_with("/tasks/"),
            _ => false,
        }
}

pub fn over(client: Client) -> Arc<dyn Backend> {
    let (connection, known) = (Connection::new(client.throttled_when(is_throttled), &DIALECT), Arc::default());
    let driver = move || Box::new(client::Google::new(Api::new(connection.clone()), Arc::clone(&known))) as _;
    Arc::new(ProviderBackend::new(PROFILE, Arc::new(driver)))
}

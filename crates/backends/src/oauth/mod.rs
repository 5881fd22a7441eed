//! Signing in with OAuth, and staying signed in. Each provider describes itself in an [`App`].

mod app;
mod loopback;
mod permission;
mod session;
mod sign_in;

pub use self::app::{App, Habits};
pub use self::permission::Permission;
pub use self::session::{Session, Tokens};
pub use self::sign_in::{Grant, Invitation, Method};

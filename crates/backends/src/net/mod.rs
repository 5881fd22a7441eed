//! What every source on the network shares: addresses, secrets, and one HTTP client.

pub mod address;
pub(crate) mod api;
mod client;
pub(crate) mod json;
mod message;
mod password;
mod recent;
mod secret;
mod transport;

pub use self::client::{Auth, Client, Written};
pub use self::message::{Request, Response};
pub use self::password::Password;
pub use self::secret::Secret;

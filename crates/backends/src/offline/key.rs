//! The key of the copies, which is in the keychain. Nobody is ever asked to unlock that for its sake.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use chacha20poly1305::aead::OsRng;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use data_encoding::HEXLOWER;
use model::{RequestContext, SideThread};

use crate::lock;
use crate::net::Secret;

const ENTRY: &str = "copy-key";
/// A keychain that shows a question holds up no call for longer, and only the first.
const PATIENCE: Duration = Duration::from_secs(2);

static CIPHER: OnceLock<Arc<XChaCha20Poly1305>> = OnceLock::new();
static WAS_ASKED_FOR: Mutex<bool> = Mutex::new(false);

/// `None` where the keychain is missing or was locked when it was first needed.
pub fn cipher() -> Option<Arc<XChaCha20Poly1305>> {
    let mut was_asked_for = lock(&WAS_ASKED_FOR);
    if !std::mem::replace(&mut *was_asked_for, true) {
        let fetch = || Ok(fetch().map(|cipher| CIPHER.get_or_init(|| cipher.into())).is_some());
        let is_there = RequestContext::default().run(|| SideThread::start(fetch).waiting_at_most(PATIENCE).wait());
        tracing::debug!(is_there = is_there.unwrap_or(false), "the key of the copies was asked for");
    }
    CIPHER.get().cloned()
}

fn fetch() -> Option<XChaCha20Poly1305> {
    is_unlocked().then_some(())?;
    let entry = Secret::Keychain(ENTRY.to_owned());
    let stored = match entry.find().ok()? {
        Some(stored) => stored,
        None => {
            entry.store(&HEXLOWER.encode(&XChaCha20Poly1305::generate_key(OsRng))).ok()?;
            // Another process may have stored its own meanwhile.
            entry.find().ok()??
        }
    };
    XChaCha20Poly1305::new_from_slice(&HEXLOWER.decode(stored.as_bytes()).ok()?).ok()
}

/// The library would have the desktop ask for a password.
#[cfg(target_os = "linux")]
fn is_unlocked() -> bool {
    let is_locked = || {
        let (bus, path) = (zbus::blocking::Connection::session()?, "/org/freedesktop/secrets/aliases/default");
        let property = ("org.freedesktop.Secret.Collection", "Locked");
        let interface = Some("org.freedesktop.DBus.Properties");
        let answer = bus.call_method(Some("org.freedesktop.secrets"), path, interface, "Get", &property)?;
        Ok::<_, zbus::Error>(bool::try_from(answer.body().deserialize::<zbus::zvariant::OwnedValue>()?)?)
    };
    matches!(is_locked(), Ok(false))
}

#[cfg(not(target_os = "linux"))]
fn is_unlocked() -> bool {
    true
}

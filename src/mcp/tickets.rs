//! How a browser gets in. An address can be seen in the list of processes, so what it holds works only once.

use std::io;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use model::lock;
use subtle::ConstantTimeEq;

use super::token;

#[derive(Default)]
pub struct Tickets(Mutex<Vec<(String, Option<Instant>)>>);

impl Tickets {
    pub fn issue(&self, lifetime: Option<Duration>) -> io::Result<String> {
        let ticket = token::random()?;
        lock(&self.0).push((ticket.clone(), lifetime.map(|lifetime| Instant::now() + lifetime)));
        Ok(ticket)
    }

    /// Returns whether it was good. Afterwards it is not.
    pub fn redeem(&self, shown: &str) -> bool {
        let mut all = lock(&self.0);
        all.retain(|(_, lapses)| lapses.is_none_or(|at| Instant::now() < at));
        let found = all.iter().position(|(ticket, _)| ticket.as_bytes().ct_eq(shown.as_bytes()).into());
        found.map(|index| all.remove(index)).is_some()
    }
}

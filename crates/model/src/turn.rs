//! The order of a server's calls. A call sees every earlier write, yet waits only for those to the sources it uses.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::limits::POLL;
use crate::{Result, lock};

/// A write lets earlier reads finish, unless they have been held up for this long.
const READ_PRECEDENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct Queue {
    /// The last number given out, and the calls that are not over.
    calls: Mutex<(u64, BTreeMap<u64, Call>)>,
    changed: Condvar,
}

#[derive(Debug)]
struct Call {
    writes: bool,
    arrived: Instant,
    /// The identities of the sources that it may use. `None` until that is known.
    sources: Option<Vec<String>>,
}

/// One call's place in the queue.
#[derive(Clone, Debug)]
pub struct Turn {
    queue: Arc<Queue>,
    number: u64,
    writes: bool,
}

impl Queue {
    pub fn join(self: &Arc<Self>, writes: bool) -> Turn {
        let (last, calls) = &mut *lock(&self.calls);
        *last += 1;
        calls.insert(*last, Call { writes, arrived: Instant::now(), sources: None });
        Turn { queue: self.clone(), number: *last, writes }
    }
}

impl Turn {
    /// Stops waiting when `check` fails.
    pub(crate) fn wait_at(&self, source: Option<&str>, check: impl Fn() -> Result<()>) -> Result<()> {
        let stands_before = |call: &Call| {
            let shares = |own: &Vec<String>| own.iter().any(|own| source.is_none_or(|source| own == source));
            call.sources.as_ref().is_none_or(shares)
                && (call.writes || (self.writes && call.arrived.elapsed() < READ_PRECEDENCE))
        };
        let mut calls = lock(&self.queue.calls);
        while calls.1.range(..self.number).any(|(_, call)| stands_before(call)) {
            check()?;
            calls = self.queue.changed.wait_timeout(calls, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(())
    }

    /// Declares that this call uses only `sources`, so that later calls need not wait for it at any other.
    pub fn keep_only(&self, sources: Vec<String>) {
        if let Some(call) = lock(&self.queue.calls).1.get_mut(&self.number) {
            call.sources = Some(sources);
        }
        self.queue.changed.notify_all();
    }

    pub fn end(&self) {
        lock(&self.queue.calls).1.remove(&self.number);
        self.queue.changed.notify_all();
    }
}

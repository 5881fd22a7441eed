//! A held lock on some sources.

use std::fs::File;
use std::io;

/// The length of a source's lock file counts, modulo this number, how often the lock was taken or released. The length
/// is used because, unlike the content, it can be read while another process holds the lock.
const GENERATIONS: u64 = 512;

pub struct Lock {
    pub(super) sources: Vec<(String, File)>,
    pub(super) _shared: File,
}

/// Differs from an earlier one if someone has written to the source in between.
#[derive(PartialEq, Eq)]
pub struct Generation(pub(super) u64);

impl Generation {
    /// The generation to expect after taking the lock, if nobody else has taken it in between.
    pub fn once_locked(&self) -> Self {
        Self((self.0 + 1) % GENERATIONS)
    }
}

impl Lock {
    pub fn covers(&self, sources: &[&str]) -> bool {
        sources.iter().all(|source| self.sources.iter().any(|(own, _)| own == source))
    }

    pub(super) fn count(&self) -> io::Result<()> {
        self.sources.iter().try_for_each(|(_, file)| file.set_len(Generation(file.metadata()?.len()).once_locked().0))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Err(error) = self.count() {
            tracing::warn!(%error, "the journal's lock could not be marked as used");
        }
    }
}

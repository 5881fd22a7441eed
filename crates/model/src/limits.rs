//! How long to wait. Tests and benchmarks shorten these times, so as not to sit them out.

use std::sync::OnceLock;
use std::time::Duration;

/// How long one source may take to answer.
pub const SOURCE: Limit = Limit::seconds(20);

static SCALES: OnceLock<Scales> = OnceLock::new();

/// Factors for the two kinds of waiting.
#[derive(Clone, Copy)]
pub struct Scales {
    pub limits: f32,
    pub pauses: f32,
}

impl Scales {
    /// Takes effect for the whole process. Only the first call counts.
    pub fn set(self) {
        SCALES.get_or_init(|| self);
    }
}

/// A time after which something is given up.
#[derive(Clone, Copy)]
pub struct Limit(Duration);

impl Limit {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub fn get(self) -> Duration {
        SCALES.get().map_or(self.0, |scales| self.0.mul_f32(scales.limits))
    }
}

/// A wait between two tries.
pub fn pause(milliseconds: u64) -> Duration {
    let usual = Duration::from_millis(milliseconds);
    SCALES.get().map_or(usual, |scales| usual.mul_f32(scales.pauses))
}

/// How soon a waiting thread notices a cancellation.
pub const POLL: Duration = Duration::from_millis(50);

//! What the files beside this one need in order to settle a change that did not run to its end.

use jiff::Timestamp;
use model::{Backend, Result};

use super::files::Journal;
use crate::settings::{Clock, Settings};
use crate::sources::Sources;

pub struct Recovery<'a> {
    pub journal: &'a Journal,
    pub sources: &'a Sources,
    pub settings: &'a Settings,
    pub clock: &'a Clock,
}

impl Recovery<'_> {
    pub(super) fn backend(&self, identity: &str) -> Result<&dyn Backend> {
        self.sources.backend(identity)
    }

    pub(super) fn now(&self) -> Timestamp {
        (self.clock)()
    }
}

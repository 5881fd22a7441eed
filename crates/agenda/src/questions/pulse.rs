//! Whether anything may have changed, as far as can be told without asking a server.

use std::hash::{DefaultHasher, Hash, Hasher};

use model::{Backend, Result, Window};

use super::Questions;
use crate::journal::Stage;

impl Questions<'_> {
    /// Differs after a write by any of this program's processes, after a change to the access rules, and after a change
    /// within `window` to a calendar on this computer. Hidden calendars count too, so no client may get it.
    pub fn pulse(&self, window: &Window) -> u64 {
        let (mut state, settings) = (DefaultHasher::new(), &self.settings);
        (&settings.access, settings.hide_private, settings.read_only).hash(&mut state);
        self.shared.journal.ids(Stage::Done).ok().and_then(|ids| ids.first().map(ToString::to_string)).hash(&mut state);
        for source in self.sources {
            let capabilities = source.backend.capabilities();
            let is_here = capabilities.writes_directly || capabilities.kind.is_system();
            // The list that follows a change says what is wrong with a source.
            let has_failed = is_here && feel(&*source.backend, window, &mut state).is_err();
            (&source.identity, has_failed).hash(&mut state);
        }
        state.finish()
    }
}

fn feel(backend: &dyn Backend, window: &Window, state: &mut DefaultHasher) -> Result<()> {
    for calendar in backend.calendars()? {
        (&calendar.name, &calendar.color, backend.landmark(&calendar.id)).hash(state);
        if calendar.holds.events() {
            let listed = backend.occurrences(&calendar.id, window)?.occurrences;
            let each =
                listed.iter().map(|it| (it.times.instants(window.zone()), &it.summary.title, &it.summary.location));
            let mut seen: Vec<_> = each.collect();
            seen.sort_unstable();
            seen.hash(state);
        }
    }
    Ok(())
}

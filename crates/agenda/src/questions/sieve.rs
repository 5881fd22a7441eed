//! The filters that no source can apply: those about times of day, other events and who the user is.

use std::collections::HashSet;
use std::sync::Arc;

use model::{Error, EventKind, KindSupport, Result};

use super::overlaps::Taken;
use super::search::{Matches, SearchRequest};
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::gate::Entry;
use crate::times::windows::covering;
use crate::times::working_hours::TimeOfDay;

/// How many of the events that one overlaps are kept.
const MAX_OVERLAPS: usize = 10;
/// Each takes a request to a provider.
const MAX_LOOKED_UP: usize = 50;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sieve {
    pub overlaps: Option<bool>,
    /// Only the extra copies.
    pub duplicates: bool,
    /// All-day events have no time of day, and match neither of these.
    pub starts_from: Option<TimeOfDay>,
    pub starts_before: Option<TimeOfDay>,
}

impl Sieve {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn judges_each_occurrence(&self) -> bool {
        self.overlaps.is_some() || self.starts_from.or(self.starts_before).is_some()
    }

    /// A range that ends before it begins runs through midnight.
    fn admits(&self, start: TimeOfDay) -> bool {
        let (is_late, is_early) =
            (self.starts_from.is_none_or(|it| start >= it), self.starts_before.is_none_or(|it| start < it));
        match self.starts_from.zip(self.starts_before) {
            Some((from, before)) if from > before => is_late || is_early,
            _ => is_late && is_early,
        }
    }
}

impl<'a> Catalog<'a> {
    /// Keeps the matches that pass, and adds to each what the filter has found out.
    pub(super) fn sift(
        &self,
        matches: &mut Matches,
        request: &SearchRequest,
        selected: &[&VisibleCalendar<'a>],
    ) -> Result<()> {
        let (sieve, viewer) = (&request.sieve, &self.settings.zone);
        if sieve.starts_from.or(sieve.starts_before).is_some() {
            let start = |entry: &Entry| TimeOfDay::of(viewer.to_datetime(entry.times.instants(viewer).0).time());
            matches.entries.retain(|entry| !entry.times.is_all_day() && sieve.admits(start(entry)));
        }
        if request.filter.awaits_replies {
            self.keep_unanswered(matches)?;
        }
        if sieve.duplicates {
            matches.entries = self.extra_copies(std::mem::take(&mut matches.entries), &mut matches.warnings)?;
        }
        if let Some(wanted) = sieve.overlaps {
            self.find_overlaps(matches)?;
            matches.entries.retain(|entry| entry.overlaps == wanted);
        }
        if request.filter.is_about_replies() {
            let what = if request.filter.needs_reply { "invitations" } else { "own meetings" };
            matches.warnings.extend(self.warning_of_unknown_user(selected, what));
        }
        matches.warnings.extend(request.filter.kind.and_then(|kind| warning_of_unknown_kind(selected, kind)));
        Ok(())
    }

    /// The user's own meetings that a guest has not answered.
    fn keep_unanswered(&self, matches: &mut Matches) -> Result<()> {
        let mut looked_up = 0;
        for entry in &mut matches.entries {
            let Some((brief, id)) = entry.brief.as_mut().zip(entry.id.as_ref()) else { continue };
            // Some providers' lists have the guests without their replies.
            if entry.inner.id.near.is_some()
                && brief.details.attendees.iter().all(|it| it.reply.is_none() && !it.person.address.contains('@'))
            {
                looked_up += 1;
                if looked_up > MAX_LOOKED_UP {
                    return Err(Error::invalid(
                        "there are too many meetings to look up their replies. Give fewer days",
                    ));
                }
                brief.details = Arc::new(self.resolve(id)?.2.details);
            }
            let details = &brief.details;
            let is_users = details.organizer.as_ref().is_none_or(|host| self.is_user(host, details));
            brief.awaiting =
                details.silent_guests().filter(|it| is_users && !self.is_user(it, details)).cloned().collect();
        }
        matches.entries.retain(|entry| entry.brief.as_ref().is_some_and(|it| !it.awaiting.is_empty()));
        Ok(())
    }

    /// As in a list, it uses only what may be seen of the other events.
    fn find_overlaps(&self, matches: &mut Matches) -> Result<()> {
        let viewer = &self.settings.zone;
        let takes_time = |entry: &Entry| {
            entry.inner.seems_to_block && entry.times.instants(viewer).0 < entry.times.instants(viewer).1
        };
        let calendars: Vec<_> = self.calendars.iter().filter(|calendar| !calendar.ignored).collect();
        let (mut others, mut listed) = (Vec::new(), HashSet::new());
        for window in
            covering(matches.entries.iter().filter(|it| takes_time(it)).map(|it| it.times.days(viewer)), viewer)
        {
            let gathered = self.occurrences(&calendars, &window)?;
            others.extend(
                gathered.entries.into_iter().filter(|it| takes_time(it) && listed.insert(it.inner.id)).map(Arc::new),
            );
            for outage in gathered.outages.into_iter().filter(|it| !matches.shortfalls.contains(it)).collect::<Vec<_>>()
            {
                matches.warnings.push(outage.clone());
                matches.shortfalls.push(outage);
            }
        }
        others.sort_by_key(|it| it.times.instants(viewer));
        let taken = Taken::new(others.iter().map(|it| it.times.instants(viewer)));
        for entry in matches.entries.iter_mut().filter(|it| takes_time(it)) {
            // Of an event that two sources hold, the list may have kept the other copy.
            let is_itself = |it: &&Arc<Entry>| match listed.contains(&entry.inner.id) {
                true => it.inner.id == entry.inner.id,
                false => (&it.title, it.times) == (&entry.title, entry.times),
            };
            let during = taken.during(entry.times.instants(viewer)).map(|at| &others[at]).filter(|it| !is_itself(it));
            let during: Vec<_> = during.take(MAX_OVERLAPS).cloned().collect();
            entry.overlaps = !during.is_empty();
            if let Some(brief) = &mut entry.brief {
                brief.overlaps_with = during;
            }
        }
        Ok(())
    }
}

fn warning_of_unknown_kind(calendars: &[&VisibleCalendar<'_>], kind: EventKind) -> Option<String> {
    let blind = calendars.iter().find(|it| it.source.backend.holds_kind(kind) == KindSupport::None)?;
    Some(format!("{} does not mark events as {}, so search its titles instead", blind.source.name, kind.name()))
}

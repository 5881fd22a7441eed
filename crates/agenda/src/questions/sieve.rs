//! The filters that no source can apply: those about times of day, other events and who the user is.

use std::sync::Arc;

use model::{Error, EventKind, KindSupport, Result};

use super::clashes;
use super::search::{Matches, SearchRequest};
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::sighting::Sighting;
use crate::times::working_hours::TimeOfDay;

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
        matches: &mut Matches<'_>,
        request: &SearchRequest,
        selected: &[&VisibleCalendar<'a>],
    ) -> Result<()> {
        let (sieve, viewer) = (&request.sieve, &self.settings.zone);
        if sieve.starts_from.or(sieve.starts_before).is_some() {
            let start = |it: &Sighting<'_>| TimeOfDay::of(viewer.to_datetime(it.times().instants(viewer).0).time());
            matches.sightings.retain(|it| !it.times().is_all_day() && sieve.admits(start(it)));
        }
        if request.filter.awaits_replies {
            self.keep_unanswered(&mut matches.sightings)?;
        }
        if sieve.duplicates {
            self.keep_extra_copies(&mut matches.sightings, &mut matches.warnings)?;
        }
        if let Some(wanted) = sieve.overlaps {
            // Where listing is cheap, a search lists again for the names, and only for its page.
            let blocking = self.blocking_calendars();
            let gaps = self.find_clashes(&mut matches.sightings, &blocking, clashes::is_costly(&blocking))?;
            for gap in gaps.into_iter().filter(|it| !matches.shortfalls.contains(it)).collect::<Vec<_>>() {
                matches.warnings.push(gap.clone());
                matches.shortfalls.push(gap);
            }
            matches.sightings.retain(|it| it.overlaps == wanted);
        }
        if request.filter.is_about_replies() {
            let what = if request.filter.needs_reply { "invitations" } else { "own meetings" };
            matches.warnings.extend(self.warning_of_unknown_user(selected, what));
        }
        matches.warnings.extend(request.filter.kind.and_then(|kind| warning_of_unknown_kind(selected, kind)));
        Ok(())
    }

    /// The user's own meetings that a guest has not answered.
    fn keep_unanswered(&self, matches: &mut Vec<Sighting<'_>>) -> Result<()> {
        let mut looked_up = 0;
        for sighting in matches.iter_mut() {
            let entry = self.entry_of(sighting, &self.settings.zone);
            let Some((brief, id)) = sighting.findings_mut().zip(entry.id.as_ref()) else { continue };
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
        matches.retain(|it| it.findings.as_ref().is_some_and(|it| !it.awaiting.is_empty()));
        Ok(())
    }

    pub(super) fn blocking_calendars(&self) -> Vec<&VisibleCalendar<'a>> {
        self.calendars.iter().filter(|calendar| !calendar.ignored).collect()
    }
}

fn warning_of_unknown_kind(calendars: &[&VisibleCalendar<'_>], kind: EventKind) -> Option<String> {
    let blind = calendars.iter().find(|it| it.source.backend.holds_kind(kind) == KindSupport::None)?;
    Some(format!("{} does not mark events as {}, so search its titles instead", blind.source.name, kind.name()))
}

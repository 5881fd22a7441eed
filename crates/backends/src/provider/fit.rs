//! What a platform can hold of an event, and what a write there would lose.

use super::compare::loses_formatting;
use ical::expand;
use ical::series_data::{Item, SeriesData};
use model::{Error, ErrorKind, KindSupport, Patch, Result, Rule, Uncopyable, When};

use super::driver::Profile;
use super::plan::Planner;
use super::reconcile::{Route, route};

impl Planner<'_> {
    /// Takes out of an incoming event what this platform has no place for, and names it.
    pub fn adapt(&self, series: &mut SeriesData) -> Vec<String> {
        let (Profile { name, capabilities, holds_url, holds_floating_times, holds_extras, .. }, viewer) =
            (self.profile, &self.context.zone);
        let mut lost = std::collections::BTreeSet::new();
        let mut pin = |when: &mut When| {
            if let When::Floating(wall) = *when
                && !holds_floating_times
            {
                *when = When::Zoned(wall, viewer.clone());
                lost.insert("floating times".to_owned());
            }
        };
        series.items_mut().for_each(|item| pin(&mut item.start));
        for mut exception in std::mem::take(&mut series.exceptions).into_values() {
            pin(&mut exception.original);
            series.except(exception.original, exception.item);
        }
        for Item { summary, details, extras, .. } in series.items_mut() {
            // Someone else's meeting would become the user's own, and invite everybody again.
            let people =
                !(details.attendees.is_empty() || capabilities.sends_invitations && details.organizer.is_none());
            let dropped = [
                ("the link", !holds_url && !std::mem::take(&mut details.url).is_empty()),
                ("the private mark", !capabilities.knows_private && std::mem::take(&mut summary.private)),
                ("the attendees", people),
            ];
            lost.extend(dropped.into_iter().filter(|(_, is_dropped)| *is_dropped).map(|(what, _)| what.to_owned()));
            if people {
                details.attendees.clear();
            }
            details.organizer = None;
            lost.extend(extras.keep_only(holds_extras));
        }
        lost.into_iter().map(|what| format!("{what}, which {name} cannot be given")).collect()
    }

    pub fn check_fields(&self, patch: &Patch) -> Result<()> {
        let capabilities = self.profile.capabilities;
        let names_people =
            !patch.add_attendees.is_empty() || !patch.remove_attendees.is_empty() || patch.clear_attendees;
        let held = self.profile.holds_extras;
        let categories = patch.categories.as_deref().unwrap_or_default();
        let is_barred = |name: &String| held.categories_without.is_some_and(|barred| name.contains(barred));
        let unsupported = [
            (
                "color",
                matches!(patch.color, Some(Some(_))) && !held.holds_color(),
                match held.categories_without {
                    Some(_) => "Events there take the colours of their categories, so give categories",
                    None => "Events there have the colour of their calendar, so move them to another",
                },
            ),
            ("categories", !categories.is_empty() && held.categories_without.is_none(), "Leave them out"),
            ("a category with a comma or a semicolon", categories.iter().any(is_barred), "Give it another name"),
            (
                "online_meeting",
                patch.online_meeting && !self.profile.makes_conferences,
                "Put an existing link in the notes",
            ),
            (
                "this kind",
                patch.kind.flatten().is_some_and(|kind| (self.profile.holds_kind)(kind) == KindSupport::None),
                "Leave kind out, and say it in the title",
            ),
            ("status", patch.tentative.is_some() && !self.profile.holds_tentative, "Say it in the title"),
            ("attendees", names_people && !capabilities.sends_invitations, "Invite people in the app itself"),
            ("private", patch.private == Some(true) && !capabilities.knows_private, "Leave it out"),
            (
                "url",
                patch.url.as_ref().is_some_and(|url| !url.is_empty()) && !self.profile.holds_url,
                "Put the link in notes",
            ),
        ];
        match unsupported.into_iter().find(|(_, applies, _)| *applies) {
            Some((field, _, fix)) => {
                Err(Error::unsupported(format!("{field} cannot be set in {}. {fix}", self.profile.name)))
            }
            None => Ok(()),
        }
    }

    pub fn check(&mut self, old: Option<&SeriesData>, new: &SeriesData) -> Result<()> {
        let is_held = |rule: &Rule| {
            old.and_then(|old| old.rule.as_ref()).is_some_and(|old| (old.scale, old.skip) == (rule.scale, rule.skip))
        };
        if let Some(rule) = new.rule.as_ref().filter(|rule| !rule.is_plain() && !is_held(rule)) {
            let offer = expand::offer_single_events(
                rule,
                &new.main.start,
                self.context.zone.to_datetime(self.context.now).date(),
            );
            return Err(self.cannot_hold(Error::unsupported(format!("the recurrence {rule}. {offer}"))));
        }
        self.driver.check(self.calendar, old, new).map_err(|error| self.cannot_hold(error))
    }

    pub fn read(&self, document: &[u8]) -> Result<SeriesData> {
        let mut series = self.profile.read(document, &self.context.zone).map_err(|error| self.cannot_hold(error))?;
        let holds_end_zone = self.profile.holds_end_zone && series.rule.is_none();
        for item in series.items_mut() {
            item.extras.wants_conference &= item.details.meeting_url.is_empty();
            item.details.end_zone.take_if(|_| !holds_end_zone);
        }
        let plain = series.rule.as_ref().filter(|rule| !rule.is_plain());
        series.rule = plain.and_then(|rule| expand::plain_equivalent(rule, &series.main.start)).or(series.rule);
        Ok(series)
    }

    /// As [`read`](Self::read), for a document that `patch` has just been applied to.
    pub fn read_patched(&mut self, document: &[u8], patch: Option<&Patch>, is_new: bool) -> Result<SeriesData> {
        let mut series = self.read(document)?;
        for item in series.items_mut().filter(|_| patch.is_some_and(Patch::sets_a_shade)) {
            self.driver.settle_shade(self.calendar, is_new, item).map_err(|error| self.cannot_hold(error))?;
        }
        if patch.is_some_and(|patch| patch.kind == Some(None)) && series.items().all(|it| it.summary.kind.is_some()) {
            return Err(self.cannot_hold(Error::unsupported("this event without its kind. Create an ordinary one")));
        }
        Ok(series)
    }

    pub fn cannot_hold(&self, error: Error) -> Error {
        if error.kind == ErrorKind::Unsupported {
            Error::unsupported(format!("{} cannot hold {error}", self.profile.name))
        } else {
            error
        }
    }

    /// What a copy of `series` would lack. `here` is whether the copy is made on this platform.
    pub fn lacks_in_a_copy(&self, series: &SeriesData, here: bool) -> Vec<String> {
        let mut lacks: Vec<_> =
            series.items().flat_map(|item| &item.extras.uncopyable).map(|what| what.in_words().to_owned()).collect();
        if series.main.extras.invitation.is_some() {
            lacks.push("its tie to the organizer's meeting".to_owned());
        } else if here
            && !self.profile.capabilities.sends_invitations
            && series.items().any(|item| !item.details.attendees.is_empty())
        {
            lacks.push("its attendees".to_owned());
        }
        lacks.sort();
        lacks.dedup();
        lacks
    }

    pub fn keep_only_what_a_copy_has(&self, series: &mut SeriesData, here: bool) {
        for item in series.items_mut() {
            item.extras.uncopyable.clear();
            let is_invitation = item.extras.invitation.take().is_some();
            if here && (is_invitation || !self.profile.capabilities.sends_invitations) {
                item.details.attendees.clear();
            }
            // They are invited anew.
            item.details.attendees.iter_mut().filter(|_| here).for_each(|attendee| attendee.reply = None);
            if here || !is_invitation {
                item.details.organizer = None;
            }
        }
    }

    /// What the change itself would destroy, and what its undo could not bring back.
    pub fn losses_of_changing(&self, old: &SeriesData, new: Option<&SeriesData>) -> Vec<String> {
        let named =
            |lacks: Vec<String>, why: &str| lacks.into_iter().map(|what| format!("{what}, {why}")).collect::<Vec<_>>();
        let irreversible = "which undo could not restore";
        let Some(new) = new else { return named(self.lacks_in_a_copy(old, true), irreversible) };
        // An occurrence that is made again gets its series' notes as they are.
        let is_inherited = |item: &Item, what| {
            what == Uncopyable::FormattedNotes
                && item.details.notes == old.main.details.notes
                && old.main.extras.uncopyable.contains(&what)
        };
        let of_occurrences = || {
            old.items()
                .skip(1)
                .flat_map(|item| item.extras.uncopyable.iter().filter(move |what| !is_inherited(item, **what)))
                .map(|what| format!("{} in an edited occurrence", what.in_words()))
                .collect()
        };
        let mut losses = match (route(self.driver, old, new), route(self.driver, new, old)) {
            (Route::Rebuild, _) => {
                let lacks = self.lacks_in_a_copy(old, true).into_iter().chain(self.profile.unseen.map(str::to_owned));
                named(lacks.collect(), "since the series has to be made anew for this")
            }
            (_, Route::Rebuild) => named(self.lacks_in_a_copy(old, true), irreversible),
            (Route::Edit, Route::Edit) => Vec::new(),
            _ => named(of_occurrences(), irreversible),
        };
        losses.extend(loses_formatting(old, new).then(|| Uncopyable::NOTES_REPLACED.to_owned()));
        losses
    }
}

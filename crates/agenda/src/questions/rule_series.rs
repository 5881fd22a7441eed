//! Whether a series' matching occurrences are changed one by one, from one on, or all as one.

use std::collections::BTreeSet;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use model::{Error, ErrorKind, ItemKinds, Reply, Result, Scope, SideThread, Slot, Times, Window, zone};

use crate::access::catalog::Catalog;
use crate::access::gate::Entry;
use crate::times::schedule::{Moment, Schedule};
use crate::write::{EventChange, Update};

/// The matches in one series, or one single event.
pub(super) struct SeriesMatches<'c> {
    pub catalog: &'c Catalog<'c>,
    /// In the order of their slots. There is at least one.
    pub entries: Vec<Entry>,
    pub change: EventChange,
    /// The last day on which each occurrence was tested.
    pub horizon: Date,
    /// Whether the filter also means the occurrences after that day.
    pub is_open: bool,
    /// Whether a match depends on the other events, so that the tested ones say nothing about later ones.
    pub depends_on_others: bool,
    pub now: Timestamp,
}

/// What one request is about.
pub(super) struct Run {
    pub entry: Entry,
    pub scope: Option<Scope>,
    pub change: EventChange,
    /// Whether it only gives an edited occurrence its own result, after its series has been changed as one.
    pub is_correction: bool,
}

/// The matches from which on all occurrences match.
struct Tail {
    /// Their first index.
    from: usize,
    /// The index of the one that the request names.
    named: usize,
    scope: Scope,
}

impl SeriesMatches<'_> {
    fn update(&self) -> Option<&Update> {
        if let EventChange::Update(update) = &self.change { Some(update) } else { None }
    }

    fn run(&self, index: usize, scope: Option<Scope>) -> Run {
        Run { entry: self.entries[index].without_brief(), scope, change: self.change.clone(), is_correction: false }
    }

    fn one_by_one(&self, count: usize) -> impl Iterator<Item = Run> {
        (0..count).map(|index| self.run(index, Some(Scope::This)))
    }

    /// `scope` is the one that the caller has asked for.
    pub fn runs(&self, scope: Option<Scope>, warnings: &mut Vec<String>) -> Result<Vec<Run>> {
        let (count, first) = (self.entries.len(), &self.entries[0]);
        match scope {
            _ if !first.repeats => return Ok(vec![self.run(0, None)]),
            None if count == 1 && !self.is_open => return Ok(self.one_by_one(count).collect()),
            _ => {}
        }
        if count > 1 && self.sets_a_time() && scope.is_none_or(|it| it == Scope::This) {
            return Err(self.refusal("would have all its matches on one day. Use shift_minutes, or narrow where"));
        }
        let series = self.series()?;
        if let Some(scope @ (Scope::Following | Scope::All)) = scope {
            self.check_own_texts(series.as_ref(), scope)?;
        }
        let Some(series) = series else {
            warnings.extend(self.is_open.then(|| self.warning_of_the_end()));
            return Ok(scope
                .filter(|it| *it != Scope::This)
                .map_or_else(|| self.one_by_one(count).collect(), |it| vec![self.run(0, Some(it))]));
        };
        let edited: BTreeSet<_> = series.edited_slots().collect();
        let is_edited = |index: &usize| self.entries[*index].inner.id.slot.is_some_and(|slot| edited.contains(&slot));
        let usual = (0..count).find(|index| !is_edited(index));
        let tail = match scope {
            Some(Scope::This) => None,
            Some(Scope::Following) => Some(Tail { from: 0, named: 0, scope: Scope::Following }),
            Some(Scope::All) => Some(Tail { from: 0, named: usual.unwrap_or(0), scope: Scope::All }),
            None => self.tail(&series, &edited),
        };
        let Some(Tail { from, named, scope }) = tail else {
            let is_untested = |slot: &Slot| slot.day(&self.catalog.settings.zone) > self.last_day();
            let may_match_later = usual.is_some() || edited.last().is_some_and(is_untested);
            let reaches_the_end = self.is_open && may_match_later && !self.after_horizon(&series).is_empty();
            warnings.extend(reaches_the_end.then(|| self.warning_of_the_end()));
            return Ok(self.one_by_one(count).collect());
        };
        if self.depends_on_others && !self.after_horizon(&series).is_empty() {
            warnings.push(format!("{:.60?} was checked for overlaps only through {}", first.title, self.horizon));
        }
        let corrections = (from..count)
            .filter(|index| is_edited(index) && *index != named)
            .filter_map(|index| self.correction(index));
        Ok(self.one_by_one(from).chain([self.run(named, Some(scope))]).chain(corrections).collect())
    }

    fn refusal(&self, why: &str) -> Error {
        Error::invalid(format!("nothing was changed, because the series {:.60?} {why}", self.entries[0].title))
    }

    fn sets_a_time(&self) -> bool {
        self.update().is_some_and(|it| it.schedule.start.or(it.schedule.end).is_some() || it.schedule.move_to.is_some())
    }

    /// A scope gives one text to all that it reaches, and only the matches get their own back afterwards.
    fn check_own_texts(&self, series: Option<&ical::Series>, scope: Scope) -> Result<()> {
        let Some(replacement) = self.update().and_then(|it| it.replacement.as_ref()) else { return Ok(()) };
        let matching: Vec<_> = self.entries.iter().filter_map(|entry| entry.inner.id.slot).collect();
        let is_safe = series.is_some_and(|series| {
            let text = |slot: Option<Slot>| {
                let (summary, details) = series.texts_at(slot, &self.catalog.settings.zone)?;
                Some(replacement.field.of(summary, &details).to_owned())
            };
            let edited: BTreeSet<_> = series.edited_slots().collect();
            let named = matching.iter().find(|slot| scope == Scope::All && !edited.contains(slot)).or(matching.first());
            let is_reached = |slot: &&Slot| scope == Scope::All || Some(*slot) > named;
            let unmatched = edited.iter().filter(is_reached).filter(|slot| matching.binary_search(slot).is_err());
            let usual = text(None);
            unmatched.chain(named).all(|slot| text(Some(*slot)) == usual)
        });
        let why = "has occurrences with a text of their own, which replace with this scope would overwrite. \
            Leave scope out; a start_date takes in past occurrences";
        if is_safe { Ok(()) } else { Err(self.refusal(why)) }
    }

    fn warning_of_the_end(&self) -> String {
        format!(
            "{:.60?} is changed one occurrence at a time, and only through {}; an end_date reaches further",
            self.entries[0].title,
            self.last_day()
        )
    }

    /// `None` if the source cannot give it as a whole.
    fn series(&self) -> Result<Option<ical::Series>> {
        let (id, viewer) = (self.entries[0].inner.id, self.catalog.settings.zone.clone());
        let calendar = self.catalog.by_digest(id.calendar, ItemKinds::Events)?;
        let (backend, target) = (calendar.source.backend.clone(), id.locator(&calendar.calendar.id));
        let document = match SideThread::start(move || backend.document(&target, &viewer)).wait() {
            Err(error) if error.kind == ErrorKind::Unsupported => None,
            other => other.map_err(|error| calendar.explain(error))?,
        };
        let series =
            document.map(|bytes| ical::read(&bytes.into(), &[])).transpose()?.and_then(|mut it| it.series.pop());
        // A change to the whole would reach an occurrence that is withheld.
        Ok(series.filter(|series| self.catalog.shows_text(calendar, series.any_private())))
    }

    fn slots(&self, series: &ical::Series, first: Date, last: Date, limit: usize) -> Vec<(Slot, Times)> {
        let viewer = &self.catalog.settings.zone;
        let (instances, _) = series.instances(&Window::new(first, last, viewer.clone()), limit);
        instances.iter().filter_map(|it| Some((it.slot()?, it.times(viewer)))).collect()
    }

    /// The last day that was tested in this series, which may begin after the horizon.
    fn last_day(&self) -> Date {
        self.horizon.max(self.entries[self.entries.len() - 1].times.days(&self.catalog.settings.zone).1)
    }

    fn after_horizon(&self, series: &ical::Series) -> Vec<(Slot, Times)> {
        let (viewer, next) = (&self.catalog.settings.zone, zone::add_days(self.last_day(), 1));
        let mut later = self.slots(series, next, Window::all_time(viewer.clone()).last(), 2);
        later.retain(|(_, times)| times.days(viewer).0 >= next);
        later
    }

    fn tail(&self, series: &ical::Series, edited: &BTreeSet<Slot>) -> Option<Tail> {
        // A time that is given for each would move the whole series instead.
        if self.sets_a_time() {
            return None;
        }
        let viewer = &self.catalog.settings.zone;
        let matching: Vec<_> = self.entries.iter().filter_map(|entry| entry.inner.id.slot).collect();
        let tested = self.slots(series, matching[0].day(viewer), self.last_day(), usize::MAX);
        let unmatched = || {
            let all = tested.iter().map(|(slot, _)| *slot).chain(edited.iter().copied());
            all.filter(|slot| *slot > matching[0] && matching.binary_search(slot).is_err())
        };
        // The later ones match only if those that the rule alone makes have always done so.
        // Accepting an untested one takes nothing away, and one by one it would mail the organizer each time.
        let accepts = matches!(&self.change, EventChange::Respond(it) if it.reply != Reply::Declined);
        let means_later = self.is_open && (accepts || !self.depends_on_others);
        if !self.after_horizon(series).is_empty() && (!means_later || unmatched().any(|slot| !edited.contains(&slot))) {
            return None;
        }
        let last_unmatched = unmatched().max();
        let from = matching.partition_point(|slot| Some(*slot) < last_unmatched);
        let named = (from..matching.len()).find(|index| !edited.contains(&matching[*index]))?;

        let all_time = Window::all_time(viewer.clone());
        let has_earlier = |since: Date, not_ended_by: Timestamp| {
            let earlier = self.slots(series, since, self.last_day(), edited.len() + 3);
            earlier.iter().any(|(slot, times)| *slot < matching[from] && times.instants(viewer).1 > not_ended_by)
        };
        let is_whole = from == 0
            && !has_earlier(all_time.first(), Timestamp::MIN)
            && edited.first().is_none_or(|it| *it >= matching[0]);
        match &self.change {
            _ if is_whole => Some(Tail { from, named, scope: Scope::All }),
            // No reply is for the later occurrences alone. Accepting the past ones too takes nothing away.
            EventChange::Respond(_) => {
                let is_all_ahead = from == 0 && !has_earlier(viewer.to_datetime(self.now).date(), self.now);
                (is_all_ahead && accepts).then_some(Tail { from, named, scope: Scope::All })
            }
            _ if named + 1 == matching.len() && self.after_horizon(series).is_empty() => None,
            _ => Some(Tail { from: named, named, scope: Scope::Following }),
        }
    }

    /// An edited occurrence has a text and a time of its own to start from.
    fn correction(&self, index: usize) -> Option<Run> {
        let Update { schedule, replacement, .. } = self.update()?;
        let moved = match (schedule.shift_minutes, self.entries[index].times) {
            (None, _) => None,
            (Some(minutes), times) if minutes % (24 * 60) == 0 => {
                let move_to = Some(zone::add_days(times.days(&self.catalog.settings.zone).0, minutes / (24 * 60)));
                Some(Schedule { move_to, ..Schedule::default() })
            }
            (Some(minutes), times) => {
                let start =
                    zone::later(times.instants(&self.catalog.settings.zone).0, SignedDuration::from_mins(minutes));
                Some(Schedule { start: Some(Moment::Instant(start)), ..Schedule::default() })
            }
        };
        let own = Update { schedule: moved.unwrap_or_default(), replacement: replacement.clone(), ..Update::default() };
        let change = (!own.is_empty()).then(|| EventChange::Update(own.into()))?;
        Some(Run { change, is_correction: true, ..self.run(index, Some(Scope::This)) })
    }
}

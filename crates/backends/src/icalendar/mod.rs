//! The one back end for every source that keeps iCalendar text, over a small [`Store`] of documents.

mod apply;
mod cache;
mod document;
mod limits;
mod parsed;
mod plan;
mod store;
mod tasks;
mod todo_index;

use std::sync::Arc;

use ical::edit::Editor;
use ical::pieces::Pieces;
use ical::scheduling::{Occasion, Scheduler};
use ical::{Excerpt, Series};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::{
    Backend, Calendar, CalendarId, Capabilities, Context, Delivery, Directory, Error, ErrorKind, Event, ItemKinds,
    Listing, Locator, MAX_OCCURRENCES_PER_SERIES, Occurrence, Origin, Plan, Privacy, Query, Recipient, RequestContext,
    Restyle, Result, SeriesDigest, SideThread, Snapshot, Step, Stored, TaskLists, Warning, Window, WorkingCopy, Write,
};
use rayon::prelude::*;

use self::cache::Cache;
use self::parsed::{ParsedCalendar, StoredSeries};
pub use self::store::{Entry, Identity, Need, Storage, Store, Traits, Version};
use crate::kept_settings::KEPT_SETTINGS;

const NOT_MAILED: &str = "this server mails guests only about their own invitation or a new time, title or place, and \
    not once the last occurrence is over";

pub struct IcalBackend<S> {
    store: Arc<S>,
    /// The user's addresses, as the config has them.
    me: Vec<String>,
    cache: Cache,
}

impl<S: Store> IcalBackend<S> {
    pub fn new(store: S, me: Vec<String>) -> Self {
        Self { store: Arc::new(store), me, cache: Cache::default() }
    }

    /// The user's addresses in this calendar. The server's come first, since it sends invitations from no others.
    fn me(&self, calendar: &CalendarId) -> Vec<String> {
        let Identity { scheduler, is_someone_elses, .. } = self.store.identity(calendar);
        if is_someone_elses && !scheduler.acts_for.is_empty() {
            return scheduler.acts_for;
        }
        [&scheduler.acts_for[..], &scheduler.user, &self.me].concat()
    }

    /// `None` if nobody is ever mailed.
    fn scheduler(&self, calendar: &CalendarId) -> Option<Scheduler> {
        let mut scheduler = self.store.schedules(Some(calendar)).then(|| self.store.identity(calendar).scheduler)?;
        scheduler.user.extend_from_slice(&self.me);
        Some(scheduler)
    }

    /// `step` with its `after` in the form that the server has to be sent.
    fn outgoing(&self, step: Step, occasion: Occasion, context: &Context) -> Result<Step> {
        let is_task = step.after.as_ref().is_some_and(|after| ical::todo::is_in(&after.0));
        let scheduler = self.scheduler(&step.calendar).filter(|_| step.before != step.after && !is_task);
        let Some((scheduler, after)) = scheduler.zip(step.after.as_ref()) else { return Ok(step) };
        let (before, me) = (step.before.as_ref().map(|state| &state.0), self.me(&step.calendar));
        let sent =
            scheduler.outgoing(before, &after.0, occasion, Editor { context, me: &me, settings: &KEPT_SETTINGS })?;
        Ok(Step { after: Some(Snapshot(sent)), ..step })
    }

    /// Whether the server can move the document itself. A copy and a removal would cancel a meeting and invite
    /// everybody again, which only a move to another owner needs.
    fn moves_in_one_piece(&self, from: &CalendarId, to: &CalendarId) -> bool {
        self.store.schedules(Some(from))
            && self.store.relocates()
            && self.store.identity(from).owner == self.store.identity(to).owner
    }

    /// Adds what the store does not know of its calendars.
    fn completed(&self, mut calendars: Vec<Calendar>) -> Result<Vec<Calendar>> {
        calendars.iter_mut().for_each(|calendar| calendar.owners = self.me(&calendar.id));
        if self.store.traits().is_one_document {
            for calendar in &mut calendars {
                for item in self.parsed(&calendar.id, Need::All)?.items() {
                    let contents = item.contents.as_ref().map_err(|error| error.clone().about(&item.name))?;
                    calendar.name = contents.name.clone().unwrap_or(calendar.name.clone());
                    calendar.color = contents.color.as_deref().and_then(Calendar::parse_color);
                }
            }
        }
        Ok(calendars)
    }

    fn parsed(&self, calendar: &CalendarId, need: Need<'_>) -> Result<Arc<ParsedCalendar>> {
        self.cache.current(&self.store, calendar, need, self.me(calendar))
    }

    /// Fails with `late` if the store is on a disk that hangs.
    fn in_time<T: Send + 'static>(
        &self,
        late: ErrorKind,
        work: impl FnOnce(&S) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store.clone();
        if store.traits().is_on_disk { SideThread::start(move || work(&store)).wait_or(late) } else { work(&store) }
    }

    /// What `read` makes of each target's series, where there is one.
    fn look_up<T>(&self, targets: &[Locator], read: impl Fn(&Locator, &Series) -> Option<T>) -> Result<Vec<Option<T>>> {
        let mut answers = Vec::new();
        for neighbours in targets.chunk_by(|a, b| a.calendar == b.calendar) {
            let mut parsed = Arc::<ParsedCalendar>::default();
            for target in neighbours {
                if parsed.find(&target.series).is_none() {
                    parsed = self.parsed(&target.calendar, Need::Series(&target.series))?;
                }
                answers.push(parsed.find(&target.series).and_then(|found| read(target, found.series)));
            }
        }
        Ok(answers)
    }

    /// Gathers `find` over every series, with what there is to say about the ones that it finds.
    fn gather(
        &self,
        calendar: &CalendarId,
        days: &Window,
        find: impl Fn(StoredSeries<'_>) -> Listing + Sync,
    ) -> Result<Listing> {
        let (parsed, context) = (self.parsed(calendar, Need::Days(days))?, RequestContext::current());
        let found =
            parsed.series().filter(|_| context.check().is_ok()).map(&find).reduce(Listing::default, |mut all, more| {
                all.occurrences.extend(more.occurrences);
                all.cut.extend(more.cut);
                all.warnings.extend(more.warnings);
                all
            });
        context.check()?;
        Ok(Listing { warnings: [parsed.warnings(), found.warnings, self.notices(calendar)].concat(), ..found })
    }

    /// They count as private, since a file's name may be an event's title.
    fn notices(&self, calendar: &CalendarId) -> Vec<Warning> {
        self.store.notices(calendar).into_iter().map(|text| Warning { text, private: true }).collect()
    }
}

fn warning(StoredSeries { series, item, .. }: StoredSeries<'_>, doubt: String) -> Warning {
    Warning { text: format!("{}: {doubt}", item.name), private: series.any_private() }
}

impl<S: Store> Backend for IcalBackend<S> {
    fn capabilities(&self) -> Capabilities {
        let Traits { kind, can_write, can_reply, is_on_disk, .. } = self.store.traits();
        Capabilities {
            kind,
            can_write,
            writes_directly: is_on_disk,
            can_repeat_steps: kind.is_system(),
            names_items: false,
            has_accounts: kind.is_system(),
            needs_window: false,
            lists_slowly: false,
            sends_invitations: self.store.schedules(None),
            can_reply,
            knows_private: true,
        }
    }

    fn calendars(&self) -> Result<Vec<Calendar>> {
        self.completed(self.store.calendars()?)
    }

    fn calendars_again(&self) -> Result<Vec<Calendar>> {
        self.completed(self.store.calendars_again()?)
    }

    fn occurrences(&self, calendar: &CalendarId, window: &Window) -> Result<Listing> {
        let nearby = window.widened(1);
        self.gather(calendar, window, |stored| {
            let series = stored.series;
            let (instances, cut) = series.instances(window, MAX_OCCURRENCES_PER_SERIES);
            // In its true zone, an event just outside the window might be inside.
            let concerns_window = |_: &String| series.hides_rival() || !series.instances(&nearby, 1).0.is_empty();
            let doubts = series.doubt().filter(concerns_window).into_iter();
            Listing {
                occurrences: instances.iter().map(|instance| instance.occurrence(calendar, window.zone())).collect(),
                cut: cut.then(|| series.key.clone()).into_iter().collect(),
                warnings: doubts.map(|doubt| warning(stored, doubt)).collect(),
                shortfall: None,
            }
        })
    }

    fn search(&self, calendar: &CalendarId, query: &Query) -> Result<Listing> {
        self.gather(calendar, &query.range, |stored| {
            let (occurrences, is_cut) = stored.series.search(calendar, query);
            let doubts = stored.series.doubt().into_iter();
            Listing {
                warnings: doubts.filter(|_| !occurrences.is_empty()).map(|doubt| warning(stored, doubt)).collect(),
                cut: is_cut.then(|| stored.series.key.clone()).into_iter().collect(),
                occurrences,
                shortfall: None,
            }
        })
    }

    fn get(&self, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        self.look_up(targets, |target, series| Some(series.instance(target.slot)?.event(&target.calendar, viewer)))
    }

    fn privacy(&self, targets: &[Locator], _: &TimeZone) -> Result<Vec<Privacy>> {
        let privacy = |target: &Locator| {
            let parsed = self.parsed(&target.calendar, Need::Series(&target.series))?;
            let of_event = parsed.find(&target.series).map(|found| found.series.is_private_at(target.slot));
            let known = of_event.or_else(|| parsed.todos().find(&target.series).map(|todo| todo.private));
            Ok(known.or_else(|| parsed.may_hide(&target.series).then_some(true)).map_or(Privacy::Gone, Privacy::of))
        };
        targets.iter().map(privacy).collect()
    }

    fn export(&self, calendar: &CalendarId) -> Result<Vec<Vec<u8>>> {
        let bytes_of = |item: &document::ParsedDocument| match &item.contents {
            Ok(contents) if contents.is_cut_off => {
                Err(Error::invalid("it is cut off before its END line. Restore or repair it").about(&item.name))
            }
            Ok(_) => Ok(item.bytes.to_vec()),
            Err(error) => Err(error.clone().about(&item.name)),
        };
        self.parsed(calendar, Need::All)?.items().map(bytes_of).collect()
    }

    fn document(&self, target: &Locator, _: &TimeZone) -> Result<Option<Vec<u8>>> {
        let parsed = self.parsed(&target.calendar, Need::Series(&target.series))?;
        parsed
            .find(&target.series)
            .map_or(Ok(None), |found| ical::transfer::extract(&found.item.bytes, &found.series.key))
    }

    fn directory(&self) -> Option<&dyn Directory> {
        self.store.directory()
    }

    fn tasks(&self) -> &dyn TaskLists {
        self
    }

    fn plan(&self, write: Write<'_>, planned: &WorkingCopy, context: &Context) -> Result<Plan> {
        plan::Planner {
            backend: self,
            planned,
            editor: Editor { context, me: &self.me(write.calendar()), settings: &KEPT_SETTINGS },
        }
        .plan(write)
    }

    fn events_in(&self, state: &Snapshot, targets: &[Locator], viewer: &TimeZone) -> Result<Vec<Option<Event>>> {
        let me = targets.first().map(|target| self.me(&target.calendar)).unwrap_or_default();
        let is_about = |series: &&SeriesDigest| targets.iter().all(|target| target.series == **series);
        let only = targets.first().map(|target| &target.series).filter(is_about);
        let excerpt = only.and_then(|series| Excerpt::by_digest(&state.0, series));
        let contents = ical::read(excerpt.as_ref().map_or(&state.0, |it| &it.bytes), &me)?;
        let all: foldhash::HashMap<_, _> =
            contents.series.iter().map(|it| (it.digest, (it, it.any_private(), it.skipped()))).collect();
        let event = |it: &Locator| {
            let (series, any_private, skipped) = all.get(&it.series)?;
            Some(series.instance(it.slot)?.event_of_series(&it.calendar, viewer, *any_private, skipped.clone()))
        };
        Ok(targets.iter().map(event).collect())
    }

    fn occurrences_in(&self, state: &Snapshot, calendar: &CalendarId, window: &Window) -> Result<Vec<Occurrence>> {
        Ok(ical::read(&state.0, &self.me(calendar))?.occurrences(calendar, window))
    }

    fn restoring(&self, step: Step, context: &Context) -> Result<Step> {
        self.check_harmless(&step)?;
        self.outgoing(step, Occasion::Undo, context)
    }

    fn unseen_loss(&self, step: &Step) -> Option<String> {
        self.hidden_reminders(step)
    }

    fn sends_invitations(&self, calendar: &CalendarId) -> bool {
        self.store.schedules(Some(calendar))
    }

    fn knows_user(&self, calendar: &CalendarId) -> bool {
        !self.me(calendar).is_empty()
    }

    fn can_move(&self, step: &Step) -> bool {
        let is_elsewhere = |origin: &&Origin| origin.calendar != step.calendar;
        step.origin
            .as_ref()
            .filter(is_elsewhere)
            .is_some_and(|origin| self.moves_in_one_piece(&origin.calendar, &step.calendar))
    }

    fn recipients(&self, step: &Step, now: Timestamp) -> Result<Vec<Recipient>> {
        let [before, after] = [&step.before, &step.after].map(|state| state.as_ref().map(|state| &state.0));
        let Some(scheduler) = self.scheduler(&step.calendar) else { return Ok(Vec::new()) };
        Ok([scheduler.recipients(before, after, now)?, tasks::recipients(step, &self.me(&step.calendar))].concat())
    }

    fn deliveries(&self, planned: &Step, stored: &Step, recipients: &[Recipient], now: Timestamp) -> Vec<Delivery> {
        let [before, sent, stored] =
            [&planned.before, &planned.after, &stored.after].map(|it| it.as_ref().map(|it| &it.0));
        let scheduler = self.scheduler(&planned.calendar).unwrap_or_default();
        let passed_over = scheduler.passed_over(before, sent, recipients, now);
        let delivery = |(recipient, recorded): (&Recipient, Delivery)| match passed_over.contains(&recipient.address) {
            true => Delivery::Failed(NOT_MAILED.to_owned()),
            false if scheduler.habits.heeds_one_part => Delivery::Unknown,
            false => recorded,
        };
        recipients.iter().zip(scheduler.deliveries(before, stored, recipients)).map(delivery).collect()
    }

    fn apply(&self, step: &Step) -> Result<Option<Step>> {
        let (planned, scheduler) = (step.clone(), self.scheduler(&step.calendar));
        let stored =
            self.in_time(ErrorKind::OutcomeUnknown, move |store| apply::apply(store, &planned, scheduler.as_ref()));
        self.cache.note_write();
        Ok(Some(stored?).filter(|stored| stored != step))
    }

    fn apply_together(&self, steps: &[&Step]) -> Result<usize> {
        let steps: Vec<_> = steps.iter().copied().cloned().collect();
        let made = self.in_time(ErrorKind::OutcomeUnknown, move |store| store.swap_together(&steps));
        self.cache.note_write();
        made
    }

    fn landmark(&self, calendar: &CalendarId) -> Option<std::time::SystemTime> {
        let calendar = calendar.clone();
        // A disk that fails is reported by the listing that follows.
        self.in_time(ErrorKind::Unavailable, move |store| Ok(store.landmark(&calendar))).ok()?
    }

    fn finish(&self, step: &Step) -> Result<Option<Step>> {
        let Some(after) = step.after.as_ref().filter(|_| self.store.traits().keeps_pieces) else { return Ok(None) };
        let Some(stored) = self.store.read(&step.calendar, &step.item)?.map(Snapshot::from) else { return Ok(None) };
        let before = Pieces::of(step.before.as_ref().map_or(&[], |before| &before.0))?;
        let (now, after) = (Pieces::of(&stored.0)?, Pieces::of(&after.0)?);
        if Some(&stored) == step.before.as_ref() || !now.entries.iter().all(|it| before.holds(it) || after.holds(it)) {
            return Ok(None);
        }
        let rest = Step { before: Some(stored), ..step.clone() };
        Ok(Some(Step { before: step.before.clone(), ..self.apply(&rest)?.unwrap_or(rest) }))
    }

    fn find(&self, step: &Step) -> Result<Vec<Stored>> {
        let (calendar, item) = (step.calendar.clone(), step.item.clone());
        let named = self.in_time(ErrorKind::Unavailable, move |store| store.read(&calendar, &item));
        let named = named.map_err(|error| error.about(&step.item))?;
        let mut found = Vec::from_iter(named.map(|bytes| Stored { item: step.item.clone(), state: bytes.into() }));
        // Look for renamed files and copies. A server holds a UID only once, so there a match by name is enough.
        if found.is_empty() || self.store.traits().is_on_disk {
            for series in step.series.iter().map(|key| key.digest()) {
                let parsed = self.parsed(&step.calendar, Need::Series(&series))?;
                for holder in parsed.holders(&series).chain(parsed.todos().holders(&series)) {
                    if holder.name != step.item && found.iter().all(|known| known.item != holder.name) {
                        found.push(Stored { item: holder.name.clone(), state: Snapshot(holder.bytes.clone()) });
                    }
                }
            }
        }
        Ok(found)
    }

    fn same_content(&self, calendar: &CalendarId, a: &Snapshot, b: &Snapshot) -> bool {
        match self.scheduler(calendar).filter(|_| !ical::todo::is_in(&a.0)) {
            Some(scheduler) => scheduler.same_content(&a.0, &b.0),
            None => ical::transfer::same_content(&a.0, &b.0),
        }
    }

    fn add_calendar(&self, name: &str, beside: Option<&CalendarId>) -> Result<CalendarId> {
        self.store.add_calendar(name, beside, ItemKinds::Events)
    }

    fn restyle_calendar(&self, calendar: &CalendarId, change: &Restyle) -> Result<()> {
        self.store.restyle_calendar(calendar, change)
    }

    fn is_empty(&self, calendar: &CalendarId) -> Result<bool> {
        self.store.is_empty(calendar)
    }

    fn remove_calendar(&self, calendar: &CalendarId) -> Result<()> {
        self.store.remove_calendar(calendar)
    }

    fn tidy(&self, calendar: &CalendarId, steps: &[Step]) -> Result<()> {
        let (calendar, steps) = (calendar.clone(), steps.to_vec());
        self.in_time(ErrorKind::Unavailable, move |store| store.tidy(&calendar, &steps))
    }
}

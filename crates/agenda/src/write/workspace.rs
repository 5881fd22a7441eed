//! Working any number of writes out together, on a working copy of each source. Nothing is changed or locked.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::tz::TimeZone;
use model::{
    Backend, Context, Event, Locator, Patch, Plan, Recipient, Result, SeriesKey, Step, Todo, WorkingCopy, Write,
};
use rayon::prelude::*;

use super::bookings::Booking;
use super::plan_request::Unplaced;
use super::receipt::{Idle, Imported, Undone};
use super::transaction::Consent;
use super::witness::Witness;
use crate::access::catalog::{Catalog, VisibleCalendar};
use crate::access::id::TaskId;
use crate::effects::{Focus, Side};
use crate::journal::{Action, Actor, CalendarStep, Progress, Record, SourceStep};
use crate::links::Home;
use crate::mirrors::Synced;
use crate::preferences::{Preferences, PreferencesStep};
use crate::sources::{LOCAL_ONLY, Source};

const NOTHING_RINGS: &str = "tasks are kept in the built-in folder, on this computer only: nothing will ring there, and \
                             they do not sync to a phone or an account";

/// Whatever says so has these words, so that a reply need not say it again.
pub const NOBODY_IS_MAILED: &str = "nobody is mailed";
/// How many series one warning names.
const MAX_SUBJECTS: usize = 3;

/// The steps of a transaction, and what they need consent for.
pub(super) struct Proposal {
    /// `None` if nothing has to be written.
    pub record: Option<Record>,
    /// Each with whether the caller has agreed to it.
    pub recipients: Vec<(Recipient, bool)>,
    pub losses: Vec<(Loss, bool)>,
}

#[derive(Clone)]
pub(super) struct Loss {
    /// A noun phrase. This is what consent is given for.
    pub what: String,
    /// Follows it where it is told.
    pub aside: String,
}

impl From<String> for Loss {
    fn from(what: String) -> Self {
        Self { what, aside: String::new() }
    }
}

impl Loss {
    /// `advice` is added to the aside.
    pub fn end_of_notes(length: usize, shown: usize, advice: &str) -> Self {
        Self {
            what: "the end of the notes".to_owned(),
            aside: format!(", which have {length} characters of which {shown} are shown{advice}"),
        }
    }
}

/// What is done to one event or task.
struct Part {
    consent: Consent,
    /// An earlier part with which it shares an item, else itself.
    leader: usize,
    has_steps: bool,
    losses: Vec<Loss>,
}

/// An item that a request is about.
#[derive(Default)]
pub(super) struct Named<'c> {
    pub request: usize,
    pub focus: Focus,
    /// How it is reported if no step has an effect on it.
    pub otherwise: Option<(Side<'c>, Idle)>,
    /// Whether the request sets its times or could have, so that its conflicts are of interest.
    pub is_scheduled: bool,
    pub wants_meeting_link: bool,
}

pub(super) struct Workspace<'c> {
    pub catalog: &'c Catalog<'c>,
    pub context: Context,
    pub actor: Actor,
    pub witness: Option<&'c dyn Witness>,
    /// The index of the request that is being worked out.
    pub request: usize,
    pub named: Vec<Named<'c>>,
    pub calendar_steps: Vec<CalendarStep>,
    /// As the requests so far would leave them, if any has touched them.
    pub preferences: Option<Preferences>,
    /// The times that are newly taken.
    pub bookings: Vec<Booking>,
    /// For some warnings and remarks, the titles of the series that they are about.
    pub subjects: HashMap<String, Vec<String>>,
    pub warnings: Vec<String>,
    pub remarks: Vec<String>,
    /// Whether any of the events has other people.
    pub concerns_a_meeting: bool,
    pub proposed_start: Option<jiff::Timestamp>,
    pub imported: Vec<Imported>,
    pub undone: Undone,
    pub undoes_in_part: bool,
    pub undoes_only: Vec<String>,
    /// Each task that changes its list: its id before and after.
    pub moved_tasks: Vec<(TaskId, TaskId)>,
    /// Those that are finished or deleted, and whose blocks have not been seen to yet.
    pub ended_tasks: Vec<(model::SeriesDigest, Consent)>,
    /// To be noted before the steps are made.
    pub homes: Vec<Home>,
    pub unplaced: Vec<Unplaced>,
    pub synced: Synced,
    copies: Vec<(&'c Source, WorkingCopy)>,
    parts: Vec<Part>,
    /// The first part to touch each step, by the indexes of copy and step.
    owners: HashMap<(usize, usize), usize>,
}

impl<'c> Workspace<'c> {
    pub fn new(catalog: &'c Catalog<'c>, context: Context, actor: Actor, witness: Option<&'c dyn Witness>) -> Self {
        let (named, calendar_steps, remarks, imported, undone, parts, owners) = Default::default();
        Self {
            catalog,
            context,
            actor,
            witness,
            request: 0,
            named,
            calendar_steps,
            preferences: None,
            bookings: Vec::new(),
            subjects: HashMap::new(),
            warnings: catalog.notices.clone(),
            remarks,
            concerns_a_meeting: false,
            proposed_start: None,
            imported,
            undone,
            undoes_in_part: false,
            undoes_only: Vec::new(),
            moved_tasks: Vec::new(),
            ended_tasks: Vec::new(),
            homes: Vec::new(),
            unplaced: Vec::new(),
            synced: Synced::default(),
            copies: catalog.answered.iter().map(|source| (*source, WorkingCopy::default())).collect(),
            parts,
            owners,
        }
    }

    fn copy_index(&self, calendar: &VisibleCalendar<'_>) -> usize {
        let is_its_own = |(source, _): &(&Source, _)| std::ptr::eq(*source, calendar.source);
        self.copies.iter().position(is_its_own).expect("a visible calendar's source has answered")
    }

    pub fn copy_of(&self, calendar: &VisibleCalendar<'_>) -> &WorkingCopy {
        &self.copies[self.copy_index(calendar)].1
    }

    /// The steps and losses that follow concern another event or task.
    pub fn begin(&mut self, consent: Consent) {
        self.parts.push(Part { consent, leader: self.parts.len(), has_steps: false, losses: Vec::new() });
    }

    fn part(&mut self) -> &mut Part {
        self.parts.last_mut().expect("a part has begun")
    }

    /// Whether the current part has any step.
    pub fn has_steps(&mut self) -> bool {
        self.part().has_steps
    }

    /// Notes an item of the current request.
    pub fn name(&mut self, named: Named<'c>) {
        self.named.push(Named { request: self.request, ..named });
    }

    /// Whether the actor may learn that an item with this privacy is in the calendar. At a terminal the user may.
    pub fn may_know(&self, calendar: &VisibleCalendar<'_>, private: bool) -> bool {
        self.catalog.shows_text(calendar, private && self.actor != Actor::User)
    }

    pub fn plan(&self, calendar: &VisibleCalendar<'_>, write: Write<'_>) -> Result<Plan> {
        calendar.check_writable()?;
        calendar.source.backend.plan(write, self.copy_of(calendar), &self.context)
    }

    /// Takes the plan's steps, losses and warnings.
    pub fn take(&mut self, calendar: &VisibleCalendar<'_>, plan: &mut Plan) {
        if calendar.source.fallback.is_some() {
            let warning = |step: &Step| match step.before.iter().chain(&step.after).all(|it| ical::todo::is_in(&it.0)) {
                true => step.before.is_none().then_some(NOTHING_RINGS),
                false => Some(LOCAL_ONLY),
            };
            self.warnings.extend(plan.steps.iter().filter_map(warning).map(str::to_owned).take(1));
        }
        self.part().losses.extend(plan.losses.drain(..).map(Loss::from));
        self.warnings.append(&mut plan.warnings);
        plan.steps.drain(..).for_each(|step| self.take_step(calendar, step));
    }

    pub fn take_step(&mut self, calendar: &VisibleCalendar<'_>, step: Step) {
        let (index, part) = (self.copy_index(calendar), self.parts.len() - 1);
        let (copy, mut related) = (&mut self.copies[index].1, Vec::new());
        if step.before.iter().chain(&step.after).any(|state| ical::todo::is_in(&state.0)) {
            for key in &step.series {
                let todo = step.after.as_ref().and_then(|state| ical::todo::find(&state.0, key).ok());
                // A provider needs the parent first, and takes its subtasks with it when it goes.
                let parent = todo.as_ref().and_then(|todo| todo.parent.as_ref());
                related.extend(parent.and_then(|parent| copy.index_of(&step.calendar, &parent.digest())));
                copy.tasks.set(&step.calendar, key.digest(), todo.map(Arc::new));
            }
        }
        related.push(copy.take_in(step));
        for step in related {
            let owner = *self.owners.entry((index, step)).or_insert(part);
            self.join(owner);
        }
        self.part().has_steps = true;
    }

    /// Puts the current part in the group of an `earlier` one, so that their steps are kept or taken back together.
    fn join(&mut self, earlier: usize) {
        let (theirs, own) = (self.group_of(earlier), self.group_of(self.parts.len() - 1));
        self.parts[theirs.max(own)].leader = theirs.min(own);
    }

    /// Readies the steps that take one event back.
    pub fn restoring(
        &self,
        steps: Vec<(&'c VisibleCalendar<'c>, Step)>,
    ) -> Result<Vec<(&'c VisibleCalendar<'c>, Step)>> {
        let mut readied = Vec::new();
        for neighbours in steps.chunk_by(|a, b| std::ptr::eq(a.0.source, b.0.source)) {
            let backend = &*neighbours[0].0.source.backend;
            for (_, step) in with_moves(backend, neighbours.iter().map(|(_, step)| step)) {
                for half in backend.restoring(step, &self.context)?.halves() {
                    let own = neighbours.iter().find(|(calendar, _)| calendar.calendar.id == half.calendar);
                    readied.extend(own.map(|(calendar, _)| (*calendar, half)));
                }
            }
        }
        Ok(readied)
    }

    pub fn lose(&mut self, loss: impl Into<Loss>) {
        self.part().losses.push(loss.into());
    }

    fn group_of(&self, mut part: usize) -> usize {
        while self.parts[part].leader != part {
            part = self.parts[part].leader;
        }
        part
    }

    /// The occurrence as the writes so far would leave it, or `None` if they do not touch its series.
    pub fn planned_event(&self, calendar: &VisibleCalendar<'_>, target: &Locator) -> Option<Result<Option<Event>>> {
        Some(event_in(
            self.copy_of(calendar).of_series(&target.calendar, &target.series)?,
            calendar,
            target,
            &self.context.zone,
        ))
    }

    /// [`planned_event`](Self::planned_event) for each, on all cores if they are many.
    pub fn planned_events<'a>(
        &self,
        targets: impl Iterator<Item = (&'c VisibleCalendar<'c>, &'a Locator)>,
    ) -> Vec<Option<Result<Option<Event>>>> {
        let step = |(calendar, target): (_, &'a Locator)| {
            Some((self.copy_of(calendar).of_series(&target.calendar, &target.series)?, calendar, target))
        };
        let (steps, viewer): (Vec<_>, _) = (targets.map(step).collect(), &self.context.zone);
        let read = |(step, calendar, target)| event_in(step, calendar, target, viewer);
        steps.into_par_iter().with_min_len(64).map(|it| it.map(read)).collect()
    }

    /// A task as the writes so far would leave it, if it may be shown.
    pub fn shown_task(&self, list: &VisibleCalendar<'_>, key: &model::SeriesDigest) -> Result<Option<Arc<Todo>>> {
        let found = self.copy_of(list).tasks.find(list.source.backend.tasks(), &list.calendar.id, key);
        Ok(found.map_err(|error| list.explain(error))?.filter(|todo| self.catalog.shows_text(list, todo.private)))
    }

    /// For naming a parent, which can be done without.
    pub fn parent_task(&self, list: &VisibleCalendar<'_>, key: &SeriesKey) -> Option<Arc<Todo>> {
        self.shown_task(list, &key.digest()).ok()?
    }

    /// Says what the calendar will not do with, or keep of, `patch`.
    pub fn warn_about(&mut self, calendar: &VisibleCalendar<'_>, patch: &Patch, notify: bool) {
        if (notify || !patch.add_attendees.is_empty())
            && !calendar.source.backend.sends_invitations(&calendar.calendar.id)
        {
            self.warnings.push(format!(
                "{} cannot send invitations: attendees are recorded, but {NOBODY_IS_MAILED}",
                calendar.label
            ));
        }
        let texts = [&patch.title, &patch.location, &patch.notes, &patch.append_notes];
        if texts
            .into_iter()
            .flatten()
            .any(|text| text.contains(|c: char| c.is_ascii_control() && !matches!(c, '\n' | '\r' | '\t')))
        {
            self.warnings.push("control characters, which calendars cannot hold, were left out of the text".to_owned());
        }
    }

    pub fn preferences_step(&self) -> Option<PreferencesStep> {
        PreferencesStep::between(self.catalog.preferences().ok()?, self.preferences.as_ref()?)
    }

    /// How many warnings and remarks there are so far.
    pub fn said(&self) -> [usize; 2] {
        [self.warnings.len(), self.remarks.len()]
    }

    /// Notes that what has been said `since` is about this event, if it is a series.
    pub fn said_of(&mut self, event: &Event, since: [usize; 2]) {
        let is_general = |text: &str| text == LOCAL_ONLY || text.contains(NOBODY_IS_MAILED);
        let (title, said) =
            (&event.occurrence.summary.title, self.warnings[since[0]..].iter().chain(&self.remarks[since[1]..]));
        for text in said.filter(|text| event.occurrence.slot.is_some() && !is_general(text) && !text.starts_with('"')) {
            let (titles, title) = (self.subjects.entry(text.clone()).or_default(), format!("{title:.40?}"));
            titles.extend((titles.last() != Some(&title)).then_some(title));
        }
    }

    /// Among several requests, a warning has to say which series it means.
    fn name_subjects(&mut self) {
        for text in self.warnings.iter_mut().chain(&mut self.remarks).filter(|_| self.request > 0) {
            let Some(titles) = self.subjects.get(text) else { continue };
            let more =
                titles.len().checked_sub(MAX_SUBJECTS).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
            *text =
                format!("{}{}: {text}", titles[..titles.len().min(MAX_SUBJECTS)].join(", "), more.unwrap_or_default());
        }
    }

    /// Ends the planning.
    pub fn propose(&mut self, action: Action) -> Result<Proposal> {
        let objects_to_mail: HashSet<_> = (0..self.parts.len())
            .filter(|part| self.parts[*part].has_steps && !self.parts[*part].consent.notify)
            .map(|part| self.group_of(part))
            .collect();
        let (mut steps, mut recipients) = (Vec::new(), Vec::new());
        for (index, (source, copy)) in self.copies.iter().enumerate() {
            for (at, step) in with_moves(&*source.backend, copy.steps().iter()) {
                let group = self.group_of(self.owners[&(index, at)]);
                let people = source.backend.recipients(&step, self.context.now)?;
                recipients.extend(people.into_iter().map(|person| (person, !objects_to_mail.contains(&group))));
                steps.push(SourceStep { source: source.identity.clone(), group, progress: Progress::Planned, step });
            }
        }
        // New items first and removals last, so that stopping anywhere loses nothing.
        steps.sort_by_key(|SourceStep { step, group, .. }| (step.before.is_some(), step.after.is_none(), *group));
        let calendar_steps: Vec<_> =
            self.calendar_steps.iter().filter(|step| step.before != step.after).cloned().collect();

        // Changes that cancel each other out are undone without a step, which the journal still has to say.
        let preferences = self.preferences_step().map(Box::new);
        let is_idle =
            steps.is_empty() && calendar_steps.is_empty() && preferences.is_none() && self.undone.changes.is_empty();
        let record = (!is_idle).then(|| {
            let mut record = Record::new(action, self.context.now, steps);
            let touched = self.copies.iter().flat_map(|(source, copy)| {
                copy.steps().iter().map(|step| (source.identity.clone(), step.calendar.clone()))
            });
            let header = &mut record.header;
            header.calendars = touched.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
            header.undoes = self.undone.changes.iter().map(|(id, _)| id.clone()).collect();
            (header.actor, header.undoes_in_part) = (self.actor, self.undoes_in_part);
            header.undoes_only.clone_from(&self.undoes_only);
            (header.calendar_steps, header.preferences) = (calendar_steps, preferences);
            record
        });

        let mut seen = HashSet::new();
        self.warnings.retain(|warning| seen.insert(warning.clone()));
        self.remarks.retain(|remark| !is_idle && seen.insert(remark.clone()));
        self.name_subjects();
        let is_said = self.warnings.iter().any(|warning| warning.contains(NOBODY_IS_MAILED));
        if self.concerns_a_meeting && !is_idle && recipients.is_empty() && !is_said {
            self.remarks.insert(0, format!("{NOBODY_IS_MAILED} or told about this"));
        }
        let losses = self.parts.iter().filter(|_| !is_idle);
        let losses = losses.flat_map(|part| part.losses.iter().map(|loss| (loss.clone(), part.consent.allow_loss)));
        Ok(Proposal { record, recipients, losses: losses.collect() })
    }
}

/// The steps that change something, with their indexes. An arrival and a departure that the back end can make as one move
/// are that move.
fn with_moves<'s>(backend: &dyn Backend, steps: impl Iterator<Item = &'s Step>) -> Vec<(usize, Step)> {
    let steps: Vec<_> = steps.enumerate().filter(|(_, step)| step.before != step.after).collect();
    let departures: HashMap<_, _> =
        steps.iter().filter(|(_, step)| step.after.is_none()).map(|(at, step)| (&step.series, (*at, *step))).collect();
    let (mut joined, mut absorbed) = (Vec::new(), HashSet::new());
    for (at, step) in &steps {
        let departure =
            departures.get(&step.series).filter(|(from, _)| step.before.is_none() && !absorbed.contains(from));
        match departure.map(|(from, departure)| (*from, Step::moving(step, departure))) {
            Some((from, moving)) if backend.can_move(&moving) => {
                absorbed.insert(from);
                joined.push((*at, moving));
            }
            _ => joined.push((*at, (*step).clone())),
        }
    }
    joined.retain(|(at, _)| !absorbed.contains(at));
    joined
}

fn event_in(step: &Step, calendar: &VisibleCalendar<'_>, target: &Locator, viewer: &TimeZone) -> Result<Option<Event>> {
    let Some(state) = &step.after else { return Ok(None) };
    Ok(calendar.source.backend.events_in(state, std::slice::from_ref(target), viewer)?.pop().flatten())
}

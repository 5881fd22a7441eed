//! Asking sources for their calendars, and waiting only for those that a call needs.

use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::limits::POLL;
use model::{Calendar, Error, ErrorKind, ItemKinds, RequestContext, Result, limits};

use super::need::{Need, Want};
use super::offline;
use crate::access::catalog::{Catalog, Failure, VisibleCalendar};

use crate::access::{Access, AccessRule, Names, normalized};
use crate::settings::Settings;
use crate::sources::{BRIEF_WAIT, Source, Sources};

/// How long a call waits for a source that it does not need, if that source was too slow for an earlier call.
const GLANCE: Duration = Duration::from_millis(100);
/// How long a read waits to hear whether a source that has never answered has a calendar of the same name.
const WAIT_FOR_NAMESAKES: Duration = Duration::from_millis(500);

enum State {
    Unasked,
    /// Behind an earlier call.
    Queued,
    Asked(Instant),
    Answered,
    /// Its copy has answered in its place.
    Copied,
    Failed(Error),
}

enum News {
    Asked,
    Answer(Result<Answer>),
}

struct Answer {
    calendars: Vec<Calendar>,
    /// Where a source lists calendars and task lists separately: the kind that was not asked for, or that failed.
    lacks: Option<ItemKinds>,
    why_no_lists: Option<Error>,
}

/// Asks for the kind of calendars in `holds`. With `also_the_rest` it asks for the other kind too, which may fail
/// without failing the whole answer.
fn ask_source(
    source: &Source,
    holds: ItemKinds,
    may_ask: bool,
    also_the_rest: bool,
    is_repeated: bool,
) -> Result<Answer> {
    let backend = source.backend.clone();
    let whole = |calendars| Answer { calendars, lacks: None, why_no_lists: None };
    if !backend.tasks().keeps_lists_apart() {
        return if is_repeated { backend.calendars_again() } else { backend.calendars() }.map(whole);
    }
    let lists =
        (holds.tasks() || also_the_rest).then(|| model::SideThread::start(move || backend.tasks().lists(may_ask)));
    let calendars = (holds.events() || also_the_rest).then(|| source.backend.calendars());
    match (calendars, lists.map(model::SideThread::wait)) {
        (Some(Ok(calendars)), Some(Ok(lists))) => Ok(whole([calendars, lists].concat())),
        (Some(Ok(calendars)), lists) if holds.events() => {
            Ok(Answer { calendars, lacks: Some(ItemKinds::Tasks), why_no_lists: lists.and_then(Result::err) })
        }
        (Some(Err(error)), _) if holds.events() => Err(error),
        (_, lists) => Ok(Answer { lacks: Some(ItemKinds::Events), ..whole(lists.ok_or_else(Error::internal)??) }),
    }
}

struct Inquiry<'a> {
    source: &'a Source,
    state: State,
    /// Its calendars, hidden ones included: from this call's answer, or else as remembered from its last one.
    calendars: Option<Vec<VisibleCalendar<'a>>>,
    /// The kind of calendars that this call's answer did not cover, and that are only remembered.
    lacks: Option<ItemKinds>,
    why_no_lists: Option<Error>,
}

impl<'a> Inquiry<'a> {
    fn is_open(&self) -> bool {
        !matches!(self.state, State::Answered | State::Copied | State::Failed(_))
    }

    fn has_answered(&self) -> bool {
        matches!(self.state, State::Answered | State::Copied)
    }

    fn has(&self, is_meant: impl Fn(&VisibleCalendar<'a>) -> bool) -> bool {
        self.calendars.iter().flatten().any(|calendar| calendar.access > Access::Hidden && is_meant(calendar))
    }
}

struct Survey<'a, 'n> {
    sources: &'a Sources,
    settings: &'a Settings,
    need: &'n Need,
    holds: ItemKinds,
    inquiries: Vec<Inquiry<'a>>,
    began: Instant,
}

impl Sources {
    pub fn survey<'a>(&'a self, settings: &'a Settings, need: &Need, now: Timestamp) -> Catalog<'a> {
        let inquiries = self.all.iter().map(|source| Inquiry {
            source,
            state: State::Unasked,
            calendars: self.known.recall(&source.identity).map(|known| judge(source, known, settings)),
            lacks: None,
            why_no_lists: None,
        });
        let holds = if settings.tasks { need.holds } else { ItemKinds::Events };
        let mut survey =
            Survey { sources: self, settings, need, holds, inquiries: inquiries.collect(), began: Instant::now() };
        survey.run();
        let from_copies = (0..self.all.len()).filter_map(|index| survey.turn_to_copy(index, now)).collect();
        Catalog { from_copies, ..survey.into_catalog(now) }
    }
}

fn judge<'a>(source: &'a Source, calendars: Vec<Calendar>, settings: &Settings) -> Vec<VisibleCalendar<'a>> {
    calendars.into_iter().map(|calendar| VisibleCalendar::new(source, calendar, settings)).collect()
}

impl<'a> Survey<'a, '_> {
    fn run(&mut self) {
        let (context, (sender, receiver)) = (RequestContext::current(), mpsc::channel());
        while context.check().is_ok() {
            let needed = self.needed();
            if let Some(turn) = context.turn() {
                let used = self.inquiries.iter().zip(&needed).filter(|(_, is_needed)| **is_needed);
                turn.keep_only(used.map(|(inquiry, _)| inquiry.source.identity.clone()).collect());
            }
            let mut wait = None;
            for (index, is_needed) in needed.into_iter().enumerate() {
                let Some(left) = self.time_left(index, is_needed) else { continue };
                if matches!(self.inquiries[index].state, State::Unasked) {
                    self.ask(index, sender.clone());
                }
                if left.is_zero() && is_needed {
                    self.fail(index, Error::no_answer(limits::SOURCE.get()));
                }
                if !left.is_zero() || is_needed {
                    wait = Some(wait.unwrap_or(POLL).min(left));
                }
            }
            let Some(wait) = wait else { break };
            match receiver.recv_timeout(wait) {
                Ok((index, News::Asked)) if self.inquiries[index].is_open() => {
                    self.inquiries[index].state = State::Asked(Instant::now())
                }
                Ok((index, News::Answer(Ok(answer)))) => self.take_in(index, answer),
                Ok((index, News::Answer(Err(error)))) => self.inquiries[index].state = State::Failed(error),
                _ => {}
            }
        }
    }

    /// `None` for a source that is not to be waited for.
    fn time_left(&self, index: usize, is_needed: bool) -> Option<Duration> {
        let inquiry = Some(&self.inquiries[index]).filter(|inquiry| inquiry.is_open())?;
        match inquiry.state {
            State::Asked(at) if is_needed => Some(limits::SOURCE.get().saturating_sub(at.elapsed())),
            _ if is_needed => Some(limits::SOURCE.get()),
            _ => Some(self.patience(index)?.saturating_sub(self.began.elapsed())),
        }
    }

    /// How long to wait for a source that the call does not need. `None` if it is not asked at all.
    fn patience(&self, index: usize) -> Option<Duration> {
        let may_have_namesake = self.inquiries[index].calendars.is_none()
            && self.need.wants.iter().flatten().any(|want| !matches!(want, Want::Source(_)));
        match (self.need.checks_conflicts, may_have_namesake) {
            (false, false) => None,
            _ if self.sources.is_slow[index].load(Ordering::Relaxed) => Some(GLANCE),
            (true, _) => Some(BRIEF_WAIT),
            (false, true) => Some(WAIT_FOR_NAMESAKES),
        }
    }

    /// The question runs to its end even if this call does not wait, so that a slow source is ready for the next one.
    fn ask(&mut self, index: usize, sender: mpsc::Sender<(usize, News)>) {
        let (source, is_slow) = (self.inquiries[index].source.clone(), self.sources.is_slow.clone());
        let (context, holds, may_ask) = (RequestContext::current(), self.holds, self.need.insists_on_tasks);
        let is_repeated = self.need.is_repeated;
        source.offline.iter().filter(|_| self.need.writes).for_each(|offline| offline.copy.before_a_write());
        // A rule that matches nothing so far may be meant for a calendar of the other kind.
        let has_strays = !self.settings.access.strays(self.names()).is_empty();
        let question = move || {
            if context.wait_for_turn(Some(&source.identity)).is_err() {
                return;
            }
            // Nobody may be listening any more, which is no error.
            let (tell, asked) = (|news| drop(sender.send((index, news))), Instant::now());
            tell(News::Asked);
            let ask = || {
                context
                    .shielded()
                    .within(limits::SOURCE.get())
                    .run(|| ask_source(&source, holds, may_ask, has_strays, is_repeated))
            };
            let answer = std::panic::catch_unwind(std::panic::AssertUnwindSafe(ask)).unwrap_or(Err(Error::internal()));
            is_slow[index].store(answer.is_err() && asked.elapsed() > BRIEF_WAIT, Ordering::Relaxed);
            tell(News::Answer(answer));
        };
        self.inquiries[index].state = match std::thread::Builder::new().spawn(question) {
            Ok(_) => State::Queued,
            Err(error) => State::Failed(Error::unavailable(format!("cannot start a thread: {error}"))),
        };
    }

    /// Lets its copy stand in for a source that is out of reach, and returns the warning about that.
    fn turn_to_copy(&mut self, index: usize, now: Timestamp) -> Option<String> {
        let Inquiry { source, state: State::Failed(why), .. } = &self.inquiries[index] else { return None };
        let (source, why) = (*source, why.clone());
        let (all, offline) = (source.copied_calendars(self.settings)?, source.offline.as_ref()?);
        let oldest = all.iter().filter_map(|it| offline.copy.checked_at(&it.id)).min()?;
        let lacks = offline.stand_in.backend.tasks().keeps_lists_apart().then_some(ItemKinds::Tasks);
        if !(self.need.takes_copies && why.is_outage) || lacks == Some(self.holds) {
            return None;
        }
        let lists = self.inquiries[index].calendars.take().into_iter().flatten().map(|known| known.calendar);
        let lists: Vec<_> = lists.filter(|it| Some(it.holds) == lacks).collect();
        self.inquiries[index] = Inquiry {
            source: &offline.stand_in,
            state: State::Copied,
            why_no_lists: lacks.map(|_| why.clone()),
            calendars: Some(judge(&offline.stand_in, [all, lists].concat(), self.settings)),
            lacks,
        };
        Some(offline::warning(&source.name, &why, oldest, now, self.settings))
    }

    fn fail(&mut self, index: usize, error: Error) {
        self.sources.is_slow[index].store(true, Ordering::Relaxed);
        self.inquiries[index].state = State::Failed(error);
    }

    fn take_in(&mut self, index: usize, Answer { mut calendars, lacks, why_no_lists }: Answer) {
        let source = self.inquiries[index].source;
        let remembered = self.inquiries[index].calendars.take().into_iter().flatten().map(|known| known.calendar);
        calendars.extend(remembered.filter(|calendar| Some(calendar.holds) == lacks));
        let rules = &self.settings.access;
        let is_restricted = |calendar: &Calendar| {
            let names = Names::new(calendar.account.as_deref().unwrap_or(&source.name), calendar);
            rules.own_level(&names).is_some_and(|level| level < Access::Write)
        };
        let ignored = &self.settings.free_time_ignores;
        let is_held_in = |account: &str, calendar: &Calendar| {
            let names = Names::new(account, calendar);
            rules.restricts_by_account(&names) || ignored.iter().any(|pattern| names.is_in(&normalized(pattern)))
        };
        let is_of_use_later = self.sources.all.len() > 1
            || !ignored.is_empty()
            || !rules.is_empty()
            || calendars.iter().any(|it| it.default && it.is_listed_first);
        self.sources.known.learn(
            source,
            &mut calendars,
            is_restricted,
            is_held_in,
            is_of_use_later && !self.settings.read_only,
        );
        self.inquiries[index] = Inquiry {
            source,
            state: State::Answered,
            calendars: Some(judge(source, calendars, self.settings)),
            lacks,
            why_no_lists,
        };
    }

    /// For each source, whether it has something that is wanted, or may yet turn out to.
    fn needed(&self) -> Vec<bool> {
        let Some(wants) = &self.need.wants else { return vec![true; self.inquiries.len()] };
        let most_to_wait_for = if self.need.writes { Access::Read } else { Access::Busy };
        let mut is_searching = self.stray_rules().iter().any(|rule| rule.access <= most_to_wait_for);
        let mut needed = vec![false; self.inquiries.len()];
        for want in wants {
            let holders = self.holders(want);
            is_searching |= !holders.contains(&true);
            needed.iter_mut().zip(holders).for_each(|(is_needed, holds)| *is_needed |= holds);
        }
        let may_tell = |inquiry: &Inquiry<'_>| is_searching && !inquiry.has_answered();
        needed.into_iter().zip(&self.inquiries).map(|(holds, inquiry)| holds || may_tell(inquiry)).collect()
    }

    fn holders(&self, want: &Want) -> Vec<bool> {
        let each = |holds: &dyn Fn(&Inquiry<'a>) -> bool| self.inquiries.iter().map(holds).collect::<Vec<_>>();
        match (want, &self.settings.default_calendar) {
            (Want::Named(name), _) | (Want::Default, Some(name)) => {
                let wanted = normalized(name);
                let is_meant =
                    |it: &VisibleCalendar<'_>| it.calendar.holds.shares_with(self.holds) && it.may_be_called(&wanted);
                each(&|inquiry| inquiry.has(is_meant))
            }
            (Want::Calendar(digest), _) => each(&|inquiry| inquiry.has(|calendar| calendar.digest == *digest)),
            (Want::Source(identity), _) => each(&|inquiry| inquiry.source.identity == *identity),
            // The first source's default, else the only writable calendar.
            (Want::Default, None) => {
                let is_writable = |it: &VisibleCalendar<'_>| it.access == Access::Write && it.calendar.holds.events();
                let first = self
                    .inquiries
                    .iter()
                    .position(|inquiry| inquiry.has(|calendar| is_writable(calendar) && calendar.calendar.default));
                let holds = |(index, inquiry): (usize, &Inquiry<'a>)| match (first, &inquiry.calendars) {
                    (_, None) => {
                        inquiry.source.backend.capabilities().can_write && first.is_none_or(|first| index < first)
                    }
                    (Some(first), Some(_)) => index == first,
                    (None, Some(_)) => inquiry.has(is_writable),
                };
                self.inquiries.iter().enumerate().map(holds).collect()
            }
        }
    }

    fn names(&self) -> impl Iterator<Item = &Names> + Clone {
        self.inquiries.iter().flat_map(|inquiry| inquiry.calendars.iter().flatten()).map(|calendar| &calendar.names)
    }

    /// The restricting rules that match no known calendar. A rule is excused if it may be meant for a source that has
    /// not answered, because it names that source's account or a calendar that the source is known to have.
    fn stray_rules(&self) -> Vec<AccessRule> {
        let (answered, silent): (Vec<_>, Vec<_>) = self.inquiries.iter().partition(|inquiry| inquiry.has_answered());
        let is_for_a_silent_source = |rule: &AccessRule| {
            let mut present = answered.iter().flat_map(|inquiry| inquiry.calendars.iter().flatten());
            let may_name = |source: &Source| match source.backend.capabilities().has_accounts {
                true => rule.pattern.contains('/'),
                false => rule.pattern.starts_with(&format!("{}/", normalized(&source.name))),
            };
            !present.any(|calendar| calendar.names.shares_account_with(&rule.pattern))
                && silent.iter().any(|inquiry| may_name(inquiry.source))
        };
        let mut strays = self.settings.access.strays(self.names());
        strays.retain(|rule| !answered.is_empty() && !is_for_a_silent_source(rule));
        strays
    }

    fn into_catalog(mut self, now: Timestamp) -> Catalog<'a> {
        let (settings, needed, strays) = (self.settings, self.needed(), self.stray_rules());
        for index in 0..self.inquiries.len() {
            if let (State::Asked(_), Some(patience)) = (&self.inquiries[index].state, self.patience(index)) {
                self.fail(index, Error::no_answer(patience));
            }
        }
        let all_names: Vec<_> = self.names().cloned().collect();
        let names_an_account = |pattern: &str| all_names.iter().any(|names| names.shares_account_with(pattern));
        let mut catalog = Catalog::new(settings, self.holds, now, self.need.takes_copies);
        let (mut absent, mut with_all_calendars) = (Vec::new(), Vec::new());
        for (Inquiry { source, state, calendars, lacks, why_no_lists }, is_needed) in
            self.inquiries.into_iter().zip(needed)
        {
            catalog.needed.extend(is_needed.then_some(source));
            let unreadable = calendars.iter().flatten().filter(|it| it.access < Access::Read);
            catalog.unreadable.extend(unreadable.map(|it| (it.digest, it.access)));
            let failure = |error| {
                let is_hidden = !source.backend.capabilities().has_accounts
                    && settings.access.most_for_account(&source.name) == Access::Hidden;
                Failure { source, error: (!is_hidden).then_some(error) }
            };
            let error = match state {
                State::Answered | State::Copied => {
                    if matches!(state, State::Answered) {
                        catalog.answered.push(source);
                        with_all_calendars.extend((lacks != Some(ItemKinds::Events)).then_some(source));
                    }
                    catalog
                        .calendars
                        .extend(calendars.into_iter().flatten().filter(|it| Some(it.calendar.holds) != lacks));
                    let is_news = |why: &Error| {
                        self.holds.tasks() && (why.kind != ErrorKind::Refused || self.need.insists_on_tasks)
                    };
                    catalog.failures_of_lists.extend(why_no_lists.filter(is_news).map(failure));
                    continue;
                }
                State::Failed(error) => error,
                _ => Error::unavailable("it is busy with an earlier call"),
            };
            absent.extend(
                calendars.into_iter().flatten().filter(|calendar| !is_needed && calendar.access > Access::Hidden),
            );
            if is_needed || self.need.checks_conflicts {
                catalog.failures.push(failure(error));
            }
        }
        catalog.restrict_in_doubt(strays, names_an_account);
        // A rule that matches nothing may be meant to hide any of them.
        if catalog.check_rules().is_ok() {
            with_all_calendars.into_iter().for_each(|source| catalog.permit_copies(source));
        }
        catalog.give_labels(&absent);
        catalog
    }
}

//! The calendars that exist right now and that the client may know of. Every call starts by making one.

use std::collections::HashMap;

use jiff::Timestamp;
use model::{Calendar, CalendarId, Error, Hint, ItemKinds, Occurrence, Result};

use crate::access::id::{CalendarDigest, calendar_digest};
use crate::access::{Access, AccessRule, Names, normalized};
use crate::links::{Link, Links};
use crate::preferences::Preferences;
use crate::settings::Settings;
use crate::sources::Source;

const NAME_MISSING: &str = "a calendar's name cannot be read at the moment, so the strictest access rule that could be \
    meant for it applies, and events may be missing. In a folder, its displayname file is empty or not downloaded, and \
    the user can fill in or remove that file";

/// A calendar that is not hidden.
pub(crate) struct VisibleCalendar<'a> {
    pub source: &'a Source,
    pub calendar: Calendar,
    pub account: String,
    /// Its name, qualified if another has the same.
    pub label: String,
    pub access: Access,
    pub digest: CalendarDigest,
    /// Whether its events never block or conflict.
    pub ignored: bool,
    pub names: Names,
    /// Whether it is read-only because a `read` rule that matches nothing may be meant for it.
    is_in_doubt: bool,
}

pub(crate) struct Failure<'a> {
    pub source: &'a Source,
    /// `None` if all of the source is hidden.
    pub error: Option<Error>,
}

impl Failure<'_> {
    fn text(&self) -> Option<String> {
        Some(format!("{}: {}", self.source.name, self.error.as_ref()?))
    }
}

pub(crate) struct Catalog<'a> {
    pub settings: &'a Settings,
    pub preferences: Result<Preferences>,
    pub links: Option<&'a Links>,
    /// The kind of calendars that the call is about.
    pub holds: ItemKinds,
    pub calendars: Vec<VisibleCalendar<'a>>,
    /// The hidden calendars. They are kept only so that other lookups, such as busy times, can avoid revealing them.
    pub hidden: Vec<VisibleCalendar<'a>>,
    /// Those that may not be read, also of the sources that were not asked.
    pub unreadable: HashMap<CalendarDigest, Access>,
    pub failures: Vec<Failure<'a>>,
    /// Sources that gave their calendars, but failed to give their task lists.
    pub failures_of_lists: Vec<Failure<'a>>,
    pub stray_rules: Vec<AccessRule>,
    /// About the journal and the access rules.
    pub notices: Vec<String>,
    /// The qualified names of calendars that a rule restricts through an alias. Only `doctor` may show them, since they
    /// may be hidden.
    pub calendars_held_by_alias: Vec<String>,
    pub needed: Vec<&'a Source>,
    pub answered: Vec<&'a Source>,
    pub now: Timestamp,
    /// Whether a source's copy may answer in its place.
    pub takes_copies: bool,
    /// About the sources for which copies stand in.
    pub from_copies: Vec<String>,
}

impl<'a> VisibleCalendar<'a> {
    pub fn new(source: &'a Source, mut calendar: Calendar, settings: &Settings) -> Self {
        if calendar.holds == ItemKinds::Both && !settings.tasks {
            calendar.holds = ItemKinds::Events;
        }
        calendar.writable &= !source.is_read_only;
        let account = calendar.account.clone().unwrap_or_else(|| source.name.clone());
        let names = Names::new(&account, &calendar);
        let most = if calendar.writable && !settings.read_only { Access::Write } else { Access::Read };
        Self {
            source,
            label: calendar.name.clone(),
            access: settings.access.level(&names).min(most),
            digest: calendar_digest(&source.identity, &calendar.id),
            ignored: calendar.is_someone_elses
                || settings
                    .free_time_ignores
                    .iter()
                    .map(|it| normalized(it))
                    .any(|it| names.matches(&it) || names.was_in(&it)),
            calendar,
            account,
            names,
            is_in_doubt: false,
        }
    }

    /// `name` must be [`normalized`]. A label may end in a number.
    pub fn may_be_called(&self, name: &str) -> bool {
        name == self.names.bare
            || name.strip_prefix(&self.names.qualified).is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
    }

    pub fn is_at(&self, source: &str, calendar: &CalendarId) -> bool {
        self.source.identity == source && self.calendar.id == *calendar
    }

    pub fn qualified(&self) -> String {
        format!("{}/{}", self.account, self.calendar.name)
    }

    pub fn check_writable(&self) -> Result<()> {
        match self.access {
            Access::Write => Ok(()),
            _ if !self.calendar.writable => {
                Err(Error::refused(format!("the calendar {:?} is read-only. Choose a writable one", self.label))
                    .hinting(Hint::ListCalendars))
            }
            _ if self.is_in_doubt => Err(Error::refused(format!(
                "one of the user's access rules allows only reading and matches no calendar, so it may be meant for {:?}. \
                 The user can run `calendar-mcp-server doctor` to see which, and correct it",
                self.label
            ))),
            _ => Err(Error::refused(format!(
                "the user's access rules do not allow changes to the calendar {:?}. Only the user can lift that, under [access] in the config",
                self.label
            ))),
        }
    }
}

impl<'a> Catalog<'a> {
    pub fn new(settings: &'a Settings, holds: ItemKinds, now: Timestamp, takes_copies: bool) -> Self {
        let (calendars, failures, stray_rules, notices, calendars_held_by_alias, needed, answered) = Default::default();
        Self {
            settings,
            calendars,
            holds,
            preferences: Ok(Preferences::default()),
            links: None,
            hidden: Vec::new(),
            unreadable: HashMap::new(),
            failures_of_lists: Vec::new(),
            failures,
            stray_rules,
            notices,
            calendars_held_by_alias,
            needed,
            answered,
            now,
            takes_copies,
            from_copies: Vec::new(),
        }
    }

    /// Lowers access where it is not certain which rule is meant for a calendar, and then drops the hidden ones.
    pub fn restrict_in_doubt(&mut self, strays: Vec<AccessRule>, names_an_account: impl Fn(&str) -> bool) {
        let rules = &self.settings.access;
        let held = self
            .calendars
            .iter()
            .filter(|calendar| rules.level(&calendar.names) < rules.level(&calendar.names.without_aliases()));
        self.calendars_held_by_alias = held.map(VisibleCalendar::qualified).collect();
        for calendar in self.calendars.iter_mut().filter(|calendar| rules.own_level(&calendar.names).is_none()) {
            let is_of_a_renamed_account =
                |pattern: &str| calendar.source.backend.capabilities().has_accounts && !names_an_account(pattern);
            let could_be_meant = |AccessRule { pattern, .. }: &AccessRule| {
                !pattern.contains('/')
                    || calendar.names.shares_account_with(pattern)
                    || is_of_a_renamed_account(pattern)
            };
            if calendar.access == Access::Write && strays.iter().any(could_be_meant) {
                (calendar.access, calendar.is_in_doubt) = (Access::Read, true);
            }
            let least = rules.least_for_any_name(&calendar.names, &names_an_account);
            if calendar.calendar.is_name_missing && least < calendar.access {
                calendar.access = least;
                self.notices = vec![NAME_MISSING.to_owned()];
            }
        }
        self.hidden = self.calendars.extract_if(.., |calendar| calendar.access == Access::Hidden).collect();
        self.stray_rules = strays;
    }

    /// Qualifies the labels of calendars that share a name. `absent` are the calendars of sources that were not asked,
    /// which count too so that a label is the same in every call. A calendar and a task list may share a label.
    pub fn give_labels(&mut self, absent: &[VisibleCalendar<'_>]) {
        for index in 0..self.calendars.len() {
            let (own, earlier) = (&self.calendars[index], &self.calendars[..index]);
            let kind =
                if self.holds.events() && own.calendar.holds.events() { ItemKinds::Events } else { ItemKinds::Tasks };
            let is_peer = |other: &&VisibleCalendar<'_>| other.calendar.holds.shares_with(kind);
            let twins =
                earlier.iter().filter(is_peer).filter(|other| other.names.qualified == own.names.qualified).count();
            if self
                .calendars
                .iter()
                .chain(absent)
                .filter(is_peer)
                .filter(|other| other.names.bare == own.names.bare)
                .count()
                > 1
            {
                self.calendars[index].label =
                    if twins == 0 { own.qualified() } else { format!("{} ({})", own.qualified(), twins + 1) };
            }
        }
    }

    /// Fails if a `hidden` or `busy` rule matches no calendar. The error does not quote the rule, since that may be a
    /// misspelling of a hidden calendar's name.
    pub fn check_rules(&self) -> Result<()> {
        if self.stray_rules.iter().all(|rule| rule.access > Access::Busy) {
            return Ok(());
        }
        let outages: String = self
            .failure_texts()
            .map(|text| format!(". It may be meant for a source that is not answering: {text}"))
            .collect();
        if self.stray_rules.iter().any(|rule| rule.is_absolute) {
            return Err(Error::refused(format!(
                "a name among the calendars to hide matches no calendar or account, so nothing is shown until it is corrected. \
             The user finds them in this extension's settings, or after --hide{outages}"
            )));
        }
        Err(Error::refused(format!(
            "a hidden or busy rule in the config matches no calendar, so nothing is shown until it is corrected. \
             Run `calendar-mcp-server doctor` in a terminal to see which. With --source, the config's own calendars \
             are absent, so give that a --config of its own{outages}"
        )))
    }

    pub fn check_any_answered(&self) -> Result<()> {
        if !self.calendars.is_empty() || self.failures.is_empty() {
            return Ok(());
        }
        let causes = self.failure_texts().collect::<Vec<_>>().join("; ");
        let causes = if causes.is_empty() { "run `calendar-mcp-server doctor` to see why" } else { &causes };
        Err(Error::unavailable(format!("no {} could be read: {causes}", self.noun())))
    }

    pub fn link_of(&self, calendar: &VisibleCalendar<'_>, occurrence: &Occurrence) -> Option<Link> {
        self.links?.of(calendar, occurrence)
    }

    /// Whether it is a mirror's copy that tells more than today's rules allow for its original.
    pub fn withholds(&self, calendar: &VisibleCalendar<'_>, occurrence: &Occurrence) -> bool {
        let link = if self.unreadable.is_empty() { None } else { self.link_of(calendar, occurrence) };
        let Some(Link::Copy { from, has_real_title, .. }) = link else { return false };
        self.unreadable.get(&from).is_some_and(|access| has_real_title || *access == Access::Hidden)
    }

    /// Whether the call cannot do without the source that has this identity.
    pub fn needs(&self, source: &str) -> bool {
        self.needed.iter().any(|needed| needed.identity == source)
    }

    pub fn has_heard_from(&self, source: &str) -> bool {
        self.answered.iter().any(|answered| answered.identity == source)
    }

    pub fn failure_texts(&self) -> impl Iterator<Item = String> {
        self.failures.iter().filter_map(Failure::text)
    }

    fn noun(&self) -> &'static str {
        if self.holds.events() { "calendar" } else { "task list" }
    }

    /// What every result says about the state of things.
    pub fn warnings(&self) -> Vec<String> {
        let missing = if self.holds.events() { "events" } else { "tasks" };
        let of_lists = self
            .failures_of_lists
            .iter()
            .filter_map(Failure::text)
            .map(|text| format!("{text}; its tasks are missing"));
        self.failure_texts()
            .map(|text| format!("{text}; its {missing} are missing"))
            .chain(self.from_copies.iter().cloned())
            .chain(of_lists)
            .chain(self.notices.iter().cloned())
            .collect()
    }

    fn choices(&self, among: impl Fn(&VisibleCalendar<'_>) -> bool) -> String {
        let labels: Vec<_> = self
            .calendars
            .iter()
            .filter(|calendar| among(calendar))
            .map(|calendar| format!("{:?}", calendar.label))
            .collect();
        let failures: String = self.failure_texts().map(|text| format!(". Not answering: {text}")).collect();
        format!("{}{failures}", if labels.is_empty() { "none".to_owned() } else { labels.join(", ") })
    }

    pub fn named(&self, name: &str) -> Result<&VisibleCalendar<'a>> {
        self.named_among(name, self.holds)
    }

    /// Whether a source that was needed did not answer.
    pub fn has_failures(&self) -> bool {
        self.failures.iter().any(|failure| failure.error.is_some())
    }

    pub fn named_among(&self, name: &str, kind: ItemKinds) -> Result<&VisibleCalendar<'a>> {
        let (wanted, all) = (normalized(name), self.calendars.iter().filter(|it| it.calendar.holds.shares_with(kind)));
        let labelled = all.clone().filter(|calendar| normalized(&calendar.label) == wanted);
        let by_label = labelled.min_by_key(|calendar| !calendar.calendar.holds.events());
        let is_called =
            |calendar: &VisibleCalendar<'_>| calendar.names.bare == wanted || calendar.names.qualified == wanted;
        let is_any_used = all.clone().any(|calendar| is_called(calendar) && !calendar.calendar.is_unused);
        let mut candidates =
            all.filter(|calendar| is_called(calendar) && !(is_any_used && calendar.calendar.is_unused));
        match (by_label, candidates.next(), candidates.next()) {
            (Some(calendar), ..) | (None, Some(calendar), None) => Ok(calendar),
            (None, Some(_), Some(_)) => Err(Error::invalid(format!(
                "several calendars are called {name:?}. Name one of: {}",
                self.choices(is_called)
            ))),
            (None, None, _) => Err(Error::not_found(format!(
                "there is no {} called {name:?}. {}: {}",
                if kind.events() { "calendar" } else { "task list" },
                if kind.events() { "Calendars" } else { "Task lists" },
                self.choices(|it| it.calendar.holds.shares_with(kind))
            ))),
        }
    }

    /// The named calendars, or all of them.
    pub fn select(&self, names: &[String]) -> Result<Vec<&VisibleCalendar<'a>>> {
        let named = names.iter().map(|name| self.named(name)).collect::<Result<Vec<_>>>()?;
        let is_named = |own: &&VisibleCalendar<'_>| {
            let is_its_list = |it: &VisibleCalendar<'_>| !own.calendar.holds.events() && it.label == own.label;
            named.is_empty() || named.iter().any(|it| it.digest == own.digest || is_its_list(it))
        };
        Ok(self.calendars.iter().filter(is_named).collect())
    }

    /// Makes the named calendars block time, even if they are otherwise ignored for free time and conflicts.
    pub fn heeding(mut self, names: &[String]) -> Result<Self> {
        let named = names.iter().map(|name| Ok(self.named(name)?.digest)).collect::<Result<Vec<_>>>()?;
        self.calendars.iter_mut().for_each(|calendar| calendar.ignored &= !named.contains(&calendar.digest));
        Ok(self)
    }

    /// The config's, else the system's, else the only writable one, unless that is someone else's.
    pub fn default_calendar(&self) -> Result<&VisibleCalendar<'a>> {
        self.default_for(ItemKinds::Events, "default_calendar", self.settings.default_calendar.as_ref())
    }

    /// As for calendars, but the default calendar comes second, if it holds tasks.
    pub fn default_list(&self) -> Result<&VisibleCalendar<'a>> {
        let Settings { default_task_list, default_calendar, .. } = self.settings;
        let shared =
            default_calendar.as_ref().filter(|_| default_task_list.is_none()).and_then(|name| self.named(name).ok());
        match shared.filter(|calendar| calendar.calendar.holds == ItemKinds::Both) {
            Some(calendar) => Ok(calendar),
            None => self.default_for(ItemKinds::Tasks, "default_task_list", default_task_list.as_ref()),
        }
    }

    /// `key` is the name of the config setting, for error messages, and `configured` is its value.
    fn default_for(&self, kind: ItemKinds, key: &str, configured: Option<&String>) -> Result<&VisibleCalendar<'a>> {
        let is_of_kind = |calendar: &VisibleCalendar<'_>| calendar.calendar.holds.shares_with(kind);
        let is_writable = |calendar: &VisibleCalendar<'_>| calendar.access == Access::Write && is_of_kind(calendar);
        let noun = if kind.events() { "calendar" } else { "task list" };
        if let Some(name) = configured {
            // The name is not repeated, since it may be a hidden calendar's.
            return self.named_among(name, kind).map_err(|error| {
                if let Some(outage) = self.failure_texts().next().filter(|_| error.kind != model::ErrorKind::Invalid) {
                    return Error::unavailable(format!(
                        "the default {noun} may be in a source that is not answering: {outage}"
                    ));
                }
                let text = format!("{key} in the config does not name exactly one available {noun}. Name one of these");
                Error::new(error.kind, format!("{text}: {}", self.choices(is_writable)))
            });
        }
        let is_candidate = |calendar: &&VisibleCalendar<'_>| {
            is_writable(calendar) || calendar.is_in_doubt || (self.settings.read_only && calendar.calendar.writable)
        };
        let candidates: Vec<_> = self.calendars.iter().filter(|it| is_of_kind(it)).filter(is_candidate).collect();
        // The calendar that would have been chosen may be in a source that is down.
        let may_be_missing = self
            .failures
            .iter()
            .any(|failure| failure.error.is_some() && failure.source.backend.capabilities().can_write);
        match (candidates.iter().find(|calendar| calendar.calendar.default), &candidates[..]) {
            (Some(calendar), _) => Ok(calendar),
            (None, [only]) if !may_be_missing && !only.calendar.is_someone_elses => Ok(only),
            (None, []) if !may_be_missing => Err(Error::refused(format!(
                "no {noun} can be written to. The user can add a folder source, or allow one under [access] in the config",
            ))),
            _ => Err(Error::invalid(format!(
                "there is no default {noun}. Name the {noun} to use, or set {key} in the config. Writable {noun}s: {}",
                self.choices(is_writable)
            ))),
        }
    }

    /// Where a new item of this kind goes.
    pub fn destination(&self, kind: ItemKinds, name: Option<&str>) -> Result<&VisibleCalendar<'a>> {
        let default = || if kind.events() { self.default_calendar() } else { self.default_list() };
        let calendar = name.map_or_else(default, |name| self.named_among(name, kind))?;
        calendar.check_writable().map(|()| calendar)
    }

    pub fn at(&self, source: &str, calendar: &CalendarId) -> Option<&VisibleCalendar<'a>> {
        self.calendars.iter().find(|visible| visible.is_at(source, calendar))
    }

    /// Fails for a hidden calendar exactly as for one that never existed.
    pub fn by_digest(&self, digest: CalendarDigest, kind: ItemKinds) -> Result<&VisibleCalendar<'a>> {
        let mut matches = self.calendars.iter().filter(|calendar| calendar.digest == digest);
        match (matches.next(), matches.next(), self.failure_texts().next()) {
            (Some(calendar), None, _) => Ok(calendar),
            (Some(_), Some(_), _) => {
                Err(Error::invalid("the id fits several calendars. Check that no source is configured twice"))
            }
            (None, _, Some(failure)) => Err(Error::unavailable(format!(
                "no {} with this id was found, but a source is not answering: {failure}",
                if kind.events() { "event" } else { "task" }
            ))),
            (None, ..) if kind.events() => Err(Error::no_such_event()),
            (None, ..) => Err(Error::no_such_task()),
        }
    }
}

use jiff::Timestamp;
use jiff::civil::Date;

use crate::folding::fold;
use crate::{Details, Error, EventKind, PersonPattern, Result, Status, Summary, Times, Window, zone};

const MORE_DAYS_THAN_THERE_ARE: i64 = 10_000 * 366;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tense {
    /// It has ended.
    Past,
    Future,
}

/// What an event has to be, besides having the query's words.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Among the organizer and the attendees.
    pub with: Option<PersonPattern>,
    pub tense: Option<Tense>,
    pub category: Option<String>,
    pub needs_reply: bool,
    pub changed_since: Option<Timestamp>,
    pub leaves_out_declined: bool,
    pub kind: Option<EventKind>,
    /// Meetings that are no invitation to the user, and that some guest has not answered.
    pub awaits_replies: bool,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        let Self { with, tense, category, needs_reply, changed_since, leaves_out_declined, kind, awaits_replies } =
            self;
        with.is_none()
            && tense.is_none()
            && category.is_none()
            && changed_since.is_none()
            && kind.is_none()
            && !(*needs_reply || *leaves_out_declined || *awaits_replies)
    }

    /// Whether it looks for answers that are missing, which matter most where the meeting is still ahead.
    pub fn is_about_replies(&self) -> bool {
        self.needs_reply || self.awaits_replies
    }
}

/// A search. An event matches when it passes the filter, and each word is in its title, place, notes or people.
#[derive(Clone, Debug)]
pub struct Query {
    words: Vec<String>,
    typed: String,
    pub filter: Filter,
    pub range: Window,
    pub now: Timestamp,
    pub today: Date,
    pub include_private: bool,
    /// Whether every matching occurrence is wanted, and not only each series' nearest.
    pub expands: bool,
}

impl Query {
    /// For every occurrence in `range`.
    pub fn everything(range: Window, now: Timestamp) -> Self {
        let (today, (words, typed, filter)) = (range.zone().to_datetime(now).date(), Default::default());
        Self { words, typed, filter, range, now, today, include_private: true, expands: true }
    }

    /// Whether it leaves out nothing of its range.
    pub fn is_for_everything(&self) -> bool {
        self.words.is_empty() && self.filter.is_empty() && self.include_private && self.expands
    }

    pub fn with_words(self, text: &str) -> Result<Self> {
        let folded: Vec<_> = text.split_whitespace().map(fold).collect();
        let words: Vec<_> = folded.iter().flat_map(|word| word.split_whitespace()).map(str::to_owned).collect();
        if words.is_empty() {
            return Err(Error::invalid(
                "the query has no word to look for. Give a word from the title, place, notes or people",
            ));
        }
        Ok(Self { words, typed: text.to_owned(), ..self })
    }

    /// Each word as it was typed and as it is compared, for a source that does the comparing itself.
    pub fn spellings(&self) -> impl Iterator<Item = [String; 2]> {
        self.typed.split_whitespace().map(|word| [word.to_owned(), fold(word)])
    }

    pub fn matches(&self, summary: &Summary, details: &Details) -> bool {
        let Filter { with, category, needs_reply, changed_since, leaves_out_declined, kind, awaits_replies, .. } =
            &self.filter;
        let is_invitation = summary.needs_reply || summary.reply.is_some();
        (self.include_private || !summary.private)
            && (!needs_reply || summary.needs_reply)
            && (!awaits_replies || (!is_invitation && details.silent_guests().next().is_some()))
            && kind.is_none_or(|kind| summary.kind == Some(kind))
            && !(*leaves_out_declined && summary.status == Status::Declined)
            && changed_since.is_none_or(|since| details.provenance.modified >= Some(since))
            && category
                .as_ref()
                .is_none_or(|wanted| details.categories.iter().any(|own| fold(own) == fold(wanted.trim())))
            && with.as_ref().is_none_or(|pattern| details.people().any(|person| pattern.matches(person)))
            && self.has_words(summary, details)
    }

    fn has_words(&self, summary: &Summary, details: &Details) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let fields: Vec<_> = [&summary.title, &summary.location, &details.notes]
            .into_iter()
            .chain(details.people().flat_map(|person| [&person.name, &person.address]))
            .map(|field| fold(field))
            .collect();
        self.words.iter().all(|word| fields.iter().any(|field| field.contains(word)))
    }

    /// Whether an occurrence at these times is on the side of now that was asked for.
    pub fn admits(&self, times: &Times) -> bool {
        let has_ended = || times.instants(self.range.zone()).1 <= self.now;
        self.filter.tense.is_none_or(|tense| (tense == Tense::Past) == has_ended())
    }

    /// The fields other than the title in which the event matched, such as `location` or `attendee Name <address>`.
    pub fn matched(&self, summary: &Summary, details: &Details) -> Vec<String> {
        let role = |person| if Some(person) == details.organizer.as_ref() { "organizer" } else { "attendee" };
        let by_filter = details.people().find(|person| self.filter.with.as_ref().is_some_and(|it| it.matches(person)));
        let mut places = Vec::from_iter(by_filter.map(|person| format!("{} {person}", role(person))));
        for word in &self.words {
            let has = |text: &str| fold(text).contains(word);
            let place = match details.people().find(|person| has(&person.name) || has(&person.address)) {
                _ if has(&summary.title) => continue,
                _ if has(&summary.location) => "location".to_owned(),
                Some(person) => format!("{} {person}", role(person)),
                None => "notes".to_owned(),
            };
            places.extend(Some(place).filter(|place| !places.contains(place)));
        }
        places
    }

    /// Sorts nearest first: days from today, and at an equal distance the future before the past. A search for
    /// missing replies puts all of the future first.
    pub fn distance(&self, times: &Times) -> (i64, bool) {
        let (first, last) = times.days(self.range.zone());
        let (ahead, behind) = (zone::days_between(self.today, first), zone::days_between(last, self.today));
        let handicap = if behind > 0 && self.filter.is_about_replies() { MORE_DAYS_THAN_THERE_ARE } else { 0 };
        (ahead.max(behind).max(0) + handicap, behind > 0)
    }
}

//! Finding people by name: in the events that may be read, and in the providers' directories.

use std::collections::BTreeMap;

use jiff::civil::Date;
use model::{Error, Filter, Person, PersonPattern, RequestContext, Result, SideThread, Tense, Times};

use super::Questions;
use crate::access::Access;
use crate::access::catalog::Catalog;
use crate::access::gate::Entry;
use crate::questions::search::{ASK_WITH_DATES, Matches, SearchRequest};
use crate::sources::need::Need;

#[derive(Debug)]
pub struct Acquaintance {
    pub person: Person,
    /// The latest meeting that has ended, and that neither they nor the user declined.
    pub last_met: Option<Date>,
    /// Likewise the next that has not: its times and its title.
    pub next_meeting: Option<(Times, String)>,
}

#[derive(Debug)]
pub struct People {
    /// Whole names before beginnings, then the most recently met.
    pub people: Vec<Acquaintance>,
    pub warnings: Vec<String>,
}

pub(crate) fn key(person: &Person) -> String {
    if person.address.is_empty() { &person.name } else { &person.address }.to_lowercase()
}

impl Questions<'_> {
    pub fn people(&self, text: &str) -> Result<People> {
        self.people_in(&self.catalog(&Need::ALL.or_copies())?, text, &[Some(Tense::Past), Some(Tense::Future), None])
    }

    /// An address as it is, or the one person whom a name fits.
    pub fn person(&self, text: &str) -> Result<Person> {
        if text.contains('@') {
            return Person::parse(text);
        }
        RequestContext::current().preliminary().run(|| self.person_called(&self.catalog(&Need::ALL)?, text))
    }

    /// Why a search by person may have found nothing.
    pub(super) fn whether_known(&self, catalog: &Catalog<'_>, pattern: &PersonPattern) -> Result<String> {
        let People { people, .. } = self.people_in(catalog, pattern.text(), &[None])?;
        let (known, similar): (Vec<_>, Vec<_>) = people.iter().map(|it| &it.person).partition(|it| pattern.matches(it));
        let names = |all: &[&Person]| all.iter().take(5).map(|it| it.to_string()).collect::<Vec<_>>().join(", ");
        let whole_names = "`with` matches only whole names of organizers and attendees";
        Ok(match (&known[..], &similar[..]) {
            ([], []) => format!("nobody of that name is known here. {whole_names}. To search titles, use `query`"),
            ([], _) => format!("nobody of that name is known here. {whole_names}, such as {}", names(&similar)),
            _ => format!("the person is known ({}), but no event with them passes the other filters", names(&known)),
        })
    }

    /// `tenses` are the searches to make. One without a tense finds everybody, but no meeting.
    fn people_in(&self, catalog: &Catalog<'_>, text: &str, tenses: &[Option<Tense>]) -> Result<People> {
        let (exact, pattern) = (PersonPattern::new(text), PersonPattern::new(text).with_beginnings());
        let is_readable = |source: &&&crate::Source| {
            catalog.calendars.iter().any(|it| std::ptr::eq(it.source, **source) && it.access >= Access::Read)
        };
        let look_up = |source: &&crate::Source| {
            let (backend, text) = (source.backend.clone(), text.trim().to_owned());
            (
                source.name.clone(),
                SideThread::start(move || backend.directory().map_or(Ok(Vec::new()), |it| it.people(&text))),
            )
        };
        let directories: Vec<_> = catalog.answered.iter().filter(is_readable).map(look_up).collect();

        let (mut found, mut warnings) = (BTreeMap::<_, Acquaintance>::new(), Vec::new());
        let mut note = |person: &Person, meeting: Option<(Tense, &Entry)>| {
            let known = found.entry(key(person)).or_insert(Acquaintance {
                person: person.clone(),
                last_met: None,
                next_meeting: None,
            });
            let start = |times: &Times| times.instants(self.zone()).0;
            match meeting {
                Some((Tense::Past, entry)) => {
                    known.last_met = known.last_met.max(Some(entry.times.days(self.zone()).0))
                }
                Some((Tense::Future, entry))
                    if known.next_meeting.as_ref().is_none_or(|(next, _)| start(&entry.times) < start(next)) =>
                {
                    known.next_meeting = Some((entry.times, entry.title.clone()));
                }
                _ => {}
            }
            if known.person.name.is_empty() {
                known.person.name.clone_from(&person.name);
            }
        };
        let mut calendars = catalog.select(&[])?;
        calendars.retain(|calendar| !calendar.calendar.is_someone_elses);
        // Where a series' latest occurrence was declined, an earlier one was the last meeting.
        for &tense in tenses {
            let filter = Filter {
                with: Some(pattern.clone()),
                tense,
                leaves_out_declined: tense.is_some(),
                ..Filter::default()
            };
            let Matches { sightings, warnings: more, .. } =
                self.matches(catalog, &calendars, &SearchRequest { filter, ..Default::default() }, false)?;
            warnings = more;
            for (sighting, details) in sightings.iter().filter_map(|it| Some((it, it.details()?))) {
                let entry = &catalog.entry_of(sighting, self.zone());
                for (person, has_declined) in catalog.others_in(details).into_iter().filter(|it| pattern.matches(it.0))
                {
                    note(person, tense.filter(|_| !has_declined).map(|tense| (tense, entry)));
                }
            }
        }
        let noted = catalog.preferences().into_iter().flat_map(|it| &it.people);
        let noted = noted.map(|it| Person { name: String::new(), address: it.address.clone() });
        noted.filter(|person| pattern.matches(person)).for_each(|person| note(&person, None));
        // Drop the advice to give dates, because looking up a person has no date arguments.
        warnings.iter_mut().for_each(|text| text.truncate(text.find(ASK_WITH_DATES).unwrap_or(text.len())));
        for (name, answer) in directories {
            match answer.wait() {
                Ok(people) => {
                    people.iter().filter(|person| pattern.matches(person)).for_each(|person| note(person, None))
                }
                Err(error) => warnings.push(format!("the directory of {name} was not searched: {error}")),
            }
        }
        let mut people: Vec<_> = found.into_values().collect();
        people.sort_by_key(|it| std::cmp::Reverse((exact.matches(&it.person), it.last_met)));
        Ok(People { people, warnings })
    }

    /// As [`person`](Self::person).
    pub(crate) fn person_called(&self, catalog: &Catalog<'_>, text: &str) -> Result<Person> {
        if text.contains('@') {
            return Person::parse(text);
        }
        let (exact, People { people, .. }) = (PersonPattern::new(text), self.people_in(catalog, text, &[None])?);
        let fitting: Vec<_> =
            people.into_iter().map(|it| it.person).filter(|it| it.address.contains('@') && exact.matches(it)).collect();
        match &fitting[..] {
            [only] => Ok(only.clone()),
            [] => Err(Error::not_found(format!("nobody called {text:.60?} is known. Give their address"))),
            several => {
                let names: Vec<_> = several.iter().take(10).map(Person::to_string).collect();
                Err(Error::invalid(format!(
                    "{text:.60?} fits several people. Give the address of one: {}",
                    names.join(", ")
                )))
            }
        }
    }
}

//! Finding people by name: in the events that may be read, and in the providers' directories.

use std::collections::BTreeMap;

use jiff::civil::Date;
use model::{Error, Filter, Person, PersonPattern, Result, SideThread, Tense};

use super::Questions;
use crate::access::Access;
use crate::access::catalog::Catalog;
use crate::questions::search::{ASK_WITH_DATES, SearchRequest};
use crate::sources::survey::Need;

#[derive(Debug)]
pub struct Acquaintance {
    pub person: Person,
    /// The latest meeting that has ended, and that neither they nor the user declined.
    pub last_met: Option<Date>,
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
        self.people_in(&self.catalog(&Need::ALL)?, text)
    }

    fn people_in(&self, catalog: &Catalog<'_>, text: &str) -> Result<People> {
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
        let mut note = |person: &Person, last_met: Option<Date>| {
            let known = found.entry(key(person)).or_insert(Acquaintance { person: person.clone(), last_met });
            known.last_met = known.last_met.max(last_met);
            if known.person.name.is_empty() {
                known.person.name.clone_from(&person.name);
            }
        };
        let mut calendars = catalog.select(&[])?;
        calendars.retain(|calendar| !calendar.calendar.is_someone_elses);
        // Where a series' latest occurrence was declined, an earlier one was the last meeting.
        for tense in [Some(Tense::Past), None] {
            let filter = Filter {
                with: Some(pattern.clone()),
                tense,
                leaves_out_declined: tense.is_some(),
                ..Filter::default()
            };
            let (_, entries, more) =
                self.matches(catalog, &calendars, &SearchRequest { filter, ..Default::default() }, false)?;
            warnings = more;
            for (entry, details) in entries.iter().filter_map(|entry| Some((entry, entry.details()?))) {
                for (person, has_declined) in catalog.others_in(details).into_iter().filter(|it| pattern.matches(it.0))
                {
                    note(person, tense.filter(|_| !has_declined).map(|_| entry.times.days(self.zone()).0));
                }
            }
        }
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

    /// An address as it is, or the one person whom a name fits.
    pub(crate) fn person_called(&self, catalog: &Catalog<'_>, text: &str) -> Result<Person> {
        if text.contains('@') {
            return Person::parse(text);
        }
        let (exact, People { people, .. }) = (PersonPattern::new(text), self.people_in(catalog, text)?);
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

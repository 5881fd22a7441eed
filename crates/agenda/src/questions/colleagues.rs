//! When other people are busy, from whichever source knows them.

use std::ops::Range;

use jiff::Timestamp;
use model::{BusyTimes, Person, SideThread, Window};

use crate::access::catalog::Catalog;
use crate::sources::Source;

/// Someone who may or may not be free.
#[derive(Debug)]
pub struct Unknown {
    pub person: Person,
    pub why: String,
}

impl Catalog<'_> {
    /// Whether `source` may be asked when `person` is busy. It may not if the answer could reveal a hidden calendar's
    /// times. A hidden default calendar rules out everyone, since its owner may have addresses that we do not know.
    fn may_ask(&self, source: &Source, person: &Person) -> bool {
        let mut hidden = self.hidden.iter().filter(|it| std::ptr::eq(it.source, source)).map(|it| &it.calendar);
        self.calendars.iter().any(|calendar| std::ptr::eq(calendar.source, source))
            && !hidden.any(|calendar| {
                calendar.default
                    || (!person.name.is_empty() && calendar.name == person.name)
                    || [&*calendar.id, &calendar.name]
                        .into_iter()
                        .chain(calendar.owners.iter().map(String::as_str))
                        .any(|it| person.has_address(it))
            })
    }

    /// For each person, what all the sources that know them say.
    pub(crate) fn busy_times(&self, people: &[Person], window: &Window) -> Vec<Result<Vec<Range<Timestamp>>, Unknown>> {
        let ask = |source: &&Source| {
            let asked: Vec<_> = (0..people.len()).filter(|index| self.may_ask(source, &people[*index])).collect();
            let addresses: Vec<_> = asked.iter().map(|index| people[*index].address.to_lowercase()).collect();
            let (backend, window) = (source.backend.clone(), window.clone());
            let question = move || backend.directory().map_or(Ok(Vec::new()), |it| it.busy_times(&addresses, &window));
            (!asked.is_empty()).then(|| (source.name.clone(), asked, SideThread::start(question)))
        };
        let mut answers: Vec<Vec<BusyTimes>> = vec![Vec::new(); people.len()];
        for (name, asked, task) in self.answered.iter().filter_map(ask).collect::<Vec<_>>() {
            let said = task.wait().unwrap_or_else(|error| vec![Err(error.message); asked.len()]);
            for (index, answer) in asked.into_iter().zip(said) {
                answers[index].push(answer.map_err(|why| format!("{name}: {why}")));
            }
        }
        let combine = |(person, answers): (&Person, Vec<BusyTimes>)| {
            if answers.iter().any(Result::is_ok) {
                return Ok(answers.into_iter().flatten().flatten().collect());
            }
            let reasons: Vec<_> = answers.into_iter().filter_map(Result::err).collect();
            let why =
                if reasons.is_empty() { "no source can be asked about them".to_owned() } else { reasons.join("; ") };
            Err(Unknown { person: person.clone(), why })
        };
        people.iter().zip(answers).map(combine).collect()
    }
}

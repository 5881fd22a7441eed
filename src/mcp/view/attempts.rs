//! When a reply is lost the view asks again, and has to get the first outcome and not a second write.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use model::{ErrorKind, Result, lock};

use crate::tools::reply::Reply;

const REMEMBERED: usize = 32;

type Outcome = Arc<Mutex<Option<Result<Reply>>>>;

#[derive(Default)]
pub struct Attempts(Mutex<VecDeque<(String, Outcome)>>);

impl Attempts {
    /// A second call with the same `name` waits for the first.
    pub fn once(&self, name: &str, write: impl FnOnce() -> Result<Reply>) -> Result<Reply> {
        let slot = self.slot(name);
        let mut outcome = lock(&slot);
        outcome.take_if(|it| it.as_ref().is_err_and(|error| error.kind == ErrorKind::Cancelled));
        outcome.get_or_insert_with(write).clone()
    }

    fn slot(&self, name: &str) -> Outcome {
        let mut all = lock(&self.0);
        if let Some((_, known)) = all.iter().find(|(other, _)| other == name) {
            return known.clone();
        }
        let new = Outcome::default();
        all.truncate(REMEMBERED - 1);
        all.push_front((name.to_owned(), new.clone()));
        new
    }
}

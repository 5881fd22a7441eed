//! An iCalendar file, taken apart for importing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use model::{Error, Result, Snapshot, Todo};
use serde::{Serialize, Serializer};

#[derive(Debug)]
pub struct ImportFile {
    digest: [u8; 16],
    /// A document for each series.
    pub(super) events: Vec<Snapshot>,
    /// The messages that call a series off.
    pub(super) cancellations: Vec<Snapshot>,
    /// Parents come before their subtasks.
    pub(super) tasks: Vec<(Arc<Todo>, Snapshot)>,
    /// How many entries are neither events nor tasks.
    pub(super) others: usize,
    /// Why items are left out, or could not be read exactly.
    pub(super) flaws: Vec<String>,
}

impl Serialize for ImportFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.digest.serialize(serializer)
    }
}

impl ImportFile {
    /// Fails if it holds nothing that can be imported.
    pub fn read(bytes: Arc<[u8]>, with_tasks: bool) -> Result<Self> {
        let (readable, todos, mut flaws) = {
            let contents = ical::read(&bytes, &[])?;
            let doubts = contents.series.iter().filter_map(ical::Series::doubt);
            let of_tasks = contents.tasks.iter().filter(|_| with_tasks).flat_map(|tasks| &tasks.warnings);
            let flaws: Vec<_> =
                contents.warnings.iter().chain(of_tasks).map(|warning| warning.text.clone()).chain(doubts).collect();
            let todos: HashMap<_, _> = contents.todos().iter().map(|todo| (todo.key.clone(), todo.clone())).collect();
            (contents.series.into_iter().map(|series| series.key).collect::<HashSet<_>>(), todos, flaws)
        };
        let (mut split, digest) = (ical::transfer::split(&bytes)?, model::digest(&bytes));
        // The file may be large, and all of it is in `split` now.
        drop(bytes);

        if !with_tasks && !split.tasks.is_empty() {
            flaws.push(format!(
                "{} task(s) are left out, since the config has tasks = false",
                split.tasks.drain(..).count()
            ));
        }
        if split.answers > 0 {
            flaws.push(format!("{} answer(s) to an invitation are not events, and are left out", split.answers));
        }
        let mut tasks: Vec<_> =
            split.tasks.into_iter().filter_map(|(key, it)| Some((todos.get(&key)?.clone(), it.into()))).collect();
        // Tasks whose parents form a cycle come in no particular order.
        let depth = |todo: &Todo| {
            std::iter::successors(todo.parent.as_ref(), |key| todos.get(key)?.parent.as_ref()).take(100).count()
        };
        tasks.sort_by_cached_key(|(todo, _)| depth(todo));
        let [events, cancellations] = [split.documents, split.cancellations].map(|all| {
            let readable = all.into_iter().filter(|(key, _)| readable.contains(key));
            readable.map(|(_, document)| Snapshot::from(document)).collect::<Vec<_>>()
        });

        let file = Self { digest, events, cancellations, tasks, others: split.others, flaws };
        if !file.has_events() && file.tasks.is_empty() {
            let nothing = "the file holds no event or task that can be read".to_owned();
            return Err(Error::invalid([vec![nothing], file.flaws].concat().join("; ")));
        }
        Ok(file)
    }

    pub(super) fn has_events(&self) -> bool {
        !(self.events.is_empty() && self.cancellations.is_empty())
    }
}

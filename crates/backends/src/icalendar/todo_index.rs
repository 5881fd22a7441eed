//! One calendar's tasks by their keys. A sync tool may have left a task in several documents.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use model::{SeriesDigest, Todo, Warning};

use super::document::ParsedDocument;

#[derive(Default)]
pub struct TodoIndex {
    /// Each as its first document has it.
    todos: Vec<(Arc<Todo>, Arc<ParsedDocument>)>,
    by_digest: HashMap<SeriesDigest, usize>,
    /// The further documents of a task, by its index.
    copies: HashMap<usize, Vec<Arc<ParsedDocument>>>,
}

impl TodoIndex {
    pub fn new<'d>(documents: impl Iterator<Item = &'d Arc<ParsedDocument>>) -> Self {
        let mut index = Self::default();
        for document in documents {
            for todo in document.contents.iter().flat_map(ical::Contents::todos) {
                match index.by_digest.entry(todo.key.digest()) {
                    Entry::Vacant(free) => {
                        free.insert(index.todos.len());
                        index.todos.push((todo.clone(), document.clone()));
                    }
                    Entry::Occupied(first) => {
                        index.copies.entry(*first.get()).or_default().push(document.clone());
                        // Where copies disagree, the task counts as open if any is open, and private if any is.
                        let kept = &mut index.todos[*first.get()].0;
                        let shown = if kept.is_open() { &**kept } else { &**todo };
                        *kept = Arc::new(Todo { private: kept.private || todo.private, ..shown.clone() });
                    }
                }
            }
        }
        index
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Todo>> {
        self.todos.iter().map(|(todo, _)| todo)
    }

    pub fn find(&self, digest: &SeriesDigest) -> Option<&Todo> {
        self.by_digest.get(digest).map(|index| &*self.todos[*index].0)
    }

    pub fn holders(&self, digest: &SeriesDigest) -> Vec<&ParsedDocument> {
        let Some(index) = self.by_digest.get(digest) else { return Vec::new() };
        std::iter::once(&self.todos[*index].1)
            .chain(self.copies.get(index).into_iter().flatten())
            .map(|it| &**it)
            .collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let mut doubled: Vec<_> = self.copies.iter().filter(|(index, _)| self.todos[**index].0.is_open()).collect();
        doubled.sort_by_key(|(index, _)| **index);
        doubled.into_iter().map(|(index, copies)| {
            let (todo, first) = &self.todos[*index];
            let text = format!(
                "the task {:.80?} is stored in both {} and {}. Remove one of them",
                todo.title, first.name, copies[0].name
            );
            Warning { text, private: todo.private }
        })
    }
}

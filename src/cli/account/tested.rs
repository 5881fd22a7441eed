//! A source that has just answered, with its secret still to be stored.

use std::sync::Arc;

use model::{Backend, Calendar, Result};

use crate::config::SourceConfig;
use crate::tools::reply::text::one_line;

pub struct Tested<'s> {
    pub source: &'s SourceConfig,
    pub backend: Arc<dyn Backend>,
    /// The password, URL or tokens to store. `None` if there is no secret, or if the config says how to get it.
    pub secret: Option<String>,
    pub calendars: Vec<Calendar>,
}

impl Tested<'_> {
    pub fn store(&self) -> Result<()> {
        self.source.location.secret().zip(self.secret.as_ref()).map_or(Ok(()), |(store, secret)| store.store(secret))
    }

    pub fn summary(&self) -> String {
        let name =
            |calendar: &Calendar| format!("{}{}", calendar.name, if calendar.writable { "" } else { " (read-only)" });
        let names: Vec<_> = self.calendars.iter().map(name).collect();
        let names = if names.is_empty() { "no calendar".to_owned() } else { names.join(", ") };
        one_line(&format!("{} answers, with: {names}", self.source.name))
    }
}

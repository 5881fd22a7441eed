use agenda::{Agenda, HistoryQuery};
use model::Result;

use crate::tools::read::list_changes;

#[derive(clap::Args)]
pub struct Arguments {
    /// Show every event and task of this change, with their ids
    change: Option<String>,
    /// Only changes with these words in a title
    #[arg(long, value_name = "WORDS")]
    query: Option<String>,
    /// How many changes to show, or how many entries of one
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
}

pub fn run(agenda: &Agenda, Arguments { change, query, limit }: Arguments) -> Result<()> {
    let query = HistoryQuery { words: query, change, ..HistoryQuery::default() };
    let again = |_: &str| "There are more: repeat the command with a higher --limit".to_owned();
    super::print(&list_changes::list(agenda, query, Some(limit.into()), &again)?.text)
}

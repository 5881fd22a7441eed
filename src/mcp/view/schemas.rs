//! The shapes of all that the page reads. Its TypeScript types are generated from them.

use schemars::generate::{SchemaGenerator, SchemaSettings};

use super::{account, approvals, browser_only, overview, problem};
use crate::tools::read::{find_free_time, list_events, list_tasks, summarize_time};

pub fn generator() -> SchemaGenerator {
    let mut all = SchemaSettings::default().for_serialize().into_generator();
    all.subschema_for::<(account::Account, approvals::Questions, overview::Overview, problem::Problem, problem::Needs)>();
    all.subschema_for::<(browser_only::Pulse, browser_only::History)>();
    all.subschema_for::<(list_events::Schedule, list_tasks::TaskPage, summarize_time::Totals)>();
    all.subschema_for::<(find_free_time::FreeTime, find_free_time::Coverage)>();
    all
}

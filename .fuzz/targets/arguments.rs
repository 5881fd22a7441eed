//! No arguments make a tool panic, and a call that fails leaves the calendar as it was.
//!
//! The input is a tool's name, a space and JSON. `$ID` stands for an occurrence of a series that is there already.
#![no_main]

use std::sync::Arc;

use agenda::{AccessRules, Agenda, Settings, Source, WorkingHours};
use backends::{Folder, IcalBackend};
use calendar_mcp_server::tools;
use serde_json::json;

fn agenda(home: &std::path::Path) -> Agenda {
    let backend = Arc::new(IcalBackend::new(Folder::built_in(home.join("calendars")), Vec::new()));
    let settings = Settings {
        zone: model::zone::parse("Europe/Berlin").unwrap(),
        default_calendar: None,
        read_only: false,
        allow_mail: false,
        hide_private: false,
        default_task_list: None,
        tasks: true,
        confirm: agenda::Confirm::Never,
        free_time_ignores: Vec::new(),
        working_hours: WorkingHours::default(),
        access: AccessRules::default(),
        mirrors: Vec::new(),
    };
    let source = Source {
        name: "local".to_owned(),
        identity: "local".to_owned(),
        backend,
        is_read_only: false,
        fallback: None,
        offline: None,
    };
    Agenda::new(vec![source], settings, Box::new(|| "2026-10-01T08:00:00Z".parse().unwrap()), home.join("journal"))
        .keeping_links_in(home.join("links"), home)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((tool, arguments)) = text.split_once(' ') else { return };
    if !serde_json::from_str(arguments).is_ok_and(|arguments: serde_json::Value| arguments.is_object()) {
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let agenda = agenda(home.path());
    let series = json!({"title": "Sync", "start": "2026-10-12T09:00", "recurrence": "FREQ=WEEKLY;COUNT=4"});
    tools::call(&agenda, "create_event", series).unwrap();
    let second = tools::call(&agenda, "list_events", json!({"start_date": "2026-10-19"})).unwrap().data;
    let Ok(arguments) = serde_json::from_str(&arguments.replace("$ID", second["events"][0]["id"].as_str().unwrap()))
    else {
        return;
    };
    let before = agenda.ask().export(&[]).unwrap().bytes;
    if let Err(error) = tools::call(&agenda, tool, arguments) {
        assert!(agenda.ask().export(&[]).unwrap().bytes == before, "{error}");
    }
});

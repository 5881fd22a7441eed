//! What `tools/list` says.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_stored_output_schemas_are_those_of_the_results() {
    let lines =
        calendar_mcp_server::tools::all().map(|tool| format!("{} {}\n", tool.name, tool.generate_output_schema()));
    assert_generated("src/tools/output-schemas.txt", &lines.collect::<String>());
}

#[test]
fn each_tool_has_a_snapshot() {
    for tool in Home::new().serve().tools() {
        insta::assert_json_snapshot!(text(&tool, "name").to_owned(), tool);
    }
}

fn check_portable(schema: &Value, path: &str) {
    let allowed = ["type", "description", "properties", "required", "items", "enum", "minimum", "maximum"];
    assert!(schema.as_object().unwrap().keys().all(|key| allowed.contains(&key.as_str())), "{path}: {schema}");
    match schema["type"].as_str().unwrap_or_else(|| panic!("{path} needs one type")) {
        "array" => check_portable(&schema["items"], path),
        "object" => schema["properties"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(name, inner)| check_portable(inner, &format!("{path}.{name}"))),
        _ => {}
    }
}

#[test]
fn schemas_are_portable_and_small() {
    check_all(&Home::new().serve().tools());
}

pub fn check_all(tools: &[Value]) {
    for tool in tools {
        check_portable(&tool["inputSchema"], text(tool, "name"));
        check_portable(&tool["outputSchema"], text(tool, "name"));
        assert!(!text(tool, "title").is_empty());
    }
    let for_the_model: usize = tools
        .iter()
        .map(|tool| json!([tool["name"], tool["description"], tool["inputSchema"]]).to_string().len())
        .sum();
    let whole = json!(tools).to_string().len();
    assert!(for_the_model <= 22_000 && whole <= 42_000, "{for_the_model} and {whole} bytes");
}

#[test]
fn read_only_mode_neither_lists_nor_runs_writing_tools() {
    let home = Home::new();
    let (readers, writers): (Vec<_>, Vec<_>) =
        home.serve().tools().into_iter().partition(|tool| tool["annotations"]["readOnlyHint"] == true);
    assert_eq!(
        column(&writers, "name"),
        [
            "create_event",
            "create_events",
            "update_event",
            "delete_event",
            "change_events",
            "import_events",
            "plan_time",
            "create_tasks",
            "change_tasks",
            "create_calendar",
            "update_calendar",
            "set_preferences",
            "undo"
        ]
    );
    home.write("read-only.toml", "read_only = true");
    let before = home.files_in("");
    for flags in [&["--read-only"][..], &["--config", "read-only.toml"]] {
        let mut server = home.serve_with(flags);
        assert_eq!(server.tools(), readers);
        for name in column(&writers, "name").iter().map(String::as_str).chain(["createCalendarEvent"]) {
            assert_has(&server.error(name, json!({})), &["read-only mode"]);
        }
        assert_eq!(server.ok("list_calendars", json!({}))["calendars"][0]["access"], "read");
        assert!(server.march().is_empty());
    }
    assert_eq!(home.files_in(""), before);
}

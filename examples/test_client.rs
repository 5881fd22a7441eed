//! An MCP client: `test_client [SERVER ARGS…]` starts a server, lists its tools and calls them.
//!
//! With no arguments the server is the `calculator` example. Of any server but the calculators, it calls only the tools
//! that are marked read-only and need no arguments.

use rmcp::ServiceExt;
use rmcp::model::{CallToolRequestParams, Tool};
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};
use tokio::process::Command;

fn server_command() -> std::io::Result<Command> {
    let mut words = std::env::args_os().skip(1);
    if let Some(program) = words.next() {
        let mut command = Command::new(program);
        command.args(words);
        return Ok(command);
    }
    let built = std::env::current_exe()?.with_file_name(format!("calculator{}", std::env::consts::EXE_SUFFIX));
    if built.exists() {
        return Ok(Command::new(built));
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--example", "calculator"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    Ok(cargo)
}

/// The arguments to call `tool` with, once for each.
fn calls(server: &str, tool: &Tool) -> Vec<Value> {
    let is_read_only = tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true));
    let needs_arguments =
        tool.input_schema.get("required").and_then(Value::as_array).is_some_and(|names| !names.is_empty());
    match server {
        _ if !is_read_only => Vec::new(),
        "calculator" | "calculator_raw" => vec![json!({"a": 7, "b": 2}), json!({"a": 1.5, "b": 0})],
        _ if needs_arguments => Vec::new(),
        _ => vec![json!({})],
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let transport =
        TokioChildProcess::new(server_command()?).map_err(|error| format!("cannot start the server: {error}"))?;
    // `()` is a client that offers the server nothing. `serve` does the handshake.
    let client = ().serve(transport).await?;
    let server = client.peer_info().and_then(|info| Some(info.server_info.as_ref()?.name.clone())).unwrap_or_default();
    println!("Connected to {server}");

    for tool in client.list_all_tools().await? {
        println!("\n{}: {}", tool.name, tool.description.as_deref().unwrap_or_default());
        for arguments in calls(&server, &tool) {
            let result = client
                .call_tool(
                    CallToolRequestParams::new(tool.name.clone())
                        .with_arguments(serde_json::from_value(arguments.clone())?),
                )
                .await?;
            let text: String =
                result.content.iter().filter_map(|block| Some(block.as_text()?.text.replace('\n', "\n    "))).collect();
            println!("  {arguments} -> {}{text}", if result.is_error == Some(true) { "error: " } else { "" });
        }
    }
    client.cancel().await?;
    Ok(())
}

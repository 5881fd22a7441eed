//! The calculator on the standard library and serde_json alone: all of MCP that a small server needs.
//!
//! Each line on stdin is a JSON-RPC message, and each request gets one line on stdout. Logs belong on stderr.

use std::io::{self, BufRead, Write};

use serde_json::{Value, json};

/// Newest first. These all begin with a handshake.
const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

type Operation = fn(f64, f64) -> f64;

const TOOLS: [(&str, &str, Operation); 4] = [
    ("add", "Add a and b", |a, b| a + b),
    ("divide", "Divide a by b", |a, b| a / b),
    ("multiply", "Multiply a by b", |a, b| a * b),
    ("subtract", "Subtract b from a", |a, b| a - b),
];

/// A result, or a protocol error's code and message.
type Outcome = Result<Value, (i32, String)>;

fn main() -> io::Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        if let Some(reply) = reply_to(&line?) {
            writeln!(io::stdout(), "{reply}")?;
        }
    }
    Ok(())
}

fn reply_to(line: &[u8]) -> Option<Value> {
    let (id, outcome) = match serde_json::from_slice::<Value>(line) {
        Err(_) if line.trim_ascii().is_empty() => return None,
        Err(error) => (Value::Null, Err((PARSE_ERROR, error.to_string()))),
        Ok(message) => match message["method"].as_str().filter(|_| message["jsonrpc"] == "2.0") {
            // A message without an id is a notification, and is never answered.
            Some(method) => (message.get("id")?.clone(), handle(method, &message["params"])),
            None => (message["id"].clone(), Err((INVALID_REQUEST, "expected a JSON-RPC 2.0 request".to_owned()))),
        },
    };
    Some(match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    })
}

fn handle(method: &str, params: &Value) -> Outcome {
    match method {
        "initialize" => Ok(json!({
            // The client's revision if we speak it, else our newest; the client then decides whether to go on.
            "protocolVersion": REVISIONS.iter().find(|revision| params["protocolVersion"] == **revision).unwrap_or(&REVISIONS[0]),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "calculator_raw", "version": "1.0.0"},
        })),
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": TOOLS.map(|(name, description, _)| definition(name, description))})),
        "tools/call" => call(&params["name"], &params["arguments"]),
        _ => Err((METHOD_NOT_FOUND, format!("there is no method {method}"))),
    }
}

fn definition(name: &str, description: &str) -> Value {
    let number = |description| json!({"type": "number", "description": description});
    let properties = json!({"a": number("The first number"), "b": number("The second number")});
    json!({
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": ["a", "b"]},
        "annotations": {"readOnlyHint": true},
    })
}

fn call(name: &Value, arguments: &Value) -> Outcome {
    let (_, _, operation) =
        TOOLS.iter().find(|(known, ..)| name == known).ok_or((INVALID_PARAMS, format!("there is no tool {name}")))?;
    // What the model can put right is a tool error: a result that it gets to read.
    let answer = match (arguments["a"].as_f64(), arguments["b"].as_f64()) {
        (Some(_), Some(0.0)) if name == "divide" => Err("cannot divide by zero"),
        (Some(a), Some(b)) => Some(operation(a, b)).filter(|value| value.is_finite()).ok_or("the result is too large"),
        _ => Err("a and b must both be numbers"),
    };
    let text = answer.map_or_else(str::to_owned, |value| value.to_string());
    Ok(json!({"content": [{"type": "text", "text": text}], "isError": answer.is_err()}))
}

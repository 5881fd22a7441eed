//! A calculator as an MCP server, on the official SDK. `calculator_raw` is the same server without it.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};

/// The input schema is derived from this, comments included.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Operands {
    /// The first number
    a: f64,
    /// The second number
    b: f64,
}

/// An `Err` becomes a tool error: a result that the model reads and can act on, unlike a protocol error.
fn answer(value: f64) -> Result<String, String> {
    if value.is_finite() { Ok(value.to_string()) } else { Err("the result is too large".to_owned()) }
}

struct Calculator;

#[tool_router]
impl Calculator {
    #[tool(description = "Add a and b", annotations(read_only_hint = true))]
    fn add(&self, Parameters(Operands { a, b }): Parameters<Operands>) -> Result<String, String> {
        answer(a + b)
    }

    #[tool(description = "Subtract b from a", annotations(read_only_hint = true))]
    fn subtract(&self, Parameters(Operands { a, b }): Parameters<Operands>) -> Result<String, String> {
        answer(a - b)
    }

    #[tool(description = "Multiply a by b", annotations(read_only_hint = true))]
    fn multiply(&self, Parameters(Operands { a, b }): Parameters<Operands>) -> Result<String, String> {
        answer(a * b)
    }

    #[tool(description = "Divide a by b", annotations(read_only_hint = true))]
    fn divide(&self, Parameters(Operands { a, b }): Parameters<Operands>) -> Result<String, String> {
        if b == 0.0 { Err("cannot divide by zero".to_owned()) } else { answer(a / b) }
    }
}

#[tool_handler]
impl ServerHandler for Calculator {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("calculator", "1.0.0"))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Calculator.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

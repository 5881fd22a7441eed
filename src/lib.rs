//! The command line and the MCP server: two thin fronts on the `agenda` crate.
//!
//! This library exists for the binary and its tests. The stable surface is the binary's.

pub mod cli;
mod clients;
mod config;
mod live;
mod mcp;
mod mirror_keeper;
pub mod paths;
mod setup;
mod sources;
pub mod tools;

pub use mcp::framing;
pub use mcp::view::{attempts::Attempts, call as view_call};

/// The JSON schemas of what the view reads, by name.
pub fn view_schemas() -> serde_json::Map<String, serde_json::Value> {
    let mut generator = mcp::view::schemas::generator();
    generator.subschema_for::<cli::view::settings::Settings>();
    generator.take_definitions(true)
}

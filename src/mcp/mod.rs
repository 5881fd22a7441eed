//! The Model Context Protocol front.

mod framing;
mod server;
mod stdio;

pub use stdio::serve_stdio;

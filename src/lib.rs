//! Tower layers between an LLM tool's handler and its transport.

mod tokens;

pub use tokens::*;

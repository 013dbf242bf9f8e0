//! The stack as a whole: its layers in any order, a user's layers among them, and what a call costs.

mod clients;
mod cost;
mod definitions;
#[path = "../support/log.rs"]
mod log;
mod orders;
mod redaction;
mod settings;
mod support;
mod user_layers;

// Compiling the redaction layer here, outside the crate, proves that it needs only what the crate exports.
use toolshape::{Block, Config, Redaction, Text, ToolCall, ToolResult, layer};
#[allow(dead_code, unreachable_pub, reason = "it only has to compile")]
#[path = "../../src/layer/redact.rs"]
mod redact_layer;

//! How a line of a recording is written. [`super::recording`] reads it.

use std::{fmt, io::Write, time::UNIX_EPOCH};

use super::PageSummary;
use crate::{Tool, json::quoted, layer::Exchange, mcp};

pub(super) const VERSION: u64 = 2;

/// Every line starts so, in any version.
pub(super) const START: &str = r#"{"toolshape":"#;

pub(super) fn push_tool(out: &mut Vec<u8>, tool: &Tool) {
    push(out, "tool", tool.json());
}

pub(super) fn push_dropped(out: &mut Vec<u8>, calls: u64) {
    push(out, "dropped", calls);
}

pub(super) fn push_call(out: &mut Vec<u8>, exchange: &Exchange) {
    let tool = quoted(&exchange.tool);
    let unix_ms = exchange.started.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    let micros = exchange.elapsed.as_micros();
    let arguments = &exchange.arguments;
    let client = exchange.client.map_or(String::new(), |client| format!(r#","client":{}"#, serde_json::json!(client)));
    let for_program = if exchange.is_for_program { r#","for_program":true"# } else { "" };
    let page = exchange.shown.as_ref().and_then(PageSummary::of);
    let page = serde_json::to_string(&page).expect("strings and numbers serialize");
    let result = exchange.answer().map(mcp::result::to_json);
    let result = result.as_deref().unwrap_or("null");
    push(
        out,
        if exchange.is_read { "read" } else { "call" },
        format_args!(
            r#"{{"tool":{tool},"unix_ms":{unix_ms},"micros":{micros},"arguments":{arguments}{client}{for_program},"page":{page},"result":{result}}}"#
        ),
    );
}

fn push(out: &mut Vec<u8>, kind: &str, json: impl fmt::Display) {
    let start = out.len();
    write!(out, r#"{START}{VERSION},"{kind}":{json}}}"#).expect("a Vec takes all");
    // JSON is kept as the server spelled it, and there a line end can only stand between tokens.
    let mut rest = &mut out[start..];
    while let Some(at) = memchr::memchr2(b'\n', b'\r', rest) {
        rest[at] = b' ';
        rest = &mut rest[at..];
    }
    out.push(b'\n');
}

//! Builds and reads the messages of the tests of both transports.
#![allow(dead_code, reason = "each test program uses some")]

use serde_json::{Value, json};

pub(crate) fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub(crate) fn call(id: impl Into<Value>, name: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": name, "arguments": arguments}))
}

/// A call of `read_result` for the page after `result`.
pub(crate) fn read_on(id: impl Into<Value>, result: &Value) -> Value {
    call(id, "read_result", json!({"cursor": next_cursor(result).expect("a page with more to come")}))
}

/// The request as a client of 2026-07-28 makes it.
pub(crate) fn stateless(mut request: Value) -> Value {
    request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
    request["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    request
}

pub(crate) fn reply(request: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}

pub(crate) fn error(request: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": message}})
}

pub(crate) fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

pub(crate) fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// Text of several pages, even at the default budget.
pub(crate) fn log(label: impl std::fmt::Display) -> String {
    (0..4_000).map(|line| format!("{label} line {line}\n")).collect()
}

pub(crate) fn first_text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

pub(crate) fn next_cursor(result: &Value) -> Option<&str> {
    result["_meta"]["toolshape/page"]["next_cursor"].as_str()
}

pub(crate) fn names(list: &Value) -> Vec<&str> {
    list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

/// Names for `$.user`, from the tool `users`.
pub(crate) const NAMES: &str = r#"
[names.user]
tools = ["history"]
at = ["$.user"]
from = { tool = "users", arguments = { team = "Zoë's" }, records = "$[*]", id = "$.id", name = "$.name" }
"#;

/// `arguments`, asking for the exact data at once.
pub(crate) fn detailed(mut arguments: Value) -> Value {
    arguments["response_format"] = json!("detailed");
    arguments
}

pub(crate) fn texts(result: &Value) -> Vec<&str> {
    let blocks = result["content"].as_array().unwrap_or_else(|| panic!("no content in {result}"));
    blocks.iter().filter_map(|block| block["text"].as_str()).collect()
}

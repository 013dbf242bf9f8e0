//! An MCP server of tickets, over HTTP.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, http::StatusCode, response::IntoResponse, routing::post};
use serde_json::{Value, json};

use crate::setup::KEY;

/// The names of the tools that were called.
pub(crate) type Calls = Arc<Mutex<Vec<String>>>;

fn tools() -> Value {
    let tool = |name, properties| {
        let schema = json!({"type": "object", "properties": properties});
        json!({"name": name, "description": "See its name.", "inputSchema": schema, "annotations": {"readOnlyHint": true}})
    };
    json!([
        tool("list_tickets", json!({})),
        tool("get_ticket", json!({"id": {"type": "integer"}})),
        tool("system.environment", json!({})),
        {"name": "delete_ticket", "inputSchema": {"type": "object"}},
    ])
}

/// 1,000 of the 1,500 are open.
fn ticket(id: u64) -> Value {
    json!({"id": id, "state": if id.is_multiple_of(3) { "closed" } else { "open" }, "title": format!("<b>Fault</b> {id}")})
}

fn call(name: &str, arguments: &Value) -> Value {
    let text = |text: String| json!({"result": {"content": [{"type": "text", "text": text}]}});
    match (name, arguments["id"].as_u64()) {
        ("list_tickets", _) => text(Value::from_iter((0..1_500).map(ticket)).to_string()),
        ("get_ticket", Some(id @ ..1_500)) => text(ticket(id).to_string()),
        ("get_ticket", _) => json!({"error": {"code": -32602, "message": "No such ticket"}}),
        ("system.environment", _) => text(format!("OPENAI_API_KEY={KEY}\nPIN=4711-0815")),
        _ => text("Done.".to_owned()),
    }
}

pub(crate) fn router(calls: Calls) -> Router {
    let handle = move |Json(request): Json<Value>| async move {
        let mut reply = match request["method"].as_str().unwrap() {
            "initialize" => json!({"result": {"protocolVersion": "2025-11-25", "serverInfo": {"name": "tickets"}}}),
            "tools/list" => json!({"result": {"tools": tools()}}),
            "tools/call" => {
                let name = request["params"]["name"].as_str().unwrap();
                calls.lock().unwrap().push(name.to_owned());
                call(name, &request["params"]["arguments"])
            }
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        reply["jsonrpc"] = "2.0".into();
        reply["id"] = request["id"].clone();
        Json(reply).into_response()
    };
    Router::new().route("/mcp", post(handle))
}

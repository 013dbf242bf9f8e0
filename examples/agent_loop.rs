//! An agent loop on Anthropic's Messages API, with no MCP. A script stands in for the model, so it runs offline.
//!
//! ```sh
//! cargo run --example agent_loop
//! ```
//!
//! For OpenAI's APIs, give `advertise` their definitions instead. They come back as they were spelled.

use std::convert::Infallible;

use serde_json::{Value, json};
use toolshape::{ShapeLayer, Tool, ToolCall, ToolResult};
use tower::{BoxError, Service, ServiceBuilder, ServiceExt};

async fn list_orders(_: ToolCall) -> Result<ToolResult, Infallible> {
    let order = |id: u32| json!({"id": id, "status": if id.is_multiple_of(50) { "refunded" } else { "paid" }, "cents": 500 + id});
    Ok(ToolResult::json(&Vec::from_iter((1..=5_000).map(order))))
}

/// Stands for `POST /v1/messages`. It lists the orders, asks a question of the stored result, and answers.
fn model(request: &Value) -> Value {
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let last_result = messages.last().and_then(|last| last["content"][0]["content"].as_str());
    let tool_use = |name, input| json!({"type": "tool_use", "id": format!("toolu_{}", messages.len()), "name": name, "input": input});
    let block = match last_result {
        None => tool_use("list_orders", json!({})),
        Some(overview) if messages.len() == 3 => {
            let cursor = overview.split_once(r#""cursor":""#).and_then(|(_, rest)| rest.split('"').next());
            tool_use("read_result", json!({"cursor": cursor, "jq": r#"map(select(.status == "refunded")) | length"#}))
        }
        Some(answer) => {
            json!({"type": "text", "text": format!("{} were refunded.", answer.lines().next().unwrap_or(""))})
        }
    };
    json!({"role": "assistant", "content": [block]})
}

async fn run(question: &str) -> Result<String, BoxError> {
    let shape = ShapeLayer::default();
    let orders = json!({"name": "list_orders", "description": "Lists all orders.", "input_schema": {"type": "object"}});
    let tools = shape.advertise([Tool::try_from(orders)?]);
    let mut service = ServiceBuilder::new().layer(shape).service_fn(list_orders);

    let mut messages = vec![json!({"role": "user", "content": question})];
    loop {
        let reply = model(&json!({"tools": tools, "messages": messages}));
        let mut results = Vec::new();
        for block in reply["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "tool_use") {
            // Every call goes to the service, `read_result` included.
            let call = ToolCall::new(block["name"].as_str().ok_or("a call has no name")?, block["input"].clone());
            let result = service.ready().await?.call(call).await?;
            let text = result.to_text();
            println!("> {} {}\n{text}\n", block["name"], block["input"]);
            results.push(json!({"type": "tool_result", "tool_use_id": block["id"], "content": text, "is_error": result.is_error}));
        }
        if results.is_empty() {
            return Ok(reply["content"][0]["text"].as_str().unwrap_or_default().to_owned());
        }
        messages.extend([reply, json!({"role": "user", "content": results})]);
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    println!("{}", run("How many orders were refunded?").await?);
    Ok(())
}

#[tokio::test]
async fn the_model_gets_its_answer_from_the_stored_result() -> Result<(), BoxError> {
    assert_eq!(run("How many orders were refunded?").await?, "100 were refunded.");
    Ok(())
}

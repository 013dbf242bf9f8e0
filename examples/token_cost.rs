//! A unit test that holds a tool to a token cost, so that a new field cannot make it expensive unnoticed.
//!
//! ```sh
//! cargo test --example token_cost
//! ```

use std::convert::Infallible;

use serde_json::json;
use toolshape::{ShapeLayer, Tokenizer, ToolCall, ToolResult};
use tower::{ServiceBuilder, ServiceExt};

/// The tool under test. It gives a concise form of its own, and a cursor reaches the rest.
async fn get_customer(_: ToolCall) -> Result<ToolResult, Infallible> {
    let orders = Vec::from_iter((1..=80).map(|id| json!({"id": id, "status": "paid", "cents": 500 + id})));
    let brief = json!({"name": "Acme", "plan": "team", "orders": orders.len()});
    Ok(ToolResult::json(&json!({"name": "Acme", "plan": "team", "orders": orders})).with_concise(&brief))
}

/// The tokens that the model reads, notice included.
async fn cost(format: &str) -> usize {
    let service = ServiceBuilder::new().layer(ShapeLayer::default()).service_fn(get_customer);
    let Ok(result) = service.oneshot(ToolCall::new("get_customer", json!({"response_format": format}))).await;
    Tokenizer::o200k().count(&result.to_text())
}

#[tokio::main]
async fn main() {
    println!("concise: {} tokens\ndetailed: {} tokens", cost("concise").await, cost("detailed").await);
}

#[tokio::test]
async fn a_customer_costs_little_unless_the_model_asks_for_all() {
    assert!(cost("concise").await <= 80);
    assert!(cost("detailed").await <= 1_100);
}

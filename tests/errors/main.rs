//! What the model reads when a call fails.

#[cfg(feature = "schema-checks")]
mod arguments;
#[cfg(feature = "schema-checks")]
mod corrections;
mod digests;
mod layer;

use std::convert::Infallible;

use serde_json::{Value, json};
use toolshape::{Config, ShapeLayer, Tool, ToolCall, ToolResult, layer::ToolService};
use tower::{ServiceBuilder, ServiceExt};

fn search_schema() -> Value {
    json!({
        "type": "object",
        "required": ["query"],
        "properties": {
            "query": {"type": "string", "description": "Words to look for"},
            "state": {"type": "string", "enum": ["open", "closed"]},
            "limit": {"type": "integer", "minimum": 1, "maximum": 100},
            "labels": {"type": "array", "items": {"type": "string"}, "maxItems": 3},
            "since": {"type": "string", "format": "date-time"},
        },
    })
}

/// A server with the tools `search`, of this schema, and `wipe_all`. Every call gets `answer`.
fn server(config: Config, schema: Value, answer: ToolResult) -> impl ToolService<Error = Infallible> {
    server_of(config, json!({"name": "search", "inputSchema": schema}), answer)
}

fn server_of(config: Config, search: Value, answer: ToolResult) -> impl ToolService<Error = Infallible> {
    let shape = ShapeLayer::new(config);
    let tools = [search, json!({"name": "wipe_all"})];
    shape.advertise(tools.map(|tool| Tool::try_from(tool).unwrap()));
    ServiceBuilder::new().layer(shape).service_fn(move |_| std::future::ready(Ok(answer.clone())))
}

async fn call(server: &impl ToolService<Error = Infallible>, tool: &str, arguments: Value) -> ToolResult {
    server.clone().oneshot(ToolCall::new(tool, arguments)).await.unwrap()
}

/// What the model reads, with the cursor blanked.
fn read(result: &ToolResult) -> String {
    let text = result.texts().collect::<Vec<_>>().join("\n");
    result.page().and_then(|page| page.cursor.as_ref()).map_or(text.clone(), |cursor| text.replace(cursor, "…"))
}

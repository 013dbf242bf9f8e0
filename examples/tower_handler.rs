//! Shapes a plain tower handler, with no MCP involved.
//!
//! ```sh
//! cargo run --example tower_handler
//! ```

use std::convert::Infallible;

use serde_json::json;
use toolshape::{Config, ShapeLayer, Tool, ToolCall, ToolConfig, ToolResult};
use tower::{BoxError, ServiceBuilder, ServiceExt};

async fn build_log(_: ToolCall) -> Result<ToolResult, Infallible> {
    let line = |step| match step {
        1717 => "error: linking failed: no space left on device\n".to_owned(),
        _ => format!("   Compiling unit-{step} v0.{}.0\n", step % 9),
    };
    Ok(ToolResult::text((1..=3000).map(line).collect::<String>()))
}

/// The overview of the log, then the lines around its error.
async fn run() -> Result<[ToolResult; 2], BoxError> {
    let shape = ShapeLayer::new(Config::default().defaults(ToolConfig::new().max_tokens(200)));

    // These are the definitions to give the model.
    let tools = shape.advertise([Tool::try_from(json!({"name": "build_log", "inputSchema": {"type": "object"}}))?]);
    println!("tools: {:?}", tools.iter().map(Tool::name).collect::<Vec<_>>());

    let service = ServiceBuilder::new().layer(shape).service_fn(build_log);
    let first = service.clone().oneshot(ToolCall::new("build_log", json!({}))).await?;

    // The model copies the cursor from the notice. The handler does not run again.
    let cursor = first.page().and_then(|page| page.next_cursor.as_ref()).ok_or("the log was not cut")?;
    let found = service.oneshot(ToolCall::new("read_result", json!({"cursor": cursor, "lines": "1716-1718"}))).await?;
    Ok([first, found])
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    for result in run().await? {
        println!("\n{}", result.to_text());
    }
    Ok(())
}

#[tokio::test]
async fn the_overview_leads_to_the_error() -> Result<(), BoxError> {
    let [first, found] = run().await?;
    assert!(first.texts().map(|text| toolshape::Tokenizer::o200k().count(text)).sum::<usize>() <= 200);
    assert!(first.to_text().contains("1717"));
    assert!(found.texts().any(|text| text.contains("no space left")));
    Ok(())
}

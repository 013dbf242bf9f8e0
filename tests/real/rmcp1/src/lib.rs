//! A server on rmcp 1.x, which `ShapeLayer::wrap` cannot take, serves on shaped streams.
#![cfg(test)]

use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, model::*, service::RequestContext};
use serde_json::{Value, from_value, json};
use tokio::io::{duplex, split};
use toolshape::{ShapeLayer, mcp::stdio::Relay};

struct Logs;

fn log() -> String {
    (1..=9_000).map(|line| format!("line {line} of the log\n")).collect()
}

impl ServerHandler for Logs {
    fn get_info(&self) -> ServerInfo {
        let info = json!({"name": "logs", "version": "1"});
        from_value(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info})).unwrap()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(from_value(json!({"tools": [{"name": "log", "inputSchema": {"type": "object"}}]})).unwrap())
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        Ok(CallToolResult::success(vec![Content::text(log())]))
    }
}

#[tokio::test]
async fn its_pages_join_up_and_it_ends_with_its_client() -> Result<(), Box<dyn std::error::Error>> {
    let (at_client, at_relay) = duplex(1 << 16);
    // `ShapeLayer::stdio` is this, with the process's own input and output.
    let streams = Relay::new(ShapeLayer::default()).spawn(split(at_relay))?;
    let server = tokio::spawn(async { Logs.serve(streams).await.unwrap().waiting().await });
    let client = ().serve(at_client).await?;
    let call = async |name: &str, arguments: Value| {
        json!(client.call_tool(from_value(json!({"name": name, "arguments": arguments})).unwrap()).await.unwrap())
    };

    let mut page = call("log", json!({"response_format": "detailed"})).await;
    let mut pages = vec![page["content"][0]["text"].as_str().unwrap().to_owned()];
    while let Some(cursor) = page["_meta"]["toolshape/page"].get("next_cursor") {
        page = call("read_result_logs", json!({"cursor": cursor})).await;
        pages.push(page["content"][0]["text"].as_str().unwrap().to_owned());
    }
    assert!(pages.len() > 1 && pages.concat() == log());
    let tools = client.list_all_tools().await?;
    assert_eq!(Vec::from_iter(tools.iter().map(|tool| &*tool.name)), ["log", "read_result_logs"]);

    client.cancel().await?;
    server.await??;
    Ok(())
}

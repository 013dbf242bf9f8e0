//! Over a byte stream, as with stdio.

use rmcp::ServerHandler;
use serde_json::json;
use toolshape::{ShapeLayer, ToolConfig};

use crate::fixture::*;

fn every_kind_of_block(text: &str) -> serde_json::Value {
    json!({"result": {
        "content": [
            {"type": "image", "data": "AAAA", "mimeType": "image/png"},
            {"type": "text", "text": "hello", "annotations": {"audience": ["user"], "priority": 0.5}},
            {"type": "resource", "resource": {"uri": "file:///a.log", "mimeType": "text/plain", "text": text}},
            {"type": "resource", "resource": {"uri": "file:///a.bin", "blob": "AAAA"}},
        ],
        "_meta": {"example/trace": 7},
    }})
}

#[tokio::test]
async fn a_result_that_fits_is_what_the_bare_server_sends() {
    let bare = Client::of(Server::default()).await;
    let shaped = Client::of(shape().wrap(Server::default())).await;
    let mut arguments = every_kind_of_block("short");
    arguments["result"]["structuredContent"] = json!({"n": 1.5});
    assert_eq!(shaped.call("echo", arguments.clone()).await, bare.call("echo", arguments).await);
}

#[tokio::test]
async fn a_page_keeps_images_annotations_and_meta() {
    let client = Client::of(shape().wrap(Server::default())).await;
    let mut arguments = every_kind_of_block(&log());
    arguments["response_format"] = json!("detailed");
    let first = client.call("echo", arguments.clone()).await;
    let own = &arguments["result"];
    for block in [0, 1, 3] {
        assert_eq!(first["content"][block], own["content"][block]);
    }
    assert_eq!(first["_meta"]["example/trace"], 7);
    let second = client.call("read_result", next(&first).unwrap()).await;
    assert_eq!(second["content"][0]["resource"]["uri"], "file:///a.log");
}

#[tokio::test]
async fn the_reader_is_listed_once_and_last() {
    let config = config().prefix("x_").tool("users", ToolConfig::new().hidden(true));
    let server = ShapeLayer::new(config).wrap(Server::default());
    let got = ["x_log", "x_read_result", "x_users"].map(|name| server.get_tool(name));
    let tools = Client::of(server).await.0.list_all_tools().await.unwrap();
    let names = Vec::from_iter(tools.iter().map(|tool| &*tool.name));
    assert_eq!(names, ["x_log", "x_echo", "x_search", "x_slow", "x_ask", "x_read_result"]);
    assert!(tools[0].input_schema["properties"].get("response_format").is_some());
    assert!(tools[1].output_schema.as_ref().unwrap().contains_key("anyOf"));
    assert_eq!(got, [Some(tools[0].clone()), Some(tools[5].clone()), None]);
}

#[tokio::test]
async fn other_methods_reach_the_server() {
    let client = Client::of(shape().wrap(Server::default())).await;
    assert_eq!(client.0.list_all_prompts().await.unwrap()[0].name, "triage");
    assert_eq!(client.0.peer_info().unwrap().instructions.as_deref(), Some("Be brief."));
}

#[tokio::test]
async fn each_connection_is_its_own_caller() {
    let server = shape().wrap(Server::default());
    let mine = Client::of(server.clone()).await;
    let theirs = Client::of(server).await;
    let arguments = next(&mine.call("log", json!({})).await).unwrap();
    assert_eq!(theirs.call("read_result", arguments.clone()).await["isError"], true);
    assert_eq!(mine.call("read_result", arguments).await["isError"], false);
}

use serde_json::json;
use toolshape::{ShapeLayer, ToolCall};

use crate::{
    messages::*,
    server::{Server, failing, giving},
    site::{Transport, shape},
};

on_every_transport!(
    a_small_result_passes_without_a_list,
    pages_join_up_and_the_tool_runs_once,
    our_own_result_is_in_the_revision_of_its_request,
    only_a_complaint_about_a_known_tools_arguments_becomes_a_result,
    a_request_for_input_passes_and_its_retry_is_shaped,
    a_lookup_can_neither_report_progress_nor_start_a_task,
    a_panic_fails_no_more_than_its_call,
);

async fn a_small_result_passes_without_a_list(transport: Transport) {
    let server = Server::default();
    let client = transport.client_of(shape(""), &server).await;
    let mut result = text("ok");
    result["structuredContent"] = json!({"n": 1.5});
    result["_meta"] = json!({"trace": "t"});
    assert_eq!(client.call("get", giving(result.clone())).await, result);
    assert!(server.seen("tools/list").is_empty());
}

async fn pages_join_up_and_the_tool_runs_once(transport: Transport) {
    let server = Server::default();
    let client = transport.client_of(shape(""), &server).await;
    let mut result = text(&log("a"));
    result["_meta"] = json!({"trace": "t"});
    let mut page = client.call("get", detailed(giving(result.clone()))).await;
    assert_eq!(page["_meta"]["trace"], "t");
    let mut read = first_text(&page).to_owned();
    assert!(read.len() < log("a").len());
    while let Some(cursor) = next_cursor(&page) {
        page = client.call("read_result", json!({"cursor": cursor})).await;
        read += first_text(&page);
    }
    assert!(read == log("a"));
    assert!(server.seen("tools/call").iter().map(|call| &call["arguments"]).eq([&giving(result)]));
}

async fn our_own_result_is_in_the_revision_of_its_request(transport: Transport) {
    let site = transport.serve(shape(""), &Server::default());
    for (client, result_type) in
        [(site.initialized("mcp").await, json!(null)), (site.stateless("mcp"), json!("complete"))]
    {
        let refusal = client.call("read_result", json!({"cursor": "c1-1"})).await;
        assert_eq!([&refusal["isError"], &refusal["resultType"]], [&json!(true), &result_type]);
    }
}

async fn only_a_complaint_about_a_known_tools_arguments_becomes_a_result(transport: Transport) {
    let client = transport.serve(shape("tools.users.shape = false"), &Server::default()).stateless("mcp");
    let for_the_client = [
        json!({"name": "missing", "arguments": failing(-32602, "Unknown tool")}),
        json!({"name": "users", "arguments": failing(-32602, "bad n")}),
        json!({"name": "get", "arguments": failing(-32602, "_meta is required")}),
        json!({"name": "get", "arguments": failing(-32602, "no io.modelcontextprotocol/logLevel")}),
        json!({"name": "get", "arguments": failing(-32602, "bad state"), "requestState": "stale"}),
        json!({"name": "get", "arguments": failing(-32603, "the index is down")}),
    ];
    for params in for_the_client {
        assert_eq!(client.request("tools/call", params.clone()).await, params["arguments"]["reply"]);
    }
    let mut complaint = failing(-32602, "bad include_meta");
    complaint["reply"]["error"]["data"] = json!({"field": "n"});
    let result = client.call("get", complaint).await;
    assert_eq!(result["isError"], true, "{result}");
    assert_eq!(first_text(&result), "bad include_meta\n{\"field\":\"n\"}");
}

async fn a_request_for_input_passes_and_its_retry_is_shaped(transport: Transport) {
    let server = Server::default();
    let client = transport.serve(shape(""), &server).stateless("mcp");
    let asked = client.call("get", giving(json!({"resultType": "input_required", "requestState": log("a")}))).await;
    assert!(asked["resultType"] == "input_required" && asked["requestState"] == log("a"));
    let retry = json!({"name": "get", "arguments": detailed(giving(text(&log("a")))), "requestState": "s"});
    assert!(next_cursor(&client.request("tools/call", retry).await).is_some());
    assert_eq!(server.seen("tools/call")[1]["requestState"], "s");
}

async fn a_lookup_can_neither_report_progress_nor_start_a_task(transport: Transport) {
    let server = Server::default();
    let client = transport.serve(shape(&NAMES.replace("history", "get")), &server).stateless("mcp");
    let arguments = giving(text(r#"{"user":"U1"}"#));
    let meta = json!({"progressToken": 7, "traceparent": "t"});
    let params = json!({"name": "get", "arguments": arguments, "requestState": "s", "_meta": meta});
    assert_eq!(first_text(&client.request("tools/call", params).await), r#"{"user":{"id":"U1","name":"Ada"}}"#);

    let calls = server.seen("tools/call");
    let mut meta = calls[0]["_meta"].clone();
    assert_eq!(meta.as_object_mut().unwrap().remove("progressToken"), Some(json!(7)));
    meta["io.modelcontextprotocol/clientCapabilities"]["extensions"] = json!({});
    assert_eq!(calls[1], json!({"_meta": meta, "name": "users", "arguments": {"team": "Zoë's"}}));
}

async fn a_panic_fails_no_more_than_its_call(transport: Transport) {
    let shape = ShapeLayer::default().authorize(async |_: String, _: ToolCall| panic!("a fault in the hook"));
    let client = transport.client_of(shape, &Server::default()).await;
    let page = client.call("get", giving(text(&log("a")))).await;
    let failure = client.call("read_result", json!({"cursor": next_cursor(&page)})).await;
    assert_eq!(failure["error"]["code"], -32603, "{failure}");
    assert_eq!(client.call("get", giving(text("ok"))).await, text("ok"));
}

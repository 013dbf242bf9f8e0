use serde_json::{Value, json};
use toolshape::mcp::stdio::Relay;
use tower::limit::ConcurrencyLimitLayer;

use crate::{
    messages::*,
    wire::{Wire, layer},
};

#[tokio::test(start_paused = true)]
async fn what_needs_nothing_passes_byte_for_byte() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    let inward = [
        r#"{ "id":1, "params":{"arguments":{"n":1.10,"n":1E400},"name":"g\u0065t"}, "method":"tools\/call" }"#,
        r#"{"jsonrpc":"2.0","id":"1","method":"resources/read"}"#,
        "not JSON\r",
        "",
        "[]",
    ];
    for line in inward {
        wire.client.send(line).await;
        assert_eq!(wire.server.line().await, line);
    }
    let outward = [
        "Starting server...",
        r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#,
        &json!({"id": "1", "result": text(&log("a resource"))}).to_string(),
        "{\"result\": {\"z\":-0, \"content\":[{\"text\":\"cut \\ud83d\",\"type\":\"text\"}]}, \"id\":1.0}\r",
    ];
    for line in outward {
        wire.server.send(line).await;
        assert_eq!(wire.client.line().await, line);
    }
}

#[tokio::test(start_paused = true)]
async fn pages_come_from_the_store_and_keep_the_servers_members() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    let mut result = text(&log("a"));
    result["_meta"] = json!({"trace": "t"});
    result["vendor"] = json!(1);
    let mut page = wire.exchange(call(1, "get", json!({})), result).await;
    assert_eq!((&page["_meta"]["trace"], &page["vendor"]), (&json!("t"), &json!(1)));
    let mut read = first_text(&page).to_owned();
    while next_cursor(&page).is_some() {
        page = wire.ask(read_on(1, &page)).await;
        assert!(page.get("resultType").is_none());
        read += first_text(&page);
    }
    assert_eq!(read, log("a"));
}

#[tokio::test(start_paused = true)]
async fn our_own_results_have_a_type_for_stateless_clients() {
    let mut wire = Wire::new("");
    let meta = json!({"io.modelcontextprotocol/serverInfo": {"name": "s"}});
    wire.exchange(stateless(request(0, "tools/list", json!({}))), json!({"tools": [], "_meta": meta})).await;
    let refusal = wire.ask(stateless(call(1, "read_result", json!({"cursor": "c1-1"})))).await;
    assert_eq!(
        [&refusal["resultType"], &refusal["isError"], &refusal["_meta"]],
        [&json!("complete"), &json!(true), &meta]
    );
}

#[tokio::test(start_paused = true)]
async fn connections_do_not_share_cursors() {
    let relay = Relay::new(layer(""));
    let mut owner = Wire::around(relay.clone()).listed([tool("get")]).await;
    let page = owner.exchange(call(1, "get", json!({})), text(&log("a"))).await;
    assert_eq!(Wire::around(relay).listed([]).await.ask(read_on(2, &page)).await["isError"], true);
    assert!(owner.ask(read_on(2, &page)).await.get("isError").is_none());
}

#[tokio::test(start_paused = true)]
async fn a_changed_call_keeps_the_spelling_of_the_rest() {
    let mut wire = Wire::new("prefix = 'my_'").listed([tool("get")]).await;
    let line = |name, format| {
        let arguments = format!(r#"{{"z":18446744073709551617,{format}"a":[1.10, "\ud83d"]}}"#);
        format!(r#"{{"id":1,"method":"tools/call","params":{{"name":"{name}","arguments":{arguments},"x":1E3}}}}"#)
    };
    wire.client.send(line("my_get", r#""response_format":"concise","#)).await;
    assert_eq!(wire.server.line().await, line("get", ""));
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_feeds_a_widget_is_left_alone() {
    let mut chart = tool("chart");
    chart["_meta"] = json!({"ui": {"resourceUri": "ui://chart"}});
    let mut wire = Wire::new("");
    assert_eq!(wire.exchange(request(0, "tools/list", json!({})), json!({"tools": [chart]})).await["tools"][0], chart);
    assert_eq!(wire.exchange(call(1, "chart", json!({})), text(&log("a"))).await, text(&log("a")));
}

#[tokio::test(start_paused = true)]
async fn the_server_can_ask_the_client_in_the_middle_of_a_call_with_the_same_id() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    wire.client.send(call(1, "get", json!({}))).await;
    let pending = wire.server.next().await;
    let question = request(1, "elicitation/create", json!({}));
    wire.server.send(&question).await;
    assert_eq!(wire.client.serve(text(&log("an answer"))).await, question);
    assert_eq!(wire.server.next().await["result"], text(&log("an answer")));
    wire.server.send(reply(&pending, text(&log("a")))).await;
    assert!(next_cursor(&wire.client.next().await["result"]).is_some());
}

#[tokio::test(start_paused = true)]
async fn a_batch_gets_one_reply_with_our_answers_in_it() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    let get = call(1, "get", json!({}));
    let ping = request(3, "ping", json!({}));
    wire.client.send(json!([get, call(2, "read_result", json!({})), ping])).await;
    assert_eq!(wire.server.next().await, json!([get, ping]));
    wire.server.send(json!([reply(&ping, json!({})), reply(&get, text(&log("a")))])).await;
    let replies = wire.client.next().await;
    assert_eq!(Value::from_iter(replies.as_array().unwrap().iter().map(|reply| reply["id"].clone())), json!([3, 1, 2]));

    wire.client.send(json!([read_on(4, &replies[1]["result"])])).await;
    assert!(first_text(&wire.client.next().await[0]["result"]).starts_with("a line"));
    assert!(wire.server.is_silent().await);
}

#[tokio::test(start_paused = true)]
async fn a_batch_gets_through_a_limit_of_one_call_at_a_time() {
    let relay = Relay::new(layer("").inside(ConcurrencyLimitLayer::new(1)));
    let mut wire = Wire::around(relay).listed([tool("get")]).await;
    let batch = [call(1, "get", json!({})), call(2, "get", json!({}))];
    wire.client.send(json!(batch)).await;
    wire.server.serve(text("one")).await;
    wire.server.serve(text("two")).await;
    assert_eq!(wire.client.next().await, json!([reply(&batch[0], text("one")), reply(&batch[1], text("two"))]));
}

use std::time::Duration;

use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, runtime::Handle, time::timeout};
use toolshape::mcp::stdio::Relay;
use tower::limit::ConcurrencyLimitLayer;

use crate::{
    messages::*,
    wire::{PIPE_BYTES, Wire, layer},
};

const IN_FLIGHT: usize = 1_024;

fn cancel(id: impl Into<Value>) -> Value {
    notification("notifications/cancelled", json!({"requestId": id.into()}))
}

fn reason(reply: &Value) -> &str {
    reply["error"]["message"].as_str().unwrap_or_else(|| panic!("not an error: {reply}"))
}

/// A call whose reply has come, and whose lookup of names is with the server.
async fn looking_up() -> (Wire, Value) {
    let mut wire = Wire::new(NAMES).listed([tool("history"), tool("users")]).await;
    wire.client.send(call(1, "history", json!({}))).await;
    wire.server.serve(text(r#"{"user":"U1"}"#)).await;
    let lookup = wire.server.next().await;
    (wire, lookup)
}

#[tokio::test(start_paused = true)]
async fn a_server_that_dies_in_mid_reply_leaves_an_error_and_no_task() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    wire.client.send(call(1, "get", json!({}))).await;
    wire.server.next().await;
    wire.server.0.write_all(br#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"ty"#).await.unwrap();
    drop(wire.server);
    let reply = wire.client.next().await;
    assert!(reply["id"] == 1 && reason(&reply).contains("server stopped"));
    assert_eq!(wire.client.line().await, "");
    wire.relay.await.unwrap().unwrap();
    assert_eq!(Handle::current().metrics().num_alive_tasks(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_result_outlives_a_server_that_dies_or_stalls_in_a_lookup() {
    for dies in [true, false] {
        let (mut wire, _) = looking_up().await;
        if dies {
            wire.server.close().await;
        }
        assert_eq!(first_text(&wire.client.next().await["result"]), r#"{"user":"U1"}"#);
    }
}

#[tokio::test(start_paused = true)]
async fn cancelling_a_call_cancels_its_lookup() {
    let (mut wire, lookup) = looking_up().await;
    wire.client.send(cancel(1)).await;
    assert_eq!([wire.server.next().await, wire.server.next().await], [cancel(1), cancel(lookup["id"].clone())]);
    wire.server.send(reply(&lookup, text("[]"))).await;
    assert!(wire.client.is_silent().await);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_cancelled_while_it_waits_never_runs() {
    let mut wire = Wire::new("");
    wire.client.send(call(1, "delete", json!({"response_format": "concise"}))).await;
    let fetch = wire.server.next().await;
    wire.client.send(cancel(1)).await;
    assert_eq!([wire.server.next().await, wire.server.next().await], [cancel(1), cancel(fetch["id"].clone())]);
    wire.server.send(reply(&fetch, json!({"tools": [tool("delete")]}))).await;
    assert!(wire.server.is_silent().await && wire.client.is_silent().await);
}

#[tokio::test(start_paused = true)]
async fn requests_past_the_limit_are_refused_until_one_is_cancelled() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    for id in 0..IN_FLIGHT {
        wire.client.send(call(id, "get", json!({}))).await;
        wire.server.next().await;
    }
    wire.client.send(call(IN_FLIGHT, "get", json!({}))).await;
    assert!(reason(&wire.client.next().await).contains("more than 1024 requests"));
    wire.client.send(cancel(0)).await;
    wire.server.next().await;
    wire.server.send(reply(&json!({"id": 0}), text(&log("too late")))).await;
    assert_eq!(wire.exchange(call(IN_FLIGHT, "get", json!({})), text("ok")).await, text("ok"));
}

#[tokio::test(start_paused = true)]
async fn a_message_past_the_limit_gets_an_error_and_the_next_call_works() {
    let mut wire = Wire::around(Relay::new(layer("")).max_message_bytes(10_000)).listed([tool("get")]).await;
    for length in [10_000, 2_000_000] {
        let long = text(&"x".repeat(length));
        for line in [format!(r#"{{"id":1,"result":{long}}}"#), format!(r#"{{"result":{long},"jsonrpc":"2.0","id":1}}"#)]
        {
            wire.client.send(call(1, "get", json!({}))).await;
            wire.server.next().await;
            wire.server.send(line).await;
            let reply = wire.client.next().await;
            assert!(reply["id"] == 1 && reason(&reply).contains("limit of 10000 bytes"));
        }
        wire.client.send(call(2, "get", long)).await;
        assert_eq!(wire.client.next().await["id"], 2);
        assert_eq!(wire.exchange(call(1, "get", json!({})), text("ok")).await, text("ok"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_only_python_can_read_passes_and_frees_its_id() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    for _ in 0..2 {
        wire.client.send(call(1, "get", json!({}))).await;
        wire.server.next().await;
        let line = r#"{"jsonrpc": "2.0", "id": 1, "result": {"structuredContent": {"mean": NaN}}}"#;
        wire.server.send(line).await;
        assert_eq!(wire.client.line().await, line);
    }
}

#[tokio::test(start_paused = true)]
async fn a_flood_waits_for_a_client_that_has_stopped_reading() {
    let mut wire = Wire::new("");
    let line = notification("notifications/message", json!({"data": "x".repeat(900)}));
    let mut sent = 0;
    while timeout(Duration::from_secs(1), wire.server.send(&line)).await.is_ok() {
        sent += 1;
        assert!(sent < 4 * PIPE_BYTES / 1_000, "the relay queues without bound");
    }
    wire.client.send(cancel(1)).await;
    assert_eq!(wire.server.next().await, cancel(1));
    for _ in 0..sent {
        assert_eq!(wire.client.next().await, line);
    }
}

#[tokio::test(start_paused = true)]
async fn calls_in_flight_finish_after_the_clients_last_line() {
    let mut wire = Wire::new("");
    wire.client.send(call(1, "get", json!({}))).await;
    wire.client.close().await;
    wire.server.serve(text(&log("a"))).await;
    assert_eq!(wire.server.serve(json!({"tools": []})).await["method"], "tools/list");
    assert!(next_cursor(&wire.client.next().await["result"]).is_some());
    assert_eq!(wire.server.line().await, "");
}

#[tokio::test(start_paused = true)]
async fn a_subscription_does_not_delay_the_end() {
    let mut wire = Wire::new("");
    wire.client.send(request(1, "subscriptions/listen", json!({}))).await;
    wire.server.next().await;
    wire.client.close().await;
    assert!(!wire.server.is_silent().await && wire.server.line().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_call_with_millions_of_values_is_refused() {
    let mut wire = Wire::new("");
    let numbers = "0,".repeat(3_000_000);
    wire.client
        .send(format!(r#"{{"id":1,"method":"tools/call","params":{{"name":"sum","arguments":[{numbers}0]}}}}"#))
        .await;
    assert!(reason(&wire.client.next().await).contains("limit of 1000000 values"));
}

#[tokio::test(start_paused = true)]
async fn a_stalled_server_does_not_keep_the_relay_after_the_client_has_left() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    wire.client.send(call(1, "get", json!({}))).await;
    wire.client.close().await;
    assert!(reason(&wire.client.next().await).contains("server stopped"));
    wire.relay.await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_client_that_is_gone_ends_the_relay() {
    let mut wire = Wire::new("");
    drop(wire.client);
    wire.server.send("hello").await;
    assert_eq!(wire.relay.await.unwrap().unwrap_err().kind(), std::io::ErrorKind::BrokenPipe);
}

async fn behind_a_limit_of_one() -> Wire {
    let mut wire =
        Wire::around(Relay::new(layer("").inside(ConcurrencyLimitLayer::new(1)))).listed([tool("get")]).await;
    wire.client.send(call(1, "get", json!({}))).await;
    wire.server.next().await;
    wire
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_a_users_layer_cannot_read_does_not_pass() {
    let mut wire = behind_a_limit_of_one().await;
    wire.server.send(r#"{"jsonrpc": "2.0", "id": 1, "result": {"structuredContent": {"secret": NaN}}}"#).await;
    assert!(reason(&wire.client.next().await).contains("not valid JSON"));
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_call_frees_its_place_in_a_users_layer() {
    let mut wire = behind_a_limit_of_one().await;
    wire.client.send(cancel(1)).await;
    assert_eq!(wire.server.next().await, cancel(1));
    assert_eq!(wire.exchange(call(2, "get", json!({})), text("ok")).await, text("ok"));
}

#[tokio::test(start_paused = true)]
async fn a_server_that_dies_under_a_users_layer_leaves_one_error() {
    let mut wire = behind_a_limit_of_one().await;
    wire.server.close().await;
    assert!(reason(&wire.client.next().await).contains("server stopped"));
    assert_eq!(wire.client.line().await, "");
}

use serde_json::{Value, json};

use crate::{messages::*, wire::Wire};

fn with_own_format(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": {"response_format": {"type": "string"}}}})
}

fn concise(id: u32) -> Value {
    call(id, "get", json!({"response_format": "concise"}))
}

#[tokio::test(start_paused = true)]
async fn the_read_tool_comes_once_on_the_last_page_under_a_free_name() {
    let mut wire = Wire::new("[tools.secret]\nhidden = true");
    let first =
        json!({"tools": [tool("read_result"), tool("secret")], "nextCursor": "", "ttlMs": 5, "cacheScope": "private"});
    let last = json!({"tools": [tool("get")]});
    let shown = wire.exchange(request(1, "tools/list", json!({})), first.clone()).await;
    assert_eq!(names(&shown), ["read_result"]);
    assert!(["nextCursor", "ttlMs", "cacheScope"].iter().all(|member| shown[member] == first[member]));

    // A replica that sees only the last page comes to the same name.
    for mut wire in [wire, Wire::new("")] {
        wire.client.send(request(2, "tools/list", json!({"cursor": ""}))).await;
        wire.server.serve(last.clone()).await;
        assert_eq!(wire.server.serve(first.clone()).await["params"], json!({}));
        assert_eq!(wire.server.serve(last.clone()).await["params"], json!({"cursor": ""}));
        assert_eq!(names(&wire.client.next().await["result"]), ["get", "read_result_2"]);
    }
}

#[tokio::test(start_paused = true)]
async fn calls_before_any_list_wait_for_one_fetch_and_keep_their_order() {
    let mut wire = Wire::new("");
    for id in 1..=5 {
        wire.client.send(stateless(concise(id))).await;
    }
    let needs_no_list = call(6, "get", json!({}));
    wire.client.send(&needs_no_list).await;
    let fetch = wire.server.serve(json!({"tools": [with_own_format("get")]})).await;
    assert_eq!(fetch, stateless(request(fetch["id"].clone(), "tools/list", json!({}))));
    for id in 1..=5 {
        assert_eq!(wire.server.next().await, stateless(concise(id)));
    }
    assert_eq!(wire.server.next().await, needs_no_list);
    assert!(wire.client.is_silent().await);
}

#[tokio::test(start_paused = true)]
async fn a_changed_list_is_fetched_again() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    let changed = notification("notifications/tools/list_changed", json!({}));
    wire.server.send(&changed).await;
    assert_eq!(wire.client.next().await, changed);
    wire.client.send(concise(1)).await;
    wire.server.serve(json!({"tools": [with_own_format("get")]})).await;
    assert_eq!(wire.server.next().await, concise(1));
}

#[tokio::test(start_paused = true)]
async fn a_list_that_stalls_holds_up_one_call_and_its_late_reply_is_dropped() {
    let mut wire = Wire::new("");
    wire.client.send(concise(1)).await;
    let fetch = wire.server.next().await;
    let after = [wire.server.next().await, wire.server.next().await];
    assert!(after.contains(&call(1, "get", json!({}))));
    assert!(after.contains(&notification("notifications/cancelled", json!({"requestId": fetch["id"]}))));
    wire.server.send(reply(&fetch, json!({"tools": []}))).await;
    assert_eq!(wire.exchange(call(2, "get", json!({})), text("ok")).await, text("ok"));
}

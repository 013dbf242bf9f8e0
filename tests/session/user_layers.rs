use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use toolshape::{
    Block, ShapeLayer, ToolCall, ToolResult,
    layer::{Next, UserLayer},
};
use tower::{
    BoxError, ServiceExt,
    layer::layer_fn,
    limit::ConcurrencyLimitLayer,
    service_fn,
    timeout::TimeoutLayer,
    util::{MapRequestLayer, MapResponseLayer},
};

use crate::{
    messages::*,
    server::{Server, failing, giving},
    site::{Transport, shape},
    tasks::{finishing_with, poll, starting_a_task},
};

on_every_transport!(
    an_inner_layer_sees_the_whole_result_and_an_outer_one_the_page,
    a_layer_may_change_the_call_and_a_small_result,
    a_layer_may_answer_without_the_server,
    a_timeout_answers_while_the_server_works,
    a_concurrency_limit_holds_across_connections,
    a_layer_may_try_again,
    a_task_is_started_once_and_its_result_passes_the_layers,
    a_reply_never_skips_a_layer_that_panics,
);

fn replacing(from: &'static str, to: &'static str) -> impl UserLayer {
    MapResponseLayer::new(move |result: ToolResult| {
        ToolResult::new(result.texts().map(|text| Block::text(text.replace(from, to))))
    })
}

/// Calls once more after any kind of failure.
fn retrying() -> impl UserLayer {
    layer_fn(|next: Next| {
        service_fn(move |call: ToolCall| {
            let next = next.clone();
            async move {
                match next.clone().oneshot(call.clone()).await {
                    Ok(result) if !result.is_error => Ok(result),
                    _ => next.oneshot(call).await,
                }
            }
        })
    })
}

fn taking(seconds: u64) -> Value {
    json!({"seconds": seconds, "reply": {"result": text("done")}})
}

async fn an_inner_layer_sees_the_whole_result_and_an_outer_one_the_page(transport: Transport) {
    let shape = shape("").inside(replacing("line 3999", "the end")).outside(replacing("read_result", "READER"));
    let client = transport.client_of(shape, &Server::default()).await;
    let page = client.call("get", detailed(giving(text(&log("a"))))).await;
    let notice = texts(&page).pop().unwrap();
    assert!(notice.contains("READER"), "{notice}");
    let cursor = notice.split('"').find(|word| word.starts_with('c') && word.len() > 32);
    let found = client.call("read_result", json!({"cursor": cursor, "search": "the end"})).await;
    assert!(first_text(&found).contains("a the end"), "{found}");
}

async fn a_layer_may_change_the_call_and_a_small_result(transport: Transport) {
    let server = Server::default();
    let redirect = MapRequestLayer::new(|_: ToolCall| ToolCall::new("users", json!({"team": "core"})));
    let client = transport.client_of(shape("").inside(redirect).inside(replacing("Ada", "…")), &server).await;
    let result = client.request("tools/call", json!({"name": "get"})).await;
    assert_eq!(first_text(&result), r#"[{"id":"U1","name":"…"}]"#);
    let call = &server.seen("tools/call")[0];
    assert_eq!([&call["name"], &call["arguments"]], [&json!("users"), &json!({"team": "core"})]);
}

async fn a_layer_may_answer_without_the_server(transport: Transport) {
    let server = Server::default();
    let refuse = layer_fn(|_: Next| service_fn(async |_: ToolCall| Err::<ToolResult, BoxError>("not today".into())));
    let refusal = transport.client_of(shape("").outside(refuse), &server).await.call("get", json!({})).await;
    assert!(refusal["isError"] == true && first_text(&refusal) == "not today");
    assert!(server.seen("tools/call").is_empty());
}

async fn a_timeout_answers_while_the_server_works(transport: Transport) {
    let timeout = || TimeoutLayer::new(Duration::from_secs(5));
    for shape in [shape("").inside(timeout()), shape("").outside(timeout())] {
        let server = Server::default();
        let client = transport.client_of(shape, &server).await;
        let start = Instant::now();
        let late = client.call("get", taking(60)).await;
        assert!(late["isError"] == true && first_text(&late).contains("timed out"), "{late}");
        assert_eq!(start.elapsed().as_secs(), 5);
        sleep(Duration::from_secs(60)).await;
        assert_eq!(client.call("get", taking(4)).await, text("done"));
        assert_eq!(server.seen("notifications/cancelled").len(), usize::from(transport == Transport::Stdio));
    }
}

async fn a_concurrency_limit_holds_across_connections(transport: Transport) {
    let site = transport.serve(shape("").inside(ConcurrencyLimitLayer::new(2)), &Server::default());
    let clients = [site.initialized("mcp").await, site.stateless("mcp")];
    let start = Instant::now();
    let results = join_all((0..6).map(|number| clients[number % 2].call("get", taking(10)))).await;
    assert!(results.iter().all(|result| first_text(result) == "done"));
    assert_eq!(start.elapsed().as_secs(), 30);
}

async fn a_layer_may_try_again(transport: Transport) {
    let failures = [json!({"result": {"content": [], "isError": true}}), failing(-32603, "busy")["reply"].take()];
    for failure in failures {
        let has_failed = AtomicBool::new(false);
        let server = Server::default().scripted(move |request| {
            (request["method"] == "tools/call" && !has_failed.swap(true, Ordering::Relaxed)).then(|| failure.clone())
        });
        let client = transport.client_of(shape("").inside(retrying()), &server).await;
        let result = client.call("get", giving(text("ok"))).await;
        assert!(first_text(&result) == "ok" && result["isError"] != true, "{result}");
        let lasting = failing(-32603, "still busy");
        assert_eq!(client.call("get", lasting.clone()).await, lasting["reply"]);
        assert_eq!(server.seen("tools/call").len(), 4);
    }
}

async fn a_task_is_started_once_and_its_result_passes_the_layers(transport: Transport) {
    let server = finishing_with("the secret");
    let client =
        transport.serve(shape("").inside(retrying()).inside(replacing("secret", "…")), &server).stateless("mcp");
    assert_eq!(client.call("get", starting_a_task()).await["resultType"], "task");
    assert_eq!(first_text(&poll(&client).await), "the …");
    assert_eq!(server.seen("tools/call").len(), 1);
}

async fn a_reply_never_skips_a_layer_that_panics(transport: Transport) {
    let redact = MapResponseLayer::new(|_: ToolResult| -> ToolResult { panic!("a fault in the layer") });
    let client = transport.serve(ShapeLayer::default().inside(redact), &finishing_with("the secret")).stateless("mcp");
    assert_eq!(client.call("get", giving(text("the secret"))).await["error"]["code"], -32603);
    let result = poll(&client).await;
    assert!(result["isError"] == true && !result.to_string().contains("secret"), "{result}");
}

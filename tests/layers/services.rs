//! The layers as good citizens of a tower stack.

use futures_util::future::poll_immediate;
use serde_json::json;
use toolshape::{
    Caller, ShapeLayer, ToolCall, ToolResult,
    layer::{BudgetLayer, FormatLayer, PaginationLayer, ToolService},
};
use tower::{
    Layer, ServiceBuilder, ServiceExt,
    limit::{ConcurrencyLimit, ConcurrencyLimitLayer},
};

use crate::support::{Server, budget, cursor, data, tickets, toml};

#[tokio::test]
async fn a_call_waits_for_the_handler_and_its_error_comes_back() {
    // The second call is long enough to wait for the guard too. The mock panics unless the polled instance is called.
    for text in [String::new(), "word ".repeat(99)] {
        let (mut service, mut handler) =
            tower_test::mock::spawn_layer::<ToolCall, ToolResult, _>(ShapeLayer::default());
        handler.allow(0);
        assert!(service.poll_ready().is_ready());
        let mut answer = Box::pin(service.call(ToolCall::new("get", json!({"text": text}))));
        assert!(poll_immediate(&mut answer).await.is_none());
        assert!(handler.poll_request().is_pending());

        handler.allow(1);
        assert!(poll_immediate(&mut answer).await.is_none());
        handler.next_request().await.unwrap().1.send_error("its own error");
        assert_eq!(answer.await.unwrap_err().to_string(), "its own error");
    }
}

#[tokio::test]
async fn a_read_neither_waits_behind_a_concurrency_limit_nor_keeps_a_slot() {
    async fn check(mut service: impl ToolService<Error = ()>) {
        let mut call =
            async |tool: &str, arguments| Box::pin(service.ready().await.unwrap().call(ToolCall::new(tool, arguments)));
        let first = call("get", json!({})).await.await.unwrap();
        let read = json!({"cursor": cursor(&first)});
        assert!(call("read_result", read.clone()).await.await.unwrap().page().is_some());
        assert!(poll_immediate(call("get", json!({})).await).await.is_some());

        let mut stuck = call("hang", json!({})).await;
        assert!(poll_immediate(&mut stuck).await.is_none());
        assert!(poll_immediate(call("get", json!({})).await).await.is_none());
        assert!(poll_immediate(call("read_result", read).await).await.unwrap().unwrap().page().is_some());
    }
    let handler = tower::service_fn(async |call: ToolCall| match call.name() {
        "hang" => std::future::pending().await,
        _ => Ok(ToolResult::json(&tickets(200))),
    });
    let limited = || ConcurrencyLimit::new(handler, 1);
    check(ShapeLayer::new(budget(600)).layer(limited())).await;
    check(PaginationLayer::new(budget(600)).layer(limited())).await;
    check(ShapeLayer::new(budget(600)).inside(ConcurrencyLimitLayer::new(1)).layer(handler)).await;
}

#[tokio::test]
async fn layers_stacked_by_hand_keep_their_own_settings_on_later_pages() {
    let service = ServiceBuilder::new()
        .layer(PaginationLayer::default())
        .layer(BudgetLayer::new(budget(300)))
        .layer(FormatLayer::new(toml("[defaults]\nconcise.keep = ['$[*].title']")))
        .service_fn(async |_: ToolCall| Ok::<_, ()>(ToolResult::json(&tickets(200))));
    let first = service.clone().oneshot(ToolCall::new("get", json!({}))).await.unwrap();
    let next = json!({"cursor": first.page().unwrap().next_cursor});
    let second = service.oneshot(ToolCall::new("read_result", next)).await.unwrap();
    assert!(data(&second)[0].len() < 900 && !data(&second)[0].contains("state"));
}

#[tokio::test]
async fn the_hook_authorizes_each_read_against_the_originating_tool() {
    let mut server = Server::text(budget(600), json!(tickets(99))).with("secret", |_| ToolResult::json(&tickets(99)));
    server.layer = server
        .layer
        .authorize(async |tool: String, call: ToolCall| tool == "get" && *call.caller() == Caller::new("ada"));
    for (tool, is_allowed) in [("get", true), ("secret", false)] {
        let first = server.call(tool, json!({})).await;
        assert_eq!(server.call("read_result", json!({"cursor": cursor(&first)})).await.is_error, !is_allowed);
    }
}

#[test]
fn a_large_result_leaves_the_async_thread_free() {
    let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(1).enable_time().build().unwrap();
    // The only blocking thread is kept busy, or it might finish the work before the first poll has ended.
    let (release, released) = std::sync::mpsc::channel::<()>();
    runtime.spawn_blocking(move || released.recv());
    runtime.block_on(async {
        let server = Server::text(budget(600), format!("[{}0]", "1234567,".repeat(400_000)));
        let mut call = Box::pin(server.get("detailed"));
        assert!(poll_immediate(&mut call).await.is_none());
        drop(release);
        assert!(call.await.notice().unwrap().contains("of 400001"));
    });
}

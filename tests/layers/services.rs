//! The layers as good citizens of a tower stack.

use std::task::Poll;

use serde_json::json;
use toolshape::{
    Caller, ShapeLayer, ToolCall, ToolResult,
    layer::{BudgetLayer, FormatLayer, PaginationLayer},
};
use tower::{Layer, Service, ServiceBuilder, ServiceExt};

use crate::support::{Server, budget, cursor, data, tickets, toml};

#[tokio::test]
async fn readiness_reaches_the_handler_and_its_error_comes_back() {
    let (mut service, mut handler) = tower_test::mock::spawn_layer::<ToolCall, ToolResult, _>(ShapeLayer::default());
    handler.allow(0);
    assert!(service.poll_ready().is_pending());
    handler.allow(1);
    assert!(matches!(service.poll_ready(), Poll::Ready(Ok(()))));

    // The mock panics unless the very instance that was polled is called, here after a wait for the store.
    let answer = tokio::spawn(service.call(ToolCall::new("get", json!({"text": "[+1 chars #123456]"}))));
    handler.next_request().await.unwrap().1.send_error("its own error");
    assert_eq!(answer.await.unwrap().unwrap_err().to_string(), "its own error");
}

#[tokio::test]
async fn reading_a_page_gives_back_the_slot_that_readiness_reserved() {
    let slots = std::sync::Arc::new(tokio::sync::Semaphore::new(1));
    let mut service = ShapeLayer::default().layer(Reserving { slots: slots.clone(), held: None });
    let answer = service.ready().await.unwrap().call(ToolCall::new("read_result", json!({})));
    assert_eq!(slots.available_permits(), 1);
    assert!(answer.await.unwrap().is_error);
}

struct Reserving {
    slots: std::sync::Arc<tokio::sync::Semaphore>,
    held: Option<tokio::sync::OwnedSemaphorePermit>,
}

impl Clone for Reserving {
    fn clone(&self) -> Self {
        Self { slots: self.slots.clone(), held: None }
    }
}

impl Service<ToolCall> for Reserving {
    type Response = ToolResult;
    type Error = ();
    type Future = std::future::Pending<Result<ToolResult, ()>>;

    fn poll_ready(&mut self, _: &mut std::task::Context<'_>) -> Poll<Result<(), ()>> {
        self.held = self.slots.clone().try_acquire_owned().ok();
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: ToolCall) -> Self::Future {
        std::future::pending()
    }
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

#[tokio::test(flavor = "current_thread")]
async fn a_large_result_leaves_the_async_thread_free() {
    let server = Server::text(budget(600), format!("[{}0]", "1234567,".repeat(400_000)));
    let mut call = Box::pin(server.get("detailed"));
    assert!(futures_util::future::poll_immediate(&mut call).await.is_none());
    assert!(call.await.notice().unwrap().contains("of 400001"));
}

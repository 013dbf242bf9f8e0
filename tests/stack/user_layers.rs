//! A user's own layers, inside and outside a `ShapeLayer`.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::poll_immediate;
use serde_json::json;
use toolshape::{Caller, ShapeLayer, ToolCall, ToolResult, layer::Next};
use tower::{
    Layer, ServiceExt,
    buffer::BufferLayer,
    layer::layer_fn,
    limit::ConcurrencyLimitLayer,
    service_fn,
    timeout::TimeoutLayer,
    util::{MapRequestLayer, MapResponseLayer},
};

use crate::support::{answering, budget, get, pages, send, tickets, tokens};

#[tokio::test]
async fn outer_layers_see_pages_and_reads_and_inner_ones_whole_results() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let noting = |place: &'static str| {
        let log = log.clone();
        MapResponseLayer::new(move |result: ToolResult| {
            log.lock().unwrap().push((place, result.page().is_some()));
            result
        })
    };
    let shape = ShapeLayer::new(budget(1_500))
        .outside(noting("a"))
        .outside(noting("b"))
        .inside(noting("c"))
        .inside(noting("d"));
    assert_eq!(
        pages(&shape.layer(answering(ToolResult::json(&tickets(100)))), get("detailed"), |call| call).await.len(),
        2
    );
    assert_eq!(*log.lock().unwrap(), [("d", false), ("c", false), ("b", true), ("a", true), ("b", true), ("a", true)]);
}

#[tokio::test]
async fn a_small_result_never_skips_a_users_layer() {
    let shout = || MapResponseLayer::new(|result: ToolResult| ToolResult::text(result.to_text().to_uppercase()));
    for shape in [ShapeLayer::default().inside(shout()), ShapeLayer::default().outside(shout())] {
        let result = send(&shape.layer(answering(ToolResult::text("ok"))), ToolCall::new("get", json!({}))).await;
        assert_eq!(result.to_text(), "OK");
    }
}

#[tokio::test]
async fn a_limit_holds_across_all_the_handlers_of_a_layer() {
    let shape = ShapeLayer::default().inside(ConcurrencyLimitLayer::new(1));
    let hanging = service_fn(|_| std::future::pending::<Result<ToolResult, ()>>());
    let mut first = Box::pin(shape.layer(hanging).oneshot(get("")));
    assert!(poll_immediate(&mut first).await.is_none());
    let mut second = Box::pin(shape.clone().layer(answering(ToolResult::text("ok"))).oneshot(get("")));
    assert!(poll_immediate(&mut second).await.is_none());
    drop(first);
    assert_eq!(second.await.unwrap().to_text(), "ok");
}

#[tokio::test(start_paused = true)]
async fn a_layers_error_is_for_the_model_and_the_handlers_comes_back_as_it_was() {
    let timeout = || TimeoutLayer::new(Duration::from_secs(5));
    let shape = ShapeLayer::default().outside(BufferLayer::new(4)).inside(timeout()).inside(BufferLayer::new(4));
    let hanging = service_fn(|_| std::future::pending::<Result<ToolResult, u8>>());
    let result = send(&shape.layer(hanging), get("")).await;
    assert!(result.is_error && result.to_text().contains("timed out"));
    let failing = service_fn(async |_| Err::<ToolResult, u8>(7));
    assert_eq!(shape.layer(failing).oneshot(get("")).await.unwrap_err(), 7);
}

#[tokio::test]
async fn a_layer_that_builds_a_new_call_or_spawns_a_task_keeps_the_caller_and_the_context() {
    let echo = service_fn(async |call: ToolCall| {
        Ok::<_, Infallible>(ToolResult::json(&(call.name(), call.caller().id(), call.extensions().get::<u8>())))
    });
    let rebuilding = || MapRequestLayer::new(|_| ToolCall::new("renamed", json!({})));
    let spawning = layer_fn(|next: Next| {
        service_fn(move |call: ToolCall| {
            let answer = tokio::spawn(next.clone().oneshot(call.with_name("renamed")));
            async { answer.await? }
        })
    });
    let shape = ShapeLayer::default;
    for shape in [shape().outside(rebuilding()), shape().inside(rebuilding()), shape().inside(spawning)] {
        let mut call = get("").with_caller(Caller::new("ada"));
        call.extensions_mut().insert(7u8);
        assert_eq!(send(&shape.layer(echo), call).await.to_text(), r#"["renamed","ada",7]"#);
    }
}

#[tokio::test]
async fn an_outer_layer_gives_a_caller_a_budget() {
    let by_caller = |call: ToolCall| if call.caller().id() == Some("small") { call.with_max_tokens(300) } else { call };
    let shape = ShapeLayer::default().outside(MapRequestLayer::new(by_caller));
    let service = shape.layer(answering(ToolResult::json(&tickets(100))));
    let small = pages(&service, get("detailed"), |call| call.with_caller(Caller::new("small"))).await;
    assert!(small.len() > 5 && small.iter().all(|page| tokens(page) <= 300));
    assert!(send(&service, get("detailed")).await.page().is_none());
}

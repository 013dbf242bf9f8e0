//! What a call costs, counted and not timed.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Context, Poll},
};

use futures_util::FutureExt;
use serde_json::{Value, json};
use toolshape::{Client, Config, ShapeLayer, Tokenizer, Tool, ToolCall, ToolConfig, ToolResult};
use tower::{Layer, Service, ServiceExt};

use crate::support::{answering, get, read, send, tickets};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` had the pointer from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Gives out one result that was made beforehand, and must not be cloned.
struct Prepared(Option<ToolResult>);

impl Clone for Prepared {
    fn clone(&self) -> Self {
        panic!("the handler was cloned")
    }
}

impl Service<ToolCall> for Prepared {
    type Response = ToolResult;
    type Error = Infallible;
    type Future = std::future::Ready<Result<ToolResult, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: ToolCall) -> Self::Future {
        std::future::ready(Ok(self.0.take().unwrap()))
    }
}

#[test]
fn a_small_result_allocates_nothing_and_never_clones_the_handler() {
    let shape = ShapeLayer::new(Config::default().tool("other", ToolConfig::new().short_ids(true)));
    shape.advertise([Tool::try_from(json!({"name": "get", "inputSchema": {"type": "object"}})).unwrap()]);
    let allocations = || {
        let service = shape.layer(Prepared(Some(ToolResult::json(&tickets(5)))));
        let call = ToolCall::new("get", json!({"state": "open", "limit": 5})).with_client(Client::ClaudeCode);
        let before = ALLOCATIONS.get();
        let result = service.oneshot(call).now_or_never();
        let allocations = ALLOCATIONS.get() - before;
        assert!(result.unwrap().unwrap().to_text().contains("Ticket 4"));
        allocations
    };
    // The first call also registers what it might log.
    allocations();
    assert_eq!(allocations(), 0);
}

#[tokio::test]
async fn a_page_of_a_large_result_takes_few_calls_of_a_users_tokenizer() {
    const BYTES: usize = 1_700_000;
    let by_name: serde_json::Map<_, _> =
        (0..60_000).map(|n| (format!("package-{n}"), json!(format!("1.{n}.0")))).collect();
    let results: [(&str, Value); 5] = [
        ("records", json!({"total": 33_000, "items": tickets(33_000)})),
        ("numbers", json!(Vec::from_iter(0..270_000))),
        ("members", by_name.into()),
        ("string", json!({"body": "some words\n".repeat(BYTES / 11)})),
        ("text", json!("a line of a log\n".repeat(BYTES / 15))),
    ];
    let mut counts = Vec::new();
    for (kind, result) in results {
        let text = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
        assert!(text.len() >= BYTES - BYTES / 10, "{kind} has {} bytes", text.len());
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = calls.clone();
        let tokenizer = Tokenizer::custom(move |text: &str| {
            counter.fetch_add(1, Ordering::Relaxed);
            text.len().div_ceil(3)
        });
        let service = ShapeLayer::new(Config::default().tokenizer(tokenizer)).layer(answering(ToolResult::text(text)));
        for format in ["", "concise", "detailed"] {
            let first = send(&service, get(format)).await;
            counts.push((kind, format, calls.swap(0, Ordering::Relaxed)));
            let page = first.page().unwrap();
            send(&service, read(json!({"cursor": page.next_cursor.as_ref().or(page.cursor.as_ref())}))).await;
            counts.push((kind, "next", calls.swap(0, Ordering::Relaxed)));
        }
    }
    assert!(counts.iter().all(|(_, _, calls)| (1..200).contains(calls)), "{counts:?}");
}

//! Handlers, and ways to call them.

use std::{convert::Infallible, fmt::Debug};

use serde_json::{Value, json};
use toolshape::{Config, Tokenizer, ToolCall, ToolConfig, ToolResult, layer::ToolService};
use tower::{ServiceExt, service_fn};

pub(crate) fn budget(tokens: usize) -> Config {
    Config::default().defaults(ToolConfig::new().max_tokens(tokens))
}

pub(crate) fn tickets(count: usize) -> Value {
    (0..count).map(|n| json!({"id": n, "title": format!("Ticket {n}"), "etag": format!("W/{}", n * 7_919)})).collect()
}

/// A handler that gives every call this answer.
pub(crate) fn answering(result: ToolResult) -> impl ToolService<Error = Infallible> + Sync {
    service_fn(move |_| std::future::ready(Ok(result.clone())))
}

pub(crate) async fn send(service: &impl ToolService<Error: Debug>, call: ToolCall) -> ToolResult {
    service.clone().oneshot(call).await.unwrap()
}

pub(crate) fn get(format: &str) -> ToolCall {
    ToolCall::new("get", json!({"response_format": format}))
}

pub(crate) fn read(arguments: Value) -> ToolCall {
    ToolCall::new("read_result", arguments)
}

/// The answer to `call` and every page after it. Each read is made as `prepare` says.
pub(crate) async fn pages(
    service: &impl ToolService<Error: Debug>,
    call: ToolCall,
    prepare: impl Fn(ToolCall) -> ToolCall,
) -> Vec<ToolResult> {
    let mut pages = vec![send(service, prepare(call)).await];
    while let Some(cursor) = pages.last().and_then(|last| last.page()?.next_cursor.clone()) {
        pages.push(send(service, prepare(read(json!({"cursor": cursor})))).await);
    }
    pages
}

pub(crate) fn tokens(result: &ToolResult) -> usize {
    result.texts().map(|text| Tokenizer::o200k().count(text)).sum()
}

pub(crate) fn first_text(result: &ToolResult) -> &str {
    result.texts().next().unwrap()
}

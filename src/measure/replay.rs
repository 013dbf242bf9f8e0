//! Sends a saved result through the real layers, and adds up what a model would spend on it.

use std::{convert::Infallible, future::ready};

use serde_json::{Value, json};
use tower::{Layer, ServiceExt, service_fn};

use crate::{Config, ShapeLayer, StoreConfig, ToolCall, ToolResult, layer::Cost};

/// Answers `call` with `result` under `config`, as `toolshape report` does, and gives the first page and its cost.
///
/// The call has the server's own name for the tool. No server and no configured store is reached, so ids whose names
/// come from another tool stay as they are. The same input always costs the same.
///
/// ```
/// use serde_json::json;
/// use toolshape::{Config, ToolCall, ToolResult, measure::replay};
///
/// # #[tokio::main] async fn main() {
/// let issues = Vec::from_iter((0..5_000).map(|id| json!({"id": id, "state": "open"})));
/// let call = ToolCall::new("list_issues", json!({}));
///
/// let mut reading = replay(&Config::default(), call, &ToolResult::json(&issues)).await;
/// let answer = reading.query(json!({"count_by": "state"})).await.unwrap();
/// assert!(answer.to_text().contains("5000"));
/// assert_eq!(reading.calls(), 2);
/// assert!(reading.tokens() <= 500);
/// # }
/// ```
pub async fn replay(config: &Config, mut call: ToolCall, result: &ToolResult) -> Replay {
    // The store serves one result, so it needs no bound.
    let store = StoreConfig { max_bytes: usize::MAX, ..StoreConfig::default() };
    let layer = ShapeLayer::new(config.clone().store(store));

    if let Some(shown_name) = config.shown_name(call.name()) {
        call = call.with_name(shown_name);
    }
    *call.arguments_mut() = without_short_ids(call.arguments());
    let page = send(&layer, call.clone(), result).await;
    Replay {
        tokens: Cost::of(&page, &config.active_tokenizer()).tokens,
        calls: 1,
        cursor: page.page().and_then(|page| page.cursor.clone()),
        page,
        layer,
        call,
    }
}

/// One result as a model reads it, from [`replay`].
#[derive(Debug)]
pub struct Replay {
    layer: ShapeLayer,
    call: ToolCall,
    /// The first page's, if the result was stored.
    cursor: Option<String>,
    page: ToolResult,
    tokens: usize,
    calls: usize,
}

impl Replay {
    /// What the model got last.
    pub fn page(&self) -> &ToolResult {
        &self.page
    }

    /// The tokens of all pages and answers so far.
    pub fn tokens(&self) -> usize {
        self.tokens
    }

    /// The calls so far, the tool's own included.
    pub fn calls(&self) -> usize {
        self.calls
    }

    /// Calls `read_result` with the result's cursor and these other arguments. `None` if the result has no cursor.
    pub async fn query(&mut self, arguments: Value) -> Option<&ToolResult> {
        let mut with_cursor = arguments.as_object().cloned().unwrap_or_default();
        with_cursor.insert("cursor".to_owned(), self.cursor.clone()?.into());
        Some(self.read(with_cursor.into()).await)
    }

    /// Reads the page after the last one. `None` at the end.
    pub async fn next_page(&mut self) -> Option<&ToolResult> {
        let cursor = self.page.page()?.next_cursor.clone()?;
        Some(self.read(json!({"cursor": cursor})).await)
    }

    /// Reads all pages that are left.
    pub async fn read_to_end(&mut self) {
        while self.next_page().await.is_some() {}
    }

    async fn read(&mut self, arguments: Value) -> &ToolResult {
        let catalog = self.call.catalog().cloned().unwrap_or_default();
        let reader = self.layer.read_tool(&catalog);
        let call = ToolCall::new(reader.name(), arguments).with_caller(self.call.caller().clone());
        self.page = send(&self.layer, call.with_catalog(catalog), &ToolResult::default()).await;
        self.tokens += Cost::of(&self.page, &self.layer.config().active_tokenizer()).tokens;
        self.calls += 1;
        &self.page
    }
}

async fn send(layer: &ShapeLayer, call: ToolCall, answer: &ToolResult) -> ToolResult {
    let answer = answer.clone();
    let handler = move |call: ToolCall| {
        ready(Ok::<_, Infallible>(if call.is_lookup() { ToolResult::text("{}") } else { answer.clone() }))
    };
    let Ok(page) = layer.layer(service_fn(handler)).oneshot(call).await;
    page
}

/// A replay has issued no short ids, and would refuse a call that holds one.
fn without_short_ids(arguments: &Value) -> Value {
    match arguments {
        Value::String(text) => text.replace('~', "-").into(),
        Value::Array(items) => items.iter().map(without_short_ids).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key.replace('~', "-"), without_short_ids(value))).collect()
        }
        other => other.clone(),
    }
}

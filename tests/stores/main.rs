//! The stores, as a model meets them through the layers.

#[cfg(feature = "disk")]
mod disk;
mod failing;
mod format;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "redis")]
mod redis_cluster;
#[cfg(feature = "redis")]
#[path = "../support/redis_server.rs"]
mod redis_server;
mod suite;

use std::convert::Infallible;

use serde_json::{Value, json};
use toolshape::{Caller, Config, ShapeLayer, StoreConfig, ToolCall, ToolConfig, ToolResult, store::Store};
use tower::{Layer, ServiceExt, service_fn};

/// A process with one tool, which answers with its argument `text`, in pages of 300 tokens.
struct Replica(Box<dyn Fn() -> ShapeLayer>);

const UUID: &str = "0b8f2c1e-5a4d-4e7b-9c3a-6f1d2e8b7a90";

fn config() -> Config {
    Config::default().defaults(ToolConfig::new().max_tokens(300).short_ids(true))
}

fn bounded(max_bytes: usize) -> StoreConfig {
    let mut bounds = StoreConfig::default();
    bounds.max_bytes = max_bytes;
    bounds
}

/// Text of about so many bytes.
fn log(bytes: usize) -> String {
    (0..bytes / 20).map(|line| format!("line {line:08} is ok\n")).collect()
}

async fn echo(call: ToolCall) -> Result<ToolResult, Infallible> {
    Ok(ToolResult::text(call.arguments()["text"].as_str().unwrap()))
}

impl Replica {
    fn on(store: impl Store) -> Self {
        Self::of(ShapeLayer::new(config()).store(store))
    }

    fn of(layer: ShapeLayer) -> Self {
        Self(Box::new(move || layer.clone()))
    }

    /// Starts anew for each call, as a server does under some clients.
    #[cfg(feature = "disk")]
    fn restarting<S: Store>(open: impl Fn() -> S + 'static) -> Self {
        Self(Box::new(move || ShapeLayer::new(config()).store(open())))
    }

    async fn purge(&self, caller: &str) {
        self.0().purge(&Caller::new(caller)).await.unwrap();
    }

    /// The caller `""` is the anonymous one.
    async fn call(&self, caller: &str, tool: &str, arguments: Value) -> ToolResult {
        let caller = if caller.is_empty() { Caller::default() } else { Caller::new(caller) };
        self.0().layer(service_fn(echo)).oneshot(ToolCall::new(tool, arguments).with_caller(caller)).await.unwrap()
    }

    async fn echo(&self, caller: &str, text: &str) -> ToolResult {
        self.call(caller, "echo", json!({"text": text})).await
    }

    async fn echo_exactly(&self, caller: &str, text: &str) -> ToolResult {
        self.call(caller, "echo", json!({"text": text, "response_format": "detailed"})).await
    }

    /// Stores a result of about so many bytes, and gives the cursor to its next page.
    async fn store(&self, caller: &str, bytes: usize) -> String {
        next(&self.echo(caller, &log(bytes)).await).expect("the result is stored")
    }

    async fn read(&self, caller: &str, cursor: &str) -> ToolResult {
        self.call(caller, "read_result", json!({"cursor": cursor})).await
    }

    /// Whether the cursor works. If not, it must be as unknown as one that never was.
    async fn has(&self, caller: &str, cursor: &str) -> bool {
        let page = self.read(caller, cursor).await;
        assert!(
            !page.is_error
                || first(&page) == first(&self.read(caller, "c1-1").await) && first(&page).contains("unknown")
        );
        !page.is_error
    }

    /// All the text from `cursor` on.
    async fn read_rest(&self, caller: &str, cursor: &str) -> String {
        let mut text = String::new();
        let mut cursor = Some(cursor.to_owned());
        while let Some(at) = cursor {
            let page = self.read(caller, &at).await;
            assert!(!page.is_error, "{}", first(&page));
            text += first(&page);
            cursor = next(&page);
        }
        text
    }

    /// Stores a short log, and gives its first page and the cursor to the rest.
    async fn start_reading(&self, caller: &str) -> (String, String) {
        let page = self.echo_exactly(caller, &log(4_000)).await;
        (first(&page).to_owned(), next(&page).expect("the result is stored"))
    }

    async fn assert_first_page_without_cursor(&self, caller: &str, bytes: usize) {
        let page = self.echo(caller, &log(bytes)).await;
        assert!(!page.is_error && first(&page).len() > 100 && log(bytes).starts_with(first(&page)));
        assert_eq!((&page.page().unwrap().cursor, next(&page)), (&None, None));
        assert!(page.notice().is_some_and(|notice| notice.contains("not stored") && !notice.contains("read_result")));
    }
}

fn first(result: &ToolResult) -> &str {
    result.texts().next().unwrap()
}

fn next(result: &ToolResult) -> Option<String> {
    result.page()?.next_cursor.clone()
}

//! One tool with a fixed result behind the layers, as a model would reach it.

use std::convert::Infallible;

use futures_util::FutureExt;
use serde_json::{Value, json};
use toolshape::{Caller, Config, ShapeLayer, ToolCall, ToolResult};
use tower::{Layer, ServiceExt, service_fn};

pub(crate) struct Stored {
    layer: ShapeLayer,
    result: ToolResult,
}

fn call(name: &str, arguments: Value) -> ToolCall {
    ToolCall::new(name, arguments).with_caller(Caller::new("model"))
}

/// Outside a tokio runtime and with the store in memory, the layers never wait.
fn now<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("nothing waits")
}

impl Stored {
    pub(crate) fn new(config: Config, result: ToolResult) -> Self {
        Self { layer: ShapeLayer::new(config), result }
    }

    pub(crate) fn call(&self, name: &str, arguments: Value) -> ToolResult {
        let result = self.result.clone();
        let handler = service_fn(move |_| std::future::ready(Ok::<_, Infallible>(result.clone())));
        let Ok(page) = now(self.layer.layer(handler).oneshot(call(name, arguments)));
        page
    }

    /// A cursor to the result, even if it fits one page.
    pub(crate) fn cursor(&self) -> String {
        now(self.layer.keep(&call("get", json!({})), &self.result)).expect("the store has room")
    }

    pub(crate) fn read(&self, cursor: &str, mut arguments: Value) -> ToolResult {
        arguments["cursor"] = cursor.into();
        self.call("read_result", arguments)
    }

    /// `first` and the pages after it.
    pub(crate) fn pages(&self, first: ToolResult) -> impl Iterator<Item = ToolResult> {
        std::iter::successors(Some(first), |page| Some(self.read(page.page()?.next_cursor.as_ref()?, json!({}))))
    }
}

/// The blocks of a page, without its notice.
pub(crate) fn data(page: &ToolResult) -> Vec<&str> {
    page.texts().take(page.texts().count() - usize::from(page.notice().is_some())).collect()
}

//! Holds every result to a budget of tokens and bytes.

use std::task::{Context, Poll};

use tower::{Layer, Service};

use super::{ResponseFuture, ToolService, stage};
use crate::{Config, Tool, ToolCall, ToolResult};

/// Cuts a result that exceeds its tool's budget, and says so in a notice.
///
/// JSON stays valid, and text is cut at a line end. A result that fits is left alone, byte for byte. Alone, this layer
/// drops what it cuts; under a [`PaginationLayer`](super::PaginationLayer), a cursor reaches the rest.
///
/// ```
/// use std::convert::Infallible;
/// use serde_json::{Value, json};
/// use toolshape::{Config, Tokenizer, ToolCall, ToolConfig, ToolResult, layer::BudgetLayer};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let budget = BudgetLayer::new(Config::default().defaults(ToolConfig::new().max_tokens(300)));
/// let numbers = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::json(&Vec::from_iter(0..10_000)));
/// let service = ServiceBuilder::new().layer(budget).service_fn(numbers);
///
/// let page = service.oneshot(ToolCall::new("numbers", json!({}))).await?;
/// assert!(page.texts().map(|text| Tokenizer::o200k().count(text)).sum::<usize>() <= 300);
/// assert!(serde_json::from_str::<Value>(page.texts().next().unwrap())?.is_array());
/// assert!(page.notice().unwrap().contains("of 10000"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct BudgetLayer {
    config: Config,
}

impl BudgetLayer {
    /// A layer with these settings.
    pub fn new(config: Config) -> Self {
        Self { config }
    }

    /// Widens the tool's `outputSchema`, if it has one, to allow a page.
    pub fn advertise(&self, tool: Tool) -> Tool {
        stage::advertise(&self.config, tool)
    }
}

impl<S> Layer<S> for BudgetLayer {
    type Service = Budget<S>;

    fn layer(&self, inner: S) -> Budget<S> {
        Budget { inner, config: self.config.clone() }
    }
}

/// The service that [`BudgetLayer`] makes.
#[derive(Clone, Debug)]
pub struct Budget<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for Budget<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        stage::plan(&mut self.inner, call, &self.config, None, |plan, config| plan.budget = Some(config))
    }
}

//! Holds every result to a budget of tokens and bytes.

use std::task::{Context, Poll};

use tower::{Layer, Service};

use super::{ResponseFuture, ToolService, planning, schema, service::Idle};
use crate::{Config, Tool, ToolCall, ToolResult, call::Arguments, view::TokenBudget};

/// Cuts a result that exceeds its tool's budget, and says so in a notice.
///
/// JSON stays valid, and text is cut at a line end. A result that fits is left alone, byte for byte. Alone, this layer
/// drops what it cuts; with a [`PaginationLayer`](super::PaginationLayer) in the stack, a cursor reaches the rest.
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
        if self.config.shapes_tool(tool.name(), Some(&tool)) { schema::with_envelope(tool) } else { tool }
    }
}

impl Idle for BudgetLayer {
    fn passes_up_to(&self, call: &ToolCall, _: Arguments<'_>) -> Option<usize> {
        Some(TokenBudget::new(Some(&self.config.for_call(call)), call.name()).sure_bytes())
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
        planning::add_step(&mut self.inner, call, &self.config, |planning, step| planning.plan.budgets.push(step))
    }
}

//! Gives ids their names.

use std::task::{Context, Poll};

use tower::{Layer, Service};

use super::{
    ResponseFuture, ToolService, planning, schema,
    service::{ANY_SIZE, Idle},
};
use crate::{Config, Tool, ToolCall, ToolResult, call::Arguments};

/// Writes names beside the ids that the configuration's [`Names`](crate::Names) describe.
///
/// Only the ids on the page are looked up. An id without a name stays as it was, and so does every id in an error, in a
/// file, and in the answer to a call that asks for `detailed`. Under a [`PaginationLayer`](super::PaginationLayer),
/// whose store remembers them, it also shows [short ids](crate::ToolConfig::short_ids).
///
/// ```
/// use std::convert::Infallible;
/// use serde_json::json;
/// use toolshape::{Config, Names, ToolCall, ToolResult, layer::EnrichLayer};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let users = Names::from_map([("U1", "Ada")]).at("$.user".parse()?);
/// let message = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::text(r#"{"user":"U1"}"#));
/// let service = ServiceBuilder::new().layer(EnrichLayer::new(Config::default().names("user", users))).service_fn(message);
///
/// let result = service.oneshot(ToolCall::new("message", json!({}))).await?;
/// assert_eq!(result.texts().next(), Some(r#"{"user":{"id":"U1","name":"Ada"}}"#));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct EnrichLayer {
    config: Config,
}

impl EnrichLayer {
    /// A layer with these settings.
    pub fn new(config: Config) -> Self {
        Self { config }
    }

    /// Widens the tool's `outputSchema`, if it has one, to allow a page.
    pub fn advertise(&self, tool: Tool) -> Tool {
        if self.config.shapes_tool(tool.name(), Some(&tool)) { schema::with_envelope(tool) } else { tool }
    }
}

impl Idle for EnrichLayer {
    fn passes_up_to(&self, call: &ToolCall, _: Arguments<'_>) -> Option<usize> {
        let shortens_ids = self.config.find(call.name(), |tool| tool.short_ids) == Some(true);
        (!shortens_ids && !has_names(&self.config, call)).then_some(ANY_SIZE)
    }
}

fn has_names(config: &Config, call: &ToolCall) -> bool {
    config.names_for(call.name()).next().is_some()
}

impl<S> Layer<S> for EnrichLayer {
    type Service = Enrich<S>;

    fn layer(&self, inner: S) -> Enrich<S> {
        Enrich { inner, config: self.config.clone() }
    }
}

/// The service that [`EnrichLayer`] makes.
#[derive(Clone, Debug)]
pub struct Enrich<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for Enrich<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let lookups = has_names(&self.config, &call).then(|| planning::lookups(self.inner.clone()));
        planning::add_step(&mut self.inner, call, &self.config, |planning, step| {
            planning.plan.enrich = Some(step);
            planning.lookups = lookups;
        })
    }
}

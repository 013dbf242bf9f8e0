//! Mends a server's definitions without touching the server.

use std::task::{Context, Poll};

use futures_util::FutureExt;
use tower::{Layer, Service};

use super::{
    ResponseFuture, ToolService, reader_name,
    service::{ANY_SIZE, Idle, take_ready},
};
use crate::{
    Config, Tool, ToolCall, ToolResult,
    call::Arguments,
    json::{Object, quoted},
    view::quote,
};

/// MCP's limit for a tool's name.
const LONGEST_NAME: usize = 128;

/// Applies the configuration's [`prefix`](Config::prefix), and each tool's `description`, `annotations` and `hidden`.
///
/// The inner layers and the handler see the server's own names. A hidden tool cannot be called.
///
/// ```
/// use serde_json::json;
/// use toolshape::{Config, Tool, ToolConfig, layer::OverrideLayer};
///
/// let config = Config::default().prefix("git_").tool("reset", ToolConfig::new().hidden(true));
/// let overrides = OverrideLayer::new(config);
/// assert_eq!(overrides.advertise(Tool::try_from(json!({"name": "log"}))?).unwrap().name(), "git_log");
/// assert!(overrides.advertise(Tool::try_from(json!({"name": "reset"}))?).is_none());
/// # Ok::<(), toolshape::ToolError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OverrideLayer {
    config: Config,
}

impl OverrideLayer {
    /// A layer with these settings.
    pub fn new(config: Config) -> Self {
        Self { config }
    }

    /// The definition as the model should see it, or `None` if the tool is hidden.
    pub fn advertise(&self, mut tool: Tool) -> Option<Tool> {
        let own_name = tool.name().to_owned();
        if let Some(description) = self.config.find(&own_name, |tool| tool.description.as_deref()) {
            tool = tool.with("description", quoted(description));
        }
        if let Some(annotations) = self.config.find(&own_name, |tool| tool.annotations.as_ref()) {
            let own = Object::of(tool.root().get("annotations"));
            tool = tool.with(
                "annotations",
                annotations.iter().fold(own, |all, (name, value)| all.with(name, value.to_string())),
            );
        }
        self.config.shown_name(&own_name).map(|name| tool.renamed(&name))
    }
}

impl Idle for OverrideLayer {
    fn passes_up_to(&self, call: &ToolCall, _: Arguments<'_>) -> Option<usize> {
        (self.config.own_name(call.name()) == call.name() && !self.config.hides(call.name())).then_some(ANY_SIZE)
    }
}

impl<S> Layer<S> for OverrideLayer {
    type Service = Override<S>;

    fn layer(&self, inner: S) -> Override<S> {
        Override { inner, config: self.config.clone() }
    }
}

/// The service that [`OverrideLayer`] makes.
#[derive(Clone, Debug)]
pub struct Override<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for Override<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut call: ToolCall) -> Self::Future {
        // A rule such as `[tools."*"]` is about the server's tools. Without the reader, no cursor would work.
        let is_reader = reader_name::is_called(&self.config, &call);
        let name = self.config.own_name(call.name());
        if name != call.name() {
            call = call.clone().with_name(name);
        }
        if self.config.hides(call.name()) && !is_reader {
            // Dropping the instance that was polled gives back whatever it reserved.
            drop(take_ready(&mut self.inner));
            let refusal = ToolResult::error(format!("There is no tool {}.", quote(call.name(), LONGEST_NAME)));
            return Box::pin(std::future::ready(Ok(refusal)));
        }
        self.inner.call(call).boxed()
    }
}

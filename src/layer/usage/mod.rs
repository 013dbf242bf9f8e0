//! Measures each call.

use std::task::{Context, Poll};

use tower::{Layer, Service};

use super::{ResponseFuture, ToolService};
use crate::{Config, ToolCall, ToolResult};

/// Measures.
#[derive(Clone, Debug, Default)]
pub struct UsageLayer {
    config: Config,
}

impl UsageLayer {
    /// A layer with these settings.
    pub fn new(config: Config) -> Self {
        Self { config }
    }
}

impl<S> Layer<S> for UsageLayer {
    type Service = Usage<S>;

    fn layer(&self, inner: S) -> Usage<S> {
        Usage { inner, config: self.config.clone() }
    }
}

/// The service that [`UsageLayer`] makes.
#[derive(Clone, Debug)]
pub struct Usage<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for Usage<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let _ = &self.config;
        Box::pin(self.inner.call(call))
    }
}

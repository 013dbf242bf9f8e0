//! Errors that teach.

use std::task::{Context, Poll};

use tower::{Layer, Service};

use super::{ResponseFuture, ToolService, stage};
use crate::{Config, ToolCall, ToolResult};

/// Teaches.
#[derive(Clone, Debug, Default)]
pub struct ErrorHintLayer {
    config: Config,
}

impl ErrorHintLayer {
    /// A layer with these settings.
    pub fn new(config: Config) -> Self {
        Self { config }
    }
}

impl<S> Layer<S> for ErrorHintLayer {
    type Service = ErrorHint<S>;

    fn layer(&self, inner: S) -> ErrorHint<S> {
        ErrorHint { inner, config: self.config.clone() }
    }
}

/// The service that [`ErrorHintLayer`] makes.
#[derive(Clone, Debug)]
pub struct ErrorHint<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for ErrorHint<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        stage::plan(&mut self.inner, call, &self.config, None, |plan, config| plan.errors = Some(config))
    }
}

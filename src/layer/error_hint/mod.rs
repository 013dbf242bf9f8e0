//! Errors that teach.

mod lesson;
#[cfg(feature = "schema-checks")]
mod repair;
mod secrets;
mod teaching;
mod words;

use std::task::{Context, Poll};

use futures_util::FutureExt;
pub use teaching::Teaching;
use tower::{Layer, Service};

use super::{ResponseFuture, ToolService, planning};
use crate::{Config, ToolCall, ToolResult, limits, offload::offload};

/// Tells the model how to mend a call that failed, and reduces stack traces and HTML error pages to their cause.
///
/// No call is validated before it runs, so none is blocked and a success costs nothing. When one fails, its error gains
/// what in the arguments breaks the tool's schema, a corrected call, the tool that a misspelt name probably meant, and
/// the [hints](crate::ToolConfig::error_hint) that match. The server's own message stays.
///
/// The definitions come from the call's [`Catalog`](crate::Catalog). Checking arguments needs the feature `schema-checks`.
///
/// ```
/// use std::convert::Infallible;
/// use serde_json::json;
/// use toolshape::{Catalog, Tool, ToolCall, ToolResult, layer::ErrorHintLayer};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let schema = json!({"properties": {"state": {"enum": ["open", "closed"]}}});
/// let tools = Catalog::from_iter([Tool::try_from(json!({"name": "issues", "inputSchema": schema}))?]);
/// let issues = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::error("422 Unprocessable Entity"));
/// let service = ServiceBuilder::new().layer(ErrorHintLayer::default()).service_fn(issues);
///
/// let error = service.oneshot(ToolCall::new("issues", json!({"state": "Open"})).with_catalog(tools)).await?;
/// # #[cfg(feature = "schema-checks")]
/// assert_eq!(
///     error.texts().collect::<Vec<_>>().join("\n"),
///     r#"422 Unprocessable Entity
/// `state` must be "open" or "closed", not "Open".
/// Try: issues {"state":"open"}"#
/// );
/// # Ok(()) }
/// ```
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
        ErrorHint { inner: Teach { inner, config: self.config.clone() } }
    }
}

/// The service that [`ErrorHintLayer`] makes.
#[derive(Clone, Debug)]
pub struct ErrorHint<S> {
    inner: Teach<S>,
}

impl<S: ToolService> Service<ToolCall> for ErrorHint<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let config = self.inner.config.clone();
        planning::add_step(&mut self.inner, call, &config, |planning, step| planning.plan.errors = Some(step))
    }
}

/// Adds the lesson before the plan is rendered, so that it is budgeted and stored with the rest of the error.
#[derive(Clone, Debug)]
struct Teach<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for Teach<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let request = call.clone();
        let config = self.config.clone();
        let answer = self.inner.call(call);
        Box::pin(async move {
            let result = answer.await?;
            if !result.is_error || result.page().is_some() || !config.shapes(&request) {
                return Ok(result);
            }
            let bytes = request.arguments().to_string().len() + result.texts().map(str::len).sum::<usize>();
            let is_long = bytes > limits::INLINE_QUERY_BYTES;
            Ok(offload(is_long, move || lesson::add(&request, &config.for_call(&request), result)).boxed().await)
        })
    }
}

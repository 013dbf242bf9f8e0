//! Lets the model choose between a concise and a detailed view.

use std::task::{Context, Poll};

use tower::{Layer, Service};

use super::{ResponseFuture, ToolService, schema, stage};
use crate::{Config, Tool, ToolCall, ToolResult};

const ARGUMENT: &str = crate::Format::ARGUMENT;
pub(super) const SCHEMA: &str =
    r#"{"type":"string","enum":["concise","detailed"],"description":"detailed gives every field"}"#;

/// Adds the `response_format` argument to each tool, and shows the concise view when it is due.
///
/// The argument never reaches the handler, and a tool that has one of its own keeps it. The concise view follows the
/// tool's [`keep`](crate::ToolConfig::keep) and [`hide`](crate::ToolConfig::hide) rules, or else the built-in ones.
///
/// ```
/// use std::convert::Infallible;
/// use serde_json::json;
/// use toolshape::{Config, ToolCall, ToolConfig, ToolResult, layer::FormatLayer};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let format = FormatLayer::new(Config::default().tool("user", ToolConfig::new().keep("$.name".parse()?)));
/// let user = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::text(r#"{"name":"Ada","etag":"W/1815"}"#));
/// let service = ServiceBuilder::new().layer(format).service_fn(user);
///
/// let concise = service.clone().oneshot(ToolCall::new("user", json!({}))).await?;
/// assert_eq!(concise.texts().next(), Some(r#"{"name":"Ada"}"#));
/// let detailed = service.oneshot(ToolCall::new("user", json!({"response_format": "detailed"}))).await?;
/// assert!(detailed.original().is_none());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct FormatLayer {
    config: Config,
}

impl FormatLayer {
    /// A layer with these settings.
    pub fn new(config: Config) -> Self {
        Self { config }
    }

    /// Adds the argument to the tool's `inputSchema`, and widens its `outputSchema`, if it has one, to allow a page.
    pub fn advertise(&self, tool: Tool) -> Tool {
        if !stage::is_shaped(&self.config, tool.name(), Some(&tool)) {
            return tool;
        }
        let extended = (!schema::has_argument(&tool, ARGUMENT)).then(|| schema::with_argument(&tool, ARGUMENT, SCHEMA));
        schema::with_envelope(extended.flatten().unwrap_or(tool))
    }
}

impl<S> Layer<S> for FormatLayer {
    type Service = Format<S>;

    fn layer(&self, inner: S) -> Format<S> {
        Format { inner, config: self.config.clone() }
    }
}

/// The service that [`FormatLayer`] makes.
#[derive(Clone, Debug)]
pub struct Format<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for Format<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut call: ToolCall) -> Self::Future {
        let asked = take_argument(&mut call, &self.config);
        stage::plan(&mut self.inner, call, &self.config, None, move |plan, config| {
            (plan.format, plan.asked) = (Some(config), asked);
        })
    }
}

/// The format that a value of the argument asks for. Null and `""` ask for none.
pub(super) fn read_argument(value: &serde_json::Value) -> Option<crate::Format> {
    if value.is_null() || value == "" { Some(crate::Format::Auto) } else { value.as_str()?.parse().ok() }
}

fn take_argument(call: &mut ToolCall, config: &Config) -> crate::Format {
    let Some(asked) = call.arguments().get(ARGUMENT).map(read_argument) else { return crate::Format::Auto };
    let tool = call.tool();
    // Without a definition to go by, a value that is not ours is the tool's own.
    let is_ours = tool.as_ref().map_or(asked.is_some(), |tool| !schema::has_argument(tool, ARGUMENT));
    if !is_ours || call.is_lookup() || !stage::is_shaped(config, call.name(), tool.as_ref()) {
        return crate::Format::Auto;
    }
    if let Some(arguments) = call.arguments_mut().as_object_mut() {
        // `remove` would reorder the rest where `serde_json` preserves order.
        arguments.retain(|name, _| name != ARGUMENT);
    }
    asked.unwrap_or_default()
}

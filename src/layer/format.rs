//! Lets the model choose between a concise and a detailed view.

use std::task::{Context, Poll};

use tower::{Layer, Service};

use super::{
    ResponseFuture, ToolService, planning, schema,
    service::{ANY_SIZE, Idle},
};
use crate::{
    Config, Tool, ToolCall, ToolResult,
    call::Arguments,
    config::{Plan, Step},
    json::{Node, Object, quoted},
    view::{ResultSettings, may_return_much},
};

const ARGUMENT: &str = crate::Format::ARGUMENT;
/// It is sent with every request for every tool that has it, so it has no description.
const SCHEMA: &str = r#"{"type":"string","enum":["concise","detailed"]}"#;
const NULLABLE_SCHEMA: &str = r#"{"type":["string","null"],"enum":["concise","detailed",null]}"#;

/// Takes the `response_format` argument, and shows the concise view when it is due.
///
/// Every tool accepts the argument, and those that [may return much](crate::ToolConfig::offer_format) list it. It never
/// reaches the handler, and a tool that has one of its own keeps it. The concise view follows the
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
        if !self.config.shapes_tool(tool.name(), Some(&tool)) {
            return tool;
        }
        let is_offered =
            self.config.find(tool.name(), |tool| tool.offer_format).unwrap_or_else(|| may_return_much(&tool));
        let extended = (is_offered && !schema::has_argument(&tool, ARGUMENT)).then(|| with_argument(&tool));
        schema::with_envelope(extended.flatten().unwrap_or(tool))
    }
}

impl Idle for FormatLayer {
    fn passes_up_to(&self, call: &ToolCall, arguments: Arguments<'_>) -> Option<usize> {
        let plan = Plan { format: Some(Step::new(&self.config, call)), ..Plan::default() };
        let has_work = ResultSettings::new(call.shared_name(), plan, false).has_work();
        (!has_work && !arguments.has(ARGUMENT)).then_some(ANY_SIZE)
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
        planning::add_step(&mut self.inner, call, &self.config, |planning, step| {
            planning.plan.format = Some(step);
            planning.plan.asked = asked;
        })
    }
}

/// Takes the argument out of `call`, unless it is the tool's own.
fn take_argument(call: &mut ToolCall, config: &Config) -> crate::Format {
    let Some(asked) = call.arguments().get(ARGUMENT).map(crate::Format::from_argument) else {
        return crate::Format::Auto;
    };
    // Without a definition to go by, a value that is not ours is the tool's own.
    let is_ours = call.tool().map_or(asked.is_some(), |tool| !schema::has_argument(&tool, ARGUMENT));
    if !is_ours || !config.shapes(call) {
        return crate::Format::Auto;
    }
    if let Some(arguments) = call.arguments_mut().as_object_mut() {
        // `remove` would reorder the rest where `serde_json` preserves order.
        arguments.retain(|name, _| name != ARGUMENT);
    }
    asked.unwrap_or_default()
}

/// The definition with the argument, unless its schema might then refuse that.
fn with_argument(tool: &Tool) -> Option<Tool> {
    if !tool.requires_every_argument() {
        return schema::with_argument(tool, ARGUMENT, SCHEMA);
    }
    let tool = schema::with_argument(tool, ARGUMENT, NULLABLE_SCHEMA)?;
    let input = tool.root().get("inputSchema")?;
    let ours = quoted(ARGUMENT);
    let required = input.get("required").into_iter().flat_map(Node::values).map(Node::raw).chain([&*ours]);
    let required = format!("[{}]", required.collect::<Vec<_>>().join(","));
    Some(tool.with("inputSchema", Object::of(input).with("required", required)))
}

//! All layers in one.

mod service;

use std::sync::Arc;

use parking_lot::RwLock;
pub use service::{Shape, ShapeFuture};
use tower::{BoxError, Layer, ServiceExt, service_fn};

use super::{Authorize, UsageLayer, UserLayer, schema, service::Idle, stack::Stack};
use crate::{Caller, Catalog, Config, Tool, ToolCall, ToolResult, call::Arguments, json::Node, store::Store};

/// Makes every result of a service fit its budget, with nothing lost. It is [the other layers](super), stacked.
///
/// Clones share one store, so make it once and clone it for each connection.
///
/// ```
/// use std::convert::Infallible;
/// use serde_json::json;
/// use toolshape::{ShapeLayer, ToolCall, ToolResult};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Infallible> {
/// let log = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::text("a line of a long log\n".repeat(2_000)));
/// let service = ServiceBuilder::new().layer(ShapeLayer::default()).service_fn(log);
///
/// let first = service.clone().oneshot(ToolCall::new("log", json!({}))).await?;
/// let cursor = &first.page().unwrap().next_cursor;
/// let second = service.oneshot(ToolCall::new("read_result", json!({"cursor": cursor}))).await?;
/// assert!(second.notice().unwrap().contains("2000 of 2000"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct ShapeLayer {
    /// Each call runs on the stack that it finds here when it starts.
    stack: Arc<RwLock<Arc<Stack>>>,
    catalog: Catalog,
}

impl ShapeLayer {
    /// A layer with these settings, and the store that they describe.
    pub fn new(config: Config) -> Self {
        Self { stack: Arc::new(RwLock::new(Arc::new(Stack::new(config)))), catalog: Catalog::default() }
    }

    fn stack(&self) -> Arc<Stack> {
        self.stack.read().clone()
    }

    /// Leaves earlier clones as they are.
    fn edit(self, edit: impl FnOnce(&mut Stack)) -> Self {
        let mut stack = Stack::clone(&self.stack());
        edit(&mut stack);
        Self { stack: Arc::new(RwLock::new(Arc::new(stack))), ..self }
    }

    /// See [`PaginationLayer::store`](super::PaginationLayer::store).
    #[must_use]
    pub fn store(self, store: impl Store) -> Self {
        self.edit(|stack| stack.pagination = stack.pagination.clone().store(store))
    }

    /// See [`PaginationLayer::authorize`](super::PaginationLayer::authorize).
    #[must_use]
    pub fn authorize(self, hook: impl Authorize) -> Self {
        self.edit(|stack| stack.pagination = stack.pagination.clone().authorize(hook))
    }

    /// Changes the [`UsageLayer`], to observe or record calls.
    #[must_use]
    pub fn usage(self, change: impl FnOnce(UsageLayer) -> UsageLayer) -> Self {
        self.edit(|stack| stack.usage = change(stack.usage.clone()))
    }

    /// Adds a tower layer next to the handler. It sees the server's own names and whole results, and never `read_result`.
    ///
    /// Layers nest in the order in which they are added, the first outermost. Each is built once, so a limit holds across
    /// all connections. An error of its own, such as a timeout, becomes an error result for the model to read.
    ///
    /// ```
    /// use std::time::Duration;
    /// use toolshape::ShapeLayer;
    /// use tower::{limit::ConcurrencyLimitLayer, timeout::TimeoutLayer};
    ///
    /// let shape = ShapeLayer::default()
    ///     .inside(TimeoutLayer::new(Duration::from_secs(30)))
    ///     .inside(ConcurrencyLimitLayer::new(8));
    /// ```
    #[must_use]
    pub fn inside(self, layer: impl UserLayer) -> Self {
        self.edit(|stack| stack.inside.push(layer))
    }

    /// Adds a tower layer next to the transport. It sees each call as the model made it, and each page as it is sent.
    ///
    /// In all else it is like [`inside`](Self::inside).
    ///
    /// ```
    /// use toolshape::{ShapeLayer, ToolCall};
    /// use tower::util::MapRequestLayer;
    ///
    /// let shape = ShapeLayer::default().outside(MapRequestLayer::new(|call: ToolCall| {
    ///     if call.caller().id() == Some("small-model") { call.with_max_tokens(2_000) } else { call }
    /// }));
    /// ```
    #[must_use]
    pub fn outside(self, layer: impl UserLayer) -> Self {
        self.edit(|stack| stack.outside.push(layer))
    }

    /// The settings in force.
    pub fn config(&self) -> Config {
        self.stack.read().config().clone()
    }

    /// Changes the settings of this layer, its clones and their services, from the next call on.
    ///
    /// The store stays as it is, so cursors go on working, with the settings that their first page had.
    pub fn reconfigure(&self, config: Config) {
        let mut stack = self.stack.write();
        let config = config.store(stack.config().store_config().clone());
        *stack = Arc::new(stack.with_config(config));
    }

    /// See [`PaginationLayer::purge`](super::PaginationLayer::purge).
    pub async fn purge(&self, caller: &Caller) -> Result<(), BoxError> {
        self.stack().pagination.purge(caller).await
    }

    /// For the command: redacts `result`, stores it whatever its size, and returns a cursor to query it with.
    #[doc(hidden)]
    pub async fn keep(&self, call: &ToolCall, result: &ToolResult) -> Option<String> {
        let stack = self.stack();
        let result = result.clone();
        let handler = service_fn(move |_| std::future::ready(Ok::<_, ()>(result.clone())));
        let redacted = stack.redact.layer(handler).oneshot(call.clone()).await.ok()?;
        stack.pagination.keep(call, &redacted).await
    }

    /// Turns a server's tools into those that the model should see, and adds `read_result` in the dialect of the first.
    ///
    /// The layer remembers the originals, beside those that it was given earlier, for the calls that bring no [`Catalog`].
    pub fn advertise(&self, tools: impl IntoIterator<Item = Tool>) -> Vec<Tool> {
        let tools: Vec<_> = tools.into_iter().inspect(|tool| self.catalog.insert(tool.clone())).collect();
        let reader = self.read_tool(&self.catalog).to_dialect(tools.first().map(Tool::dialect).unwrap_or_default());
        tools.into_iter().filter_map(|tool| self.advertise_one(tool)).chain([reader]).collect()
    }

    /// One of the server's tools as the model should see it, or `None` if it is hidden.
    pub(crate) fn advertise_one(&self, tool: Tool) -> Option<Tool> {
        let stack = self.stack();
        stack.usage.listed(&tool);
        let tool = if stack.config().shapes_tool(tool.name(), Some(&tool)) { schema::pruned(tool) } else { tool };
        // Format widens the output schema just as Budget and Enrich would.
        stack.overrides.advertise(stack.format.advertise(tool))
    }

    /// `read_result` as the model should see it, for a server with the tools in `catalog`.
    pub(crate) fn read_tool(&self, catalog: &Catalog) -> Tool {
        self.read_tool_for(catalog, None)
    }

    /// The same for a client that needs the server's name as a `suffix`, to tell two readers apart.
    pub(crate) fn read_tool_for(&self, catalog: &Catalog, suffix: Option<&str>) -> Tool {
        let stack = self.stack();
        let tool = stack.pagination.read_tool_for(catalog, suffix);
        let name = [stack.config().name_prefix(), tool.name()].concat();
        tool.renamed(&name)
    }

    /// Keeps a short note in the store, where every replica finds it. A failure is logged.
    pub(crate) async fn remember(&self, caller: &Caller, key: String, note: String) {
        drop(self.stack().pagination.storage.remember(caller, vec![(key, note)]).await);
    }

    pub(crate) async fn recall(&self, caller: &Caller, key: String) -> Option<String> {
        self.stack().pagination.storage.recall(caller, &[key]).await.ok()?.pop()?
    }

    /// Whether the layers shape the result of `call`, as the handler gets it.
    pub(crate) fn shapes(&self, call: &ToolCall) -> bool {
        self.stack.read().config().shapes(call)
    }

    /// Whether a result that skipped the layers might show what it must not.
    pub(crate) fn has_user_layers(&self) -> bool {
        let stack = self.stack.read();
        !stack.inside.is_empty() || !stack.outside.is_empty() || stack.config().has_redaction()
    }

    /// The size up to which a success needs nothing from the layers, if `call` needs nothing either. An adapter may then
    /// send the call on first, and run the layers only for a result that might need them.
    ///
    /// The `arguments` are the call's own, which need not have been parsed into it.
    pub(crate) fn passes_spelled_up_to(&self, call: &ToolCall, arguments: Option<Node<'_>>) -> Option<usize> {
        self.stack.read().passes_up_to(call, arguments.map_or(Arguments::Parsed(call.arguments()), Arguments::Spelled))
    }
}

impl Default for ShapeLayer {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl<S> Layer<S> for ShapeLayer {
    type Service = Shape<S>;

    fn layer(&self, inner: S) -> Shape<S> {
        Shape::new(inner, self.clone())
    }
}

#[cfg(all(test, feature = "config-files"))]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn only_a_call_that_needs_nothing_may_skip_the_layers() {
        let limit = |layer: ShapeLayer, json: &str| {
            let arguments = Document::parse(json).unwrap();
            let spelled =
                layer.passes_spelled_up_to(&ToolCall::new("get", serde_json::Value::Null), Some(arguments.root()));
            let parsed = ToolCall::new("get", arguments.root().to_value());
            assert_eq!(spelled, layer.stack().passes_up_to(&parsed, Arguments::Parsed(parsed.arguments())));
            spelled
        };
        let with = |toml| ShapeLayer::new(Config::from_toml(toml).unwrap());
        assert_eq!(limit(with("[tools.other]\nformat = 'concise'"), r#"{"q":"é\n #1 id~0123456789"}"#), Some(10_000));
        assert_eq!(limit(with("client = 'vscode'"), "{}"), Some(8_000));
        let document = format!(r#"{{"body":"{}"}}"#, "word ".repeat(50));
        for json in [r#"{"response\u005fformat":""}"#, r#"{"ID~0123456789":1}"#, &document] {
            assert_eq!(limit(with("tools.other.short_ids = true"), json), None, "{json}");
        }
        for toml in [
            "prefix = 'g'",
            "read_tool = 'get'",
            "tools.'g*'.hidden = true",
            "defaults.concise.hide = ['$.a']",
            "defaults.redact.paths = ['$.a']",
            "[names.n]\nin_text = 'U'\nfrom.map.U = 'u'",
        ] {
            assert_eq!(limit(with(toml), "{}"), None, "{toml}");
        }
        assert_eq!(limit(with("").usage(|usage| usage.observe(|_: &_| {})), "{}"), None);
        assert_eq!(limit(with("").inside(tower::layer::util::Identity::new()), "{}"), None);
        assert_eq!(limit(with("").outside(tower::layer::util::Identity::new()), "{}"), None);
    }
}

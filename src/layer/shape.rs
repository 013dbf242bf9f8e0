//! All layers in one.

use std::task::{Context, Poll};

use tower::{BoxError, Layer, Service, ServiceBuilder};

use super::{
    Authorize, Budget, BudgetLayer, Enrich, EnrichLayer, ErrorHint, ErrorHintLayer, Format, FormatLayer, Override,
    OverrideLayer, Pagination, PaginationLayer, ToolService, Usage, UsageLayer, UserLayer, overrides, stage,
    user_layers::{UserLayers, WithUserLayers},
};
use crate::{
    Caller, Catalog, Config, Tool, ToolCall, ToolResult, config::Plan, json::Node, store::Store, view::ResultSettings,
};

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
    config: Config,
    usage: UsageLayer,
    pagination: PaginationLayer,
    catalog: Catalog,
    inside: UserLayers,
    outside: UserLayers,
}

impl ShapeLayer {
    /// A layer with these settings, and the store that they describe.
    pub fn new(config: Config) -> Self {
        let (usage, pagination) = (UsageLayer::new(config.clone()), PaginationLayer::new(config.clone()));
        Self {
            config,
            usage,
            pagination,
            catalog: Catalog::default(),
            inside: UserLayers::default(),
            outside: UserLayers::default(),
        }
    }

    /// See [`PaginationLayer::store`].
    #[must_use]
    pub fn store(self, store: impl Store) -> Self {
        Self { pagination: self.pagination.store(store), ..self }
    }

    /// See [`PaginationLayer::authorize`].
    #[must_use]
    pub fn authorize(self, hook: impl Authorize) -> Self {
        Self { pagination: self.pagination.authorize(hook), ..self }
    }

    /// Changes the [`UsageLayer`], to observe or record calls.
    #[must_use]
    pub fn usage(self, change: impl FnOnce(UsageLayer) -> UsageLayer) -> Self {
        Self { usage: change(self.usage), ..self }
    }

    /// Adds a layer of your own between these layers and the handler.
    #[must_use]
    pub fn inside(mut self, layer: impl UserLayer) -> Self {
        self.inside.push(layer);
        self
    }

    /// Adds a layer of your own between the transport and these layers.
    #[must_use]
    pub fn outside(mut self, layer: impl UserLayer) -> Self {
        self.outside.push(layer);
        self
    }

    /// The settings in force.
    pub fn config(&self) -> Config {
        self.config.clone()
    }

    pub(crate) fn shapes(&self, call: &ToolCall) -> bool {
        !call.is_lookup() && stage::is_shaped(&self.config, call.name(), call.tool().as_ref())
    }

    pub(crate) fn has_user_layers(&self) -> bool {
        !self.inside.is_empty() || !self.outside.is_empty()
    }

    pub(crate) fn passes_up_to(&self, call: &ToolCall) -> Option<usize> {
        let arguments = crate::json::Document::parse(call.arguments().to_string())?;
        self.untouched_up_to(call.name(), Some(arguments.root()))
    }

    /// See [`PaginationLayer::purge`].
    pub async fn purge(&self, caller: &Caller) -> Result<(), BoxError> {
        self.pagination.purge(caller).await
    }

    /// See [`PaginationLayer::keep`].
    pub async fn keep(&self, call: &ToolCall, result: &ToolResult) -> Option<String> {
        self.pagination.keep(call, result).await
    }

    /// Turns all of a server's tools into those that the model should see, `read_result` included.
    ///
    /// The layer remembers the originals, for the calls that bring no [`Catalog`] of their own.
    pub fn advertise(&self, tools: impl IntoIterator<Item = Tool>) -> Vec<Tool> {
        let tools: Vec<_> = tools.into_iter().inspect(|tool| self.catalog.insert(tool.clone())).collect();
        let names: std::collections::HashSet<_> = tools.iter().map(Tool::name).collect();
        self.catalog.retain(|known| names.contains(known.name()));
        tools
            .iter()
            .filter_map(|tool| self.advertise_one(tool.clone()))
            .chain([self.read_tool(&self.catalog)])
            .collect()
    }

    /// Keeps a short note in the store, where every replica finds it. A failure is logged.
    pub(crate) async fn remember(&self, caller: &Caller, key: String, note: String) {
        drop(self.pagination.library.remember(caller, vec![(key, note)]).await);
    }

    pub(crate) async fn recall(&self, caller: &Caller, key: String) -> Option<String> {
        self.pagination.library.recall(caller, &[key]).await.ok()?.pop()?
    }

    /// The size up to which a success needs nothing from the layers, if a call with these `arguments` needs nothing
    /// either. An adapter may then send the call on first, and run the layers only for a result that might.
    pub(crate) fn untouched_up_to(&self, tool: &str, arguments: Option<Node<'_>>) -> Option<usize> {
        let settings = ResultSettings::new(tool.into(), Plan::whole(&self.config), false);
        let has_work = self.usage.has_listeners()
            || self.has_user_layers()
            || overrides::steps_in(&self.config, tool)
            || self.pagination.may_step_in(tool, arguments)
            || arguments.is_some_and(|arguments| arguments.get(crate::Format::ARGUMENT).is_some())
            || settings.has_work();
        (!has_work).then(|| settings.budget.sure_bytes())
    }

    /// One of the server's tools as the model should see it, or `None` if it is hidden.
    pub(crate) fn advertise_one(&self, tool: Tool) -> Option<Tool> {
        // Format widens the output schema just as Budget and Enrich would.
        OverrideLayer::new(self.config.clone()).advertise(FormatLayer::new(self.config.clone()).advertise(tool))
    }

    /// `read_result` as the model should see it, for a server with the tools in `catalog`.
    pub(crate) fn read_tool(&self, catalog: &Catalog) -> Tool {
        self.read_tool_for(catalog, None)
    }

    pub(crate) fn read_tool_for(&self, catalog: &Catalog, suffix: Option<&str>) -> Tool {
        let tool = self.pagination.read_tool_for(catalog, suffix);
        let name = [self.config.name_prefix(), tool.name()].concat();
        tool.renamed(&name)
    }
}

impl Default for ShapeLayer {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

type Stack<S> = WithUserLayers<Usage<Override<Pagination<Budget<Enrich<Format<ErrorHint<WithUserLayers<S>>>>>>>>>;

impl<S> Layer<S> for ShapeLayer {
    type Service = Shape<S>;

    fn layer(&self, inner: S) -> Shape<S> {
        let config = || self.config.clone();
        let stack = ServiceBuilder::new()
            .layer(&self.outside)
            .layer(&self.usage)
            .layer(OverrideLayer::new(config()))
            .layer(&self.pagination)
            .layer(BudgetLayer::new(config()))
            .layer(EnrichLayer::new(config()))
            .layer(FormatLayer::new(config()))
            .layer(ErrorHintLayer::new(config()))
            .layer(&self.inside)
            .service(inner);
        Shape { stack, catalog: self.catalog.clone() }
    }
}

/// The service that [`ShapeLayer`] makes.
#[derive(Clone, Debug)]
pub struct Shape<S> {
    stack: Stack<S>,
    catalog: Catalog,
}

impl<S: ToolService> Service<ToolCall> for Shape<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = super::ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.stack.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        self.stack.call(if call.catalog().is_some() { call } else { call.with_catalog(self.catalog.clone()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn only_a_call_that_needs_nothing_may_skip_the_layers() {
        let limit = |layer: ShapeLayer, json| layer.untouched_up_to("get", Some(Document::parse(json).unwrap().root()));
        let with = |toml| ShapeLayer::new(Config::from_toml(toml).unwrap());
        assert_eq!(limit(with("[tools.other]\nformat = 'concise'"), r#"{"q":"é\n #1 id~0123456789"}"#), Some(10_000));
        assert_eq!(limit(with("client = 'vscode'"), "{}"), Some(8_000));
        for json in
            [r#"{"response\u005fformat":""}"#, r#"{"a":["…[+9 chars \u0023123456]"]}"#, r#"{"ID~0123456789":1}"#]
        {
            assert_eq!(limit(with("tools.other.short_ids = true"), json), None, "{json}");
        }
        let names = "[names.n]\nin_text = 'U'\nfrom.map.U = 'u'";
        for toml in
            ["prefix = 'g'", "read_tool = 'get'", "tools.'g*'.hidden = true", "defaults.concise.hide = ['$.a']", names]
        {
            assert_eq!(limit(with(toml), "{}"), None, "{toml}");
        }
        assert_eq!(limit(with("").usage(|usage| usage.observe(|_: &_| {})), "{}"), None);
    }
}

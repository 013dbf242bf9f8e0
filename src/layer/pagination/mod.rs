//! Stores what was cut or hidden, and answers `read_result`.

mod aliases;
mod guard;
mod library;
mod read;

use std::{
    future::Future,
    sync::Arc,
    task::{Context, Poll},
};

pub(super) use aliases::issue as issue_aliases;
use futures_util::{FutureExt, future::BoxFuture};
pub(super) use guard::issue as issue_markers;
pub(super) use library::Library;
pub(super) use read::shown_name as reader_name;
use tower::{BoxError, Layer, Service};

use super::{
    ResponseFuture, ToolService,
    deliver::{Delivery, whole_entry},
    stage,
};
use crate::{
    Caller, Catalog, Config, Tool, ToolCall, ToolResult,
    config::Plan,
    json::Node,
    offload::offload,
    store::{self, Cursor, EntryId, Store},
    view::{Marker, Position, ResultSettings},
};

/// Decides whether a caller may still read a stored result. Async closures implement it.
///
/// The handler never sees `read_result`, so this is where a server checks again what it checks for the tool itself.
pub trait Authorize: Send + Sync + 'static {
    /// Whether `call`, of `read_result`, may read a result of `tool`. A refusal looks like an unknown cursor.
    fn authorize(&self, tool: String, call: ToolCall) -> BoxFuture<'_, bool>;
}

impl<F, R> Authorize for F
where
    F: Fn(String, ToolCall) -> R + Send + Sync + 'static,
    R: Future<Output = bool> + Send + 'static,
{
    fn authorize(&self, tool: String, call: ToolCall) -> BoxFuture<'_, bool> {
        self(tool, call).boxed()
    }
}

/// Stores each result that was cut or shortened, and adds the tool `read_result`, whose cursor reaches all of it.
///
/// The tool runs once: later pages, the other format and queries all come from the store. The layer also refuses a call
/// that would save clipped text over the real one, and expands short ids. With no [`BudgetLayer`](super::BudgetLayer)
/// inside it, it applies the budgets of its own configuration. Clones share one store.
///
/// ```
/// use std::convert::Infallible;
/// use serde_json::json;
/// use toolshape::{ToolCall, ToolResult, layer::PaginationLayer};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Infallible> {
/// let numbers = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::json(&Vec::from_iter(0..6_000)));
/// let service = ServiceBuilder::new().layer(PaginationLayer::default()).service_fn(numbers);
///
/// let first = service.clone().oneshot(ToolCall::new("numbers", json!({}))).await?;
/// let cursor = &first.page().unwrap().next_cursor;
/// let second = service.oneshot(ToolCall::new("read_result", json!({"cursor": cursor}))).await?;
/// assert!(second.texts().next().unwrap().ends_with(",5999]"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct PaginationLayer {
    config: Config,
    pub(super) library: Library,
}

impl PaginationLayer {
    /// A layer with these settings, and the store that they describe.
    pub fn new(config: Config) -> Self {
        Self { library: Library { store: store::open(config.store_config()), authorize: None }, config }
    }

    /// Keeps results in `store` instead.
    #[must_use]
    pub fn store(mut self, store: impl Store) -> Self {
        self.library.store = Arc::new(store);
        self
    }

    /// Asks `hook` before each read of a stored result.
    #[must_use]
    pub fn authorize(mut self, hook: impl Authorize) -> Self {
        self.library.authorize = Some(Arc::new(hook));
        self
    }

    /// Forgets a caller's results, aliases and cached names, as when they sign out.
    pub async fn purge(&self, caller: &Caller) -> Result<(), BoxError> {
        self.config.all_names().for_each(|names| names.cache.purge(caller));
        self.library.store.purge(caller).await
    }

    /// Stores `result` as the answer to `call`, whatever its size, and returns a cursor to page or query it with.
    ///
    /// `None` if the store does not take it.
    pub async fn keep(&self, call: &ToolCall, result: &ToolResult) -> Option<String> {
        let settings = ResultSettings::new(call.shared_name(), Plan::whole(&self.config), result.is_error);
        let (call, config, result) = (call.clone(), self.config.clone(), result.clone());
        let (caller, id) = (call.caller().clone(), EntryId::random()?);
        let entry = offload(true, move || Arc::new(whole_entry(&call, &config, &result, &settings))).await;
        self.library.put(&caller, id, &entry).await.ok()?;
        Some(Cursor { id, position: Position::default(), is_exact: false }.to_string())
    }

    /// The definition of `read_result`, under a name that no tool in `catalog` has.
    pub fn read_tool(&self, catalog: &Catalog) -> Tool {
        self.read_tool_for(catalog, None)
    }

    pub(super) fn read_tool_for(&self, catalog: &Catalog, suffix: Option<&str>) -> Tool {
        read::definition(&read::name(&self.config, Some(catalog), suffix), self.config.store_config())
    }

    /// False if the call is sure to go inward as it is.
    pub(super) fn may_step_in(&self, tool: &str, arguments: Option<Node<'_>>) -> bool {
        let is_ours =
            |text: &str| Marker::lookalikes(text).chain(aliases::in_text(&self.config, text)).next().is_some();
        self.config.may_be_read_tool(tool) || arguments.is_some_and(|arguments| arguments.has_string(&is_ours))
    }
}

impl Default for PaginationLayer {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl<S> Layer<S> for PaginationLayer {
    type Service = Pagination<S>;

    fn layer(&self, inner: S) -> Pagination<S> {
        Pagination { inner, layer: self.clone() }
    }
}

/// The service that [`PaginationLayer`] makes.
#[derive(Clone, Debug)]
pub struct Pagination<S> {
    inner: S,
    layer: PaginationLayer,
}

impl<S: ToolService> Pagination<S> {
    /// Goes on with a call whose arguments are settled.
    fn dispatch(&mut self, call: ToolCall) -> ResponseFuture<S::Error> {
        let PaginationLayer { config, library } = &self.layer;
        if read::is_called(config, &call) {
            // Dropping the instance that was polled gives back whatever it reserved.
            drop(stage::take_ready(&mut self.inner));
            let delivery = Delivery::new(call, config.clone(), self.inner.clone(), Some(library.clone()));
            let library = library.clone();
            return Box::pin(async move { Ok(read::answer(&delivery, &library).await) });
        }
        stage::plan(&mut self.inner, call, config, Some(library), |plan, config| _ = plan.budget.get_or_insert(config))
    }
}

impl<S: ToolService> Service<ToolCall> for Pagination<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut call: ToolCall) -> Self::Future {
        let (markers, aliases) =
            (guard::lookalikes(&self.layer.config, &call), aliases::used(&self.layer.config, &call));
        if markers.is_empty() && aliases.is_empty() {
            return self.dispatch(call);
        }
        let mut ready = Self { inner: stage::take_ready(&mut self.inner), layer: self.layer.clone() };
        Box::pin(async move {
            let PaginationLayer { config, library } = ready.layer.clone();
            if let Some(refusal) = guard::refusal(&config, &library, &call, &markers).await {
                return Ok(refusal);
            }
            match aliases::expand(&library, &mut call, &aliases).await {
                Ok(()) => ready.dispatch(call).await,
                Err(refusal) => Ok(ToolResult::error(refusal)),
            }
        })
    }
}

/// Every string in `value`, keys included.
fn strings(value: &serde_json::Value, visit: &mut impl FnMut(&str)) {
    match value {
        serde_json::Value::String(text) => visit(text),
        serde_json::Value::Array(items) => items.iter().for_each(|item| strings(item, visit)),
        serde_json::Value::Object(members) => members.iter().for_each(|(key, value)| {
            visit(key);
            strings(value, visit);
        }),
        _ => {}
    }
}

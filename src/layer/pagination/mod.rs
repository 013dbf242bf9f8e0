//! Stores what was cut or hidden, and answers `read_result`.

mod definition;
mod read;

use std::{
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::FutureExt;
use tower::{BoxError, Layer, Service, ServiceExt};

use super::{
    Authorize, ResponseFuture, ToolService,
    deliver::{Delivery, whole_entry},
    guard, planning, reader_name,
    service::{ANY_SIZE, Idle, MaybeReady},
    short_ids,
    storage::Storage,
};
use crate::{
    Caller, Catalog, Config, Tool, ToolCall, ToolResult,
    call::Arguments,
    config::{Plan, Step},
    offload::offload,
    store::{self, Cursor, EntryId, Store},
    view::{Position, ResultSettings},
};

/// Stores each result that was cut or shortened, and adds the tool `read_result`, whose cursor reaches all of it.
///
/// The tool runs once: later pages, the other format and queries all come from the store. The layer also refuses a call
/// that would save a part over the whole, and expands short ids. It applies the budgets that its own configuration sets,
/// and the default ones if the stack has no [`BudgetLayer`](super::BudgetLayer). Clones share one store.
///
/// A read does not wait for a busy handler. So the service is always ready, and other calls wait in their futures.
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
/// let query = json!({"cursor": first.page().unwrap().cursor, "select": "$[-1]"});
/// let answer = service.oneshot(ToolCall::new("read_result", query)).await?;
/// assert_eq!(answer.texts().next(), Some("[5999]"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct PaginationLayer {
    pub(super) config: Config,
    pub(super) storage: Storage,
}

impl PaginationLayer {
    /// A layer with these settings, and the store that they describe.
    pub fn new(config: Config) -> Self {
        Self { storage: Storage::new(store::open(config.store_config())), config }
    }

    /// Keeps results in `store` instead.
    #[must_use]
    pub fn store(mut self, store: impl Store) -> Self {
        self.storage.store = Arc::new(store);
        self
    }

    /// Asks `hook` before each read of a stored result.
    #[must_use]
    pub fn authorize(mut self, hook: impl Authorize) -> Self {
        self.storage.authorize = Some(Arc::new(hook));
        self
    }

    /// Forgets a caller's results, aliases and cached names, as when they sign out.
    pub async fn purge(&self, caller: &Caller) -> Result<(), BoxError> {
        self.config.all_names().for_each(|names| names.cache.purge(caller));
        self.storage.store.purge(caller).await
    }

    /// Stores `result` as the answer to `call`, whatever its size, and returns a cursor to page or query it with.
    ///
    /// `None` if the store does not take it.
    pub(super) async fn keep(&self, call: &ToolCall, result: &ToolResult) -> Option<String> {
        let step = Step::new(&self.config, call);
        let settings = ResultSettings::new(call.shared_name(), Plan::whole(&step), result.is_error);
        let id = EntryId::random()?;
        let entry = {
            let call = call.clone();
            let result = result.clone();
            offload(true, move || Arc::new(whole_entry(&call, &step.config, &result, &settings))).await
        };
        self.storage.put(call.caller(), id, &entry).await.ok()?;
        Some(Cursor { id, position: Position::default(), is_exact: false }.to_string())
    }

    /// The definition of `read_result`, under a name that no tool in `catalog` has.
    pub fn read_tool(&self, catalog: &Catalog) -> Tool {
        self.read_tool_for(catalog, None)
    }

    pub(super) fn read_tool_for(&self, catalog: &Catalog, suffix: Option<&str>) -> Tool {
        let name = reader_name::own(&self.config, Some(catalog), suffix);
        definition::new(&name, self.config.store_config(), catalog)
    }

    /// Whether the call must be checked or changed before it goes inward.
    fn inspects(&self, call: &ToolCall, arguments: Arguments<'_>) -> bool {
        let has_alias = |text: &str| short_ids::in_text(&self.config, text).next().is_some();
        !call.is_lookup() && (guard::may_refuse(&self.config, call, arguments) || arguments.has_string(&has_alias))
    }

    /// The call as it should go inward, or else the error that the model gets.
    async fn admit(&self, mut call: ToolCall) -> Result<ToolCall, String> {
        if let Some(refusal) = guard::refusal(&self.config, &self.storage, &call).await {
            return Err(refusal);
        }
        short_ids::expand(&self.config, &self.storage, &mut call).await?;
        Ok(call)
    }

    async fn deliver<E>(
        &self,
        call: ToolCall,
        answer: impl Future<Output = Result<ToolResult, E>>,
    ) -> Result<ToolResult, E> {
        if self.config.shapes(&call) {
            planning::deliver_stored(call, &self.config, self.storage.clone(), answer).await
        } else {
            answer.await
        }
    }

    /// Answers a call of the reader. `inner` serves only to look up names.
    async fn read(self, mut call: ToolCall, inner: impl ToolService) -> ToolResult {
        let outer = planning::take_over();
        if let Err(refusal) = short_ids::expand(&self.config, &self.storage, &mut call).await {
            return ToolResult::error(refusal);
        }
        let config = self.config.for_call(&call);
        let lookups = outer.lookups.or_else(|| Some(planning::lookups(inner)));
        let delivery = Delivery { call, config, lookups, storage: Some(self.storage.clone()) };
        read::answer(&delivery, &self.storage, &outer.plan).await.unwrap_or_else(ToolResult::error)
    }
}

impl Default for PaginationLayer {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

/// Its own budgets are those of the `BudgetLayer` that has the same configuration.
impl Idle for PaginationLayer {
    fn passes_up_to(&self, call: &ToolCall, arguments: Arguments<'_>) -> Option<usize> {
        (!self.config.may_be_read_tool(call.name()) && !self.inspects(call, arguments)).then_some(ANY_SIZE)
    }
}

impl<S> Layer<S> for PaginationLayer {
    type Service = Pagination<S>;

    fn layer(&self, inner: S) -> Pagination<S> {
        Pagination { inner: inner.into(), layer: self.clone() }
    }
}

/// The service that [`PaginationLayer`] makes.
#[derive(Clone, Debug)]
pub struct Pagination<S> {
    inner: MaybeReady<S>,
    layer: PaginationLayer,
}

impl<S: ToolService> Service<ToolCall> for Pagination<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let layer = self.layer.clone();
        if reader_name::is_called(&layer.config, &call) {
            // Only a clone is kept, so whatever the polled instance had reserved is given back.
            return layer.read(call, self.inner.take().clone()).map(Ok).boxed();
        }
        let is_inspected = layer.inspects(&call, Arguments::Parsed(call.arguments()));
        if !is_inspected && let Some(inner) = self.inner.ready() {
            let answer = inner.call(call.clone());
            return Box::pin(async move { layer.deliver(call, answer).await });
        }
        let inner = self.inner.take();
        Box::pin(async move {
            let admitted = if is_inspected { layer.admit(call).await } else { Ok(call) };
            match admitted {
                Ok(call) => layer.deliver(call.clone(), inner.oneshot(call)).await,
                Err(refusal) => Ok(ToolResult::error(refusal)),
            }
        })
    }
}

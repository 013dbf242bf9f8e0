//! How the layers of one call agree on one [`Plan`].
//!
//! A layer of someone else's may stand between two of ours, and may build a new call or a new result. So the plan travels
//! with neither. It lives in a task-local variable while the future of the layer that will carry it out is polled:
//!
//! ```text
//! a layer without a store:  if a plan is open, add a step to it, and leave the result alone
//!                           else open one, call inward, and deliver the result without a cursor
//! a layer with a store:     open a plan with the steps of the layers outside, call inward, and deliver the result
//!                           the layers outside then only check that their budgets hold
//! ```

use std::{
    cell::RefCell,
    future::Future,
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::task::futures::TaskLocalFuture;
use tower::{Service, ServiceExt};

use super::{
    ResponseFuture, ToolService,
    deliver::{Delivery, Lookups},
    storage::Storage,
};
use crate::{
    Config, ToolCall, ToolResult,
    config::{Plan, Step},
};

/// A plan while the layers are adding to it.
#[derive(Clone, Default)]
pub(super) struct Planning {
    pub(super) plan: Plan,
    /// Reaches the server's other tools, if a layer needs them for names.
    pub(super) lookups: Option<Lookups>,
    executor: Executor,
}

/// Who carries a plan out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Executor {
    /// The layer that opened it, which has no store.
    #[default]
    Opener,
    /// The layer that opened it, which has a store. Another one further in takes nothing over from it.
    OpenerWithStore,
    /// A layer with a store further in.
    InnerLayer,
}

tokio::task_local! {
    static OPEN: RefCell<Option<Planning>>;
}

impl Planning {
    fn extend(&mut self, inner: Self) {
        self.plan.extend(inner.plan);
        self.lookups = self.lookups.take().or(inner.lookups);
    }

    /// Keeps this plan open while `inward` runs.
    async fn collect<T>(self, inward: impl Future<Output = T>) -> (T, Self) {
        let collected = async {
            let answer = inward.await;
            (answer, OPEN.with(RefCell::take).unwrap_or_default())
        };
        OPEN.scope(RefCell::new(Some(self)), collected).await
    }
}

/// Runs `change` on the plan of the layers outside, if they have opened one.
fn with_open<T>(change: impl FnOnce(&mut Planning) -> T) -> Option<T> {
    OPEN.try_with(|open| open.borrow_mut().as_mut().map(change)).ok().flatten()
}

/// Whether layers outside are waiting to hear what becomes of the result.
pub(super) fn is_open() -> bool {
    with_open(|_| ()).is_some()
}

/// Calls `inner` for a layer without a store, whose step `add` puts into the plan.
pub(super) fn add_step<S: ToolService>(
    inner: &mut S,
    call: ToolCall,
    config: &Config,
    add: impl FnOnce(&mut Planning, Step),
) -> ResponseFuture<S::Error> {
    if !config.shapes(&call) {
        return inner.call(call).boxed();
    }
    let step = Step::new(config, &call);
    let mut own = Planning::default();
    add(&mut own, step.clone());
    let answer = inner.call(call.clone());
    // A buffer calls its service on another task, but hands the future back. So the plan is looked for in the future.
    Box::pin(async move {
        if is_open() {
            with_open(|outer| outer.extend(own));
            return answer.await;
        }
        let (answer, Planning { plan, lookups, executor }) = own.collect(answer).await;
        let result = answer?;
        let plan = if executor == Executor::InnerLayer { plan.only_budgets() } else { plan };
        Ok(Delivery { call, config: step.config, lookups, storage: None }.first_page(result, plan).boxed().await)
    })
}

/// The steps of the layers outside, for a layer with a store to carry out.
pub(super) fn take_over() -> Planning {
    let taken = with_open(|outer| {
        // They are copied, since a layer in between may try the call again.
        (outer.executor != Executor::OpenerWithStore).then(|| {
            outer.executor = Executor::InnerLayer;
            outer.clone()
        })
    });
    Planning { executor: Executor::OpenerWithStore, ..taken.flatten().unwrap_or_default() }
}

/// Delivers the `answer` to `call` for a layer with a store.
pub(super) async fn deliver_stored<E>(
    call: ToolCall,
    config: &Config,
    storage: Storage,
    answer: impl Future<Output = Result<ToolResult, E>>,
) -> Result<ToolResult, E> {
    let step = Step::new(config, &call);
    let mut planning = take_over();
    if step.config.sets_budget(&step.tool) {
        planning.plan.budgets.push(step.clone());
    }
    let (answer, Planning { mut plan, lookups, .. }) = planning.collect(answer).await;
    let result = answer?;
    if result.page().is_some_and(|page| page.cursor.is_none()) {
        tracing::error!(
            tool = call.name(),
            "a layer cut a result that PaginationLayer never saw whole, so it has no cursor; \
             it must be polled on PaginationLayer's task, and not stand inside a ShapeLayer"
        );
    }
    if plan.budgets.is_empty() {
        plan.budgets.push(step.clone());
    }
    with_open(|outer| outer.plan.extend(plan.only_budgets()));
    Ok(Delivery { call, config: step.config, lookups, storage: Some(storage) }.first_page(result, plan).await)
}

/// Calls the server's tools through `service`, whose layers leave the results as they are.
pub(super) fn lookups<S: ToolService>(service: S) -> Lookups {
    // The lock only makes up for a service that is not `Sync`.
    let service = Mutex::new(service);
    Arc::new(move |call| {
        let answer = service.lock().clone().oneshot(call);
        // A layer that builds a new call hides that it is a lookup. The layers inside it then add to a plan that is dropped.
        Planning::default().collect(answer).map(|(answer, _)| answer.ok()).boxed()
    })
}

/// Hides the open plan from the service inside, so that a handler may use layers of its own.
#[derive(Clone)]
pub(super) struct Closed<S>(pub(super) S);

impl<S: ToolService> Service<ToolCall> for Closed<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = TaskLocalFuture<RefCell<Option<Planning>>, S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        OPEN.scope(RefCell::new(None), self.0.call(call))
    }
}

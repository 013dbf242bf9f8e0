//! Runs a user's own layers as part of a [`ShapeLayer`](super::ShapeLayer).
//!
//! A layer such as a concurrency limit keeps its state in the service that it builds. So the user's layers are built once,
//! around [`Resume`], and serve every handler that the `ShapeLayer` is put on. Each call brings its own way on from there.

use std::{
    any::Any,
    fmt,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
};

use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tower::{
    BoxError, Layer, Service, ServiceExt,
    util::{BoxCloneSyncService, MapErrLayer},
};

use super::{
    ResponseFuture, ToolService,
    service::{ANY_SIZE, Idle, take_ready},
};
use crate::{ToolCall, ToolResult, call::Arguments};

/// The service that a [`UserLayer`] wraps: all that lies further in. Its errors are the handler's own, boxed.
pub type Next = BoxCloneSyncService<ToolCall, ToolResult, BoxError>;

/// A tower layer that [`ShapeLayer::inside`](super::ShapeLayer::inside) and
/// [`outside`](super::ShapeLayer::outside) take. It is implemented for every layer that fits.
pub trait UserLayer: Send + Sync + 'static {
    /// Applies the layer, and boxes its service.
    fn wrap_boxed(&self, next: Next) -> Next;
}

impl<L> UserLayer for L
where
    L: Layer<Next> + Send + Sync + 'static,
    L::Service: Service<ToolCall, Response = ToolResult, Error: Into<BoxError>, Future: Send + 'static>,
    L::Service: Clone + Send + Sync + 'static,
{
    fn wrap_boxed(&self, next: Next) -> Next {
        Next::new(MapErrLayer::new(Into::into).layer(self.layer(next)))
    }
}

/// The layers of one side, the outermost first.
#[derive(Clone, Default)]
pub(super) struct UserLayers {
    layers: Vec<Arc<dyn UserLayer>>,
    /// It is built for the first call, since a layer such as `Buffer` needs a runtime.
    service: Arc<OnceLock<Next>>,
}

impl UserLayers {
    pub(super) fn push(&mut self, layer: impl UserLayer) {
        self.layers.push(Arc::new(layer));
        self.service = Arc::default();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }
}

/// Nothing is known about a user's layer, so no call may skip it.
impl Idle for UserLayers {
    fn passes_up_to(&self, _: &ToolCall, _: Arguments<'_>) -> Option<usize> {
        self.is_empty().then_some(ANY_SIZE)
    }
}

impl fmt::Debug for UserLayers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} layers", self.layers.len())
    }
}

impl<S> Layer<S> for UserLayers {
    type Service = WithUserLayers<S>;

    fn layer(&self, inner: S) -> WithUserLayers<S> {
        let build = || self.layers.iter().rfold(Next::new(Resume), |next, layer| layer.wrap_boxed(next));
        WithUserLayers { inner, layers: (!self.is_empty()).then(|| self.service.get_or_init(build).clone()) }
    }
}

#[derive(Clone, Debug)]
pub(super) struct WithUserLayers<S> {
    inner: S,
    layers: Option<Next>,
}

impl<S: ToolService> Service<ToolCall> for WithUserLayers<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut call: ToolCall) -> Self::Future {
        let Some(layers) = self.layers.clone() else { return self.inner.call(call).boxed() };
        let onward = Onward::new(call.clone(), take_ready(&mut self.inner));
        call.extensions_mut().insert(onward.clone());
        ONWARD.scope(onward, layers.oneshot(call)).map(|answer| answer.or_else(unbox_error)).boxed()
    }
}

/// The handler's own error comes back as it was. That of a user's layer is for the model to read.
fn unbox_error<E: 'static>(error: BoxError) -> Result<ToolResult, E> {
    let mut causes = std::iter::successors(Some(&*error as &dyn std::error::Error), |cause| cause.source());
    let own = causes.find_map(|cause| cause.downcast_ref::<HandlerError>()?.0.lock().take()?.downcast().ok());
    own.map_or_else(|| Ok(ToolResult::error(error.to_string())), |own| Err(*own))
}

/// Carries the handler's error, of whatever type, through layers that expect a [`BoxError`].
#[derive(Debug, thiserror::Error)]
#[error("the tool's handler gave no result")]
struct HandlerError(Mutex<Option<Box<dyn Any + Send>>>);

/// Takes one call on from the innermost of the user's layers, as often as they ask.
#[derive(Clone)]
struct Onward {
    /// The call as it entered the user's layers.
    entered: ToolCall,
    run: Arc<dyn Fn(ToolCall) -> BoxFuture<'static, Result<ToolResult, BoxError>> + Send + Sync>,
}

tokio::task_local! {
    /// A layer that builds a new call drops the copy in the extensions, and one that spawns a task leaves this one.
    static ONWARD: Onward;
}

impl Onward {
    fn new<S: ToolService>(entered: ToolCall, service: S) -> Self {
        // The lock also makes up for a service that is not `Sync`.
        let service = Mutex::new(service);
        let run = move |call| {
            let answer = take_ready(&mut *service.lock()).oneshot(call);
            answer.map_err(|error| HandlerError(Mutex::new(Some(Box::new(error)))).into()).boxed()
        };
        Self { entered, run: Arc::new(run) }
    }
}

/// The service inside a user's layers.
#[derive(Clone)]
struct Resume;

impl Service<ToolCall> for Resume {
    type Response = ToolResult;
    type Error = BoxError;
    type Future = ResponseFuture<BoxError>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut call: ToolCall) -> Self::Future {
        Box::pin(async move {
            if let Some(onward) = call.extensions_mut().remove::<Onward>() {
                return (onward.run)(call).await;
            }
            let onward = ONWARD.try_with(Onward::clone).map_err(|_| {
                "The tool was not run: a layer sent a new call from another task. It must change a clone of the call."
            })?;
            (onward.run)(call.in_context_of(&onward.entered)).await
        })
    }
}

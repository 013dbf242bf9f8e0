//! What the layers ask of the service inside them.

use std::{
    mem,
    task::{Context, Poll},
};

use futures_util::future::BoxFuture;
use tower::Service;

use crate::{ToolCall, ToolResult, call::Arguments};

/// A service that the layers can wrap. It is implemented for every tower service that fits.
///
/// The layers clone it to look up names through the server's other tools.
pub trait ToolService:
    Service<ToolCall, Response = ToolResult, Error: Send + 'static, Future: Send + 'static> + Clone + Send + 'static
{
}

impl<S> ToolService for S where
    S: Service<ToolCall, Response = ToolResult, Error: Send + 'static, Future: Send + 'static> + Clone + Send + 'static
{
}

/// The future of each layer's service, where `E` is the handler's own error.
pub type ResponseFuture<E> = BoxFuture<'static, Result<ToolResult, E>>;

/// How a layer says that it has nothing to do. A call that no layer has anything to do for skips them all.
pub(super) trait Idle {
    /// The size up to which the layer leaves a success alone, if it also leaves the call alone.
    ///
    /// The `arguments` stand in for the call's own, which a proxy may not have parsed yet.
    fn passes_up_to(&self, call: &ToolCall, arguments: Arguments<'_>) -> Option<usize>;
}

/// The answer of an idle layer that does not care how large a result is.
pub(super) const ANY_SIZE: usize = usize::MAX;

/// Takes the instance that was polled, with whatever it has reserved, and leaves a clone.
pub(crate) fn take_ready<S: Clone>(inner: &mut S) -> S {
    let clone = inner.clone();
    mem::replace(inner, clone)
}

/// The service inside a layer that answers some calls itself.
///
/// Such a call must not wait for a busy handler, and readiness is asked for before the call is known. So the layer is
/// always ready, and a call that does need a busy handler waits for it in its future.
#[derive(Debug)]
pub(super) struct MaybeReady<S> {
    service: S,
    is_ready: bool,
}

impl<S: ToolService> MaybeReady<S> {
    pub(super) fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.is_ready = self.service.poll_ready(context)?.is_ready();
        Poll::Ready(Ok(()))
    }

    /// The service, if it may be called now.
    pub(super) fn ready(&mut self) -> Option<&mut S> {
        mem::take(&mut self.is_ready).then_some(&mut self.service)
    }

    /// The instance that was polled. It must be polled again before it is called.
    pub(super) fn take(&mut self) -> S {
        self.is_ready = false;
        take_ready(&mut self.service)
    }
}

impl<S> From<S> for MaybeReady<S> {
    fn from(service: S) -> Self {
        Self { service, is_ready: false }
    }
}

/// A clone has reserved nothing.
impl<S: Clone> Clone for MaybeReady<S> {
    fn clone(&self) -> Self {
        self.service.clone().into()
    }
}

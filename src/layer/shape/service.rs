//! The service of a [`ShapeLayer`]. Most calls and results need nothing from any layer, and take a shortcut here.

use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::FutureExt;
use pin_project_lite::pin_project;
use tower::{Service, service_fn};

use super::ShapeLayer;
use crate::{
    ToolCall, ToolResult,
    call::Arguments,
    layer::{
        ResponseFuture, ToolService, planning,
        service::{Idle, MaybeReady},
        stack::Stack,
    },
    view::TokenBudget,
};

/// The service that [`ShapeLayer`] makes.
///
/// A call of `read_result` does not wait for a busy handler. So it is always ready, and other calls wait in their futures.
#[derive(Clone, Debug)]
pub struct Shape<S> {
    inner: MaybeReady<S>,
    layer: ShapeLayer,
}

impl<S> Shape<S> {
    pub(super) fn new(inner: S, layer: ShapeLayer) -> Self {
        Self { inner: inner.into(), layer }
    }
}

impl<S: ToolService> Service<ToolCall> for Shape<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ShapeFuture<S::Future, S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let call = if call.catalog().is_some() { call } else { call.with_catalog(self.layer.catalog.clone()) };
        let stack = self.layer.stack();
        let state = if let Some(size) = stack.passes_up_to(&call, Arguments::Parsed(call.arguments()))
            && let Some(inner) = self.inner.ready()
        {
            State::Shortcut { answer: inner.call(call.clone()), call, stack, size }
        } else {
            State::Layers { answer: stack.run(call, self.inner.take()) }
        };
        ShapeFuture { state }
    }
}

pin_project! {
    /// The future of [`Shape`], where `F` is the handler's own future and `E` its error.
    pub struct ShapeFuture<F, E> {
        #[pin]
        state: State<F, E>,
    }
}

pin_project! {
    #[project = StateProjection]
    enum State<F, E> {
        // The handler has the call, which no layer would have changed. A success of up to `size` bytes needs none either.
        Shortcut { #[pin] answer: F, call: ToolCall, stack: Arc<Stack>, size: usize },
        Layers { answer: ResponseFuture<E> },
    }
}

impl<F: Future<Output = Result<ToolResult, E>>, E: Send + 'static> Future for ShapeFuture<F, E> {
    type Output = Result<ToolResult, E>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut state = self.project().state;
        loop {
            let answer = match state.as_mut().project() {
                StateProjection::Layers { answer } => return answer.poll_unpin(context),
                StateProjection::Shortcut { answer, call, stack, size } => {
                    let result = ready!(answer.poll(context))?;
                    let is_plain = !result.is_error && result.concise().is_none() && !planning::is_open();
                    if is_plain && TokenBudget::rough_bytes(&result) <= *size {
                        return Poll::Ready(Ok(result));
                    }
                    // The layers now take the call after all, and find its result waiting.
                    let handler = service_fn(move |_| std::future::ready(Ok(result.clone())));
                    stack.run(call.clone(), handler)
                }
            };
            state.set(State::Layers { answer });
        }
    }
}

impl<F, E> fmt::Debug for ShapeFuture<F, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ShapeFuture").finish_non_exhaustive()
    }
}

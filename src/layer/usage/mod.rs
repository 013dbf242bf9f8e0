//! Measures each call.

mod cost;
mod exchange;
#[cfg(feature = "metrics")]
mod metrics;

use std::{
    fmt,
    sync::Arc,
    task::{Context, Poll},
    time::Instant,
};

pub use cost::Cost;
pub use exchange::{CallUsage, Outcome};
pub(crate) use exchange::{Exchange, Tap};
use futures_util::future::Either;
use tower::{Layer, Service};
use tracing::Level;

use super::{ResponseFuture, ToolService};
use crate::{Config, Tool, ToolCall, ToolResult, limits, offload::offload};

const TARGET: &str = "toolshape::usage";

/// Hears of each finished call. Closures implement it.
pub trait Observe: Send + Sync + 'static {
    /// Runs before the result is sent on, so it should not block.
    fn observe(&self, usage: &CallUsage);
}

impl<F: Fn(&CallUsage) + Send + Sync + 'static> Observe for F {
    fn observe(&self, usage: &CallUsage) {
        self(usage);
    }
}

/// Measures the time and the tokens of each call, and changes nothing. It belongs outside the other layers.
///
/// Each [`CallUsage`] goes to the [observers](Self::observe), and to `tracing` as an `INFO` event with the target
/// `toolshape::usage`. Neither holds any of the call's arguments or result. While nothing listens, nothing is counted.
/// To keep the calls themselves, [`record`](Self::record) them.
///
/// ```
/// use std::{convert::Infallible, sync::mpsc};
/// use serde_json::json;
/// use toolshape::{ShapeLayer, ToolCall, ToolResult, layer::CallUsage};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let (sender, heard) = mpsc::channel();
/// let shape = ShapeLayer::default().usage(|usage| usage.observe(move |call: &CallUsage| _ = sender.send(call.clone())));
/// let log = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::text("a line of a long log\n".repeat(3_000)));
/// ServiceBuilder::new().layer(shape).service_fn(log).oneshot(ToolCall::new("log", json!({}))).await?;
///
/// let usage = heard.recv()?;
/// assert_eq!(usage.before.tokens, 21_000);
/// assert!(usage.is_cut && usage.after.tokens <= 10_000);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct UsageLayer(Arc<Listeners>);

#[derive(Clone, Default)]
struct Listeners {
    config: Config,
    observers: Vec<Arc<dyn Observe>>,
    taps: Vec<Arc<dyn Tap>>,
}

impl UsageLayer {
    /// A layer that counts with the tokenizer of these settings.
    pub fn new(config: Config) -> Self {
        Self(Arc::new(Listeners { config, ..Listeners::default() }))
    }

    /// Adds an observer.
    #[must_use]
    pub fn observe(mut self, observer: impl Observe) -> Self {
        Arc::make_mut(&mut self.0).observers.push(Arc::new(observer));
        self
    }

    /// Reports each call to the [`metrics`](::metrics) recorder. Every series has the labels `tool` and `kind`, which
    /// is `call` or `read`.
    ///
    /// | series | type | further labels |
    /// | --- | --- | --- |
    /// | `toolshape_calls_total` | counter | `outcome`, `format`, `cut` |
    /// | `toolshape_duration_seconds` | histogram | |
    /// | `toolshape_tokens`, `toolshape_bytes` | histogram | `of`: `arguments`, `before` or `after` |
    ///
    /// A caller can invent names, so only the first 100 that the server has not listed get series of their own. The
    /// rest share the label `(other)`.
    #[cfg(feature = "metrics")]
    #[must_use]
    pub fn metrics(self) -> Self {
        self.observe(metrics::Series::default())
    }

    pub(super) fn with_config(mut self, config: Config) -> Self {
        Arc::make_mut(&mut self.0).config = config;
        self
    }

    pub(super) fn has_listeners(&self) -> bool {
        self.0.counts() || !self.0.taps.is_empty()
    }

    /// Tells the recorders of one of the server's own tools, so that they have its definition even if nothing is called.
    pub(super) fn listed(&self, tool: &Tool) {
        self.0.taps.iter().for_each(|tap| tap.listed(tool));
    }

    pub(crate) fn tap(mut self, tap: Arc<dyn Tap>) -> Self {
        Arc::make_mut(&mut self.0).taps.push(tap);
        self
    }
}

impl Listeners {
    fn counts(&self) -> bool {
        !self.observers.is_empty() || tracing::enabled!(target: TARGET, Level::INFO)
    }
}

impl fmt::Debug for Listeners {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Listeners").field("observers", &self.observers.len()).finish_non_exhaustive()
    }
}

impl<S> Layer<S> for UsageLayer {
    type Service = Usage<S>;

    fn layer(&self, inner: S) -> Usage<S> {
        Usage { inner, listeners: self.0.clone() }
    }
}

/// The service that [`UsageLayer`] makes.
#[derive(Clone, Debug)]
pub struct Usage<S> {
    inner: S,
    listeners: Arc<Listeners>,
}

impl<S: ToolService> Service<ToolCall> for Usage<S> {
    type Response = ToolResult;
    type Error = S::Error;
    /// While nothing listens it is the inner service's own, and nothing is allocated.
    type Future = Either<S::Future, ResponseFuture<S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let counts = self.listeners.counts();
        if !counts && self.listeners.taps.is_empty() {
            return Either::Left(self.inner.call(call));
        }
        let listeners = self.listeners.clone();
        let exchange = Exchange::begin(&call, &listeners.config);
        let start = Instant::now();
        let tokenizer = listeners.config.for_call(&call).active_tokenizer();
        let answer = self.inner.call(call);
        Either::Right(Box::pin(async move {
            let answer = answer.await;
            let exchange = Arc::new(exchange.end(answer.as_ref().ok(), start.elapsed()));
            listeners.taps.iter().for_each(|tap| tap.called(&exchange));
            if counts {
                let usage = offload(exchange.bytes() > limits::INLINE_BYTES, move || exchange.count(&tokenizer)).await;
                trace(&usage);
                listeners.observers.iter().for_each(|observer| observer.observe(&usage));
            }
            answer
        }))
    }
}

fn trace(usage: &CallUsage) {
    tracing::info!(
        target: TARGET,
        tool = usage.tool,
        outcome = %usage.outcome,
        ms = usage.elapsed.as_micros() as f64 / 1e3,
        argument_tokens = usage.arguments.tokens,
        argument_bytes = usage.arguments.bytes,
        tokens_before = usage.before.tokens,
        bytes_before = usage.before.bytes,
        tokens_after = usage.after.tokens,
        bytes_after = usage.after.bytes,
        format = %usage.format,
        cut = usage.is_cut,
        "{}",
        usage.kind(),
    );
}

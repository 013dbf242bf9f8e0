//! What the layers that plan a result have in common.

use std::mem;

use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};
use tower::Service;

use super::{deliver::Delivery, pagination::Library, schema};
use crate::{Config, Tool, ToolCall, ToolResult, config::Plan};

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

/// Whether the layers may touch a tool. A widget needs its data whole.
pub(super) fn is_shaped(config: &Config, name: &str, tool: Option<&Tool>) -> bool {
    config.find(name, |tool| tool.shape).unwrap_or_else(|| !tool.is_some_and(Tool::feeds_widget))
}

/// Widens the `outputSchema` of a tool that is shaped, to allow a page.
pub(super) fn advertise(config: &Config, tool: Tool) -> Tool {
    if is_shaped(config, tool.name(), Some(&tool)) { schema::with_envelope(tool) } else { tool }
}

/// Calls `inner`, and lets `contribute` put `config` into the result's plan. The outermost layer then renders the plan,
/// and so does a layer that brings a `library`.
pub(super) fn plan<S: ToolService>(
    inner: &mut S,
    mut call: ToolCall,
    config: &Config,
    library: Option<&Library>,
    contribute: impl FnOnce(&mut Plan, Config) + Send + 'static,
) -> ResponseFuture<S::Error> {
    if call.is_lookup() || !is_shaped(config, call.name(), call.tool().as_ref()) {
        return inner.call(call).boxed();
    }
    let config = config.for_call(&call);
    if mem::replace(&mut call.planned, true) && library.is_none() {
        let add = |mut result: ToolResult| {
            contribute(&mut result.plan, config);
            result
        };
        return inner.call(call).map_ok(add).boxed();
    }
    let (request, tools, library) = (call.clone(), inner.clone(), library.cloned());
    let answer = inner.call(call);
    Box::pin(async move {
        let mut result = answer.await?;
        contribute(&mut result.plan, config.clone());
        Ok(match Delivery::is_needed(&request, &mut result) {
            Some((settings, fits)) => {
                Delivery::new(request, config, tools, library).first_page(result, settings, fits).boxed().await
            }
            None => result,
        })
    })
}

/// Takes the instance that was polled ready, and leaves a clone.
pub(crate) fn take_ready<S: Clone>(inner: &mut S) -> S {
    let clone = inner.clone();
    mem::replace(inner, clone)
}

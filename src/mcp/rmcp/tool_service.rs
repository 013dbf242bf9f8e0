//! The server's `call_tool` as a tower service, and one call's way through the layers around it.

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::{
    ErrorData, ServerHandler,
    model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode},
};
use serde_json::Value;
use tower::{Layer, ServiceExt, service_fn};

use super::{Context, Shaped, quiet, result};
use crate::{ToolCall, ToolResult};

/// Where the answer to the client's call comes from. Lookups always go to the server.
pub(super) enum Source {
    /// The server, given the client's request with the name and arguments that the layers have settled on.
    Server(CallToolRequestParams),
    /// A task that has finished.
    Finished(CallToolResult),
}

/// An answer that is no tool result. It passes the layers as their service's error, and so untouched.
pub(super) struct Bypass {
    pub(super) answer: Result<CallToolResponse, ErrorData>,
    /// The call as the server got it.
    pub(super) call: ToolCall,
}

/// What one request's service shares with its clones.
struct Exchange<S> {
    server: Arc<S>,
    source: Mutex<Option<Source>>,
    husk: Mutex<Option<result::Husk>>,
}

impl<S: ServerHandler> Shaped<S> {
    pub(super) async fn shaped_call(
        &self,
        mut request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.take().map_or(Value::Null, Value::Object);
        let call = self.in_context(ToolCall::new(&*request.name, arguments), context).await;
        let asked = call.clone();
        let Bypass { answer, call } = match self.through_layers(call, Source::Server(request)).await {
            Ok(result) => return Ok(result.into()),
            Err(bypass) => *bypass,
        };
        if let Ok(CallToolResponse::Task(created)) = &answer {
            crate::mcp::task::note(&self.shape, &created.task.task_id, &call, asked.arguments()).await;
        }
        answer
    }

    /// `call` with its caller, that caller's tools, and the request's context.
    pub(super) async fn in_context(&self, call: ToolCall, context: Context) -> ToolCall {
        let caller = self.caller_of(&context);
        let catalog = self.catalog(&caller, call.name(), &context).await;
        let mut call = call.with_caller(caller).with_catalog(catalog);
        call.is_respelled = true;
        call.extensions_mut().insert(context);
        call
    }

    pub(super) async fn through_layers(&self, call: ToolCall, source: Source) -> Result<CallToolResult, Box<Bypass>> {
        let (server, source) = (self.server.clone(), Mutex::new(Some(source)));
        let exchange = Arc::new(Exchange { server, source, husk: Mutex::default() });
        let shared = exchange.clone();
        let result = self.shape.layer(service_fn(move |call| shared.clone().answer(call))).oneshot(call).await?;
        Ok(result::to_rmcp(&result, exchange.husk.lock().take()))
    }
}

impl<S: ServerHandler> Exchange<S> {
    async fn answer(self: Arc<Self>, call: ToolCall) -> Result<ToolResult, Box<Bypass>> {
        let source = if call.is_lookup() { None } else { self.source.lock().take() };
        // On a retry the same code is for a bad `requestState` or `inputResponses`, which the client has to mend.
        let is_retry = matches!(&source, Some(Source::Server(request)) if request.request_state.is_some() || request.input_responses.is_some());
        let is_teachable = call.planned && !is_retry;
        let answer = match source {
            Some(Source::Finished(result)) => Ok(result.into()),
            Some(Source::Server(request)) => self.ask(&call, request).await,
            // A lookup has none of the client's `requestState` or `inputResponses`.
            None => self.ask(&call, CallToolRequestParams::new("")).await,
        };
        let (result, husk) = result::from_rmcp(match answer {
            Ok(CallToolResponse::Complete(result)) => result,
            Err(error) if error.code == ErrorCode::INVALID_PARAMS && is_teachable && call.tool().is_some() => {
                as_tool_error(error)
            }
            answer => return Err(Box::new(Bypass { answer, call })),
        });
        if !call.is_lookup() {
            *self.husk.lock() = Some(husk);
        }
        Ok(result)
    }

    async fn ask(&self, call: &ToolCall, mut request: CallToolRequestParams) -> Result<CallToolResponse, ErrorData> {
        let context = call.extensions().get::<Context>().expect("the layers keep a call's extensions");
        (request.name, request.arguments) = (call.name().to_owned().into(), call.arguments().as_object().cloned());
        self.server.call_tool(request, if call.is_lookup() { quiet(context) } else { context.clone() }).await
    }
}

/// Clients need not show the model a protocol error, though it is the model that can mend its arguments.
fn as_tool_error(error: ErrorData) -> CallToolResult {
    let data = error.data.map(|data| data.to_string());
    CallToolResult::error([error.message.into_owned()].into_iter().chain(data).map(ContentBlock::text).collect())
}

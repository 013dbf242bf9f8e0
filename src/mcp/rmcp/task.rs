//! Shapes a result that arrives through a task.

use rmcp::{
    ErrorData, ServerHandler,
    model::{CallToolResult, GetTaskParams, GetTaskResult, TaskPayload},
};
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Shaped, tool_service::Source};
use crate::{ToolCall, mcp::task};

impl<S: ServerHandler> Shaped<S> {
    pub(super) async fn shaped_task(
        &self,
        request: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        let mut answer = self.server.get_task(request, context.clone()).await?;
        if let TaskPayload::Completed { result } = &mut answer.task.payload
            && let Ok(finished) = CallToolResult::deserialize(&*result)
            && let call = self.call_behind(&answer.task.task.task_id, context).await
            && let Ok(shaped) = self.through_layers(call, Source::Finished(finished.clone())).await
            // The layers may now refuse a call that has long since run.
            && shaped.is_error == finished.is_error
            && shaped != finished
            && let Ok(Value::Object(shaped)) = serde_json::to_value(shaped)
        {
            result.retain(|member, _| member != "structuredContent");
            result.extend(shaped);
        }
        Ok(answer)
    }

    async fn call_behind(&self, task_id: &str, context: Context) -> ToolCall {
        let caller = self.caller_of(&context);
        let origin = task::Origin::recall(&self.shape, &caller, task_id).await;
        let call = self.in_context(ToolCall::new(origin.shown_name(&self.shape), Value::Null), context).await;
        origin.restore(call)
    }
}

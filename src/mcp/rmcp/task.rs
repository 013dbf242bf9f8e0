//! Shapes a result that arrives through a task.
//!
//! The poll may reach another instance or replica than the call did, so the call is noted in the store.

use rmcp::{
    ErrorData, ServerHandler,
    model::{CallToolResult, GetTaskParams, GetTaskResult, TaskPayload},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Context, Shaped, tool_service::Source};
use crate::{Catalog, ToolCall, store::EntryId};

/// Larger arguments are not noted, and the result then gets no advice that depends on them.
const NOTED_BYTES: usize = 4 << 10;

/// Stands for the tool's name when the store has lost it.
const UNKNOWN_TOOL: &str = "task";

#[derive(Serialize, Deserialize)]
struct Origin {
    tool: String,
    arguments: Option<Map<String, Value>>,
    format: Option<Value>,
    entry_id: Option<EntryId>,
}

fn key(task_id: &str) -> String {
    format!("task {task_id}")
}

impl<S: ServerHandler> Shaped<S> {
    /// `call` is what the server got, and `format` the client's `response_format`.
    pub(super) async fn note_task(&self, task_id: &str, call: &ToolCall, format: Option<Value>) {
        let is_short = |value: &Value| value.to_string().len() <= NOTED_BYTES;
        let origin = Origin {
            tool: [self.shape.config().name_prefix(), call.name()].concat(),
            arguments: is_short(call.arguments()).then(|| call.arguments().as_object().cloned().unwrap_or_default()),
            format: format.filter(is_short),
            entry_id: EntryId::random(),
        };
        self.shape.remember(call.caller(), key(task_id), serde_json::to_string(&origin).unwrap_or_default()).await;
    }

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
        let note = self.shape.recall(&self.caller_of(&context), key(task_id)).await;
        let Some(origin) = note.and_then(|note| serde_json::from_str::<Origin>(&note).ok()) else {
            return self.in_context(ToolCall::new(UNKNOWN_TOOL, Value::Null), context).await;
        };
        let is_complete = origin.arguments.is_some();
        let mut arguments = origin.arguments.unwrap_or_default();
        arguments.extend(origin.format.map(|format| ("response_format".to_owned(), format)));
        let mut call = self.in_context(ToolCall::new(&*origin.tool, arguments.into()), context).await;
        call.entry_id = origin.entry_id;
        if is_complete {
            return call;
        }
        // Held to its schema, a call without its arguments would be told that they are missing.
        let catalog: Catalog = call.catalog().into_iter().flat_map(Catalog::tools).collect();
        if let Some(tool) = catalog.get(self.own_name(&origin.tool)) {
            catalog.insert(tool.with("inputSchema", "{}"));
        }
        call.with_catalog(catalog)
    }
}

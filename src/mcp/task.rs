//! Remembers the call behind a task, so that its result can be shaped when it comes.
//!
//! The poll may reach another replica than the call did, so the note is kept in the store.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Caller, Catalog, Format, ShapeLayer, ToolCall, store::EntryId};

/// Larger arguments are not noted, and the result then gets no advice that depends on them.
const NOTED_BYTES: usize = 4 << 10;

/// Stands for the tool's name when the store has lost it.
const UNKNOWN_TOOL: &str = "task";

#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    tool: String,
    arguments: Option<Map<String, Value>>,
    format: Option<Value>,
    entry_id: Option<EntryId>,
}

fn key(task: &str) -> String {
    format!("task {task}")
}

/// Notes that `task` runs the call that the server was `sent`, for which the client gave the arguments `asked`.
pub(super) async fn note(layer: &ShapeLayer, task: &str, sent: &ToolCall, asked: &Value) {
    let is_short = |value: &&Value| value.to_string().len() <= NOTED_BYTES;
    let origin = Origin {
        tool: sent.name().to_owned(),
        arguments: is_short(&sent.arguments()).then(|| sent.arguments().as_object().cloned().unwrap_or_default()),
        format: asked.get(Format::ARGUMENT).filter(is_short).cloned(),
        entry_id: EntryId::random(),
    };
    layer.remember(sent.caller(), key(task), serde_json::to_string(&origin).unwrap_or_default()).await;
}

impl Origin {
    pub(super) async fn recall(layer: &ShapeLayer, caller: &Caller, task: &str) -> Self {
        let note = layer.recall(caller, key(task)).await;
        let unknown = || Self { tool: UNKNOWN_TOOL.to_owned(), arguments: None, format: None, entry_id: None };
        note.and_then(|note| serde_json::from_str(&note).ok()).unwrap_or_else(unknown)
    }

    pub(super) fn shown_name(&self, layer: &ShapeLayer) -> String {
        [layer.config().name_prefix(), &self.tool].concat()
    }

    /// Turns `call`, which has this name and the caller and context of a poll, into the call behind the task.
    pub(super) fn restore(self, mut call: ToolCall) -> ToolCall {
        if self.arguments.is_none() {
            // Held to its schema, a call without its arguments would be told that they are missing.
            let catalog: Catalog = call.catalog().into_iter().flat_map(Catalog::tools).collect();
            catalog.get(&self.tool).inspect(|tool| catalog.insert(tool.with("inputSchema", "{}")));
            call = call.with_catalog(catalog);
        }
        let mut arguments = self.arguments.unwrap_or_default();
        arguments.extend(self.format.map(|format| (Format::ARGUMENT.to_owned(), format)));
        *call.arguments_mut() = arguments.into();
        if let Some(id) = self.entry_id {
            call.extensions_mut().insert(id);
        }
        call
    }
}

//! Remembers the call behind a task, so that its result can be shaped when it comes.
//!
//! The poll may reach another replica than the call did, so the note is kept in the store.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Catalog, Format, ToolCall, config::UNKNOWN_TOOL, store::EntryId};

/// Larger arguments are not noted, and the result then gets no advice that depends on them.
const NOTED_BYTES: usize = 4 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct TaskNote {
    tool: String,
    arguments: Option<Map<String, Value>>,
    format: Option<Value>,
    /// Where the result is stored, so that each poll gets the same cursor.
    entry_id: Option<EntryId>,
    #[serde(default)]
    is_for_program: bool,
}

impl Default for TaskNote {
    fn default() -> Self {
        Self { tool: UNKNOWN_TOOL.to_owned(), arguments: None, format: None, entry_id: None, is_for_program: false }
    }
}

impl TaskNote {
    /// The note of a call that the client `asked` for, and that the server was `sent`.
    pub(super) fn new(asked: &ToolCall, sent: &ToolCall) -> Self {
        let is_short = |value: &&Value| value.to_string().len() <= NOTED_BYTES;
        let arguments = Some(sent.arguments()).filter(is_short);
        Self {
            tool: sent.name().to_owned(),
            arguments: arguments.map(|arguments| arguments.as_object().cloned().unwrap_or_default()),
            format: asked.arguments().get(Format::ARGUMENT).filter(is_short).cloned(),
            entry_id: EntryId::random(),
            is_for_program: asked.is_for_program(),
        }
    }

    /// The server's own name for the tool.
    pub(super) fn tool(&self) -> &str {
        &self.tool
    }

    /// Turns `call`, which has this tool's name and the caller and context of a poll, into the call behind the task.
    pub(super) fn restore(self, mut call: ToolCall) -> ToolCall {
        if self.arguments.is_none() {
            // Held to its schema, a call without its arguments would be told that they are missing.
            let catalog: Catalog = call.catalog().into_iter().flat_map(Catalog::tools).collect();
            if let Some(tool) = catalog.get(&self.tool) {
                catalog.insert(tool.with("inputSchema", "{}"));
            }
            call = call.with_catalog(catalog);
        }
        let mut arguments = self.arguments.unwrap_or_default();
        arguments.extend(self.format.map(|format| (Format::ARGUMENT.to_owned(), format)));
        *call.arguments_mut() = arguments.into();
        // Results that shared the erased id would overwrite each other.
        if let Some(id) = self.entry_id.filter(|id| *id != EntryId::ERASED) {
            call.extensions_mut().insert(id);
        }
        if self.is_for_program { call.for_program() } else { call }
    }
}

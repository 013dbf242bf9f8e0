//! A tool's definition.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use serde_json::Value;

use crate::{
    Text,
    json::{Document, Node, Object, quoted},
};

/// A tool's definition, as an entry of MCP's `tools/list`. It keeps every field as it was spelled. Cloning it is cheap.
#[derive(Clone)]
pub struct Tool(Arc<Definition>);

struct Definition {
    document: Document,
    name: String,
    input_schema: OnceLock<Value>,
    validator: OnceLock<Option<jsonschema::Validator>>,
}

/// The definition is not a JSON object with a `name`.
#[derive(Debug, thiserror::Error)]
#[error("a tool's definition must be a JSON object with a string `name`")]
#[non_exhaustive]
pub struct ToolError;

impl Tool {
    /// Reads a definition such as `{"name": "search", "inputSchema": {"type": "object"}}`.
    pub fn from_json(json: impl Into<Text>) -> Result<Self, ToolError> {
        let document = Document::parse(json).ok_or(ToolError)?;
        let name = document.root().get("name").and_then(Node::as_str).ok_or(ToolError)?.into_owned();
        Ok(Self(Arc::new(Definition { document, name, input_schema: OnceLock::new(), validator: OnceLock::new() })))
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The whole definition.
    pub fn json(&self) -> &str {
        self.0.document.text()
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.0.document.root()
    }

    /// The definition with one member replaced or added.
    pub(crate) fn with(&self, member: &str, json: impl fmt::Display) -> Self {
        Self::from_json(Object::of(self.root()).with(member, json.to_string()).to_string()).unwrap_or(self.clone())
    }

    pub(crate) fn renamed(self, name: &str) -> Self {
        if name == self.name() { self } else { self.with("name", quoted(name)) }
    }

    /// Null if the tool has none.
    pub(crate) fn input_schema(&self) -> &Value {
        self.0.input_schema.get_or_init(|| self.root().get("inputSchema").map(Node::to_value).unwrap_or_default())
    }

    /// The name and schema of each top-level argument, in the server's order.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
        self.root().get("inputSchema").and_then(|schema| schema.get("properties")).into_iter().flat_map(Node::members)
    }

    /// The input schema, compiled by `compile` on first use.
    pub(crate) fn validator(
        &self,
        compile: impl FnOnce(&Value) -> Option<jsonschema::Validator>,
    ) -> Option<&jsonschema::Validator> {
        self.0.validator.get_or_init(|| compile(self.input_schema())).as_ref()
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.root().get("annotations").and_then(|all| all.get("readOnlyHint")).is_some_and(|hint| hint.raw() == "true")
    }

    /// Whether the result is drawn by an MCP Apps or OpenAI Apps widget, which needs it whole.
    pub(crate) fn feeds_widget(&self) -> bool {
        self.root().get("_meta").is_some_and(|meta| {
            let nested =
                meta.get("ui").and_then(|ui| ui.get("resourceUri").or(ui.get("visibility").filter(is_app_only)));
            nested.or(meta.get("ui/resourceUri")).or(meta.get("openai/outputTemplate")).is_some()
        })
    }
}

fn is_app_only(visibility: &Node) -> bool {
    !visibility.values().any(|audience| audience.is_text("model"))
}

impl TryFrom<Value> for Tool {
    type Error = ToolError;

    fn try_from(definition: Value) -> Result<Self, ToolError> {
        Self::from_json(definition.to_string())
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.json())
    }
}

//! A tool's definition.

use std::{
    borrow::Cow,
    fmt,
    sync::{Arc, OnceLock},
};

use serde::{Serialize, Serializer, ser::Error as _};
use serde_json::{Value, value::RawValue};

use super::Dialect;
use crate::{
    Text,
    json::{Document, Node, Object, quoted},
};

/// A tool's definition, as MCP, OpenAI or Anthropic spell it. It keeps every value as it was. Cloning it is cheap.
///
/// ```
/// use serde_json::json;
/// use toolshape::{Dialect, Tool};
///
/// let tool = Tool::try_from(json!({"name": "search", "input_schema": {"type": "object"}}))?;
/// assert_eq!(tool.dialect(), Dialect::Anthropic);
/// assert_eq!(
///     json!(tool.to_dialect(Dialect::OpenAiChat)),
///     json!({"type": "function", "function": {"name": "search", "parameters": {"type": "object"}, "strict": false}})
/// );
/// # Ok::<(), toolshape::ToolError>(())
/// ```
#[derive(Clone)]
pub struct Tool(Arc<Definition>);

struct Definition {
    /// The members under MCP's names, whatever the dialect.
    document: Document,
    dialect: Dialect,
    /// The definition in its own dialect.
    json: Text,
    name: String,
    input_schema: OnceLock<Value>,
    #[cfg(feature = "schema-checks")]
    validator: OnceLock<Option<jsonschema::Validator>>,
}

/// The definition is not a JSON object with a `name`.
#[derive(Debug, thiserror::Error)]
#[error("a tool's definition must be a JSON object with a string `name`")]
#[non_exhaustive]
pub struct ToolError;

impl Tool {
    /// Reads a definition in any [`Dialect`], such as `{"name": "search", "inputSchema": {"type": "object"}}`.
    pub fn from_json(json: impl Into<Text>) -> Result<Self, ToolError> {
        let spelled = Document::parse(json).ok_or(ToolError)?;
        let json = spelled.text().clone();
        let dialect = Dialect::of(spelled.root());
        let document = match dialect {
            Dialect::Mcp => spelled,
            _ => Document::parse(dialect.read(spelled.root())).ok_or(ToolError)?,
        };
        Self::new(document, dialect, json)
    }

    fn new(document: Document, dialect: Dialect, json: Text) -> Result<Self, ToolError> {
        let name = document.root().get("name").and_then(Node::as_str).ok_or(ToolError)?.into_owned();
        Ok(Self(Arc::new(Definition {
            document,
            dialect,
            json,
            name,
            input_schema: OnceLock::new(),
            #[cfg(feature = "schema-checks")]
            validator: OnceLock::new(),
        })))
    }

    /// A definition with these members, which are under MCP's names. It stays as it is if they are not valid.
    fn rewritten(&self, members: &Object<'_>, dialect: Dialect) -> Self {
        let tool = Document::parse(members.to_string()).and_then(|document| {
            let json = match dialect {
                Dialect::Mcp => document.text().clone(),
                _ => dialect.write(document.root()).into(),
            };
            Self::new(document, dialect, json).ok()
        });
        tool.unwrap_or_else(|| self.clone())
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the model is told about the tool.
    pub fn description(&self) -> Option<Cow<'_, str>> {
        self.root().get("description")?.as_str()
    }

    /// The JSON Schema of the arguments. It is null if the tool has none.
    pub fn input_schema(&self) -> &Value {
        self.0.input_schema.get_or_init(|| self.root().get("inputSchema").map(Node::to_value).unwrap_or_default())
    }

    /// Whether the API holds the model's arguments to the schema.
    pub fn is_strict(&self) -> bool {
        self.root().get("strict").is_some_and(|strict| strict.raw() == "true")
    }

    /// The dialect in which [`json`](Self::json) spells the definition.
    pub fn dialect(&self) -> Dialect {
        self.0.dialect
    }

    /// The whole definition. Serializing a `Tool` gives the same.
    pub fn json(&self) -> &str {
        &self.0.json
    }

    /// The name, description and input schema as another API spells them.
    ///
    /// Each vendor has its own rules for a strict schema, so a tool stays strict only between OpenAI's two APIs.
    #[must_use]
    pub fn to_dialect(&self, dialect: Dialect) -> Self {
        if dialect == self.dialect() {
            return self.clone();
        }
        let mut members = Object::default().with("name", quoted(self.name()));
        if let Some(description) = self.root().get("description") {
            members = members.with("description", description.raw());
        }
        let schema = self.root().get("inputSchema").filter(|schema| !schema.is_blank());
        members = members.with("inputSchema", schema.map_or(r#"{"type":"object","properties":{}}"#, Node::raw));
        // The Responses API takes a definition for strict unless it says otherwise.
        if dialect.is_openai() {
            members = members.with("strict", self.requires_every_argument().to_string());
        }
        self.rewritten(&members, dialect)
    }

    /// OpenAI's strict mode has no optional arguments, only ones that may be null.
    pub(crate) fn requires_every_argument(&self) -> bool {
        self.dialect().is_openai() && self.is_strict()
    }

    /// The members under MCP's names.
    pub(crate) fn root(&self) -> Node<'_> {
        self.0.document.root()
    }

    /// The definition with one member replaced or added.
    pub(crate) fn with(&self, member: &str, json: impl fmt::Display) -> Self {
        self.rewritten(&Object::of(self.root()).with(member, json.to_string()), self.dialect())
    }

    pub(crate) fn renamed(self, name: &str) -> Self {
        if name == self.name() { self } else { self.with("name", quoted(name)) }
    }

    /// The name and schema of each top-level argument, in the server's order.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
        self.root().get("inputSchema").and_then(|schema| schema.get("properties")).into_iter().flat_map(Node::members)
    }

    /// The input schema, compiled by `compile` on first use.
    #[cfg(feature = "schema-checks")]
    pub(crate) fn validator(
        &self,
        compile: impl FnOnce(&Value) -> Option<jsonschema::Validator>,
    ) -> Option<&jsonschema::Validator> {
        self.0.validator.get_or_init(|| compile(self.input_schema())).as_ref()
    }

    /// An annotation such as `readOnlyHint`, if the server gives it.
    pub(crate) fn hint(&self, name: &str) -> Option<bool> {
        self.root().get("annotations")?.get(name)?.raw().parse().ok()
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.hint("readOnlyHint") == Some(true)
    }

    /// The size up to which the server asks Claude Code to show a result whole.
    pub(crate) fn max_result_chars(&self) -> Option<usize> {
        self.root().get("_meta")?.get("anthropic/maxResultSizeChars")?.raw().parse().ok()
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

impl Serialize for Tool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self.json()).map_err(S::Error::custom)?.serialize(serializer)
    }
}

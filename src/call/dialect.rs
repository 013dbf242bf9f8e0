//! The ways in which APIs spell a tool's definition.

use crate::json::{Kind, Node, Object};

/// How an API spells a tool's definition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// `{"name", "description", "inputSchema"}`
    #[default]
    Mcp,
    /// `{"name", "description", "input_schema"}`
    Anthropic,
    /// `{"type": "function", "function": {"name", "description", "parameters"}}`
    OpenAiChat,
    /// `{"type": "function", "name", "description", "parameters"}`
    OpenAiResponses,
}

/// The layers may set these members, which the other APIs refuse.
const MCP_ONLY: [&str; 3] = ["annotations", "outputSchema", "_meta"];

impl Dialect {
    pub(super) fn of(definition: Node<'_>) -> Self {
        let has = |member| definition.get(member).is_some();
        if has("inputSchema") {
            Self::Mcp
        } else if has("input_schema") {
            Self::Anthropic
        } else if definition.get("function").is_some_and(|function| function.kind() == Kind::Object) {
            Self::OpenAiChat
        } else if has("parameters") || definition.get("type").is_some_and(|kind| kind.is_text("function")) {
            Self::OpenAiResponses
        } else {
            Self::Mcp
        }
    }

    pub(super) fn is_openai(self) -> bool {
        matches!(self, Self::OpenAiChat | Self::OpenAiResponses)
    }

    fn schema_key(self) -> &'static str {
        match self {
            Self::Mcp => "inputSchema",
            Self::Anthropic => "input_schema",
            Self::OpenAiChat | Self::OpenAiResponses => "parameters",
        }
    }

    /// A `definition` in this dialect, with its members where MCP has them.
    pub(super) fn read(self, definition: Node<'_>) -> String {
        let members = definition.get("function").filter(|_| self == Self::OpenAiChat).unwrap_or(definition);
        renamed(members, self.schema_key(), Self::Mcp.schema_key()).to_string()
    }

    /// The reverse of [`read`](Self::read).
    pub(super) fn write(self, definition: Node<'_>) -> String {
        let members = renamed(definition, Self::Mcp.schema_key(), self.schema_key());
        let members = MCP_ONLY.into_iter().fold(members, Object::without);
        match self {
            Self::Mcp => definition.raw().to_owned(),
            Self::Anthropic => members.to_string(),
            Self::OpenAiChat => format!(r#"{{"type":"function","function":{members}}}"#),
            Self::OpenAiResponses => members.with("type", r#""function""#).to_string(),
        }
    }
}

fn renamed<'a>(object: Node<'a>, old: &str, new: &str) -> Object<'a> {
    match object.get(old) {
        Some(value) => Object::of(object).without(old).with(new, value.raw()),
        None => Object::of(object),
    }
}

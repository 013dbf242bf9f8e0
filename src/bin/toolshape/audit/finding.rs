//! What a rule found.

use serde::Serialize;

use super::definition::{Definition, qualified};

/// So many tools are named in a message.
const EXAMPLES: usize = 3;

#[derive(PartialEq, Serialize)]
pub(super) struct Rule {
    #[serde(rename = "rule")]
    pub(super) name: &'static str,
    /// Whether it goes by words, and so can be wrong.
    #[serde(rename = "heuristic")]
    pub(super) is_heuristic: bool,
    pub(super) fix: &'static str,
}

#[derive(Serialize)]
pub(super) struct Finding {
    #[serde(flatten)]
    pub(super) rule: &'static Rule,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) server: Option<String>,
    /// `None` if it is about the whole set.
    pub(super) tool: Option<String>,
    pub(super) message: String,
    #[serde(skip)]
    pub(super) settings: Vec<Setting>,
}

/// A line of configuration that applies a fix.
pub(super) struct Setting {
    pub(super) server: Option<String>,
    /// The server's own name for the tool in whose table it belongs.
    pub(super) tool: Option<String>,
    pub(super) key: String,
    pub(super) value: toml_edit::Value,
    /// What someone has to do before it may be used. Until then it is commented out.
    pub(super) proviso: Option<&'static str>,
}

impl Rule {
    pub(super) fn on(&'static self, tool: &Definition, message: impl Into<String>) -> Finding {
        Finding { server: tool.server.clone(), tool: Some(tool.name.clone()), ..self.on_all(message) }
    }

    pub(super) fn on_all(&'static self, message: impl Into<String>) -> Finding {
        Finding { rule: self, server: None, tool: None, message: message.into(), settings: Vec::new() }
    }
}

impl Finding {
    pub(super) fn with(mut self, setting: Setting) -> Self {
        self.settings.push(setting);
        self
    }
}

impl Setting {
    pub(super) fn of_tool(tool: &Definition, key: &str, value: impl Into<toml_edit::Value>) -> Self {
        Self { tool: Some(tool.own_name.clone()), ..Self::of_server(tool, key, value) }
    }

    /// For all of the server that `tool` belongs to.
    pub(super) fn of_server(tool: &Definition, key: &str, value: impl Into<toml_edit::Value>) -> Self {
        Self { server: tool.server.clone(), tool: None, key: key.to_owned(), value: value.into(), proviso: None }
    }

    /// A description for someone to write.
    pub(super) fn description(tool: &Definition) -> Self {
        Self::of_tool(tool, "description", "").provided("write it")
    }

    pub(super) fn provided(self, proviso: &'static str) -> Self {
        Self { proviso: Some(proviso), ..self }
    }
}

pub(super) fn examples(tools: &[&Definition]) -> String {
    let names: Vec<_> = tools.iter().take(EXAMPLES).map(|tool| qualified(tool.server.as_deref(), &tool.name)).collect();
    names.join(", ") + if tools.len() > EXAMPLES { ", …" } else { "" }
}

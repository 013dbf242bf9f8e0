//! What a rule found.

use serde::Serialize;

use super::definition::Definition;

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
    /// `None` if it is about the whole set.
    pub(super) tool: Option<String>,
    pub(super) message: String,
    #[serde(skip)]
    pub(super) settings: Vec<Setting>,
}

/// A line of configuration that applies a fix.
pub(super) struct Setting {
    /// The server's own name for the tool in whose table it belongs.
    pub(super) tool: Option<String>,
    pub(super) key: String,
    pub(super) value: toml_edit::Value,
    /// What someone has to do before it may be used. Until then it is commented out.
    pub(super) proviso: Option<&'static str>,
}

impl Rule {
    pub(super) fn on(&'static self, tool: &Definition, message: impl Into<String>) -> Finding {
        Finding { tool: Some(tool.name.clone()), ..self.on_all(message) }
    }

    pub(super) fn on_all(&'static self, message: impl Into<String>) -> Finding {
        Finding { rule: self, tool: None, message: message.into(), settings: Vec::new() }
    }
}

impl Finding {
    pub(super) fn with(mut self, setting: Setting) -> Self {
        self.settings.push(setting);
        self
    }
}

impl Setting {
    pub(super) fn new(tool: Option<&Definition>, key: &str, value: impl Into<toml_edit::Value>) -> Self {
        Self { tool: tool.map(|tool| tool.own_name.clone()), key: key.to_owned(), value: value.into(), proviso: None }
    }

    /// A description for someone to write.
    pub(super) fn description(tool: &Definition) -> Self {
        Self::new(Some(tool), "description", "").provided("write it")
    }

    pub(super) fn provided(self, proviso: &'static str) -> Self {
        Self { proviso: Some(proviso), ..self }
    }
}

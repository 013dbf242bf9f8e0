//! The tools that a server has listed.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::RwLock;

use super::Tool;

/// A server's own definitions of its tools, before any layer changed them. Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Catalog(Arc<RwLock<BTreeMap<String, Tool>>>);

impl Catalog {
    /// Adds a tool, or replaces the one of that name.
    pub fn insert(&self, tool: Tool) {
        self.0.write().insert(tool.name().to_owned(), tool);
    }

    /// Forgets the tools for which `keep` is false, such as those that a new list no longer has.
    pub fn retain(&self, mut keep: impl FnMut(&Tool) -> bool) {
        self.0.write().retain(|_, tool| keep(tool));
    }

    /// The tool of that name.
    pub fn get(&self, name: &str) -> Option<Tool> {
        self.0.read().get(name).cloned()
    }

    /// Whether no tool is known.
    pub fn is_empty(&self) -> bool {
        self.0.read().is_empty()
    }

    /// All tools, by name.
    pub fn tools(&self) -> Vec<Tool> {
        self.0.read().values().cloned().collect()
    }
}

impl FromIterator<Tool> for Catalog {
    fn from_iter<I: IntoIterator<Item = Tool>>(tools: I) -> Self {
        let catalog = Self::default();
        tools.into_iter().for_each(|tool| catalog.insert(tool));
        catalog
    }
}

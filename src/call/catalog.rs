//! The tools that a server has listed.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
};

use super::Tool;

/// A server's own definitions of its tools, before any layer changed them. Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Catalog(Arc<RwLock<BTreeMap<String, Tool>>>);

impl Catalog {
    /// Adds a tool, or replaces the one of that name.
    pub fn insert(&self, tool: Tool) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(tool.name().to_owned(), tool);
    }

    /// Forgets the tools for which `keep` is false, such as those that a new list no longer has.
    pub fn retain(&self, mut keep: impl FnMut(&Tool) -> bool) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).retain(|_, tool| keep(tool));
    }

    /// The tool of that name.
    pub fn get(&self, name: &str) -> Option<Tool> {
        self.read().get(name).cloned()
    }

    /// All tools, by name.
    pub fn tools(&self) -> Vec<Tool> {
        self.read().values().cloned().collect()
    }

    fn read(&self) -> RwLockReadGuard<'_, BTreeMap<String, Tool>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FromIterator<Tool> for Catalog {
    fn from_iter<I: IntoIterator<Item = Tool>>(tools: I) -> Self {
        let catalog = Self::default();
        tools.into_iter().for_each(|tool| catalog.insert(tool));
        catalog
    }
}

//! Keeps the providers' keys out of all that is saved, printed or shown to a model.

use std::sync::Arc;

/// A shorter key is a placeholder such as `none`, and hiding it would change results.
const SHORTEST_BYTES: usize = 12;

/// A provider's error may quote the key, and a tool may list its environment.
#[derive(Clone, Default)]
pub(super) struct Keys(Arc<[String]>);

impl Keys {
    pub(super) fn new(keys: impl IntoIterator<Item = String>) -> Self {
        Self(keys.into_iter().filter(|key| key.len() >= SHORTEST_BYTES).collect())
    }

    pub(super) fn hidden_in(&self, text: String) -> String {
        self.0.iter().fold(text, |text, key| if text.contains(key) { text.replace(key, "[key]") } else { text })
    }
}

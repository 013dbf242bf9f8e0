//! What a store keeps.

use std::sync::Arc;

use bytes::Bytes;

use super::{EntryId, stored};
use crate::{
    Format,
    config::Plan,
    view::{Advice, Query, Size, View},
};

/// A stored result, or one view of it. It never holds the call's context or credentials.
#[derive(Debug)]
pub struct Entry {
    pub(crate) tool: Arc<str>,
    /// The entry of the whole result, if this is a view derived from it.
    pub(crate) origin: Option<EntryId>,
    pub(crate) asked: Format,
    pub(crate) query: Option<Query>,
    pub(crate) view: View,
    pub(crate) is_error: bool,
    /// Whether the first page was also sent as structured content, which leaves it less room.
    pub(crate) is_enveloped: bool,
    pub(crate) advice: Advice,
    /// The budget that the parts were laid out for.
    pub(crate) limit: Size,
    /// An entry that comes from another process gets its plan from this one's configuration.
    pub(crate) plan: Option<Plan>,
}

impl Entry {
    pub(crate) fn with_view(&self, view: View) -> Self {
        Self {
            tool: self.tool.clone(),
            query: self.query.clone(),
            view,
            advice: self.advice.clone(),
            plan: self.plan.clone(),
            ..*self
        }
    }

    /// The length of the result's text.
    pub fn text_bytes(&self) -> usize {
        self.view.text_bytes()
    }

    /// About the memory that the entry takes, with its indexes.
    pub fn memory_bytes(&self) -> usize {
        let carried =
            self.view.carried.iter().flatten().map(|(id, name)| id.len() + name.len() + 2 * size_of::<String>());
        let overhead: usize = self.view.parts.iter().map(|part| part.overhead()).chain(carried).sum();
        size_of::<Self>() + self.text_bytes() + overhead + self.advice.bytes() + self.view.requested.bytes()
    }

    /// The entry in a versioned form, for a store outside this process.
    pub fn to_bytes(&self) -> Vec<u8> {
        stored::to_bytes(self)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. `None` if it is damaged, or from a later version.
    ///
    /// It indexes the text again, which takes about a millisecond a megabyte.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Option<Self> {
        stored::from_bytes(bytes.into())
    }
}

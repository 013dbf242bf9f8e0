//! What a store keeps, and its form as bytes.

use std::sync::Arc;

use bytes::{Buf, BufMut, Bytes};
use serde::{Deserialize, Serialize};

use super::EntryId;
use crate::{
    Format,
    config::Plan,
    view::{Advice, Query, Size, View},
};

/// Starts every entry. The digit is the version of the format.
const MAGIC: &[u8] = b"toolshape1";

/// A stored result, or one view of it. It never holds the call's context or credentials.
#[derive(Debug, Serialize, Deserialize)]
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
    #[serde(skip)]
    pub(crate) plan: Option<Plan>,
}

impl Entry {
    pub(crate) fn with_view(&self, view: View) -> Self {
        let (tool, query, advice, plan) =
            (self.tool.clone(), self.query.clone(), self.advice.clone(), self.plan.clone());
        Self { tool, query, view, advice, plan, ..*self }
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

    /// The entry for a store outside this process: a version, then a JSON header and each text, all length-prefixed.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = serde_json::to_vec(self).expect("an entry has only string keys");
        let mut bytes =
            Vec::with_capacity(MAGIC.len() + header.len() + self.text_bytes() + 8 * (self.view.parts.len() + 1));
        bytes.put_slice(MAGIC);
        for section in [&header[..]].into_iter().chain(self.view.parts.iter().map(|part| part.text.as_bytes())) {
            bytes.put_u64_le(section.len() as u64);
            bytes.put_slice(section);
        }
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. `None` if it is damaged, or from a later version.
    ///
    /// It indexes the text again, which takes about a millisecond a megabyte.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Option<Self> {
        let mut bytes = bytes.into();
        bytes.starts_with(MAGIC).then(|| bytes.advance(MAGIC.len()))?;
        let mut section = || {
            let length = usize::try_from(bytes.try_get_u64_le().ok()?).ok().filter(|length| *length <= bytes.len())?;
            Some(bytes.split_to(length))
        };
        let mut entry: Self = serde_json::from_slice(&section()?).ok()?;
        entry.view.parts.iter_mut().try_for_each(|part| part.restore(section()?.into()))?;
        Some(entry)
    }
}

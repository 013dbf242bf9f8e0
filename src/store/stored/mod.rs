//! An entry as bytes: a version, then a JSON header and each part's text, all length-prefixed.
//!
//! The header's types are the format. They mirror the view's types and are kept apart from them, so that a change to a
//! view cannot change what is stored by accident. A change here needs a new version, and a fixture in `tests/stores`.

/// Converts both ways between a stored type and the view's type, which have these fields and no others.
macro_rules! mirrors {
    ($stored:ident, $live:ident { $($field:ident),* $(,)? }) => {
        impl From<$live> for $stored {
            fn from($live { $($field),* }: $live) -> Self {
                Self { $($field),* }
            }
        }

        impl From<$stored> for $live {
            fn from($stored { $($field),* }: $stored) -> Self {
                Self { $($field),* }
            }
        }
    };
}

mod part;
mod query;
mod view;

use std::sync::Arc;

use bytes::{Buf, BufMut, Bytes};
use serde::{Deserialize, Serialize};

use self::{part::StoredSize, query::StoredQuery, view::StoredView};
use super::{Entry, EntryId};
use crate::{Format, view::Advice};

/// Starts every entry. The digit is the version of the format.
const MAGIC: &[u8] = b"toolshape2";

/// Version 1 is version 2 without `jq`, `requested`, `overview`, `links` and `given`.
const READABLE: [&[u8]; 2] = [MAGIC, b"toolshape1"];

pub(super) fn to_bytes(entry: &Entry) -> Vec<u8> {
    let header = serde_json::to_vec(&Header::from(entry)).expect("a header has only string keys");
    let texts = entry.view.parts.iter().map(|part| part.text.as_bytes());
    let lengths = size_of::<u64>() * (1 + texts.len());
    let mut bytes = Vec::with_capacity(MAGIC.len() + lengths + header.len() + entry.text_bytes());
    bytes.put_slice(MAGIC);
    for section in [&header[..]].into_iter().chain(texts) {
        bytes.put_u64_le(section.len() as u64);
        bytes.put_slice(section);
    }
    bytes
}

pub(super) fn from_bytes(mut bytes: Bytes) -> Option<Entry> {
    let magic = READABLE.iter().find(|magic| bytes.starts_with(magic))?;
    bytes.advance(magic.len());
    let mut next_section = || {
        let length = usize::try_from(bytes.try_get_u64_le().ok()?).ok().filter(|length| *length <= bytes.len())?;
        Some(bytes.split_to(length))
    };
    let header: Header = serde_json::from_slice(&next_section()?).ok()?;
    Some(Entry {
        tool: header.tool,
        origin: header.origin,
        asked: header.asked,
        query: header.query.map(Into::into),
        view: header.view.into_view(|| next_section().map(Into::into))?,
        is_error: header.is_error,
        is_enveloped: header.is_enveloped,
        advice: header.advice.into(),
        limit: header.limit.into(),
        plan: None,
    })
}

#[derive(Serialize, Deserialize)]
struct Header {
    tool: Arc<str>,
    origin: Option<EntryId>,
    asked: Format,
    query: Option<StoredQuery>,
    view: StoredView,
    is_error: bool,
    is_enveloped: bool,
    advice: StoredAdvice,
    limit: StoredSize,
}

impl From<&Entry> for Header {
    fn from(entry: &Entry) -> Self {
        Self {
            tool: entry.tool.clone(),
            origin: entry.origin,
            asked: entry.asked,
            query: entry.query.clone().map(Into::into),
            view: StoredView::from(&entry.view),
            is_error: entry.is_error,
            is_enveloped: entry.is_enveloped,
            advice: entry.advice.clone().into(),
            limit: entry.limit.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredAdvice {
    tool: String,
    hint: Option<String>,
    may_repeat: bool,
    narrowing: Option<String>,
    upstream_calls: Vec<String>,
    upstream_field: Option<String>,
}

mirrors!(StoredAdvice, Advice { tool, hint, may_repeat, narrowing, upstream_calls, upstream_field });

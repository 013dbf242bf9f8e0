//! What a result costs the model.

use crate::{Block, Tokenizer, ToolResult, json::Document};

/// Base64 that is shorter may stand in other text by chance.
const MEDIA_BYTES: usize = 32;

/// An amount of text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// Its tokens.
    pub tokens: usize,
    /// Its length in UTF-8.
    pub bytes: usize,
}

impl Cost {
    /// The cost of a result's text, or of its structured content if that is more, since clients show one or the other.
    /// Images, sounds and blocks for the user alone are not counted, nor is structured content that copies an image.
    pub fn of(result: &ToolResult, tokenizer: &Tokenizer) -> Self {
        let text = Self::of_texts(result.texts_for_model(), tokenizer);
        let other_copy = result.structured.as_deref().filter(|json| result.texts().all(|text| text != *json));
        let other_copy = other_copy.filter(|json| !result.content.iter().any(|block| is_media_in(block, json)));
        let structured = Self::of_texts(other_copy, tokenizer);
        Self { tokens: text.tokens.max(structured.tokens), bytes: text.bytes.max(structured.bytes) }
    }

    pub(super) fn of_texts<'a>(texts: impl IntoIterator<Item = &'a str>, tokenizer: &Tokenizer) -> Self {
        texts.into_iter().fold(Self::default(), |sum, text| Self {
            tokens: sum.tokens + tokenizer.count(text),
            bytes: sum.bytes + text.len(),
        })
    }
}

fn is_media_in(block: &Block, json: &str) -> bool {
    let Block::Other { frame } = block else { return false };
    let Some(frame) = Document::parse(frame.clone()) else { return false };
    let base64 = frame.root().get("data").or_else(|| frame.root().get("resource")?.get("blob"));
    base64.is_some_and(|base64| base64.raw().len() >= MEDIA_BYTES && json.contains(base64.raw()))
}

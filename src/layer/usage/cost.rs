//! What a result costs the model.

use crate::{Tokenizer, ToolResult};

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
    /// Images and sounds are not counted.
    pub fn of(result: &ToolResult, tokenizer: &Tokenizer) -> Self {
        let text = Self::of_texts(result.texts(), tokenizer);
        let other_copy = result.structured.as_deref().filter(|json| result.texts().all(|text| text != *json));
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

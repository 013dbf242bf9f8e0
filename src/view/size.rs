//! The two measures of a page.

use std::{
    iter::Sum,
    ops::{Add, Sub},
};

use serde::{Deserialize, Serialize};

use crate::{Config, Tokenizer, ToolResult, limits};

/// An amount of text. Subtraction stops at zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Size {
    pub(crate) tokens: usize,
    pub(crate) bytes: usize,
}

impl Size {
    /// More than any text, with room to add and scale.
    const UNLIMITED: Self = Self::both(usize::MAX / 4);

    /// The most that so many bytes of punctuation can cost.
    pub(crate) const fn both(amount: usize) -> Self {
        Self { tokens: amount, bytes: amount }
    }

    pub(crate) fn of(text: &str, tokenizer: &Tokenizer) -> Self {
        Self { tokens: tokenizer.count(text), bytes: text.len() }
    }

    pub(crate) fn holds(self, other: Self) -> bool {
        other.tokens <= self.tokens && other.bytes <= self.bytes
    }

    /// Whether the texts fit together. It counts no more of them than it must.
    pub(crate) fn holds_all<'a>(self, texts: impl Iterator<Item = &'a str> + Clone, tokenizer: &Tokenizer) -> bool {
        let (count, bytes) = texts.clone().fold((0, 0), |(count, bytes), text| (count + 1, bytes + text.len()));
        let spend = |left: usize, text| Some(left - tokenizer.count_up_to(text, left)?);
        // An estimate rounds each text up.
        bytes <= self.bytes
            && (tokenizer.surely_fits(bytes + count, self.tokens) || { texts }.try_fold(self.tokens, spend).is_some())
    }

    pub(crate) fn holds_text(self, text: &str, tokenizer: &Tokenizer) -> bool {
        self.holds_all([text].into_iter(), tokenizer)
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { tokens: (self.tokens as f64 * factor) as usize, bytes: (self.bytes as f64 * factor) as usize }
    }

    /// The share of `whole` that this takes, by the measure that binds.
    pub(crate) fn share_of(self, whole: Self) -> f64 {
        (self.tokens as f64 / whole.tokens.max(1) as f64).max(self.bytes as f64 / whole.bytes.max(1) as f64)
    }

    pub(crate) fn max(self, other: Self) -> Self {
        Self { tokens: self.tokens.max(other.tokens), bytes: self.bytes.max(other.bytes) }
    }

    pub(crate) fn min(self, other: Self) -> Self {
        Self { tokens: self.tokens.min(other.tokens), bytes: self.bytes.min(other.bytes) }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens + other.tokens, bytes: self.bytes + other.bytes }
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { tokens: self.tokens.saturating_sub(other.tokens), bytes: self.bytes.saturating_sub(other.bytes) }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}

/// How much a page may take, and in whose tokens.
#[derive(Clone, Debug)]
pub(crate) struct TokenBudget {
    pub(crate) tokenizer: Tokenizer,
    pub(crate) limit: Size,
}

impl TokenBudget {
    /// Without a configuration there is no limit.
    pub(crate) fn new(config: Option<&Config>, tool: &str) -> Self {
        let limit = |config: &Config| Size { tokens: config.max_tokens_of(tool), bytes: config.max_bytes_of(tool) };
        Self {
            tokenizer: config.map(Config::active_tokenizer).unwrap_or_default(),
            limit: config.map_or(Size::UNLIMITED, limit).min(Size::UNLIMITED),
        }
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.limit == Size::UNLIMITED
    }

    /// Whether a result fits as it is. Clients show either the text or the structured copy, so each is measured alone.
    pub(crate) fn holds(&self, result: &ToolResult) -> bool {
        self.limit.holds_all(result.texts(), &self.tokenizer)
            && self.limit.holds_all(result.structured.as_deref().into_iter(), &self.tokenizer)
    }

    /// Up to this many bytes fit without being counted.
    pub(crate) fn sure_bytes(&self) -> usize {
        self.tokenizer.sure_bytes(self.limit.tokens).min(self.limit.bytes)
    }

    /// What is set aside for the notice. It is the same on every page, so the data does not depend on the cursor.
    pub(crate) fn notice(&self) -> Size {
        self.limit.scaled(0.4).min(Size { tokens: limits::NOTICE_TOKENS, bytes: limits::NOTICE_BYTES })
    }

    /// What is left for data.
    pub(crate) fn room(&self) -> Size {
        self.limit - self.notice()
    }
}

//! The measures of a page.

use std::{
    iter::Sum,
    ops::{Add, Sub},
};

use crate::{Client, Config, Tokenizer, ToolResult, config::Step, limits};

/// A notice takes at most this share of a page.
const NOTICE_SHARE: f64 = 0.4;

/// The lines that are set aside for the notice, where a client counts lines.
const NOTICE_LINES: usize = 20;

/// A client that counts lines puts a blank one between two blocks.
const LINES_A_BLOCK: usize = 2;

/// What JSON adds to a block's text, and to a byte of it at worst: `\u001b`.
const ESCAPED_BLOCK_BYTES: usize = r#"{"type":"text","text":""},"#.len();
const LONGEST_ESCAPE: usize = 6;

/// Claude Code takes no more than this, whatever a tool declares.
const MOST_RESULT_CHARS: usize = 500_000;

/// No tokenizer is expected to spend more than this on a byte. Should one do so, a page may be over its budget.
const MOST_TOKENS_A_BYTE: usize = 2;

/// An amount of text. Subtraction stops at zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

    /// Whether any text of so many bytes fits. It counts nothing, as a user's own tokenizer may be slow or remote.
    pub(crate) fn plainly_holds(self, bytes: usize, tokenizer: &Tokenizer) -> bool {
        bytes <= self.bytes && (bytes * MOST_TOKENS_A_BYTE <= self.tokens || tokenizer.surely_fits(bytes, self.tokens))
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
    /// It may have a measure of its own, beside tokens and bytes.
    client: Option<Client>,
    /// The client shows a result of up to this many characters whole, as the tool's definition asks. That does not hold
    /// for `read_result`, so a larger one gets ordinary pages.
    whole_chars: Option<usize>,
}

impl TokenBudget {
    /// Without a configuration there is no limit.
    pub(crate) fn new(config: Option<&Config>, tool: &str) -> Self {
        let limit = |config: &Config| Size { tokens: config.max_tokens_of(tool), bytes: config.max_bytes_of(tool) };
        Self {
            tokenizer: config.map(Config::active_tokenizer).unwrap_or_default(),
            limit: config.map_or(Size::UNLIMITED, limit).min(Size::UNLIMITED),
            client: config.and_then(Config::active_client),
            whole_chars: config.and_then(|config| Some(config.max_result_chars(tool)?.min(MOST_RESULT_CHARS))),
        }
    }

    /// The smallest of the budgets of `steps`, in the tokens of the first.
    pub(crate) fn of_all(steps: &[Step]) -> Self {
        let budgets = steps.iter().map(|step| Self::new(Some(&step.config), &step.tool));
        let smallest = budgets.reduce(|outer, inner| Self {
            limit: outer.limit.min(inner.limit),
            client: outer.client.or(inner.client),
            whole_chars: outer.whole_chars.min(inner.whole_chars),
            ..outer
        });
        smallest.unwrap_or_else(|| Self::new(None, ""))
    }

    pub(crate) fn with_limit(self, limit: Size) -> Self {
        Self { limit, ..self }
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.limit == Size::UNLIMITED
    }

    /// Whether a result fits as it is. Clients show either the text or the structured copy, so each is measured alone.
    pub(crate) fn holds(&self, result: &ToolResult) -> bool {
        self.holds_texts(result.texts_for_model()) && result.structured.iter().all(|json| self.holds_structured(json))
    }

    pub(crate) fn holds_texts<'a>(&self, texts: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.is_declared_whole(texts.clone())
            || self.limit.holds_all(texts.clone(), &self.tokenizer) && self.client_share(texts, self.limit) <= 1.0
    }

    pub(crate) fn holds_structured(&self, json: &str) -> bool {
        self.is_declared_whole([json].into_iter()) || self.limit.holds_text(json, &self.tokenizer)
    }

    fn is_declared_whole<'a>(&self, texts: impl Iterator<Item = &'a str>) -> bool {
        // JavaScript's characters are those of UTF-16.
        self.whole_chars.is_some_and(|most| texts.flat_map(str::encode_utf16).nth(most).is_none())
    }

    /// The share of `room` that the texts take by the client's own measure, if it has one.
    pub(super) fn client_share<'a>(&self, texts: impl Iterator<Item = &'a str> + Clone, room: Size) -> f64 {
        let by_lines = self.max_lines().map(|most| {
            let lines = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count() + LINES_A_BLOCK;
            texts.clone().map(lines).sum::<usize>() as f64 / most as f64
        });
        let by_escapes =
            self.measures_escaped().then(|| texts.map(escaped_bytes).sum::<usize>() as f64 / room.bytes.max(1) as f64);
        by_lines.into_iter().chain(by_escapes).fold(0.0, f64::max)
    }

    pub(super) fn has_client_measure(&self) -> bool {
        self.max_lines().is_some() || self.measures_escaped()
    }

    fn max_lines(&self) -> Option<usize> {
        Some(self.client?.max_lines()? - NOTICE_LINES)
    }

    fn measures_escaped(&self) -> bool {
        self.client.is_some_and(Client::measures_escaped)
    }

    /// Up to this many bytes, as [`rough_bytes`](Self::rough_bytes) counts them, fit without being measured.
    pub(crate) fn sure_bytes(&self) -> usize {
        let bytes = if self.measures_escaped() { self.limit.bytes / LONGEST_ESCAPE } else { self.limit.bytes };
        self.tokenizer.sure_bytes(self.limit.tokens).min(bytes).min(self.max_lines().unwrap_or(usize::MAX))
    }

    /// The length of all of a result's texts, with what each block may add to it.
    pub(crate) fn rough_bytes(result: &ToolResult) -> usize {
        result.text_bytes() + (result.content.len() + 1) * ESCAPED_BLOCK_BYTES
    }

    /// What is set aside for the notice. It is the same on every page, so the data does not depend on the cursor.
    pub(crate) fn notice(&self) -> Size {
        self.limit.scaled(NOTICE_SHARE).min(Size { tokens: limits::NOTICE_TOKENS, bytes: limits::NOTICE_BYTES })
    }

    /// What is left for data.
    pub(crate) fn room(&self) -> Size {
        self.limit - self.notice()
    }
}

/// The length of a text block as JSON.
fn escaped_bytes(text: &str) -> usize {
    let spelled = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => LONGEST_ESCAPE,
        _ => 1,
    };
    text.bytes().map(spelled).sum::<usize>() + ESCAPED_BLOCK_BYTES
}

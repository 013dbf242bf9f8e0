//! The streaming token counter.

mod simple;

use std::{fmt, str::FromStr, sync::Arc};

/// A way to count tokens, for [`Tokenizer::custom`]. Closures implement it.
pub trait CountTokens: Send + Sync + 'static {
    /// The number of tokens in `text`.
    fn count(&self, text: &str) -> usize;
}

impl<F: Fn(&str) -> usize + Send + Sync + 'static> CountTokens for F {
    fn count(&self, text: &str) -> usize {
        self(text)
    }
}

#[cfg(feature = "tiktoken-rs")]
impl CountTokens for tiktoken_rs::CoreBPE {
    fn count(&self, text: &str) -> usize {
        self.count_ordinary(text)
    }
}

/// Counts tokens.
#[derive(Clone, Default)]
pub struct Tokenizer(Kind);

#[derive(Clone, Default)]
enum Kind {
    #[default]
    O200k,
    Cl100k,
    ClaudeEstimate,
    Custom(Arc<dyn CountTokens>),
}

impl Tokenizer {
    /// OpenAI's `o200k_base`.
    pub const fn o200k() -> Self {
        Self(Kind::O200k)
    }

    /// OpenAI's `cl100k_base`.
    pub const fn cl100k() -> Self {
        Self(Kind::Cl100k)
    }

    /// A conservative estimate of Claude's count.
    pub const fn claude_estimate() -> Self {
        Self(Kind::ClaudeEstimate)
    }

    /// A counter of your own.
    pub fn custom(counter: impl CountTokens) -> Self {
        Self(Kind::Custom(Arc::new(counter)))
    }

    /// `o200k`, `cl100k`, `claude-estimate` or `custom`.
    pub fn name(&self) -> &str {
        match self.0 {
            Kind::O200k => "o200k",
            Kind::Cl100k => "cl100k",
            Kind::ClaudeEstimate => "claude-estimate",
            Kind::Custom(_) => "custom",
        }
    }

    /// The number of tokens in `text`.
    pub fn count(&self, text: &str) -> usize {
        match &self.0 {
            Kind::O200k => simple::count(text, true),
            Kind::Cl100k => simple::count(text, false),
            Kind::ClaudeEstimate => 2 * simple::count(text, false),
            Kind::Custom(counter) => counter.count(text),
        }
    }

    /// The number of tokens in `text`, or `None` if that is over `limit`.
    pub fn count_up_to(&self, text: &str, limit: usize) -> Option<usize> {
        let (mut done, mut total, mut window) = (0, 0, limit.max(64));
        while window < text.len() {
            let cut = self.last_cut(&text[..text.floor_char_boundary(window)]);
            total += self.count(&text[done..cut]);
            if total > limit {
                return None;
            }
            (done, window) = (cut, window * 2);
        }
        Some(total + self.count(&text[done..])).filter(|&total| total <= limit)
    }

    /// A long prefix of `text` that has at most `max_tokens` tokens.
    pub fn truncate<'a>(&self, text: &'a str, max_tokens: usize) -> &'a str {
        let prefix = |len| &text[..text.floor_char_boundary(len)];
        let fits = |len| self.count(prefix(len)) <= max_tokens;
        let (mut low, mut high) = (0, max_tokens.max(16));
        while fits(high) {
            if high >= text.len() {
                return text;
            }
            (low, high) = (high, high * 2);
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if fits(middle) { &mut low } else { &mut high }) = middle;
        }
        prefix(low)
    }

    /// Starts counting a stream.
    pub fn counter(&self) -> Counter {
        Counter { tokenizer: self.clone(), pending: Vec::new() }
    }

    /// A late offset `c`, or 0, such that `count(t) == count(&t[..c]) + count(&t[c..])` for every `t` that starts with
    /// `text`.
    pub(crate) fn last_cut(&self, text: &str) -> usize {
        if let Kind::Custom(_) = self.0 {
            return 0;
        }
        let mut pairs = text.chars().rev().skip(1).zip(text.char_indices().rev());
        pairs.find(|&(before, (_, after))| simple::is_cut(before, after)).map_or(0, |(_, (at, _))| at)
    }

    /// Whether no text of `bytes` bytes can have more than `limit` tokens.
    #[allow(dead_code)]
    pub(crate) fn surely_fits(&self, bytes: usize, limit: usize) -> bool {
        match self.0 {
            Kind::O200k | Kind::Cl100k => bytes <= limit,
            Kind::ClaudeEstimate => bytes <= limit / 2,
            Kind::Custom(_) => false,
        }
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tokenizer").field(&self.name()).finish()
    }
}

impl FromStr for Tokenizer {
    type Err = UnknownTokenizer;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "o200k" | "o200k_base" => Ok(Self::o200k()),
            "cl100k" | "cl100k_base" => Ok(Self::cl100k()),
            "claude-estimate" => Ok(Self::claude_estimate()),
            _ => Err(UnknownTokenizer(name.to_owned())),
        }
    }
}

/// The error from parsing a name that no [`Tokenizer`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown tokenizer `{0}`; expected `o200k`, `cl100k` or `claude-estimate`")]
pub struct UnknownTokenizer(String);

/// Counts a stream. The total does not depend on where the chunks end.
#[derive(Clone, Debug)]
pub struct Counter {
    tokenizer: Tokenizer,
    pending: Vec<u8>,
}

impl Counter {
    /// Adds a chunk.
    pub fn push(&mut self, chunk: impl AsRef<[u8]>) {
        self.pending.extend_from_slice(chunk.as_ref());
    }

    /// The number of tokens in all the chunks.
    pub fn finish(self) -> usize {
        self.tokenizer.count(&String::from_utf8_lossy(&self.pending))
    }
}

#![doc = include_str!("../README.md")]

mod arch;
mod bits;
mod cache;
mod class;
mod counter;
mod estimate;
mod key;
mod layout;
mod long;
mod masks;
mod merge;
mod model;
mod parts;
mod scan;
mod split;
#[cfg(test)]
mod tests;
mod vocabulary;
mod window;

use std::{fmt, str::FromStr, sync::Arc};

pub use counter::Counter;
use layout::LONGEST_TOKEN;
use model::Model;

/// [`Tokenizer::count_up_to`] counts in steps of this many bytes for each token that is left. Few texts are denser.
const STEP_BYTES_A_TOKEN: usize = 2;
const SHORTEST_STEP: usize = 256;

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

/// Counts tokens: exactly for OpenAI's vocabularies, by estimate for Claude, or with a counter of your own.
///
/// The vocabularies are compiled in, so a tokenizer costs nothing to make or clone. Each thread that counts keeps
/// about 2 MB of caches. The text of a special token, such as `<|endoftext|>`, counts as plain text.
///
/// ```
/// use toolshape_tokens::Tokenizer;
///
/// let tokenizer = Tokenizer::o200k();
/// let text = "The quick brown fox jumps";
/// assert_eq!(tokenizer.count(text), 5);
/// assert_eq!(tokenizer.count_up_to(text, 4), None);
/// assert_eq!(tokenizer.truncate(text, 3), "The quick brown");
/// ```
#[derive(Clone)]
pub struct Tokenizer(Kind);

#[derive(Clone)]
enum Kind {
    BuiltIn(&'static Model),
    Custom(Arc<dyn CountTokens>),
}

impl Tokenizer {
    /// OpenAI's `o200k_base`, used by GPT-4o and later models. This is the default.
    pub const fn o200k() -> Self {
        Self(Kind::BuiltIn(&model::O200K))
    }

    /// OpenAI's `cl100k_base`, used by GPT-4 and GPT-3.5.
    pub const fn cl100k() -> Self {
        Self(Kind::BuiltIn(&model::CL100K))
    }

    /// An estimate for current Claude models, whose tokenizer is not public.
    ///
    /// It is fitted to come out a little high on a page of text. It is not a bound, and is rougher on a few words.
    pub const fn claude_estimate() -> Self {
        Self(Kind::BuiltIn(&model::CLAUDE_ESTIMATE))
    }

    /// A counter of your own. Nothing is assumed about it, so it is always given whole texts.
    ///
    /// ```
    /// let words = toolshape_tokens::Tokenizer::custom(|text: &str| text.split_whitespace().count());
    /// assert_eq!(words.count("one two three"), 3);
    /// ```
    pub fn custom(counter: impl CountTokens) -> Self {
        Self(Kind::Custom(Arc::new(counter)))
    }

    /// `o200k`, `cl100k`, `claude-estimate` or `custom`.
    pub fn name(&self) -> &str {
        match self.0 {
            Kind::BuiltIn(model) => model.name,
            Kind::Custom(_) => "custom",
        }
    }

    /// The number of tokens in `text`.
    ///
    /// Counts do not add up: two texts joined can have fewer tokens than one of them alone. Use
    /// [`counter`](Self::counter) for text that comes in parts.
    pub fn count(&self, text: &str) -> usize {
        match &self.0 {
            Kind::BuiltIn(model) => model.count(text),
            Kind::Custom(counter) => counter.count(text),
        }
    }

    /// The number of tokens in `text`, or `None` if that is over `limit`.
    ///
    /// With a built-in tokenizer, the work is in proportion to `limit`, however long the text.
    pub fn count_up_to(&self, text: &str, limit: usize) -> Option<usize> {
        let mut rest = text;
        let mut left = limit;
        loop {
            if matches!(self.0, Kind::BuiltIn(_)) && rest.len().div_ceil(LONGEST_TOKEN) > left {
                return None;
            }
            let step_bytes = left.saturating_mul(STEP_BYTES_A_TOKEN).max(SHORTEST_STEP);
            let (step, after) = rest.split_at(self.next_cut(rest, step_bytes));
            rest = after;
            left = left.checked_sub(self.count(step))?;
            if rest.is_empty() {
                return Some(limit - left);
            }
        }
    }

    /// A prefix of `text` that has at most `max_tokens` tokens when counted alone, and that one more character would
    /// take over. The work is in proportion to the prefix.
    pub fn truncate<'a>(&self, text: &'a str, max_tokens: usize) -> &'a str {
        // Text up to a cut is counted once and left behind, so the search narrows as it goes.
        let mut start = 0;
        let mut left = max_tokens;
        let mut fits = 0;
        let mut over: Option<usize> = None;
        loop {
            let guess = match over {
                Some(over) => over.midpoint(fits),
                None => fits.saturating_add(left.max(fits - start)),
            };
            let end = text.floor_char_boundary(guess).max(text.ceil_char_boundary(fits + 1));
            if end == fits || Some(end) == over {
                // A part of a word can have more tokens than all of it, so the whole text may fit after all.
                let all_fits = matches!(self.0, Kind::BuiltIn(_)) && self.count_up_to(&text[start..], left).is_some();
                return if all_fits { text } else { &text[..fits] };
            }
            let cut = start + self.last_cut(&text[start..end]);
            let settled = if cut > start { self.count(&text[start..cut]) } else { 0 };
            if settled + self.count(&text[cut..end]) <= left {
                start = cut;
                left -= settled;
                fits = end;
            } else {
                over = Some(end);
            }
        }
    }

    /// Starts counting a stream.
    pub fn counter(&self) -> Counter {
        Counter::new(self.clone())
    }

    /// The last cut in `text`, or 0 if none is known. A cut is an offset `c` at which counts add up, whatever follows:
    /// `count(t) == count(&t[..c]) + count(&t[c..])` for every `t` that starts with `text`.
    pub fn last_cut(&self, text: &str) -> usize {
        match self.0 {
            Kind::BuiltIn(_) => split::last_cut(text),
            Kind::Custom(_) => 0,
        }
    }

    /// A cut just before `near` or, failing that, a later one or the end.
    fn next_cut(&self, text: &str, mut near: usize) -> usize {
        while near < text.len() {
            match self.last_cut(&text[..text.floor_char_boundary(near)]) {
                0 => near *= 2,
                cut => return cut,
            }
        }
        text.len()
    }

    /// No text of up to this many bytes has more than `limit` tokens.
    pub fn sure_bytes(&self, limit: usize) -> usize {
        match self.0 {
            // At worst, an estimate is three tokens for a piece of two bytes.
            Kind::BuiltIn(model) if model.is_estimate => limit / 3 * 2,
            Kind::BuiltIn(_) => limit,
            Kind::Custom(_) => 0,
        }
    }

    /// Whether every text of so many bytes has at most `limit` tokens. A custom tokenizer may charge for an empty one.
    pub fn surely_fits(&self, bytes: usize, limit: usize) -> bool {
        matches!(self.0, Kind::BuiltIn(_)) && bytes <= self.sure_bytes(limit)
    }
}

impl Default for Tokenizer {
    fn default() -> Self {
        Self::o200k()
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownTokenizer(String);

impl fmt::Display for UnknownTokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown tokenizer `{}`; expected `o200k`, `cl100k` or `claude-estimate`", self.0)
    }
}

impl std::error::Error for UnknownTokenizer {}

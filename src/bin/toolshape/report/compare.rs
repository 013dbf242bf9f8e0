//! What the same calls would cost in the other formats, renderings and tokenizers.

use serde::Serialize;
use toolshape::{Config, Format, Rendering, Tokenizer, ToolConfig, ToolResult, layer::Cost};

use crate::replay::{Call, Replayer, changed};

const FORMATS: [Format; 3] = [Format::Auto, Format::Concise, Format::Detailed];
const RENDERINGS: [Rendering; 4] = [Rendering::Json, Rendering::Markdown, Rendering::Xml, Rendering::Toon];
const TOKENIZERS: [Tokenizer; 3] = [Tokenizer::o200k(), Tokenizer::cl100k(), Tokenizer::claude_estimate()];

#[derive(Clone, Serialize)]
pub(super) struct Comparison {
    /// The calls that have a result.
    pub(super) calls: usize,
    pub(super) formats: Vec<Alternative>,
    pub(super) renderings: Vec<Alternative>,
    pub(super) tokenizers: Vec<Count>,
}

/// What would be spent with one setting changed.
#[derive(Clone, Serialize)]
pub(super) struct Alternative {
    pub(super) name: String,
    pub(super) tokens: usize,
    /// First pages, further pages and answers.
    pub(super) pages: usize,
}

/// The results and their first pages, by another tokenizer.
#[derive(Clone, Serialize)]
pub(super) struct Count {
    pub(super) name: String,
    pub(super) before: usize,
    pub(super) after: usize,
}

/// One tool's settings for each format and then each rendering.
pub(super) fn alternatives(config: &Config, tool: &str) -> Vec<Config> {
    let formats = FORMATS.map(|format| ToolConfig::new().format(format));
    let renderings = RENDERINGS.map(|rendering| ToolConfig::new().rendering(rendering));
    formats.into_iter().chain(renderings).map(|change| changed(config, tool, change)).collect()
}

impl Default for Comparison {
    fn default() -> Self {
        let alternative = |name| Alternative { name, tokens: 0, pages: 0 };
        Self {
            calls: 0,
            formats: FORMATS.map(|format| alternative(format.to_string())).into(),
            renderings: RENDERINGS.map(|rendering| alternative(rendering.to_string())).into(),
            tokenizers: TOKENIZERS.map(|each| Count { name: each.name().to_owned(), before: 0, after: 0 }).into(),
        }
    }
}

impl Comparison {
    pub(super) fn add(
        &mut self,
        replayer: &Replayer,
        alternatives: &[Config],
        call: &Call,
        result: &ToolResult,
        first_page: &ToolResult,
    ) {
        for (alternative, config) in self.formats.iter_mut().chain(&mut self.renderings).zip(alternatives) {
            let (spending, _) = replayer.run(config, call, result);
            alternative.tokens += spending.tokens;
            alternative.pages += 1 + spending.further_calls;
        }
        for (count, tokenizer) in self.tokenizers.iter_mut().zip(&TOKENIZERS) {
            count.before += Cost::of(result, tokenizer).tokens;
            count.after += Cost::of(first_page, tokenizer).tokens;
        }
        self.calls += 1;
    }

    pub(super) fn plus(mut self, other: &Self) -> Self {
        let alternatives = self.formats.iter_mut().chain(&mut self.renderings);
        for (sum, other) in alternatives.zip(other.formats.iter().chain(&other.renderings)) {
            sum.tokens += other.tokens;
            sum.pages += other.pages;
        }
        for (sum, other) in self.tokenizers.iter_mut().zip(&other.tokenizers) {
            sum.before += other.before;
            sum.after += other.after;
        }
        Self { calls: self.calls + other.calls, ..self }
    }
}

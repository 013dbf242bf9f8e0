//! What the same results would cost in the other formats, renderings and tokenizers.

use serde::Serialize;
use toolshape::{Config, Format, Rendering, Tokenizer, ToolConfig, ToolResult, layer::Cost};

use crate::replay::{Call, Reading, Replay, Setup};

const FORMATS: [Format; 3] = [Format::Auto, Format::Concise, Format::Detailed];
const RENDERINGS: [Rendering; 4] = [Rendering::Json, Rendering::Markdown, Rendering::Xml, Rendering::Toon];
const TOKENIZERS: [Tokenizer; 3] = [Tokenizer::o200k(), Tokenizer::cl100k(), Tokenizer::claude_estimate()];

#[derive(Clone, Serialize)]
pub(super) struct Comparison {
    /// How many calls were compared. If those were not all, the figures are scaled up to all.
    pub(super) calls: usize,
    pub(super) formats: Vec<View>,
    pub(super) renderings: Vec<View>,
    pub(super) tokenizers: Vec<Count>,
}

/// The cost of reading every result to its last page, with one setting changed.
#[derive(Clone, Serialize)]
pub(super) struct View {
    pub(super) name: String,
    pub(super) tokens: usize,
    pub(super) pages: usize,
}

/// The results and their first pages, by another tokenizer.
#[derive(Clone, Serialize)]
pub(super) struct Count {
    pub(super) name: String,
    pub(super) before: usize,
    pub(super) after: usize,
}

impl Default for Comparison {
    fn default() -> Self {
        let view = |name| View { name, tokens: 0, pages: 0 };
        Self {
            calls: 0,
            formats: FORMATS.map(|format| view(format.to_string())).into(),
            renderings: RENDERINGS.map(|rendering| view(rendering.to_string())).into(),
            tokenizers: TOKENIZERS.map(|each| Count { name: each.name().to_owned(), before: 0, after: 0 }).into(),
        }
    }
}

impl Comparison {
    pub(super) fn add(
        &mut self,
        replay: &Replay,
        config: &Config,
        call: &Call,
        result: &ToolResult,
        page: &ToolResult,
    ) {
        let read = |view: &mut View, change, arguments| {
            let all = replay.run(&Setup::with(config, &call.tool, change), call, arguments, result, Reading::AllPages);
            view.tokens += Cost::of(&all.first_page, &config.active_tokenizer()).tokens + all.later_tokens;
            view.pages += all.pages;
        };
        let mut unasked = call.arguments.clone();
        unasked.as_object_mut().map(|arguments| arguments.remove("response_format"));
        for (view, format) in self.formats.iter_mut().zip(FORMATS) {
            read(view, ToolConfig::new().format(format), &unasked);
        }
        for (view, rendering) in self.renderings.iter_mut().zip(RENDERINGS) {
            read(view, ToolConfig::new().rendering(rendering), &call.arguments);
        }
        for (count, tokenizer) in self.tokenizers.iter_mut().zip(&TOKENIZERS) {
            count.before += Cost::of(result, tokenizer).tokens;
            count.after += Cost::of(page, tokenizer).tokens;
        }
        self.calls += 1;
    }

    /// Adds `other`, with its tokens multiplied by `token_weight` and its pages by `page_weight`.
    pub(super) fn plus(mut self, other: &Self, token_weight: f64, page_weight: f64) -> Self {
        let tokens = |tokens: usize| (tokens as f64 * token_weight).round() as usize;
        let views = self.formats.iter_mut().chain(&mut self.renderings);
        for (view, other) in views.zip(other.formats.iter().chain(&other.renderings)) {
            view.tokens += tokens(other.tokens);
            view.pages += (other.pages as f64 * page_weight).round() as usize;
        }
        for (count, other) in self.tokenizers.iter_mut().zip(&other.tokenizers) {
            count.before += tokens(other.before);
            count.after += tokens(other.after);
        }
        Self { calls: self.calls + other.calls, ..self }
    }
}

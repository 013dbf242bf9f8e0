//! The built-in counters: rules that split, a vocabulary that merges, and what a merged piece costs.

use super::{
    arch::{Backend, FirstChoice, Portable, SecondChoice},
    estimate::{self, Weight},
    key::Key,
    scan,
    split::Grammar,
    vocabulary::{self, Vocabulary},
};

/// One built-in tokenizer.
pub(super) struct Model {
    pub(super) name: &'static str,
    pub(super) grammar: Grammar,
    pub(super) vocabulary: Vocabulary,
    /// Tells the models apart in the caches, which they share.
    pub(super) tag: u8,
    pub(super) is_estimate: bool,
}

pub(super) static O200K: Model =
    Model { name: "o200k", grammar: Grammar::O200k, vocabulary: vocabulary::O200K, tag: 0, is_estimate: false };

pub(super) static CL100K: Model =
    Model { name: "cl100k", grammar: Grammar::Cl100k, vocabulary: vocabulary::CL100K, tag: 1, is_estimate: false };

pub(super) static CLAUDE_ESTIMATE: Model = Model {
    name: "claude-estimate",
    grammar: Grammar::O200k,
    vocabulary: vocabulary::O200K.truncated(estimate::VOCABULARY_SIZE),
    tag: 2,
    is_estimate: true,
};

impl Model {
    pub(super) fn count(&self, text: &str) -> usize {
        if let Some(backend) = FirstChoice::detect() {
            scan::count(backend, self, text)
        } else if let Some(backend) = SecondChoice::detect() {
            scan::count(backend, self, text)
        } else {
            scan::count(Portable, self, text)
        }
    }

    /// What a piece that merges into `tokens` counts for.
    #[inline(always)]
    pub(super) fn price<const N: usize>(&self, tokens: usize, key: &Key<N>) -> usize {
        if self.is_estimate { Weight::of(key.piece()).price(tokens) } else { tokens }
    }
}

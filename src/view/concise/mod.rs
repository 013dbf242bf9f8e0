//! The built-in concise view. `docs/concise.md` states its principles.
//!
//! Decisions are made for a field across all records, never for one value. So an absent field has one meaning: the
//! notice counts it as hidden, the header of its listing states it, or it is null or empty.
//!
//! 1. [`planner`] sorts the document into [`columns`], and hides those that are [`noise`].
//! 2. [`layout`] shortens what is left without loss. What is [`shared`], [`derived`] or [`recurring`] goes into a
//!    header, and records become [`rows`].
//! 3. [`write`] follows the resulting [`path_plan`].

mod clip;
mod columns;
mod derived;
mod layout;
mod links;
mod lookups;
mod meaning;
mod mentions;
mod noise;
mod notes;
mod path_plan;
mod planner;
mod recurring;
mod requested;
mod rows;
mod shared;
mod sorter;
mod surroundings;
mod tree;
mod write;

pub(crate) use requested::Requested;
pub(super) use rows::OTHERS;

use super::{Draft, Mark, Omitted, TokenBudget, omitted::Hidden};
use crate::{
    json::{Document, Kind, Node},
    limits,
};

/// `None` if it is plain that the view is not worth making.
pub(super) fn concise_view(
    document: &Document,
    marks: &[Mark],
    requested: &Requested,
    budget: &TokenBudget,
    may_clip: bool,
) -> Option<(Draft, Omitted)> {
    if is_one_text(document) || is_too_dense(document) {
        return None;
    }
    let mut planner = planner::Planner::new(document, marks, requested, may_clip);
    let mut plan = planner.plan(document.root());
    layout::lay_out(&mut plan, budget.room());
    let (draft, omitted) = write::write(document.root(), &plan, planner.sorter(), marks, budget);
    let mut hidden = Hidden::default();
    plan.list_hidden(None, &mut hidden);
    Some((draft, Omitted { blanks: planner.drops_blanks(), ..omitted }.with_fields(hidden)))
}

/// Whether a large document has so many values for its size that sorting them would take several times its memory.
fn is_too_dense(document: &Document) -> bool {
    const MOST_INDEX_PERCENT: usize = 125;
    let bytes = document.text().len();
    bytes > limits::DENSE_BYTES && document.index_bytes() > bytes / 100 * MOST_INDEX_PERCENT
}

/// Whether the document is all but entirely one string, such as a file's content, that no rule could shorten.
fn is_one_text(document: &Document) -> bool {
    const NEARLY_ALL: f64 = 0.98;
    let is_nearly_all = |value: &Node<'_>| {
        value.kind() == Kind::String && value.span().len() as f64 > document.minified_bytes() as f64 * NEARLY_ALL
    };
    let text = document.root().members().map(|(_, value)| value).find(is_nearly_all);
    text.is_some_and(|text| memchr::memmem::find(text.raw().as_bytes(), br"\u").is_none())
}

//! The built-in concise view.
//!
//! Decisions are made for a field across all records, never for one value, so an absent field has one meaning: the
//! notice names it as hidden, `common` states it, or it is null or empty. [`plan`] looks at the document column by
//! column and makes those decisions, and [`write`] follows them.

mod clip;
mod columns;
mod entities;
mod links;
mod meaning;
mod noise;
mod plan;
mod requested;
mod scope;
mod shape;
mod table;
mod write;

pub(crate) use requested::Requested;

use super::{Draft, Mark, Omitted, TokenBudget, omitted::Hidden};
use crate::{
    json::{Document, Kind, Node},
    limits,
};

/// `None` if it is plain that the view is not worth making.
pub(super) fn concise(
    document: &Document,
    marks: &[Mark],
    budget: &TokenBudget,
    may_clip: bool,
) -> Option<(Draft, Omitted)> {
    concise_view(document, marks, &Requested::default(), budget, may_clip)
}

/// `None` if it is plain that the view is not worth making.
pub(super) fn concise_view(
    document: &Document,
    marks: &[Mark],
    _requested: &Requested,
    budget: &TokenBudget,
    may_clip: bool,
) -> Option<(Draft, Omitted)> {
    if is_one_text(document) || is_too_dense(document) {
        return None;
    }
    let plan = plan::Plan::new(document, marks);
    let (draft, omitted) = write::write(document.root(), &plan, marks, budget, may_clip);
    let mut hidden = Hidden::default();
    plan.root.list_hidden(None, &mut hidden);
    Some((draft, omitted.with_fields(hidden)))
}

/// Whether a large document has so many values for its size that sorting them would take several times its memory.
fn is_too_dense(document: &Document) -> bool {
    let bytes = document.text().len();
    bytes > limits::DENSE_BYTES && document.index_bytes() > bytes + bytes / 4
}

/// Whether the document is all but entirely one string, such as a file's content, that no rule could shorten.
fn is_one_text(document: &Document) -> bool {
    let is_nearly_all =
        |value: &Node<'_>| value.kind() == Kind::String && value.span().len() * 50 > document.minified_bytes() * 49;
    let text = document.root().members().map(|(_, value)| value).find(is_nearly_all);
    text.is_some_and(|text| memchr::memmem::find(text.raw().as_bytes(), br"\u").is_none())
}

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
mod scope;
mod shape;
mod table;
mod write;

use super::{Budget, Draft, Mark, Omitted, omitted::Hidden};
use crate::json::Document;

pub(super) fn concise(document: &Document, marks: &[Mark], budget: &Budget, may_clip: bool) -> (Draft, Omitted) {
    let plan = plan::Plan::new(document, marks);
    let (draft, omitted) = write::write(document.root(), &plan, marks, budget, may_clip);
    let mut hidden = Hidden::default();
    plan.root.list_hidden(None, &mut hidden);
    (draft, omitted.with_fields(hidden))
}

//! What the model sees of a result.
//!
//! A result is split into [`Part`]s. A [`View`] is those parts, or parts derived from them by the concise rules or a
//! query. One pager cuts any view into pages, which then gain names, a rendering and a notice.

mod choose;
mod concise;
mod digest;
mod draft;
mod fold;
mod graphemes;
mod ids;
mod jq;
mod landmarks;
mod lines;
mod marker;
mod notice;
mod omitted;
mod outline;
mod overview;
mod page;
mod part;
mod purpose;
mod query;
mod render;
mod rules;
mod size;
mod source;
mod split;
mod summary;
mod words;

use std::{collections::HashMap, sync::Arc};

pub(crate) use choose::ResultSettings;
pub(crate) use concise::Requested;
pub(crate) use draft::{Draft, Mark, Role};
pub(crate) use ids::{Legend, Wanted, ids_in_text};
pub(crate) use marker::Marker;
pub(crate) use notice::{Advice, Cursors, Notice, counted, quote};
pub(crate) use omitted::Omitted;
pub(crate) use outline::Outline;
pub(crate) use overview::Overview;
pub(crate) use page::{Fingerprint, PageData, Position, Sent, Side, SideFields, Style, envelope};
pub(crate) use part::{Part, Slot};
pub(crate) use purpose::{may_return_much, reads_file};
pub(crate) use query::{LineRange, Query};
pub(crate) use size::{Size, TokenBudget};
pub(crate) use split::{ends_in_structured, split};

/// The parts that pages are cut from, and what the notice must say about them.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    pub(crate) parts: Vec<Part>,
    /// `None` if the parts hold every value of the original, or of the query's answer.
    pub(crate) omitted: Option<Omitted>,
    /// What a query has to say about its answer.
    pub(crate) remark: Option<String>,
    /// For each kind of id, the names that the original carries itself.
    pub(crate) carried: Arc<Vec<HashMap<String, String>>>,
    /// The fields that the call asked for, which a concise view keeps.
    pub(crate) requested: Requested,
    /// Present if the one part describes the result, and holds none of its data.
    pub(crate) overview: Option<Overview>,
}

impl View {
    pub(crate) fn format(&self) -> crate::Format {
        match (&self.overview, &self.omitted) {
            (Some(_), _) => crate::Format::Auto,
            (None, Some(_)) => crate::Format::Concise,
            (None, None) => crate::Format::Detailed,
        }
    }

    pub(crate) fn has_spacing(&self) -> bool {
        self.parts.iter().filter_map(|part| part.document.as_ref()).any(|json| !json.root().is_minified())
    }

    pub(crate) fn text_bytes(&self) -> usize {
        self.parts.iter().map(|part| part.text.len()).sum()
    }
}

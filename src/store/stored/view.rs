//! The stored form of a view.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::part::StoredPart;
use crate::{
    Text,
    view::{Omitted, Overview, Requested, View},
};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredView {
    parts: Vec<StoredPart>,
    omitted: Option<StoredOmitted>,
    remark: Option<String>,
    carried: Arc<Vec<HashMap<String, String>>>,
    #[serde(default)]
    requested: StoredRequested,
    overview: Option<StoredOverview>,
}

impl From<&View> for StoredView {
    fn from(view: &View) -> Self {
        Self {
            parts: view.parts.iter().map(StoredPart::from).collect(),
            omitted: view.omitted.clone().map(Into::into),
            remark: view.remark.clone(),
            carried: view.carried.clone(),
            requested: view.requested.clone().into(),
            overview: view.overview.clone().map(Into::into),
        }
    }
}

impl StoredView {
    /// `None` if a part's text is missing, or cannot be its text.
    pub(super) fn into_view(self, mut next_text: impl FnMut() -> Option<Text>) -> Option<View> {
        Some(View {
            parts: self.parts.into_iter().map(|part| part.into_part(next_text()?)).collect::<Option<_>>()?,
            omitted: self.omitted.map(Into::into),
            remark: self.remark,
            carried: self.carried,
            requested: self.requested.into(),
            overview: self.overview.map(Into::into),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredOmitted {
    fields: Vec<String>,
    field_count: usize,
    items: usize,
    blanks: bool,
    clipped: bool,
    common: bool,
    folded: bool,
    first_error: Option<usize>,
    digested: bool,
    #[serde(default)]
    links: usize,
    #[serde(default)]
    given: bool,
}

mirrors!(
    StoredOmitted,
    Omitted { fields, field_count, items, blanks, clipped, common, folded, first_error, digested, links, given }
);

#[derive(Default, Serialize, Deserialize)]
struct StoredRequested {
    named: Arc<[u32]>,
    taken: Arc<[u32]>,
}

mirrors!(StoredRequested, Requested { named, taken });

#[derive(Serialize, Deserialize)]
enum StoredOverview {
    OfData(String),
    OfText,
}

impl From<Overview> for StoredOverview {
    fn from(overview: Overview) -> Self {
        match overview {
            Overview::OfData(program) => Self::OfData(program),
            Overview::OfText => Self::OfText,
        }
    }
}

impl From<StoredOverview> for Overview {
    fn from(overview: StoredOverview) -> Self {
        match overview {
            StoredOverview::OfData(program) => Self::OfData(program),
            StoredOverview::OfText => Self::OfText,
        }
    }
}

//! What a recording keeps of a page.

use serde::{Deserialize, Serialize};

use crate::ToolResult;

/// A page without its text. Its cursors tie each later read to the call whose result it reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PageSummary {
    /// Reads or queries this page.
    pub cursor: Option<String>,
    /// Reads the next page.
    pub next_cursor: Option<String>,
    /// Whether the page describes the result and holds none of its data.
    #[serde(rename = "overview")]
    pub is_overview: bool,
    /// Whether more follows. A model that reads a page without this has read to the end.
    #[serde(rename = "cut")]
    pub is_cut: bool,
    /// The length of the page's data in UTF-8, without the notice.
    pub data_bytes: usize,
}

impl PageSummary {
    /// `None` if `result` is no page, so that the model saw all of it.
    pub fn of(result: &ToolResult) -> Option<Self> {
        let page = result.page()?;
        Some(Self {
            cursor: page.cursor.clone(),
            next_cursor: page.next_cursor.clone(),
            is_overview: page.overview,
            is_cut: page.is_cut,
            data_bytes: if page.overview { 0 } else { bytes_before_notice(result) },
        })
    }
}

pub(super) fn bytes_before_notice(page: &ToolResult) -> usize {
    page.texts().map(str::len).sum::<usize>() - page.texts().last().map_or(0, str::len)
}

//! Puts a page's data and notice together as a result.

use std::sync::Arc;

use crate::{
    Block, Page, ToolResult,
    config::Wording,
    store::Entry,
    view::{Cursors, Legend, Notice, PageData, TokenBudget, envelope},
};

/// The data of a page, and the names that were written into it.
pub(super) struct Paged {
    pub(super) data: PageData,
    pub(super) legend: Option<Arc<Legend>>,
    pub(super) names: NameStatus,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameStatus {
    Complete,
    /// A lookup failed, so some ids lack their names.
    Failed,
}

impl Paged {
    /// The result for a page that holds all of the `original`.
    pub(super) fn without_notice(self, entry: &Entry, original: &ToolResult) -> ToolResult {
        in_place_of(original, entry, self.data.into_blocks(&entry.view.parts))
    }
}

/// A page that lacks only its notice.
pub(super) struct PendingPage<'a> {
    pub(super) entry: &'a Entry,
    pub(super) budget: &'a TokenBudget,
    pub(super) wording: &'a Wording,
    pub(super) spelling: envelope::Spelling,
    pub(super) paged: Paged,
    pub(super) cursors: Option<Cursors>,
}

impl PendingPage<'_> {
    /// The page with its notice. A first page takes all that is not paged from the `original`.
    pub(super) fn finish(self, original: Option<&ToolResult>) -> ToolResult {
        let Self { entry, budget, wording, spelling, paged: Paged { data, names, .. }, cursors } = self;
        let parts = &entry.view.parts;
        let tokenizer = &budget.tokenizer;
        let next_cursor = cursors.as_ref().and_then(|cursors| cursors.next_cursor.clone());
        let is_enveloped = entry.is_enveloped && original.is_some();
        let head = |notice: &str| envelope::head(notice, next_cursor.as_deref());
        let head_room = is_enveloped.then(|| budget.notice() + envelope::bare_head(tokenizer));
        let notice = Notice {
            view: &entry.view,
            from: data.from,
            end: data.end(parts),
            is_last: data.next.is_none(),
            is_query: entry.query.is_some(),
            cursors: cursors.as_ref(),
            advice: &entry.advice,
            names_failed: names == NameStatus::Failed,
            wording,
        };
        let notice = notice.write(|notice| {
            budget.notice().holds_text(notice, tokenizer)
                && head_room.is_none_or(|room| room.holds_text(&head(notice), tokenizer))
        });
        let envelope = is_enveloped.then(|| (head(&notice) + &data.envelope_tail(parts, spelling)).into());
        let overview = entry.view.overview.is_some();
        let page = Page {
            cursor: cursors.map(|cursors| cursors.cursor),
            next_cursor,
            tool: entry.tool.to_string(),
            format: entry.view.format(),
            overview,
            is_cut: overview || data.next.is_some(),
        };

        let blocks = data.into_blocks(parts);
        let mut result = match original {
            Some(original) => in_place_of(original, entry, blocks),
            None => ToolResult::new(blocks),
        };
        result.content.push(Block::text(notice));
        result.structured = envelope.or(result.structured);
        result.with_page(Some(page))
    }
}

/// The page's blocks in the places of the original's texts, with its other blocks where they were.
fn in_place_of(original: &ToolResult, entry: &Entry, mut blocks: impl Iterator<Item = Block>) -> ToolResult {
    let mut result = ToolResult::new(
        original.content.iter().filter_map(|block| if block.is_paged() { blocks.next() } else { Some(block.clone()) }),
    );
    result.content.extend(blocks);
    result.is_error = original.is_error;
    // An error's structured content is paged with its texts, and a success's is either in the envelope or left alone.
    result.structured = original.structured.clone().filter(|_| !entry.is_error && !entry.is_enveloped);
    result
}

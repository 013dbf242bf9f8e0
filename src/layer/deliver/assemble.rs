//! Puts a page's data and notice together as a result.

use crate::{
    Block, Page, ToolResult,
    config::Wording,
    store::Entry,
    view::{Cursors, Notice, PageData, TokenBudget, envelope},
};

/// A page that lacks only its notice.
pub(super) struct Leaf<'a> {
    pub(super) entry: &'a Entry,
    pub(super) budget: &'a TokenBudget,
    pub(super) wording: &'a Wording,
    pub(super) page_data: PageData,
    pub(super) cursors: Option<Cursors>,
    pub(super) names_failed: bool,
}

impl Leaf<'_> {
    /// The page with its notice. A first page takes its images and its being an error from the `original`.
    pub(super) fn into_page(self, original: Option<&ToolResult>) -> ToolResult {
        let Self { entry, budget, wording, page_data, cursors, names_failed } = self;
        let (parts, tokenizer) = (&entry.view.parts, &budget.tokenizer);
        let next_cursor = cursors.as_ref().and_then(|cursors| cursors.next_cursor.clone());
        let is_enveloped = entry.is_enveloped && original.is_some();
        let head = |notice: &str| envelope::head(notice, next_cursor.as_deref());
        let head_room = is_enveloped.then(|| budget.notice() + envelope::bare_head(tokenizer));
        let notice = Notice {
            view: &entry.view,
            from: page_data.from,
            end: page_data.end(parts),
            is_last: page_data.next.is_none(),
            is_query: entry.query.is_some(),
            cursors: cursors.as_ref(),
            advice: &entry.advice,
            names_failed,
            wording,
        };
        let notice = notice.write(|notice| {
            budget.notice().holds_text(notice, tokenizer)
                && head_room.is_none_or(|room| room.holds_text(&head(notice), tokenizer))
        });
        let structured = is_enveloped.then(|| (head(&notice) + &page_data.envelope_tail(parts)).into());
        let cursor = cursors.map(|cursors| cursors.cursor);
        let overview = entry.view.overview.is_some();
        let is_cut = overview || page_data.next.is_some();
        let page =
            Page { cursor, next_cursor, overview, tool: entry.tool.to_string(), format: entry.view.format(), is_cut };

        let mut result = in_order(page_data.into_blocks(parts), original);
        result.content.push(Block::text(notice));
        result.structured = structured;
        result.with_page(Some(page))
    }

    /// A page that holds everything, and so needs no notice.
    pub(super) fn into_plain(self, original: &ToolResult) -> ToolResult {
        in_order(self.page_data.into_blocks(&self.entry.view.parts), Some(original))
    }
}

/// The page's blocks in the places of the original's texts, with its other blocks where they were.
fn in_order(mut blocks: impl Iterator<Item = Block>, original: Option<&ToolResult>) -> ToolResult {
    let places = original.into_iter().flat_map(|original| &original.content);
    let mut result = ToolResult::new(
        places.filter_map(|block| if block.as_text().is_some() { blocks.next() } else { Some(block.clone()) }),
    );
    result.content.extend(blocks);
    result.is_error = original.is_some_and(|original| original.is_error);
    result
}

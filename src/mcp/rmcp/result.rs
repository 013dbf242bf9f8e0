//! Between rmcp's results and ours.

use std::mem;

use rmcp::model::{CallToolResult, ContentBlock, EmbeddedResource, ResourceContents};
use serde::Serialize;

use crate::{Block, Page, Text, ToolResult, json::Document};

/// A handler's result whose texts were moved out, so that a large one is never copied.
pub(super) struct Husk(CallToolResult);

fn text_of(block: &mut ContentBlock) -> Option<&mut String> {
    match block {
        ContentBlock::Text(block) => Some(&mut block.text),
        ContentBlock::Resource(EmbeddedResource {
            resource: ResourceContents::TextResourceContents { text, .. },
            ..
        }) => Some(text),
        _ => None,
    }
}

fn json(value: &impl Serialize) -> Text {
    serde_json::to_string(value).expect("rmcp's types serialize").into()
}

pub(super) fn from_rmcp(mut own: CallToolResult) -> (ToolResult, Husk) {
    let mut result = ToolResult::new(own.content.iter_mut().map(|block| {
        match (text_of(block).map(|text| Text::from(mem::take(text))), &*block) {
            (None, _) => Block::Other { frame: json(block) },
            (Some(text), ContentBlock::Text(rest)) => {
                Block::Text { text, frame: (rest.annotations.is_some() || rest.meta.is_some()).then(|| json(block)) }
            }
            (Some(text), _) => Block::Resource { text, frame: json(block) },
        }
    }));
    result.structured = own.structured_content.as_ref().map(json);
    result.is_error = own.is_error == Some(true);
    (result, Husk(own))
}

/// Without a `husk` the handler did not run, and the result is the layers' own.
pub(super) fn to_rmcp(result: &ToolResult, husk: Option<Husk>) -> CallToolResult {
    let mut own = match husk {
        Some(Husk(mut own)) if result.original().is_none() => {
            own.content.iter_mut().filter_map(text_of).zip(result.texts()).for_each(|(to, text)| to.push_str(text));
            return own;
        }
        Some(Husk(own)) => own,
        None if result.is_error => CallToolResult::error(Vec::new()),
        None => CallToolResult::success(Vec::new()),
    };
    own.content = result.content.iter().filter_map(block_to_rmcp).collect();
    own.structured_content = result.structured.clone().and_then(Document::parse).map(|json| json.root().to_value());
    if let Some(page) = result.page().and_then(|page| serde_json::to_value(page).ok()) {
        own.meta.get_or_insert_default().0.insert(Page::META_KEY.to_owned(), page);
    }
    own
}

fn block_to_rmcp(block: &Block) -> Option<ContentBlock> {
    let frame = match block {
        Block::Text { frame, .. } => frame.as_ref(),
        Block::Resource { frame, .. } | Block::Other { frame } => Some(frame),
    };
    let framed = frame.and_then(|frame| serde_json::from_str(frame).ok());
    let Some(text) = block.as_text() else { return framed };
    let mut framed = framed.unwrap_or_else(|| ContentBlock::text(""));
    (**text).clone_into(text_of(&mut framed)?);
    Some(framed)
}

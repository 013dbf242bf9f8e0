//! Between rmcp's results and ours.

use std::mem;

use rmcp::model::{CallToolResult, ContentBlock, EmbeddedResource, ResourceContents};
use serde::Serialize;

use crate::{Block, Text, ToolResult};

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

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("rmcp's types serialize")
}

/// Moves the texts out of `own`, so that a large one is never copied on its way to the layers.
pub(super) fn take_content(own: &mut CallToolResult) -> ToolResult {
    let mut result = ToolResult::new(own.content.iter_mut().map(|block| {
        let text = text_of(block).map(|text| Text::from(mem::take(text)));
        let frame = || Text::from(json(block));
        match (text, &*block) {
            (None, _) => Block::Other { frame: frame() },
            (Some(text), ContentBlock::Text(rest)) => {
                Block::Text { text, frame: (rest.annotations.is_some() || rest.meta.is_some()).then(frame) }
            }
            (Some(text), _) => Block::Resource { text, frame: frame() },
        }
    }));
    result.structured = own.structured_content.as_ref().map(|structured| json(structured).into());
    result.is_error = own.is_error == Some(true);
    result
}

/// Undoes [`take_content`], which gave `taken`.
pub(super) fn restore_content(own: &mut CallToolResult, taken: &ToolResult) {
    own.content.iter_mut().filter_map(text_of).zip(taken.texts()).for_each(|(place, text)| place.push_str(text));
}

/// `own` as JSON, with all but its content.
pub(super) fn without_content(own: &CallToolResult) -> String {
    let mut rest = CallToolResult::default();
    rest.result_type.clone_from(&own.result_type);
    rest.is_error = own.is_error;
    rest.meta.clone_from(&own.meta);
    json(&rest)
}

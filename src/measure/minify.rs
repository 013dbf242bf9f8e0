//! Costs without the white space, which is the fair base for any saving.

use crate::{
    Block, Text, Tokenizer, Tool, ToolResult,
    json::{Document, Object, push_plainly},
};

/// `result` with all its JSON minified and nothing else changed, or `None` if that makes no difference.
pub fn minified(result: &ToolResult) -> Option<ToolResult> {
    let (mut result, mut is_changed) = (result.clone(), false);
    let texts = result.content.iter_mut().filter_map(|block| match block {
        Block::Text { text, .. } | Block::Resource { text, .. } => Some(text),
        Block::Other { .. } => None,
    });
    for text in texts.chain(&mut result.structured) {
        if let Some(json) = Document::parse(text.clone()).filter(|json| is_worth_minifying(json, text)) {
            (*text, is_changed) = (json.root().minified().into(), true);
        }
    }
    is_changed.then_some(result)
}

fn is_worth_minifying(json: &Document, text: &Text) -> bool {
    !json.is_too_deep() && json.minified_bytes() < text.len()
}

/// The tokens of what clients show the model of a tool: its name, description and input schema, as minified JSON.
pub fn definition_tokens(tool: &Tool, tokenizer: &Tokenizer) -> usize {
    let shown = ["name", "description", "inputSchema"].into_iter().fold(Object::default(), |shown, member| {
        tool.root().get(member).into_iter().fold(shown, |shown, value| shown.with(member, value.minified()))
    });
    // Clients decode a definition, so how the server escaped it makes no difference.
    let mut plain = String::new();
    push_plainly(&mut plain, &shown.to_string());
    tokenizer.count(&plain)
}

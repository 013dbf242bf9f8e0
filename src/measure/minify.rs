//! Costs without the white space, which is the fair base for any saving.

use crate::{
    Block, Text, Tokenizer, Tool, ToolResult,
    json::{Document, Node, Object, push_plainly, quoted},
};

/// `result` with all its JSON minified and nothing else changed, or `None` if that makes no difference.
///
/// That includes a text's copy in a string of the structured content, where several SDKs put one.
pub fn minified(result: &ToolResult) -> Option<ToolResult> {
    let mut changed = result.clone();
    if let Some(json) = result.structured.as_ref().and_then(minified_json) {
        changed.structured = Some(json);
    }
    for block in &mut changed.content {
        let (Block::Text { text, .. } | Block::Resource { text, .. }) = block else { continue };
        let Some(json) = minified_json(text) else { continue };
        if let Some(structured) = changed.structured.as_ref().and_then(|copy| with_string_replaced(copy, text, &json)) {
            changed.structured = Some(structured);
        }
        *text = json;
    }
    (changed.content != result.content || changed.structured != result.structured).then_some(changed)
}

fn minified_json(text: &Text) -> Option<Text> {
    let json = Document::parse(text.clone())?;
    (!json.is_too_deep() && json.minified_bytes() < text.len()).then(|| json.root().minified().into())
}

fn with_string_replaced(json: &Text, old: &str, new: &str) -> Option<Text> {
    fn find<'a>(value: Node<'a>, text: &str) -> Option<Node<'a>> {
        // A value is never spelled shorter than a string that it holds.
        if value.raw().len() < text.len() {
            return None;
        }
        if value.is_text(text) { Some(value) } else { value.values().find_map(|child| find(child, text)) }
    }
    let document = Document::parse(json.clone()).filter(|document| !document.is_too_deep())?;
    let span = find(document.root(), old)?.span();
    let json = document.text();
    Some(format!("{}{}{}", &json[..span.start], quoted(new), &json[span.end..]).into())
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

/// The part of [`definition_tokens`] that the layers save by dropping from the input schema what changes nothing.
pub fn prunable_tokens(tool: &Tool, tokenizer: &Tokenizer) -> usize {
    definition_tokens(tool, tokenizer).saturating_sub(definition_tokens(&crate::layer::pruned(tool.clone()), tokenizer))
}

//! Converts between MCP's `CallToolResult` and [`ToolResult`].
//!
//! ```
//! use toolshape::mcp::result;
//!
//! let json = r#"{"content":[{"type":"text","text":"[1.10]"}],"structuredContent":{"prices":[1.10]}}"#;
//! let read = result::from_json(json).unwrap();
//! assert_eq!(read.texts().next(), Some("[1.10]"));
//! assert_eq!(result::to_json(&read), json);
//! ```

use std::borrow::Cow;

use crate::{
    Block, Page, Text, ToolResult,
    json::{Document, Kind, Node, Object, quoted},
};

pub(super) const STRUCTURED: &str = "structuredContent";
/// A smaller message may lie in a buffer with others.
const SHARED_BYTES: usize = 8 << 20;

/// Reads a `CallToolResult`. `None` for anything else, such as a task or a request for more input.
pub fn from_json(json: impl Into<Text>) -> Option<ToolResult> {
    read(Document::parse_around(json, Some(STRUCTURED))?.root())
}

/// Writes a `CallToolResult`, with the cursors of a page in its `_meta`.
pub fn to_json(result: &ToolResult) -> String {
    write(result, None).to_string()
}

pub(super) fn read(json: Node<'_>) -> Option<ToolResult> {
    let content = json.get("content").filter(|content| content.kind() != Kind::Null);
    let structured = json.get(STRUCTURED).filter(|structured| structured.kind() != Kind::Null);
    let is_complete = json.get("resultType").is_none_or(|kind| kind.is_text("complete") || kind.kind() == Kind::Null);
    if !is_complete || !content.map_or(structured.is_some(), |content| content.kind() == Kind::Array) {
        return None;
    }
    let mut result = ToolResult::new(content.into_iter().flat_map(Node::values).map(read_block));
    result.structured = structured.map(|json| kept(json, json.raw().into()));
    result.is_error = json.get("isError").is_some_and(|flag| flag.raw() == "true");
    Some(result)
}

/// The `text` of `node`, copied unless it is nearly all of a large message: a stored part must not keep much else alive.
fn kept(node: Node<'_>, text: Cow<'_, str>) -> Text {
    let message = node.document().text();
    match text {
        Cow::Borrowed(text) if text.len() > SHARED_BYTES.max(message.len() / 16 * 15) => message.share(text),
        text => text.into_owned().into(),
    }
}

/// A block's frame is the block with an empty text.
fn read_block(block: Node<'_>) -> Block {
    let is = |kind| block.get("type").is_some_and(|own| own.is_text(kind));
    let text = |holder: Node<'_>| holder.get("text").and_then(|text| Some(kept(text, text.as_str()?)));
    if is("text")
        && let Some(text) = text(block)
    {
        Block::Text { text, frame: (block.len() > 2).then(|| with_text(block, "").to_string().into()) }
    } else if is("resource")
        && let Some(text) = block.get("resource").and_then(text)
    {
        Block::Resource { text, frame: with_resource_text(block, "").to_string().into() }
    } else {
        Block::Other { frame: block.raw().into() }
    }
}

fn with_text<'a>(holder: impl Into<Option<Node<'a>>>, text: &str) -> Object<'a> {
    Object::of(holder).with("text", quoted(text))
}

fn with_resource_text<'a>(block: Node<'a>, text: &str) -> Object<'a> {
    Object::of(block).with("resource", with_text(block.get("resource"), text))
}

/// `result`, with the other members of the server's `own`.
pub(super) fn write<'a>(result: &'a ToolResult, own: Option<Node<'a>>) -> Object<'a> {
    let blocks: Vec<_> = result.content.iter().map(write_block).collect();
    let mut json = Object::of(own).with("content", format!("[{}]", blocks.join(",")));
    json = match &result.structured {
        Some(structured) => json.with(STRUCTURED, &**structured),
        None => json.without(STRUCTURED),
    };
    if result.is_error || own.is_some_and(|own| own.get("isError").is_some()) {
        json = json.with("isError", result.is_error.to_string());
    }
    if let Some(page) = result.page() {
        let page = serde_json::to_string(page).expect("strings serialize");
        json = json.with("_meta", Object::of(own.and_then(|own| own.get("_meta"))).with(Page::META_KEY, page));
    }
    json
}

fn write_block(block: &Block) -> String {
    let framed = match block {
        Block::Other { frame } => return frame.to_string(),
        Block::Text { text, frame } => {
            frame.clone().and_then(Document::parse).map(|frame| with_text(frame.root(), text).to_string())
        }
        Block::Resource { text, frame } => {
            Document::parse(frame.clone()).map(|frame| with_resource_text(frame.root(), text).to_string())
        }
    };
    framed.unwrap_or_else(|| format!(r#"{{"type":"text","text":{}}}"#, quoted(block.as_text().map_or("", |text| text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_block_comes_back_as_it_was() {
        let json = concat!(
            r#"{"content":[{"type":"text","text":"a\n","annotations":{"priority":0.50}},"#,
            r#"{"type":"resource","resource":{"uri":"file:///a","text":"b","mimeType":"text/plain"}},"#,
            r#"{"type":"resource","resource":{"uri":"file:///b","blob":"QQ=="}},{"type":"hologram"},7],"isError":true}"#
        );
        let result = from_json(json).unwrap();
        assert_eq!(result.texts().collect::<Vec<_>>(), ["a\n", "b"]);
        assert_eq!(to_json(&result), json);
    }

    #[test]
    fn a_part_shares_the_memory_of_a_message_only_if_it_is_nearly_all_of_it() {
        let list = format!("[{}0]", "0,".repeat(SHARED_BYTES / 2));
        let is_shared = |text: &str| {
            let json = format!(r#"{{"content":[{{"type":"text","text":"{text}"}}],"structuredContent":{list}}}"#);
            let json = Text::from(json);
            let structured = from_json(json.clone()).unwrap().structured.unwrap();
            assert!(*structured == list);
            json.as_bytes().as_ptr_range().contains(&structured.as_ptr())
        };
        assert!(is_shared("a summary") && !is_shared(&list));
    }

    #[test]
    fn only_a_complete_result_is_read() {
        let others =
            [r#"{"task":{"taskId":"1"}}"#, r#"{"resultType":"later","content":[]}"#, r#"{"content":"a"}"#, "[]"];
        assert!(others.into_iter().all(|json| from_json(json).is_none()));
        assert!(from_json(r#"{"resultType":"complete","structuredContent":[1]}"#).is_some());
    }
}

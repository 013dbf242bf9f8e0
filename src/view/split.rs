//! Finds the parts of a result.

use serde_json::Value;

use super::{Part, Slot};
use crate::{
    Block, ToolResult,
    json::{Kind, Node},
    lazy_regex::regex,
};

/// The text blocks and embedded files, then the structured content unless it only repeats them.
pub(crate) fn split(result: &ToolResult, is_file: bool) -> Vec<Part> {
    let file = |text: &crate::Text, slot| Part { is_file: true, ..Part::text(text.clone(), slot) };
    let mut parts: Vec<_> = (result.content.iter())
        .filter_map(|block| match block {
            Block::Text { text, frame } if is_file => Some(file(text, Slot::Text { frame: frame.clone() })),
            Block::Text { text, frame } => Some(Part::detect(text.clone(), Slot::Text { frame: frame.clone() })),
            Block::Resource { text, frame } => Some(file(text, Slot::Resource { frame: frame.clone() })),
            Block::Other { .. } => None,
        })
        .collect();
    if let Some(structured) = result.structured.clone().filter(|json| !parts.iter().any(|part| is_copy(json, part))) {
        let structured = Part::detect(structured, Slot::PLAIN);
        if !structured.document.as_ref().is_some_and(|json| is_mirror(json.root(), &parts, &result.content)) {
            parts.push(structured);
        }
    }
    parts
}

/// Whether `structured` is the part letter for letter, bare or under one key. That shows without indexing it.
fn is_copy(structured: &str, part: &Part) -> bool {
    let lead = || structured.strip_suffix('}')?.strip_suffix(&*part.text).filter(|_| part.document.is_some());
    structured == &*part.text || lead().is_some_and(|lead| regex!(r#"^\{"[0-9A-Za-z_]+": ?$"#).is_match(lead))
}

fn is_mirror(structured: Node<'_>, parts: &[Part], content: &[Block]) -> bool {
    let wrapped = structured.members().next().filter(|_| structured.len() == 1).map(|(_, value)| value);
    [Some(structured), wrapped].into_iter().flatten().any(|copy| {
        let text = copy.as_str();
        parts.iter().any(|part| text.as_deref() == Some(&part.text) || has_value(part, copy))
            || repeats_blocks(copy, content, parts)
    })
}

fn has_value(part: &Part, value: Node<'_>) -> bool {
    let part = if part.is_file && value.is_container() { &part.clone().parsed() } else { part };
    part.document.as_ref().is_some_and(|document| document.root().same_value(value))
}

/// Whether `list` has one item for each block: the block itself, or its value, as Python servers send lists.
fn repeats_blocks(list: Node<'_>, content: &[Block], parts: &[Part]) -> bool {
    let mut parts = parts.iter();
    let repeats = |(item, block): (Node<'_>, &Block)| match block {
        Block::Other { frame } => {
            let block = crate::json::Document::parse(frame.clone());
            block.is_some_and(|block| block.root().same_value(item))
        }
        _ => parts.next().is_some_and(|part| {
            let is_block = item.get("type").is_some() && item.members().all(|(key, _)| is_block_key(key));
            let holder = item.get("resource").unwrap_or(item);
            let text = if is_block { holder.get("text") } else { Some(item) };
            text.is_some_and(|text| text.is_text(&part.text)) || has_value(part, item)
        }),
    };
    list.kind() == Kind::Array
        && !content.is_empty()
        && list.len() == content.len()
        && list.values().zip(content).all(repeats)
}

fn is_block_key(key: Node<'_>) -> bool {
    matches!(key.unquoted(), "type" | "text" | "resource" | "annotations" | "_meta")
}

/// Whether an argument is the path of a JSON file. A web address is not: many APIs end theirs in `.json`.
pub(crate) fn names_json_file(arguments: &Value) -> bool {
    const LONGEST_PATH: usize = 4096;
    match arguments {
        Value::String(text)
            if text.len() <= LONGEST_PATH && !text.starts_with("http:") && !text.starts_with("https:") =>
        {
            let extension =
                text.rsplit_once('.').map_or(String::new(), |(_, last)| last.trim_end().to_ascii_lowercase());
            let is_json = extension.ends_with("json") && extension.bytes().all(|byte| byte.is_ascii_alphabetic());
            let is_other = ["jsonc", "json5", "jsonl", "jsonld", "ipynb", "har", "webmanifest"].contains(&&*extension);
            (is_json || is_other) && !text.contains('\n')
        }
        Value::Array(items) => items.iter().any(names_json_file),
        Value::Object(members) => members.values().any(names_json_file),
        _ => false,
    }
}

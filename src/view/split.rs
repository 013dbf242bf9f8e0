//! Finds the parts of a result.

use memchr::memmem;

use super::{Part, Slot};
use crate::{
    Block, Text, ToolResult,
    json::{Document, Kind, Node},
    lazy_regex::regex,
};

/// Stands for the data of an image or a sound where a text repeats it. It is valid inside a JSON string.
const SAME_AS_BLOCK: &str = "[the same data as the attached block]";

/// Shorter data costs little, and might stand in a text by chance.
const SHORTEST_BINARY: usize = 256;

/// Each one takes a search of all the texts.
const MOST_BINARIES: usize = 64;

/// The text blocks and embedded files that are for the model, then the structured content unless it only repeats them.
pub(crate) fn split(result: &ToolResult, is_file: bool) -> Vec<Part> {
    let binaries = binaries(result);
    let file = |text: &Text, slot| Part { is_file: true, ..Part::text(text.clone(), slot) };
    let mut parts: Vec<_> = (result.content.iter().filter(|block| block.is_paged()))
        .filter_map(|block| match block {
            Block::Text { text, frame } if is_file => Some(file(text, Slot::Text { frame: frame.clone() })),
            Block::Text { text, frame } => {
                Some(Part::detect(without(&binaries, text), Slot::Text { frame: frame.clone() }))
            }
            Block::Resource { text, frame } => Some(file(text, Slot::Resource { frame: frame.clone() })),
            Block::Other { .. } => None,
        })
        .collect();
    let Some(json) = result.structured.as_ref().filter(|json| !parts.iter().any(|part| is_copy(json, part))) else {
        return parts;
    };
    let repeats =
        |part: &Part| part.document.as_ref().is_some_and(|json| is_mirror(json.root(), &parts, &result.content));
    let structured = Part::detect(json.clone(), Slot::PLAIN);
    if repeats(&structured) {
        return parts;
    }
    let shorter = without(&binaries, json);
    let structured = if shorter.len() < json.len() { Part::detect(shorter, Slot::PLAIN) } else { structured };
    if !repeats(&structured) {
        parts.push(structured);
    }
    parts
}

/// Whether the last of the `parts` that [`split`] found is the structured content of `result`, and follows a text.
pub(crate) fn ends_in_structured(parts: &[Part], result: &ToolResult) -> bool {
    parts.len() > result.content.iter().filter(|block| block.is_paged()).count().max(1)
}

/// The base64 of the result's images, sounds and binary files, if any text is long enough to repeat one.
fn binaries(result: &ToolResult) -> Vec<Text> {
    let longest_text = result.texts().chain(result.structured.as_deref()).map(str::len).max().unwrap_or(0);
    let data = |block: &Block| {
        let Block::Other { frame } = block else { return None };
        let block = Document::parse(frame.clone())?;
        let data = block.root().get("data").or_else(|| block.root().get("resource")?.get("blob"))?;
        (SHORTEST_BINARY..=longest_text).contains(&data.unquoted().len()).then(|| frame.share(data.unquoted()))
    };
    result.content.iter().filter(|_| longest_text >= SHORTEST_BINARY).filter_map(data).take(MOST_BINARIES).collect()
}

/// A model cannot read base64, and already has the block itself.
fn without(binaries: &[Text], text: &Text) -> Text {
    binaries.iter().fold(text.clone(), |text, data| match memmem::find(text.as_bytes(), data.as_bytes()) {
        Some(_) => text.replace(&**data, SAME_AS_BLOCK).into(),
        None => text,
    })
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
            let block = Document::parse(frame.clone());
            block.is_some_and(|block| block.root().same_value(item))
        }
        _ if block.is_for_user_only() => true,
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

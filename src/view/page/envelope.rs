//! The copy of a first page that stands in for `structuredContent`.
//!
//! It is measured in two halves that meet after the word `parts`, where no token can reach across.

use crate::{Tokenizer, json::quoted, view::Size};

/// Costs as much as any cursor, since digits cost the same whichever they are.
pub(crate) const LONGEST_CURSOR: &str = "c000000000000000000000000000000000000000-000000000000000";

/// The schema of an envelope.
pub(crate) const SCHEMA: &str = r#"{"type":"object","required":["notice","parts"],"properties":{"notice":{"type":"string"},"next_cursor":{"type":"string"},"parts":{"type":"array"}},"additionalProperties":false}"#;

pub(crate) fn head(notice: &str, next_cursor: Option<&str>) -> String {
    let cursor = next_cursor.map_or(String::new(), |cursor| format!(r#""next_cursor":"{cursor}","#));
    format!(r#"{{"notice":{},{cursor}"parts"#, quoted(notice))
}

/// Each text comes with whether it is JSON.
pub(super) fn tail<'a>(texts: impl Iterator<Item = (&'a str, bool)>) -> String {
    let parts: Vec<_> = texts.map(|(text, is_json)| if is_json { text.to_owned() } else { quoted(text) }).collect();
    format!(r#"":[{}]}}"#, parts.join(","))
}

/// What the head takes beside the notice's own room.
pub(crate) fn bare_head(tokenizer: &Tokenizer) -> Size {
    Size::of(&head("", Some(LONGEST_CURSOR)), tokenizer)
}

/// What the envelope of one JSON part takes beside that part and the notice.
pub(super) fn overhead(tokenizer: &Tokenizer) -> Size {
    bare_head(tokenizer) + Size::both(r#"":[]}"#.len())
}

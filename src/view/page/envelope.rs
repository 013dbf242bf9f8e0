//! The copy of a first page that stands in for `structuredContent`.
//!
//! It is measured in two halves that meet after the word `parts`, where no token can reach across.

use std::collections::HashSet;

use crate::{
    Tokenizer,
    json::{Document, quoted},
    view::Size,
};

/// An integer with fewer digits always survives a `Value`.
const DIGITS_OF_I64: usize = 19;

/// Costs as much as any cursor, since digits cost the same whichever they are.
pub(crate) const LONGEST_CURSOR: &str = "c000000000000000000000000000000000000000-000000000000000";

/// The schema of an envelope.
pub(crate) const SCHEMA: &str = r#"{"type":"object","required":["notice","parts"],"properties":{"notice":{"type":"string"},"next_cursor":{"type":"string"},"parts":{"type":"array"}},"additionalProperties":false}"#;

/// How the transport spells structured content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Verbatim,
    /// As `serde_json::Value` does, which changes its size.
    ThroughValue,
}

pub(crate) fn head(notice: &str, next_cursor: Option<&str>) -> String {
    let cursor = next_cursor.map_or(String::new(), |cursor| format!(r#""next_cursor":"{cursor}","#));
    format!(r#"{{"notice":{},{cursor}"parts"#, quoted(notice))
}

/// Each text comes with whether it is JSON.
pub(super) fn tail<'a>(texts: impl Iterator<Item = (&'a str, bool)>, spelling: Spelling) -> String {
    let as_value = |json: &str| match spelling {
        Spelling::Verbatim => Some(json.to_owned()),
        Spelling::ThroughValue => through_value(json),
    };
    let part =
        |(text, is_json): (&str, bool)| is_json.then(|| as_value(text)).flatten().unwrap_or_else(|| quoted(text));
    format!(r#"":[{}]}}"#, texts.map(part).collect::<Vec<_>>().join(","))
}

/// `json` as a `Value` spells it, or `None` if that would lose something, such as a duplicate key or an id's digits.
fn through_value(json: &str) -> Option<String> {
    fn long_integers(json: &str) -> impl Iterator<Item = &str> {
        let numbers = json.split(|character: char| !character.is_ascii_digit() && character != '.');
        numbers.filter(|number| number.len() >= DIGITS_OF_I64 && !number.contains('.'))
    }
    let respelled = serde_json::from_str::<serde_json::Value>(json).ok()?.to_string();
    let is_same = || {
        let kept: HashSet<_> = long_integers(&respelled).collect();
        let before = Document::parse(json)?;
        let after = Document::parse(&*respelled)?;
        Some(long_integers(json).all(|integer| kept.contains(integer)) && before.root().same_value(after.root()))
    };
    (respelled == json || is_same()?).then_some(respelled)
}

/// What the head takes beside the notice's own room.
pub(crate) fn bare_head(tokenizer: &Tokenizer) -> Size {
    Size::of(&head("", Some(LONGEST_CURSOR)), tokenizer)
}

/// What the envelope of one JSON part takes beside that part and the notice.
pub(super) fn overhead(tokenizer: &Tokenizer) -> Size {
    bare_head(tokenizer) + Size::both(r#"":[]}"#.len())
}

//! Shows a page of JSON in another syntax.

mod markdown;
mod table;
#[cfg(feature = "toon")]
mod toon;
mod xml;

use std::borrow::Cow;

use crate::{Rendering, json::Node};

/// `None` if the rendering cannot show this page faithfully, which then stays JSON.
pub(super) fn render(page: Node<'_>, rendering: Rendering) -> Option<String> {
    match rendering {
        Rendering::Json => None,
        Rendering::Markdown => Some(markdown::render(page)),
        Rendering::Xml => xml::render(page),
        #[cfg(feature = "toon")]
        Rendering::Toon => toon::render(page),
    }
}

/// The text of a string, unless it may have a lone surrogate, which only JSON can spell.
fn exact_text(string: Node<'_>) -> Option<Cow<'_, str>> {
    let is_lossy = |text: &str| {
        text.contains(char::REPLACEMENT_CHARACTER) && ["\\ud", "\\uD"].iter().any(|start| string.raw().contains(start))
    };
    string.as_str().filter(|text| matches!(text, Cow::Borrowed(_)) || !is_lossy(text))
}

/// Without an early exit, the compiler tests many bytes at once.
#[inline]
fn has_byte(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(false, |found, byte| found | test(byte))
}

/// Whether a string without its quotes would read as a number, a boolean or null.
fn reads_as_literal(text: &str) -> bool {
    let text = text.trim();
    let is_number = || text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte)) && text.parse::<f64>().is_ok();
    matches!(text, "null" | "true" | "false") || is_number()
}

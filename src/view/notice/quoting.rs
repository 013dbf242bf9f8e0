//! Spells a tool's data so that it can stand among our own words.

use std::fmt::Write as _;

use crate::json::quoted;

/// Control characters, and those that reorder or hide the text around them.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
                | '\u{e0000}'..='\u{e007f}'
        )
}

/// `text` on one line, in at most `most` characters and an ellipsis.
pub(crate) fn printable(text: &str, most: usize) -> String {
    let spaced = text.trim().chars().map(|character| if matches!(character, '\t' | '\n') { ' ' } else { character });
    let mut visible = spaced.filter(|character| !is_unprintable(*character));
    let mut kept: String = visible.by_ref().take(most).collect();
    kept.extend(visible.next().map(|_| '…'));
    kept
}

/// `text` as a JSON string that a filter can be given as it stands, unless it is over `most` characters and so ends in
/// an ellipsis. What cannot be seen is escaped.
pub(crate) fn literal(text: &str, most: usize) -> String {
    let end = text.char_indices().nth(most).map_or(text.len(), |(offset, _)| offset);
    let mut out = String::with_capacity(end + r#""…""#.len());
    for character in quoted(&text[..end]).chars() {
        if is_unprintable(character) {
            character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
        } else {
            out.push(character);
        }
    }
    if end < text.len() {
        out.insert(out.len() - 1, '…');
    }
    out
}

/// `310 KB`, or `950 bytes` where that would be too coarse.
pub(crate) fn kilobytes(bytes: usize) -> String {
    const FEWEST: usize = 10_000;
    if bytes < FEWEST { format!("{bytes} bytes") } else { format!("{} KB", bytes / 1_000) }
}

/// A plain or dotted name as it is, and anything else clipped and in quotes.
pub(crate) fn quote(text: &str, most: usize) -> String {
    let is_word = (1..=most).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if is_word { text.to_owned() } else { quoted(&printable(text, most)) }
}

/// `1 line`, `2 lines`
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

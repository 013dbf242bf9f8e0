//! JSON strings and their escapes.

use std::{borrow::Cow, sync::LazyLock};

use jiter::Jiter;
use regex::{Captures, Regex};

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string serializes")
}

/// The text of a valid JSON string, given with its quotes.
#[inline]
pub(super) fn unescaped(literal: &str) -> Cow<'_, str> {
    if !literal.as_bytes().contains(&b'\\') {
        return literal[1..literal.len() - 1].into();
    }
    let decode = |literal: &str| Jiter::new(literal.as_bytes()).next_str().map(str::to_owned);
    decode(literal).or_else(|_| decode(&without_lone_surrogates(literal))).unwrap_or_default().into()
}

/// The characters of a string's inside, each with the offset of its spelling. A lone surrogate reads as U+FFFD.
pub(crate) fn spelled_chars(inside: &str) -> impl Iterator<Item = (usize, char)> {
    let unit =
        |at: usize| inside.get(at..at + 6)?.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex, 16).ok());
    let mut offset = 0;
    std::iter::from_fn(move || {
        let start = offset;
        let (character, width) = match inside.as_bytes()[start..] {
            [b'\\', b'u', ..] => {
                let decoded = char::decode_utf16([unit(start), unit(start + 6)].into_iter().flatten()).next()?;
                let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
                (character, 6 * character.len_utf16())
            }
            [b'\\', b'n', ..] => ('\n', 2),
            [b'\\', b'r', ..] => ('\r', 2),
            [b'\\', b't', ..] => ('\t', 2),
            [b'\\', b'b', ..] => ('\u{8}', 2),
            [b'\\', b'f', ..] => ('\u{c}', 2),
            [b'\\', other, ..] => (other.into(), 2),
            _ => inside[start..].chars().next().map(|character| (character, character.len_utf8()))?,
        };
        offset += width;
        Some((start, character))
    })
}

/// Replaces each escaped lone surrogate with `\ufffd`, which is as long.
pub(super) fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})").expect("valid")
    });
    ESCAPE.replace_all(json, |escape: &Captures| escape.get(1).map_or(&escape[0], |_| r"\ufffd").to_owned())
}

/// The JSONPath segment that selects the member `name`.
pub(super) fn path_segment(name: &str) -> String {
    let plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if plain {
        return format!(".{name}");
    }
    let literal = quoted(name);
    format!("['{}']", literal[1..literal.len() - 1].replace("\\\"", "\"").replace('\'', "\\'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(unescaped(r#""\ud83d\ude00 \ud83d \\ud83d \uDE00\n""#), "😀 \u{fffd} \\ud83d \u{fffd}\n");
    }
}

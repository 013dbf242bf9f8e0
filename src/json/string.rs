//! JSON strings and their escapes.

use std::borrow::Cow;

use super::stops::Stops;

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string serializes")
}

/// The text of a valid JSON string, given with its quotes. A lone surrogate reads as U+FFFD.
#[inline]
pub(crate) fn unescaped(literal: &str) -> Cow<'_, str> {
    let inside = &literal[1..literal.len() - 1];
    if inside.as_bytes().contains(&b'\\') { decoded(inside).into() } else { inside.into() }
}

/// JSON that a tool sends as text has an escape every few bytes, which is too often to start a search for each.
fn decoded(spelled: &str) -> String {
    let mut text = String::with_capacity(spelled.len());
    let mut stops = Stops::new(spelled.as_bytes());
    let mut done = 0;
    loop {
        let at = stops.next_special(done);
        text.push_str(&spelled[done..at]);
        let (character, width) = match spelled.as_bytes()[at..] {
            [] => return text,
            [b'\\', b'"', ..] => (Some('"'), 2),
            [b'\\', _, ..] => escape(&spelled[at..]),
            [unescaped, ..] => (Some(unescaped.into()), 1),
        };
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
        done = at + width;
    }
}

/// The character that the escape at the start of `text` spells, and the escape's length. `None` is a lone surrogate.
fn escape(text: &str) -> (Option<char>, usize) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    match text.as_bytes().get(1).copied().unwrap_or(b'\\') {
        b'u' => {
            let character = char::decode_utf16([0, 6].into_iter().map_while(unit)).next().and_then(Result::ok);
            (character, (6 * character.map_or(1, char::len_utf16)).min(text.len()))
        }
        b'n' => (Some('\n'), 2),
        b'r' => (Some('\r'), 2),
        b't' => (Some('\t'), 2),
        b'b' => (Some('\u{8}'), 2),
        b'f' => (Some('\u{c}'), 2),
        other => (Some(other.into()), 2),
    }
}

/// The characters of a string's inside, each with the offset of its spelling. A lone surrogate reads as U+FFFD.
pub(crate) fn spelled_chars(inside: &str) -> impl Iterator<Item = (usize, char)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let start = offset;
        let byte = *inside.as_bytes().get(start)?;
        if byte.is_ascii() && byte != b'\\' {
            offset += 1;
            return Some((start, char::from(byte)));
        }
        let rest = inside.get(offset..)?;
        let (character, width) = match rest.chars().next()? {
            '\\' => escape(rest),
            plain => (Some(plain), plain.len_utf8()),
        };
        offset += width;
        Some((start, character.unwrap_or(char::REPLACEMENT_CHARACTER)))
    })
}

/// Appends some of a JSON string without its needless escapes: `é` and `/` cost far less than `\u00e9` and `\/`.
#[inline]
pub(crate) fn push_plainly(out: &mut String, mut spelled: &str) {
    while let Some(at) = memchr::memchr(b'\\', spelled.as_bytes()) {
        let (character, width) = escape(&spelled[at..]);
        let is_needless = |plain: &char| {
            !plain.is_control() && !matches!(plain, '"' | '\\' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let plain = character.filter(is_needless);
        out.push_str(&spelled[..if plain.is_some() { at } else { at + width }]);
        out.extend(plain);
        spelled = &spelled[at + width..];
    }
    out.push_str(spelled);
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
    fn a_long_text_reads_as_it_was_written() {
        let text = "{\"é\":\t\"a\\b\u{1}\"}\n".repeat(2_000) + &"x".repeat(9_000);
        assert_eq!(unescaped(&quoted(&text)), text);
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(unescaped(r#""\ud83d\ude00 \ud83d \\ud83d \uDE00\n""#), "😀 \u{fffd} \\ud83d \u{fffd}\n");
    }
}

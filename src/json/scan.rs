//! Checks JSON text (RFC 8259) and indexes it, in one pass that decodes nothing.
//!
//! An escaped lone surrogate is accepted, since JavaScript writes one when it slices a string.

use std::cell::Cell;

use super::{
    document::{Index, Milestone, STRIDE},
    stops::{Specials, Stops},
    tape::{Form, StringEnd, Tape},
};
use crate::limits;

/// An opaque member is looked for in this many outer levels.
const OPAQUE_LEVELS: usize = 3;

thread_local! {
    static SLOTS: Cell<Vec<u32>> = Cell::default();
}

/// `None` unless all of `text` is one JSON value. The value of a member named `opaque` is checked but not indexed.
pub(super) fn index(text: &[u8], opaque: Option<&str>) -> Option<Index> {
    // Most documents have a slot for every six to twelve bytes. Room that is never written costs nothing.
    let mut slots = SLOTS.take();
    slots.clear();
    slots.reserve(text.len() / 4);
    let index = Index { tape: Tape::new(slots), ..Index::default() };
    let mut scan = Scan { text, stops: Stops::new(text), opaque, spaces: 0, index };
    let (start, first) = scan.token(0)?;
    let end = scan.value(start, first, 0, 0)?;
    if scan.token(end).is_some() {
        return None;
    }

    let mut index = scan.index;
    index.minified_bytes = text.len() - scan.spaces;
    index.milestones.sort_unstable();
    let slots = &mut index.tape.slots;
    if slots.capacity() * size_of::<u32>() <= limits::SCRATCH_BYTES {
        SLOTS.set(std::mem::replace(slots, slots.clone()));
    }
    slots.shrink_to_fit();
    Some(index)
}

/// Whether all of `text` is spelled as a JSON number.
pub(crate) fn is_number(text: &str) -> bool {
    number_end(text.as_bytes(), 0) == Some(text.len())
}

/// Each method takes the offset at which something starts, and returns the one at which it ends.
struct Scan<'a> {
    text: &'a [u8],
    stops: Stops<'a>,
    opaque: Option<&'a str>,
    /// The white space that was passed over.
    spaces: usize,
    index: Index,
}

impl Scan<'_> {
    /// The offset and the first byte of the next token.
    #[inline(always)]
    fn token(&mut self, at: usize) -> Option<(usize, u8)> {
        let byte = *self.text.get(at)?;
        if byte > b' ' {
            return Some((at, byte));
        }
        let start = self.stops.next_visible(at);
        self.spaces += start - at;
        Some((start, *self.text.get(start)?))
    }

    /// As [`token`](Self::token), where so many `spaces` are expected. The processor need not wait for a test that it
    /// foresees, as it must for the result of a search.
    #[inline(always)]
    fn token_after(&mut self, at: usize, spaces: usize) -> Option<(usize, u8)> {
        if self.text.get(at + spaces) == Some(&b'"') && (spaces == 0 || self.stops.are_spaces(at, spaces)) {
            self.spaces += spaces;
            return Some((at + spaces, b'"'));
        }
        self.token(at)
    }

    /// The token after the colon that follows a key.
    #[inline(always)]
    fn after_colon(&mut self, key_end: usize) -> Option<(usize, u8)> {
        // Nearly every document has one space here or none, so the processor foresees this test.
        match self.text.get(key_end..)?.first_chunk() {
            Some(&[b':', first, _]) if first > b' ' => Some((key_end + 1, first)),
            Some(&[b':', b' ', first]) if first > b' ' => {
                self.spaces += 1;
                Some((key_end + 2, first))
            }
            _ => self.after_spaced_colon(key_end),
        }
    }

    #[cold]
    fn after_spaced_colon(&mut self, key_end: usize) -> Option<(usize, u8)> {
        let (colon, b':') = self.token(key_end)? else { return None };
        self.token(colon + 1)
    }

    /// Most strings are short and plain, and so end at a special byte that is already `known`.
    #[inline(always)]
    fn string(&mut self, start: usize, known: Specials) -> Option<StringEnd> {
        let mut at = match known.next(start + 1) {
            Some(special) => special,
            None => self.stops.next_special(start + 1),
        };
        let mut has_escapes = false;
        loop {
            at = match *self.text.get(at)? {
                b'"' => return Some(StringEnd { end: at as u32 + 1, has_escapes }),
                b'\\' => self.stops.next_special(escape_end(self.text, at)?),
                _ => return None,
            };
            has_escapes = true;
        }
    }

    #[inline(always)]
    fn string_value(&mut self, start: usize, known: Specials) -> Option<usize> {
        let string = self.string(start, known)?;
        self.index.tape.push_string(start as u32, string);
        Some(string.end as usize)
    }

    /// `path` is the length of the keys and brackets around the value.
    #[inline(always)]
    fn value(&mut self, start: usize, first: u8, depth: usize, path: usize) -> Option<usize> {
        let word = |word: &[u8]| self.text[start..].starts_with(word).then_some(start + word.len());
        let end = match first {
            b'"' => return self.string_value(start, Specials::NONE),
            b'[' | b'{' if depth >= limits::NESTING => return self.unindexed(start, first),
            b'[' => return self.array(start, depth + 1, path + "[]".len()),
            b'{' => return self.object(start, depth + 1, path + "{}".len()),
            b'n' => word(b"null"),
            b't' => word(b"true"),
            b'f' => word(b"false"),
            _ => number_end(self.text, start),
        }?;
        self.index.tape.push(start as u32, Form::Bare);
        self.index.longest_path = self.index.longest_path.max(path + end - start);
        Some(end)
    }

    fn array(&mut self, start: usize, depth: usize, path: usize) -> Option<usize> {
        let slot = self.index.tape.open(start as u32, Form::Array);
        let (mut at, mut byte) = self.token(start + 1)?;
        let mut children = 0;
        while children > 0 || byte != b']' {
            self.count_child(slot, &mut children);
            let end = self.value(at, byte, depth, path)?;
            (at, byte) = self.token(end)?;
            match byte {
                b',' => (at, byte) = self.token(at + 1)?,
                b']' => break,
                _ => return None,
            }
        }
        Some(self.close(slot, at + 1, path))
    }

    fn object(&mut self, start: usize, depth: usize, path: usize) -> Option<usize> {
        let slot = self.index.tape.open(start as u32, Form::Object);
        let opaque = self.opaque.filter(|_| depth <= OPAQUE_LEVELS).map(str::as_bytes);
        let (mut at, mut byte) = self.token(start + 1)?;
        let mut children = 0;
        let mut longest_key = 0;
        let indentation = at - (start + 1);
        while children > 0 || byte != b'}' {
            (byte == b'"').then_some(())?;
            self.count_child(slot, &mut children);
            self.index.tape.push(at as u32, Form::String);
            // One look ahead mostly finds the ends of both the key and its value.
            let known = self.stops.specials_from(at + 1);
            let key = self.string(at, known)?;
            if key.has_escapes {
                self.index.has_escaped_key = true;
            }
            let key_end = key.end as usize;
            let key_bytes = key_end - at + ":".len();
            longest_key = longest_key.max(key_bytes);

            let end = match self.after_colon(key_end)? {
                (value, b'"') => self.string_value(value, known)?,
                (value, first) => {
                    let is_opaque = opaque.is_some_and(|name| name == &self.text[at + 1..key_end - 1]);
                    self.value(value, first, if is_opaque { limits::NESTING } else { depth }, path + key_bytes)?
                }
            };
            (at, byte) = self.token(end)?;
            match byte {
                b',' => (at, byte) = self.token_after(at + 1, indentation)?,
                b'}' => break,
                _ => return None,
            }
        }
        Some(self.close(slot, at + 1, path + longest_key))
    }

    #[inline(always)]
    fn count_child(&mut self, container: u32, children: &mut usize) {
        if children.is_multiple_of(STRIDE) && *children > 0 {
            self.index.milestones.push(Milestone { container, child: self.index.tape.len() });
        }
        *children += 1;
    }

    #[inline(always)]
    fn close(&mut self, slot: u32, end: usize, path: usize) -> usize {
        self.index.tape.close(slot, end as u32);
        self.index.longest_path = self.index.longest_path.max(path);
        end
    }

    /// `serde_json` checks a value of any depth without recursion.
    #[cold]
    fn unindexed(&mut self, start: usize, first: u8) -> Option<usize> {
        let mut values = serde_json::Deserializer::from_slice(&self.text[start..]).into_iter::<serde::de::IgnoredAny>();
        values.next()?.ok()?;
        let slot = self.index.tape.open(start as u32, if first == b'[' { Form::Array } else { Form::Object });
        self.index.too_deep = true;
        Some(self.close(slot, start + values.byte_offset(), 0))
    }
}

#[inline(always)]
fn escape_end(text: &[u8], start: usize) -> Option<usize> {
    match text.get(start + 1..)? {
        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Some(start + r"\n".len()),
        [b'u', rest @ ..] if rest.first_chunk::<4>()?.iter().all(u8::is_ascii_hexdigit) => {
            Some(start + r"\u0000".len())
        }
        _ => None,
    }
}

/// The end of the digits that start at `start`. `None` if there are none.
#[inline(always)]
fn digits_end(text: &[u8], start: usize) -> Option<usize> {
    let count = text.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then_some(start + count)
}

#[inline(always)]
fn number_end(text: &[u8], start: usize) -> Option<usize> {
    let mut at = start + usize::from(text.get(start) == Some(&b'-'));
    at = if *text.get(at)? == b'0' { at + 1 } else { digits_end(text, at)? };
    if text.get(at) == Some(&b'.') {
        at = digits_end(text, at + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(at) {
        at = digits_end(text, at + 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;
    use serde_json::Value;

    use crate::json::Document;

    #[test]
    fn it_accepts_exactly_what_serde_json_does_and_finds_the_same_values() {
        const VALID: &str = "{\"a\\u00e9\\n\" :\t[-0.5e+3, 10 ,true,false,null,\"a longer string, \\\"é\\\" \\/ and more\",[ ],{ }],\r\n            \"\":{\"b\":[[0]]}} ";
        const BYTES: &[u8] = b"{}[]\",:\\ \n\t\x00\x1f\x0b\x7f!#019.-+eEutn/a";
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..40_000 {
            let mut text = VALID.to_owned();
            for _ in 0..random.usize(1..3) {
                let start = text.floor_char_boundary(random.usize(..text.len()));
                let end = text.floor_char_boundary(start + random.usize(..3));
                let new: String =
                    (0..random.usize(..2)).map(|_| char::from(BYTES[random.usize(..BYTES.len())])).collect();
                text.replace_range(start..end, &new);
            }
            let document = Document::parse(text.as_str());
            assert_eq!(document.is_some(), serde_json::from_str::<IgnoredAny>(&text).is_ok(), "{text:?}");
            if let (Some(document), Ok(expected)) = (document, serde_json::from_str::<Value>(&text)) {
                assert_eq!(document.root().to_value(), expected, "{text:?}");
                assert_eq!(document.minified_bytes(), document.root().minified().len(), "{text:?}");
                accepted += 1;
            }
        }
        assert!(accepted > 5_000, "{accepted}");
    }

    #[test]
    fn a_string_ends_at_any_place_in_a_block() {
        for length in 0..140 {
            let plain = "!".repeat(length);
            assert!(Document::parse(format!("\"{plain}\"")).is_some());
            for bad in ["\"", "\"\x1f\"", "\"\\x\"", "\"\\u12\"", "\"\\"] {
                assert!(Document::parse(format!("\"{plain}{}", &bad[1..])).is_none(), "{length} {bad}");
            }
        }
    }
}

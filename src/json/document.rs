//! Indexes JSON text in one pass of `jiter`.

use std::cell::Cell;

use jiter::{Jiter, JiterErrorType, JiterResult, JsonErrorType, Peek};

use super::{
    Node,
    string::without_lone_surrogates,
    tape::{Form, LONGEST_TEXT, Tape},
};
use crate::{Text, limits};

/// Every this many children, a container gets a [`Milestone`].
pub(super) const STRIDE: usize = 64;

thread_local! {
    static SLOTS: Cell<Vec<u32>> = Cell::default();
}

/// Valid JSON text and the positions of its values.
#[derive(Debug)]
pub(crate) struct Document {
    pub(super) text: Text,
    pub(super) index: Index,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    pub(super) tape: Tape,
    /// Sorted, so that the length of a long container, or its nth child, takes a binary search.
    pub(super) milestones: Vec<Milestone>,
    longest_path: usize,
    /// The length of the text without the white space between its tokens.
    minified_bytes: usize,
    too_deep: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Milestone {
    pub(super) container: u32,
    pub(super) child: u32,
}

impl Document {
    /// Returns `None` unless all of `text` is one JSON value. A byte order mark is skipped.
    pub(crate) fn parse(text: impl Into<Text>) -> Option<Self> {
        Self::parse_around(text, None)
    }

    /// As [`parse`](Self::parse), but a member with the `opaque` key, in the outer three levels, is treated as
    /// [too deep](Self::is_too_deep).
    pub(crate) fn parse_around(text: impl Into<Text>, opaque: Option<&str>) -> Option<Self> {
        let text = text.into().without_bom();
        (text.len() <= LONGEST_TEXT).then_some(())?;
        let index = match Index::build(text.as_bytes(), opaque) {
            Ok(index) => index,
            // JavaScript emits these when it slices a string. The repaired copy has the same offsets.
            Err(error) if is_lone_surrogate(&error.error_type) => {
                Index::build(without_lone_surrogates(&text).as_bytes(), opaque).ok()?
            }
            Err(_) => return None,
        };
        Some(Self { text, index })
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    /// The value whose [`Node::slot`] this is. It is never a key.
    #[inline]
    pub(crate) fn node(&self, slot: usize) -> Node<'_> {
        Node::new(self, slot as u32)
    }

    pub(crate) fn text(&self) -> &Text {
        &self.text
    }

    /// Whether containers nest beyond [`limits::NESTING`]. Those are not indexed: they look empty, and only
    /// [`Node::raw`] has their content. In return, recursion over any document is safe.
    pub(crate) fn is_too_deep(&self) -> bool {
        self.index.too_deep
    }

    /// A bound on the bytes that the keys and brackets around any one value take, with that value if it is a number.
    pub(crate) fn longest_path(&self) -> usize {
        self.index.longest_path
    }

    pub(crate) fn minified_bytes(&self) -> usize {
        self.index.minified_bytes
    }

    #[inline]
    pub(super) fn is_minified(&self) -> bool {
        self.index.minified_bytes == self.text.len()
    }

    pub(crate) fn slots(&self) -> usize {
        self.index.tape.len() as usize
    }

    /// The memory that the index takes beside the text.
    pub(crate) fn index_bytes(&self) -> usize {
        self.index.tape.bytes() + size_of_val(&*self.index.milestones)
    }
}

fn is_lone_surrogate(error: &JiterErrorType) -> bool {
    use JsonErrorType::{LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape};
    matches!(error, JiterErrorType::JsonError(LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape))
}

impl Index {
    fn build(text: &[u8], opaque: Option<&str>) -> JiterResult<Self> {
        // Most documents have a slot for every six to twelve bytes. Room that is never written costs nothing.
        let mut slots = SLOTS.take();
        slots.clear();
        slots.reserve(text.len() / 4);
        let index = Self { tape: Tape::new(slots), ..Self::default() };
        let mut scan = Scan { jiter: Jiter::new(text), text, opaque, origin: 0, index };
        let first = scan.jiter.peek()?;
        scan.index.minified_bytes = scan.value(first, 0, 0)?;
        scan.jiter.finish()?;
        scan.index.milestones.sort_unstable();
        let slots = &mut scan.index.tape.slots;
        if slots.capacity() * size_of::<u32>() <= limits::SCRATCH_BYTES {
            SLOTS.set(std::mem::replace(slots, slots.clone()));
        }
        slots.shrink_to_fit();
        Ok(scan.index)
    }
}

struct Scan<'a> {
    jiter: Jiter<'a>,
    text: &'a [u8],
    opaque: Option<&'a str>,
    /// Where `jiter`'s own input starts in `text`.
    origin: usize,
    index: Index,
}

impl Scan<'_> {
    fn offset(&self) -> u32 {
        (self.origin + self.jiter.current_index()) as u32
    }

    /// Indexes one value and returns its minified length.
    #[inline(always)]
    fn value(&mut self, first: Peek, depth: usize, path: usize) -> JiterResult<usize> {
        let start = self.offset();
        match first {
            Peek::Array | Peek::Object => return self.container(first, depth + 1, path + "[]".len()),
            Peek::String => {
                self.jiter.known_bytes()?;
                self.index.tape.push_string(start, self.offset());
                return Ok((self.offset() - start) as usize);
            }
            Peek::Null => self.jiter.known_null()?,
            Peek::True | Peek::False => drop(self.jiter.known_bool(first)?),
            _ => drop(self.jiter.known_number_bytes(first)?),
        }
        self.index.tape.push(start);
        let length = (self.offset() - start) as usize;
        self.index.longest_path = self.index.longest_path.max(path + length);
        Ok(length)
    }

    fn container(&mut self, first: Peek, depth: usize, path: usize) -> JiterResult<usize> {
        let slot = self.index.tape.open(self.offset(), if first == Peek::Array { Form::Array } else { Form::Object });
        let mut children = 0;
        let mut bytes = 0;
        let mut longest_key = 0;
        if depth > limits::NESTING {
            self.skip_unindexed()?;
        } else if first == Peek::Array {
            let mut next = self.jiter.known_array()?;
            while let Some(first) = next {
                self.count_child(slot, &mut children);
                bytes += self.value(first, depth, path)?;
                next = self.jiter.array_step()?;
            }
        } else {
            let opaque = self.opaque.filter(|_| depth <= 3).map(str::as_bytes);
            let base = self.text.as_ptr().addr();
            let span = |key: &[u8]| (key.as_ptr().addr() - base - 1, key.len() + 2);
            let mut next = self.jiter.next_object_bytes()?.map(span);
            while let Some((start, length)) = next {
                self.count_child(slot, &mut children);
                self.index.tape.push(start as u32);
                let first = self.jiter.peek()?;
                let key = length + ":".len();
                longest_key = longest_key.max(key);
                let is_opaque = opaque.is_some_and(|name| name == &self.text[start + 1..start + length - 1]);
                bytes += key + self.value(first, if is_opaque { limits::NESTING } else { depth }, path + key)?;
                next = self.jiter.next_key_bytes()?.map(span);
            }
        }
        self.index.tape.close(slot, self.offset());
        self.index.longest_path = self.index.longest_path.max(path + longest_key);
        Ok(bytes + children.saturating_sub(1) + "[]".len())
    }

    #[inline(always)]
    fn count_child(&mut self, container: u32, children: &mut usize) {
        if children.is_multiple_of(STRIDE) && *children > 0 {
            let milestone = Milestone { container, child: self.index.tape.len() };
            self.index.milestones.push(milestone);
        }
        *children += 1;
    }

    /// `jiter` has a nesting limit of its own, and `serde_json`'s skipper has none.
    #[cold]
    fn skip_unindexed(&mut self) -> JiterResult<()> {
        let start = self.offset() as usize;
        let mut values = serde_json::Deserializer::from_slice(&self.text[start..]).into_iter::<serde::de::IgnoredAny>();
        if !matches!(values.next(), Some(Ok(_))) {
            // What is broken for one parser is broken for the other, which reports it in the type that we need.
            return self.jiter.next_skip();
        }
        self.origin = start + values.byte_offset();
        self.jiter = Jiter::new(&self.text[self.origin..]);
        self.index.too_deep = true;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_whole_value_is_json() {
        for text in ["", "{", "[1,]", "{} {}", "{'a':1}", "NaN", "01", "\"\n\"", "[1]x", "{\"a\"}"] {
            assert!(Document::parse(text).is_none(), "{text:?}");
        }
        for text in ["0", " [ ] ", "\u{feff}{}", "1E400", r#"{"\udc00":"\ud83d"}"#, r#""\ud83d\u0041""#] {
            assert!(Document::parse(text).is_some(), "{text:?}");
        }
    }

    #[test]
    fn the_index_of_tiny_values_is_at_most_three_times_the_text() {
        for row in ["0", r#""""#, "[]", "[1,2]", r#"{"a":1}"#, r#"{"a":{}}"#] {
            let document = Document::parse(format!("[{}]", [row; 20_000].join(","))).unwrap();
            assert!(document.index_bytes() < 3 * document.text().len(), "{row}");
        }
    }

    #[test]
    fn spans_are_exact_on_both_sides_of_the_largest_packed_extent() {
        for length in 32_760..32_775 {
            let list = format!("[{}{}0]", "0,".repeat((length - 3) / 2), " ".repeat((length - 3) % 2));
            let document = Document::parse(format!("{{\"a\\\"\" \n:\t{list},\"\":\"x\"}}")).unwrap();
            let spans: Vec<_> = document.root().members().flat_map(|(key, value)| [key.raw(), value.raw()]).collect();
            assert_eq!(spans, [r#""a\"""#, &list, r#""""#, r#""x""#]);
        }
    }

    #[test]
    fn an_opaque_member_is_checked_but_not_indexed() {
        let parse = |json: &str| Document::parse_around(json, Some("a"));
        let document = parse(r#"{"r":{"a":[1,"\ud83d"],"b":[{"a":[2]}]}}"#).unwrap();
        let [a, b] = ["a", "b"].map(|key| document.root().get("r").unwrap().get(key).unwrap());
        assert_eq!((a.raw(), a.len(), b.minified()), (r#"[1,"\ud83d"]"#, 0, r#"[{"a":[2]}]"#.to_owned()));
        assert!(parse(r#"{"a":[1,]}"#).is_none());
    }

    #[test]
    fn very_deep_values_are_checked_but_not_indexed() {
        let deep = "[".repeat(50_000) + &"]".repeat(50_000);
        let document = Document::parse(format!(r#"{{"deep":{deep},"after":"x"}}"#)).unwrap();
        assert!(document.is_too_deep());
        assert_eq!(document.root().get("deep").unwrap().raw(), deep);
        assert_eq!(document.root().get("after").unwrap().raw(), r#""x""#);
        assert!(Document::parse(&deep[..deep.len() - 1]).is_none());
    }
}

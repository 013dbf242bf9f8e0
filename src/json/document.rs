//! JSON text with an index of its values.

use super::{
    Node, scan,
    tape::{LONGEST_TEXT, Tape},
};
use crate::Text;

/// Every this many children, a container gets a [`Milestone`].
pub(super) const STRIDE: usize = 64;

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
    pub(super) longest_path: usize,
    /// The length of the text without the white space between its tokens.
    pub(super) minified_bytes: usize,
    pub(super) too_deep: bool,
    /// Hardly any document has one, so the others are spared the search for escapes in their keys.
    pub(super) has_escaped_key: bool,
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
        let index = scan::index(text.as_bytes(), opaque)?;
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

    /// Whether containers nest beyond [`NESTING`](crate::limits::NESTING). Those are not indexed: they look empty, and only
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

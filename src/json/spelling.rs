//! A value apart from the way it is spelled.

use serde_json::Value;

use super::{Child, Kind, Node};

impl<'a> Node<'a> {
    /// Whether both mean the same, whatever their spacing, escapes, number spelling and key order.
    pub(crate) fn same_value(self, other: Node<'_>) -> bool {
        if self.raw() == other.raw() {
            return true;
        }
        match (self.kind(), other.kind()) {
            (Kind::String, Kind::String) => self.as_str() == other.as_str(),
            (Kind::Number, Kind::Number) => match (self.raw().parse::<i128>(), other.raw().parse::<i128>()) {
                (Ok(left), Ok(right)) => left == right,
                _ => self.raw().parse::<f64>() == other.raw().parse::<f64>(),
            },
            (Kind::Array, Kind::Array) => {
                self.len() == other.len() && self.values().zip(other.values()).all(|(a, b)| a.same_value(b))
            }
            (Kind::Object, Kind::Object) if self.len() == other.len() => {
                let same = |(a, b): ((Node, Node), (Node, Node))| a.0.same_value(b.0) && a.1.same_value(b.1);
                if self.members().zip(other.members()).all(|(a, b)| a.0.raw() == b.0.raw()) {
                    self.members().zip(other.members()).all(same)
                } else {
                    self.sorted_members().into_iter().zip(other.sorted_members()).all(same)
                }
            }
            _ => false,
        }
    }

    /// Whether it is spelled as these bytes.
    #[inline(always)]
    pub(crate) fn is_spelled(self, spelling: &[u8]) -> bool {
        same_bytes(self.spelling(), spelling)
    }

    fn sorted_members(self) -> Vec<(Node<'a>, Node<'a>)> {
        let mut members: Vec<_> = self.members().collect();
        members.sort_by_cached_key(|(key, _)| key.as_str());
        members
    }

    /// Appends the value without the white space between its tokens.
    #[inline(always)]
    pub(crate) fn push_minified(self, out: &mut String) {
        match self.brackets().filter(|_| !self.is_minified()) {
            Some(brackets) => self.push_children(brackets, out),
            None => self.push_raw(out),
        }
    }

    /// Appends the value as it is spelled.
    #[inline(always)]
    pub(crate) fn push_raw(self, out: &mut String) {
        /// Copying a fixed length and taking the excess back is faster than copying the exact one.
        const SHORT: usize = 32;
        let span = self.span();
        let end = out.len() + span.len();
        match self.document.text.get(span.start..span.start + SHORT).filter(|_| span.len() <= SHORT) {
            Some(ahead) => {
                out.push_str(ahead);
                out.truncate(end);
            }
            None => out.push_str(&self.document.text[span]),
        }
    }

    fn push_children(self, (open, close): (char, char), out: &mut String) {
        out.push(open);
        for (position, Child { key, value }) in self.entries().enumerate() {
            if position > 0 {
                out.push(',');
            }
            if let Some(key) = key {
                key.push_raw(out);
                out.push(':');
            }
            value.push_minified(out);
        }
        out.push(close);
    }

    /// Whether the whole document has no white space between its tokens.
    #[inline]
    pub(crate) fn is_minified(self) -> bool {
        self.document.is_minified()
    }

    pub(crate) fn minified(self) -> String {
        let mut out = String::new();
        self.push_minified(&mut out);
        out
    }

    /// A copy for reading, never for passing on: it respells numbers and may sort keys.
    pub(crate) fn to_value(self) -> Value {
        let text = |node: Node| node.as_str().unwrap_or_default().into_owned();
        match self.kind() {
            Kind::String => text(self).into(),
            Kind::Array => self.values().map(Node::to_value).collect(),
            Kind::Object => self.members().map(|(key, value)| (text(key), value.to_value())).collect(),
            Kind::Null | Kind::Bool | Kind::Number => self.raw().parse().unwrap_or_default(),
        }
    }
}

/// The same as `left == right`. That is a call into the C library, which takes longer than comparing a few words does.
#[inline(always)]
pub(crate) fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    /// The first and the last `N` bytes are all there is of up to twice as many.
    #[inline(always)]
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk()) & (left.last_chunk::<N>() == right.last_chunk())
    }
    left.len() == right.len()
        && match left.len() {
            8..=16 => same_ends::<8>(left, right),
            4..8 => same_ends::<4>(left, right),
            2..4 => same_ends::<2>(left, right),
            1 => same_ends::<1>(left, right),
            17..=32 => same_ends::<16>(left, right),
            _ => left == right,
        }
}

#[cfg(test)]
mod tests {
    use super::same_bytes;
    use crate::json::Document;

    fn parse(text: &str) -> Document {
        Document::parse(text).unwrap()
    }

    #[test]
    fn bytes_differ_at_any_place_of_any_length() {
        let bytes = [b'a'; 40];
        for length in 0..bytes.len() {
            assert!(same_bytes(&bytes[..length], &bytes[1..=length]) && !same_bytes(&bytes[..length], &bytes));
            for place in 0..length {
                let mut other = bytes;
                other[place] = b'b';
                assert!(!same_bytes(&bytes[..length], &other[..length]), "{place} of {length}");
            }
        }
    }

    #[test]
    fn minifying_keeps_spelling_order_and_duplicates() {
        let document = parse("{ \"z\" : 1.10,\n \"a\": [ 1E400, -0, \" \\ud83d\", { } ], \"z\": false }");
        assert_eq!(document.root().minified(), r#"{"z":1.10,"a":[1E400,-0," \ud83d",{}],"z":false}"#);
        assert_eq!(document.root().get("z").unwrap().raw(), "false");
    }

    #[test]
    fn sameness_ignores_only_spelling() {
        let same = |a, b| parse(a).root().same_value(parse(b).root());
        assert!(same(r#"{"a":1.0,"b":["\u00e9"]}"#, r#"{ "b": ["é"], "a": 1 }"#));
        assert!(!same("9007199254740993", "9007199254740992"));
        assert!(!same("[1,2]", "[2,1]") && !same(r#"{"a":1}"#, r#"{"b":1}"#) && !same("[]", "{}"));
    }
}

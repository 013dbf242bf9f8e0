//! One value of a document.

use std::{borrow::Cow, fmt, ops::Range};

use serde_json::Value;

use super::{
    Document,
    document::{Milestone, STRIDE},
    string,
    tape::{Form, Tape},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// A value, or the key of a member.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document,
    slot: u32,
    form: Form,
}

/// A node without its document.
#[derive(Clone, Copy)]
#[repr(Rust, packed)]
pub(super) struct Handle {
    slot: u32,
    form: Form,
}

impl Handle {
    #[inline]
    pub(super) fn node(self, document: &Document) -> Node<'_> {
        Node { document, slot: self.slot, form: self.form }
    }
}

/// An element of an array, or a member of an object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    pub(crate) key: Option<Node<'a>>,
    pub(crate) value: Node<'a>,
}

impl Entry<'_> {
    pub(crate) fn start(&self) -> usize {
        self.key.unwrap_or(self.value).start()
    }
}

impl<'a> Node<'a> {
    #[inline]
    pub(super) fn new(document: &'a Document, slot: u32) -> Self {
        Self { document, slot, form: document.index.tape.head(slot).form }
    }

    pub(crate) fn document(self) -> &'a Document {
        self.document
    }

    pub(super) fn handle(self) -> Handle {
        Handle { slot: self.slot, form: self.form }
    }

    #[inline(always)]
    fn tape(self) -> &'a Tape {
        &self.document.index.tape
    }

    /// The document's text from this node on.
    #[inline(always)]
    fn onward(self) -> &'a [u8] {
        &self.document.text.as_bytes()[self.start()..]
    }

    #[inline]
    fn is_string(self) -> bool {
        matches!(self.form, Form::String | Form::Key)
    }

    #[inline]
    pub(crate) fn kind(self) -> Kind {
        match self.form {
            Form::String | Form::Key => Kind::String,
            Form::Object => Kind::Object,
            Form::Array => Kind::Array,
            Form::Bare => match self.onward().first() {
                Some(b'n') => Kind::Null,
                Some(b't' | b'f') => Kind::Bool,
                _ => Kind::Number,
            },
        }
    }

    #[inline]
    pub(crate) fn is_container(self) -> bool {
        matches!(self.form, Form::Array | Form::Object)
    }

    /// A number below [`Document::slots`] that no other node has, for tables that hold something for each node.
    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.slot as usize
    }

    /// The slots of everything inside this node.
    #[inline]
    pub(crate) fn inner_slots(self) -> Range<usize> {
        self.slot() + 1..self.next_slot() as usize
    }

    /// The offset in the document's text. It also identifies the node.
    #[inline]
    pub(crate) fn start(self) -> usize {
        self.tape().head(self.slot).start as usize
    }

    #[inline(always)]
    pub(crate) fn span(self) -> Range<usize> {
        let start = self.start();
        let end = match self.form {
            Form::String => self.tape().end(self.slot) as usize,
            Form::Key => key_end(&self.document.text.as_bytes()[..self.tape().head(self.slot + 1).start as usize]),
            Form::Array | Form::Object => start + self.tape().extent(self.slot).bytes as usize,
            Form::Bare => start + bare_length(self.onward()),
        };
        start..end
    }

    /// The value as it is spelled in the document.
    #[inline]
    pub(crate) fn raw(self) -> &'a str {
        &self.document.text[self.span()]
    }

    /// As [`raw`](Self::raw), but without the quotes of a string. Escapes stay as they are.
    #[inline]
    pub(crate) fn unquoted(self) -> &'a str {
        let Range { start, end } = self.span();
        let quote = usize::from(self.is_string());
        &self.document.text[start + quote..end - quote]
    }

    /// The text of a string, where a lone surrogate becomes U+FFFD.
    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        self.is_string().then(|| string::unescaped(self.raw()))
    }

    /// The text of a string or the spelling of a number: the two forms that an id takes.
    pub(crate) fn as_id(self) -> Option<Cow<'a, str>> {
        self.as_str().or_else(|| (self.kind() == Kind::Number).then(|| self.raw().into()))
    }

    /// Whether this is the value `null`, `""`, `[]` or `{}`.
    #[inline(always)]
    pub(crate) fn is_blank(self) -> bool {
        match self.form {
            Form::Bare => self.onward().first() == Some(&b'n'),
            Form::String => self.span().len() == 2,
            Form::Array | Form::Object => self.next_slot() == self.slot + 2,
            Form::Key => false,
        }
    }

    #[inline(always)]
    fn next_slot(self) -> u32 {
        match self.form {
            Form::Bare | Form::Key => self.slot + 1,
            Form::String => self.slot + 2,
            Form::Array | Form::Object => self.slot + self.tape().extent(self.slot).slots,
        }
    }

    /// The children in order. A scalar has none.
    #[inline]
    pub(crate) fn entries(self) -> Entries<'a> {
        Entries { document: self.document, slots: self.slot + 2..self.next_slot(), keyed: self.form == Form::Object }
    }

    /// The elements of an array, or the values of an object.
    #[inline]
    pub(crate) fn values(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.entries().map(|entry| entry.value)
    }

    /// The keys and values of an object. Anything else has none.
    #[inline]
    pub(crate) fn members(self) -> Members<'a> {
        Members(self.entries())
    }

    /// The value of a member. Among duplicates the last wins, as it does in JavaScript.
    pub(crate) fn get(self, name: &str) -> Option<Node<'a>> {
        self.members().fold(None, |found, (key, value)| if key.is_text(name) { Some(value) } else { found })
    }

    /// Whether this is spelled as the JSON string `literal`. It need not find the end of a key.
    #[inline]
    pub(crate) fn is_literal(self, literal: &str) -> bool {
        self.onward().starts_with(literal.as_bytes())
    }

    /// Whether this is a string with that text.
    #[inline]
    pub(crate) fn is_text(self, text: &str) -> bool {
        // Up to its first escape, a string is spelled as it reads.
        let (spelled, bytes) = (&self.onward()[1..], text.as_bytes());
        let alike = spelled.iter().zip(bytes).take_while(|(own, other)| own == other && !b"\\\"".contains(own)).count();
        self.is_string()
            && match spelled.get(alike) {
                Some(b'\\') => self.as_str().is_some_and(|own| own == text),
                next => next == Some(&b'"') && alike == bytes.len(),
            }
    }

    /// Whether `test` holds for any string or key in this value.
    pub(crate) fn has_string(self, test: &impl Fn(&str) -> bool) -> bool {
        self.as_str().is_some_and(|text| test(&text))
            || self
                .entries()
                .any(|entry| entry.key.is_some_and(|key| key.has_string(test)) || entry.value.has_string(test))
    }

    fn milestones(self) -> &'a [Milestone] {
        let all = &self.document.index.milestones;
        let own = &all[all.partition_point(|milestone| milestone.container < self.slot)..];
        &own[..own.partition_point(|milestone| milestone.container == self.slot)]
    }

    /// The entries from the `passed`th milestone on, with their positions.
    fn entries_after(self, passed: usize) -> impl Iterator<Item = (usize, Entry<'a>)> + Clone {
        let mut entries = self.entries();
        if let Some(milestone) = self.milestones()[..passed].last() {
            entries.slots.start = milestone.child;
        }
        (passed * STRIDE..).zip(entries)
    }

    /// The number of children, in logarithmic time.
    pub(crate) fn len(self) -> usize {
        self.entries_after(self.milestones().len()).last().map_or(0, |(position, _)| position + 1)
    }

    /// The entries from position `first` on, found in logarithmic time.
    pub(crate) fn entries_from(self, first: usize) -> impl Iterator<Item = Entry<'a>> + Clone {
        let passed = self.milestones().len().min(first / STRIDE);
        self.entries_after(passed).skip(first - passed * STRIDE).map(|(_, entry)| entry)
    }

    /// The entries that end after `offset`, with their positions, found in logarithmic time.
    pub(crate) fn entries_past(self, offset: usize) -> impl Iterator<Item = (usize, Entry<'a>)> + Clone {
        let passed =
            self.milestones().partition_point(|milestone| self.tape().head(milestone.child).start as usize <= offset);
        self.entries_after(passed).skip_while(move |(_, entry)| entry.value.span().end <= offset)
    }

    /// The steps from this node down to the innermost entry that holds `offset`.
    pub(crate) fn steps_to(self, offset: usize) -> impl Iterator<Item = (usize, Entry<'a>)> {
        let step = move |node: Node<'a>| node.entries_past(offset).next().filter(|(_, entry)| entry.start() <= offset);
        std::iter::successors(step(self), move |(_, entry)| step(entry.value))
    }

    /// The JSONPath from this node to the value that starts at `offset`.
    pub(crate) fn path_to(self, offset: usize) -> String {
        self.steps_to(offset).fold("$".to_owned(), |path, (position, entry)| match entry.key {
            Some(key) => path + &string::path_segment(&key.as_str().unwrap_or_default()),
            None => format!("{path}[{position}]"),
        })
    }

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

    fn sorted_members(self) -> Vec<(Node<'a>, Node<'a>)> {
        let mut members: Vec<_> = self.members().collect();
        members.sort_by_cached_key(|(key, _)| key.as_str());
        members
    }

    /// Appends the value without the white space between its tokens.
    pub(crate) fn push_minified(self, out: &mut String) {
        let Some((open, close)) = self.brackets().filter(|_| !self.is_minified()) else {
            return out.push_str(self.raw());
        };
        out.push(open);
        for (position, Entry { key, value }) in self.entries().enumerate() {
            if position > 0 {
                out.push(',');
            }
            if let Some(key) = key {
                out.push_str(key.raw());
                out.push(':');
            }
            if value.is_container() { value.push_minified(out) } else { out.push_str(value.raw()) }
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

    #[inline]
    pub(crate) fn brackets(self) -> Option<(char, char)> {
        match self.form {
            Form::Array => Some(('[', ']')),
            Form::Object => Some(('{', '}')),
            _ => None,
        }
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

/// Only a colon and white space stand between a key's closing quote and its value.
#[inline]
fn key_end(before_value: &[u8]) -> usize {
    before_value.iter().rposition(|byte| *byte == b'"').map_or(0, |quote| quote + 1)
}

/// The length of the number, `true`, `false` or `null` that starts `text`.
fn bare_length(text: &[u8]) -> usize {
    match text.first() {
        Some(b'n' | b't') => 4,
        Some(b'f') => 5,
        _ => text.iter().position(|byte| matches!(byte, b',' | b']' | b'}' | ..=b' ')).unwrap_or(text.len()),
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.raw())
    }
}

#[derive(Clone)]
pub(crate) struct Entries<'a> {
    document: &'a Document,
    slots: Range<u32>,
    keyed: bool,
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        if self.slots.is_empty() {
            return None;
        }
        let (document, slot) = (self.document, self.slots.start);
        let key = self.keyed.then_some(Node { document, slot, form: Form::Key });
        let value = Node::new(document, slot + u32::from(self.keyed));
        self.slots.start = value.next_slot();
        Some(Entry { key, value })
    }
}

#[derive(Clone)]
pub(crate) struct Members<'a>(Entries<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (Node<'a>, Node<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Entry { key, value } = self.0.next()?;
        Some((key?, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Document {
        Document::parse(text).unwrap()
    }

    #[test]
    fn minifying_keeps_spelling_order_and_duplicates() {
        let document = parse("{ \"z\" : 1.10,\n \"a\": [ 1E400, -0, \" \\ud83d\", { } ], \"z\": false }");
        assert_eq!(document.root().minified(), r#"{"z":1.10,"a":[1E400,-0," \ud83d",{}],"z":false}"#);
        assert_eq!(document.root().get("z").unwrap().raw(), "false");
    }

    #[test]
    fn long_containers_are_entered_anywhere() {
        for length in [0, 1, STRIDE - 1, STRIDE, STRIDE + 1, 3 * STRIDE, 1000] {
            let rows: Vec<_> = (0..length).map(|n| serde_json::json!({"a b": [n]})).collect();
            let document = parse(&serde_json::to_string_pretty(&rows).unwrap());
            let root = document.root();
            assert_eq!(root.len(), length);
            assert!(root.entries_from(length).next().is_none());
            for (position, row) in root.values().enumerate() {
                assert_eq!(root.entries_from(position).next().unwrap().value.start(), row.start());
                let number = row.get("a b").unwrap().values().next().unwrap();
                assert_eq!(root.path_to(number.start()), format!("$[{position}]['a b'][0]"));
            }
        }
    }

    #[test]
    fn text_is_compared_as_it_reads() {
        let is = |json, text| parse(json).root().is_text(text);
        assert!(is(r#""""#, "") && is(r#""ab""#, "ab") && is(r#""a\u0062""#, "ab") && is(r#""\"\n""#, "\"\n"));
        assert!(!is(r#""ab""#, "a") && !is(r#""a""#, "ab") && !is(r#""a\n""#, r"a\n") && !is("1", "1"));
        assert!(!parse(r#"["a","b"]"#).root().values().any(|item| item.is_text(r#"a","b"#)));
    }

    #[test]
    fn sameness_ignores_only_spelling() {
        let same = |a, b| parse(a).root().same_value(parse(b).root());
        assert!(same(r#"{"a":1.0,"b":["\u00e9"]}"#, r#"{ "b": ["é"], "a": 1 }"#));
        assert!(!same("9007199254740993", "9007199254740992"));
        assert!(!same("[1,2]", "[2,1]") && !same(r#"{"a":1}"#, r#"{"b":1}"#) && !same("[]", "{}"));
    }
}

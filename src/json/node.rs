//! One value of a document.

use std::{borrow::Cow, fmt, ops::Range};

use super::{
    Document, same_bytes, string,
    tape::{Form, Head, Tape},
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
    pub(super) document: &'a Document,
    /// From the lowest bit on: its [`Head`], whether it is a key, and its slot. As one number, it stays in a register.
    place: u64,
}

const KEY_BIT: u64 = 1 << u32::BITS;
const SLOT_SHIFT: u32 = u32::BITS + 1;

impl<'a> Node<'a> {
    /// The value at `slot`.
    #[inline(always)]
    pub(super) fn new(document: &'a Document, slot: u32) -> Self {
        Self { document, place: u64::from(slot) << SLOT_SHIFT | u64::from(document.index.tape.head(slot).0) }
    }

    /// The key at `slot`.
    #[inline(always)]
    pub(super) fn key(document: &'a Document, slot: u32) -> Self {
        Self { document, place: Self::new(document, slot).place | KEY_BIT }
    }

    #[inline(always)]
    pub(super) fn is_key(self) -> bool {
        self.place & KEY_BIT != 0
    }

    #[inline(always)]
    pub(super) fn form(self) -> Form {
        Head(self.place as u32).form()
    }

    #[inline(always)]
    pub(super) fn own_slot(self) -> u32 {
        (self.place >> SLOT_SHIFT) as u32
    }

    pub(crate) fn document(self) -> &'a Document {
        self.document
    }

    #[inline(always)]
    pub(super) fn tape(self) -> &'a Tape {
        &self.document.index.tape
    }

    /// The document's text from this node on.
    #[inline(always)]
    fn onward(self) -> &'a [u8] {
        &self.document.text.as_bytes()[self.start()..]
    }

    #[inline]
    fn is_string(self) -> bool {
        self.form() == Form::String
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> Kind {
        match self.form() {
            Form::String => Kind::String,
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
        matches!(self.form(), Form::Array | Form::Object)
    }

    /// A number below [`Document::slots`] that no other node has, for tables that hold something for each node.
    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.own_slot() as usize
    }

    /// The slots of everything inside this node.
    #[inline]
    pub(crate) fn inner_slots(self) -> Range<usize> {
        self.slot() + 1..self.next_slot() as usize
    }

    /// The offset in the document's text. It also identifies the node.
    #[inline]
    pub(crate) fn start(self) -> usize {
        Head(self.place as u32).start()
    }

    #[inline(always)]
    pub(crate) fn span(self) -> Range<usize> {
        let start = self.start();
        let end = match self.form() {
            Form::String if self.is_key() => {
                key_end(&self.document.text.as_bytes()[..self.tape().head(self.own_slot() + 1).start()])
            }
            Form::String => self.tape().end(self.own_slot()).end as usize,
            Form::Array | Form::Object => start + self.tape().extent(self.own_slot()).bytes as usize,
            Form::Bare => start + bare_length(self.onward()),
        };
        start..end
    }

    /// The value as it is spelled in the document.
    #[inline(always)]
    pub(crate) fn raw(self) -> &'a str {
        &self.document.text[self.span()]
    }

    /// As [`raw`](Self::raw), for comparing and hashing. Slicing bytes takes fewer checks than slicing text.
    #[inline(always)]
    pub(crate) fn spelling(self) -> &'a [u8] {
        &self.document.text.as_bytes()[self.span()]
    }

    /// Whether this is a string with a backslash in its spelling.
    #[inline(always)]
    pub(crate) fn has_escapes(self) -> bool {
        match self.form() {
            Form::String if self.is_key() => self.document.index.has_escaped_key && self.spelling().contains(&b'\\'),
            Form::String => self.tape().end(self.own_slot()).has_escapes,
            Form::Bare | Form::Array | Form::Object => false,
        }
    }

    /// As [`raw`](Self::raw), but without the quotes of a string. Escapes stay as they are.
    #[inline(always)]
    pub(crate) fn unquoted(self) -> &'a str {
        let Range { start, end } = self.span();
        let quote = usize::from(self.is_string());
        &self.document.text[start + quote..end - quote]
    }

    /// The text of a string, where a lone surrogate becomes U+FFFD.
    #[inline]
    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        self.is_string()
            .then(|| if self.has_escapes() { string::unescaped(self.raw()) } else { self.unquoted().into() })
    }

    /// The text of a string or the spelling of a number: the two forms that an id takes.
    pub(crate) fn as_id(self) -> Option<Cow<'a, str>> {
        self.as_str().or_else(|| (self.kind() == Kind::Number).then(|| self.raw().into()))
    }

    /// Whether this is the value `null`, `""`, `[]` or `{}`.
    #[inline(always)]
    pub(crate) fn is_blank(self) -> bool {
        match self.form() {
            Form::Bare => self.onward().first() == Some(&b'n'),
            Form::String => self.onward().get(1) == Some(&b'"'),
            Form::Array | Form::Object => self.next_slot() == self.own_slot() + 2,
        }
    }

    #[inline(always)]
    pub(super) fn next_slot(self) -> u32 {
        match self.form() {
            Form::Bare => self.own_slot() + 1,
            Form::String => self.own_slot() + 2 - u32::from(self.is_key()),
            Form::Array | Form::Object => self.own_slot() + self.tape().extent(self.own_slot()).slots,
        }
    }

    /// Whether its spelling starts with `literal`, which may be a whole JSON string. It need not find the end of a key.
    #[inline(always)]
    pub(crate) fn is_literal(self, literal: &str) -> bool {
        self.onward().get(..literal.len()).is_some_and(|start| same_bytes(start, literal.as_bytes()))
    }

    /// Whether this is a string with that text.
    #[inline]
    pub(crate) fn is_text(self, text: &str) -> bool {
        // Up to its first escape, a string is spelled as it reads.
        let spelled = &self.onward()[1..];
        let bytes = text.as_bytes();
        let alike = spelled.iter().zip(bytes).take_while(|(own, other)| own == other && !b"\\\"".contains(own)).count();
        self.is_string()
            && match spelled.get(alike) {
                Some(b'\\') => self.as_str().is_some_and(|own| own == text),
                next => next == Some(&b'"') && alike == bytes.len(),
            }
    }

    #[inline]
    pub(crate) fn brackets(self) -> Option<(char, char)> {
        match self.form() {
            Form::Array => Some(('[', ']')),
            Form::Object => Some(('{', '}')),
            _ => None,
        }
    }
}

/// Only a colon and white space stand between a key's closing quote and its value.
#[inline]
fn key_end(before_value: &[u8]) -> usize {
    before_value.iter().rposition(|byte| *byte == b'"').map_or(0, |quote| quote + 1)
}

/// The length of the number, `true`, `false` or `null` that starts `text`.
#[inline]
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_compared_as_it_reads() {
        let is = |json, text| Document::parse(json).unwrap().root().is_text(text);
        assert!(is(r#""""#, "") && is(r#""ab""#, "ab") && is(r#""a\u0062""#, "ab") && is(r#""\"\n""#, "\"\n"));
        assert!(!is(r#""ab""#, "a") && !is(r#""a""#, "ab") && !is(r#""a\n""#, r"a\n") && !is("1", "1"));
        assert!(!Document::parse(r#"["a","b"]"#).unwrap().root().values().any(|item| item.is_text(r#"a","b"#)));
    }
}

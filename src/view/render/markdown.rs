//! Markdown: an object is a list with bullets, an array one with numbers, and alike records are a table.
//!
//! A string stands bare if Markdown would leave it alone and it reads as nothing else. Any other string is its JSON in
//! a code span, and so are lists of plain values and whatever nests in a cell.

use std::{fmt::Write as _, iter::repeat_n};

use super::{
    exact_text, has_byte, reads_as_literal,
    table::{Content, members},
};
use crate::json::{Kind, Node};

/// Models misread wider tables, and cells that hold much.
const MOST_COLUMNS: usize = 12;
const LARGEST_NESTED_CELL: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Spot {
    Value,
    /// Before the colon of a list item.
    Key,
    Cell,
}

pub(super) fn render(page: Node<'_>) -> String {
    let mut writer = Writer(String::with_capacity(page.span().len() * 5 / 4));
    writer.block(Content::Value(page), 0);
    writer.0
}

/// Whether it is written on one line.
fn is_inline(content: Content<'_>) -> bool {
    let Content::Value(node) = content else { return false };
    !node.is_container() || node.is_blank() || node.kind() == Kind::Array && !node.values().any(Node::is_container)
}

/// The first record, if there are several, all small and with the same few keys in the same order.
fn first_of_alike(list: Node<'_>) -> Option<Node<'_>> {
    let first = list.values().next().filter(|first| (1..=MOST_COLUMNS).contains(&first.len()))?;
    let keys = |record| Node::members(record).map(|(key, _)| key.raw());
    let is_alike = |record: Node<'_>| {
        record.kind() == Kind::Object
            && record.members().map(|(key, _)| key.raw()).eq(keys(first))
            && record.values().all(|cell| !cell.is_container() || cell.span().len() <= LARGEST_NESTED_CELL)
    };
    (list.kind() == Kind::Array && list.len() > 1 && list.values().all(is_alike)).then_some(first)
}

fn is_bare(text: &str, spot: Spot) -> bool {
    let bytes = text.as_bytes();
    let is_word = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_alphanumeric);
    let is_inert = |(index, byte): (usize, &u8)| match byte {
        ..b' ' | b'\\' | b'`' | b'*' | b'<' | b'|' | b'~' | 0x7f => false,
        b'_' => is_word(index.wrapping_sub(1)) && is_word(index + 1),
        b']' => !matches!(bytes.get(index + 1), Some(b'(' | b'[')),
        b'&' => !is_word(index + 1) && bytes.get(index + 1) != Some(&b'#') || !ends_entity(&bytes[index + 2..]),
        b':' => spot != Spot::Key,
        _ => true,
    };
    let after_number = text.trim_start_matches(|character: char| character.is_ascii_digit());
    let starts_list =
        after_number.strip_prefix(['.', ')']).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    text.starts_with(|first: char| !first.is_whitespace() && !"\"[{#+->=\u{feff}".contains(first))
        && !text.ends_with(char::is_whitespace)
        && !(starts_list && after_number.len() < text.len())
        && (!has_byte(text, may_be_markup) || bytes.iter().enumerate().all(is_inert))
        && (text.is_ascii() || !text.contains(['\u{85}', '\u{2028}', '\u{2029}']))
        && (spot == Spot::Key || !reads_as_literal(text))
}

/// A quick test that holds for each byte that `is_bare` has to look at, and a few more.
fn may_be_markup(byte: u8) -> bool {
    let is_in = |first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
    (byte < b' ') | (byte == b'&') | (byte == b'*') | is_in(b':', b'<') | is_in(b'\\', b'`') | is_in(b'|', 0x7f)
}

fn ends_entity(rest: &[u8]) -> bool {
    rest.iter().find(|byte| !byte.is_ascii_alphanumeric()) == Some(&b';')
}

struct Writer(String);

impl Writer {
    /// Writes whole lines. The first one is indented already.
    fn block(&mut self, content: Content<'_>, indent: usize) {
        match content {
            Content::Table(table) => self.table(table.columns.values(), table.rows, indent),
            Content::Value(node) if is_inline(content) => {
                self.inline(node, Spot::Value);
                self.0.push('\n');
            }
            Content::Value(node) if node.kind() == Kind::Object => self.object(node, indent),
            Content::Value(node) => match first_of_alike(node) {
                Some(first) => self.table(first.members().map(|(key, _)| key), node, indent),
                None => self.array(node, indent),
            },
        }
    }

    fn indent(&mut self, indent: usize) {
        if self.0.ends_with('\n') {
            self.0.extend(repeat_n(' ', indent));
        }
    }

    fn object(&mut self, object: Node<'_>, indent: usize) {
        for (key, content) in members(object) {
            self.indent(indent);
            self.0.push_str("- ");
            self.inline(key, Spot::Key);
            self.0.push_str(if is_inline(content) { ": " } else { ":\n" });
            self.block(content, indent + "- ".len());
        }
    }

    fn array(&mut self, array: Node<'_>, indent: usize) {
        for (number, element) in (1..).zip(array.values()) {
            self.indent(indent);
            let start = self.0.len();
            let _ = write!(self.0, "{number}. ");
            self.block(Content::Value(element), indent + self.0.len() - start);
        }
    }

    fn table<'a>(&mut self, names: impl Iterator<Item = Node<'a>> + Clone, rows: Node<'a>, indent: usize) {
        // Not every parser lets a table interrupt a paragraph.
        if self.0.ends_with('\n') {
            self.0.push('\n');
        }
        self.row(names.clone(), indent);
        self.indent(indent);
        self.0.extend(names.map(|_| "|-").chain(["|\n"]));
        rows.values().for_each(|row| self.row(row.values(), indent));
    }

    fn row<'a>(&mut self, cells: impl Iterator<Item = Node<'a>>, indent: usize) {
        self.indent(indent);
        for cell in cells {
            self.0.push('|');
            self.inline(cell, Spot::Cell);
        }
        self.0.push_str("|\n");
    }

    fn inline(&mut self, node: Node<'_>, spot: Spot) {
        match node.kind() {
            Kind::String => match exact_text(node).filter(|text| is_bare(text, spot)) {
                Some(text) => self.0.push_str(&text),
                None => self.code(node.raw(), spot),
            },
            Kind::Array | Kind::Object if node.is_blank() => node.push_minified(&mut self.0),
            Kind::Array | Kind::Object if node.is_minified() => self.code(node.raw(), spot),
            Kind::Array | Kind::Object => self.code(&node.minified(), spot),
            Kind::Null | Kind::Bool | Kind::Number => self.0.push_str(node.raw()),
        }
    }

    /// JSON is on one line, and neither starts nor ends with a space or a backtick.
    fn code(&mut self, json: &str, spot: Spot) {
        let runs = || json.split(|character| character != '`').map(str::len);
        let fence = if json.contains('`') { runs().max().unwrap_or(0) + 1 } else { 1 };
        self.0.extend(repeat_n('`', fence));
        if spot == Spot::Cell && json.contains('|') {
            self.0.push_str(&json.replace('|', "\\|"));
        } else {
            self.0.push_str(json);
        }
        self.0.extend(repeat_n('`', fence));
    }
}

//! XML: a member is an element named by its key, and an array has an `<item>` for each value.
//!
//! A `type` attribute stands only where the content alone would be ambiguous.

use super::{
    exact_text, has_byte, reads_as_literal,
    table::{Content, members},
};
use crate::json::{Kind, Node};

const ITEM: &str = "item";
/// The element for a key that cannot be a name.
const ENTRY: &str = "entry";

/// `None` if a key has a character that XML cannot hold.
pub(super) fn render(page: Node<'_>) -> Option<String> {
    let mut writer = Writer(String::with_capacity(page.span().len() * 2));
    writer.element("result", None, Content::Value(page))?;
    Some(writer.0)
}

fn is_name(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'))
        && !key.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("xml"))
        && key != ITEM
}

/// XML 1.0 has no way to write the other characters, not even as references.
fn is_allowed(text: &str) -> bool {
    let has_control = has_byte(text, |byte| (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r'));
    !has_control && (text.is_ascii() || !text.contains(['\u{fffe}', '\u{ffff}']))
}

struct Writer(String);

impl Writer {
    fn element(&mut self, name: &str, key: Option<&str>, content: Content<'_>) -> Option<()> {
        self.0.extend(["<", name]);
        if let Some(key) = key {
            self.0.push_str(" key=\"");
            self.escaped(key, true);
            self.0.push('"');
        }
        match content {
            Content::Table(table) => {
                self.0.push_str(">\n");
                for record in table.records() {
                    self.0.extend(["<", ITEM, ">"]);
                    self.members(record)?;
                    self.0.extend(["</", ITEM, ">\n"]);
                }
            }
            Content::Value(node) => match node.kind() {
                Kind::Array | Kind::Object if node.is_blank() => {
                    self.0.push_str(if node.kind() == Kind::Array {
                        " type=\"array\"/>"
                    } else {
                        " type=\"object\"/>"
                    });
                    return Some(());
                }
                Kind::Array => self.items(node)?,
                Kind::Object => {
                    self.0.push('>');
                    self.members(members(node))?;
                }
                Kind::String => self.string(node),
                Kind::Null | Kind::Bool | Kind::Number => self.0.extend([">", node.raw()]),
            },
        }
        self.0.extend(["</", name, ">"]);
        Some(())
    }

    fn members<'a>(&mut self, mut members: impl Iterator<Item = (Node<'a>, Content<'a>)>) -> Option<()> {
        members.try_for_each(|(key, content)| match key.unquoted() {
            name if is_name(name) => self.element(name, None, content),
            _ => self.element(ENTRY, Some(&exact_text(key).filter(|key| is_allowed(key))?), content),
        })
    }

    /// Records get a line each.
    fn items(&mut self, array: Node<'_>) -> Option<()> {
        let end = if array.values().any(Node::is_container) { "\n" } else { "" };
        self.0.extend([">", end]);
        array
            .values()
            .try_for_each(|item| self.element(ITEM, None, Content::Value(item)).map(|()| self.0.push_str(end)))
    }

    fn string(&mut self, string: Node<'_>) {
        match exact_text(string).filter(|text| is_allowed(text)) {
            Some(text) => {
                self.0.push_str(if reads_as_literal(&text) { " type=\"string\">" } else { ">" });
                self.escaped(&text, false);
            }
            None => {
                self.0.push_str(" type=\"json\">");
                self.escaped(&string.raw().replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff"), false);
            }
        }
    }

    /// A parser would turn a carriage return into a line feed, and any white space in an attribute into a space.
    fn escaped(&mut self, text: &str, in_attribute: bool) {
        if !in_attribute && !has_byte(text, |byte| (byte == b'&') | (byte == b'<') | (byte == b'>') | (byte == b'\r')) {
            return self.0.push_str(text);
        }
        let mut written = 0;
        for (index, byte) in text.bytes().enumerate() {
            let reference = match byte {
                b'&' => "&amp;",
                b'<' => "&lt;",
                b'>' => "&gt;",
                b'\r' => "&#13;",
                b'"' if in_attribute => "&quot;",
                b'\n' if in_attribute => "&#10;",
                b'\t' if in_attribute => "&#9;",
                _ => continue,
            };
            self.0.extend([&text[written..index], reference]);
            written = index + 1;
        }
        self.0.push_str(&text[written..]);
    }
}

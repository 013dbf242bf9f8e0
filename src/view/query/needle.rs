//! The text of `search`, found in any letter case and however JSON spells it.

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};

use crate::{
    json::{Child, Kind, Node},
    view::fold::without_codes,
};

pub(super) struct Needle {
    pub(super) regex: Regex,
    /// Starts each escape that could spell one of the needle's characters.
    escape: Finder<'static>,
    /// Whether it is a piece of JSON, such as `"state":"open"`.
    is_syntax: bool,
}

/// One way to look for the needle in JSON.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'n> {
    needle: &'n Needle,
    in_keys: bool,
}

impl Needle {
    pub(super) fn new(text: &str) -> Result<Self, String> {
        // The model may have seen minified what is stored with spaces, and does not see how lines end.
        let pattern = regex::escape(text).replace("\": ", "\":").replace("\":", "\":[ ]?");
        let pattern = pattern.replace("\r\n", "\n").replace('\n', "\r?\n");
        let regex = RegexBuilder::new(&pattern).case_insensitive(true).build();
        let has_short_escape = text.contains(|character: char| character < ' ' || "\"/\\".contains(character));
        Ok(Self {
            regex: regex.map_err(|_| "`search` is too long. Shorten it.")?,
            escape: Finder::new(if has_short_escape { "\\" } else { "\\u" }),
            is_syntax: text.contains("\":"),
        })
    }

    fn is_in_text(&self, text: &str) -> bool {
        self.regex.is_match(&without_codes(text))
    }

    /// Keys come second, and only if no value matches: a word such as `error` is a key of every record.
    pub(super) fn attempts(&self) -> [Attempt<'_>; 2] {
        [false, true].map(|in_keys| Attempt { needle: self, in_keys })
    }
}

impl Attempt<'_> {
    /// Whether a match can span several values.
    pub(super) fn reads_syntax(self) -> bool {
        self.in_keys && self.needle.is_syntax
    }

    /// The entry's own key always counts, since in a map it is data.
    pub(super) fn is_in_entry(self, entry: Child<'_>) -> bool {
        entry.key.is_some_and(|key| self.is_in(key)) || self.is_in(entry.value)
    }

    /// Quickly rules out most nodes.
    pub(super) fn may_be_in(self, node: Node<'_>) -> bool {
        self.needle.regex.is_match(node.raw()) || self.needle.escape.find(node.raw().as_bytes()).is_some()
    }

    pub(super) fn is_in(self, node: Node<'_>) -> bool {
        if self.needle.regex.is_match(node.raw()) {
            self.reads_syntax() || self.is_in_a_value(node, &|_| true)
        } else {
            let is_escaped = |node: Node| self.needle.escape.find(node.raw().as_bytes()).is_some();
            is_escaped(node) && self.is_in_a_value(node, &is_escaped)
        }
    }

    fn is_in_a_value(self, node: Node<'_>, may_match: &impl Fn(Node<'_>) -> bool) -> bool {
        match node.kind() {
            Kind::Array | Kind::Object => node.entries().any(|Child { key, value }| {
                key.is_some_and(|key| self.in_keys && self.is_in_a_value(key, may_match))
                    || self.is_in_a_value(value, may_match)
            }),
            _ => may_match(node) && self.needle.is_in_text(&node.as_str().unwrap_or(node.raw().into())),
        }
    }
}

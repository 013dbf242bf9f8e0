//! The large features of a JSON document: its main collection, and the server's own paging fields.

use super::words::Words;
use crate::json::{Kind, Node};

/// An object with more members is a collection, not a wrapper around one.
pub(super) const WRAPPER_MEMBERS: usize = 64;

/// Wrappers beyond this many are not looked into.
const WRAPPERS: usize = 256;

/// What lies outside all arrays of a document.
#[derive(Debug)]
pub(crate) struct Outline<'a> {
    root: Node<'a>,
    /// The largest array, or the largest object that is used as a map.
    pub(crate) collection: Option<Node<'a>>,
    /// The keys and values that say how to get the server's next page, including those that are null.
    pub(crate) continuations: Vec<(Node<'a>, Node<'a>)>,
    /// The wrappers, each before those inside it.
    pub(super) wrappers: Vec<Node<'a>>,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(root: Node<'a>) -> Self {
        let mut outline = Self { root, collection: None, continuations: Vec::new(), wrappers: Vec::new() };
        outline.add(root);
        let mut visited = 0;
        while let Some(&wrapper) = outline.wrappers.get(visited) {
            visited += 1;
            for (key, value) in wrapper.members() {
                if is_continuation(key, value) { outline.continuations.push((key, value)) } else { outline.add(value) }
            }
        }
        // Without a collection there is nothing to continue, and `next` means something else.
        if outline.collection.is_none() {
            outline.continuations.retain(|(key, _)| Words::of(key.unquoted()).iter().count() > 1);
        }
        outline
    }

    fn add(&mut self, node: Node<'a>) {
        if node.kind() == Kind::Object && node.entries().nth(WRAPPER_MEMBERS).is_none() {
            if self.wrappers.len() < WRAPPERS {
                self.wrappers.push(node);
            }
        } else if node.is_container() && self.collection.is_none_or(|best| node.span().len() > best.span().len()) {
            self.collection = Some(node);
        }
    }

    /// The collection, if it is most of the document.
    pub(super) fn main_collection(&self) -> Option<Node<'a>> {
        self.collection.filter(|list| list.span().len() * 2 >= self.root.span().len())
    }

    /// Whether most of the document is an array of several records.
    pub(super) fn is_listing(&self) -> bool {
        self.main_collection().is_some_and(|list| {
            let records = list.values().take(8).filter(|record| record.kind() == Kind::Object).count();
            list.kind() == Kind::Array && records >= 2
        })
    }

    /// The members of the objects that hold the collection, and of the small objects beside it.
    pub(super) fn around_collection(&self) -> impl Iterator<Item = (Words, Node<'a>)> {
        let start = self.collection.map_or(0, Node::start);
        let is_near = move |wrapper: &&Node| wrapper.span().contains(&start) || wrapper.span().len() < 1_000;
        let members = self.wrappers.iter().filter(is_near).flat_map(|wrapper| wrapper.members());
        members.map(|(key, value)| (Words::of(key.unquoted()), value))
    }
}

fn is_continuation(key: Node<'_>, value: Node<'_>) -> bool {
    const LONGEST: usize = 8_000;
    // Most keys are ruled out without splitting them into words.
    let is_clue = |letters: &[u8]| {
        matches!(&[0, 1, 2].map(|at| letters[at] | 0x20), b"nex" | b"urs" | b"inu" | b"aft" | b"scr" | b"okm" | b"lua")
    };
    let is_plain =
        matches!(value.kind(), Kind::Bool | Kind::Array) || !key.unquoted().as_bytes().windows(3).any(is_clue);
    if is_plain || value.span().len() > LONGEST {
        return false;
    }
    let words = Words::of(key.unquoted());
    let position =
        ["cursor", "token", "page", "url", "uri", "link", "href", "marker", "offset", "results", "batch", "key"];
    let is_next = words.has(&["next"]) && (words.as_str() == "next" || words.has(&position));
    let is_cursor = words.last() == "cursor" && !words.has(&["start", "prev", "previous", "before", "first"]);
    let is_other = matches!(words.as_str(), "continue" | "after" | "scroll id" | "bookmark" | "last evaluated key");
    is_next || is_cursor || is_other || words.has(&["continuation"])
}

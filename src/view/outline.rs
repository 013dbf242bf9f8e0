//! The large features of a JSON document: its main collection, and the server's own paging fields.

use super::{notice::printable, words::Words};
use crate::json::{Kind, Node};

/// An object with more members is a collection, not a wrapper around one.
pub(super) const WRAPPER_MEMBERS: usize = 64;

/// Wrappers beyond this many are not looked into.
const WRAPPERS: usize = 256;

/// An object beside the collection that is shorter than this, such as `pageInfo`, is about the collection.
const SMALL_WRAPPER: usize = 1_000;
const LONGEST_CONTINUATION: usize = 8_000;
const PATH_CHARS: usize = 80;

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
            outline.continuations.retain(|(key, _)| Words::of(key.unquoted()).are_several());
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
        let is_near = move |wrapper: &&Node| wrapper.span().contains(&start) || wrapper.span().len() < SMALL_WRAPPER;
        let members = self.wrappers.iter().filter(is_near).flat_map(|wrapper| wrapper.members());
        members.map(|(key, value)| (Words::of(key.unquoted()), value))
    }

    /// The value that leads to the server's next page.
    pub(super) fn continuation(&self) -> Option<Node<'a>> {
        self.continuations.iter().map(|(_, value)| *value).find(|value| !value.is_blank())
    }

    /// The value that shows that the server holds more than it sent, after the `passed` records of its earlier pages.
    pub(super) fn sign_of_more(&self, passed: u64) -> Option<Node<'a>> {
        let mut flag = None;
        let mut total = None;
        let mut is_last_page = false;
        let records = self.collection.map_or(0, Node::len) as u64;
        for (words, value) in self.around_collection() {
            match (words.as_str(), value.raw()) {
                ("has more" | "has more results" | "has next" | "has next page" | "more" | "is truncated", "false")
                | ("is last", "true") => is_last_page = true,
                ("has more" | "has more results" | "has next" | "has next page" | "more" | "is truncated", "true")
                | ("truncated" | "incomplete results" | "partial" | "timed out", "true")
                | ("is last", "false") => flag = flag.or(Some(value)),
                (
                    "total" | "total count" | "total results" | "total size" | "total rows" | "total hits"
                    | "row count",
                    _,
                ) => {
                    // Elasticsearch gives its total as an object.
                    let value = value.get("value").unwrap_or(value);
                    let is_more = value.raw().parse().is_ok_and(|total: u64| total > passed.saturating_add(records));
                    total = total.or((is_more && records > 0).then_some(value));
                }
                _ => {}
            }
        }
        if is_last_page { flag } else { self.continuation().or(total).or(flag) }
    }

    /// Such as `total_count is 9000`.
    pub(super) fn describe_sign(&self, sign: Node<'_>) -> String {
        let path = self.root.path_to(sign.start());
        let is_continuation = self.continuation().is_some_and(|value| value.start() == sign.start());
        let value = if is_continuation { "set" } else { sign.raw() };
        format!("{} is {value}", printable(path.trim_start_matches(['$', '.']), PATH_CHARS))
    }
}

/// Whether a key holds part of a word that a continuation is named with. That rules most keys out without splitting
/// them into words.
fn may_name_continuation(key: &str) -> bool {
    const LOWER_CASE: u32 = u32::from_le_bytes([0x20; 4]);
    key.as_bytes().windows(4).filter_map(<[u8]>::first_chunk).any(|part| {
        let part = (u32::from_le_bytes(*part) | LOWER_CASE).to_le_bytes();
        [b"next", b"curs", b"cont", b"afte", b"scro", b"book", b"eval"].contains(&&part)
    })
}

fn is_continuation(key: Node<'_>, value: Node<'_>) -> bool {
    let is_plain = matches!(value.kind(), Kind::Bool | Kind::Array) || !may_name_continuation(key.unquoted());
    if is_plain || value.span().len() > LONGEST_CONTINUATION {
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

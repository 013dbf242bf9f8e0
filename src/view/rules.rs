//! The concise view that `concise.keep` and `concise.hide` describe.

use super::{Draft, Mark, Omitted, Outline, omitted::Hidden};
use crate::{
    JsonPath,
    json::{Entry, Node},
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Rules<'a> {
    pub(super) keep: &'a [JsonPath],
    pub(super) hide: &'a [JsonPath],
}

impl Rules<'_> {
    pub(super) fn is_empty(self) -> bool {
        self.keep.is_empty() && self.hide.is_empty()
    }

    /// `None` if the rules hide nothing here, or if `keep` matches nothing.
    pub(super) fn apply(self, root: Node<'_>, marks: &[Mark]) -> Option<(Draft, Omitted)> {
        let find = |paths: &[JsonPath]| Starts::new(paths.iter().flat_map(|path| path.find(root)));
        let (keep, hide) = (find(self.keep), find(self.hide));
        if keep.0.is_empty() && !self.keep.is_empty() {
            return None;
        }
        let spared = Starts::new(Outline::of(root).continuations.into_iter().map(|(_, value)| value));
        let mut filter =
            Filter { keep, hide, spared, marks, out: Draft::default(), hidden: Hidden::default(), items: 0 };
        filter.write(root, self.keep.is_empty() || filter.keep.has(root));
        let omitted = Omitted { items: filter.items, ..Omitted::default() }.with_fields(filter.hidden);
        (omitted != Omitted::default()).then_some((filter.out, omitted))
    }
}

/// A set of nodes, by their sorted offsets.
struct Starts(Vec<usize>);

impl Starts {
    fn new<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let mut starts: Vec<_> = nodes.map(Node::start).collect();
        starts.sort();
        Self(starts)
    }

    fn has(&self, node: Node<'_>) -> bool {
        self.0.binary_search(&node.start()).is_ok()
    }

    fn has_any_inside(&self, node: Node<'_>) -> bool {
        let next = || self.0.get(self.0.partition_point(|start| *start <= node.start()));
        node.is_container() && next().is_some_and(|start| *start < node.span().end)
    }
}

struct Filter<'a> {
    keep: Starts,
    hide: Starts,
    spared: Starts,
    marks: &'a [Mark],
    out: Draft,
    hidden: Hidden<'a>,
    items: usize,
}

impl<'a> Filter<'a> {
    /// `kept` says whether the children are shown unless a rule hides them.
    fn write(&mut self, node: Node<'a>, kept: bool) {
        let Some((open, close)) = node.brackets().filter(|_| !kept || self.hide.has_any_inside(node)) else {
            return self.out.copy(node, self.marks);
        };
        self.out.text.push(open);
        for Entry { key, value } in node.entries() {
            let hidden = self.hide.has(value);
            let whole = self.spared.has(value) || !hidden && (kept || self.keep.has(value));
            if whole || self.spared.has_any_inside(value) || !hidden && self.keep.has_any_inside(value) {
                self.out.begin(key, self.marks);
                self.write(value, whole);
            } else if let Some(key) = key {
                self.hidden.add(None, key, key.span().len() + value.span().len());
            } else {
                self.items += 1;
            }
        }
        self.out.text.push(close);
    }
}

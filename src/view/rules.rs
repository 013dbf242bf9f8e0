//! The concise view that `concise.keep` and `concise.hide` describe.

use fixedbitset::FixedBitSet;

use super::{
    Draft, Mark, Omitted, Outline,
    omitted::{Hidden, Rank},
};
use crate::{
    JsonPath,
    json::{Child, Node},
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
        let find = |paths: &[JsonPath]| NodeSet::new(root, paths.iter().flat_map(|path| path.find(root)));
        let keep = find(self.keep);
        let hide = find(self.hide);
        if keep.0.is_clear() && !self.keep.is_empty() {
            return None;
        }
        let spared = NodeSet::new(root, Outline::of(root).continuations.into_iter().map(|(_, value)| value));
        let mut filter =
            Filter { keep, hide, spared, marks, out: Draft::default(), hidden: Hidden::default(), items: 0 };
        filter.write(root, self.keep.is_empty() || filter.keep.has(root));
        let omitted = Omitted { items: filter.items, ..Omitted::default() }.with_fields(filter.hidden);
        (omitted != Omitted::default()).then_some((filter.out, omitted))
    }
}

/// A set of nodes, with a bit for each slot.
struct NodeSet(FixedBitSet);

impl NodeSet {
    fn new<'a>(root: Node<'a>, nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let mut slots = FixedBitSet::with_capacity(root.inner_slots().end);
        nodes.for_each(|node| slots.insert(node.slot()));
        Self(slots)
    }

    fn has(&self, node: Node<'_>) -> bool {
        self.0.contains(node.slot())
    }

    fn has_any_inside(&self, node: Node<'_>) -> bool {
        node.is_container() && self.0.contains_any_in_range(node.inner_slots())
    }
}

struct Filter<'a> {
    keep: NodeSet,
    hide: NodeSet,
    spared: NodeSet,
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
        for Child { key, value } in node.entries() {
            let hidden = self.hide.has(value);
            let whole = self.spared.has(value) || !hidden && (kept || self.keep.has(value));
            if whole || self.spared.has_any_inside(value) || !hidden && self.keep.has_any_inside(value) {
                self.out.begin(key, self.marks);
                self.write(value, whole);
            } else if let Some(key) = key {
                // Nothing tells which of these a reader might want, so they are named in the server's order.
                self.hidden.add(None, key, Rank::Named(key.start()));
            } else {
                self.items += 1;
            }
        }
        self.out.text.push(close);
    }
}

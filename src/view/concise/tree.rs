//! Recognises records that hold more records of their own kind, so that all levels of a tree share one plan.

use super::columns::Column;
use crate::json::{Kind, Node, Nodes};

pub(super) struct Tree<'a> {
    /// The key under which an entry holds its children.
    pub(super) key: Node<'a>,
    /// The entries of all levels, in the document's order.
    pub(super) entries: Nodes<'a>,
}

impl<'a> Tree<'a> {
    /// The tree whose top level is `roots`, which have been sorted into `columns`.
    pub(super) fn of(roots: &Nodes<'a>, columns: &[Column<'a>]) -> Option<Self> {
        let holds_children = |column: &&Column<'_>| {
            let holds_the_key = |child: Node<'_>| member(child, column.key).is_some();
            let is_like_roots = |child: Node<'_>| {
                let is_known = |key: Node<'_>| columns.iter().any(|column| column.key.raw() == key.raw());
                child.members().take(1).any(|(key, _)| is_known(key))
            };
            let is_named_so = matches!(column.meaning.words.last(), "children" | "replies" | "contents");
            let mut children = column.values.iter().flat_map(Node::values);
            column.all_are(Kind::Array)
                && children.any(|child| holds_the_key(child) || is_named_so && is_like_roots(child))
        };
        let mut tree = Self { key: columns.iter().find(holds_children)?.key, entries: Nodes::default() };
        roots.iter().try_for_each(|root| tree.add(root))?;
        Some(tree)
    }

    /// `None` if anything but a list of objects stands where children do.
    fn add(&mut self, entry: Node<'a>) -> Option<()> {
        (entry.kind() == Kind::Object).then(|| self.entries.push(entry))?;
        match member(entry, self.key) {
            Some(children) if children.kind() == Kind::Array => children.values().try_for_each(|child| self.add(child)),
            Some(other) => (other.kind() == Kind::Null).then_some(()),
            None => Some(()),
        }
    }
}

/// The value of the member whose key is spelled as `key` is.
pub(super) fn member<'a>(object: Node<'a>, key: Node<'_>) -> Option<Node<'a>> {
    let spelling = key.raw();
    object.members().find(|(own, _)| own.is_literal(spelling)).map(|(_, value)| value)
}

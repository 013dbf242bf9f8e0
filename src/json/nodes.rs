//! Many nodes in little memory.

use smallvec::SmallVec;

use super::{Document, Node};

/// Values of one document, in 4 bytes each where a `Vec` takes 16. The first few need no allocation.
#[derive(Clone, Default)]
pub(crate) struct Nodes<'a> {
    document: Option<&'a Document>,
    slots: SmallVec<[u32; 4]>,
}

impl<'a> Nodes<'a> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { document: None, slots: SmallVec::with_capacity(capacity) }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, node: Node<'a>) {
        debug_assert!(!node.is_key());
        self.document = Some(node.document());
        self.slots.push(node.own_slot());
    }

    pub(crate) fn pop(&mut self) {
        self.slots.pop();
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self, position: usize) -> Option<Node<'a>> {
        Some(Node::new(self.document?, *self.slots.get(position)?))
    }

    #[inline]
    pub(crate) fn first(&self) -> Option<Node<'a>> {
        self.get(0)
    }

    #[inline]
    pub(crate) fn iter(&self) -> NodesIter<'_, 'a> {
        NodesIter(self.document, self.slots.iter())
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(Node<'a>) -> bool) {
        self.slots.retain(|slot| self.document.is_some_and(|document| keep(Node::new(document, *slot))));
    }

    /// The length of them all as they are spelled.
    pub(crate) fn bytes(&self) -> usize {
        self.iter().map(|node| node.span().len()).sum()
    }
}

#[derive(Clone)]
pub(crate) struct NodesIter<'n, 'a>(Option<&'a Document>, std::slice::Iter<'n, u32>);

impl<'a> Iterator for NodesIter<'_, 'a> {
    type Item = Node<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Node<'a>> {
        Some(Node::new(self.0?, *self.1.next()?))
    }
}

impl<'a> IntoIterator for Nodes<'a> {
    type Item = Node<'a>;
    type IntoIter = IntoIter<'a>;

    fn into_iter(self) -> IntoIter<'a> {
        IntoIter(self.document, self.slots.into_iter())
    }
}

pub(crate) struct IntoIter<'a>(Option<&'a Document>, smallvec::IntoIter<[u32; 4]>);

impl<'a> Iterator for IntoIter<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        Some(Node::new(self.0?, self.1.next()?))
    }
}

impl<'a> FromIterator<Node<'a>> for Nodes<'a> {
    fn from_iter<I: IntoIterator<Item = Node<'a>>>(all: I) -> Self {
        let mut nodes = Self::default();
        all.into_iter().for_each(|node| nodes.push(node));
        nodes
    }
}

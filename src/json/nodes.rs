//! Many nodes in little memory.

use smallvec::SmallVec;

use super::{Document, Node, tape::Form};

/// A node without its document.
#[derive(Clone, Copy)]
#[repr(Rust, packed)]
struct Handle {
    slot: u32,
    form: Form,
}

impl Handle {
    #[inline]
    fn node(self, document: &Document) -> Node<'_> {
        Node { document, slot: self.slot, form: self.form }
    }
}

/// Nodes of one document, in 5 bytes each where a `Vec` takes 16. The first few need no allocation.
#[derive(Clone, Default)]
pub(crate) struct Nodes<'a> {
    document: Option<&'a Document>,
    handles: SmallVec<[Handle; 4]>,
}

impl<'a> Nodes<'a> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { document: None, handles: SmallVec::with_capacity(capacity) }
    }

    #[inline]
    pub(crate) fn push(&mut self, node: Node<'a>) {
        self.document = Some(node.document());
        self.handles.push(Handle { slot: node.slot, form: node.form });
    }

    pub(crate) fn pop(&mut self) {
        self.handles.pop();
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.handles.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.handles.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self, position: usize) -> Option<Node<'a>> {
        Some(self.handles.get(position)?.node(self.document?))
    }

    #[inline]
    pub(crate) fn first(&self) -> Option<Node<'a>> {
        self.get(0)
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.handles.iter().map_while(|handle| Some(handle.node(self.document?)))
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(Node<'a>) -> bool) {
        self.handles.retain(|handle| self.document.is_some_and(|document| keep(handle.node(document))));
    }

    /// The length of them all as they are spelled.
    pub(crate) fn bytes(&self) -> usize {
        self.iter().map(|node| node.span().len()).sum()
    }
}

impl<'a> IntoIterator for Nodes<'a> {
    type Item = Node<'a>;
    type IntoIter = IntoIter<'a>;

    fn into_iter(self) -> IntoIter<'a> {
        IntoIter(self.document, self.handles.into_iter())
    }
}

pub(crate) struct IntoIter<'a>(Option<&'a Document>, smallvec::IntoIter<[Handle; 4]>);

impl<'a> Iterator for IntoIter<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        Some(self.1.next()?.node(self.0?))
    }
}

impl<'a> FromIterator<Node<'a>> for Nodes<'a> {
    fn from_iter<I: IntoIterator<Item = Node<'a>>>(all: I) -> Self {
        let mut nodes = Self::default();
        all.into_iter().for_each(|node| nodes.push(node));
        nodes
    }
}

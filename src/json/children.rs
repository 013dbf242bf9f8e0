//! The ways into a container.

use std::ops::Range;

use super::{
    Document, Node,
    document::{Milestone, STRIDE},
    string,
    tape::Form,
};

/// An element of an array, or a member of an object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Child<'a> {
    pub(crate) key: Option<Node<'a>>,
    pub(crate) value: Node<'a>,
}

impl Child<'_> {
    pub(crate) fn start(&self) -> usize {
        self.key.unwrap_or(self.value).start()
    }
}

impl<'a> Node<'a> {
    /// The children in order. A scalar has none.
    #[inline]
    pub(crate) fn entries(self) -> Children<'a> {
        Children {
            document: self.document,
            slots: self.own_slot() + 2..self.next_slot(),
            keyed: self.form() == Form::Object,
        }
    }

    /// The children that follow the one whose value is `child`.
    #[inline]
    pub(crate) fn entries_following(self, child: Node<'a>) -> Children<'a> {
        Children { slots: child.next_slot()..self.next_slot(), ..self.entries() }
    }

    /// The elements of an array, or the values of an object.
    #[inline]
    pub(crate) fn values(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.entries().map(|entry| entry.value)
    }

    /// The keys and values of an object. Anything else has none.
    #[inline]
    pub(crate) fn members(self) -> Members<'a> {
        let entries = self.entries();
        Members { document: self.document, slots: if entries.keyed { entries.slots } else { 0..0 } }
    }

    /// The value of a member. Among duplicates the last wins, as it does in JavaScript.
    pub(crate) fn get(self, name: &str) -> Option<Node<'a>> {
        self.members().fold(None, |found, (key, value)| if key.is_text(name) { Some(value) } else { found })
    }

    /// Whether `test` holds for any string or key in this value.
    pub(crate) fn has_string(self, test: &impl Fn(&str) -> bool) -> bool {
        self.as_str().is_some_and(|text| test(&text))
            || self
                .entries()
                .any(|entry| entry.key.is_some_and(|key| key.has_string(test)) || entry.value.has_string(test))
    }

    fn milestones(self) -> &'a [Milestone] {
        let all = &self.document.index.milestones;
        let own = &all[all.partition_point(|milestone| milestone.container < self.own_slot())..];
        &own[..own.partition_point(|milestone| milestone.container == self.own_slot())]
    }

    /// The entries from the `passed`th milestone on, with their positions.
    fn entries_after(self, passed: usize) -> impl Iterator<Item = (usize, Child<'a>)> + Clone {
        let mut entries = self.entries();
        if let Some(milestone) = self.milestones()[..passed].last() {
            entries.slots.start = milestone.child;
        }
        (passed * STRIDE..).zip(entries)
    }

    /// The number of children, in logarithmic time.
    pub(crate) fn len(self) -> usize {
        if self.inner_slots().len() <= STRIDE {
            return self.entries().count();
        }
        self.entries_after(self.milestones().len()).last().map_or(0, |(position, _)| position + 1)
    }

    /// The entries from position `first` on, found in logarithmic time.
    pub(crate) fn entries_from(self, first: usize) -> impl Iterator<Item = Child<'a>> + Clone {
        let passed = self.milestones().len().min(first / STRIDE);
        self.entries_after(passed).skip(first - passed * STRIDE).map(|(_, entry)| entry)
    }

    /// The entries that end after `offset`, with their positions, found in logarithmic time.
    pub(crate) fn entries_past(self, offset: usize) -> impl Iterator<Item = (usize, Child<'a>)> + Clone {
        let passed = self.milestones().partition_point(|milestone| self.tape().head(milestone.child).start() <= offset);
        self.entries_after(passed).skip_while(move |(_, entry)| entry.value.span().end <= offset)
    }

    /// The steps from this node down to the innermost entry that holds `offset`.
    pub(crate) fn steps_to(self, offset: usize) -> impl Iterator<Item = (usize, Child<'a>)> {
        let step = move |node: Node<'a>| node.entries_past(offset).next().filter(|(_, entry)| entry.start() <= offset);
        std::iter::successors(step(self), move |(_, entry)| step(entry.value))
    }

    /// The JSONPath from this node to the value that starts at `offset`.
    pub(crate) fn path_to(self, offset: usize) -> String {
        self.steps_to(offset).fold("$".to_owned(), |path, (position, entry)| match entry.key {
            Some(key) => path + &string::path_segment(&key.as_str().unwrap_or_default()),
            None => format!("{path}[{position}]"),
        })
    }
}

#[derive(Clone)]
pub(crate) struct Children<'a> {
    document: &'a Document,
    slots: Range<u32>,
    keyed: bool,
}

impl<'a> Iterator for Children<'a> {
    type Item = Child<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Child<'a>> {
        if self.slots.is_empty() {
            return None;
        }
        let document = self.document;
        let slot = self.slots.start;
        let key = self.keyed.then(|| Node::key(document, slot));
        let value = Node::new(document, slot + u32::from(self.keyed));
        self.slots.start = value.next_slot();
        Some(Child { key, value })
    }
}

#[derive(Clone)]
pub(crate) struct Members<'a> {
    document: &'a Document,
    slots: Range<u32>,
}

impl<'a> Iterator for Members<'a> {
    type Item = (Node<'a>, Node<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.slots.is_empty() {
            return None;
        }
        let value = Node::new(self.document, self.slots.start + 1);
        let key = Node::key(self.document, self.slots.start);
        self.slots.start = value.next_slot();
        Some((key, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_containers_are_entered_anywhere() {
        for length in [0, 1, STRIDE - 1, STRIDE, STRIDE + 1, 3 * STRIDE, 1000] {
            let rows: Vec<_> = (0..length).map(|n| serde_json::json!({"a b": [n]})).collect();
            let document = Document::parse(serde_json::to_string_pretty(&rows).unwrap()).unwrap();
            let root = document.root();
            assert_eq!(root.len(), length);
            assert!(root.entries_from(length).next().is_none());
            for (position, row) in root.values().enumerate() {
                assert_eq!(root.entries_from(position).next().unwrap().value.start(), row.start());
                let number = row.get("a b").unwrap().values().next().unwrap();
                assert_eq!(root.path_to(number.start()), format!("$[{position}]['a b'][0]"));
            }
        }
    }
}

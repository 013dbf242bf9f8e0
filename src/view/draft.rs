//! JSON being written, with marks on the values that later steps treat specially.

use std::ops::Range;

use super::Marker;
use crate::json::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    /// Where the value or key starts.
    pub(crate) at: usize,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// An id of the nth kind that the tool's configuration has.
    Id(u32),
    /// An object whose last member is a list, and whose other members belong on each page that shows some of that.
    Table,
    /// A string that ends in a marker.
    Clipped(Marker),
}

/// Those of the sorted `marks` that lie in `span`.
#[inline]
pub(super) fn marks_in(marks: &[Mark], span: Range<usize>) -> &[Mark] {
    let from_start = &marks[marks.partition_point(|mark| mark.at < span.start)..];
    &from_start[..from_start.partition_point(|mark| mark.at < span.end)]
}

pub(super) fn role_at(marks: &[Mark], offset: usize) -> Option<Role> {
    marks_in(marks, offset..offset + 1).first().map(|mark| mark.role)
}

/// Text with its marks, which are sorted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    pub(crate) text: String,
    pub(crate) marks: Vec<Mark>,
}

impl Draft {
    /// Marks the value that is written next.
    pub(crate) fn mark(&mut self, role: Role) {
        self.marks.push(Mark { at: self.text.len(), role });
    }

    /// Writes the comma that the next child needs, unless it is the first.
    #[inline]
    pub(crate) fn separate(&mut self) {
        if !matches!(self.text.as_bytes().last(), None | Some(b'[' | b'{' | b':')) {
            self.text.push(',');
        }
    }

    /// Starts a child: the comma, and the key if it has one.
    #[inline]
    pub(crate) fn begin(&mut self, key: Option<Node<'_>>, marks: &[Mark]) {
        self.separate();
        if let Some(key) = key {
            self.copy(key, marks);
            self.text.push(':');
        }
    }

    /// Appends `node`, minified, with those of its document's `marks` that lie in it.
    #[inline]
    pub(crate) fn copy(&mut self, node: Node<'_>, marks: &[Mark]) {
        if marks.is_empty() { node.push_minified(&mut self.text) } else { self.copy_marked(node, marks) }
    }

    fn copy_marked(&mut self, node: Node<'_>, marks: &[Mark]) {
        let marks = marks_in(marks, node.span());
        let Some((open, close)) = node.brackets().filter(|_| !node.is_minified()) else {
            let start = self.text.len();
            self.marks.extend(marks.iter().map(|mark| Mark { at: mark.at - node.start() + start, ..*mark }));
            return self.text.push_str(node.raw());
        };
        if let Some(role) = role_at(marks, node.start()) {
            self.mark(role);
        }
        self.text.push(open);
        for entry in node.entries() {
            self.begin(entry.key, marks);
            self.copy(entry.value, marks);
        }
        self.text.push(close);
    }

    /// Takes back everything from `length` on.
    #[inline]
    pub(crate) fn rewind(&mut self, length: usize) {
        self.text.truncate(length);
        while self.marks.pop_if(|mark| mark.at >= length).is_some() {}
    }
}

impl From<String> for Draft {
    fn from(text: String) -> Self {
        Self { text, marks: Vec::new() }
    }
}

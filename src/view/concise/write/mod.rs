//! Writes a document as its plan says.

mod header;
mod listing;

use std::fmt::Write as _;

use super::{
    clip::{capped_length, clip},
    notes::SEE_NOTE,
    path_plan::{Cell, Collection, Fate, Field, Nesting, ObjectForm, PathPlan},
    sorter::Sorter,
};
use crate::{
    json::{Kind, Node, push_plainly},
    limits,
    view::{Draft, Mark, Marker, Omitted, Role, Size, TokenBudget, draft::role_at},
};

thread_local! {
    static TEXT: std::cell::Cell<String> = std::cell::Cell::default();
}

pub(super) fn write(
    root: Node<'_>,
    plan: &PathPlan<'_>,
    sorter: &Sorter<'_>,
    marks: &[Mark],
    budget: &TokenBudget,
) -> (Draft, Omitted) {
    let mut text = TEXT.take();
    text.clear();
    text.reserve(root.span().len() / 2);
    let mut writer = Writer {
        sorter,
        marks,
        budget,
        out: Draft::from(text),
        omitted: Omitted::default(),
        notation: Notation::Plain,
        open_listings: 0,
        room: budget.room().scaled(listing::PAGE_SHARE),
        is_oversized: false,
    };
    writer.value(root, plan);
    if writer.out.text.capacity() <= limits::SCRATCH_BYTES {
        let exact = writer.out.text.clone();
        TEXT.set(std::mem::replace(&mut writer.out.text, exact));
    }
    (writer.out, writer.omitted)
}

struct Writer<'w> {
    sorter: &'w Sorter<'w>,
    marks: &'w [Mark],
    budget: &'w TokenBudget,
    out: Draft,
    omitted: Omitted,
    notation: Notation,
    /// How many listings with a header are being written, one inside the other.
    open_listings: usize,
    /// What the headers that are open leave of a page.
    room: Size,
    /// Whether a row of the listing being written would not fit on a page.
    is_oversized: bool,
}

/// How the records of a listing are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    /// Under a header, as rows.
    Rows,
    /// Under a header, with their keys.
    Records,
    /// Each with all that it shows, and no header.
    Plain,
}

/// Which members of an object are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Members {
    All,
    /// Those that have no cell in the row being written.
    WithoutCell,
}

impl Writer<'_> {
    #[inline]
    fn value(&mut self, node: Node<'_>, plan: &PathPlan<'_>) {
        match node.kind() {
            Kind::Object => match &plan.map {
                Some(map) => self.collection(node, map),
                None => self.object(node, plan),
            },
            Kind::Array => match &plan.list {
                Some(list) => self.collection(node, list),
                None => self.out.copy(node, self.marks),
            },
            _ => self.scalar(node, plan.clip),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, node: Node<'_>, clip_bytes: Option<usize>) {
        let is_plain = self.marks.is_empty() && !node.has_escapes();
        if is_plain && node.span().len() <= clip_bytes.unwrap_or(usize::MAX) {
            node.push_raw(&mut self.out.text);
        } else {
            self.changed_scalar(node, clip_bytes);
        }
    }

    /// Writes a scalar that may be clipped, marked or spelled more plainly.
    fn changed_scalar(&mut self, node: Node<'_>, clip_bytes: Option<usize>) {
        let clip_bytes = clip_bytes.filter(|_| node.kind() == Kind::String);
        if let Some((kept, left_out)) = clip_bytes.and_then(|bytes| clip(node.unquoted(), bytes)) {
            return self.marked(kept, Marker::new(node, left_out));
        }
        if let Some(role) = role_at(self.marks, node.start()) {
            self.out.mark(role);
        }
        push_plainly(&mut self.out.text, node.raw());
    }

    fn marked(&mut self, kept: &str, marker: Marker) {
        self.omitted.clipped = true;
        self.out.mark(Role::Clipped(marker));
        self.out.text.push('"');
        push_plainly(&mut self.out.text, kept);
        let _ = write!(self.out.text, "…{marker}\"");
    }

    /// Writes a list or a map without a header.
    fn items(&mut self, container: Node<'_>, collection: &Collection<'_>) {
        let shown = collection.is_capped.then(|| capped_length(container)).flatten();
        let Some((open, close)) = container.brackets() else { return };
        self.out.text.push(open);
        for item in container.entries().take(shown.unwrap_or(usize::MAX)) {
            self.out.begin(item.key, self.marks);
            self.value(item.value, &collection.items);
        }
        if let Some(shown) = shown {
            self.out.separate();
            self.marked("", Marker::new(container, container.len() - shown));
        }
        self.out.text.push(close);
    }

    fn object(&mut self, object: Node<'_>, plan: &PathPlan<'_>) {
        match &plan.form {
            _ if self.notation == Notation::Plain => self.keyed(object, plan, Members::All),
            ObjectForm::Keyed => self.keyed(object, plan, Members::All),
            ObjectForm::Row(layout) => self.nested_row(object, plan, layout),
            ObjectForm::Bare(name) => {
                let mut written = object.members().filter(|(key, value)| self.writes(self.field(*key, plan), *value));
                match (written.next(), written.next()) {
                    (Some((key, value)), None) if self.sorter.position(key) == *name => self.scalar(value, None),
                    _ => self.keyed(object, plan, Members::All),
                }
            }
        }
    }

    #[inline]
    fn field<'p, 'a>(&self, key: Node<'_>, plan: &'p PathPlan<'a>) -> &'p Field<'a> {
        &plan.fields[self.sorter.position(key)]
    }

    /// Whether an object writes this value of the field itself.
    #[inline(always)]
    fn writes(&self, field: &Field<'_>, value: Node<'_>) -> bool {
        let is_left_to_object = match field.fate {
            Fate::Shown if matches!(field.cell, Cell::Lookup(_)) => self.notation == Notation::Plain,
            Fate::Shown | Fate::Counted(_) | Fate::Children => true,
            Fate::Hidden(_) => false,
            Fate::Common(_) | Fate::Derived => self.notation == Notation::Plain,
            Fate::Usual(usual) => self.notation == Notation::Plain || !value.is_spelled(usual.spelling()),
        };
        is_left_to_object && !field.column.drops(value)
    }

    fn keyed(&mut self, object: Node<'_>, plan: &PathPlan<'_>, members: Members) {
        self.out.text.push('{');
        for (key, value) in object.members() {
            let field = self.field(key, plan);
            if (members == Members::All || field.cell == Cell::None) && self.writes(field, value) {
                match field.fate {
                    Fate::Children if members == Members::All => self.children(key, value, plan),
                    _ => self.member(value, field, members),
                }
            }
        }
        self.out.text.push('}');
    }

    fn children(&mut self, key: Node<'_>, children: Node<'_>, entries: &PathPlan<'_>) {
        self.out.begin(Some(key), self.marks);
        self.out.text.push('[');
        for child in children.values() {
            self.out.separate();
            self.value(child, entries);
        }
        self.out.text.push(']');
    }

    fn member(&mut self, value: Node<'_>, field: &Field<'_>, members: Members) {
        let before = self.out.text.len();
        let suffix = match field.fate {
            Fate::Counted(_) | Fate::Children => field.counted_suffix(),
            _ if self.notation == Notation::Plain => "",
            _ => &field.suffix,
        };
        self.key(field, suffix);
        let Some(inner) = field.flattened().filter(|_| self.notation != Notation::Plain) else {
            return self.field_value(value, field);
        };
        let object = flattened_object(value, field);
        let is_item = field.nesting == Nesting::FlattenedItem;
        self.out.text.extend(is_item.then_some('['));
        let start = self.out.text.len();
        self.keyed(object, inner, members);
        let is_empty = self.out.text.len() == start + "{}".len();
        self.out.text.extend(is_item.then_some(']'));
        // The cells or the header already show that the object is there.
        if is_empty && (members == Members::WithoutCell || field.is_in_all && !object.is_blank()) {
            self.out.rewind(before);
        }
    }

    #[inline]
    fn key(&mut self, field: &Field<'_>, suffix: &str) {
        self.out.separate();
        field.column.key.push_raw(&mut self.out.text);
        if !suffix.is_empty() {
            self.out.text.pop();
            self.out.text.extend([suffix, "\""]);
        }
        self.out.text.push(':');
    }

    #[inline]
    fn field_value(&mut self, value: Node<'_>, field: &Field<'_>) {
        let notes = field.notes.as_ref().filter(|_| self.notation != Notation::Plain);
        match notes.and_then(|notes| notes.by_spelling.get(value.raw())) {
            Some(note) => _ = write!(self.out.text, "\"{SEE_NOTE}{}\"", note.number),
            None => self.spelled_out(value, field),
        }
    }

    #[inline]
    fn spelled_out(&mut self, value: Node<'_>, field: &Field<'_>) {
        match &field.inside {
            _ if !value.is_container() => self.scalar(value, field.clip),
            Some(inside) => self.value(value, inside),
            // Only what is counted has no plan for its containers.
            None if value.kind() == Kind::Array => _ = write!(self.out.text, "{}", value.len()),
            None => self.out.text.push_str("true"),
        }
    }
}

/// The object that is a flattened field's value, or the one item of it.
#[inline]
fn flattened_object<'a>(value: Node<'a>, field: &Field<'_>) -> Node<'a> {
    if field.nesting == Nesting::FlattenedItem { value.values().next().unwrap_or(value) } else { value }
}

//! Writes a document as its plan says.

use std::fmt::Write as _;

use super::{
    clip::clip,
    columns::Sorter,
    plan::Plan,
    shape::{Cell, Fate, Field, List, Nesting, ObjectShape, Shape, Table},
    table::FEWEST_ROWS,
};
use crate::{
    json::{Kind, Node, push_plainly},
    limits,
    view::{Draft, Mark, Marker, Omitted, Role, Size, TokenBudget, draft::role_at},
};

/// A list is capped only if that saves more than this many items.
const LEAST_CAPPED: usize = 5;

thread_local! {
    static TEXT: std::cell::Cell<String> = std::cell::Cell::default();
}

pub(super) fn write(
    root: Node<'_>,
    plan: &Plan<'_>,
    marks: &[Mark],
    budget: &TokenBudget,
    may_clip: bool,
) -> (Draft, Omitted) {
    let mut text = TEXT.take();
    text.clear();
    text.reserve(root.span().len() / 2);
    let (out, omitted) = (Draft::from(text), Omitted { blanks: plan.has_blanks, ..Omitted::default() });
    let mut writer = Writer {
        sorter: &plan.sorter,
        marks,
        budget,
        may_clip,
        out,
        omitted,
        row_limit: usize::MAX,
        tables: 0,
        shows_common: false,
    };
    writer.value(root, &plan.root);
    if writer.out.text.capacity() <= limits::SCRATCH_BYTES {
        let exact = writer.out.text.clone();
        TEXT.set(std::mem::replace(&mut writer.out.text, exact));
    }
    (writer.out, writer.omitted)
}

struct Writer<'a> {
    sorter: &'a Sorter<'a>,
    marks: &'a [Mark],
    budget: &'a TokenBudget,
    may_clip: bool,
    out: Draft,
    omitted: Omitted,
    /// Past this length, the row being written is too large, and there is no point in finishing it.
    row_limit: usize,
    /// How many tables are open.
    tables: usize,
    /// Whether common fields stay in their records, because a page has no room to repeat them.
    shows_common: bool,
}

impl Writer<'_> {
    #[inline]
    fn value(&mut self, node: Node<'_>, shape: &Shape<'_>) {
        match (node.kind(), &shape.list) {
            (Kind::Object, _) => self.object(node, shape, false),
            (Kind::Array, Some(list)) => self.list(node, list),
            (Kind::String, _) => self.string(node, shape),
            _ => self.out.copy(node, self.marks),
        }
    }

    #[inline]
    fn string(&mut self, node: Node<'_>, shape: &Shape<'_>) {
        let inside = node.unquoted();
        if let Some((kept, left_out)) = shape.clip.filter(|_| self.may_clip).and_then(|bytes| clip(inside, bytes)) {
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

    /// `is_rest` leaves out the fields that have a column.
    fn object(&mut self, object: Node<'_>, shape: &Shape<'_>, is_rest: bool) {
        // The keys of a map are data even without values.
        let is_map = matches!(shape.object, ObjectShape::Map(_));
        self.out.text.push('{');
        for (key, value) in object.members() {
            if value.is_blank() && !is_map {
                continue;
            }
            match &shape.object {
                ObjectShape::Map(values) => {
                    self.out.begin(Some(key), self.marks);
                    self.value(value, values);
                }
                ObjectShape::Fields(fields) => {
                    let field = &fields[self.sorter.position(key)];
                    if self.shows(field) && !(is_rest && matches!(field.cell, Cell::Column(_))) {
                        self.member(key, value, field, is_rest && field.cell == Cell::Split);
                    }
                }
            }
        }
        self.out.text.push('}');
    }

    #[inline]
    fn shows(&self, field: &Field<'_>) -> bool {
        matches!(field.fate, Fate::Shown) || self.shows_common && field.is_shared()
    }

    /// Writes nothing for an object that has nothing left.
    #[inline]
    fn member(&mut self, key: Node<'_>, value: Node<'_>, field: &Field<'_>, is_rest: bool) {
        let length = self.out.text.len();
        self.out.begin(Some(key), self.marks);
        if value.kind() != Kind::Object && !is_rest {
            return self.value(value, &field.shape);
        }
        let (open, close) = if value.kind() == Kind::Array { ("[", "]") } else { ("", "") };
        let (object, shape) = field.unwrapped(value);
        self.out.text.push_str(open);
        let start = self.out.text.len();
        self.object(object, shape, is_rest);
        if self.out.text.len() == start + "{}".len() { self.out.rewind(length) } else { self.out.text.push_str(close) }
    }

    fn list(&mut self, array: Node<'_>, list: &List<'_>) {
        let is_long = |cap: &usize| self.may_clip && array.entries().nth(cap + LEAST_CAPPED).is_some();
        let shown = list.cap.filter(is_long).map(|cap| if array.len() > 5 * cap { cap / 2 } else { cap });
        let has_rows =
            shown.is_none() && self.tables < 2 && !self.shows_common && array.entries().nth(FEWEST_ROWS - 1).is_some();
        let table = list.table.as_ref().filter(|_| has_rows);
        let states_common = list.states_common && list.items.has_common();
        let start = self.out.text.len();
        for table in table.map(Some).into_iter().chain(states_common.then_some(None)) {
            if self.table(array, list, table, states_common) {
                return;
            }
            self.out.rewind(start);
        }
        let before = self.shows_common;
        self.shows_common |= states_common;
        self.items(array, &list.items, shown);
        self.shows_common = before;
    }

    fn items(&mut self, array: Node<'_>, shape: &Shape<'_>, shown: Option<usize>) {
        self.out.text.push('[');
        for item in array.values().take(shown.unwrap_or(usize::MAX)) {
            if self.out.text.len() > self.row_limit {
                break;
            }
            self.out.separate();
            self.value(item, shape);
        }
        if let Some(shown) = shown {
            self.out.separate();
            self.marked("", Marker::new(array, array.len() - shown));
        }
        self.out.text.push(']');
    }

    /// Writes `{"common": …, "columns": …, "rows": …}`, or `{"common": …, "records": …}` without a `table`.
    /// Returns false if the header, which each page repeats, would leave a page too little room.
    fn table(&mut self, array: Node<'_>, list: &List<'_>, table: Option<&Table>, states_common: bool) -> bool {
        let start = self.out.text.len();
        self.out.mark(Role::Table);
        self.out.text.push('{');
        if states_common {
            self.out.text.push_str(r#""common":"#);
            self.common(list.items.fields());
            self.out.text.push(',');
        }
        self.out.text.extend(table.iter().flat_map(|table| [r#""columns":"#, &table.header, ","]));
        // With the enclosing table's header and a row, this must stay within a page.
        let share = if self.tables == 0 { 0.3 } else { 0.15 };
        let (header_room, row_room) = (self.budget.room().scaled(share), self.budget.room().scaled(0.35));
        let mut fits = self.fits(start, header_room);
        self.tables += 1;
        if let Some(table) = table {
            self.out.text.push_str(r#""rows":["#);
            let (mut cells, outer_limit) = (vec![None; table.columns], self.row_limit);
            fits = fits
                && array.values().all(|record| {
                    self.out.separate();
                    let start = self.out.text.len();
                    self.row_limit = outer_limit.min(start + row_room.bytes);
                    self.row(record, &list.items, table.has_rest, &mut cells);
                    self.fits(start, row_room)
                });
            self.row_limit = outer_limit;
            self.out.text.push(']');
        } else if fits {
            self.out.text.push_str(r#""records":"#);
            self.items(array, &list.items, None);
        }
        self.tables -= 1;
        self.out.text.push('}');
        self.omitted.common |= fits && states_common;
        fits
    }

    fn fits(&self, start: usize, room: Size) -> bool {
        room.holds_text(&self.out.text[start..], &self.budget.tokenizer)
    }

    fn row<'a, 's>(
        &mut self,
        record: Node<'a>,
        shape: &'s Shape<'s>,
        has_rest: bool,
        cells: &mut [Option<(Node<'a>, &'s Shape<'s>)>],
    ) {
        self.gather(record, shape, cells);
        self.out.text.push('[');
        for cell in cells {
            self.out.separate();
            match cell.take() {
                Some((value, shape)) => self.value(value, shape),
                None => self.out.text.push_str("null"),
            }
        }
        if has_rest {
            self.out.separate();
            self.object(record, shape, true);
        }
        self.out.text.push(']');
    }

    fn gather<'a, 's>(
        &mut self,
        object: Node<'a>,
        shape: &'s Shape<'s>,
        cells: &mut [Option<(Node<'a>, &'s Shape<'s>)>],
    ) {
        for (key, value) in object.members() {
            let field = &shape.fields()[self.sorter.position(key)];
            match field.cell {
                _ if value.is_blank() => {}
                Cell::Column(column) => cells[column] = Some((value, &field.shape)),
                Cell::Split => {
                    let (object, shape) = field.unwrapped(value);
                    self.gather(object, shape, cells);
                }
                Cell::Rest => {}
            }
        }
    }

    /// What the items of a list share stands under the list's key with `[*]` added.
    fn common(&mut self, fields: &[Field<'_>]) {
        self.out.text.push('{');
        for field in fields {
            match (field.fate, field.inner().filter(|inner| inner.has_common())) {
                (Fate::Common(value), _) => self.member(field.key, value, field, false),
                (Fate::Pattern(pattern), _) => {
                    self.out.begin(Some(field.key), self.marks);
                    let _ = write!(self.out.text, "{pattern}");
                }
                (Fate::Shown, Some(inner)) => {
                    self.out.separate();
                    let suffix = if field.nesting == Nesting::Object { "" } else { "[*]" };
                    self.out.text.extend(["\"", field.key.unquoted(), suffix, "\":"]);
                    self.common(inner.fields());
                }
                _ => {}
            }
        }
        self.out.text.push('}');
    }
}

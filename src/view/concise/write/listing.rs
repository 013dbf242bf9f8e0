//! Writes a list or a map of records under its header, as rows if they fit on a page.

use std::fmt::Write as _;

use smallvec::{SmallVec, smallvec};

use super::{Members, Notation, Writer, flattened_object};
use crate::{
    json::{Kind, Node},
    view::{
        Role, Size,
        concise::{
            path_plan::{Cell, Collection, Field, Header, PathPlan, RowLayout},
            rows::{FEWEST_ROWS, OTHERS},
            tree::member,
        },
    },
};

/// The share of a page that a header and a row may take together. The rest is for the fields beside the listing.
pub(super) const PAGE_SHARE: f64 = 0.65;

/// The share of that which the header may take.
const HEADER_SHARE: f64 = 0.75;

/// Each listing may be written three times before one notation fits, so only this many nest.
const MOST_NESTED: usize = 2;

/// The names of the first cell, where it holds a record's key in a map or its level in a tree.
const KEY: &str = "(key)";
const DEPTH: &str = "(depth in tree)";

type Cells<'p, 'a, 'v> = [Option<(Node<'v>, &'p Field<'a>)>];

/// What a row starts with before its fields.
#[derive(Clone, Copy)]
enum Lead<'a> {
    Nothing,
    Key(Node<'a>),
    Depth(usize),
}

impl Writer<'_> {
    /// Writes a list or a map in the shortest notation that leaves a page enough room.
    pub(super) fn collection(&mut self, container: Node<'_>, collection: &Collection<'_>) {
        let Some(header) = &collection.header else { return self.items(container, collection) };
        let outer_notation = self.notation;
        let was_oversized = self.is_oversized;
        let is_long = collection.instances == 1 || container.entries().nth(FEWEST_ROWS - 1).is_some();
        let may_have_header = is_long && self.open_listings < MOST_NESTED;
        let has_rows = may_have_header && header.rows.is_some();
        let is_written = has_rows && self.try_listing(container, collection, header, Notation::Rows)
            || may_have_header && self.try_listing(container, collection, header, Notation::Records);
        if !is_written {
            self.notation = Notation::Plain;
            self.items(container, collection);
        }
        self.notation = outer_notation;
        self.is_oversized = was_oversized;
    }

    /// Writes nothing and returns false if the header or a row is too large.
    fn try_listing(
        &mut self,
        container: Node<'_>,
        listing: &Collection<'_>,
        header: &Header,
        notation: Notation,
    ) -> bool {
        let start = self.out.text.len();
        let omitted = self.omitted.common;
        self.notation = notation;
        self.is_oversized = false;
        let outer_room = self.room;
        self.open_listings += 1;
        self.out.mark(Role::Table);
        self.out.text.push('{');
        self.header(&listing.items, header);
        match header.rows.as_ref().filter(|_| notation == Notation::Rows) {
            Some(layout) => {
                let is_map = container.kind() == Kind::Object;
                let lead = is_map.then_some(KEY).or(listing.items.children().map(|_| DEPTH));
                let names = layout.names.iter().map(String::as_str);
                self.columns(lead.into_iter().chain(names).chain(layout.has_others.then_some(OTHERS)));
                self.set_aside_header(start);
                self.rows(container, &listing.items, layout);
            }
            None if self.out.text.len() == start + "{".len() => {
                self.out.rewind(start);
                self.items(container, listing);
            }
            None => {
                self.set_aside_header(start);
                if !self.is_oversized {
                    self.out.text.push_str(r#","records":"#);
                    self.items(container, listing);
                    self.out.text.push('}');
                }
            }
        }
        self.open_listings -= 1;
        self.room = outer_room;
        if self.is_oversized {
            self.out.rewind(start);
            self.omitted.common = omitted;
        }
        !self.is_oversized
    }

    /// Takes the header that was written from `start` on out of the room, since each page repeats it.
    fn set_aside_header(&mut self, start: usize) {
        /// A header that is no more of the room even by its bytes is not worth counting.
        const NEGLIGIBLE_SHARE: f64 = 0.1;
        let header = &self.out.text[start..];
        let tokenizer = &self.budget.tokenizer;
        let is_short = self.room.scaled(NEGLIGIBLE_SHARE).plainly_holds(header.len(), tokenizer);
        let size = if is_short { Size::both(header.len()) } else { Size::of(header, tokenizer) };
        self.is_oversized |= !self.room.scaled(HEADER_SHARE).holds(size);
        self.room = self.room - size;
    }

    /// Notes if the row that was written from `start` on does not fit beside the headers.
    #[inline]
    fn check_row(&mut self, start: usize) {
        let row = &self.out.text[start..];
        let tokenizer = &self.budget.tokenizer;
        let fits = || self.room.plainly_holds(row.len(), tokenizer) || self.room.holds_text(row, tokenizer);
        self.is_oversized = self.is_oversized || !fits();
    }

    pub(super) fn columns<'n>(&mut self, names: impl Iterator<Item = &'n str>) {
        self.out.separate();
        self.out.text.push_str(r#""columns":["#);
        for name in names {
            self.out.separate();
            self.out.text.extend(["\"", name, "\""]);
        }
        self.out.text.push(']');
    }

    fn rows(&mut self, container: Node<'_>, records: &PathPlan<'_>, layout: &RowLayout) {
        self.out.text.push_str(r#","rows":["#);
        let children = records.children().map(|field| field.column.key);
        self.rows_at(container, children.map(|key| (key, 0)), records, layout);
        self.out.text.push_str("]}");
    }

    /// `level` is the key of the children and the depth, if the records are entries of a tree.
    fn rows_at(
        &mut self,
        container: Node<'_>,
        level: Option<(Node<'_>, usize)>,
        records: &PathPlan<'_>,
        layout: &RowLayout,
    ) {
        let mut cells = vec![None; layout.names.len()];
        for record in container.entries() {
            if self.is_oversized {
                return;
            }
            self.out.separate();
            let start = self.out.text.len();
            let lead = record.key.map(Lead::Key).or(level.map(|(_, depth)| Lead::Depth(depth)));
            self.row(record.value, lead.unwrap_or(Lead::Nothing), records, layout, &mut cells);
            self.check_row(start);
            let Some((key, depth)) = level else { continue };
            if let Some(children) = member(record.value, key) {
                self.rows_at(children, Some((key, depth + 1)), records, layout);
            }
        }
    }

    /// Writes an object of a list inside a record. A row of one cell needs no brackets.
    pub(super) fn nested_row(&mut self, object: Node<'_>, plan: &PathPlan<'_>, layout: &RowLayout) {
        let start = self.out.text.len();
        let mut cells: SmallVec<[_; 8]> = smallvec![None; layout.names.len()];
        if cells.len() == 1 && !layout.has_others {
            self.gather(object, plan, &mut cells);
            return self.cell(cells[0]);
        }
        self.row(object, Lead::Nothing, plan, layout, &mut cells);
        // Inside another row, it is measured with that.
        if self.notation == Notation::Records {
            self.check_row(start);
        }
    }

    fn row<'p, 'a, 'v>(
        &mut self,
        object: Node<'v>,
        lead: Lead<'_>,
        plan: &'p PathPlan<'a>,
        layout: &RowLayout,
        cells: &mut Cells<'p, 'a, 'v>,
    ) {
        self.out.text.push('[');
        match lead {
            Lead::Nothing => {}
            Lead::Key(key) => self.out.copy(key, self.marks),
            Lead::Depth(depth) => _ = write!(self.out.text, "{depth}"),
        }
        let has_others = self.gather(object, plan, cells);
        for cell in cells {
            self.out.separate();
            self.cell(cell.take());
        }
        if layout.has_others && has_others {
            self.out.separate();
            self.keyed(object, plan, Members::WithoutCell);
        }
        self.out.text.push(']');
    }

    #[inline]
    pub(super) fn cell(&mut self, cell: Option<(Node<'_>, &Field<'_>)>) {
        match cell {
            Some((value, field)) => self.field_value(value, field),
            None => self.out.text.push_str("null"),
        }
    }

    /// Puts the object's values into their cells, and returns whether it has others to write.
    fn gather<'p, 'a, 'v>(&self, object: Node<'v>, plan: &'p PathPlan<'a>, cells: &mut Cells<'p, 'a, 'v>) -> bool {
        let mut has_others = false;
        for (key, value) in object.members() {
            let field = self.field(key, plan);
            if !self.writes(field, value) {
                continue;
            }
            match (field.cell, field.flattened()) {
                (Cell::Row(cell), _) => cells[cell] = Some((value, field)),
                (_, Some(inner)) => has_others |= self.gather(flattened_object(value, field), inner, cells),
                (_, None) => has_others = true,
            }
        }
        has_others
    }
}

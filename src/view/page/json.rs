//! Cuts a page of JSON: the document with values left out, and nothing put in.
//!
//! A page holds the values between two offsets of the source. The writer goes down to the first, copies whole values
//! while they fit, enters a value only when it must, and closes what it opened.

use super::{
    Piece, Space,
    meter::Meter,
    side_fields::{Side, SideFields},
};
use crate::{
    json::{Child, Kind, Node},
    view::{Draft, Mark, Role, Size, draft::role_at, graphemes::floor_spelled},
};

/// `None` if nothing should go into the space that is left.
pub(super) fn cut(
    root: Node<'_>,
    marks: &[Mark],
    sides: &SideFields,
    from: usize,
    mut space: Space<'_>,
) -> Option<Piece> {
    let left = space.left;
    loop {
        let write = |is_last| Writer::new(marks, sides, from, is_last, space).page(root);
        let mut writer = write(false);
        // The server's continuation may stand anywhere, so only a second pass can put it in its place.
        if writer.stop.is_none() && sides.all().iter().any(|side| side.is_last) {
            let last = write(true);
            if last.stop.is_none() { writer = last } else { writer.stop = Some(root.span().end) }
        }
        if writer.out.text.is_empty() {
            return None;
        }
        let size = writer.meter.measure(&writer.out.text, usize::MAX)?;
        if left.holds(size) {
            return Some(Piece { draft: writer.out, size, next: writer.stop });
        }
        if space.left.tokens == 0 || space.left.bytes == 0 {
            return None;
        }
        // The meter's shortcut was wrong, as it can be for an estimate.
        space.left = space.left.scaled(0.99 / size.share_of(left));
    }
}

/// Where a value stands.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The closing brackets that are owed.
    depth: usize,
    in_array: bool,
    /// Among the rows of a table, which mean nothing in pieces.
    in_rows: bool,
}

struct Writer<'a> {
    marks: &'a [Mark],
    sides: &'a SideFields,
    from: usize,
    is_last: bool,
    space: Space<'a>,
    out: Draft,
    meter: Meter<'a>,
    /// The space left for values in their order, after the sides that are still to be written.
    room: Size,
    /// The offset of the first value that did not fit. From then on, only sides are written.
    stop: Option<usize>,
}

impl<'a> Writer<'a> {
    fn new(marks: &'a [Mark], sides: &'a SideFields, from: usize, is_last: bool, space: Space<'a>) -> Self {
        let (out, meter) = (Draft::default(), Meter::new(space.tokenizer));
        Self { marks, sides, from, is_last, space, out, meter, room: space.left, stop: None }
    }

    fn page(mut self, root: Node<'_>) -> Self {
        let sides: Size = self.sides.all().iter().filter(|side| self.shows(side)).map(|side| side.size).sum();
        if self.room.holds(sides) {
            self.room = self.room - sides;
            self.out.text.reserve(root.span().len().min(self.room.bytes).min(self.room.tokens.saturating_mul(8)));
            self.entry(Child { key: None, value: root }, Place::default());
        } else {
            self.stop = Some(self.from);
        }
        self
    }

    fn shows(&self, side: &Side) -> bool {
        if side.is_last { self.is_last } else { self.from == 0 }
    }

    /// Writes what belongs on this page of one entry, and says whether there was any.
    fn entry(&mut self, entry: Child<'_>, place: Place) -> bool {
        let (value, length) = (entry.value, self.out.text.len());
        let sides = if place.in_array { &[] } else { self.sides.within(value.span()) };
        if let Some(side) = sides.first().and_then(|_| self.sides.of(value)) {
            if self.shows(&side) {
                self.copy(entry);
                self.room = self.room + side.size;
            }
            return self.shows(&side);
        }
        let is_due = self.stop.is_none() && value.span().end > self.from;
        if !is_due && !sides.iter().any(|side| self.shows(side)) {
            return false;
        }
        let is_untouched = entry.start() >= self.from;
        if is_untouched && sides.is_empty() && self.tries_whole(entry, place) {
            self.copy(entry);
            if self.fits(place) {
                self.space.is_empty = false;
                return true;
            }
            let waits = place.in_rows || !self.space.is_empty && self.fits_next_page(length, place);
            self.rewind(length);
            if waits {
                self.stop = Some(entry.start());
                return false;
            }
        }
        self.out.begin(entry.key, self.marks);
        if let Some(role @ (Role::Clipped(_) | Role::Table)) = role_at(self.marks, value.start()) {
            self.out.mark(role);
        }
        let wrote = match value.kind() {
            Kind::Array | Kind::Object if !value.is_blank() => self.container(value, !sides.is_empty(), place),
            Kind::String if !value.is_blank() => self.string(value, place),
            _ => self.give_up(),
        };
        if !wrote {
            self.rewind(length);
            if is_due && self.stop.is_some() {
                self.stop = Some(entry.start().max(self.from));
            }
        }
        wrote
    }

    /// Collections, and values far larger than a page, are entered without copying them first.
    fn tries_whole(&self, entry: Child<'_>, place: Place) -> bool {
        let (value, page) = (entry.value, self.space.page);
        let length = value.span().len();
        let most = page.bytes.min(page.tokens.saturating_mul(128));
        let is_record = place.in_array && (entry.key.is_none() || value.kind() == Kind::Object);
        match value.kind() {
            _ if place.in_rows || value.is_blank() => true,
            Kind::Array | Kind::Object if is_record && !value.is_minified() => length / 8 <= most,
            Kind::Array if !is_record => false,
            Kind::Object if place.depth == 0 => false,
            Kind::Array | Kind::Object | Kind::String => length <= most,
            Kind::Null | Kind::Bool | Kind::Number => true,
        }
    }

    /// Whether what was written from `start` on had better wait for the next page than be split.
    fn fits_next_page(&self, start: usize, place: Place) -> bool {
        let text = &self.out.text[start..];
        // Outside arrays, a small object is a record of a map, and a large one only wraps the collection.
        let share = if !place.in_array && text.ends_with('}') { 0.5 } else { 1.0 };
        (self.space.page.scaled(share) - Size::both(4 * place.depth)).holds_text(text, self.space.tokenizer)
    }

    fn container(&mut self, node: Node<'_>, has_sides: bool, place: Place) -> bool {
        let (open, close) = node.brackets().unwrap_or_default();
        let is_array = node.kind() == Kind::Array;
        let inside = Place { depth: place.depth + 1, in_array: place.in_array || is_array, in_rows: place.in_rows };
        self.out.text.push(open);
        let mut wrote = false;
        if role_at(self.marks, node.start()) == Some(Role::Table) {
            wrote = self.table(node, inside);
        } else if has_sides {
            node.entries().for_each(|entry| wrote |= self.entry(entry, inside));
        } else {
            for (_, entry) in node.entries_past(self.from) {
                wrote |= self.entry(entry, inside);
                if self.stop.is_some() {
                    break;
                }
            }
        }
        self.out.text.push(close);
        wrote
    }

    /// The header, then as much of the list as fits.
    fn table(&mut self, table: Node<'_>, place: Place) -> bool {
        let Some(list) = table.entries().last() else { return false };
        table.entries().take(table.len() - 1).for_each(|header| self.copy(header));
        self.out.begin(list.key, self.marks);
        let in_rows = list.value.values().next().is_some_and(|row| row.kind() == Kind::Array);
        self.container(list.value, false, Place { in_rows, ..place })
    }

    fn string(&mut self, node: Node<'_>, place: Place) -> bool {
        let inside = node.start() + 1;
        let passed = node.unquoted().floor_char_boundary(self.from.saturating_sub(inside));
        let rest = &node.unquoted()[passed..];
        self.out.text.push('"');
        let start = self.out.text.len();
        let room = self.room - Size::both(place.depth + 1);
        let most = room.bytes.min(room.tokens.saturating_mul(128)).saturating_sub(start);
        self.out.text.push_str(&rest[..rest.floor_char_boundary(most)]);
        let limit = self.meter.longest_fit(&self.out.text, room.tokens).saturating_sub(start);
        let cut = floor_spelled(rest, limit);
        let end = if cut.cluster == 0 && self.space.is_empty { cut.character } else { cut.cluster };
        self.rewind(start + end);
        self.out.text.push('"');
        if end < rest.len() {
            self.stop = Some(inside + passed + end);
        }
        self.space.is_empty &= end == 0;
        end > 0
    }

    fn give_up(&mut self) -> bool {
        self.stop = Some(self.from);
        false
    }

    fn copy(&mut self, entry: Child<'_>) {
        self.out.begin(entry.key, self.marks);
        self.out.copy(entry.value, self.marks);
    }

    fn fits(&mut self, place: Place) -> bool {
        self.meter.fits(&self.out.text, self.room - Size::both(place.depth))
    }

    fn rewind(&mut self, length: usize) {
        self.out.rewind(length);
        self.meter.rewind(length);
    }
}

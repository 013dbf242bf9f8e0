//! Cuts a page of JSON: the document with values left out, and nothing put in.
//!
//! A page holds the values between two offsets of the source. The writer goes down to the first, copies whole values
//! while they fit, enters a value only when it must, and closes what it opened.

use super::{
    Piece, Space,
    meter::Meter,
    reach::has_rows,
    side_fields::{Side, SideFields},
};
use crate::{
    json::{Child, Kind, Node},
    view::{Draft, Mark, Role, Size, draft::role_at, graphemes::floor_spelled},
};

/// No token is longer than this, so a page never has more bytes than its tokens times this.
const LONGEST_TOKEN: usize = 128;

/// Few pages have more bytes for a token, so the page's buffer seldom has to grow.
const USUAL_TOKEN_BYTES: usize = 8;

/// White space is taken to make a record at most this many times as long.
const MOST_SPACING: usize = 8;

/// What each level around a value may take: a key's punctuation and two brackets.
const BYTES_A_LEVEL: usize = 4;

/// Outside arrays, an object up to this share of a page is a record of a map. A larger one only wraps the collection.
const MAP_RECORD_SHARE: f64 = 0.5;

/// A page that came out too large is cut for this share of what should just fit.
const RETRY_MARGIN: f64 = 0.99;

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
        let write = |pass| Writer::new(marks, sides, from, pass, space).page(root);
        let mut writer = write(Pass::Ordinary);
        // The server's continuation may stand anywhere, so only a second pass can put it in its place.
        if writer.stop.is_none() && sides.all().iter().any(|side| side.is_last) {
            let last = write(Pass::LastPage);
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
        space.left = space.left.scaled(RETRY_MARGIN / size.share_of(left));
    }
}

/// Where a value stands.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The closing brackets that are owed.
    depth: usize,
    region: Region,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Region {
    /// Only here can a value be a side field.
    #[default]
    OutsideArrays,
    InArray,
    /// Among the rows of a table, which mean nothing in pieces.
    InRows,
}

/// Whether the page is written as the last one, with the server's continuation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Ordinary,
    LastPage,
}

struct Writer<'a> {
    marks: &'a [Mark],
    sides: &'a SideFields,
    from: usize,
    pass: Pass,
    space: Space<'a>,
    out: Draft,
    meter: Meter<'a>,
    /// The space left for values in their order, after the sides that are still to be written.
    room: Size,
    /// The offset of the first value that did not fit. From then on, only sides are written.
    stop: Option<usize>,
}

impl<'a> Writer<'a> {
    fn new(marks: &'a [Mark], sides: &'a SideFields, from: usize, pass: Pass, space: Space<'a>) -> Self {
        let meter = Meter::new(space.tokenizer);
        Self { marks, sides, from, pass, space, out: Draft::default(), meter, room: space.left, stop: None }
    }

    fn page(mut self, root: Node<'_>) -> Self {
        let sides: Size = self.sides.all().iter().filter(|side| self.shows(side)).map(|side| side.size).sum();
        if self.room.holds(sides) {
            self.room = self.room - sides;
            self.out.text.reserve(
                root.span().len().min(self.room.bytes).min(self.room.tokens.saturating_mul(USUAL_TOKEN_BYTES)),
            );
            self.entry(Child { key: None, value: root }, Place::default());
        } else {
            self.stop = Some(self.from);
        }
        self
    }

    fn shows(&self, side: &Side) -> bool {
        if side.is_last { self.pass == Pass::LastPage } else { self.from == 0 }
    }

    /// Writes what belongs on this page of one entry, and says whether there was any.
    fn entry(&mut self, entry: Child<'_>, place: Place) -> bool {
        let value = entry.value;
        let length = self.out.text.len();
        let sides = if place.region == Region::OutsideArrays { self.sides.within(value.span()) } else { &[] };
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
            let waits = place.region == Region::InRows || !self.space.is_empty && self.fits_next_page(length, place);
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
            Kind::Array | Kind::Object if !value.is_blank() => self.container(value, sides, place),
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
        let value = entry.value;
        let page = self.space.page;
        let length = value.span().len();
        let most = page.bytes.min(page.tokens.saturating_mul(LONGEST_TOKEN));
        let is_record = place.region != Region::OutsideArrays && (entry.key.is_none() || value.kind() == Kind::Object);
        match value.kind() {
            _ if place.region == Region::InRows || value.is_blank() => true,
            Kind::Array | Kind::Object if is_record && !value.is_minified() => length / MOST_SPACING <= most,
            Kind::Array if !is_record => false,
            Kind::Object if place.depth == 0 => false,
            Kind::Array | Kind::Object | Kind::String => length <= most,
            Kind::Null | Kind::Bool | Kind::Number => true,
        }
    }

    /// Whether what was written from `start` on had better wait for the next page than be split.
    fn fits_next_page(&self, start: usize, place: Place) -> bool {
        let text = &self.out.text[start..];
        let share = if place.region == Region::OutsideArrays && text.ends_with('}') { MAP_RECORD_SHARE } else { 1.0 };
        (self.space.page.scaled(share) - Size::both(BYTES_A_LEVEL * place.depth)).holds_text(text, self.space.tokenizer)
    }

    /// `sides` are those that lie inside the container.
    fn container(&mut self, node: Node<'_>, sides: &[Side], place: Place) -> bool {
        let (open, close) = node.brackets().unwrap_or_default();
        let is_first_array = node.kind() == Kind::Array && place.region == Region::OutsideArrays;
        let inside =
            Place { depth: place.depth + 1, region: if is_first_array { Region::InArray } else { place.region } };
        self.out.text.push(open);
        let mut wrote = false;
        if role_at(self.marks, node.start()) == Some(Role::Table) {
            wrote = self.table(node, inside);
        } else if !sides.is_empty() {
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
        let region = if has_rows(list.value) { Region::InRows } else { place.region };
        self.container(list.value, &[], Place { region, ..place })
    }

    fn string(&mut self, node: Node<'_>, place: Place) -> bool {
        let inside = node.start() + 1;
        let passed = node.unquoted().floor_char_boundary(self.from.saturating_sub(inside));
        let rest = &node.unquoted()[passed..];
        self.out.text.push('"');
        let start = self.out.text.len();
        let room = self.room - Size::both(place.depth + 1);
        let most = room.bytes.min(room.tokens.saturating_mul(LONGEST_TOKEN)).saturating_sub(start);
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

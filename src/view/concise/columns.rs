//! Sorts the members of many objects by key.

use std::collections::HashMap;

use crate::{
    json::{Kind, Node},
    view::words::Words,
};

/// With more keys than this, they are data and not fields.
const MOST_FIELDS: usize = 2_048;

/// The values that one key has in a set of objects, without the null and empty ones.
#[derive(Clone)]
pub(super) struct Column<'a> {
    pub(super) key: Node<'a>,
    pub(super) words: Words,
    pub(super) values: Vec<Node<'a>>,
    pub(super) has_blanks: bool,
}

pub(super) fn bytes(values: &[Node<'_>]) -> usize {
    values.iter().map(|value| value.span().len()).sum()
}

impl<'a> Column<'a> {
    pub(super) fn bytes(&self) -> usize {
        bytes(&self.values)
    }

    /// Whether there are values, and all are of this kind.
    pub(super) fn all_are(&self, kind: Kind) -> bool {
        !self.values.is_empty() && self.values.iter().all(|value| value.kind() == kind)
    }

    /// Whether there are values, and all are strings whose spelling passes `test`.
    pub(super) fn all_text(&self, test: impl Fn(&'a str) -> bool) -> bool {
        !self.values.is_empty()
            && self.values.iter().all(|value| value.kind() == Kind::String && test(value.unquoted()))
    }

    pub(super) fn is_scalar(&self) -> bool {
        self.values.first().is_some_and(|value| matches!(value.kind(), Kind::String | Kind::Number))
    }

    /// The one value that the column has.
    pub(super) fn constant(&self) -> Option<Node<'a>> {
        let (first, others) = self.values.split_first()?;
        let spelling = first.raw();
        others.iter().all(|other| other.raw() == spelling).then_some(*first)
    }
}

/// For the key of each member, the position of its column. The writer looks fields up here instead of comparing keys.
pub(super) struct Positions(Vec<u16>);

impl Positions {
    pub(super) fn new(slots: usize) -> Self {
        // A key takes two slots.
        Self(vec![0; slots / 2 + 1])
    }

    #[inline]
    pub(super) fn of(&self, key: Node<'_>) -> usize {
        self.0[key.slot() / 2].into()
    }

    /// The columns in the order of first appearance. `None` if there are too many, or if an object has a key twice.
    pub(super) fn group<'a>(&mut self, objects: &[Node<'a>]) -> Option<Vec<Column<'a>>> {
        struct Seen<'a> {
            key: &'a str,
            in_object: usize,
            /// Objects mostly repeat one order of keys, so this guess saves the hashing.
            followed_by: usize,
        }
        let (mut columns, mut seen) = (Vec::<Column>::new(), Vec::<Seen>::new());
        let mut by_key = HashMap::with_hasher(foldhash::fast::RandomState::default());
        for (number, object) in objects.iter().enumerate() {
            let mut previous: Option<usize> = None;
            for (key, value) in object.members() {
                let (spelling, guess) = (key.raw(), previous.map_or(0, |previous| seen[previous].followed_by));
                let position = match seen.get(guess) {
                    Some(known) if known.key == spelling => guess,
                    _ => *by_key.entry(spelling).or_insert(columns.len()),
                };
                if position == columns.len() {
                    let values = Vec::with_capacity((objects.len() - number).min(128));
                    columns.push(Column { key, words: Words::of(key.unquoted()), values, has_blanks: false });
                    seen.push(Seen { key: spelling, in_object: usize::MAX, followed_by: 0 });
                }
                if position == MOST_FIELDS || std::mem::replace(&mut seen[position].in_object, number) == number {
                    return None;
                }
                if let Some(previous) = previous.replace(position) {
                    seen[previous].followed_by = position;
                }
                self.0[key.slot() / 2] = position as u16;
                if value.is_blank() {
                    columns[position].has_blanks = true;
                } else {
                    columns[position].values.push(value);
                }
            }
        }
        Some(columns)
    }
}

/// Whether the keys of these objects are data, such as ids or file names.
pub(super) fn are_map_keys(columns: &[Column<'_>], objects: usize) -> bool {
    const MANY: usize = 24;
    let values = || columns.iter().flat_map(|column| &column.values);
    let Some(first) = values().next() else { return false };
    let is_id = |column: &Column<'_>| {
        column.key.unquoted().bytes().filter(u8::is_ascii_digit).count() >= 2 && !column.key.raw().contains('_')
    };
    let are_ids = columns.len() >= 2 && first.is_container() && columns.iter().all(is_id);
    let are_many = || {
        columns.len() >= MANY
            && (first.is_container() && objects == 1 || values().count() * 8 < columns.len() * objects)
    };
    (are_ids || are_many()) && values().all(|value| value.kind() == first.kind())
}

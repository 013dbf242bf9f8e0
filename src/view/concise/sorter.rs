//! Sorts the members of many objects by key.

use std::rc::Rc;

use super::{columns::Column, meaning::Meaning};
use crate::{
    json::{Keys, Node, Nodes},
    view::words,
};

/// With more keys than this, they are data and not fields.
const MOST_COLUMNS: usize = 2_048;

/// With this many keys, an object may be a map.
const MANY_KEYS: usize = 24;

/// Room for at most this many values, or keys, is set aside before they are seen.
const MOST_RESERVED: usize = 1_024;

/// Sorts members into columns, and remembers where each went.
pub(super) struct Sorter<'a> {
    /// For the key of each member, the position of its column. The writer looks fields up here instead of comparing keys.
    positions: Vec<u16>,
    keys: Keys<'a>,
    /// One for each key, by its number.
    meanings: Vec<Rc<Meaning>>,
}

impl<'a> Sorter<'a> {
    pub(super) fn new(slots: usize) -> Self {
        // A key and its value take two slots or more.
        let positions = vec![0; slots / 2 + 1];
        let usual_keys = slots.min(MOST_RESERVED) / 4;
        Self { positions, keys: Keys::with_capacity(usual_keys), meanings: Vec::with_capacity(usual_keys) }
    }

    #[inline]
    pub(super) fn position(&self, key: Node<'_>) -> usize {
        self.positions[key.slot() / 2].into()
    }

    /// The columns in the order of first appearance. `None` if the keys are data, or if an object has a key twice.
    pub(super) fn sort(&mut self, objects: &Nodes<'a>) -> Option<Vec<Column<'a>>> {
        if is_plainly_a_map(objects) {
            return None;
        }
        let mut columns = Vec::<Column>::with_capacity(objects.first()?.len().min(MOST_COLUMNS));
        self.keys.sort(objects.iter(), |member| {
            if member.column == columns.len() {
                if member.key_number == self.meanings.len() {
                    self.meanings.push(Rc::new(Meaning::of(member.key.unquoted())));
                }
                (columns.len() < MOST_COLUMNS).then_some(())?;
                let is_likely_full = member.is_in_first_object && !member.value.is_blank();
                let capacity = if is_likely_full { objects.len().min(MOST_RESERVED) } else { 0 };
                columns.push(Column::new(member.key, self.meanings[member.key_number].clone(), capacity));
            }
            self.positions[member.key.slot() / 2] = member.column as u16;
            columns[member.column].push(member.value);
            (!member.is_duplicate).then_some(())
        })?;
        let count = columns.len();
        columns.iter_mut().for_each(|column| column.settle(objects.len(), count));
        (!are_map_keys(&columns, objects.len())).then_some(columns)
    }
}

/// Whether one object has many keys, all for containers of one kind. That shows without sorting.
fn is_plainly_a_map(objects: &Nodes<'_>) -> bool {
    let Some(object) = objects.first().filter(|_| objects.len() == 1) else { return false };
    let kind = object.values().next().filter(|first| first.is_container()).map(Node::kind);
    object.values().all(|value| Some(value.kind()) == kind) && object.len() >= MANY_KEYS
}

/// Whether the keys of these objects are data, such as ids or file names.
fn are_map_keys(columns: &[Column<'_>], objects: usize) -> bool {
    /// A key that is data occurs in fewer than one of this many objects.
    const ONE_IN: usize = 8;
    let Some(first) = columns.iter().find_map(|column| column.values.first()) else { return false };
    let is_id = |column: &Column<'_>| words::is_id(column.key.unquoted());
    let are_ids = columns.len() >= 2 && first.is_container() && columns.iter().all(is_id);
    let values = || columns.iter().map(Column::len).sum::<usize>();
    let are_sparse = || columns.len() >= MANY_KEYS && values() * ONE_IN < columns.len() * objects;
    (are_ids || are_sparse()) && columns.iter().all(|column| column.values.is_empty() || column.all_are(first.kind()))
}

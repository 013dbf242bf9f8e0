//! Sorts the members of many objects by key.

use std::{collections::HashMap, rc::Rc};

use super::{columns::Column, meaning::Meaning};
use crate::json::{Node, Nodes};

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
    keys: HashMap<&'a str, usize, foldhash::fast::RandomState>,
    known: Vec<KnownKey<'a>>,
    /// How many sets of objects have been sorted.
    round: usize,
}

/// The same few keys come up all over a document, so each is read only once.
struct KnownKey<'a> {
    spelling: &'a str,
    meaning: Rc<Meaning>,
    /// Objects mostly repeat one order of keys, so this guess saves the hashing.
    followed_by: usize,
    /// The round in which it was last seen.
    round: usize,
    /// Its column in that round.
    column: usize,
    /// The last object that had it.
    object: usize,
}

impl<'a> Sorter<'a> {
    pub(super) fn new(slots: usize) -> Self {
        // A key and its value take two slots or more.
        let positions = vec![0; slots / 2 + 1];
        let usual_keys = slots.min(MOST_RESERVED) / 4;
        let keys = HashMap::with_capacity_and_hasher(usual_keys, Default::default());
        Self { positions, keys, known: Vec::with_capacity(usual_keys), round: 0 }
    }

    #[inline]
    pub(super) fn position(&self, key: Node<'_>) -> usize {
        self.positions[key.slot() / 2].into()
    }

    fn identify(&mut self, key: Node<'a>) -> usize {
        *self.keys.entry(key.raw()).or_insert_with(|| {
            let meaning = Rc::new(Meaning::of(key.unquoted()));
            self.known.push(KnownKey { spelling: key.raw(), meaning, followed_by: 0, round: 0, column: 0, object: 0 });
            self.known.len() - 1
        })
    }

    /// The columns in the order of first appearance. `None` if the keys are data, or if an object has a key twice.
    pub(super) fn sort(&mut self, objects: &Nodes<'a>) -> Option<Vec<Column<'a>>> {
        if is_plainly_a_map(objects) {
            return None;
        }
        self.round += 1;
        let mut columns = Vec::<Column>::with_capacity(objects.first()?.len().min(MOST_COLUMNS));
        let mut first_key = 0;
        for (number, object) in objects.iter().enumerate() {
            let mut previous: Option<usize> = None;
            for (key, value) in object.members() {
                let guess = previous.map_or(first_key, |previous| self.known[previous].followed_by);
                let is_right = self.known.get(guess).is_some_and(|known| key.is_literal(known.spelling));
                let id = if is_right { guess } else { self.identify(key) };
                match previous.replace(id) {
                    Some(previous) => self.known[previous].followed_by = id,
                    None => first_key = id,
                }

                let known = &mut self.known[id];
                if known.round != self.round {
                    if columns.len() == MOST_COLUMNS {
                        return None;
                    }
                    known.round = self.round;
                    known.column = columns.len();
                    let is_likely_full = number == 0 && !value.is_blank();
                    let capacity = if is_likely_full { objects.len().min(MOST_RESERVED) } else { 0 };
                    columns.push(Column::new(key, known.meaning.clone(), capacity));
                } else if known.object == number {
                    return None;
                }
                known.object = number;
                self.positions[key.slot() / 2] = known.column as u16;
                columns[known.column].push(value);
            }
        }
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
    let is_id = |column: &Column<'_>| {
        column.key.unquoted().bytes().filter(u8::is_ascii_digit).count() >= 2 && !column.key.raw().contains('_')
    };
    let are_ids = columns.len() >= 2 && first.is_container() && columns.iter().all(is_id);
    let values = || columns.iter().map(Column::len).sum::<usize>();
    let are_sparse = || columns.len() >= MANY_KEYS && values() * ONE_IN < columns.len() * objects;
    (are_ids || are_sparse()) && columns.iter().all(|column| column.values.is_empty() || column.all_are(first.kind()))
}

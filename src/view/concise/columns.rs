//! Sorts the members of many objects by key.

use std::{collections::HashMap, rc::Rc};

use super::meaning::{Meaning, Salience};
use crate::{
    json::{Kind, Node, Nodes},
    view::words::Words,
};

/// With more keys than this, they are data and not fields.
const MOST_FIELDS: usize = 2_048;

/// The values that one key has in a set of objects, without the null and empty ones.
#[derive(Clone)]
pub(super) struct Column<'a> {
    pub(super) key: Node<'a>,
    pub(super) meaning: Rc<Meaning>,
    pub(super) values: Nodes<'a>,
    pub(super) has_blanks: bool,
}

impl<'a> Column<'a> {
    pub(super) fn words(&self) -> &Words {
        &self.meaning.words
    }

    /// Whether the field is the object's own id, as opposed to the id of something else.
    pub(super) fn is_own_id(&self) -> bool {
        self.meaning.is_own_id && self.is_scalar()
    }

    pub(super) fn is_name(&self) -> bool {
        self.meaning.is_name && self.is_scalar()
    }

    pub(super) fn salience(&self) -> Salience {
        if self.is_own_id() || self.is_name() { Salience::Identity } else { self.meaning.salience }
    }

    pub(super) fn bytes(&self) -> usize {
        self.values.bytes()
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

    /// The first value, without the quotes of a string.
    pub(super) fn sample(&self) -> &'a str {
        self.values.first().map_or("", Node::unquoted)
    }

    pub(super) fn is_scalar(&self) -> bool {
        self.values.first().is_some_and(|value| matches!(value.kind(), Kind::String | Kind::Number))
    }

    /// The one value that the column has.
    pub(super) fn constant(&self) -> Option<Node<'a>> {
        let first = self.values.first()?;
        let spelling = first.raw();
        self.values.iter().skip(1).all(|other| other.raw() == spelling).then_some(first)
    }
}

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
    /// The round in which it was last seen, its column then, and the last object that had it.
    round: usize,
    column: usize,
    object: usize,
}

impl<'a> Sorter<'a> {
    pub(super) fn new(slots: usize) -> Self {
        // A key and its value take two slots or more.
        let (positions, usual_keys) = (vec![0; slots / 2 + 1], slots.min(1_024) / 4);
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

    /// The columns in the order of first appearance. `None` if there are too many, or if an object has a key twice.
    pub(super) fn sort(&mut self, objects: &Nodes<'a>) -> Option<Vec<Column<'a>>> {
        self.round += 1;
        let (mut columns, mut first_key) = (Vec::<Column>::with_capacity(objects.first()?.len().min(MOST_FIELDS)), 0);
        for (number, object) in objects.iter().enumerate() {
            let mut previous: Option<usize> = None;
            for (key, value) in object.members() {
                let guess = previous.map_or(first_key, |previous| self.known[previous].followed_by);
                let is_right = self.known.get(guess).is_some_and(|known| key.is_literal(known.spelling));
                let id = if is_right { guess } else { self.identify(key) };
                *previous.replace(id).map_or(&mut first_key, |previous| &mut self.known[previous].followed_by) = id;

                let known = &mut self.known[id];
                if known.round != self.round {
                    (known.round, known.column) = (self.round, columns.len());
                    let values = Nodes::with_capacity(if number == 0 && !value.is_blank() {
                        objects.len().min(1_024)
                    } else {
                        0
                    });
                    columns.push(Column { key, meaning: known.meaning.clone(), values, has_blanks: false });
                } else if known.object == number {
                    return None;
                }
                known.object = number;
                self.positions[key.slot() / 2] =
                    u16::try_from(known.column).ok().filter(|_| known.column < MOST_FIELDS)?;
                match &mut columns[known.column] {
                    column if value.is_blank() => column.has_blanks = true,
                    column => column.values.push(value),
                }
            }
        }
        Some(columns)
    }
}

/// With this many keys, an object may be a map.
const MANY: usize = 24;

/// Whether one object has many keys, all for containers of one kind. That shows without sorting.
pub(super) fn is_plainly_a_map(objects: &Nodes<'_>) -> bool {
    let Some(object) = objects.first().filter(|_| objects.len() == 1) else { return false };
    let kind = object.values().next().filter(|first| first.is_container()).map(Node::kind);
    object.values().all(|value| Some(value.kind()) == kind) && object.len() >= MANY
}

/// Whether the keys of these objects are data, such as ids or file names.
pub(super) fn are_map_keys(columns: &[Column<'_>], objects: usize) -> bool {
    let values = || columns.iter().flat_map(|column| column.values.iter());
    let Some(first) = values().next() else { return false };
    let is_id = |column: &Column<'_>| {
        column.key.unquoted().bytes().filter(u8::is_ascii_digit).count() >= 2 && !column.key.raw().contains('_')
    };
    let are_ids = columns.len() >= 2 && first.is_container() && columns.iter().all(is_id);
    let are_sparse = || columns.len() >= MANY && values().count() * 8 < columns.len() * objects;
    (are_ids || are_sparse()) && values().all(|value| value.kind() == first.kind())
}

//! The values that one key has in a set of objects.

use std::{cell::OnceCell, rc::Rc};

use super::meaning::{Meaning, Salience};
use crate::json::{Kind, Node, Nodes};

/// How many values are looked at for an estimate.
const SAMPLE: usize = 5;

pub(super) struct Column<'a> {
    pub(super) key: Node<'a>,
    pub(super) meaning: Rc<Meaning>,
    /// The values that say something, in the document's order. Nulls are only counted.
    pub(super) values: Nodes<'a>,
    nulls: u32,
    empty_strings: u32,
    empty_lists: u32,
    /// A bit for each [`Kind`] among the values.
    kinds: u8,
    dropped: Dropped,
    typical_bytes: OnceCell<u32>,
}

/// Which blank values of a column the view leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dropped {
    /// The column is empty in one way only, so an absent key says it all.
    NullsAndEmpties,
    /// `""` or `[]` tells some objects from others that are empty in another way.
    Nulls,
    /// The key is always null, and its presence is all that tells the objects apart.
    Nothing,
}

impl<'a> Column<'a> {
    pub(super) fn new(key: Node<'a>, meaning: Rc<Meaning>, capacity: usize) -> Self {
        let values = Nodes::with_capacity(capacity);
        Self {
            key,
            meaning,
            values,
            nulls: 0,
            empty_strings: 0,
            empty_lists: 0,
            kinds: 0,
            dropped: Dropped::Nulls,
            typical_bytes: OnceCell::new(),
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: Node<'a>) {
        match value.kind() {
            Kind::Null => return self.nulls += 1,
            Kind::String if value.is_blank() => self.empty_strings += 1,
            Kind::Array if value.is_blank() => self.empty_lists += 1,
            kind => self.kinds |= bit(kind),
        }
        self.values.push(value);
    }

    /// Decides which blank values are dropped, once all `objects` are sorted into so many `columns`.
    ///
    /// `{}` never is: its key may be the value.
    pub(super) fn settle(&mut self, objects: usize, columns: usize) {
        /// Among more keys, one that is absent here and null there is no choice between them.
        const MOST_CHOICES: usize = 8;
        let is_sometimes_missing = self.values.len() < objects;
        let ways_to_be_empty = [is_sometimes_missing, self.empty_strings > 0, self.empty_lists > 0];
        if self.values.is_empty() && (self.nulls as usize) < objects && columns <= MOST_CHOICES {
            self.dropped = Dropped::Nothing;
        } else if ways_to_be_empty.into_iter().filter(|occurs| *occurs).count() > 1 {
            self.kinds |= if self.empty_strings > 0 { bit(Kind::String) } else { 0 };
            self.kinds |= if self.empty_lists > 0 { bit(Kind::Array) } else { 0 };
        } else {
            self.dropped = Dropped::NullsAndEmpties;
            if !is_sometimes_missing && self.empty_strings + self.empty_lists > 0 {
                self.values.retain(|value| !is_null_or_empty(value));
            }
        }
    }

    /// Whether the view leaves this value of the column out for being blank.
    #[inline(always)]
    pub(super) fn drops(&self, value: Node<'_>) -> bool {
        match self.dropped {
            Dropped::NullsAndEmpties => self.drops_any() && is_null_or_empty(value),
            Dropped::Nulls => value.kind() == Kind::Null,
            Dropped::Nothing => false,
        }
    }

    #[inline]
    pub(super) fn drops_any(&self) -> bool {
        match self.dropped {
            Dropped::NullsAndEmpties => self.nulls + self.empty_strings + self.empty_lists > 0,
            Dropped::Nulls => self.nulls > 0,
            Dropped::Nothing => false,
        }
    }

    /// Whether any object has something to show for this key.
    pub(super) fn says_something(&self) -> bool {
        !self.values.is_empty() || self.dropped == Dropped::Nothing
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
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

    /// Whether there are values, and all are of this kind.
    pub(super) fn all_are(&self, kind: Kind) -> bool {
        self.kinds == bit(kind)
    }

    /// Whether there are values, and all are strings or numbers.
    pub(super) fn is_scalar(&self) -> bool {
        self.kinds != 0 && self.kinds & !(bit(Kind::String) | bit(Kind::Number)) == 0
    }

    pub(super) fn has_containers(&self) -> bool {
        self.kinds & (bit(Kind::Array) | bit(Kind::Object)) != 0
    }

    pub(super) fn all_are_containers(&self) -> bool {
        self.all_are(Kind::Array) || self.all_are(Kind::Object)
    }

    /// The first of the values that lies inside `record`.
    pub(super) fn value_in(&self, record: Node<'_>) -> Option<Node<'a>> {
        let slots = record.inner_slots();
        let mut range = 0..self.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            if self.values.get(middle)?.slot() < slots.start { range.start = middle + 1 } else { range.end = middle }
        }
        self.values.get(range.start).filter(|value| slots.contains(&value.slot()))
    }

    /// The strings that are not empty, as they are spelled.
    pub(super) fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.values
            .iter()
            .map(
                #[inline(always)]
                |value| value.unquoted(),
            )
            .filter(|text| !text.is_empty())
    }

    /// Whether there are values, and all are strings that are empty or pass `test`.
    #[inline]
    pub(super) fn all_text(&self, mut test: impl FnMut(&'a str) -> bool) -> bool {
        let mut texts = self.texts();
        self.all_are(Kind::String) && texts.next().is_some_and(&mut test) && texts.all(test)
    }

    /// A few values, evenly spread.
    pub(super) fn sample(&self) -> impl Iterator<Item = Node<'a>> + Clone {
        let count = self.len().min(SAMPLE);
        (0..count).filter_map(move |step| self.values.get(step * self.len() / count))
    }

    /// About the length of one value.
    pub(super) fn typical_bytes(&self) -> usize {
        let measure = || {
            let total: usize = self.sample().map(|value| value.span().len()).sum();
            (total / self.len().clamp(1, SAMPLE)) as u32
        };
        *self.typical_bytes.get_or_init(measure) as usize
    }

    /// The one value that the column has.
    pub(super) fn constant(&self) -> Option<Node<'a>> {
        let first = self.values.first()?;
        let spelling = first.spelling();
        self.values.iter().skip(1).all(|other| other.is_spelled(spelling)).then_some(first)
    }

    /// The value that all but at most `most_others` of the values are.
    pub(super) fn usual(&self, most_others: usize) -> Option<Node<'a>> {
        // Such a value is the majority of the first so many, and Boyer and Moore's vote finds that.
        let mut guess = self.values.first()?;
        let mut lead = 0;
        for value in self.values.iter().take(2 * most_others + 1) {
            if lead == 0 {
                guess = value;
            }
            lead = if value.is_spelled(guess.spelling()) { lead + 1 } else { lead - 1 };
        }
        let spelling = guess.spelling();
        self.values.iter().filter(|value| !value.is_spelled(spelling)).nth(most_others).is_none().then_some(guess)
    }

    /// Whether a few of the `objects` differ here from all the others, by their value or by having one at all.
    pub(super) fn sets_some_apart(&self, objects: usize) -> bool {
        let Some(few) = few_of(objects) else { return false };
        match self.constant() {
            _ if self.len() <= few => true,
            Some(_) => (1..=few).contains(&(objects - self.len())),
            None => few_of(self.len()).is_some_and(|few| self.usual(few).is_some()),
        }
    }
}

/// How many among `count` are few enough to stand out. `None` if there are too few for any to.
pub(super) fn few_of(count: usize) -> Option<usize> {
    const SMALLEST_CROWD: usize = 4;
    const ONE_IN: usize = 20;
    (count >= SMALLEST_CROWD).then_some((count / ONE_IN).max(1))
}

const fn bit(kind: Kind) -> u8 {
    1 << kind as u8
}

#[inline]
fn is_null_or_empty(value: Node<'_>) -> bool {
    value.is_blank() && value.kind() != Kind::Object
}

//! Sorts the members of many objects into columns, one for each key.

use std::{borrow::Cow, collections::HashMap};

use super::Node;

/// The keys that have been met. The same few come up all over a document, so one of these serves all of it.
pub(crate) struct Keys<'a> {
    numbers: HashMap<Cow<'a, str>, usize, foldhash::fast::RandomState>,
    known: Vec<KnownKey<'a>>,
    /// How many objects have been sorted, in all sets together.
    objects: u32,
}

struct KnownKey<'a> {
    spelling: &'a str,
    /// Objects mostly repeat one order of keys, so this guess saves the hashing.
    followed_by: u32,
    /// The last object that had it, from 1.
    object: u32,
    /// Its column in that object's set.
    column: u32,
}

/// A member of an object, with its place.
pub(crate) struct SortedMember<'a> {
    pub(crate) key: Node<'a>,
    pub(crate) value: Node<'a>,
    /// The same for equal keys in all sets. Keys are numbered as they first appear.
    pub(crate) key_number: usize,
    /// Columns are numbered as they first appear in their set.
    pub(crate) column: usize,
    pub(crate) is_in_first_object: bool,
    /// Whether its object has had this key before.
    pub(crate) is_duplicate: bool,
}

impl<'a> Keys<'a> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        let numbers = HashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { numbers, known: Vec::with_capacity(capacity), objects: 0 }
    }

    /// Hands each member of a set of `objects` to `add`, until that gives `None`.
    #[inline(always)]
    pub(crate) fn sort(
        &mut self,
        objects: impl Iterator<Item = Node<'a>>,
        mut add: impl FnMut(SortedMember<'a>) -> Option<()>,
    ) -> Option<()> {
        let first_object = self.objects + 1;
        let mut columns = 0;
        let mut first_key = 0;
        for object in objects {
            self.objects += 1;
            let number = self.objects;
            let mut previous: Option<usize> = None;
            let mut guess = first_key;
            for (key, value) in object.members() {
                if !self.known.get(guess).is_some_and(|known| key.is_literal(known.spelling)) {
                    guess = self.number(key);
                    match previous {
                        Some(previous) => self.known[previous].followed_by = guess as u32,
                        None => first_key = guess,
                    }
                }
                let known = &mut self.known[guess];
                if known.object < first_object {
                    known.column = columns;
                    columns += 1;
                }
                let is_duplicate = std::mem::replace(&mut known.object, number) == number;
                let column = known.column as usize;
                let is_in_first_object = number == first_object;
                add(SortedMember { key, value, key_number: guess, column, is_in_first_object, is_duplicate })?;
                previous = Some(guess);
                guess = known.followed_by as usize;
            }
        }
        Some(())
    }

    fn number(&mut self, key: Node<'a>) -> usize {
        *self.numbers.entry(key.as_str().unwrap_or_default()).or_insert_with(|| {
            self.known.push(KnownKey { spelling: key.raw(), followed_by: 0, object: 0, column: 0 });
            self.known.len() - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn a_key_has_one_number_however_it_is_spelled_and_a_column_in_each_set() {
        let document = Document::parse(r#"[[{"a":0,"b":0},{"b":0,"\u0061":0,"b":0}],[{"c":0,"b":0}]]"#).unwrap();
        let mut keys = Keys::with_capacity(0);
        let mut seen = Vec::new();
        for set in document.root().values() {
            keys.sort(set.values(), |member| {
                seen.push((member.key_number, member.column, member.is_duplicate));
                Some(())
            });
        }
        let [a, b] = [(0, 0, false), (1, 1, false)];
        assert_eq!(seen, [a, b, b, a, (1, 1, true), (2, 0, false), b]);
    }
}

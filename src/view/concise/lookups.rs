//! Finds the entities that recur, such as the author of many issues or the customer of many invoices.
//!
//! An entity shows as fields that are the same wherever a name or an id is. The records keep that key, and the header
//! gets a table with one row for each.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::{
    meaning::Salience,
    path_plan::{Cell, Field, Leaf, Lookup},
    recurring::{HeaderRoom, field_bytes},
};
use crate::json::{Node, Nodes};

/// A reader can keep only so many tables in mind.
const MOST_LOOKUPS: usize = 4;

/// At most this many fields are tried as keys, so that wide records take no longer than they must.
const MOST_KEYS: usize = 16;

/// A table must save this many bytes to be worth a reader's trouble.
const LEAST_SAVED: usize = 200;

/// About the bytes of a cell that holds `null`, and the least that a row takes.
const NULL_BYTES: usize = 4;
const SHORTEST_ROW: usize = 16;

/// A field outside the entity's own object could agree with its key by chance, unless the key repeats this often, and
/// with more than one value of the field.
const FEWEST_REPEATS: usize = 4;

/// Such a field stays in its record if its values are shorter: flags and small numbers cost little, and often decide.
const SHORTEST_MOVED: usize = 8;

/// The group of a record that lacks the key.
const NO_GROUP: u16 = u16::MAX;

/// A table that could be made: the records, grouped by the value that one leaf has in them.
struct Candidate {
    /// The position of that leaf.
    key: usize,
    /// The group of each record.
    groups: Vec<u16>,
    /// The first record of each group.
    firsts: Vec<usize>,
    /// The bytes that the keys take in the header.
    key_bytes: usize,
    dependents: Vec<Dependent>,
}

/// A leaf that has one value for each group, and what moving it to the header would do.
struct Dependent {
    leaf: usize,
    header_bytes: usize,
    saved_bytes: usize,
}

/// Gives some of the `leaves` of the `records` a cell in one of the tables that it returns.
pub(super) fn find<'a>(leaves: &mut [Leaf<'_, 'a>], records: &Nodes<'a>, room: &mut HeaderRoom) -> Vec<Lookup<'a>> {
    if leaves.iter().map(|leaf| field_bytes(leaf.field)).sum::<usize>() < LEAST_SAVED {
        return Vec::new();
    }
    let keys = (0..leaves.len()).filter(|leaf| can_be_key(leaves[*leaf].field)).take(MOST_KEYS);
    let mut candidates: Vec<_> = keys.filter_map(|key| Candidate::new(key, leaves[key].field, records, room)).collect();
    for candidate in &mut candidates {
        let others = (0..leaves.len()).filter(|leaf| *leaf != candidate.key);
        candidate.dependents = others.filter_map(|leaf| candidate.dependent(leaf, leaves, records, room)).collect();
    }

    let mut lookups = Vec::new();
    while lookups.len() < MOST_LOOKUPS {
        candidates.retain(|candidate| candidate.header_bytes() <= room.bytes && candidate.gain(room) >= LEAST_SAVED);
        let Some(best) = (0..candidates.len()).max_by_key(|at| candidates[*at].gain(room)) else { break };
        let best = candidates.remove(best);
        room.bytes -= best.header_bytes();
        best.dependents.iter().for_each(|moved| leaves[moved.leaf].field.cell = Cell::Lookup(lookups.len()));
        let firsts: Nodes = best.firsts.iter().filter_map(|first| records.get(*first)).collect();
        let keys = firsts.iter().filter_map(|first| leaves[best.key].field.column.value_in(first)).collect();
        lookups.push(Lookup { key_name: leaves[best.key].name(), keys, records: firsts });

        let is_moved = |leaf: usize| matches!(leaves[leaf].field.cell, Cell::Lookup(_));
        candidates.retain(|other| !is_moved(other.key));
        for other in &mut candidates {
            other.dependents.retain(|dependent| !is_moved(dependent.leaf) && dependent.leaf != best.key);
        }
    }
    lookups
}

/// A key is written whole in each record, so it is never a long text.
fn can_be_key(field: &Field<'_>) -> bool {
    const LONGEST_KEY: usize = 80;
    let column = &field.column;
    let is_id = || matches!(column.meaning.words.last(), "id" | "name" | "code" | "user" | "host" | "type" | "family");
    column.is_scalar()
        && (column.is_name() || column.is_own_id() || is_id())
        && column.values.iter().all(|value| value.span().len() <= LONGEST_KEY)
}

fn value_bytes(field: &Field<'_>) -> usize {
    field_bytes(field) / field.column.len().max(1)
}

/// The value that a leaf has in each of the `records`.
fn by_record<'a>(leaf: &Field<'a>, records: &Nodes<'a>) -> impl Iterator<Item = Option<Node<'a>>> {
    let is_full = leaf.column.len() == records.len();
    let mut values = leaf.column.values.iter().peekable();
    // Records come in the document's order, so a value lies in the last that starts before it.
    (0..records.len()).map(move |record| {
        values.next_if(|value| is_full || records.get(record + 1).is_none_or(|next| value.slot() < next.slot()))
    })
}

impl Candidate {
    /// `None` if the values repeat too seldom.
    fn new<'a>(position: usize, key: &Field<'a>, records: &Nodes<'a>, room: &HeaderRoom) -> Option<Self> {
        // With more groups, the keys alone would cost the header about what the table saves.
        let most_that_pay = key.column.len() * 2 / (room.pages * 2 + 1);
        let most = most_that_pay.min(room.bytes / SHORTEST_ROW).min(NO_GROUP.into());
        let mut groups = Vec::new();
        let mut firsts = Vec::new();
        let mut seen = HashMap::<_, _, foldhash::fast::RandomState>::default();
        for (record, value) in by_record(key, records).enumerate() {
            let group = value.map_or(NO_GROUP, |value| *seen.entry(value.spelling()).or_insert(firsts.len() as u16));
            if value.is_some() && usize::from(group) == firsts.len() {
                (firsts.len() < most).then(|| firsts.push(record))?;
            }
            groups.push(group);
        }
        let key_bytes = firsts.len() * value_bytes(key);
        Some(Self { key: position, groups, firsts, key_bytes, dependents: Vec::new() })
    }

    fn header_bytes(&self) -> usize {
        self.key_bytes + self.dependents.iter().map(|leaf| leaf.header_bytes).sum::<usize>()
    }

    fn gain(&self, room: &HeaderRoom) -> usize {
        let saved: usize = self.dependents.iter().map(|leaf| leaf.saved_bytes).sum();
        saved.saturating_sub(self.key_bytes * room.pages)
    }

    /// `None` unless the leaf at `position` has one value in each group, and may move to the header with a gain.
    fn dependent<'a>(
        &self,
        position: usize,
        leaves: &[Leaf<'_, 'a>],
        records: &Nodes<'a>,
        room: &HeaderRoom,
    ) -> Option<Dependent> {
        let leaf = &leaves[position];
        let key = &leaves[self.key];
        let is_of_entity = key.field.is_in_mention && leaf.prefix.starts_with(&*key.prefix);
        self.may_move(leaf.field, key.field, is_of_entity).then_some(())?;

        let mut values = SmallVec::<[_; 32]>::new();
        let mut first_repeated = None;
        let mut do_repeats_vary = false;
        for (value, group) in by_record(leaf.field, records).zip(&self.groups) {
            let value = value.map(Node::spelling);
            match values.get(usize::from(*group)) {
                // A record without the key has no row to look its value up in.
                _ if *group == NO_GROUP => value.is_none().then_some(())?,
                None => values.push(value),
                Some(known) if *known != value => return None,
                Some(_) => {
                    do_repeats_vary =
                        do_repeats_vary || value.is_some_and(|value| *first_repeated.get_or_insert(value) != value)
                }
            }
        }
        (do_repeats_vary || is_of_entity && first_repeated.is_some()).then_some(())?;
        let filled = values.iter().flatten().count();
        let header_bytes = filled * value_bytes(leaf.field) + (values.len() - filled) * NULL_BYTES;
        let saved_bytes = field_bytes(leaf.field).checked_sub(header_bytes * room.pages)?;
        Some(Dependent { leaf: position, header_bytes: header_bytes + leaf.name_bytes(), saved_bytes })
    }

    /// A record keeps its states, its amounts, and a name for each thing that it mentions.
    fn may_move(&self, leaf: &Field<'_>, key: &Field<'_>, is_of_entity: bool) -> bool {
        let repeats = key.column.len() - self.firsts.len();
        let is_no_chance = repeats >= FEWEST_REPEATS.max(self.firsts.len());
        match leaf.column.salience() {
            _ if leaf.column.is_name() => is_of_entity && key.column.is_name(),
            Salience::State if leaf.column.is_scalar() => is_of_entity,
            _ => is_of_entity || is_no_chance && !leaf.is_requested && value_bytes(leaf) >= SHORTEST_MOVED,
        }
    }
}

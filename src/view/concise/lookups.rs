//! Finds the entities that recur, such as the author of many issues or the customer of many invoices.
//!
//! An entity shows as fields that are the same wherever a name or an id is. The records keep that key, and the header
//! gets a table with one row for each.

use std::collections::HashMap;

use super::{
    meaning::Salience,
    path_plan::{Cell, Fate, Field, Leaf, Lookup, PathPlan},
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

/// The records, grouped by the value that one leaf has in them.
struct Groups {
    /// The position of that leaf.
    key: usize,
    /// The first record of each group.
    firsts: Vec<usize>,
    /// Each later record, with the first of its group.
    repeats: Vec<(usize, usize)>,
}

/// A leaf that has one value for each group, and what moving it to the header would do.
struct Dependent {
    leaf: usize,
    header_bytes: usize,
    saved_bytes: usize,
}

pub(super) fn add(objects: &mut PathPlan<'_>, room: &mut HeaderRoom) {
    if objects.objects.len() <= room.pages * 2 {
        return;
    }
    let records = objects.objects.clone();
    let mut leaves = objects.leaves();
    leaves.retain(|leaf| matches!(leaf.field.fate, Fate::Shown));
    let keys = (0..leaves.len()).filter(|leaf| can_be_key(leaves[*leaf].field)).take(MOST_KEYS);
    let groups = keys.filter_map(|key| Groups::of(key, leaves[key].field, &records, room));
    let mut candidates: Vec<_> = groups.map(|groups| (groups.dependents(&leaves, &records, room), groups)).collect();

    let mut lookups = Vec::new();
    while lookups.len() < MOST_LOOKUPS {
        let saved = |dependents: &[Dependent]| dependents.iter().map(|leaf| leaf.saved_bytes).sum::<usize>();
        let cost = |dependents: &[Dependent]| dependents.iter().map(|leaf| leaf.header_bytes).sum::<usize>();
        let key_cost = |groups: &Groups| groups.firsts.len() * value_bytes(leaves[groups.key].field);
        let gains = candidates.iter().enumerate().map(|(position, (dependents, groups))| {
            let header_bytes = cost(dependents) + key_cost(groups);
            (position, header_bytes, saved(dependents).saturating_sub(key_cost(groups) * room.pages))
        });
        let affordable = gains.filter(|(_, header_bytes, gain)| *header_bytes <= room.bytes && *gain >= LEAST_SAVED);
        let Some((best, header_bytes, _)) = affordable.max_by_key(|(_, _, gain)| *gain) else { break };

        let (moved, groups) = candidates.remove(best);
        room.bytes -= header_bytes;
        moved.iter().for_each(|dependent| leaves[dependent.leaf].field.cell = Cell::Lookup(lookups.len()));
        lookups.push(Lookup {
            key_name: leaves[groups.key].name.clone(),
            keys: groups
                .firsts
                .iter()
                .filter_map(|first| value_in(leaves[groups.key].field, *first, &records))
                .collect(),
            records: groups.firsts.iter().filter_map(|first| records.get(*first)).collect(),
        });
        let is_moved = |leaf: usize| matches!(leaves[leaf].field.cell, Cell::Lookup(_));
        candidates.retain(|(_, other)| !is_moved(other.key));
        for (dependents, _) in &mut candidates {
            dependents.retain(|dependent| !is_moved(dependent.leaf) && dependent.leaf != groups.key);
        }
    }
    objects.lookups = lookups;
}

/// A key is written whole in each record, so it is never a long text.
fn can_be_key(field: &Field<'_>) -> bool {
    const LONGEST_KEY: usize = 80;
    let column = &field.column;
    let is_id = matches!(column.meaning.words.last(), "id" | "name" | "code" | "user" | "host" | "type" | "family");
    (is_id || column.is_name() || column.is_own_id())
        && column.is_scalar()
        && column.values.iter().all(|value| value.span().len() <= LONGEST_KEY)
}

fn value_bytes(field: &Field<'_>) -> usize {
    field_bytes(field) / field.column.len().max(1)
}

/// The value that a leaf has in the nth of the `records`.
fn value_in<'a>(leaf: &Field<'a>, nth: usize, records: &Nodes<'a>) -> Option<Node<'a>> {
    if leaf.column.len() == records.len() {
        leaf.column.values.get(nth)
    } else {
        leaf.column.value_in(records.get(nth)?)
    }
}

impl Groups {
    /// `None` if the values repeat too seldom.
    fn of<'a>(position: usize, key: &Field<'a>, records: &Nodes<'a>, room: &HeaderRoom) -> Option<Self> {
        let most = (key.column.len() * 2 / (room.pages * 2 + 1)).min(room.bytes / SHORTEST_ROW);
        let mut groups = Self { key: position, firsts: Vec::new(), repeats: Vec::new() };
        let mut seen = HashMap::<_, _, foldhash::fast::RandomState>::default();
        for record in 0..records.len() {
            let Some(value) = value_in(key, record, records) else { continue };
            match *seen.entry(value.raw()).or_insert(record) {
                first if first != record => groups.repeats.push((record, first)),
                _ if groups.firsts.len() < most => groups.firsts.push(record),
                _ => return None,
            }
        }
        Some(groups)
    }

    fn dependents<'a>(&self, leaves: &[Leaf<'_, 'a>], records: &Nodes<'a>, room: &HeaderRoom) -> Vec<Dependent> {
        let others = leaves.iter().enumerate().filter(|(position, _)| *position != self.key);
        let dependent = |(position, leaf): (usize, &Leaf<'_, 'a>)| {
            let value = |record: usize| value_in(leaf.field, record, records).map(Node::raw);
            let agrees = self.repeats.iter().all(|(record, first)| value(*record) == value(*first));
            if !agrees || !self.may_move(leaf, &leaves[self.key], records) {
                return None;
            }
            let in_header = self.firsts.iter().filter(|first| value(**first).is_some()).count();
            let repeated = self.repeats.iter().filter(|(record, _)| value(*record).is_some()).count();
            // A record without the key has no row to look its value up in.
            if in_header + repeated < leaf.field.column.len() || repeated == 0 {
                return None;
            }
            let nulls = self.firsts.len() - in_header;
            let header_bytes = in_header * value_bytes(leaf.field) + nulls * NULL_BYTES;
            let saved_bytes = field_bytes(leaf.field).checked_sub(header_bytes * room.pages)?;
            Some(Dependent { leaf: position, header_bytes: header_bytes + leaf.name.len(), saved_bytes })
        };
        others.filter_map(dependent).collect()
    }

    /// A record keeps its states, its amounts, and a name for each thing that it mentions.
    fn may_move<'a>(&self, leaf: &Leaf<'_, 'a>, key: &Leaf<'_, '_>, records: &Nodes<'a>) -> bool {
        let column = &leaf.field.column;
        let entity = &key.name[..key.name.len() - key.field.column.key.unquoted().len()];
        let is_of_entity = key.field.is_in_mention && leaf.name.starts_with(entity);
        let is_no_chance = || {
            let values = self.repeats.iter().filter_map(|(record, _)| value_in(leaf.field, *record, records));
            let mut values = values.map(Node::raw);
            let varies = values.next().is_some_and(|first| values.any(|other| other != first));
            varies
                && self.repeats.len() >= FEWEST_REPEATS.max(self.firsts.len())
                && value_bytes(leaf.field) >= SHORTEST_MOVED
        };
        match column.salience() {
            _ if column.is_name() => is_of_entity && key.field.column.is_name(),
            Salience::State if column.is_scalar() => is_of_entity,
            _ => is_of_entity || is_no_chance() && !leaf.field.is_requested,
        }
    }
}

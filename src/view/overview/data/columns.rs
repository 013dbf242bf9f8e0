//! Gathers the values that many objects have under each key, or many rows at each position.

use std::borrow::Cow;

use crate::{
    json::{Children, Keys, Kind, Node, Nodes, NodesIter},
    view::words,
};

/// With more keys than this, in one object or in all, they are data and not fields, whatever they hold.
const MOST_FIELDS_OF_ONE: usize = 400;
const MOST_FIELDS: usize = 2_000;
/// With this many keys, they may be data.
const MANY_KEYS: usize = 24;
/// Keys that are data are each in at most this share of the objects, on average. Those that look like data, as paths
/// and package names do, may be in more.
const SPARSE: f64 = 0.125;
const SPARSE_IF_ODD: f64 = 0.5;
/// A column starts with room for at most this many values.
const RESERVED_VALUES: usize = 1_024;

/// The values of one field.
#[derive(Clone)]
pub(super) enum Values<'a> {
    These(Nodes<'a>),
    /// The children of these containers. They are not copied out, as there may be one for every two bytes.
    ChildrenOf(Nodes<'a>),
}

impl<'a> Values<'a> {
    pub(super) fn iter(&self) -> ValuesIter<'_, 'a> {
        match self {
            Self::These(nodes) => ValuesIter::These(nodes.iter()),
            Self::ChildrenOf(holders) => ValuesIter::ChildrenOf(holders.iter(), None),
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::These(nodes) => nodes.len(),
            Self::ChildrenOf(holders) => holders.iter().map(Node::len).sum(),
        }
    }

    pub(super) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> + Clone {
        self.iter().filter(move |value| value.kind() == kind)
    }
}

/// This is the innermost loop of the overview, where a chain of adapters is much slower.
#[derive(Clone)]
pub(super) enum ValuesIter<'v, 'a> {
    These(NodesIter<'v, 'a>),
    /// The holders that are still to come, and what is left of the current one.
    ChildrenOf(NodesIter<'v, 'a>, Option<Children<'a>>),
}

impl<'a> Iterator for ValuesIter<'_, 'a> {
    type Item = Node<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Node<'a>> {
        match self {
            Self::These(nodes) => nodes.next(),
            Self::ChildrenOf(holders, children) => loop {
                match children.as_mut().and_then(Iterator::next) {
                    Some(child) => return Some(child.value),
                    None => *children = Some(holders.next()?.entries()),
                }
            },
        }
    }
}

pub(super) struct Column<'a> {
    pub(super) key: Cow<'a, str>,
    pub(super) values: Nodes<'a>,
}

/// A column for each key of the `count` objects, in the order of first appearance. `None` if the keys are data, such
/// as ids or file names.
pub(super) fn by_key<'a>(
    objects: impl Iterator<Item = Node<'a>> + Clone,
    count: usize,
    keys: &mut Keys<'a>,
) -> Option<Vec<Column<'a>>> {
    let width = objects.clone().next().map_or(0, Node::len);
    if width > MOST_FIELDS_OF_ONE {
        return None;
    }
    let mut columns: Vec<Column> = Vec::with_capacity(width);
    keys.sort(objects, |member| {
        if member.column == columns.len() {
            (columns.len() < MOST_FIELDS).then_some(())?;
            let capacity = if member.is_in_first_object { count.min(RESERVED_VALUES) } else { 0 };
            columns.push(Column { key: member.key.as_str()?, values: Nodes::with_capacity(capacity) });
        }
        let values = &mut columns[member.column].values;
        // Of duplicate keys the last counts, as it does in jq.
        if member.is_duplicate {
            values.pop();
        }
        values.push(member.value);
        Some(())
    })?;
    (!are_keys_data(&columns, count)).then_some(columns)
}

/// Keys are data if they all hold one kind of value, and are ids, or are many and not shared as fields are.
fn are_keys_data(columns: &[Column<'_>], objects: usize) -> bool {
    let mut kinds = columns.iter().filter_map(|column| column.values.first()).map(Node::kind);
    let Some(kind) = kinds.next().filter(|first| kinds.all(|kind| kind == *first)) else { return false };
    let holds_containers = matches!(kind, Kind::Object | Kind::Array);
    let is_id = |column: &Column| words::is_id(&column.key);
    if columns.len() < MANY_KEYS {
        return holds_containers && columns.len() > 2 && columns.iter().all(is_id);
    }
    let members: usize = columns.iter().map(|column| column.values.len()).sum();
    let density = members as f64 / (columns.len() * objects) as f64;
    let is_odd = |column: &&Column| column.key.contains(['.', '/', ':', '@', '-']);
    let are_odd = columns.iter().filter(is_odd).count() * 2 >= columns.len();
    match objects {
        _ if columns.iter().all(is_id) => true,
        1 => holds_containers || are_odd,
        _ => density < if are_odd { SPARSE_IF_ODD } else { SPARSE },
    }
}

/// A column for each of the first `width` positions in the rows.
pub(super) fn by_position<'a>(rows: impl Iterator<Item = Node<'a>>, width: usize) -> Vec<Nodes<'a>> {
    let mut columns = vec![Nodes::default(); width];
    for row in rows {
        columns.iter_mut().zip(row.values()).for_each(|(column, cell)| column.push(cell));
    }
    columns
}

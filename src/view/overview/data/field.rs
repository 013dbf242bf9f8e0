//! The fields of a document as a tree: one field for all the values that are at the same place in their records.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, ops::Range};

use super::{
    columns::{self, Column, Values},
    worth::Content,
};
use crate::{
    json::{Keys, Kind, Node, Nodes},
    view::{notice::literal, source::ColumnNames, summary::Summary},
};

/// Arrays that all have the same length, up to this one, are described position by position.
const WIDEST_TUPLE: usize = 24;
/// It takes this many arrays to tell that their equal length is no accident.
const FEWEST_TUPLES: usize = 8;
const WIDEST_WRAPPER: usize = 4;
const FEW_BYTES: usize = 160;
/// This many children are looked at to tell whether records nest in each other.
const SAMPLED_CHILDREN: usize = 100;
/// At most this many keys of a map are ever shown.
pub(super) const SHOWN_KEYS: usize = 48;
const KEY_CHARS: usize = 60;
/// Room for so many fields is set aside at once.
pub(super) const USUAL_FIELDS: usize = 400;

/// A position in [`Fields`].
pub(super) type FieldId = usize;

/// How a field is reached from its parent.
#[derive(Clone, PartialEq)]
pub(super) enum Label<'a> {
    Root,
    Key(Cow<'a, str>),
    /// One position in arrays of equal length.
    Position(usize),
    /// All elements of arrays.
    Elements,
    /// All values of objects whose keys are data.
    MapValues,
}

pub(super) struct Field<'a> {
    pub(super) label: Label<'a>,
    pub(super) parent: Option<FieldId>,
    pub(super) values: Values<'a>,
    /// How many objects or rows could have had the field.
    pub(super) holders: usize,
    /// Whether it lies outside all collections, and so has one value.
    pub(super) is_single: bool,
    /// These are empty until the field is [opened](Fields::open). Most never are, so the large parts are boxed.
    summary: Option<Box<Summary<'a>>>,
    pub(super) in_objects: InObjects<'a>,
    pub(super) in_arrays: InArrays,
    /// Present if the values are the records of a tree, at all its depths.
    pub(super) tree: Option<Box<Tree<'a>>>,
}

/// What the objects among a field's values hold.
pub(super) enum InObjects<'a> {
    Members(Range<FieldId>),
    /// The keys are data. `keys` has some of the `key_count` different ones.
    Map {
        key_count: usize,
        keys: Vec<Node<'a>>,
        values: FieldId,
    },
}

/// What the arrays among a field's values hold.
pub(super) enum InArrays {
    Nothing,
    /// So few scalars, outside all records, that they are given as one value.
    Few,
    Elements(FieldId),
    Positions(Range<FieldId>),
    /// More records of the tree that the field belongs to.
    Subtrees,
}

pub(super) struct Tree<'a> {
    /// The key under which a record has its children.
    pub(super) key: Cow<'a, str>,
    pub(super) top_records: usize,
    pub(super) depth: usize,
}

/// The tree grows as its fields are opened, so what is not shown costs no time.
pub(super) struct Fields<'a> {
    all: Vec<Field<'a>>,
    keys: Keys<'a>,
}

impl<'a> std::ops::Index<FieldId> for Fields<'a> {
    type Output = Field<'a>;

    fn index(&self, id: FieldId) -> &Field<'a> {
        &self.all[id]
    }
}

impl<'a> Fields<'a> {
    pub(super) fn new() -> Self {
        Self { all: Vec::with_capacity(USUAL_FIELDS), keys: Keys::with_capacity(USUAL_FIELDS / 2) }
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn add_root(&mut self, root: Node<'a>) -> FieldId {
        self.add(None, Label::Root, Values::These([root].into_iter().collect()), 1)
    }

    fn add(&mut self, parent: Option<FieldId>, label: Label<'a>, values: Values<'a>, holders: usize) -> FieldId {
        let is_member = matches!(label, Label::Key(_) | Label::Position(_));
        self.all.push(Field {
            is_single: parent.is_none_or(|parent| self[parent].is_single && is_member),
            label,
            parent,
            values,
            holders,
            summary: None,
            in_objects: InObjects::Members(0..0),
            in_arrays: InArrays::Nothing,
            tree: None,
        });
        self.len() - 1
    }

    /// Summarises a field, and adds the fields right inside it. `header` names the cells of the document's rows.
    pub(super) fn open(&mut self, id: FieldId, content: Content, header: Option<&'a ColumnNames>) {
        let values = &self[id].values;
        let summary = match values.iter().next().filter(|_| content == Content::Constant) {
            Some(constant) => Summary::of_copies(constant, values.len()),
            None => Summary::of(values.iter()),
        };
        self.all[id].summary = Some(summary.into());
        if self[id].summary().objects > 0 {
            self.open_objects(id);
        }
        if self[id].summary().arrays > 0 {
            self.open_arrays(id, header);
        }
    }

    fn columns(&mut self, id: FieldId) -> Option<Vec<Column<'a>>> {
        let field = &self.all[id];
        columns::by_key(field.values.of_kind(Kind::Object), field.summary().objects, &mut self.keys)
    }

    fn open_objects(&mut self, id: FieldId) {
        let mut columns = self.columns(id);
        let is_list = self[id].label == Label::Elements;
        if let Some(column) = columns.iter().flatten().find(|column| is_list && holds_subtrees(column)) {
            self.all[id].take_in_subtrees(column.key.clone());
            columns = self.columns(id);
        }
        let objects = self[id].summary().objects;
        let first = self.len();
        self.all[id].in_objects = match columns {
            Some(columns) => {
                for column in columns {
                    self.add(Some(id), Label::Key(column.key), Values::These(column.values), objects);
                }
                InObjects::Members(first..self.len())
            }
            None => {
                let maps: Nodes = self[id].values.of_kind(Kind::Object).collect();
                let (key_count, keys) = keys_of(&maps);
                let values = self.add(Some(id), Label::MapValues, Values::ChildrenOf(maps), 0);
                InObjects::Map { key_count, keys, values }
            }
        };
    }

    fn open_arrays(&mut self, id: FieldId, header: Option<&'a ColumnNames>) {
        let field = &self[id];
        let parent = field.parent.map(|parent| &self[parent]);
        let arrays = || field.values.of_kind(Kind::Array);
        let starts_rows = |header: &&ColumnNames| {
            let rows = parent.filter(|parent| parent.is_single).and_then(|parent| parent.values.iter().next());
            rows.is_some_and(|rows| rows.start() == header.rows)
        };
        let tree = parent.and_then(|parent| parent.tree.as_ref());
        let wrapper = arrays().next().filter(|array| field.is_single && is_wrapper(*array));
        let is_few = |array: Node| array.span().len() <= FEW_BYTES && !array.values().any(Node::is_container);
        let are_few = field.is_single && arrays().all(|array| !array.is_blank() && is_few(array));
        let count = field.summary().arrays;
        let first = self.len();

        if tree.is_some_and(|tree| field.key() == Some(&tree.key)) {
            self.all[id].in_arrays = InArrays::Subtrees;
        } else if let Some(header) = header.filter(starts_rows) {
            // Queries see these rows as objects, so they are described as objects.
            for (name, cells) in header.names.iter().zip(columns::by_position(arrays(), header.names.len())) {
                self.add(Some(id), Label::Key(name.into()), Values::These(cells), count);
            }
            self.all[id].take_for_objects(first..first + header.names.len());
        } else if are_few {
            self.all[id].in_arrays = InArrays::Few;
        } else if let Some(array) = wrapper {
            for (position, value) in array.values().enumerate() {
                self.add(Some(id), Label::Position(position), Values::These([value].into_iter().collect()), 1);
            }
            self.all[id].take_for_objects(first..first + array.len());
        } else if let Some(width) = tuple_width(arrays()).filter(|_| count >= FEWEST_TUPLES) {
            for (position, cells) in columns::by_position(arrays(), width).into_iter().enumerate() {
                self.add(Some(id), Label::Position(position), Values::These(cells), count);
            }
            self.all[id].in_arrays = InArrays::Positions(first..self.len());
        } else if arrays().any(|array| !array.is_blank()) {
            let elements = Values::ChildrenOf(arrays().collect());
            self.all[id].in_arrays = InArrays::Elements(self.add(Some(id), Label::Elements, elements, 0));
        }
    }

    /// The field, then its parent, and so on to the root.
    pub(super) fn upward(&self, id: FieldId) -> impl Iterator<Item = FieldId> {
        std::iter::successors(Some(id), |id| self[*id].parent)
    }

    /// The jq path to a field from its ancestor `from`, or else from the root.
    pub(super) fn path(&self, from: Option<FieldId>, id: FieldId) -> String {
        let mut path = String::new();
        for step in self.upward(id).take_while(|step| Some(*step) != from) {
            let segment = match &self[step].label {
                Label::Root => String::new(),
                Label::Key(key) => format!(".{}", spelled_key(key)),
                Label::Position(position) => format!("[{position}]"),
                Label::Elements | Label::MapValues => "[]".to_owned(),
            };
            path.insert_str(0, &segment);
        }
        if path.starts_with('.') { path } else { format!(".{path}") }
    }
}

impl<'a> Field<'a> {
    pub(super) fn summary(&self) -> &Summary<'a> {
        self.summary.as_deref().unwrap_or(Summary::EMPTY)
    }

    pub(super) fn key(&self) -> Option<&str> {
        match &self.label {
            Label::Key(key) => Some(key),
            _ => None,
        }
    }

    pub(super) fn members(&self) -> Range<FieldId> {
        match &self.in_objects {
            InObjects::Members(members) => members.clone(),
            InObjects::Map { .. } => 0..0,
        }
    }

    /// The field of the elements or the map's values, if this field holds a collection.
    pub(super) fn items(&self) -> Option<FieldId> {
        match (&self.in_arrays, &self.in_objects) {
            (InArrays::Elements(items), _) | (_, InObjects::Map { values: items, .. }) => Some(*items),
            _ => None,
        }
    }

    /// Whether some record lacks the field, or has null there.
    pub(super) fn is_optional(&self) -> bool {
        let is_open = self.summary().total > 0;
        let total = if is_open { self.summary().total } else { self.values.len() };
        let nulls = if is_open { self.summary().nulls } else { self.values.of_kind(Kind::Null).count() };
        total < self.holders || (1..total).contains(&nulls)
    }

    /// Has the field's arrays described as objects with these members.
    fn take_for_objects(&mut self, members: Range<FieldId>) {
        self.in_objects = InObjects::Members(members);
        if let Some(summary) = &mut self.summary {
            summary.objects = std::mem::take(&mut summary.arrays);
        }
    }

    /// Adds the records under `key`, at every depth, to the values.
    fn take_in_subtrees(&mut self, key: Cow<'a, str>) {
        let mut records: Nodes = self.values.iter().collect();
        let top_records = records.len();
        let mut level = 0..top_records;
        let mut depth = 0;
        while !level.is_empty() {
            for position in level.clone() {
                let children = records.get(position).and_then(|record| record.get(&key));
                let children = children.filter(|children| children.kind() == Kind::Array);
                children.into_iter().flat_map(Node::values).for_each(|child| records.push(child));
            }
            level = level.end..records.len();
            depth += 1;
        }
        self.summary = Some(Summary::of(records.iter()).into());
        self.values = Values::These(records);
        self.tree = Some(Tree { key, top_records, depth }.into());
    }
}

/// A key as jq takes it after a dot.
pub(in crate::view) fn spelled_key(key: &str) -> Cow<'_, str> {
    let is_plain = key.len() <= KEY_CHARS
        && key.starts_with(|first: char| !first.is_ascii_digit())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain { key.into() } else { literal(key, KEY_CHARS).into() }
}

/// Whether the column holds arrays of objects that have the same key again, with an array.
fn holds_subtrees(column: &Column<'_>) -> bool {
    let is_array = |value: &Node| value.kind() == Kind::Array;
    let arrays = column.values.iter().take_while(|value| is_array(value) || value.is_blank());
    let mut children = arrays.flat_map(Node::values).take(SAMPLED_CHILDREN);
    children.any(|child| child.get(&column.key).as_ref().is_some_and(is_array))
}

/// Whether an array is no collection but a few unlike things, as `[{"page": 1}, [...]]` is.
fn is_wrapper(array: Node<'_>) -> bool {
    let has = |kind| array.values().any(|value| value.kind() == kind);
    array.len() <= WIDEST_WRAPPER && has(Kind::Array) && has(Kind::Object)
}

/// The length of the arrays, if all are short, equally long and start with a scalar.
fn tuple_width<'a>(mut arrays: impl Iterator<Item = Node<'a>>) -> Option<usize> {
    let first = arrays.next().filter(|first| !first.values().any(Node::is_container))?;
    let width = first.len();
    ((2..=WIDEST_TUPLE).contains(&width) && arrays.all(|array| array.len() == width)).then_some(width)
}

/// How many different keys the maps have, and those that tell most about them: the commonest of several maps, or keys
/// from all over a single one.
fn keys_of<'a>(maps: &Nodes<'a>) -> (usize, Vec<Node<'a>>) {
    let keys = maps.iter().flat_map(Node::members).map(|(key, _)| key);
    if let Some(map) = maps.first().filter(|_| maps.len() == 1) {
        return (map.len(), keys.step_by(map.len().div_ceil(SHOWN_KEYS)).collect());
    }
    let mut counts: HashMap<Cow<str>, (usize, Node), foldhash::fast::RandomState> = HashMap::default();
    keys.for_each(|key| counts.entry(key.as_str().unwrap_or_default()).or_insert((0, key)).0 += 1);
    let mut counts: Vec<_> = counts.into_values().collect();
    counts.sort_unstable_by_key(|(count, key)| (Reverse(*count), key.start()));
    (counts.len(), counts.into_iter().take(SHOWN_KEYS).map(|(_, key)| key).collect())
}

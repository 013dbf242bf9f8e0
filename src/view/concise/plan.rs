//! Decides the shape of a document, from the outside in.

use super::{
    columns::{Column, Positions, are_map_keys},
    entities::{self, is_name, is_own_id},
    links::{self, Linked},
    noise::is_noise,
    shape::{Fate, Field, List, ObjectShape, Shape},
    table,
};
use crate::{
    json::{Document, Kind, Node},
    view::{Mark, Outline, draft::role_at, omitted::Hidden, words::Words},
};

/// With fewer records, stating once what they share is harder to read than it is worth.
const FEWEST_SHARING: usize = 3;

/// How many items of a long list inside a record stay.
const CAP: usize = 10;

pub(super) struct Plan<'a> {
    pub(super) root: Shape<'a>,
    pub(super) positions: Positions,
    pub(super) hidden: Hidden<'a>,
    marks: &'a [Mark],
    /// The server's continuation fields, which stay whatever they look like.
    spared: Vec<usize>,
}

/// Where a set of values stands.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    /// The number of records in the listing that the values are in.
    records: Option<usize>,
    /// Whether the values are the records, or the one thing that the call asked for, rather than details of them.
    is_record: bool,
    /// The size of all those records.
    record_bytes: usize,
    /// Whether every record has one of the values, so that what they share is true of all.
    is_universal: bool,
    /// Whether this place occurs more than once.
    repeats: bool,
    linked: Linked<'a>,
}

impl Scope<'_> {
    /// Few records leave room for more of each, and details get less than the record's own texts.
    fn clip(self) -> Option<usize> {
        self.records.map(|records| match records {
            ..=3 => 600,
            4..=8 => 200,
            _ if self.is_record => 100,
            _ => 64,
        })
    }
}

fn bytes(values: &[Node<'_>]) -> usize {
    values.iter().map(|value| value.span().len()).sum()
}

impl<'a> Plan<'a> {
    pub(super) fn new(document: &'a Document, marks: &'a [Mark]) -> Self {
        let root = document.root();
        let spared = Outline::of(root).continuations.iter().map(|(_, value)| value.start()).collect();
        let positions = Positions::new(document.slots());
        let mut plan = Self { root: Shape::default(), positions, hidden: Hidden::default(), marks, spared };
        let scope = Scope { is_record: true, record_bytes: root.span().len(), ..Scope::default() };
        plan.root = plan.shape(vec![root], None, scope);
        plan
    }

    fn shape(&mut self, mut values: Vec<Node<'a>>, key: Option<&Words>, mut scope: Scope<'a>) -> Shape<'a> {
        let (count, clip) = (values.len(), scope.clip());
        values.retain(|value| value.is_container());
        let arrays: Vec<_> = values.extract_if(.., |value| value.kind() == Kind::Array).collect();
        scope.is_universal &= values.len() == count || arrays.len() == count;
        let list = (!arrays.is_empty()).then(|| Box::new(self.list(&arrays, key, scope)));
        let object = if values.is_empty() { ObjectShape::default() } else { self.object(values, key, scope) };
        Shape { clip, object, list }
    }

    fn list(&mut self, arrays: &[Node<'a>], key: Option<&Words>, outer: Scope<'a>) -> List<'a> {
        let all = || arrays.iter().flat_map(|array| array.values());
        let items: Vec<_> = all().filter(|item| item.is_container()).collect();
        let count = all().count();
        let are_objects = count > 0 && items.len() == count && items.iter().all(|item| item.kind() == Kind::Object);
        let is_listing = outer.records.is_none() && count > arrays.len();
        // Records may come in groups, as machines do in reservations.
        let is_group = are_objects && bytes(arrays) * 5 >= outer.record_bytes * 3 && items[0].len() >= 4;
        let states_common = is_listing && !outer.repeats && are_objects && count >= FEWEST_SHARING;
        let mut scope = Scope { repeats: outer.repeats || count > 1, ..outer };
        if is_listing || is_group {
            let records = outer.records.map_or(count, |_| count.max(2));
            scope = Scope { records: Some(records), is_record: true, record_bytes: bytes(arrays), ..scope };
            scope.linked = Linked::default();
        } else {
            scope.is_record &= outer.records.is_none() || key.is_none();
        }
        scope.is_universal = states_common || outer.is_universal && are_objects && count >= FEWEST_SHARING;

        let mut items = self.shape(items, key.filter(|_| !is_listing && !is_group), scope);
        if !states_common && items.fields().iter().all(|field| !matches!(field.fate, Fate::Shown)) {
            // A list of `{}` would tell the reader less than the repetition costs.
            items
                .fields_mut()
                .iter_mut()
                .filter(|field| matches!(field.fate, Fate::Common(_)))
                .for_each(|field| field.fate = Fate::Shown);
        }
        let table = are_objects.then(|| table::lay_out(&mut items, count)).flatten();
        let is_detail = outer.records.is_some() && !is_group && (key.is_some() || !outer.is_record);
        List { items, cap: is_detail.then_some(CAP), states_common, table }
    }

    fn object(&mut self, objects: Vec<Node<'a>>, key: Option<&Words>, mut scope: Scope<'a>) -> ObjectShape<'a> {
        let has_ids_as_keys = objects.iter().any(|object| self.has_marked_key(*object));
        let columns =
            self.positions.group(&objects).filter(|columns| !has_ids_as_keys && !are_map_keys(columns, objects.len()));
        let Some(columns) = columns else { return self.map(&objects, scope) };

        let is_bulk = || scope.records.is_none() && bytes(&objects) * 2 >= scope.record_bytes;
        let stays =
            key.and_then(|key| entities::reduce(key, &objects, &columns, &self.positions)).filter(|_| !is_bulk());
        scope.is_record &= stays.is_none();
        let mut hidden: Vec<_> =
            stays.map_or(vec![false; columns.len()], |stays| stays.iter().map(|stays| !stays).collect());
        scope.linked = links::hide(&columns, scope.is_record, scope.linked, &mut hidden);
        for (column, hidden) in columns.iter().zip(&mut hidden) {
            let is_subject = || scope.records.is_none() && column.bytes() * 2 >= scope.record_bytes;
            *hidden = (*hidden || is_noise(column, &columns, scope.is_record, is_subject)) && !self.is_spared(column);
        }
        let count = objects.len();
        drop(objects);
        ObjectShape::Fields(
            columns.into_iter().zip(hidden).map(|(column, hidden)| self.field(column, hidden, count, scope)).collect(),
        )
    }

    fn map(&mut self, objects: &[Node<'a>], outer: Scope<'a>) -> ObjectShape<'a> {
        let values: Vec<_> =
            objects.iter().flat_map(|object| object.values()).filter(|value| value.is_container()).collect();
        let mut scope = Scope { is_universal: false, is_record: false, repeats: true, ..outer };
        if outer.records.is_none() && values.len() > objects.len() {
            scope = Scope { records: Some(values.len()), is_record: true, record_bytes: bytes(&values), ..scope };
        }
        ObjectShape::Map(Box::new(self.shape(values, None, scope)))
    }

    fn field(&mut self, column: Column<'a>, is_hidden: bool, objects: usize, outer: Scope<'a>) -> Field<'a> {
        let (count, is_nested) = (column.values.len(), column.all_are(Kind::Object));
        let identifies = outer.is_record && (is_own_id(&column) || is_name(&column));
        let mut field = Field {
            key: column.key,
            fate: Fate::Hidden,
            shape: Shape::default(),
            count,
            is_nested,
            identifies,
            cell: Default::default(),
        };
        if is_hidden {
            if count > 0 {
                self.hidden.add(column.key, column.bytes());
            }
            return field;
        }
        let is_universal = outer.is_universal && count == objects;
        let common = (is_universal && !is_nested).then(|| column.constant()).flatten();
        field.fate = common.map_or(Fate::Shown, Fate::Common);
        // Some objects only wrap a record's own fields, and are known by their name or by their size.
        let is_wrapper = || {
            let wrappers =
                ["fields", "attributes", "properties", "data", "node", "source", "metadata", "payload", "value"];
            wrappers.contains(&column.words.as_str()) || column.bytes() * 2 >= outer.record_bytes
        };
        let has_containers = column.values.iter().any(|value| value.is_container());
        // What is said about the items of a list holds for the records without any, too.
        let is_universal = common.is_none() && (is_universal || outer.is_universal && column.all_are(Kind::Array));
        let scope = Scope { is_universal, is_record: outer.is_record && (!has_containers || is_wrapper()), ..outer };
        field.shape = self.shape(column.values, Some(&column.words), scope);
        field
    }

    fn has_marked_key(&self, object: Node<'_>) -> bool {
        !self.marks.is_empty() && object.members().take(1).any(|(key, _)| role_at(self.marks, key.start()).is_some())
    }

    /// A continuation, or an id that the configuration names.
    fn is_spared(&self, column: &Column<'_>) -> bool {
        column.values.first().is_some_and(|value| {
            self.spared.iter().any(|start| value.span().contains(start)) || role_at(self.marks, value.start()).is_some()
        })
    }
}

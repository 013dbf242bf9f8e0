//! Decides the shape of a document, from the outside in.

use super::{
    columns::{Column, Sorter, are_map_keys, is_plainly_a_map},
    entities,
    links::{self, Linked},
    noise,
    scope::Scope,
    shape::{Cell, Fate, Field, List, Nesting, ObjectShape, Shape},
    table,
};
use crate::{
    json::{Document, Kind, Node, Nodes},
    view::{
        Mark, Outline,
        draft::{marks_in, role_at},
        words::Words,
    },
};

/// Stating once what records share makes them harder to read, so it must save this many bytes.
const LEAST_SHARED: usize = 200;

/// How many items of a long list inside a record stay.
const CAP: usize = 8;

/// In a document with more fields than this, the keys are data, and a plan for each would outgrow the document.
const MOST_FIELDS: usize = 20_000;

pub(super) struct Plan<'a> {
    pub(super) root: Shape<'a>,
    pub(super) sorter: Sorter<'a>,
    /// Whether any field is null or empty anywhere.
    pub(super) has_blanks: bool,
    /// How many fields have been planned.
    fields: usize,
    marks: &'a [Mark],
    /// The server's continuation fields, which stay whatever they look like.
    spared: Vec<usize>,
    /// The ids that each record of the listing has, from which its link may be made.
    record_ids: Vec<Column<'a>>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(document: &'a Document, marks: &'a [Mark]) -> Self {
        let root = document.root();
        let spared = Outline::of(root).continuations.iter().map(|(_, value)| value.start()).collect();
        let sorter = Sorter::new(document.slots());
        let mut plan = Self {
            root: Shape::default(),
            sorter,
            has_blanks: false,
            fields: 0,
            marks,
            spared,
            record_ids: Vec::new(),
        };
        plan.root =
            plan.shape(Nodes::from_iter([root]), None, Scope { record_bytes: root.span().len(), ..Scope::default() });
        table::lay_out_all(&mut plan.root);
        plan
    }

    fn shape(&mut self, mut values: Nodes<'a>, key: Option<&Words>, mut scope: Scope<'a>) -> Shape<'a> {
        let (count, clip) = (values.len(), scope.clip());
        let arrays: Nodes = values.iter().filter(|value| value.kind() == Kind::Array).collect();
        values.retain(|value| value.kind() == Kind::Object);
        scope.is_universal &= values.len() == count || arrays.len() == count;
        let list = (!arrays.is_empty()).then(|| Box::new(self.list(&arrays, key, scope)));
        let object = if values.is_empty() { ObjectShape::default() } else { self.object(values, key, scope) };
        Shape { clip, object, list }
    }

    fn list(&mut self, arrays: &Nodes<'a>, key: Option<&Words>, outer: Scope<'a>) -> List<'a> {
        let (mut items, mut count) = (Nodes::default(), 0);
        for item in arrays.iter().flat_map(|array| array.values()) {
            if item.is_container() {
                items.push(item);
            }
            count += 1;
        }
        let are_objects = count > 0 && items.len() == count && items.iter().all(|item| item.kind() == Kind::Object);
        let is_listing = outer.records.is_none() && count > arrays.len();
        // Records may come in groups, as machines do in reservations, or in a tree.
        let is_group = are_objects
            && items.first().is_some_and(|item| item.len() >= 4)
            && outer.depth <= 1
            && outer.records.is_some_and(|records| {
                let is_tree = key.is_some_and(|key| matches!(key.last(), "children" | "replies"));
                is_tree || arrays.len() * 10 >= records * 9 && arrays.bytes() * 10 >= outer.record_bytes * 7
            });
        let states_common = is_listing && !outer.repeats && are_objects;
        let is_universal = states_common || outer.is_universal && are_objects && count > 1;
        let mut scope = Scope { repeats: outer.repeats || count > 1, is_universal, ..outer };
        if is_listing || is_group {
            let records = Some(count.max(outer.records.unwrap_or(0)));
            scope = Scope { records, record_bytes: arrays.bytes(), depth: 0, linked: Linked::default(), ..scope };
        }
        let outer_ids = std::mem::take(&mut self.record_ids);
        let mut items = self.shape(items, key.filter(|_| !is_listing && !is_group), scope);
        self.record_ids = outer_ids;

        // A list of `{}` would tell the reader less than the repetition costs.
        if !items.fields().iter().any(Field::is_shown) || states_common && items.shared_bytes() < LEAST_SHARED {
            items.unshare();
        }
        let is_single = outer.records.is_some() && count == arrays.len();
        let is_detail = outer.records.is_some() && !is_group && (key.is_some() || !outer.is_record());
        List { items, cap: is_detail.then_some(CAP), states_common, are_objects, is_single, count, table: None }
    }

    fn object(&mut self, objects: Nodes<'a>, key: Option<&Words>, mut scope: Scope<'a>) -> ObjectShape<'a> {
        let count = objects.len();
        let is_map = self.fields >= MOST_FIELDS
            || is_plainly_a_map(&objects)
            || objects.iter().any(|object| self.has_marked_key(object));
        let columns =
            if is_map { None } else { self.sorter.sort(&objects).filter(|columns| !are_map_keys(columns, count)) };
        let Some(columns) = columns else { return self.map(&objects, scope) };

        self.fields += columns.len();
        self.has_blanks |= columns.iter().any(|column| column.has_blanks);
        let reduced = key.filter(|_| !scope.is_subject(|| objects.bytes()));
        let reduced = reduced.and_then(|key| entities::reduce(key, &objects, &columns, &self.sorter));
        drop(objects);
        scope.depth = scope.depth.max(usize::from(reduced.is_some()));
        let mut hidden = reduced.unwrap_or_else(|| vec![false; columns.len()]);
        scope.linked = links::hide(&columns, scope.is_record(), scope.linked, &mut hidden);
        noise::hide(&columns, key, scope, &mut hidden);
        columns.iter().zip(&mut hidden).for_each(|(column, hidden)| *hidden = *hidden && !self.is_spared(column));

        let (known_ids, is_whole_record) = (self.record_ids.len(), scope.is_universal && scope.is_record());
        let ids =
            columns.iter().zip(&hidden).filter(|(id, hidden)| !**hidden && id.is_own_id() && id.values.len() == count);
        self.record_ids.extend(ids.filter(|_| is_whole_record).map(|(id, _)| id.clone()));
        let fields =
            columns.into_iter().zip(hidden).map(|(column, hidden)| self.field(column, hidden, count, scope)).collect();
        self.record_ids.truncate(known_ids);
        ObjectShape::Fields(fields)
    }

    fn map(&mut self, objects: &Nodes<'a>, outer: Scope<'a>) -> ObjectShape<'a> {
        let values: Nodes =
            objects.iter().flat_map(|object| object.values()).filter(|value| value.is_container()).collect();
        let mut scope = Scope { is_universal: false, depth: outer.depth + 1, repeats: true, ..outer };
        if outer.records.is_none()
            && values.len() > objects.len()
            && values.first().is_some_and(|value| value.kind() == Kind::Object)
        {
            scope = Scope { records: Some(values.len()), depth: 0, record_bytes: values.bytes(), ..scope };
        }
        ObjectShape::Map(Box::new(self.shape(values, None, scope)))
    }

    fn field(&mut self, column: Column<'a>, is_hidden: bool, objects: usize, outer: Scope<'a>) -> Field<'a> {
        let (key, count, salience) = (column.key, column.values.len(), column.salience());
        let mut field = Field {
            key,
            count,
            salience,
            fate: Fate::Shown,
            shape: Shape::default(),
            nesting: Nesting::None,
            cell: Cell::Rest,
        };
        if is_hidden {
            field.fate = Fate::Hidden { bytes: column.bytes() };
            return field;
        }
        let is_universal = outer.is_universal && count == objects;
        let (are_objects, are_arrays) = (column.all_are(Kind::Object), column.all_are(Kind::Array));
        if is_universal && !are_objects {
            let pattern =
                || links::pattern(&column, &self.record_ids).filter(|_| outer.is_record() && !self.is_spared(&column));
            field.fate =
                column.constant().map(Fate::Common).or_else(|| pattern().map(Fate::Pattern)).unwrap_or(Fate::Shown);
        }
        if !column.values.iter().any(|value| value.is_container()) {
            field.shape.clip = outer.clip();
            return field;
        }
        // Some objects only wrap a record's own fields, and are known by their name or by their size.
        let size = column.bytes();
        let wrappers =
            ["fields", "attributes", "properties", "data", "node", "nodes", "edges", "source", "metadata", "payload"];
        let is_wrapper = wrappers.contains(&column.words().as_str())
            || outer.is_record() && size * 2 >= outer.record_bytes && !are_arrays;
        // What is said about the items of a list holds for the records without any, too.
        let is_universal = !field.is_shared() && (is_universal || outer.is_universal && are_arrays);
        let depth = outer.depth + usize::from(!is_wrapper && (outer.records.is_some() || !are_arrays));
        field.shape = self.shape(column.values, Some(&column.meaning.words), Scope { is_universal, depth, ..outer });
        field.nesting = match &field.shape.list {
            _ if are_objects => Nesting::Object,
            Some(list) if are_arrays && list.are_objects && list.is_single => Nesting::OneItem,
            Some(list) if are_arrays && list.are_objects => Nesting::Items,
            _ => Nesting::None,
        };
        if field.inner().is_some_and(Shape::hides_all) && outer.records.is_some() {
            field.fate = Fate::Hidden { bytes: size };
        }
        field
    }

    fn has_marked_key(&self, object: Node<'_>) -> bool {
        !self.marks.is_empty() && object.members().take(1).any(|(key, _)| role_at(self.marks, key.start()).is_some())
    }

    /// A continuation, or an id that the configuration names.
    fn is_spared(&self, column: &Column<'_>) -> bool {
        column.values.first().is_some_and(|value| {
            self.spared.iter().any(|start| value.span().contains(start))
                || !marks_in(self.marks, value.span()).is_empty()
        })
    }
}

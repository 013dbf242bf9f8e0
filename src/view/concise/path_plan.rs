//! What becomes of the values at each path of a document.

use std::{collections::HashMap, rc::Rc};

use super::{columns::Column, noise::Noise};
use crate::{
    json::{Kind, Node, Nodes},
    view::omitted::{Hidden, Rank},
};

/// The plan for all values at one path, such as `$.items[*].author`.
#[derive(Default)]
pub(super) struct PathPlan<'a> {
    /// About how many bytes of a long string stay.
    pub(super) clip: Option<usize>,
    /// Those of the values that are objects.
    pub(super) objects: Nodes<'a>,
    /// The fields of those objects, by their position in the sorter. A map has none.
    pub(super) fields: Vec<Field<'a>>,
    pub(super) form: ObjectForm,
    /// The tables in the header that hold some of the objects' fields.
    pub(super) lookups: Vec<Lookup<'a>>,
    /// Present if the keys of the objects are data, so that all their values are treated alike.
    pub(super) map: Option<Box<Collection<'a>>>,
    /// Present if any of the values are lists.
    pub(super) list: Option<Box<Collection<'a>>>,
}

/// The items of all lists at one path, or the values of all maps.
pub(super) struct Collection<'a> {
    pub(super) items: PathPlan<'a>,
    /// How many lists or maps there are.
    pub(super) instances: usize,
    /// Whether there are items, and all are objects with fields.
    pub(super) has_records: bool,
    /// Whether a long list may be cut short.
    pub(super) is_capped: bool,
    /// Present if each list or map is written as a header and its records.
    pub(super) header: Option<Header>,
}

#[derive(Default)]
pub(super) struct Header {
    /// Present if the records are written as rows.
    pub(super) rows: Option<RowLayout>,
    /// The members of the header's `derived`, as JSON without braces.
    pub(super) derived: String,
}

pub(super) struct Field<'a> {
    pub(super) column: Column<'a>,
    /// Whether every object has a value for it.
    pub(super) is_in_all: bool,
    /// Whether a call names it or a tool takes it.
    pub(super) is_requested: bool,
    /// Whether it belongs to something that the record only mentions.
    pub(super) is_in_mention: bool,
    pub(super) fate: Fate<'a>,
    pub(super) nesting: Nesting,
    /// The plan for those of its values that are containers.
    pub(super) inside: Option<Box<PathPlan<'a>>>,
    /// About how many bytes of a long string stay.
    pub(super) clip: Option<usize>,
    pub(super) cell: Cell,
    /// What follows its key to say how its objects are written, such as `[*].[id,name]`.
    pub(super) suffix: String,
    /// The values that the header states as notes.
    pub(super) notes: Option<Box<Notes<'a>>>,
}

#[derive(Default)]
pub(super) struct Notes<'a> {
    pub(super) by_spelling: HashMap<&'a str, Note<'a>, foldhash::fast::RandomState>,
    /// How many of the field's values are references.
    pub(super) references: usize,
    /// About how much shorter that makes the records.
    pub(super) saved_bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Note<'a> {
    pub(super) number: usize,
    pub(super) value: Node<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Fate<'a> {
    Shown,
    Hidden(Noise),
    /// All that it holds is noise, so only the length of a list or the presence of an object is shown.
    Counted(Noise),
    /// It holds the children of a tree's entry, which have the entry's own plan.
    Children,
    /// Every object has this value, which the header states.
    Common(Node<'a>),
    /// Nearly every object has this value, which the header states. The others show their own.
    Usual(Node<'a>),
    /// The header says how it is made from another field.
    Derived,
}

/// What all values of a field are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nesting {
    /// Scalars, maps, or values of several kinds.
    None,
    /// Objects, each of whose fields can have a cell in the row of the outer object.
    Flattened,
    /// Lists of exactly one such object.
    FlattenedItem,
    /// Objects that stay in one piece.
    Object,
    /// Lists of objects.
    Items,
}

/// How the objects at a path are written.
#[derive(Default)]
pub(super) enum ObjectForm {
    #[default]
    Keyed,
    /// As a row, whose cells the key of the list names.
    Row(Box<RowLayout>),
    /// As the value of the field at this position, if it has nothing else to show.
    Bare(usize),
}

pub(super) struct RowLayout {
    /// The names of the cells from left to right, spelled as in a JSON string.
    pub(super) names: Vec<String>,
    /// Whether a last cell holds the remaining fields with their keys.
    pub(super) has_others: bool,
}

/// A table with a row for each value of a key.
pub(super) struct Lookup<'a> {
    /// The dotted name of the key.
    pub(super) key_name: String,
    pub(super) keys: Nodes<'a>,
    /// For each of the keys, an object that has it.
    pub(super) records: Nodes<'a>,
}

/// Where a field's value goes when its object is written under a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cell {
    /// It stands with its key: in a row, among the other fields.
    None,
    /// It has this cell, if its object is a row.
    Row(usize),
    /// It stands in the nth lookup.
    Lookup(usize),
}

/// A field that is not flattened any further.
pub(super) struct Leaf<'p, 'a> {
    /// The dotted way to its object from the objects that it was reached from, such as `commit.author.`.
    pub(super) prefix: Rc<str>,
    pub(super) field: &'p mut Field<'a>,
}

impl Leaf<'_, '_> {
    pub(super) fn name(&self) -> String {
        [&self.prefix, self.field.column.key.unquoted()].concat()
    }

    pub(super) fn name_bytes(&self) -> usize {
        self.prefix.len() + self.field.column.key.unquoted().len()
    }
}

impl<'a> PathPlan<'a> {
    /// The field that holds the children, if the objects are the entries of a tree.
    pub(super) fn children(&self) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| matches!(field.fate, Fate::Children))
    }

    /// Whether every object shows something of its own, so that none can be taken for an absent one.
    pub(super) fn always_shows_something(&self) -> bool {
        self.fields.iter().any(|field| {
            field.is_in_all && field.is_shown() && field.flattened().is_none_or(Self::always_shows_something)
        })
    }

    /// The leaves that an object may have to write and that have at least `fewest` values, in the document's order.
    pub(super) fn leaves(&mut self, fewest: usize) -> Vec<Leaf<'_, 'a>> {
        let mut leaves = Vec::with_capacity(self.fields.len());
        self.add_leaves(Rc::default(), fewest, &mut leaves);
        leaves
    }

    fn add_leaves<'p>(&'p mut self, prefix: Rc<str>, fewest: usize, leaves: &mut Vec<Leaf<'p, 'a>>) {
        for field in &mut self.fields {
            let is_written = field.is_shown() || matches!(field.fate, Fate::Usual(_));
            if !is_written || field.column.len() < fewest || matches!(field.cell, Cell::Lookup(_)) {
                continue;
            }
            if field.flattened().is_none() {
                leaves.push(Leaf { prefix: prefix.clone(), field });
                continue;
            }
            let inner_prefix = [&prefix, field.column.key.unquoted(), field.step_inside()].concat();
            if let Some(inner) = field.inner_mut() {
                inner.add_leaves(inner_prefix.into(), fewest, leaves);
            }
        }
    }

    /// Names each hidden field after the object that holds it, since the record may have a field of that name too.
    pub(super) fn list_hidden(&self, holder: Option<Node<'a>>, hidden: &mut Hidden<'a>) {
        for field in &self.fields {
            match (field.fate, &field.inside) {
                (Fate::Hidden(noise) | Fate::Counted(noise), None) => {
                    let rank = if noise == Noise::MachineLink { Rank::Link } else { Rank::Named(noise as usize) };
                    hidden.add(holder, field.column.key, rank);
                }
                (_, Some(inside)) => inside.list_hidden(Some(field.column.key), hidden),
                (_, None) => {}
            }
        }
        for collection in self.map.iter().chain(&self.list) {
            let is_listing = collection.header.is_some() && collection.instances == 1;
            collection.items.list_hidden(holder.filter(|_| !is_listing), hidden);
        }
    }
}

impl<'a> Field<'a> {
    /// Whether each object that has it writes it.
    pub(super) fn is_shown(&self) -> bool {
        matches!(self.fate, Fate::Shown | Fate::Counted(_) | Fate::Children) && self.column.says_something()
    }

    /// The plan of the objects that the field shows, directly or in a list.
    pub(super) fn inner(&self) -> Option<&PathPlan<'a>> {
        let inside = self.inside.as_deref().filter(|_| matches!(self.fate, Fate::Shown))?;
        match self.nesting {
            Nesting::None => None,
            Nesting::Flattened | Nesting::Object => Some(inside),
            Nesting::FlattenedItem | Nesting::Items => inside.list.as_ref().map(|list| &list.items),
        }
    }

    pub(super) fn inner_mut(&mut self) -> Option<&mut PathPlan<'a>> {
        let inside = self.inside.as_deref_mut().filter(|_| matches!(self.fate, Fate::Shown))?;
        match self.nesting {
            Nesting::None => None,
            Nesting::Flattened | Nesting::Object => Some(inside),
            Nesting::FlattenedItem | Nesting::Items => inside.list.as_mut().map(|list| &mut list.items),
        }
    }

    /// The plan of its objects, if their fields count as fields of the outer object.
    #[inline]
    pub(super) fn flattened(&self) -> Option<&PathPlan<'a>> {
        matches!(self.nesting, Nesting::Flattened | Nesting::FlattenedItem).then(|| self.inner()).flatten()
    }

    /// What stands between its name and the name of a field of its objects.
    pub(super) fn step_inside(&self) -> &'static str {
        match self.nesting {
            Nesting::FlattenedItem => "[0].",
            Nesting::Items => "[*].",
            Nesting::None | Nesting::Flattened | Nesting::Object => ".",
        }
    }

    /// What follows its key if only its length or its presence is written.
    pub(super) fn counted_suffix(&self) -> &'static str {
        if self.column.all_are(Kind::Array) { " (count)" } else { " (present)" }
    }
}

//! What becomes of the values at each place in a document.

use crate::json::Node;

#[derive(Debug, Default)]
pub(super) struct Shape<'a> {
    /// About how many bytes of a long string stay.
    pub(super) clip: Option<usize>,
    pub(super) object: ObjectShape<'a>,
    pub(super) list: Option<Box<List<'a>>>,
}

#[derive(Debug)]
pub(super) enum ObjectShape<'a> {
    Fields(Vec<Field<'a>>),
    /// The keys are data, so all values are treated alike.
    Map(Box<Shape<'a>>),
}

impl Default for ObjectShape<'_> {
    fn default() -> Self {
        Self::Fields(Vec::new())
    }
}

impl<'a> Shape<'a> {
    /// None, for a map.
    pub(super) fn fields(&self) -> &[Field<'a>] {
        match &self.object {
            ObjectShape::Fields(fields) => fields,
            ObjectShape::Map(_) => &[],
        }
    }

    pub(super) fn fields_mut(&mut self) -> &mut [Field<'a>] {
        match &mut self.object {
            ObjectShape::Fields(fields) => fields,
            ObjectShape::Map(_) => &mut [],
        }
    }
}

#[derive(Debug)]
pub(super) struct Field<'a> {
    pub(super) key: Node<'a>,
    pub(super) fate: Fate<'a>,
    pub(super) shape: Shape<'a>,
    /// How many objects have a value for it.
    pub(super) count: usize,
    /// Whether all its values are objects, whose fields can be columns of their own.
    pub(super) is_nested: bool,
    /// Whether it says which record this is.
    pub(super) identifies: bool,
    pub(super) cell: Cell,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Fate<'a> {
    Shown,
    Hidden,
    /// Every record has this value, which the listing states once.
    Common(Node<'a>),
}

/// Where a field goes when its record is a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Cell {
    /// Into the last column, with its key.
    #[default]
    Rest,
    Column(usize),
    /// Some of its own fields are columns.
    Split,
}

#[derive(Debug)]
pub(super) struct List<'a> {
    pub(super) items: Shape<'a>,
    /// How many items of a long list stay.
    pub(super) cap: Option<usize>,
    /// Whether the common fields of the items, at any depth, are stated here.
    pub(super) states_common: bool,
    pub(super) table: Option<Table>,
}

#[derive(Debug)]
pub(super) struct Table {
    /// The names of the columns, as a JSON array.
    pub(super) header: String,
    /// Without the last column, if that holds the rest.
    pub(super) columns: usize,
    pub(super) has_rest: bool,
}

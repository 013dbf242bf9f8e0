//! What becomes of the values at each place in a document.

use super::{links::Pattern, meaning::Salience};
use crate::{json::Node, view::omitted::Hidden};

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

#[derive(Debug)]
pub(super) struct Field<'a> {
    pub(super) key: Node<'a>,
    /// How many objects have a value for it.
    pub(super) count: usize,
    pub(super) salience: Salience,
    pub(super) fate: Fate<'a>,
    pub(super) shape: Shape<'a>,
    pub(super) nesting: Nesting,
    pub(super) cell: Cell,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Fate<'a> {
    Shown,
    Hidden {
        bytes: usize,
    },
    /// Every record has this value, which the listing states once.
    Common(Node<'a>),
    /// Every record has a link that is made from its id in this way, which the listing states once.
    Pattern(Pattern<'a>),
}

/// What all values of a field are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nesting {
    None,
    Object,
    /// A list of exactly one object.
    OneItem,
    /// A list of objects.
    Items,
}

/// Where a field goes when its record is a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cell {
    /// Into the last column, with its key.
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
    pub(super) are_objects: bool,
    /// Whether every such list, inside a record, has exactly one item.
    pub(super) is_single: bool,
    /// The items of all such lists together.
    pub(super) count: usize,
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

    /// Whether the objects have fields with values, and all of those are hidden.
    pub(super) fn hides_all(&self) -> bool {
        let mut fields = self.fields().iter().filter(|field| field.count > 0).peekable();
        fields.peek().is_some() && fields.all(|field| matches!(field.fate, Fate::Hidden { .. }))
    }

    /// About the bytes that stating the common fields once saves.
    pub(super) fn shared_bytes(&self) -> usize {
        let saved = |field: &Field<'a>| match field.fate {
            Fate::Shown => field.inner().map_or(0, Self::shared_bytes),
            Fate::Hidden { .. } => 0,
            Fate::Common(value) => (field.count - 1) * (field.key.span().len() + value.span().len()),
            Fate::Pattern(pattern) => (field.count - 1) * pattern.to_string().len(),
        };
        self.fields().iter().map(saved).sum()
    }

    pub(super) fn has_common(&self) -> bool {
        self.shared_bytes() > 0
    }

    /// Puts the common fields back into their objects.
    pub(super) fn unshare(&mut self) {
        for field in self.fields_mut() {
            if field.is_shared() {
                field.fate = Fate::Shown;
            }
            field.inner_mut().into_iter().for_each(Self::unshare);
        }
    }

    /// Names each hidden field after the object that holds it, since the record may have a field of that name too.
    pub(super) fn list_hidden(&self, holder: Option<Node<'a>>, hidden: &mut Hidden<'a>) {
        match &self.object {
            ObjectShape::Map(values) => values.list_hidden(holder, hidden),
            ObjectShape::Fields(fields) => {
                fields.iter().filter(|field| field.count > 0).for_each(|field| match field.fate {
                    Fate::Hidden { bytes } => hidden.add(holder, field.key, bytes),
                    _ => field.shape.list_hidden(Some(field.key), hidden),
                })
            }
        }
        if let Some(list) = &self.list {
            list.items.list_hidden(holder.filter(|_| list.cap.is_some()), hidden);
        }
    }
}

impl<'a> Field<'a> {
    pub(super) fn is_shared(&self) -> bool {
        matches!(self.fate, Fate::Common(_) | Fate::Pattern(_))
    }

    /// Whether a record can have anything to show for it.
    pub(super) fn is_shown(&self) -> bool {
        let inner = if self.nesting == Nesting::Object { self.shape.fields() } else { &[] };
        matches!(self.fate, Fate::Shown) && self.count > 0 && (inner.is_empty() || inner.iter().any(Self::is_shown))
    }

    /// The shape of the objects that the field holds, directly or in a list.
    pub(super) fn inner(&self) -> Option<&Shape<'a>> {
        match self.nesting {
            Nesting::None => None,
            Nesting::Object => Some(&self.shape),
            Nesting::OneItem | Nesting::Items => self.shape.list.as_ref().map(|list| &list.items),
        }
    }

    /// An object that is the field's value, or the one item of it, with its shape.
    #[inline]
    pub(super) fn unwrapped<'v>(&self, value: Node<'v>) -> (Node<'v>, &Shape<'a>) {
        let item = (self.nesting == Nesting::OneItem).then(|| value.values().next().zip(self.inner())).flatten();
        item.unwrap_or((value, &self.shape))
    }

    pub(super) fn inner_mut(&mut self) -> Option<&mut Shape<'a>> {
        match self.nesting {
            Nesting::None => None,
            Nesting::Object => Some(&mut self.shape),
            Nesting::OneItem | Nesting::Items => self.shape.list.as_mut().map(|list| &mut list.items),
        }
    }
}

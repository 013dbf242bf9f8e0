//! Values that stay in their document's index until a program looks at them.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use foldhash::HashMap;

use super::{Array, Buffer, Number, Object, Str, Value};
use crate::{
    json::{Child, Document, Kind, Node},
    view::jq::meter::{self, Allocation},
};

/// An object with more members than this gets a table of its keys when one is looked up.
const WIDE_OBJECT: usize = 256;

/// Comparing this many keys is one step.
const KEYS_PER_STEP: usize = 8;

/// What it costs to find the nth child of a container, or its last.
const SEEK_STEPS: usize = 4;

/// What a key takes in such a table, beside its text.
const TABLE_ENTRY_BYTES: usize = 64;

/// A document that values point into.
pub(in crate::view::jq) struct Source {
    document: Arc<Document>,
    /// False for what `fromjson` parsed, where no clue can point.
    is_input: bool,
    /// For the slot of a wide object, the slot of each key's value.
    tables: RefCell<HashMap<usize, KeyTable>>,
    _allocation: Allocation,
}

struct KeyTable {
    slots: HashMap<Box<str>, usize>,
    _allocation: Allocation,
}

impl Source {
    pub(in crate::view::jq) fn input(document: &Arc<Document>, node: Node<'_>) -> Value {
        let document = Arc::clone(document);
        let source = Self { document, is_input: true, tables: RefCell::default(), _allocation: Allocation::default() };
        Rc::new(source).value(node)
    }

    pub(in crate::view::jq) fn parsed(document: Document) -> Value {
        let _allocation = Allocation::new(size_of::<Document>() + document.text().len() + document.index_bytes());
        let source = Self { document: Arc::new(document), is_input: false, tables: RefCell::default(), _allocation };
        let source = Rc::new(source);
        source.value(source.document.root())
    }

    pub(super) fn text(&self) -> &str {
        self.document.text()
    }

    pub(super) fn origin(&self, offset: usize) -> Option<usize> {
        self.is_input.then_some(offset)
    }

    fn value(self: &Rc<Self>, node: Node<'_>) -> Value {
        let stored = || Stored { source: Rc::clone(self), slot: node.slot() as u32 };
        match node.kind() {
            Kind::Null => Value::Null,
            Kind::Bool => Value::Bool(node.is_literal("true")),
            Kind::Number => Value::Number(Number::Spelled(Str::stored(self, node.span()))),
            Kind::String => Value::String(self.string(node)),
            Kind::Array => Value::Array(Array::Stored(stored())),
            Kind::Object => Value::Object(Object::Stored(stored())),
        }
    }

    fn string(self: &Rc<Self>, node: Node<'_>) -> Str {
        let span = node.span();
        meter::spend_on_bytes(span.len());
        if memchr::memchr(b'\\', &self.text().as_bytes()[span.clone()]).is_none() {
            return Str::stored(self, span.start + 1..span.end - 1);
        }
        let unescaped = node.as_str().unwrap_or_default().into_owned();
        Buffer::from(unescaped).with_origin(self.origin(span.start)).into()
    }
}

/// An array or object of a document. jaq's iterators cannot borrow, so this shares the document instead.
#[derive(Clone)]
pub(in crate::view::jq) struct Stored {
    source: Rc<Source>,
    slot: u32,
}

impl Stored {
    pub(super) fn node(&self) -> Node<'_> {
        self.source.document.node(self.slot as usize)
    }

    pub(super) fn origin(&self) -> Option<usize> {
        self.source.origin(self.node().start())
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.slot == other.slot && Rc::ptr_eq(&self.source, &other.source)
    }

    pub(super) fn len(&self) -> usize {
        meter::spend(SEEK_STEPS);
        self.node().len()
    }

    /// The children from position `first` on.
    pub(super) fn values_from(&self, first: usize) -> impl Iterator<Item = Value> + use<> {
        meter::spend(first.min(SEEK_STEPS));
        self.walk(first, |source, child| source.value(child.value))
    }

    pub(super) fn members(&self) -> impl Iterator<Item = (Str, Value)> + use<> {
        self.walk(0, |source, child| (source.string(child.key.unwrap_or(child.value)), source.value(child.value)))
    }

    fn walk<T>(&self, first: usize, read: fn(&Rc<Source>, Child<'_>) -> T) -> impl Iterator<Item = T> + use<T> {
        let container = self.clone();
        let mut previous_slot = None;
        std::iter::from_fn(move || {
            let node = container.node();
            let child = match previous_slot {
                Some(slot) => node.entries_following(node.document().node(slot)).next(),
                None if first == 0 => node.entries().next(),
                None => node.entries_from(first).next(),
            }?;
            previous_slot = Some(child.value.slot());
            meter::spend(1).then(|| read(&container.source, child))
        })
    }

    /// The value of a member. Among duplicates the last wins.
    pub(super) fn get(&self, name: &str) -> Option<Value> {
        let mut found = None;
        let mut compared = 0;
        if let Some(table) = self.source.tables.borrow().get(&(self.slot as usize)) {
            return table.slots.get(name).map(|slot| self.source.value(self.source.document.node(*slot)));
        }
        for (key, value) in self.node().members() {
            if key.is_text(name) {
                found = Some(value);
            }
            compared += 1;
            if compared > WIDE_OBJECT {
                self.add_table();
                return self.get(name);
            }
        }
        meter::spend(compared / KEYS_PER_STEP);
        found.map(|node| self.source.value(node))
    }

    #[cold]
    fn add_table(&self) {
        let entry = |(key, value): (Node<'_>, Node<'_>)| (key.as_str().unwrap_or_default().into(), value.slot());
        let slots: HashMap<Box<str>, usize> = self.node().members().map(entry).collect();
        let _allocation = Allocation::new(slots.keys().map(|key| key.len() + TABLE_ENTRY_BYTES).sum());
        self.source.tables.borrow_mut().insert(self.slot as usize, KeyTable { slots, _allocation });
    }
}

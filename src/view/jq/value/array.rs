//! Arrays.

use std::{ops::Range, rc::Rc};

use super::{OVERHEAD_BYTES, Stored, Value};
use crate::view::jq::meter::{self, Allocation};

#[derive(Clone)]
pub(in crate::view::jq) enum Array {
    Stored(Stored),
    Built(Rc<Elements>),
}

#[derive(Clone, Default)]
pub(in crate::view::jq) struct Elements {
    values: Vec<Value>,
    depth: usize,
    allocation: Allocation,
}

impl Elements {
    /// Returns whether the run may go on.
    fn push(&mut self, value: Value) -> bool {
        if self.values.len() == self.values.capacity() {
            let capacity = (2 * self.values.len()).max(2);
            if !self.allocation.grow_to(size_of::<Self>() + OVERHEAD_BYTES + capacity * size_of::<Value>()) {
                return false;
            }
            self.values.reserve_exact(capacity - self.values.len());
        }
        self.depth = self.depth.max(value.depth_around());
        self.values.push(value);
        true
    }
}

impl Array {
    pub(in crate::view::jq) fn len(&self) -> usize {
        match self {
            Self::Stored(stored) => stored.len(),
            Self::Built(elements) => elements.values.len(),
        }
    }

    pub(super) fn depth(&self) -> usize {
        match self {
            Self::Stored(_) => 0,
            Self::Built(elements) => elements.depth,
        }
    }

    /// Whether both are the same array in memory.
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Stored(left), Self::Stored(right)) => left.is(right),
            (Self::Built(left), Self::Built(right)) => Rc::ptr_eq(left, right),
            _ => false,
        }
    }

    pub(in crate::view::jq) fn get(&self, position: usize) -> Option<Value> {
        match self {
            Self::Stored(stored) => stored.values_from(position).next(),
            Self::Built(elements) => elements.values.get(position).cloned(),
        }
    }

    pub(in crate::view::jq) fn iter(&self) -> Box<dyn Iterator<Item = Value>> {
        self.iter_from(0)
    }

    pub(in crate::view::jq) fn iter_from(&self, first: usize) -> Box<dyn Iterator<Item = Value>> {
        meter::check_stack();
        match self.clone() {
            Self::Stored(stored) => Box::new(stored.values_from(first)),
            Self::Built(elements) => Box::new(
                (first..elements.values.len())
                    .map_while(move |at| meter::spend(1).then(|| elements.values[at].clone())),
            ),
        }
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        self.iter_from(range.start).take(range.len()).collect()
    }

    /// The elements side by side in memory, for random access.
    pub(in crate::view::jq) fn as_slice(&mut self) -> &[Value] {
        &self.built().values
    }

    fn built(&mut self) -> &mut Rc<Elements> {
        match self {
            Self::Built(elements) => elements,
            Self::Stored(stored) => {
                *self = stored.values_from(0).collect();
                self.built()
            }
        }
    }

    /// Takes an element out, so that it has one owner while it is changed. [`set`](Self::set) puts it back.
    pub(super) fn take(&mut self, position: usize) -> Value {
        Rc::make_mut(self.built()).values.get_mut(position).map(std::mem::take).unwrap_or_default()
    }

    /// Sets an element, with nulls before it if it lies past the end.
    pub(super) fn set(&mut self, position: usize, value: Value) {
        let elements = Rc::make_mut(self.built());
        while elements.values.len() <= position {
            if !elements.push(Value::Null) {
                return;
            }
        }
        elements.depth = elements.depth.max(value.depth_around());
        elements.values[position] = value;
    }
}

impl Default for Array {
    fn default() -> Self {
        let allocation = Allocation::new(size_of::<Elements>() + OVERHEAD_BYTES);
        Self::Built(Rc::new(Elements { allocation, ..Elements::default() }))
    }
}

impl Extend<Value> for Array {
    fn extend<I: IntoIterator<Item = Value>>(&mut self, values: I) {
        let elements = Rc::make_mut(self.built());
        for value in values {
            if !elements.push(value) {
                break;
            }
        }
    }
}

impl FromIterator<Value> for Array {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut array = Self::default();
        array.extend(values);
        array
    }
}

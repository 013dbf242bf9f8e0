//! Objects, which keep their keys in order.

use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{OVERHEAD_BYTES, Stored, Str, Value};
use crate::view::jq::meter::{self, Allocation};

/// A key, a value, their hash and their place in the table.
const MEMBER_BYTES: usize = size_of::<(Str, Value)>() + 2 * size_of::<usize>();

#[derive(Clone)]
pub(in crate::view::jq) enum Object {
    Stored(Stored),
    Built(Rc<Members>),
}

#[derive(Clone, Default)]
pub(in crate::view::jq) struct Members {
    map: IndexMap<Str, Value, RandomState>,
    depth: usize,
    allocation: Allocation,
}

impl Members {
    /// Returns whether the run may go on.
    fn insert(&mut self, key: Str, value: Value) -> bool {
        self.depth = self.depth.max(value.depth_around());
        self.map.insert(key, value);
        self.allocation.grow_to(size_of::<Self>() + OVERHEAD_BYTES + self.map.capacity() * MEMBER_BYTES)
    }
}

impl Object {
    pub(in crate::view::jq) fn len(&self) -> usize {
        match self {
            Self::Stored(stored) => stored.len(),
            Self::Built(members) => members.map.len(),
        }
    }

    pub(super) fn depth(&self) -> usize {
        match self {
            Self::Stored(_) => 0,
            Self::Built(members) => members.depth,
        }
    }

    /// Whether both are the same object in memory.
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Stored(left), Self::Stored(right)) => left.is(right),
            (Self::Built(left), Self::Built(right)) => Rc::ptr_eq(left, right),
            _ => false,
        }
    }

    pub(in crate::view::jq) fn get(&self, key: &str) -> Option<Value> {
        meter::spend_on_bytes(key.len());
        match self {
            Self::Stored(stored) => stored.get(key),
            Self::Built(members) => members.map.get(key).cloned(),
        }
    }

    pub(in crate::view::jq) fn iter(&self) -> Box<dyn Iterator<Item = (Str, Value)>> {
        meter::check_stack();
        match self.clone() {
            Self::Stored(stored) => Box::new(stored.members()),
            Self::Built(members) => Box::new((0..members.map.len()).map_while(move |at| {
                let (key, value) = members.map.get_index(at)?;
                meter::spend(1).then(|| (key.clone(), value.clone()))
            })),
        }
    }

    pub(super) fn values(&self) -> Box<dyn Iterator<Item = Value>> {
        match self {
            Self::Stored(stored) => Box::new(stored.values_from(0)),
            Self::Built(_) => Box::new(self.iter().map(|(_, value)| value)),
        }
    }

    fn members_mut(&mut self) -> &mut Members {
        match self {
            Self::Built(members) => Rc::make_mut(members),
            Self::Stored(stored) => {
                *self = stored.members().collect();
                self.members_mut()
            }
        }
    }

    /// Takes a value out, so that it has one owner while it is changed. [`insert`](Self::insert) puts it back.
    pub(super) fn take(&mut self, key: &Str) -> Value {
        self.members_mut().map.get_mut(key).map(std::mem::take).unwrap_or_default()
    }

    pub(in crate::view::jq) fn insert(&mut self, key: Str, value: Value) {
        self.members_mut().insert(key, value);
    }
}

impl Default for Object {
    fn default() -> Self {
        let allocation = Allocation::new(size_of::<Members>() + OVERHEAD_BYTES);
        Self::Built(Rc::new(Members { allocation, ..Members::default() }))
    }
}

impl Extend<(Str, Value)> for Object {
    fn extend<I: IntoIterator<Item = (Str, Value)>>(&mut self, more: I) {
        let members = self.members_mut();
        for (key, value) in more {
            if !members.insert(key, value) {
                break;
            }
        }
    }
}

impl FromIterator<(Str, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (Str, Value)>>(members: I) -> Self {
        let mut object = Self::default();
        object.extend(members);
        object
    }
}

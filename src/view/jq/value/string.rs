//! Strings, which share the document's text where it has no escapes.

use std::{
    borrow::Borrow,
    hash::{Hash, Hasher},
    ops::Range,
    rc::Rc,
};

use super::{OVERHEAD_BYTES, Source};
use crate::view::jq::meter::{self, Allocation};

#[derive(Clone)]
pub(in crate::view::jq) enum Str {
    Stored { source: Rc<Source>, start: u32, end: u32 },
    Built(Rc<Buffer>),
}

impl Str {
    pub(super) fn stored(source: &Rc<Source>, span: Range<usize>) -> Self {
        Self::Stored { source: Rc::clone(source), start: span.start as u32, end: span.end as u32 }
    }

    /// The text, for a use that does not go through all of it.
    #[inline]
    pub(in crate::view::jq) fn as_str(&self) -> &str {
        match self {
            Self::Stored { source, start, end } => &source.text()[*start as usize..*end as usize],
            Self::Built(buffer) => &buffer.text,
        }
    }

    /// The text, having paid for one pass over it.
    #[inline]
    pub(in crate::view::jq) fn read(&self) -> &str {
        let text = self.as_str();
        meter::spend_on_bytes(text.len());
        text
    }

    pub(in crate::view::jq) fn origin(&self) -> Option<usize> {
        match self {
            Self::Stored { source, start, .. } => source.origin(*start as usize),
            Self::Built(buffer) => buffer.origin,
        }
    }

    /// `part`, which must lie inside this string.
    pub(in crate::view::jq) fn share(&self, part: &str) -> Self {
        match self {
            Self::Stored { source, .. } => {
                let start = part.as_ptr().addr() - source.text().as_ptr().addr();
                Self::stored(source, start..start + part.len())
            }
            Self::Built(buffer) => Buffer::from(part.to_owned()).with_origin(buffer.origin).into(),
        }
    }

    pub(super) fn append(mut self, more: &str) -> Self {
        if let Self::Built(shared) = &mut self
            && let Some(buffer) = Rc::get_mut(shared)
        {
            buffer.origin = None;
            buffer.push(more);
            return self;
        }
        let mut buffer = Buffer::default();
        buffer.reserve(self.as_str().len() + more.len());
        buffer.push(self.as_str());
        buffer.push(more);
        buffer.into()
    }
}

impl From<&str> for Str {
    fn from(text: &str) -> Self {
        Buffer::from(text.to_owned()).into()
    }
}

impl From<Buffer> for Str {
    fn from(mut buffer: Buffer) -> Self {
        buffer.allocation.grow_to(Buffer::bytes_for(buffer.text.capacity()));
        Self::Built(Rc::new(buffer))
    }
}

impl Borrow<str> for Str {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Str {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Str {}

impl Hash for Str {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.read().hash(hasher);
    }
}

/// A string under construction. It stops growing when the run passes a limit.
#[derive(Default)]
pub(in crate::view::jq) struct Buffer {
    text: String,
    origin: Option<usize>,
    allocation: Allocation,
}

impl Buffer {
    fn bytes_for(capacity: usize) -> usize {
        capacity.saturating_add(size_of::<Self>() + OVERHEAD_BYTES)
    }

    pub(in crate::view::jq) fn with_origin(self, origin: Option<usize>) -> Self {
        Self { origin, ..self }
    }

    /// Returns whether `more` bytes now fit.
    fn reserve(&mut self, more: usize) -> bool {
        let needed = self.text.len() + more;
        if needed <= self.text.capacity() {
            return true;
        }
        let capacity = needed.max(2 * self.text.capacity());
        let fits = self.allocation.grow_to(Self::bytes_for(capacity));
        if fits {
            self.text.reserve_exact(capacity - self.text.len());
        }
        fits
    }

    pub(in crate::view::jq) fn push(&mut self, text: &str) {
        if self.reserve(text.len()) {
            self.text.push_str(text);
        }
    }
}

impl From<String> for Buffer {
    fn from(text: String) -> Self {
        Self { allocation: Allocation::new(Self::bytes_for(text.capacity())), origin: None, text }
    }
}

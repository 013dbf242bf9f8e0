//! The values of a program: views of a document's index, or what the program built from them.
//!
//! Cloning a value is cheap. One that has a single owner is changed in place, so `reduce` takes linear time.

mod arithmetic;
mod array;
mod jaq;
mod number;
mod object;
mod order;
mod path;
mod print;
mod stored;
mod string;

pub(super) use array::Array;
pub(super) use number::Number;
pub(super) use object::Object;
pub(super) use order::{compare, compare_lists, sorted_positions};
pub(super) use path::LONGEST_PATH;
pub(super) use stored::{Source, Stored};
pub(super) use string::{Buffer, Str};

use super::meter::{self, DEEPEST_VALUE, Limit};

/// An error that the program can catch. The messages are jq's, which models know.
pub(super) type Error = jaq_core::Error<Value>;
pub(super) type Result<T = Value> = std::result::Result<T, Error>;

/// What the allocator and the reference counts add to each array, object and string.
const OVERHEAD_BYTES: usize = 48;

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Str),
    Array(Array),
    Object(Object),
}

impl Value {
    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }

    pub(super) fn is_true(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(false))
    }

    /// Where in the input's document this value, or the string that it was made from, lies.
    pub(super) fn origin(&self) -> Option<usize> {
        match self {
            Self::String(text) | Self::Number(Number::Spelled(text)) => text.origin(),
            Self::Array(Array::Stored(stored)) | Self::Object(Object::Stored(stored)) => stored.origin(),
            _ => None,
        }
    }

    /// The levels of built containers. Those of a document are bounded by its index, and do not count.
    fn depth(&self) -> usize {
        match self {
            Self::Array(array) => array.depth(),
            Self::Object(object) => object.depth(),
            _ => 0,
        }
    }

    /// The depth of a container that holds this value. Bounding it makes recursion over any value safe.
    fn depth_around(&self) -> usize {
        let depth = self.depth() + 1;
        if depth > DEEPEST_VALUE {
            meter::exceed(Limit::Nesting);
        }
        depth
    }

    /// An error such as `number (1) has no keys`.
    pub(super) fn error(&self, complaint: &str) -> Error {
        Error::str(format_args!("{} ({self}) {complaint}", self.type_name()))
    }

    /// An error such as `number (1) and string ("a") cannot be added`.
    pub(super) fn error_with(&self, other: &Self, complaint: &str) -> Error {
        self.error(&format!("and {} ({other}) {complaint}", other.type_name()))
    }

    pub(super) fn string(&self) -> Result<&Str> {
        match self {
            Self::String(text) => Ok(text),
            _ => Err(self.error("is not a string")),
        }
    }

    pub(super) fn number(&self) -> Result<&Number> {
        match self {
            Self::Number(number) => Ok(number),
            _ => Err(self.error("is not a number")),
        }
    }

    pub(super) fn array(&self) -> Result<&Array> {
        match self {
            Self::Array(array) => Ok(array),
            _ => Err(self.error("is not an array")),
        }
    }

    /// What `.[]` yields.
    pub(super) fn children(&self) -> Result<Box<dyn Iterator<Item = Self>>> {
        match self {
            Self::Array(array) => Ok(Box::new(array.iter())),
            Self::Object(object) => Ok(object.values()),
            _ => Err(self.cannot_iterate()),
        }
    }

    /// The children, each with its key or position.
    pub(super) fn entries(&self) -> Result<Box<dyn Iterator<Item = (Self, Self)>>> {
        match self {
            Self::Array(array) => Ok(Box::new(array.iter().enumerate().map(|(at, value)| (at.into(), value)))),
            Self::Object(object) => Ok(Box::new(object.iter().map(|(key, value)| (key.into(), value)))),
            _ => Err(self.cannot_iterate()),
        }
    }

    pub(super) fn is_container(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Object(_))
    }

    fn cannot_iterate(&self) -> Error {
        Error::str(format_args!("Cannot iterate over {} ({self})", self.type_name()))
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<isize> for Value {
    fn from(value: isize) -> Self {
        Self::Number(Number::Integer(value as i64))
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Number(Number::Integer(value as i64))
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Number(Number::Float(value))
    }
}

impl From<Str> for Value {
    fn from(text: Str) -> Self {
        Self::String(text)
    }
}

impl From<Buffer> for Value {
    fn from(buffer: Buffer) -> Self {
        Self::String(buffer.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Buffer::from(text).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(values: I) -> Self {
        Self::Array(values.into_iter().collect())
    }
}

impl FromIterator<(Str, Self)> for Value {
    fn from_iter<I: IntoIterator<Item = (Str, Self)>>(members: I) -> Self {
        Self::Object(members.into_iter().collect())
    }
}

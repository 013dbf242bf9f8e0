//! The traits by which jaq's interpreter and its standard library work on our values.

use jaq_core::{ValX, box_iter::BoxIter, path::Opt, val::Range};

use super::{Error, Number, Result, Str, Value};

/// jaq-std turns seconds into microseconds without a check. A larger integer takes its path for floats, which has one.
const LARGEST_INTEGER: f64 = (i64::MAX / 1_000_000) as f64;

/// The rewritten program assigns by paths, as jq does, so it never reaches jaq's own kind of update.
fn unused_update<'a>(value: Value) -> ValX<'a, Value> {
    Err(Error::path_expr(value).into())
}

fn flattened<T: 'static>(items: Result<Box<dyn Iterator<Item = T>>>) -> BoxIter<'static, Result<T>> {
    jaq_core::box_iter::then(items, |items| Box::new(items.map(Ok)))
}

impl jaq_core::ValT for Value {
    fn from_num(literal: &str) -> Result {
        let literal = Str::from(literal);
        Number::parse(&literal).map(Self::Number).ok_or_else(|| Self::from(literal).error("is not a number"))
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(members: I) -> Result {
        members.into_iter().map(|(key, value)| Ok((key.into_key()?, value))).collect()
    }

    fn key_values(self) -> BoxIter<'static, Result<(Self, Self)>> {
        flattened(self.entries())
    }

    fn values(self) -> BoxIter<'static, Result> {
        flattened(self.children())
    }

    fn index(self, key: &Self) -> Result {
        self.at(key)
    }

    fn range(self, range: Range<&Self>) -> Result {
        self.slice(range.start, range.end)
    }

    fn map_values<'a, I>(self, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self> {
        unused_update(self)
    }

    fn map_index<'a, I>(self, _: &Self, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self> {
        unused_update(self)
    }

    fn map_range<'a, I>(self, _: Range<&Self>, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self> {
        unused_update(self)
    }

    fn as_bool(&self) -> bool {
        self.is_true()
    }

    fn into_string(self) -> Self {
        match self {
            Self::String(_) => self,
            Self::Number(Number::Spelled(text)) => Self::String(text),
            _ => self.to_json(),
        }
    }
}

impl Value {
    pub(in crate::view::jq) fn into_key(self) -> Result<Str> {
        match self {
            Self::String(key) => Ok(key),
            _ => Err(Error::str(format_args!("Cannot use {} ({self}) as object key", self.type_name()))),
        }
    }
}

impl From<Range<Self>> for Value {
    fn from(range: Range<Self>) -> Self {
        let ends = [("start", range.start), ("end", range.end)];
        ends.into_iter().map(|(name, end)| (Str::from(name), end.unwrap_or_default())).collect()
    }
}

impl jaq_std::ValT for Value {
    fn into_seq<S: FromIterator<Self>>(self) -> std::result::Result<S, Self> {
        match self {
            Self::Array(array) => Ok(array.iter().collect()),
            _ => Err(self),
        }
    }

    fn is_int(&self) -> bool {
        matches!(self, Self::Number(number) if number.is_integer())
    }

    fn as_isize(&self) -> Option<isize> {
        self.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < LARGEST_INTEGER).map(|float| float as isize)
    }

    fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number.to_f64()),
            _ => None,
        }
    }

    fn is_utf8_str(&self) -> bool {
        matches!(self, Self::String(_))
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::String(text) => Some(text.read().as_bytes()),
            _ => None,
        }
    }

    fn as_sub_str(&self, part: &[u8]) -> Self {
        match (self, str::from_utf8(part)) {
            (Self::String(text), Ok(part)) if !part.is_empty() => text.share(part).into(),
            _ => Self::from_utf8_bytes(part.to_vec()),
        }
    }

    fn from_utf8_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        String::from_utf8_lossy(bytes.as_ref()).into_owned().into()
    }
}

//! Reading, changing and deleting by key, position or slice.
//!
//! As in jq, a slice is the key `{"start": …, "end": …}`, and a path is a list of keys.

use std::ops::Range;

use foldhash::HashSet;

use super::{Array, Error, Object, Result, Value, compare_lists, sorted_positions};
use crate::{
    limits,
    view::jq::meter::{self, DEEPEST_VALUE, Limit},
};

/// No value has a longer path: built containers around the deepest document.
pub(in crate::view::jq) const LONGEST_PATH: usize = DEEPEST_VALUE + limits::NESTING;

impl Value {
    /// `.[key]`
    pub(in crate::view::jq) fn at(&self, key: &Self) -> Result {
        match (self, key) {
            (Self::Object(object), Self::String(key)) => Ok(object.get(key.as_str()).unwrap_or_default()),
            (Self::Array(array), Self::Number(index)) => {
                Ok(position(array, index.to_f64()).and_then(|at| array.get(at)).unwrap_or_default())
            }
            (Self::Null, Self::String(_) | Self::Number(_) | Self::Object(_)) => Ok(Self::Null),
            (Self::Array(_) | Self::String(_), Self::Object(ends)) => {
                self.slice(ends.get("start").as_ref(), ends.get("end").as_ref())
            }
            (Self::Array(array), Self::Array(part)) => Ok(positions_of(array.clone(), part.clone())),
            _ => Err(self.cannot_index(key)),
        }
    }

    /// `.[start:end]`
    pub(super) fn slice(&self, start: Option<&Self>, end: Option<&Self>) -> Result {
        match self {
            Self::Null => Ok(Self::Null),
            Self::Array(array) => Ok(Self::Array(array.slice(bounds(start, end, array.len())?))),
            Self::String(text) => {
                let whole = text.read();
                let characters = whole.chars().count();
                let Range { start, end } = bounds(start, end, characters)?;
                let offset = |at| {
                    if characters == whole.len() {
                        return at;
                    }
                    meter::spend_on_bytes(at * size_of::<char>());
                    whole.char_indices().nth(at).map_or(whole.len(), |(offset, _)| offset)
                };
                Ok(text.share(&whole[offset(start)..offset(end)]).into())
            }
            _ => Err(self.error("cannot be sliced")),
        }
    }

    fn cannot_index(&self, key: &Self) -> Error {
        match key {
            Self::String(_) => Error::str(format_args!("Cannot index {} with string {key}", self.type_name())),
            _ => Error::str(format_args!("Cannot index {} with {}", self.type_name(), key.type_name())),
        }
    }

    /// This value with what lies at `path` replaced by what `change` makes of it. Missing containers are created.
    pub(in crate::view::jq) fn update<E: From<Error>>(
        self,
        path: &[Self],
        change: &mut dyn FnMut(Self) -> std::result::Result<Self, E>,
    ) -> std::result::Result<Self, E> {
        let Some((key, rest)) = path.split_first() else { return change(self) };
        if path.len() > LONGEST_PATH {
            meter::exceed(Limit::Nesting);
        }
        meter::check_stack();
        if !meter::spend(1) {
            return Ok(Self::Null);
        }
        let mut container = match (self, key) {
            (Self::Null, Self::String(_)) => Self::Object(Object::default()),
            (Self::Null, Self::Number(_) | Self::Object(_)) => Self::Array(Array::default()),
            (container, _) => container,
        };
        let changed = container.take(key)?.update(rest, change)?;
        container.put(key, changed)?;
        Ok(container)
    }

    /// Takes a child out, so that it has one owner while it is changed.
    fn take(&mut self, key: &Self) -> Result {
        match (self, key) {
            (Self::Object(object), Self::String(key)) => Ok(object.take(key)),
            (Self::Array(array), Self::Number(index)) => {
                Ok(position(array, index.to_f64()).map(|at| array.take(at)).unwrap_or_default())
            }
            (container, _) => container.at(key),
        }
    }

    fn put(&mut self, key: &Self, child: Self) -> Result<()> {
        match (self, key) {
            (Self::Object(object), Self::String(key)) => object.insert(key.clone(), child),
            (Self::Array(array), Self::Number(index)) => match position(array, index.to_f64()) {
                Some(at) => array.set(at, child),
                None => return Err(Error::str("Out of bounds negative array index")),
            },
            (Self::Array(array), Self::Object(ends)) => {
                let Range { start, end } = bounds_of(ends, array)?;
                *array = array.iter().take(start).chain(child.array()?.iter()).chain(array.iter_from(end)).collect();
            }
            (container, _) => return Err(container.cannot_index(key)),
        }
        Ok(())
    }

    /// This value without what lies at `paths`. Positions count as they did before any deletion.
    pub(in crate::view::jq) fn without_paths(self, paths: &[&[Self]]) -> Result {
        let order = sorted_positions(paths.len(), |left, right| compare_lists(paths[left].iter(), paths[right].iter()));
        self.without_sorted_paths(order.into_iter().map(|at| paths[at]).collect())
    }

    fn without_sorted_paths(mut self, paths: Vec<&[Self]>) -> Result {
        meter::check_stack();
        if matches!(self, Self::Null) || paths.iter().any(|path| path.is_empty()) || !meter::spend(paths.len()) {
            return Ok(Self::Null);
        }
        let mut deleted = Vec::new();
        for group in paths.chunk_by(|left, right| left[0] == right[0]) {
            let key = &group[0][0];
            if group[0].len() == 1 {
                deleted.push(key);
            } else if !matches!(self.at(key)?, Self::Null) {
                let child = self.take(key)?.without_sorted_paths(group.iter().map(|path| &path[1..]).collect())?;
                self.put(key, child)?;
            }
        }
        if deleted.is_empty() { Ok(self) } else { self.without_keys(&deleted) }
    }

    fn without_keys(&self, keys: &[&Self]) -> Result {
        match self {
            Self::Object(object) => {
                let name = |key: &&Self| key.string().cloned().map_err(|_| self.cannot_index(key));
                let deleted = keys.iter().map(name).collect::<Result<Vec<_>>>()?;
                let deleted: HashSet<&str> = deleted.iter().map(|name| name.read()).collect();
                Ok(object.iter().filter(|(key, _)| !deleted.contains(key.read())).collect())
            }
            Self::Array(array) => {
                let mut is_deleted = vec![false; array.len()];
                for key in keys {
                    let range = match key {
                        Self::Number(index) => {
                            position(array, index.to_f64()).map_or(0..0, |at| at..at.saturating_add(1))
                        }
                        Self::Object(ends) => bounds_of(ends, array)?,
                        _ => return Err(self.cannot_index(key)),
                    };
                    if meter::spend_on_bytes(range.len()) {
                        is_deleted.get_mut(range).unwrap_or_default().fill(true);
                    }
                }
                Ok(array.iter().zip(is_deleted).filter(|(_, is_deleted)| !is_deleted).map(|(value, _)| value).collect())
            }
            _ => Err(self.error("has no keys to delete")),
        }
    }
}

/// A negative index counts from the end.
fn position(array: &Array, index: f64) -> Option<usize> {
    let from_start = if index < 0.0 { index.floor() + array.len() as f64 } else { index };
    (from_start >= 0.0).then_some(from_start as usize)
}

fn bounds_of(ends: &Object, array: &Array) -> Result<Range<usize>> {
    bounds(ends.get("start").as_ref(), ends.get("end").as_ref(), array.len())
}

fn bounds(start: Option<&Value>, end: Option<&Value>, length: usize) -> Result<Range<usize>> {
    let resolve = |bound: Option<&Value>, default: usize, round: fn(f64) -> f64| match bound {
        None | Some(Value::Null) => Ok(default),
        Some(Value::Number(index)) => {
            let index = index.to_f64();
            Ok((round(if index < 0.0 { index + length as f64 } else { index }) as usize).min(length))
        }
        Some(other) => Err(other.error("cannot be the start or end of a slice")),
    };
    let start = resolve(start, 0, f64::floor)?;
    Ok(start..resolve(end, length, f64::ceil)?.max(start))
}

/// Where `part` occurs in `array`.
fn positions_of(mut array: Array, mut part: Array) -> Value {
    let part = part.as_slice();
    let windows = array.as_slice().windows(part.len().max(1)).take_while(|_| meter::spend(part.len()));
    windows.enumerate().filter(|(_, window)| *window == part).map(|(at, _)| Value::from(at)).collect()
}

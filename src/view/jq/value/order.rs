//! jq's order of values, and sorting by it.

use std::{borrow::Borrow, cmp::Ordering};

use super::{Object, Str, Value};
use crate::view::jq::meter;

fn rank(value: &Value) -> u8 {
    match value {
        Value::Null => 0,
        Value::Bool(false) => 1,
        Value::Bool(true) => 2,
        Value::Number(_) => 3,
        Value::String(_) => 4,
        Value::Array(_) => 5,
        Value::Object(_) => 6,
    }
}

pub(in crate::view::jq) fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.compare(right),
        (Value::String(left), Value::String(right)) => compare_strings(left, right),
        (Value::Array(left), Value::Array(right)) if !left.is(right) => compare_lists(left.iter(), right.iter()),
        (Value::Object(left), Value::Object(right)) if !left.is(right) => compare_objects(left, right),
        _ => rank(left).cmp(&rank(right)),
    }
}

fn compare_strings(left: &Str, right: &Str) -> Ordering {
    let left = left.as_str();
    let right = right.as_str();
    meter::spend_on_bytes(left.len().min(right.len()));
    left.cmp(right)
}

/// Compares element by element. A list is below a longer one that starts with it.
pub(in crate::view::jq) fn compare_lists<T: Borrow<Value>>(
    mut left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
) -> Ordering {
    loop {
        match (left.next(), right.next()) {
            (Some(left), Some(right)) => match compare(left.borrow(), right.borrow()) {
                Ordering::Equal => {}
                decided => return decided,
            },
            (left, right) => return left.is_some().cmp(&right.is_some()),
        }
    }
}

/// The sorted keys decide first, and then the values in the order of their keys.
fn compare_objects(left: &Object, right: &Object) -> Ordering {
    let [left, right] = [left, right].map(|object| {
        let mut members: Vec<_> = object.iter().collect();
        members.sort_by(|left, right| compare_strings(&left.0, &right.0));
        members
    });
    let by_keys = left.iter().map(|(key, _)| key.read()).cmp(right.iter().map(|(key, _)| key.as_str()));
    by_keys.then_with(|| compare_lists(left.iter().map(|(_, value)| value), right.iter().map(|(_, value)| value)))
}

/// The positions below `count`, in a stable order by `compare`.
///
/// This is a bottom-up merge sort. The standard library's cannot be stopped, and may panic if the order is not total,
/// which it is not with `nan`, nor once a limit cuts comparisons short.
pub(in crate::view::jq) fn sorted_positions(count: usize, compare: impl Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    let mut merged = Vec::with_capacity(count);
    let mut run_length = 1;
    while run_length < count {
        for pair in positions.chunks(2 * run_length) {
            let (mut left, mut right) = pair.split_at(run_length.min(pair.len()));
            while let (Some(&first), Some(&second)) = (left.first(), right.first())
                && meter::spend(1)
            {
                let lower = if compare(second, first).is_lt() { &mut right } else { &mut left };
                merged.extend(lower.split_off_first());
            }
            merged.extend_from_slice(left);
            merged.extend_from_slice(right);
        }
        std::mem::swap(&mut positions, &mut merged);
        merged.clear();
        run_length *= 2;
    }
    positions
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(self, other)
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        compare(self, other).is_eq()
    }
}

impl Eq for Value {}

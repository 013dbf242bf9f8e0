//! Dotted names, such as `user.login`, `labels.name` or `rows.0`.
//!
//! A name is not split in advance, since keys have dots too: each key takes its own length off the front.

use crate::json::{Kind, Node};

/// What is left of `name` after `step`, if it starts with that.
#[inline]
fn after<'n>(name: &'n str, step: &str) -> Option<&'n str> {
    let rest = name.strip_prefix(step)?;
    rest.strip_prefix('.').or((rest.is_empty() || rest.starts_with('[')).then_some(rest))
}

/// What is left of `name` inside the member with this key.
#[inline]
pub(super) fn in_member<'n>(name: &'n str, key: &str) -> Option<&'n str> {
    after(name, key).or_else(|| after(name, "*"))
}

/// What is left of `name` inside the element at `position`. A name without an index goes on in every element.
pub(super) fn in_element(name: &str, position: usize) -> Option<&str> {
    let step = &name[..name.find(['.', ']']).map_or(name.len(), |end| end + usize::from(name[end..].starts_with(']')))];
    let index = step.strip_prefix('[').and_then(|index| index.strip_suffix(']')).unwrap_or(step);
    match (index, index.parse::<usize>()) {
        ("" | "*", _) => after(name, step),
        (_, Ok(index)) => after(name, step).filter(|_| index == position),
        (_, Err(_)) => Some(name),
    }
}

/// Visits the values that `name` leads to.
pub(super) fn visit<'a>(node: Node<'a>, name: &str, visit_value: &mut impl FnMut(Node<'a>)) {
    if name.is_empty() {
        return visit_value(node);
    }
    if node.kind() == Kind::Array {
        for (position, element) in node.values().enumerate() {
            in_element(name, position).into_iter().for_each(|rest| visit(element, rest, visit_value));
        }
        return;
    }
    // A match waits for the next one, since the last of duplicate keys wins.
    let mut waiting: Option<(Node, Node, &str)> = None;
    for (key, value) in node.members() {
        if let Some(rest) = in_member(name, &key.as_str().unwrap_or_default())
            && let Some((earlier, value, rest)) = waiting.replace((key, value, rest))
            && earlier.raw() != key.raw()
        {
            visit(value, rest, visit_value);
        }
    }
    waiting.into_iter().for_each(|(_, value, rest)| visit(value, rest, visit_value));
}

/// Whether `record` has the first key of `name`.
pub(super) fn starts_in(record: Node<'_>, name: &str) -> bool {
    let is_index = |rest: &str| rest.len() < name.len();
    name.is_empty()
        || record.entries().enumerate().any(|(position, entry)| match entry.key {
            Some(key) => in_member(name, &key.as_str().unwrap_or_default()).is_some(),
            None => in_element(name, position).is_some_and(is_index),
        })
}

/// For a name that `record` lacks: the value that it gets furthest to, and what is left of the name there.
pub(super) fn dead_end<'a, 'n>(record: Node<'a>, name: &'n str) -> (Node<'a>, &'n str) {
    let inside = record.entries().enumerate().find_map(|(position, entry)| {
        let rest = match entry.key {
            Some(key) => in_member(name, &key.as_str()?),
            None => in_element(name, position),
        };
        Some((entry.value, rest?))
    });
    inside.map_or((record, name), |(value, rest)| dead_end(value, rest))
}

//! Looks into a call's arguments, whether or not they have been parsed.

use serde_json::Value;

use crate::json::Node;

/// A proxy has the arguments as text, and parses them only if a layer has work to do.
#[derive(Clone, Copy)]
pub(crate) enum Arguments<'a> {
    Parsed(&'a Value),
    Spelled(Node<'a>),
}

impl Arguments<'_> {
    pub(crate) fn has(self, name: &str) -> bool {
        match self {
            Self::Parsed(value) => value.get(name).is_some(),
            Self::Spelled(node) => node.get(name).is_some(),
        }
    }

    /// Whether any string or key passes `test`.
    pub(crate) fn has_string(self, test: &impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Parsed(value) => {
                let mut is_found = false;
                each_string(value, &mut |text| is_found = is_found || test(text));
                is_found
            }
            Self::Spelled(node) => node.has_string(test),
        }
    }

    /// About their length as JSON. Spelled arguments never measure less than the same ones parsed.
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Parsed(value) => json_bytes(value),
            Self::Spelled(node) => node.raw().len(),
        }
    }
}

/// The length of `value` as minified JSON, were nothing in it escaped and each number as short as can be.
fn json_bytes(value: &Value) -> usize {
    let string = |text: &str| text.len() + r#""""#.len();
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => 1 + items.iter().map(|item| json_bytes(item) + 1).sum::<usize>(),
        Value::Object(members) => {
            1 + members.iter().map(|(key, value)| string(key) + json_bytes(value) + ":,".len()).sum::<usize>()
        }
        Value::Number(number) => number.as_u64().and_then(u64::checked_ilog10).map_or(1, |log| log as usize + 1),
        Value::Null | Value::Bool(_) => "null".len(),
    }
}

/// Visits every string in `value`, keys included.
pub(crate) fn each_string<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Value::Object(members) => {
            for (key, value) in members {
                visit(key);
                each_string(value, visit);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

//! The values that filters compare.

use std::{borrow::Cow, cmp::Ordering};

use crate::json::{Kind, Node};

#[derive(Clone)]
pub(super) enum Value<'a> {
    /// What a path without a match gives. It equals only itself.
    Nothing,
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Container(Node<'a>),
}

impl<'a> Value<'a> {
    pub(super) fn of(node: Node<'a>) -> Self {
        match node.kind() {
            Kind::Null => Self::Null,
            Kind::Bool => Self::Bool(node.raw() == "true"),
            Kind::Number => {
                let raw = node.raw();
                raw.parse().map_or_else(|_| raw.parse().map_or(Self::Nothing, Self::Float), Self::Integer)
            }
            Kind::String => node.as_str().map_or(Self::Nothing, Self::Text),
            Kind::Array | Kind::Object => Self::Container(node),
        }
    }

    /// A copy that shares its text.
    pub(super) fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    pub(super) fn length(&self) -> Value<'static> {
        match self {
            Self::Text(text) => Value::Integer(text.chars().count() as i128),
            Self::Container(node) => Value::Integer(node.len() as i128),
            _ => Value::Nothing,
        }
    }

    /// Only numbers and strings have an order. Other values are equal or have none.
    pub(super) fn compare(&self, other: &Value<'_>) -> Option<Ordering> {
        match (self, other) {
            (Self::Nothing, Value::Nothing) | (Self::Null, Value::Null) => Some(Ordering::Equal),
            (Self::Bool(left), Value::Bool(right)) => (left == right).then_some(Ordering::Equal),
            (Self::Integer(left), Value::Integer(right)) => Some(left.cmp(right)),
            (Self::Integer(left), Value::Float(right)) => (*left as f64).partial_cmp(right),
            (Self::Float(left), Value::Integer(right)) => left.partial_cmp(&(*right as f64)),
            (Self::Float(left), Value::Float(right)) => left.partial_cmp(right),
            (Self::Text(left), Value::Text(right)) => Some(str::cmp(left, right)),
            (Self::Container(left), Value::Container(right)) => left.same_value(*right).then_some(Ordering::Equal),
            _ => None,
        }
    }
}

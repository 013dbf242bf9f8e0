//! Edits one level of an object and leaves the rest as it was spelled.

use std::{borrow::Cow, fmt};

use super::{Kind, Node, quoted, string::unescaped};

/// An object's members in order, with keys and values as JSON text. `Display` writes it out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object<'a> {
    members: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> Object<'a> {
    /// The members of `node`, or none if it is not an object.
    pub(crate) fn of(node: impl Into<Option<Node<'a>>>) -> Self {
        let members = node.into().filter(|node| node.kind() == Kind::Object).into_iter().flat_map(Node::members);
        Self { members: members.map(|(key, value)| (key.raw().into(), value.raw().into())).collect() }
    }

    /// Replaces the member in place, or adds it at the end. `json` must be valid JSON.
    #[must_use]
    pub(crate) fn with(mut self, name: &str, json: impl Into<Cow<'a, str>>) -> Self {
        match self.members.iter_mut().rfind(|(key, _)| unescaped(key) == name) {
            Some((_, value)) => *value = json.into(),
            None => self.members.push((quoted(name).into(), json.into())),
        }
        self
    }

    #[must_use]
    pub(crate) fn without(mut self, name: &str) -> Self {
        self.members.retain(|(key, _)| unescaped(key) != name);
        self
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("{")?;
        for (position, (key, value)) in self.members.iter().enumerate() {
            write!(formatter, "{}{key}:{value}", if position > 0 { "," } else { "" })?;
        }
        formatter.write_str("}")
    }
}

impl<'a> From<Object<'_>> for Cow<'a, str> {
    fn from(object: Object<'_>) -> Self {
        object.to_string().into()
    }
}

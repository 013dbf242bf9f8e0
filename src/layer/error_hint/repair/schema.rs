//! Paths in a call's arguments, and what the tool's schema says about each.

use std::fmt;

use serde_json::{Map, Value};

use crate::layer::error_hint::words;

/// A path looks at no more of the schema's alternatives than this, which also ends a cycle of `$ref`s.
const ALTERNATIVES: usize = 256;

/// A value that nests deeper is too long to be repeated anyway. This also ends a cycle of `$ref`s.
const DEEPEST_SECRET: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PathStep {
    Key(String),
    Index(usize),
}

/// The way from the arguments to one value in them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ArgumentPath(pub(super) Vec<PathStep>);

impl ArgumentPath {
    /// The path of a JSON pointer. Only the `arguments` can tell an index from a key of digits.
    pub(super) fn of(pointer: &str, arguments: &Value) -> Self {
        pointer.split('/').skip(1).fold(Self::default(), |path, token| match token.parse() {
            Ok(index) if path.get(arguments).is_some_and(Value::is_array) => path.then(PathStep::Index(index)),
            _ => path.key(&token.replace("~1", "/").replace("~0", "~")),
        })
    }

    pub(super) fn then(&self, step: PathStep) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(super) fn key(&self, key: &str) -> Self {
        self.then(PathStep::Key(key.to_owned()))
    }

    pub(super) fn is_inside(&self, outer: &Self) -> bool {
        self.0.len() > outer.0.len() && self.0.starts_with(&outer.0)
    }

    /// The object that holds this path, and its key there.
    pub(super) fn as_member(&self) -> Option<(Self, &str)> {
        let (PathStep::Key(key), parent) = self.0.split_last()? else { return None };
        Some((Self(parent.to_vec()), key))
    }

    pub(super) fn get<'a>(&self, arguments: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(arguments, |value, step| match step {
            PathStep::Key(key) => value.get(key),
            PathStep::Index(index) => value.get(index),
        })
    }

    pub(super) fn get_mut<'a>(&self, arguments: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(arguments, |value, step| match step {
            PathStep::Key(key) => value.get_mut(key),
            PathStep::Index(index) => value.get_mut(index),
        })
    }
}

impl fmt::Display for ArgumentPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return formatter.write_str("arguments");
        }
        self.0.iter().enumerate().try_for_each(|(depth, step)| match step {
            PathStep::Key(key) => write!(formatter, "{}{}", if depth > 0 { "." } else { "" }, words::name(key)),
            PathStep::Index(index) => write!(formatter, "[{index}]"),
        })
    }
}

/// Every subschema that may apply at one path. The validator says what is wrong; this only finds the words.
pub(super) struct Schemas<'a> {
    root: &'a Value,
    all: Vec<&'a Value>,
}

impl<'a> Schemas<'a> {
    pub(super) fn at(root: &'a Value, path: &ArgumentPath) -> Self {
        path.0.iter().fold(Self::expanded(root, vec![root]), |schemas, step| schemas.inside(step))
    }

    fn expanded(root: &'a Value, mut all: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while let Some(&schema) = all.get(next).filter(|_| all.len() < ALTERNATIVES) {
            all.extend(schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?)));
            all.extend(["allOf", "anyOf", "oneOf"].into_iter().filter_map(|list| schema[list].as_array()).flatten());
            all.extend(["then", "else"].into_iter().filter_map(|branch| schema.get(branch)));
            next += 1;
        }
        Self { root, all }
    }

    pub(super) fn inside(&self, step: &PathStep) -> Self {
        let inner = self.all.iter().filter_map(|schema| match step {
            PathStep::Key(key) => schema["properties"].get(key).or(schema.get("additionalProperties")),
            PathStep::Index(index) => {
                schema["prefixItems"].get(index).or(schema["items"].get(index)).or(schema.get("items"))
            }
        });
        Self::expanded(self.root, inner.collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn values(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.all.iter().filter_map(move |schema| schema.get(keyword))
    }

    /// The values of a keyword that takes a list, or one item in its place.
    fn items(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.values(keyword).flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
    }

    /// The names of the members, sorted, so that they read the same whether or not `serde_json` preserves order.
    pub(super) fn names(&self) -> Vec<&'a str> {
        let keys = self.values("properties").filter_map(Value::as_object).flat_map(|members| members.keys());
        keys.map(String::as_str).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn requires(&self, name: &str) -> bool {
        self.items("required").any(|required| required == name)
    }

    /// Whether the schema asks for members beyond those that it names, as a map does.
    pub(super) fn invites_other_names(&self) -> bool {
        self.values("patternProperties").chain(self.values("additionalProperties")).any(|others| *others != false)
    }

    /// Whether the schema says that the value must never be shown.
    pub(super) fn marks_secret(&self) -> bool {
        self.all.iter().any(|schema| schema["format"] == "password" || schema["writeOnly"] == true)
    }

    /// Whether it says so of a member or an item, at any depth.
    pub(super) fn has_secret_member(&self) -> bool {
        let mut level = self.all.clone();
        for _ in 0..DEEPEST_SECRET {
            let members = level.iter().filter_map(|schema| schema["properties"].as_object()).flat_map(Map::values);
            let others = level.iter().flat_map(|schema| ["items", "additionalProperties"].map(|key| schema.get(key)));
            let inner = Self::expanded(self.root, members.chain(others.flatten()).take(ALTERNATIVES).collect());
            if inner.marks_secret() {
                return true;
            }
            level = inner.all;
        }
        false
    }

    pub(super) fn description(&self) -> Option<&'a str> {
        self.values("description").find_map(Value::as_str)
    }

    /// What a value here looks like, such as `a string` or `"open" or "closed"`.
    pub(super) fn expected(&self) -> String {
        let choices = self.items("enum").chain(self.values("const")).filter(|choice| !choice.is_null());
        let mut wordings: Vec<_> = choices.map(words::value).collect();
        if wordings.is_empty() {
            let kinds = self.items("type").filter_map(Value::as_str).filter(|kind| *kind != "null");
            wordings.extend(kinds.map(words::kind));
            wordings.dedup();
        }
        match self.values("format").find_map(Value::as_str).filter(|_| wordings == ["a string"]) {
            Some(format) => format!("a string in {} format", words::name(format)),
            None if wordings.is_empty() => "a value".to_owned(),
            None => words::either(wordings),
        }
    }
}

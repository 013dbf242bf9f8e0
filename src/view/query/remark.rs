//! Says what does exist when a query finds nothing. A notice has room for about 50 tokens of this.

use std::borrow::Cow;

use super::{
    dotted,
    records::{Pass, SAMPLE},
    source::Source,
};
use crate::{
    JsonPath,
    json::{Kind, Node},
    nearest::nearest,
    view::{Outline, quote},
};

const KEY_CHARS: usize = 32;
const LISTED_BYTES: usize = 110;
/// Keys beyond this many are neither counted nor suggested.
const KNOWN_KEYS: usize = 200;

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `id, title and 3 more`, starting with the key that is most like `wanted`.
fn keys<'a>(objects: impl Iterator<Item = Node<'a>>, wanted: Option<&str>) -> Option<String> {
    let mut keys: Vec<Cow<str>> = Vec::new();
    for (key, _) in objects.take(SAMPLE).flat_map(|object| object.members().take(KNOWN_KEYS)) {
        let key = key.as_str()?;
        if keys.len() < KNOWN_KEYS && !keys.contains(&key) {
            keys.push(key);
        }
    }
    let near = wanted.and_then(|wanted| nearest(wanted, keys.iter().map(|key| &**key)));
    let ordered = near.into_iter().chain(keys.iter().map(|key| &**key).filter(|&key| Some(key) != near));
    let listed: Vec<_> = ordered
        .map(|key| quote(key, KEY_CHARS))
        .scan(0, |bytes, key| {
            *bytes += key.len() + ", ".len();
            (*bytes <= LISTED_BYTES).then_some(key)
        })
        .collect();
    let more = if listed.len() < keys.len() { " and more" } else { "" };
    (!listed.is_empty()).then(|| listed.join(", ") + more)
}

fn describe(source: &Source, node: Node<'_>, wanted: Option<&str>) -> String {
    let description = match node.kind() {
        Kind::Object => {
            keys([node].into_iter(), wanted).map_or("is empty".into(), |keys| format!("has the keys {keys}"))
        }
        Kind::Array => {
            let keys = keys(node.values(), wanted).map(|keys| format!(" with the keys {keys}"));
            format!("is an array of {}{}", counted(node.len(), "item"), keys.unwrap_or_default())
        }
        Kind::String => "is a string".into(),
        Kind::Number => "is a number".into(),
        Kind::Null | Kind::Bool => format!("is {}", node.raw()),
    };
    format!(" {} {description}.", source.place(node))
}

fn largest(sources: &[Source]) -> Option<&Source> {
    sources.iter().max_by_key(|source| source.root().span().len())
}

pub(super) fn no_match(sources: &[Source], path: &JsonPath) -> String {
    let found = largest(sources).map(|source| {
        let (node, wanted) = path.dead_end(source.root());
        describe(source, node, wanted)
    });
    format!("No match.{}", found.unwrap_or_default())
}

/// A sentence on the main collection, after a space.
pub(super) fn outline(sources: &[Source]) -> String {
    let Some(source) = largest(sources) else { return String::new() };
    describe(source, Outline::of(source.root()).collection.unwrap_or(source.root()), None)
}

/// A sentence on the keys of `records`, after a space.
pub(super) fn record_keys(records: &[Node<'_>], wanted: Option<&str>) -> String {
    keys(records.iter().copied(), wanted).map(|keys| format!(" The keys are {keys}.")).unwrap_or_default()
}

/// For dotted names that no record has.
pub(super) fn no_field(names: &[&str], pass: &Pass<'_>) -> String {
    let name = names.first().copied().unwrap_or_default();
    let ends: Vec<_> = pass.sample.iter().map(|&record| dotted::dead_end(record, name)).collect();
    let rest = ends.iter().map(|(_, rest)| *rest).min_by_key(|rest| rest.len()).unwrap_or(name);
    let furthest: Vec<_> = ends.iter().filter(|(_, other)| *other == rest).map(|(node, _)| *node).collect();
    let others = match names {
        [_, second] => format!(" or {}", quote(second, KEY_CHARS)),
        [_, _, ..] => format!(" or {} other names", names.len() - 1),
        _ => String::new(),
    };
    let keys = record_keys(&furthest, rest.split('.').next());
    format!("No {}{others} in {}.{keys}", quote(name, KEY_CHARS), pass.extent)
}

//! Says what does exist when a query finds nothing. A notice has room for about 50 tokens of this.

use std::borrow::Cow;

use super::{
    dotted,
    records::{Pass, SAMPLE},
};
use crate::{
    JsonPath,
    json::{Kind, Node, Nodes},
    lazy_regex::regex,
    nearest::nearest,
    view::{Outline, counted, notice::literal, quote, source::Source, summary::Summary},
};

const KEY_CHARS: usize = 32;
const NAME_CHARS: usize = 48;
const LISTED_BYTES: usize = 110;
/// Keys beyond this many are not suggested.
const KNOWN_KEYS: usize = 200;
/// This many values are compared with one that matched nothing.
const COMPARED_VALUES: usize = 20_000;
const VALUE_CHARS: usize = 60;

/// Such as `id, title and more`, starting with the key that is most like `wanted`.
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
    listed(ordered.map(|key| quote(key, KEY_CHARS)).collect())
}

fn listed(all: Vec<String>) -> Option<String> {
    let mut bytes = 0;
    let fits = |item: &&String| {
        bytes += item.len() + ", ".len();
        bytes <= LISTED_BYTES
    };
    let count = all.iter().take_while(fits).count().max(1);
    Some(all.get(..count)?.join(", ") + if count < all.len() { " and more" } else { "" })
}

/// What a filter could have matched: all the values if they are few, or else their range and the one that is most like
/// `wanted`. Strings keep their quotes, since a filter minds the type.
fn values(values: &Nodes<'_>, wanted: Option<&str>) -> Option<String> {
    let summary = Summary::of(values.iter());
    if summary.scalars() == 0 {
        let others = [(summary.objects, "objects"), (summary.arrays, "arrays"), (summary.nulls, "null")];
        return others.into_iter().find(|(count, _)| *count > 0).map(|(_, kind)| format!("holds {kind}"));
    }
    if let Some(list) = summary.listed().filter(|list| list.len() <= LISTED_BYTES) {
        return Some(format!("is {list}"));
    }
    let texts: Vec<_> = values.iter().take(COMPARED_VALUES).filter_map(Node::as_str).collect();
    let near = wanted.filter(|_| !summary.are_dates()).and_then(|wanted| {
        let lower = wanted.to_lowercase();
        let holding = texts.iter().filter(|text| text.to_lowercase().contains(&lower)).min_by_key(|text| text.len());
        holding.map(|text| &**text).or_else(|| nearest(wanted, texts.iter().map(|text| &**text)))
    });
    Some(match near {
        Some(near) => format!("comes nearest with {}", literal(near, VALUE_CHARS)),
        None => format!("is {}", summary.in_brief()),
    })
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
        let end = path.dead_end(source.root());
        let name = end.names.join(".");
        let mut tested = Nodes::default();
        for child in end.node.values().filter(|_| end.is_filter) {
            dotted::visit(child, &name, &mut |value| tested.push(value));
        }
        let text = path.to_string();
        let wanted = regex!(r#"[=,] *(?:'([^']+)'|"([^"]+)")"#).captures(&text).map(|found| found.extract::<1>().1[0]);
        let subject = if name.is_empty() { "@".to_owned() } else { dotted(&name) };
        match values(&tested, wanted) {
            Some(values) => format!(" In {}, {subject} {values}.", source.place(end.node)),
            None if end.is_filter && end.names.last() == Some(&"length") => {
                " For a length, write length(@.name).".into()
            }
            None => describe(source, end.node, end.names.first().copied()),
        }
    });
    format!("No match.{}", found.unwrap_or_default())
}

/// A sentence on the main collection, after a space.
pub(super) fn outline(sources: &[Source]) -> String {
    let Some(source) = largest(sources) else { return String::new() };
    describe(source, Outline::of(source.root()).collection.unwrap_or(source.root()), None)
}

/// A sentence on the keys of `records`, after a space.
pub(super) fn record_keys(records: &[Node<'_>]) -> String {
    keys(records.iter().copied(), None).map(|keys| format!(" They have the keys {keys}.")).unwrap_or_default()
}

/// A dotted name, in quotes unless it is plain.
fn dotted(name: &str) -> String {
    let is_plain = name.len() <= NAME_CHARS && name.split('.').all(|key| quote(key, NAME_CHARS) == key);
    if is_plain { name.to_owned() } else { quote(name, NAME_CHARS) }
}

/// For dotted names that no record has. It lists the keys where the first name that meets any goes astray.
pub(super) fn no_field(names: &[&str], pass: &Pass<'_>) -> String {
    let keys_near = |name: &&str| {
        let ends: Vec<_> = pass.sample.iter().map(|&record| dotted::dead_end(record, name)).collect();
        let rest = ends.iter().map(|(_, rest)| *rest).min_by_key(|rest| rest.len())?;
        let furthest = ends.iter().filter(|(_, other)| *other == rest).map(|(node, _)| *node);
        let keys = keys(furthest, rest.split('.').next())?;
        Some(match name[..name.len() - rest.len()].trim_end_matches('.') {
            "" => format!(" They have the keys {keys}."),
            parent => format!(" {} has the keys {keys}.", dotted(parent)),
        })
    };
    let missing = match names {
        [first, _, _, ..] => format!("{} or {} other names", dotted(first), names.len() - 1),
        _ => names.iter().map(|name| dotted(name)).collect::<Vec<_>>().join(" or "),
    };
    format!("No {missing} in {}.{}", pass.extent, names.iter().find_map(keys_near).unwrap_or_default())
}

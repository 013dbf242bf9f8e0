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
    view::{
        Outline, counted,
        jq::Clue,
        notice::{literal, printable},
        outline::WRAPPER_MEMBERS,
        overview::spelled_key,
        quote,
        source::Source,
        summary::Summary,
    },
};

const KEY_CHARS: usize = 32;
const NAME_CHARS: usize = 48;
const LISTED_BYTES: usize = 110;
/// Keys beyond this many are not suggested.
const KNOWN_KEYS: usize = 200;
/// This many values are compared with one that matched nothing.
const COMPARED_VALUES: usize = 20_000;
const VALUE_CHARS: usize = 60;
pub(super) const PATH_CHARS: usize = 60;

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
    format!(" {} {}.", source.place(node), description(node, wanted))
}

fn description(node: Node<'_>, wanted: Option<&str>) -> String {
    match node.kind() {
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
    }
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

/// The values at the same place as `node` in all records, and the jq path to them.
fn column<'a>(source: &'a Source, node: Node<'a>) -> (Nodes<'a>, String) {
    let mut values: Nodes = [source.root()].into_iter().collect();
    let mut path = String::new();
    let mut holder = source.root();
    for (_, child) in source.root().steps_to(node.start()) {
        // The keys of a large object are data, like the positions in an array.
        values = match child
            .key
            .and_then(Node::as_str)
            .filter(|_| holder.len() <= WRAPPER_MEMBERS || holder.values().any(|value| !value.is_container()))
        {
            Some(key) => {
                path += &format!(".{}", spelled_key(&key));
                values.iter().filter_map(|value| value.get(&key)).collect()
            }
            None => {
                path += if path.is_empty() { ".[]" } else { "[]" };
                values.iter().flat_map(Node::values).collect()
            }
        };
        holder = child.value;
    }
    (values, if path.is_empty() { "The top level".to_owned() } else { printable(&path, PATH_CHARS) })
}

/// A sentence, after a space, on what exists where a jq program went astray.
pub(super) fn clue<'a>(source: &'a Source, clue: &Clue<'a>) -> String {
    match clue {
        Clue::MissingKey { key, holder } => {
            let (objects, path) = column(source, *holder);
            // A few records may lack a key that others have.
            let keys = keys([*holder].into_iter().chain(objects.iter()), Some(key)).unwrap_or("none".to_owned());
            match objects.iter().filter(|object| object.get(key).is_some()).count() {
                0 => format!(" {path} has no {}. Its keys are {keys}.", quote(key, KEY_CHARS)),
                count => format!(" Only {count} of {} at {path} have {}.", objects.len(), quote(key, KEY_CHARS)),
            }
        }
        Clue::NeverMatched { value, wanted } => {
            let (tested, path) = column(source, *value);
            let text = serde_json::from_str::<String>(wanted).ok();
            let existing = values(&tested, text.as_deref()).unwrap_or_default();
            format!(" No test against {} held: {path} {existing}.", printable(wanted, KEY_CHARS))
        }
        Clue::WrongType { value } => format!(" {} {}.", column(source, *value).1, description(*value, None)),
    }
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
